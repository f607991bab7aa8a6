//! Rust types and their attributes: the schema that each derives, its bytes, and reading them back.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;
#[macro_use]
mod check;

#[cfg(feature = "chrono")]
mod adapters;
mod attributes;
mod calendar;
mod compile_errors;
mod conversions;
mod decimals;
#[cfg(all(feature = "chrono", feature = "time", feature = "rust_decimal", feature = "bigdecimal"))]
mod dialects;
mod enums;
#[cfg(all(feature = "chrono", feature = "rust_decimal", feature = "uuid"))]
mod event;
mod fastavro;
mod iceberg;
mod names;
mod pitfalls;
#[cfg(all(
    feature = "chrono",
    feature = "time",
    feature = "jiff",
    feature = "uuid",
    feature = "rust_decimal"
))]
mod read_back;
mod refusals;
mod schema_first;
mod serde_attributes;
mod standard;
#[cfg(all(
    feature = "chrono",
    feature = "time",
    feature = "jiff",
    feature = "uuid",
    feature = "rust_decimal",
    feature = "bigdecimal"
))]
mod suggestions;
mod tagging;
#[cfg(feature = "uuid")]
mod uuids;
#[cfg(all(
    feature = "chrono",
    feature = "time",
    feature = "jiff",
    feature = "uuid",
    feature = "rust_decimal",
    feature = "bigdecimal"
))]
mod values;
