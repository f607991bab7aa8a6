//! Reads and writes record batches with tokio.

use std::pin::Pin;
use std::task::{Context, Poll};

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};
use avro_serde::Result;
use avro_serde::columns::RowEncoder;
use avro_serde::container::{AsyncReader, AsyncWriter, Checkpoint, ColumnStream, Loss};
use futures_core::Stream;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::to_arrow::BatchType;
use crate::{BatchReaderBuilder, views};

/// A [`BatchReader`](crate::BatchReader) for tokio.
///
/// ```
/// use avro_serde::container::AsyncReader;
/// use futures_util::TryStreamExt;
///
/// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// # out.append(&7)?;
/// # let bytes = out.finish()?;
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let file = AsyncReader::new(&bytes[..]).await?;
/// let mut batches = avro_serde_arrow::BatchReader::builder().build_async(file)?;
/// while let Some(batch) = batches.try_next().await? {
///     assert_eq!(batch.num_rows(), 1);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// # })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct BatchStream<R> {
    columns: ColumnStream<R>,
    batch_type: BatchType,
}

impl BatchReaderBuilder {
    /// As [`build`](Self::build), for an async file.
    pub fn build_async<R: AsyncRead + Unpin>(
        &self,
        file: AsyncReader<R>,
    ) -> Result<BatchStream<R>> {
        let schema = self.schema_for(file.schema())?;
        let columns = file.into_columns(&schema, self.options)?;
        Ok(BatchStream { batch_type: self.batch_type(&columns.columns()), columns })
    }
}

impl<R: AsyncRead + Unpin> BatchStream<R> {
    /// The schema of each batch.
    pub fn schema(&self) -> SchemaRef {
        self.batch_type.schema.clone()
    }

    /// The position after the last batch or error, to [resume](AsyncReader::resume) from.
    pub fn checkpoint(&self) -> Checkpoint {
        self.columns.checkpoint()
    }

    /// What [salvage](AsyncReader::salvage) has skipped so far.
    pub fn losses(&self) -> &[Loss] {
        self.columns.losses()
    }
}

impl<R: AsyncRead + Unpin> Stream for BatchStream<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { columns, batch_type } = self.get_mut();
        Pin::new(columns).poll_next(context).map(|data| data.map(|data| batch_type.item(data)))
    }
}

/// As [`BatchWriter::write`](crate::BatchWriter::write), for tokio. If the future is dropped, only
/// some of the first rows may have been added.
///
/// ```
/// use avro_serde::container::AsyncWriter;
/// use avro_serde_arrow::arrow_array::record_batch;
/// # use avro_serde_arrow::arrow_schema;
///
/// let batch = record_batch!(("value", Int32, [1, 2]))?;
/// let (mut bytes, schema) = (Vec::new(), r#""int""#.parse()?);
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// AsyncWriter::scope(&mut bytes, &schema, async |out| {
///     avro_serde_arrow::write_async(out, &batch).await
/// })
/// .await
/// # })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub async fn write_async<W: AsyncWrite + Unpin>(
    file: &mut AsyncWriter<'_, W>,
    batch: &RecordBatch,
) -> Result<()> {
    let (view, schema) = (views::of_batch(batch)?, file.schema().clone());
    let rows = RowEncoder::new(&view, batch.num_rows(), &schema, file.limits())?;
    file.append_rows(&rows).await
}
