//! Runs the common [`Step`]s on common values.
//!
//! The loop calls no function, so that all its state stays in registers. It returns at any step
//! that would need one, such as a push to a full buffer, and that step has then changed nothing.

use super::buffers::Buffers;
use super::steps::Step;
use crate::logical::Length;
use crate::wire::{BlockReader, Cpu, Cursor, Input, UsualLength, Window, likely, try_extend};

/// How far a chunk of rows has been read.
pub(super) struct Position {
    /// The index of the next step.
    pub(super) step: usize,
    /// With the current one.
    pub(super) rows_left: usize,
}

/// Runs `steps` from `position`, until no rows are left or it meets a step that it cannot run.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn run(
    cpu: impl Cpu,
    input: &mut Cursor<'_>,
    columns: &mut [Buffers],
    steps: &[Step],
    position: &mut Position,
) {
    cpu.run(
        #[inline(always)]
        move || {
            let (mut cursor, mut rows_left) = (*input, position.rows_left);
            let mut rest = &steps[position.step..];
            loop {
                let [step, after @ ..] = rest else {
                    (rest, rows_left) = (steps, rows_left - 1);
                    if rows_left == 0 { break } else { continue }
                };
                let mut ahead = cursor;
                rest = match run_step(cpu, &mut ahead, columns, step) {
                    Some(Next::Step) => after,
                    Some(Next::SkipOne) => &after[1..],
                    Some(Next::Jump(target)) => &steps[target as usize..],
                    None => break,
                };
                cursor = ahead;
            }
            (*input, *position) = (cursor, Position { step: steps.len() - rest.len(), rows_left });
        },
    );
}

/// Which step follows.
enum Next {
    Step,
    /// The one after the next, whose value was read together with its union.
    SkipOne,
    Jump(u32),
}

/// After `None`, only `cursor` may have changed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn run_step(
    cpu: impl Cpu,
    cursor: &mut Cursor<'_>,
    columns: &mut [Buffers],
    step: &Step,
) -> Option<Next> {
    macro_rules! column {
        ($index:expr) => {
            columns.get_mut($index as usize)?
        };
    }
    // Appends the value that `$read` gives, and consumes its bytes.
    macro_rules! scalar {
        ($items:expr, $read:expr) => {{
            let (value, size) = $read;
            cursor.try_advance(size)?;
            try_push($items, value)?;
            Next::Step
        }};
    }
    // The same after the index of a union with null.
    macro_rules! optional {
        ($index:expr, $some_byte:expr, $buffer:ident, $is_some:ident => $read:expr) => {{
            let (column, $is_some) = (column!($index), cursor.window()?.is_some($some_byte)?);
            let (value, size) = $read;
            cursor.try_advance(size)?;
            try_push(&mut column.$buffer, value)?;
            if try_push(&mut column.validity, $is_some.into()).is_none() {
                column.$buffer.pop();
                return None;
            }
            Next::SkipOne
        }};
    }
    Some(match *step {
        Step::Boolean(index) => {
            scalar!(&mut column!(index).bytes, (boolean(cursor.window()?.array::<1>(0)[0])?, 1))
        }
        Step::Int(index) => {
            let column = column!(index);
            scalar!(&mut column.ints, cursor.window()?.varint(cpu, &column.usual_length)?)
        }
        Step::IntAsLong(index) => {
            let (number, size) = cursor.window()?.varint::<i32>(cpu, &UsualLength::NONE)?;
            scalar!(&mut column!(index).longs, (number.into(), size))
        }
        Step::Long(index) => {
            let column = column!(index);
            scalar!(&mut column.longs, cursor.window()?.varint(cpu, &column.usual_length)?)
        }
        Step::Float(index) => {
            scalar!(&mut column!(index).ints, (i32::from_le_bytes(cursor.window()?.array(0)), 4))
        }
        Step::Double(index) => {
            scalar!(&mut column!(index).longs, (i64::from_le_bytes(cursor.window()?.array(0)), 8))
        }
        Step::Symbol(index, ref op) => {
            let symbol = op.symbols.get(cursor.try_index()?)?.as_ref().ok()?;
            scalar!(&mut column!(index).ints, (symbol.position as i32, 0))
        }
        Step::Bytes(index) => {
            cursor.try_advance(push_string(cursor.window()?, 0, true, column!(index))?)?;
            Next::Step
        }
        Step::Fixed(index, size @ ..=32) => {
            let block = cursor.window()?.array::<32>(0);
            cursor.try_advance(size)?;
            try_extend(&mut column!(index).bytes, block, size)?;
            Next::Step
        }
        Step::Decimal(index, ref form) => {
            let (start, length) = match form.length {
                Length::Prefixed => (1, cursor.window()?.small_count(0)),
                Length::Fixed(size) => (0, size),
            };
            let unused = 8usize.checked_sub(length).filter(|&unused| unused < 8)?;
            let number = i64::from_be_bytes(cursor.window()?.array(start)) >> (8 * unused);
            likely(number.unsigned_abs() < form.bound).then_some(())?;
            scalar!(&mut column!(index).wide, (number.into(), start + length))
        }
        Step::OptionalBoolean(index, some_byte, _) => {
            optional!(index, some_byte, bytes, is_some => {
                let (word, size) = cursor.window()?.optional_word(is_some, 1);
                (boolean(word as u8)?, size)
            })
        }
        Step::OptionalInt(index, some_byte, _) => {
            optional!(index, some_byte, ints, is_some => cursor.window()?.optional_varint(cpu, is_some)?)
        }
        Step::OptionalLong(index, some_byte, _) => {
            optional!(index, some_byte, longs, is_some => cursor.window()?.optional_varint(cpu, is_some)?)
        }
        Step::OptionalFloat(index, some_byte, _) => optional!(index, some_byte, ints, is_some => {
            let (word, size) = cursor.window()?.optional_word(is_some, 4);
            (word as i32, size)
        }),
        Step::OptionalDouble(index, some_byte, _) => {
            optional!(index, some_byte, longs, is_some => {
                let (word, size) = cursor.window()?.optional_word(is_some, 8);
                (word as i64, size)
            })
        }
        Step::OptionalBytes(index, some_byte, _) => {
            let (column, is_some) = (column!(index), cursor.window()?.is_some(some_byte)?);
            try_push(&mut column.validity, is_some.into())?;
            let Some(size) = push_string(cursor.window()?, 1, is_some, column) else {
                column.validity.pop();
                return None;
            };
            cursor.try_advance(1 + size)?;
            Next::SkipOne
        }
        Step::Optional(index, some_byte, _) if cursor.window()?.array(0) == [some_byte] => {
            scalar!(&mut column!(index).validity, (1, 1))
        }
        Step::Valid(index) => scalar!(&mut column!(index).validity, (1, 0)),
        Step::Union(ref starts) => Next::Jump(*starts.get(cursor.try_index()?)?),
        Step::Jump(target) => Next::Jump(target),
        Step::BeginList(index, end) => {
            let (list, mut blocks) = (column!(index), BlockReader::try_begin(cursor)?);
            if !blocks.next_in_block() {
                return end_list(list, 0).map(|()| Next::Jump(end));
            }
            list.blocks = blocks;
            Next::Step
        }
        Step::NextItem(index, start) => {
            let list = column!(index);
            if list.blocks.next_in_block() {
                return Some(Next::Jump(start));
            }
            likely(list.blocks.stated_end().is_none() && cursor.eat(0)).then_some(())?;
            end_list(list, list.blocks.total())?;
            Next::Step
        }
        Step::VarintList(_, index, child) => {
            let offsets = &column!(index).ints;
            likely(offsets.len() < offsets.capacity()).then_some(())?;
            let items = column!(child);
            let (count, size) = cursor.window()?.copy_varints(cpu, &mut items.bytes)?;
            items.undecoded += count;
            cursor.try_advance(size)?;
            end_list(column!(index), count)?;
            Next::Step
        }
        Step::Skip(ref group) => cursor.try_skip_group(group).map(|()| Next::Step)?,
        Step::SkipOptional(some_byte, ref value) if cursor.try_skip_optional(some_byte, value) => {
            Next::Step
        }
        Step::SkipList(ref item) => cursor.try_skip_list(item).map(|()| Next::Step)?,
        Step::Fixed(..)
        | Step::UuidText(_)
        | Step::SymbolText(..)
        | Step::Optional(..)
        | Step::Null(_)
        | Step::Branch(..)
        | Step::FloatList(..)
        | Step::SkipOptional(..)
        | Step::Gap(_)
        | Step::Field(..) => return None,
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn boolean(byte: u8) -> Option<u8> {
    likely(byte < 2).then_some(byte)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn try_push<T: Copy>(items: &mut Vec<T>, value: T) -> Option<()> {
    try_extend(items, [value], 1)
}

/// Appends a string and its offset. Returns how many bytes of the input it takes.
#[cfg_attr(not(debug_assertions), inline(always))]
fn push_string(
    window: Window<'_>,
    at: usize,
    is_some: bool,
    column: &mut Buffers,
) -> Option<usize> {
    let start = column.bytes.len();
    let size = window.copy_bytes(at, is_some, &mut column.bytes)?;
    if try_push(&mut column.ints, column.bytes.len() as i32).is_none() {
        column.bytes.truncate(start);
        return None;
    }
    Some(size)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn end_list(list: &mut Buffers, count: usize) -> Option<()> {
    let end = list.ints.last()?.wrapping_add(count as i32);
    try_push(&mut list.ints, end)
}
