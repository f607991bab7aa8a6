//! Fills a `Vec` of bytes or numbers directly, where serde would take one item at a time.

use std::any::TypeId;

use serde::de::{self, Deserialize, Visitor};

use super::items::Blocks;
use super::state::State;
use crate::error::Result;
use crate::logical::Extent;
use crate::resolve::op::Op;
use crate::wire::{Cursor, Lifeless, cast_from, cast_from_bytes};

/// The value, if `V` is serde's own visitor for such a vector and `op` holds exactly its items.
/// For any other `V` this folds to `None` at compile time.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn vector<'de, V: Visitor<'de>>(
    state: &mut State<'_, 'de>,
    op: &Op,
) -> Option<Result<V::Value>> {
    let (value, visitor) = (typeid::of::<V::Value>(), typeid::of::<V>());
    match op {
        Op::Bytes(extent) | Op::ByteSequence(extent) if fills::<u8>(value, visitor) => {
            extent.read(&mut state.cursor).map(|bytes| cast_from(bytes.to_vec())).transpose()
        }
        Op::Array(array) => match array.item {
            Op::Float if fills::<f32>(value, visitor) => {
                fixed_width(state, f32::from_le_bytes).map(cast_from).transpose()
            }
            Op::Double if fills::<f64>(value, visitor) => {
                fixed_width(state, f64::from_le_bytes).map(cast_from).transpose()
            }
            Op::Int(_) if fills::<i32>(value, visitor) => {
                varints(state, Cursor::int, None).map(cast_from).transpose()
            }
            Op::Long(_) if fills::<i64>(value, visitor) => {
                varints(state, Cursor::long, Some(|number| number)).map(cast_from).transpose()
            }
            _ => None,
        },
        _ => None,
    }
}

/// The value, if `V` is serde's own visitor for an array of bytes and `op` is a `fixed` of its size.
#[inline]
pub(super) fn byte_array<'de, V: Visitor<'de>>(
    state: &mut State<'_, 'de>,
    op: &Op,
) -> Option<V::Value> {
    let (&Op::Bytes(Extent::Fixed(size)) | &Op::ByteSequence(Extent::Fixed(size))) = op else {
        return None;
    };
    if !std::any::type_name::<V>().starts_with("serde_core::de::impls::ArrayVisitor<") {
        return None;
    }
    let array = cast_from_bytes(state.cursor.rest().get(..size)?)?;
    state.cursor.take(size).ok().map(|_| array)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn fills<T: Lifeless + Deserialize<'static>>(value: TypeId, visitor: TypeId) -> bool {
    value == TypeId::of::<Vec<T>>()
        && matches!(Vec::<T>::deserialize(Probe), Err(Probed(Some(own))) if own == visitor)
}

fn fixed_width<T, const WIDTH: usize>(
    state: &mut State<'_, '_>,
    decode: impl Fn([u8; WIDTH]) -> T,
) -> Result<Vec<T>> {
    let (mut blocks, mut items) = (Blocks::open(state, false)?, Vec::new());
    while blocks.refill(state)? {
        let bytes = state.cursor.take(blocks.remaining.saturating_mul(WIDTH));
        let bytes = bytes.map_err(|error| state.lose(error))?;
        items.extend(bytes.as_chunks().0.iter().map(|chunk| decode(*chunk)));
        blocks.remaining = 0;
    }
    Ok(items)
}

#[inline]
fn varints<'de, T>(
    state: &mut State<'_, 'de>,
    read: impl Fn(&mut Cursor<'de>) -> Result<T>,
    from_long: Option<fn(i64) -> T>,
) -> Result<Vec<T>> {
    let (mut blocks, mut items) = (Blocks::open(state, false)?, Vec::new());
    while blocks.refill(state)? {
        let end = items.len() + std::mem::take(&mut blocks.remaining);
        items.reserve(end - items.len());
        while items.len() < end {
            // Longs go a window at a time. The last few, and any that are refused, go one by one.
            if let Some(from_long) = from_long {
                state.cursor.longs(end - items.len(), |number| items.push(from_long(number)));
            }
            if items.len() < end {
                let item = read(&mut state.cursor)
                    .map_err(|error| state.lose(error.in_item(items.len())))?;
                items.push(item);
            }
        }
    }
    Ok(items)
}

/// Learns the type of the visitor that a `Deserialize` impl uses, which serde keeps private.
struct Probe;

#[derive(Debug, thiserror::Error)]
#[error("probed")]
struct Probed(Option<TypeId>);

impl de::Error for Probed {
    fn custom<T>(_: T) -> Self {
        Self(None)
    }
}

impl<'de> de::Deserializer<'de> for Probe {
    type Error = Probed;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Probed> {
        Err(Probed(Some(typeid::of::<V>())))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
