//! Pulls blocks from a blocking source, and iterates over their records.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, DeserializeSeed};

use super::Checkpoint;
use super::block::{Block, IterState, RawBlock};
use super::file_decoder::{FileDecoder, Want};
use super::frame::Step;
use crate::error::Result;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::stream::DatumDecoder;
use crate::stream::{Buffer, Source};

/// A [`FileDecoder`] and the source that feeds it.
pub(super) struct BlockInput<R> {
    pub(super) source: R,
    pub(super) buffer: Buffer,
    pub(super) file_decoder: FileDecoder,
    /// The source's `Seek::seek`, if the file is followed.
    pub(super) seek: Option<fn(&mut R, SeekFrom) -> io::Result<u64>>,
}

impl<R: Read + Seek> BlockInput<R> {
    /// Moves the source to the scanner's position.
    pub(super) fn seek_to_scanner(&mut self) -> Result<()> {
        let (here, length) = (self.source.stream_position()?, self.source.seek(SeekFrom::End(0))?);
        let target = self.buffer.seek(self.file_decoder.scanner.position, here, length);
        self.source.seek(SeekFrom::Start(target))?;
        Ok(())
    }
}

impl<R: Source> BlockInput<R> {
    /// Returns whether there is more.
    #[inline(never)]
    fn advance(&mut self, want: Want) -> Result<bool> {
        loop {
            match self.file_decoder.advance(self.source.window(&self.buffer), want)? {
                Step::Found(()) => return Ok(true),
                Step::End => {
                    self.file_decoder.prepare_to_wait(&mut self.buffer);
                    return Ok(false);
                }
                Step::NeedsMore => {
                    self.fill().map_err(|error| self.file_decoder.progress.fail(error))?
                }
            }
        }
    }

    fn fill(&mut self) -> Result<()> {
        if let Some((target, seek)) =
            self.file_decoder.prepare_to_fill(&mut self.buffer).zip(self.seek)
        {
            seek(&mut self.source, target)?;
        }
        self.source.fill(&mut self.buffer, self.file_decoder.scanner.position)
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        self.file_decoder.checkpoint(self.source.window(&self.buffer))
    }

    /// Reads the block of the checkpoint that is being resumed from, and checks it.
    pub(super) fn verify_resumed(&mut self) -> Result<()> {
        while !self.file_decoder.verify_resumed(self.source.window(&self.buffer))? {
            self.fill()?;
        }
        Ok(())
    }

    /// A block with at least one unread record.
    #[inline]
    pub(super) fn block(&mut self, want: Want) -> Result<Option<Block<'_>>> {
        let found = self.file_decoder.has_ready(want) || self.advance(want)?;
        Ok(found.then(|| self.file_decoder.block(self.source.window(&self.buffer))))
    }

    pub(super) fn raw_block(&mut self) -> Result<Option<RawBlock<'_>>> {
        let found = self.advance(Want::RawBlock)?;
        Ok(found.then(|| self.file_decoder.raw_block(self.source.window(&self.buffer))))
    }

    #[inline]
    pub(super) fn read<'de, S: DeserializeSeed<'de>>(
        &'de mut self,
        decoder: DatumDecoder<'de, 'de>,
        seed: S,
    ) -> Result<Option<S::Value>> {
        match self.block(Want::Record)? {
            Some(mut block) => block.read(decoder, seed).map(Some),
            None => Ok(None),
        }
    }
}

/// The records of a [`Reader`](super::Reader).
///
/// A valid record that does not fit `T` is an error, and the next record follows it. After any
/// other error (damage, a limit, I/O, or schemas that do not resolve) the iterator ends.
pub struct Records<'r, R, T> {
    input: &'r mut BlockInput<R>,
    state: IterState<'r>,
    record: PhantomData<fn() -> T>,
}

impl<'r, R, T> Records<'r, R, T> {
    #[inline]
    pub(super) fn new(input: &'r mut BlockInput<R>, decoder: Result<DatumDecoder<'r, 'r>>) -> Self {
        Self { input, state: IterState::new(decoder), record: PhantomData }
    }
}

impl<R: Source, T> Records<'_, R, T> {
    /// As [`Reader::checkpoint`](super::Reader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        self.input.checkpoint()
    }
}

impl<R: Source, T: DeserializeOwned> Iterator for Records<'_, R, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let Some(decoder) = self.state.decoder() else { return self.state.take_error() };
        let record = match self.input.block(Want::Record) {
            Ok(block) => Some(block?.read(decoder, PhantomData)),
            Err(error) => Some(Err(error)),
        };
        if self.input.file_decoder.progress.failure.is_some() {
            self.state.end();
        }
        record
    }
}

/// As [`Records`], but it owns the reader.
pub struct IntoRecords<R, T> {
    schema: Schema,
    input: BlockInput<R>,
    has_ended: bool,
    record: PhantomData<fn() -> T>,
}

impl<R, T> IntoRecords<R, T> {
    pub(super) fn new(schema: Schema, input: BlockInput<R>) -> Self {
        Self { schema, input, has_ended: false, record: PhantomData }
    }

    /// As [`Reader::losses`](super::Reader::losses).
    pub fn losses(&self) -> &[super::Loss] {
        &self.input.file_decoder.scanner.losses
    }
}

impl<R: Source, T> IntoRecords<R, T> {
    /// As [`Reader::checkpoint`](super::Reader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        self.input.checkpoint()
    }
}

impl<R: Source, T: AvroSchema + DeserializeOwned> Iterator for IntoRecords<R, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        if self.has_ended {
            return None;
        }
        let mut records = Records::new(&mut self.input, DatumDecoder::of::<T>(&self.schema));
        let record = records.next();
        self.has_ended = records.state.has_ended();
        record
    }
}

impl<R, T> fmt::Debug for Records<'_, R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records")
            .field("schema", self.input.file_decoder.header.schema())
            .finish_non_exhaustive()
    }
}

impl<R, T> fmt::Debug for IntoRecords<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntoRecords").field("schema", &self.schema).finish_non_exhaustive()
    }
}
