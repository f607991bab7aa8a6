//! Reads each Avro type into each Rust type. A refusal must name a fix, and every fix must work.

use std::collections::HashMap;
use std::time::SystemTime;

use avro_serde::{AvroSchema, Decoder, ErrorKind, Fixed, Result, Schema, Value, from_slice};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use pretty_assertions::assert_eq;
use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::check::{array, decimal, fixed, logical, map, merged, parse, read, symbols};

type Read = fn(&Schema, &[u8]) -> Result<()>;

fn derived<T: AvroSchema + DeserializeOwned>(writer: &Schema, datum: &[u8]) -> Result<()> {
    from_slice::<T>(datum, writer).map(drop)
}

fn by_hints<T: DeserializeOwned>(writer: &Schema, datum: &[u8]) -> Result<()> {
    Decoder::new(writer, writer)?.decode::<T>(datum).map(drop)
}

types! {
    struct Point { x: i32 }
    enum Suit { Hearts }
    enum Either { Int(i32), Text(String) }
}

/// Each Rust type by the name that messages give it, and the two ways to read it.
fn rust_types() -> Vec<(String, [Read; 2])> {
    macro_rules! named {
        ($($type:ty),*; $($phrase:literal: $described:ty),*) => {
            vec![
                $((stringify!($type).replace(' ', ""), [derived::<$type> as Read, by_hints::<$type>]),)*
                $(($phrase.to_owned(), [derived::<$described> as Read, by_hints::<$described>]),)*
            ]
        };
    }
    named![
        (), bool, u8, i32, u32, i64, u64, i128, f32, f64, char, String, Vec<u8>,
        serde_bytes::ByteBuf, [u8; 2], [u8; 16], avro_serde::Fixed<40>, Fixed<3>, Vec<i64>,
        Vec<String>, HashMap<String, i64>, HashMap<String, String>, Option<i64>, Option<bool>,
        (i32, i32), SystemTime, std::time::Duration, chrono::DateTime<Utc>, chrono::NaiveDateTime,
        chrono::NaiveDate, chrono::NaiveTime, jiff::Timestamp, jiff::civil::DateTime,
        jiff::civil::Date, jiff::civil::Time, time::OffsetDateTime, time::PrimitiveDateTime,
        time::Date, time::Time, uuid::Uuid, rust_decimal::Decimal, bigdecimal::BigDecimal,
        avro_serde::Duration, avro_serde::Value, serde_json::Value;
        "Option": Option<Value>, "Vec": Vec<Value>, "HashMap": HashMap<String, Value>,
        "a struct or a map": HashMap<String, Value>, "a struct with its fields": Point,
        "an enum with its symbols": Suit, "an enum with a variant for each branch": Either
    ]
}

fn debezium(base: &str, name: &str) -> Json {
    json!({"type": base, "connect.name": format!("io.debezium.time.{name}")})
}

fn avro_types() -> Vec<(Json, Vec<u8>)> {
    let text = |text: &str| [&[2 * text.len() as u8], text.as_bytes()].concat();
    let on_fixed = |size, annotation| merged([fixed("F", size), annotation]);
    let mut types = vec![
        (json!("null"), vec![]),
        (json!("boolean"), vec![1]),
        (json!("int"), vec![2]),
        (json!("long"), vec![2]),
        (json!("float"), vec![0; 4]),
        (json!("double"), vec![0; 8]),
        (json!("string"), text("a")),
        (json!("bytes"), text("a")),
        (fixed("F", 2), vec![0; 2]),
        (fixed("F", 16), vec![0; 16]),
        (fixed("F", 40), vec![0; 40]),
        (symbols("Suit", &["Hearts"]), vec![0]),
        (array("long"), vec![2, 2, 0]),
        (map("long"), vec![2, 2, b'k', 2, 0]),
        (record!("Point", x: "int"), vec![2]),
        (json!(["null", "long"]), vec![0]),
        (json!(["null", "long"]), vec![2, 2]),
        (json!(["int", "string"]), vec![0, 2]),
        (json!(["int", "string"]), vec![2, 2, b'a']),
        (logical("uuid"), text("00112233-4455-6677-8899-aabbccddeeff")),
        (on_fixed(16, json!({"logicalType": "uuid"})), vec![0; 16]),
        (on_fixed(12, json!({"logicalType": "duration"})), vec![0; 12]),
        (on_fixed(2, json!({"logicalType": "decimal", "precision": 4})), vec![0; 2]),
        (decimal(9, 2), vec![2, 1]),
        (decimal(40, 30), vec![2, 1]),
        (logical("big-decimal"), vec![6, 2, 1, 2]),
        (
            record!("io.debezium.data.VariableScaleDecimal", scale: "int", value: "bytes"),
            vec![2, 2, 1],
        ),
        (debezium("long", "MicroTimestamp"), vec![2]),
        (debezium("long", "NanoTime"), vec![2]),
        (debezium("string", "ZonedTimestamp"), text("2024-01-01T00:00:00Z")),
        (json!({"type": "long", "logicalType": "time-millis"}), vec![2]),
    ];
    let temporal =
        "date time-millis time-micros timestamp-millis timestamp-nanos local-timestamp-micros";
    types.extend(temporal.split(' ').map(|name| (logical(name), vec![2])));
    types
}

#[test]
fn every_refusal_names_types_that_work() {
    let (types, mut faults, mut refusals) = (rust_types(), Vec::new(), 0);
    for (schema, datum) in avro_types() {
        let writer = parse(schema);
        for (route, (name, reads)) in
            (0..2).flat_map(|route| types.iter().map(move |ty| (route, ty)))
        {
            let Err(error) = reads[route](&writer, &datum) else { continue };
            // Other errors are about the value, or about a field or an item within it.
            let is_about_a_part = error.path().contains(['.', '['])
                || writer.root().field(error.path()).is_some()
                || error.message().contains("has no field");
            if error.kind() != ErrorKind::Mismatch || is_about_a_part {
                continue;
            }
            refusals += 1;
            let Some((_, fixes)) = error.message().split_once("read it as ") else {
                faults.push(format!("{writer} as {name}: {error}"));
                continue;
            };
            let quoted = fixes.split('`').skip(1).step_by(2).map(|fix| fix.replace(' ', ""));
            // `Point` has the fields of only one of the records.
            let is_declared =
                |name: &String| !name.contains("fields") || writer.root().name() == Some("Point");
            let phrases = types.iter().map(|(name, _)| name.clone()).filter(is_declared);
            for fix in
                quoted.chain(phrases.filter(|name| name.contains(' ') && fixes.contains(name)))
            {
                let found = types.iter().find(|(name, _)| *name == fix);
                let result = found.map(|(_, reads)| reads[route](&writer, &datum));
                if !matches!(result, Some(Ok(()))) {
                    faults.push(format!("{writer} as {name}, then as {fix}: {result:?}"));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(refusals > 2_000, "{refusals}");
}

/// Checks that the refusal names the attribute, and that the type reads the datum with it.
macro_rules! fixed_by {
    ($type:ty, $writer:expr, $datum:expr, $named:literal, #[$attribute:meta] => $expected:literal) => {{
        types! { struct Fixed(#[$attribute] $type); }
        let message = read::<$type>($writer, $datum).unwrap_err().to_string();
        assert!(message.contains($named), "{message}");
        assert_eq!(read::<Fixed>($writer, $datum).unwrap().0.to_string(), $expected);
    }};
}

#[test]
fn a_refusal_names_the_attribute_that_keeps_the_type() {
    fixed_by!(NaiveDate, "int", &[2], r#"#[avro(logical = "date")]"#,
        #[avro(logical = "date")] => "1970-01-02");
    fixed_by!(NaiveTime, "int", &[2], r#"#[avro(logical = "time-millis")]"#,
        #[avro(logical = "time-millis")] => "00:00:00.001");
    fixed_by!(NaiveTime, "long", &[2], r#"#[avro(logical = "time-micros")]"#,
        #[avro(logical = "time-micros")] => "00:00:00.000001");
    for base in ["int", "long"] {
        fixed_by!(DateTime<Utc>, base, &[2], r#"#[avro(logical = "timestamp-millis")]"#,
            #[avro(logical = "timestamp-millis")] => "1970-01-01 00:00:00.001 UTC");
        fixed_by!(NaiveDateTime, base, &[2], r#"#[avro(logical = "local-timestamp-millis")]"#,
            #[avro(logical = "local-timestamp-millis")] => "1970-01-01 00:00:00.001");
    }
    fixed_by!(DateTime<Utc>, debezium("long", "MicroTimestamp"), &[2],
        r#"#[avro(logical = "timestamp-micros")]"#,
        #[avro(logical = "timestamp-micros")] => "1970-01-01 00:00:00.000001 UTC");
    let connect =
        json!({"type": "long", "connect.name": "org.apache.kafka.connect.data.Timestamp"});
    fixed_by!(NaiveDateTime, connect.clone(), &[2], r#"#[avro(logical = "local-timestamp-millis")]"#,
        #[avro(logical = "local-timestamp-millis")] => "1970-01-01 00:00:00.001");
    fixed_by!(Decimal, "bytes", &[2, 1], "#[avro(decimal(precision = .., scale = ..))]",
        #[avro(decimal(precision = 4, scale = 2))] => "0.01");
    fixed_by!(Decimal, fixed("F", 2), &[0, 1], "#[avro(decimal(precision = .., scale = ..), fixed = 2)]",
        #[avro(decimal(precision = 4, scale = 2), fixed = 2)] => "0.01");
}

#[test]
fn a_null_in_a_field_suggests_an_option() {
    let writer = record!("Point", x: ["null", "int"]);
    assert_eq!(
        read::<Point>(writer, &[0]).unwrap_err().to_string(),
        "Point.x: the writer has null, the reader needs int; wrap the type in an Option, or read it \
         as `Option<i32>` (at byte 1)"
    );
}

#[test]
fn a_refusal_within_a_collection_is_about_the_item() {
    let error = read::<Vec<String>>(array("long"), &[0]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "[]: the writer has long, the reader needs string; read it as `i64`"
    );
}
