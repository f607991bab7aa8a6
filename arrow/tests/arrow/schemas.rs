use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, TimestampMillisecondArray};
use arrow_schema::{DataType, Field, IntervalUnit, Schema, TimeUnit};
use avro_serde_arrow::{BatchEncoder, BatchReader, from_arrow_schema, to_arrow_schema};
use pretty_assertions::assert_eq;

use crate::support::{record, schema};

#[test]
fn logical_types_map_to_their_counterparts() {
    use {DataType::*, TimeUnit::*};
    let cases = [
        (r#""int", "logicalType": "date""#, Date32),
        (r#""int", "logicalType": "time-millis""#, Time32(Millisecond)),
        (r#""long", "logicalType": "time-micros""#, Time64(Microsecond)),
        (r#""long", "connect.name": "io.debezium.time.NanoTime""#, Time64(Nanosecond)),
        (
            r#""long", "logicalType": "timestamp-nanos""#,
            Timestamp(Nanosecond, Some("+00:00".into())),
        ),
        (r#""long", "logicalType": "local-timestamp-millis""#, Timestamp(Millisecond, None)),
        (
            r#""long", "logicalType": "timestamp-micros", "adjust-to-utc": false"#,
            Timestamp(Microsecond, None),
        ),
        (r#""bytes", "logicalType": "decimal", "precision": 38, "scale": 2"#, Decimal128(38, 2)),
        (r#""bytes", "logicalType": "decimal", "precision": 39"#, Decimal256(39, 0)),
        (r#""bytes", "logicalType": "decimal", "precision": 77"#, Utf8),
        (r#""bytes", "logicalType": "big-decimal""#, Utf8),
        (r#""string", "logicalType": "uuid""#, FixedSizeBinary(16)),
        (
            r#""fixed", "name": "D", "size": 12, "logicalType": "duration""#,
            Interval(IntervalUnit::MonthDayNano),
        ),
    ];
    for (json, expected) in cases {
        let arrow = to_arrow_schema(&schema(&format!(r#"{{"type": {json}}}"#))).unwrap();
        assert_eq!(arrow.field(0).data_type(), &expected);
        let is_uuid = arrow.field(0).extension_type_name() == Some("arrow.uuid");
        assert_eq!(is_uuid, json.contains("uuid"));
    }
}

#[test]
fn names_docs_defaults_and_field_ids_survive_both_ways() {
    let original = schema(
        r#"{"type": "record", "name": "shop.Order", "doc": "An order", "fields": [
            {"name": "id", "type": ["long", "null"], "doc": "Its id", "default": 7, "field-id": 1},
            {"name": "tags", "type": {"type": "array", "items": "string", "element-id": 3}, "field-id": 2},
            {"name": "sizes", "type": {"type": "map", "values": "int", "key-id": 4, "value-id": 5}},
            {"name": "counts", "aliases": ["totals"], "type": {"type": "array", "logicalType": "map", "items": {
                "type": "record", "name": "k6_v7", "namespace": "", "fields": [
                    {"name": "key", "type": "int", "field-id": 6}, {"name": "value", "type": "long", "field-id": 7}
            ]}}},
            {"name": "state", "type": {"type": "enum", "name": "State", "doc": "Where it is", "symbols": ["A", "B"], "default": "A"}},
            {"name": "before", "type": ["int", "null", "State"]},
            {"name": "price", "type": {"type": "fixed", "name": "Money", "size": 8, "logicalType": "decimal", "precision": 10, "scale": 2}}
        ]}"#,
    );
    let for_spark = BatchReader::builder().enums_as_text(true).unions_as_structs(true);
    for options in [BatchReader::builder(), for_spark] {
        let arrow = options.arrow_schema(&original).unwrap();
        assert_eq!(arrow.field(0).metadata().get("PARQUET:field_id").unwrap(), "1");
        assert!(matches!(arrow.field(3).data_type(), DataType::Map(..)));
        let back = from_arrow_schema(&arrow).unwrap();
        assert_eq!(back, original);
        let field = |name| back.root().field(name).unwrap();
        let docs = [back.root().doc(), field("id").doc(), field("state").ty().doc()];
        assert_eq!(docs, [Some("An order"), Some("Its id"), Some("Where it is")]);
    }
}

#[test]
fn icebergs_timestamps_and_variants_return_as_iceberg_spells_them() {
    let original = record(&[
        ("local", r#"{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": false}"#),
        (
            "instant",
            r#"["null", {"type": "long", "logicalType": "timestamp-nanos", "adjust-to-utc": true}]"#,
        ),
        ("standard", r#"{"type": "long", "logicalType": "local-timestamp-micros"}"#),
        (
            "any",
            r#"{"type": "record", "name": "r4", "logicalType": "variant", "fields": [
                {"name": "metadata", "type": "bytes"}, {"name": "value", "type": "bytes"}
            ]}"#,
        ),
    ]);
    let back = from_arrow_schema(&to_arrow_schema(&original).unwrap()).unwrap();
    assert_eq!(back, original);
    let local = back.root().field("local").unwrap().ty();
    assert_eq!(local.attribute("logicalType"), Some(r#""timestamp-micros""#));
}

#[test]
fn a_timestamp_with_an_empty_zone_is_local() {
    let column = TimestampMillisecondArray::from(vec![1]).with_timezone("");
    let batch = RecordBatch::try_from_iter([("at", Arc::new(column) as ArrayRef)]).unwrap();
    let derived = from_arrow_schema(&batch.schema()).unwrap();
    let logical = derived.root().field("at").unwrap().ty().logical_type().unwrap();
    assert_eq!(logical.name(), "local-timestamp-millis");
    assert_eq!(BatchEncoder::new(&derived).encode(&batch).unwrap().value(0), [2]);
}

#[test]
fn any_column_names_give_a_valid_schema() {
    let inner = |ty| DataType::Struct(vec![Field::new("x", ty, false)].into());
    let arrow = Schema::new(vec![
        Field::new("unit price", DataType::UInt8, true),
        Field::new("unit_price", DataType::Decimal128(3, -2), false),
        Field::new("7", DataType::Null, true),
        Field::new("row", inner(DataType::Boolean), false),
    ]);
    let expected = record(&[
        ("unit_price_2", r#"["null", "int"], "default": null, "aliases": ["unit price"]"#),
        (
            "unit_price",
            r#"{"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 0}"#,
        ),
        ("_7", r#""null", "aliases": ["7"]"#),
        (
            "row",
            r#"{"type": "record", "name": "Row_2", "fields": [{"name": "x", "type": "boolean"}]}"#,
        ),
    ]);
    let expected = schema(&expected.to_string().replacen(r#""R""#, r#""Row""#, 1));
    assert_eq!(from_arrow_schema(&arrow).unwrap(), expected);
}
