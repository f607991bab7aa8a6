//! Appends rows to a batch: on the fast path where that works, and else on the general one.

use super::Resolution;
use super::buffers::{ColumnData, Table};
use crate::columns::Options;
use crate::error::{Error, Result, error};
use crate::read::OpReader;
use crate::specialize::is_enabled;
use crate::wire::MEDIUM_STRING;

/// The largest size of a batch. No offset can exceed the size, so they all fit 32 bits.
const MAX_BATCH_BYTES: usize = i32::MAX as usize;

/// How many rows the fast path reads before their text is checked, while it is still in the cache.
const CHUNK_ROWS: usize = 512;

/// The longest datum that [`Batch::push_padded`] copies, to have room after it.
const MAX_PADDED: usize = 512;

/// The batch that a [`Builder`](super::Builder) is filling.
#[derive(Clone)]
pub(super) struct Batch {
    pub(super) options: Options,
    pub(super) table: Table,
    /// The column that a whole datum goes to.
    pub(super) root: usize,
    pub(super) rows: usize,
    /// The size that [`Options::batch_bytes`] bounds.
    pub(super) bytes: usize,
    /// Whether the size of a batch has been estimated, from its first rows or from the last batch.
    has_estimate: bool,
}

impl Batch {
    pub(super) fn new(table: Table, root: usize, mut options: Options) -> Self {
        options.batch_size = options.batch_size.max(1);
        options.batch_bytes = options.batch_bytes.clamp(1, MAX_BATCH_BYTES);
        Self { options, table, root, rows: 0, bytes: 0, has_estimate: false }
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows >= self.options.batch_size || self.bytes >= self.options.batch_bytes
    }

    pub(super) fn finish(&mut self) -> ColumnData {
        (self.bytes, self.has_estimate) = (0, true);
        self.table.take(std::mem::take(&mut self.rows))
    }

    /// Appends a short `datum` on the fast path, from a copy in `padded` that has room after it. The
    /// inner loop stops short of the end of its input, which would be most of such a datum.
    #[inline]
    pub(super) fn push_padded(
        &mut self,
        datum: &[u8],
        resolution: &Resolution,
        padded: &mut Vec<u8>,
    ) -> bool {
        if datum.len() > MAX_PADDED {
            return false;
        }
        padded.resize(MAX_PADDED + 2 * MEDIUM_STRING, 0);
        padded[..datum.len()].copy_from_slice(datum);
        let program = &resolution.program;
        let mut reader = OpReader::new(program, Some(program), padded, &self.options.limits);
        let (rows, bytes) = (self.rows, self.bytes);
        if !self.read_fast(&mut reader, resolution, 1, MAX_BATCH_BYTES) {
            return false;
        }
        let is_whole = reader.position() == datum.len();
        if !is_whole {
            self.restore(rows, bytes);
        }
        is_whole
    }

    /// Appends `datum`, or else changes nothing.
    pub(super) fn push_exact(&mut self, datum: &[u8], resolution: &Resolution) -> Result<()> {
        let program = &resolution.program;
        let mut reader = OpReader::new(program, Some(program), datum, &self.options.limits);
        let (rows, bytes) = (self.rows, self.bytes);
        let pushed = match self.read_row(&mut reader, resolution) {
            Ok(true) => reader.finish(true),
            Ok(false) => Err(error!(Limit, "the batch would pass 2 GiB: finish it first")),
            Err(error) => Err(error),
        };
        pushed.map_err(|error| {
            self.restore(rows, bytes);
            error.in_row(rows as u64)
        })
    }

    /// Goes back to when the batch had so many `rows` and `bytes`.
    fn restore(&mut self, rows: usize, bytes: usize) {
        (self.rows, self.bytes) = (rows, bytes);
        self.table.truncate(rows);
    }

    /// Reads up to `count` datums, and stops early once the batch is full. After an error, the rows
    /// before it are kept and `reader` is at the start of the bad one.
    pub(super) fn read_rows<'p>(
        &mut self,
        reader: &mut OpReader<'p, '_>,
        resolution: &'p Resolution,
        count: u64,
    ) -> Result<()> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let end = self.rows.saturating_add(count).min(self.options.batch_size);
        while self.rows < end && !self.is_full() {
            if !self.has_estimate && self.rows >= CHUNK_ROWS / 2 {
                self.estimate_first_batch();
            }
            let chunk = CHUNK_ROWS.min(end - self.rows);
            let is_first = self.rows < CHUNK_ROWS;
            if self.read_fast(reader, resolution, chunk, self.options.batch_bytes) {
                if is_first {
                    self.table.learn_lengths();
                }
                continue;
            }
            for _ in 0..chunk {
                if self.is_full() || !self.read_row(reader, resolution)? {
                    self.bytes = self.bytes.max(self.options.batch_bytes);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Sizes the buffers from the rows so far, which saves copying them each time that they grow.
    fn estimate_first_batch(&mut self) {
        const MAX_FACTOR: usize = 32;
        let by_rows = self.options.batch_size.div_ceil(self.rows);
        let by_bytes = self.options.batch_bytes / self.bytes.max(1);
        self.table.expect(by_rows.min(by_bytes).min(MAX_FACTOR));
        self.has_estimate = true;
    }

    /// Reads one row. Returns `false`, having read nothing, if it only fits another batch.
    fn read_row<'p>(
        &mut self,
        reader: &mut OpReader<'p, '_>,
        resolution: &'p Resolution,
    ) -> Result<bool> {
        if self.read_fast(reader, resolution, 1, MAX_BATCH_BYTES) {
            return Ok(true);
        }
        let (cursor, budget, start) = (reader.cursor, reader.budget, reader.position());
        let allowance = self.options.limits.max_block_bytes;
        self.table.allowance = allowance;
        let read = self.table.read_value(reader, &resolution.program.root, self.root);
        let size = self.size_after(reader.position() - start, allowance);
        let outcome = match read {
            Ok(()) if size <= MAX_BATCH_BYTES => {
                (self.rows, self.bytes) = (self.rows + 1, size);
                return Ok(true);
            }
            Ok(()) if self.rows > 0 => Ok(false),
            Ok(()) => Err(too_large().at(start)),
            Err(error) => Err(reader.locate(error)),
        };
        self.table.truncate(self.rows);
        reader.rewind(cursor, budget);
        outcome
    }

    /// Reads `count` rows on the fast path, if the batch then stays within `max_bytes`. Otherwise
    /// it changes nothing, and returns `false`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_fast(
        &mut self,
        reader: &mut OpReader<'_, '_>,
        resolution: &Resolution,
        count: usize,
        max_bytes: usize,
    ) -> bool {
        self.table.reserve();
        let Some(steps) = resolution.steps.as_ref().filter(|_| is_enabled()) else { return false };
        let (cursor, budget, start) = (reader.cursor, reader.budget, reader.position());
        let allowance = self.options.limits.max_block_bytes.min(max_bytes - self.bytes);
        self.table.allowance = allowance;
        if self.table.run_steps(reader, steps, count).is_some()
            && let size = self.size_after(reader.position() - start, allowance)
            && size <= max_bytes
            && self.table.check_text()
        {
            (self.rows, self.bytes) = (self.rows + count, size);
            return true;
        }
        self.table.truncate(self.rows);
        reader.rewind(cursor, budget);
        false
    }

    /// The size of the batch after a read that consumed `input` bytes, and started with `allowance`.
    fn size_after(&self, input: usize, allowance: usize) -> usize {
        self.bytes.saturating_add(input).saturating_add(allowance - self.table.allowance)
    }
}

fn too_large() -> Error {
    error!(InvalidValue, "a row of more than 2 GiB does not fit the offsets of a batch")
}
