//! Zigzag varints, handled a word at a time.

use std::hint::select_unpredictable;

use super::likely;

/// The continuation bit of each byte.
pub(super) const CONTINUE: u64 = 0x8080_8080_8080_8080;

/// For each length of a varint, the bits that it has.
const MASKS: [u128; 11] = {
    let (mut masks, mut length) = ([0; 11], 1);
    while length < masks.len() {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// For each count of bytes after the first, the continuation bits in the first word of a varint.
pub(super) const CONTINUATIONS: [u64; 10] = {
    let (mut bits, mut more) = ([0; 10], 0);
    while more < bits.len() {
        bits[more] = CONTINUE & MASKS[more] as u64;
        more += 1;
    }
    bits
};

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The seven low bits of each byte of `word` as one number, times 128. Each step moves the lower
/// half of a pair up against the upper half, which takes fewer instructions than the reverse.
#[inline]
fn pack_shifted(word: u64) -> u64 {
    let groups = word & !CONTINUE;
    let pairs = groups + (word & 0x007f_007f_007f_007f);
    let quads = pairs + 3 * (pairs & 0x0000_ffff_0000_ffff);
    quads + 15 * (quads & 0xffff_ffff)
}

/// The value of the varint that is all of `word`, which has only zeros after it.
#[inline]
pub(super) fn decode(word: u64) -> i64 {
    (pack_shifted(word) >> 8) as i64 ^ -((word & 1) as i64)
}

/// The value of the varint in the first `length` bytes of `wide`, unless it is too large or has
/// more than `longest` bytes. `decode` is a form of [`decode`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn decode_wide(
    wide: u128,
    length: usize,
    longest: usize,
    decode: impl Fn(u64) -> i64,
) -> Option<i64> {
    let mask = *MASKS[..=longest].get(length)?;
    let low = wide as u64 & mask as u64;
    if longest <= 8 {
        return Some(decode(low));
    }
    let high = (wide >> 64) as u64 & (mask >> 64) as u64;
    // Where there is a tenth byte, the ninth has its top bit, which then stands for the tenth's.
    let top = high & (0x7f | high >> 1) & 0xff;
    (high < 0x200).then_some(decode(low) ^ (top << 55) as i64)
}

/// The value and the length of the varint at the start of `bytes`, whose first word has no end.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn beyond_word(bytes: &[u8]) -> Option<(i64, usize)> {
    let (word, [ninth, after @ ..]) = bytes.split_first_chunk::<8>()? else { return None };
    let (length, tenth) = (9 + usize::from(ninth >> 7), after.first().unwrap_or(&0x80));
    let high = u16::from_le_bytes([*ninth, *tenth]);
    let wide = u128::from(high) << 64 | u128::from(u64::from_le_bytes(*word));
    Some((decode_wide(wide, length, 10, decode)?, length))
}

/// Eight bytes that start with a varint.
#[derive(Clone, Copy)]
pub(super) struct Word(pub(super) u64);

/// One to seven `bytes` as a big-endian two's complement number, with no branch on their count.
#[inline]
pub(crate) fn short_big_endian(bytes: &[u8]) -> Option<i64> {
    Some(Word::padded(bytes)?.0.swap_bytes() as i64 >> (64 - 8 * bytes.len()))
}

impl Word {
    /// One to seven `bytes`, padded with bytes that have their continuation bit set.
    #[inline]
    pub(super) fn padded(bytes: &[u8]) -> Option<Self> {
        // Two loads cover four bytes or more, and three cover any fewer, with no branch between.
        let last = bytes.len().checked_sub(1).filter(|&last| last < 7)?;
        let wide = select_unpredictable(last >= 3, bytes, &[0; 4]);
        let (head, tail) =
            (u32::from_le_bytes(*wide.first_chunk()?), u32::from_le_bytes(*wide.last_chunk()?));
        let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
        let word = u64::from(head)
            | u64::from(tail) << (8 * (wide.len() - 4))
            | byte(0)
            | byte(last / 2)
            | byte(last);
        Some(Self(word | u64::MAX << 8 << (8 * last)))
    }

    /// Returns the first varint's bytes, and a word whose lowest set bit is in its last byte. That
    /// word is zero if the varint does not end here. Adding one carries through every continued byte.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn split(self) -> (u64, u64) {
        let filled = self.0 | !CONTINUE;
        let carried = filled.wrapping_add(1);
        (self.0 & (filled ^ carried), carried)
    }

    /// Its length, and whether it ends within the word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn extent(self) -> (usize, bool) {
        let (_, carried) = self.split();
        (length(carried), carried != 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn length(self) -> Option<usize> {
        let (length, has_end) = self.extent();
        likely(has_end).then_some(length)
    }

    /// The length of the first two varints together, if both end within the word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn length_of_two(self) -> Option<usize> {
        let stops = !self.0 & CONTINUE;
        Some(stops & stops.wrapping_sub(1)).filter(|&later| later != 0).map(length)
    }

    /// The value and its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn long(self) -> Option<(i64, usize)> {
        Some((decode(self.split().0), self.length()?))
    }

    /// The value and its length, if the value fits an integer of `bits` bits, which is 8 or 16. It
    /// then has at most three bytes, and one test checks both its end and its range.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn narrow_int(self, bits: u32, is_signed: bool) -> Option<(i32, usize)> {
        let word = self.0 as u32;
        let (own, length) = if bits == 8 {
            (word & ((word as i8 >> 7) as u32 & 0xff00 | 0xff), 1 + (word >> 7 & 1) as usize)
        } else {
            let filled = word | 0x7f7f_7f7f;
            let carried = filled.wrapping_add(1);
            (word & (filled ^ carried), length((carried | 1 << 31).into()))
        };
        // Zigzag adds a sign bit, and each byte but the last a continuation bit.
        let width = bits + bits / 8 + u32::from(!is_signed);
        let allowed = (1 << width) - 1 - u32::from(!is_signed);
        let magnitude = own >> 1 & 0x3f | own >> 2 & 0x1fc0 | own >> 3 & 0xe000;
        let sign = if is_signed { -((own & 1) as i32) } else { 0 };
        likely(own & !allowed == 0).then_some((magnitude as i32 ^ sign, length))
    }

    /// The value and its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn int(self) -> Option<(i32, usize)> {
        // This also refuses a varint that has no end, since its last byte here has a high bit.
        let (own, carried) = self.split();
        let fifth = own >> 32;
        if !likely(fifth < 16) {
            return None;
        }
        // As in `pack_shifted`, but with constants that fit in an instruction.
        let low = own as u32;
        let pairs = (low & 0x7f7f_7f7f) + (low & 0x007f_007f);
        let magnitude = (pairs + 3 * (pairs & 0xffff)) >> 4 | (fifth as u32) << 27;
        Some((magnitude as i32 ^ -((low & 1) as i32), length(carried)))
    }
}

/// How many bytes reach to the lowest bit of `stops`.
#[inline]
fn length(stops: u64) -> usize {
    stops.trailing_zeros() as usize / 8 + 1
}

/// The low 56 bits of `raw` as eight groups of seven, without continuation bits.
#[inline]
pub(super) fn spread(raw: u64) -> u64 {
    let raw = raw & (u64::MAX >> 8);
    let quads = raw + 15 * (raw & !0x0fff_ffff);
    let pairs = quads + 3 * (quads & 0x0fff_c000_0fff_c000);
    pairs + (pairs & 0x3f80_3f80_3f80_3f80)
}
