//! Varints, strings and blocks on bytes. Knows no schema, and is the only home of `unsafe`.

#![allow(unsafe_code)]

mod cast;
mod cursor;
mod input;
mod lanes;
mod output;
mod text;
mod type_map;
mod varint;

pub(crate) use cast::{Lifeless, cast_from, cast_from_bytes, cast_ref, cast_to_bytes};
pub(crate) use cursor::Cursor;
pub(crate) use input::Input;
pub(crate) use output::Output;
pub(crate) use text::utf8;
pub(crate) use type_map::TypeMap;

/// Tells the optimiser to lay the current path out of the way of the usual one.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

/// Marks the path of an error as [`unlikely`]. Otherwise the optimiser takes each `?` for a coin
/// toss, and so the later fields of a record for cold code.
#[inline]
pub(crate) fn rare<E>(error: E) -> E {
    unlikely();
    error
}
