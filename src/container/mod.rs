//! Object container files (`.avro`), and streams of bare datums.
//!
//! ```
//! use avro_serde::container::{Reader, Writer};
//! use avro_serde::{AvroSchema, Schema};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
//! struct Visit {
//!     page: String,
//! }
//!
//! let mut out = Writer::new(Vec::new(), Schema::of::<Visit>()?)?;
//! out.append(&Visit { page: "/".into() })?;
//! let bytes = out.finish()?;
//!
//! let mut file = Reader::new(&bytes[..])?;
//! for visit in file.records::<Visit>() {
//!     assert_eq!(visit?.page, "/");
//! }
//! # Ok::<(), avro_serde::Error>(())
//! ```

pub(crate) mod block;
mod builder;
pub(crate) mod codec;
pub(crate) mod datum;
mod frame;
mod header;
mod packer;
#[cfg(feature = "rayon")]
mod parallel;
mod reader;
mod recent;
mod records;
mod source;
pub(crate) mod stream;
#[cfg(feature = "rayon")]
mod task;
#[cfg(feature = "tokio")]
mod tokio_reader;
#[cfg(feature = "tokio")]
mod tokio_writer;
mod unpacker;
mod writer;

pub use block::{Block, BlockRecords, RawBlock};
pub use builder::WriterBuilder;
pub use codec::Codec;
pub use frame::Loss;
pub use header::Header;
#[cfg(feature = "rayon")]
pub use parallel::{ParBlocks, ParRecords};
pub use reader::Reader;
pub use records::{IntoRecords, Records};
pub use source::{Slice, Source};
pub use stream::DatumReader;
#[cfg(feature = "tokio")]
pub use tokio_reader::{AsyncReader, RecordStream};
#[cfg(feature = "tokio")]
pub use tokio_writer::AsyncWriter;
pub use writer::Writer;
