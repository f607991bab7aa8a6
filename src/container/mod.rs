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

mod block;
mod calendar;
mod checkpoint;
#[cfg(feature = "columns")]
mod columns;
mod datum_reader;
mod file_decoder;
mod file_encoder;
mod frame;
mod header;
#[cfg(feature = "rayon")]
mod parallel;
#[cfg(all(feature = "columns", feature = "rayon"))]
mod parallel_columns;
mod reader;
mod reader_builder;
mod records;
mod recovery;
mod schema_cache;
#[cfg(feature = "rayon")]
mod task;
#[cfg(all(feature = "columns", feature = "tokio"))]
mod tokio_columns;
#[cfg(feature = "tokio")]
mod tokio_reader;
#[cfg(feature = "tokio")]
mod tokio_writer;
mod writer;
mod writer_builder;

pub use block::{Block, BlockRecords, RawBlock};
pub use calendar::has_legacy_calendar;
pub use checkpoint::Checkpoint;
#[cfg(feature = "columns")]
pub use columns::ColumnReader;
pub use datum_reader::DatumReader;
pub use frame::Loss;
pub use header::Header;
#[cfg(feature = "rayon")]
pub use parallel::{ParBlocks, ParRecords};
#[cfg(all(feature = "columns", feature = "rayon"))]
pub use parallel_columns::ParColumns;
pub use reader::Reader;
pub use reader_builder::ReaderBuilder;
pub use records::{IntoRecords, Records};
pub use recovery::Truncate;
#[cfg(all(feature = "columns", feature = "tokio"))]
pub use tokio_columns::ColumnStream;
#[cfg(feature = "tokio")]
pub use tokio_reader::{AsyncReader, RecordStream};
#[cfg(feature = "tokio")]
pub use tokio_writer::AsyncWriter;
pub use writer::Writer;
pub use writer_builder::WriterBuilder;

pub use crate::codec::Codec;
pub use crate::stream::{Slice, Source};
