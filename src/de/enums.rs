//! Presents Avro's enums and unions to Rust enums.

use std::mem::ManuallyDrop;

use serde::de::{
    self, DeserializeSeed, Deserializer as _, EnumAccess, Expected, Unexpected, VariantAccess,
    Visitor,
};

use super::deserializer::{Deserializer, visit_any};
use super::key::{self, Key};
use super::scalars::{describe, unexpected};
use super::structs;
use crate::error::{Error, Result, error};
use crate::read::OpReader;
use crate::resolve::op::{Op, RecordForm, RecordOp};
use crate::schema::name::is_variant_for;
use crate::specialize::read::{self as shortcuts, VisitorInfo};
use crate::wire::{Input, TypeMap};

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn visit<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    if let Op::Enum(op) = op
        && shortcuts::is_cached(&op.visitors, TypeMap::hash_of::<V>())
        && let Some(position) = reader
            .cursor
            .attempt(|cursor| Some(op.symbols.get(cursor.try_index()?)?.as_ref().ok()?.position))
    {
        return visitor
            .visit_enum(key::position(position))
            .map_err(|shortcuts::Declined| has_no_data());
    }
    visit_any_variant(reader, op, name, variants, visitor)
}

#[inline(never)]
fn visit_any_variant<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    let op = if let Op::Union(_) = op { reader.branch(op)?.1 } else { op };
    let (key, op, record) = if let &Op::Variant(index, position) = op
        && let Some(record) = reader.program.records.get(index)
        && shortcuts::is_cached(&record.visitors, TypeMap::hash_of::<V>())
    {
        (Key::Unsigned(position.into()), &record.fields[0].op, Some(record))
    } else {
        find_variant(reader, op, &VisitorInfo::of::<V>(Some(name), variants), &visitor)?
    };
    visitor.visit_enum(Variant { key, content: Content { reader, op, record } })
}

/// Serves `deserialize_any` for a unit, a unit variant or an untagged variant. Other variants are
/// presented as a map with one entry, but these are not.
#[inline(never)]
pub(super) fn visit_unit_or_untagged<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    record: &'p RecordOp,
    visitor: V,
) -> Result<V::Value> {
    if record.form == RecordForm::Untagged {
        let content = Content { reader, op: &record.fields[0].op, record: Some(record) };
        return content.read(|reader, op| visit_any(reader, op, visitor));
    }
    reader.discard(op)?;
    match record.form {
        RecordForm::Variant(_) => Key::name(reader, record.fields[0].id.name).visit(visitor),
        _ => visitor.visit_unit(),
    }
}

/// Returns the variant's key and the op of its content. For a derived enum, it also returns the
/// record that has the content as its only field.
#[cold]
#[inline(never)]
fn find_variant<'p, 'de>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: &VisitorInfo,
    wanted: &dyn Expected,
) -> Result<(Key<'p, 'de>, &'p Op, Option<&'p RecordOp>)> {
    match reader.select(op)? {
        Op::Enum(op) if shortcuts::accepts_positions(&op.visitors, visitor) => {
            Ok((Key::Unsigned(reader.symbol(op)?.position as u64), &Op::Null, None))
        }
        &Op::Variant(index, position) => {
            let record = &reader.program.records[index];
            let key = if shortcuts::accepts_positions(&record.visitors, visitor) {
                Key::Unsigned(position.into())
            } else {
                Key::name(reader, record.fields[0].id.name)
            };
            Ok((key, &record.fields[0].op, Some(record)))
        }
        op => variant_by_name(reader, op, visitor.names, wanted).map(|(key, op)| (key, op, None)),
    }
}

/// Returns the variant and the op of its content, by the name of a symbol or a union's branch.
fn variant_by_name<'p, 'de>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    variants: &'static [&'static str],
    wanted: &dyn Expected,
) -> Result<(Key<'p, 'de>, &'p Op)> {
    let (label, content) = match op {
        Op::Branch(branch) => (Some(&*branch.label), reader.select(&branch.content)?),
        _ => (label(reader, op), op),
    };
    let exact = variants.iter().find(|variant| Some(**variant) == label);
    let similar = || {
        variants.iter().find(|variant| label.is_some_and(|label| is_variant_for(variant, label)))
    };
    if let Some(variant) = exact.or_else(similar) {
        return Ok((Key::Borrowed(variant), content));
    }
    let key = match (content, label) {
        (Op::Enum(op) | Op::EnumFromString(op), _) => {
            reader.symbol(op).map(|symbol| Key::name(reader, symbol.name))?
        }
        (Op::String, _) => Key::Borrowed(reader.string()?),
        (Op::Tag(text), _) => Key::Borrowed(text),
        (_, None) => return Err(unexpected(reader, content, wanted)),
        (_, Some(label)) => {
            return Err(reader.poison(error!(
                Mismatch,
                "{wanted} has no variant named after the branch {label:?}; \
                 derive AvroSchema for it to match variants by type, or read it as {}",
                describe(content).1
            )));
        }
    };
    Ok((key, &Op::Null))
}

/// The name that a union would give the branch that `op` reads.
fn label<'p>(reader: &OpReader<'p, '_>, op: &Op) -> Option<&'p str> {
    Some(match op {
        Op::Null => "null",
        Op::Boolean => "boolean",
        Op::Int(_) => "int",
        Op::Long(_) => "long",
        Op::Float => "float",
        Op::Double => "double",
        Op::String => "string",
        Op::Bytes(_) => "bytes",
        Op::Array(_) => "array",
        Op::Map(_) => "map",
        &Op::Record(index) => &reader.program.records[index].layout.as_ref()?.0.full_name,
        _ => return None,
    })
}

#[cold]
fn has_no_data() -> Error {
    de::Error::invalid_type(Unexpected::UnitVariant, &"a variant with data")
}

struct Variant<'a, 'p, 'de> {
    key: Key<'p, 'de>,
    content: Content<'a, 'p, 'de>,
}

/// The content of a variant. If the visitor leaves it unread, it is passed over when this is dropped.
struct Content<'a, 'p, 'de> {
    reader: &'a mut OpReader<'p, 'de>,
    op: &'p Op,
    /// The record whose one field is `op`, for a derived enum.
    record: Option<&'p RecordOp>,
}

impl Drop for Content<'_, '_, '_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        let Self { op, record, .. } = *self;
        self.reader.defer_errors(|reader| Content { reader, op, record }.unit_variant());
    }
}

impl<'p, 'de> Content<'_, 'p, 'de> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<T>(self, read: impl FnOnce(&mut OpReader<'p, 'de>, &'p Op) -> Result<T>) -> Result<T> {
        let mut this = ManuallyDrop::new(self);
        let (op, record, reader) = (this.op, this.record, &mut *this.reader);
        record.map_or(Ok(()), |record| reader.begin_record(record))?;
        match (read(reader, op), record) {
            (Ok(value), Some(record)) => {
                reader.budget.ascend(record.depth);
                reader.cross(&record.fields[0].gap_after).map(|()| value)
            }
            (Err(error), Some(record)) => Err(reader.fail_in_field(error, &record.fields[0])),
            (result, None) => result,
        }
    }
}

impl<'a, 'p, 'de> EnumAccess<'de> for Variant<'a, 'p, 'de> {
    type Error = Error;
    type Variant = Content<'a, 'p, 'de>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        let variant = match self.key {
            Key::Unsigned(position) => {
                seed.deserialize(key::position(position as usize)).map_err(key::unknown_position)
            }
            key => seed.deserialize(key),
        };
        Ok((variant?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Content<'_, '_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.read(OpReader::discard)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read(|reader, op| seed.deserialize(Deserializer { reader, op }))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.read(|reader, op| Deserializer { reader, op }.deserialize_tuple(length, visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.read(|reader, op| structs::visit(reader, op, None, fields, visitor))
    }
}
