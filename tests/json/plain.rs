//! Plain JSON: logical types as text, and what people type.

use avro_serde::json::Format::{Avro, Plain};
use avro_serde::json::ToJson;
use avro_serde::{Decoder, ErrorKind, Schema};
use pretty_assertions::assert_eq;

use crate::common::{record, schema};
use crate::{both_ways, reads, refusal};

fn logical(base: &str, name: &str) -> Schema {
    schema(&format!(r#"{{"type": "{base}", "logicalType": "{name}"}}"#))
}

fn fixed(size: usize, annotation: &str) -> Schema {
    schema(&format!(
        r#"{{"type": "fixed", "name": "F", "size": {size}, "logicalType": {annotation}}}"#
    ))
}

fn price() -> Schema {
    schema(r#"{"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}"#)
}

#[test]
fn dates_and_times_are_iso_text() {
    for (base, name, json, datum) in [
        ("int", "date", r#""1969-12-31""#, "01"),
        ("int", "date", r#""+10183-09-21""#, "809bee02"),
        ("int", "time-millis", r#""00:00:00.001""#, "02"),
        ("long", "time-micros", r#""00:00:00.000001""#, "02"),
        ("long", "timestamp-millis", r#""1969-12-31T23:59:59.999Z""#, "01"),
        ("long", "timestamp-micros", r#""1970-01-01T00:00:00Z""#, "00"),
        ("long", "timestamp-nanos", r#""1970-01-01T00:00:00.000000001Z""#, "02"),
        ("long", "local-timestamp-millis", r#""1970-01-01T00:00:00.001""#, "02"),
    ] {
        both_ways(&logical(base, name), Plain, json, datum);
    }
}

#[test]
fn any_time_reads_back_also_beyond_the_calendar() {
    let mut random = fastrand::Rng::with_seed(2);
    both_ways(
        &logical("long", "timestamp-millis"),
        Plain,
        "9223372036854775807",
        "feffffffffffffffff01",
    );
    both_ways(&logical("int", "time-millis"), Plain, "-1", "01");
    for (base, name) in [
        ("int", "date"),
        ("int", "time-millis"),
        ("long", "time-micros"),
        ("long", "timestamp-millis"),
        ("long", "timestamp-nanos"),
        ("long", "local-timestamp-micros"),
    ] {
        let schema = logical(base, name);
        for _ in 0..500 {
            let ticks = random.i64(..) >> random.u32(if base == "int" { 32..64 } else { 0..64 });
            let datum = avro_serde::to_vec(&ticks, &schema).unwrap();
            let json = crate::print(&schema, Plain, &datum).unwrap();
            assert_eq!(crate::parse(&schema, Plain, &json).unwrap(), datum, "{json}");
        }
    }
}

#[test]
fn a_timestamp_takes_an_offset_a_space_or_a_raw_number() {
    let instant = logical("long", "timestamp-millis");
    for json in [r#""1970-01-01T01:00:00.002+01:00""#, r#""1970-01-01 00:00:00.002000Z""#, "2"] {
        reads(&instant, Plain, json, "04");
    }
}

#[test]
fn a_time_is_never_guessed_or_rounded() {
    refusal(&logical("long", "timestamp-nanos"), Plain, r#""1970-01-01T00:00:00.0000000001Z""#);
    refusal(&logical("long", "local-timestamp-millis"), Plain, r#""1970-01-01T00:00:00Z""#);
    let instant = logical("long", "timestamp-millis");
    for json in [r#""1970-01-01T00:00:00""#, r#""1970-01-01T00:00:00.0001Z""#, "1.5", r#""soon""#] {
        assert_eq!(refusal(&instant, Plain, json).kind(), ErrorKind::InvalidValue, "{json}");
    }
    assert_eq!(
        refusal(&logical("int", "date"), Plain, "2147483648").kind(),
        ErrorKind::InvalidValue
    );
}

#[test]
fn decimals_are_exact_text_and_take_numbers() {
    both_ways(&price(), Plain, r#""-0.01""#, "02 ff");
    both_ways(&price(), Plain, r#""12.50""#, "04 04e2");
    for json in ["12.5", r#""12.500""#, "1.25e1"] {
        reads(&price(), Plain, json, "04 04e2");
    }
    reads(&price(), Plain, "1234567890123456789012345.67", "16 661efdf158f2a82c9f4b87");
    both_ways(&fixed(3, r#""decimal", "precision": 4, "scale": 1"#), Plain, r#""-0.1""#, "ffffff");
    both_ways(&logical("bytes", "big-decimal"), Plain, r#""0.010""#, "06 02 0a 06");
}

#[test]
fn a_decimal_is_never_rounded() {
    for json in ["0.001", r#""1e28""#, r#""1,5""#, "1e2000000000"] {
        assert_eq!(refusal(&price(), Plain, json).kind(), ErrorKind::InvalidValue, "{json}");
    }
}

#[test]
fn uuids_are_hyphenated_text_on_both_bases() {
    let json = r#""00112233-4455-6677-8899-aabbccddeeff""#;
    let (binary, text) = (fixed(16, r#""uuid""#), logical("string", "uuid"));
    both_ways(&binary, Plain, json, "00112233445566778899aabbccddeeff");
    both_ways(&text, Plain, json, &format!("48 {}", hex::encode(json.trim_matches('"'))));
    for schema in [binary, text] {
        assert_eq!(refusal(&schema, Plain, r#""0011""#).kind(), ErrorKind::InvalidValue);
    }
}

#[test]
fn a_duration_is_an_object_of_its_parts() {
    let duration = fixed(12, r#""duration""#);
    let json = r#"{"months":1,"days":2,"millis":4294967295}"#;
    both_ways(&duration, Plain, json, "01000000 02000000 ffffffff");
    reads(&duration, Plain, r#"{"days": 2}"#, "00000000 02000000 00000000");
    for json in [r#"{"days": -1}"#, r#"{"weeks": 1}"#, r#"{"days": 1, "days": 1}"#, "1"] {
        refusal(&duration, Plain, json);
    }
}

#[test]
fn a_missing_nullable_field_is_null_unless_it_has_a_default() {
    let note = record(
        "Note",
        r#"{"name": "title", "type": ["string", "null"]},
           {"name": "stars", "type": ["int", "null"], "default": 3}"#,
    );
    reads(&note, Plain, "{}", "02 00 06");
    both_ways(&note, Plain, r#"{"title":"a","stars":null}"#, "00 02 61 02");
    assert_eq!(refusal(&note, Avro, "{}").path(), "Note.title");
}

#[test]
fn resolved_values_are_printed_in_the_readers_unit_and_scale() {
    let printed = |writer: Schema, reader: Schema, datum: &[u8]| {
        let (decoder, mut json) = (Decoder::new(&writer, &reader).unwrap(), Vec::new());
        decoder.decode_seed(ToJson::new(&reader, Plain).seed(&mut json), datum).unwrap();
        String::from_utf8(json).unwrap()
    };
    let (micros, millis) =
        (logical("long", "timestamp-micros"), logical("long", "timestamp-millis"));
    assert_eq!(printed(micros, millis, &[1]), r#""1969-12-31T23:59:59.999Z""#);
    let finer = fixed(4, r#""decimal", "precision": 8, "scale": 4"#);
    assert_eq!(printed(price(), finer, &[2, 1]), r#""0.0100""#);
}
