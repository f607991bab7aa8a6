//! Both JSON forms, and the sort order.

use avro_serde::json::{Format, FromJson, ToJson};
use avro_serde::{Comparator, Schema, Value};
use num_bigint::BigInt;
use pretty_assertions::assert_eq;
use serde::de::IgnoredAny;

use super::{Outcome, assert_same, small_limits};
use crate::generate::{Datum, Model, Source, exact};
use crate::naive;

/// JSON is valid and reads back, damaged JSON gives only valid datums, and the order is total.
pub fn text(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    let schema = Model::generate(&mut source).schema();
    let choices = source.rest();
    let mut source = Source::new(choices);
    let Some(datum) = Datum::generate(schema.root(), &mut source) else {
        return Outcome::Abandoned;
    };
    for format in [Format::Avro, Format::Plain] {
        json(&schema, format, &datum, &mut source);
    }

    // Nearly the same choices give nearly the same datums, which differ late or not at all.
    let mut datums = vec![datum];
    for _ in 0..2 {
        let mut similar = choices[..choices.len().min(64)].to_vec();
        source.damage(&mut similar);
        similar.extend(choices.iter().skip(64));
        datums.extend(Datum::generate(schema.root(), &mut Source::new(&similar)));
    }
    order(&schema, &datums, &mut source);
    Outcome::Accepted
}

fn json(schema: &Schema, format: Format, datum: &Datum, source: &mut Source<'_>) {
    let print = |bytes: &[u8]| {
        let mut text = Vec::new();
        ToJson::new(schema, format).with_limits(small_limits()).transcode(bytes, &mut text).ok()?;
        serde_json::from_slice::<IgnoredAny>(&text).unwrap();
        Some(String::from_utf8(exact(text)).unwrap())
    };
    let parse = |text: &str| {
        let mut bytes = Vec::new();
        FromJson::new(schema, format).with_limits(small_limits()).transcode(text, &mut bytes)?;
        let (_, rest) = naive::decode(schema.root(), &bytes).expect(text);
        assert!(rest.is_empty(), "{text}\n{schema}");
        Ok::<_, avro_serde::Error>(exact(bytes))
    };
    let mut bytes = datum.encode_freely(source);
    let printed = print(&bytes);
    source.damage(&mut bytes);
    print(&bytes);
    // Plain JSON cannot show a time that is out of range, or a malformed decimal.
    let Some(text) = printed else {
        return assert_eq!(format, Format::Plain, "{datum:?}\n{schema}");
    };

    let context = format_args!("{format:?} {text}\n{schema}");
    match (parse(&text), format) {
        (again, Format::Avro) => {
            let again = again.unwrap_or_else(|error| panic!("{error}\n{context}"));
            let value: Value = avro_serde::from_slice(&again, schema).unwrap();
            assert_same(&value, &naive::to_value(datum, schema.root()), context);
        }
        (Ok(again), _) => {
            let again = print(&again).unwrap_or_else(|| panic!("{context}"));
            assert_eq!(again, with_scales_of_zero(&text, &again, schema), "{context}");
        }
        (Err(error), _) => {
            let is_ambiguous = error.message().contains("ambiguous");
            // A generated decimal may have more digits than its precision.
            assert!(
                is_ambiguous || schema.to_string().contains("logicalType"),
                "{error}\n{context}"
            );
        }
    }

    let mut damaged = text.into_bytes();
    source.damage(&mut damaged);
    let damaged = String::from_utf8_lossy(&damaged);
    if parse(&damaged).is_ok() {
        // These are read without quotes too, as Python writes them.
        let standard = damaged.replace("NaN", "0").replace("Infinity", "0");
        let is_json = |text| serde_json::from_str::<IgnoredAny>(text).is_ok();
        assert!(is_json(&damaged) || is_json(&standard), "{damaged}");
    }
}

/// `text`, with each number such as `"5e2"` spelled `"500"` if `again` has that in its place. A
/// `big-decimal` is read with a negative scale, but never written with one.
fn with_scales_of_zero(text: &str, again: &str, schema: &Schema) -> String {
    let spelled_out = |piece: &str| {
        let (digits, zeros) = piece.split_once('e')?;
        let power = BigInt::from(10).pow(zeros.parse::<u16>().ok()?.into());
        Some((digits.parse::<BigInt>().ok()? * power).to_string())
    };
    let has_big_decimal = schema.to_string().contains("big-decimal");
    let mut others = again.split('"');
    let pieces = text.split('"').map(|piece| match others.next() {
        Some(other) if has_big_decimal && spelled_out(piece).as_deref() == Some(other) => other,
        _ => piece,
    });
    pieces.collect::<Vec<_>>().join("\"")
}

fn order(schema: &Schema, datums: &[Datum], source: &mut Source<'_>) {
    let Ok(comparator) = Comparator::new(schema) else {
        return assert!(schema.to_string().contains(r#""map""#), "{schema}");
    };
    for (a, b) in datums.iter().flat_map(|a| datums.iter().map(move |b| (a, b))) {
        let (left, mut right) = (a.encode_freely(source), b.encode_freely(source));
        let found = comparator.compare(&left, &right).unwrap();
        assert_eq!(
            found,
            naive::compare(a, b, schema.root()),
            "{left:02x?}\n{right:02x?}\n{schema}"
        );

        source.damage(&mut right);
        let strict = comparator.clone().with_limits(small_limits());
        if let (Ok(forth), Ok(back)) =
            (strict.compare(&left, &right), strict.compare(&right, &left))
        {
            assert_eq!(forth, back.reverse(), "{left:02x?}\n{right:02x?}\n{schema}");
        }
    }
}
