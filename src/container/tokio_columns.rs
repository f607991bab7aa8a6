//! Reads a file from an async source into batches of columns.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;
use tokio::io::AsyncRead;

use super::columns::Batches;
use super::file_decoder::Want;
use super::{AsyncReader, Checkpoint, Loss};
use crate::columns::{Column, ColumnData, Options};
use crate::error::Result;
use crate::schema::Schema;

impl<R: AsyncRead + Unpin> AsyncReader<R> {
    /// As [`Reader::into_columns`](super::Reader::into_columns).
    pub fn into_columns(self, reader: &Schema, options: Options) -> Result<ColumnStream<R>> {
        let batches = Batches::new(&self.file_decoder, reader, options)?;
        Ok(ColumnStream { checkpoint: self.checkpoint(), file: self, batches })
    }
}

/// The batches of [`AsyncReader::into_columns`]. It treats errors as
/// [`ColumnReader`](super::ColumnReader) does.
pub struct ColumnStream<R> {
    file: AsyncReader<R>,
    batches: Batches,
    /// Saved with each batch, since a dropped future can leave rows that were read but not returned.
    checkpoint: Checkpoint,
}

impl<R: AsyncRead + Unpin> ColumnStream<R> {
    /// The columns of each batch.
    pub fn columns(&self) -> Column<'_> {
        self.batches.builder.columns()
    }

    /// As [`ColumnReader::checkpoint`](super::ColumnReader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint.clone()
    }

    /// As [`Reader::losses`](super::Reader::losses).
    pub fn losses(&self) -> &[Loss] {
        self.file.losses()
    }
}

impl<R: AsyncRead + Unpin> Stream for ColumnStream<R> {
    type Item = Result<ColumnData>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { file, batches, checkpoint } = self.get_mut();
        while batches.needs_rows() {
            let found = ready!(file.poll_advance(Want::Record, context));
            batches.read(found.map(|found| found.then(|| file.block())));
        }
        let item = batches.take();
        *checkpoint = batches.checkpoint(file.checkpoint());
        Poll::Ready(item)
    }
}

impl<R> fmt::Debug for ColumnStream<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ColumnStream").field(&self.file).finish()
    }
}
