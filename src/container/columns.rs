//! Reads the records of a file into batches of columns.

use std::fmt;
use std::sync::Arc;

use super::block::Block;
use super::file_decoder::{FileDecoder, Want};
use super::{Checkpoint, Loss, Reader, Source};
use crate::columns::{Builder, Column, ColumnData, Options, Resolution};
use crate::error::{Error, Result};
use crate::schema::Schema;

/// Collects rows from blocks, and decides what the caller gets next. It does no I/O, so the
/// blocking, the async and the parallel reader share it.
#[derive(Clone)]
pub(super) struct Batches {
    pub(super) builder: Builder,
    resolution: Arc<Resolution>,
    /// An error that waits until the rows before it have been returned.
    error: Option<Error>,
    has_ended: bool,
    /// The file may grow, so it is tried again after its end.
    follows: bool,
    rows: RowCounter,
}

impl Batches {
    pub(super) fn new(file: &FileDecoder, reader: &Schema, mut options: Options) -> Result<Self> {
        options.limits = file.limits;
        let builder = Builder::new(reader, options)?;
        let resolution = Arc::new(builder.resolve(file.header.schema())?);
        let follows = file.scanner.follows;
        Ok(Self {
            builder,
            resolution,
            error: None,
            has_ended: false,
            follows,
            rows: RowCounter(0),
        })
    }

    /// Whether more rows are needed before [`Self::take`].
    pub(super) fn needs_rows(&self) -> bool {
        !self.has_ended && self.error.is_none() && !self.builder.is_full()
    }

    /// Reads rows from what a source found: a block, the end of the file, or damage.
    pub(super) fn read(&mut self, found: Result<Option<Block<'_>>>) {
        match found {
            Ok(Some(mut block)) => {
                self.error = self.read_block(&mut block).err();
                self.has_ended = block.progress.failure.is_some();
            }
            ending => (self.error, self.has_ended) = (ending.err(), true),
        }
        self.follows &= !self.has_ended || self.error.is_none();
    }

    /// Reads until the batch is full, or up to the end of `block` or a bad record.
    pub(super) fn read_block(&mut self, block: &mut Block<'_>) -> Result<()> {
        block.read_columns(&mut self.builder, &self.resolution)
    }

    /// Turns the file's checkpoint, just after [`Self::take`], into that of what has been returned.
    pub(super) fn checkpoint(&self, of_file: Checkpoint) -> Checkpoint {
        // The file has moved past a record that did not fit, though its error is yet to be returned.
        of_file.before((self.error.is_some() && !self.has_ended).into())
    }

    pub(super) fn take(&mut self) -> Option<Result<ColumnData>> {
        self.has_ended &= !self.follows;
        if self.builder.is_empty() {
            return self.error.take().map(|error| Err(self.rows.locate(error)));
        }
        self.rows.0 += self.builder.len() as u64;
        Some(Ok(self.builder.finish()))
    }
}

/// Counts the records that have been returned, as rows or as errors.
#[derive(Clone)]
pub(super) struct RowCounter(pub(super) u64);

impl RowCounter {
    /// Adds the number of the next row to `error`, and counts that row.
    pub(super) fn locate(&mut self, error: Error) -> Error {
        self.0 += 1;
        error.in_row(self.0 - 1)
    }
}

impl<R: Source> Reader<R> {
    /// The remaining records, resolved to `reader`, as batches of [columns](crate::columns).
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// # out.append(&7)?;
    /// # let bytes = out.finish()?;
    /// let file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// for batch in file.into_columns(&r#""long""#.parse()?, Default::default())? {
    ///     assert_eq!(batch?.children[0].longs, [7]);
    /// }
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn into_columns(self, reader: &Schema, options: Options) -> Result<ColumnReader<R>> {
        let batches = Batches::new(&self.input.file_decoder, reader, options)?;
        Ok(ColumnReader { file: self, batches })
    }
}

/// The batches of [`Reader::into_columns`].
///
/// A bad record ends its batch, and is then an error with its [row](Error::row). If it was valid but
/// did not fit its columns, the next record follows it. After any other error the iterator ends.
pub struct ColumnReader<R> {
    file: Reader<R>,
    batches: Batches,
}

impl<R: Source> ColumnReader<R> {
    /// The columns of each batch.
    pub fn columns(&self) -> Column<'_> {
        self.batches.builder.columns()
    }

    /// The position after the last batch or error. See [`Reader::checkpoint`].
    pub fn checkpoint(&self) -> Checkpoint {
        self.batches.checkpoint(self.file.checkpoint())
    }

    /// As [`Reader::losses`].
    pub fn losses(&self) -> &[Loss] {
        self.file.losses()
    }
}

impl<R: Source> Iterator for ColumnReader<R> {
    type Item = Result<ColumnData>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.batches.needs_rows() {
            self.batches.read(self.file.input.block(Want::Record));
        }
        self.batches.take()
    }
}

impl<R> fmt::Debug for ColumnReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ColumnReader").field(&self.file).finish()
    }
}
