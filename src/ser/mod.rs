//! serde's writing side: one `Serializer` that follows a write program and appends to a buffer.
//!
//! [`serializer`] and [`compound`] implement serde's traits. They are inlined into the user's
//! `Serialize` impls, and handle a value that is just what its op expects. Anything else takes the
//! general path, which is compiled only once: [`scalar`], [`items`] and [`fields`] by the kind of
//! value, [`reorder`] for fields out of order, and [`union`] and [`buffer`] to choose a branch.

mod buffer;
mod compound;
mod encoder;
mod exact_numbers;
mod fields;
mod items;
mod reorder;
mod scalar;
mod serializer;
mod state;
mod union;

use std::io;

use serde::Serialize;

pub use encoder::Encoder;
pub(crate) use state::{Options, encode};

use crate::error::Result;
use crate::limits::Limits;
use crate::reflect::AvroSchema;
use crate::resolve::write::WriteProgram;
use crate::schema::Schema;

/// Writes `value` as one datum of `schema`, which need not be the type's own.
///
/// Fields are matched by name, and the type's aliases, units and scales are applied. A field that
/// the value lacks takes its default. The program for a type is kept inside `schema`.
///
/// ```
/// use avro_serde::{AvroSchema, Schema};
/// use serde::Serialize;
///
/// #[derive(AvroSchema, Serialize)]
/// struct Leg {
///     to: String,
///     km: Option<u32>,
/// }
///
/// let leg = Leg { to: "Bern".into(), km: Some(3) };
/// assert_eq!(avro_serde::to_vec(&leg, Schema::of::<Leg>()?)?, b"\x08Bern\x02\x06");
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The value does not fit the schema: a number is out of range, a field has no place or no
/// default, or no branch of a union takes it.
#[inline]
pub fn to_vec<T: AvroSchema + Serialize + ?Sized>(value: &T, schema: &Schema) -> Result<Vec<u8>> {
    new_vec(&|buffer| extend_vec(buffer, value, schema))
}

/// As [`to_vec`], but appends to `buffer`. On an error, `buffer` is as it was.
///
/// ```
/// let (schema, mut buffer) = (r#""int""#.parse()?, vec![0xff]);
/// avro_serde::extend_vec(&mut buffer, &1, &schema)?;
/// assert!(avro_serde::extend_vec(&mut buffer, &i64::MAX, &schema).is_err());
/// assert_eq!(buffer, [0xff, 2]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[inline]
pub fn extend_vec<T: AvroSchema + Serialize + ?Sized>(
    buffer: &mut Vec<u8>,
    value: &T,
    schema: &Schema,
) -> Result<()> {
    extend_vec_within(buffer, value, schema, &Limits::DEFAULT)
}

/// As [`extend_vec`], with the limits of a file writer, a message writer or `avro_serde_rpc`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn extend_vec_within<T: AvroSchema + Serialize + ?Sized>(
    buffer: &mut Vec<u8>,
    value: &T,
    schema: &Schema,
    limits: &Limits,
) -> Result<()> {
    let options = Options { limits: *limits, ..Options::DEFAULT };
    encode(buffer, value, WriteProgram::cached::<T>(schema)?, &options)
}

/// As [`to_vec`], but writes to `sink`, with one `write_all`. A value that does not fit writes nothing.
///
/// ```
/// let mut sink = Vec::new();
/// avro_serde::to_writer(&mut sink, "hi", &r#""string""#.parse()?)?;
/// assert_eq!(sink, b"\x04hi");
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn to_writer<T: AvroSchema + Serialize + ?Sized>(
    mut sink: impl io::Write,
    value: &T,
    schema: &Schema,
) -> Result<()> {
    Ok(sink.write_all(&to_vec(value, schema)?)?)
}

/// Returns a new buffer that `fill` has written. Taking `dyn Fn` avoids a copy of this function for
/// each type, and the virtual call costs little beside the allocation.
fn new_vec(fill: &dyn Fn(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    /// Enough for most messages, which then take one allocation.
    const FIRST_CAPACITY: usize = 256;
    let mut buffer = Vec::with_capacity(FIRST_CAPACITY);
    fill(&mut buffer).map(|()| buffer)
}
