//! First use from many threads at once, and use after a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;

use avro_serde::{
    AvroSchema, Encoder, Schema, Value, compare, extend_vec, from_slice, json, to_vec,
};
use avro_serde::{container, message};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::common::record;

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Reading<T> {
    value: T,
    station: String,
}

/// Its fields are in another order than the struct's, so that writing needs scratch space.
fn writer() -> Schema {
    record("Reading", r#"{"name": "station", "type": "string"}, {"name": "value", "type": "int"}"#)
}

fn reads_and_writes<T>(writer: &Schema, value: T)
where
    T: AvroSchema + Serialize + for<'de> Deserialize<'de> + PartialEq + std::fmt::Debug,
{
    let reading = Reading { value, station: "a".into() };
    assert_eq!(from_slice::<Reading<T>>(b"\x02a\x06", writer).unwrap(), reading);
    assert_eq!(to_vec(&reading, writer).unwrap(), b"\x02a\x06");
}

#[test]
fn first_use_from_many_threads_at_once_is_correct() {
    const USES: [fn(&Schema); 8] = [
        |writer| reads_and_writes(writer, 3_i32),
        |writer| reads_and_writes(writer, 3_i64),
        |writer| reads_and_writes(writer, 3_u16),
        |writer| reads_and_writes(writer, Some(3_i8)),
        |writer| reads_and_writes(writer, Value::Int(3)),
        |writer| assert!(compare(b"\x02a\x06", b"\x02b\x02", writer).unwrap().is_lt()),
        |writer| assert!(from_slice::<Reading<bool>>(b"\x02a\x06", writer).is_err()),
        |writer| {
            let read: Value = json::from_str(r#"{"value": 3, "station": "a"}"#, writer).unwrap();
            assert_eq!(json::to_string(&read, writer).unwrap(), r#"{"station":"a","value":3}"#);
        },
    ];
    for _ in 0..100 {
        let (writer, start) = (&writer(), &Barrier::new(2 * USES.len()));
        thread::scope(|scope| {
            for first in 0..2 * USES.len() {
                scope.spawn(move || {
                    start.wait();
                    USES.iter().cycle().skip(first).take(USES.len()).for_each(|run| run(writer));
                });
            }
        });
    }
}

/// An int whose `Serialize` and `Deserialize` panic at 13.
#[derive(Debug, PartialEq)]
struct Fragile(i32);

impl AvroSchema for Fragile {
    fn describe() -> avro_serde::Description {
        i32::describe()
    }
}

impl Serialize for Fragile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = self.0.serialize(serializer);
        assert_ne!(self.0, 13);
        written
    }
}

impl<'de> Deserialize<'de> for Fragile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        i32::deserialize(deserializer).inspect(|&number| assert_ne!(number, 13)).map(Self)
    }
}

#[track_caller]
fn panics<T>(call: impl FnOnce() -> T) {
    assert!(catch_unwind(AssertUnwindSafe(call)).is_err());
}

#[test]
fn a_panic_in_deserialize_leaves_the_caches_usable() {
    let writer = writer();
    panics(|| from_slice::<Reading<Fragile>>(b"\x02a\x1a", &writer));
    reads_and_writes(&writer, Fragile(3));
    reads_and_writes(&writer, Value::Int(3));
}

#[test]
fn a_panic_in_serialize_leaves_the_buffer_as_it_was_and_the_caches_usable() {
    let (writer, mut buffer) = (writer(), vec![0xff]);
    let unlucky = Reading { value: Fragile(13), station: "b".into() };
    panics(|| extend_vec(&mut buffer, &unlucky, &writer));
    panics(|| Encoder::new(&writer).extend_vec(&mut buffer, &unlucky));
    assert_eq!(buffer, [0xff]);
    reads_and_writes(&writer, Fragile(3));
}

fn fragile(value: i32) -> Reading<Fragile> {
    Reading { value: Fragile(value), station: "a".into() }
}

#[test]
fn a_panic_in_serialize_leaves_no_half_record_in_a_file_or_a_message() {
    let mut file = container::Writer::new(Vec::new(), &writer()).unwrap();
    file.append(&fragile(1)).unwrap();
    panics(|| file.append(&fragile(13)));
    file.append(&fragile(2)).unwrap();
    let bytes = file.finish().unwrap();
    let read: Result<Vec<_>, _> =
        container::Reader::from_slice(&bytes).unwrap().records::<Reading<Fragile>>().collect();
    assert_eq!(read.unwrap(), [fragile(1), fragile(2)]);

    let mut buffer = vec![0xff];
    panics(|| message::Writer::single_object(&writer()).extend_vec(&mut buffer, &fragile(13)));
    assert_eq!(buffer, [0xff]);
}

#[test]
fn a_file_goes_on_at_a_whole_record_or_fails_after_a_panic_in_deserialize() {
    let mut file = container::Writer::new(Vec::new(), &writer()).unwrap();
    [b"\x02a\x1a", b"\x02a\x04"].iter().for_each(|datum| file.append_datum(*datum).unwrap());
    let bytes = file.finish().unwrap();
    let mut file = container::Reader::from_slice(&bytes).unwrap();
    panics(|| file.next_record::<Reading<Fragile>>());
    let rest = file.records::<Reading<i32>>().map(|read| read.map(|reading| reading.value));
    if let Ok(rest) = rest.collect::<Result<Vec<_>, _>>() {
        assert!(rest == [2] || rest == [13, 2], "{rest:?}");
    }
}

#[test]
fn a_panic_in_describe_leaves_other_types_usable() {
    #[derive(Deserialize)]
    struct Undescribed;

    impl AvroSchema for Undescribed {
        fn describe() -> avro_serde::Description {
            panic!("no schema")
        }
    }

    let writer = writer();
    panics(|| from_slice::<Undescribed>(&[], &writer));
    panics(|| from_slice::<Undescribed>(&[], &writer));
    reads_and_writes(&writer, 3_u8);
}
