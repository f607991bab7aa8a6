//! The fast path for writing: encodes a chunk of rows one column at a time.
//!
//! Each row gets a slot that is wide enough for any row of the chunk. Each step then appends to all
//! slots in one tight loop, which reads its column in order and has no branch to mispredict. At the
//! end the slots are joined. It reports no errors: after `None`, the caller writes row by row.

use std::ops::Range;

use super::slots::{
    Encoded, Nullable, Nulls, Pool, Slots, Target, append_copies, copy, copy_size, put,
    with_copy_size,
};
use super::steps::{Plain, Step, Steps};
use super::view::{Bits, Offsets};
use crate::logical::{Length, small_decimal, uuid};
use crate::wire::{Cpu, prefetch_ahead};

/// The most memory for the slots of a chunk, so that they stay in the cache.
const MAX_BYTES: usize = 512 << 10;
/// The average size of strings and lists from which a second copy costs more than it saves.
const LONG_VALUE: usize = 256;

/// The values that one step has for a chunk, with what is needed to bound their size.
enum Content<'a> {
    /// The same bytes for each row.
    Constant(&'a [u8]),
    /// The same byte for each row: the index of a branch.
    Index(u8),
    /// One byte for each row: booleans, or the indexes of symbols.
    Bytes(Vec<u8>),
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
    /// Unscaled decimals that are within their precision.
    Decimals(&'a [i128], Length),
    /// UUIDs that are written as text.
    Uuids(&'a [[u8; 16]]),
    /// Values of one size, and that size.
    Fixed(&'a [u8], usize),
    /// The offsets of strings, their content, and the length of the longest.
    Strings(&'a [i32], &'a [u8], usize),
    /// The offsets of lists, their items, and the size of the largest list.
    Lists(&'a [i32], Encoded, usize),
    /// Values that are encoded already, and the size of the largest.
    Encoded(Encoded, usize),
}

/// What one step appends to each slot.
struct Part<'a> {
    content: Content<'a>,
    nulls: Option<Nulls>,
}

/// Encodes chunks of rows.
pub(super) struct ChunkEncoder<'p, C> {
    cpu: C,
    pool: &'p mut Pool,
    /// Whether the rows may lie under a null. Their values may then be anything, so they must not
    /// reach the general path.
    is_under_null: bool,
}

impl<'p, C: Cpu> ChunkEncoder<'p, C> {
    pub(super) fn new(cpu: C, pool: &'p mut Pool) -> Self {
        Self { cpu, pool, is_under_null: false }
    }

    /// Encodes each of `rows` into a slot.
    pub(super) fn rows(&mut self, steps: &[Step<'_>], rows: Range<usize>) -> Option<Slots> {
        let parts = self.parts(steps, rows.clone())?;
        self.fill_slots(parts, rows.len())
    }

    /// Encodes `rows` one after another.
    fn values(&mut self, steps: &[Step<'_>], rows: Range<usize>) -> Option<Encoded> {
        let (cpu, parts) = (self.cpu, self.parts(steps, rows.clone())?);
        if let [Part { content, nulls: None }] = &parts[..] {
            let (size, reach) = content.sizes();
            let total = size.checked_mul(rows.len()).filter(|&total| total <= MAX_BYTES)?;
            let mut values = self.pool.take(rows.len(), total + reach);
            content.write(cpu, &mut values);
            parts.into_iter().for_each(|part| part.give_back(self.pool));
            return Some(values);
        }
        let slots = self.fill_slots(parts, rows.len())?;
        Some(cpu.run(
            #[inline(always)]
            || slots.join(cpu, self.pool),
        ))
    }

    fn parts<'a>(&mut self, steps: &'a [Step<'a>], rows: Range<usize>) -> Option<Vec<Part<'a>>> {
        // Items may occupy no bytes, so their count needs a bound of its own.
        if rows.len() > MAX_BYTES / 16 {
            return None;
        }
        self.cpu.run(
            #[inline(always)]
            || {
                let (mut parts, mut size) = (Vec::with_capacity(steps.len()), 0);
                for step in steps {
                    let part = self.part(step, rows.clone())?;
                    size += part.sizes().0;
                    parts
                        .push(Some(part).filter(|_| size.saturating_mul(rows.len()) <= MAX_BYTES)?);
                }
                Some(parts)
            },
        )
    }

    fn fill_slots(&mut self, parts: Vec<Part<'_>>, count: usize) -> Option<Slots> {
        let (mut size, mut width) = (0, 0);
        for (added, reach) in parts.iter().map(Part::sizes) {
            (width, size) = (width.max(size + reach), size + added);
        }
        // A width that is not a power of two spreads the slots over the whole cache.
        let width = width.next_multiple_of(16) | 16;
        if width * count > MAX_BYTES {
            return None;
        }
        let mut slots = self.cpu.run(
            #[inline(always)]
            || Slots::new(count, width, self.pool),
        );
        for part in parts {
            match &part.nulls {
                Some(nulls) => part.content.write(self.cpu, &mut Nullable(&mut slots, nulls)),
                None => part.content.write(self.cpu, &mut slots),
            }
            part.give_back(self.pool);
        }
        Some(slots)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<'a>(&mut self, step: &'a Step<'a>, rows: Range<usize>) -> Option<Part<'a>> {
        let nulls = |validity: Bits<'_>, some_byte| {
            Some(Nulls { flags: validity.to_bytes(rows.clone()), some_byte })
        };
        let (content, nulls) = match *step {
            Step::Nullable(plain, validity, some_byte) => {
                (Content::plain(plain, rows.clone()), nulls(validity, some_byte))
            }
            Step::Optional(validity, ref branches) => match branches.each_ref().map(Steps::list) {
                [&[Step::Index(null @ 0..2)], &[Step::Index(some @ 0..2), ref value @ ..]]
                    if null != some =>
                {
                    (self.under_nulls(value, rows.clone()), nulls(validity, 2 * some as u8))
                }
                _ => (None, None),
            },
            _ => (self.content(step, rows.clone()), None),
        };
        match content {
            Some(content) => Some(Part { content, nulls }),
            None => Some(Part { content: self.by_row(step, rows)?, nulls: None }),
        }
    }

    /// The values of `steps`, also for the rows that are null.
    #[inline(never)]
    fn under_nulls<'a>(
        &mut self,
        steps: &'a [Step<'a>],
        rows: Range<usize>,
    ) -> Option<Content<'a>> {
        let was_under_null = std::mem::replace(&mut self.is_under_null, true);
        let content = match steps {
            [step] if !matches!(step, Step::Nullable(..) | Step::Optional(..)) => {
                self.content(step, rows)
            }
            _ => self.values(steps, rows).map(Content::encoded),
        };
        self.is_under_null = was_under_null;
        content
    }

    /// The values of `step`, if it has a loop of its own and all of them are valid.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn content<'a>(&mut self, step: &'a Step<'a>, rows: Range<usize>) -> Option<Content<'a>> {
        Some(match *step {
            Step::Plain(plain) => Content::plain(plain, rows)?,
            Step::Index(index @ ..64) => Content::Index(2 * index as u8),
            Step::Constant(datum) => Content::Constant(datum),
            Step::DictionarySymbol(keys, ref symbols, _) => {
                // `INVALID` sets the high bit of `all`, and so does a symbol of more than one byte.
                const INVALID: u32 = u32::MAX;
                let (mut bytes, mut all) = (vec![0; rows.len()], 0);
                for (byte, &key) in bytes.iter_mut().zip(chunk(keys, rows)) {
                    let symbol = symbols.get(key as usize).copied().flatten().unwrap_or(INVALID);
                    (*byte, all) = ((symbol << 1) as u8, all | symbol);
                }
                Content::Bytes(Some(bytes).filter(|_| all < 64)?)
            }
            Step::Convert(ref conversion) => {
                if let Some(uuids) = conversion.uuids_as_text() {
                    return Some(Content::Uuids(chunk(uuids, rows)));
                }
                let (numbers, bound, length) = conversion.small_decimals()?;
                let numbers = chunk(numbers, rows);
                let is_valid = numbers.iter().all(|number| number.unsigned_abs() < bound);
                is_valid.then_some(Content::Decimals(numbers, length))?
            }
            Step::List(Offsets::Small(offsets), ref item, _) => {
                let offsets = chunk(offsets, rows.start..rows.end + 1);
                let items = offsets[0] as usize..offsets[rows.len()] as usize;
                // Row by row, a list of floats is one copy.
                if let [Step::Plain(Plain::Float(_) | Plain::Double(_))] = item.list()
                    && items.len() > 16 * rows.len()
                {
                    return None;
                }
                let (first, items) = (items.start, self.values(item.list(), items)?);
                let (mut largest, mut start) = (0, 0);
                for &offset in offsets {
                    let end = items.offsets[offset as usize - first];
                    (largest, start) = (u32::max(largest, end - start), end);
                }
                Content::Lists(offsets, items, largest as usize)
            }
            _ => return None,
        })
    }

    /// The values of `step`, from the general path.
    #[inline(never)]
    fn by_row<'a>(&mut self, step: &Step<'_>, rows: Range<usize>) -> Option<Content<'a>> {
        if self.is_under_null {
            return None;
        }
        let mut values = self.pool.take(rows.len(), 0);
        values.bytes.clear();
        for (row, end) in rows.zip(&mut values.offsets[1..]) {
            step.write(row, &mut values.bytes).ok().filter(|()| values.bytes.len() <= MAX_BYTES)?;
            *end = values.bytes.len() as u32;
        }
        Some(Content::encoded(values))
    }
}

impl Steps<'_> {
    /// Whether rows of `size` bytes are faster by column.
    pub(super) fn gain_by_column(&self, size: usize) -> bool {
        size < LONG_VALUE + 32 * self.list.len() || self.has_lists_of_records()
    }

    fn has_lists_of_records(&self) -> bool {
        self.list.iter().any(|step| matches!(step, Step::List(_, item, _) if item.list.len() > 1))
    }
}

impl Part<'_> {
    /// As [`Content::sizes`], with the index of the union.
    fn sizes(&self) -> (usize, usize) {
        let (index, (size, reach)) = (usize::from(self.nulls.is_some()), self.content.sizes());
        (index + size, index + reach)
    }

    fn give_back(self, pool: &mut Pool) {
        if let Content::Lists(_, values, _) | Content::Encoded(values, _) = self.content {
            pool.give_back(values);
        }
    }
}

impl<'a> Content<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain(plain: Plain<'a>, rows: Range<usize>) -> Option<Self> {
        Some(match plain {
            Plain::Boolean(bits) => Self::Bytes(bits.to_bytes(rows)),
            Plain::Int(numbers) => Self::Ints(chunk(numbers, rows)),
            Plain::Long(numbers) => Self::Longs(chunk(numbers, rows)),
            Plain::Float(numbers) => Self::Floats(chunk(numbers, rows)),
            Plain::Double(numbers) => Self::Doubles(chunk(numbers, rows)),
            Plain::Fixed(content, size) => Self::Fixed(&content[rows.start * size..], size),
            Plain::Bytes(offsets, content) => {
                let offsets = chunk(offsets, rows.start..rows.end + 1);
                chunk(content, offsets[0] as usize..offsets[rows.len()] as usize);
                let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| end - start);
                Self::Strings(offsets, content, lengths.fold(0, i32::max) as usize)
            }
            Plain::AnyBytes(_) => return None,
        })
    }

    fn encoded(values: Encoded) -> Self {
        let sizes = values.offsets[1..].iter().zip(&values.offsets).map(|(end, start)| end - start);
        let largest = sizes.fold(0, u32::max);
        Self::Encoded(values, largest as usize)
    }

    /// The most bytes that a value adds, and the most that writing it touches.
    fn sizes(&self) -> (usize, usize) {
        /// The most bytes in the length of a string, or in the count of a list.
        const COUNT: usize = 5;
        match *self {
            Self::Constant(datum) => (datum.len(), datum.len()),
            Self::Index(_) | Self::Bytes(_) => (1, 1),
            Self::Ints(_) => (5, 8),
            Self::Longs(_) => (10, 16),
            Self::Floats(_) => (4, 4),
            Self::Doubles(_) => (8, 8),
            Self::Decimals(..) => (17, 17),
            Self::Uuids(_) => (37, 37),
            Self::Fixed(_, size) | Self::Encoded(_, size) => (size, copy_size(size)),
            Self::Strings(.., longest @ ..64) => (1 + longest, 1 + copy_size(longest)),
            Self::Strings(.., longest) => (COUNT + longest, COUNT + longest),
            Self::Lists(.., size) => (COUNT + size + 1, COUNT + copy_size(size) + 1),
        }
    }

    #[rustfmt::skip] // It would give each closure's attribute a line of its own.
    fn write(&self, cpu: impl Cpu, target: &mut impl Target) {
        match *self {
            Self::Constant(datum) => {
                append_copies(cpu, target, datum, std::iter::repeat(0..datum.len()), datum.len());
            }
            Self::Index(byte) => target.append(cpu, 0.., #[inline(always)] move |out, at, _: usize| {
                put(out, at, ([byte], 1))
            }),
            Self::Bytes(ref bytes) => target.append(cpu, bytes.iter(), #[inline(always)] |out, at, &byte| {
                put(out, at, ([byte], 1))
            }),
            Self::Ints(numbers) => target.append(cpu, numbers.iter(), #[inline(always)] move |out, at, &n| {
                put(out, at, cpu.encode_int(n))
            }),
            Self::Longs(numbers) => target.append(cpu, numbers.iter(), #[inline(always)] move |out, at, &n| {
                put(out, at, cpu.encode_long(n))
            }),
            Self::Floats(numbers) => target.append(cpu, numbers.iter(), #[inline(always)] |out, at, n| {
                put(out, at, (n.to_le_bytes(), 4))
            }),
            Self::Doubles(numbers) => target.append(cpu, numbers.iter(), #[inline(always)] |out, at, n| {
                put(out, at, (n.to_le_bytes(), 8))
            }),
            Self::Decimals(numbers, Length::Prefixed) => {
                target.append(cpu, numbers.iter(), #[inline(always)] |out, at, &n| {
                    let (digits, length) = small_decimal(n);
                    out[at] = 2 * length as u8;
                    put(out, at + 1, (digits, length))
                });
            }
            Self::Decimals(numbers, Length::Fixed(size)) => {
                target.append(cpu, numbers.iter(), #[inline(always)] move |out, at, &n| {
                    put(out, at, ((n << (128 - 8 * size)).to_be_bytes(), size))
                });
            }
            Self::Uuids(uuids) => target.append(cpu, uuids.iter(), #[inline(always)] |out, at, bytes| {
                let start = put(out, at, ([2 * 36], 1));
                let end = put(out, start, ([b'-'; 36], 36));
                uuid::fill_digits(&mut out[start..end], bytes);
                end
            }),
            Self::Fixed(content, size) => {
                let ranges = (0..).map(|row| row * size..(row + 1) * size);
                append_copies(cpu, target, content, ranges, size);
            }
            Self::Strings(offsets, content, longest) => with_copy_size!(longest, size => {
                target.append(cpu, ranges(offsets), #[inline(always)] move |out, at, range| {
                    let length = range.end - range.start;
                    let at = match size() {
                        ..64 => put(out, at, ([2 * length as u8], 1)),
                        _ => put(out, at, cpu.encode_int(length as i32)),
                    };
                    copy(out, at, content, range, size())
                });
            }),
            Self::Lists(offsets, ref items, largest) => with_copy_size!(largest, size => {
                let (first, starts, items) = (offsets[0] as usize, &items.offsets[..], &items.bytes[..]);
                // Each list is one block and a zero, or only the zero if it is empty.
                target.append(cpu, ranges(offsets), #[inline(always)] move |out, at, list| {
                    let at = match list.end - list.start {
                        count @ ..64 => put(out, at, ([2 * count as u8], 1)),
                        count => put(out, at, cpu.encode_int(count as i32)),
                    };
                    let range = starts[list.start - first] as usize..starts[list.end - first] as usize;
                    let at = copy(out, at, items, range, size());
                    put(out, at, ([0], usize::from(list.start != list.end)))
                });
            }),
            Self::Encoded(Encoded { ref bytes, ref offsets }, largest) => {
                let ends = offsets.iter().zip(&offsets[1..]);
                let ranges = ends.map(|(&start, &end)| start as usize..end as usize);
                append_copies(cpu, target, bytes, ranges, largest);
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ranges(offsets: &[i32]) -> impl Iterator<Item = Range<usize>> {
    let ends = offsets.iter().zip(&offsets[1..]);
    ends.map(|(&start, &end)| start as u32 as usize..end as u32 as usize)
}

/// `range` of `values`. It also starts to load the next chunk's, because the processor does not
/// follow so many columns by itself.
#[cfg_attr(not(debug_assertions), inline(always))]
fn chunk<T>(values: &[T], range: Range<usize>) -> &[T] {
    let chunk = &values[range];
    prefetch_ahead(chunk, size_of_val(chunk));
    chunk
}
