//! The routes through a `Value` and through JSON data, against the route through bytes and text.

use std::hash::{BuildHasher, RandomState};

use avro_serde::{Decoder, Schema, Value, from_slice, from_value, to_value, to_vec};
use pretty_assertions::assert_eq;
use serde_json::Value as Json;

use crate::checks::Outcome;
use crate::generate::{Datum, Model, Source};

/// Everything about a result but the offset of an error.
fn shown(result: avro_serde::Result<Value>) -> Result<String, (String, String)> {
    let parts = |error: avro_serde::Error| (error.path().to_owned(), error.message().to_owned());
    result.map(|value| format!("{value:?}")).map_err(parts)
}

/// Whether the two are equal, but for the last bit of a float, which `serde_json` may misparse.
fn is_close(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| is_close(l, r))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.len() == right.len() && left.iter().all(|(key, l)| is_close(l, &right[key]))
        }
        _ if left.is_f64() && right.is_f64() => {
            let bits = |json: &Json| json.as_f64().unwrap().to_bits();
            bits(left).abs_diff(bits(right)) <= 2
        }
        _ => left == right,
    }
}

#[test]
fn values_convert_as_their_bytes_do() {
    crate::run(|input| {
        let mut source = Source::new(input);
        let model = Model::generate(&mut source);
        let (own, other) = (model.schema(), model.evolved(&mut source).schema());
        let Some(datum) = Datum::generate(own.root(), &mut source) else {
            return Outcome::Abandoned;
        };
        let bytes = datum.encode();
        let value: Value = from_slice(&bytes, &own).unwrap();
        for schema in [&own, &other] {
            let expected =
                shown(to_vec(&value, schema).and_then(|bytes| from_slice(&bytes, schema)));
            assert_eq!(shown(to_value(&value, schema)), expected, "{schema}");
            assert_eq!(shown(from_value(&value, schema)), expected, "{schema}");
        }
        if let (Ok(decoder), Ok(_)) = (Decoder::new(&own, &other), to_vec(&value, &own)) {
            assert_eq!(shown(decoder.decode_value(&value)), shown(decoder.decode(&bytes)));
            if let Ok(json) = decoder.decode::<Json>(&bytes) {
                assert_eq!(json, Json::from(decoder.decode::<Value>(&bytes).unwrap()));
            }
        }

        let (json, printed) = (Json::from(&value), value.to_string());
        assert!(is_close(&json, &serde_json::from_str(&printed).unwrap()), "{json}\n{printed}");
        match from_slice::<Json>(&bytes, &own) {
            Ok(read) => assert_eq!(read, json),
            Err(error) => assert!(error.message().contains("big-decimal"), "{error}"),
        }
        let (copy, hasher) = (from_slice::<Value>(&bytes, &own).unwrap(), RandomState::new());
        assert!(copy == value && hasher.hash_one(&copy) == hasher.hash_one(&value));
        Outcome::Accepted
    });
}

#[test]
fn every_part_of_a_schema_survives_text_and_json_data() {
    crate::run(|input| {
        let whole = Model::generate(&mut Source::new(input)).schema();
        for ty in whole.named_types().chain([whole.root()]) {
            let part = ty.to_schema().unwrap();
            assert!(part.root().same_schema_as(ty), "{part}");
            assert_eq!(Schema::parse(&part.to_string()).unwrap(), part);
            assert_eq!(Schema::from_json(&part.to_json().unwrap()).unwrap(), part);
        }
        Outcome::Accepted
    });
}
