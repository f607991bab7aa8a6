//! Helpers that the test binaries share.

#![allow(dead_code, reason = "each binary uses some of them")]

use avro_serde::Schema;

#[track_caller]
pub fn schema(json: &str) -> Schema {
    json.parse().unwrap()
}

/// A record schema from its name and the JSON of its fields.
#[track_caller]
pub fn record(name: &str, fields: &str) -> Schema {
    schema(&format!(r#"{{"type": "record", "name": "{name}", "fields": [{fields}]}}"#))
}

/// Bytes from hexadecimal, which may have spaces in it. They fill their allocation.
#[track_caller]
pub fn bytes(hexadecimal: &str) -> Vec<u8> {
    hex::decode(hexadecimal.replace(char::is_whitespace, "")).unwrap().into_boxed_slice().into_vec()
}
