//! Writes the rows of borrowed columns as datums.

mod by_column;
mod compile;
mod content;
mod convert;
mod slots;
mod steps;
mod view;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use by_column::ChunkEncoder;
use slots::{Pool, Slots};
use steps::Steps;
pub use view::{Bits, ColumnView, Offsets, TimeKind, TypeName, Values};

use crate::error::{Error, Result, error};
use crate::limits::Limits;
use crate::schema::{Schema, TypeKind};
use crate::specialize::is_enabled;
use crate::wire::{Cpu, with_cpu};

/// Fewer rows than the start of this are written row by row, and no chunk has more than its end.
const CHUNK_ROWS: RangeInclusive<usize> = 8..=256;
/// The size that the datums of a chunk should have, so that their slots fit the fastest cache.
const CHUNK_BYTES: usize = 16 << 10;

/// What the fast path keeps from one chunk of rows to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    pool: Pool,
    /// The average size of the last chunk's datums, or zero before the first.
    row_size: usize,
}

impl Scratch {
    /// The first of `rows` that make a chunk, and that should take at most about `room` bytes.
    fn chunk(&self, rows: &Range<usize>, room: usize) -> Range<usize> {
        let (least, most) = CHUNK_ROWS.into_inner();
        let by_size = CHUNK_BYTES
            .checked_div(self.row_size)
            .map_or(least, |by_size| by_size.clamp(4 * least, most));
        let count = by_size.min(room / self.row_size.max(1) + 1).min(rows.len());
        rows.start..rows.start + count
    }
}

/// Writes the rows of one batch under a schema. Each value is converted exactly, or refused.
///
/// ```
/// use avro_serde::Limits;
/// use avro_serde::columns::{ColumnView, RowEncoder, Values};
///
/// let column = ColumnView::new("value", &"int", None, Values::Int(vec![1, -1].into()));
/// let batch = ColumnView::new("", &"batch", None, Values::Struct(vec![column]));
/// let schema = r#""long""#.parse()?;
/// let rows = RowEncoder::new(&batch, 2, &schema, &Limits::default())?;
/// let mut datum = Vec::new();
/// rows.encode(1, &mut datum)?;
/// assert_eq!(datum, [1]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub struct RowEncoder<'a> {
    schema: &'a Schema,
    steps: Steps<'a>,
    len: usize,
}

impl<'a> RowEncoder<'a> {
    /// Matches `batch`, a struct of `len` rows, to the fields of `schema` by name. If the schema is
    /// not a record, the batch must have one column.
    ///
    /// # Errors
    ///
    /// A column has no field, a field has neither a column nor a default, or their types do not go
    /// together.
    pub fn new(
        batch: &'a ColumnView<'a>,
        len: usize,
        schema: &'a Schema,
        limits: &Limits,
    ) -> Result<Self> {
        let root = schema.root();
        let column = match &batch.values {
            _ if root.kind() == TypeKind::Record => batch,
            Values::Struct(columns) if columns.len() == 1 && columns[0].name == "value" => {
                &columns[0]
            }
            _ if root.branches().any(|branch| branch.kind() == TypeKind::Record) => batch,
            Values::Struct(columns) if columns.len() == 1 => &columns[0],
            _ => return Err(error!(Mismatch, "a batch for {root} must have exactly one column")),
        };
        let steps = compile::compile(column, root, limits);
        let steps = steps.map_err(|error| error.beneath(root.name().unwrap_or("")))?;
        Ok(Self { schema, steps, len })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The schema that the rows are written under.
    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// Appends the datum of `row` to `out`. After an error, `out` is as it was.
    ///
    /// # Panics
    ///
    /// There is no such row.
    pub fn encode(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        assert!(row < self.len, "there is no row {row} among {}", self.len);
        self.encode_by_row(&mut (row..row + 1), out, usize::MAX).map(drop)
    }

    /// Calls `receive` with the datum of each row, in order. This is faster than [`Self::encode`]
    /// for each row.
    ///
    /// # Errors
    ///
    /// A value does not fit its field, or `receive` fails. It has then had the rows before.
    pub fn for_each<E: From<Error>>(
        &self,
        mut receive: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rows, mut scratch, mut datum) = (0..self.len, Scratch::default(), Vec::new());
        while !rows.is_empty() {
            let (chunk, mut size) = (scratch.chunk(&rows, usize::MAX - 1), 0);
            let mut receive = |datum: &[u8]| {
                size += datum.len();
                receive(datum)
            };
            if let Some(slots) = self.encode_by_column(chunk.clone(), &mut scratch) {
                slots.rows().try_for_each(receive)?;
                slots.give_back(&mut scratch.pool);
            } else {
                for row in chunk.clone() {
                    datum.clear();
                    self.encode(row, &mut datum)?;
                    receive(&datum)?;
                }
            }
            (rows.start, scratch.row_size) = (chunk.end, size / chunk.len() + 1);
        }
        Ok(())
    }

    /// Appends datums and removes their rows from `rows`, until one takes `out` to `length` or
    /// more. Returns where that one starts. A row that fails stays in `rows`, and is not in `out`.
    pub(crate) fn encode_until(
        &self,
        rows: &mut Range<usize>,
        out: &mut Vec<u8>,
        length: usize,
        scratch: &mut Scratch,
    ) -> Result<Option<usize>> {
        while rows.start < rows.end {
            let start = out.len();
            let mut chunk = scratch.chunk(rows, length.saturating_sub(start));
            let last_start = match self.encode_by_column(chunk.clone(), scratch) {
                Some(slots) => {
                    let (count, last_start) = with_cpu!(cpu => cpu.run(
                        #[inline(always)]
                        || slots.append_to(out, length),
                    ));
                    slots.give_back(&mut scratch.pool);
                    chunk.start += count;
                    Ok((out.len() >= length).then_some(last_start))
                }
                None => self.encode_by_row(&mut chunk, out, length),
            };
            let count = chunk.start - std::mem::replace(&mut rows.start, chunk.start);
            if !matches!(last_start, Ok(None)) {
                return last_start;
            }
            scratch.row_size = (out.len() - start) / count + 1;
        }
        Ok(None)
    }

    /// Encodes `rows` on the fast path, if that is worthwhile and they are all valid.
    fn encode_by_column(&self, rows: Range<usize>, scratch: &mut Scratch) -> Option<Slots> {
        let is_worthwhile =
            rows.len() >= *CHUNK_ROWS.start() && self.steps.gain_by_column(scratch.row_size);
        if !(is_worthwhile && is_enabled()) {
            return None;
        }
        with_cpu!(cpu => ChunkEncoder::new(cpu, &mut scratch.pool).rows(self.steps.list(), rows))
    }

    /// As [`Self::encode_until`], on the general path, which reports errors.
    #[inline(never)]
    fn encode_by_row(
        &self,
        rows: &mut Range<usize>,
        out: &mut Vec<u8>,
        length: usize,
    ) -> Result<Option<usize>> {
        for row in rows.clone() {
            let start = out.len();
            if let Err(error) = self.steps.write_inline(row, out) {
                out.truncate(start);
                rows.start = row;
                let root = self.schema.root().name().unwrap_or("");
                return Err(error.beneath(root).in_row(row as u64));
            }
            if out.len() >= length {
                rows.start = row + 1;
                return Ok(Some(start));
            }
        }
        rows.start = rows.end;
        Ok(None)
    }
}

impl fmt::Debug for RowEncoder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut encoder = f.debug_struct("RowEncoder");
        encoder.field("schema", self.schema).field("len", &self.len).finish_non_exhaustive()
    }
}
