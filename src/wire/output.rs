//! Appends values to a buffer.

use integer_encoding::VarInt;

use super::varint::{CONTINUE, spread, zigzag};

/// Avro's primitive encodings, for `Vec<u8>`. None of them grows a buffer that has room.
pub(crate) trait Output {
    fn put_long(&mut self, value: i64);

    /// Appends a length, a count or an index, which is usually one byte.
    fn put_length(&mut self, length: usize);

    /// Appends a string or bytes, with the length.
    fn put_bytes(&mut self, bytes: &[u8]);

    /// Replaces `range` with the encoding of `length`.
    fn splice_length(&mut self, range: std::ops::Range<usize>, length: usize);
}

impl Output for Vec<u8> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_long(&mut self, value: i64) {
        let raw = zigzag(value);
        let start = self.len();
        if raw >> 56 != 0 || self.capacity() - start < 8 {
            return put_bytewise(self, value);
        }
        let groups = spread(raw);
        let top_bit = (groups | 1).ilog2();
        let word = groups | (CONTINUE & ((1 << top_bit) - 1));
        self.extend_from_slice(&word.to_le_bytes());
        self.truncate(start + top_bit as usize / 8 + 1);
    }

    #[inline]
    fn put_length(&mut self, length: usize) {
        if length < 64 {
            self.push(length as u8 * 2);
        } else {
            put_bytewise(self, length as i64);
        }
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_length(bytes.len());
        self.extend_from_slice(bytes);
    }

    fn splice_length(&mut self, range: std::ops::Range<usize>, length: usize) {
        if length < 64 && range.len() == 1 {
            self[range.start] = length as u8 * 2;
            return;
        }
        let mut encoded = [0; 10];
        let size = (length as i64).encode_var(&mut encoded);
        self.splice(range, encoded[..size].iter().copied());
    }
}

#[inline(never)]
fn put_bytewise(out: &mut Vec<u8>, value: i64) {
    let mut encoded = [0; 10];
    let size = value.encode_var(&mut encoded);
    out.extend_from_slice(&encoded[..size]);
}
