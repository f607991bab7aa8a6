//! Conversions between a [`Value`] and a Rust type. They go through a temporary datum, so they
//! resolve, convert and refuse exactly as writing and then reading does.

use std::cell::Cell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Value, exact_write};
use crate::de::{Decoder, from_slice};
use crate::error::{Error, Result};
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::ser::{Encoder, extend_vec};

/// The [`Value`] that `value` is under `schema`, which need not be the type's own. It is what
/// reading the bytes of [`to_vec`](crate::to_vec) gives.
///
/// ```
/// use avro_serde::{AvroSchema, Schema};
///
/// #[derive(AvroSchema, serde::Serialize)]
/// struct Visit {
///     #[avro(logical = "date")]
///     day: i32,
/// }
///
/// let visit = avro_serde::to_value(&Visit { day: 1 }, Schema::of::<Visit>()?)?;
/// assert_eq!(visit["day"], "1970-01-02");
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The value does not fit the schema.
pub fn to_value<T: AvroSchema + Serialize + ?Sized>(value: &T, schema: &Schema) -> Result<Value> {
    through_datum(|datum| extend_vec(datum, value, schema), |datum| from_slice(datum, schema))
}

/// Resolves `value`, which is of the schema `writer`, into a `T`, as [`from_slice`] does with its
/// bytes.
///
/// ```
/// use avro_serde::{AvroSchema, Schema, Value};
///
/// #[derive(AvroSchema, serde::Deserialize)]
/// struct Visit {
///     #[serde(alias = "url")]
///     page: String,
/// }
///
/// let writer: Schema =
///     r#"{"type": "record", "name": "Visit", "fields": [{"name": "url", "type": "string"}]}"#.parse()?;
/// let value: Value = avro_serde::from_slice(b"\x02/", &writer)?;
/// assert_eq!(avro_serde::from_value::<Visit>(&value, &writer)?.page, "/");
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The value does not fit `writer`, or cannot be read as a `T`.
pub fn from_value<T: AvroSchema + DeserializeOwned>(value: &Value, writer: &Schema) -> Result<T> {
    through_datum(|datum| write(datum, value, writer), |datum| from_slice(datum, writer))
}

impl Encoder {
    /// As [`to_value`], for any serde type.
    ///
    /// ```
    /// let schema = r#"{"type": "array", "items": {"type": "int", "logicalType": "date"}}"#.parse()?;
    /// let days = avro_serde::Encoder::new(&schema).to_value(&["1970-01-03"])?;
    /// assert_eq!(days[0].as_i64(), Some(2));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn to_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Value> {
        through_datum(
            |datum| self.extend_vec(datum, value),
            |datum| crate::de::from_slice_within(datum, self.schema(), self.limits()),
        )
    }
}

impl Decoder {
    /// As [`from_value`], for a `value` of this decoder's writer's schema, into any serde type. With
    /// `Value` as that type, it resolves a value to the reader's schema.
    ///
    /// ```
    /// use avro_serde::{Decoder, Value};
    ///
    /// let decoder = Decoder::new(&r#""int""#.parse()?, &r#""double""#.parse()?)?;
    /// assert_eq!(decoder.decode_value::<Value>(&Value::Int(3))?, Value::Double(3.0));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn decode_value<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        let encoder = Encoder::new(self.writer_schema()).with_limits(*self.limits());
        through_datum(|datum| encoder.extend_vec(datum, value), |datum| self.decode(datum))
    }
}

fn write(datum: &mut Vec<u8>, value: &Value, schema: &Schema) -> Result<()> {
    if exact_write::try_write(datum, value, schema) {
        return Ok(());
    }
    extend_vec(datum, value, schema)
}

/// Runs `read` on the datum that `write` makes, in a buffer that the thread reuses.
#[inline]
fn through_datum<T>(
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    read: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    const LARGEST_KEPT: usize = 1 << 20;
    thread_local! {
        /// Empty while in use, so a call from inside a serde impl gets a buffer of its own.
        static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    }
    let mut datum = BUFFER.try_with(Cell::take).unwrap_or_default();
    datum.clear();
    write(&mut datum)?;
    let result = read(&datum).map_err(Error::without_offset);
    if datum.capacity() <= LARGEST_KEPT {
        _ = BUFFER.try_with(|slot| slot.set(datum));
    }
    result
}
