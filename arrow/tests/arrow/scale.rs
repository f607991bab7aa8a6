//! Very large input and output, each test in a process with capped memory and CPU time.

use std::io::{self, Read};
use std::sync::Arc;

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BinaryArray, DictionaryArray, Int32Array, ListArray, NullArray, RecordBatch,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use avro_serde::container::{AsyncReader, Reader, Writer, WriterBuilder};
use avro_serde::{ErrorKind, Limits, Schema};
use avro_serde_arrow::{BatchDecoder, BatchEncoder, BatchReader, BatchWriter, from_arrow_schema};
use futures_util::StreamExt;
use integer_encoding::VarInt;
use pretty_assertions::assert_eq;

use crate::confine::{confined, confined_to};
use crate::support::{block_on, cause, file, outline, read_each_way, schema};
use crate::text::{array, defaulted, doubling, field, list, record};

fn varint(number: usize) -> Vec<u8> {
    (number as i64).encode_var_vec()
}

/// A datum of `bytes` or of a `string`.
fn zeros(length: usize) -> Vec<u8> {
    [varint(length), vec![0; length]].concat()
}

/// An array of `count` items, each of which is the byte 0.
fn zero_items(count: usize) -> Vec<u8> {
    [zeros(count), vec![0]].concat()
}

/// A file that has the same block many times, and is never whole in memory.
struct Repeated {
    file: Vec<u8>,
    block_start: usize,
    at: usize,
    repeats: usize,
}

impl Repeated {
    fn new(schema: &Schema, datums: &[impl AsRef<[u8]>], blocks: usize) -> Self {
        let file = file(schema, 128 << 20, datums);
        let block_start = Reader::from_slice(&file).unwrap().header().size() as usize;
        Self { file, block_start, at: 0, repeats: blocks - 1 }
    }
}

impl Read for Repeated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.file.len() && self.repeats > 0 {
            (self.at, self.repeats) = (self.block_start, self.repeats - 1);
        }
        (&self.file[self.at..]).read(buffer).inspect(|count| self.at += count)
    }
}

impl tokio::io::AsyncRead for Repeated {
    fn poll_read(
        mut self: std::pin::Pin<&mut Self>,
        _: &mut std::task::Context<'_>,
        buffer: &mut tokio::io::ReadBuf<'_>,
    ) -> std::task::Poll<io::Result<()>> {
        self.read(buffer.initialize_unfilled()).map(|count| buffer.advance(count)).into()
    }
}

fn batch_of(column: ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter([("x", column)]).unwrap()
}

/// One row, which is a list of all of `items`.
fn one_list(items: ArrayRef) -> RecordBatch {
    let field = Arc::new(Field::new("item", items.data_type().clone(), true));
    let offsets = OffsetBuffer::from_lengths([items.len()]);
    batch_of(Arc::new(ListArray::new(field, offsets, items, None)))
}

/// `count` rows that all refer to one value of a mebibyte.
fn repeated_mebibyte(count: usize) -> ArrayRef {
    let values = Arc::new(BinaryArray::from_iter_values([vec![0; 1 << 20]]));
    Arc::new(DictionaryArray::<Int32Type>::new(Int32Array::from(vec![0; count]), values))
}

/// As [`repeated_mebibyte`], with views.
fn repeated_view(count: usize) -> ArrayRef {
    let mut views = BinaryViewBuilder::new();
    let buffer = views.append_block(vec![0_u8; 1 << 20].into());
    (0..count).for_each(|_| views.try_append_view(buffer, 0, 1 << 20).unwrap());
    Arc::new(views.finish())
}

#[test]
fn a_file_of_500_megabytes_is_read_each_way_and_written_in_128() {
    confined_to(60, 128, || {
        let schema = schema(&record("R", &field("x", r#""bytes""#)));
        let input = || Repeated::new(&schema, &vec![zeros(1000); 100], 5_000);
        let (options, file) = (BatchReader::builder(), || Reader::new(input()).unwrap());
        let mut out = BatchWriter::new(Writer::new(io::sink(), &schema).unwrap()).unwrap();
        let batches = options.build(file()).unwrap().map(Result::unwrap);
        let copied =
            batches.inspect(|batch| out.write(batch).unwrap()).map(|it| it.num_rows()).sum();
        out.finish().unwrap();
        let parallel =
            options.build_parallel(file()).unwrap().map(|it| it.unwrap().num_rows()).sum();
        let streamed = block_on(async {
            let batches = options.build_async(AsyncReader::new(input()).await.unwrap()).unwrap();
            batches.fold(0, async |rows, batch| rows + batch.unwrap().num_rows()).await
        });
        assert_eq!([copied, parallel, streamed], [500_000; 3]);
    });
}

#[test]
fn ten_thousand_columns_are_read_in_reverse_and_written_back() {
    confined(|| {
        let size = 10_000;
        let column = |at| field(&format!("f{at}"), r#"["null","string"]"#);
        let writer = schema(&record("R", &list(size, column)));
        let reader = schema(&record("R", &list(size, |at| column(size - 1 - at))));
        let datum = [&b"\x02\x02a".repeat(size - 1)[..], &[0]].concat();
        let options = BatchReader::builder().reader_schema(&reader);
        for mut items in read_each_way(&options, &file(&writer, 1 << 20, &[&datum; 3])) {
            let batch = items.remove(0).unwrap();
            assert_eq!((batch.column(0).null_count(), batch.column(1).null_count()), (3, 0));
            assert_eq!(from_arrow_schema(&batch.schema()).unwrap().root().fields().len(), size);
            assert!(BatchEncoder::new(&writer).encode(&batch).unwrap().value(2) == datum);
        }
    });
}

#[test]
fn an_enum_of_10_000_symbols_is_not_copied_for_each_of_10_000_batches() {
    confined(|| {
        let symbols = list(10_000, |at| format!(r#""S{at}""#));
        let schema = schema(&format!(r#"{{"type":"enum","name":"E","symbols":[{symbols}]}}"#));
        let bytes = file(&schema, 1 << 20, &(0..10_000).map(varint).collect::<Vec<_>>());
        let batches =
            BatchReader::builder().batch_size(1).build(Reader::from_slice(&bytes).unwrap());
        let batches: Vec<_> = batches.unwrap().map(Result::unwrap).collect();
        assert_eq!(batches[9_999].column(0).as_dictionary::<Int32Type>().key(0), Some(9_999));
    });
}

/// The cap leaves no room to keep them all.
#[test]
fn a_decoder_takes_datums_of_5_000_writers() {
    confined_to(30, 64, || {
        let known = field("id", r#""int""#);
        let mut columns = BatchDecoder::new(&schema(&record("R", &known))).unwrap();
        for at in 0..5_000 {
            let extra = field(&format!("f{at}{}", "x".repeat(16_000)), r#""null""#);
            columns.push(&varint(at), &schema(&record("R", &format!("{known},{extra}")))).unwrap();
        }
        let batch = columns.finish().unwrap();
        assert!(batch.column(0).as_primitive::<Int32Type>().values().iter().copied().eq(0..5_000));
    });
}

/// A null of this type is one byte, and takes 8 KiB in its 1,024 columns.
fn nullable_tree() -> String {
    format!(r#"["null",{}]"#, doubling(10, &field("leaf", r#""long""#), ""))
}

#[test]
fn nulls_of_nested_records_end_batches_early() {
    confined_to(30, 128, || {
        let bytes = file(&schema(&nullable_tree()), 1 << 20, &vec![[0]; 20_000]);
        let options = BatchReader::builder().batch_size(20_000).batch_bytes(8 << 20);
        let batches = options.build(Reader::from_slice(&bytes).unwrap()).unwrap();
        assert_eq!(batches.map(|it| it.unwrap().column(0).null_count()).sum::<usize>(), 20_000);
    });
}

#[test]
fn a_row_of_nested_nulls_or_defaults_stops_at_the_limit() {
    confined_to(30, 128, || {
        let limits = Limits { max_block_bytes: 8 << 20, ..Limits::default() };
        let known = field("id", r#""int""#);
        let with = |added: String| array(&record("Item", &format!("{known},{added}")));
        let narrow = array(&record("Item", &known));
        let default = format!("[{}]", list(100, |_| "null".to_owned()));
        let numbers = format!("[{}]", list(1000, |_| "[0]".to_owned()));
        let nested = doubling(8, &defaulted("leaf", r#""long""#, "7"), r#","default":{}"#);
        for (writer, reader) in [
            (array(&nullable_tree()), array(&nullable_tree())),
            (narrow.clone(), with(defaulted("added", &nullable_tree(), "null"))),
            (narrow.clone(), with(defaulted("added", &array(&nullable_tree()), &default))),
            (narrow.clone(), with(defaulted("added", &array(&array(r#""long""#)), &numbers))),
            (narrow.clone(), with(defaulted("added", &nested, "{}"))),
        ] {
            let bytes = file(&schema(&writer), 1 << 20, &[zero_items(100_000), zero_items(1)]);
            let file = Reader::with_limits(&bytes[..], limits).unwrap();
            let batches = BatchReader::builder().reader_schema(&schema(&reader)).build(file);
            let error = cause(batches.unwrap().next().unwrap().unwrap_err());
            assert_eq!((error.kind(), error.row()), (ErrorKind::Limit, Some(0)), "{error}");
        }
    });
}

#[test]
fn a_count_of_rows_that_the_block_does_not_hold_reserves_nothing() {
    confined(|| {
        let schema = schema(r#""string""#);
        let mut bytes = file(&schema, 100, &[[0]]);
        let start = Reader::from_slice(&bytes).unwrap().header().size() as usize;
        bytes.splice(start..=start, varint(1 << 50));
        for items in read_each_way(&BatchReader::builder().batch_size(usize::MAX), &bytes) {
            assert!(items.last().unwrap().is_err(), "{:?}", outline(&items));
        }
    });
}

#[test]
fn a_small_batch_that_would_write_a_huge_row_stops_at_the_limit() {
    confined_to(20, 128, || {
        let limits = Limits { max_block_bytes: 8 << 20, ..Limits::default() };
        let cases: [(ArrayRef, _); 3] = [
            (repeated_view(100_000), r#""bytes""#),
            (Arc::new(NullArray::new(i32::MAX as usize)), r#"["null","long"]"#),
            (repeated_mebibyte(100_000), r#""bytes""#),
        ];
        for (items, ty) in cases {
            let (batch, schema) = (one_list(items), schema(&record("R", &field("x", &array(ty)))));
            let error = BatchEncoder::new(&schema).with_limits(limits).encode(&batch).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
            let file = WriterBuilder::new(&schema).with_limits(limits);
            let mut out = BatchWriter::new(file.build(io::sink()).unwrap()).unwrap();
            assert_eq!(out.write(&batch).unwrap_err().kind(), ErrorKind::Limit);
        }
    });
}

#[test]
fn a_small_batch_that_writes_a_gigabyte_is_written_a_block_at_a_time() {
    confined_to(20, 128, || {
        let large = format!(r#""{}""#, "x".repeat(1 << 20));
        let with_default =
            [field("x", r#""int""#), defaulted("y", r#""string""#, &large)].join(",");
        for (column, fields) in [
            (repeated_mebibyte(1000), field("x", r#""bytes""#)),
            (Arc::new(Int32Array::from(vec![0; 1000])), with_default),
        ] {
            let mut written = Counter(0);
            let file = Writer::new(&mut written, &schema(&record("R", &fields))).unwrap();
            let mut out = BatchWriter::new(file).unwrap();
            out.write(&batch_of(column)).unwrap();
            assert!(out.finish().unwrap().0 > 1000 << 20);
        }
    });
}

/// Counts the bytes that are written to it.
struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The cap counts the capacity of buffers, of which about 2 GiB are ever used.
fn with_2_gib(test: impl FnOnce() + Send) {
    confined_to(120, 10 << 10, test);
}

#[test]
#[ignore = "takes over 2 GiB of memory"]
fn a_batch_of_a_file_ends_before_the_row_that_would_pass_2_gib() {
    with_2_gib(|| {
        let input = Repeated::new(&schema(r#""bytes""#), &[zeros(32 << 20)], 66);
        let options = BatchReader::builder().batch_bytes(usize::MAX);
        let ends = options.build(Reader::new(input).unwrap()).unwrap().map(|batch| {
            let batch = batch.unwrap();
            batch.column(0).to_data().validate_full().unwrap();
            *batch.column(0).as_binary::<i32>().value_offsets().last().unwrap()
        });
        assert_eq!(ends.collect::<Vec<_>>(), [63 * (32 << 20), 3 * (32 << 20)]);
    });
}

#[test]
#[ignore = "takes over 2 GiB of memory"]
fn a_decoder_refuses_the_row_that_would_pass_2_gib_until_it_is_finished() {
    with_2_gib(|| {
        let wide_null = r#"["null",{"type":"fixed","name":"F","size":33554432}]"#;
        for (schema, datum) in
            [(schema(r#""bytes""#), zeros(32 << 20)), (schema(wide_null), vec![0])]
        {
            let mut columns = BatchDecoder::new(&schema).unwrap();
            (0..63).for_each(|_| columns.push(&datum, &schema).unwrap());
            let error = columns.push(&datum, &schema).unwrap_err();
            assert_eq!((error.kind(), error.row()), (ErrorKind::Limit, Some(63)));
            assert_eq!(columns.finish().unwrap().num_rows(), 63);
            columns.push(&datum, &schema).unwrap();
            assert_eq!(columns.finish().unwrap().num_rows(), 1);
        }
    });
}

#[test]
#[ignore = "takes over 2 GiB of memory"]
fn an_encoder_refuses_datums_that_pass_2_gib_together() {
    with_2_gib(|| {
        let encoder = BatchEncoder::new(&schema(&record("R", &field("x", r#""bytes""#))));
        let error = encoder.encode(&batch_of(repeated_mebibyte(100_000))).unwrap_err();
        assert_eq!(error.message(), "the datums pass 2 GiB: encode a slice of the batch");
    });
}
