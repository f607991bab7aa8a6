//! Reads values for column buffers, with no branch on a string's length, on the count of a short
//! array or on whether a value is null, since no predictor can guess those.
//!
//! Nothing here calls a function or grows a buffer. Each reader declines what is not common.
#![deny(unsafe_code)]

use std::hint::select_unpredictable;

use super::numbers::Varint;
use super::simd::all_high_bits;
use super::varint::{CONTINUATIONS, CONTINUE, Word};
use super::{Cpu, Cursor, Input, ScalarGroup, likely, try_extend};

/// A string of up to so many bytes is copied as one block of this size.
const SHORT_STRING: usize = 32;
/// And one of up to so many as one of this size.
pub(crate) const MEDIUM_STRING: usize = 128;

/// The size of a [`Window`].
pub(crate) const WINDOW: usize = SHORT_STRING + 2;

/// How many bits of a word the varint of a `T` may use, if it is to fit and to end in the word.
const fn word_bits<T: Varint>() -> u32 {
    if T::LONGEST == 5 { 36 } else { 63 }
}

/// The length that nearly all varints of a column have, as those of timestamps do.
///
/// The position of the next value then comes from a predicted branch, and the processor need not
/// wait for this one's bytes. That shortens the chain of loads that limits the speed of a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UsualLength {
    length: u8,
    /// The bits of so many bytes.
    mask: u64,
    /// The bits that tell whether a varint has this length and fits its type, and their values.
    tested: u64,
    expected: u64,
}

impl UsualLength {
    /// One that no varint has.
    pub(crate) const NONE: Self = Self { length: 0, mask: 0, tested: 0, expected: 1 };

    /// From the last values of a column.
    pub(crate) fn of<T: Varint>(values: &[T]) -> Self {
        const SAMPLE: usize = 32;
        let Some(sample) = values.last_chunk::<SAMPLE>() else { return Self::NONE };
        let mut counts = [0; 11];
        sample.iter().for_each(|&value| counts[super::output::long_varint(value.into()).1] += 1);
        let Some(length) = counts[..=8].iter().position(|&count| count >= SAMPLE - 1) else {
            return Self::NONE;
        };
        let mask = u64::MAX >> (64 - 8 * length);
        let tested = mask & (CONTINUE | u64::MAX << word_bits::<T>());
        Self { length: length as u8, mask, tested, expected: CONTINUATIONS[length - 1] }
    }
}

impl Default for UsualLength {
    fn default() -> Self {
        Self::NONE
    }
}

/// The next bytes of the input, which are enough for any scalar and for a short string.
///
/// Its methods return a value and how many bytes it takes. `some_byte` is the encoded index of the
/// branch that is not null. A null reads as zero.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    bytes: &'a [u8; WINDOW],
    /// The same bytes, and all the input after them.
    rest: &'a [u8],
}

impl<'a> Window<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn array<const N: usize>(self, at: usize) -> [u8; N] {
        *self.bytes[at..].first_chunk().expect("the array lies within the window")
    }

    /// A count, a length or an index of one byte. Any other gives 64 or more.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn small_count(self, at: usize) -> usize {
        self.bytes[at].rotate_right(1).into()
    }

    /// Whether a value follows the index of a union with null.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_some(self, some_byte: u8) -> Option<bool> {
        likely(self.bytes[0] & !2 == 0).then_some(self.bytes[0] == some_byte)
    }

    /// The varint at `at`, whose first eight bytes are given as `word`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn any_varint<T: Varint>(self, cpu: impl Cpu, at: usize, word: u64) -> Option<(T, usize)> {
        // A varint that does not end in the word has the word's top bit.
        let (own, (length, _)) = (Word(word).split().0, Word(word).extent());
        if likely(own >> word_bits::<T>() == 0) {
            return Some((T::narrow(cpu.decode(own)), length));
        }
        let (number, length) =
            super::varint::beyond_word(&self.array::<10>(at)).filter(|_| T::LONGEST == 10)?;
        Some((T::narrow(number), length))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn varint<T: Varint>(
        self,
        cpu: impl Cpu,
        usual: &UsualLength,
    ) -> Option<(T, usize)> {
        let word = u64::from_le_bytes(self.array(0));
        if word & usual.tested == usual.expected {
            return Some((
                T::narrow(cpu.decode(word & usual.mask)),
                usize::from(usual.length % 16),
            ));
        }
        self.any_varint(cpu, 0, word)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn optional_varint<T: Varint>(
        self,
        cpu: impl Cpu,
        is_some: bool,
    ) -> Option<(T, usize)> {
        let word = select_unpredictable(is_some, u64::from_le_bytes(self.array(1)), 0);
        let (number, length) = self.any_varint(cpu, 1, word)?;
        // The zero that stands for a null has a length of one, as its index does.
        Some((number, length + usize::from(is_some)))
    }

    /// A union of null and a value of `size` bytes, which are the low bytes of the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn optional_word(self, is_some: bool, size: usize) -> (u64, usize) {
        let word = select_unpredictable(is_some, u64::from_le_bytes(self.array(1)), 0);
        (word, 1 + size * usize::from(is_some))
    }

    /// Appends the content of the `string` or `bytes` at `at` to `out`, unchecked, or nothing unless
    /// `is_some`. Returns how many bytes it takes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn copy_bytes(self, at: usize, is_some: bool, out: &mut Vec<u8>) -> Option<usize> {
        let length = select_unpredictable(is_some, self.small_count(at), 0);
        if likely(length <= SHORT_STRING) {
            try_extend(out, self.array::<SHORT_STRING>(at + 1), length)?;
            return Some(usize::from(is_some) + length);
        }
        let (length, prefix) = Word(u64::from_le_bytes(self.array(at))).narrow_int(8, false)?;
        let block = self.rest.get(at + prefix..)?.first_chunk::<MEDIUM_STRING>()?;
        try_extend(out, *block, length as usize).map(|()| prefix + length as usize)
    }

    /// Appends the items of an array of varints to `out`, still encoded and unchecked, if it is one
    /// block within 64 bytes. Returns their count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn copy_varints(self, cpu: impl Cpu, out: &mut Vec<u8>) -> Option<(usize, usize)> {
        let (bytes, count) = (self.rest.first_chunk::<{ 64 + 2 }>()?, self.small_count(0));
        // The count is the first varint. For an empty array it is also the zero that ends it.
        let stops = !all_high_bits::<64>(bytes.first_chunk()?);
        let length = cpu.nth_bit(stops, Some(count).filter(|&count| count < 64)?);
        let end = length + usize::from(count != 0);
        likely(length < 64 && bytes[end] == 0).then_some(())?;
        try_extend(out, *bytes[1..].first_chunk::<64>()?, length).map(|()| (count, end + 1))
    }
}

impl<'a> Cursor<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn window(&self) -> Option<Window<'a>> {
        let rest = self.rest();
        Some(Window { bytes: rest.first_chunk()?, rest })
    }

    /// Reads the index of a union with null, and returns whether a value follows.
    #[inline]
    pub(crate) fn try_is_some(&mut self, some_byte: u8) -> Option<bool> {
        let [index] = self.try_array()?;
        likely(index & !2 == 0).then_some(index == some_byte)
    }

    /// Moves past an array or a map of one short block, whose items are each a `group`. After
    /// `None`, the cursor may have moved.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_skip_list(&mut self, item: &ScalarGroup) -> Option<()> {
        let count = self.try_count()?;
        for _ in 0..count {
            self.try_skip_group(item)?;
        }
        (count == 0 || self.eat(0)).then_some(())
    }
}

/// A quick test of whether the last `length` of `bytes` are ASCII. It says no for more than 64.
#[inline]
pub(crate) fn ends_in_ascii(bytes: &[u8], length: usize) -> bool {
    let last = bytes.last_chunk::<64>().filter(|_| length <= 64);
    last.is_some_and(|last| all_high_bits(last).leading_zeros() as usize >= length)
}
