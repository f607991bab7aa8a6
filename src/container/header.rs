//! A file's header: its schema, codec, metadata and sync marker.

use std::collections::BTreeMap;
use std::io::Read;

use super::calendar::Calendar;
use super::{Codec, schema_cache};
use crate::error::{Error, ErrorKind, Result, error};
use crate::limits::{Budget, Limits};
use crate::schema::{Parser, Schema};
use crate::stream::{Buffer, Source, Window};
use crate::wire::{BlockReader, BlockWriter, Cursor, Input, Output};

const MAGIC: &[u8] = b"Obj\x01";
const SCHEMA_KEY: &str = "avro.schema";
const CODEC_KEY: &str = "avro.codec";
pub(super) const MARKER_SIZE: u64 = 16;

pub(super) type Marker = [u8; MARKER_SIZE as usize];
pub(super) type Metadata = BTreeMap<String, Vec<u8>>;

/// A file's schema, codec, metadata and sync marker.
///
/// ```
/// use avro_serde::container::{Codec, Reader, WriterBuilder};
///
/// let schema = r#""int""#.parse()?;
/// let bytes = WriterBuilder::new(&schema).metadata("owner", "ops").build(Vec::new())?.finish()?;
/// let file = Reader::from_slice(&bytes)?;
/// assert_eq!(file.header().codec(), Codec::Null);
/// assert_eq!(file.header().metadata()["owner"], b"ops");
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Header {
    schema: Schema,
    codec: Codec,
    metadata: Metadata,
    marker: Marker,
    size: u64,
}

impl Header {
    /// The writer's schema.
    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// How the blocks are compressed.
    #[inline]
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// All the metadata, with `avro.schema` and `avro.codec` as they were written.
    pub fn metadata(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.metadata
    }

    /// The metadata whose keys do not start with `avro.`, which a copy of the file can be given.
    pub fn user_metadata(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let entries = self.metadata.iter().filter(|(key, _)| !is_reserved(key));
        entries.map(|(key, value)| (key.as_str(), value.as_slice()))
    }

    /// The bytes that follow the header and each block.
    pub fn sync_marker(&self) -> &[u8; 16] {
        &self.marker
    }

    /// The size of the header in bytes, which is the offset of the first block.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Reads just the metadata of a file, even one whose schema or codec cannot be used.
    pub fn read_metadata(input: impl Read) -> Result<BTreeMap<String, Vec<u8>>> {
        super::ReaderBuilder::new().read_metadata(input)
    }
}

/// A header whose schema and codec have not been parsed yet.
pub(super) struct RawHeader {
    pub(super) metadata: Metadata,
    marker: Marker,
    size: u64,
}

impl RawHeader {
    pub(super) fn read(
        source: &mut impl Source,
        buffer: &mut Buffer,
        limits: &Limits,
    ) -> Result<Self> {
        let mut parser = HeaderParser::default();
        loop {
            match parser.resume(source.window(buffer), limits)? {
                Some(header) => return Ok(header),
                None => source.fill(buffer, 0)?,
            }
        }
    }

    pub(super) fn interpret(self, limits: &Limits) -> Result<Header> {
        let (schema, codec) =
            self.schema_and_codec(limits).map_err(|error| error.at(MAGIC.len()))?;
        Ok(Header { schema, codec, metadata: self.metadata, marker: self.marker, size: self.size })
    }

    fn schema_and_codec(&self, limits: &Limits) -> Result<(Schema, Codec)> {
        let text = |key| {
            let text = self.metadata.get(key).map(|value| str::from_utf8(value)).transpose();
            text.map_err(|_| error!(InvalidData, "the header's `{key}` is not UTF-8"))
        };
        let json = text(SCHEMA_KEY)?
            .ok_or_else(|| error!(InvalidData, "the header has no `{SCHEMA_KEY}`"))?;
        let codec = text(CODEC_KEY)?.map_or(Ok(Codec::Null), str::parse)?.require()?;
        let parser = Parser::default().lenient().with_limits(*limits);
        let schema = schema_cache::schema(json, |json| parser.parse(json))?;
        Ok((Calendar::of(&self.metadata).apply_to(&schema)?, codec))
    }
}

fn is_reserved(key: &str) -> bool {
    key.starts_with("avro.")
}

pub(super) fn encode(
    schema: &Schema,
    codec: Codec,
    user: &Metadata,
    marker: &Marker,
    limits: &Limits,
) -> Result<Vec<u8>> {
    if let Some(key) = user.keys().find(|key| is_reserved(key)) {
        return Err(error!(
            InvalidValue,
            "the metadata key `{key}` is reserved, as is all of `avro.`"
        ));
    }
    let json = schema.to_string();
    let own = [(SCHEMA_KEY, json.as_bytes()), (CODEC_KEY, codec.name().as_bytes())];
    let mut bytes = MAGIC.to_vec();
    let mut block = BlockWriter::begin(&mut bytes, own.len() + user.len());
    for (key, value) in own.into_iter().chain(user.iter().map(|(key, value)| (&**key, &**value))) {
        bytes.put_bytes(key.as_bytes());
        bytes.put_bytes(value);
        block.add(1);
    }
    block.end(&mut bytes);
    bytes.extend(marker);
    if bytes.len() > limits.max_schema_bytes {
        let what = format!("the header is {} bytes long", bytes.len());
        return Err(Error::limit(what, "max_schema_bytes"));
    }
    Ok(bytes)
}

/// Parses a header as its bytes arrive. It keeps each whole entry, so the time stays linear.
#[derive(Default)]
pub(super) struct HeaderParser {
    position: usize,
    /// The position within the metadata map.
    entries: BlockReader,
    metadata: Metadata,
}

impl HeaderParser {
    /// Returns `None` if it needs a longer window, which must start where the file does.
    pub(super) fn resume(
        &mut self,
        window: Window<'_>,
        limits: &Limits,
    ) -> Result<Option<RawHeader>> {
        let bytes = window.from(0);
        if let Some(at) = bytes.iter().zip(MAGIC).position(|(found, wanted)| found != wanted) {
            let what = "this is not an Avro container file, which starts with `Obj` and the byte 1";
            return Err(Error::new(ErrorKind::InvalidData, what).at(at));
        }
        let limit = limits.max_schema_bytes;
        match self.marker(&bytes[..bytes.len().min(limit)]) {
            Ok(marker) => {
                let metadata = std::mem::take(&mut self.metadata);
                Ok(Some(RawHeader { metadata, marker, size: self.position as u64 }))
            }
            Err(error) if error.kind() != ErrorKind::UnexpectedEnd => Err(error),
            Err(_) if bytes.len() > limit => {
                let what = format_args!("the header is more than {limit} bytes long");
                Err(Error::limit(what, "max_schema_bytes").at(limit))
            }
            Err(_) if window.is_last => {
                Err(error!(UnexpectedEnd, "the file ends in its header").at(bytes.len()))
            }
            Err(_) => Ok(None),
        }
    }

    /// Parses the rest of the metadata, and returns the sync marker that follows it.
    fn marker(&mut self, bytes: &[u8]) -> Result<Marker> {
        let mut cursor = Cursor::new(bytes);
        cursor.take(self.position.max(MAGIC.len()))?;
        // The copy leaves `self` at the last whole entry when the bytes run out.
        let mut entries = self.entries;
        while entries.next_item(&mut cursor, &mut Budget::new(&Limits::DEFAULT))? {
            // The key is validated only once its value is here too, and so only once.
            let mut key = cursor;
            cursor.bytes()?;
            let value = cursor.bytes()?;
            self.metadata.insert(key.string()?.to_owned(), value.to_vec());
            (self.entries, self.position) = (entries, cursor.position());
        }
        let marker = cursor.array()?;
        self.position = cursor.position();
        Ok(marker)
    }
}
