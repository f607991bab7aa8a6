use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use avro_serde::container::{Reader, WriterBuilder};
use avro_serde::{AvroSchema, Decoder, Schema, Value};
use avro_serde_arrow::{BatchDecoder, BatchReader, BatchWriter};
use pretty_assertions::assert_eq;
use serde::Serialize;

use crate::compare::assert_rows;
use crate::support::{file, outline, read_each_way, record, schema};

#[derive(AvroSchema, Serialize)]
struct Row {
    id: i64,
    flag: Option<bool>,
    small: Option<i32>,
    large: Option<i64>,
    single: Option<f32>,
    double: Option<f64>,
    text: Option<String>,
    words: Vec<String>,
    ints: Vec<i32>,
    longs: Vec<Vec<i64>>,
}

fn rows(count: i64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let schema = Schema::of::<Row>().unwrap();
    let mut out = WriterBuilder::new(schema).block_size(20_000).build(Vec::new()).unwrap();
    for id in 0..count {
        let long = |random: &mut fastrand::Rng| random.i64(..) >> random.u32(..64);
        let text = |random: &mut fastrand::Rng| {
            random.choice(["a", "é"]).unwrap().repeat(random.usize(..70))
        };
        let row = Row {
            id,
            flag: random.bool().then(|| random.bool()),
            small: random.bool().then(|| long(&mut random) as i32),
            large: random.bool().then(|| long(&mut random)),
            single: random.bool().then(|| random.f32()),
            double: random.bool().then(|| random.f64()),
            text: random.bool().then(|| text(&mut random)),
            words: (0..id % 3).map(|_| text(&mut random)).collect(),
            ints: (0..id % 40).map(|_| long(&mut random) as i32).collect(),
            longs: (0..id % 3).map(|_| (0..id % 70).map(|_| long(&mut random)).collect()).collect(),
        };
        out.append(&row).unwrap();
    }
    out.finish().unwrap()
}

#[test]
fn every_reader_gives_the_values_of_a_long_file() {
    let bytes = rows(1500);
    let mut file = Reader::from_slice(&bytes).unwrap();
    let values: Vec<Value> = file.values().map(Result::unwrap).collect();
    let ways = read_each_way(&BatchReader::builder().batch_size(700), &bytes);
    assert_eq!(outline(&ways[0]), ["700", "700", "100"]);
    for items in ways {
        let batches: Vec<_> = items.into_iter().map(Result::unwrap).collect();
        assert_rows(&batches, &values, file.schema());
    }
}

#[test]
fn a_long_file_is_written_back_with_the_same_blocks() {
    let bytes = rows(1500);
    let file = Reader::from_slice(&bytes).unwrap();
    let copy = WriterBuilder::new(file.schema()).sync_marker(*file.header().sync_marker());
    let mut out = BatchWriter::new(copy.block_size(20_000).build(Vec::new()).unwrap()).unwrap();
    for batch in BatchReader::builder().batch_size(700).build(file).unwrap() {
        out.write(&batch.unwrap()).unwrap();
    }
    assert!(out.finish().unwrap() == bytes);
}

#[test]
fn a_projection_of_no_fields_counts_the_rows() {
    let options = BatchReader::builder().projection([""; 0]);
    assert_eq!(outline(&read_each_way(&options, &rows(20))[0]), ["20"]);
}

#[test]
fn a_projection_reads_a_recursive_type() {
    let list = record(&[("id", r#""long""#), ("next", r#"["null", "R"]"#)]);
    let bytes = file(&list, 100, &[[2, 2, 4, 0]]);
    let error = BatchReader::new(Reader::new(&bytes[..]).unwrap()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "R.next: a recursive type (R -> R) has no columns: read a projection that leaves this field out"
    );
    let options = BatchReader::builder().projection(["next.id"]);
    let batch = read_each_way(&options, &bytes)[0].remove(0).unwrap();
    assert_eq!(batch["next"].as_struct().column(0).as_primitive::<Int64Type>().values(), &[2]);
}

#[test]
fn salvage_skips_a_damaged_block() {
    let mut bytes = file(&schema(r#""boolean""#), 1, &[[1], [0], [1]]);
    let second = bytes.len() - 19 - 17;
    bytes[second] = 7;
    let mut batches = BatchReader::new(Reader::new(&bytes[..]).unwrap().salvage()).unwrap();
    let batch = batches.next().unwrap().unwrap();
    assert_eq!(batch["value"].as_boolean().iter().collect::<Vec<_>>(), [Some(true); 2]);
    assert_eq!((batches.next().is_none(), batches.losses().len()), (true, 1));
}

#[test]
fn a_decoder_takes_many_writers_and_can_be_filled_again() {
    let old = record(&[("buyer", r#""string""#), ("id", r#""int""#), ("gone", r#""double""#)]);
    let new = record(&[
        ("id", r#""long""#),
        ("customer", r#"["null", "string"], "aliases": ["buyer"]"#),
        ("tags", r#"{"type": "array", "items": "string"}, "default": ["web"]"#),
    ]);
    let datums: [(&[u8], _); 3] = [
        (b"\x02a\x0e\0\0\0\0\0\0\0\0", &old),
        (b"\x10\0\0", &new),
        (b"\x12\x02\x02b\x02\0\0", &new),
    ];
    let values =
        datums.map(|(datum, writer)| Decoder::new(writer, &new).unwrap().decode(datum).unwrap());
    let mut columns = BatchDecoder::new(&new).unwrap();
    for _ in 0..2 {
        for (datum, writer) in datums {
            columns.push(datum, writer).unwrap();
            assert!(columns.push(&datum[..datum.len() - 1], writer).is_err());
            assert!(columns.push(&[datum, &[0]].concat(), writer).is_err());
        }
        assert_rows(&[columns.finish().unwrap()], &values, &new);
    }
    assert_eq!(columns.finish().unwrap(), RecordBatch::new_empty(columns.schema()));
}

#[test]
fn dates_in_the_legacy_calendar_of_spark_are_corrected() {
    let dates = schema(r#"{"type": "int", "logicalType": "date"}"#);
    let legacy = WriterBuilder::new(&dates).metadata("org.apache.spark.legacyDateTime", "");
    let mut out = legacy.build(Vec::new()).unwrap();
    // 1 January of the year 1, in the Julian calendar.
    out.append_datum(&avro_serde::to_vec(&-719_164, &schema(r#""int""#)).unwrap()).unwrap();
    let batch =
        read_each_way(&BatchReader::builder(), &out.finish().unwrap())[0].remove(0).unwrap();
    assert_eq!(batch["value"].as_primitive::<Date32Type>().values(), &[-719_162]);
}

#[test]
fn a_decimal_with_no_precision_is_its_exact_text() {
    let connect = schema(
        r#"{"type": "bytes", "connect.name": "org.apache.kafka.connect.data.Decimal",
            "connect.parameters": {"scale": "2"}}"#,
    );
    let mut columns = BatchDecoder::new(&connect).unwrap();
    columns.push(&[4, 0x04, 0xe2], &connect).unwrap();
    let batch = columns.finish().unwrap();
    assert_eq!((batch["value"].as_string::<i32>().value(0), batch["value"].len()), ("12.50", 1));
}

#[test]
fn each_reader_gives_a_checkpoint_after_each_batch() {
    use futures_util::StreamExt;

    let (bytes, options) = (rows(300), BatchReader::builder().batch_size(70));
    let open = || Reader::from_slice(&bytes).unwrap();
    let check = |batch: RecordBatch, checkpoint| {
        let next = batch.column(0).as_primitive::<Int64Type>().values().last().unwrap() + 1;
        let rest = options.build(open().resume_slice(&checkpoint).unwrap()).unwrap();
        let ids = |it: RecordBatch| it.column(0).as_primitive::<Int64Type>().values().to_vec();
        assert_eq!(Vec::from_iter(rest.flat_map(|it| ids(it.unwrap()))), Vec::from_iter(next..300));
    };
    let mut blocking = options.build(open()).unwrap();
    while let Some(batch) = blocking.next() {
        check(batch.unwrap(), blocking.checkpoint());
    }
    let mut parallel = options.build_parallel(open()).unwrap();
    while let Some(batch) = parallel.next() {
        check(batch.unwrap(), parallel.checkpoint());
    }
    crate::support::block_on(async {
        let file = avro_serde::container::AsyncReader::new(&bytes[..]).await.unwrap();
        let mut stream = options.build_async(file).unwrap();
        while let Some(batch) = stream.next().await {
            check(batch.unwrap(), stream.checkpoint());
        }
    });
}
