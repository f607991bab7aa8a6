//! Fills a `Vec` or an array of bytes or numbers directly, where serde would take one item at a time.

use serde::de::Visitor;

use super::visitor_type::is_visitor_of;
use crate::logical::Length;
use crate::read::OpReader;
use crate::resolve::op::Op;
use crate::specialize::is_enabled;
use crate::wire::{BlockReader, Cursor, Varint, cast_from, cast_from_bytes};

/// Reads the vector, if `V` is serde's own visitor for a `Vec` of bytes or numbers and `op` holds
/// exactly its items. For any other `V`, the optimiser folds this to `None`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn vector<'de, V: Visitor<'de>>(
    reader: &mut OpReader<'_, 'de>,
    op: &Op,
) -> Option<V::Value> {
    match op {
        _ if !is_enabled() => None,
        Op::Bytes(length) | Op::ByteSequence(length) if is_visitor_of::<V, Vec<u8>>() => {
            cast_from(reader.cursor.attempt(|cursor| length.read(cursor).ok())?.to_vec())
        }
        Op::Array(array) => match array.item {
            Op::Float if is_visitor_of::<V, Vec<f32>>() => {
                cast_from(fixed_width(reader, f32::from_le_bytes)?)
            }
            Op::Double if is_visitor_of::<V, Vec<f64>>() => {
                cast_from(fixed_width(reader, f64::from_le_bytes)?)
            }
            Op::Int(_) if is_visitor_of::<V, Vec<i32>>() => {
                cast_from(unless_empty(reader, varints::<i32>)?)
            }
            Op::Long(_) if is_visitor_of::<V, Vec<i64>>() => {
                cast_from(unless_empty(reader, varints::<i64>)?)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Reads the array, if `V` is serde's own visitor for `[u8; N]` and `op` is a `fixed` of that size.
#[inline]
pub(crate) fn byte_array<'de, V: Visitor<'de>>(
    cursor: &mut Cursor<'de>,
    op: &Op,
) -> Option<V::Value> {
    let (&Op::Bytes(Length::Fixed(size)) | &Op::ByteSequence(Length::Fixed(size))) = op else {
        return None;
    };
    if !(is_enabled()
        && std::any::type_name::<V>().starts_with("serde_core::de::impls::ArrayVisitor<"))
    {
        return None;
    }
    let array = cast_from_bytes(cursor.rest().get(..size)?)?;
    cursor.take(size).ok().map(|_| array)
}

/// Calls `append` with the item count of each block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn collect<'de, T>(
    reader: &mut OpReader<'_, 'de>,
    append: impl Fn(&mut Cursor<'de>, &mut Vec<T>, usize) -> Option<()>,
) -> Option<Vec<T>> {
    let budget = &mut reader.budget;
    reader.cursor.attempt(|cursor| {
        let (mut blocks, mut items) = (BlockReader::new(false), Vec::new());
        while let Some(count) = blocks.next_items(cursor, budget).ok()? {
            append(cursor, &mut items, count)?;
        }
        Some(items)
    })
}

/// Calls `read` only for an array that has items, since its set-up costs more than an empty one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn unless_empty<T>(
    reader: &mut OpReader<'_, '_>,
    read: impl FnOnce(&mut OpReader<'_, '_>) -> Option<Vec<T>>,
) -> Option<Vec<T>> {
    if reader.cursor.eat(0) { Some(Vec::new()) } else { read(reader) }
}

fn fixed_width<T, const WIDTH: usize>(
    reader: &mut OpReader<'_, '_>,
    decode: impl Fn([u8; WIDTH]) -> T,
) -> Option<Vec<T>> {
    collect(reader, |cursor, items, count| {
        let bytes = cursor.take(count.saturating_mul(WIDTH)).ok()?;
        items.extend(bytes.as_chunks().0.iter().map(|chunk| decode(*chunk)));
        Some(())
    })
}

fn varints<T: Varint>(reader: &mut OpReader<'_, '_>) -> Option<Vec<T>> {
    collect(reader, Cursor::try_varints)
}
