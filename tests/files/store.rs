use avro_serde::message::SchemaId::Confluent;
use avro_serde::message::{Framing, Reader, SchemaId, SchemaStore, Writer};
use avro_serde::{ErrorKind, Schema, Value};
use pretty_assertions::assert_eq;

use crate::common::{record, schema};

/// A schema whose one field is named after `id`.
fn version(id: u32) -> Schema {
    record("R", &format!(r#"{{"name": "v{id}", "type": "int"}}"#))
}

fn message(id: u32) -> Vec<u8> {
    [&[0], &id.to_be_bytes()[..], &[2]].concat()
}

fn timestamp(unit: &str) -> Schema {
    schema(&format!(r#"{{"type": "long", "logicalType": "timestamp-{unit}"}}"#))
}

#[test]
fn threads_fetch_into_a_small_store_and_never_get_the_wrong_schema() {
    let store = SchemaStore::with_capacity(4);
    let reader = Reader::new(Framing::Confluent, &store);
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let (mut reader, store, mut random) =
                (reader.clone(), &store, fastrand::Rng::with_seed(seed));
            scope.spawn(move || {
                for id in std::iter::repeat_with(|| random.u32(..6) * 32).take(300) {
                    let value = loop {
                        match reader.decode::<Value>(&message(id)) {
                            Ok(value) => break value,
                            Err(error) => {
                                store.insert(error.unknown_schema().unwrap(), &version(id)).unwrap()
                            }
                        }
                    };
                    assert_eq!(value[&*format!("v{id}")], 1);
                    assert!(store.len() <= 4);
                }
            });
        }
    });
}

#[test]
fn a_schema_in_use_outlasts_those_that_are_not() {
    let store = SchemaStore::with_capacity(3);
    let mut reader = Reader::new(Framing::Confluent, &store);
    for id in 0..20 {
        store.insert(Confluent(id), &version(id)).unwrap();
        reader.decode::<Value>(&message(0)).unwrap();
    }
    assert_eq!(
        (0..20).filter(|&id| store.get(Confluent(id)).is_some()).collect::<Vec<_>>(),
        [0, 18, 19]
    );
}

#[test]
fn readers_forget_a_schema_that_is_removed() {
    let store = SchemaStore::new();
    let mut reader = Reader::new(Framing::Confluent, &store);
    for name in [1, 2] {
        store.insert(Confluent(9), &version(name)).unwrap();
        assert_eq!(reader.decode::<Value>(&message(9)).unwrap()[&*format!("v{name}")], 1);
        assert_eq!(store.remove(Confluent(9)), Some(version(name)));
    }
    assert_eq!(reader.decode::<Value>(&message(9)).unwrap_err().kind(), ErrorKind::UnknownSchema);
}

#[test]
fn millis_and_micros_never_share_a_fingerprint_in_a_store() {
    let store = SchemaStore::with_capacity(2);
    let id = store.register(&timestamp("millis")).unwrap();
    (0..9).for_each(|id| store.insert(Confluent(id), &version(id)).unwrap());
    assert_eq!(store.register(&timestamp("micros")).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(store.register(&timestamp("millis")).unwrap(), id);
    let message = Writer::single_object(&timestamp("millis")).encode(&5).unwrap();
    let value: Value = Reader::new(Framing::SingleObject, &store).decode(&message).unwrap();
    assert_eq!(
        avro_serde::to_vec(&value, &timestamp("micros")).unwrap(),
        crate::support::long(5000)
    );
}

#[test]
fn a_store_refuses_what_it_cannot_hold() {
    let store = SchemaStore::with_capacity(1);
    assert_eq!(
        store.insert(SchemaId::Fingerprint(1), &version(1)).unwrap_err().kind(),
        ErrorKind::Mismatch
    );
    store.register(&version(1)).unwrap();
    assert_eq!(store.register(&version(2)).unwrap_err().kind(), ErrorKind::Limit);
}

/// The expected digests are from Python's `hashlib`.
#[cfg(feature = "digests")]
#[test]
fn longer_fingerprints_are_those_of_the_canonical_form() {
    let int = schema(r#"{"type": "int", "logicalType": "date"}"#);
    assert_eq!(hex::encode(int.md5_fingerprint()), "ef524ea1b91e73173d938ade36c1db32");
    assert_eq!(
        hex::encode(int.sha256_fingerprint()),
        "3f2b87a9fe7cc9b13835598c3981cd45e3e355309e5090aa0933d7becb6fba45"
    );
}
