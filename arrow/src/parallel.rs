//! Reads a file as record batches on rayon's threads.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use avro_serde::Result;
use avro_serde::columns::Column;
use avro_serde::container::{Checkpoint, Loss, ParColumns, Reader, Source};

use crate::BatchReaderBuilder;
use crate::arrays::external;

/// A [`BatchReader`](crate::BatchReader) that decompresses and decodes blocks on the current rayon
/// pool. The order is kept. No batch spans two blocks, so batches may be smaller than was asked.
///
/// ```
/// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// # out.append(&7)?;
/// # let bytes = out.finish()?;
/// let file = avro_serde::container::Reader::new(&bytes[..])?;
/// for batch in avro_serde_arrow::BatchReader::builder().build_parallel(file)? {
///     assert_eq!(batch?.num_rows(), 1);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ParBatchReader<R> {
    batches: ParColumns<R, Result<RecordBatch, ArrowError>>,
    schema: SchemaRef,
}

impl BatchReaderBuilder {
    /// As [`build`](Self::build), on all cores.
    pub fn build_parallel<R: Source>(&self, file: Reader<R>) -> Result<ParBatchReader<R>> {
        let (reader, mut options) = (self.schema_for(file.schema())?, self.options);
        options.limits = *file.limits();
        let batch_type = self.batch_type(&Column::root(&reader, &options)?);
        let schema = batch_type.schema.clone();
        let batches = file.par_columns(&reader, options, move |data| batch_type.batch(data))?;
        Ok(ParBatchReader { batches, schema })
    }
}

impl<R: Source> ParBatchReader<R> {
    /// The schema of each batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The position after the last batch or error, to [resume](Reader::resume) from.
    pub fn checkpoint(&self) -> Checkpoint {
        self.batches.checkpoint()
    }

    /// What [salvage](Reader::salvage) has skipped so far, also in blocks that were read ahead.
    pub fn losses(&self) -> &[Loss] {
        self.batches.losses()
    }
}

impl<R: Source> Iterator for ParBatchReader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next().map(|batch| batch.map_err(external)?)
    }
}

impl<R: Source> RecordBatchReader for ParBatchReader<R> {
    fn schema(&self) -> SchemaRef {
        self.schema()
    }
}
