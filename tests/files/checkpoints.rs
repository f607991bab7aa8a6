//! Resuming from checkpoints, and following a file that grows.

use std::fs::{self, File};
use std::io::{Cursor, Write};

use avro_serde::container::{Checkpoint, Codec, Reader, Source, WriterBuilder};
use avro_serde::{ErrorKind, Result};
use pretty_assertions::assert_eq;

use crate::support::*;

fn open(bytes: &[u8]) -> Reader<Cursor<&[u8]>> {
    Reader::new(Cursor::new(bytes)).unwrap()
}

#[track_caller]
fn rest(mut file: Reader<impl Source>) -> Vec<Row> {
    file.records().collect::<Result<_>>().unwrap()
}

/// The checkpoint before each record, after the last, and after the end. Each has been stored.
fn checkpoints(mut file: Reader<impl Source>) -> Vec<Checkpoint> {
    let mut records = file.records::<Row>();
    let mut all = vec![records.checkpoint()];
    while records.next().transpose().unwrap().is_some() {
        all.push(records.checkpoint());
    }
    all.push(records.checkpoint());
    let through_json = |it| serde_json::from_value::<Checkpoint>(serde_json::json!(it)).unwrap();
    all.iter().map(|it| through_json(it).to_string().parse().unwrap()).collect()
}

#[test]
fn every_record_can_be_resumed_from() {
    let rows = rows(0..23);
    for codec in codecs() {
        let bytes = write(small_blocks(codec), &rows);
        let all = checkpoints(Reader::new(Trickle::new(&bytes[..])).unwrap());
        assert_eq!(all, checkpoints(Reader::from_slice(&bytes).unwrap()));
        for (index, checkpoint) in all.iter().enumerate() {
            let expected = &rows[index.min(rows.len())..];
            let resumed = || open(&bytes).resume(checkpoint).unwrap();
            assert_eq!(rest(resumed()), expected);
            assert_eq!(rest(resumed().salvage()), expected);
            assert_eq!(
                checkpoints(resumed())[..expected.len() + 1],
                all[index..][..expected.len() + 1]
            );
            assert_eq!(
                rest(Reader::from_slice(&bytes).unwrap().resume_slice(checkpoint).unwrap()),
                expected
            );
        }
    }
}

#[test]
fn a_checkpoint_outlives_the_buffered_bytes_of_its_block() {
    let rows = rows(0..60_000);
    let bytes = write(small_blocks(Codec::Null).block_size(400_000), &rows);
    let (blocks, mut file) = (blocks(&bytes), open(&bytes[..bytes.len() - 1]));
    assert!(until_error(file.records::<Row>()).1.is_some());
    let unread = blocks.last().unwrap().1 as usize;
    assert_eq!(rest(open(&bytes).resume(&file.checkpoint()).unwrap()), rows[rows.len() - unread..]);
}

#[test]
fn the_text_of_a_checkpoint_is_stable_and_checked() {
    let bytes = handmade(r#""int""#, "null", &[(3, &[2, 4, 6])]);
    let mut file = open(&bytes);
    file.next_record::<i32>().unwrap();
    let text = file.checkpoint().to_string();
    assert_eq!(
        text,
        "avro1-66c654b1296166fa-0-ffffffffffffffff-38-bcb36db5c4f6597-1-0-76dde06a784c9290"
    );
    assert_eq!(format!("\u{feff}{text}\r\n").parse::<Checkpoint>().unwrap(), file.checkpoint());
    for cut in 0..text.len() {
        assert!(text[..cut].parse::<Checkpoint>().is_err());
    }
    assert!(text.replace("-1-0-", "-2-0-").parse::<Checkpoint>().is_err());
}

#[test]
fn a_checkpoint_keeps_its_split() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..23));
    for middle in (0..bytes.len() as u64).step_by(13) {
        for range in [0..middle, middle..bytes.len() as u64] {
            let part = || open(&bytes).split(range.clone()).unwrap();
            let rows = rest(part());
            for (index, checkpoint) in checkpoints(part()).iter().enumerate() {
                let expected = &rows[index.min(rows.len())..];
                let resumed = || open(&bytes).resume(checkpoint).unwrap();
                assert_eq!(rest(resumed()), expected);
                assert_eq!(rest(resumed().split(range.clone()).unwrap()), expected);
                assert_eq!(rest(part().resume(checkpoint).unwrap()), expected);
                assert!(resumed().split(1..2).is_err());
                assert!(open(&bytes).split(1..2).unwrap().resume(checkpoint).is_err());
            }
        }
    }
}

#[test]
fn salvage_resumes_around_damage_at_every_byte() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..14));
    for at in blocks(&bytes)[0].0.start as usize..bytes.len() {
        let mut bytes = bytes.clone();
        bytes[at] ^= 0x81;
        let rows = rest(open(&bytes).salvage());
        for (index, checkpoint) in checkpoints(open(&bytes).salvage()).iter().enumerate() {
            let resumed = open(&bytes).salvage().resume(checkpoint).unwrap();
            assert_eq!(rest(resumed), rows[index.min(rows.len())..]);
        }
    }
}

#[test]
fn damage_is_met_again_after_resuming() {
    // A bad boolean, and then more records than the block declares.
    for block in [(3, &[1, 7, 1][..]), (1, &[1, 1])] {
        let bytes = handmade(r#""boolean""#, "null", &[block, (1, &[0])]);
        let mut file = open(&bytes);
        let (_, error) = until_error(file.records::<bool>());
        let resumed = || open(&bytes).resume(&file.checkpoint()).unwrap();
        let (records, again) = until_error(resumed().records::<bool>());
        assert_eq!((records, again.unwrap().to_string()), (vec![], error.unwrap().to_string()));
        let mut salvaged = resumed().salvage();
        assert_eq!(until_error(salvaged.records::<bool>()).0, [false]);
        assert_eq!(salvaged.losses().len(), 1);
    }
}

#[test]
fn blocks_and_empty_records_have_checkpoints() {
    let bytes = handmade(r#""null""#, "null", &[(3, &[]), (0, &[]), (2, &[])]);
    let left = |at| open(&bytes).resume(&at).unwrap().values().count();
    let mut file = open(&bytes);
    file.next_block().unwrap().unwrap().records::<()>().next().unwrap().unwrap();
    assert_eq!(left(file.checkpoint()), 4);
    let mut resumed = open(&bytes).resume(&file.checkpoint()).unwrap();
    assert_eq!(resumed.next_raw_block().unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(resumed.next_block().unwrap().unwrap().count(), 2);
    let mut file = open(&bytes);
    file.next_raw_block().unwrap();
    assert_eq!(left(file.checkpoint()), 2);
}

#[test]
fn another_or_a_rewritten_file_is_refused() {
    let (mut rows, options) = (rows(0..23), || small_blocks(Codec::Null));
    let bytes = write(options(), &rows);
    let checkpoint = &checkpoints(open(&bytes))[12];
    let mut others = vec![
        write(WriterBuilder::new(row_schema()).block_size(45), &rows),
        write(options().metadata("run", "2"), &rows),
        write(options().block_size(60), &rows),
        write(options(), &rows[1..]),
        write(options(), &rows[..3]),
        bytes[..checkpoint.offset() as usize + 5].to_vec(),
    ];
    rows[11].id += 1;
    others.push(write(options(), &rows));
    for other in others {
        assert_eq!(
            open(&other).salvage().resume(checkpoint).unwrap_err().kind(),
            ErrorKind::Mismatch
        );
        let slice = Reader::from_slice(&other).unwrap();
        assert_eq!(slice.resume_slice(checkpoint).unwrap_err().kind(), ErrorKind::Mismatch);
    }
}

#[test]
fn a_file_is_followed_as_it_grows_by_one_byte() {
    let rows = rows(0..14);
    for (codec, salvages) in codecs().flat_map(|codec| [(codec, false), (codec, true)]) {
        let bytes = write(small_blocks(codec), &rows);
        let (blocks, mut sink) = (blocks(&bytes), tempfile::NamedTempFile::new().unwrap());
        let source = sink.reopen().unwrap();
        let (mut live, mut seen) = (None, Vec::<Row>::new());
        let (mut checkpoint, mut seen_by_restarts) = (None, Vec::<Row>::new());
        for length in 1..=bytes.len() {
            sink.write_all(&bytes[length - 1..length]).unwrap();
            let configure = |file: Reader<_>| if salvages { file.salvage() } else { file };
            live = live.or_else(|| Reader::follow(&source).unwrap().map(configure));
            assert_eq!(live.is_some(), length as u64 >= blocks[0].0.start);
            let Some(live) = &mut live else { continue };
            seen.extend(live.records().map(Result::<Row>::unwrap));
            let whole = blocks.iter().filter(|(range, _)| range.end <= length as u64);
            assert_eq!(seen, rows[..whole.map(|(_, count)| *count as usize).sum()]);
            assert!(live.losses().is_empty());

            let mut file = Reader::follow(Cursor::new(&bytes[..length])).unwrap().unwrap();
            if let Some(checkpoint) = &checkpoint {
                file = file.resume(checkpoint).unwrap();
            }
            seen_by_restarts.extend(file.records().map(Result::<Row>::unwrap));
            checkpoint = Some(file.checkpoint());
            assert_eq!(seen_by_restarts, seen);
        }
    }
}

#[test]
fn a_follower_reports_a_wrong_block_size_and_does_not_wait() {
    let mut bytes = handmade(r#""int""#, "null", &[(1, &[2]), (1, &[4]), (1, &[6])]);
    let second = blocks(&bytes)[1].0.start as usize;
    bytes[second + 1] = 126;
    let follow = || Reader::follow(Cursor::new(&bytes)).unwrap().unwrap();
    let (records, error) = until_error(follow().records::<i32>());
    assert_eq!((records, error.is_some()), (vec![1], true));
    assert_eq!(until_error(follow().salvage().records::<i32>()).0, [1, 3]);
}

#[test]
fn a_follower_forgets_a_half_written_block_that_recovery_replaces() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes = handmade(r#""int""#, "null", &[(1, &[2]), (2, &[4, 6])]);
    fs::write(&file, &bytes[..bytes.len() - 17]).unwrap();
    let mut follower = Reader::follow(file.reopen().unwrap()).unwrap().unwrap();
    assert_eq!(follower.next_record::<i32>().unwrap(), Some(1));

    let sink = File::options().read(true).write(true).open(&file).unwrap();
    let (mut out, _) = WriterBuilder::new(follower.schema()).recover(sink).unwrap();
    [8, 9].iter().for_each(|number| out.append(number).unwrap());
    out.finish().unwrap();
    assert_eq!(follower.records::<i32>().collect::<Result<Vec<_>>>().unwrap(), [8, 9]);
}

#[cfg(feature = "rayon")]
#[test]
fn parallel_readers_give_and_take_checkpoints() {
    let rows = rows(0..23);
    let bytes = write(small_blocks(Codec::Null), &rows);
    let (all, mut records) = (checkpoints(open(&bytes)), open(&bytes).par_records::<Row>());
    for (index, checkpoint) in all[..=rows.len()].iter().enumerate() {
        assert_eq!(records.checkpoint(), *checkpoint);
        records.next();
        let resumed = open(&bytes).resume(checkpoint).unwrap().par_records();
        assert_eq!(resumed.collect::<Result<Vec<Row>>>().unwrap(), rows[index..]);
    }
    let mut counts = open(&bytes).par_blocks(|block| Ok(block.count()));
    let first = counts.next().unwrap().unwrap();
    assert_eq!(counts.checkpoint(), all[first as usize]);
}

#[cfg(all(feature = "columns", feature = "rayon"))]
#[test]
fn batches_of_columns_have_checkpoints_before_a_pending_error() {
    // The third record is null, which the reader's schema cannot hold.
    let bytes = handmade(r#"["null", "int"]"#, "null", &[(1, &[2, 2]), (3, &[2, 4, 0, 2, 6])]);
    let longs = r#""long""#.parse().unwrap();
    let left = |at| open(&bytes).resume(&at).unwrap().values().count();
    let mut batches = open(&bytes).into_columns(&longs, Default::default()).unwrap();
    let after_each = std::iter::from_fn(|| batches.next().map(|_| left(batches.checkpoint())));
    assert_eq!(after_each.collect::<Vec<_>>(), [2, 1, 0]);
    let mut batches = open(&bytes).par_columns(&longs, Default::default(), drop).unwrap();
    let after_each = std::iter::from_fn(|| batches.next().map(|_| left(batches.checkpoint())));
    assert_eq!(after_each.collect::<Vec<_>>(), [3, 2, 1, 0]);
}

#[cfg(feature = "tokio")]
#[test]
fn the_async_reader_resumes_and_follows() {
    use avro_serde::container::AsyncReader;
    use futures_util::{StreamExt, TryStreamExt};

    let rows = rows(0..14);
    let bytes = write(small_blocks(Codec::Null), &rows);
    let all = checkpoints(open(&bytes));
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        for (index, checkpoint) in all[..rows.len()].iter().enumerate() {
            let file = AsyncReader::new(Cursor::new(&bytes)).await.unwrap();
            let mut records = file.resume(checkpoint).await.unwrap().into_records::<Row>();
            assert_eq!(records.next().await.unwrap().unwrap(), rows[index]);
            assert_eq!(records.checkpoint(), all[index + 1]);
            assert_eq!(records.try_collect::<Vec<_>>().await.unwrap(), rows[index + 1..]);
        }

        let mut sink = tempfile::NamedTempFile::new().unwrap();
        let (mut live, mut seen) = (None, Vec::new());
        for byte in &bytes {
            sink.write_all(&[*byte]).unwrap();
            if live.is_none() {
                let file = AsyncReader::follow(AsyncFile(sink.reopen().unwrap())).await.unwrap();
                live = file.map(AsyncReader::into_records::<Row>);
            }
            if let Some(live) = &mut live {
                seen.extend(live.try_collect::<Vec<_>>().await.unwrap());
            }
        }
        assert_eq!(seen, rows);
    });
}
