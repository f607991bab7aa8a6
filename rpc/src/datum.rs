//! Reads and writes requests, responses and errors as Rust values.

use std::any::TypeId;
use std::ptr;
use std::sync::{Arc, PoisonError, RwLock};

use avro_serde::schema::{Field, TypeKind};
use avro_serde::{AvroSchema, Decoder, Result, Schema, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::Limits;

/// Reads data of the other side's schema as this side's protocol says, into any Rust type.
///
/// The protocol's schema is the reader's schema, so its defaults and aliases apply even where the
/// Rust type does not repeat them.
pub(crate) struct Resolution {
    writer: Schema,
    reader: Schema,
    pub limits: avro_serde::Limits,
    /// An entry for each Rust type used so far, keyed by the address of its derived schema.
    compiled: RwLock<Vec<(&'static Schema, Compiled)>>,
}

/// A mismatch is kept too, so that it is not compiled again for each call.
type Compiled = Arc<Result<Decoders>>;

struct Decoders {
    /// Converts the datum to the protocol's schema first, where one step would not do.
    to_protocol: Option<Decoder>,
    to_type: Decoder,
}

impl Resolution {
    pub fn new(writer: &Schema, reader: &Schema, limits: &Limits) -> Self {
        let (writer, reader) = (writer.clone(), reader.clone());
        Self { writer, reader, limits: limits.values, compiled: RwLock::default() }
    }

    pub fn decode<T: AvroSchema + DeserializeOwned>(&self, datum: &[u8]) -> Result<T> {
        let decoders = self.decoders::<T>()?;
        let Decoders { to_protocol, to_type } = (*decoders).as_ref().map_err(Clone::clone)?;
        match to_protocol {
            None => to_type.decode(datum),
            Some(decoder) => {
                let (value, mut converted) =
                    (decoder.decode::<Value>(datum)?, Vec::with_capacity(datum.len()));
                encode(&mut converted, &value, &self.reader, &self.limits)?;
                to_type.decode(&converted)
            }
        }
    }

    /// Checks that the two schemas resolve into `T`.
    pub fn check_type<T: AvroSchema>(&self) -> Result<()> {
        (*self.decoders::<T>()?).as_ref().map(drop).map_err(Clone::clone)
    }

    /// Checks that the reader can take `datum`, which is valid under the writer's schema.
    pub fn check_datum(&self, datum: &[u8]) -> Result<()> {
        if self.writer.same_data_as(&self.reader) {
            return Ok(());
        }
        self.decode::<Value>(datum).map(drop)
    }

    /// Reads `datum` as it was written, with no resolution.
    pub fn decode_unresolved(&self, datum: &[u8]) -> Result<Value> {
        self.decoder(&self.writer, &self.writer)?.decode(datum)
    }

    fn decoders<T: AvroSchema>(&self) -> Result<Compiled> {
        let derived = Schema::of::<T>()?;
        let find = |compiled: &[(&Schema, Arc<_>)]| {
            let entry = compiled.iter().find(|(schema, _)| ptr::eq(*schema, derived));
            entry.map(|(_, decoders)| Arc::clone(decoders))
        };
        if let Some(found) = find(&self.compiled.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(found);
        }
        let mut compiled = self.compiled.write().unwrap_or_else(PoisonError::into_inner);
        Ok(find(&compiled).unwrap_or_else(|| {
            let decoders = Arc::new(self.compile::<T>(derived));
            compiled.push((derived, decoders.clone()));
            decoders
        }))
    }

    fn compile<T>(&self, derived: &Schema) -> Result<Decoders> {
        let (writer, reader) = (&self.writer, &self.reader);
        let direct = |to_type| Decoders { to_protocol: None, to_type };
        if typeid::of::<T>() == TypeId::of::<Value>() {
            return self.decoder(writer, reader).map(direct);
        }
        let is_evolved = !writer.same_data_as(reader);
        let to_protocol = is_evolved.then(|| self.decoder(writer, reader)).transpose()?;
        if is_empty_record(reader) && is_unit::<T>(derived) {
            return Ok(Decoders { to_protocol, to_type: self.decoder(derived, derived)? });
        }
        if is_evolved
            && reads_alike(derived, reader)
            && let Ok(decoder) = self.decoder(writer, derived)
        {
            return Ok(direct(decoder));
        }
        Ok(Decoders { to_protocol, to_type: self.decoder(reader, derived)? })
    }

    fn decoder(&self, writer: &Schema, reader: &Schema) -> Result<Decoder> {
        Ok(Decoder::new(writer, reader)?.with_limits(self.limits))
    }
}

/// Appends `value` under `schema`. A unit type stands for an empty record, such as no parameters.
pub(crate) fn encode<T: AvroSchema + Serialize + ?Sized>(
    output: &mut Vec<u8>,
    value: &T,
    schema: &Schema,
    limits: &avro_serde::Limits,
) -> Result<()> {
    if size_of_val(value) == 0 && is_empty_record(schema) && holds_nothing(Schema::of::<T>()?) {
        return Ok(());
    }
    avro_serde::extend_vec_within(output, value, schema, limits)
}

fn is_unit<T>(derived: &Schema) -> bool {
    size_of::<T>() == 0 && holds_nothing(derived)
}

fn holds_nothing(schema: &Schema) -> bool {
    schema.root().kind() == TypeKind::Null || is_empty_record(schema)
}

fn is_empty_record(schema: &Schema) -> bool {
    schema.root().kind() == TypeKind::Record && schema.root().fields().len() == 0
}

/// Whether a Rust type's schema has the types, defaults and aliases of the protocol's. The name of
/// the outermost record does not count, since a message's parameters have none.
fn reads_alike(derived: &Schema, declared: &Schema) -> bool {
    let same = |(a, b): (Field<'_>, Field<'_>)| {
        a.name() == b.name()
            && a.aliases().eq(b.aliases())
            && a.attributes().eq(b.attributes())
            && a.default_datum() == b.default_datum()
            && a.ty().same_schema_as(b.ty())
    };
    let (ours, theirs) = (derived.root().fields(), declared.root().fields());
    derived == declared
        || (ours.len() > 0 && ours.len() == theirs.len() && ours.zip(theirs).all(same))
}
