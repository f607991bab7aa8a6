//! Runs a program over datums, and appends their values to column buffers.

mod batch;
mod buffers;
mod fast;
mod general;
mod inner_loop;
mod steps;

use std::fmt;
use std::sync::Arc;

use batch::Batch;
pub use buffers::ColumnData;
use buffers::Table;
use steps::Steps;

use super::{Column, Options};
use crate::error::Result;
use crate::read::OpReader;
use crate::resolve::Program;
use crate::schema::{Schema, TypeKind};

/// How many writers' schemas a builder keeps resolved.
const MAX_WRITERS: usize = 256;

/// A writer's schema, resolved to the columns of a [`Builder`].
pub(crate) struct Resolution {
    writer: Schema,
    /// The address of the writer's root, which its clones share.
    address: usize,
    pub(crate) program: Program,
    steps: Option<Steps>,
}

/// Fills the columns of a reader's schema from datums of any writers. See the [module](super) for
/// an example.
#[derive(Clone)]
pub struct Builder {
    reader: Schema,
    batch: Batch,
    /// The writers that [`Self::push`] has met, newest first.
    writers: Vec<Arc<Resolution>>,
    /// See [`Batch::push_padded`].
    padded: Vec<u8>,
}

impl Builder {
    /// A builder for the [columns](Column::root) of `reader`.
    pub fn new(reader: &Schema, options: Options) -> Result<Self> {
        let reader = reader.as_printed();
        let table = Table::new(&Column::root(&reader, &options)?);
        let root = usize::from(reader.root().kind() != TypeKind::Record);
        let batch = Batch::new(table, root, options);
        Ok(Self { reader, batch, writers: Vec::new(), padded: Vec::new() })
    }

    /// The columns that it fills, as [`Column::root`] gives them.
    pub fn columns(&self) -> Column<'_> {
        Column::root(&self.reader, &self.batch.options).expect("`new` has made the same columns")
    }

    /// The number of rows since the last [`finish`](Self::finish).
    pub fn len(&self) -> usize {
        self.batch.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.batch.rows == 0
    }

    /// Whether the batch has reached the rows or the bytes that the [`Options`] ask for.
    pub fn is_full(&self) -> bool {
        self.batch.is_full()
    }

    /// Appends `datum`, which must be exactly one datum of `writer`, as a row.
    ///
    /// # Errors
    ///
    /// Those of a [`Decoder`](crate::Decoder), a value that its column cannot hold, or a batch
    /// that would pass 2 GiB. The row leaves no trace.
    pub fn push(&mut self, datum: &[u8], writer: &Schema) -> Result<()> {
        let index = self.writer_index(writer)?;
        let resolution = &self.writers[index];
        if self.batch.push_padded(datum, resolution, &mut self.padded) {
            return Ok(());
        }
        self.batch.push_exact(datum, resolution)
    }

    /// Takes the rows, as a struct with a child for each column. The builder can be filled again.
    pub fn finish(&mut self) -> ColumnData {
        self.batch.finish()
    }

    /// The size that [`Options::batch_bytes`] bounds.
    #[cfg(feature = "rayon")]
    pub(crate) fn bytes(&self) -> usize {
        self.batch.bytes
    }

    pub(crate) fn resolve(&self, writer: &Schema) -> Result<Resolution> {
        let program = Program::new(writer, &self.reader)?;
        let max_depth = self.batch.options.limits.max_depth;
        let steps = steps::compile(&program, &self.batch.table.infos, self.batch.root, max_depth);
        Ok(Resolution { writer: writer.clone(), address: writer.root().address(), program, steps })
    }

    /// The place of `writer` in `writers`. One that is new is resolved first.
    #[inline]
    fn writer_index(&mut self, writer: &Schema) -> Result<usize> {
        let (address, mut known) = (writer.root().address(), self.writers.iter());
        let index = (known.clone().position(|known| known.address == address))
            .or_else(|| known.position(|known| known.writer.same_data_as(writer)));
        if let Some(index) = index {
            return Ok(index);
        }
        let resolution = Arc::new(self.resolve(writer)?);
        self.writers.truncate(MAX_WRITERS - 1);
        self.writers.insert(0, resolution);
        Ok(0)
    }

    /// As [`Batch::read_rows`].
    pub(crate) fn read_rows<'p>(
        &mut self,
        reader: &mut OpReader<'p, '_>,
        resolution: &'p Resolution,
        count: u64,
    ) -> Result<()> {
        self.batch.read_rows(reader, resolution, count)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("Builder");
        builder
            .field("schema", &self.reader)
            .field("rows", &self.batch.rows)
            .finish_non_exhaustive()
    }
}
