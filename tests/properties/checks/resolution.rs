//! A generated writer, an evolved reader and a valid datum.

use avro_serde::{Accessor, Encoder, ErrorKind, Value, compatibility};
use pretty_assertions::assert_eq;
use serde::de::IgnoredAny;

use super::{
    Outcome, accessor, assert_same, assert_valid_if_written, decoder, hit_limit, projection,
};
use crate::generate::{Datum, Model, Source};
use crate::naive::{self, Rules};

/// The program agrees with the naive resolver, and with the compatibility report.
pub fn resolution(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    let old = Model::generate(&mut source);
    let mut schemas = [old.schema(), old.evolved(&mut source).schema()];
    schemas.rotate_left(source.one_in(4).into());
    let [writer, reader] = &schemas;
    let Some(datum) = Datum::generate(writer.root(), &mut source) else {
        return Outcome::Abandoned;
    };
    let bytes = datum.encode_freely(&mut source);
    let context = format_args!("writer {writer}\nreader {reader}\n{bytes:02x?}");
    projection::check(writer, &datum, &bytes, &mut source);

    let value = naive::to_value(&datum, writer.root());
    let plain = |path: &str| Accessor::new(writer, path);
    accessor::check(plain, writer.root(), (&bytes, &value), &mut source, context);
    assert_valid_if_written(avro_serde::to_vec(&value, reader), reader);
    if let Ok(plain) = serde_json::to_value(&value) {
        assert_valid_if_written(Encoder::new(reader).drop_unknown_fields().encode(&plain), reader);
    }

    let (report, compiled) = (compatibility(writer, reader), decoder(writer, reader));
    let can_resolve = naive::can_resolve(writer.root(), reader.root(), Rules::Avro);
    assert_eq!(compiled.is_ok(), can_resolve, "{compiled:?}\n{context}");
    let Ok(decoder) = compiled else {
        assert!(!report.is_compatible(), "{context}");
        return Outcome::Refused;
    };
    assert!(!decoder.program().to_string().is_empty());

    let read = decoder.decode::<Value>(&bytes);
    if hit_limit(&read) {
        return Outcome::Abandoned;
    }
    match (read, naive::resolve(&datum, writer.root(), reader.root(), Rules::Avro)) {
        (Ok(value), Some(resolved)) => {
            assert_same(&value, &naive::to_value(&resolved, reader.root()), context);
            let is_writable = !naive::has_invalid_uuid(&resolved, reader.root());
            let written = avro_serde::to_vec(&value, reader).ok();
            assert_eq!(written, is_writable.then(|| resolved.encode()), "{context}");
            decoder.decode::<IgnoredAny>(&bytes).unwrap();
            let resolving = |path: &str| Accessor::resolving(writer, reader, path);
            accessor::check(resolving, reader.root(), (&bytes, &value), &mut source, context);
            Outcome::Accepted
        }
        (Err(error), None) => {
            // A compatible reader can still meet bad UTF-8, or a time too large for its unit.
            let is_mismatch = error.kind() == ErrorKind::Mismatch;
            assert!(!(is_mismatch && report.is_compatible()), "{error}\n{context}");
            Outcome::Refused
        }
        (read, naive) => panic!("{read:?}, but naively {naive:?}\n{context}"),
    }
}
