//! What the generated cases and the fuzzers have found, each as the smallest case of its kind.

use avro_serde::{Decoder, Schema, Value};
use pretty_assertions::assert_eq;

use crate::checks::{self, Outcome};
use crate::common::schema;

#[test]
fn a_uuid_on_a_fixed_read_as_one_on_a_string_is_a_string_value() {
    let writer = schema(r#"{"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}"#);
    let reader = schema(r#"{"type": "string", "logicalType": "uuid"}"#);
    let read: Value = Decoder::new(&writer, &reader).unwrap().decode(&[0xab; 16]).unwrap();
    assert_eq!(read, Value::String("abababab-abab-abab-abab-abababababab".into()));
}

#[test]
fn odd_names_print_as_they_were_meant() {
    for name in ["int", "..a", "..a.b", "a.", "", ".", ".."] {
        let reference = if name == "int" { ".int" } else { name };
        let json = format!(
            r#"{{"type": "record", "name": "{name}", "aliases": ["..b", "c."], "fields": [
                {{"name": "next", "type": ["null", "{reference}"]}}
            ]}}"#
        );
        assert_eq!(checks::schema(json.as_bytes()), Outcome::Accepted, "{name}");
        let again = Schema::parse_lenient(&Schema::parse_lenient(&json).unwrap().to_string());
        let root = again.as_ref().unwrap().root();
        let next = root.field("next").unwrap().ty().branches().last().unwrap();
        assert_eq!(next.full_name(), root.full_name());
    }
}
