//! The buffers that the [fast path](super::by_column) encodes a chunk of rows into.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::wire::{Cpu, Output};

/// Values of up to so many bytes are copied as one block of this size, which takes no branch.
pub(super) const BLOCK: usize = 32;

/// Values of up to so many bytes are all copied with the length of the longest, so that `memcpy`
/// always takes the same branches.
const MAX_UNIFORM_COPY: usize = 256;

/// How many bytes a copy writes at most, where the longest value has `longest`.
pub(super) fn copy_size(longest: usize) -> usize {
    longest.max(BLOCK)
}

/// The buffers of earlier chunks. Reusing them saves allocating and clearing memory.
#[derive(Default)]
pub(super) struct Pool(Vec<Encoded>);

impl Pool {
    /// Buffers for `count` values in `size` bytes, with arbitrary content.
    pub(super) fn take(&mut self, count: usize, size: usize) -> Encoded {
        let mut buffers = self.0.pop().unwrap_or_default();
        if buffers.bytes.len() < size + MAX_UNIFORM_COPY {
            buffers.bytes.resize(size + MAX_UNIFORM_COPY, 0);
        }
        buffers.offsets.resize(count + 1, 0);
        buffers
    }

    pub(super) fn give_back(&mut self, buffers: Encoded) {
        self.0.push(buffers);
    }
}

/// Encoded values, one after another.
#[derive(Default)]
pub(super) struct Encoded {
    /// The values, and then spare bytes.
    pub(super) bytes: Vec<u8>,
    /// Zero, and then where each value ends.
    pub(super) offsets: Vec<u32>,
}

/// Which values of a union with null are present.
pub(super) struct Nulls {
    /// 1 for a value and 0 for a null.
    pub(super) flags: Vec<u8>,
    /// The encoded index of the branch that is not null.
    pub(super) some_byte: u8,
}

/// Where the values of a column go.
pub(super) trait Target {
    /// Appends one value for each row. `write` gets the buffer and the position, and returns the
    /// end of the value. It may overwrite bytes after that.
    fn append<T>(
        &mut self,
        cpu: impl Cpu,
        values: impl Iterator<Item = T>,
        write: impl Fn(&mut [u8], usize, T) -> usize,
    );
}

impl Target for Encoded {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append<T>(
        &mut self,
        cpu: impl Cpu,
        values: impl Iterator<Item = T>,
        write: impl Fn(&mut [u8], usize, T) -> usize,
    ) {
        let (bytes, ends) = (&mut self.bytes[..], &mut self.offsets[1..]);
        cpu.run(
            #[inline(always)]
            move || {
                let mut at = 0;
                for (end, value) in ends.iter_mut().zip(values) {
                    at = write(bytes, at, value);
                    *end = at as u32;
                }
            },
        );
    }
}

/// Rows that are being encoded, each at a multiple of `width`.
pub(super) struct Slots {
    /// Its offsets say where each row ends so far.
    buffers: Encoded,
    width: usize,
}

impl Target for Slots {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append<T>(
        &mut self,
        cpu: impl Cpu,
        values: impl Iterator<Item = T>,
        write: impl Fn(&mut [u8], usize, T) -> usize,
    ) {
        let (bytes, ends) = (&mut self.buffers.bytes[..], &mut self.buffers.offsets[1..]);
        cpu.run(
            #[inline(always)]
            move || {
                for (end, value) in ends.iter_mut().zip(values) {
                    *end = write(bytes, *end as usize, value) as u32;
                }
            },
        );
    }
}

/// Writes each value as a union with null.
pub(super) struct Nullable<'a>(pub(super) &'a mut Slots, pub(super) &'a Nulls);

impl Target for Nullable<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append<T>(
        &mut self,
        cpu: impl Cpu,
        values: impl Iterator<Item = T>,
        write: impl Fn(&mut [u8], usize, T) -> usize,
    ) {
        let null_byte = 2 - self.1.some_byte;
        self.0.append(
            cpu,
            self.1.flags.iter().zip(values),
            #[inline(always)]
            move |bytes, at, (&flag, value)| {
                // Writing the value and then dropping it avoids a branch that cannot be predicted.
                let end = write(bytes, at + 1, value);
                bytes[at] = null_byte ^ (2 * flag);
                select_unpredictable(flag != 0, end, at + 1)
            },
        );
    }
}

impl Slots {
    /// `count` empty slots.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(count: usize, width: usize, pool: &mut Pool) -> Self {
        let mut buffers = pool.take(count, count * width);
        for (end, index) in buffers.offsets[1..].iter_mut().zip(0u32..) {
            *end = index * width as u32;
        }
        Self { buffers, width }
    }

    pub(super) fn give_back(self, pool: &mut Pool) {
        pool.give_back(self.buffers);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let (ends, width) = (self.buffers.offsets[1..].iter().enumerate(), self.width);
        ends.map(move |(index, &end)| index * width..end as usize)
    }

    /// The bytes of each row.
    pub(super) fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.ranges().map(|range| &self.buffers.bytes[range])
    }

    /// The size of all rows together, and of the longest.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn sizes(&self) -> (usize, usize) {
        let (mut total, mut longest, mut start) = (0, 0, 0);
        for &end in &self.buffers.offsets[1..] {
            (total, longest) = (total + (end - start), u32::max(longest, end - start));
            start += self.width as u32;
        }
        (total as usize, longest as usize)
    }

    /// Copies the rows together.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn join(self, cpu: impl Cpu, pool: &mut Pool) -> Encoded {
        let (total, longest) = self.sizes();
        let mut joined = pool.take(self.buffers.offsets.len() - 1, total);
        append_copies(cpu, &mut joined, &self.buffers.bytes, self.ranges(), longest);
        self.give_back(pool);
        joined
    }

    /// Appends rows to `out` until one takes it to `length` or more. Returns how many it appended,
    /// and where the last of them starts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn append_to(&self, out: &mut Vec<u8>, length: usize) -> (usize, usize) {
        let (total, longest) = self.sizes();
        out.reserve(total + MAX_UNIFORM_COPY);
        match longest {
            ..=BLOCK => self.append_blocks::<BLOCK>(out, length),
            33..=64 => self.append_blocks::<64>(out, length),
            65..=128 => self.append_blocks::<128>(out, length),
            _ => self.append_blocks::<MAX_UNIFORM_COPY>(out, length),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append_blocks<const N: usize>(&self, out: &mut Vec<u8>, length: usize) -> (usize, usize) {
        let (bytes, mut count, mut last_start) = (&self.buffers.bytes[..], 0, out.len());
        for row in self.ranges() {
            (count, last_start) = (count + 1, out.len());
            let block = bytes[row.start..].first_chunk::<N>();
            if !block.is_some_and(|block| out.try_put(None, *block, row.end - row.start)) {
                out.extend_from_slice(&bytes[row]);
            }
            if out.len() >= length {
                break;
            }
        }
        (count, last_start)
    }
}

/// Writes all of `value` at `at`, and returns where its first `length` bytes end.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn put<const N: usize>(
    bytes: &mut [u8],
    at: usize,
    (value, length): ([u8; N], usize),
) -> usize {
    bytes[at..at + N].copy_from_slice(&value);
    at + length
}

/// Copies `range` of `source` to `at`, and returns where it ends. `size` is the [`copy_size`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn copy(
    bytes: &mut [u8],
    at: usize,
    source: &[u8],
    range: Range<usize>,
    size: usize,
) -> usize {
    let end = at + (range.end - range.start);
    match source.get(range.start..range.start + size) {
        Some(block) if size <= MAX_UNIFORM_COPY => bytes[at..at + size].copy_from_slice(block),
        _ => copy_exactly(&mut bytes[at..end], &source[range]),
    }
    end
}

#[cold]
#[inline(never)]
fn copy_exactly(target: &mut [u8], source: &[u8]) {
    target.copy_from_slice(source);
}

/// Evaluates `$body` with `$size` as the [`copy_size`] for `$longest`. The commonest size is a
/// constant, so that its copies are inlined.
macro_rules! with_copy_size {
    ($longest:expr, $size:ident => $body:expr) => {
        match $crate::columns::encode::slots::copy_size($longest) {
            $crate::columns::encode::slots::BLOCK => {
                let $size = || $crate::columns::encode::slots::BLOCK;
                $body
            }
            size => {
                let $size = move || size;
                $body
            }
        }
    };
}
pub(super) use with_copy_size;

/// Appends a range of `source` for each row. None is longer than `longest`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn append_copies(
    cpu: impl Cpu,
    target: &mut impl Target,
    source: &[u8],
    ranges: impl Iterator<Item = Range<usize>>,
    longest: usize,
) {
    with_copy_size!(longest, size => target.append(
        cpu,
        ranges,
        #[inline(always)]
        move |bytes, at, range| copy(bytes, at, source, range, size()),
    ));
}
