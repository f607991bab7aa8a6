//! Times, decimals and UUIDs skip their text, and must come out as they would through it.

#![cfg(all(feature = "derive", feature = "chrono", feature = "jiff"))]
#![cfg(all(feature = "uuid", feature = "rust_decimal", feature = "bigdecimal"))]

#[path = "common/mod.rs"]
mod common;

use std::fmt::Debug;

use avro_serde::{AvroSchema, Decoder, Encoder, Schema, extend_vec, from_slice};
use common::{bytes, schema};
use integer_encoding::VarInt;
use pretty_assertions::assert_eq;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(AvroSchema, Deserialize)]
struct Adapted(#[serde(with = "avro_serde::direct")] Uuid);

#[test]
fn any_byte_at_any_place_of_a_uuid_is_read_as_the_uuid_crate_reads_it() {
    let schema = Schema::of::<Adapted>().unwrap();
    for (place, byte) in (1..=36).flat_map(|place| (0..=u8::MAX).map(move |byte| (place, byte))) {
        let mut datum = *b"\x4801234567-89ab-cdef-ABCD-EF0f1e2d3c4b";
        datum[place] = byte;
        let expected = Uuid::try_parse_ascii(&datum[1..]).ok();
        assert_eq!(
            from_slice::<Adapted>(&datum, schema).ok().map(|id| id.0),
            expected,
            "{datum:?}"
        );
        assert_eq!(from_slice::<Uuid>(&datum, schema).ok(), expected, "{datum:?}");
    }
}

/// Reads each of `datums` under each of `types` as a `T`, and writes it under all of them.
fn agrees_with_text<T: Serialize + DeserializeOwned + Debug>(types: &[String], datums: &[Vec<u8>]) {
    let schemas: Vec<_> = types.iter().map(|json| schema(json)).collect();
    let mut accepted = 0;
    for writer in &schemas {
        let decoder = Decoder::new(writer, writer).unwrap();
        for datum in datums {
            let text = decoder.decode::<String>(datum).ok();
            let expected = text.and_then(|text| serde_json::from_value::<T>(text.into()).ok());
            let read = decoder.decode::<T>(datum).ok();
            assert_eq!(format!("{read:?}"), format!("{expected:?}"), "{writer} {datum:02x?}");
            let Some(value) = read else { continue };
            accepted += 1;
            let text = serde_json::to_value(&value).unwrap();
            for encoder in schemas.iter().map(Encoder::new) {
                assert_eq!(encoder.encode(&value).ok(), encoder.encode(&text).ok(), "{text}");
            }
        }
    }
    assert!(accepted > 20, "only {accepted} were read as {}", std::any::type_name::<T>());
}

#[test]
fn times_agree_with_their_text() {
    let logical = |base, name: &str| format!(r#"{{"type": "{base}", "logicalType": "{name}"}}"#);
    let mut types = vec![logical("int", "date"), logical("int", "time-millis")];
    types.push(logical("long", "time-micros"));
    for unit in ["millis", "micros", "nanos"] {
        types.push(logical("long", &format!("timestamp-{unit}")));
        types.push(logical("long", &format!("local-timestamp-{unit}")));
    }
    let mut random = fastrand::Rng::with_seed(1);
    let ticks = (0..64).flat_map(|shift| [i64::MAX >> shift, random.i64(..) >> shift]);
    let datums: Vec<_> = ticks.map(VarInt::encode_var_vec).collect();
    agrees_with_text::<chrono::DateTime<chrono::Utc>>(&types, &datums);
    agrees_with_text::<chrono::DateTime<chrono::FixedOffset>>(&types, &datums);
    agrees_with_text::<chrono::NaiveDateTime>(&types, &datums);
    agrees_with_text::<chrono::NaiveDate>(&types, &datums);
    agrees_with_text::<chrono::NaiveTime>(&types, &datums);
    agrees_with_text::<jiff::Timestamp>(&types, &datums);
    agrees_with_text::<jiff::civil::DateTime>(&types, &datums);
    agrees_with_text::<jiff::civil::Date>(&types, &datums);
    agrees_with_text::<jiff::civil::Time>(&types, &datums);
}

#[test]
fn decimals_agree_with_their_text() {
    let types = [(5, 0), (12, 2), (28, 10), (60, 28)].map(|(precision, scale)| {
        format!(
            r#"{{"type": "bytes", "logicalType": "decimal", "precision": {precision}, "scale": {scale}}}"#
        )
    });
    let mut random = fastrand::Rng::with_seed(2);
    let mut datum =
        |size: u8| [vec![2 * size], (0..size).map(|_| random.u8(..)).collect()].concat();
    let datums: Vec<_> = (0..100).map(|index| datum(index % 20)).collect();
    agrees_with_text::<bigdecimal::BigDecimal>(&types, &datums);
    // Through text, `rust_decimal` would round what has more than 96 bits.
    let small: Vec<_> = datums.into_iter().filter(|datum| datum.len() <= 13).collect();
    agrees_with_text::<rust_decimal::Decimal>(&types, &small);
}

#[test]
fn no_text_is_made_in_a_field_an_option_or_a_newtype() {
    #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
    struct Day(chrono::NaiveDate);

    #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
    struct Payment {
        at: Option<jiff::Timestamp>,
        due: Day,
        #[avro(decimal(precision = 6, scale = 2))]
        amount: rust_decimal::Decimal,
    }

    let (schema, datum) = (Schema::of::<Payment>().unwrap(), bytes("02 d00f  04  04 04d2"));
    let payment = Payment {
        at: jiff::Timestamp::from_millisecond(1).ok(),
        due: Day("1970-01-03".parse().unwrap()),
        amount: "12.34".parse().unwrap(),
    };
    let mut buffer = Vec::with_capacity(64);
    let mut both_ways = || {
        buffer.clear();
        extend_vec(&mut buffer, &payment, schema).unwrap();
        assert!(buffer == datum && from_slice::<Payment>(&datum, schema).unwrap() == payment);
    };
    both_ways();
    assert_eq!(allocation_counter::measure(both_ways).count_total, 0);
}
