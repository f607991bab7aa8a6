//! The records of one block.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeSeed;

use super::checkpoint::BlockPosition;
use super::frame::Frame;
use super::{Codec, Header};
use crate::codec::Decompressor;
use crate::de::Decoder;
use crate::error::{Error, ErrorKind, Result, error, failed};
use crate::limits::Limits;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::stream::{DatumDecoder, Place, datum};

/// A block as it is stored, for [copying](super::Writer::append_block) without decoding.
#[derive(Clone)]
pub struct RawBlock<'a> {
    pub(super) header: &'a Header,
    pub(super) limits: &'a Limits,
    pub(super) frame: Frame,
    pub(super) stored: &'a [u8],
    /// Set once the whole block is known to be valid, so that a writer need not check it again.
    pub(super) verified: OnceLock<()>,
}

impl<'a> RawBlock<'a> {
    pub(super) fn new(
        header: &'a Header,
        limits: &'a Limits,
        frame: Frame,
        stored: &'a [u8],
    ) -> Self {
        Self { header, limits, frame, stored, verified: OnceLock::new() }
    }

    /// Where it lies in the file, from its count to the end of its sync marker.
    pub fn range(&self) -> Range<u64> {
        self.frame.range()
    }

    /// The number of records that it declares. Never zero.
    pub fn count(&self) -> u64 {
        self.frame.count
    }

    /// Its bytes, compressed with the file's codec.
    pub fn stored(&self) -> &'a [u8] {
        self.stored
    }

    /// Checks the block's checksum, its count of records and every value in it, within the reader's
    /// limits. It builds no values, so it needs only the memory of the decompressed block.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""boolean""#.parse()?)?;
    /// # out.append(&true)?;
    /// # let bytes = out.finish()?;
    /// let mut file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// while let Some(block) = file.next_raw_block()? {
    ///     block.verify()?;
    /// }
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first damage in the block, with its offset. The reader can go on to the next block.
    pub fn verify(&self) -> Result<()> {
        if self.verified.get().is_none() {
            self.open(&mut Decompressor::default(), &mut Progress::default())?.validate()?;
            _ = self.verified.set(());
        }
        Ok(())
    }

    /// Decompresses the block, and sets `progress` to its first record.
    pub(super) fn open<'d>(
        &self,
        decompressor: &'d mut Decompressor,
        progress: &'d mut Progress,
    ) -> Result<Block<'d>>
    where
        'a: 'd,
    {
        let content = decompressor.decompress(self.header.codec(), self.stored, self.limits);
        let content = content.map_err(|error| error.after(self.frame.offset))?;
        Block::new(self.header, self.frame.clone(), content, self.limits, progress)
    }
}

impl fmt::Debug for RawBlock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (range, count) = (self.range(), self.count());
        f.debug_struct("RawBlock").field("range", &range).field("count", &count).finish()
    }
}

/// The position of a reader within the current block.
#[derive(Debug)]
pub(super) struct Progress {
    pub(super) frame: Frame,
    size: usize,
    place: Place,
    /// How many records are unread. Zero after a failure.
    pub(super) left: u64,
    /// How many records were unread at the failure.
    left_at_failure: u64,
    /// Damage, which every later call reports.
    pub(super) failure: Option<Error>,
}

impl Default for Progress {
    fn default() -> Self {
        let place = Place::start(&Limits::DEFAULT);
        Self { frame: Frame::default(), size: 0, place, left: 0, left_at_failure: 0, failure: None }
    }
}

impl Progress {
    pub(super) fn fail(&mut self, error: Error) -> Error {
        self.left_at_failure += std::mem::take(&mut self.left);
        self.failure = Some(error.clone());
        error
    }

    /// The position within the block, whose hash is `hash`.
    pub(super) fn position(&self, hash: u64) -> BlockPosition {
        let unread = self.left + self.left_at_failure;
        BlockPosition {
            offset: self.frame.offset,
            hash,
            read: self.frame.count - unread,
            is_finished: unread == 0 && self.place.offset == self.size,
        }
    }

    /// Skips the unread records, if there are any.
    pub(super) fn skip_rest(&mut self) {
        if self.left > 0 {
            (self.left, self.place.offset) = (0, self.size);
        }
    }

    /// Fails if the block was damaged, or if bytes are left after its last record.
    pub(super) fn check(&mut self) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.left > 0 || self.place.offset == self.size {
            return Ok(());
        }
        let (count, extra) = (self.frame.count, self.size - self.place.offset);
        let error =
            error!(InvalidData, "the block has {extra} bytes more than its {count} records");
        Err(self.fail(error.after(self.frame.offset)))
    }
}

/// The decoder of a record iterator. If there is none, it holds the error that the iterator must
/// still yield, or `None` once the iterator has ended.
pub(super) struct IterState<'p>(Result<DatumDecoder<'p, 'p>, Option<Error>>);

impl<'p> IterState<'p> {
    #[inline]
    pub(super) fn new(decoder: Result<DatumDecoder<'p, 'p>>) -> Self {
        Self(decoder.map_err(Some))
    }

    #[inline]
    pub(super) fn decoder(&self) -> Option<DatumDecoder<'p, 'p>> {
        self.0.as_ref().ok().copied()
    }

    /// The error that explains why there is no decoder, the first time, and then `None`.
    pub(super) fn take_error<T>(&mut self) -> Option<Result<T>> {
        self.0.as_mut().err()?.take().map(Err)
    }

    pub(super) fn end(&mut self) {
        self.0 = Err(None);
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.0, Err(None))
    }
}

/// A decompressed block. Its records can all borrow from it at once.
///
/// See [`Reader::next_block`](super::Reader::next_block).
pub struct Block<'a> {
    pub(super) header: &'a Header,
    pub(super) content: &'a [u8],
    pub(super) progress: &'a mut Progress,
}

impl<'a> Block<'a> {
    /// Sets `progress` to the first record of `content`.
    pub(super) fn new(
        header: &'a Header,
        frame: Frame,
        content: &'a [u8],
        limits: &Limits,
        progress: &'a mut Progress,
    ) -> Result<Self> {
        let mut place = Place::start(limits);
        if datum::is_empty(header.schema()) {
            let charged = place.budget.charge_empty_values(frame.count);
            charged.map_err(|error| error.after(frame.offset))?;
        }
        *progress = Progress {
            left: frame.count,
            frame,
            size: content.len(),
            place,
            left_at_failure: 0,
            failure: None,
        };
        Ok(Self { header, content, progress })
    }

    /// Where it lies in the file, from its count to the end of its sync marker.
    pub fn range(&self) -> Range<u64> {
        self.progress.frame.range()
    }

    /// How many of its records are unread, by its own count.
    pub fn count(&self) -> u64 {
        self.progress.left
    }

    /// The datums of those records, one after another.
    pub fn content(&self) -> &'a [u8] {
        &self.content[self.progress.place.offset..]
    }

    /// Its records, resolved to the schema of `T`.
    pub fn records<T: AvroSchema + Deserialize<'a>>(self) -> BlockRecords<'a, T> {
        let state = IterState::new(DatumDecoder::of::<T>(self.header.schema()));
        BlockRecords { block: self, state, record: PhantomData }
    }

    /// Its records, read by `decoder`, whose writer's schema must be the file's.
    pub fn records_with<T: Deserialize<'a>>(self, decoder: &'a Decoder) -> BlockRecords<'a, T> {
        let state = IterState::new(DatumDecoder::with(decoder, self.header.schema()));
        BlockRecords { block: self, state, record: PhantomData }
    }

    /// Decodes the next record. The block must have one left.
    #[inline(never)]
    pub(super) fn read<S: DeserializeSeed<'a>>(
        &mut self,
        decoder: DatumDecoder<'a, 'a>,
        seed: S,
    ) -> Result<S::Value> {
        let mut result = decoder.decode_at(self.content, &mut self.progress.place, seed);
        if failed!(result) {
            result = self.handle_error(result);
        } else {
            self.progress.left -= 1;
        }
        result
    }

    /// Decodes records into `builder`, until it is full or the block ends.
    #[cfg(feature = "columns")]
    pub(super) fn read_columns(
        &mut self,
        builder: &mut crate::columns::Builder,
        resolution: &crate::columns::Resolution,
    ) -> Result<()> {
        let (program, before) = (&resolution.program, builder.len());
        let mut reader = self.progress.place.reader(program, Some(program), self.content);
        let outcome = builder.read_rows(&mut reader, resolution, self.progress.left);
        self.progress.place = Place::of(&reader);
        self.progress.left -= (builder.len() - before) as u64;
        // Reworded here, so that the error keeps its field and its offset.
        self.handle_error(outcome.map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEnd => {
                cause.reworded(ErrorKind::InvalidData, "the block ends in the middle of a record")
            }
            _ => cause,
        }))
    }

    /// The bytes of the next record. The block must have one left.
    pub(super) fn datum(&mut self) -> Result<&'a [u8]> {
        let start = self.progress.place.offset;
        self.advance(datum::skip)?;
        Ok(&self.content[start..self.progress.place.offset])
    }

    /// Moves past the next `count` records. The block must have that many left.
    pub(super) fn skip(mut self, count: u64) -> Result<Self> {
        (0..count).try_for_each(|_| self.advance(datum::skip)).map(|()| self)
    }

    /// Checks every remaining value, and that no bytes follow the last record.
    pub(super) fn validate(self) -> Result<()> {
        self.check_rest(datum::validate)
    }

    /// Moves past each remaining record with `step`, and checks that no bytes follow the last.
    pub(super) fn check_rest(
        mut self,
        mut step: impl FnMut(&'a [u8], &mut Place, &Schema) -> Result<()>,
    ) -> Result<()> {
        while self.progress.left > 0 {
            self.advance(&mut step)?;
        }
        self.progress.check()
    }

    /// Moves past the next record with `step`. An error counts as damage.
    fn advance(
        &mut self,
        step: impl FnOnce(&'a [u8], &mut Place, &Schema) -> Result<()>,
    ) -> Result<()> {
        let outcome = step(self.content, &mut self.progress.place, self.header.schema());
        outcome.map(|()| self.progress.left -= 1).map_err(|error| self.fail(error))
    }

    /// Handles a failed record. A valid one that did not fit its Rust type is skipped, so that the
    /// next can be read. Any other error is damage, and ends the file.
    #[cold]
    #[inline(never)]
    fn handle_error<T>(&mut self, result: Result<T>) -> Result<T> {
        result.map_err(|cause| {
            if is_conversion_error(&cause) {
                self.datum().err().unwrap_or_else(|| self.locate(cause))
            } else {
                self.fail(cause)
            }
        })
    }

    fn fail(&mut self, cause: Error) -> Error {
        let Frame { offset, count, .. } = self.progress.frame;
        let error = if cause.kind() == ErrorKind::UnexpectedEnd {
            let whole = count - self.progress.left;
            error!(InvalidData, "the block ends after {whole} of its {count} records").after(offset)
        } else {
            self.locate(cause)
        };
        self.progress.fail(error)
    }

    /// Turns an offset in the content into one in the file.
    fn locate(&self, error: Error) -> Error {
        match self.header.codec() {
            Codec::Null => error.after(self.progress.frame.stored.start),
            _ => error.in_compressed(self.progress.frame.offset),
        }
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("range", &self.range()).field("count", &self.count()).finish()
    }
}

/// Whether `error` is about a value that does not fit its Rust type, and not about damaged bytes.
fn is_conversion_error(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Mismatch | ErrorKind::InvalidValue | ErrorKind::Custom)
}

/// The records of a [`Block`]. It treats errors as [`Records`](super::Records) does.
pub struct BlockRecords<'a, T> {
    block: Block<'a>,
    state: IterState<'a>,
    record: PhantomData<fn() -> T>,
}

#[cfg(feature = "rayon")]
impl<'a, T: Deserialize<'a>> BlockRecords<'a, T> {
    /// Decodes the next records, until either they or their encoded bytes take `max_bytes`. It stops
    /// before damage, which [`Progress::check`] then reports.
    pub(super) fn next_batch(mut self, max_bytes: usize) -> Vec<Result<T>> {
        let count = self.block.count().min((max_bytes / size_of::<Result<T>>()).max(1) as u64);
        let end = self.block.progress.place.offset + max_bytes;
        // The declared count may be false, so it reserves little.
        let mut records =
            Vec::with_capacity((count as usize).min((1 << 20) / size_of::<Result<T>>()));
        records.extend((0..count).map_while(|_| {
            if self.block.progress.place.offset < end { self.next() } else { None }
        }));
        if self.block.progress.failure.is_some() {
            records.pop();
        }
        records
    }
}

impl<'a, T: Deserialize<'a>> Iterator for BlockRecords<'a, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let Some(decoder) = self.state.decoder() else { return self.state.take_error() };
        if self.block.progress.left > 0 {
            return Some(self.block.read(decoder, PhantomData));
        }
        self.state.end();
        let is_reported = self.block.progress.failure.is_some();
        self.block.progress.check().err().filter(|_| !is_reported).map(Err)
    }
}

impl<T> fmt::Debug for BlockRecords<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockRecords").field(&self.block).finish()
    }
}
