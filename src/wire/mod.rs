//! Varints, strings and blocks on bytes. Knows no schema, and is the only home of `unsafe`.

#![allow(unsafe_code)]

mod block_reader;
mod block_writer;
mod cast;
#[cfg(feature = "columns")]
mod columnar;
#[allow(dead_code, reason = "most of it is used only with the `columns` feature")]
pub(crate) mod cpu;
mod cursor;
mod cursor_input;
mod input;
mod library_types;
mod numbers;
mod output;
mod scalar_group;
mod simd;
mod text;
mod type_map;
mod values;
mod varint;

pub(crate) use block_reader::BlockReader;
pub(crate) use block_writer::BlockWriter;
pub(crate) use cast::{
    AnyRef, Covariant, LifetimeFree, cast_from, cast_from_bytes, cast_ref, cast_seeded,
    cast_to_bytes, cast_to_str, copy_stateless_seed, is_seed_of,
};
pub(crate) use cpu::{Cpu, with_cpu};
pub(crate) use cursor::Cursor;
pub(crate) use input::Input;
pub(crate) use library_types::library_types;
pub(crate) use numbers::Varint;
pub(crate) use output::{Output, put_long_outlined, short_varint};
pub(crate) use scalar_group::ScalarGroup;
pub(crate) use text::utf8;
pub(crate) use type_map::{Key, Storable, TypeMap};
pub(crate) use varint::short_big_endian;
#[cfg(feature = "columns")]
pub(crate) use {
    columnar::{MEDIUM_STRING, UsualLength, WINDOW, Window, ends_in_ascii},
    numbers::VARINT_BATCH,
    output::try_extend,
    simd::prefetch_ahead,
};

/// Tells the optimiser that the current path is rarely taken.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

/// Returns `condition`, and tells the optimiser that it is nearly always true. Otherwise the optimiser
/// gives each check even odds, and so treats the later fields of a record as cold code.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn likely(condition: bool) -> bool {
    if !condition {
        unlikely();
    }
    condition
}
