//! Writing any serde type, whether or not it has a schema of its own.

use std::io;

use serde::Serialize;

use super::{Options, encode, new_vec};
use crate::error::Result;
use crate::limits::Limits;
use crate::resolve::write::WriteProgram;
use crate::schema::Schema;

/// Writes any `Serialize` type under one schema, matching fields by name as they come.
///
/// A union's branch is chosen by the name of the struct or variant, and otherwise by type. What is
/// ambiguous is refused. Integers are taken in the schema's unit, and text is parsed into dates,
/// times, decimals and UUIDs.
///
/// ```
/// use avro_serde::{Encoder, Schema};
///
/// let schema: Schema = r#"{"type": "record", "name": "Visit", "fields": [
///     {"name": "day", "type": {"type": "int", "logicalType": "date"}},
///     {"name": "note", "type": ["null", "string"], "default": null}
/// ]}"#.parse()?;
/// let visit = serde_json::json!({"day": "1970-01-03"});
/// assert_eq!(Encoder::new(&schema).encode(&visit)?, [4, 0]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    schema: Schema,
    options: Options,
}

impl Encoder {
    /// An encoder for `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), options: Options::DEFAULT }
    }

    /// Drops a value's fields that the schema lacks. By default they are an error.
    #[must_use]
    pub fn drop_unknown_fields(mut self) -> Self {
        self.options.drops_unknown_fields = true;
        self
    }

    /// Replaces the default limits, of which the depth applies to writing.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// The schema that is written.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.options.limits
    }

    /// Writes `value` as one datum.
    pub fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>> {
        new_vec(&|buffer| self.extend_vec(buffer, value))
    }

    /// Appends `value` to `buffer`. On an error, `buffer` is as it was.
    #[inline]
    pub fn extend_vec<T: Serialize + ?Sized>(&self, buffer: &mut Vec<u8>, value: &T) -> Result<()> {
        encode(buffer, value, WriteProgram::untyped(&self.schema), &self.options)
    }

    /// As [`extend_vec`](Self::extend_vec), with the limits of a file or message writer.
    #[inline]
    pub(crate) fn extend_vec_within<T: Serialize + ?Sized>(
        &self,
        buffer: &mut Vec<u8>,
        value: &T,
        limits: &Limits,
    ) -> Result<()> {
        let options = Options { limits: *limits, ..self.options };
        encode(buffer, value, WriteProgram::untyped(&self.schema), &options)
    }

    /// Writes `value` to `sink`, with one `write_all`. A value that does not fit writes nothing.
    pub fn to_writer<T: Serialize + ?Sized>(
        &self,
        mut sink: impl io::Write,
        value: &T,
    ) -> Result<()> {
        Ok(sink.write_all(&self.encode(value)?)?)
    }
}
