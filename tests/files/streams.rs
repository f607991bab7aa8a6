use std::io::Read;

use avro_serde::container::DatumReader;
use avro_serde::{Decoder, ErrorKind, Limits, Schema};
use pretty_assertions::assert_eq;

use crate::common::schema;
use crate::support::*;

fn datums(rows: &[Row]) -> Vec<u8> {
    rows.iter().flat_map(|row| avro_serde::to_vec(row, row_schema()).unwrap()).collect()
}

#[test]
fn a_long_stream_passes_through_the_buffer() {
    let all = rows(0..40_000);
    let bytes = datums(&all);
    let mut stream = DatumReader::new(&bytes[..], row_schema());
    assert!(stream.records::<Row>().map(Result::unwrap).eq(all));
    assert_eq!(stream.position(), bytes.len() as u64);
}

/// Trying the datum again for each byte would take some 10^10 steps.
#[test]
fn a_large_datum_may_arrive_one_byte_a_call() {
    let (numbers, writer) =
        (vec![Some(i64::MIN); 30_000], Schema::of::<Vec<Option<i64>>>().unwrap());
    let bytes = avro_serde::to_vec(&numbers, writer).unwrap();
    let mut stream = DatumReader::new(Trickle::new(&bytes[..]), writer);
    assert!(stream.next_record().unwrap() == Some(numbers));
}

#[test]
fn a_stream_cut_at_any_length_ends_cleanly_only_between_datums() {
    let all = rows(62..66);
    let bytes = datums(&all);
    for length in 0..=bytes.len() {
        let (records, error) =
            until_error(DatumReader::new(&bytes[..length], row_schema()).records::<Row>());
        let whole = (0..=all.len()).rfind(|&count| datums(&all[..count]).len() <= length).unwrap();
        assert_eq!(records, all[..whole]);
        assert_eq!(
            error.map(|error| (error.kind(), error.offset())),
            (datums(&records).len() < length)
                .then_some((ErrorKind::UnexpectedEnd, Some(length as u64))),
        );
    }
}

#[test]
fn a_datum_is_given_before_the_source_is_asked_for_more() {
    let mut stream = DatumReader::new([2, 0x80, 1].chain(Broken), &schema(r#""int""#));
    let decoder = Decoder::new(&schema(r#""int""#), &schema(r#""double""#)).unwrap();
    assert_eq!(stream.next_seed(&decoder, std::marker::PhantomData).unwrap(), Some(1.0));
    assert_eq!(stream.next_datum().unwrap(), Some(&[0x80, 1][..]));
    let error = stream.next_datum().unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Io, Some(3)));
}

#[test]
fn a_datum_that_does_not_fit_its_type_is_passed_over() {
    let mut stream = DatumReader::new(&[2, 0xd8, 4, 6][..], &schema(r#""int""#));
    let records: Vec<_> = stream.records::<u8>().map(Result::ok).collect();
    assert_eq!(records, [Some(1), None, Some(3)]);
}

#[test]
fn an_endless_stream_is_refused_at_the_limit() {
    let limits = Limits { max_block_bytes: 1000, ..Limits::default() };
    let refusal = |json, byte| {
        let mut stream = DatumReader::new(std::io::repeat(byte), &schema(json)).with_limits(limits);
        stream.next_datum().unwrap_err().kind()
    };
    assert_eq!(refusal(r#"{"type": "array", "items": "int"}"#, 2), ErrorKind::Limit);
    assert_eq!(refusal(r#""long""#, 0xff), ErrorKind::InvalidData);
    assert_eq!(refusal(r#""null""#, 0), ErrorKind::TrailingBytes);
}

#[test]
fn a_datum_may_be_exactly_as_long_as_the_limit() {
    let limits = Limits { max_block_bytes: 3, ..Limits::default() };
    let stream = DatumReader::new(&b"\x04ab\x06abc"[..], &schema(r#""string""#));
    let (records, error) = until_error(stream.with_limits(limits).records::<String>());
    assert_eq!((records, error.unwrap().kind()), (vec!["ab".to_owned()], ErrorKind::Limit));
}
