//! Plans for passing over values without decoding them.

use std::collections::HashMap;

use super::{collection_depth, empty_value_charge};
use crate::error::Result;
use crate::limits::Budget;
use crate::schema::{Type, TypeKind};
use crate::wire::Input;

pub(crate) type Plan = Box<[Skip]>;

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Skip {
    /// Adjacent values of fixed width.
    Bytes(usize),
    /// Adjacent ints, longs and enums.
    Varints(usize),
    /// Adjacent strings and bytes. They are not validated.
    Prefixed(usize),
    /// Values that occupy no bytes.
    Charge(u64),
    Union(Box<[Plan]>),
    Blocks {
        item: Plan,
        items_are_empty: bool,
        depth: usize,
    },
    /// A record that is too large or deep to be spelled out, by its index in the [`SkipTable`].
    Record(usize),
}

/// The plans of the records that other plans call.
#[derive(Clone, Debug, Default)]
pub(crate) struct SkipTable(Vec<Plan>);

/// Builds plans that share one [`SkipTable`].
#[derive(Default)]
pub(crate) struct Planner<'a> {
    indexes: HashMap<usize, usize>,
    records: Vec<Type<'a>>,
}

impl<'a> Planner<'a> {
    /// One fused plan for consecutive values of `types`.
    pub(crate) fn plan(&mut self, types: impl IntoIterator<Item = Type<'a>>) -> Plan {
        let mut plan = Vec::new();
        types.into_iter().for_each(|ty| self.extend(&mut plan, ty));
        plan.into()
    }

    /// Plans the called records from a list, since a chain of names can be longer than any stack.
    pub(crate) fn finish(mut self) -> SkipTable {
        let mut table = Vec::new();
        while let Some(&record) = self.records.get(table.len()) {
            let mut plan = Vec::new();
            self.fields(&mut plan, record);
            table.push(plan.into());
        }
        SkipTable(table)
    }

    fn fields(&mut self, plan: &mut Vec<Skip>, record: Type<'a>) {
        fuse(plan, Skip::Charge(empty_value_charge(record)));
        record.fields().for_each(|field| self.extend(plan, field.ty()));
    }

    fn extend(&mut self, plan: &mut Vec<Skip>, ty: Type<'a>) {
        let skip = match (ty.kind(), ty.items()) {
            (TypeKind::Boolean, _) => Skip::Bytes(1),
            (TypeKind::Float, _) => Skip::Bytes(4),
            (TypeKind::Double, _) => Skip::Bytes(8),
            (TypeKind::Fixed(size), _) => Skip::Bytes(size),
            (TypeKind::Int | TypeKind::Long | TypeKind::Enum, _) => Skip::Varints(1),
            (TypeKind::Bytes | TypeKind::String, _) => Skip::Prefixed(1),
            (TypeKind::Union, _) => Skip::Union(ty.branches().map(|b| self.plan([b])).collect()),
            (TypeKind::Record, _) if is_small_and_flat(ty) => return self.fields(plan, ty),
            (TypeKind::Record, _) => {
                Skip::Record(*self.indexes.entry(ty.address()).or_insert_with(|| {
                    self.records.push(ty);
                    self.records.len() - 1
                }))
            }
            (kind, Some(items)) => {
                let mut item = Vec::new();
                fuse(&mut item, Skip::Prefixed((kind == TypeKind::Map).into()));
                self.extend(&mut item, items);
                let items_are_empty = kind == TypeKind::Array && items.node().is_empty;
                Skip::Blocks { item: item.into(), items_are_empty, depth: collection_depth(items) }
            }
            (_, None) => return,
        };
        fuse(plan, skip);
    }
}

/// Whether spelling out the record at each use keeps plans in proportion to the schema.
fn is_small_and_flat(record: Type<'_>) -> bool {
    let is_scalar = |ty: Type<'_>| ty.kind() != TypeKind::Record && ty.items().is_none();
    let is_flat = |ty: Type<'_>| ty.branches().len() <= 2 && ty.alternatives().all(is_scalar);
    record.fields().len() <= 16 && record.fields().all(|field| is_flat(field.ty()))
}

fn fuse(plan: &mut Vec<Skip>, skip: Skip) {
    match (plan.last_mut(), skip) {
        (_, Skip::Bytes(0) | Skip::Prefixed(0) | Skip::Charge(0)) => {}
        (Some(Skip::Bytes(sum)), Skip::Bytes(more))
        | (Some(Skip::Varints(sum)), Skip::Varints(more))
        | (Some(Skip::Prefixed(sum)), Skip::Prefixed(more)) => *sum = sum.saturating_add(more),
        (_, skip) => plan.push(skip),
    }
}

impl SkipTable {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run(
        &self,
        plan: &[Skip],
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<()> {
        if plan.is_empty() { Ok(()) } else { self.run_all(plan, input, budget) }
    }

    #[inline(never)]
    fn run_all(&self, plan: &[Skip], input: &mut impl Input, budget: &mut Budget) -> Result<()> {
        for skip in plan {
            match skip {
                Skip::Union(branches) => {
                    self.run_flat(input.choose(branches, "union branch")?, input, budget)?
                }
                &Skip::Blocks { ref item, items_are_empty, depth } => {
                    budget.descend(depth)?;
                    while self.block(item, items_are_empty, input, budget)? {}
                    budget.ascend(depth);
                }
                &Skip::Record(index) => {
                    budget.descend(1)?;
                    self.run(&self.0[index], input, budget)?;
                    budget.ascend(1);
                }
                &Skip::Charge(count) => budget.charge_empty_values(count)?,
                _ => self.run_flat(std::slice::from_ref(skip), input, budget)?,
            }
        }
        Ok(())
    }

    /// Runs a plan in place for as long as it holds nothing nested. Each place that this is
    /// inlined in has branches of its own to be predicted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_flat(&self, plan: &[Skip], input: &mut impl Input, budget: &mut Budget) -> Result<()> {
        for (index, skip) in plan.iter().enumerate() {
            if let Skip::Prefixed(count) = *skip {
                for _ in 0..count {
                    let length = input.length()?;
                    input.skip_bytes(length)?;
                }
            } else if let Skip::Varints(count) = *skip {
                input.skip_varints(count)?;
            } else if let Skip::Bytes(count) = *skip {
                input.skip_bytes(count)?;
            } else {
                return self.run_all(&plan[index..], input, budget);
            }
        }
        Ok(())
    }

    /// Passes over one block, and says whether it had items.
    #[inline]
    fn block(
        &self,
        item: &[Skip],
        items_are_empty: bool,
        input: &mut impl Input,
        budget: &mut Budget,
    ) -> Result<bool> {
        let (count, size) = input.block()?;
        if items_are_empty {
            budget.charge_empty_values(count as u64)?;
        } else {
            input.expect(count)?;
        }
        match (size, item) {
            (Some(size), _) => input.skip_bytes(size)?,
            _ if count == 0 => {}
            (None, []) => {}
            (None, &[Skip::Bytes(width)]) => input.skip_bytes(width.saturating_mul(count))?,
            (None, &[Skip::Varints(each)]) => input.skip_varints(each.saturating_mul(count))?,
            (None, _) => {
                for _ in 0..count {
                    self.run_flat(item, input, budget)?;
                }
            }
        }
        Ok(count != 0)
    }
}
