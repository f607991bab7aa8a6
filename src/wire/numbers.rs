//! Reads the ints or longs of an array, several at a time.
#![deny(unsafe_code)]

use super::simd::all_high_bits;
use super::{Cpu, Cursor, varint, with_cpu};

/// An `int` or a `long`.
pub(crate) trait Varint: Copy + Default + Into<i64> {
    /// The most bytes of a varint.
    const LONGEST: usize;

    /// Drops the high bits of `value`.
    fn narrow(value: i64) -> Self;

    fn read(cursor: &mut Cursor<'_>) -> Option<Self>;
}

impl Varint for i32 {
    const LONGEST: usize = 5;

    #[inline]
    fn narrow(value: i64) -> Self {
        value as Self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        cursor.try_int()
    }
}

impl Varint for i64 {
    const LONGEST: usize = 10;

    #[inline]
    fn narrow(value: i64) -> Self {
        value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        cursor.try_long()
    }
}

/// How many varints are decoded together. They always fit in a window.
pub(crate) const VARINT_BATCH: usize = 6;
/// How many bytes one SIMD test covers.
const WINDOW: usize = 64;

impl Cursor<'_> {
    /// Appends `count` varints to `items`. The caller has checked that so many bytes are left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_varints<T: Varint>(
        &mut self,
        items: &mut Vec<T>,
        count: usize,
    ) -> Option<()> {
        let total = items.len() + count;
        items.reserve(count);
        if count >= 2 * VARINT_BATCH {
            let (cursor, spare) = (*self, &mut *items);
            *self = with_cpu!(cpu => cpu.run(#[inline(always)] move || cursor.batches(cpu, spare, total)));
        }
        while items.len() < total {
            items.push(T::read(self)?);
        }
        Some(())
    }

    /// Appends whole batches until `items` has `total`, as far as they lie well within the slice and
    /// are valid.
    ///
    /// One SIMD test finds where each varint of a batch ends, so that decoding one does not wait for
    /// the one before it, and no branch depends on their lengths.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn batches<T: Varint>(mut self, cpu: impl Cpu, items: &mut Vec<T>, total: usize) -> Self {
        // A value that starts within the window is loaded as sixteen bytes.
        while let Some(bytes) = self.rest().first_chunk::<{ WINDOW + 16 }>()
            && items.len() + VARINT_BATCH <= total
        {
            let mut stops =
                bytes.first_chunk::<WINDOW>().map_or(0, |window| !all_high_bits(window));
            let (mut batch, mut start) = ([T::default(); VARINT_BATCH], 0);
            for item in &mut batch {
                let end = stops.trailing_zeros() as usize + 1;
                let wide = bytes[start % WINDOW..]
                    .first_chunk()
                    .map_or(0, |wide| u128::from_le_bytes(*wide));
                let number = varint::decode_wide(
                    wide,
                    end - start,
                    T::LONGEST,
                    #[inline(always)]
                    |word| cpu.decode(word),
                );
                let Some(number) = number.filter(|&number| T::narrow(number).into() == number)
                else {
                    return self;
                };
                (*item, start, stops) = (T::narrow(number), end, stops & stops.wrapping_sub(1));
            }
            items.extend_from_slice(&batch);
            self.try_advance(start);
        }
        self
    }
}
