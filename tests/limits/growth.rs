//! Honest jobs of ten times the usual size, and more.

use avro_serde::json::{self, Format, FromJson};
use avro_serde::{AvroSchema, Decoder, Encoder, Schema, Value};
use avro_serde::{compare, compatibility, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::common::schema;
use crate::confine::{confined, confined_to};
use crate::text::{array, defaulted, field, list, record};
use crate::ways::varints;

/// Makes a schema of parts, given their numbers in order.
type Build = fn(&mut dyn Iterator<Item = usize>) -> String;

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

/// Takes `datum` through everything, to and from a reader that has the parts in reverse.
fn exercise(size: usize, build: Build, datum: &[u8]) {
    let (writer, reader) = (schema(&build(&mut (0..size))), schema(&build(&mut (0..size).rev())));
    assert!(schema(&writer.to_string()) == writer);
    assert_ne!(writer.rabin_fingerprint(), reader.rabin_fingerprint());
    assert!(compatibility(&writer, &reader).is_compatible());
    assert!(compare(datum, datum, &writer).unwrap().is_eq());

    let decoder = Decoder::new(&writer, &reader).unwrap();
    assert!(!decoder.program().to_string().is_empty());
    let value: Value = decoder.decode(datum).unwrap();
    assert!(to_vec(&value, &writer).unwrap() == datum);
    let avro = json::to_string(&value, &reader).unwrap();
    let plain = json::to_plain_string(&value, &reader).unwrap();
    for (format, text) in [(Format::Avro, &avro), (Format::Plain, &plain)] {
        let mut again = Vec::new();
        FromJson::new(&writer, format).transcode(text, &mut again).unwrap();
        assert!(again == datum);
    }
}

/// An array that takes each of `size` symbols or branches, followed by `content`.
fn one_of_each(size: usize, content: &[i64]) -> Vec<u8> {
    let items = (0..size as i64).flat_map(|index| [&[index], content].concat());
    varints(&[size as i64].into_iter().chain(items).chain([0]).collect::<Vec<_>>())
}

/// Multiplies each size, to measure growth by hand.
fn scaled(size: usize) -> usize {
    size * std::env::var("AVRO_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

#[test]
fn a_record_of_10_000_fields() {
    let build: Build =
        |at| record("Wide", &join(at.map(|at| defaulted(&format!("f{at}"), "\"long\"", "0"))));
    let size = scaled(10_000);
    confined(|| exercise(size, build, &varints(&(0..size as i64).collect::<Vec<_>>())));
}

#[test]
fn a_record_of_10_000_fields_that_are_renamed_projected_or_defaulted() {
    confined(|| {
        let size = scaled(10_000);
        let old = schema(&record("R", &list(size, |at| field(&format!("f{at}"), "\"int\""))));
        let renamed = |at| field(&format!("g{at}"), &format!(r#""int","aliases":["f{at}"]"#));
        let added = |at| defaulted(&format!("h{at}"), "\"int\"", "1");
        let new = schema(&record("R", &[list(size, renamed), list(size, added)].join(",")));
        let value: Value = Decoder::new(&old, &new).unwrap().decode(&vec![4; size]).unwrap();
        assert!(to_vec(&value, &new).unwrap() == [vec![4; size], vec![2; size]].concat());
        let narrow = old.project((0..size).step_by(2).map(|at| format!("f{at}"))).unwrap();
        assert_eq!(narrow.root().fields().len(), size / 2);
    });
}

#[test]
fn an_enum_of_10_000_symbols() {
    let build: Build = |at| {
        let symbols = join(at.map(|at| format!("\"S{at}\"")));
        array(&format!(r#"{{"type":"enum","name":"Many","symbols":[{symbols}]}}"#))
    };
    confined(|| exercise(scaled(10_000), build, &one_of_each(scaled(10_000), &[])));
}

#[test]
fn an_enum_of_10_000_symbols_with_a_default_in_each_of_10_000_fields() {
    confined(|| {
        let size = scaled(10_000);
        let symbols = list(size, |at| format!("\"S{at}\""));
        let first =
            field("first", &format!(r#"{{"type":"enum","name":"E","symbols":[{symbols}]}}"#));
        let uses = list(size, |at| defaulted(&format!("f{at}"), "\"E\"", &format!("\"S{at}\"")));
        let (old, new) =
            (schema(&record("R", &first)), schema(&record("R", &[first, uses].join(","))));
        let value: Value = Decoder::new(&old, &new).unwrap().decode(&[0]).unwrap();
        assert_eq!(value["f9999"], "S9999");
        assert!(to_vec(&value, &new).is_ok());
    });
}

#[test]
fn a_default_of_100_000_items() {
    confined(|| {
        let items = array(r#"["null","boolean","double"]"#);
        let default = format!("[{}]", list(scaled(100_000), |_| "0".into()));
        let schema = schema(&record("R", &defaulted("f", &items, &default)));
        assert!(schema.root().field("f").unwrap().default_datum().unwrap().len() > 900_000);
    });
}

fn numbered_record(at: usize) -> String {
    record(&format!("shop.R{at}"), &field(&format!("f{at}"), "\"int\""))
}

#[test]
fn a_union_of_1_000_branches() {
    let build: Build = |at| array(&format!("[{}]", join(at.map(numbered_record))));
    confined(|| exercise(scaled(1_000), build, &one_of_each(scaled(1_000), &[7])));
}

#[test]
fn a_schema_of_5_000_named_types() {
    let build: Build =
        |at| record("All", &join(at.map(|at| field(&format!("t{at}"), &numbered_record(at)))));
    confined(|| exercise(scaled(5_000), build, &vec![2; scaled(5_000)]));
}

#[test]
fn a_list_of_schemas_in_which_5_000_use_one_that_uses_5_000() {
    confined(|| {
        let size = scaled(5_000);
        let hub =
            record("Hub", &list(size, |at| field(&format!("t{at}"), &format!("\"shop.R{at}\""))));
        let users = (0..size).map(|at| record(&format!("U{at}"), &field("hub", "\"Hub\"")));
        let schemas =
            Schema::parse_list((0..size).map(numbered_record).chain(users).chain([hub])).unwrap();
        for (at, schema) in schemas[..size].iter().enumerate() {
            assert_eq!(schema.canonical_form().len(), numbered_record(at).len());
            assert!(schema.to_string().contains("shop"));
            let decoder = Decoder::new(schema, schema).unwrap();
            assert_eq!(decoder.decode::<Value>(&[2]).unwrap()[format!("f{at}")], 1);
        }
    });
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Chunk<'a> {
    id: i64,
    text: &'a str,
}

#[test]
fn a_datum_of_100_megabytes() {
    confined_to(20, 512, || {
        let text = "x".repeat(1_000);
        let chunks: Vec<_> = (0..100_000).map(|id| Chunk { id, text: &text }).collect();
        let schema = Schema::of::<Vec<Chunk>>().unwrap();
        let datum = to_vec(&chunks, schema).unwrap();
        assert!(datum.len() > 100_000_000);
        assert!(from_slice::<Vec<Chunk>>(&datum, schema).unwrap() == chunks);
        assert!(compare(&datum, &datum, schema).unwrap().is_eq());
        let value = from_slice::<Value>(&datum, schema).unwrap();
        assert!(Encoder::new(schema).encode(&value).unwrap() == datum);
    });
}

/// The cap leaves less than 200 bytes for each, so no schema or program can be left behind.
#[test]
fn a_hundred_thousand_writer_schemas_that_are_used_and_dropped() {
    confined_to(90, 16, || {
        let known = [field("id", "\"int\""), field("text", "\"string\"")].join(",");
        for at in 0..100_000 {
            let extra = defaulted(&format!("f{at}"), "\"null\"", "null");
            let writer = schema(&record("Chunk", &format!("{known},{extra}")));
            let chunk = from_slice::<Chunk>(b"\x02\x02a", &writer).unwrap();
            assert_eq!(to_vec(&chunk, &writer).unwrap(), b"\x02\x02a");
        }
    });
}
