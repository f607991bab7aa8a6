//! What skipping needs from a source of bytes, and the block headers built on it.

use crate::error::{Error, Result, error};

/// A source of encoded values: a slice, or a stream that refills a buffer.
pub(crate) trait Input {
    /// How many bytes have been consumed.
    fn position(&self) -> usize;

    /// Reads a `long` that is usually one byte.
    fn small_long(&mut self) -> Result<i64>;

    fn skip_bytes(&mut self, count: usize) -> Result<()>;

    fn skip_varints(&mut self, count: usize) -> Result<()>;

    /// Fails unless `count` more bytes can follow.
    fn expect(&mut self, count: usize) -> Result<()>;

    /// Reads the length of a string or of bytes.
    #[inline]
    fn length(&mut self) -> Result<usize> {
        let start = self.position();
        let length = self.small_long()?;
        usize::try_from(length).map_err(|_| bad_length(length, start))
    }

    /// Reads the index of one of `choices`, the branches of a union or the symbols of an enum.
    #[inline]
    fn choose<'c, T>(&mut self, choices: &'c [T], what: &'static str) -> Result<&'c T> {
        let start = self.position();
        let index = self.small_long()?;
        let choice = usize::try_from(index).ok().and_then(|index| choices.get(index));
        choice.ok_or_else(|| bad_index(index, choices.len(), what, start))
    }

    /// Reads the header of a block of an array or map: its count and, if stated, its byte size.
    #[inline]
    fn block(&mut self) -> Result<(usize, Option<usize>)> {
        let start = self.position();
        let count = self.small_long()?;
        if let Ok(count) = usize::try_from(count) {
            return Ok((count, None));
        }
        let magnitude = count.checked_neg().and_then(|count| usize::try_from(count).ok());
        let count = magnitude.ok_or_else(|| bad_length(count, start))?;
        Ok((count, Some(self.length()?)))
    }
}

#[cold]
#[inline(never)]
fn bad_length(length: i64, start: usize) -> Error {
    error!(InvalidData, "{length} is not a valid length or count").at(start)
}

#[cold]
#[inline(never)]
fn bad_index(index: i64, count: usize, what: &str, start: usize) -> Error {
    error!(InvalidData, "there is no {what} {index}: the writer's schema has {count}").at(start)
}
