//! Moves past values by their lengths, without decoding or checking them.

use crate::error::Result;
use crate::limits::Budget;
use crate::resolve::skip::{SkipOp, SkipTable, single_group};
use crate::wire::{BlockReader, Input, ScalarGroup};

impl SkipTable {
    /// Runs `ops`, which were compiled together with this table.
    #[inline(never)]
    pub(crate) fn skip(
        &self,
        ops: &[SkipOp],
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<()> {
        for op in ops {
            // Testing for the two commonest ops is faster than a jump through a table.
            if let SkipOp::Scalars(group) = op {
                input.skip(group)?;
            } else if let SkipOp::Optional(some_byte, value) = op {
                input.skip_optional(*some_byte, value)?;
            } else {
                self.skip_one(op, input, budget)?;
            }
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_one(&self, op: &SkipOp, input: &mut impl Input, budget: &mut Budget) -> Result<()> {
        match *op {
            SkipOp::Scalars(ref group) => input.skip(group),
            SkipOp::Optional(some_byte, ref value) => input.skip_optional(some_byte, value),
            SkipOp::Blocks { ref item, items_are_empty, depth } => {
                budget.descend(depth)?;
                self.skip_blocks(item, items_are_empty, input, budget)
                    .map(|()| budget.ascend(depth))
            }
            SkipOp::Union(ref branches) => {
                self.skip(input.choose(branches, "union branch")?, input, budget)
            }
            SkipOp::Record(index) => {
                budget.descend(1)?;
                self.skip(&self.records[index], input, budget).map(|()| budget.ascend(1))
            }
            SkipOp::EmptyValues(count) => budget.charge_empty_values(count),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn skip_blocks(
        &self,
        item: &[SkipOp],
        items_are_empty: bool,
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut blocks = BlockReader::new(items_are_empty);
        while let Some(count) = blocks.next_items(input, budget)? {
            match (blocks.stated_end(), single_group(item)) {
                (Some(end), _) => input.skip_bytes(end - input.position())?,
                (_, Some(ScalarGroup { strings: 0, varints: 0, bytes, .. })) => {
                    input.skip_bytes(bytes.saturating_mul(count))?;
                }
                (_, Some(ScalarGroup { strings: 0, varints, bytes: 0, .. })) => {
                    input.skip_varints(varints.saturating_mul(count))?;
                }
                (_, Some(group)) => {
                    for _ in 0..count {
                        input.skip(&group)?;
                    }
                }
                (_, None) => (0..count).try_for_each(|_| self.skip(item, input, budget))?,
            }
        }
        Ok(())
    }
}
