//! Reading with any reader schema, into any serde type.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeSeed;

use super::datum::{read_exact, read_first};
use crate::error::Result;
use crate::limits::Limits;
use crate::read::OpReader;
use crate::resolve::Program;
use crate::schema::Schema;

/// Reads data of one schema as another, into any `Deserialize` type. Cheap to clone and share.
///
/// A value may borrow from the input and from the decoder, which holds the reader's defaults.
///
/// ```
/// use avro_serde::{Decoder, Schema, Value};
///
/// let writer: Schema = r#"{"type": "array", "items": "int"}"#.parse()?;
/// let reader: Schema = r#"{"type": "array", "items": ["null", "double"]}"#.parse()?;
/// let decoder = Decoder::new(&writer, &reader)?;
/// assert_eq!(decoder.decode::<Vec<Option<f64>>>(&[2, 6, 0])?, [Some(3.0)]);
/// assert_eq!(decoder.decode::<Value>(&[2, 6, 0])?[0], 3.0);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoder {
    program: Arc<Program>,
    writer: Schema,
    limits: Limits,
}

impl Decoder {
    /// Resolves `writer` against `reader`.
    ///
    /// # Errors
    ///
    /// A mismatch, with its path and both types. One beneath a union branch or an enum symbol of
    /// the writer is reported only when data takes it.
    pub fn new(writer: &Schema, reader: &Schema) -> Result<Self> {
        Ok(Self::from_program(Program::new(writer, reader)?, writer))
    }

    pub(crate) fn from_program(program: Program, writer: &Schema) -> Self {
        Self { program: Arc::new(program), writer: writer.clone(), limits: Limits::DEFAULT }
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The schema of the data that this decoder reads.
    pub fn writer_schema(&self) -> &Schema {
        &self.writer
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The compiled program, which prints what happens to each field.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Reads `bytes`, which must be exactly one datum.
    #[inline]
    pub fn decode<'de, T: Deserialize<'de>>(&'de self, bytes: &'de [u8]) -> Result<T> {
        self.decode_seed(PhantomData, bytes)
    }

    /// Reads the first datum of `bytes`, and returns what follows it.
    #[inline]
    pub fn take<'de, T: Deserialize<'de>>(&'de self, bytes: &'de [u8]) -> Result<(T, &'de [u8])> {
        self.take_seed(PhantomData, bytes)
    }

    /// As [`decode`](Self::decode), into whatever `seed` fills.
    #[inline]
    pub fn decode_seed<'de, S: DeserializeSeed<'de>>(
        &'de self,
        seed: S,
        bytes: &'de [u8],
    ) -> Result<S::Value> {
        read_exact(self.reader(bytes), seed)
    }

    /// As [`take`](Self::take), into whatever `seed` fills.
    #[inline]
    pub fn take_seed<'de, S: DeserializeSeed<'de>>(
        &'de self,
        seed: S,
        bytes: &'de [u8],
    ) -> Result<(S::Value, &'de [u8])> {
        read_first(self.reader(bytes), seed)
    }

    #[inline]
    pub(super) fn reader<'de>(&'de self, bytes: &'de [u8]) -> OpReader<'de, 'de> {
        OpReader::new(&self.program, Some(&self.program), bytes, &self.limits)
    }
}
