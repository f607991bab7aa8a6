//! Flattens a program into a list of steps for a row, each of which names its column.

use std::sync::Arc;

use super::buffers::ColumnInfo;
use crate::columns::ColumnKind;
use crate::logical::{Length, precision_bound};
use crate::resolve::Program;
use crate::resolve::op::{AnnotatedSource, EnumOp, Gap, Number, Op};
use crate::resolve::skip::{SkipOp, single_group};
use crate::schema::LogicalType;
use crate::wire::ScalarGroup;

/// The steps for a row.
pub(super) struct Steps {
    pub(super) list: Box<[Step]>,
    /// The column of the items of each [`Step::VarintList`].
    pub(super) varint_items: Box<[(u32, Width)]>,
}

/// One step of the fast path. A leading `u32` is the index of a column, and a last one is the
/// index of a step. In the steps for a union with null, the `u8` is the encoded index of the other
/// branch.
#[derive(Debug)]
#[repr(u8)]
pub(super) enum Step {
    Boolean(u32),
    Int(u32),
    IntAsLong(u32),
    Long(u32),
    Float(u32),
    Double(u32),
    /// Bytes, or a string that is checked later.
    Bytes(u32),
    Fixed(u32, usize),
    UuidText(u32),
    Decimal(u32, Box<DecimalForm>),
    Symbol(u32, Arc<EnumOp>),
    SymbolText(u32, Arc<EnumOp>),
    /// These are `Optional` for one scalar, whose step follows. The inner loop runs the two as one.
    OptionalBoolean(u32, u8, u32),
    OptionalInt(u32, u8, u32),
    OptionalLong(u32, u8, u32),
    OptionalFloat(u32, u8, u32),
    OptionalDouble(u32, u8, u32),
    OptionalBytes(u32, u8, u32),
    /// Any other union with null. A null jumps past the steps of the value.
    Optional(u32, u8, u32),
    /// Marks the next value of a nullable column as present.
    Valid(u32),
    Null(u32),
    /// Starts a value of this branch of the reader's union.
    Branch(u32, usize),
    /// A writer's union, with the first step of each branch. A thin pointer keeps every step small.
    Union(Arc<Vec<u32>>),
    /// Goes on with another step, from the end of a branch.
    Jump(u32),
    /// Starts an array or a map. An empty one jumps past the steps of an item.
    BeginList(u32, u32),
    /// Follows the steps of an item, and jumps back to them if there is another.
    NextItem(u32, u32),
    /// An array of ints or longs, with its column and the column of its items. The inner loop only
    /// copies the items, and those of a whole chunk are then decoded together.
    VarintList(Width, u32, u32),
    /// The same for floats or doubles, which need no decoding.
    FloatList(Width, u32, u32),
    Skip(Box<ScalarGroup>),
    SkipOptional(u8, Box<ScalarGroup>),
    /// Skips an array or a map whose items are such a group.
    SkipList(Box<ScalarGroup>),
    /// A gap that holds more than scalars.
    Gap(Box<Location>),
    /// A field that is left to the general path.
    Field(u32, Box<Location>),
}

/// How a decimal is written.
#[derive(Debug)]
pub(super) struct DecimalForm {
    pub(super) length: Length,
    pub(super) logical: LogicalType,
    /// The magnitudes below this are valid.
    pub(super) bound: u64,
}

impl DecimalForm {
    fn new(length: Length, logical: LogicalType) -> Self {
        let bound = match logical {
            LogicalType::Decimal { precision, .. } => precision_bound(precision),
            _ => 0,
        };
        Self { length, logical, bound: bound.try_into().unwrap_or(u64::MAX) }
    }
}

/// The size of a number in its column.
#[derive(Clone, Copy, Debug)]
pub(super) enum Width {
    Bits32,
    Bits64,
}

/// A field of the program, or the gap after it. With no field, the gap at the start of the record.
#[derive(Debug)]
pub(super) struct Location {
    pub(super) record: usize,
    pub(super) field: Option<usize>,
    /// The levels of depth around it, which the steps themselves do not count.
    pub(super) depth: usize,
}

/// The steps for the root of `program`, or `None` if only the general path can read it.
pub(super) fn compile(
    program: &Program,
    infos: &[ColumnInfo],
    column: usize,
    max_depth: usize,
) -> Option<Steps> {
    let ops_left = 1024 + 16 * infos.len();
    let mut compiler = Compiler { program, infos, max_depth, ops_left, union_depth: 0 };
    let mut steps = Vec::new();
    compiler.value(&program.root, column, 0, &mut steps)?;
    let varint_items = steps.iter().filter_map(|step| match *step {
        Step::VarintList(width, _, child) => Some((child, width)),
        _ => None,
    });
    Some(Steps { varint_items: varint_items.collect(), list: steps.into() })
}

struct Compiler<'a> {
    program: &'a Program,
    infos: &'a [ColumnInfo],
    max_depth: usize,
    /// Bounds the work. Several branches of a writer can lead to one column, at every level.
    ops_left: usize,
    /// How many of the writer's unions lie around the current op.
    union_depth: usize,
}

impl Compiler<'_> {
    /// Appends the steps of `op`. If it returns `None`, the caller discards what it appended.
    fn value(&mut self, op: &Op, index: usize, depth: usize, out: &mut Vec<Step>) -> Option<()> {
        self.ops_left = self.ops_left.checked_sub(1)?;
        let (info, column) = (&self.infos[index], u32::try_from(index).ok()?);
        match op {
            Op::Null => out.push(Step::Null(column)),
            Op::Optional(optional) if info.has_validity => {
                let (start, byte) = (out.len(), optional.some_byte);
                out.push(Step::Optional(column, byte, 0));
                self.content(&optional.some, index, depth, out)?;
                let step = match out[start + 1..] {
                    [Step::Boolean(own)] if own == column => Step::OptionalBoolean,
                    [Step::Int(own)] if own == column => Step::OptionalInt,
                    [Step::Long(own)] if own == column => Step::OptionalLong,
                    [Step::Float(own)] if own == column => Step::OptionalFloat,
                    [Step::Double(own)] if own == column => Step::OptionalDouble,
                    [Step::Bytes(own)] if own == column => Step::OptionalBytes,
                    _ => Step::Optional,
                };
                out[start] = step(column, byte, next_index(out)?);
            }
            Op::Union(branches) => {
                let (start, mut starts, mut jumps) = (out.len(), Vec::new(), Vec::new());
                out.push(Step::Jump(0));
                for branch in branches {
                    starts.push(next_index(out)?);
                    self.union_depth += 1;
                    let compiled = self.value(branch, index, depth, out);
                    self.union_depth -= 1;
                    compiled?;
                    jumps.push(out.len());
                    out.push(Step::Jump(0));
                }
                let end = next_index(out)?;
                jumps.into_iter().for_each(|jump| out[jump] = Step::Jump(end));
                out[start] = Step::Union(starts.into());
            }
            _ => {
                out.extend(info.has_validity.then_some(Step::Valid(column)));
                self.content(op, index, depth, out)?;
            }
        }
        Some(())
    }

    /// As [`Self::value`], for a value that is not null, and without its validity.
    fn content(&mut self, op: &Op, index: usize, depth: usize, out: &mut Vec<Step>) -> Option<()> {
        let (info, column) = (&self.infos[index], index as u32);
        let within = |levels: usize| Some(depth + levels).filter(|&all| all <= self.max_depth);
        let step = match op {
            Op::Branch(branch) => {
                out.push(Step::Branch(column, branch.index));
                return self.value(&branch.content, info.branch_child(branch.index), depth, out);
            }
            _ if info.is_union() => return None,
            &Op::Record(record) => {
                let depth = within(self.program.records[record].depth)?;
                self.record(record, index, depth, out);
                return Some(());
            }
            Op::Array(array) if !array.items_are_empty => {
                let (depth, child) = (within(array.depth)?, info.children[0]);
                return list(column, self.union_depth != 0, out, |out| {
                    self.value(&array.item, child, depth, out)
                });
            }
            Op::Map(map) => {
                let (depth, entry) = (within(map.depth)?, &self.infos[info.children[0]].children);
                return list(column, self.union_depth != 0, out, |out| {
                    out.push(Step::Bytes(entry[0].try_into().ok()?));
                    self.value(&map.value, entry[1], depth, out)
                });
            }
            _ => scalar(op, info, column)?,
        };
        out.push(step);
        Some(())
    }

    fn record(&mut self, record: usize, column: usize, depth: usize, out: &mut Vec<Step>) {
        let op = &self.program.records[record];
        let location = |field| Box::new(Location { record, field, depth });
        let depth_left = self.max_depth - depth;
        let cross = |gap: &Option<Box<Gap>>, field, out: &mut Vec<Step>| {
            out.extend(gap.iter().flat_map(|gap| {
                scalar_gap(gap, depth_left).unwrap_or_else(|| vec![Step::Gap(location(field))])
            }));
        };
        cross(&op.gap_before, None, out);
        for (index, field) in op.fields.iter().enumerate() {
            let (child, start) = (self.infos[column].children[field.id.position], out.len());
            if self.value(&field.op, child, depth, out).is_none() {
                out.truncate(start);
                out.push(Step::Field(child as u32, location(Some(index))));
            }
            cross(&field.gap_after, Some(index), out);
        }
    }
}

/// The index of the step that is appended next.
fn next_index(steps: &[Step]) -> Option<u32> {
    steps.len().try_into().ok()
}

/// Appends the steps of an array or a map. `item` appends those of one item.
///
/// In a writer's union, another branch may append to the same column, so items cannot wait to be
/// decoded.
fn list(
    column: u32,
    is_in_union: bool,
    out: &mut Vec<Step>,
    item: impl FnOnce(&mut Vec<Step>) -> Option<()>,
) -> Option<()> {
    let start = out.len();
    out.push(Step::BeginList(column, 0));
    let first = next_index(out)?;
    item(out)?;
    let single = match out[start + 1..] {
        [Step::Int(child)] if !is_in_union => Step::VarintList(Width::Bits32, column, child),
        [Step::Long(child)] if !is_in_union => Step::VarintList(Width::Bits64, column, child),
        [Step::Float(child)] => Step::FloatList(Width::Bits32, column, child),
        [Step::Double(child)] => Step::FloatList(Width::Bits64, column, child),
        _ => {
            out.push(Step::NextItem(column, first));
            out[start] = Step::BeginList(column, next_index(out)?);
            return Some(());
        }
    };
    out.splice(start.., [single]);
    Some(())
}

/// The steps that cross `gap`, if it only skips scalars and lists of them.
fn scalar_gap(gap: &Gap, depth_left: usize) -> Option<Vec<Step>> {
    let only_skips = !gap.follows_default && gap.keep.is_empty() && gap.refused.is_empty();
    let steps = gap.skip.iter().map(|op| match *op {
        SkipOp::Scalars(group) => Some(Step::Skip(Box::new(group))),
        SkipOp::Optional(some_byte, value) => Some(Step::SkipOptional(some_byte, Box::new(value))),
        SkipOp::Blocks { ref item, items_are_empty: false, depth } if depth <= depth_left => {
            single_group(item).map(|item| Step::SkipList(Box::new(item)))
        }
        _ => None,
    });
    only_skips.then(|| steps.collect())?
}

fn scalar(op: &Op, info: &ColumnInfo, column: u32) -> Option<Step> {
    Some(match (op, info.kind) {
        (Op::Boolean, _) => Step::Boolean(column),
        (Op::Int(_), _) => Step::Int(column),
        (Op::Long(_), _) => Step::Long(column),
        (Op::Promote(Number::Int, Number::Long), _) => Step::IntAsLong(column),
        (Op::Float, _) => Step::Float(column),
        (Op::Double, _) => Step::Double(column),
        (Op::String, ColumnKind::Uuid) => Step::UuidText(column),
        (Op::String | Op::Bytes(Length::Prefixed), _) => Step::Bytes(column),
        (&Op::Bytes(Length::Fixed(size)), _) => Step::Fixed(column, size),
        (Op::Enum(op), ColumnKind::Dictionary) => Step::Symbol(column, op.clone()),
        (Op::Enum(op), _) => Step::SymbolText(column, op.clone()),
        (Op::Annotated(op), kind) if Some(op.from) == info.logical => match (op.source, kind) {
            (AnnotatedSource::Bytes(length), ColumnKind::Decimal128) => {
                Step::Decimal(column, Box::new(DecimalForm::new(length, op.from)))
            }
            (AnnotatedSource::Bytes(Length::Fixed(16)), ColumnKind::Uuid) => {
                Step::Fixed(column, 16)
            }
            _ => return None,
        },
        _ => return None,
    })
}
