use std::cell::Cell;
use std::collections::BTreeMap;
use std::error::Error;

use avro_serde::json::{self, Format, FromJson, ToJson};
use avro_serde::schema::{Type, TypeKind};
use avro_serde::{Decoder, Schema, Value};
use serde_json::value::RawValue;

use crate::cases::{check_all, same};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// `json` in a form that compares as its value does: keys sorted, and a `float` at 32 bits.
fn normal(json: &str, ty: Type<'_>) -> Outcome<String> {
    let is_number = json.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    Ok(match (json.as_bytes()[0], ty.kind()) {
        (_, TypeKind::Float) if is_number => format!("{:e}", json.parse::<f32>()?),
        (_, TypeKind::Double) if is_number => format!("{:e}", json.parse::<f64>()?),
        (b'[', TypeKind::Array) => {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            let items = items.iter().map(|item| normal(item.get(), ty.items().unwrap()));
            format!("[{}]", items.collect::<Outcome<Vec<_>>>()?.join(","))
        }
        (b'{', _) => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
            let members = members.iter().map(|(key, value)| {
                let branch = ty.branches().find(|branch| branch.label() == key);
                let inner = ty.field(key).map(|field| field.ty()).or(branch).or(ty.items());
                let inner = inner.ok_or_else(|| format!("{ty} has no {key}"))?;
                Ok(format!("{key:?}:{}", normal(value.get(), inner)?))
            });
            format!("{{{}}}", members.collect::<Outcome<Vec<_>>>()?.join(","))
        }
        _ => serde_json::from_str::<serde_json::Value>(json)?.to_string(),
    })
}

/// Checks that `datum` is written as `expected`, and that both texts are read back as `datum`.
fn check_both_ways(schema: &Schema, datum: &[u8], expected: &str) -> Outcome {
    let value: Value = avro_serde::from_slice(datum, schema)?;
    let written = json::to_string(&value, schema)?;
    same(normal(&written, schema.root())?, normal(expected, schema.root())?)?;
    for text in [expected, &written] {
        let value: Value = json::from_str(text, schema)?;
        same(hex::encode(avro_serde::to_vec(&value, schema)?), hex::encode(datum))?;
    }
    Ok(())
}

/// Checks that the plain JSON of `datum` is read back as `datum`, or else refused as ambiguous.
/// Says whether it was read.
fn plain_reads_back(schema: &Schema, datum: &[u8]) -> Outcome<bool> {
    let (mut text, mut read) = (Vec::new(), Vec::new());
    ToJson::new(schema, Format::Plain).transcode(datum, &mut text)?;
    match FromJson::new(schema, Format::Plain).transcode(str::from_utf8(&text)?, &mut read) {
        Err(error) if error.message().contains("is ambiguous") => Ok(false),
        Err(error) => Err(error.into()),
        Ok(()) => same(hex::encode(read), hex::encode(datum)).map(|()| true),
    }
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn resolved_data_is_written_and_read_as_in_java() {
    let checked = Cell::new(0);
    check_all("resolution.jsonl", |case| {
        let Some(expected) = case.get::<String>("json") else { return Ok(()) };
        let (writer, reader) = (case.schema("writer"), case.schema("reader"));
        let (datum, resolved) = (case.bytes("datum").unwrap(), case.bytes("resolved").unwrap());
        checked.set(checked.get() + 1);
        check_both_ways(&reader, &resolved, &expected)?;

        let (decoder, mut text) = (Decoder::new(&writer, &reader)?, Vec::new());
        decoder.decode_seed(ToJson::new(&reader, Format::Avro).seed(&mut text), &datum)?;
        same(normal(str::from_utf8(&text)?, reader.root())?, normal(&expected, reader.root())?)?;

        text.clear();
        ToJson::new(&writer, Format::Avro).transcode(&datum, &mut text)?;
        let value: Value =
            FromJson::new(&writer, Format::Avro).deserialize(str::from_utf8(&text)?, &decoder)?;
        same(hex::encode(avro_serde::to_vec(&value, &reader)?), hex::encode(resolved))
    });
    assert!(checked.get() > 0);
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn first_records_of_real_files_are_written_and_read_as_in_java() {
    let checked = Cell::new(0);
    check_all("files.jsonl", |case| {
        let Some(expected) = case.get::<String>("first_json") else { return Ok(()) };
        let schema = Schema::parse_lenient(&case.text("schema"))?;
        checked.set(checked.get() + 1);
        check_both_ways(&schema, &case.bytes("first").unwrap(), &expected)
    });
    assert!(checked.get() > 0);
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn plain_json_reads_back_or_is_refused_as_ambiguous() {
    let read = Cell::new(0);
    let check = |schema: Schema, datum: Option<Vec<u8>>| {
        let Some(datum) = datum else { return Ok(()) };
        read.set(read.get() + usize::from(plain_reads_back(&schema, &datum)?));
        Ok(())
    };
    check_all("resolution.jsonl", |case| check(case.schema("reader"), case.bytes("resolved")));
    check_all("files.jsonl", |case| {
        check(Schema::parse_lenient(&case.text("schema"))?, case.bytes("first"))
    });
    assert!(read.get() > 0);
}
