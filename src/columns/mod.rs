//! Avro to plain buffers in Apache Arrow's memory layout, and back.
//!
//! Most programs want the `avro_serde_arrow` crate, which wraps these buffers as Arrow arrays
//! without a copy. This module is for binding another columnar library.
//!
//! ```
//! use avro_serde::columns::{Builder, Options};
//!
//! let schema = r#"["null", "long"]"#.parse()?;
//! let mut builder = Builder::new(&schema, Options::default())?;
//! builder.push(&[2, 14], &schema)?;
//! builder.push(&[0], &schema)?;
//! let batch = builder.finish();
//! assert_eq!(batch.children[0].longs, [7, 0]);
//! assert_eq!(batch.children[0].validity, Some(vec![0b01]));
//! # Ok::<(), avro_serde::Error>(())
//! ```

mod decode;
mod encode;
mod errors;
mod layout;

pub(crate) use decode::Resolution;
pub use decode::{Builder, ColumnData};
pub(crate) use encode::Scratch;
pub use encode::{Bits, ColumnView, Offsets, RowEncoder, TimeKind, TypeName, Values};
pub use errors::schema_error;
pub use layout::{Column, ColumnKind, Options};
