//! A position between two records of a file, which can be stored and resumed from.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Header;
use crate::error::{Error, Result, clipped, error};
use crate::reflect::{AvroSchema, Description};

/// The start of a checkpoint's text. Another layout or hash would need another number.
const VERSION: &str = "avro1";

/// A position between two records of one file, or of one split of it.
///
/// [`Reader::checkpoint`](super::Reader::checkpoint) gives one, and
/// [`Reader::resume`](super::Reader::resume) goes on from it. To store it, use `Display` and
/// `FromStr`, or serde, which see one short line of ASCII.
///
/// It holds a hash of the file's header, with its sync marker, and one of the block that was read
/// last. So it still fits a copy of the file, or the file once it has grown, but not another file.
///
/// ```
/// use avro_serde::container::{Checkpoint, Reader, Writer};
///
/// let mut out = Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// (1..=3).try_for_each(|number| out.append(&number))?;
/// let bytes = out.finish()?;
///
/// let mut file = Reader::from_slice(&bytes)?;
/// assert_eq!(file.next_record::<i32>()?, Some(1));
/// let stored = file.checkpoint().to_string();
///
/// let checkpoint: Checkpoint = stored.parse()?;
/// let mut file = Reader::from_slice(&bytes)?.resume_slice(&checkpoint)?;
/// assert_eq!(file.records::<i32>().collect::<Result<Vec<_>, _>>()?, [2, 3]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Checkpoint {
    pub(super) header_hash: u64,
    pub(super) split: Range<u64>,
    /// `None` before the first record.
    pub(super) block: Option<BlockPosition>,
}

/// The block that a reader entered last, and how far it got.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BlockPosition {
    pub(super) offset: u64,
    pub(super) hash: u64,
    /// How many of its records have been read.
    pub(super) read: u64,
    /// Nothing is left in it, not even damage, so there is no need to decompress it again.
    pub(super) is_finished: bool,
}

impl Checkpoint {
    /// The offset in the file from which a resumed reader reads. It serves to show progress.
    pub fn offset(&self) -> u64 {
        self.block.map_or(self.split.start, |block| block.offset)
    }

    /// The position before the last `records` records, which must all lie in the last block.
    #[cfg(any(feature = "columns", feature = "rayon"))]
    pub(super) fn before(mut self, records: u64) -> Self {
        if let Some(block) = self.block.as_mut().filter(|_| records > 0) {
            (block.read, block.is_finished) = (block.read.saturating_sub(records), false);
        }
        self
    }

    fn from_numbers(numbers: &[u64]) -> Option<Self> {
        let (&[header_hash, start, end], block) = numbers.split_first_chunk()?;
        let block = match *block {
            [] => None,
            [offset, hash, read, finished @ (0 | 1)] => {
                Some(BlockPosition { offset, hash, read, is_finished: finished == 1 })
            }
            _ => return None,
        };
        Some(Self { header_hash, split: start..end, block })
    }
}

/// Numbers in hex, joined by dashes. The last is a checksum, so that a cut or mistyped text is an
/// error and not another position.
impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let block = self.block.map(|it| [it.offset, it.hash, it.read, it.is_finished.into()]);
        let numbers = [self.header_hash, self.split.start, self.split.end];
        let mut numbers = numbers.into_iter().chain(block.into_iter().flatten());
        let checksum = numbers.clone().fold(0, mix);
        f.write_str(VERSION)?;
        numbers.try_for_each(|number| write!(f, "-{number:x}"))?;
        write!(f, "-{checksum:016x}")
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Checkpoint({self})")
    }
}

/// Ignores a byte-order mark and surrounding white space, which editors add.
impl FromStr for Checkpoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |text: &str| {
            let parts = text.strip_prefix(VERSION)?.strip_prefix('-')?.split('-');
            let numbers: Vec<_> =
                parts.map(|part| u64::from_str_radix(part, 16).ok()).collect::<Option<_>>()?;
            let (&checksum, numbers) = numbers.split_last()?;
            Self::from_numbers(numbers).filter(|_| numbers.iter().copied().fold(0, mix) == checksum)
        };
        parse(text.trim_start_matches('\u{feff}').trim()).ok_or_else(|| {
            error!(InvalidData, "{:?} is not a checkpoint, or is cut or altered", clipped(text))
        })
    }
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Checkpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A `string`, so that a job's state can itself be stored as Avro.
impl AvroSchema for Checkpoint {
    fn describe() -> Description {
        Description::of::<String>()
    }
}

pub(super) fn header_hash(header: &Header) -> u64 {
    let entries = header.metadata().iter().flat_map(|(key, value)| [key.as_bytes(), value]);
    entries.fold(mix_bytes(0, header.sync_marker()), mix_bytes)
}

/// Hashes the count, the size and both ends of a block. A reader hashes blocks as it drops them, in
/// case it is asked for a checkpoint, so hashing all their bytes would slow every read down.
pub(super) fn block_hash(count: u64, stored: &[u8]) -> u64 {
    const END_BYTES: usize = 1 << 10;
    let (start, rest) = stored.split_at(stored.len().min(END_BYTES));
    let end = &rest[rest.len().saturating_sub(END_BYTES)..];
    [start, end].into_iter().fold([count, stored.len() as u64].into_iter().fold(0, mix), mix_bytes)
}

fn mix_bytes(hash: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    words.chain(rest.iter().map(|&byte| byte.into())).fold(mix(hash, bytes.len() as u64), mix)
}

/// Adds a number to a hash. Hashes are stored, so the standard hasher, which may change with any
/// release of Rust, will not do.
fn mix(hash: u64, number: u64) -> u64 {
    (hash.rotate_left(27) ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
