//! The ways in which Kafka Connect, Debezium, Iceberg and Spark say what their values mean.

use avro_serde::container::{Reader, Writer, WriterBuilder};
use avro_serde::{AvroSchema, Decoder, Schema, Value, compatibility, json};
use bigdecimal::BigDecimal;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use pretty_assertions::assert_eq;
use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use crate::check::*;

types! {
    struct Millis(#[avro(logical = "timestamp-millis")] DateTime<Utc>);
    struct LocalMillis(#[avro(logical = "local-timestamp-millis")] NaiveDateTime);
    struct RawMillis(#[avro(logical = "timestamp-millis")] i64);
    struct Price(#[avro(decimal(precision = 12, scale = 2))] Decimal);
}

fn connect(base: &str, name: &str) -> Json {
    json!({"type": base, "connect.version": 1, "connect.name": name})
}

fn debezium(base: &str, name: &str) -> Json {
    connect(base, &format!("io.debezium.time.{name}"))
}

fn text(text: &str) -> Vec<u8> {
    [long(text.len() as i64), text.into()].concat()
}

fn of<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[test]
fn a_debezium_timestamp_is_read_in_the_unit_that_its_name_states() {
    let local: NaiveDateTime = of("2024-03-18T12:00:00");
    for (name, per_second) in
        [("Timestamp", 1_000), ("MicroTimestamp", 1_000_000), ("NanoTimestamp", 1_000_000_000)]
    {
        let (schema, ticks) = (debezium("long", name), 1_710_763_200 * per_second);
        let datum = long(ticks);
        assert_eq!(read::<NaiveDateTime>(schema.clone(), &datum).unwrap(), local);
        assert_eq!(read::<LocalMillis>(schema.clone(), &datum).unwrap().0, local);
        assert_eq!(read::<Millis>(schema.clone(), &datum).unwrap().0, local.and_utc());
        assert_eq!(read::<RawMillis>(schema.clone(), &datum).unwrap().0, 1_710_763_200_000);
        assert_eq!(read::<i64>(schema.clone(), &datum).unwrap(), ticks);
        assert_eq!(
            read::<Value>(schema.clone(), &datum).unwrap().to_string(),
            r#""2024-03-18T12:00:00""#
        );
        fails(read::<DateTime<Utc>>(schema.clone(), &datum), "local-timestamp");

        assert_eq!(write(&local, schema.clone()).unwrap(), datum);
        assert_eq!(write(&Millis(local.and_utc()), schema.clone()).unwrap(), datum);
        assert_eq!(write(&ticks, schema).unwrap(), datum);
    }
}

#[test]
fn connects_dates_and_times_are_logical_types() {
    for schema in [debezium("int", "Date"), connect("int", "org.apache.kafka.connect.data.Date")] {
        assert_eq!(read::<NaiveDate>(schema.clone(), &[4]).unwrap(), of("1970-01-03"));
        assert_eq!(read::<i32>(schema.clone(), &[4]).unwrap(), 2);
        fails(read::<RawMillis>(schema, &[4]), "date");
    }
    for (schema, ticks) in [
        (connect("int", "org.apache.kafka.connect.data.Time"), 1_500),
        (debezium("int", "Time"), 1_500),
        (debezium("long", "MicroTime"), 1_500_000),
        (debezium("long", "NanoTime"), 1_500_000_000),
    ] {
        let time: NaiveTime = of("00:00:01.5");
        assert_eq!(read::<NaiveTime>(schema.clone(), &long(ticks)).unwrap(), time);
        assert_eq!(write(&time, schema).unwrap(), long(ticks));
    }
    let instant = connect("long", "org.apache.kafka.connect.data.Timestamp");
    assert_eq!(
        read::<DateTime<Utc>>(instant, &long(1_000)).unwrap(),
        of::<DateTime<Utc>>("1970-01-01T00:00:01Z")
    );
}

#[test]
fn a_change_of_debeziums_unit_is_reported() {
    let (millis, micros) =
        (parse(debezium("long", "Timestamp")), parse(debezium("long", "MicroTimestamp")));
    let report = compatibility(&millis, &micros);
    assert_eq!((report.problems().len(), report.warnings().len()), (0, 1), "{report}");
    assert_eq!(Decoder::new(&millis, &micros).unwrap().decode::<i64>(&[2]).unwrap(), 1_000);
}

#[test]
fn debeziums_strings_are_read_as_calendar_types() {
    let (zoned, datum) =
        (debezium("string", "ZonedTimestamp"), text("2024-03-18T14:00:00.5+02:00"));
    let instant: DateTime<Utc> = of("2024-03-18T12:00:00.5Z");
    assert_eq!(read::<DateTime<Utc>>(zoned.clone(), &datum).unwrap(), instant);
    assert_eq!(
        read::<DateTime<FixedOffset>>(zoned.clone(), &datum).unwrap().to_rfc3339(),
        "2024-03-18T14:00:00.500+02:00"
    );
    assert_eq!(
        read::<std::time::SystemTime>(zoned.clone(), &datum).unwrap(),
        std::time::UNIX_EPOCH + std::time::Duration::from_millis(1_710_763_200_500)
    );
    assert_eq!(
        read::<time::OffsetDateTime>(zoned.clone(), &datum).unwrap().unix_timestamp(),
        1_710_763_200
    );
    assert_eq!(read::<RawMillis>(zoned.clone(), &datum).unwrap().0, 1_710_763_200_500);
    assert_eq!(read::<String>(zoned.clone(), &datum).unwrap(), "2024-03-18T14:00:00.5+02:00");
    fails(read::<NaiveDateTime>(zoned.clone(), &datum), "local-timestamp");
    fails(read::<DateTime<Utc>>(zoned, &text("infinity")), "\"infinity\" is not a timestamp");

    assert_eq!(
        read::<NaiveDate>(debezium("string", "IsoDate"), &text("2005-05-12Z")).unwrap(),
        of("2005-05-12")
    );
    assert_eq!(
        read::<NaiveTime>(debezium("string", "IsoTime"), &text("04:05:11Z")).unwrap(),
        of("04:05:11")
    );
    assert_eq!(
        read::<NaiveDateTime>(debezium("string", "IsoTimestamp"), &text("2005-05-12T04:05:11Z"))
            .unwrap(),
        of("2005-05-12T04:05:11")
    );
}

#[test]
fn a_variable_scale_decimal_is_a_decimal_and_still_a_struct() {
    types! {
        struct VariableScaleDecimal {
            scale: i32,
            value: Vec<u8>,
        }
    }
    let schema = record!("io.debezium.data.VariableScaleDecimal", scale: "int", value: "bytes");
    let datum = [2, 4, 0x04, 0xd2];
    assert_eq!(read::<Decimal>(schema.clone(), &datum).unwrap().to_string(), "123.4");
    assert_eq!(
        read::<BigDecimal>(schema.clone(), &[3, 4, 0x04, 0xd2]).unwrap(),
        of::<BigDecimal>("123400")
    );
    assert_eq!(read::<Price>(schema.clone(), &datum).unwrap().0.to_string(), "123.40");
    assert_eq!(
        read::<Option<Decimal>>(json!(["null", schema]), &[2, 2, 4, 0x04, 0xd2]).unwrap(),
        Some(of("123.4"))
    );
    assert_eq!(
        read::<VariableScaleDecimal>(schema.clone(), &datum).unwrap(),
        VariableScaleDecimal { scale: 1, value: vec![0x04, 0xd2] }
    );
    assert_eq!(write(&of::<Decimal>("123.4"), schema).unwrap(), datum);
}

#[test]
fn a_scale_that_avro_forbids_is_still_the_writers_scale() {
    let datum = [4, 0x04, 0xd2];
    let stated = |precision, scale| json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale});
    let name = json!({"connect.name": "org.apache.kafka.connect.data.Decimal"});
    let parameters = json!({"type": "bytes", "connect.parameters": {"scale": "-2"}});
    for schema in [
        stated(json!(64), json!(-2)),
        stated(json!("64"), json!("-2")),
        merged([stated(json!(64), json!(-2)), name.clone()]),
        merged([parameters.clone(), name.clone()]),
    ] {
        assert_eq!(read::<Price>(schema.clone(), &datum).unwrap().0.to_string(), "123400.00");
        assert_eq!(read::<Decimal>(schema.clone(), &datum).unwrap().to_string(), "123400");
        assert_eq!(read::<Vec<u8>>(schema.clone(), &datum).unwrap(), [0x04, 0xd2]);
        assert_eq!(write(&Price(of("123400")), schema.clone()).unwrap(), datum);
        fails(write(&Price(of("12.34")), schema), "without rounding");
    }
    assert_eq!(
        read::<Decimal>(stated(json!(4), json!(6)), &datum).unwrap().to_string(),
        "0.001234"
    );
    fails(read::<Price>(stated(json!(4), json!(6)), &datum), "without rounding");

    let connect = parse(merged([parameters, name]));
    let value: Value = avro_serde::from_slice(&datum, &connect).unwrap();
    assert_eq!(json::to_plain_string(&value, &connect).unwrap(), r#""1234e2""#);
    assert_eq!(json::from_plain_str::<Value>("123400", &connect).unwrap(), value);
}

#[test]
fn a_unit_on_the_wrong_base_is_still_the_writers_unit() {
    types! {
        struct Clock(#[avro(logical = "time-micros")] i64);
    }
    let millis_on_long = json!({"type": "long", "logicalType": "time-millis"});
    assert_eq!(read::<Clock>(millis_on_long.clone(), &[2]).unwrap().0, 1_000);
    assert_eq!(write(&Clock(1_000), millis_on_long).unwrap(), [2]);
}

fn iceberg(is_utc: bool) -> Json {
    json!({"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": is_utc})
}

#[test]
fn iceberg_marks_a_local_timestamp() {
    let local: NaiveDateTime = of("1970-01-01T00:00:00.000001");
    assert_eq!(read::<NaiveDateTime>(iceberg(false), &[2]).unwrap(), local);
    assert_eq!(write(&local, iceberg(false)).unwrap(), [2]);
    fails(read::<DateTime<Utc>>(iceberg(false), &[2]), "local-timestamp-micros");
    fails(write(&local.and_utc(), iceberg(false)), "local-timestamp-micros");
    assert_eq!(read::<DateTime<Utc>>(iceberg(true), &[2]).unwrap(), local.and_utc());
    fails(read::<NaiveDateTime>(iceberg(true), &[2]), "timestamp-micros");
}

#[test]
fn a_type_that_carries_icebergs_mark_reads_its_own_data() {
    types! {
        struct Marked(#[avro(type_attr("adjust-to-utc" = false))] DateTime<Utc>);
        struct FromText(#[avro(schema = r#"{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": false}"#)] DateTime<Utc>);
    }
    let instant = of("1970-01-01T00:00:00.000001Z");
    derives::<Marked>(iceberg(false));
    assert_eq!(read::<Marked>(iceberg(false), &[2]).unwrap().0, instant);
    assert_eq!(read::<FromText>(iceberg(false), &[2]).unwrap().0, instant);
    assert_eq!(write(&Marked(instant), iceberg(false)).unwrap(), [2]);
}

fn legacy(schema: &Schema) -> Writer<Vec<u8>> {
    let builder = WriterBuilder::new(schema).metadata("org.apache.spark.version", "3.5.0");
    builder.metadata("org.apache.spark.legacyDateTime", "").build(Vec::new()).unwrap()
}

fn from_legacy<T: AvroSchema + serde::de::DeserializeOwned>(
    ty: &str,
    ticks: i64,
) -> avro_serde::Result<T> {
    let mut file = legacy(&parse(logical(ty)));
    file.append_datum(&long(ticks)).unwrap();
    Reader::from_slice(&file.finish().unwrap()).unwrap().records().next().unwrap()
}

#[test]
fn sparks_legacy_dates_are_julian() {
    // The days of the last Julian date, the first Gregorian one, and two more, as Java counts them.
    for (days, date) in [
        (-141_428, "1582-10-04"),
        (-141_427, "1582-10-15"),
        (-719_164, "0001-01-01"),
        (-354_280, "1000-01-01"),
        (19_000, "2022-01-08"),
    ] {
        assert_eq!(from_legacy::<NaiveDate>("date", days).unwrap(), of(date));
        assert_eq!(from_legacy::<time::Date>("date", days).unwrap().to_string(), date);
        assert_eq!(from_legacy::<Value>("date", days).unwrap().to_string(), format!("\"{date}\""));
        assert_eq!(from_legacy::<i64>("date", days).unwrap(), days);

        let mut file = legacy(Schema::of::<NaiveDate>().unwrap());
        file.append(&of::<NaiveDate>(date)).unwrap();
        let bytes = file.finish().unwrap();
        assert_eq!(Reader::from_slice(&bytes).unwrap().next_datum().unwrap().unwrap(), long(days));
    }
    fails(from_legacy::<NaiveDate>("date", -354_221), "1000-02-29");
    fails(
        legacy(Schema::of::<NaiveDate>().unwrap()).append(&of::<NaiveDate>("1582-10-10")),
        "does not exist",
    );
}

#[cfg(feature = "shortcut_switch")]
#[test]
fn a_legacy_date_is_converted_as_a_tuple_and_as_json() {
    let date = time::Date::from_ordinal_date(1000, 1).unwrap();
    let mut file = legacy(Schema::of::<time::Date>().unwrap());
    avro_serde::without_shortcuts(|| file.append(&date)).unwrap();
    let bytes = file.finish().unwrap();
    let mut file = Reader::from_slice(&bytes).unwrap();
    assert_eq!(file.next_datum().unwrap().unwrap(), long(-354_280));

    let (mut text, mut datum) = (Vec::new(), Vec::new());
    let (schema, plain) = (file.schema(), json::Format::Plain);
    json::ToJson::new(schema, plain).transcode(&long(-354_280), &mut text).unwrap();
    assert_eq!(text, br#""1000-01-01""#);
    json::FromJson::new(schema, plain).transcode(r#""1000-01-01""#, &mut datum).unwrap();
    assert_eq!(datum, long(-354_280));
}

#[test]
fn sparks_legacy_timestamps_are_refused_before_1900() {
    let first = -2_208_988_800_000;
    assert_eq!(
        from_legacy::<DateTime<Utc>>("timestamp-millis", first).unwrap(),
        of::<DateTime<Utc>>("1900-01-01T00:00:00Z")
    );
    fails(from_legacy::<DateTime<Utc>>("timestamp-millis", first - 1), "legacy calendar");
    assert_eq!(from_legacy::<i64>("timestamp-millis", first - 1).unwrap(), first - 1);
    assert_eq!(
        from_legacy::<NaiveDateTime>("local-timestamp-millis", first - 1_000).unwrap(),
        of("1899-12-31T23:59:59")
    );
}

#[test]
fn a_legacy_file_copied_by_value_keeps_its_dates() {
    let mut file = legacy(&parse(logical("date")));
    file.append_datum(&long(-719_164)).unwrap();
    let bytes = file.finish().unwrap();
    let mut old = Reader::from_slice(&bytes).unwrap();
    let mut new = Writer::new(Vec::new(), old.schema()).unwrap();
    new.append(&old.values().next().unwrap().unwrap()).unwrap();
    let bytes = new.finish().unwrap();
    assert_eq!(Reader::from_slice(&bytes).unwrap().next_record::<i32>().unwrap(), Some(-719_162));
}
