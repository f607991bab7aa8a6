//! Random records of every public schema.

use std::env;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use avro_serde::json::{Format, FromJson, ToJson};
use avro_serde::{Decoder, RandomDatums, Schema, Value};
use tempfile::TempDir;

use crate::cases::{check_all, load, path, read_text, same};

/// Each datum decodes, and comes back the same from `Value` and from JSON.
fn check(schema: &Schema) -> Result<(), Box<dyn std::error::Error>> {
    let mut datums = match RandomDatums::new(schema, 1) {
        Err(error) if error.message().contains("always holds itself") => return Ok(()),
        datums => datums?,
    };
    let decoder = Decoder::new(schema, schema)?;
    for _ in 0..5 {
        let (mut datum, mut json, mut parsed) = (Vec::new(), Vec::new(), Vec::new());
        datums.append(&mut datum)?;
        same(&avro_serde::to_vec(&decoder.decode::<Value>(&datum)?, schema)?, &datum)?;
        ToJson::new(schema, Format::Avro).transcode(&datum, &mut json)?;
        FromJson::new(schema, Format::Avro).transcode(str::from_utf8(&json)?, &mut parsed)?;
        same(parsed, datum)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn every_schema_gets_valid_records() {
    check_all("schemas.jsonl", |case| check(&read_text(&case.text("file")).parse()?));
    check_all("files.jsonl", |case| check(&Schema::parse_lenient(&case.text("schema"))?));
    check_all("canonical.jsonl", |case| check(&case.schema("schema")));
    check_all("sort-order.jsonl", |case| check(&case.schema("schema")));
    check_all("resolution.jsonl", |case| {
        check(&case.schema("writer")).and(check(&case.schema("reader")))
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE, and AVRO_PYTHON with fastavro"]
fn fastavro_reads_and_validates_random_records() {
    let folder = TempDir::new().unwrap();
    for (index, case) in load("files.jsonl").iter().enumerate() {
        let (real, random) =
            (path(&case.text("file")), folder.path().join(format!("{index}.avro")));
        std::fs::copy(&real, random.with_extension("real")).unwrap();
        let mut command = cargo_bin_cmd!("avro-serde");
        command
            .args(["random", "-n", "20", "-s"])
            .arg(real)
            .arg("-o")
            .arg(random)
            .assert()
            .success();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/engines/check_random.py");
    let mut python = Command::new(env::var_os("AVRO_PYTHON").expect("AVRO_PYTHON must be set"));
    python.current_dir(&folder).arg(script).assert().success();
}
