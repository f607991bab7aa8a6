//! A slice and a position in it.
//!
//! This file holds all the code that relies on the cursor's invariants. Everything else moves a
//! cursor through [`Cursor::try_advance`], which checks.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::varint::{self, Word};
use super::{likely, unlikely};

/// A slice and a position in it. Pointers take fewer instructions than indexes do.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Cursor<'de> {
    /// Invariant: `start..end` is a `&'de [u8]`, and `at` lies within it or at its end.
    at: NonNull<u8>,
    start: *const u8,
    end: *const u8,
    /// Invariant: eight below the address of `end`, or zero if there is no such address.
    last_word: usize,
    input: PhantomData<&'de [u8]>,
}

impl<'de> Cursor<'de> {
    #[inline]
    pub(crate) fn new(bytes: &'de [u8]) -> Self {
        Self::starting_at(bytes, 0)
    }

    /// A cursor `position` bytes into `bytes`, or at their end.
    #[inline]
    pub(crate) fn starting_at(bytes: &'de [u8], position: usize) -> Self {
        let std::ops::Range { start, end } = bytes.as_ptr_range();
        // SAFETY: the offset is within the slice or at its end.
        let at = unsafe { NonNull::from(bytes).cast::<u8>().add(position.min(bytes.len())) };
        Self { at, start, end, last_word: end.addr().saturating_sub(8), input: PhantomData }
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'de [u8] {
        // SAFETY: `at` lies within the slice or at its end.
        unsafe {
            std::slice::from_raw_parts(
                self.at.as_ptr(),
                self.end.offset_from_unsigned(self.at.as_ptr()),
            )
        }
    }

    #[inline]
    pub(crate) fn whole(&self) -> &'de [u8] {
        // SAFETY: these are the two ends of the slice.
        unsafe { std::slice::from_raw_parts(self.start, self.end.offset_from_unsigned(self.start)) }
    }

    /// How many bytes have been consumed.
    #[inline]
    pub(super) fn offset(&self) -> usize {
        self.at.addr().get() - self.start.addr()
    }

    /// The bytes consumed since `start`.
    pub(crate) fn since(&self, start: usize) -> &'de [u8] {
        &self.whole()[start..self.offset()]
    }

    /// Consumes `count` bytes, if so many are left. Where the caller has just tested that, the
    /// optimiser removes this test.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_advance(&mut self, count: usize) -> Option<()> {
        // SAFETY: the closure runs only if `count` bytes are left.
        likely(count <= self.rest().len()).then(|| unsafe { self.advance_unchecked(count) })
    }

    /// # Safety
    ///
    /// At least `count` bytes must be left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn advance_unchecked(&mut self, count: usize) {
        debug_assert!(count <= self.rest().len());
        // SAFETY: the new position is then within the slice or at its end.
        self.at = unsafe { self.at.add(count) };
    }

    /// Runs `read`. If that returns `None`, the cursor goes back to where it was.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let Self { at, start, end, last_word, input } = *self;
        let value = read(self);
        if !likely(value.is_some()) {
            *self = Self { at, start, end, last_word, input };
        }
        value
    }

    /// As [`Self::attempt`], but runs `read` on a copy, which can stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn look_ahead<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// The next eight bytes. Any that lie beyond the input have their continuation bit set, as do all
    /// in an input shorter than a word. So a varint that ends in the word ends in the input.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn word(&self) -> Word {
        let at = self.at.addr().get();
        if at < self.last_word {
            // SAFETY: more than eight bytes are left.
            return Word(u64::from_le_bytes(unsafe { self.at.cast::<[u8; 8]>().read() }));
        }
        unlikely();
        let passed = at - self.last_word;
        if passed >= 8 || self.last_word < self.start.addr() {
            unlikely();
            return Word(u64::MAX);
        }
        // SAFETY: the slice has eight bytes or more. Loading its last word need not wait for `at`.
        let word = u64::from_le_bytes(unsafe { self.end.sub(8).cast::<[u8; 8]>().read() });
        Word(!(!word >> (8 * passed)))
    }

    /// Reads a long, unless it is malformed or cut short.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_long(&mut self) -> Option<i64> {
        let (number, length) = match self.word().long() {
            Some(found) => found,
            None => self.other_long()?,
        };
        // SAFETY: `length` reaches to the varint's last byte, which lies in the input: see `word`.
        unsafe { self.advance_unchecked(length) };
        Some(number)
    }

    /// Reads an int, unless it is malformed, too large or cut short.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_int(&mut self) -> Option<i32> {
        let (number, length) = match self.word().int() {
            Some(found) => found,
            None => self.other_int()?,
        };
        // SAFETY: as in `try_long`.
        unsafe { self.advance_unchecked(length) };
        Some(number)
    }

    /// Reads an int that fits `T`, an integer of 8 or 16 bits. This takes fewer instructions than
    /// [`Self::try_int`], and also returns `None` for a padded int or an input of under eight bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_narrow_int<T: TryFrom<i32>>(&mut self) -> Option<T> {
        let (number, length) =
            self.word().narrow_int(8 * size_of::<T>() as u32, T::try_from(-1).is_ok())?;
        let number = T::try_from(number).ok()?;
        // SAFETY: as in `try_long`.
        unsafe { self.advance_unchecked(length) };
        Some(number)
    }

    /// Moves past a varint of up to eight bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn try_skip_varint(&mut self) -> Option<()> {
        let length = self.word().length()?;
        // SAFETY: as in `try_long`.
        unsafe { self.advance_unchecked(length) };
        Some(())
    }

    /// A long of nine or ten bytes, as a hash or a time in nanoseconds is, or one in a tiny input.
    #[inline(never)]
    fn other_long(&self) -> Option<(i64, usize)> {
        let rest = self.rest();
        let found =
            if rest.len() < 8 { Word::padded(rest)?.long() } else { varint::beyond_word(rest) };
        found.filter(|&(_, length)| length <= rest.len())
    }

    #[inline(never)]
    fn other_int(&self) -> Option<(i32, usize)> {
        Word::padded(self.rest())?.int().filter(|&(_, length)| length <= self.rest().len())
    }
}
