//! The fast paths against the general ones, on tables that are long enough to reach all of them.

use arrow_array::RecordBatch;
use avro_serde::container::{Reader, WriterBuilder};
use avro_serde::{Encoder, Schema, Value, without_shortcuts};
use avro_serde_arrow::{BatchEncoder, BatchReader, BatchReaderBuilder, BatchWriter};
use fastrand::Rng;
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::compare::assert_rows;
use crate::support::{cause, file, record};

type Make = fn(&mut Rng) -> serde_json::Value;

fn long(rng: &mut Rng) -> serde_json::Value {
    (rng.i64(..) >> rng.u32(..64)).into()
}

fn int(rng: &mut Rng) -> serde_json::Value {
    (rng.i32(..) >> rng.u32(..32)).into()
}

/// Its length is near each size at which the way to copy it changes.
fn text(rng: &mut Rng) -> serde_json::Value {
    let length = [2, 12, 12, 12, 32, 64, 128, 256][rng.usize(..8)] + rng.usize(..5) - 2;
    let mut text: String = (0..length).map(|_| rng.alphanumeric()).collect();
    if length >= 2 && rng.bool() {
        text.replace_range(..2, "é");
    }
    text.into()
}

fn list(rng: &mut Rng, item: Make) -> serde_json::Value {
    let count = if rng.u8(..20) == 0 { rng.usize(..80) } else { rng.usize(..6) };
    (0..count).map(|_| item(rng)).collect()
}

fn uuid(rng: &mut Rng) -> serde_json::Value {
    format!("{:08x}-0000-4000-8000-{:012x}", rng.u32(..), rng.u32(..)).into()
}

fn decimal(rng: &mut Rng, digits: u32) -> serde_json::Value {
    let bound = 10i128.pow(rng.u32(..=digits));
    rng.i128(1 - bound..bound).to_string().into()
}

/// The type of each column, and what makes its values.
const COLUMNS: [(&str, Make); 21] = [
    (r#""long""#, long),
    (r#""int""#, int),
    // These nearly always have one length.
    (
        r#""long""#,
        |rng| if rng.u8(..100) == 0 { long(rng) } else { rng.i64(1 << 41..1 << 42).into() },
    ),
    (r#""int""#, |rng| if rng.u8(..100) == 0 { int(rng) } else { rng.i32(1 << 28..).into() }),
    (r#""string""#, text),
    (r#""string""#, |rng| "x".repeat(rng.usize(..9)).into()),
    (r#""boolean""#, |rng| rng.bool().into()),
    (r#""float""#, |rng| f64::from(rng.i16(..)).into()),
    (r#""double""#, |rng| rng.f64().into()),
    (r#"{"type": "enum", "name": "E", "symbols": ["A", "B"]}"#, |rng| {
        ["A", "B"][rng.usize(..2)].into()
    }),
    (r#"{"type": "fixed", "name": "F", "size": 16, "logicalType": "uuid"}"#, uuid),
    (r#"{"type": "string", "logicalType": "uuid"}"#, uuid),
    (r#"{"type": "bytes", "logicalType": "decimal", "precision": 25}"#, |rng| decimal(rng, 25)),
    (
        r#"{"type": "fixed", "name": "D", "size": 5, "logicalType": "decimal", "precision": 9}"#,
        |rng| decimal(rng, 9),
    ),
    (r#"{"type": "array", "items": "int"}"#, |rng| list(rng, int)),
    (r#"{"type": "array", "items": "long"}"#, |rng| list(rng, long)),
    (r#"{"type": "array", "items": "double"}"#, |rng| list(rng, |rng| rng.f64().into())),
    (r#"{"type": "array", "items": {"type": "array", "items": "int"}}"#, |rng| {
        (0..rng.u8(..3)).map(|_| list(rng, int)).collect()
    }),
    (r#"{"type": "array", "items": ["null", "long"]}"#, |rng| {
        list(rng, |rng| if rng.bool() { long(rng) } else { json!(null) })
    }),
    (r#"{"type": "map", "values": "int"}"#, |rng| {
        (0..rng.u8(..4)).map(|key| (format!("key {key}"), int(rng))).collect()
    }),
    (
        r#"{"type": "record", "name": "P", "fields": [
            {"name": "a", "type": "int"}, {"name": "b", "type": ["null", "string"]}
        ]}"#,
        |rng| json!({"a": int(rng), "b": rng.bool().then(|| text(rng))}),
    ),
];

/// A schema of some of the [`COLUMNS`], a third of them nullable, and `rows` datums of it.
fn table(rng: &mut Rng, rows: usize) -> (Schema, Vec<Vec<u8>>) {
    let mut columns = COLUMNS.to_vec();
    rng.shuffle(&mut columns);
    columns.truncate(rng.usize(1..=8));
    let forms: Vec<_> = columns.iter().map(|_| rng.u8(..6)).collect();
    let fields = columns.iter().zip(&forms).enumerate().map(|(index, ((ty, _), form))| {
        let ty = match form {
            0 => format!(r#"["null", {ty}]"#),
            1 => format!(r#"[{ty}, "null"]"#),
            _ => (*ty).to_owned(),
        };
        (format!("c{index}"), ty)
    });
    let fields: Vec<_> = fields.collect();
    let schema = record(&Vec::from_iter(fields.iter().map(|(name, ty)| (&name[..], &ty[..]))));
    let encoder = Encoder::new(&schema);
    let datums = (0..rows).map(|_| {
        let cells =
            fields.iter().zip(&columns).zip(&forms).map(|(((name, _), (_, make)), &form)| {
                (name.clone(), if form < 2 && rng.u8(..4) == 0 { json!(null) } else { make(rng) })
            });
        encoder.encode(&serde_json::Map::from_iter(cells)).unwrap()
    });
    let datums = datums.collect();
    (schema, datums)
}

fn read(options: &BatchReaderBuilder, bytes: &[u8]) -> Vec<Result<RecordBatch, String>> {
    let batches = options.build(Reader::from_slice(bytes).unwrap()).unwrap();
    batches.map(|batch| batch.map_err(|error| cause(error).to_string())).collect()
}

#[test]
fn long_tables_give_their_values_and_write_back_the_same_bytes() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (schema, datums) = table(&mut rng, 700);
        let block_size = rng.usize(2_000..30_000);
        let bytes = file(&schema, block_size, &datums);
        let options = BatchReader::builder().batch_size(rng.usize(300..800));
        let batches = Vec::from_iter(read(&options, &bytes).into_iter().map(Result::unwrap));
        let values = datums.iter().map(|datum| avro_serde::from_slice(datum, &schema).unwrap());
        assert_rows(&batches, &values.collect::<Vec<Value>>(), &schema);

        let mut written = Vec::new();
        for batch in &batches {
            let encoded = BatchEncoder::new(&schema).encode(batch).unwrap();
            written.extend(encoded.iter().flatten().map(<[u8]>::to_vec));
        }
        assert_eq!(written, datums, "seed {seed}");

        let header = Reader::from_slice(&bytes).unwrap().header().clone();
        let copy = WriterBuilder::from_header(&header).sync_marker(*header.sync_marker());
        let mut out =
            BatchWriter::new(copy.block_size(block_size).build(Vec::new()).unwrap()).unwrap();
        batches.iter().for_each(|batch| out.write(batch).unwrap());
        assert!(out.finish().unwrap() == bytes, "seed {seed}");
    }
}

#[test]
fn projections_and_damage_give_the_batches_and_errors_of_the_general_path() {
    let mut with_errors = 0;
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (schema, datums) = table(&mut rng, 150);
        let bytes = file(&schema, 5_000, &datums);
        let names = schema.root().fields().map(|field| field.name());
        let wanted =
            Vec::from_iter(names.filter(|&name| name == "c0" || seed % 2 == 0 || rng.bool()));
        let options = BatchReader::builder().reader_schema(&schema.project(wanted).unwrap());
        let start =
            Reader::from_slice(&bytes).unwrap().next_raw_block().unwrap().unwrap().range().start;
        for _ in 0..6 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(start as usize..bytes.len())] =
                [0, 1, 0x80, 0xff, rng.u8(..)][rng.usize(..5)];
            let general = without_shortcuts(|| read(&options, &damaged));
            assert_eq!(read(&options, &damaged), general, "seed {seed}");
            with_errors += usize::from(general.iter().any(Result::is_err));
        }
    }
    assert!(with_errors > 100, "only {with_errors} files gave an error");
}

#[test]
fn arrays_of_several_branches_keep_their_order_in_one_column() {
    let array = |items| format!(r#"{{"type": "array", "items": "{items}"}}"#);
    let holder = |name, items| {
        let fields = format!(r#"[{{"name": "items", "type": {}}}]"#, array(items));
        format!(r#"{{"type": "record", "name": "{name}", "fields": {fields}}}"#)
    };
    let writer =
        record(&[("u", &format!("[{}, {}]", holder("a.H", "long"), holder("b.H", "int")))]);
    let reader = record(&[("u", &holder("H", "long"))]);
    let datums = Vec::from_iter((0..200u8).map(|row| [row % 2 * 2, 2, row % 64 * 2, 0]));
    let options = BatchReader::builder().reader_schema(&reader);
    let batches = read(&options, &file(&writer, 5_000, &datums));
    let decoder = avro_serde::Decoder::new(&writer, &reader).unwrap();
    let values = Vec::from_iter(datums.iter().map(|datum| decoder.decode(datum).unwrap()));
    assert_rows(&Vec::from_iter(batches.into_iter().map(Result::unwrap)), &values, &reader);
}
