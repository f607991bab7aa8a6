use avro_serde::{Decoder, Value};

use crate::cases::{check_all, same};

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn data_resolves_as_in_java() {
    check_all("resolution.jsonl", |case| {
        let (writer, reader) = (case.schema("writer"), case.schema("reader"));
        let datum = case.bytes("datum").unwrap();
        let value =
            Decoder::new(&writer, &reader).and_then(|decoder| decoder.decode::<Value>(&datum));
        match case.bytes("resolved") {
            Some(resolved) => {
                same(hex::encode(avro_serde::to_vec(&value?, &reader)?), hex::encode(resolved))
            }
            None => same(value.map_err(|error| error.kind()), Err(avro_serde::ErrorKind::Mismatch)),
        }
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn compatibility_verdicts_are_those_of_java() {
    check_all("resolution.jsonl", |case| {
        let report = avro_serde::compatibility(&case.schema("writer"), &case.schema("reader"));
        same(Some(report.is_compatible()), case.get("compatible"))
    });
}
