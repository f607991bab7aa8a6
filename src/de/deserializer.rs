//! The `Deserializer`.
//!
//! The `deserialize_` method that serde calls says which op to expect, and the inlined code only
//! checks for that op. So each field gets a well-predicted branch of its own. Any other op goes to
//! a function that is not inlined.

use std::mem::ManuallyDrop;

use serde::de::{self, Visitor};

use super::maps::Source;
use super::scalars::{Hint, unexpected};
use super::{
    enums, in_place, maps, notes, pairs, plain_json, rust_type, scalars, sequences, structs, tuples,
};
use crate::error::{Error, Result};
use crate::read::OpReader;
use crate::resolve::op::{AnnotatedForm, AsMap, Number, Op, RecordForm};
use crate::schema::shape::Style;
use crate::side_channel;
use crate::specialize::read as shortcuts;
use crate::wire::Cursor;

/// Reads the one value of `op`. It is two pointers, passed by value.
pub(super) struct Deserializer<'a, 'p, 'de> {
    pub(super) reader: &'a mut OpReader<'p, 'de>,
    pub(super) op: &'p Op,
}

/// A `Deserialize` impl may drop its deserializer unused. The value must still be passed over, or
/// the fields after it would be read from the wrong bytes.
impl Drop for Deserializer<'_, '_, '_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        self.reader.defer_errors(|reader| reader.discard(self.op));
    }
}

/// Takes the reader and the op out of the deserializer `$this`, and disables its `Drop`.
macro_rules! into_parts {
    ($this:expr => $reader:ident, $op:ident) => {
        let mut this = ManuallyDrop::new($this);
        let ($op, $reader) = (this.op, &mut *this.reader);
    };
}

/// Presents the value in the form that its Rust type, or else its schema, calls for.
#[inline(never)]
pub(super) fn visit_any<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    let op = reader.select_content(op)?;
    match op {
        &Op::Record(index) | &Op::Variant(index, _) => {
            let record = &reader.program.records[index];
            match record.form {
                RecordForm::Fields(Style::Tuple) => tuples::visit(reader, record, visitor),
                RecordForm::Fields(Style::Unit)
                | RecordForm::Variant(Style::Unit)
                | RecordForm::Untagged => {
                    enums::visit_unit_or_untagged(reader, op, record, visitor)
                }
                _ => maps::visit(reader, Source::Names(record), visitor),
            }
        }
        Op::Map(_) => maps::visit(reader, Source::Map(op), visitor),
        Op::Array(array) if array.as_map == AsMap::Always => pairs::visit(reader, array, visitor),
        Op::Array(_) | Op::ByteSequence(_) => sequences::visit(reader, op, None, visitor),
        Op::Annotated(annotated) if annotated.form == AnnotatedForm::ByteSequence => {
            sequences::visit(reader, op, None, visitor)
        }
        _ if rust_type::takes_parts::<V::Value>(op) => sequences::visit(reader, op, None, visitor),
        _ if rust_type::is_rust_decimal::<V::Value>() => {
            scalars::visit(reader, op, Hint::Any, visitor)
        }
        _ => scalars::visit_any(reader, op, visitor),
    }
}

/// The methods whose usual op is read inline.
macro_rules! scalar_methods {
    ($($($method:ident)+: $op:pat => $visit:ident($read:expr), $hint:ident;)*) => {$($(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            into_parts!(self => reader, op);
            if let $op = op && let Some(value) = $read(&mut reader.cursor) {
                return visitor.$visit(value);
            }
            scalars::visit_unusual(reader, op, Hint::$hint, visitor)
        }
    )+)*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_, '_, 'de> {
    type Error = Error;

    scalar_methods! {
        deserialize_bool: Op::Boolean => visit_bool(Cursor::try_boolean), Any;
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_u16: Op::Int(_) => visit_i32(Cursor::try_int), Integer;
        deserialize_u32 deserialize_u64 deserialize_i128 deserialize_u128: Op::Long(_) => visit_i64(Cursor::try_long), Integer;
        deserialize_f32: Op::Float => visit_f32(Cursor::try_float), Float;
        deserialize_f64: Op::Double => visit_f64(Cursor::try_double), Double;
        deserialize_string deserialize_char deserialize_identifier: Op::String => visit_borrowed_str(Cursor::try_string), Text;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        let number = match op {
            Op::Long(_) => reader.cursor.try_long(),
            Op::Promote(Number::Int, Number::Long) => reader.cursor.try_int().map(i64::from),
            _ => None,
        };
        match number {
            Some(number) => visitor.visit_i64(number),
            None => scalars::visit_unusual(reader, op, Hint::Integer, visitor),
        }
    }

    #[inline]
    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match op {
            Op::Byte => match reader.cursor.try_array() {
                Some([byte]) => visitor.visit_u8(byte),
                None => scalars::visit_unusual(reader, op, Hint::Integer, visitor),
            },
            _ => Deserializer { reader, op }.deserialize_i32(visitor),
        }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match op {
            &Op::Bytes(length) => visitor.visit_borrowed_bytes(reader.bytes(length)?),
            _ => scalars::visit_unusual(reader, op, Hint::Bytes, visitor),
        }
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        // The constant test keeps this code from being instantiated for most other visitors.
        if const { size_of::<V>() == 0 && size_of::<V::Value>() == size_of::<serde_json::Value>() }
            && typeid::of::<V::Value>() == std::any::TypeId::of::<serde_json::Value>()
        {
            return plain_json::visit(reader, op, visitor);
        }
        match shortcuts::library_type::<V>(&mut reader.cursor, op) {
            Some(value) => Ok(value),
            None => visit_any(reader, op, visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match shortcuts::library_type::<V>(&mut reader.cursor, op) {
            Some(value) => Ok(value),
            None if rust_type::is_rust_decimal::<V::Value>() => {
                scalars::visit_unusual(reader, op, Hint::Text, visitor)
            }
            None => Deserializer { reader, op }.deserialize_string(visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        let op = match op {
            Op::Optional(optional) if reader.cursor.eat(optional.some_byte) => &optional.some,
            Op::Optional(optional) if reader.cursor.eat(2 - optional.some_byte) => {
                return visitor.visit_none();
            }
            Op::Null => return visitor.visit_none(),
            op => match reader.select(op)? {
                Op::Null => return visitor.visit_none(),
                op => op,
            },
        };
        visitor.visit_some(Deserializer { reader, op })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match reader.select_content(op)? {
            op @ (Op::Null | Op::Record(_)) => reader.discard(op)?,
            op => return Err(unexpected(reader, op, &visitor)),
        }
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        into_parts!(self => reader, op);
        // Derived visitors have size zero, and the ones that pass these names do not. The constant
        // test keeps this code from being instantiated for every user's newtype.
        if const { size_of::<V>() != 0 } {
            match name {
                side_channel::WITH_NOTE => return notes::visit(reader, op, visitor),
                in_place::NAME => return in_place::visit(reader, op, visitor),
                side_channel::UNSHAPED => {
                    let op = reader.program.unshaped(op);
                    return visitor.visit_newtype_struct(Deserializer { reader, op });
                }
                _ => {}
            }
        }
        if name == side_channel::EPOCH_NANOS {
            return notes::visit_epoch_nanos(reader, op, visitor);
        }
        visitor.visit_newtype_struct(Deserializer { reader, op })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match shortcuts::vector::<V>(reader, op) {
            Some(vector) => Ok(vector),
            None => sequences::visit_array(reader, op, visitor),
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        let op = reader.select_content(op)?;
        if let &Op::Record(index) = op {
            let record = &reader.program.records[index];
            tuples::check_length(reader, record.fields.len(), length, &visitor)?;
            return tuples::visit(reader, record, visitor);
        }
        let cursor = &mut reader.cursor;
        match shortcuts::byte_array::<V>(cursor, op)
            .or_else(|| shortcuts::library_type::<V>(cursor, op))
        {
            Some(value) => Ok(value),
            None => sequences::visit(reader, op, Some(length), visitor),
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        match reader.select_content(op)? {
            op @ Op::Map(_) => maps::visit(reader, Source::Map(op), visitor),
            &Op::Record(index) => {
                maps::visit(reader, Source::Names(&reader.program.records[index]), visitor)
            }
            Op::Array(array) if array.as_map != AsMap::Never => {
                pairs::visit(reader, array, visitor)
            }
            op => Err(unexpected(reader, op, &visitor)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        into_parts!(self => reader, op);
        structs::visit(reader, op, Some(name), fields, visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        into_parts!(self => reader, op);
        enums::visit(reader, op, name, variants, visitor)
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        into_parts!(self => reader, op);
        reader.discard(op)?;
        visitor.visit_unit()
    }
}
