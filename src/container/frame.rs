//! Finds the blocks of a file, or of a split of it, in the bytes that have been read so far.

use std::ops::Range;

use super::header::{Header, MARKER_SIZE, Marker};
use crate::error::{Error, ErrorKind, Result, error};
use crate::limits::Limits;
use crate::stream::{Window, datum};
use crate::wire::{Cursor, Input};

/// A byte range of a file that [salvage](super::Reader::salvage) skipped, or that
/// [recovery](super::WriterBuilder::recover) dropped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss {
    /// From the start of a damaged block to the start of the next valid one, or the file's end.
    pub range: Range<u64>,
    /// The first thing that was wrong in it.
    pub cause: Error,
}

/// Where a block lies in its file.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    pub(super) offset: u64,
    pub(super) count: u64,
    pub(super) stored: Range<u64>,
}

impl Frame {
    pub(super) fn range(&self) -> Range<u64> {
        self.offset..self.stored.end + MARKER_SIZE
    }
}

/// The result of a search in the bytes that have been read so far.
pub(super) enum Step<T> {
    Found(T),
    NeedsMore,
    End,
}

/// The split that owns every block.
pub(super) const WHOLE_FILE: Range<u64> = 0..u64::MAX;

/// Finds one block after another, and searches for a sync marker after damage or a seek.
pub(super) struct Scanner {
    /// The offset of the next block, or of the search for a marker. Nothing before it is needed.
    pub(super) position: u64,
    search: Option<Search>,
    /// Only the blocks whose preceding marker starts in this range are read.
    pub(super) split: Range<u64>,
    pub(super) salvages: bool,
    /// The file may still grow, so a cut last block is no damage.
    pub(super) follows: bool,
    pub(super) losses: Vec<Loss>,
}

/// Why the scanner is looking for a marker.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    StartOfSplit,
    EndOfDamage,
}

impl Scanner {
    pub(super) fn new(header: &Header) -> Self {
        Self {
            position: header.size(),
            search: None,
            split: WHOLE_FILE,
            salvages: false,
            follows: false,
            losses: Vec::new(),
        }
    }

    /// Restricts reading to the blocks whose preceding marker starts within `range`.
    pub(super) fn split(&mut self, range: Range<u64>, header: &Header) {
        // The metadata is not searched, since some writers repeat the marker in it.
        self.position = range.start.max(header.size() - MARKER_SIZE);
        (self.search, self.split) = (Some(Search::StartOfSplit), range);
    }

    /// Moves to `offset`, where a block is known to start.
    pub(super) fn move_to(&mut self, offset: u64) {
        (self.position, self.search) = (offset, None);
    }

    pub(super) fn next(
        &mut self,
        window: Window<'_>,
        marker: &Marker,
        limits: &Limits,
    ) -> Result<Step<Frame>> {
        loop {
            if let Some(search) = self.search
                && !self.find_marker(search, window, marker)
            {
                let is_past_split =
                    search == Search::StartOfSplit && self.position >= self.split.end;
                return Ok(if window.is_last || is_past_split {
                    Step::End
                } else {
                    Step::NeedsMore
                });
            }
            if self.position - MARKER_SIZE >= self.split.end {
                return Ok(Step::End);
            }
            match self.frame(window, marker, limits) {
                Err(cause) => {
                    self.record_loss(self.position..self.position, cause)?;
                    self.search = Some(Search::EndOfDamage);
                }
                step => return step,
            }
        }
    }

    /// Records the damage as a loss when salvaging, and otherwise returns it.
    pub(super) fn record_loss(&mut self, range: Range<u64>, cause: Error) -> Result<()> {
        match self.losses.last_mut() {
            _ if !self.salvages => return Err(cause),
            Some(last) if last.range.end == range.start => last.range.end = range.end,
            _ => self.losses.push(Loss { range, cause }),
        }
        Ok(())
    }

    /// Moves past the next marker. If there is none, moves past the bytes that cannot start one.
    fn find_marker(&mut self, search: Search, window: Window<'_>, marker: &Marker) -> bool {
        let bytes = window.from(self.position);
        let found = memchr::memmem::find(bytes, marker);
        self.position += match found {
            Some(index) => index + marker.len(),
            None if window.is_last && !self.follows => bytes.len(),
            None => bytes.len().saturating_sub(marker.len() - 1),
        } as u64;
        if let (Search::EndOfDamage, Some(loss)) = (search, self.losses.last_mut()) {
            loss.range.end = self.position;
        }
        self.search = found.is_none().then_some(search);
        found.is_some()
    }

    /// Takes the block at the current position.
    pub(super) fn frame(
        &mut self,
        window: Window<'_>,
        marker: &Marker,
        limits: &Limits,
    ) -> Result<Step<Frame>> {
        let offset = self.position;
        let mut cursor = Cursor::new(window.from(offset));
        if cursor.rest().is_empty() {
            return Ok(if window.is_last { Step::End } else { Step::NeedsMore });
        }
        match parse(&mut cursor, marker, limits) {
            Ok((count, size)) => {
                self.position += cursor.position() as u64;
                let end = self.position - MARKER_SIZE;
                Ok(Step::Found(Frame { offset, count, stored: end - size as u64..end }))
            }
            Err(error) if error.kind() != ErrorKind::UnexpectedEnd => Err(error.after(offset)),
            Err(_) if !window.is_last => Ok(Step::NeedsMore),
            // A marker in the cut block shows that its size is wrong. Waiting would hide what follows.
            Err(_)
                if self.follows && memchr::memmem::find(window.from(offset), marker).is_none() =>
            {
                Ok(Step::End)
            }
            Err(_) => Err(cut_error(offset, window.end())),
        }
    }
}

/// The error of a file that ends at `end`, in the block at `offset`.
pub(super) fn cut_error(offset: u64, end: u64) -> Error {
    error!(UnexpectedEnd, "the file ends in the block that starts at byte {offset}").after(end)
}

/// Whether `bytes` are the start of a block, and less than all of it.
pub(super) fn is_cut(bytes: &[u8], marker: &Marker, limits: &Limits) -> bool {
    let mut cursor = Cursor::new(bytes);
    match parse_data(&mut cursor, limits) {
        Ok(_) => cursor.rest().len() < marker.len() && marker.starts_with(cursor.rest()),
        Err(error) => error.kind() == ErrorKind::UnexpectedEnd,
    }
}

/// Skips one block, and returns its count of records and its stored size.
fn parse(cursor: &mut Cursor<'_>, marker: &Marker, limits: &Limits) -> Result<(u64, usize)> {
    let count_and_size = parse_data(cursor, limits)?;
    let end = cursor.position();
    if cursor.array()? != *marker {
        return Err(error!(InvalidData, "the block does not end in the file's sync marker").at(end));
    }
    Ok(count_and_size)
}

/// As [`parse`], but stops before the sync marker.
#[inline]
fn parse_data(cursor: &mut Cursor<'_>, limits: &Limits) -> Result<(u64, usize)> {
    let count = cursor.long()?;
    let count = u64::try_from(count)
        .map_err(|_| error!(InvalidData, "a block cannot have {count} records"))?;
    let size = cursor.length()?;
    datum::check_size("the block", size, limits)?;
    cursor.take(size)?;
    Ok((count, size))
}
