use avro_serde::json::{Format, FromJson};
use avro_serde::{ErrorKind, Result, Schema};
use pretty_assertions::assert_eq;

use crate::common::{record, schema};
use crate::print;

/// `json` without its unknown keys, in Avro's encoding.
fn kept(schema: &Schema, format: Format, json: &str) -> Result<String> {
    let mut datum = Vec::new();
    FromJson::new(schema, format).drop_unknown_fields().transcode(json, &mut datum)?;
    print(schema, Format::Avro, &datum)
}

#[test]
fn unknown_keys_are_dropped_at_any_depth_and_must_be_valid_json() {
    let tree = record(
        "T",
        r#"{"name": "a", "type": "int"}, {"name": "in", "type": {"type": "array", "items": "T"}, "default": []}"#,
    );
    let json = r#"{"x": {"a": [1, {}, [], "}\"", NaN, null]}, "a": 1, "in": [{"a": 2, "y": false}], "x": true}"#;
    let deep = format!(r#"{{"a": 1, "x": {}{}}}"#, "[".repeat(99_999), "]".repeat(99_999));
    for format in [Format::Plain, Format::Avro] {
        assert_eq!(kept(&tree, format, json).unwrap(), r#"{"a":1,"in":[{"a":2,"in":[]}]}"#);
        assert_eq!(kept(&tree, format, &deep).unwrap(), r#"{"a":1,"in":[]}"#);
        for (json, kind) in [
            (r#"{"a": 1, "a": 2}"#, ErrorKind::Mismatch),
            (r#"{"A": 1}"#, ErrorKind::Mismatch),
            (r#"{"a": 1, "x": [1,]}"#, ErrorKind::InvalidData),
            (r#"{"a": 1, "x": {"y": 1]}"#, ErrorKind::InvalidData),
            (r#"{"a": 1, "x": [tr"#, ErrorKind::UnexpectedEnd),
        ] {
            assert_eq!(kept(&tree, format, json).unwrap_err().kind(), kind, "{json}");
        }
    }
}

#[test]
fn the_branch_that_drops_least_is_taken() {
    let union = schema(
        r#"[{"type": "record", "name": "A", "fields": [{"name": "a", "type": "int"}]},
            {"type": "record", "name": "B", "fields": [{"name": "a", "type": "int"}, {"name": "b", "type": "A"}]},
            {"type": "record", "name": "C", "fields": [{"name": "c", "type": "int"}]}]"#,
    );
    for (json, expected) in [
        (r#"{"a": 1}"#, r#"{"A":{"a":1}}"#),
        (r#"{"x": 0, "a": 1}"#, r#"{"A":{"a":1}}"#),
        (r#"{"a": 1, "b": {"a": 2, "x": 0, "y": 0}}"#, r#"{"B":{"a":1,"b":{"a":2}}}"#),
    ] {
        assert_eq!(kept(&union, Format::Plain, json).unwrap(), expected);
    }
    let error = kept(&union, Format::Plain, r#"{"a": 1, "c": 2}"#).unwrap_err();
    assert!(error.message().contains("ambiguous"), "{error}");
}
