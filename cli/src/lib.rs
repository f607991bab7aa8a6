//! Rust types from Avro schemas.
