//! Reads values from a slice.

use integer_encoding::VarInt;

use super::varint::{CONTINUE, pack, unzigzag};
use super::{Input, text};
use crate::error::{Error, Result, error};

/// A slice and a position in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'de> {
    bytes: &'de [u8],
    /// Invariant: never above `bytes.len()`. Only this file writes it.
    position: usize,
}

impl<'de> Cursor<'de> {
    #[inline]
    pub(crate) fn new(bytes: &'de [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// A cursor `position` bytes into `bytes`, or at their end.
    #[inline]
    pub(crate) fn starting_at(bytes: &'de [u8], position: usize) -> Self {
        Self { bytes, position: position.min(bytes.len()) }
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'de [u8] {
        // SAFETY: `position <= bytes.len()`, as each write to it follows a check of the bytes
        // that it passes.
        unsafe { self.bytes.get_unchecked(self.position..) }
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
        let taken = *self.rest().first_chunk().ok_or_else(|| self.ended())?;
        self.position += N;
        Ok(taken)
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

    #[inline]
    pub(crate) fn boolean(&mut self) -> Result<bool> {
        match self.bytes.get(self.position) {
            Some(&byte @ (0 | 1)) => {
                self.position += 1;
                Ok(byte == 1)
            }
            _ => Err(self.bad_boolean()),
        }
    }

    #[inline]
    pub(crate) fn float(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// The next eight bytes. Past the end of the slice they are continuation bytes, so no varint
    /// stops there.
    #[inline]
    fn word(&self) -> u64 {
        let rest = self.rest();
        if let Some(word) = rest.first_chunk() {
            return u64::from_le_bytes(*word);
        }
        match self.bytes.last_chunk() {
            Some(last) if !rest.is_empty() => {
                !(!u64::from_le_bytes(*last) >> (64 - 8 * rest.len()))
            }
            _ => u64::MAX,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn long(&mut self) -> Result<i64> {
        let word = self.word();
        let stops = !word & CONTINUE;
        let (raw, length) = if stops == 0 { self.bytewise(10)? } else { pack(word, stops) };
        self.position += length;
        Ok(unzigzag(raw))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn int(&mut self) -> Result<i32> {
        let word = self.word();
        let stops = !word & (CONTINUE >> 24);
        let (raw, length) = if stops == 0 { self.bytewise(5)? } else { pack(word, stops) };
        if raw > u64::from(u32::MAX) {
            return Err(self.overflow(5));
        }
        self.position += length;
        Ok(unzigzag(raw) as i32)
    }

    /// The next varint and its length, for long ones and for slices shorter than a word.
    #[inline(never)]
    fn bytewise(self, longest: usize) -> Result<(u64, usize)> {
        let rest = self.rest();
        match u64::decode_var(rest) {
            Some((raw, length)) if length <= longest.min(rest.len()) => Ok((raw, length)),
            _ if rest.len() < longest => Err(self.ended()),
            _ => Err(self.overflow(longest)),
        }
    }

    #[inline(never)]
    fn outlined_long(&mut self) -> Result<i64> {
        self.long()
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'de [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn string(&mut self) -> Result<&'de str> {
        if let Some(text) = text::short_ascii(self.rest()) {
            // The text and its one-byte length both lie within `rest`.
            self.position += 1 + text.len();
            return Ok(text);
        }
        self.any_string()
    }

    #[inline(never)]
    fn any_string(&mut self) -> Result<&'de str> {
        let start = self.position;
        let length = self.bytes()?.len();
        let text = text::validate(self.bytes, self.position - length..self.position);
        text.map_err(|error| error.at(start))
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
            self.position += match !self.word() & CONTINUE {
                0 => self.bytewise(10)?.1,
                stops => stops.trailing_zeros() as usize / 8 + 1,
            };
        }
        Ok(())
    }

    #[inline]
    fn expect(&mut self, count: usize) -> Result<()> {
        if count <= self.rest().len() { Ok(()) } else { Err(self.ended()) }
    }
}
