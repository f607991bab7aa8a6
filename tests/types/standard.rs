//! The standard library's types, and serde's own.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::num::{NonZero, Wrapping};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use avro_serde::{AvroSchema, Duration, Fixed, Schema, Value, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};
use serde_json::json;

use crate::check::*;

#[test]
fn small_integers_are_int_and_the_rest_long() {
    round_trip_by_hints(-1i8, "int", &[1]);
    round_trip_by_hints(-2i16, "int", &[3]);
    round_trip_by_hints(i32::MIN, "int", b"\xff\xff\xff\xff\x0f");
    round_trip_by_hints(255u8, "int", b"\xfe\x03");
    round_trip_by_hints(u16::MAX, "int", b"\xfe\xff\x07");
    round_trip_by_hints(u32::MAX, "long", b"\xfe\xff\xff\xff\x1f");
    round_trip_by_hints(i64::MIN, "long", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    round_trip_by_hints(3u64, "long", &[6]);
    round_trip_by_hints(-3isize, "long", &[5]);
    round_trip_by_hints(3usize, "long", &[6]);
    round_trip_by_hints(NonZero::new(3u16).unwrap(), "int", &[6]);
    round_trip_by_hints(NonZero::new(3u64).unwrap(), "long", &[6]);
    round_trip_by_hints(Wrapping(3i32), "int", &[6]);
}

#[test]
fn integers_are_range_checked_both_ways() {
    fails(read::<u8>("int", &long(256)), "256");
    fails(read::<u64>("long", &long(-1)), "-1");
    fails(read::<NonZero<u8>>("int", &[0]), "nonzero");
    fails(read::<i32>("long", &[0]), "the writer has long, the reader needs int");
    fails(write(&u64::MAX, "long"), "out of range for a long");
    fails(write(&(1i64 << 31), "int"), "out of range for an int");
}

#[test]
fn wide_integers_are_decimals() {
    round_trip_by_hints(-129i128, decimal(39, 0), b"\x04\xff\x7f");
    round_trip_by_hints(i128::MIN, decimal(39, 0), &[&[32, 0x80][..], &[0; 15]].concat());
    round_trip_by_hints(u128::MAX, decimal(39, 0), &[&[34, 0][..], &[0xff; 16]].concat());
    round_trip_by_hints(NonZero::new(1u128).unwrap(), decimal(39, 0), &[2, 1]);
    fails(read::<u128>(decimal(39, 0), b"\x02\xff"), "-1");
}

#[test]
fn other_scalars() {
    round_trip_by_hints((), "null", &[]);
    round_trip_by_hints(std::marker::PhantomData::<String>, "null", &[]);
    round_trip_by_hints(true, "boolean", &[1]);
    round_trip_by_hints(1.5f32, "float", b"\0\0\xc0\x3f");
    round_trip_by_hints(1.5f64, "double", b"\0\0\0\0\0\0\xf8\x3f");
}

#[test]
fn text_paths_and_addresses_are_strings() {
    round_trip_by_hints("é".to_owned(), "string", b"\x04\xc3\xa9");
    round_trip_by_hints('é', "string", b"\x04\xc3\xa9");
    round_trip_by_hints(Cow::<str>::from("a"), "string", b"\x02a");
    round_trip_by_hints(Box::<str>::from("a"), "string", b"\x02a");
    round_trip_by_hints(PathBuf::from("a/b"), "string", b"\x06a/b");
    round_trip_by_hints("::1".parse::<IpAddr>().unwrap(), "string", b"\x06::1");
    round_trip_by_hints("[::1]:2".parse::<SocketAddr>().unwrap(), "string", b"\x0e[::1]:2");
}

#[test]
fn bytes_need_no_attribute() {
    round_trip_by_hints(vec![1u8, 255], "bytes", &[4, 1, 255]);
    round_trip_by_hints(Box::<[u8]>::from([255]), "bytes", &[2, 255]);
    round_trip_by_hints(ByteBuf::from([255]), "bytes", &[2, 255]);
    round_trip_by_hints(c"a".to_owned(), "bytes", b"\x02a");
    round_trip_by_hints([1u8, 255], fixed("Fixed_2", 2), &[1, 255]);
    round_trip_by_hints(ByteArray::new([1, 255]), fixed("Fixed_2", 2), &[1, 255]);
    round_trip_by_hints(Fixed([9; 40]), fixed("Fixed_40", 40), &[9; 40]);
    round_trip_by_hints(vec![vec![7u8]], array("bytes"), &[2, 2, 7, 0]);
}

#[test]
fn text_and_bytes_are_borrowed_from_the_input() {
    #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
    struct Borrowed<'a> {
        text: &'a str,
        bytes: &'a [u8],
        #[serde(borrow)]
        cow: Cow<'a, str>,
        #[serde(borrow)]
        cow_bytes: Cow<'a, [u8]>,
    }
    derives::<Borrowed>(
        record!("Borrowed", text: "string", bytes: "bytes", cow: "string", cow_bytes: "bytes"),
    );
    let (schema, datum) = (Schema::of::<Borrowed>().unwrap(), b"\x02a\x02b\x02c\x02d");
    let value: Borrowed = from_slice(datum, schema).unwrap();
    assert_eq!((value.text, value.bytes), ("a", &b"b"[..]));
    assert!(matches!((&value.cow, &value.cow_bytes), (Cow::Borrowed("c"), Cow::Borrowed(b"d"))));
    assert_eq!(to_vec(&value, schema).unwrap(), datum);
}

#[test]
fn sequences_and_sets_are_arrays() {
    round_trip_by_hints(vec![1, 2], array("int"), &[4, 2, 4, 0]);
    round_trip_by_hints(Vec::<i32>::new(), array("int"), &[0]);
    round_trip_by_hints([1, 2], array("int"), &[4, 2, 4, 0]);
    round_trip_by_hints(VecDeque::from([1u8]), array("int"), &[2, 2, 0]);
    round_trip_by_hints(LinkedList::from([1]), array("int"), &[2, 2, 0]);
    round_trip_by_hints(BTreeSet::from([2, 1]), array("int"), &[4, 2, 4, 0]);
    round_trip_by_hints(HashSet::from([1]), array("int"), &[2, 2, 0]);
    fails(read::<[i32; 2]>(array("int"), &[6, 2, 4, 6, 0]), "3");
}

types! {
    #[derive(Eq, PartialOrd, Ord)]
    enum Side {
        Left,
        Right,
    }
    #[derive(Eq, PartialOrd, Ord)]
    struct Id(u32);
    struct Marker;
    struct Point(i32, String);
}

#[test]
fn map_keys_are_their_text() {
    round_trip_by_hints(HashMap::from([("a".to_owned(), 1)]), map("int"), b"\x02\x02a\x02\0");
    round_trip_by_hints(BTreeMap::from([(-7i64, 1)]), map("int"), b"\x02\x04-7\x02\0");
    round_trip_by_hints(BTreeMap::from([(7u128, 1)]), map("int"), b"\x02\x027\x02\0");
    round_trip_by_hints(BTreeMap::from([(Id(7), 1)]), map("int"), b"\x02\x027\x02\0");
    round_trip_by_hints(BTreeMap::from([(true, 1)]), map("int"), b"\x02\x08true\x02\0");
    round_trip_by_hints(BTreeMap::from([('7', 1)]), map("int"), b"\x02\x027\x02\0");
    round_trip_by_hints(BTreeMap::from([(Side::Left, 1)]), map("int"), b"\x02\x08Left\x02\0");
    fails(read::<BTreeMap<u8, i32>>(map("int"), b"\x02\x02x\x02\0"), "\"x\"");
}

#[test]
fn a_map_whose_keys_have_no_text_is_an_array_of_pairs() {
    let entry = record!("Entry_bytes_int", key: "bytes", value: "int");
    let schema = merged([array(entry), json!({"logicalType": "map"})]);
    round_trip_by_hints(BTreeMap::from([(vec![7u8], 1)]), schema, &[2, 2, 7, 2, 0]);
}

#[test]
fn options_are_unions_with_null() {
    round_trip_by_hints(Some(1), json!(["null", "int"]), &[2, 2]);
    round_trip_by_hints(None::<i32>, json!(["null", "int"]), &[0]);
    round_trip_by_hints(Some(Marker), json!(["null", record!("Marker")]), &[2]);
    round_trip_by_hints(vec![Some(1), None], array(json!(["null", "int"])), &[4, 2, 2, 0, 0]);
}

#[test]
fn pointers_and_newtypes_are_what_they_hold() {
    round_trip_by_hints(Box::new(1), "int", &[2]);
    round_trip_by_hints(Rc::new(1), "int", &[2]);
    round_trip_by_hints(Arc::<[i32]>::from([1]), array("int"), &[2, 2, 0]);
    round_trip_by_hints(std::cell::RefCell::new(1), "int", &[2]);
    round_trip_by_hints(Id(1), "long", &[2]);
    derives::<std::sync::Weak<i32>>(json!(["null", "int"]));
    derives::<std::sync::atomic::AtomicU64>("long");
}

#[test]
fn tuples_and_units_are_records() {
    round_trip_by_hints(
        (1, true),
        record!("Tuple_int_boolean", field_0: "int", field_1: "boolean"),
        &[2, 1],
    );
    round_trip_by_hints((1,), record!("Tuple_int", field_0: "int"), &[2]);
    round_trip_by_hints(
        Point(1, "a".into()),
        record!("Point", field_0: "int", field_1: "string"),
        b"\x02\x02a",
    );
    round_trip_by_hints(Marker, record!("Marker"), &[]);
    round_trip_by_hints(1..3, record!("Range_int", start: "int", end: "int"), &[2, 6]);
    round_trip_by_hints(1..=3, record!("RangeInclusive_int", start: "int", end: "int"), &[2, 6]);
}

#[test]
fn the_two_kinds_of_duration() {
    let elapsed = std::time::Duration::new(1, 2);
    round_trip_by_hints(elapsed, record!("Duration", secs: "long", nanos: "long"), &[2, 4]);
    let schema = merged([fixed("Fixed_12_duration", 12), json!({"logicalType": "duration"})]);
    let term = Duration { months: 1, days: 2, millis: 259 };
    round_trip_by_hints(term, schema, &[1, 0, 0, 0, 2, 0, 0, 0, 3, 1, 0, 0]);
    let text = serde_json::to_string(&term).unwrap();
    assert_eq!(text, r#"{"months":1,"days":2,"millis":259}"#);
    assert_eq!(serde_json::from_str::<Duration>(&text).unwrap(), term);
}

#[test]
fn a_result_is_an_enum_like_any_other() {
    round_trip(Ok::<i32, String>(1), json!(["int", "string"]), &[0, 2]);
    round_trip(Ok::<(), String>(()), json!(["null", "string"]), &[0]);
    let schema = json!(["int", record!("Result_int_int_Err", value: "int")]);
    round_trip(Err::<i32, i32>(1), schema, &[2, 2]);
}

#[test]
fn dynamic_values_have_whatever_the_other_side_has() {
    let writer = record!("Post", id: "int", extra: (record!("Extra",
        tags: (array(json!(["null", "string"]))))));
    let datum = b"\x02\x02\x02\x02a\0";
    let plain = json!({"id": 1, "extra": {"tags": ["a"]}});
    assert_eq!(read::<serde_json::Value>(writer.clone(), datum).unwrap(), plain);
    assert_eq!(write(&plain, writer.clone()).unwrap(), datum);

    types! {
        struct Post<T> {
            id: i64,
            extra: T,
            absent: Option<Value>,
        }
    }
    let post: Post<serde_json::Value> = read(writer.clone(), datum).unwrap();
    assert_eq!(post, Post { id: 1, extra: plain["extra"].clone(), absent: None });
    assert_eq!(read::<Post<Value>>(writer, datum).unwrap().extra["tags"][0], "a");
    fails(to_vec(&post, Schema::of::<Post<serde_json::Value>>().unwrap()), "no schema of its own");
}
