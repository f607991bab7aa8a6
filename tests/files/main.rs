//! Container files, messages and streams of datums.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "tokio")]
mod asynchronous;
mod codecs;
mod damage;
mod fastavro;
mod messages;
#[cfg(feature = "rayon")]
mod parallel;
mod reading;
mod splits;
mod store;
mod streams;
mod support;
mod writing;
