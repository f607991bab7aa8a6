//! Moves through a record: from one field that the reader wants, across a gap, to the next.

use super::OpReader;
use crate::error::{Error, Result};
use crate::resolve::op::{FieldOp, Gap, Op, RecordOp};
use crate::resolve::skip::SkipOp;
use crate::wire::{Cursor, Input, ScalarGroup, unlikely};

/// A field, the op of its value, and where that value starts.
pub(crate) type FieldStart<'p, 'de> = (&'p FieldOp, &'p Op, Cursor<'de>);

impl<'p, 'de> OpReader<'p, 'de> {
    /// Moves to the first field of `record`. After the last field, the caller must give
    /// `record.depth` back with `Budget::ascend`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin_record(&mut self, record: &RecordOp) -> Result<()> {
        self.descend(record.depth)?;
        self.cross(&record.gap_before)
    }

    /// Adds `field` to the path of `error`, and poisons the reader, since the record is unfinished.
    #[cold]
    #[inline(never)]
    pub(crate) fn fail_in_field(&mut self, error: Error, field: &FieldOp) -> Error {
        self.poison(error.in_field(self.program.name(field.id.name)))
    }

    /// Crosses a gap: returns from a default to the input, and passes the writer's fields that the
    /// reader lacks.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn cross(&mut self, gap: &Option<Box<Gap>>) -> Result<()> {
        match gap {
            Some(gap) => {
                unlikely();
                self.cross_gap(gap)
            }
            None => Ok(()),
        }
    }

    /// Handles the commonest gap, a fixed number of bytes. The next two functions handle more
    /// general ones. They are separate so that each saves no more registers than it needs.
    #[inline(never)]
    fn cross_gap(&mut self, gap: &Gap) -> Result<()> {
        match &gap.single_group {
            Some(group) if self.suspended.is_none() => match *group {
                ScalarGroup { strings: 0, varints: 0, bytes, .. }
                    if self.cursor.try_skip(&ScalarGroup { bytes, ..ScalarGroup::EMPTY }) =>
                {
                    Ok(())
                }
                _ => self.cross_group(gap, group),
            },
            _ => self.cross_any_gap(gap),
        }
    }

    #[inline(never)]
    fn cross_group(&mut self, gap: &Gap, group: &ScalarGroup) -> Result<()> {
        if self.cursor.try_skip(group) { Ok(()) } else { self.cross_any_gap(gap) }
    }

    #[inline(never)]
    fn cross_any_gap(&mut self, gap: &Gap) -> Result<()> {
        if gap.follows_default
            && let Some((input, position)) = self.suspended.take()
        {
            self.cursor = Cursor::starting_at(input, position);
        }
        if !gap.keep.is_empty() || !gap.refused.is_empty() {
            self.keep_or_refuse(gap)?;
        }
        if gap.skip.is_empty() { Ok(()) } else { self.skip(&gap.skip) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn skip(&mut self, ops: &[SkipOp]) -> Result<()> {
        let skipped = self.program.skips.skip(ops, &mut self.cursor, &mut self.budget);
        skipped.map_err(|error| self.poison(error))
    }

    /// Fails if the reader denies unknown fields. Otherwise saves their bytes for `UnknownFields`.
    #[cold]
    #[inline(never)]
    fn keep_or_refuse(&mut self, gap: &Gap) -> Result<()> {
        if let Some((name, incompatibility)) = gap.refused.first() {
            return Err(self.poison(incompatibility.error().in_field(name)));
        }
        for ops in &gap.keep {
            let start = self.cursor.position();
            self.skip(ops)?;
            let datum = self.cursor.since(start);
            self.extra().unknown_fields.push(datum);
        }
        Ok(())
    }

    /// Takes the last `count` unknown fields that gaps have kept, which are the current record's.
    pub(crate) fn take_unknown_fields(&mut self, count: usize) -> impl Iterator<Item = &'de [u8]> {
        let kept = &mut self.extra().unknown_fields;
        kept.drain(kept.len().saturating_sub(count)..)
    }

    /// Moves past `record`, and returns where each field starts, with the reader's last field
    /// first. This lets a caller read the fields in the reader's order.
    pub(crate) fn find_fields(&mut self, record: &'p RecordOp) -> Result<Vec<FieldStart<'p, 'de>>> {
        let mut starts = self.extra().spare_lists.pop().unwrap_or_default();
        for field in &record.fields {
            // Each value is charged to the budget when it is read, not now.
            let budget = self.budget;
            let found = self.select(&field.op).and_then(|op| {
                starts.push((field, op, self.cursor));
                self.discard(op)
            });
            found.map_err(|error| self.fail_in_field(error, field))?;
            self.budget = budget;
            self.cross(&field.gap_after)?;
        }
        starts.sort_unstable_by_key(|(field, ..)| std::cmp::Reverse(field.id.position));
        Ok(starts)
    }

    /// Runs `read`, which may move the cursor anywhere, and then returns to the current position.
    #[inline]
    pub(crate) fn with_saved_position<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (cursor, suspended) = (self.cursor, self.suspended.take());
        let value = read(self)?;
        (self.cursor, self.suspended) = (cursor, suspended);
        Ok(value)
    }
}
