//! Parts of a schema as schemas, and schemas and reports as JSON data.

use std::collections::{BTreeMap, HashSet};

use avro_serde::schema::Parser;
use avro_serde::{AvroSchema, Compatibility, Decoder, Schema, Value};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::common::{record, schema};

const ENVELOPE: &str = r#"{"type": "record", "name": "db.Envelope", "fields": [
    {"name": "kind", "type": {"type": "enum", "name": "x.Kind", "symbols": ["A"], "default": "A"}, "default": "A"},
    {"name": "before", "type": ["null", {"type": "record", "name": "Row", "z": 1, "a": [{"y": 1e3, "b": "\u0041"}], "fields": [
        {"name": "kind", "type": "x.Kind", "doc": "\"Why\\", "aliases": ["type"]},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 3},
        {"name": "pi", "type": "double", "default": 3.14159265358979323846},
        {"name": "next", "type": ["null", "Row"], "default": null}
    ]}]},
    {"name": "after", "type": ["Row", "null"]}
]}"#;

#[test]
fn a_part_keeps_earlier_definitions_defaults_and_attributes() {
    let envelope = schema(ENVELOPE);
    let after = envelope.root().field("after").unwrap().ty().non_null();
    let row = after.to_schema().unwrap();
    assert_eq!(
        row.to_string(),
        concat!(
            r#"{"type":"record","name":"Row","namespace":"db","fields":[{"name":"kind","type":"#,
            r#"{"type":"enum","name":"Kind","namespace":"x","symbols":["A"],"default":"A"},"#,
            r#""doc":"\"Why\\","aliases":["type"]},"#,
            r#"{"name":"day","type":{"type":"int","logicalType":"date"},"default":3},"#,
            r#"{"name":"pi","type":"double","default":3.14159265358979323846},"#,
            r#"{"name":"next","type":["null","db.Row"],"default":null}],"#,
            r#""z":1,"a":[{"y":1e3,"b":"\u0041"}]}"#
        )
    );
    assert!(row == schema(&row.to_string()) && row.root().same_schema_as(after));
    let old = record(
        "Row",
        r#"{"name": "type", "type": {"type": "enum", "name": "Kind", "symbols": ["B"]}}"#,
    );
    assert_eq!(
        Decoder::new(&old, &row).unwrap().decode::<Value>(&[0]).unwrap().to_string(),
        r#"{"kind":"A","day":"1970-01-04","pi":3.141592653589793,"next":null}"#
    );
    let names: Vec<_> = envelope.named_types().map(|ty| ty.label()).collect();
    assert_eq!(names, ["db.Envelope", "x.Kind", "db.Row"]);
}

#[test]
fn a_part_of_a_derived_schema_is_that_of_its_rust_type() {
    #[derive(AvroSchema, serde::Deserialize)]
    struct Outer {
        #[allow(dead_code, reason = "only the schema is used")]
        counts: BTreeMap<u32, Vec<u8>>,
    }
    let part =
        Schema::of::<Outer>().unwrap().root().field("counts").unwrap().ty().to_schema().unwrap();
    assert_eq!(&part, Schema::of::<BTreeMap<u32, Vec<u8>>>().unwrap());
    let decoder = Decoder::new(&part, &part).unwrap();
    assert_eq!(decoder.decode::<BTreeMap<u32, Vec<u8>>>(b"\x02\x027\x02a\x00").unwrap()[&7], b"a");
}

#[test]
fn a_part_that_would_print_too_deep_is_refused() {
    let link = |n: usize| {
        let inner = n.checked_sub(1).map_or("int".to_owned(), |n| format!("R{n}"));
        json!({"type": "record", "name": format!("R{n}"), "fields": [{"name": "f", "type": inner}]})
    };
    let all = Schema::from_json(&(0..300).map(link).collect()).unwrap();
    let error = all.named_types().last().unwrap().to_schema().unwrap_err();
    assert_eq!(error.message(), "types nest more than 256 deep");
}

#[test]
fn a_schema_goes_through_json_data_and_serde_unchanged() {
    let original = schema(ENVELOPE);
    let text = serde_json::to_string(&original).unwrap();
    assert!(text.contains(r#""z":1,"a":[{"y":1000.0,"b":"A"}]"#), "{text}");
    assert_eq!(serde_json::from_str::<Schema>(&text).unwrap().to_string(), text);
    let copies = [
        Schema::from_json(&original.to_json().unwrap()).unwrap(),
        serde_json::from_reader(text.as_bytes()).unwrap(),
        serde_json::from_value(json!(ENVELOPE)).unwrap(),
        original,
    ];
    assert_eq!(HashSet::from(copies).len(), 1);
    for primitive in [json!("int"), json!("\"int\"")] {
        assert_eq!(json!(serde_json::from_value::<Schema>(primitive).unwrap()), "int");
    }
}

#[test]
fn json_data_is_checked_and_never_rounded() {
    let odd = json!({"type": "record", "name": "R", "fields": [{"name": "a", "type": "int", "default": "x"}]});
    assert_eq!(Schema::from_json(&odd).unwrap_err().path(), "R.a");
    assert_eq!(Parser::default().lenient().parse_json(&odd).unwrap().to_json().unwrap(), odd);
    let precise = schema(r#"{"type": "int", "x": 0.10000000000000000001}"#);
    assert_eq!(
        precise.to_json().unwrap_err().message(),
        "the number 0.10000000000000000001 would be rounded"
    );
    let large = schema(r#"{"type":"int","x":18446744073709551617}"#);
    assert_eq!(serde_json::to_string(&large).unwrap(), large.to_string());
    let deep =
        schema(&format!(r#"{{"type": "int", "x": {}{}}}"#, "[".repeat(9_999), "]".repeat(9_999)));
    assert!(deep.to_json().unwrap_err().message().contains("nests more than"));
}

#[test]
fn a_report_serializes_with_its_versions() {
    let report = Compatibility::backward(&schema(r#""int""#), [&schema(r#""long""#)]);
    assert_eq!(
        json!(report),
        json!({"compatible": false, "warnings": [], "problems": [{
            "path": "", "writer": "long", "reader": "int",
            "message": "the writer has long, the reader needs int",
            "fix": "make the reader's type long, or a union that has it",
            "readable": false, "version": {"index": 0, "side": "writer"}
        }]})
    );
}
