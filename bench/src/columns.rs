//! Files to Arrow record batches and back, against `arrow-avro`.

use std::hint::black_box;
use std::rc::Rc;

use arrow_avro::schema::{
    AvroSchema as PeerSchema, Fingerprint, FingerprintAlgorithm, FingerprintStrategy,
    SCHEMA_METADATA_KEY, SchemaStore,
};
use arrow_avro::writer::WriterBuilder as PeerWriter;
use arrow_avro::writer::format::{AvroOcfFormat, AvroSoeFormat};
use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{AvroSchema, Encoder, Schema, Value};
use avro_serde_arrow::arrow_array::RecordBatch;
use avro_serde_arrow::{BatchDecoder, BatchEncoder, BatchReader, BatchWriter};
use serde::Serialize;
use serde_json::json;

use crate::harness::{ARROW, FLOOR, OURS, Pass, Suite};
use crate::records::{self, COUNT, generate, millis, records, text};

const BATCH_ROWS: usize = 8192;

records! {
    pub struct Article { id: i64, body: String }
    pub struct Route { id: i64, legs: Vec<Vec<i32>>, tags: Vec<String> }
}

/// The datums of a table, and the fields that are read, if not all.
struct Table {
    schema: Schema,
    datums: Vec<Vec<u8>>,
    projection: Option<[&'static str; 3]>,
}

impl Table {
    fn of<T: AvroSchema + Serialize>(rows: &[T]) -> Self {
        let schema = Schema::of::<T>().unwrap().clone();
        let datums = rows.iter().map(|row| avro_serde::to_vec(row, &schema).unwrap()).collect();
        Self { schema, datums, projection: None }
    }

    fn file(&self, codec: Codec) -> Vec<u8> {
        let mut out = WriterBuilder::new(&self.schema).codec(codec).build(Vec::new()).unwrap();
        // Several full batches, as a real file has.
        let datums = self.datums.iter().cycle().take(self.rows());
        datums.for_each(|datum| out.append_datum(datum).unwrap());
        out.finish().unwrap()
    }

    fn rows(&self) -> usize {
        self.datums.len() * 4
    }
}

/// 41 columns of five types, with 15% nulls.
fn nullable() -> Table {
    let kind = |index: usize| ["long", "string", "double", "int", "boolean"][index % 5];
    let field = |index| json!({"name": format!("c{index}"), "type": ["null", kind(index)]});
    let fields: Vec<_> = (0..41).map(field).collect();
    let json = json!({"type": "record", "name": "Wide", "fields": fields});
    let schema: Schema = json.to_string().parse().unwrap();
    let encoder = Encoder::new(&schema);
    let datums = generate(COUNT, |rng| {
        let cells = (0..41).map(|index| {
            let cell: serde_json::Value = match kind(index) {
                _ if rng.u8(..100) < 15 => ().into(),
                "long" => millis(rng).into(),
                "string" => text(rng, 3..=18).into(),
                "double" => rng.f64().into(),
                "int" => rng.i32(0..100_000).into(),
                _ => rng.bool().into(),
            };
            (format!("c{index}"), cell)
        });
        encoder.encode(&cells.collect::<serde_json::Map<_, _>>()).unwrap()
    });
    Table { schema, datums, projection: None }
}

fn nested_lists() -> Table {
    Table::of(&generate(COUNT, |rng| Route {
        id: millis(rng),
        legs: (0..rng.u8(..5))
            .map(|_| (0..rng.u8(..9)).map(|_| rng.i32(..99_999)).collect())
            .collect(),
        tags: (0..rng.u8(..4)).map(|_| text(rng, 3..=18)).collect(),
    }))
}

fn long_strings() -> Table {
    Table::of(&generate(COUNT / 2, |rng| Article { id: millis(rng), body: text(rng, 200..=1000) }))
}

/// What Spark or a database would export: every field is nullable, and most have logical or nested
/// types.
fn payments() -> Table {
    let party = json!([{"name": "name", "type": ["null", "string"]}, {"name": "bank", "type": ["null", "int"]}]);
    let types = [
        ("id", json!({"type": "string", "logicalType": "uuid"})),
        ("at", json!({"type": "long", "logicalType": "timestamp-nanos"})),
        ("day", json!({"type": "int", "logicalType": "date"})),
        ("amount", json!({"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 2})),
        ("method", json!({"type": "enum", "name": "Method", "symbols": ["CARD", "CASH", "WIRE"]})),
        ("url", json!("string")),
        ("payer", json!({"type": "record", "name": "Party", "fields": party})),
        ("labels", json!({"type": "map", "values": "string"})),
    ];
    let fields = types.map(|(name, ty)| json!({"name": name, "type": ["null", ty]}));
    let json = json!({"type": "record", "name": "Payment", "fields": fields});
    let schema: Schema = json.to_string().parse().unwrap();
    let encoder = Encoder::new(&schema);
    let datums = generate(COUNT, |rng| {
        let labels = (0..rng.u8(..3)).map(|key| (format!("key{key}"), text(rng, 3..=9).into()));
        let labels: serde_json::Map<_, _> = labels.collect();
        let method = ["CARD", "CASH", "WIRE"][rng.usize(..3)];
        let mut row = json!({
            "id": format!("{:08x}-7f3a-4b1c-8d2e-{:012x}", rng.u32(..), rng.u64(..1 << 48)),
            "at": millis(rng) * 1_000_000,
            "day": rng.i32(19_000..21_000),
            "amount": format!("{}.{:02}", rng.u32(..100_000), rng.u8(..100)),
            "method": method,
            "url": text(rng, 20..=90),
            "payer": {"name": text(rng, 5..=25), "bank": rng.bool().then(|| rng.u16(..))},
            "labels": labels,
        });
        let cells = row.as_object_mut().unwrap().values_mut();
        cells.filter(|_| rng.u8(..10) == 0).for_each(|cell| *cell = ().into());
        encoder.encode(&row).unwrap()
    });
    Table { schema, datums, projection: None }
}

pub fn run(suite: &mut Suite) {
    type Make = fn() -> Table;
    let tables: [(&str, Make); 8] = [
        ("weather", || Table::of(&records::weather())),
        ("tick", || Table::of(&records::ticks())),
        ("order", || Table::of(&records::orders())),
        ("order, 3 of 10 fields", || Table {
            projection: Some(["id", "customer", "total"]),
            ..Table::of(&records::orders())
        }),
        ("41 nullable columns", nullable),
        ("long strings", long_strings),
        ("nested lists", nested_lists),
        ("payments", payments),
    ];
    for codec in [Codec::Null, Codec::Snappy, Codec::Zstandard] {
        for (name, make) in tables {
            let row = format!("Arrow read, {codec}, {name}");
            if suite.wants(&row) {
                let table = make();
                suite.contest(&row, table.rows(), readers(&table, &table.file(codec), codec));
            }
        }
    }
    type Entrants = fn(&Table) -> Vec<Pass<'_>>;
    let jobs: [(&str, Entrants); 3] =
        [("write, null", writers), ("from datums", decoders), ("to datums", encoders)];
    for (job, entrants) in jobs {
        for (name, make) in tables {
            let row = format!("Arrow {job}, {name}");
            if suite.wants(&row)
                && let table @ Table { projection: None, .. } = &make()
            {
                suite.contest(&row, table.rows(), entrants(table));
            }
        }
    }
}

fn consume(batch: RecordBatch) {
    drop(black_box(batch));
}

/// The metadata of nested fields differs, so the values are compared as datums.
fn assert_same_rows(
    schema: &Schema,
    ours: impl IntoIterator<Item = RecordBatch>,
    theirs: impl IntoIterator<Item = RecordBatch>,
) {
    let encode = |batch| BatchEncoder::new(schema).encode(&batch).unwrap();
    assert!(ours.into_iter().map(encode).eq(theirs.into_iter().map(encode)));
}

/// The floor is decompression alone.
fn readers<'a>(table: &Table, file: &'a [u8], codec: Codec) -> Vec<Pass<'a>> {
    let narrow = table.projection.map(|paths| table.schema.project(paths).unwrap());
    let peer_schema = narrow.as_ref().map(|schema| PeerSchema::new(schema.to_string()));
    let options = BatchReader::builder().batch_size(BATCH_ROWS);
    let options = narrow.iter().fold(options, |options, schema| options.reader_schema(schema));
    let ours =
        move || options.build(Reader::from_slice(file).unwrap()).unwrap().map(Result::unwrap);
    let theirs = move || {
        let options = arrow_avro::reader::ReaderBuilder::new().with_batch_size(BATCH_ROWS);
        let options = peer_schema.iter().cloned().fold(options, |o, s| o.with_reader_schema(s));
        options.build(file).unwrap().map(Result::unwrap)
    };
    assert_same_rows(narrow.as_ref().unwrap_or(&table.schema), ours(), theirs());

    let mut passes: Vec<Pass<'a>> = vec![
        (OURS, Box::new(move || ours().for_each(consume))),
        (ARROW, Box::new(move || theirs().for_each(consume))),
    ];
    if codec != Codec::Null {
        let decompress = move || {
            let mut reader = Reader::from_slice(file).unwrap();
            while black_box(reader.next_block().unwrap()).is_some() {}
        };
        passes.push((FLOOR, Box::new(decompress)));
    }
    passes
}

/// Confluent messages, one at a time, to batches.
fn decoders(table: &Table) -> Vec<Pass<'_>> {
    const HEADER: [u8; 5] = [0, 0, 0, 0, 1];
    let messages: Rc<[_]> =
        table.datums.iter().map(|datum| [&HEADER[..], datum].concat()).collect();
    let same_messages = messages.clone();
    let ours = move |receive: &mut dyn FnMut(RecordBatch)| {
        let mut columns = BatchDecoder::new(&table.schema).unwrap();
        for message in messages.iter().cycle().take(table.rows()) {
            columns.push(message.strip_prefix(&HEADER).unwrap(), &table.schema).unwrap();
            if columns.len() == BATCH_ROWS {
                receive(columns.finish().unwrap());
            }
        }
        receive(columns.finish().unwrap());
    };
    let theirs = move |receive: &mut dyn FnMut(RecordBatch)| {
        let mut store = SchemaStore::new_with_type(FingerprintAlgorithm::Id);
        store.set(Fingerprint::Id(1), PeerSchema::new(table.schema.to_string())).unwrap();
        let options = arrow_avro::reader::ReaderBuilder::new().with_batch_size(BATCH_ROWS);
        let mut columns = options.with_writer_schema_store(store).build_decoder().unwrap();
        for message in same_messages.iter().cycle().take(table.rows()) {
            columns.decode(message).unwrap();
            if columns.batch_is_full() {
                receive(columns.flush().unwrap().unwrap());
            }
        }
        receive(columns.flush().unwrap().unwrap());
    };
    let (mut our_batches, mut their_batches) = (Vec::new(), Vec::new());
    ours(&mut |batch| our_batches.push(batch));
    theirs(&mut |batch| their_batches.push(batch));
    assert_same_rows(&table.schema, our_batches, their_batches);
    vec![
        (OURS, Box::new(move || ours(&mut consume))),
        (ARROW, Box::new(move || theirs(&mut consume))),
    ]
}

/// The batches that we read from `file`, those that the peer reads, and its options to write those.
fn batches(
    table: &Table,
    file: &[u8],
) -> (Vec<RecordBatch>, Vec<RecordBatch>, impl Fn() -> PeerWriter + use<>) {
    let ours = BatchReader::new(Reader::from_slice(file).unwrap()).unwrap();
    let reader = arrow_avro::reader::ReaderBuilder::new().with_batch_size(BATCH_ROWS);
    let theirs: Vec<_> = reader.build(file).unwrap().map(Result::unwrap).collect();
    let mut schema = theirs[0].schema().as_ref().clone();
    schema.metadata.insert(SCHEMA_METADATA_KEY, table.schema.to_string());
    (ours.map(Result::unwrap).collect(), theirs, move || PeerWriter::new(schema.clone()))
}

/// Batches to an array of datums. The peer puts five bytes of framing before each.
fn encoders(table: &Table) -> Vec<Pass<'_>> {
    let (our_batches, their_batches, options) = batches(table, &table.file(Codec::Null));
    let encoder = BatchEncoder::new(&table.schema);
    let ours = move |batch: &RecordBatch| encoder.encode(batch).unwrap();
    let options = options().with_fingerprint_strategy(FingerprintStrategy::Id(1));
    let mut encoder = options.build_encoder::<AvroSoeFormat>().unwrap();
    let mut theirs =
        move |batch: &RecordBatch| encoder.encode(batch).map(|()| encoder.flush()).unwrap();
    let messages = theirs(&their_batches[0]);
    assert!(
        ours(&our_batches[0])
            .iter()
            .flatten()
            .eq(messages.iter().map(|message| message.slice(5..)))
    );
    vec![
        (OURS, Box::new(move || our_batches.iter().for_each(|batch| drop(black_box(ours(batch)))))),
        (
            ARROW,
            Box::new(move || their_batches.iter().for_each(|batch| drop(black_box(theirs(batch))))),
        ),
    ]
}

/// Each writes the batches that it read itself, into a buffer that it keeps. The floor copies the
/// finished file there.
fn writers(table: &Table) -> Vec<Pass<'_>> {
    let file = table.file(Codec::Null);
    let (our_batches, their_batches, options) = batches(table, &file);
    let ours = move |sink: &mut Vec<u8>| {
        let mut out =
            BatchWriter::new(WriterBuilder::new(&table.schema).build(sink).unwrap()).unwrap();
        our_batches.iter().for_each(|batch| out.write(batch).unwrap());
        out.finish().unwrap();
    };
    let theirs = move |sink: &mut Vec<u8>| {
        let mut out = options().build::<_, AvroOcfFormat>(sink).unwrap();
        their_batches.iter().for_each(|batch| out.write(batch).unwrap());
        out.finish().unwrap();
    };
    let same_file = file.clone();
    let copy = move |sink: &mut Vec<u8>| sink.extend_from_slice(&same_file);
    vec![
        checked_writer(OURS, &file, ours),
        checked_writer(ARROW, &file, theirs),
        checked_writer(FLOOR, &file, copy),
    ]
}

fn checked_writer<'a>(
    name: &'static str,
    file: &[u8],
    write: impl Fn(&mut Vec<u8>) + 'a,
) -> Pass<'a> {
    let values =
        |file| Reader::from_slice(file).unwrap().into_records::<Value>().map(Result::unwrap);
    let mut sink = Vec::new();
    write(&mut sink);
    let text = |value: Value| value.to_string();
    assert!(values(&sink).map(text).eq(values(file).map(text)), "{name} writes other values");
    let pass = move || {
        sink.clear();
        write(&mut sink);
    };
    (name, Box::new(pass))
}
