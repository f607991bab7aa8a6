//! Accessors whose paths pass through arrays and maps.

use std::collections::BTreeMap;

use avro_serde::{Accessor, ErrorKind, Schema, Value};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::common::{bytes, record, schema};

fn cart() -> Schema {
    record(
        "Cart",
        r#"{"name": "lines", "type": {"type": "array", "items": ["null", {
            "type": "record", "name": "Line", "fields": [
                {"name": "sku", "type": "string"},
                {"name": "sizes", "type": {"type": "array", "items": "int"}},
                {"name": "count", "type": "int"}
            ]
        }]}},
        {"name": "tags", "type": ["null", {"type": "map", "values": "int"}]}"#,
    )
}

/// Three lines: `a` and a null in a block that states its size, and then `b`. The key `k` is repeated.
fn datum() -> Vec<u8> {
    bytes("0312 020261040204000a 00  02 020262000c 00  02 06 026b02 082e225d2a04 026b06 00")
}

#[test]
fn indexes_keys_and_every_item_are_selected() {
    for (path, expected) in [
        ("lines[0].sku", r#""a""#),
        ("lines[1].sku", "null"),
        ("lines[2].count", "6"),
        ("lines[3]", "null"),
        ("lines[0].sizes[1]", "2"),
        ("lines[*].sku", r#"["a",null,"b"]"#),
        ("lines[*].sizes[0]", "[1,null,null]"),
        ("lines[*].sizes[*]", "[[1,2],null,[]]"),
        (r#"tags["k"]"#, "3"),
        (r#"tags[".\"]*"]"#, "2"),
        (r#"tags["none"]"#, "null"),
        ("tags[*]", "[1,2,3]"),
    ] {
        let found: Value = Accessor::new(&cart(), path).unwrap().get(&datum()).unwrap();
        assert_eq!(found.to_string(), expected, "{path}");
    }
}

#[test]
fn selections_read_into_borrowed_sequences_maps_and_tuples() {
    let (datum, at) = (datum(), |path| Accessor::new(&cart(), path).unwrap());
    let (skus, tags) = (at("lines[*].sku"), at("tags[*]"));
    assert_eq!(skus.get::<Vec<Option<&str>>>(&datum).unwrap(), [Some("a"), None, Some("b")]);
    assert_eq!(tags.get::<BTreeMap<&str, i64>>(&datum).unwrap(), [("k", 3), (".\"]*", 2)].into());
    assert_eq!(tags.get::<Option<[u8; 3]>>(&datum).unwrap(), Some([1, 2, 3]));
    assert_eq!(tags.get::<Option<Vec<u8>>>(&[0, 0]).unwrap(), None);
    assert!(tags.get::<[u8; 2]>(&datum).is_err());
    let root = Accessor::new(&schema(r#"{"type": "array", "items": "null"}"#), "[*]").unwrap();
    assert_eq!(root.get::<Vec<()>>(&[6, 0]).unwrap().len(), 3);
}

#[test]
fn an_item_that_is_left_unread_or_refused_does_not_shift_the_next() {
    #[derive(Debug, PartialEq)]
    struct IfPair(Option<[i32; 2]>);
    impl<'de> Deserialize<'de> for IfPair {
        fn deserialize<D: serde::Deserializer<'de>>(data: D) -> Result<Self, D::Error> {
            Ok(Self(Deserialize::deserialize(data).ok()))
        }
    }
    let rows = schema(r#"{"type": "array", "items": {"type": "array", "items": "int"}}"#);
    let (pairs, datum) =
        (Accessor::new(&rows, "[*][*]").unwrap(), bytes("06 0602040600 020800 040a0c00 00"));
    assert_eq!(pairs.get::<Vec<IfPair>>(&datum).unwrap(), [None, None, Some([5, 6])].map(IfPair));
}

#[test]
fn a_cut_datum_is_an_error_unless_the_value_lies_before_the_cut() {
    let datum = datum();
    for (path, needed) in
        [("lines[0].sku", 5), ("lines[*].count", 18), (r#"tags["k"]"#, datum.len())]
    {
        let accessor = Accessor::new(&cart(), path).unwrap();
        for cut in 0..=datum.len() {
            let kind = accessor.get::<Value>(&datum[..cut]).err().map(|error| error.kind());
            assert_eq!(kind, (cut < needed).then_some(ErrorKind::UnexpectedEnd), "{path} at {cut}");
        }
    }
}

#[test]
fn a_reader_schema_gives_aliases_promotions_and_defaults() {
    let reader = record(
        "Cart",
        r#"{"name": "items", "aliases": ["lines"], "type": {"type": "array", "items": ["null", {
            "type": "record", "name": "Line", "fields": [
                {"name": "count", "type": "double"},
                {"name": "notes", "type": {"type": "array", "items": "string"}, "default": ["x", "y"]}
            ]
        }]}}"#,
    );
    let (datum, at) = (datum(), |path| Accessor::resolving(&cart(), &reader, path).unwrap());
    assert_eq!(at("items[2].count").get::<Value>(&datum).unwrap(), Value::Double(6.0));
    let notes = at("items[*].notes[1]");
    assert_eq!(notes.get::<Vec<Option<&str>>>(&datum).unwrap(), [Some("y"), None, Some("y")]);
}

#[test]
fn a_bad_path_says_what_is_wrong() {
    for (path, expected) in [
        ("lines.sku", "choose with `[0]`"),
        ("lines[-1]", "malformed at `[-1]`"),
        ("lines[0", "malformed at `[0`"),
        ("lines[0]sku", "malformed at `sku`"),
        ("tags[k]", "malformed at `[k]`"),
        ("tags[0]", "`[0]` needs an array"),
        ("lines[0].sku[*]", "does not fit the schema"),
        ("lines[0].Sku", r#"did you mean "sku"?"#),
    ] {
        let error = Accessor::new(&cart(), path).unwrap_err();
        assert!(error.message().contains(expected), "{path}: {error}");
    }
}
