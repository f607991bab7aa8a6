use std::error::Error;
use std::fs::{self, File};

use avro_serde::container::{Codec, Header, Reader, Writer};
use avro_serde::message::{self, Framing, SchemaStore};
use avro_serde::{ErrorKind, Schema, Value};
use pretty_assertions::assert_eq;

use crate::cases::{Case, check_all, path, read_text, same};

/// The case's file, unless its codec is compiled out.
fn open(case: &Case) -> Result<Option<Reader<File>>, Box<dyn Error>> {
    let path = path(&case.text("file"));
    if let Some(name) = Header::read_metadata(File::open(&path)?)?.get("avro.codec")
        && !str::from_utf8(name)?.parse::<Codec>()?.is_available()
    {
        return Ok(None);
    }
    Ok(Some(Reader::new(File::open(path)?)?))
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn real_files_give_the_records_that_java_reads() {
    check_all("files.jsonl", |case| {
        let Some(mut file) = open(case)? else { return Ok(()) };
        let schema = file.schema().clone();
        same(&schema, &Schema::parse_lenient(&case.text("schema"))?)?;
        let datums = file.values().map(|value| avro_serde::to_vec(&value?, &schema));
        let datums = datums.collect::<Result<Vec<_>, _>>()?;
        same(Some(datums.len()), case.get("records"))?;
        same(datums.first(), case.bytes("first").as_ref())?;
        same(format!("{:08x}", crc32fast::hash(&datums.concat())), case.text("crc32"))
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn real_files_survive_salvage_and_a_copy_of_their_blocks() {
    check_all("files.jsonl", |case| {
        let Some(file) = open(case)? else { return Ok(()) };
        let mut file = file.salvage();
        let mut copy = Writer::new(Vec::new(), file.schema())?;
        while let Some(block) = file.next_raw_block()? {
            copy.append_block(&block)?;
        }
        same(file.losses().len(), 0)?;
        let copy = copy.finish()?;
        let values = Reader::from_slice(&copy)?.values().collect::<Result<Vec<_>, _>>()?;
        same(Some(values.len()), case.get("records"))
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn splits_own_the_records_that_they_own_in_java() {
    check_all("splits.jsonl", |case| {
        let Some(file) = open(case)? else { return Ok(()) };
        let range = case.get("start").unwrap()..case.get("end").unwrap();
        let first: i64 = case.get::<Option<i64>>("first_id").flatten().unwrap_or(0);
        let count: i64 = case.get("count").unwrap();
        let expected: Vec<_> = (first..first + count).map(Value::from).collect();
        let id = |row: avro_serde::Result<Value>| row.map(|row| row["id"].clone());
        let ids = file.split(range.clone())?.values().map(id).collect::<Result<Vec<_>, _>>()?;
        same(&ids, &expected)?;
        let bytes = fs::read(path(&case.text("file")))?;
        let mut part = Reader::from_slice(&bytes)?.split_slice(range);
        same(part.values().map(id).collect::<Result<Vec<_>, _>>()?, expected)
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn a_file_with_a_repeated_field_name_is_read() {
    let bytes = fs::read(path("public/boom-astro-boom/winter/alert.avro")).unwrap();
    let mut file = Reader::from_slice(&bytes).unwrap();
    let value = file.values().next().unwrap().unwrap();
    let datum = avro_serde::to_vec(&value, file.schema()).unwrap();
    assert_eq!(Reader::from_slice(&bytes).unwrap().next_datum().unwrap(), Some(&datum[..]));
    assert!(file.values().all(|value| value.is_ok()));
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn a_stray_last_byte_is_an_error_after_the_records() {
    let file = File::open(path("public/apache-avro/lang/js/test/dat/person-10.no-codec.avro"));
    let mut values: Vec<_> = Reader::new(file.unwrap()).unwrap().values().collect();
    assert_eq!(values.pop().unwrap().unwrap_err().kind(), ErrorKind::UnexpectedEnd);
    assert_eq!(values.into_iter().collect::<Result<Vec<_>, _>>().unwrap().len(), 10);
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn the_single_object_message_of_apache_avro_goes_both_ways() {
    let folder = "public/apache-avro/share/test/data/messageV1";
    let schema: Schema = read_text(&format!("{folder}/test_schema.avsc")).parse().unwrap();
    let bytes = fs::read(path(&format!("{folder}/test_message.bin"))).unwrap();
    let store = SchemaStore::new();
    store.register(&schema).unwrap();
    let value: Value = message::Reader::new(Framing::SingleObject, &store).decode(&bytes).unwrap();
    assert_eq!(value["id"], 42_i64);
    assert_eq!(value["name"], "Bill");
    assert_eq!(value["tags"][1], "cat_hater");
    assert_eq!(message::Writer::single_object(&schema).encode(&value).unwrap(), bytes);
}
