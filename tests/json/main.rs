//! Avro's JSON encoding, plain JSON, and the sort order.

mod avro;
#[path = "../common/mod.rs"]
mod common;
mod limits;
mod order;
mod plain;
mod syntax;
#[cfg(feature = "derive")]
mod typed;
mod unions;
mod unknown_keys;

use avro_serde::json::{Format, FromJson, ToJson};
use avro_serde::{Error, Result, Schema};
use pretty_assertions::assert_eq;

fn parse(schema: &Schema, format: Format, json: &str) -> Result<Vec<u8>> {
    let mut datum = Vec::new();
    FromJson::new(schema, format).transcode(json, &mut datum).map(|()| datum)
}

fn print(schema: &Schema, format: Format, datum: &[u8]) -> Result<String> {
    let mut json = Vec::new();
    ToJson::new(schema, format).transcode(datum, &mut json)?;
    Ok(String::from_utf8(json).unwrap())
}

/// Checks that `json` is read as the bytes in `hexadecimal`.
#[track_caller]
fn reads(schema: &Schema, format: Format, json: &str, hexadecimal: &str) {
    assert_eq!(parse(schema, format, json).unwrap(), common::bytes(hexadecimal), "{json}");
}

/// As `reads`, and checks that the bytes are printed as exactly `json`.
#[track_caller]
fn both_ways(schema: &Schema, format: Format, json: &str, hexadecimal: &str) {
    reads(schema, format, json, hexadecimal);
    assert_eq!(print(schema, format, &common::bytes(hexadecimal)).unwrap(), json);
}

#[track_caller]
fn refusal(schema: &Schema, format: Format, json: &str) -> Error {
    parse(schema, format, json).expect_err(json)
}
