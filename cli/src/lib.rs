//! Rust types from Avro schemas, protocols and IDL, for [`avro_serde`]. This is what `avro-serde generate` runs.
//!
//! A build script needs the package without its command:
//!
//! ```toml
//! [build-dependencies]
//! avro_serde_cli = { version = "0.1", default-features = false }
//! ```
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), avro_serde_cli::Error> {
//!     avro_serde_cli::Config::default().build(["schemas"], "schemas.rs")
//! }
//! ```
//!
//! The crate then has `include!(concat!(env!("OUT_DIR"), "/schemas.rs"));` in any module.
//! [`Generator`] has the options for all types, and [`Config`] those for particular ones.

// Public only so that the command can use it.
#[doc(hidden)]
pub mod folders;
mod format;
mod generate;

pub use format::Format;
pub use generate::{CalendarCrate, Config, DecimalCrate, Error, Generator, Impl, schema_files};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
