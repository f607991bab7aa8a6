//! [`Input`] for a [`Cursor`], with fast ways to skip values in a slice.
#![deny(unsafe_code)]

use std::hint::select_unpredictable;

use super::simd::all_high_bits;
use super::varint::Word;
use super::{Cursor, Input, ScalarGroup, likely};
use crate::error::Result;

impl Cursor<'_> {
    /// Moves past fewer than `count` varints by counting their last bytes in the next 64, and returns
    /// how many. It stops before one of ten bytes, which must be checked for overflow.
    #[inline]
    fn skip_varints_in_window(&mut self, count: usize) -> usize {
        let Some(window) = self.rest().first_chunk::<64>().filter(|_| count > 16) else { return 0 };
        let high = all_high_bits(window);
        let pairs = high & high >> 1;
        let fours = pairs & pairs >> 2;
        let nines = fours & fours >> 4 & high >> 8;
        let before_nines = nines.wrapping_sub(1) & !nines;
        // Fewer than `count` bytes cannot hold more varints than were asked for.
        let within_count = u64::MAX >> 65usize.saturating_sub(count);
        let stops = !high & before_nines & within_count;
        self.try_advance((u64::BITS - stops.leading_zeros()) as usize);
        stops.count_ones() as usize
    }

    /// Moves past `group` if all its lengths take one byte. Otherwise stops somewhere inside it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_skip_group(&mut self, group: &ScalarGroup) -> Option<()> {
        if group.strings != 0 {
            self.try_skip_varints(group.varints_before)?;
            for _ in 0..group.strings {
                let length = self.try_count()?;
                self.try_advance(length)?;
            }
        }
        self.try_skip_varints(group.varints)?;
        self.try_advance(group.bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_skip_varints(&mut self, count: usize) -> Option<()> {
        // Two short varints are found with one load, so the second need not wait for the first.
        if count == 2
            && let Some(length) = self.word().length_of_two()
        {
            return self.try_advance(length);
        }
        for _ in 0..count {
            self.try_skip_varint()?;
        }
        Some(())
    }
}

impl Input for Cursor<'_> {
    #[inline]
    fn position(&self) -> usize {
        self.offset()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_index(&mut self) -> Option<usize> {
        let byte = self.peek().filter(|byte| byte & 0x81 == 0)?;
        self.try_advance(1)?;
        Some(usize::from(byte >> 1))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_count(&mut self) -> Option<usize> {
        let (&byte, after) = self.rest().split_first()?;
        let count = usize::from(byte >> 1);
        likely(byte & 0x81 == 0 && count <= after.len()).then(|| self.try_advance(1))??;
        Some(count)
    }

    #[inline]
    fn any_long(&mut self) -> Result<i64> {
        self.long()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_bytes(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }

    #[inline(never)]
    fn skip_varints(&mut self, count: usize) -> Result<()> {
        let mut left = count;
        while left != 0 {
            left -= self.skip_varints_in_window(left);
            self.long()?;
            left -= 1;
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_skip(&mut self, group: &ScalarGroup) -> bool {
        self.look_ahead(|ahead| ahead.try_skip_group(group)).is_some()
    }

    /// Takes no branch on whether the value is there, which no predictor can guess.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_skip_optional(&mut self, some_byte: u8, value: &ScalarGroup) -> bool {
        debug_assert!(value.is_single());
        let Word(word) = self.word();
        let (index, prefix) = (word as u8, (word >> 8) as u8);
        let (size, is_usual) = if value.strings != 0 {
            (1 + usize::from(prefix >> 1), prefix & 0x81 == 0)
        } else if value.varints != 0 {
            // With its continuation bit set, the index counts as the first byte of the varint.
            let (length, has_end) = Word(word | 0x80).extent();
            (length - 1, has_end)
        } else {
            (value.bytes, true)
        };
        let size = select_unpredictable(is_usual, size, usize::MAX);
        let size = select_unpredictable(index == some_byte, size, 0);
        index & !2 == 0 && size < self.rest().len() && self.try_advance(1 + size).is_some()
    }

    #[inline]
    fn expect(&mut self, count: usize) -> Result<()> {
        if count <= self.rest().len() { Ok(()) } else { Err(self.ended()) }
    }
}
