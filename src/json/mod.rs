//! Avro's JSON encoding and plain JSON, both ways.
//!
//! The functions here serve types with an [`AvroSchema`]. [`ToJson`] and [`FromJson`] serve any
//! serde type, and transcode binary datums with no type at all.

mod branch_index;
mod compiled;
mod parse;
mod print;
mod report;
mod schema_diff;
mod transcoders;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use compiled::Format;
pub use transcoders::{FromJson, ToJson};

use crate::de::from_slice;
use crate::error::Result;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::ser::to_vec;

/// Writes `value` under `schema` in Avro's JSON encoding.
///
/// ```
/// let schema = r#"["null", "string"]"#.parse()?;
/// assert_eq!(avro_serde::json::to_string(&Some("hi"), &schema)?, r#"{"string":"hi"}"#);
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The value does not fit the schema, as for [`to_vec`].
pub fn to_string<T: AvroSchema + Serialize + ?Sized>(value: &T, schema: &Schema) -> Result<String> {
    ToJson::new(schema, Format::Avro).print_encoded(&to_vec(value, schema)?)
}

/// As [`to_string`], in [plain JSON](Format::Plain).
///
/// ```
/// let schema = r#"["null", {"type": "long", "logicalType": "timestamp-millis"}]"#.parse()?;
/// let json = avro_serde::json::to_plain_string(&Some(1_500_i64), &schema)?;
/// assert_eq!(json, r#""1970-01-01T00:00:01.500Z""#);
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn to_plain_string<T: AvroSchema + Serialize + ?Sized>(
    value: &T,
    schema: &Schema,
) -> Result<String> {
    ToJson::new(schema, Format::Plain).print_encoded(&to_vec(value, schema)?)
}

/// Reads Avro's JSON encoding of one value of the schema `writer`, and resolves it into a `T`.
///
/// ```
/// let writer = r#"["null", "int"]"#.parse()?;
/// assert_eq!(avro_serde::json::from_str::<Option<f64>>(r#"{"int": 3}"#, &writer)?, Some(3.0));
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The text is not one JSON value that fits `writer`, or the value cannot be read as a `T`, as for
/// [`from_slice`].
pub fn from_str<T: AvroSchema + DeserializeOwned>(json: &str, writer: &Schema) -> Result<T> {
    FromJson::new(writer, Format::Avro).decode_with(json, |datum| from_slice(datum, writer))
}

/// As [`from_str`], from [plain JSON](Format::Plain). A union's branch is chosen by fit, and a
/// value that fits two equally well is an error.
///
/// ```
/// let writer = r#"["null", {"type": "int", "logicalType": "date"}]"#.parse()?;
/// let days = avro_serde::json::from_plain_str::<Option<i32>>(r#""1970-01-03""#, &writer)?;
/// assert_eq!(days, Some(2));
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn from_plain_str<T: AvroSchema + DeserializeOwned>(json: &str, writer: &Schema) -> Result<T> {
    FromJson::new(writer, Format::Plain).decode_with(json, |datum| from_slice(datum, writer))
}
