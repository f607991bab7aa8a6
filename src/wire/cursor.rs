//! Reads values from a slice.

use integer_encoding::VarInt;

use super::lanes::all_high_bits;
use super::varint::{self, CONTINUE, unzigzag};
use super::{Input, text, unlikely};
use crate::error::{Error, Result, error};

/// A slice and a position in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'de> {
    bytes: &'de [u8],
    /// Invariant: never above `bytes.len()`. Only this file writes it.
    position: usize,
    /// Invariant: a whole word lies at each position below this one.
    words_end: usize,
}

impl<'de> Cursor<'de> {
    #[inline]
    pub(crate) fn new(bytes: &'de [u8]) -> Self {
        Self::starting_at(bytes, 0)
    }

    /// A cursor `position` bytes into `bytes`, or at their end.
    #[inline]
    pub(crate) fn starting_at(bytes: &'de [u8], position: usize) -> Self {
        // In a tiny datum, whether a field lies within the last word is a coin toss for the branch
        // predictor. So there all fields take the path for the end, which has no such branch.
        const TINY: usize = 32;
        let words_end = if bytes.len() > TINY { bytes.len() - 7 } else { 0 };
        Self { bytes, position: position.min(bytes.len()), words_end }
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'de [u8] {
        // SAFETY: `position <= bytes.len()`, as each write to it follows a check of the bytes
        // that it passes.
        unsafe { self.bytes.get_unchecked(self.position..) }
    }

    #[inline]
    pub(crate) fn whole(&self) -> &'de [u8] {
        self.bytes
    }

    /// The bytes consumed since `start`.
    pub(crate) fn since(&self, start: usize) -> &'de [u8] {
        &self.bytes[start..self.position]
    }

    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Result<&'de [u8]> {
        let taken = self.rest().get(..count).ok_or_else(|| self.ended())?;
        self.position += count;
        Ok(taken)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.try_array().ok_or_else(|| self.ended())
    }

    #[inline]
    pub(crate) fn try_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let taken = *self.rest().first_chunk()?;
        self.position += N;
        Some(taken)
    }

    /// Consumes the next byte if it is `byte`.
    #[inline]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.bytes.get(self.position) == Some(&byte);
        if found {
            self.position += 1;
        }
        found
    }

    /// The count of a block, without consuming it, if it is one byte and the input is long enough.
    #[inline]
    pub(crate) fn small_count(&self) -> Option<usize> {
        let (&byte, after) = self.rest().split_first()?;
        let count = usize::from(byte >> 1);
        (byte & 0x81 == 0 && count <= after.len()).then_some(count)
    }

    // Each `try_` method reads the usual case in a few instructions, and otherwise consumes nothing.
    // That keeps them small enough for the optimiser to inline through serde's layers.

    #[inline]
    pub(crate) fn try_boolean(&mut self) -> Option<bool> {
        let byte = *self.bytes.get(self.position).filter(|&&byte| byte < 2)?;
        self.position += 1;
        Some(byte == 1)
    }

    #[inline]
    pub(crate) fn boolean(&mut self) -> Result<bool> {
        self.try_boolean().ok_or_else(|| self.bad_boolean())
    }

    #[inline]
    pub(crate) fn try_float(&mut self) -> Option<f32> {
        self.try_array().map(f32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn float(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn try_double(&mut self) -> Option<f64> {
        self.try_array().map(f64::from_le_bytes)
    }

    #[inline]
    pub(crate) fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// The next eight bytes, and the stop bits among those that exist.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&self) -> Option<(u64, u64)> {
        if self.position < self.words_end {
            // SAFETY: a whole word lies at each position below `words_end`.
            let word = u64::from_le_bytes(unsafe { self.rest().as_ptr().cast::<[u8; 8]>().read() });
            return Some((word, !word & CONTINUE));
        }
        unlikely();
        let start = self.bytes.len().checked_sub(8)?.min(self.position);
        let word = u64::from_le_bytes(*self.bytes[start..].first_chunk()?);
        let shift = (8 * (self.position - start)) as u32;
        Some((word.checked_shr(shift)?, (!word & CONTINUE) >> shift))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_long(&mut self) -> Option<i64> {
        let (word, stops) = self.word()?;
        if stops == 0 {
            return None;
        }
        self.position += varint::length(stops);
        Some(varint::decode(varint::first(word, stops)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn long(&mut self) -> Result<i64> {
        match self.try_long() {
            Some(number) => Ok(number),
            None => self.bytewise(10),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_int(&mut self) -> Option<i32> {
        let (word, stops) = self.word()?;
        let own = varint::first(word, stops);
        if stops == 0 || own >> 36 != 0 {
            return None;
        }
        self.position += varint::length(stops);
        Some(varint::decode(own) as i32)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn int(&mut self) -> Result<i32> {
        match self.try_int() {
            Some(number) => Ok(number),
            None => self.bytewise(5).map(|number| number as i32),
        }
    }

    /// Reads up to `count` longs, as far as they lie well within the slice and are valid.
    ///
    /// All the ends in a window are found at once, so that no value waits for the one before it.
    #[inline]
    pub(crate) fn longs(&mut self, count: usize, mut push: impl FnMut(i64)) {
        const WINDOW: usize = 64;
        let mut left = count;
        // A value that starts within the window is loaded as sixteen bytes.
        while let Some(bytes) = self.rest().first_chunk::<{ WINDOW + 16 }>() {
            let mut stops =
                bytes.first_chunk::<WINDOW>().map_or(0, |window| !all_high_bits(window));
            let mut start = 0;
            while stops != 0 && left != 0 {
                let end = stops.trailing_zeros() as usize + 1;
                let wide = bytes[start % WINDOW..]
                    .first_chunk()
                    .map_or(0, |wide| u128::from_le_bytes(*wide));
                let Some(number) = varint::decode_wide(wide, end - start) else { break };
                push(number);
                (start, stops, left) = (end, stops & (stops - 1), left - 1);
            }
            if start == 0 {
                break;
            }
            self.position += start;
        }
    }

    /// Reads an int or a long by its most bytes: a long one, or one in a slice shorter than a word.
    #[cold]
    #[inline(never)]
    fn bytewise(&mut self, longest: usize) -> Result<i64> {
        let rest = self.rest();
        match u64::decode_var(rest) {
            Some((raw, length))
                if length <= longest.min(rest.len()) && (longest > 5 || raw >> 32 == 0) =>
            {
                self.position += length;
                Ok(unzigzag(raw))
            }
            None if rest.len() < longest => Err(self.ended()),
            _ => Err(self.overflow(longest)),
        }
    }

    #[cold]
    #[inline(never)]
    fn outlined_long(&mut self) -> Result<i64> {
        self.long()
    }

    #[inline]
    pub(crate) fn try_bytes(&mut self) -> Option<&'de [u8]> {
        let length = self.small_count()?;
        let bytes = self.rest().get(1..=length)?;
        self.position += 1 + length;
        Some(bytes)
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'de [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_string(&mut self) -> Option<&'de str> {
        let text = text::short_ascii(self.bytes, self.rest())?;
        // The text and its one-byte length both lie within the rest.
        self.position += 1 + text.len();
        Some(text)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn string(&mut self) -> Result<&'de str> {
        match self.try_string() {
            Some(text) => Ok(text),
            None => self.any_string(),
        }
    }

    #[cold]
    #[inline(never)]
    fn any_string(&mut self) -> Result<&'de str> {
        let start = self.position;
        text::utf8(self.bytes()?).map_err(|error| error.at(start))
    }

    #[cold]
    #[inline(never)]
    fn ended(self) -> Error {
        error!(UnexpectedEnd, "the input ends in the middle of a value").at(self.position)
    }

    #[cold]
    #[inline(never)]
    fn overflow(self, longest: usize) -> Error {
        let type_name = if longest == 5 { "an int" } else { "a long" };
        error!(InvalidData, "the number is too large for {type_name}").at(self.position)
    }

    #[cold]
    #[inline(never)]
    fn bad_boolean(self) -> Error {
        match self.rest().first() {
            Some(byte) => error!(InvalidData, "a boolean is 0 or 1, not {byte}").at(self.position),
            None => self.ended(),
        }
    }
}

impl Input for Cursor<'_> {
    #[inline]
    fn position(&self) -> usize {
        self.position
    }

    #[inline]
    fn small_long(&mut self) -> Result<i64> {
        match self.bytes.get(self.position) {
            Some(&byte) if byte & 0x81 == 0 => {
                self.position += 1;
                Ok(i64::from(byte >> 1))
            }
            _ => self.outlined_long(),
        }
    }

    #[inline]
    fn skip_bytes(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }

    #[inline]
    fn skip_varints(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            match self.word().map_or(0, |(_, stops)| stops) {
                0 => _ = self.bytewise(10)?,
                stops => self.position += varint::length(stops),
            }
        }
        Ok(())
    }

    #[inline]
    fn expect(&mut self, count: usize) -> Result<()> {
        if count <= self.rest().len() { Ok(()) } else { Err(self.ended()) }
    }
}
