//! What is JSON, and what is not.

use avro_serde::json::Format::{Avro, Plain};
use avro_serde::json::FromJson;
use avro_serde::{ErrorKind, Schema};
use pretty_assertions::assert_eq;

use crate::common::schema;
use crate::{parse, print, reads, refusal};

/// Has a place for each kind of JSON value.
fn nest() -> Schema {
    schema(
        r#"{"type": "record", "name": "N", "fields": [
            {"name": "a", "type": ["null", "boolean", "long", "double", "string", "N",
                {"type": "array", "items": ["double", "N"]}]},
            {"name": "b", "type": ["null", {"type": "map", "values": "boolean"}, "N"]}]}"#,
    )
}

const SAMPLE: &str = r#"{"a": [-1.5e+3, 0, {"b": {"é": true, "k": false}, "a": "\ud83d\ude42\n"}], "b": {"a": null}}"#;

#[test]
fn a_byte_order_mark_and_white_space_are_accepted() {
    reads(
        &nest(),
        Plain,
        "\u{feff} {\r\n\t\"a\" : 1 , \"b\" : { \"k\" : true } }\n",
        "04 02 02 02 026b 01 00",
    );
}

#[test]
fn text_that_is_not_json_is_refused() {
    for value in [
        "01",
        "-",
        "+1",
        "1.",
        ".5",
        "1e",
        "0x1",
        "Nan",
        "-NaN",
        "1NaN",
        "tru",
        "nul",
        "truee",
        "'a'",
        "[1,]",
        "[,1]",
        "[1 2]",
        "[1}",
        "{,}",
        "{a:1}",
        r#"{"a" 1}"#,
        r#"{"a":1,}"#,
        "\"\n\"",
        r#""\x""#,
        r#""\ud800""#,
    ] {
        let error = refusal(&nest(), Plain, &format!(r#"{{"a": {value}}}"#));
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{value}: {error}");
    }
    assert_eq!(refusal(&nest(), Plain, "{} {}").kind(), ErrorKind::TrailingBytes);
}

#[test]
fn text_that_stops_anywhere_inside_a_value_ends_too_soon() {
    parse(&nest(), Plain, SAMPLE).unwrap();
    for (end, _) in SAMPLE.char_indices() {
        let error = refusal(&nest(), Plain, &SAMPLE[..end]);
        assert_eq!(error.kind(), ErrorKind::UnexpectedEnd, "{}: {error}", &SAMPLE[..end]);
    }
}

#[test]
fn take_reads_values_one_after_another() {
    let (from_json, mut datums) = (FromJson::new(&nest(), Plain), Vec::new());
    let rest = from_json.take("{\n\"a\": 1\n}\n {}{\"a\"", &mut datums).unwrap();
    assert_eq!(from_json.take(rest, &mut datums).unwrap(), "{\"a\"");
    assert_eq!(datums, [4, 2, 0, 0, 0]);
    let error = from_json.take(r#"{"c": 1} {}"#, &mut datums).unwrap_err();
    assert_eq!(error.to_string(), r#"N: record N has no field "c" (at byte 1)"#);
}

#[test]
fn damaged_text_is_accepted_only_if_it_is_still_json() {
    let (schema, mut random, mut accepted) = (nest(), fastrand::Rng::with_seed(3), 0);
    let wrapped = print(&schema, Avro, &parse(&schema, Plain, SAMPLE).unwrap()).unwrap();
    let alphabet: Vec<char> = "{}[]\",:\\ -+.e01tné\u{feff}\n".chars().collect();
    for (format, sample) in [(Plain, SAMPLE), (Avro, &wrapped)] {
        for _ in 0..10_000 {
            let mut text: Vec<char> = sample.chars().collect();
            for _ in 0..random.usize(1..3) {
                let at = random.usize(1..text.len());
                let replacement = random.choice(alphabet.iter().copied()).filter(|_| random.bool());
                text.splice(at..at + random.usize(..2), replacement);
            }
            let text: String = text.into_iter().collect();
            if let Ok(datum) = parse(&schema, format, &text) {
                serde_json::from_str::<serde_json::Value>(&text).expect(&text);
                print(&schema, format, &datum).expect(&text);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 1_000);
}
