//! Zigzag varints of up to eight bytes, handled as one word.

/// The continuation bit of each byte.
pub(super) const CONTINUE: u64 = 0x8080_8080_8080_8080;

/// For each length of a varint, the bits that it has.
pub(super) const MASKS: [u128; 11] = {
    let (mut masks, mut length) = ([0; 11], 1);
    while length < masks.len() {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(super) fn unzigzag(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -((raw & 1) as i64)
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

/// The value of the varint in the first `length` bytes of `wide`, unless it is too large.
#[inline]
pub(super) fn decode_wide(wide: u128, length: usize) -> Option<i64> {
    let own = wide & MASKS.get(length)?;
    let (low, high) = (own as u64, (own >> 64) as u64);
    let top = (high & 0x7f) | (high >> 8 << 7);
    (high < 0x200).then_some(decode(low) ^ (top << 55) as i64)
}

/// `word` up to and including the first of its `stops`.
#[inline]
pub(super) fn first(word: u64, stops: u64) -> u64 {
    word & (stops ^ stops.wrapping_sub(1))
}

/// How many bytes reach to the first of `stops`.
#[inline]
pub(super) fn length(stops: u64) -> usize {
    stops.trailing_zeros() as usize / 8 + 1
}

/// The low 56 bits of `raw` as eight groups of seven, without continuation bits.
#[inline]
pub(super) fn spread(raw: u64) -> u64 {
    let quads = (raw & 0x0fff_ffff) | ((raw & 0x00ff_ffff_f000_0000) << 4);
    let pairs = (quads & 0x0000_3fff_0000_3fff) | ((quads & 0x0fff_c000_0fff_c000) << 2);
    (pairs & 0x007f_007f_007f_007f) | ((pairs & 0x3f80_3f80_3f80_3f80) << 1)
}
