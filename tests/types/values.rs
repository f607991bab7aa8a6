//! `Value` to and from Rust types, and Debezium's `VariableScaleDecimal` as a dynamic value.

use std::fmt::Debug;
use std::time::{Duration, SystemTime};

use avro_serde::schema::{LogicalType, TimeUnit};
use avro_serde::{
    AvroSchema, Decoder, Encoder, Schema, Value, from_slice, from_value, json, to_value, to_vec,
};
use pretty_assertions::assert_eq;
use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use crate::check::{decimal, fails, logical, parse, read};

#[track_caller]
fn converts<T>(typed: T, text: &str)
where
    T: TryInto<Value, Error: Debug> + TryFrom<Value, Error: Debug> + Clone + Debug + PartialEq,
    T: AvroSchema,
{
    let value: Value = typed.clone().try_into().unwrap();
    assert_eq!(value, text);
    assert!(to_vec(&value, Schema::of::<T>().unwrap()).is_ok());
    assert_eq!(T::try_from(value).unwrap(), typed);
    assert_eq!(T::try_from(Value::from(text)).unwrap(), typed);
    assert!(T::try_from(Value::Double(1.0)).is_err());
}

#[test]
fn library_types_convert_both_ways() {
    macro_rules! parsed {
        ($($text:literal: $($type:ty),+;)*) => {$($(converts($text.parse::<$type>().unwrap(), $text);)+)*};
    }
    parsed! {
        "1969-12-31T23:59:59.999999999Z": chrono::DateTime<chrono::Utc>, jiff::Timestamp;
        "2500-01-01T00:00:00.000001": chrono::NaiveDateTime, jiff::civil::DateTime;
        "1500-02-03": chrono::NaiveDate, jiff::civil::Date;
        "01:02:03.000000004": chrono::NaiveTime, jiff::civil::Time;
        "-12.50": Decimal, bigdecimal::BigDecimal;
        "00112233-4455-6677-8899-aabbccddeeff": uuid::Uuid;
    }
    converts(SystemTime::UNIX_EPOCH - Duration::from_millis(1), "1969-12-31T23:59:59.999Z");
    converts(time::OffsetDateTime::UNIX_EPOCH, "1970-01-01T00:00:00Z");
    converts(time::Time::MIDNIGHT, "00:00:00");
    let term = avro_serde::Duration { months: 1, days: 2, millis: 3 };
    assert_eq!(avro_serde::Duration::try_from(Value::from(term)).unwrap(), term);
}

#[test]
fn a_conversion_that_would_round_or_reinterpret_is_refused() {
    let local = Value::Temporal(LogicalType::LocalTimestamp(TimeUnit::Millis), 1);
    fails(SystemTime::try_from(&local), "the value is a local-timestamp-millis");
    fails(SystemTime::try_from(Value::Long(1)), "the value is 1");
    fails(SystemTime::try_from(Value::from("1970-01-01T00:00:00.0000000001Z")), "too precise");
    fails(Decimal::try_from(read::<Value>(decimal(40, 30), &[2, 1]).unwrap()), "does not fit");
    fails(
        chrono::NaiveDate::try_from(Value::Temporal(LogicalType::Date, i64::MAX)),
        "does not fit",
    );
    let late: jiff::Timestamp = "2500-01-01T00:00:00.000000001Z".parse().unwrap();
    fails(Value::try_from(late), "out of range");
    fails(
        Value::try_from(json!({"a": [u64::MAX]})),
        r#"["a"][0]: 18446744073709551615 fits neither"#,
    );
}

#[test]
fn to_value_and_from_value_resolve_and_convert() {
    types! {
        struct Sale {
            #[serde(alias = "when")]
            at: SystemTime,
            price: Decimal,
            #[avro(default = "web")]
            #[serde(skip_serializing)]
            channel: String,
        }
    }
    let old = parse(record!("Sale", when: (logical("timestamp-millis")), price: (decimal(4, 2))));
    let at = SystemTime::UNIX_EPOCH + Duration::from_millis(1);
    let sale = Sale { at, price: Decimal::new(15, 1), channel: "web".into() };
    let mut value = to_value(&sale, &old).unwrap();
    assert_eq!(value.to_string(), r#"{"when":"1970-01-01T00:00:00.001Z","price":"1.50"}"#);
    assert_eq!(from_value::<Sale>(&value, &old).unwrap(), sale);

    let json = Json::from(&value);
    assert_eq!(to_value(&json, &old).unwrap(), value);
    assert_eq!(Encoder::new(&old).to_value(&json).unwrap(), value);
    let decoder = Decoder::new(&old, Schema::of::<Sale>().unwrap()).unwrap();
    assert_eq!(decoder.decode_value::<Value>(&value).unwrap()["channel"], "web");

    value["price"] = Decimal::new(1, 3).into();
    assert_eq!(
        from_value::<Sale>(&value, &old).unwrap_err().to_string(),
        "Sale.price: 0.001 cannot be given 2 places without rounding"
    );
    assert_eq!(from_value::<u8>(&300.into(), &parse("int")).unwrap_err().offset(), None);
}

#[test]
fn a_variable_scale_decimal_is_a_decimal_in_values_and_plain_json() {
    let record = record!("io.debezium.data.VariableScaleDecimal", scale: "int", value: "bytes");
    for (schema, branch) in [
        (record.clone(), &[][..]),
        (json!(["null", record]), &[2]),
        (json!(["boolean", record!("Other", n: "int"), record]), &[4]),
    ] {
        let (schema, datum) = (parse(schema), [branch, &[2, 4, 0x04, 0xd2]].concat());
        let value: Value = from_slice(&datum, &schema).unwrap();
        assert_eq!(value.to_string(), r#""123.4""#);
        assert_eq!(Decimal::try_from(&value).unwrap(), Decimal::new(1234, 1));
        assert_eq!(from_slice::<Json>(&datum, &schema).unwrap(), "123.4");
        assert_eq!(json::to_plain_string(&value, &schema).unwrap(), r#""123.4""#);
        assert_eq!(to_vec(&value, &schema).unwrap(), datum);
        assert_eq!(to_vec(&Value::from(Decimal::new(1234, 1)), &schema).unwrap(), datum);
        assert_eq!(to_vec(&json!("123.4"), &schema).unwrap(), datum);
        for text in [r#""123.4""#, "123.4", r#"{"scale": 1, "value": "\u0004Ò"}"#] {
            assert_eq!(json::from_plain_str::<Value>(text, &schema).unwrap(), value);
        }
    }
    let (schema, padded) = (parse(record), [3, 4, 0, 7]);
    let value: Value = from_slice(&padded, &schema).unwrap();
    assert_eq!(from_slice::<String>(&padded, &schema).unwrap(), "7e2");
    assert_eq!(to_vec(&value, &schema).unwrap(), padded);
    assert_eq!(json::to_string(&value, &schema).unwrap(), r#"{"scale":-2,"value":"\u0000\u0007"}"#);
    assert_eq!(json::from_plain_str::<Value>(r#""7e2""#, &schema).unwrap(), value);
}
