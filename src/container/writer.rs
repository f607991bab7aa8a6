//! Writes a container file to a blocking sink.

use std::fmt;
use std::io::Write;

use serde::Serialize;

use super::file_encoder::FileEncoder;
use super::{RawBlock, WriterBuilder};
use crate::error::{Result, error};
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::ser::Encoder;

/// Writes a container file, a whole block at a time. [`WriterBuilder`] has the options.
///
/// A record that fails leaves no trace, and writing can go on. Once the sink has failed, every
/// call reports that. Dropping the writer flushes it, but only [`finish`](Self::finish) can say
/// whether that worked.
///
/// ```
/// use avro_serde::container::{Reader, Writer};
///
/// let mut out = Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// out.append(&1)?;
/// assert!(out.append(&i64::MAX).is_err());
/// out.append(&2)?;
/// let bytes = out.finish()?;
/// assert_eq!(Reader::from_slice(&bytes)?.values().count(), 2);
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub struct Writer<W: Write> {
    /// Taken only by `finish`.
    sink: Option<W>,
    file_encoder: FileEncoder,
    /// Stays set if the sink panics, after which it is unknown how much it has written.
    is_in_sink: bool,
}

impl<W: Write> Writer<W> {
    /// Writes the header of an uncompressed file of `schema` to `sink`.
    pub fn new(sink: W, schema: &Schema) -> Result<Self> {
        WriterBuilder::new(schema).build(sink)
    }

    pub(super) fn start(sink: W, file_encoder: FileEncoder) -> Result<Self> {
        let mut writer = Self { sink: Some(sink), file_encoder, is_in_sink: false };
        writer.drain(false)?;
        Ok(writer)
    }

    /// The schema that is written.
    pub fn schema(&self) -> &Schema {
        &self.file_encoder.settings.schema
    }

    /// The limits that each block stays within.
    pub fn limits(&self) -> &crate::limits::Limits {
        &self.file_encoder.settings.limits
    }

    /// The size of the file so far, without the records that still wait for their block to end.
    pub fn position(&self) -> u64 {
        self.file_encoder.position
    }

    /// The sink, to sync a file to disk after a [`flush`](Self::flush), for example.
    pub fn get_ref(&self) -> &W {
        self.sink.as_ref().expect("only `finish` takes the sink")
    }

    /// Adds `value`, written as [`to_vec`](crate::to_vec) writes it.
    #[inline]
    pub fn append<T: AvroSchema + Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let has_output = self.file_encoder.push_record(value)?;
        self.drain_if(has_output)
    }

    /// Adds any `Serialize` value, written by `encoder`, whose schema must be the file's.
    ///
    /// ```
    /// let schema = r#"{"type": "map", "values": "int"}"#.parse()?;
    /// let mut out = avro_serde::container::Writer::new(Vec::new(), &schema)?;
    /// out.append_with(&avro_serde::Encoder::new(&schema), &serde_json::json!({"a": 1}))?;
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    #[inline]
    pub fn append_with<T: Serialize + ?Sized>(
        &mut self,
        encoder: &Encoder,
        value: &T,
    ) -> Result<()> {
        let has_output = self.file_encoder.push_with(encoder, value)?;
        self.drain_if(has_output)
    }

    /// Adds a record that is encoded already, if it has the structure of exactly one datum.
    pub fn append_datum(&mut self, datum: &[u8]) -> Result<()> {
        let has_output = self.file_encoder.push_datum(datum)?;
        self.drain_if(has_output)
    }

    /// Adds every row of a batch of [columns](crate::columns). The schema of `encoder` must be the
    /// file's. After an error, the rows before [its own](crate::Error::row) have been added.
    #[cfg(feature = "columns")]
    pub fn append_rows(&mut self, encoder: &crate::columns::RowEncoder<'_>) -> Result<()> {
        let mut rows = 0..encoder.len();
        while !rows.is_empty() {
            self.file_encoder.push_rows(encoder, &mut rows)?;
            self.drain(false)?;
        }
        Ok(())
    }

    /// Adds a block of another file without decoding its records. It is recompressed only if the
    /// codecs differ, and small blocks are then merged. It is split if it exceeds this writer's limits.
    ///
    /// Its checksum, its count and the lengths in its records are checked. To check every value
    /// too, call [`RawBlock::verify`] first.
    ///
    /// ```
    /// use avro_serde::container::{Reader, WriterBuilder};
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// # out.append(&7)?;
    /// # let bytes = out.finish()?;
    ///
    /// let mut file = Reader::from_slice(&bytes)?;
    /// let mut copy = WriterBuilder::from_header(file.header()).build(Vec::new())?;
    /// while let Some(block) = file.next_raw_block()? {
    ///     copy.append_block(&block)?;
    /// }
    /// assert_eq!(copy.finish()?.len(), bytes.len());
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The schemas are not [the same](Schema::same_data_as), the metadata of the two files gives
    /// them different calendars, the block is damaged, or one of its records exceeds the limits.
    /// Nothing is added then.
    pub fn append_block(&mut self, block: &RawBlock<'_>) -> Result<()> {
        self.file_encoder.push_block(block)?;
        self.drain(false)
    }

    /// Ends the current block and flushes the sink, which then holds a whole file.
    pub fn flush(&mut self) -> Result<()> {
        self.file_encoder.end_block()?;
        self.drain(true)
    }

    /// Flushes, and returns the sink.
    pub fn finish(mut self) -> Result<W> {
        self.flush()?;
        Ok(self.sink.take().expect("only `finish` takes the sink"))
    }

    #[inline]
    fn drain_if(&mut self, has_output: bool) -> Result<()> {
        if has_output { self.drain(false) } else { Ok(()) }
    }

    #[inline(never)]
    fn drain(&mut self, flushes: bool) -> Result<()> {
        let Self { sink: Some(sink), file_encoder, is_in_sink } = self else { return Ok(()) };
        if std::mem::replace(is_in_sink, true) {
            return Err(file_encoder.fail(error!(Io, "the sink panicked in an earlier call")));
        }
        let result = send(file_encoder, sink, flushes);
        *is_in_sink = false;
        result
    }
}

fn send(file_encoder: &mut FileEncoder, sink: &mut impl Write, flushes: bool) -> Result<()> {
    while let Some(bytes) = file_encoder.outgoing(flushes)? {
        let outcome = sink.write(bytes);
        file_encoder.wrote(outcome)?;
    }
    while flushes && !file_encoder.flushed(sink.flush())? {}
    Ok(())
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("schema", self.schema()).finish_non_exhaustive()
    }
}
