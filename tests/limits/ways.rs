//! Every way in which the crate goes through a datum.

use avro_serde::container::{Codec, Reader};
use avro_serde::json::{Format, ToJson};
use avro_serde::{Accessor, Decoder, ErrorKind, Result, Schema, Value, compare, from_slice};
use integer_encoding::VarInt;
use serde::de::IgnoredAny;

use crate::common::schema;
use crate::text::{field, record};

pub fn varints(numbers: &[i64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.encode_var_vec()).collect()
}

/// The outcome of each way for `datum` of the type `json`.
pub fn all(json: &str, datum: &[u8]) -> Vec<(&'static str, Result<()>)> {
    let plain = schema(json);
    let outer = |order: &str| {
        let first = field("first", &format!(r#"{json},"order":"{order}""#));
        schema(&record("Outer", &[first, field("last", "\"null\"")].join(",")))
    };
    let (outer, unordered) = (outer("ascending"), outer("ignore"));
    let to_json = |format| ToJson::new(&plain, format).transcode(datum, &mut Vec::new());
    let file = crate::files::file(json, Codec::Null, 1, datum);
    let mut ways = vec![
        ("reading", from_slice::<Value>(datum, &plain).map(drop)),
        ("JSON data", from_slice::<serde_json::Value>(datum, &plain).map(drop)),
        ("ignoring", decoder(&plain, &plain).decode::<IgnoredAny>(datum).map(drop)),
        ("skipping", decoder(&outer, &outer.project(["last"]).unwrap()).decode::<()>(datum)),
        ("accessing", Accessor::new(&outer, "last").unwrap().get::<()>(datum)),
        ("Avro JSON", to_json(Format::Avro)),
        ("plain JSON", to_json(Format::Plain)),
        ("a file", Reader::from_slice(&file).unwrap().next_record::<Value>().map(drop)),
        ("comparing past it", compare(datum, datum, &unordered).map(drop)),
    ];
    if !json.contains(r#""type":"map""#) {
        ways.push(("comparing", compare(datum, datum, &plain).map(drop)));
    }
    ways
}

fn decoder(writer: &Schema, reader: &Schema) -> Decoder {
    Decoder::new(writer, reader).unwrap()
}

#[track_caller]
pub fn all_refuse(json: &str, datum: &[u8], kind: ErrorKind) {
    for (way, outcome) in all(json, datum) {
        // A block that is all there has not ended too soon: its content is wrong.
        let is_whole_block = way == "a file" && kind == ErrorKind::UnexpectedEnd;
        let kind = if is_whole_block { ErrorKind::InvalidData } else { kind };
        assert_eq!(outcome.map_err(|error| error.kind()), Err(kind), "{way} {json:.200}");
    }
}

#[track_caller]
pub fn all_accept(json: &str, datum: &[u8]) {
    for (way, outcome) in all(json, datum) {
        outcome.unwrap_or_else(|error| panic!("{way} {json:.200}: {error}"));
    }
}
