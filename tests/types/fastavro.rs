//! Hands every schema and datum that the other tests check to Python's `fastavro`.

use std::io::Write;
use std::process::Command;

use avro_serde::{Schema, Value};
use serde_json::{Value as Json, json};

/// Names the file that cases are appended to.
const CASES: &str = "AVRO_TYPES_CASES";

pub fn note_case(schema: &Schema, datum: &[u8], value: &Value) {
    let Some(path) = std::env::var_os(CASES) else { return };
    let case = json!({
        "test": std::thread::current().name(),
        "schema": schema.to_string(),
        "datum": hex::encode(datum),
        "value": expectation(value),
    });
    let mut file = std::fs::File::options().append(true).open(path).unwrap();
    file.write_all(format!("{case}\n").as_bytes()).unwrap();
}

/// A logical value comes both raw and as text, since `fastavro` knows only some of the types.
fn expectation(value: &Value) -> Json {
    match value.content() {
        Value::Bytes(raw) | Value::Fixed(raw) => json!({"$raw": hex::encode(raw)}),
        Value::Temporal(_, raw) => json!({"$raw": raw, "$text": value.logical_text()}),
        Value::Annotated(_, raw) => {
            json!({"$raw": hex::encode(raw), "$text": value.logical_text()})
        }
        Value::Array(items) => items.iter().map(expectation).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| (key, expectation(value))).collect()
        }
        Value::Record(fields) => {
            fields.iter().map(|(name, value)| (name, expectation(value))).collect()
        }
        plain => serde_json::to_value(plain).unwrap(),
    }
}

#[test]
#[ignore = "needs fastavro, in the interpreter that AVRO_PYTHON names"]
fn fastavro_parses_every_derived_schema_and_reads_the_same_values() {
    let cases = tempfile::NamedTempFile::new().unwrap();
    let mut others = Command::new(std::env::current_exe().unwrap());
    let others =
        others.args(["--skip", "compile_errors"]).env(CASES, cases.path()).output().unwrap();
    assert!(others.status.success(), "{}", String::from_utf8_lossy(&others.stdout));

    let python = std::env::var_os("AVRO_PYTHON").expect("AVRO_PYTHON must name an interpreter");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/derived_types.py");
    assert!(Command::new(python).arg(script).arg(cases.path()).status().unwrap().success());
}
