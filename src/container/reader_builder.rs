//! The options of a file reader.

use std::collections::BTreeMap;
use std::io::{Read, Seek};

use super::header::RawHeader;
use super::{Reader, Source};
use crate::error::Result;
use crate::limits::Limits;
use crate::stream::Buffer;

/// Sets up a [`Reader`]. Limits apply to the header too, so they are given before it is read.
///
/// ```
/// use avro_serde::Limits;
/// use avro_serde::container::{ReaderBuilder, WriterBuilder};
///
/// let mut limits = Limits::default();
/// limits.max_block_bytes = 1 << 20;
/// let out = WriterBuilder::new(&r#""int""#.parse()?).with_limits(limits).build(Vec::new())?;
/// let bytes = out.finish()?;
/// let mut file = ReaderBuilder::new().with_limits(limits).build(&bytes[..])?;
/// assert_eq!(file.values().count(), 0);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReaderBuilder {
    limits: Limits,
}

impl ReaderBuilder {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the default limits, and those of any [`Decoder`](crate::Decoder) that the reader is
    /// given.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits }
    }

    /// As [`Reader::new`], from any `io::Read` or a [`Slice`](super::Slice).
    pub fn build<R: Source>(self, source: R) -> Result<Reader<R>> {
        Reader::with_limits(source, self.limits)
    }

    /// As [`AsyncReader::new`](super::AsyncReader::new).
    #[cfg(feature = "tokio")]
    pub async fn build_async<R>(self, source: R) -> Result<super::AsyncReader<R>>
    where
        R: tokio::io::AsyncRead + Unpin,
    {
        super::AsyncReader::with_limits(source, self.limits).await
    }

    /// As [`Reader::follow`].
    pub fn follow<R: Read + Seek>(self, source: R) -> Result<Option<Reader<R>>> {
        Reader::follow_with_limits(source, self.limits)
    }

    /// As [`AsyncReader::follow`](super::AsyncReader::follow).
    #[cfg(feature = "tokio")]
    pub async fn follow_async<R>(self, source: R) -> Result<Option<super::AsyncReader<R>>>
    where
        R: tokio::io::AsyncRead + tokio::io::AsyncSeek + Unpin,
    {
        super::AsyncReader::follow_with_limits(source, self.limits).await
    }

    /// As [`Header::read_metadata`](super::Header::read_metadata).
    pub fn read_metadata(self, mut source: impl Source) -> Result<BTreeMap<String, Vec<u8>>> {
        Ok(RawHeader::read(&mut source, &mut Buffer::default(), &self.limits)?.metadata)
    }
}
