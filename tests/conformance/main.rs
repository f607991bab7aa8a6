//! Checks against answers from Apache Avro's Java library, and against real files.
//!
//! The cases live outside the repository, in the folder that `AVRO_CONFORMANCE` names. Run these
//! with `cargo test --all-features --test conformance -- --ignored`.

mod cases;
mod datums;
mod files;
mod json;
mod order;
mod resolution;
mod schemas;
