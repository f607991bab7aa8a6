//! The fast path for writing: encodes a chunk of rows one column at a time.
//!
//! Each row gets a slot that is wide enough for any row of the chunk. Each step then appends to all
//! slots in one tight loop, which reads its column in order and has no branch to mispredict. At the
//! end the slots are joined. It reports no errors: after `None`, the caller writes row by row.

use std::ops::Range;

use super::content::{Content, chunk};
use super::slots::{Encoded, Nullable, Nulls, Pool, Slots};
use super::steps::{Plain, Step, Steps};
use super::view::{Bits, Offsets};
use crate::wire::Cpu;

/// The most memory for the slots of a chunk, so that they stay in the cache.
const MAX_BYTES: usize = 512 << 10;
/// The average size of strings and lists from which a second copy costs more than it saves.
const LONG_VALUE: usize = 256;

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
                // `INVALID` takes `all` to 64 or more, and so does a symbol of more than one byte.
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
            Step::List(Offsets::Small(offsets), ref item, max_bytes) => {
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
                let lists = Content::Lists(offsets, items, largest as usize);
                Some(lists).filter(|lists| lists.sizes().0 <= max_bytes)?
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
