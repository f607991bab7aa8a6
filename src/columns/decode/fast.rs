//! Runs [`Step`]s. It reports no errors: after `None`, the caller removes the rows and reads them
//! again on the general path.
//!
//! Most steps run in the [inner loop](super::inner_loop). This file has the steps and the values
//! that it leaves.

use std::mem::take;

use super::buffers::{Buffers, Table};
use super::inner_loop::{self, Position};
use super::steps::{Location, Step, Steps, Width};
use crate::logical::{Decimal, uuid};
use crate::read::OpReader;
use crate::resolve::op::{EnumOp, Identifier};
use crate::resolve::skip::SkipOp;
use crate::wire::{
    BlockReader, Cursor, Input, MEDIUM_STRING, VARINT_BATCH, WINDOW, prefetch_ahead, with_cpu,
};

/// The size of the buffer for a column's undecoded varints. They are decoded when it is full.
const ROOM_FOR_VARINTS: usize = 4096;

impl Table {
    /// Runs `steps` for each of `rows`.
    pub(super) fn run_steps(
        &mut self,
        reader: &mut OpReader<'_, '_>,
        Steps { list: steps, varint_items }: &Steps,
        rows: usize,
    ) -> Option<()> {
        let mut position = Position { step: 0, rows_left: rows };
        while position.rows_left != 0 {
            if reader.cursor.rest().len() >= WINDOW {
                let (cursor, columns, position) =
                    (&mut reader.cursor, &mut self.columns, &mut position);
                with_cpu!(cpu => inner_loop::run(cpu, cursor, columns, steps, position));
            }
            match steps.get(position.step) {
                _ if position.rows_left == 0 => {}
                Some(step) => self.run_step(reader, step, &mut position)?,
                None => position = Position { step: 0, rows_left: position.rows_left - 1 },
            }
        }
        varint_items.iter().try_for_each(|&(column, width)| self.at(column).decode_copied(width))
    }

    /// Runs `step` on any input, and moves `position` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_step(
        &mut self,
        reader: &mut OpReader<'_, '_>,
        step: &Step,
        position: &mut Position,
    ) -> Option<()> {
        let (cursor, program) = (&mut reader.cursor, reader.program);
        position.step += 1;
        let mut jump = |target: u32| position.step = target as usize;
        match *step {
            Step::Boolean(column) => self.at(column).bytes.push(cursor.try_boolean()?.into()),
            Step::Int(column) => self.at(column).ints.push(cursor.try_int()?),
            Step::IntAsLong(column) => self.at(column).longs.push(cursor.try_int()?.into()),
            Step::Long(column) => self.at(column).longs.push(cursor.try_long()?),
            Step::Float(column) => {
                self.at(column).ints.push(i32::from_le_bytes(cursor.try_array()?))
            }
            Step::Double(column) => {
                self.at(column).longs.push(i64::from_le_bytes(cursor.try_array()?))
            }
            Step::Bytes(column) => self.at(column).read_string(cursor)?,
            Step::OptionalBoolean(column, some_byte, end)
            | Step::OptionalInt(column, some_byte, end)
            | Step::OptionalLong(column, some_byte, end)
            | Step::OptionalFloat(column, some_byte, end)
            | Step::OptionalDouble(column, some_byte, end)
            | Step::OptionalBytes(column, some_byte, end)
            | Step::Optional(column, some_byte, end) => match cursor.try_is_some(some_byte)? {
                true => self.at(column).validity.push(1),
                false => self.push_null(column as usize).ok().map(|()| jump(end))?,
            },
            Step::Fixed(column, size) => {
                self.at(column).bytes.extend_from_slice(cursor.take(size).ok()?);
            }
            Step::UuidText(column) => {
                let number = uuid::parse(cursor.bytes().ok()?)?;
                self.at(column).bytes.extend_from_slice(&number.to_be_bytes());
            }
            Step::Decimal(column, ref form) => {
                let (length, logical) = (form.length, form.logical);
                let decimal = Decimal::decode(length.read(cursor).ok()?, logical).ok()?;
                self.at(column).wide.push(decimal.fit(logical).ok()?.small()?);
            }
            Step::Symbol(column, ref op) => {
                self.at(column).ints.push(symbol(cursor, op)?.position as i32);
            }
            Step::SymbolText(column, ref op) => {
                let text = program.name(symbol(cursor, op)?.name);
                self.push_added_text(column as usize, text).ok()?;
            }
            Step::Valid(column) => self.at(column).validity.push(1),
            Step::Null(column) => self.push_null(column as usize).ok()?,
            Step::Branch(column, branch) => self.push_branch(column as usize, branch).ok()?,
            Step::Union(ref starts) => jump(*cursor.choose(starts, "union branch").ok()?),
            Step::Jump(target) => jump(target),
            Step::BeginList(column, end) => {
                self.at(column).blocks = BlockReader::new(false);
                if !self.next_item(reader, column)? {
                    jump(end);
                }
            }
            Step::NextItem(column, start) => {
                if self.next_item(reader, column)? {
                    jump(start);
                }
            }
            Step::VarintList(width, column, child) => {
                self.at(child).decode_copied(width)?;
                self.read_blocks(reader, column, child, |items, cursor, count| {
                    items.read_varints(cursor, width, count)
                })?;
                self.at(child).bytes.reserve(ROOM_FOR_VARINTS);
            }
            Step::FloatList(width, column, child) => {
                self.read_blocks(reader, column, child, |items, cursor, count| {
                    items.read_floats(cursor, width, count)
                })?;
            }
            Step::Skip(ref group) => cursor.skip(group).ok()?,
            Step::SkipOptional(some_byte, ref value) => {
                cursor.skip_optional(some_byte, value).ok()?
            }
            Step::SkipList(ref item) => {
                program
                    .skips
                    .skip_blocks(&[SkipOp::Scalars(**item)], false, cursor, &mut reader.budget)
                    .ok()?;
            }
            Step::Gap(ref location) => {
                let Location { record, field, depth } = **location;
                let record = &program.records[record];
                let gap = field.map_or(&record.gap_before, |field| &record.fields[field].gap_after);
                reader.descend(depth).and_then(|()| reader.cross(gap)).ok()?;
                reader.budget.ascend(depth);
            }
            Step::Field(column, ref location) => {
                let field = &program.records[location.record].fields[location.field?];
                reader.descend(location.depth).ok()?;
                self.read_field(reader, field, column as usize).ok()?;
                reader.budget.ascend(location.depth);
            }
        }
        Some(())
    }

    /// Moves to the next item of the list in `column`. If there is none, it ends the list.
    fn next_item(&mut self, reader: &mut OpReader<'_, '_>, column: u32) -> Option<bool> {
        let list = self.at(column);
        let has_item = reader.next_item(&mut list.blocks).ok()?;
        if !has_item {
            list.end_list(list.blocks.total());
        }
        Some(has_item)
    }

    /// Reads the list in `column`. `read_items` appends so many items to the buffers of `child`.
    #[inline(never)]
    fn read_blocks(
        &mut self,
        reader: &mut OpReader<'_, '_>,
        column: u32,
        child: u32,
        read_items: impl Fn(&mut Buffers, &mut Cursor<'_>, usize) -> Option<()>,
    ) -> Option<()> {
        let mut blocks = BlockReader::new(false);
        while let Some(count) = blocks.next_items(&mut reader.cursor, &mut reader.budget).ok()? {
            read_items(self.at(child), &mut reader.cursor, count)?;
        }
        self.at(column).end_list(blocks.total());
        Some(())
    }

    #[inline]
    fn at(&mut self, column: u32) -> &mut Buffers {
        &mut self.columns[column as usize]
    }
}

impl Buffers {
    /// Decodes the varints that the inner loop has copied.
    fn decode_copied(&mut self, width: Width) -> Option<()> {
        if self.undecoded != 0 {
            let (mut bytes, count) = (take(&mut self.bytes), take(&mut self.undecoded));
            // Zeros fill the last batch and its window, so that no value is left to a slower loop.
            let extra = count.next_multiple_of(VARINT_BATCH).max(2 * VARINT_BATCH) - count;
            bytes.extend_from_slice(&[0; 96]);
            self.read_varints(&mut Cursor::new(&bytes), width, count + extra)?;
            match width {
                Width::Bits32 => self.ints.truncate(self.ints.len() - extra),
                Width::Bits64 => self.longs.truncate(self.longs.len() - extra),
            }
            bytes.clear();
            self.bytes = bytes;
        }
        Some(())
    }

    fn read_varints(&mut self, cursor: &mut Cursor<'_>, width: Width, count: usize) -> Option<()> {
        match width {
            Width::Bits32 => cursor.try_varints(&mut self.ints, count),
            Width::Bits64 => cursor.try_varints(&mut self.longs, count),
        }
    }

    fn read_floats(&mut self, cursor: &mut Cursor<'_>, width: Width, count: usize) -> Option<()> {
        let mut take = |size: usize| cursor.take(count.checked_mul(size)?).ok();
        match width {
            Width::Bits32 => {
                self.ints.extend(take(4)?.as_chunks().0.iter().copied().map(i32::from_le_bytes))
            }
            Width::Bits64 => {
                self.longs.extend(take(8)?.as_chunks().0.iter().copied().map(i64::from_le_bytes))
            }
        }
        Some(())
    }

    /// Appends a string that the inner loop has left, which is usually a long one.
    fn read_string(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        /// How far ahead input is loaded. Each copy would otherwise wait for memory.
        const DISTANCE: usize = 8192;
        let content = cursor.bytes().ok()?;
        prefetch_ahead(&content[..content.len().min(DISTANCE)], DISTANCE);
        self.bytes.reserve(content.len() + MEDIUM_STRING);
        self.push_string(content);
        Some(())
    }
}

fn symbol(cursor: &mut Cursor<'_>, op: &EnumOp) -> Option<Identifier> {
    cursor.choose(&op.symbols, "enum symbol").ok()?.as_ref().ok().copied()
}
