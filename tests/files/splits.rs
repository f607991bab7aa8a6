use std::io::Cursor;
use std::ops::Range;

use avro_serde::container::{Codec, Reader};
use pretty_assertions::assert_eq;

use crate::support::*;

fn split(bytes: &[u8], range: Range<u64>) -> Vec<Row> {
    let part = Reader::new(Cursor::new(bytes)).unwrap().split(range.clone()).unwrap();
    let records: Vec<Row> = part.into_records().map(Result::unwrap).collect();
    let part = Reader::from_slice(bytes).unwrap().split_slice(range);
    assert_eq!(part.into_records::<Row>().map(Result::unwrap).collect::<Vec<_>>(), records);
    records
}

#[test]
fn splits_at_random_points_give_each_record_once() {
    let (mut random, all) = (fastrand::Rng::with_seed(3), rows(0..60));
    for codec in codecs() {
        let bytes = write(small_blocks(codec), &all);
        for _ in 0..25 {
            let length = bytes.len() as u64;
            let mut cuts: Vec<_> =
                (0..random.usize(1..12)).map(|_| random.u64(..=length)).collect();
            cuts.extend([0, length]);
            cuts.sort();
            let records: Vec<_> =
                cuts.windows(2).flat_map(|cut| split(&bytes, cut[0]..cut[1])).collect();
            assert_eq!(records, all, "{codec} at {cuts:?}");
        }
    }
}

#[test]
fn a_block_belongs_to_the_byte_where_the_marker_before_it_starts() {
    let bytes = write(small_blocks(Codec::Null).metadata("sync", MARKER), &rows(0..20));
    let counts = (0..bytes.len() as u64 + 5).map(|at| (at, split(&bytes, at..at + 1).len() as u64));
    assert_eq!(
        counts.filter(|(_, count)| *count > 0).collect::<Vec<_>>(),
        blocks(&bytes).iter().map(|(range, count)| (range.start - 16, *count)).collect::<Vec<_>>(),
    );
    assert_eq!(split(&bytes, u64::MAX - 1..u64::MAX), []);
}

#[test]
fn a_file_may_start_in_the_middle_of_its_stream() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..20));
    let mut stream = Cursor::new([&[0; 100], &bytes[..]].concat());
    stream.set_position(100);
    let part = Reader::new(stream).unwrap().split(200..300).unwrap();
    let records: Vec<Row> = part.into_records().map(Result::unwrap).collect();
    assert!(!records.is_empty());
    assert_eq!(records, split(&bytes, 200..300));
}

#[test]
fn the_owner_of_a_cut_block_reports_it() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..20));
    let last = blocks(&bytes).last().unwrap().0.start - 16;
    let fails = |range| {
        let mut part = Reader::from_slice(&bytes[..bytes.len() - 1]).unwrap().split_slice(range);
        until_error(part.values()).1.is_some()
    };
    assert_eq!([0..last, last..last + 1, last + 1..u64::MAX].map(fails), [false, true, false]);
}
