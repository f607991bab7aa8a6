//! The client against the fake registry, through the public API.

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/confine.rs"]
mod confine;
mod failures;
mod reading;
mod references;
mod rules;
#[cfg(target_os = "linux")]
mod scale;
mod security;
mod subjects;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/text.rs"]
mod text;

use std::time::Duration;

use avro_serde::{AvroSchema, Schema};
use avro_serde_registry::Builder;
use avro_serde_registry::blocking::Registry;
use avro_serde_registry::fake::FakeRegistry;
use serde::{Deserialize, Serialize};

/// The number 7 under the schema with id 1, if that is `int` or `long`.
const SEVEN: &[u8] = &[0, 0, 0, 0, 1, 14];

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Order<'a> {
    id: i64,
    #[avro(default = "web")]
    channel: &'a str,
}

const OLD_ORDER: &str =
    r#"{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "int"}]}"#;

/// A registry in which id 1 is `int`, under the subject `counts-value`.
fn server() -> FakeRegistry {
    let server = FakeRegistry::start().unwrap();
    server.register("counts-value", r#""int""#, &[]);
    server
}

/// A builder whose retries do not wait.
fn builder(url: &str) -> Builder<Registry> {
    Registry::builder(url).backoff(Duration::ZERO, Duration::from_secs(20))
}

fn client(server: &FakeRegistry) -> Registry {
    builder(server.url()).build().unwrap()
}

fn schema(json: &str) -> Schema {
    json.parse().unwrap()
}

fn framed(id: u32, datum: &[u8]) -> Vec<u8> {
    [&[0], &id.to_be_bytes()[..], datum].concat()
}

fn lines(server: &FakeRegistry) -> Vec<String> {
    server.requests().into_iter().map(|request| request.line).collect()
}
