//! Reads a container file from an async source.

use std::fmt;
use std::future::poll_fn;
use std::io::{self, SeekFrom};
use std::marker::PhantomData;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncSeek, AsyncSeekExt, ReadBuf};

use super::block::{Block, RawBlock};
use super::file_decoder::{FileDecoder, Want};
use super::frame::Step;
use super::header::{HeaderParser, RawHeader};
use super::{Checkpoint, Header, Loss};
use crate::de::Decoder;
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::stream::Buffer;
use crate::stream::DatumDecoder;
use crate::value::Value;

/// A [`Reader`](super::Reader) for tokio. Dropping the future of a `next_` method loses nothing.
///
/// ```
/// use avro_serde::container::AsyncReader;
/// use futures_util::TryStreamExt;
///
/// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// # out.append(&7)?;
/// # let bytes = out.finish()?;
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let mut numbers = AsyncReader::new(&bytes[..]).await?.into_records::<i64>();
/// while let Some(number) = numbers.try_next().await? {
///     assert_eq!(number, 7);
/// }
/// # Ok::<(), avro_serde::Error>(())
/// # })?;
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub struct AsyncReader<R> {
    source: R,
    buffer: Buffer,
    pub(super) file_decoder: FileDecoder,
    /// Present if the file is followed.
    seeker: Option<Seeker<R>>,
}

/// The `AsyncSeek` methods of a source, for code that does not have that bound.
struct Seeker<R> {
    start: fn(Pin<&mut R>, SeekFrom) -> io::Result<()>,
    poll_complete: fn(Pin<&mut R>, &mut Context<'_>) -> Poll<io::Result<u64>>,
    is_seeking: bool,
}

impl<R: AsyncRead + AsyncSeek + Unpin> AsyncReader<R> {
    /// As [`Reader::split`](super::Reader::split).
    pub async fn split(mut self, range: Range<u64>) -> Result<Self> {
        self.file_decoder.split(range)?;
        self.seek_to_scanner().await?;
        Ok(self)
    }

    /// As [`Reader::resume`](super::Reader::resume).
    pub async fn resume(mut self, checkpoint: &Checkpoint) -> Result<Self> {
        self.file_decoder.resume(checkpoint)?;
        self.seek_to_scanner().await?;
        while !self.file_decoder.verify_resumed(self.buffer.window())? {
            poll_fn(|context| self.poll_fill(context)).await?;
        }
        Ok(self)
    }

    /// As [`Reader::follow`](super::Reader::follow). Its streams can be polled again after `None`.
    pub async fn follow(input: R) -> Result<Option<Self>> {
        Self::follow_with_limits(input, Limits::DEFAULT).await
    }

    pub(super) async fn follow_with_limits(mut source: R, limits: Limits) -> Result<Option<Self>> {
        let mut buffer = Buffer::default();
        let header = match read_header(&mut source, &mut buffer, &limits).await {
            Err(error) if error.kind() == ErrorKind::UnexpectedEnd => {
                source.seek(buffer.unread(0)).await?;
                return Ok(None);
            }
            header => header?,
        };
        let mut file_decoder = FileDecoder::new(header.interpret(&limits)?, limits);
        file_decoder.scanner.follows = true;
        let seeker =
            Seeker { start: R::start_seek, poll_complete: R::poll_complete, is_seeking: false };
        Ok(Some(Self { source, buffer, file_decoder, seeker: Some(seeker) }))
    }

    async fn seek_to_scanner(&mut self) -> Result<()> {
        let here = self.source.stream_position().await?;
        let length = self.source.seek(SeekFrom::End(0)).await?;
        let target = self.buffer.seek(self.file_decoder.scanner.position, here, length);
        self.source.seek(SeekFrom::Start(target)).await?;
        Ok(())
    }
}

impl<R: AsyncRead + Unpin> AsyncReader<R> {
    /// Reads the header of `input`.
    pub async fn new(input: R) -> Result<Self> {
        Self::with_limits(input, Limits::DEFAULT).await
    }

    /// Short for [`ReaderBuilder::new().with_limits(limits).build_async(source)`](super::ReaderBuilder).
    pub async fn with_limits(mut source: R, limits: Limits) -> Result<Self> {
        let mut buffer = Buffer::default();
        let header = read_header(&mut source, &mut buffer, &limits).await?.interpret(&limits)?;
        Ok(Self { source, buffer, file_decoder: FileDecoder::new(header, limits), seeker: None })
    }

    /// As [`Reader::checkpoint`](super::Reader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        self.file_decoder.checkpoint(self.buffer.window())
    }

    /// As [`Reader::salvage`](super::Reader::salvage).
    #[must_use]
    pub fn salvage(mut self) -> Self {
        self.file_decoder.scanner.salvages = true;
        self
    }

    /// As [`Reader::losses`](super::Reader::losses).
    pub fn losses(&self) -> &[Loss] {
        &self.file_decoder.scanner.losses
    }

    /// The writer's schema.
    pub fn schema(&self) -> &Schema {
        self.header().schema()
    }

    /// The codec, metadata and sync marker.
    pub fn header(&self) -> &Header {
        &self.file_decoder.header
    }

    /// The remaining records, resolved to the schema of `T`.
    pub fn into_records<T: AvroSchema + DeserializeOwned>(self) -> RecordStream<R, T> {
        RecordStream {
            reader: self,
            reader_schema: ReaderSchema::Type(|schema| DatumDecoder::of::<T>(schema)),
            has_ended: false,
            record: PhantomData,
        }
    }

    /// The remaining records, as they were written.
    pub fn into_values(self) -> RecordStream<R, Value> {
        self.into_records()
    }

    /// The remaining records, read by `decoder`, whose writer's schema must be the file's.
    pub fn into_records_with<T: DeserializeOwned>(self, decoder: &Decoder) -> RecordStream<R, T> {
        RecordStream {
            reader: self,
            reader_schema: ReaderSchema::Decoder(decoder.clone()),
            has_ended: false,
            record: PhantomData,
        }
    }

    /// As [`Reader::next_record`](super::Reader::next_record).
    pub async fn next_record<'de, T>(&'de mut self) -> Result<Option<T>>
    where
        T: AvroSchema + Deserialize<'de>,
    {
        DatumDecoder::of::<T>(self.schema())?;
        if !poll_fn(|context| self.poll_advance(Want::Record, context)).await? {
            return Ok(None);
        }
        self.block().records().next().transpose()
    }

    /// As [`Reader::next_block`](super::Reader::next_block).
    pub async fn next_block(&mut self) -> Result<Option<Block<'_>>> {
        let found = poll_fn(|context| self.poll_advance(Want::Block, context)).await?;
        Ok(found.then(|| self.block()))
    }

    /// As [`Reader::next_raw_block`](super::Reader::next_raw_block).
    pub async fn next_raw_block(&mut self) -> Result<Option<RawBlock<'_>>> {
        let found = poll_fn(|context| self.poll_advance(Want::RawBlock, context)).await?;
        Ok(found.then(|| self.file_decoder.raw_block(self.buffer.window())))
    }

    pub(super) fn block(&mut self) -> Block<'_> {
        self.file_decoder.block(self.buffer.window())
    }

    /// Returns whether there is more.
    #[inline]
    pub(super) fn poll_advance(
        &mut self,
        want: Want,
        context: &mut Context<'_>,
    ) -> Poll<Result<bool>> {
        while !self.file_decoder.has_ready(want) {
            match self.file_decoder.advance(self.buffer.window(), want)? {
                Step::Found(()) => break,
                Step::End => {
                    self.file_decoder.prepare_to_wait(&mut self.buffer);
                    return Poll::Ready(Ok(false));
                }
                Step::NeedsMore => {
                    ready!(self.poll_fill(context))
                        .map_err(|error| self.file_decoder.progress.fail(error))?;
                }
            }
        }
        Poll::Ready(Ok(true))
    }

    fn poll_fill(&mut self, context: &mut Context<'_>) -> Poll<Result<()>> {
        let target = self.file_decoder.prepare_to_fill(&mut self.buffer);
        if let Some(seeker) = &mut self.seeker {
            if let Some(target) = target {
                (seeker.start)(Pin::new(&mut self.source), target)?;
                seeker.is_seeking = true;
            }
            if seeker.is_seeking {
                ready!((seeker.poll_complete)(Pin::new(&mut self.source), context))?;
                seeker.is_seeking = false;
            }
        }
        poll_fill(&mut self.source, &mut self.buffer, self.file_decoder.scanner.position, context)
    }
}

async fn read_header(
    source: &mut (impl AsyncRead + Unpin),
    buffer: &mut Buffer,
    limits: &Limits,
) -> Result<RawHeader> {
    let mut parser = HeaderParser::default();
    loop {
        if let Some(header) = parser.resume(buffer.window(), limits)? {
            return Ok(header);
        }
        poll_fn(|context| poll_fill(source, buffer, 0, context)).await?;
    }
}

fn poll_fill(
    source: &mut (impl AsyncRead + Unpin),
    buffer: &mut Buffer,
    keep: u64,
    context: &mut Context<'_>,
) -> Poll<Result<()>> {
    let mut room = ReadBuf::new(buffer.spare_space(keep));
    let outcome = ready!(Pin::new(source).poll_read(context, &mut room));
    let outcome = outcome.map(|()| room.filled().len());
    Poll::Ready(buffer.receive(outcome))
}

/// What a stream resolves its records to.
enum ReaderSchema {
    Type(fn(&Schema) -> Result<DatumDecoder<'_, '_>>),
    Decoder(Decoder),
}

/// The records of an [`AsyncReader`]. It treats errors as [`Records`](super::Records) does.
pub struct RecordStream<R, T> {
    reader: AsyncReader<R>,
    reader_schema: ReaderSchema,
    has_ended: bool,
    record: PhantomData<fn() -> T>,
}

impl<R, T> RecordStream<R, T> {
    /// The reader, for its header and its losses.
    pub fn get_ref(&self) -> &AsyncReader<R> {
        &self.reader
    }
}

impl<R: AsyncRead + Unpin, T> RecordStream<R, T> {
    /// As [`Reader::checkpoint`](super::Reader::checkpoint).
    pub fn checkpoint(&self) -> Checkpoint {
        self.reader.checkpoint()
    }
}

impl ReaderSchema {
    fn decoder<'p>(&'p self, schema: &'p Schema) -> Result<DatumDecoder<'p, 'p>> {
        match self {
            Self::Type(decoder) => decoder(schema),
            Self::Decoder(decoder) => DatumDecoder::with(decoder, schema),
        }
    }
}

impl<R: AsyncRead + Unpin, T: DeserializeOwned> Stream for RecordStream<R, T> {
    type Item = Result<T>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        let Self { reader, reader_schema, has_ended, .. } = self.get_mut();
        if *has_ended {
            return Poll::Ready(None);
        }
        let found = match reader_schema.decoder(reader.schema()) {
            Ok(_) => ready!(reader.poll_advance(Want::Record, context)),
            Err(mismatch) => Err(mismatch),
        };
        if !matches!(found, Ok(true)) {
            *has_ended = found.is_err() || !reader.file_decoder.scanner.follows;
            return Poll::Ready(found.err().map(Err));
        }
        let mut block = reader.block();
        let record = reader_schema
            .decoder(block.header.schema())
            .and_then(|decoder| block.read(decoder, PhantomData));
        *has_ended = reader.file_decoder.progress.failure.is_some();
        Poll::Ready(Some(record))
    }
}

impl<R> fmt::Debug for AsyncReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncReader")
            .field("schema", self.file_decoder.header.schema())
            .finish_non_exhaustive()
    }
}

impl<R, T> fmt::Debug for RecordStream<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecordStream").field(&self.reader).finish()
    }
}
