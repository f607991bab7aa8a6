//! Runs a program over datums, and appends their values to column buffers.

mod buffers;
mod fast;
mod general;
mod inner_loop;
mod steps;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

pub use buffers::ColumnData;
use buffers::Table;
use steps::Step;

use super::{Column, Options};
use crate::error::{Error, Result, error};
use crate::read::OpReader;
use crate::resolve::Program;
use crate::schema::{Schema, TypeKind};
use crate::specialize::is_enabled;

/// The largest size of a batch. No offset can exceed the size, so they all fit 32 bits.
const MAX_BATCH_BYTES: usize = i32::MAX as usize;

/// How many rows the fast path reads before their text is checked, while it is still in the cache.
const CHUNK_ROWS: usize = 512;

/// How many writers' schemas a builder keeps resolved.
const MAX_WRITERS: usize = 256;

/// A writer's schema, resolved to the columns of a [`Builder`].
pub(crate) struct Resolution {
    writer: Schema,
    pub(crate) program: Program,
    steps: Option<Box<[Step]>>,
}

/// Fills the columns of a reader's schema from datums of any writers. See the [module](super) for
/// an example.
#[derive(Clone)]
pub struct Builder {
    reader: Schema,
    options: Options,
    table: Table,
    /// The column that a whole datum goes to.
    root: usize,
    rows: usize,
    /// The size that [`Options::batch_bytes`] bounds.
    bytes: usize,
    /// Whether the size of a batch has been estimated, from its first rows or from the last batch.
    has_estimate: bool,
    /// The writers that [`Self::push`] has met, newest first.
    writers: VecDeque<Arc<Resolution>>,
}

impl Builder {
    /// A builder for the [columns](Column::root) of `reader`.
    pub fn new(reader: &Schema, mut options: Options) -> Result<Self> {
        let reader = reader.as_printed();
        options.batch_size = options.batch_size.max(1);
        options.batch_bytes = options.batch_bytes.clamp(1, MAX_BATCH_BYTES);
        let table = Table::new(&Column::root(&reader, &options)?);
        let root = usize::from(reader.root().kind() != TypeKind::Record);
        Ok(Self {
            reader,
            options,
            table,
            root,
            rows: 0,
            bytes: 0,
            has_estimate: false,
            writers: VecDeque::new(),
        })
    }

    /// The columns that it fills, as [`Column::root`] gives them.
    pub fn columns(&self) -> Column<'_> {
        Column::root(&self.reader, &self.options).expect("`new` has made the same columns")
    }

    /// The number of rows since the last [`finish`](Self::finish).
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Whether the batch has reached the rows or the bytes that the [`Options`] ask for.
    pub fn is_full(&self) -> bool {
        self.rows >= self.options.batch_size || self.bytes >= self.options.batch_bytes
    }

    /// Appends `datum`, which must be exactly one datum of `writer`, as a row.
    ///
    /// # Errors
    ///
    /// Those of a [`Decoder`](crate::Decoder), a value that its column cannot hold, or a batch
    /// that would pass 2 GiB. The row leaves no trace.
    pub fn push(&mut self, datum: &[u8], writer: &Schema) -> Result<()> {
        let resolution = self.cached_resolution(writer)?;
        let program = &resolution.program;
        let mut reader = OpReader::new(program, Some(program), datum, &self.options.limits);
        let (rows, bytes) = (self.rows, self.bytes);
        let pushed = match self.read_row(&mut reader, &resolution) {
            Ok(true) => reader.finish(true),
            Ok(false) => Err(error!(Limit, "the batch would pass 2 GiB: finish it first")),
            Err(error) => Err(error),
        };
        pushed.map_err(|error| {
            (self.rows, self.bytes) = (rows, bytes);
            self.table.truncate(rows);
            error.in_row(rows as u64)
        })
    }

    /// Takes the rows, as a struct with a child for each column. The builder can be filled again.
    pub fn finish(&mut self) -> ColumnData {
        (self.bytes, self.has_estimate) = (0, true);
        self.table.take(std::mem::take(&mut self.rows))
    }

    /// The size that [`Options::batch_bytes`] bounds.
    #[cfg(feature = "rayon")]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn resolve(&self, writer: &Schema) -> Result<Resolution> {
        let program = Program::new(writer, &self.reader)?;
        let max_depth = self.options.limits.max_depth;
        let steps = steps::compile(&program, &self.table.infos, self.root, max_depth);
        Ok(Resolution { writer: writer.clone(), program, steps })
    }

    fn cached_resolution(&mut self, writer: &Schema) -> Result<Arc<Resolution>> {
        let address = writer.root().address();
        let known = (self.writers.iter().find(|known| known.writer.root().address() == address))
            .or_else(|| self.writers.iter().find(|known| known.writer.same_data_as(writer)));
        if let Some(known) = known {
            return Ok(known.clone());
        }
        let resolution = Arc::new(self.resolve(writer)?);
        self.writers.truncate(MAX_WRITERS - 1);
        self.writers.push_front(resolution.clone());
        Ok(resolution)
    }

    /// Reads up to `count` datums, which are the rest of the input, and stops early once the batch is full. After an
    /// error, the rows before it are kept and `reader` is at the start of the bad one.
    pub(crate) fn read_rows<'p>(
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

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("Builder");
        builder.field("schema", &self.reader).field("rows", &self.rows).finish_non_exhaustive()
    }
}
