use std::io::Cursor;

use avro_serde::container::{AsyncReader, AsyncWriter, Codec, Reader};
use avro_serde::{Decoder, ErrorKind, Result};
use futures_util::future::join;
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use pretty_assertions::assert_eq;
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

use crate::support::*;

/// The bound shows that the futures can be spawned.
fn run<T>(future: impl Future<Output = T> + Send) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

#[test]
fn records_cross_a_narrow_pipe() {
    for codec in codecs() {
        let ((sink, source), all) = (duplex(7), rows(0..40));
        let writing = async {
            let mut out = small_blocks(codec).build_async(sink).await?;
            for row in &all {
                out.append(row).await?;
            }
            out.finish().await
        };
        let reading = async { AsyncReader::new(source).await?.into_records().try_collect().await };
        let (sink, records): (_, Result<Vec<Row>>) = run(join(writing, reading));
        sink.unwrap();
        assert_eq!(records.unwrap(), all);
    }
}

#[test]
fn a_cut_file_fails_as_it_does_without_tokio() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..12));
    for length in 0..=bytes.len() {
        let bytes = &bytes[..length];
        let expected: Result<Vec<Result<Row>>> =
            Reader::new(bytes).map(|file| file.into_records().collect());
        let found: Result<Vec<Result<Row>>> =
            run(async { Ok(AsyncReader::new(bytes).await?.into_records().collect().await) });
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }
}

#[test]
fn splits_salvage_decoders_and_borrowing_work_with_tokio() {
    let bytes = handmade(
        r#""string""#,
        "null",
        &[(1, b"\x02a"), (1, b"\x02b"), (2, b"\x02c"), (1, b"\x02d")],
    );
    run(async {
        let start = blocks(&bytes)[0].0.start;
        let file = AsyncReader::new(Cursor::new(&bytes)).await.unwrap();
        let mut file = file.split(start..u64::MAX).await.unwrap().salvage();
        assert_eq!(file.next_record::<bool>().await.unwrap_err().kind(), ErrorKind::Mismatch);
        assert_eq!(file.next_record().await.unwrap(), Some("b"));
        let decoder = Decoder::new(file.schema(), file.schema()).unwrap();
        let mut rest = file.into_records_with::<String>(&decoder);
        assert_eq!(rest.by_ref().try_collect::<Vec<_>>().await.unwrap(), ["d"]);
        assert_eq!(rest.get_ref().losses().len(), 1);
    });
}

#[test]
fn a_cancelled_read_loses_nothing() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..12));
    let (header, body) = bytes.split_at(blocks(&bytes)[0].0.start as usize);
    run(async {
        let (mut sink, source) = duplex(1000);
        sink.write_all(header).await.unwrap();
        let (mut file, mut records) = (AsyncReader::new(source).await.unwrap(), Vec::new());
        for &byte in body {
            sink.write_u8(byte).await.unwrap();
            tokio::task::yield_now().await;
            while let Some(record) = file.next_record::<Row>().now_or_never() {
                records.push(record.unwrap().unwrap());
            }
        }
        assert_eq!(records, rows(0..12));
    });
}

#[test]
fn a_cancelled_append_adds_nothing() {
    run(async {
        let (sink, mut source) = duplex(200);
        let mut out = small_blocks(Codec::Null).build_async(sink).await.unwrap();
        let mut accepted = rows(0..40);
        accepted.retain(|row| out.append(row).now_or_never().is_some());
        assert!(accepted.len() < 40);
        let mut bytes = Vec::new();
        let (sink, size) = join(out.finish(), source.read_to_end(&mut bytes)).await;
        assert!(sink.is_ok() && size.is_ok());
        assert_eq!(read::<Row>(&bytes).unwrap(), accepted);
    });
}

#[test]
fn an_async_sink_that_failed_is_reported_by_every_later_call() {
    run(async {
        let (sink, source) = duplex(1000);
        let mut out = AsyncWriter::new(sink, row_schema()).await.unwrap();
        drop(source);
        out.append(&Row::default()).await.unwrap();
        let outcomes =
            [out.flush().await, out.append(&Row::default()).await, out.finish().await.map(drop)];
        assert_eq!(outcomes.map(|outcome| outcome.unwrap_err().kind()), [ErrorKind::Io; 3]);
    });
}
