//! UUIDs between their two bases: hyphenated text and sixteen bytes.

use super::{ascii, excerpt};
use crate::error::{Result, error};

/// Where the two digits of each byte start in the hyphenated text.
const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const DIGITS: &[u8; 16] = b"0123456789abcdef";

pub(crate) fn to_text(bytes: &[u8]) -> Result<String> {
    let bytes = <[u8; 16]>::try_from(bytes)
        .map_err(|_| error!(InvalidValue, "a UUID has 16 bytes, not {}", bytes.len()))?;
    Ok(ascii(hyphenated(&bytes).to_vec()))
}

#[inline]
pub(crate) fn hyphenated(bytes: &[u8; 16]) -> [u8; 36] {
    const PAIRS: [[u8; 2]; 256] = {
        let (mut pairs, mut byte) = ([[0; 2]; 256], 0);
        while byte < pairs.len() {
            pairs[byte] = [DIGITS[byte >> 4], DIGITS[byte & 15]];
            byte += 1;
        }
        pairs
    };
    let mut text = [b'-'; 36];
    for (&byte, at) in bytes.iter().zip(PLACES) {
        text[at..at + 2].copy_from_slice(&PAIRS[usize::from(byte)]);
    }
    text
}

/// The number in `text`, which has hyphens or none, in either case.
#[inline]
pub(crate) fn parse(text: &[u8]) -> Option<u128> {
    if let Ok(text) = <&[u8; 36]>::try_from(text) {
        number(PLACES.map(|at| [text[at], text[at + 1]]))
            .filter(|_| [8, 13, 18, 23].iter().all(|&at| text[at] == b'-'))
    } else {
        let (pairs, []) = text.as_chunks() else { return None };
        number(pairs.try_into().ok()?)
    }
}

#[inline]
fn number(pairs: [[u8; 2]; 16]) -> Option<u128> {
    /// The value of each digit, and high bits for anything else.
    const VALUES: [u8; 256] = {
        let (mut values, mut value) = ([0xf0; 256], 0);
        while value < DIGITS.len() {
            values[DIGITS[value] as usize] = value as u8;
            values[DIGITS[value].to_ascii_uppercase() as usize] = value as u8;
            value += 1;
        }
        values
    };
    let (mut halves, mut all) = ([0; 2], 0);
    for (index, pair) in pairs.into_iter().enumerate() {
        let [high, low] = pair.map(|digit| VALUES[usize::from(digit)]);
        halves[index / 8] |= u64::from(high << 4 | low) << (56 - 8 * (index % 8));
        all |= high | low;
    }
    (all < 16).then_some(u128::from(halves[0]) << 64 | u128::from(halves[1]))
}

pub(crate) fn from_text(text: &str) -> Result<[u8; 16]> {
    let bytes = parse(text.as_bytes()).map(u128::to_be_bytes);
    bytes.ok_or_else(|| error!(InvalidValue, "{:?} is not a UUID", excerpt(text)))
}
