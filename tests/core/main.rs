//! Schemas, resolution, reading and writing, through the public API.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod accessors;
mod branches;
mod compatibility;
mod dynamic;
mod errors;
mod lawful_readers;
mod partial_reads;
mod protocols;
mod reading;
mod resolution;
mod run_time_schemas;
mod schema_diff;
mod schemas;
mod serialize_impls;
mod skipped_fields;
mod unknown_fields;
mod values;
mod visitors;
mod writing;
