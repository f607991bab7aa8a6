//! Very large and very many answers, each test in a process with capped memory and CPU time. The
//! fake registry runs in that process too.

use std::time::Duration;

use avro_serde::Value;
use avro_serde_registry::blocking::Registry;
use avro_serde_registry::fake::{FakeRegistry, Fault};
use avro_serde_registry::{Error, ErrorKind, Limits, Reference};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::confine::{confined, confined_to};
use crate::text::{chain, field, list, nest, record};
use crate::{SEVEN, builder, framed};

/// A client that waits as long as a busy machine needs.
fn client(server: &FakeRegistry, limits: Limits) -> Registry {
    builder(server.url()).timeout(Duration::from_secs(600)).with_limits(limits).build().unwrap()
}

/// A registry that gives every request the same answer, and a client of it.
fn always(fault: Fault) -> (FakeRegistry, Registry) {
    let server = FakeRegistry::start().unwrap();
    server.fail_next(usize::MAX, fault);
    let registry = client(&server, Limits::default());
    (server, registry)
}

#[track_caller]
fn assert_limit(error: Error, name: &str) {
    let text = error.to_string();
    assert!(error.kind() == ErrorKind::Limit && text.contains(name), "{text:.500}");
}

#[test]
fn an_endless_response_to_any_call_stops_at_the_limit() {
    confined(|| {
        let (_server, registry) = always(Fault::EndlessBody);
        let errors = [
            registry.reader().decode::<i64>(SEVEN).unwrap_err(),
            registry.latest("a").unwrap_err(),
            registry.subjects().unwrap_err(),
            registry.register("a", &crate::schema(r#""int""#)).unwrap_err(),
        ];
        errors.into_iter().for_each(|error| assert_limit(error, "max_response_bytes"));
    });
}

/// Reads a message whose schema has a doc of `size` bytes.
fn read_with_doc(size: usize) -> Result<i64, Error> {
    let body =
        format!(r#"{{"schema": "{{\"type\": \"int\", \"doc\": \"{}\"}}"}}"#, "x".repeat(size));
    let (_server, registry) = always(Fault::response(200, &body));
    registry.reader().decode(SEVEN)
}

#[test]
fn a_schema_of_10_megabytes_is_read() {
    confined_to(30, 256, || assert_eq!(read_with_doc(10 << 20).unwrap(), 7));
}

#[test]
fn a_schema_of_20_megabytes_is_refused() {
    confined_to(30, 256, || assert_limit(read_with_doc(20 << 20).unwrap_err(), "max_schema_bytes"));
}

#[test]
fn deep_and_wide_members_that_are_not_needed_take_no_stack_and_little_memory() {
    confined_to(30, 128, || {
        for value in [nest("[", "", "]", 500_000), format!("[{}0]", "0,".repeat(2_000_000))] {
            let body = format!(
                r#"{{"schema": "\"int\"", "metadata": {value}, "ruleSet": {{"x": {value}}}}}"#
            );
            let (_server, registry) = always(Fault::response(200, &body));
            assert_eq!(registry.reader().decode::<i64>(SEVEN).unwrap(), 7);
        }
    });
}

#[test]
fn the_error_for_a_huge_response_is_short() {
    confined_to(30, 256, || {
        let text = "x".repeat(2 << 20);
        for (status, body) in [
            (200, json!(text)),
            (200, json!({"schema": "\"int\"", "schemaType": text})),
            (200, json!({"schema": json!(text).to_string()})),
            (422, json!({"error_code": 42201, "message": text})),
        ] {
            let (_server, registry) = always(Fault::response(status, &body.to_string()));
            let error = registry.reader().decode::<i64>(SEVEN).unwrap_err().to_string();
            assert!(error.len() < 10_000, "{error:.300}");
        }
    });
}

#[test]
fn a_list_of_200_000_subjects_is_read() {
    confined(|| {
        let page = format!("[{}]", list(200_000, |at| format!(r#""topic-{at}-value""#)));
        let (_server, registry) = always(Fault::response(200, &page));
        let subjects = registry.subjects().unwrap();
        assert_eq!((subjects.len(), &*subjects[199_999]), (200_000, "topic-199999-value"));
    });
}

/// The cap leaves no room to keep them all.
#[test]
#[ignore = "makes 10,000 requests"]
fn one_reader_takes_ten_times_as_many_ids_as_are_cached() {
    confined_to(120, 160, || {
        let schema = json!({"type": "int", "doc": "x".repeat(20_000)}).to_string();
        let (server, registry) =
            always(Fault::response(200, &json!({"schema": schema}).to_string()));
        let mut reader = registry.reader();
        for id in (1..=10_240).chain([10_240]) {
            assert_eq!(reader.decode::<i64>(&framed(id, &[14])).unwrap(), 7);
        }
        let last = crate::lines(&server).into_iter().rev().take(2).collect::<Vec<_>>();
        assert_eq!(last, ["GET /schemas/ids/10240", "GET /schemas/ids/10239"]);
    });
}

fn to(at: usize) -> Reference {
    let name = format!("R{at}");
    Reference::new(&name, &name, 1)
}

#[test]
fn a_chain_of_references_stops_at_the_limit_and_is_followed_if_that_is_raised() {
    confined(|| {
        let server = FakeRegistry::start().unwrap();
        for (at, text) in chain(320).iter().enumerate() {
            server.register(&format!("R{at}"), text, at.checked_sub(1).map(to).as_slice());
        }
        let error = client(&server, Limits::default()).latest("R320").unwrap_err();
        assert_limit(error, "max_reference_depth");
        assert_eq!(server.requests().len(), 33);
        let raised = client(&server, Limits { max_reference_depth: 1000, ..Limits::default() });
        assert_eq!(
            raised.latest("R250").unwrap().schema.to_string().matches("record").count(),
            251
        );
        assert_eq!(raised.latest("R320").unwrap_err().kind(), ErrorKind::InvalidSchema);
    });
}

#[test]
fn references_that_double_at_each_level_are_fetched_once() {
    confined(|| {
        let server = FakeRegistry::start().unwrap();
        for at in 0..32_usize {
            let inner = at.saturating_sub(2)..at;
            let fields =
                inner.clone().map(|at| field(&format!("f{at}"), &format!(r#"["null","R{at}"]"#)));
            let text = record(&format!("R{at}"), &fields.collect::<Vec<_>>().join(","));
            server.register(&format!("R{at}"), &text, &inner.rev().map(to).collect::<Vec<_>>());
        }
        let value: Value =
            client(&server, Limits::default()).reader().decode(&framed(32, &[0, 0])).unwrap();
        assert_eq!(value.to_string(), r#"{"f29":null,"f30":null}"#);
        assert_eq!(server.requests().len(), 32);
    });
}

#[test]
fn a_thousand_references_are_followed_and_ten_thousand_are_refused() {
    confined_to(30, 256, || {
        let server = FakeRegistry::start().unwrap();
        for at in 0..1000 {
            server.register(&format!("R{at}"), &record(&format!("R{at}"), ""), &[]);
        }
        for count in [1000, 10_000] {
            let union = format!("[{}]", list(count, |at| format!(r#""R{at}""#)));
            server.register(&format!("U{count}"), &union, &(0..count).map(to).collect::<Vec<_>>());
        }
        let registry = client(&server, Limits::default());
        assert_eq!(registry.latest("U1000").unwrap().schema.root().branches().len(), 1000);
        assert_limit(registry.latest("U10000").unwrap_err(), "max_references");
        assert_eq!(server.requests().len(), 1002);
    });
}
