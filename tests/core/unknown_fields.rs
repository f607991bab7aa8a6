use avro_serde::{AvroSchema, Encoder, Schema, UnknownFields, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::common::{bytes, record};

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Order {
    #[avro(unknown_fields)]
    rest: UnknownFields,
    lines: Vec<Line>,
    id: i64,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Line {
    sku: String,
    #[avro(unknown_fields)]
    rest: UnknownFields,
}

fn writer(at: &str) -> Schema {
    let line = record(
        "Line",
        r#"{"name": "tags", "type": {"type": "array", "items": "int"}}, {"name": "sku", "type": "string"}"#,
    );
    record(
        "Order",
        &format!(
            r#"{{"name": "id", "type": "long"}}, {at} {{"name": "lines", "type": {{"type": "array", "items": {line}}}}}, {{"name": "note", "type": "string"}}"#
        ),
    )
}

const MILLIS: &str =
    r#"{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},"#;

/// With a padded varint, a block that states its size and invalid text, which re-encoding would not keep.
fn order() -> Order {
    from_slice(&bytes("02  8200  04 01020200 0261 00 0262 00  02ff"), &writer(MILLIS)).unwrap()
}

#[test]
fn unknown_fields_come_out_byte_for_byte_also_in_nested_records() {
    let mut order = order();
    assert_eq!(order.rest.names().collect::<Vec<_>>(), ["at", "note"]);
    order.id = 64;
    order.lines[0].sku.push('x');
    let expected = bytes("8001  8200  04 01020200 046178 00 0262 00  02ff");
    assert_eq!(to_vec(&order, &writer(MILLIS)).unwrap(), expected);
    assert_eq!(Encoder::new(&writer(MILLIS)).encode(&order).unwrap(), expected);
}

#[test]
fn a_schema_that_they_do_not_fit_is_an_error() {
    let error = |schema: &Schema| to_vec(&order(), schema).unwrap_err().to_string();
    assert_eq!(
        error(&writer("")),
        "Order.at: this unknown field was kept, and record Order has no place for it"
    );
    assert_eq!(
        error(&writer(&MILLIS.replace("millis", "micros"))),
        "Order.at: this unknown field was kept under another type than timestamp-micros on long"
    );
}

#[test]
fn cleared_fields_are_not_written_and_the_marked_field_is_in_no_schema() {
    let (mut line, own) = (order().lines.remove(0), Schema::of::<Line>().unwrap());
    assert_eq!(*own, record("Line", r#"{"name": "sku", "type": "string"}"#));
    assert!(to_vec(&line, own).is_err());
    line.rest.clear();
    assert_eq!(to_vec(&line, own).unwrap(), bytes("0261"));
}

#[test]
fn they_are_kept_beside_flattened_fields_and_in_tagged_variants() {
    #[derive(AvroSchema, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        line: Line,
    }
    #[derive(AvroSchema, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Line(Line),
    }
    let (writer, datum) = (
        record("Line", r#"{"name": "n", "type": "int"}, {"name": "sku", "type": "string"}"#),
        bytes("06 0261"),
    );
    assert_eq!(to_vec(&from_slice::<Flat>(&datum, &writer).unwrap(), &writer).unwrap(), datum);
    assert_eq!(to_vec(&from_slice::<Tagged>(&datum, &writer).unwrap(), &writer).unwrap(), datum);
}

#[test]
fn a_flattened_struct_keeps_the_unknown_fields_of_its_holder() {
    #[derive(AvroSchema, Serialize, Deserialize)]
    struct Common {
        #[avro(unknown_fields)]
        rest: UnknownFields,
    }
    #[derive(AvroSchema, Serialize, Deserialize)]
    struct Probe {
        #[serde(flatten)]
        common: Common,
        id: i32,
    }
    let writer =
        record("Probe", r#"{"name": "x", "type": "string"}, {"name": "id", "type": "int"}"#);
    let probe: Probe = from_slice(&bytes("0261 06"), &writer).unwrap();
    assert_eq!(to_vec(&probe, &writer).unwrap(), bytes("0261 06"));
}
