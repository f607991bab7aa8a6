//! UTF-8 validation, with shortcuts for the short ASCII strings that most records hold.

use super::varint::CONTINUE as HIGH_BITS;
use crate::error::{Error, Result, error};

const WINDOW: usize = 32;

/// `WINDOW` high bits and then zeros, so that a slice of it masks any shorter length.
static MASKS: [u8; 2 * WINDOW] = {
    let mut masks = [0; 2 * WINDOW];
    let mut index = 0;
    while index < WINDOW {
        masks[index] = 0x80;
        index += 1;
    }
    masks
};

/// The length-prefixed string at the start of `bytes`, if it is ASCII, shorter than the window,
/// and a whole window is there to look at.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn short_ascii(bytes: &[u8]) -> Option<&str> {
    let [prefix, window @ ..] = bytes.first_chunk::<{ WINDOW + 1 }>()?;
    if prefix & 0xc1 != 0 {
        return None;
    }
    let length = usize::from(prefix >> 1);
    let mask = &MASKS[WINDOW - length..][..WINDOW];
    let mut high = [0; WINDOW / 2];
    for (index, high) in high.iter_mut().enumerate() {
        let upper = index + WINDOW / 2;
        *high = (window[index] & mask[index]) | (window[upper] & mask[upper]);
    }
    if high.iter().fold(0, |any, byte| any | byte) & 0x80 != 0 {
        return None;
    }
    // SAFETY: none of these bytes has its high bit set, and ASCII is UTF-8.
    Some(unsafe { std::str::from_utf8_unchecked(&window[..length]) })
}

/// The string at `position`, if it has a one-byte length and is valid. Up to sixteen bytes are
/// tested as two words, which may reach back before the string but never past the input.
#[inline(never)]
pub(super) fn short(bytes: &[u8], position: usize) -> Option<&str> {
    let prefix = *bytes.get(position).filter(|&&prefix| prefix & 0x81 == 0)?;
    let (start, length) = (position + 1, usize::from(prefix >> 1));
    let text = bytes.get(start..)?.get(..length)?;
    let ascii = match (length, bytes.len().checked_sub(8)) {
        (1..=16, Some(last_word)) => {
            let word = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
            let first = start.min(last_word);
            let head = word(first)? >> (8 * (start - first)) << (64 - 8 * length.min(8));
            let tail = word((start + length).max(8) - 8)? & u64::from(length > 8).wrapping_neg();
            (head | tail) & HIGH_BITS == 0
        }
        _ => text.is_ascii(),
    };
    if ascii {
        // SAFETY: none of these bytes has its high bit set, and ASCII is UTF-8.
        return Some(unsafe { std::str::from_utf8_unchecked(text) });
    }
    std::str::from_utf8(text).ok()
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
