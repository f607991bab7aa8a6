//! Reads the blocks of a file into batches of columns on rayon's threads.

use std::fmt;

use super::block::Block;
use super::columns::{Batches, RowCounter};
use super::parallel::BATCH_BYTES;
use super::{Checkpoint, Loss, ParBlocks, Reader, Source};
use crate::columns::{ColumnData, Options};
use crate::error::Result;
use crate::schema::Schema;

/// A converted batch with its number of rows, or the error of one record.
type Item<T> = Result<(T, usize)>;

impl<R: Source> Reader<R> {
    /// As [`into_columns`](Self::into_columns), with blocks decompressed, decoded and given to
    /// `convert` on the current rayon pool. The order is kept. No batch spans two blocks.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// # out.append(&7)?;
    /// # let bytes = out.finish()?;
    /// let file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// let schema = file.schema().clone();
    /// let rows = file.par_columns(&schema, Default::default(), |batch| batch.len)?;
    /// assert_eq!(rows.sum::<Result<usize, _>>()?, 1);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn par_columns<T: Send + 'static>(
        self,
        reader: &Schema,
        mut options: Options,
        convert: impl Fn(ColumnData) -> T + Send + Sync + 'static,
    ) -> Result<ParColumns<R, T>> {
        options.batch_bytes = options.batch_bytes.min(BATCH_BYTES);
        let empty = Batches::new(&self.input.file_decoder, reader, options)?;
        let work = move |block: Block<'_>| Ok(read_batches(empty.clone(), block, &convert));
        // A row is taken to fill a cache line, where its size bounds how far to read ahead.
        let blocks = ParBlocks::new(self, work, Some(64));
        Ok(ParColumns { blocks, current: Vec::new().into_iter(), rows: RowCounter(0) })
    }
}

/// Reads up to the end of `block`, a bad record or [`BATCH_BYTES`]. Damage is left for
/// [`ParBlocks`] to report.
fn read_batches<T>(
    mut batches: Batches,
    mut block: Block<'_>,
    convert: impl Fn(ColumnData) -> T,
) -> Vec<Item<T>> {
    /// Bounds the fixed costs of a task's batches, where they are tiny.
    const MAX_BATCHES: usize = 256;
    let (mut items, mut bytes) = (Vec::new(), 0);
    while block.count() > 0 && bytes < BATCH_BYTES && items.len() < MAX_BATCHES {
        let outcome = batches.read_block(&mut block);
        bytes += batches.builder.bytes();
        if let rows @ 1.. = batches.builder.len() {
            items.push(Ok((convert(batches.builder.finish()), rows)));
        }
        items.extend(outcome.err().filter(|_| block.progress.failure.is_none()).map(Err));
    }
    items
}

/// The batches of [`Reader::par_columns`]. It treats errors as
/// [`ColumnReader`](super::ColumnReader) does.
pub struct ParColumns<R, T> {
    blocks: ParBlocks<R, Vec<Item<T>>>,
    current: std::vec::IntoIter<Item<T>>,
    rows: RowCounter,
}

impl<R: Source, T: Send + 'static> ParColumns<R, T> {
    /// As [`Reader::losses`], including those in blocks that were read ahead.
    pub fn losses(&self) -> &[Loss] {
        self.blocks.losses()
    }

    /// As [`ColumnReader::checkpoint`](super::ColumnReader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        let records = |item: &Item<T>| item.as_ref().map_or(1, |&(_, rows)| rows as u64);
        self.blocks.checkpoint().before(self.current.as_slice().iter().map(records).sum())
    }
}

impl<R: Source, T: Send + 'static> Iterator for ParColumns<R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            match self.current.next() {
                Some(Ok((batch, rows))) => {
                    self.rows.0 += rows as u64;
                    return Some(Ok(batch));
                }
                Some(Err(error)) => return Some(Err(self.rows.locate(error))),
                None => {
                    let items = self.blocks.next()?.unwrap_or_else(|damage| vec![Err(damage)]);
                    self.current = items.into_iter();
                }
            }
        }
    }
}

impl<R, T> fmt::Debug for ParColumns<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ParColumns").field(&self.blocks).finish()
    }
}
