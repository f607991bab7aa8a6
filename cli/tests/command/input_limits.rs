//! The `--max-*` limits on Arrow and Parquet input.

use std::sync::Arc;

use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use avro_serde_arrow::arrow_array::{ArrayRef, Int64Array, NullArray, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use pretty_assertions::assert_eq;

use crate::Folder;

fn batch(column: ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter([("a", column)]).unwrap()
}

/// The batch as an Arrow stream and as an Arrow file.
fn arrow(batch: &RecordBatch, codec: Option<CompressionType>) -> [Vec<u8>; 2] {
    let (options, schema) =
        (IpcWriteOptions::default().try_with_compression(codec).unwrap(), batch.schema());
    let mut stream = StreamWriter::try_new_with_options(vec![], &schema, options.clone()).unwrap();
    let mut file = FileWriter::try_new_with_options(vec![], &schema, options).unwrap();
    stream.write(batch).and(file.write(batch)).unwrap();
    [stream.into_inner().unwrap(), file.into_inner().unwrap()]
}

#[test]
fn a_batch_or_a_page_is_bounded_before_it_is_decompressed() {
    let (folder, zeros) = (Folder::new(), batch(Arc::new(Int64Array::from(vec![0; 10_000]))));
    let options = WriterProperties::builder().set_dictionary_enabled(false);
    let options = options.set_compression(Compression::ZSTD(Default::default())).build();
    let mut parquet = ArrowWriter::try_new(Vec::new(), zeros.schema(), Some(options)).unwrap();
    parquet.write(&zeros).unwrap();
    let codecs = [None, Some(CompressionType::ZSTD), Some(CompressionType::LZ4_FRAME)];
    let inputs = codecs.into_iter().flat_map(|codec| arrow(&zeros, codec)).map(|it| ("arrow", it));
    for (format, input) in inputs.chain([("parquet", parquet.into_inner().unwrap())]) {
        let write = |limit: &str| folder.pipe(&format!("write -f {format} {limit}"), &input);
        write("--max-block-bytes 50000").fails("standard input: ", "raise --max-block-bytes");
        write("--max-schema-bytes 40").fails("standard input: ", "raise --max-schema-bytes");
        let file = write("--max-block-bytes 100000").bytes();
        assert_eq!(folder.pipe("cat", file).text(), "{\"a\":0}\n".repeat(10_000));
    }
}

#[test]
fn a_tiny_batch_cannot_hold_endless_nulls() {
    let folder = Folder::new();
    for input in arrow(&batch(Arc::new(NullArray::new(1 << 21))), None) {
        folder.pipe("write -f arrow", input).fails("standard input: ", "--max-empty-values");
    }
}
