//! Borrowed columns, as a binding describes them to the encoder.

use std::borrow::Cow;
use std::ops::Range;

/// A column to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnView<'a> {
    /// Its name within a struct or a union.
    pub name: &'a str,
    /// What errors call its type.
    pub type_name: &'a dyn TypeName,
    /// Which values are present. `None` if all are.
    pub validity: Option<Bits<'a>>,
    /// The values. Those in the places of nulls may be anything.
    pub values: Values<'a>,
}

/// Anything that prints as the name of a type.
pub trait TypeName: std::fmt::Display + std::fmt::Debug + Sync {}

impl<T: std::fmt::Display + std::fmt::Debug + Sync> TypeName for T {}

impl<'a> ColumnView<'a> {
    /// A column of these parts. Encoding panics if its buffers are shorter than its rows need.
    pub fn new(
        name: &'a str,
        type_name: &'a dyn TypeName,
        validity: Option<Bits<'a>>,
        values: Values<'a>,
    ) -> Self {
        Self { name, type_name, validity, values }
    }
}

/// A bitmap, lowest bit first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Bits<'a> {
    /// The bitmap that starts `offset` bits into `bytes`.
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }

    #[inline]
    pub(super) fn get(self, index: usize) -> bool {
        let bit = self.offset + index;
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }

    /// The bits of `range`, as a byte of 0 or 1 each.
    pub(super) fn to_bytes(self, range: Range<usize>) -> Vec<u8> {
        /// The bits of each byte.
        static SPREAD: [[u8; 8]; 256] = {
            let (mut table, mut index) = ([[0; 8]; 256], 0);
            while index < 256 * 8 {
                table[index / 8][index % 8] = ((index / 8) >> (index % 8) & 1) as u8;
                index += 1;
            }
            table
        };
        let (start, end) = (self.offset + range.start, self.offset + range.end);
        let whole = self.bytes[start / 8..end.div_ceil(8)].iter();
        let mut bytes =
            Vec::from_iter(whole.map(|&byte| SPREAD[usize::from(byte)])).into_flattened();
        bytes.drain(..start % 8);
        bytes.truncate(range.len());
        bytes
    }
}

/// Where each string or list lies within its content.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Offsets<'a> {
    /// Each value reaches from its offset to the next.
    Small(&'a [i32]),
    /// As `Small`.
    Large(&'a [i64]),
    /// Each value has this length.
    Fixed(usize),
    /// Each value has a range of its own.
    Ranges(Vec<Range<usize>>),
}

impl Offsets<'_> {
    #[inline]
    pub(super) fn get(&self, index: usize) -> Range<usize> {
        match self {
            Self::Small(offsets) => offsets[index] as usize..offsets[index + 1] as usize,
            Self::Large(offsets) => offsets[index] as usize..offsets[index + 1] as usize,
            Self::Fixed(length) => index * length..(index + 1) * length,
            Self::Ranges(ranges) => ranges[index].clone(),
        }
    }
}

/// What a count of time measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeKind {
    /// A day.
    Date,
    /// A time of day.
    Time,
    /// An instant.
    Timestamp,
    /// A date and a time with no zone.
    LocalTimestamp,
}

/// The values of a [`ColumnView`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values<'a> {
    /// Only nulls.
    Null,
    /// Booleans.
    Boolean(Bits<'a>),
    /// Integers of up to 32 bits.
    Int(Cow<'a, [i32]>),
    /// Integers of up to 64 bits.
    Long(Cow<'a, [i64]>),
    /// Unsigned integers of 64 bits.
    Unsigned(&'a [u64]),
    /// Floats of up to 32 bits.
    Float(Cow<'a, [f32]>),
    /// Floats of 64 bits.
    Double(&'a [f64]),
    /// Byte strings within one buffer.
    Binary(Offsets<'a>, &'a [u8]),
    /// Byte strings that lie anywhere.
    Slices(Vec<&'a [u8]>),
    /// `Binary` or `Slices` that the binding knows to be UTF-8.
    Text(Box<Values<'a>>),
    /// `Int` or `Long` counts of a unit, and the nanoseconds in that unit.
    Time(Box<Values<'a>>, TimeKind, i64),
    /// Unscaled decimals, and their scale.
    Decimal128(Cow<'a, [i128]>, i32),
    /// Unscaled decimals in big-endian two's complement, and their scale.
    Decimal256(Vec<[u8; 32]>, i32),
    /// Months, days and nanoseconds.
    Interval(Vec<(i32, i32, i64)>),
    /// Lists, and their items. A map is a list of structs of key and value.
    List(Offsets<'a>, Box<ColumnView<'a>>),
    /// The members of a struct.
    Struct(Vec<ColumnView<'a>>),
    /// For each value its index within another column, that column, and its length.
    Dictionary(Cow<'a, [i32]>, Box<ColumnView<'a>>, usize),
    /// For each value the position of its child and its index within it, and the children.
    Union(Vec<(u8, usize)>, Vec<ColumnView<'a>>),
}

impl Values<'_> {
    /// The byte string at `index`.
    #[inline]
    pub(super) fn bytes(&self, index: usize) -> &[u8] {
        let values = if let Self::Text(values) = self { values } else { self };
        match values {
            Self::Binary(offsets, content) => &content[offsets.get(index)],
            Self::Slices(slices) => slices[index],
            _ => &[],
        }
    }
}
