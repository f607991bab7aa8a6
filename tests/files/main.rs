//! Container files, messages and streams of datums.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "tokio")]
mod asynchronous;
mod checkpoints;
mod codecs;
mod copying;
mod damage;
mod event_types;
mod fastavro;
mod messages;
#[cfg(feature = "rayon")]
mod parallel;
mod reading;
mod recovery;
#[cfg(all(feature = "bigdecimal", feature = "chrono", feature = "rust_decimal", feature = "uuid"))]
mod released;
mod splits;
mod store;
mod streams;
mod support;
mod writer_limits;
mod writing;
