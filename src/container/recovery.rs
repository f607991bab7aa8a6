//! Finds where a file that a crash has cut can be continued.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use super::header::{Header, MARKER_SIZE};
use super::{Loss, frame};
use crate::error::{Result, error};
use crate::limits::Limits;

/// How much of the file is searched at a time.
const CHUNK_BYTES: u64 = 64 << 10;

/// A file that can be made shorter, as [`WriterBuilder::recover`](super::WriterBuilder::recover)
/// needs.
pub trait Truncate {
    /// Drops all that follows the first `length` bytes.
    fn truncate(&mut self, length: u64) -> io::Result<()>;
}

impl Truncate for File {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }
}

impl Truncate for &File {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }
}

impl<V: AsMut<Vec<u8>>> Truncate for Cursor<V> {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.get_mut().as_mut().truncate(usize::try_from(length).unwrap_or(usize::MAX));
        Ok(())
    }
}

impl<T: Truncate + ?Sized> Truncate for &mut T {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        (**self).truncate(length)
    }
}

/// The unfinished block at the end of `file`, which is `length` bytes long, if it has one.
///
/// The search goes backward to the last sync marker, so damage earlier in the file cannot affect it.
/// What follows that marker must be the start of one block. Anything else might hold good blocks,
/// as it does when the header's own marker is damaged.
pub(super) fn cut_block(
    file: &mut (impl Read + Seek),
    length: u64,
    header: &Header,
    limits: &Limits,
) -> Result<Option<Loss>> {
    let marker = header.sync_marker();
    let after_marker =
        |bytes: &[u8]| memchr::memmem::rfind(bytes, marker).map(|at| at + marker.len());
    let start = search_backward(file, header.size()..length, after_marker)?;
    if start == length {
        return Ok(None);
    }
    // After a power failure, a file system may give zeros for what it had not yet written.
    let after_data = |bytes: &[u8]| bytes.iter().rposition(|&byte| byte != 0).map(|at| at + 1);
    let end = search_backward(file, start..length, after_data)?;
    // A block has two varints and a marker besides its data.
    let longest = (limits.max_block_bytes as u64).saturating_add(20 + MARKER_SIZE);
    if end - start > longest || !frame::is_cut(&read(file, start..end)?, marker, limits) {
        let error = error!(
            InvalidData,
            "the {} bytes after the last sync marker are not one cut block, and may hold records: \
             salvage the file into a new one",
            length - start
        );
        return Err(error.after(start));
    }
    Ok(Some(Loss { range: start..length, cause: frame::cut_error(start, length) }))
}

/// Whether `file`, which is `length` bytes long, holds only a part of the encoded `header`, with any
/// sync marker. A header with a damaged length also seems cut, but has blocks after it.
pub(super) fn is_cut_header(
    file: &mut (impl Read + Seek),
    length: u64,
    header: &[u8],
) -> Result<bool> {
    let before_marker = length.min(header.len() as u64 - MARKER_SIZE);
    Ok(length < header.len() as u64 && header.starts_with(&read(file, 0..before_marker)?))
}

/// The last offset in `range` that `find` gives for a chunk, or else the start of the range.
fn search_backward(
    file: &mut (impl Read + Seek),
    range: Range<u64>,
    find: impl Fn(&[u8]) -> Option<usize>,
) -> Result<u64> {
    let mut end = range.end;
    loop {
        let start = end.saturating_sub(CHUNK_BYTES).max(range.start);
        match find(&read(file, start..end)?) {
            Some(index) => return Ok(start + index as u64),
            None if start == range.start => return Ok(start),
            // Chunks overlap, since a marker may lie across two.
            None => end = start + MARKER_SIZE,
        }
    }
}

fn read(file: &mut (impl Read + Seek), range: Range<u64>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
