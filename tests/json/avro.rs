//! The specification's JSON encoding.

use avro_serde::json::{Format::Avro, FromJson, ToJson};
use avro_serde::{Decoder, ErrorKind, Schema};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};
use crate::{both_ways, parse, print, reads, refusal};

fn leg() -> Schema {
    record(
        "Leg",
        r#"{"name": "from", "type": "string"}, {"name": "km", "type": "int", "default": 7},
           {"name": "stops", "type": {"type": "array", "items": ["null", "long"]}}"#,
    )
}

#[test]
fn nan_and_infinities_round_trip_as_strings() {
    let json = r#"["NaN","Infinity","-Infinity"]"#;
    let doubles = schema(r#"{"type": "array", "items": "double"}"#);
    both_ways(&doubles, Avro, json, "06 000000000000f87f 000000000000f07f 000000000000f0ff 00");
    let floats = schema(r#"{"type": "array", "items": "float"}"#);
    both_ways(&floats, Avro, json, "06 0000c07f 0000807f 000080ff 00");
    reads(&floats, Avro, r#"["INF", "-INF"]"#, "04 0000807f 000080ff 00");
    assert_eq!(refusal(&floats, Avro, r#"["1.5"]"#).kind(), ErrorKind::Mismatch);
}

#[test]
fn nan_and_infinities_are_read_without_quotes_as_python_writes_them() {
    let floats = schema(r#"{"type": "array", "items": "float"}"#);
    reads(&floats, Avro, "[NaN, Infinity, -Infinity]", "06 0000c07f 0000807f 000080ff 00");
    assert_eq!(refusal(&floats, Avro, "[-Inf").kind(), ErrorKind::UnexpectedEnd);
    assert_eq!(refusal(&schema(r#""long""#), Avro, "NaN").kind(), ErrorKind::InvalidValue);
    assert_eq!(refusal(&schema(r#""string""#), Avro, "NaN").kind(), ErrorKind::Mismatch);
}

#[test]
fn an_error_quotes_only_the_start_of_a_long_text() {
    let long = "x".repeat(10_000);
    for json in [
        format!(r#"{{"{long}": 1}}"#),
        format!(r#"{{"km": "{long}"}}"#),
        format!(r#"{{"stops": [{{"{long}": 1}}]}}"#),
    ] {
        assert!(refusal(&leg(), Avro, &json).to_string().len() < 200);
    }
}

#[test]
fn branches_are_labelled_with_full_names() {
    let union = schema(
        r#"["null", {"type": "record", "name": "Crate", "namespace": "depot",
                     "fields": [{"name": "kg", "type": "int"}]}]"#,
    );
    both_ways(&union, Avro, r#"{"depot.Crate":{"kg":1}}"#, "02 02");
    both_ways(&union, Avro, "null", "00");
    reads(&union, Avro, r#"{"Crate": {"kg": 1}}"#, "02 02");
    reads(&union, Avro, r#"{"null": null}"#, "00");
}

#[test]
fn a_short_name_that_two_branches_share_is_refused() {
    let union = schema(
        r#"[{"type": "fixed", "name": "a.Id", "size": 1}, {"type": "fixed", "name": "b.Id", "size": 1}]"#,
    );
    both_ways(&union, Avro, r#"{"b.Id":"x"}"#, "02 78");
    assert!(refusal(&union, Avro, r#"{"Id": "x"}"#).message().contains("ambiguous"));
}

#[test]
fn records_of_the_same_shape_are_told_apart_by_name() {
    let union = schema(
        r#"[{"type": "record", "name": "Opened", "fields": [{"name": "door", "type": "int"}]},
            {"type": "record", "name": "Closed", "fields": [{"name": "door", "type": "int"}]}]"#,
    );
    both_ways(&union, Avro, r#"{"Closed":{"door":3}}"#, "02 06");
}

#[test]
fn unions_of_one_branch_and_nulls_in_any_place_are_printed() {
    both_ways(&schema(r#"["int"]"#), Avro, r#"{"int":1}"#, "00 02");
    both_ways(&schema(r#"["null"]"#), Avro, "null", "00");
    both_ways(&schema(r#"["int", "null"]"#), Avro, r#"{"int":1}"#, "00 02");
    both_ways(&schema(r#"["int", "null", "string"]"#), Avro, "null", "02");
}

#[test]
fn a_wrapper_must_name_exactly_one_branch() {
    let union = schema(r#"["null", "int", "string"]"#);
    for json in ["1", "{}", r#"{"long": 1}"#, r#"{"int": 1, "string": ""}"#, r#"{"int": "1"}"#] {
        assert_eq!(refusal(&union, Avro, json).kind(), ErrorKind::Mismatch, "{json}");
    }
    assert_eq!(
        refusal(&union, Avro, "1").message(),
        "the JSON has 1, the schema needs [null, int, string]: name one branch, as in \
         {\"int\": ...}, or read it as plain JSON, at column 1"
    );
}

#[test]
fn bytes_are_code_points_and_logical_types_stay_raw() {
    let decimal = schema(r#"{"type": "bytes", "logicalType": "decimal", "precision": 9}"#);
    both_ways(&decimal, Avro, r#""\u0000Aÿ""#, "06 00 41 ff");
    both_ways(&schema(r#"{"type": "int", "logicalType": "date"}"#), Avro, "2", "04");
    assert_eq!(refusal(&decimal, Avro, r#""€""#).kind(), ErrorKind::InvalidValue);
    let pair = schema(r#"{"type": "fixed", "name": "Pair", "size": 2}"#);
    both_ways(&pair, Avro, r#""ÿÿ""#, "ff ff");
    assert_eq!(refusal(&pair, Avro, r#""ÿ""#).kind(), ErrorKind::InvalidValue);
}

#[test]
fn no_control_character_is_printed() {
    let text: String = ('\0'..='\u{17f}').chain(['🙂']).collect();
    let map = schema(r#"{"type": "map", "values": ["string", "bytes"]}"#);
    let expected = serde_json::json!({&text: {"string": text}, "raw": {"bytes": &text[..384]}});
    let json = print(&map, Avro, &parse(&map, Avro, &expected.to_string()).unwrap()).unwrap();
    assert!(!json.contains(char::is_control));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), expected);
    both_ways(&schema(r#""string""#), Avro, r#""\u001b\u007f\u009b©\n""#, "0e 1b 7f c29b c2a9 0a");
}

#[test]
fn every_double_and_float_reads_back_exactly() {
    let (double, float) = (schema(r#""double""#), schema(r#""float""#));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5_000 {
        let (wide, narrow) = (f64::from_bits(random.u64(..)), f32::from_bits(random.u32(..)));
        if wide.is_nan() || narrow.is_nan() {
            continue;
        }
        for (schema, datum) in [(&double, &wide.to_le_bytes()[..]), (&float, &narrow.to_le_bytes())]
        {
            assert_eq!(parse(schema, Avro, &print(schema, Avro, datum).unwrap()).unwrap(), datum);
        }
    }
    // Rounded first to a double, this would end as the float below.
    reads(&float, Avro, "1.00000005960464477539062500000000000001", "0100803f");
    both_ways(&double, Avro, "-0.0", "0000000000000080");
}

#[test]
fn numbers_that_do_not_fit_are_refused() {
    let (int, long) = (schema(r#""int""#), schema(r#""long""#));
    both_ways(&long, Avro, "-9223372036854775808", "ffffffffffffffffff01");
    reads(&long, Avro, "9007199254740993.0", "8280808080808020");
    reads(&int, Avro, "1.2e1", "18");
    let too_large = [(&int, "2147483648"), (&long, "9223372036854775808"), (&long, "1e999999")];
    for (schema, json) in
        too_large.into_iter().chain([(&int, "1.5"), (&schema(r#""float""#), "1e39")])
    {
        assert_eq!(refusal(schema, Avro, json).kind(), ErrorKind::InvalidValue, "{json}");
    }
}

#[test]
fn fields_come_in_any_order_and_missing_ones_take_defaults() {
    both_ways(&leg(), Avro, r#"{"from":"a","km":1,"stops":[null]}"#, "02 61 02 02 00 00");
    reads(&leg(), Avro, r#"{"stops": [null], "km": 1, "from": "a"}"#, "02 61 02 02 00 00");
    reads(&leg(), Avro, r#"{"from": "a", "stops": [], "k\u006d": 1}"#, "02 61 02 00");
    reads(&leg(), Avro, r#"{"stops": [], "from": "a"}"#, "02 61 0e 00");
    both_ways(&record("Tick", ""), Avro, "{}", "");
}

#[test]
fn nested_records_are_each_put_in_order() {
    let list = record(
        "List",
        r#"{"name": "head", "type": "int"}, {"name": "tail", "type": ["null", "List"], "default": null}"#,
    );
    let json = r#"{"tail": {"List": {"tail": {"List": {"head": 3}}, "head": 2}}, "head": 1}"#;
    reads(&list, Avro, json, "02 02 04 02 06 00");
}

#[test]
fn unknown_repeated_and_missing_fields_are_refused_by_name() {
    let message = |json| refusal(&leg(), Avro, json).to_string();
    assert_eq!(
        message(r#"{"From": "a"}"#),
        r#"Leg: record Leg has no field "From" (did you mean "from"?), at column 2 (at byte 1)"#
    );
    assert_eq!(
        message(r#"{"from": "a", "from": "b"}"#),
        r#"Leg: the field "from" is given twice, at column 15 (at byte 14)"#
    );
    assert_eq!(
        message(r#"{"from": "a"}"#),
        "Leg.stops: this field is missing and has no default, at column 1 (at byte 0)"
    );
}

#[test]
fn an_error_has_the_path_line_and_column() {
    let error = refusal(&leg(), Avro, "{\"from\": \"a\",\n \"stops\": [null, {\"long\": \"é\"}]}");
    assert_eq!(
        error.to_string(),
        r#"Leg.stops[1]: the JSON has "é", the schema needs long, at line 2, column 27 (at byte 40)"#
    );
}

#[test]
fn a_long_array_is_one_block() {
    let json = format!("[{}]", ["true"; 100].join(","));
    let flags = schema(r#"{"type": "array", "items": "boolean"}"#);
    both_ways(&flags, Avro, &json, &format!("c801 {} 00", "01".repeat(100)));
    assert_eq!(print(&flags, Avro, &bytes("02 01 01 02 00 00")).unwrap(), "[true,false]");
}

#[test]
fn a_writers_schema_may_repeat_a_field_name() {
    let twice = Schema::parse_lenient(
        r#"{"type": "record", "name": "R", "fields": [
            {"name": "a\"", "type": "int"}, {"name": "a\"", "type": "string"}]}"#,
    );
    both_ways(&twice.unwrap(), Avro, r#"{"a\"":1,"a\"":"x"}"#, "02 02 78");
}

#[test]
fn an_error_leaves_the_output_as_it_was() {
    let (mut json, mut datum) = (b"kept".to_vec(), b"kept".to_vec());
    let (to_json, decoder) = (ToJson::new(&leg(), Avro), Decoder::new(&leg(), &leg()).unwrap());
    assert!(to_json.transcode(&bytes("02 61 02 02"), &mut json).is_err());
    assert!(to_json.transcode(&bytes("02 61 02 00 ff"), &mut json).is_err());
    assert!(decoder.decode_seed(to_json.seed(&mut json), &bytes("02 61 02 02")).is_err());
    assert!(FromJson::new(&leg(), Avro).transcode(r#"{"from": "a"}"#, &mut datum).is_err());
    assert_eq!((&json[..], &datum[..]), (&b"kept"[..], &b"kept"[..]));
}

#[test]
fn a_seed_prints_the_readers_fields_in_the_readers_order() {
    let reader = record(
        "Leg",
        r#"{"name": "km", "type": ["string", "double"]}, {"name": "by", "type": "string", "default": "rail"},
           {"name": "start", "aliases": ["from"], "type": "bytes"}"#,
    );
    let (decoder, mut json) = (Decoder::new(&leg(), &reader).unwrap(), Vec::new());
    decoder.decode_seed(ToJson::new(&reader, Avro).seed(&mut json), &bytes("02 61 02 00")).unwrap();
    assert_eq!(str::from_utf8(&json).unwrap(), r#"{"km":{"double":1.0},"by":"rail","start":"a"}"#);
}
