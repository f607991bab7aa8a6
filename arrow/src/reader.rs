//! Reads a file as record batches.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use avro_serde::Result;
use avro_serde::container::{Checkpoint, ColumnReader, Loss, Reader, Source};

use crate::BatchReaderBuilder;
use crate::to_arrow::BatchType;

/// The records of a file, or of a split of one, as record batches. It holds one block and one
/// batch at a time.
///
/// A bad record ends its batch, and is then an [`ArrowError::ExternalError`] that holds an
/// [`avro_serde::Error`] with the row, the field and the offset. If the record was valid but did not
/// fit its columns, the next record follows it. After any other error the iterator ends.
///
/// ```
/// use avro_serde::container::{Reader, Writer};
/// use avro_serde_arrow::BatchReader;
///
/// let mut out = Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// (1..=5).try_for_each(|number| out.append(&number))?;
/// let bytes = out.finish()?;
///
/// let batches = BatchReader::builder().batch_size(3).build(Reader::new(&bytes[..])?)?;
/// let rows = batches.map(|batch| batch.map(|batch| batch.num_rows()));
/// assert_eq!(rows.collect::<Result<Vec<_>, _>>()?, [3, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct BatchReader<R> {
    columns: ColumnReader<R>,
    batch_type: BatchType,
}

impl BatchReader<()> {
    /// The options for reading.
    pub fn builder() -> BatchReaderBuilder {
        BatchReaderBuilder::new()
    }
}

impl BatchReaderBuilder {
    /// A reader of the remaining records of `file`.
    ///
    /// # Errors
    ///
    /// The file's schema does not resolve to the reader's, or that [has no Arrow
    /// schema](Self::arrow_schema).
    pub fn build<R: Source>(&self, file: Reader<R>) -> Result<BatchReader<R>> {
        let schema = self.schema_for(file.schema())?;
        let columns = file.into_columns(&schema, self.options)?;
        Ok(BatchReader { batch_type: self.batch_type(&columns.columns()), columns })
    }
}

impl<R: Source> BatchReader<R> {
    /// Reads `file` with its own schema and the default options.
    pub fn new(file: Reader<R>) -> Result<Self> {
        BatchReaderBuilder::new().build(file)
    }

    /// The schema of each batch.
    pub fn schema(&self) -> SchemaRef {
        self.batch_type.schema.clone()
    }

    /// The position after the last batch or error, to [resume](Reader::resume) from.
    pub fn checkpoint(&self) -> Checkpoint {
        self.columns.checkpoint()
    }

    /// What [salvage](Reader::salvage) has skipped so far.
    pub fn losses(&self) -> &[Loss] {
        self.columns.losses()
    }
}

impl<R: Source> Iterator for BatchReader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.columns.next().map(|data| self.batch_type.item(data))
    }
}

impl<R: Source> RecordBatchReader for BatchReader<R> {
    fn schema(&self) -> SchemaRef {
        self.schema()
    }
}
