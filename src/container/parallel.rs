//! Decompresses and decodes blocks on rayon's threads, in order and in bounded memory.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::block::{Block, Progress, RawBlock};
use super::checkpoint::{BlockPosition, Checkpoint, block_hash};
use super::frame::Frame;
use super::task::TaskQueue;
use super::{Header, Loss, Reader, Source};
use crate::codec::Decompressor;
use crate::de::Decoder;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::reflect::AvroSchema;
use crate::stream::DatumDecoder;

/// The most that one task decodes, measured both in encoded bytes and in decoded records. The
/// caller's thread decodes the rest of a larger block, in batches of the same size.
pub(super) const BATCH_BYTES: usize = 8 << 20;

/// The decompressed size that a task is always allowed to reach.
const MIN_ALLOWANCE: usize = 1 << 20;

impl<R: Source> Reader<R> {
    /// As [`records`](Self::records), with blocks decompressed and decoded on the current rayon
    /// pool. The order is kept. It reads ahead by about two blocks for each thread, and by fewer
    /// if they are large. If no thread of the pool is free, the calling thread does the work.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// # (1..=3).try_for_each(|number| out.append(&number))?;
    /// # let bytes = out.finish()?;
    /// let file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// assert_eq!(file.par_records::<i64>().collect::<Result<Vec<_>, _>>()?, [1, 2, 3]);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn par_records<T>(self) -> ParRecords<R, T>
    where
        T: AvroSchema + DeserializeOwned + Send + 'static,
    {
        let mismatch = DatumDecoder::of::<T>(self.schema()).err();
        ParRecords::new(self, |block| block.records().next_batch(BATCH_BYTES), mismatch)
    }

    /// As [`par_records`](Self::par_records), by `decoder`, whose writer's schema must be the file's.
    pub fn par_records_with<T>(self, decoder: &Decoder) -> ParRecords<R, T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let (mismatch, decoder) =
            (DatumDecoder::with(decoder, self.schema()).err(), decoder.clone());
        let decode = move |block: Block<'_>| block.records_with(&decoder).next_batch(BATCH_BYTES);
        ParRecords::new(self, decode, mismatch)
    }

    /// Runs `work` on each block on the current rayon pool, and returns the results in order. This
    /// scales best, since records can borrow from their block and never change threads.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""string""#.parse()?)?;
    /// # ["ab", "c"].iter().try_for_each(|text| out.append(text))?;
    /// # let bytes = out.finish()?;
    /// let file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// let lengths = file.par_blocks(|block| {
    ///     block.records::<&str>().map(|text| Ok(text?.len())).sum::<avro_serde::Result<usize>>()
    /// });
    /// assert_eq!(lengths.sum::<Result<usize, _>>()?, 3);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn par_blocks<T, F>(self, work: F) -> ParBlocks<R, T>
    where
        T: Send + 'static,
        F: Fn(Block<'_>) -> Result<T> + Send + Sync + 'static,
    {
        ParBlocks::new(self, work, None)
    }
}

/// What the tasks of one file share.
struct Job<F: ?Sized> {
    header: Header,
    limits: Limits,
    /// Set if `work` collects a batch of records of this size. It is then called again for any
    /// records of a block that it left unread.
    record_size: Option<usize>,
    work: F,
}

type Work<T> = dyn Fn(Block<'_>) -> Result<T> + Send + Sync;

/// A block that owns its bytes, so that it can move between threads.
struct OwnedBlock {
    frame: Frame,
    stored: Vec<u8>,
    /// How many of its records were read before the checkpoint that the reader resumed from.
    already_read: u64,
    decompressor: Decompressor,
    /// `None` until the block is decompressed.
    progress: Option<Progress>,
}

/// What came of one call of [`Job::run`].
struct Outcome<T> {
    /// `None` if the block expands beyond the task's allowance, so that the work has not run.
    result: Option<Result<T>>,
    /// The block, if work on it remains.
    unfinished: Option<Box<OwnedBlock>>,
    /// Damage in the block, which ends the file.
    damage: Option<Error>,
    decompressed_size: usize,
    /// How far the work has got in the block, if it has run.
    position: Option<BlockPosition>,
}

impl<T> Job<Work<T>> {
    /// Runs the work on `block`, unless it decompresses to more than `allowance` bytes.
    fn run(&self, mut block: Box<OwnedBlock>, allowance: usize) -> Outcome<T> {
        let mut outcome = Outcome {
            result: None,
            unfinished: None,
            damage: None,
            decompressed_size: 0,
            position: None,
        };
        let OwnedBlock { frame, stored, already_read, decompressor, progress } = &mut *block;
        let is_open = progress.is_some();
        let progress = progress.get_or_insert_default();
        if !is_open {
            let mut limits = self.limits;
            limits.max_block_bytes = limits.max_block_bytes.min(allowance);
            let raw = RawBlock::new(&self.header, &limits, frame.clone(), stored);
            if let Err(error) =
                raw.open(decompressor, progress).and_then(|it| it.skip(*already_read))
            {
                if error.kind() == ErrorKind::Limit && limits != self.limits {
                    (block.progress, block.decompressor) = (None, Decompressor::default());
                    return Outcome { unfinished: Some(block), ..outcome };
                }
                return Outcome {
                    result: Some(Err(error.clone())),
                    damage: Some(error),
                    ..outcome
                };
            }
        }
        let content = decompressor.content(self.header.codec(), stored);
        outcome.decompressed_size = content.len();
        outcome.result = Some((self.work)(Block { header: &self.header, content, progress }));
        outcome.damage = progress.check().err();
        if self.record_size.is_none() {
            progress.skip_rest();
        }
        outcome.position = Some(progress.position(block_hash(frame.count, stored)));
        outcome.unfinished = (self.record_size.is_some() && progress.left > 0).then_some(block);
        outcome
    }
}

/// The results of [`Reader::par_blocks`]. Damage is an error in its place, and ends the iterator.
pub struct ParBlocks<R, T> {
    reader: Reader<R>,
    job: Arc<Job<Work<T>>>,
    tasks: TaskQueue<Outcome<T>>,
    /// A block that the calling thread must finish before it takes the next task's result.
    unfinished: Option<Box<OwnedBlock>>,
    /// The decompressed size that each new task may reach. That size is not known in advance, so
    /// it is estimated from the last block, and a block that exceeds it waits for its turn.
    allowance: usize,
    /// How the file ends, once that is known. An error waits here for the tasks before it.
    ending: Option<Result<()>>,
    /// The position after the last result.
    checkpoint: Checkpoint,
    /// Where the reader resumed, if that is within a block.
    partly_read: Option<BlockPosition>,
}

impl<R: Source, T: Send + 'static> ParBlocks<R, T> {
    pub(super) fn new<F>(mut reader: Reader<R>, work: F, record_size: Option<usize>) -> Self
    where
        F: Fn(Block<'_>) -> Result<T> + Send + Sync + 'static,
    {
        let (header, limits) = (reader.header().clone(), reader.input.file_decoder.limits);
        Self {
            checkpoint: reader.checkpoint(),
            partly_read: reader.input.file_decoder.take_partly_read(),
            reader,
            job: Arc::new(Job { header, limits, record_size, work }),
            tasks: TaskQueue::new(),
            unfinished: None,
            allowance: MIN_ALLOWANCE,
            ending: None,
        }
    }

    /// As [`Reader::losses`], including those in blocks that were read ahead.
    pub fn losses(&self) -> &[Loss] {
        self.reader.losses()
    }

    /// The position after the block of the last result. See [`Reader::checkpoint`].
    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint.clone()
    }

    fn read_ahead(&mut self) {
        while self.ending.is_none() && self.tasks.has_room(self.allowance) {
            let (frame, stored) = match self.reader.next_raw_block() {
                Ok(Some(raw)) => (raw.frame, raw.stored.to_vec()),
                ending => return self.ending = Some(ending.map(drop)),
            };
            let allowance = self.allowance.max(stored.len());
            let records = frame.count.saturating_mul(self.job.record_size.unwrap_or(0) as u64);
            let bytes = stored.len() + allowance + records.min(BATCH_BYTES as u64) as usize;
            let resumed = self.partly_read.filter(|it| it.offset == frame.offset);
            let already_read = resumed.map_or(0, |it| it.read);
            let block = OwnedBlock {
                frame,
                stored,
                already_read,
                decompressor: Decompressor::default(),
                progress: None,
            };
            let (job, block) = (Arc::clone(&self.job), Box::new(block));
            self.tasks.push(bytes, move || job.run(block, allowance));
        }
    }

    fn next_outcome(&mut self) -> Option<Outcome<T>> {
        if let Some(block) = self.unfinished.take() {
            return Some(self.job.run(block, usize::MAX));
        }
        self.read_ahead();
        self.tasks.pop()
    }
}

impl<R: Source, T: Send + 'static> Iterator for ParBlocks<R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            let Some(outcome) = self.next_outcome() else {
                return self.ending.replace(Ok(()))?.err().map(Err);
            };
            self.unfinished = outcome.unfinished;
            let Some(result) = outcome.result else { continue };
            self.checkpoint.block = outcome.position.or(self.checkpoint.block);
            self.allowance = MIN_ALLOWANCE.max(outcome.decompressed_size / 4 * 5);
            if let Some(damage) = outcome.damage {
                // The work usually returns the damage that it met, which must not appear twice.
                let identity = |error: &Error| (error.kind(), error.offset());
                let is_reported = result.as_ref().err().map(identity) == Some(identity(&damage));
                self.ending = Some(if is_reported { Ok(()) } else { Err(damage) });
                self.tasks = TaskQueue::new();
            }
            return Some(result);
        }
    }
}

impl<R, T> fmt::Debug for ParBlocks<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ParBlocks").field(&self.reader).finish()
    }
}

/// The records of [`Reader::par_records`]. It treats errors as [`Records`](super::Records) does.
pub struct ParRecords<R, T> {
    blocks: ParBlocks<R, Vec<Result<T>>>,
    current: std::vec::IntoIter<Result<T>>,
}

impl<R: Source, T: Send + 'static> ParRecords<R, T> {
    /// If the schemas do not resolve, that `mismatch` is the only item.
    fn new<F>(reader: Reader<R>, decode: F, mismatch: Option<Error>) -> Self
    where
        F: Fn(Block<'_>) -> Vec<Result<T>> + Send + Sync + 'static,
    {
        let record_size = Some(size_of::<Result<T>>());
        let mut blocks = ParBlocks::new(reader, move |block| Ok(decode(block)), record_size);
        blocks.ending = mismatch.map(Err);
        Self { blocks, current: Vec::new().into_iter() }
    }

    /// As [`Reader::losses`], including those in blocks that were read ahead.
    pub fn losses(&self) -> &[Loss] {
        self.blocks.losses()
    }

    /// As [`Reader::checkpoint`]. Records that were read ahead do not count.
    pub fn checkpoint(&self) -> Checkpoint {
        self.blocks.checkpoint().before(self.current.len() as u64)
    }
}

impl<R: Source, T: Send + 'static> Iterator for ParRecords<R, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        while self.current.len() == 0 {
            // Frees the last batch before the next one is decoded.
            self.current = Vec::new().into_iter();
            match self.blocks.next()? {
                Ok(records) => self.current = records.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        self.current.next()
    }
}

impl<R, T> fmt::Debug for ParRecords<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ParRecords").field(&self.blocks.reader).finish()
    }
}
