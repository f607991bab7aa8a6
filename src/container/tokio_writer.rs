//! Writes a container file to an async sink.

use serde::Serialize;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::packer::Packer;
use super::{RawBlock, WriterBuilder};
use crate::error::Result;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::ser::Encoder;

/// A [`Writer`](super::Writer) for tokio. [`WriterBuilder::build_async`] takes options.
///
/// A drop cannot wait, so **records since the last flush are lost without
/// [`finish`](Self::finish)**. If the future of an `append` method is dropped, its record was not
/// added and the file stays sound.
///
/// ```
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let mut out = avro_serde::container::AsyncWriter::new(Vec::new(), &r#""int""#.parse()?).await?;
/// out.append(&7).await?;
/// let bytes = out.finish().await?;
/// assert_eq!(avro_serde::container::Reader::from_slice(&bytes)?.values().count(), 1);
/// # Ok::<(), avro_serde::Error>(())
/// # })?;
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub struct AsyncWriter<W> {
    sink: W,
    packer: Packer,
}

// Each method sends what is due before it adds anything, and never waits afterwards. That is what
// makes it safe to cancel.
impl<W: AsyncWrite + Unpin> AsyncWriter<W> {
    /// Writes the header of an uncompressed file of `schema` to `sink`.
    pub async fn new(sink: W, schema: &Schema) -> Result<Self> {
        WriterBuilder::new(schema).build_async(sink).await
    }

    pub(super) async fn start(sink: W, packer: Packer) -> Result<Self> {
        let mut writer = Self { sink, packer };
        writer.drain().await?;
        Ok(writer)
    }

    /// The schema that is written.
    pub fn schema(&self) -> &Schema {
        &self.packer.settings.schema
    }

    /// How many bytes the sink has taken.
    pub fn position(&self) -> u64 {
        self.packer.position
    }

    /// As [`Writer::append`](super::Writer::append).
    pub async fn append<T: AvroSchema + Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.drain().await?;
        self.packer.push_record(value).map(drop)
    }

    /// As [`Writer::append_with`](super::Writer::append_with).
    pub async fn append_with<T: Serialize + ?Sized>(
        &mut self,
        encoder: &Encoder,
        value: &T,
    ) -> Result<()> {
        self.drain().await?;
        self.packer.push_with(encoder, value).map(drop)
    }

    /// As [`Writer::append_datum`](super::Writer::append_datum).
    pub async fn append_datum(&mut self, datum: &[u8]) -> Result<()> {
        self.drain().await?;
        self.packer.push_datum(datum).map(drop)
    }

    /// As [`Writer::append_block`](super::Writer::append_block).
    pub async fn append_block(&mut self, block: &RawBlock<'_>) -> Result<()> {
        self.drain().await?;
        self.packer.push_block(block)
    }

    /// Ends the current block and flushes the sink, which then holds a whole file.
    pub async fn flush(&mut self) -> Result<()> {
        self.packer.end_block()?;
        self.drain().await?;
        while !self.packer.flushed(self.sink.flush().await)? {}
        Ok(())
    }

    /// Flushes, shuts the sink down, which completes an upload or a connection, and gives it back.
    pub async fn finish(mut self) -> Result<W> {
        self.flush().await?;
        while !self.packer.flushed(self.sink.shutdown().await)? {}
        Ok(self.sink)
    }

    async fn drain(&mut self) -> Result<()> {
        while let Some(bytes) = self.packer.outgoing(true)? {
            let outcome = self.sink.write(bytes).await;
            self.packer.wrote(outcome)?;
        }
        Ok(())
    }
}
