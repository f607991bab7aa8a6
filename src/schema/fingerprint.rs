//! CRC-64-AVRO, the Rabin fingerprint of the specification.

/// Both the polynomial and the fingerprint of no bytes.
const EMPTY: u64 = 0xc15d_213a_a4d7_a795;

static TABLE: [u64; 256] = {
    let mut table = [0; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let remainder = if step % 8 == 0 { step as u64 / 8 } else { table[step / 8] };
        table[step / 8] = (remainder >> 1) ^ if remainder & 1 == 1 { EMPTY } else { 0 };
        step += 1;
    }
    table
};

pub(crate) fn rabin(text: &str) -> u64 {
    text.bytes().fold(EMPTY, |sum, byte| (sum >> 8) ^ TABLE[usize::from(sum as u8 ^ byte)])
}
