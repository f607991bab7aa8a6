//! A generated schema with valid, damaged or arbitrary bytes.

use avro_serde::{Encoder, Schema, Value};
use pretty_assertions::assert_eq;
use serde::de::IgnoredAny;

use super::{Outcome, assert_fills_any_buffer, assert_same, decoder, hit_limit};
use crate::generate::{Datum, Model, Source, exact};
use crate::naive;

/// Exactly the valid datums decode. They encode again, and skipping takes the bytes that reading does.
pub fn datum(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    let model = Model::generate(&mut source);
    let schema = model.schema();
    let bytes = match (source.below(4), Datum::generate(schema.root(), &mut source)) {
        (3, _) | (_, None) => source.rest().to_vec(),
        (kind, Some(datum)) => {
            let mut bytes = datum.encode_freely(&mut source);
            if kind > 0 {
                source.damage(&mut bytes);
            }
            bytes
        }
    };
    let context = format_args!("{schema}\n{bytes:02x?}");

    let reader = decoder(&schema, &schema).unwrap();
    let ignored = reader.take::<IgnoredAny>(&bytes).map(|(_, rest)| rest.len());
    let skipped = bytes_left_after_skipping(&model, &bytes);
    let read = reader.take::<Value>(&bytes);
    if hit_limit(&read) {
        return Outcome::Abandoned;
    }
    let ((value, rest), (datum, naive_rest)) = match (read, naive::decode(schema.root(), &bytes)) {
        (Ok(read), Some(naive)) => (read, naive),
        (Err(error), None) => {
            assert!(
                error.offset().is_some_and(|at| at <= bytes.len() as u64),
                "{error}\n{context}"
            );
            return Outcome::Refused;
        }
        (read, naive) => panic!("{read:?}, but naively {naive:?}\n{context}"),
    };
    assert_eq!(rest, naive_rest, "{context}");
    assert_same(&value, &naive::to_value(&datum, schema.root()), context);
    assert_eq!((ignored.unwrap(), skipped.unwrap()), (rest.len(), rest.len()), "{context}");

    let encoded = avro_serde::to_vec(&value, &schema);
    if naive::has_invalid_uuid(&datum, schema.root()) {
        assert!(encoded.unwrap_err().message().ends_with("is not a UUID"), "{context}");
        return Outcome::Accepted;
    }
    let encoded = exact(encoded.unwrap_or_else(|error| panic!("{error}\n{context}")));
    assert_eq!(encoded, datum.encode(), "{context}");
    assert_eq!(Encoder::new(&schema).encode(&value).unwrap(), encoded, "{context}");
    assert_fills_any_buffer(&value, &schema, &encoded);
    assert_same(&reader.decode(&encoded).unwrap(), &value, context);
    assert_eq!(
        avro_serde::differences(&encoded, &bytes[..bytes.len() - rest.len()], &reader).unwrap(),
        []
    );
    match avro_serde::json::to_plain_string(&value, &schema) {
        Ok(plain) => assert_eq!(value.to_string(), plain, "{context}"),
        // A `Value` keeps the bytes of a big-decimal that is no number, and JSON cannot.
        Err(error) => assert!(error.message().contains("big-decimal"), "{error}\n{context}"),
    }
    Outcome::Accepted
}

/// Passes over the datum as a field that the reader lacks.
fn bytes_left_after_skipping(model: &Model, bytes: &[u8]) -> avro_serde::Result<usize> {
    let record = |fields: &str| {
        Schema::parse(&format!(r#"{{"type": "record", "name": "Outer", "fields": [{fields}]}}"#))
    };
    let writer = record(&format!(r#"{{"name": "unwanted", "type": {}}}"#, model.json()))?;
    let limits =
        avro_serde::Limits { max_depth: 41, max_empty_values: 501, ..super::small_limits() };
    Ok(decoder(&writer, &record("")?)?.with_limits(limits).take::<Value>(bytes)?.1.len())
}
