use avro_serde::container::{Codec, Header, Reader, Writer, WriterBuilder};
use avro_serde::{AvroSchema, Decoder, ErrorKind, Limits};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::common::{record, schema};
use crate::support::*;

#[derive(AvroSchema, Deserialize, Debug, PartialEq)]
struct Evolved<'a> {
    #[serde(alias = "note")]
    text: &'a str,
    #[avro(default = "web")]
    channel: &'a str,
}

#[test]
fn records_are_resolved_and_borrowed_from_the_block() {
    for codec in codecs() {
        let bytes = write(small_blocks(codec), &rows(2..4));
        let mut file = Reader::new(&bytes[..]).unwrap();
        let records: Result<Vec<Evolved>, _> =
            file.next_block().unwrap().unwrap().records().collect();
        assert_eq!(
            records.unwrap(),
            ["note 4", "note 9"].map(|text| Evolved { text, channel: "web" })
        );
    }
}

#[test]
fn a_slice_lends_its_own_bytes() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..1));
    let mut file = Reader::from_slice(&bytes).unwrap();
    let record: Evolved = file.next_record().unwrap().unwrap();
    assert!(bytes.as_ptr_range().contains(&record.text.as_ptr()));
}

#[test]
fn the_ways_of_reading_share_one_position() {
    let all = rows(0..40);
    let bytes = write(small_blocks(Codec::Null), &all);
    let mut file = Reader::new(&bytes[..]).unwrap();
    assert_eq!(file.records::<Row>().next().unwrap().unwrap(), all[0]);
    assert_eq!(file.next_datum().unwrap(), Some(&b"\x02\x0cnote 1"[..]));
    assert_eq!(file.values().next().unwrap().unwrap()["note"], "note 4");
    let mut place = Row::default();
    assert!(file.next_in_place(&mut place).unwrap());
    assert_eq!(place, all[3]);
    assert_eq!(file.next_raw_block().unwrap_err().kind(), ErrorKind::Unsupported);
    let rest: Vec<Row> =
        file.next_block().unwrap().unwrap().records().map(Result::unwrap).collect();
    assert_eq!(rest, all[4..6]);
    assert_eq!(file.into_records::<Row>().map(Result::unwrap).collect::<Vec<_>>(), all[6..]);
}

#[test]
fn blocks_that_are_left_unread_are_passed_over() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..40));
    let mut file = Reader::new(&bytes[..]).unwrap();
    let counts = std::iter::from_fn(|| file.next_block().unwrap().map(|block| block.count()));
    assert_eq!(counts.take(100).sum::<u64>(), 40);
}

#[test]
fn any_reader_schema_applies_through_a_decoder() {
    let bytes = write(small_blocks(Codec::Null), &rows(5..7));
    let mut file = Reader::new(&bytes[..]).unwrap();
    let wanted = record(
        "Row",
        r#"{"name": "id", "type": "double"}, {"name": "tag", "type": "string", "default": "x"}"#,
    );
    let decoder = Decoder::new(file.schema(), &wanted).unwrap();
    let seed = std::marker::PhantomData::<(f64, &str)>;
    assert_eq!(file.next_seed(&decoder, seed).unwrap(), Some((5.0, "x")));
    let rest: Vec<serde_json::Value> = file.records_with(&decoder).map(Result::unwrap).collect();
    assert_eq!(rest, [serde_json::json!({"id": 6.0, "tag": "x"})]);
}

#[test]
fn a_decoder_that_was_made_for_another_file_is_refused() {
    let bytes = handmade(r#""long""#, "null", &[(1, &[2])]);
    let mut file = Reader::new(&bytes[..]).unwrap();
    let other = Decoder::new(&schema(r#""int""#), &schema(r#""long""#)).unwrap();
    assert_eq!(
        until_error(file.records_with::<i64>(&other)).1.unwrap().kind(),
        ErrorKind::Mismatch
    );
    let alike = Decoder::new(&schema(r#"{"type": "long"}"#), &schema(r#""long""#)).unwrap();
    assert_eq!(file.records_with::<i64>(&alike).next().unwrap().unwrap(), 1);
}

#[test]
fn schemas_that_do_not_resolve_give_one_error_and_consume_nothing() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..9));
    let mut file = Reader::new(&bytes[..]).unwrap();
    assert_eq!(until_error(file.records::<bool>()).1.unwrap().kind(), ErrorKind::Mismatch);
    assert_eq!(file.records::<Row>().map(Result::unwrap).collect::<Vec<_>>(), rows(0..9));
    assert_eq!(Reader::new(&bytes[..]).unwrap().into_records::<bool>().take(5).count(), 1);
}

#[test]
fn a_record_that_does_not_fit_its_type_is_passed_over() {
    let bytes = handmade(r#""int""#, "null", &[(3, &[2, 0xd8, 4, 6])]);
    let mut file = Reader::new(&bytes[..]).unwrap();
    let records: Vec<_> =
        file.records::<u8>().map(|record| record.map_err(|error| error.kind())).collect();
    assert_eq!(records, [Ok(1), Err(ErrorKind::InvalidValue), Ok(3)]);
}

#[test]
fn a_source_may_give_one_byte_a_call() {
    let padding = vec![b'x'; 300_000];
    let bytes = write(small_blocks(Codec::Null).metadata("padding", &padding), &rows(0..30));
    let mut file = Reader::new(Trickle::new(&bytes[..])).unwrap();
    assert_eq!(file.records::<Row>().map(Result::unwrap).collect::<Vec<_>>(), rows(0..30));
    assert!(file.header().user_metadata().eq([("padding", &padding[..])]));
}

#[test]
fn blocks_of_any_size_pass_through_the_buffer() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut row = |id| Row { id, note: "x".repeat(random.usize(..1 << (id % 21))) };
    let all: Vec<_> = (0..150).map(&mut row).collect();
    assert!(read::<Row>(&write(small_blocks(Codec::Null), &all)).unwrap() == all);
}

#[test]
fn a_block_is_given_before_the_source_is_asked_for_more() {
    let bytes = write(small_blocks(Codec::Null), &rows(0..3));
    let mut file = Reader::new(std::io::Read::chain(&bytes[..], Broken)).unwrap().salvage();
    let (records, error) = until_error(file.records::<Row>());
    let error = error.unwrap();
    assert_eq!(records, rows(0..3));
    assert_eq!(error.io_error().unwrap().kind(), std::io::ErrorKind::ConnectionReset);
    assert_eq!(error.offset(), Some(bytes.len() as u64));
}

#[test]
fn the_header_map_may_have_negative_counts_and_several_blocks() {
    let entry =
        |key: &str, value: &str| [prefixed(key.as_bytes()), prefixed(value.as_bytes())].concat();
    let two = [entry("avro.schema", r#""int""#), entry("a", "b")].concat();
    let header = [&b"Obj\x01"[..], &long(-2), &prefixed(&two), &[2], &entry("c", "d"), &[0]];
    let bytes = [&header.concat()[..], &MARKER, &[2, 2, 2], &MARKER].concat();
    let mut file = Reader::new(Trickle::new(&bytes[..])).unwrap();
    assert_eq!(file.header().metadata().keys().collect::<Vec<_>>(), ["a", "avro.schema", "c"]);
    assert_eq!(file.next_record().unwrap(), Some(1));
}

#[test]
fn a_header_may_break_the_naming_rules() {
    let json =
        r#"{"type":"record","name":"","fields":[{"name":"7d_avg","type":"long","default":"no"}]}"#;
    let values = read::<avro_serde::Value>(&handmade(json, "null", &[(1, &[2])])).unwrap();
    assert_eq!(values[0]["7d_avg"], 1_i64);
}

#[test]
fn records_may_take_no_bytes() {
    let tick = r#"{"type":"record","name":"Tick","fields":[]}"#;
    let count = |claimed| {
        read::<avro_serde::Value>(&handmade(tick, "null", &[(claimed, &[])])).map(|all| all.len())
    };
    assert_eq!(count(3).unwrap(), 3);
    assert_eq!(count(i64::MAX).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn empty_values_are_counted_across_a_block() {
    let nulls = r#"{"type":"array","items":"null"}"#;
    let limits = Limits { max_empty_values: 5, ..Limits::default() };
    let read = |blocks: &[(i64, &[u8])]| {
        let bytes = handmade(nulls, "null", blocks);
        until_error(Reader::with_limits(&bytes[..], limits).unwrap().values())
            .1
            .map(|error| error.kind())
    };
    assert_eq!(read(&[(1, &[6, 0]), (1, &[6, 0])]), None);
    assert_eq!(read(&[(2, &[6, 0, 6, 0])]), Some(ErrorKind::Limit));
}

#[test]
fn an_empty_block_is_not_the_end() {
    let bytes = handmade(r#""int""#, "null", &[(1, &[2]), (0, &[]), (1, &[4]), (0, &[])]);
    assert_eq!(read::<i32>(&bytes).unwrap(), [1, 2]);
    assert_eq!(blocks(&bytes).len(), 2);
}

#[test]
fn a_file_may_have_no_blocks() {
    let bytes = Writer::new(Vec::new(), &schema(r#""int""#)).unwrap().finish().unwrap();
    assert_eq!(Reader::from_slice(&bytes).unwrap().header().size(), bytes.len() as u64);
    assert_eq!(read::<i32>(&bytes).unwrap(), [0; 0]);
}

#[test]
fn a_header_that_cannot_be_used_says_why() {
    let message = |bytes: &[u8]| Reader::new(bytes).unwrap_err().to_string();
    assert_eq!(
        message(b"PAR1"),
        "this is not an Avro container file, which starts with `Obj` and the byte 1 (at byte 0)"
    );
    assert_eq!(
        message(&[b"Obj\x01\x00", &MARKER[..]].concat()),
        "the header has no `avro.schema` (at byte 4)"
    );
    let lz4 = handmade(r#""int""#, "lz4", &[]);
    assert!(message(&lz4).starts_with("there is no codec `lz4`; there are null, deflate"));
    assert_eq!(Header::read_metadata(&lz4[..]).unwrap()["avro.codec"], b"lz4");
}

#[test]
fn limits_bound_the_header_and_each_block() {
    let bytes = write(WriterBuilder::new(row_schema()), &rows(0..30));
    let header = Reader::from_slice(&bytes).unwrap().header().size() as usize;
    let read =
        |limits| Reader::with_limits(&bytes[..], limits)?.values().collect::<Result<Vec<_>, _>>();
    let header_of = |max_schema_bytes| read(Limits { max_schema_bytes, ..Limits::default() });
    assert!(header_of(header).is_ok());
    assert!(header_of(header - 1).unwrap_err().to_string().contains("`Limits::max_schema_bytes`"));
    let error = read(Limits { max_block_bytes: 99, ..Limits::default() }).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Limit, Some(header as u64)));
}

#[test]
fn files_opened_in_turn_each_get_their_own_schema() {
    let with_unit = |unit: usize| {
        let field = format!(r#"{{"name": "size", "type": "int", "doc": "unit {unit}"}}"#);
        record("Measure", &field)
    };
    for unit in [0, 1, 0, 2, 3, 4, 5, 1, 5, 0] {
        let bytes = Writer::new(Vec::new(), &with_unit(unit)).unwrap().finish().unwrap();
        assert_eq!(*Reader::new(&bytes[..]).unwrap().schema(), with_unit(unit));
        let limits = Limits { max_schema_bytes: 50, ..Limits::default() };
        let refusal = Reader::with_limits(&bytes[..], limits).err().map(|error| error.kind());
        assert_eq!(refusal, Some(ErrorKind::Limit));
    }
}
