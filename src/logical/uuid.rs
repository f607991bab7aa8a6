//! UUIDs between their two bases: hyphenated text and sixteen bytes.

use super::{ascii, excerpt};
use crate::error::{Result, error};

const HYPHENS: [usize; 4] = [8, 13, 18, 23];

pub(crate) fn to_text(bytes: &[u8]) -> Result<String> {
    let bytes = <[u8; 16]>::try_from(bytes)
        .map_err(|_| error!(InvalidValue, "a UUID has 16 bytes, not {}", bytes.len()))?;
    Ok(ascii(hyphenated(&bytes).to_vec()))
}

#[inline]
pub(crate) fn hyphenated(bytes: &[u8; 16]) -> [u8; 36] {
    const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    let mut text = [b'-'; 36];
    for (byte, at) in bytes.iter().zip(PLACES) {
        [text[at], text[at + 1]] = [digit(byte >> 4), digit(byte & 15)];
    }
    text
}

pub(crate) fn from_text(text: &str) -> Result<[u8; 16]> {
    let hyphenated = text.len() == 36 && HYPHENS.iter().all(|&at| text.as_bytes()[at] == b'-');
    let mut digits =
        text.chars().enumerate().filter(|(at, _)| !hyphenated || !HYPHENS.contains(at));
    let number = digits.try_fold(0, |number: u128, (_, digit)| {
        Some(number << 4 | u128::from(digit.to_digit(16)?))
    });
    let number = number.filter(|_| hyphenated || text.len() == 32);
    number
        .map(u128::to_be_bytes)
        .ok_or_else(|| error!(InvalidValue, "{:?} is not a UUID", excerpt(text)))
}
