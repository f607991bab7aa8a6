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
    let mut text = [b'-'; 36];
    fill_digits(&mut text, bytes);
    text
}

/// As [`hyphenated`], straight into `out`. Copying the text just after it is made would be slow.
#[inline]
pub(crate) fn append_hyphenated(out: &mut Vec<u8>, bytes: &[u8; 16]) {
    let start = out.len();
    out.extend_from_slice(&[b'-'; 36]);
    fill_digits(&mut out[start..start + 36], bytes);
}

/// Writes the digits between the hyphens that `text` already has.
#[inline]
pub(crate) fn fill_digits(text: &mut [u8], bytes: &[u8; 16]) {
    const PAIRS: [[u8; 2]; 256] = {
        let (mut pairs, mut byte) = ([[0; 2]; 256], 0);
        while byte < pairs.len() {
            pairs[byte] = [DIGITS[byte >> 4], DIGITS[byte & 15]];
            byte += 1;
        }
        pairs
    };
    for (&byte, at) in bytes.iter().zip(PLACES) {
        text[at..at + 2].copy_from_slice(&PAIRS[usize::from(byte)]);
    }
}

/// The number in `text`, which has hyphens or none, in either case.
#[inline]
pub(crate) fn parse(text: &[u8]) -> Option<u128> {
    let places = match text {
        _ if text.len() == 32 => [0, 4, 8, 12, 16, 20, 24, 28],
        _ if text.len() == 36 && [8, 13, 18, 23].iter().all(|&at| text[at] == b'-') => {
            [0, 4, 9, 14, 19, 24, 28, 32]
        }
        _ => return None,
    };
    let four_digits =
        |at: usize| Some(u64::from(u32::from_be_bytes(*text.get(at..)?.first_chunk()?)));
    let mut number = 0;
    for &[high, low] in places.as_chunks().0 {
        number =
            number << 32 | u128::from(eight_digits(four_digits(high)? << 32 | four_digits(low)?)?);
    }
    Some(number)
}

/// The value of eight hexadecimal digits, one in each byte of `word`.
#[inline]
fn eight_digits(word: u64) -> Option<u32> {
    const ONES: u64 = u64::MAX / 255;
    let letters = word >> 6 & ONES;
    let values = (word & (15 * ONES)) + 9 * letters;
    // Whatever is not a digit is spelled differently, or is too large.
    let spelled = values
        + u64::from(b'0') * ONES
        + u64::from(b'a' - b'9' - 1) * ((values + 6 * ONES) >> 4 & ONES);
    let bytes = (values | values >> 4) & 0x00ff_00ff_00ff_00ff;
    let pairs = (bytes | bytes >> 8) & 0x0000_ffff_0000_ffff;
    (spelled == word | letters << 5 && values & (16 * ONES) == 0)
        .then_some((pairs | pairs >> 16) as u32)
}

pub(crate) fn from_text(text: &str) -> Result<[u8; 16]> {
    let bytes = parse(text.as_bytes()).map(u128::to_be_bytes);
    bytes.ok_or_else(|| error!(InvalidValue, "{:?} is not a UUID", excerpt(text)))
}
