//! The paths that promise to allocate nothing, under a counting allocator.

#![cfg(feature = "derive")]

#[path = "common/mod.rs"]
mod common;

use avro_serde::{
    Accessor, AvroSchema, Comparator, Decoder, Encoder, Schema, extend_vec, from_slice,
};
use common::{bytes, record};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Reading<'a> {
    station: &'a str,
    time: i64,
    #[avro(default = "C")]
    unit: &'a str,
    note: Option<&'a str>,
}

const READING: Reading<'_> = Reading { station: "Oslo", time: 1, unit: "C", note: None };

/// The allocations of `work`, after a first call has compiled its program.
fn allocations(mut work: impl FnMut()) -> u64 {
    work();
    allocation_counter::measure(work).count_total
}

fn schemas() -> [(Schema, Vec<u8>); 3] {
    let [station, time] =
        [r#"{"name": "station", "type": "string"}"#, r#"{"name": "time", "type": "int"}"#];
    let extra = r#"{"name": "extra", "type": {"type": "array", "items": "string"}, "default": []}"#;
    let rest =
        r#"{"name": "note", "type": ["null", "string"]}, {"name": "unit", "type": "string"}"#;
    [
        (Schema::of::<Reading<'_>>().unwrap().clone(), bytes("084f736c6f 02 0243 00")),
        (
            record("Reading", &format!("{time}, {extra}, {rest}, {station}")),
            bytes("02 00 00 0243 084f736c6f"),
        ),
        (record("Old", &format!("{station}, {extra}, {time}")), bytes("084f736c6f 02 0261 00 02")),
    ]
}

#[test]
fn the_counter_sees_an_owned_string() {
    let string = common::schema(r#""string""#);
    assert_eq!(allocations(|| drop(from_slice::<String>(b"\x02a", &string))), 1);
}

#[test]
fn reading_a_flat_record_of_borrowed_strings_allocates_nothing() {
    for (writer, datum) in schemas() {
        let decoder = Decoder::new(&writer, Schema::of::<Reading<'_>>().unwrap()).unwrap();
        let station = Accessor::new(&writer, "station").unwrap();
        let count = allocations(|| {
            assert!(from_slice::<Reading<'_>>(&datum, &writer).unwrap() == READING);
            assert!(decoder.decode::<Reading<'_>>(&datum).unwrap() == READING);
            assert!(station.get::<&str>(&datum).unwrap() == "Oslo");
        });
        assert_eq!(count, 0, "{writer}");
    }
}

#[test]
fn writing_into_a_buffer_with_just_enough_room_allocates_nothing() {
    for (schema, datum) in &schemas()[..2] {
        let (mut buffer, encoder) = (Vec::with_capacity(datum.len()), Encoder::new(schema));
        let count = allocations(|| {
            buffer.clear();
            extend_vec(&mut buffer, &READING, schema).unwrap();
            buffer.clear();
            encoder.extend_vec(&mut buffer, &READING).unwrap();
        });
        assert_eq!((count, &buffer), (0, datum), "{schema}");
        assert_eq!(buffer.capacity(), datum.len());
    }
}

#[test]
fn comparing_allocates_nothing() {
    let [_, _, (schema, datum)] = schemas();
    let comparator = Comparator::new(&schema).unwrap();
    assert_eq!(allocations(|| assert!(comparator.compare(&datum, &datum).unwrap().is_eq())), 0);
}

#[test]
fn opening_files_keeps_the_last_four_schemas_and_no_more() {
    use avro_serde::container::{Reader, Writer};
    let file = |number| {
        let schema = record(&format!("Table{number}"), r#"{"name": "id", "type": "long"}"#);
        Writer::new(Vec::new(), &schema).unwrap().finish().unwrap()
    };
    let files: Vec<_> = (10..50).map(file).collect();
    let open = |files: &[Vec<u8>]| {
        allocation_counter::measure(|| {
            files
                .iter()
                .for_each(|file| assert_eq!(Reader::new(&file[..]).unwrap().values().count(), 0));
        })
    };
    let (first, again) = (open(&files[..4]), open(&files[..4]));
    assert!(again.count_total < first.count_total / 2, "{again:?} after {first:?}");
    assert_eq!(open(&files[4..]).bytes_current, 0);
}
