//! serde's reading side: one `Deserializer` that walks a [`Program`] over a slice.

mod accessor;
mod datum;
mod decoder;
mod deserializer;
mod enums;
mod fields;
mod in_place;
mod key;
mod maps;
mod notes;
mod pairs;
mod plain_json;
mod route;
mod rust_type;
mod scalars;
mod sequences;
mod structs;
mod tuples;

use std::marker::PhantomData;

use serde::Deserialize;

pub use accessor::Accessor;
pub(crate) use datum::{read_exact, read_next};
pub use decoder::Decoder;
pub(crate) use in_place::InPlace;

use crate::error::Result;
use crate::limits::Limits;
use crate::read::OpReader;
use crate::reflect::AvroSchema;
use crate::resolve::Program;
use crate::schema::Schema;

/// Reads one datum, written with the schema `writer`, into a `T`.
///
/// The first call for a type resolves `writer` against the type's own schema. The program is kept
/// inside `writer`, so keep that schema, or a clone, for later calls.
///
/// ```
/// use avro_serde::{AvroSchema, Schema};
/// use serde::Deserialize;
///
/// #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
/// struct Reading<'a> {
///     station: &'a str,
///     #[avro(default = "C")]
///     unit: &'a str,
/// }
///
/// let writer: Schema = r#"{"type": "record", "name": "Weather", "fields": [
///     {"name": "time", "type": "long"}, {"name": "station", "type": "string"}
/// ]}"#.parse()?;
/// let reading = avro_serde::from_slice::<Reading>(b"\x02\x08Oslo", &writer)?;
/// assert_eq!(reading, Reading { station: "Oslo", unit: "C" });
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The schemas do not resolve, the bytes are not exactly one datum, a value does not fit its Rust
/// type, or the default [`Limits`] are passed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_slice<'de, T>(bytes: &'de [u8], writer: &Schema) -> Result<T>
where
    T: AvroSchema + Deserialize<'de>,
{
    read_exact(
        OpReader::new(Program::cached::<T>(writer)?, None, bytes, &Limits::DEFAULT),
        PhantomData,
    )
}

/// As [`from_slice`], with other limits.
pub(crate) fn from_slice_within<'de, T: AvroSchema + Deserialize<'de>>(
    bytes: &'de [u8],
    writer: &Schema,
    limits: &Limits,
) -> Result<T> {
    read_exact(OpReader::new(Program::cached::<T>(writer)?, None, bytes, limits), PhantomData)
}

/// As [`from_slice`], but returns the bytes after the datum.
///
/// ```
/// let writer = r#""int""#.parse()?;
/// assert_eq!(avro_serde::take_from_slice::<i64>(&[2, 4], &writer)?, (1, &[4][..]));
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[inline]
pub fn take_from_slice<'de, T>(bytes: &'de [u8], writer: &Schema) -> Result<(T, &'de [u8])>
where
    T: AvroSchema + Deserialize<'de>,
{
    datum::read_first(
        OpReader::new(Program::cached::<T>(writer)?, None, bytes, &Limits::DEFAULT),
        PhantomData,
    )
}

/// As [`from_slice`], but overwrites `place` and reuses its strings and vectors.
///
/// serde's derive reuses them only with this crate's `in_place` feature. After an error, `place`
/// holds a mixture of the old and the new value.
///
/// ```
/// let writer = r#""string""#.parse()?;
/// let mut text = String::with_capacity(64);
/// avro_serde::from_slice_in_place(b"\x04hi", &writer, &mut text)?;
/// assert_eq!((text.as_str(), text.capacity()), ("hi", 64));
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[inline]
pub fn from_slice_in_place<'de, T>(bytes: &'de [u8], writer: &Schema, place: &mut T) -> Result<()>
where
    T: AvroSchema + Deserialize<'de>,
{
    read_exact(
        OpReader::new(Program::cached::<T>(writer)?, None, bytes, &Limits::DEFAULT),
        InPlace(place),
    )
}
