//! Continuing a file that a crash has cut.

use std::io::Cursor;
use std::ops::Range;

use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{ErrorKind, Result};
use pretty_assertions::assert_eq;

use crate::support::*;

/// Recovers `file`, adds the row 99, and returns what was dropped.
fn recover(options: WriterBuilder, file: &mut Vec<u8>) -> Result<Option<Range<u64>>> {
    let (mut out, dropped) = options.recover(Cursor::new(file))?;
    out.append(&rows(99..100)[0])?;
    out.finish()?;
    Ok(dropped.map(|loss| loss.range))
}

#[test]
fn a_file_cut_at_any_byte_goes_on_from_its_last_whole_block() {
    for codec in codecs() {
        let bytes = write(small_blocks(codec), &rows(0..14));
        let blocks = blocks(&bytes);
        for cut in 0..=bytes.len() as u64 {
            let whole = || blocks.iter().filter(|(range, _)| range.end <= cut);
            let header_end = Some(blocks[0].0.start).filter(|&end| end <= cut);
            let end = whole().map(|(range, _)| range.end).chain(header_end).max().unwrap_or(0);
            let mut file = bytes[..cut as usize].to_vec();
            let dropped =
                recover(WriterBuilder::new(row_schema()).codec(codec), &mut file).unwrap();
            assert_eq!(dropped, (end < cut).then_some(end..cut));
            let kept = rows(0..whole().map(|(_, count)| *count as i64).sum());
            assert_eq!(read::<Row>(&file).unwrap(), [kept, rows(99..100)].concat());
        }
    }
}

#[test]
fn zeros_after_a_cut_are_dropped_with_it() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..14));
    let (last, count) = blocks(&bytes).pop().unwrap();
    // These put the last marker across two chunks of the search, at every offset.
    for (cut, zeros) in
        last.clone().zip(65_470..).chain((65_515..65_540).map(|it| (last.start, it)))
    {
        let mut file = [&bytes[..cut as usize], &vec![0; zeros]].concat();
        let dropped = recover(small_blocks(Codec::Null), &mut file).unwrap();
        assert_eq!(dropped, Some(last.start..cut + zeros as u64));
        assert_eq!(
            read::<Row>(&file).unwrap(),
            [rows(0..14 - count as i64), rows(99..100)].concat()
        );
    }
}

#[test]
fn damage_at_any_byte_never_costs_a_whole_block() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..23));
    let last = blocks(&bytes).pop().unwrap().0.start as usize;
    for (at, flip) in (0..last).flat_map(|at| [(at, 0x01), (at, 0x80), (at, 0x7e)]) {
        let mut damaged = bytes[..bytes.len() - 3].to_vec();
        damaged[at] ^= flip;
        let mut file = damaged.clone();
        match recover(small_blocks(Codec::Null), &mut file) {
            Ok(dropped) => {
                assert_eq!(dropped, Some(last as u64..damaged.len() as u64), "{at}");
                assert_eq!(file[..last], damaged[..last]);
                let mut salvaged = Reader::from_slice(&file).unwrap().salvage();
                assert_eq!(salvaged.records::<Row>().last().unwrap().unwrap().id, 99);
            }
            Err(error) => {
                assert_eq!(file, damaged);
                let is_in_header = at < blocks(&bytes)[0].0.start as usize;
                assert!(is_in_header || at >= last - MARKER.len(), "{at}: {error}");
            }
        }
    }
}

#[test]
fn a_file_that_is_refused_is_left_untouched() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..14));
    let other = write(WriterBuilder::new(row_schema()), &rows(0..3));
    let ints = WriterBuilder::new(&r#""int""#.parse().unwrap());
    for (options, before, kind) in [
        (ints.clone(), bytes[..bytes.len() - 1].to_vec(), ErrorKind::Mismatch),
        (ints, bytes[..40].to_vec(), ErrorKind::UnexpectedEnd),
        (small_blocks(Codec::Null), [&bytes[..], &other].concat(), ErrorKind::InvalidData),
        (small_blocks(Codec::Null), b"id,note\n".to_vec(), ErrorKind::InvalidData),
    ] {
        let mut file = before.clone();
        assert_eq!(recover(options, &mut file).unwrap_err().kind(), kind);
        assert_eq!(file, before);
    }
}
