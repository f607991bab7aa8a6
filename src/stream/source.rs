//! The input that is in memory: all of a slice, or a buffer that is refilled from a reader.

use std::io::{self, Read, SeekFrom};
use std::ops::Range;

use crate::error::{Error, Result};

/// The part of a file that is in memory. The framing code sees only this, and so does no I/O.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    bytes: &'a [u8],
    /// The file offset of the first byte.
    start: u64,
    /// The file ends where the window does.
    pub(crate) is_last: bool,
}

impl<'a> Window<'a> {
    #[inline]
    pub(crate) fn end(self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// The bytes from the file offset `offset`, which must not lie before the window.
    #[inline]
    pub(crate) fn from(self, offset: u64) -> &'a [u8] {
        &self.bytes[(offset.min(self.end()) - self.start) as usize..]
    }

    #[inline]
    pub(crate) fn get(self, range: &Range<u64>) -> &'a [u8] {
        &self.bytes[(range.start - self.start) as usize..(range.end - self.start) as usize]
    }
}

/// A [`Buffer`] grows to this size before it drops old bytes, so that it rarely moves any.
const USUAL_SIZE: usize = 256 << 10;

/// A window that slides over a stream. It grows only as bytes arrive, whatever lengths they state.
#[derive(Debug, Default)]
pub struct Buffer {
    space: Vec<u8>,
    filled: usize,
    start: u64,
    has_ended: bool,
}

impl Buffer {
    #[inline]
    pub(crate) fn window(&self) -> Window<'_> {
        Window { bytes: &self.space[..self.filled], start: self.start, is_last: self.has_ended }
    }

    /// Where the next read goes. Bytes before the file offset `keep` may be dropped.
    pub(crate) fn spare_space(&mut self, keep: u64) -> &mut [u8] {
        if self.filled == self.space.len() {
            let live = self.window().from(keep).len();
            let dead = self.filled - live;
            // Moving no more than is dropped keeps the time linear.
            if self.may_drop_bytes() && dead >= live {
                self.space.copy_within(dead.., 0);
                (self.filled, self.start) = (live, self.start + dead as u64);
            } else {
                self.space.resize(self.filled + self.filled.clamp(8 << 10, USUAL_SIZE), 0);
            }
        }
        &mut self.space[self.filled..]
    }

    /// Whether the next call of [`spare_space`](Self::spare_space) may drop old bytes.
    pub(crate) fn may_drop_bytes(&self) -> bool {
        self.filled == self.space.len() && self.filled >= USUAL_SIZE
    }

    /// Forgets that the stream had ended, since it may grow.
    pub(crate) fn forget_end(&mut self) {
        self.has_ended = false;
    }

    /// Forgets the bytes from the file offset `offset` on, and returns the seek that goes back to them.
    pub(crate) fn unread(&mut self, offset: u64) -> SeekFrom {
        let count = self.window().from(offset).len();
        self.filled -= count;
        SeekFrom::Current(-(count as i64))
    }

    /// Records the outcome of a read into the [`spare_space`](Self::spare_space).
    pub(crate) fn receive(&mut self, outcome: io::Result<usize>) -> Result<()> {
        match outcome {
            Ok(count) => (self.filled, self.has_ended) = (self.filled + count, count == 0),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(Error::from(cause).after(self.window().end())),
        }
        Ok(())
    }

    /// Empties the buffer for a move to the file offset `offset`, and returns the stream position to
    /// seek to. The stream was at `here` and is `length` long; the file may start anywhere in it.
    pub(crate) fn seek(&mut self, offset: u64, here: u64, length: u64) -> u64 {
        let origin = here.saturating_sub(self.window().end());
        let offset = offset.min(length.saturating_sub(origin));
        (self.filled, self.start, self.has_ended) = (0, offset, false);
        origin + offset
    }
}

/// A whole file in memory. See [`Reader::from_slice`](crate::container::Reader::from_slice).
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a>(pub &'a [u8]);

/// What a [`Reader`](crate::container::Reader) reads from: any [`io::Read`], or a [`Slice`].
pub trait Source: Fill {}

impl<S: Fill> Source for S {}

/// The methods of a [`Source`]. Other crates cannot name this trait, which seals `Source`.
pub trait Fill {
    fn window<'a>(&'a self, buffer: &'a Buffer) -> Window<'a>;

    /// Reads once, so as never to wait for bytes that are not needed yet.
    fn fill(&mut self, buffer: &mut Buffer, keep: u64) -> Result<()>;
}

impl<R: Read> Fill for R {
    #[inline]
    fn window<'a>(&'a self, buffer: &'a Buffer) -> Window<'a> {
        buffer.window()
    }

    fn fill(&mut self, buffer: &mut Buffer, keep: u64) -> Result<()> {
        let outcome = self.read(buffer.spare_space(keep));
        buffer.receive(outcome)
    }
}

impl Fill for Slice<'_> {
    #[inline]
    fn window<'a>(&'a self, _: &'a Buffer) -> Window<'a> {
        Window { bytes: self.0, start: 0, is_last: true }
    }

    fn fill(&mut self, _: &mut Buffer, _: u64) -> Result<()> {
        Ok(())
    }
}
