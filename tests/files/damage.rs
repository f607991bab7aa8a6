use avro_serde::ErrorKind;
use avro_serde::container::{Codec, Reader};
use pretty_assertions::assert_eq;

use crate::support::*;

fn ints(blocks: &[(i64, &[u8])]) -> Vec<u8> {
    handmade(r#""int""#, "null", blocks)
}

#[track_caller]
fn outcome(bytes: &[u8]) -> (Vec<i32>, String) {
    let mut file = Reader::new(bytes).unwrap();
    let (records, error) = until_error(file.records());
    let error = error.unwrap().to_string();
    assert_eq!(file.next_record::<i32>().unwrap_err().to_string(), error);
    (records, error)
}

#[test]
fn a_file_cut_at_any_length_gives_its_whole_blocks_and_then_an_error() {
    for codec in codecs() {
        let all = rows(0..12);
        let bytes = write(small_blocks(codec), &all);
        let layout = blocks(&bytes);
        for length in 0..=bytes.len() as u64 {
            let (records, error) = match Reader::new(&bytes[..length as usize]) {
                Ok(mut file) => until_error(file.records::<Row>()),
                Err(error) => (Vec::new(), Some(error)),
            };
            let whole = layout.iter().filter(|(range, _)| range.end <= length);
            assert_eq!(records, all[..whole.map(|(_, count)| *count as usize).sum()]);
            let is_between_blocks =
                layout.iter().any(|(range, _)| [range.start, range.end].contains(&length));
            assert_eq!(
                error.map(|error| (error.kind(), error.offset())),
                (!is_between_blocks).then_some((ErrorKind::UnexpectedEnd, Some(length))),
            );
        }
    }
}

#[test]
fn a_wrong_sync_marker_is_an_error() {
    let mut bytes = ints(&[(1, &[2]), (1, &[4])]);
    *bytes.last_mut().unwrap() ^= 1;
    assert_eq!(
        outcome(&bytes),
        (vec![1], "the block does not end in the file's sync marker (at byte 78)".into())
    );
}

#[test]
fn a_count_that_is_too_large_or_too_small_is_an_error() {
    let with_count = |count| outcome(&ints(&[(count, &[2, 4]), (1, &[6])]));
    assert_eq!(
        with_count(3),
        (vec![1, 2], "the block ends after 2 of its 3 records (at byte 56)".into())
    );
    assert_eq!(
        with_count(1),
        (vec![1], "the block has 1 bytes more than its 1 records (at byte 56)".into())
    );
    assert_eq!(
        with_count(0),
        (vec![], "the block has 2 bytes more than its 0 records (at byte 56)".into())
    );
    assert_eq!(with_count(-1), (vec![], "a block cannot have -1 records (at byte 56)".into()));
}

#[test]
fn a_block_of_borrowed_records_reports_bytes_that_are_left() {
    let bytes = ints(&[(1, &[2, 4])]);
    let mut file = Reader::from_slice(&bytes).unwrap();
    let (records, error) = until_error(file.next_block().unwrap().unwrap().records::<i32>());
    assert_eq!((records, error.unwrap().kind()), (vec![1], ErrorKind::InvalidData));
    assert!(file.next_block().is_err());
}

#[test]
fn a_bad_record_has_its_offset_in_the_file() {
    let bytes = handmade(r#""boolean""#, "null", &[(1, &[1]), (2, &[0, 7])]);
    let offset = read::<bool>(&bytes).unwrap_err().offset().unwrap();
    assert_eq!(bytes[offset as usize], 7);
}

#[cfg(feature = "deflate")]
#[test]
fn a_bad_record_in_a_compressed_block_has_the_offset_of_the_block() {
    let bytes = handmade(r#""boolean""#, "deflate", &[(2, &[1, 2, 0, 0xfd, 0xff, 0, 7])]);
    assert_eq!(
        read::<bool>(&bytes).unwrap_err().to_string(),
        "a boolean is 0 or 1, not 7, 1 bytes into the decompressed data (at byte 63)"
    );
}

#[test]
fn salvage_accounts_for_every_block_whichever_byte_is_damaged() {
    for codec in codecs() {
        let all = rows(0..22);
        let sound = write(small_blocks(codec), &all);
        let layout = blocks(&sound);
        for offset in layout[0].0.start..sound.len() as u64 {
            let mut bytes = sound.clone();
            bytes[offset as usize] ^= 0x81;
            let mut file = Reader::new(Trickle::new(&bytes[..])).unwrap().salvage();
            let records: Vec<Row> = file.records().map(Result::unwrap).collect();
            assert!(file.losses().len() <= 1);
            let lost = file.losses().first().map_or(0..0, |loss| loss.range.clone());
            let (mut kept, mut rest) = (Vec::new(), &all[..]);
            for (range, count) in &layout {
                let block = rest.split_off(..*count as usize).unwrap();
                if !lost.contains(&range.start) {
                    kept.extend_from_slice(block);
                }
            }
            // Without a checksum, damage can leave a block that still decodes.
            if lost.is_empty() && matches!(codec, Codec::Null | Codec::Deflate) {
                assert_eq!(records.len(), all.len());
                continue;
            }
            assert_eq!(records, kept, "{codec} at {offset}");
            assert!(lost.is_empty() || lost.contains(&offset));
            assert!(all.len() - kept.len() <= 12, "more than two blocks are lost");
        }
    }
}

#[test]
fn salvage_reports_each_range_with_its_cause() {
    let mut bytes = ints(&[(1, &[2]), (2, &[4]), (1, &[6, 6]), (1, &[8])]);
    bytes.extend([&b"\x01junk"[..], &MARKER, &[2, 2, 10], &MARKER, &[2, 2]].concat());
    let mut file = Reader::from_slice(&bytes).unwrap().salvage();
    assert_eq!(file.records::<i32>().map(Result::unwrap).collect::<Vec<_>>(), [1, 4, 5]);
    let losses: Vec<_> =
        file.losses().iter().map(|loss| (loss.range.clone(), loss.cause.message())).collect();
    assert_eq!(
        losses,
        [
            (75..114, "the block ends after 1 of its 2 records"),
            (133..154, "a block cannot have -1 records"),
            (173..175, "the file ends in the block that starts at byte 173"),
        ]
    );
}
