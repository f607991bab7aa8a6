//! Zigzag varints of up to eight bytes, handled as one word.

/// The continuation bit of each byte.
pub(super) const CONTINUE: u64 = 0x8080_8080_8080_8080;

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(super) fn unzigzag(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -((raw & 1) as i64)
}

/// The varint at the low end of `word` and its length, given the word's non-empty `stops`.
#[inline]
pub(super) fn pack(word: u64, stops: u64) -> (u64, usize) {
    let groups = word & (stops ^ (stops - 1));
    let pairs = (groups & 0x007f_007f_007f_007f) | ((groups & 0x7f00_7f00_7f00_7f00) >> 1);
    let quads = (pairs & 0x0000_3fff_0000_3fff) | ((pairs & 0x3fff_0000_3fff_0000) >> 2);
    let raw = (quads & 0x0fff_ffff) | ((quads >> 32) << 28);
    (raw, stops.trailing_zeros() as usize / 8 + 1)
}

/// The low 56 bits of `raw` as eight groups of seven, without continuation bits.
#[inline]
pub(super) fn spread(raw: u64) -> u64 {
    let quads = (raw & 0x0fff_ffff) | ((raw & 0x00ff_ffff_f000_0000) << 4);
    let pairs = (quads & 0x0000_3fff_0000_3fff) | ((quads & 0x0fff_c000_0fff_c000) << 2);
    (pairs & 0x007f_007f_007f_007f) | ((pairs & 0x3f80_3f80_3f80_3f80) << 1)
}
