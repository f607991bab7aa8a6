//! Rust types, with and without a derived schema.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use avro_serde::json::{self, Format, FromJson, ToJson};
use avro_serde::{AvroSchema, Decoder, ErrorKind, Schema};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::common::record;

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Order {
    placed: SystemTime,
    total: i128,
    digest: [u8; 2],
    counts: BTreeMap<u32, (bool, Vec<u8>)>,
    status: Status,
    steps: Vec<Option<Step>>,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Status {
    Open,
    Paid,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
enum Step {
    Packed,
    Note(String),
    Sent { kg: f32 },
}

fn order() -> Order {
    Order {
        placed: SystemTime::UNIX_EPOCH + Duration::from_secs(60),
        total: 65,
        digest: *b"ok",
        counts: [(7, (true, b"x".to_vec()))].into(),
        status: Status::Paid,
        steps: vec![
            None,
            Some(Step::Packed),
            Some(Step::Note("a".into())),
            Some(Step::Sent { kg: 0.1 }),
        ],
    }
}

#[test]
fn the_json_follows_the_schema_and_not_the_shape_of_the_rust_type() {
    let derived = Schema::of::<Order>().unwrap();
    for schema in [derived, &derived.to_string().parse().unwrap()] {
        let text = json::to_string(&order(), schema).unwrap();
        assert_eq!(
            text,
            r#"{"placed":60000000,"total":"A","digest":"ok","counts":{"7":{"field_0":true,"field_1":"x"}},"status":"paid","steps":[null,{"Step_Packed":{}},{"string":"a"},{"Step_Sent":{"kg":0.1}}]}"#
        );
        assert_eq!(json::from_str::<Order>(&text, schema).unwrap(), order());

        let text = json::to_plain_string(&order(), schema).unwrap();
        assert_eq!(
            text,
            r#"{"placed":"1970-01-01T00:01:00Z","total":"65","digest":"ok","counts":{"7":{"field_0":true,"field_1":"x"}},"status":"paid","steps":[null,{},"a",{"kg":0.1}]}"#
        );
        assert_eq!(json::from_plain_str::<Order>(&text, schema).unwrap(), order());
    }
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Meter {
    #[serde(alias = "count")]
    ticks: u32,
    #[avro(default = "kWh")]
    unit: String,
}

fn old_meter() -> Schema {
    record(
        "Meter",
        r#"{"name": "note", "type": ["null", "string"]}, {"name": "count", "type": "int"}"#,
    )
}

#[test]
fn json_of_an_old_schema_is_resolved_into_the_type() {
    let expected = Meter { ticks: 3, unit: "kWh".into() };
    let text = r#"{"count": 3, "note": {"string": "x"}}"#;
    assert_eq!(json::from_str::<Meter>(text, &old_meter()).unwrap(), expected);
    assert_eq!(json::from_plain_str::<Meter>(r#"{"count": 3}"#, &old_meter()).unwrap(), expected);
}

#[test]
fn a_value_that_the_type_refuses_has_a_path_and_no_offset() {
    let error = json::from_plain_str::<Meter>(r#"{"count": -3}"#, &old_meter()).unwrap_err();
    assert_eq!(
        (error.kind(), error.path(), error.offset()),
        (ErrorKind::InvalidValue, "Meter.ticks", None)
    );
}

#[test]
fn a_type_with_no_schema_is_matched_by_name() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Reading {
        count: i16,
        note: Option<String>,
    }
    let (schema, reading) = (old_meter(), Reading { count: 3, note: Some("x".into()) });
    let text = ToJson::new(&schema, Format::Avro).serialize(&reading).unwrap();
    assert_eq!(text, r#"{"note":{"string":"x"},"count":3}"#);
    let decoder = Decoder::new(&schema, &schema).unwrap();
    let read: Reading = FromJson::new(&schema, Format::Avro).deserialize(&text, &decoder).unwrap();
    assert_eq!(read, reading);
}
