//! Writes record batches to a file, or as single datums.

use std::io::Write;

use arrow_array::{BinaryArray, RecordBatch};
use arrow_buffer::OffsetBuffer;
use avro_serde::columns::{RowEncoder, schema_error};
use avro_serde::container::Writer;
use avro_serde::{Limits, Result, Schema};

use crate::views;

/// Writes record batches to a file.
///
/// Columns match fields by name, in any order, and a field with no column gets its default. Each
/// value is converted exactly, or refused.
///
/// ```
/// use avro_serde::container::{Reader, Writer};
/// use avro_serde_arrow::arrow_array::record_batch;
/// use avro_serde_arrow::{BatchWriter, from_arrow_schema};
/// # use avro_serde_arrow::arrow_schema;
///
/// let batch = record_batch!(("page", Utf8, ["/", "/about"]))?;
/// let schema = from_arrow_schema(&batch.schema())?;
/// let mut out = BatchWriter::new(Writer::new(Vec::new(), &schema)?)?;
/// out.write(&batch)?;
/// let bytes = out.finish()?;
/// assert_eq!(Reader::new(&bytes[..])?.values().count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct BatchWriter<W: Write> {
    file: Writer<W>,
    /// A clone of the file's schema, which can be borrowed while the file is written.
    schema: Schema,
}

impl<W: Write> BatchWriter<W> {
    /// Writes to `file`, with its schema, codec and limits.
    pub fn new(file: Writer<W>) -> Result<Self> {
        Ok(Self { schema: file.schema().clone(), file })
    }

    /// Adds the rows of `batch`.
    ///
    /// # Errors
    ///
    /// If the columns do not match the fields, nothing is added. If a value does not fit its field,
    /// the rows before [its row](avro_serde::Error::row) are added. Writing can go on after both.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let view = views::of_batch(batch)?;
        let rows = RowEncoder::new(&view, batch.num_rows(), &self.schema, self.file.limits())?;
        self.file.append_rows(&rows)
    }

    /// The file's writer.
    pub fn get_ref(&self) -> &Writer<W> {
        &self.file
    }

    /// The file's writer, to add records that are not in a batch.
    pub fn get_mut(&mut self) -> &mut Writer<W> {
        &mut self.file
    }

    /// Ends the current block and flushes the sink, which then holds a whole file.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }

    /// Flushes, and returns the sink.
    pub fn finish(self) -> Result<W> {
        self.file.finish()
    }
}

impl<W: Write> std::fmt::Debug for BatchWriter<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("BatchWriter").field(&self.file).finish()
    }
}

/// Writes each row of a batch as a datum of its own, as for a Kafka topic. Columns match fields as
/// they do for a [`BatchWriter`].
///
/// ```
/// use avro_serde_arrow::BatchEncoder;
/// use avro_serde_arrow::arrow_array::record_batch;
/// # use avro_serde_arrow::arrow_schema;
///
/// let batch = record_batch!(("value", Utf8, ["a", "bc"]))?;
/// let datums = BatchEncoder::new(&r#""string""#.parse()?).encode(&batch)?;
/// assert_eq!(datums.value(1), b"\x04bc");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchEncoder {
    schema: Schema,
    limits: Limits,
}

impl BatchEncoder {
    /// An encoder for datums of `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), limits: Limits::default() }
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The datum of each row.
    ///
    /// # Errors
    ///
    /// Those of [`for_each`](Self::for_each), or the datums take more than 2 GiB together.
    pub fn encode(&self, batch: &RecordBatch) -> Result<BinaryArray> {
        /// After so many rows, the buffer is sized for all of them.
        const SAMPLE: usize = 256;
        let (mut bytes, mut offsets) = (Vec::new(), Vec::with_capacity(batch.num_rows() + 1));
        offsets.push(0);
        self.for_each(batch, |datum| -> Result<()> {
            let end = i32::try_from(bytes.len() + datum.len()).map_err(|_| {
                schema_error("", "the datums pass 2 GiB: encode a slice of the batch")
            })?;
            bytes.extend_from_slice(datum);
            offsets.push(end);
            if offsets.len() == SAMPLE {
                let estimate = bytes.len().saturating_mul(batch.num_rows() / SAMPLE) / 8 * 9;
                bytes.reserve(estimate.min(2 * batch.get_array_memory_size()));
            }
            Ok(())
        })?;
        Ok(BinaryArray::new(OffsetBuffer::new(offsets.into()), bytes.into(), None))
    }

    /// Calls `receive` with the datum of each row, in order.
    ///
    /// # Errors
    ///
    /// The columns do not match the fields, a value does not fit its field, or `receive` fails.
    pub fn for_each<E: From<avro_serde::Error>>(
        &self,
        batch: &RecordBatch,
        receive: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let view = views::of_batch(batch)?;
        RowEncoder::new(&view, batch.num_rows(), &self.schema, &self.limits)?.for_each(receive)
    }
}
