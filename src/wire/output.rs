//! Appends values to a buffer.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use integer_encoding::VarInt;

use super::likely;
use super::varint::{CONTINUATIONS, spread, zigzag};

/// Avro's primitive encodings, for `Vec<u8>`. None of them grows a buffer that has room.
pub(crate) trait Output {
    fn put_long(&mut self, value: i64);

    /// As `put_long`, with no branch on the size: slower for one value, faster for many of mixed sizes.
    fn put_any_long(&mut self, value: i64);

    /// Appends a length, a count or an index, which is usually one byte.
    fn put_length(&mut self, length: usize);

    /// Appends a string or bytes, with the length.
    fn put_bytes(&mut self, bytes: &[u8]);

    /// Appends `prefix`, if there is one, and the first `length` of `bytes`. If the buffer lacks
    /// room for all of `bytes`, it returns `false` and does not grow.
    fn try_put<const N: usize>(
        &mut self,
        prefix: Option<u8>,
        bytes: [u8; N],
        length: usize,
    ) -> bool;

    /// Replaces `range` with the encoding of `length`.
    fn splice_length(&mut self, range: std::ops::Range<usize>, length: usize);
}

impl Output for Vec<u8> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_long(&mut self, value: i64) {
        let raw = zigzag(value);
        let start = self.len();
        let Some(room) =
            self.spare_capacity_mut().first_chunk_mut::<8>().filter(|_| raw >> 56 == 0)
        else {
            return put_wide(self, value);
        };
        let groups = spread(raw);
        let more = (groups | 1).ilog2() as usize / 8;
        *room = (groups | CONTINUATIONS[more]).to_le_bytes().map(MaybeUninit::new);
        // SAFETY: the eight bytes after `start` were just written, and `more` is below eight.
        unsafe { self.set_len(start + more + 1) };
    }

    #[inline]
    fn put_any_long(&mut self, value: i64) {
        let start = self.len();
        let Some(room) = self.spare_capacity_mut().first_chunk_mut::<16>() else {
            return put_into_little_room(self, value);
        };
        let (bytes, length) = long_varint(value);
        *room = bytes.map(MaybeUninit::new);
        // SAFETY: the sixteen bytes after `start` were just written, and `length` is at most ten.
        unsafe { self.set_len(start + length) };
    }

    #[inline]
    fn put_length(&mut self, length: usize) {
        if length < 64 {
            self.push(length as u8 * 2);
        } else {
            put_long_outlined(self, length as i64);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_bytes(&mut self, bytes: &[u8]) {
        let (start, length) = (self.len(), bytes.len());
        let room = self.spare_capacity_mut();
        let (true, [prefix, room @ ..]) =
            (likely((4..=32).contains(&length)) && likely(room.len() > length.max(16)), room)
        else {
            return put_any_bytes(self, bytes);
        };
        prefix.write(length as u8 * 2);
        // `memcpy` branches on the length, which the predictor cannot guess for short text. Two wide
        // moves copy sixteen bytes or more, or else filler. Four narrow ones then copy any fewer.
        let wide = select_unpredictable(length >= 16, bytes, &[0; 16]);
        let (last, middle) = (length - 4, length / 8 * 4);
        let mut copy = |from: &[u8], at: usize, size: usize| {
            debug_assert!(at + size <= from.len());
            // SAFETY: each piece below lies within its source, which is no longer than `room`.
            unsafe {
                from.as_ptr().add(at).copy_to_nonoverlapping(room.as_mut_ptr().add(at).cast(), size)
            }
        };
        copy(wide, 0, 16);
        copy(wide, wide.len() - 16, 16);
        copy(bytes, 0, 4);
        copy(bytes, middle, 4);
        copy(bytes, last - middle, 4);
        copy(bytes, last, 4);
        // SAFETY: the prefix and all `length` bytes after it were just written.
        unsafe { self.set_len(start + 1 + length) };
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_put<const N: usize>(
        &mut self,
        prefix: Option<u8>,
        bytes: [u8; N],
        length: usize,
    ) -> bool {
        let (start, offset) = (self.len(), usize::from(prefix.is_some()));
        if self.capacity() - start < offset + N || length > N {
            return false;
        }
        // SAFETY: there is room for the prefix and all `N` bytes, and the new length covers only
        // what is written here.
        unsafe {
            let end = self.as_mut_ptr().add(start);
            if let Some(prefix) = prefix {
                end.write(prefix);
            }
            end.add(offset).cast::<[u8; N]>().write(bytes);
            self.set_len(start + offset + length);
        }
        true
    }

    #[inline]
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

/// The varint of `value`, and its length. It has no branches.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn long_varint(value: i64) -> ([u8; 16], usize) {
    let raw = zigzag(value);
    // Divides by seven, for any number below 64.
    let more = ((raw | 1).ilog2() as usize * 37) >> 8;
    let low = spread(raw) | CONTINUATIONS[more];
    // The top bit of the ninth byte is both the value's last bit and the sign of a tenth.
    let high = raw >> 56 | 0x100;
    ((u128::from(high) << 64 | u128::from(low)).to_le_bytes(), more + 1)
}

/// The varint of an integer of at most 16 bits, signed or not, and its length. It has no branches.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn short_varint(value: i32) -> ([u8; 4], usize) {
    /// For each value of the bits above the lowest seven: the varint without those seven, and its
    /// length in the fourth byte.
    static HIGH_PARTS: [u32; 1024] = {
        let (mut parts, mut high) = ([1 << 24; 1024], 1);
        while high < 1024 {
            parts[high as usize] = match high {
                ..0x80 => 2 << 24 | high << 8 | 0x80,
                _ => 3 << 24 | (high >> 7) << 16 | (high & 0x7f) << 8 | 0x8080,
            };
            high += 1;
        }
        parts
    };
    let raw = ((value << 1) ^ (value >> 31)) as u32;
    debug_assert!(raw < 1 << 17);
    let word = raw & 0x7f | HIGH_PARTS[(raw >> 7) as usize % 1024];
    (word.to_le_bytes(), (word >> 24 & 3) as usize)
}

/// [`Output::put_bytes`] for the lengths that it does not handle inline.
#[inline(never)]
fn put_any_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    if let (&[first, ..], length @ ..4) = (bytes, bytes.len())
        && out.try_put(
            Some(length as u8 * 2),
            [first, bytes[length / 2], bytes[length - 1]],
            length,
        )
    {
        return;
    }
    put_bytes_by_memcpy(out, bytes);
}

#[inline(never)]
fn put_bytes_by_memcpy(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_length(bytes.len());
    out.extend_from_slice(bytes);
}

#[cold]
#[inline(never)]
fn put_wide(out: &mut Vec<u8>, value: i64) {
    out.put_any_long(value);
}

#[cold]
#[inline(never)]
fn put_into_little_room(out: &mut Vec<u8>, value: i64) {
    let mut encoded = [0; 10];
    let size = value.encode_var(&mut encoded);
    out.extend_from_slice(&encoded[..size]);
}

/// [`Output::put_long`] as a call, where inlining it would cost too much code.
#[inline(never)]
pub(crate) fn put_long_outlined(out: &mut Vec<u8>, value: i64) {
    out.put_long(value);
}

/// Appends the first `count` of `values`, with one copy of fixed size. If `items` lacks room for all
/// of `values`, it returns `None` and does not grow.
#[cfg(feature = "columns")]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn try_extend<T: Copy, const N: usize>(
    items: &mut Vec<T>,
    values: [T; N],
    count: usize,
) -> Option<()> {
    let start = items.len();
    if !likely(start + N <= items.capacity() && count <= N) {
        return None;
    }
    // SAFETY: there is room for all `N` values, and the new length covers only what is written here.
    unsafe {
        items.as_mut_ptr().add(start).cast::<[T; N]>().write(values);
        items.set_len(start + count);
    }
    Some(())
}
