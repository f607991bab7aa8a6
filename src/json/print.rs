//! Binary to JSON: `DeserializeSeed`s that follow the reader's schema and print what the
//! `Deserializer` gives them.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::compiled::{CompiledSchema, Node, Record, Scalar, Union};
use crate::error::Result;
use crate::logical::{Length, json};
use crate::schema::LogicalType;
use crate::schema::model::NodeId;
use crate::side_channel::{self, Note};

/// Appends the JSON of the next value. `subject` says which type that value has.
pub(super) struct Print<'a, S> {
    compiled: &'a CompiledSchema,
    subject: S,
    out: &'a mut Vec<u8>,
}

/// A whole datum. An error leaves the output unchanged.
pub(super) struct Datum;

/// An array, by the type of its items.
struct Items(NodeId);

/// A map, by the type of its values.
struct Entries(NodeId);

impl<'a> Print<'a, Datum> {
    pub(super) fn datum(compiled: &'a CompiledSchema, out: &'a mut Vec<u8>) -> Self {
        Self { compiled, subject: Datum, out }
    }
}

impl<S> Print<'_, S> {
    #[inline]
    fn of<T>(&mut self, subject: T) -> Print<'_, T> {
        Print { compiled: self.compiled, subject, out: self.out }
    }

    /// Ends an array or a map, replacing the comma that was written after its last item.
    #[inline]
    fn close(self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }
}

macro_rules! expecting {
    ($what:literal) => {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(concat!($what, ", as in the schema that the JSON is printed for"))
        }
    };
}

impl<'de> DeserializeSeed<'de> for Print<'_, Datum> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, data: D) -> Result<(), D::Error> {
        let start = self.out.len();
        let printed = side_channel::with_empty_slots(|| {
            data.deserialize_newtype_struct(side_channel::UNSHAPED, self.of(Datum))
        });
        printed.inspect_err(|_| self.out.truncate(start))
    }
}

impl<'de> Visitor<'de> for Print<'_, Datum> {
    expecting!("a datum");

    fn visit_newtype_struct<D: Deserializer<'de>>(mut self, data: D) -> Result<(), D::Error> {
        self.of(self.compiled.root).deserialize(data)
    }
}

impl<'de> DeserializeSeed<'de> for Print<'_, NodeId> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(mut self, data: D) -> Result<(), D::Error> {
        match &self.compiled.nodes[self.subject] {
            Node::Scalar(scalar) => self.of(scalar).deserialize(data),
            Node::Array(array) => data.deserialize_seq(self.of(Items(array.items))),
            Node::Map(map) => data.deserialize_map(self.of(Entries(map.items))),
            Node::Record(record) if record.is_decimal => {
                self.of(&Scalar::VariableScaleDecimal).deserialize(data)
            }
            Node::Record(record) => data.deserialize_tuple(record.fields.len(), self.of(record)),
            Node::Union(union) if union.needs_branch_index => {
                data.deserialize_newtype_struct(side_channel::WITH_NOTE, self.of(&**union))
            }
            Node::Union(union) => data.deserialize_option(self.of(&**union)),
        }
    }
}

impl<'de> Visitor<'de> for Print<'_, &Record> {
    expecting!("a record");

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut values: A) -> Result<(), A::Error> {
        for (index, field) in self.subject.fields.iter().enumerate() {
            self.out.extend_from_slice(&field.opening);
            if values.next_element_seed(self.of(field.node))?.is_none() {
                return Err(de::Error::invalid_length(index, &self));
            }
        }
        if self.subject.fields.is_empty() {
            self.out.push(b'{');
        }
        self.out.push(b'}');
        Ok(())
    }
}

impl<'de> Visitor<'de> for Print<'_, Items> {
    expecting!("an array");

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.out.push(b'[');
        while items.next_element_seed(self.of(self.subject.0))?.is_some() {
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }
}

impl<'de> Visitor<'de> for Print<'_, Entries> {
    expecting!("a map");

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        self.out.push(b'{');
        while let Some(key) = entries.next_key()? {
            json::put_string(self.out, key);
            self.out.push(b':');
            entries.next_value_seed(self.of(self.subject.0))?;
            self.out.push(b',');
        }
        self.close(b'}');
        Ok(())
    }
}

impl<'de> Print<'_, &Union> {
    fn branch<D: Deserializer<'de>>(mut self, index: usize, data: D) -> Result<(), D::Error> {
        let Some(branch) = self.subject.branches.get(index) else {
            return Err(de::Error::invalid_type(de::Unexpected::Other("another branch"), &self));
        };
        if let Some(wrapper) = &branch.wrapper {
            self.out.extend_from_slice(wrapper);
        }
        self.of(branch.node).deserialize(data)?;
        if branch.wrapper.is_some() {
            self.out.push(b'}');
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Print<'_, &Union> {
    expecting!("a union");

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        match side_channel::take::<Note>() {
            None => self.visit_none(),
            Some(_) => Err(E::invalid_type(de::Unexpected::Other("no union"), &self)),
        }
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        json::put_null(self.out);
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, data: D) -> Result<(), D::Error> {
        let not_null = usize::from(self.subject.null == Some(0));
        self.branch(not_null, data)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, data: D) -> Result<(), D::Error> {
        match side_channel::take() {
            Some(Note::Branch { index: Some(index), .. }) => self.branch(index, data),
            _ => Err(de::Error::invalid_type(de::Unexpected::NewtypeStruct, &self)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Print<'_, &Scalar> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, data: D) -> Result<(), D::Error> {
        match self.subject {
            Scalar::Null => data.deserialize_any(self),
            Scalar::Boolean => data.deserialize_bool(self),
            Scalar::Int => data.deserialize_i32(self),
            Scalar::Long | Scalar::Temporal { .. } => data.deserialize_i64(self),
            Scalar::Float => data.deserialize_f32(self),
            Scalar::Double => data.deserialize_f64(self),
            Scalar::String | Scalar::Enum(_) | Scalar::Uuid(Length::Prefixed) => {
                data.deserialize_str(self)
            }
            Scalar::Bytes(_) | Scalar::Decimal(..) | Scalar::Uuid(_) | Scalar::Duration => {
                data.deserialize_bytes(self)
            }
            Scalar::VariableScaleDecimal => print_variable_scale_decimal(self.out, data),
        }
    }
}

#[inline(never)]
fn print_variable_scale_decimal<'de, D: Deserializer<'de>>(
    out: &mut Vec<u8>,
    data: D,
) -> Result<(), D::Error> {
    let (scale, digits): (i32, &[u8]) = de::Deserialize::deserialize(data)?;
    json::put_logical_bytes(out, digits, LogicalType::ConnectDecimal { scale })
        .map_err(|error| de::Error::custom(error.message()))
}

impl<'de> Visitor<'de> for Print<'_, &Scalar> {
    expecting!("a single value");

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        json::put_null(self.out);
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        json::put_bool(self.out, flag);
        Ok(())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        match *self.subject {
            Scalar::Temporal { logical, .. } => json::put_temporal(self.out, number, logical),
            _ => json::put_integer(self.out, number),
        }
        Ok(())
    }

    fn visit_f32<E: de::Error>(self, number: f32) -> Result<(), E> {
        json::put_float(self.out, number);
        Ok(())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        json::put_float(self.out, number);
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        json::put_string(self.out, text);
        Ok(())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<(), E> {
        let logical = match *self.subject {
            Scalar::Decimal(logical, _) => logical,
            Scalar::Uuid(_) => LogicalType::Uuid,
            Scalar::Duration => LogicalType::Duration,
            _ => {
                json::put_bytes(self.out, bytes);
                return Ok(());
            }
        };
        json::put_logical_bytes(self.out, bytes, logical)
            .map_err(|error| E::custom(error.message()))
    }
}
