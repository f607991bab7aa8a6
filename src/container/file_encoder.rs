//! Collects records into blocks, and compresses and frames them. It does no I/O, so the blocking
//! and the async writer share it.

use std::collections::VecDeque;
use std::{io, mem};

use integer_encoding::VarInt;
use serde::Serialize;

use super::block::{Block, Progress, RawBlock};
use super::calendar::Calendar;
use super::header::Marker;
#[cfg(feature = "rayon")]
use super::task::TaskQueue;
use crate::codec::{Codec, Compressor, Decompressor};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Budget, Limits};
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::ser::{Encoder, extend_vec_within};
use crate::stream::datum;

/// Room at the front of a block's buffer for its count and size, so that framing copies nothing.
const PREFIX: usize = 20;

/// A header or a framed block. The bytes from `start` on have yet to be written.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    start: usize,
}

/// The options of a writer, with the defaults filled in.
pub(super) struct Settings {
    pub(super) schema: Schema,
    pub(super) calendar: Calendar,
    pub(super) compressor: Compressor,
    pub(super) marker: Marker,
    pub(super) block_size: usize,
    pub(super) merges_small_blocks: bool,
    pub(super) limits: Limits,
    #[cfg(feature = "rayon")]
    pub(super) is_parallel: bool,
}

/// The state of a file writer, apart from its sink.
///
/// Every block that it makes is within the [`Limits`]. It ends a block early if that helps, and
/// refuses a record that would exceed them even in a block of its own.
pub(super) struct FileEncoder {
    pub(super) settings: Settings,
    /// The [`PREFIX`], and then the records of the open block.
    block: Vec<u8>,
    count: u64,
    /// The largest block that is within the size limit however badly it compresses.
    safe_size: usize,
    /// Whether each record must be checked against the limits on depth and on empty values.
    checks_records: bool,
    /// A record that leaves `block` shorter than this needs no further checks.
    unchecked_length: usize,
    /// What is left of the limit on empty values for the open block.
    budget: Budget,
    /// Finished blocks, in order. Those in `compressing` follow them.
    ready: VecDeque<Chunk>,
    #[cfg(feature = "rayon")]
    compressing: TaskQueue<Result<Chunk>>,
    outgoing: Chunk,
    /// The buffer of the last block that was written, for reuse.
    spare: Vec<u8>,
    /// The file offset that the sink has reached.
    pub(super) position: u64,
    failure: Option<Error>,
    #[cfg(feature = "columns")]
    scratch: crate::columns::Scratch,
}

impl FileEncoder {
    /// Starts at the file offset `position`, with `header` as the first bytes for the sink.
    pub(super) fn new(settings: Settings, position: u64, header: Vec<u8>) -> Self {
        let safe_size = settings.compressor.codec.max_input(settings.limits.max_block_bytes);
        let checks_records = datum::needs_check_after_encoding(&settings.schema, &settings.limits);
        let unchecked_size = if checks_records { 0 } else { settings.block_size.min(safe_size) };
        Self {
            block: vec![0; PREFIX],
            count: 0,
            safe_size,
            checks_records,
            unchecked_length: unchecked_size.saturating_add(PREFIX),
            budget: Budget::new(&settings.limits),
            settings,
            ready: VecDeque::new(),
            #[cfg(feature = "rayon")]
            compressing: TaskQueue::new(),
            outgoing: Chunk { bytes: header, start: 0 },
            spare: Vec::new(),
            position,
            failure: None,
            #[cfg(feature = "columns")]
            scratch: Default::default(),
        }
    }

    #[inline]
    fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// Remembers that records may have been lost, so that every later call reports it.
    #[cold]
    pub(super) fn fail(&mut self, cause: impl Into<Error>) -> Error {
        self.failure.insert(cause.into().after(self.position)).clone()
    }

    /// Adds the record that `encode` appends. If `encode` fails, it must leave the buffer as it
    /// was. Returns whether there may now be output for the sink.
    #[inline]
    fn push(&mut self, encode: impl FnOnce(&mut Vec<u8>, &Settings) -> Result<()>) -> Result<bool> {
        self.check()?;
        let start = self.block.len();
        encode(&mut self.block, &self.settings)?;
        if self.block.len() < self.unchecked_length {
            self.count += 1;
            return Ok(false);
        }
        self.accept_record(start).map(|()| true)
    }

    /// Checks the record at `start` against the limits, and ends the block before or after it if
    /// necessary. A record that is refused is removed.
    #[inline(never)]
    fn accept_record(&mut self, start: usize) -> Result<()> {
        let size = self.block.len() - PREFIX;
        if size <= self.safe_size
            && let Ok(budget) = self.charge(&self.block[start..], self.budget)
        {
            (self.budget, self.count) = (budget, self.count + 1);
            return if size >= self.settings.block_size { self.end_block() } else { Ok(()) };
        }
        let record = self.block.split_off(start);
        self.charge(&record, Budget::new(&self.settings.limits))?;
        let alone = self.compress_if_large(&record)?;
        self.end_block()?;
        match alone {
            Some(chunk) => self.enqueue(chunk),
            None => {
                self.block.extend(record);
                self.accept_record(PREFIX)
            }
        }
    }

    /// Checks `record` if necessary, and returns what is left of `budget` after its empty values.
    fn charge(&self, record: &[u8], mut budget: Budget) -> Result<Budget> {
        let Settings { schema, limits, .. } = &self.settings;
        if self.checks_records {
            budget.charge_empty_values(datum::is_empty(schema).into())?;
            datum::check(record, budget, schema, limits)
        } else {
            Ok(budget)
        }
    }

    /// Makes a block of `record` alone if it is so near the size limit that only compressing it
    /// shows whether it fits.
    fn compress_if_large(&mut self, record: &[u8]) -> Result<Option<Chunk>> {
        if record.len() <= self.safe_size {
            return Ok(None);
        }
        let Settings { compressor, marker, limits, .. } = &mut self.settings;
        datum::check_size("the record", record.len(), limits)?;
        let mut stored = emptied(Vec::new());
        compressor.compress(record, &mut stored)?;
        datum::check_size("the compressed record", stored.len() - PREFIX, limits)?;
        Ok(Some(frame(stored, 1, marker)))
    }

    #[inline]
    pub(super) fn push_record<T: AvroSchema + Serialize + ?Sized>(
        &mut self,
        value: &T,
    ) -> Result<bool> {
        self.push(|block, file| extend_vec_within(block, value, &file.schema, &file.limits))
    }

    #[inline]
    pub(super) fn push_with<T: Serialize + ?Sized>(
        &mut self,
        encoder: &Encoder,
        value: &T,
    ) -> Result<bool> {
        self.push(|block, file| {
            datum::require_same_schema("the encoder", encoder.schema(), &file.schema)?;
            encoder.extend_vec_within(block, value, &file.limits)
        })
    }

    /// Adds `rows` of `encoder` up to the end of a block, and removes them from the range.
    #[cfg(feature = "columns")]
    pub(super) fn push_rows(
        &mut self,
        encoder: &crate::columns::RowEncoder<'_>,
        rows: &mut std::ops::Range<usize>,
    ) -> Result<()> {
        self.check()?;
        datum::require_same_schema("the encoder", encoder.schema(), &self.settings.schema)?;
        let first = rows.start;
        let outcome =
            encoder.encode_until(rows, &mut self.block, self.unchecked_length, &mut self.scratch);
        self.count += (rows.start - first) as u64;
        let Some(last_start) = outcome? else { return Ok(()) };
        self.count -= 1;
        self.accept_record(last_start).map_err(|error| error.in_row(rows.start as u64 - 1))
    }

    pub(super) fn push_datum(&mut self, datum: &[u8]) -> Result<bool> {
        self.push(|block, Settings { schema, limits, .. }| {
            datum::check_size("the record", datum.len(), limits)?;
            datum::check(datum, Budget::new(limits), schema, limits)?;
            block.extend_from_slice(datum);
            Ok(())
        })
    }

    /// Adds a block of another file: whole if it is within the limits, and else record by record.
    pub(super) fn push_block(&mut self, raw: &RawBlock<'_>) -> Result<()> {
        self.check()?;
        let Settings { schema, calendar, compressor, limits, .. } = &self.settings;
        Calendar::of(raw.header.metadata()).require_same("the block's file", calendar)?;
        datum::require_same_schema("the block's file", raw.header.schema(), schema)?;
        let can_copy =
            raw.header.codec() == compressor.codec && raw.stored.len() <= limits.max_block_bytes;
        let small_size =
            if self.settings.merges_small_blocks { self.settings.block_size / 8 } else { 0 };
        if can_copy
            && raw.verified.get().is_some()
            && raw.limits == limits
            && raw.stored.len() >= small_size
        {
            return self.copy_block(raw);
        }
        let (mut decompressor, mut progress) = (Decompressor::default(), Progress::default());
        let content = raw.open(&mut decompressor, &mut progress)?.content();
        let checked =
            Block::new(raw.header, raw.frame.clone(), content, limits, &mut Progress::default())
                .and_then(|block| {
                    block.check_rest(|bytes, place, schema| {
                        datum::skip_within(bytes, place, schema, limits)
                    })
                });
        match checked {
            Ok(())
                if can_copy && (small_size..=limits.max_block_bytes).contains(&content.len()) =>
            {
                self.copy_block(raw)
            }
            // Only adding records one by one keeps a merged block within the limit on empty values.
            Ok(()) if self.checks_records && content.len() < self.settings.block_size => {
                self.split_block(raw, content)
            }
            Ok(()) if content.len() <= self.safe_size => self.merge_block(raw.count(), content),
            Err(damage) if damage.kind() != ErrorKind::Limit => Err(damage),
            _ => self.split_block(raw, content),
        }
    }

    /// Adds `count` checked records to the open block. A full block's worth gets a block of its own.
    fn merge_block(&mut self, count: u64, content: &[u8]) -> Result<()> {
        let block_size = self.settings.block_size;
        if content.len() >= block_size || self.block.len() - PREFIX + content.len() > self.safe_size
        {
            self.end_block()?;
        }
        self.block.extend_from_slice(content);
        self.count += count;
        if self.block.len() - PREFIX >= block_size { self.end_block() } else { Ok(()) }
    }

    fn copy_block(&mut self, raw: &RawBlock<'_>) -> Result<()> {
        self.end_block()?;
        let mut bytes = emptied(mem::take(&mut self.spare));
        bytes.extend_from_slice(raw.stored);
        self.enqueue(frame(bytes, raw.count(), &self.settings.marker))
    }

    /// Adds the records of a block one by one. All are checked first, so that a refusal adds none.
    fn split_block(&mut self, raw: &RawBlock<'_>, content: &[u8]) -> Result<()> {
        let (limits, mut progress) = (self.settings.limits, Progress::default());
        for is_checked in [false, true] {
            let block =
                Block::new(raw.header, raw.frame.clone(), content, raw.limits, &mut progress)?;
            block.check_rest(|bytes, place, schema| {
                let start = place.offset;
                datum::skip(bytes, place, schema)?;
                let record = &bytes[start..place.offset];
                if is_checked {
                    return self.push_datum(record).map(drop);
                }
                let checked = datum::check(record, Budget::new(&limits), schema, &limits);
                let checked = checked.and_then(|_| self.compress_if_large(record));
                checked.map(drop).map_err(|error| error.after(start as u64))
            })?;
        }
        Ok(())
    }

    /// Queues the open block, unless it has no records.
    pub(super) fn end_block(&mut self) -> Result<()> {
        self.check()?;
        if self.count == 0 {
            return Ok(());
        }
        self.budget = Budget::new(&self.settings.limits);
        let (count, marker) = (mem::take(&mut self.count), self.settings.marker);
        let mut other = emptied(mem::take(&mut self.spare));
        let compressor = &mut self.settings.compressor;
        let stored = match compressor.codec {
            Codec::Null => mem::replace(&mut self.block, other),
            #[cfg(feature = "rayon")]
            _ if self.settings.is_parallel => {
                let (block, mut compressor) =
                    (mem::replace(&mut self.block, other), compressor.clone());
                // A task holds the block and its compressed form.
                let bytes = 2 * block.len();
                while !self.compressing.has_room(bytes) {
                    self.collect_compressed()?;
                }
                self.compressing.push(bytes, move || {
                    let mut stored = emptied(Vec::new());
                    compressor.compress(&block[PREFIX..], &mut stored)?;
                    Ok(frame(stored, count, &marker))
                });
                return Ok(());
            }
            _ => {
                let compressed = compressor.compress(&self.block[PREFIX..], &mut other);
                compressed.map_err(|error| self.fail(error))?;
                self.block.truncate(PREFIX);
                other
            }
        };
        self.enqueue(frame(stored, count, &marker))
    }

    /// Queues a finished block, after those that are being compressed.
    fn enqueue(&mut self, chunk: Chunk) -> Result<()> {
        while self.collect_compressed()? {}
        self.ready.push_back(chunk);
        Ok(())
    }

    /// Waits for the oldest block that is being compressed, and returns whether there was one.
    fn collect_compressed(&mut self) -> Result<bool> {
        #[cfg(feature = "rayon")]
        if let Some(chunk) = self.compressing.pop() {
            let chunk = chunk.map_err(|error| self.fail(error))?;
            self.ready.push_back(chunk);
            return Ok(true);
        }
        Ok(false)
    }

    /// The next bytes for the sink. With `waits`, that includes blocks that are being compressed.
    pub(super) fn outgoing(&mut self, waits: bool) -> Result<Option<&[u8]>> {
        self.check()?;
        if self.outgoing.start == self.outgoing.bytes.len() {
            if waits && self.ready.is_empty() {
                self.collect_compressed()?;
            }
            let Some(next) = self.ready.pop_front() else { return Ok(None) };
            self.spare = mem::replace(&mut self.outgoing, next).bytes;
        }
        Ok(Some(&self.outgoing.bytes[self.outgoing.start..]))
    }

    /// Records the outcome of a write of the [`outgoing`](Self::outgoing) bytes.
    pub(super) fn wrote(&mut self, outcome: io::Result<usize>) -> Result<()> {
        match outcome {
            Ok(0) => return Err(self.fail(io::Error::from(io::ErrorKind::WriteZero))),
            Ok(count) => {
                self.outgoing.start += count;
                self.position += count as u64;
            }
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(self.fail(cause)),
        }
        Ok(())
    }

    /// Records the outcome of a flush of the sink, and returns whether it is done.
    pub(super) fn flushed(&mut self, outcome: io::Result<()>) -> Result<bool> {
        match outcome {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => Ok(false),
            Err(cause) => Err(self.fail(cause)),
        }
    }
}

fn emptied(mut buffer: Vec<u8>) -> Vec<u8> {
    buffer.resize(PREFIX, 0);
    buffer
}

/// Puts the count and size into the [`PREFIX`] of `bytes`, and the marker after them.
fn frame(mut bytes: Vec<u8>, count: u64, marker: &Marker) -> Chunk {
    let mut start = PREFIX;
    for number in [(bytes.len() - PREFIX) as i64, count as i64] {
        start -= number.required_space();
        number.encode_var(&mut bytes[start..]);
    }
    bytes.extend(marker);
    Chunk { bytes, start }
}
