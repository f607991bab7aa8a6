//! Apache Avro for serde: reads data written with any compatible schema straight into your structs.
//!
//! ```
//! use avro_serde::{AvroSchema, Schema};
//! use serde::Deserialize;
//!
//! #[derive(AvroSchema, Deserialize)]
//! struct Order<'a> {
//!     #[serde(alias = "buyer")]
//!     customer: &'a str,
//!     id: i64,
//!     #[avro(default = "web")]
//!     channel: &'a str,
//! }
//!
//! let writer: Schema = r#"{"type": "record", "name": "Order", "fields": [
//!     {"name": "id", "type": "int"}, {"name": "buyer", "type": "string"}
//! ]}"#.parse()?;
//! let order: Order = avro_serde::from_slice(b"\x0e\x06Ada", &writer)?;
//! assert_eq!((order.id, order.customer, order.channel), (7, "Ada", "web"));
//! # Ok::<(), avro_serde::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read or write one datum of a type with a derived schema | [`from_slice`], [`to_vec`] |
//! | Use any schema with any serde type, or set [`Limits`] | [`Decoder`], [`Encoder`] |
//! | Handle data of unknown shape | [`Value`], [`to_value`], [`from_value`] |
//! | Read or write `.avro` files | [`container`] |
//! | Read or write Kafka and single-object messages | [`message`] |
//! | Read only some fields | [`Schema::project`], [`Accessor`] |
//! | Check a schema change | [`compatibility`], [`schema_diff`] |
//! | Read or write an `.avpr` file | [`Protocol`] |
//! | Convert to and from JSON | [`json`] |
//!
//! The [`guide`] has a page for each topic.
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | `derive` (default) | `#[derive(AvroSchema)]` |
//! | `deflate`, `snappy`, `zstandard` (default), `bzip2`, `xz` | The codecs of files. `deflate`, `zstandard` and `xz` need a C compiler |
//! | `chrono`, `jiff`, `time`, `uuid`, `rust_decimal`, `bigdecimal` | Schemas for those crates' types |
//! | `rayon`, `tokio` | Files on several threads, and async |
//! | `columns` | Column buffers in Arrow's layout, for the `avro_serde_arrow` crate |
//! | `random` | `RandomDatums`: seeded, valid data for any schema |
//! | `digests` | MD5 and SHA-256 fingerprints |
//! | `in_place` | Makes serde's derive reuse a struct's buffers in [`from_slice_in_place`]. It adds that code to every `Deserialize` derive in the build |
//! | `shortcut_switch` | `without_shortcuts`, for tests. It slows every read and write |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod codec;
#[cfg(feature = "columns")]
pub mod columns;
mod compare;
pub mod container;
mod de;
mod error;
pub mod guide;
pub mod json;
mod limits;
mod logical;
pub mod message;
#[cfg(feature = "random")]
mod random;
mod read;
mod reflect;
mod resolve;
pub mod schema;
mod ser;
mod side_channel;
mod specialize;
mod stream;
pub mod value;
mod wire;

#[cfg(feature = "derive")]
pub use avro_serde_derive::AvroSchema;
pub use compare::{ChangeKind, SchemaChange, SchemaDiff, schema_diff};
pub use compare::{Comparator, Difference, compare, differences};
pub use de::{Accessor, Decoder, from_slice, from_slice_in_place, take_from_slice};
pub use error::{Error, ErrorKind, Result};
pub use limits::Limits;
#[cfg(feature = "random")]
pub use random::RandomDatums;
#[doc(hidden)]
pub use reflect::definition as __private;
pub use reflect::{AvroSchema, Description};
pub use resolve::{
    Compatibility, CompatibilityMode, DataEffect, Problem, Program, Version, compatibility,
};
pub use schema::{Protocol, Schema};
#[doc(hidden)]
pub use ser::extend_vec_within;
pub use ser::{Encoder, extend_vec, to_vec, to_writer};
pub use side_channel::UnknownFields;
#[cfg(feature = "shortcut_switch")]
pub use specialize::without_shortcuts;
#[doc(inline)]
pub use value::direct;
pub use value::fixed_and_duration::{Duration, Fixed};
pub use value::{Value, from_value, to_value};
