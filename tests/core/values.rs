use avro_serde::schema::{LogicalType, TimeUnit};
use avro_serde::{AvroSchema, Decoder, Schema, Value, from_slice, to_vec};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};

#[test]
fn a_value_keeps_the_branch_the_map_order_and_the_bits_of_a_float() {
    let repeats =
        Schema::parse_lenient(r#"["null", "int", {"type": "int", "logicalType": "date"}, "int"]"#)
            .unwrap();
    for (schema, datum) in [
        (schema(r#"["int", "long"]"#), "02 02"),
        (repeats, "06 02"),
        (schema(r#"{"type": "map", "values": "int"}"#), "06 0262 02 0261 04 0262 06 00"),
        (schema(r#""float""#), "0100c0ff"),
        (schema(r#"{"type": "bytes", "logicalType": "decimal", "precision": 2}"#), "06 000001"),
    ] {
        let value: Value = from_slice(&bytes(datum), &schema).unwrap();
        assert_eq!(to_vec(&value, &schema).unwrap(), bytes(datum), "{schema}");
    }
}

#[test]
fn a_logical_value_is_converted_or_refused_under_another_schema() {
    let long =
        |logical: &str| schema(&format!(r#"{{"type": "long", "logicalType": "{logical}"}}"#));
    let value: Value = from_slice(&[2], &long("timestamp-millis")).unwrap();
    assert_eq!(value, Value::Temporal(LogicalType::Timestamp(TimeUnit::Millis), 1));
    assert_eq!(value.logical_text().unwrap(), "1970-01-01T00:00:00.001Z");
    assert_eq!(to_vec(&value, &long("timestamp-micros")).unwrap(), bytes("d0 0f"));
    assert!(to_vec(&value, &long("local-timestamp-millis")).is_err());
}

#[test]
fn accessors_and_indexes_look_through_unions() {
    let post = record(
        "Post",
        r#"{"name": "meta", "type": ["int", {"type": "map", "values": {"type": "array", "items": ["string", "double"]}}]}"#,
    );
    let mut value: Value = from_slice(&bytes("02 02 06612f62 02 00 0278 00 00"), &post).unwrap();
    assert_eq!(value["meta"]["a/b"][0], "x");
    assert_eq!(value.pointer("/meta/a~1b/0").and_then(Value::as_str), Some("x"));
    assert!(
        value["meta"].is_map()
            && value["nothing"][3]["here"].is_null()
            && value.get("nothing").is_none()
    );
    value["meta"]["a/b"][0] = 0.5.into();
    assert_eq!(
        to_vec(&value, &post).unwrap(),
        bytes("02 02 06612f62 02 02 000000000000e03f 00 00")
    );
}

#[test]
fn a_value_is_plain_data_to_other_formats() {
    let json = serde_json::json!({"a": [1, 2.5, null, "x", true]});
    let value: Value = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(value["a"][0], 1);
    assert_eq!(serde_json::to_value(&value).unwrap(), json);
}

#[test]
fn a_derived_reader_gives_a_value_of_its_schema() {
    #[derive(AvroSchema, serde::Deserialize)]
    #[allow(dead_code, reason = "only the schema is used")]
    struct Item {
        #[serde(skip_deserializing)]
        written_only: i32,
        extra: Value,
    }
    let writer = record(
        "Item",
        r#"{"name": "extra", "type": ["int", "string"]}, {"name": "written_only", "type": "int"}"#,
    );
    let value: Value = Decoder::new(&writer, Schema::of::<Item>().unwrap())
        .unwrap()
        .decode(&bytes("02 0261 06"))
        .unwrap();
    assert_eq!(value.to_string(), r#"{"written_only":3,"extra":"a"}"#);
}
