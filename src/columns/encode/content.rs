//! The values of one column for a chunk of rows, and the loop that encodes each kind.

use std::ops::Range;

use super::slots::{Encoded, Target, append_copies, copy, copy_size, put, with_copy_size};
use super::steps::Plain;
use crate::logical::{Length, small_decimal, uuid};
use crate::wire::{Cpu, prefetch_ahead};

/// The values that one step has for a chunk, with what is needed to bound their size.
pub(super) enum Content<'a> {
    /// The same bytes for each row.
    Constant(&'a [u8]),
    /// The same byte for each row: the index of a branch.
    Index(u8),
    /// One byte for each row: booleans, or the indexes of symbols.
    Bytes(Vec<u8>),
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
    /// Unscaled decimals that are within their precision.
    Decimals(&'a [i128], Length),
    /// UUIDs that are written as text.
    Uuids(&'a [[u8; 16]]),
    /// Values of one size, and that size.
    Fixed(&'a [u8], usize),
    /// The offsets of strings, their content, and the length of the longest.
    Strings(&'a [i32], &'a [u8], usize),
    /// The offsets of lists, their items, and the size of the largest list.
    Lists(&'a [i32], Encoded, usize),
    /// Values that are encoded already, and the size of the largest.
    Encoded(Encoded, usize),
}

impl<'a> Content<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn plain(plain: Plain<'a>, rows: Range<usize>) -> Option<Self> {
        Some(match plain {
            Plain::Boolean(bits) => Self::Bytes(bits.to_bytes(rows)),
            Plain::Int(numbers) => Self::Ints(chunk(numbers, rows)),
            Plain::Long(numbers) => Self::Longs(chunk(numbers, rows)),
            Plain::Float(numbers) => Self::Floats(chunk(numbers, rows)),
            Plain::Double(numbers) => Self::Doubles(chunk(numbers, rows)),
            Plain::Fixed(content, size) => Self::Fixed(&content[rows.start * size..], size),
            Plain::Bytes(offsets, content) => {
                let offsets = chunk(offsets, rows.start..rows.end + 1);
                chunk(content, offsets[0] as usize..offsets[rows.len()] as usize);
                let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| end - start);
                Self::Strings(offsets, content, lengths.fold(0, i32::max) as usize)
            }
            Plain::AnyBytes(_) => return None,
        })
    }

    pub(super) fn encoded(values: Encoded) -> Self {
        let sizes = values.offsets[1..].iter().zip(&values.offsets).map(|(end, start)| end - start);
        let largest = sizes.fold(0, u32::max);
        Self::Encoded(values, largest as usize)
    }

    /// The most bytes that a value adds, and the most that writing it touches.
    pub(super) fn sizes(&self) -> (usize, usize) {
        /// The most bytes in the length of a string, or in the count of a list.
        const COUNT: usize = 5;
        match *self {
            Self::Constant(datum) => (datum.len(), datum.len()),
            Self::Index(_) | Self::Bytes(_) => (1, 1),
            Self::Ints(_) => (5, 8),
            Self::Longs(_) => (10, 16),
            Self::Floats(_) => (4, 4),
            Self::Doubles(_) => (8, 8),
            Self::Decimals(..) => (17, 17),
            Self::Uuids(_) => (37, 37),
            Self::Fixed(_, size) | Self::Encoded(_, size) => (size, copy_size(size)),
            Self::Strings(.., longest @ ..64) => (1 + longest, 1 + copy_size(longest)),
            Self::Strings(.., longest) => (COUNT + longest, COUNT + longest),
            Self::Lists(.., size) => (COUNT + size + 1, COUNT + copy_size(size) + 1),
        }
    }

    pub(super) fn write(&self, cpu: impl Cpu, target: &mut impl Target) {
        match *self {
            Self::Constant(datum) => {
                append_copies(cpu, target, datum, std::iter::repeat(0..datum.len()), datum.len());
            }
            Self::Index(byte) => {
                target.append(cpu, 0.., move |out, at, _: usize| put(out, at, ([byte], 1)))
            }
            Self::Bytes(ref bytes) => {
                target.append(cpu, bytes.iter(), |out, at, &byte| put(out, at, ([byte], 1)))
            }
            Self::Ints(numbers) => target
                .append(cpu, numbers.iter(), move |out, at, &n| put(out, at, cpu.encode_int(n))),
            Self::Longs(numbers) => target
                .append(cpu, numbers.iter(), move |out, at, &n| put(out, at, cpu.encode_long(n))),
            Self::Floats(numbers) => {
                target.append(cpu, numbers.iter(), |out, at, n| put(out, at, (n.to_le_bytes(), 4)))
            }
            Self::Doubles(numbers) => {
                target.append(cpu, numbers.iter(), |out, at, n| put(out, at, (n.to_le_bytes(), 8)))
            }
            Self::Decimals(numbers, Length::Prefixed) => {
                target.append(cpu, numbers.iter(), |out, at, &n| {
                    let (digits, length) = small_decimal(n);
                    out[at] = 2 * length as u8;
                    put(out, at + 1, (digits, length))
                });
            }
            Self::Decimals(numbers, Length::Fixed(size)) => {
                target.append(cpu, numbers.iter(), move |out, at, &n| {
                    put(out, at, ((n << (128 - 8 * size)).to_be_bytes(), size))
                });
            }
            Self::Uuids(uuids) => target.append(cpu, uuids.iter(), |out, at, bytes| {
                let start = put(out, at, ([2 * 36], 1));
                let end = put(out, start, ([b'-'; 36], 36));
                uuid::fill_digits(&mut out[start..end], bytes);
                end
            }),
            Self::Fixed(content, size) => {
                let ranges = (0..).map(|row| row * size..(row + 1) * size);
                append_copies(cpu, target, content, ranges, size);
            }
            Self::Strings(offsets, content, longest) => with_copy_size!(longest, size => {
                target.append(cpu, ranges(offsets), move |out, at, range| {
                    let length = range.end - range.start;
                    let at = match size() {
                        ..64 => put(out, at, ([2 * length as u8], 1)),
                        _ => put(out, at, cpu.encode_int(length as i32)),
                    };
                    copy(out, at, content, range, size())
                });
            }),
            Self::Lists(offsets, ref items, largest) => with_copy_size!(largest, size => {
                let (first, starts, items) = (offsets[0] as usize, &items.offsets[..], &items.bytes[..]);
                // Each list is one block and a zero, or only the zero if it is empty.
                target.append(cpu, ranges(offsets), move |out, at, list| {
                    let at = match list.end - list.start {
                        count @ ..64 => put(out, at, ([2 * count as u8], 1)),
                        count => put(out, at, cpu.encode_int(count as i32)),
                    };
                    let range = starts[list.start - first] as usize..starts[list.end - first] as usize;
                    let at = copy(out, at, items, range, size());
                    put(out, at, ([0], usize::from(list.start != list.end)))
                });
            }),
            Self::Encoded(Encoded { ref bytes, ref offsets }, largest) => {
                let ends = offsets.iter().zip(&offsets[1..]);
                let ranges = ends.map(|(&start, &end)| start as usize..end as usize);
                append_copies(cpu, target, bytes, ranges, largest);
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ranges(offsets: &[i32]) -> impl Iterator<Item = Range<usize>> {
    let ends = offsets.iter().zip(&offsets[1..]);
    ends.map(|(&start, &end)| start as u32 as usize..end as u32 as usize)
}

/// `range` of `values`. It also starts to load the next chunk's, because the processor does not
/// follow so many columns by itself.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn chunk<T>(values: &[T], range: Range<usize>) -> &[T] {
    let chunk = &values[range];
    prefetch_ahead(chunk, size_of_val(chunk));
    chunk
}
