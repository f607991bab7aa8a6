//! Loads the cases.

use std::collections::HashMap;
use std::path::PathBuf;

use avro_serde::Schema;
use serde_json::value::RawValue;

pub fn path(relative: &str) -> PathBuf {
    let folder = std::env::var_os("AVRO_CONFORMANCE");
    PathBuf::from(folder.expect("AVRO_CONFORMANCE must name the folder of cases")).join(relative)
}

pub fn read_text(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

/// One line of a file of cases. Its members stay raw, so that numbers in them stay exact.
pub struct Case(HashMap<String, Box<RawValue>>);

impl Case {
    pub fn json(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|raw| raw.get())
    }

    pub fn get<T: serde::de::DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.json(key)?).unwrap()
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key).unwrap()
    }

    pub fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        self.get::<String>(key).map(|text| hex::decode(text).unwrap())
    }

    pub fn schema(&self, key: &str) -> Schema {
        self.json(key).unwrap().parse().unwrap()
    }
}

pub fn load(file: &str) -> Vec<Case> {
    let cases: Vec<_> =
        read_text(file).lines().map(|line| Case(serde_json::from_str(line).unwrap())).collect();
    assert!(!cases.is_empty(), "{file} has no cases");
    cases
}

/// Runs `check` on each case of `file`, and reports all that fail, by line.
pub fn check_all(file: &str, check: impl Fn(&Case) -> Result<(), Box<dyn std::error::Error>>) {
    let failure =
        |(case, line)| Some(format!("{file}:{line}: {:.300}", check(case).err()?.to_string()));
    let failures: Vec<_> = load(file).iter().zip(1..).filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} failed:\n{}",
        failures.len(),
        failures[..failures.len().min(20)].join("\n")
    );
}

pub fn same<T: PartialEq + std::fmt::Debug>(
    actual: T,
    expected: T,
) -> Result<(), Box<dyn std::error::Error>> {
    if actual == expected {
        Ok(())
    } else {
        Err(format!("got {actual:?}, expected {expected:?}").into())
    }
}
