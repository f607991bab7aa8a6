use avro_serde::{Decoder, ErrorKind, Schema, Value};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};

/// Reads `datum` as `reader`, and gives its encoding under `reader`.
#[track_caller]
fn resolved(writer: &Schema, reader: &Schema, datum: &str) -> Vec<u8> {
    let value: Value = Decoder::new(writer, reader).unwrap().decode(&bytes(datum)).unwrap();
    avro_serde::to_vec(&value, reader).unwrap()
}

#[track_caller]
fn mismatch(writer: &Schema, reader: &Schema) -> String {
    let error = Decoder::new(writer, reader).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    error.to_string()
}

fn door(name: &str) -> String {
    format!(
        r#"{{"type": "record", "name": "{name}", "fields": [{{"name": "door", "type": "int"}}]}}"#
    )
}

fn ints(name: &str, fields: &[&str]) -> Schema {
    record(
        name,
        &fields
            .iter()
            .map(|field| format!(r#"{{"type": "int", "name": {field}}}"#))
            .collect::<Vec<_>>()
            .join(","),
    )
}

#[test]
fn a_long_is_never_narrowed_to_an_int() {
    let meter = |ty: &str| record("Meter", &format!(r#"{{"name": "ticks", "type": "{ty}"}}"#));
    assert_eq!(
        mismatch(&meter("long"), &meter("int")),
        "Meter.ticks: the writer has long, the reader needs int"
    );
    assert_eq!(
        mismatch(&meter("double"), &meter("float")),
        "Meter.ticks: the writer has double, the reader needs float"
    );
}

#[test]
fn numbers_and_text_are_promoted() {
    for (writer, reader, datum, expected) in [
        ("int", "long", "05", "05"),
        ("int", "float", "05", "00 00 40 c0"),
        ("long", "double", "05", "00 00 00 00 00 00 08 c0"),
        ("float", "double", "00 00 40 c0", "00 00 00 00 00 00 08 c0"),
        ("string", "bytes", "02 61", "02 61"),
        ("bytes", "string", "02 61", "02 61"),
    ] {
        assert_eq!(
            resolved(&schema(&format!("{writer:?}")), &schema(&format!("{reader:?}")), datum),
            bytes(expected)
        );
    }
}

#[test]
fn records_of_one_shape_in_a_union_are_told_apart_by_name() {
    let writer = schema(&format!("[{}, {}]", door("Opened"), door("Closed")));
    assert_eq!(resolved(&writer, &writer, "02 06"), bytes("02 06"));
    assert_eq!(
        resolved(&writer, &schema(&format!("[{}, {}]", door("Closed"), door("Opened"))), "02 06"),
        bytes("00 06")
    );

    let decoder =
        Decoder::new(&writer, &schema(&format!("[{}, {}]", door("Opened"), door("Locked"))))
            .unwrap();
    assert_eq!(
        decoder.decode::<Value>(&bytes("02 06")).unwrap_err().to_string(),
        "the writer has record Closed, the reader needs [Opened, Locked] (at byte 1)"
    );
}

#[test]
fn plain_items_are_read_as_nullable_items() {
    let (writer, reader) = (
        schema(r#"{"type": "array", "items": "int"}"#),
        schema(r#"{"type": "array", "items": ["null", "int"]}"#),
    );
    assert_eq!(resolved(&writer, &reader, "04 02 04 00"), bytes("04 0202 0204 00"));
}

#[test]
fn the_last_field_of_a_writer_is_skipped() {
    let lines = |fields: &str| {
        schema(&format!(r#"{{"type": "array", "items": {}}}"#, record("Line", fields)))
    };
    let (writer, reader) = (
        lines(r#"{"name": "sku", "type": "int"}, {"name": "memo", "type": "string"}"#),
        lines(r#"{"name": "sku", "type": "int"}"#),
    );
    assert_eq!(resolved(&writer, &reader, "04 02 02 61 04 02 62 00"), bytes("04 02 04 00"));
}

#[test]
fn a_change_of_namespace_or_name_is_read_if_a_field_is_shared() {
    let writer = ints("depot.v1.Crate", &[r#""kg""#]);
    assert_eq!(resolved(&writer, &ints("depot.v2.Crate", &[r#""kg""#]), "18"), bytes("18"));
    assert_eq!(resolved(&writer, &ints("Box", &[r#""kg""#]), "18"), bytes("18"));
    assert_eq!(
        mismatch(&writer, &ints("Box", &[r#""lb", "default": 0"#])),
        "Box: the writer has record depot.v1.Crate, the reader needs record Box, and they have nothing in common"
    );
}

#[test]
fn the_same_type_is_preferred_to_an_earlier_promotion() {
    let (writer, reader) =
        (schema(r#"["null", "string", "bytes"]"#), schema(r#"["string", "bytes", "null"]"#));
    assert_eq!(resolved(&writer, &reader, "04 02 ff"), bytes("02 02 ff"));
    assert_eq!(resolved(&schema(r#""int""#), &schema(r#"["long", "int"]"#), "02"), bytes("02 02"));
}

#[test]
fn an_unknown_symbol_takes_the_default_of_the_enum_and_not_of_the_field() {
    let trip = |rest: &str| {
        schema(&format!(
            r#"["null", {{"type": "record", "name": "Trip", "fields": [{{"name": "by", "type": {{"type": "enum", "name": "Mode", {rest}}}]}}]"#
        ))
    };
    let (writer, reader) = (
        trip(r#""symbols": ["ROAD", "RAIL", "AIR"]}"#),
        trip(r#""symbols": ["ROAD", "OTHER"], "default": "OTHER"}, "default": "ROAD""#),
    );
    assert_eq!(resolved(&writer, &reader, "02 04"), bytes("02 02"));
}

#[test]
fn symbols_are_matched_by_name_and_fail_only_when_data_has_them() {
    let mode = |symbols: &str| {
        schema(&format!(r#"{{"type": "enum", "name": "Mode", "symbols": {symbols}}}"#))
    };
    let (writer, reader) = (mode(r#"["ROAD", "RAIL", "AIR"]"#), mode(r#"["RAIL", "SEA", "ROAD"]"#));
    assert_eq!(resolved(&writer, &reader, "02"), bytes("00"));
    let error = Decoder::new(&writer, &reader).unwrap().decode::<Value>(&[4]).unwrap_err();
    assert_eq!(error.message(), r#"the reader's enum Mode has no symbol "AIR" and no default"#);
}

#[test]
fn an_alias_finds_a_renamed_field() {
    let reader = ints("Crate", &[r#""mass", "aliases": ["kg"], "default": 0"#]);
    assert_eq!(resolved(&ints("Crate", &[r#""kg""#]), &reader, "18"), bytes("18"));
    assert_eq!(resolved(&ints("Crate", &[r#""kg""#, r#""mass""#]), &reader, "18 02"), bytes("02"));
}

#[test]
fn an_alias_beats_a_new_field_of_the_old_name() {
    let reader = ints("Crate", &[r#""kg", "default": 1"#, r#""mass", "aliases": ["kg"]"#]);
    assert_eq!(resolved(&ints("Crate", &[r#""kg""#]), &reader, "18"), bytes("02 18"));
}

#[test]
fn a_default_for_bytes_has_one_byte_for_each_code_point() {
    let reader = record(
        "Tag",
        r#"{"name": "id", "type": "int"}, {"name": "mask", "type": "bytes", "default": "\u00ff"}"#,
    );
    assert_eq!(resolved(&ints("Tag", &[r#""id""#]), &reader, "02"), bytes("02 02 ff"));
}

#[test]
fn a_default_for_a_decimal_is_its_bytes() {
    let reader = record(
        "Tag",
        r#"{"name": "id", "type": "int"},
           {"name": "fee", "type": [{"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}, "null"], "default": "\u00ff"}"#,
    );
    let value: Value =
        Decoder::new(&ints("Tag", &[r#""id""#]), &reader).unwrap().decode(&[2]).unwrap();
    assert_eq!(value["fee"].logical_text().unwrap(), "-0.01");
}

#[test]
fn a_default_takes_the_first_branch_that_it_fits() {
    let reader = record(
        "Probe",
        r#"{"name": "lux", "type": ["float", "null"], "default": null},
           {"name": "gain", "type": ["int", "double"], "default": 1.5},
           {"name": "log", "type": [{"type": "array", "items": "int"}, "null"], "default": null}"#,
    );
    assert_eq!(resolved(&record("Probe", ""), &reader, ""), bytes("02  02 000000000000f83f  02"));
    assert_eq!(resolved(&reader, &reader, "00 0000c03f 00 02 02"), bytes("00 0000c03f 00 02 02"));
}

#[test]
fn a_field_left_out_of_a_records_default_takes_its_own() {
    let inner = ints("Inner", &[r#""a""#, r#""b", "default": 2"#]);
    let reader = record(
        "Outer",
        &format!(
            r#"{{"name": "inner", "type": {inner}, "default": {{"a": 1}}}}, {{"name": "x", "type": "int"}}"#
        ),
    );
    assert_eq!(resolved(&ints("Outer", &[r#""x""#]), &reader, "06"), bytes("02 04 06"));
}

#[test]
fn a_missing_default_is_reported_with_its_path() {
    let order = |fields: &[&str]| {
        record(
            "Order",
            &format!(
                r#"{{"name": "lines", "type": {{"type": "array", "items": {}}}}}"#,
                ints("Line", fields)
            ),
        )
    };
    assert_eq!(
        mismatch(&order(&[r#""sku""#]), &order(&[r#""sku""#, r#""price""#])),
        "Order.lines[].price: the writer has no such field, and the reader has no default"
    );
}

#[test]
fn blocks_that_state_their_size_are_read_and_skipped() {
    for (ty, blocks, as_one) in [
        (r#"{"type": "array", "items": "int"}"#, "03 04 02 04  01 02 06  00", "06 02 04 06 00"),
        (
            r#"{"type": "map", "values": "int"}"#,
            "02 0261 02  01 06 0262 04  00",
            "04 0261 02 0262 04 00",
        ),
    ] {
        assert_eq!(resolved(&schema(ty), &schema(ty), blocks), bytes(as_one));
        let writer = record(
            "A",
            &format!(r#"{{"name": "many", "type": {ty}}}, {{"name": "x", "type": "int"}}"#),
        );
        assert_eq!(
            resolved(&writer, &ints("A", &[r#""x""#]), &format!("{blocks} 0e")),
            bytes("0e")
        );
    }
}

#[test]
fn a_recursive_type_evolves_at_every_level() {
    let next = r#"{"name": "next", "type": ["null", "Node"]}"#;
    let writer = record(
        "Node",
        &format!(r#"{{"name": "old", "type": "string"}}, {next}, {{"name": "n", "type": "int"}}"#),
    );
    let reader = record(
        "Node",
        &format!(
            r#"{{"name": "n", "type": "long"}}, {{"name": "new", "type": "int", "default": 7}}, {next}"#
        ),
    );
    assert_eq!(resolved(&writer, &reader, "0261 02 0262 00 04 02"), bytes("02 0e 02 04 0e 00"));
}

#[test]
fn a_repeated_field_name_stops_only_a_reader_that_asks_for_it() {
    let json = r#"{"type": "record", "name": "A", "fields": [{"name": "x", "type": "int"}, {"name": "x", "type": "int"}, {"name": "y", "type": "int"}]}"#;
    let writer = Schema::parse_lenient(json).unwrap();
    assert_eq!(resolved(&writer, &writer, "02 04 06"), bytes("02 04 06"));
    assert_eq!(resolved(&writer, &ints("A", &[r#""y""#]), "02 04 06"), bytes("06"));
    assert_eq!(
        mismatch(&writer, &ints("A", &[r#""x""#])),
        "A.x: the writer has several fields of this name"
    );
}

#[test]
fn the_listing_shows_what_happens_to_each_field() {
    let writer = record(
        "Trip",
        r#"{"name": "by", "type": {"type": "enum", "name": "Mode", "symbols": ["ROAD", "AIR"]}},
           {"name": "km", "type": ["int", "string"]}, {"name": "memo", "type": "string"}"#,
    );
    let reader = record(
        "Journey",
        r#"{"name": "distance", "type": "double", "aliases": ["km"]}, {"name": "paid", "type": "boolean", "default": true},
           {"name": "by", "type": {"type": "enum", "name": "Mode", "symbols": ["ROAD", "OTHER"], "default": "OTHER"}}"#,
    );
    let expected = "\
record Trip as record Journey
  read     by    enum Mode; AIR becomes OTHER
  read     km    [int, string] as double; string fails, into distance
  skip     memo  string
  default  paid  true
";
    assert_eq!(Decoder::new(&writer, &reader).unwrap().program().to_string(), expected);
}
