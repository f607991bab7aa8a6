//! Checks once that a Rust type asks for exactly what an op reads.
//!
//! The check runs the type's `Deserialize` impl and gives it a zero for each value. So it runs only
//! impls that have no side effects: serde's own, and those that the general path has found to be
//! derived.

use std::any::type_name;

use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};

use super::small_values::{MAX_DEPTH, is_array};
use super::{Declined, is_cached};
use crate::resolve::Program;
use crate::resolve::op::{FieldOp, Op, RecordOp, VisitorCache};
use crate::resolve::primitive::Primitive;
use crate::wire::TypeMap;

pub(super) fn matches<'de, S: DeserializeSeed<'de>>(program: &Program, op: &Op, seed: S) -> bool {
    TypeCheck { program, op, depth: 0 }.enter(seed).is_ok()
}

#[derive(Clone, Copy)]
struct TypeCheck<'p> {
    program: &'p Program,
    op: &'p Op,
    depth: usize,
}

impl<'p> TypeCheck<'p> {
    #[inline]
    fn enter<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Declined> {
        if self.is_known_impl(type_name::<S::Value>()) {
            seed.deserialize(self)
        } else {
            Err(Declined)
        }
    }

    /// Whether the `Deserialize` impl of the type `name` is serde's own or a derived one.
    #[inline(never)]
    fn is_known_impl(self, name: &str) -> bool {
        const PRIMITIVES: [&str; 11] =
            ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"];
        let is_derived = |cache: &VisitorCache| cache.derived_type.get() == Some(&name);
        let optional =
            name.strip_prefix("core::option::Option<").and_then(|name| name.strip_suffix('>'));
        match (self.op, optional) {
            (Op::Optional(optional), Some(name)) => {
                Self { op: &optional.some, ..self }.is_known_impl(name)
            }
            _ if name.starts_with(['(', '[']) || PRIMITIVES.contains(&name) => true,
            (&Op::Record(index), _) => is_derived(&self.program.records[index].visitors),
            (Op::Enum(op), _) => is_derived(&op.visitors),
            _ => false,
        }
    }

    /// The record that the op reads, if it has nothing but its fields, in order.
    #[inline(never)]
    fn record(self) -> Result<(&'p RecordOp, Items<'p>), Declined> {
        let &Op::Record(index) = self.op else { return Err(Declined) };
        let record = &self.program.records[index];
        // serde would call the `Default` impl of a skipped field.
        let skips = record.visitors.expected.as_ref().is_some_and(|names| names.has_skipped_fields);
        let has_gaps = record.fields.iter().any(|field| field.gap_after.is_some());
        if !record.is_sequential || has_gaps || skips || self.depth >= MAX_DEPTH {
            return Err(Declined);
        }
        Ok((record, Items { outer: self, fields: &record.fields }))
    }

    #[inline(never)]
    fn tuple(self, length: usize, is_array: bool) -> Result<Items<'p>, Declined> {
        match self.op {
            Op::Array(array)
                if is_array && length > 0 && !array.items_are_empty && self.depth < MAX_DEPTH =>
            {
                Ok(Items { outer: self, fields: &[] })
            }
            _ if is_array => Err(Declined),
            _ => self
                .record()
                .map(|(_, items)| items)
                .and_then(|items| require(items.fields.len() == length).map(|()| items)),
        }
    }

    /// Checks that the writer's symbols are the visitor's variants, in the same order.
    #[inline(never)]
    fn symbols(self, visitor: u64, variants: usize) -> Result<(), Declined> {
        let Op::Enum(op) = self.op else { return Err(Declined) };
        let positions = op.symbols.iter().map(|symbol| symbol.as_ref().ok().map(|id| id.position));
        require(is_cached(&op.visitors, visitor) && positions.eq((0..variants).map(Some)))
    }
}

fn require(condition: bool) -> Result<(), Declined> {
    if condition { Ok(()) } else { Err(Declined) }
}

macro_rules! primitives {
    ($($($method:ident)+: $op:ident => $visit:ident;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
            require(self.op.primitive() == Primitive::$op)?;
            visitor.$visit(Default::default())
        }
    )+)*};
}

impl<'de> de::Deserializer<'de> for TypeCheck<'_> {
    type Error = Declined;

    primitives! {
        deserialize_bool: BOOLEAN => visit_bool;
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_u8 deserialize_u16: INT => visit_i32;
        deserialize_i64 deserialize_u32 deserialize_u64: LONG => visit_i64;
        deserialize_f32: FLOAT => visit_f32;
        deserialize_f64: DOUBLE => visit_f64;
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
        match self.op {
            Op::Optional(optional) if optional.some_byte == 2 => {
                visitor.visit_some(Self { op: &optional.some, ..self })
            }
            _ => Err(Declined),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Declined> {
        let (record, fields) = self.record()?;
        require(is_cached(&record.visitors, TypeMap::hash_of::<V>()))?;
        visitor.visit_seq(fields)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Declined> {
        visitor.visit_seq(self.tuple(length, is_array::<V::Value>())?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Declined> {
        self.symbols(TypeMap::hash_of::<V>(), variants.len())?;
        visitor.visit_enum(U32Deserializer::new(0))
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Declined> {
        Err(Declined)
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct newtype_struct seq tuple_struct map identifier ignored_any
    }
}

/// The fields of a record, or the items of an array, that `outer` reads.
struct Items<'p> {
    outer: TypeCheck<'p>,
    fields: &'p [FieldOp],
}

impl<'p> Items<'p> {
    #[inline(never)]
    fn next(&mut self) -> Result<TypeCheck<'p>, Declined> {
        let op = match self.outer.op {
            Op::Array(array) => &array.item,
            _ => &self.fields.split_off_first().ok_or(Declined)?.op,
        };
        Ok(TypeCheck { op, depth: self.outer.depth + 1, ..self.outer })
    }
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Declined;

    #[inline(never)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Declined> {
        self.next()?.enter(seed).map(Some)
    }
}
