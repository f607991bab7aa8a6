//! Files to read, and sources and sinks that misbehave.

use std::io::{self, Read, Write};
use std::ops::Range;

use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{AvroSchema, Error, Limits, Result, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const MARKER: [u8; 16] = *b"0123456789abcdef";

#[derive(AvroSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub id: i64,
    pub note: String,
}

pub fn row_schema() -> &'static Schema {
    Schema::of::<Row>().unwrap()
}

pub fn rows(ids: Range<i64>) -> Vec<Row> {
    ids.map(|id| Row { id, note: format!("note {}", id * id) }).collect()
}

/// The default limits, with a change.
pub fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

pub fn codecs() -> impl Iterator<Item = Codec> {
    Codec::ALL.iter().copied().filter(|codec| codec.is_available())
}

/// Options for blocks of about five rows.
pub fn small_blocks(codec: Codec) -> WriterBuilder {
    WriterBuilder::new(row_schema()).codec(codec).block_size(45).sync_marker(MARKER)
}

pub fn write(options: WriterBuilder, rows: &[Row]) -> Vec<u8> {
    let mut out = options.build(Vec::new()).unwrap();
    rows.iter().for_each(|row| out.append(row).unwrap());
    out.finish().unwrap()
}

pub fn read<T: AvroSchema + DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>> {
    Reader::new(bytes)?.records().collect()
}

/// The records before the first error, and that error, which must be the last item.
#[track_caller]
pub fn until_error<T>(mut items: impl Iterator<Item = Result<T>>) -> (Vec<T>, Option<Error>) {
    let mut error = None;
    let records = items.by_ref().map_while(|item| item.map_err(|e| error = Some(e)).ok()).collect();
    assert!(items.next().is_none(), "the iterator goes on after {error:?}");
    (records, error)
}

/// The byte range and the count of each block.
pub fn blocks(bytes: &[u8]) -> Vec<(Range<u64>, u64)> {
    let mut file = Reader::from_slice(bytes).unwrap();
    std::iter::from_fn(|| file.next_raw_block().unwrap().map(|raw| (raw.range(), raw.count())))
        .collect()
}

pub fn long(number: i64) -> Vec<u8> {
    avro_serde::to_vec(&number, Schema::of::<i64>().unwrap()).unwrap()
}

pub fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&long(bytes.len() as i64), bytes].concat()
}

/// A file put together by hand, from the count and the stored bytes of each block.
pub fn handmade(schema: &str, codec: &str, blocks: &[(i64, &[u8])]) -> Vec<u8> {
    let metadata =
        ["avro.schema", schema, "avro.codec", codec].map(|text| prefixed(text.as_bytes()));
    let mut file = [b"Obj\x01\x04", &metadata.concat()[..], &[0], &MARKER].concat();
    for (count, stored) in blocks {
        file.extend([&long(*count)[..], &prefixed(stored), &MARKER].concat());
    }
    file
}

/// Moves one byte a call, and is interrupted before each.
pub struct Trickle<T> {
    pub inner: T,
    was_interrupted: bool,
}

impl<T> Trickle<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, was_interrupted: false }
    }

    fn interrupt(&mut self) -> io::Result<()> {
        self.was_interrupted ^= true;
        if self.was_interrupted { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

impl<T: Read> Read for Trickle<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.interrupt()?;
        self.inner.read(&mut buffer[..1])
    }
}

impl<T: Write> Write for Trickle<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.interrupt()?;
        self.inner.write(&bytes[..1])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.interrupt()
    }
}

/// A source that always fails.
pub struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

/// A file with tokio's traits.
#[cfg(feature = "tokio")]
pub struct AsyncFile(pub std::fs::File);

#[cfg(feature = "tokio")]
mod async_file {
    use std::io::{self, Read, Seek};
    use std::pin::Pin;
    use std::task::{Context, Poll};

    use tokio::io::{AsyncRead, AsyncSeek, ReadBuf};

    impl AsyncRead for super::AsyncFile {
        fn poll_read(
            mut self: Pin<&mut Self>,
            _: &mut Context<'_>,
            buffer: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            Poll::Ready(
                self.0.read(buffer.initialize_unfilled()).map(|count| buffer.advance(count)),
            )
        }
    }

    impl AsyncSeek for super::AsyncFile {
        fn start_seek(mut self: Pin<&mut Self>, target: io::SeekFrom) -> io::Result<()> {
            self.0.seek(target).map(drop)
        }

        fn poll_complete(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<u64>> {
            Poll::Ready(self.0.stream_position())
        }
    }
}
