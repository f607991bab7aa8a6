//! Reads small structs, tuples and enums of numbers by their Rust type alone, with no ops.
//!
//! For a small record, testing its ops costs more than reading it, and the code for those tests
//! keeps the optimiser from inlining it. So the type is checked against the op once, by
//! [`type_check`], and after that its own `deserialize_` calls say what to read. Anything unusual
//! in the bytes stops the read, and the general path starts the value again. Values with text gain
//! nothing this way, and are left out.

use std::any::type_name;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};

use super::primitives::{PrimitiveType, number_by_type};
use super::{Declined, is_primitive, type_check};
use crate::read::OpReader;
use crate::resolve::op::Op;
use crate::specialize::is_enabled;
use crate::wire::{Cursor, Input, TypeMap, copy_stateless_seed, likely};

/// The largest value that is read this way, in bytes. Each such type costs compile time.
const MAX_SIZE: usize = 128;
/// The most levels of the depth limit that such a value may take.
pub(super) const MAX_DEPTH: usize = 8;
/// After this many values have taken the general path, the type check is not tried again.
const MAX_ATTEMPTS: u64 = 1 << 12;

/// Reads the value that `seed` asks for, if its type is known to match `op`.
///
/// `checked` holds the hash of the seed's type once the check has passed. Until then, it counts the
/// values read, up to `MAX_ATTEMPTS`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn small_value<'de, S: DeserializeSeed<'de>>(
    reader: &mut OpReader<'_, 'de>,
    op: &Op,
    checked: &AtomicU64,
    seed: &S,
) -> Option<S::Value> {
    // The constant spares the compiler from instantiating the types that it rules out.
    if const {
        size_of::<S>() == 0
            && !std::mem::needs_drop::<S::Value>()
            && matches!(size_of::<S::Value>(), 1..=MAX_SIZE)
    } {
        if is_primitive::<S>() || !is_enabled() {
            return None;
        }
        let (seed, state) = (copy_stateless_seed(seed)?, checked.load(Relaxed));
        if likely(state == TypeMap::hash_of::<S>() && reader.budget.has_levels(MAX_DEPTH)) {
            return reader.cursor.look_ahead(|cursor| seed.deserialize(ByType(cursor)).ok());
        }
        if state < MAX_ATTEMPTS {
            check(reader, op, checked, seed);
        }
    }
    None
}

/// Runs the type check. It passes only after the general path has seen the visitor of each nested
/// type, which for one inside an `Option` may take many values. So it is repeated whenever the
/// count of values is a power of two.
#[cold]
#[inline(never)]
fn check<'de, S: DeserializeSeed<'de>>(
    reader: &OpReader<'_, 'de>,
    op: &Op,
    checked: &AtomicU64,
    seed: S,
) {
    let attempts = checked.load(Relaxed);
    let matches = attempts.is_power_of_two() && type_check::matches(reader.program, op, seed);
    let state = if matches { TypeMap::hash_of::<S>() } else { attempts + 1 };
    if attempts < MAX_ATTEMPTS {
        _ = checked.compare_exchange(attempts, state, Relaxed, Relaxed);
    }
}

/// Whether `T` is an array, which Avro writes as a block, and not a tuple, which is a record.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn is_array<T>() -> bool {
    type_name::<T>().starts_with('[')
}

/// A deserializer that consults no op: it reads whatever type is requested. So it must be used only
/// for a type that passed [`type_check`].
struct ByType<'a, 'de>(&'a mut Cursor<'de>);

macro_rules! primitives {
    ($($method:ident => $visit:ident,)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
            visitor.$visit(PrimitiveType::read(self.0).ok_or(Declined)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for ByType<'_, 'de> {
    type Error = Declined;

    primitives! {
        deserialize_bool => visit_bool,
        deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32, deserialize_i64 => visit_i64,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32, deserialize_u64 => visit_u64,
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
        match self.0.try_array() {
            Some([0]) => visitor.visit_none(),
            Some([2]) => visitor.visit_some(self),
            _ => Err(Declined),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Declined> {
        visitor.visit_seq(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Declined> {
        if !is_array::<V::Value>() {
            return visitor.visit_seq(self);
        }
        self.0.try_index().filter(|&count| count == length).ok_or(Declined)?;
        let array = visitor.visit_seq(ByType(self.0))?;
        self.0.eat(0).then_some(array).ok_or(Declined)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Declined> {
        let index = if variants.len() <= 64 {
            self.0.try_index()
        } else {
            self.0.try_narrow_int::<u16>().map(usize::from)
        };
        let index = index.filter(|&index| index < variants.len()).ok_or(Declined)?;
        visitor.visit_enum(U32Deserializer::new(index as u32))
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Declined> {
        Err(Declined)
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct newtype_struct seq tuple_struct map identifier ignored_any
    }
}

/// The fields of a struct or a tuple. Its visitor takes exactly as many as there are.
impl<'de> SeqAccess<'de> for ByType<'_, 'de> {
    type Error = Declined;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Declined> {
        if is_primitive::<S>() {
            return number_by_type::<S>(self.0).map(Some).ok_or(Declined);
        }
        seed.deserialize(ByType(self.0)).map(Some)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Declined> {
        self.next_element_seed(std::marker::PhantomData)
    }
}
