//! Reads Avro's primitive values from a [`Cursor`].
//!
//! A `try_` method builds no error: it returns `None` and consumes nothing. That keeps it small
//! enough for the optimiser to inline through serde's layers.
#![deny(unsafe_code)]

use std::hint::select_unpredictable;

use super::{Cursor, Input, text, unlikely};
use crate::error::{Error, Result, error};

impl<'de> Cursor<'de> {
    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Result<&'de [u8]> {
        let rest = self.rest();
        self.try_advance(count).map(|()| &rest[..count]).ok_or_else(|| self.ended())
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.try_array().ok_or_else(|| self.ended())
    }

    #[inline]
    pub(crate) fn try_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let taken = *self.rest().first_chunk()?;
        self.try_advance(N)?;
        Some(taken)
    }

    /// Consumes the next byte if it is `byte`.
    #[inline]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.try_advance(1).is_some()
    }

    #[inline]
    pub(crate) fn try_boolean(&mut self) -> Option<bool> {
        let byte = self.peek().filter(|&byte| byte < 2)?;
        self.try_advance(1)?;
        Some(byte == 1)
    }

    #[inline]
    pub(crate) fn boolean(&mut self) -> Result<bool> {
        self.try_boolean().ok_or_else(|| self.bad_boolean())
    }

    /// Reads a union of null and then `N` bytes, and returns whether it has the bytes. This takes no
    /// branch on which is there, since the processor could not predict it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_optional<const N: usize>(&mut self) -> Option<(bool, [u8; N])> {
        let (&index, after) = self.rest().split_first()?;
        let is_some = index == 2;
        let source = select_unpredictable(is_some, after, const { &[0; N] });
        let bytes = *source.first_chunk().filter(|_| index & !2 == 0)?;
        self.try_advance(1 + N * usize::from(is_some))?;
        Some((is_some, bytes))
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn long(&mut self) -> Result<i64> {
        self.try_long().ok_or_else(|| self.bad_varint(10))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn int(&mut self) -> Result<i32> {
        self.try_int().ok_or_else(|| self.bad_varint(5))
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'de [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_string(&mut self) -> Option<&'de str> {
        let Some(text) = text::short_ascii(self.rest()) else {
            unlikely();
            return self.try_other_string();
        };
        self.try_advance(1 + text.len())?;
        Some(text)
    }

    #[inline(never)]
    fn try_other_string(&mut self) -> Option<&'de str> {
        let Some(text) = text::last_ascii(self.rest()).or_else(|| text::medium_ascii(self.rest()))
        else {
            return self.try_any_string();
        };
        self.try_advance(1 + text.len())?;
        Some(text)
    }

    #[inline(never)]
    fn try_any_string(&mut self) -> Option<&'de str> {
        if self.eat(0) {
            return Some("");
        }
        let Some(text) = text::short_text(self.rest()) else {
            return self.attempt(|cursor| text::utf8(cursor.bytes().ok()?).ok());
        };
        self.try_advance(1 + text.len())?;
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
        let start = self.position();
        text::utf8(self.bytes()?).map_err(|error| error.at(start))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn ended(&self) -> Error {
        error!(UnexpectedEnd, "the input ends in the middle of a value").at(self.position())
    }

    #[cold]
    #[inline(never)]
    fn bad_varint(&self, longest: usize) -> Error {
        let rest = self.rest();
        if rest.len() < longest && rest.iter().all(|byte| byte & 0x80 != 0) {
            return self.ended();
        }
        let type_name = if longest == 5 { "an int" } else { "a long" };
        error!(InvalidData, "the number is too large for {type_name}").at(self.position())
    }

    #[cold]
    #[inline(never)]
    fn bad_boolean(&self) -> Error {
        match self.rest().first() {
            Some(byte) => {
                error!(InvalidData, "a boolean is 0 or 1, not {byte}").at(self.position())
            }
            None => self.ended(),
        }
    }
}
