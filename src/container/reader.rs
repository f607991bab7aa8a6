//! Reads a container file from a blocking source.

use std::fmt;
use std::io::{Read, Seek};
use std::marker::PhantomData;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::block::{Block, RawBlock};
use super::file_decoder::{FileDecoder, Want};
use super::header::RawHeader;
use super::records::{BlockInput, IntoRecords, Records};
use super::{Checkpoint, Header, Loss};
use crate::de::{Decoder, InPlace};
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::stream::DatumDecoder;
use crate::stream::{Buffer, Slice, Source};
use crate::value::Value;

/// Reads a container file. It holds one block at a time, and needs no `BufReader`.
///
/// A cut file, a wrong sync marker, a bad checksum and a wrong count of records are errors with an
/// [offset](crate::Error::offset) in the file, and every later call reports them again.
///
/// ```
/// use avro_serde::container::{Reader, Writer};
///
/// let mut out = Writer::new(Vec::new(), &r#""int""#.parse()?)?;
/// out.append(&7)?;
/// let bytes = out.finish()?;
///
/// let mut file = Reader::new(&bytes[..])?;
/// assert_eq!(file.schema().to_string(), r#""int""#);
/// assert_eq!(file.records::<f64>().collect::<Result<Vec<_>, _>>()?, [7.0]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub struct Reader<R> {
    /// A clone of the header's schema, so that its programs can be borrowed while `input` is mutated.
    schema: Schema,
    pub(super) input: BlockInput<R>,
}

impl<R: Read> Reader<R> {
    /// Reads the header of `input`.
    ///
    /// # Errors
    ///
    /// It is not a container file, its header is cut or damaged, or its codec is compiled out.
    pub fn new(input: R) -> Result<Self> {
        Self::with_limits(input, Limits::DEFAULT)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Restricts reading to the blocks that the byte range `range` owns, as an input split does in Hadoop and
    /// Spark: those whose preceding sync marker starts within it. Ranges that cover a file without
    /// overlap give each record once.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use avro_serde::container::{Reader, WriterBuilder};
    ///
    /// let mut out = WriterBuilder::new(&r#""int""#.parse()?).block_size(10).build(Vec::new())?;
    /// (0..100).try_for_each(|number| out.append(&number))?;
    /// let bytes = out.finish()?;
    ///
    /// let count = |range| Reader::new(Cursor::new(&bytes))?.split(range).map(|mut part| part.values().count());
    /// assert_eq!(count(0..200)? + count(200..bytes.len() as u64)?, 100);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn split(mut self, range: Range<u64>) -> Result<Self> {
        self.input.file_decoder.split(range)?;
        self.input.seek_to_scanner()?;
        Ok(self)
    }

    /// Moves to a [`checkpoint`](Self::checkpoint), so that the next record is the first that had
    /// not been read. It reads one block, and none before it. A checkpoint of a split restores the
    /// split too.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use avro_serde::container::{Reader, Writer};
    ///
    /// let mut out = Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// (1..=3).try_for_each(|number| out.append(&number))?;
    /// let bytes = out.finish()?;
    ///
    /// let mut file = Reader::new(Cursor::new(&bytes))?;
    /// file.next_record::<i32>()?;
    /// let mut later = Reader::new(Cursor::new(&bytes))?.resume(&file.checkpoint())?;
    /// assert_eq!(later.next_record::<i32>()?, Some(2));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Mismatch`](crate::ErrorKind::Mismatch) if the checkpoint is of another file or another
    /// split, or if the file has been rewritten, or cut before it.
    pub fn resume(mut self, checkpoint: &Checkpoint) -> Result<Self> {
        self.input.file_decoder.resume(checkpoint)?;
        self.input.seek_to_scanner()?;
        self.input.verify_resumed()?;
        Ok(self)
    }

    /// Reads a file that is still being written. Returns `None` if its header is not whole yet, and
    /// leaves `input` where it was.
    ///
    /// A half-written last block is then no damage. The reader gives `None` before it, and looks
    /// again on each later call. It never waits, so sleep between calls.
    ///
    /// ```
    /// use avro_serde::container::{Reader, Writer};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("log.avro");
    /// let mut out = Writer::new(std::fs::File::create(&path)?, &r#""int""#.parse()?)?;
    /// let mut file = Reader::follow(std::fs::File::open(&path)?)?.expect("it has a header");
    /// assert_eq!(file.next_record::<i32>()?, None);
    /// out.append(&7)?;
    /// out.flush()?;
    /// assert_eq!(file.next_record::<i32>()?, Some(7));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn follow(input: R) -> Result<Option<Self>> {
        super::ReaderBuilder::new().follow(input)
    }

    pub(super) fn follow_with_limits(mut source: R, limits: Limits) -> Result<Option<Self>> {
        let mut buffer = Buffer::default();
        let header = match RawHeader::read(&mut source, &mut buffer, &limits) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEnd => {
                source.seek(buffer.unread(0))?;
                return Ok(None);
            }
            header => header?,
        };
        let mut reader = Self::after_header(source, buffer, header, limits)?;
        reader.input.seek = Some(R::seek);
        reader.input.file_decoder.scanner.follows = true;
        Ok(Some(reader))
    }
}

impl<'a> Reader<Slice<'a>> {
    /// Reads a file that is in memory, or mapped into it, without copying uncompressed blocks.
    pub fn from_slice(bytes: &'a [u8]) -> Result<Self> {
        Self::with_limits(Slice(bytes), Limits::DEFAULT)
    }

    /// As [`split`](Reader::split), for a file in memory.
    #[must_use]
    pub fn split_slice(mut self, range: Range<u64>) -> Self {
        // The decoder keeps an error, for the first read to report.
        _ = self.input.file_decoder.split(range);
        self
    }

    /// As [`resume`](Reader::resume), for a file in memory.
    pub fn resume_slice(mut self, checkpoint: &Checkpoint) -> Result<Self> {
        self.input.file_decoder.resume(checkpoint)?;
        self.input.verify_resumed()?;
        Ok(self)
    }
}

impl<R: Source> Reader<R> {
    /// Short for [`ReaderBuilder::new().with_limits(limits).build(source)`](super::ReaderBuilder).
    pub fn with_limits(mut source: R, limits: Limits) -> Result<Self> {
        let mut buffer = Buffer::default();
        let header = RawHeader::read(&mut source, &mut buffer, &limits)?;
        Self::after_header(source, buffer, header, limits)
    }

    fn after_header(source: R, buffer: Buffer, header: RawHeader, limits: Limits) -> Result<Self> {
        let file_decoder = FileDecoder::new(header.interpret(&limits)?, limits);
        let schema = file_decoder.header.schema().clone();
        Ok(Self { schema, input: BlockInput { source, buffer, file_decoder, seek: None } })
    }

    /// The position after the last record that was returned, to [resume](Self::resume) from. It is
    /// cheap enough to take after every record. See [`Checkpoint`].
    ///
    /// A record that did not fit its Rust type counts as returned, and a damaged one does not. A
    /// [raw block](Self::next_raw_block) counts whole. The records of a [`Block`] count as they are
    /// read from it.
    pub fn checkpoint(&self) -> Checkpoint {
        self.input.checkpoint()
    }

    /// Skips damage, resumes at the next sync marker, and notes each [loss](Self::losses).
    ///
    /// Each block is [verified](RawBlock::verify) first, so it is either returned whole or lost
    /// whole. Turn salvage on before reading.
    ///
    /// ```
    /// use avro_serde::container::{Reader, WriterBuilder};
    ///
    /// let mut out = WriterBuilder::new(&r#""int""#.parse()?).block_size(1).build(Vec::new())?;
    /// (1..=3).try_for_each(|number| out.append(&number))?;
    /// let bytes = out.finish()?;
    ///
    /// let mut file = Reader::from_slice(&bytes[..bytes.len() - 1])?.salvage();
    /// assert_eq!(file.records::<i32>().collect::<Result<Vec<_>, _>>()?, [1, 2]);
    /// assert_eq!(file.losses()[0].range, 94..112);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    #[must_use]
    pub fn salvage(mut self) -> Self {
        self.input.file_decoder.scanner.salvages = true;
        self
    }

    /// What [salvage](Self::salvage) has skipped so far, in order. Neighbours are merged.
    pub fn losses(&self) -> &[Loss] {
        &self.input.file_decoder.scanner.losses
    }

    /// The writer's schema.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The codec, metadata and sync marker.
    pub fn header(&self) -> &Header {
        &self.input.file_decoder.header
    }

    /// The limits that it reads within.
    pub fn limits(&self) -> &Limits {
        &self.input.file_decoder.limits
    }

    /// Returns the source. It may have been read beyond the last record that was returned.
    pub fn into_inner(self) -> R {
        self.input.source
    }

    /// The remaining records, resolved to the schema of `T`.
    pub fn records<T: AvroSchema + DeserializeOwned>(&mut self) -> Records<'_, R, T> {
        Records::new(&mut self.input, DatumDecoder::of::<T>(&self.schema))
    }

    /// The remaining records, as they were written.
    pub fn values(&mut self) -> Records<'_, R, Value> {
        self.records()
    }

    /// The remaining records, read by `decoder`, whose writer's schema must be the file's.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""int""#.parse()?)?;
    /// # out.append(&7)?;
    /// # let bytes = out.finish()?;
    /// let mut file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// let decoder = avro_serde::Decoder::new(file.schema(), &r#"["null", "long"]"#.parse()?)?;
    /// assert_eq!(file.records_with::<Option<i64>>(&decoder).next().transpose()?, Some(Some(7)));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn records_with<'r, T: DeserializeOwned>(
        &'r mut self,
        decoder: &'r Decoder,
    ) -> Records<'r, R, T> {
        Records::new(&mut self.input, DatumDecoder::with(decoder, &self.schema))
    }

    /// As [`records`](Self::records), for an iterator that owns the reader.
    pub fn into_records<T: AvroSchema + DeserializeOwned>(self) -> IntoRecords<R, T> {
        IntoRecords::new(self.schema, self.input)
    }

    /// The next record, which may borrow from the reader until the next call.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""string""#.parse()?)?;
    /// # out.append("hi")?;
    /// # let bytes = out.finish()?;
    /// let mut file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// while let Some(text) = file.next_record::<&str>()? {
    ///     assert_eq!(text, "hi");
    /// }
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    #[inline]
    pub fn next_record<'de, T: AvroSchema + Deserialize<'de>>(&'de mut self) -> Result<Option<T>> {
        self.input.read(DatumDecoder::of::<T>(&self.schema)?, PhantomData)
    }

    /// Reads the next record over `place`, as [`from_slice_in_place`](crate::from_slice_in_place)
    /// does, and returns whether there was one.
    #[inline]
    pub fn next_in_place<T: AvroSchema + DeserializeOwned>(
        &mut self,
        place: &mut T,
    ) -> Result<bool> {
        Ok(self.input.read(DatumDecoder::of::<T>(&self.schema)?, InPlace(place))?.is_some())
    }

    /// Reads the next record into whatever `seed` fills. The writer's schema of `decoder` must be
    /// the file's.
    #[inline]
    pub fn next_seed<'de, S: DeserializeSeed<'de>>(
        &'de mut self,
        decoder: &'de Decoder,
        seed: S,
    ) -> Result<Option<S::Value>> {
        self.input.read(DatumDecoder::with(decoder, &self.schema)?, seed)
    }

    /// The bytes of the next record. Only their structure is checked, and not, say, their UTF-8.
    pub fn next_datum(&mut self) -> Result<Option<&[u8]>> {
        self.input.block(Want::Record)?.map(|mut block| block.datum()).transpose()
    }

    /// The next block, or the rest of one that was begun record by record. Records that were left
    /// unread in a block from this method are skipped.
    ///
    /// ```
    /// # let mut out = avro_serde::container::Writer::new(Vec::new(), &r#""string""#.parse()?)?;
    /// # ["a", "b"].iter().try_for_each(|text| out.append(text))?;
    /// # let bytes = out.finish()?;
    /// let mut file = avro_serde::container::Reader::from_slice(&bytes)?;
    /// while let Some(block) = file.next_block()? {
    ///     let texts: Vec<&str> = block.records().collect::<Result<_, _>>()?;
    ///     assert_eq!(texts, ["a", "b"]);
    /// }
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn next_block(&mut self) -> Result<Option<Block<'_>>> {
        self.input.block(Want::Block)
    }

    /// The next block, still compressed. Outside [salvage](Self::salvage), only its size and sync
    /// marker are checked. See [`RawBlock::verify`] and
    /// [`Writer::append_block`](super::Writer::append_block).
    ///
    /// # Errors
    ///
    /// Besides damage: the current block was begun record by record, and not finished.
    pub fn next_raw_block(&mut self) -> Result<Option<RawBlock<'_>>> {
        self.input.raw_block()
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("schema", &self.schema).finish_non_exhaustive()
    }
}
