//! The options of a file writer.

use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Seek, SeekFrom, Write};

use super::calendar::Calendar;
use super::file_encoder::{FileEncoder, Settings};
use super::header::{self, MARKER_SIZE, Marker, Metadata, RawHeader};
use super::recovery::{self, Truncate};
use super::{Header, Loss, Writer};
use crate::codec::{Codec, Compressor};
use crate::error::{ErrorKind, Result, error};
use crate::limits::Limits;
use crate::schema::Schema;
use crate::stream::Buffer;
use crate::stream::datum;

/// Sets up a [`Writer`].
///
/// ```
/// use avro_serde::container::{Codec, WriterBuilder};
///
/// # if Codec::Zstandard.is_available() {
/// let mut out = WriterBuilder::new(&r#""string""#.parse()?)
///     .codec(Codec::Zstandard)
///     .level(9)
///     .block_size(1 << 20)
///     .metadata("source", "checkout")
///     .build(Vec::new())?;
/// out.append("hi")?;
/// out.finish()?;
/// # }
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct WriterBuilder {
    schema: Schema,
    codec: Option<Codec>,
    level: Option<i32>,
    block_size: usize,
    merges_small_blocks: bool,
    metadata: Metadata,
    marker: Option<Marker>,
    limits: Limits,
    #[cfg(feature = "rayon")]
    is_parallel: bool,
}

impl WriterBuilder {
    /// Options for a file of `schema`: no compression, and blocks of 64,000 bytes.
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            codec: None,
            level: None,
            block_size: 64_000,
            merges_small_blocks: false,
            metadata: Metadata::new(),
            marker: None,
            limits: Limits::DEFAULT,
            #[cfg(feature = "rayon")]
            is_parallel: false,
        }
    }

    /// Options for a copy of another file: its schema, its codec and its metadata.
    ///
    /// ```
    /// use avro_serde::container::{Reader, WriterBuilder};
    ///
    /// let options = WriterBuilder::new(&r#""int""#.parse()?).metadata("owner", "ops");
    /// let bytes = options.build(Vec::new())?.finish()?;
    /// let copy = WriterBuilder::from_header(Reader::from_slice(&bytes)?.header()).build(Vec::new())?;
    /// assert_eq!(Reader::from_slice(&copy.finish()?)?.header().metadata()["owner"], b"ops");
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn from_header(header: &Header) -> Self {
        let options = Self::new(header.schema()).codec(header.codec());
        header.user_metadata().fold(options, |options, (key, value)| options.metadata(key, value))
    }

    /// Replaces the default limits, and those of any [`Encoder`](crate::Encoder) that the writer is
    /// given. A reader with the same limits can read the whole file: the writer ends a block early
    /// where necessary, and refuses a header or a record that exceeds them by itself.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Compresses the blocks.
    pub fn codec(self, codec: Codec) -> Self {
        Self { codec: Some(codec), ..self }
    }

    /// Sets the level of compression, within the range of the [`Codec`].
    pub fn level(self, level: i32) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Ends a block once its records take this many bytes, before compression.
    pub fn block_size(self, bytes: usize) -> Self {
        Self { block_size: bytes.max(1), ..self }
    }

    /// Makes [`Writer::append_block`] recompress and merge blocks of less than an eighth of the
    /// [block size](Self::block_size), even where it could copy them.
    pub fn merge_small_blocks(self) -> Self {
        Self { merges_small_blocks: true, ..self }
    }

    /// Adds an entry to the header. Keys that start with `avro.` are reserved.
    pub fn metadata(mut self, key: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.metadata.insert(key.into(), value.as_ref().to_vec());
        self
    }

    /// Replaces the random sync marker, for output that is the same on every run. Splits and
    /// salvage rely on no record holding these bytes.
    pub fn sync_marker(self, marker: [u8; 16]) -> Self {
        Self { marker: Some(marker), ..self }
    }

    /// Compresses a few blocks at a time on rayon's threads, and writes them in order. If no thread
    /// of the pool is free, the calling thread does the work.
    #[cfg(feature = "rayon")]
    pub fn parallel(self) -> Self {
        Self { is_parallel: true, ..self }
    }

    /// Writes a header to `sink`.
    ///
    /// # Errors
    ///
    /// The codec is compiled out or lacks the level, a key is reserved, the header exceeds the
    /// limits, or the sink fails.
    pub fn build<W: Write>(self, sink: W) -> Result<Writer<W>> {
        Writer::start(sink, self.new_file()?)
    }

    /// Appends to the file that `file` holds, or starts one if it is empty. A file keeps its own
    /// codec, metadata and sync marker.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use avro_serde::container::{Reader, WriterBuilder};
    ///
    /// let (schema, mut file) = (r#""int""#.parse()?, Cursor::new(Vec::new()));
    /// for number in [1, 2] {
    ///     let mut out = WriterBuilder::new(&schema).append_to(&mut file)?;
    ///     out.append(&number)?;
    ///     out.finish()?;
    /// }
    /// assert_eq!(Reader::from_slice(file.get_ref())?.values().count(), 2);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file's schema is not [the same](Schema::same_data_as), its metadata gives it another
    /// calendar (Spark's legacy one), or it does not end in its sync marker. It is then left
    /// untouched. [`recover`](Self::recover) continues a file that a crash has cut.
    pub fn append_to<F: Read + Write + Seek>(self, mut file: F) -> Result<Writer<F>> {
        let length = file.seek(SeekFrom::End(0))?;
        if length == 0 {
            return self.build(file);
        }
        let header = self.existing_header(&mut file)?;
        let (tail_offset, mut tail) = (length.saturating_sub(MARKER_SIZE), Marker::default());
        file.seek(SeekFrom::Start(tail_offset))?;
        file.read_exact(&mut tail)?;
        if tail != *header.sync_marker() {
            let error = error!(
                InvalidData,
                "the file does not end in its sync marker, so its last block is cut or damaged"
            );
            return Err(error.after(tail_offset));
        }
        Writer::start(file, self.existing_file(&header, length)?)
    }

    /// As [`append_to`](Self::append_to), but first drops a last block that a crash has left
    /// unfinished, and returns what it dropped. A cut header is written again.
    ///
    /// It never drops a whole block, and leaves damage earlier in the file as it is. No other writer
    /// may have the file open.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use avro_serde::container::{Reader, WriterBuilder};
    ///
    /// let options = WriterBuilder::new(&r#""int""#.parse()?).block_size(1);
    /// let mut out = options.clone().build(Vec::new())?;
    /// (1..=2).try_for_each(|number| out.append(&number))?;
    /// let mut bytes = out.finish()?;
    /// bytes.pop();
    ///
    /// let (mut out, dropped) = options.recover(Cursor::new(bytes))?;
    /// assert_eq!(dropped.map(|loss| loss.range), Some(75..93));
    /// out.append(&3)?;
    /// let bytes = out.finish()?.into_inner();
    /// assert_eq!(Reader::from_slice(&bytes)?.records::<i32>().collect::<Result<Vec<_>, _>>()?, [1, 3]);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The schema or the calendar differs, as for `append_to`. Or the end of the file is not what a
    /// crash leaves: the start of one block, perhaps with zeros after it, or the start of the header
    /// that these options write. The file is then left untouched.
    pub fn recover<F>(self, mut file: F) -> Result<(Writer<F>, Option<Loss>)>
    where
        F: Read + Write + Seek + Truncate,
    {
        let length = file.seek(SeekFrom::End(0))?;
        let (encoder, dropped) = match self.existing_header(&mut file) {
            Ok(header) => {
                let dropped = recovery::cut_block(&mut file, length, &header, &self.limits)?;
                let end = dropped.as_ref().map_or(length, |loss| loss.range.start);
                (self.existing_file(&header, end)?, dropped)
            }
            Err(cause)
                if cause.kind() == ErrorKind::UnexpectedEnd
                    && recovery::is_cut_header(
                        &mut file,
                        length,
                        &self.header(&Marker::default())?,
                    )? =>
            {
                (self.new_file()?, (length > 0).then_some(Loss { range: 0..length, cause }))
            }
            Err(error) => return Err(error),
        };
        if dropped.is_some() {
            file.truncate(encoder.position)?;
        }
        file.seek(SeekFrom::Start(encoder.position))?;
        Ok((Writer::start(file, encoder)?, dropped))
    }

    /// Reads the header of `file`, and checks that these options can append to it.
    fn existing_header(&self, file: &mut (impl Read + Seek)) -> Result<Header> {
        file.rewind()?;
        let header = RawHeader::read(file, &mut Buffer::default(), &self.limits)?;
        let header = header.interpret(&self.limits)?;
        let calendar = Calendar::of(&self.metadata);
        Calendar::of(header.metadata()).require_same("the file", &calendar)?;
        datum::require_same_schema("the file", header.schema(), &calendar.apply_to(&self.schema)?)?;
        Ok(header)
    }

    /// An encoder that goes on at the offset `end` of the file that has `header`.
    fn existing_file(mut self, header: &Header, end: u64) -> Result<FileEncoder> {
        // A level that was chosen for another codec means nothing to this one.
        self.level = self.level.filter(|_| self.codec.is_none_or(|codec| codec == header.codec()));
        Ok(FileEncoder::new(self.settings(header.codec(), *header.sync_marker())?, end, Vec::new()))
    }

    /// As [`AsyncWriter::scope`](super::AsyncWriter::scope), with these options. Blocks are
    /// compressed on the calling task.
    #[cfg(feature = "tokio")]
    pub async fn async_scope<W, T, E>(
        self,
        sink: &mut W,
        write: impl AsyncFnOnce(&mut super::AsyncWriter<'_, W>) -> Result<T, E>,
    ) -> Result<T, E>
    where
        W: tokio::io::AsyncWrite + Unpin,
        E: From<crate::error::Error>,
    {
        // Waiting for another thread would hold up the runtime.
        let options = Self {
            #[cfg(feature = "rayon")]
            is_parallel: false,
            ..self
        };
        super::AsyncWriter::run(sink, options.new_file()?, write).await
    }

    fn new_file(self) -> Result<FileEncoder> {
        let (codec, marker) =
            (self.codec.unwrap_or_default(), self.marker.unwrap_or_else(random_marker));
        let header = self.header(&marker)?;
        Ok(FileEncoder::new(self.settings(codec, marker)?, 0, header))
    }

    fn header(&self, marker: &Marker) -> Result<Vec<u8>> {
        let codec = self.codec.unwrap_or_default();
        header::encode(&self.schema, codec, &self.metadata, marker, &self.limits)
    }

    fn settings(self, codec: Codec, marker: Marker) -> Result<Settings> {
        let calendar = Calendar::of(&self.metadata);
        Ok(Settings {
            schema: calendar.apply_to(&self.schema)?,
            calendar,
            limits: self.limits,
            compressor: Compressor::new(codec, self.level)?,
            marker,
            block_size: self.block_size,
            merges_small_blocks: self.merges_small_blocks,
            #[cfg(feature = "rayon")]
            is_parallel: self.is_parallel,
        })
    }
}

/// An unpredictable marker, so that records cannot be crafted to contain it. The standard hasher's
/// keys come from the operating system.
fn random_marker() -> Marker {
    let keys = RandomState::new();
    (u128::from(keys.hash_one(0)) << 64 | u128::from(keys.hash_one(1))).to_le_bytes()
}
