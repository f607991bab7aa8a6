//! UTF-8 validation, with shortcuts for the short ASCII strings that most records hold.

use std::hint::select_unpredictable;

use super::lanes::all_high_bits;
use super::varint::CONTINUE as HIGH_BITS;
use crate::error::{Error, Result, error};

const WINDOW: usize = 32;

/// The string at the start of `rest`, the end of `bytes`, if it is ASCII and short. Its bytes are
/// tested all at once, together with their neighbours, so that no branch depends on its length.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn short_ascii<'a>(bytes: &[u8], rest: &'a [u8]) -> Option<&'a str> {
    let (&prefix, after) = rest.split_first().filter(|(prefix, _)| **prefix & 0x81 == 0)?;
    let text = after.get(..usize::from(prefix >> 1))?;
    let is_ascii = match after.first_chunk::<WINDOW>() {
        Some(window) => {
            (all_high_bits(window) | 1 << WINDOW).trailing_zeros() as usize >= text.len()
        }
        None => is_ascii_near_end(bytes, bytes.len() - after.len(), text.len()) == Some(true),
    };
    // SAFETY: none of these bytes has its high bit set, and ASCII is UTF-8.
    (is_ascii || is_longer_ascii(text)).then(|| unsafe { std::str::from_utf8_unchecked(text) })
}

#[cold]
#[inline(never)]
fn is_longer_ascii(text: &[u8]) -> bool {
    text.is_ascii()
}

/// Tests up to sixteen bytes as two words, which may reach back but never past the input.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_ascii_near_end(bytes: &[u8], start: usize, length: usize) -> Option<bool> {
    let word = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let first = start.min(bytes.len().checked_sub(8)?);
    let head = word(first)?.wrapping_shr(8 * (start - first) as u32);
    let head = head & (HIGH_BITS >> (4 * (8 - length.min(8))) >> (4 * (8 - length.min(8))));
    let tail = select_unpredictable(length > 8, word((start + length).max(8) - 8)?, 0);
    Some(length <= 16 && (head | tail) & HIGH_BITS == 0)
}

/// `bytes` as text.
#[inline(never)]
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8())
}

#[cold]
fn not_utf8() -> Error {
    error!(InvalidData, "the string is not valid UTF-8; read it as bytes to see it raw")
}
