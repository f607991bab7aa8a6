//! The check that the property test and the fuzz target share.

use arrow_array::{Array, BinaryArray, RecordBatch, RecordBatchOptions};
use avro_serde::container::{Reader, WriterBuilder};
use avro_serde::{Decoder, Error, ErrorKind, Limits, Schema, Value};
use avro_serde_arrow::{
    BatchEncoder, BatchReader, BatchReaderBuilder, BatchWriter, from_arrow_schema,
};

use crate::compare::assert_rows;
use crate::generate::{Datum, Model, Source, exact};

/// Whether `error` is about a value that a `Value` holds, and that its column cannot.
pub fn exceeds_column(error: &Error) -> bool {
    let causes = ["is not a UUID", "too many digits", "does not fit an interval", "big-decimal"];
    causes.iter().any(|cause| error.message().contains(cause))
}

/// Takes any bytes, makes two schemas and some datums of them, and panics unless columns agree with
/// `Value`s. Returns how many rows it compared.
pub fn columns(input: &[u8]) -> usize {
    let mut source = Source::new(input);
    let model = Model::generate(&mut source);
    let writer = model.schema();
    let reader =
        if source.one_in(2) { writer.clone() } else { model.evolved(&mut source).schema() };
    let limits = Limits { max_depth: 40, max_empty_values: 500, ..Limits::default() };
    let options = BatchReader::builder()
        .reader_schema(&reader)
        .enums_as_text(source.one_in(2))
        .unions_as_structs(source.one_in(2))
        .views(source.one_in(2))
        .batch_size(1 + source.below(5))
        .with_limits(limits);
    let mut columns = match options.build_decoder(&reader) {
        Ok(columns) => columns,
        Err(error) if error.kind() == ErrorKind::Limit => return 0,
        Err(error) if error.message().contains("recursive") => return 0,
        Err(error) => panic!("{error}\n{reader}"),
    };
    let Ok(decoder) = Decoder::new(&writer, &reader).map(|decoder| decoder.with_limits(limits))
    else {
        assert!(columns.push(&[], &writer).is_err());
        return 0;
    };

    let (mut values, mut datums) = (Vec::new(), Vec::new());
    for _ in 0..8 {
        let Some(datum) = Datum::generate(writer.root(), &mut source) else { break };
        let mut bytes = datum.encode_freely(&mut source);
        let is_damaged = source.one_in(4);
        if is_damaged {
            source.damage(&mut bytes);
        }
        match (columns.push(&bytes, &writer), decoder.decode::<Value>(&bytes)) {
            (Ok(()), Ok(value)) => {
                values.push(value);
                datums.push(bytes);
            }
            (Err(error), _) if exceeds_column(&error) || error.kind() == ErrorKind::Limit => {}
            (Err(ours), Err(theirs)) => {
                assert_eq!((ours.kind(), ours.offset()), (theirs.kind(), theirs.offset()));
            }
            (ours, theirs) => panic!("{ours:?}, but {theirs:?}\n{writer}\n{reader}\n{bytes:02x?}"),
        }
    }
    let batch = without_spare_capacity(columns.finish().unwrap());
    assert_rows(std::slice::from_ref(&batch), &values, &reader);
    assert_file_agrees(&options, &writer, &datums, |batches| {
        assert_rows(batches, &values, &reader)
    });
    assert_writes_back(&options, &batch.slice(values.len() / 3, values.len() / 2), &reader);
    values.len()
}

/// As [`exact`], for each buffer that the encoder reads.
fn without_spare_capacity(batch: RecordBatch) -> RecordBatch {
    let (schema, mut columns, rows) = batch.into_parts();
    columns.iter_mut().for_each(Array::shrink_to_fit);
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(schema, columns, &options).unwrap()
}

fn assert_file_agrees(
    options: &BatchReaderBuilder,
    writer: &Schema,
    datums: &[Vec<u8>],
    check: impl FnOnce(&[RecordBatch]),
) {
    let mut out = WriterBuilder::new(writer).block_size(200).build(Vec::new()).unwrap();
    // A reader may have skipped damage that a file's writer refuses.
    if datums.iter().all(|datum| out.append_datum(datum).is_ok()) {
        let file = exact(out.finish().unwrap());
        let batches = options.build(Reader::from_slice(&file).unwrap()).unwrap();
        check(&batches.collect::<Result<Vec<_>, _>>().unwrap());
    }
}

/// `batch`, which was read with `schema`, gives the same values when it is written under that
/// schema, and under the one that is derived from the batch.
pub fn assert_writes_back(options: &BatchReaderBuilder, batch: &RecordBatch, schema: &Schema) {
    let derived = from_arrow_schema(&batch.schema());
    let derived = derived.unwrap_or_else(|error| panic!("{error}\n{schema}"));
    for target in [schema, &derived] {
        let datums = BatchEncoder::new(target).encode(batch);
        let datums = datums.unwrap_or_else(|error| panic!("{error}\n{schema}\n{target}"));
        let by_row = avro_serde::without_shortcuts(|| BatchEncoder::new(target).encode(batch));
        assert_eq!(datums, by_row.unwrap());
        assert_copies_agree(options, &datums, target);
        let mut columns = options.clone().reader_schema(target).build_decoder(target).unwrap();
        datums.iter().for_each(|datum| columns.push(&exact(datum.unwrap()), target).unwrap());
        let again = columns.finish().unwrap();
        let values = datums.iter().map(|datum| avro_serde::from_slice(datum.unwrap(), target));
        let values: Vec<Value> = values.map(Result::unwrap).collect();
        assert_rows(&[again], &values, target);
        if std::ptr::eq(target, schema) {
            assert_rows(std::slice::from_ref(batch), &values, schema);
        }
    }
}

/// A longer batch, which a file's writer encodes one column at a time, gives the same datums.
fn assert_copies_agree(options: &BatchReaderBuilder, datums: &BinaryArray, schema: &Schema) {
    let copies = || datums.iter().flatten().cycle().take(41);
    let mut columns = options.clone().reader_schema(schema).build_decoder(schema).unwrap();
    copies().for_each(|datum| columns.push(datum, schema).unwrap());
    let batch = without_spare_capacity(columns.finish().unwrap());
    let cut = batch.num_rows().min(3);
    let file = WriterBuilder::new(schema).block_size(1100).build(Vec::new()).unwrap();
    let mut out = BatchWriter::new(file).unwrap();
    out.write(&batch.slice(cut, batch.num_rows() - cut)).unwrap();
    let bytes = out.finish().unwrap();
    let mut file = Reader::from_slice(&bytes).unwrap();
    copies().skip(cut).for_each(|datum| assert_eq!(file.next_datum().unwrap(), Some(datum)));
    assert_eq!(file.next_datum().unwrap(), None);
    // So many rows in one block reach the inner loop for reading.
    let options = options.clone().reader_schema(schema).batch_size(64);
    let read = || {
        options
            .build(Reader::from_slice(&bytes).unwrap())
            .unwrap()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    assert_eq!(read(), avro_serde::without_shortcuts(read));
}
