//! Reads the blocks of an array or a map.

use super::{Cursor, Input};
use crate::error::{Result, error};
use crate::limits::Budget;

/// The position within an array or a map.
///
/// Avro writes both as blocks that end with a count of zero. Each block starts with its item count,
/// and a negative count is followed by the block's size in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlockReader {
    /// The unread items of the current block.
    remaining: usize,
    /// The items of the current block and all before it.
    total: usize,
    /// Where the current block must end, if it states its size.
    end: Option<usize>,
    is_last: bool,
    /// Whether items occupy no bytes. Their count is then limited by the budget, not by the input.
    items_are_empty: bool,
}

impl BlockReader {
    /// A reader that is before the first block.
    #[inline]
    pub(crate) fn new(items_are_empty: bool) -> Self {
        Self { remaining: 0, total: 0, end: None, is_last: false, items_are_empty }
    }

    /// A reader for exactly `count` items that have no blocks around them.
    #[inline]
    pub(crate) fn unframed(count: usize) -> Self {
        Self { remaining: count, total: count, end: None, is_last: true, items_are_empty: false }
    }

    /// Reads the first count if it takes one byte, for items that occupy bytes. Otherwise consumes
    /// nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_begin(cursor: &mut Cursor<'_>) -> Option<Self> {
        Some(Self::new(false).with_block(cursor.try_count()?, None))
    }

    /// Returns whether any items remain. If the current block is done, reads the next count first.
    /// After an error, none remain.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn has_items(
        &mut self,
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<bool> {
        if self.remaining != 0 {
            return Ok(true);
        }
        if std::mem::replace(&mut self.is_last, true) {
            return Ok(false);
        }
        let is_plain = self.end.is_none() && !self.items_are_empty;
        *self = match if is_plain { input.try_count() } else { None } {
            Some(count) => self.with_block(count, None),
            None => self.next_block(input, budget)?,
        };
        Ok(self.remaining != 0)
    }

    /// Moves to the next item, and returns whether there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_item(
        &mut self,
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<bool> {
        let has_items = self.has_items(input, budget)?;
        self.remaining -= usize::from(has_items);
        Ok(has_items)
    }

    /// Moves to the next item if the current block has one, and returns whether it has.
    #[cfg(feature = "columns")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_in_block(&mut self) -> bool {
        self.remaining.checked_sub(1).map(|remaining| self.remaining = remaining).is_some()
    }

    /// Moves past all the unread items of a block at once, and returns how many the caller must
    /// consume. Returns `None` at the end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_items(
        &mut self,
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<Option<usize>> {
        Ok(self.has_items(input, budget)?.then(|| std::mem::take(&mut self.remaining)))
    }

    /// Takes and returns `self` by value, so that a caller's copy can stay in registers.
    #[inline(never)]
    fn next_block(self, input: &mut impl Input, budget: &mut Budget) -> Result<Self> {
        let start = input.position();
        if self.end.is_some_and(|end| end != start) {
            let error = error!(InvalidData, "the block does not have the size that it states");
            return Err(error.at(start));
        }
        let (count, size) = input.block_header()?;
        if self.items_are_empty {
            budget.charge_empty_values(count as u64)?;
        } else {
            input.expect(count)?;
        }
        Ok(self.with_block(count, size.map(|size| input.position().saturating_add(size))))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_block(self, count: usize, end: Option<usize>) -> Self {
        Self { remaining: count, total: self.total + count, end, is_last: count == 0, ..self }
    }

    /// The unread items of the current block.
    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.remaining
    }

    /// The items of the current block and all before it.
    #[inline]
    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// The index of the item that was last moved to.
    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.total - self.remaining - 1
    }

    /// Where the current block ends in the input, if it states its size.
    #[inline]
    pub(crate) fn stated_end(&self) -> Option<usize> {
        self.end
    }

    /// Whether the end of the array or map has been read.
    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.is_last && self.remaining == 0
    }
}
