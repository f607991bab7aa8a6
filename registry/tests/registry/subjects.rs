//! Registering, looking up, checking and listing.

use std::time::Duration;

use avro_serde::Schema;
use avro_serde::message::Part;
use avro_serde_registry::fake::{FakeRegistry, Fault, Flavor};
use avro_serde_registry::{ErrorKind, SubjectStrategy, Version};
use pretty_assertions::assert_eq;

use crate::{OLD_ORDER, Order, builder, client, lines, schema, server};

const FLAVORS: [Flavor; 4] =
    [Flavor::Confluent, Flavor::Karapace, Flavor::Redpanda, Flavor::Apicurio];

#[test]
fn a_request_has_the_whole_schema_and_an_escaped_subject() {
    let server = FakeRegistry::start().unwrap();
    let json = r#"{"type":"fixed","name":"F","doc":"Kept.","size":1,"x":1}"#;
    let registry = builder(server.url()).normalize(true).build().unwrap();
    registry.register("a/b c:ü?#%", &schema(json)).unwrap();
    registry.look_up("a/b c:ü?#%", &schema(json)).unwrap();
    assert_eq!(
        lines(&server),
        [
            "POST /subjects/a%2Fb%20c%3A%C3%BC%3F%23%25/versions?normalize=true",
            "POST /subjects/a%2Fb%20c%3A%C3%BC%3F%23%25?normalize=true"
        ]
    );
    let request = &server.requests()[0];
    assert_eq!(request.body, format!(r#"{{"schema":{json:?}}}"#));
    let media_type = Some("application/vnd.schemaregistry.v1+json");
    assert_eq!([request.header("accept"), request.header("content-type")], [media_type; 2]);
    assert_eq!(registry.subjects().unwrap(), ["a/b c:ü?#%"]);
    for subject in ["", ".", ".."] {
        assert_eq!(registry.latest(subject).unwrap_err().kind(), ErrorKind::Configuration);
    }
}

#[test]
fn a_writer_registers_nothing() {
    let server = server();
    let registry = client(&server);
    for (subject, code) in [("counts-value", 40403), ("other-value", 40401)] {
        let error = registry.writer(subject, &schema(r#""long""#)).unwrap_err();
        assert_eq!((error.kind(), error.code()), (ErrorKind::NotFound, Some(code)));
    }
    assert_eq!(lines(&server), ["POST /subjects/counts-value", "POST /subjects/other-value"]);
}

#[test]
fn a_match_with_another_logical_type_gives_no_writer() {
    let server = server();
    server.fail_next(1, Fault::response(200, r#"{"id": 1, "schema": "\"int\""}"#));
    let date = schema(r#"{"type": "int", "logicalType": "date"}"#);
    let error = client(&server).writer("counts-value", &date).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
}

#[test]
fn the_dry_run_works_on_every_server() {
    for flavor in FLAVORS {
        let server = FakeRegistry::start_as(flavor).unwrap();
        server.register("counts-value", r#""int""#, &[]);
        let (registry, text) = (client(&server), schema(r#""string""#));
        let verdict = registry.check_compatibility("counts-value", &text).unwrap();
        assert_eq!((verdict.is_compatible, verdict.messages.len()), (false, 1));
        let long = schema(r#""long""#);
        assert!(registry.check_compatibility("counts-value", &long).unwrap().is_compatible);
        assert!(registry.check_compatibility("new-value", &text).unwrap().is_compatible);
        assert_eq!(registry.schemas().unwrap().len(), 1);
        let refusal = registry.register("counts-value", &text).err().map(|error| error.kind());
        assert_eq!(refusal, (flavor != Flavor::Apicurio).then_some(ErrorKind::Incompatible));
    }
}

#[test]
fn lists_are_whole_with_and_without_paging() {
    let all: Vec<_> = (0..1001).map(|number| format!("s{number:04}")).collect();
    for flavor in [Flavor::Karapace, Flavor::Apicurio] {
        let server = FakeRegistry::start_as(flavor).unwrap();
        all.iter().for_each(|subject| _ = server.register(subject, r#""int""#, &[]));
        assert_eq!(client(&server).subjects().unwrap(), all);
    }
}

#[test]
fn schemas_are_listed_from_the_same_contexts_as_subjects() {
    let all = ["a", ":.eu:b", ":.us:c"];
    let listed = |url: &str| -> Vec<_> {
        let schemas = builder(url).build().unwrap().schemas().unwrap();
        schemas.into_iter().map(|it| it.subject).collect()
    };
    for flavor in FLAVORS {
        let server = FakeRegistry::start_as(flavor).unwrap();
        all.iter().for_each(|subject| _ = server.register(subject, r#""int""#, &[]));
        assert_eq!(listed(server.url()), all);
        if flavor == Flavor::Confluent {
            assert_eq!(listed(&format!("{}/contexts/.eu", server.url())), [":.eu:b"]);
        }
    }
}

#[test]
fn the_latest_version_is_cached_until_it_expires_or_we_register() {
    let server = server();
    let caching = client(&server);
    let expiring = builder(server.url()).subject_cache_ttl(Duration::ZERO).build().unwrap();
    let versions = || [&caching, &expiring].map(|it| it.latest("counts-value").unwrap().version);
    assert_eq!(versions(), [Some(1), Some(1)]);
    server.register("counts-value", r#""long""#, &[]);
    assert_eq!(versions(), [Some(1), Some(2)]);
    caching.register("counts-value", &schema(r#""double""#)).unwrap();
    assert_eq!(versions(), [Some(3), Some(3)]);
    assert_eq!(caching.versions("counts-value").unwrap(), [1, 2, 3]);
    let second = caching.version("counts-value", Version::Number(2)).unwrap();
    assert_eq!(second.schema, schema(r#""long""#));
}

#[test]
fn the_latest_writer_encodes_with_the_fetched_schema() {
    let server = FakeRegistry::start().unwrap();
    let reordered = r#"{"type": "record", "name": "Order", "fields": [
        {"name": "channel", "type": "string"}, {"name": "id", "type": "long"}]}"#;
    server.register("orders-value", reordered, &[]);
    let registry = client(&server);
    let writer = registry.compatible_latest_writer("orders-value", Schema::of::<Order>().unwrap());
    let payload = writer.unwrap().encode(&Order { id: 7, channel: "a" }).unwrap();
    assert_eq!(payload, [0, 0, 0, 0, 1, 2, b'a', 14]);
    let error = registry.compatible_latest_writer("orders-value", &schema(OLD_ORDER)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
}

#[test]
fn a_subject_comes_from_a_strategy_or_an_association() {
    let int = schema(r#""int""#);
    assert_eq!(SubjectStrategy::Topic.subject("t", Part::Key, &int).unwrap(), "t-key");
    assert!(SubjectStrategy::Record.subject("t", Part::Key, &int).is_err());
    let server = server();
    server.fail_next(1, Fault::response(200, r#"[{"subject": "shared"}]"#));
    server.fail_next(1, Fault::response(200, "[]"));
    let registry = client(&server);
    let subjects = [(); 3].map(|()| registry.associated_subject("t", Part::Key).unwrap());
    assert_eq!(subjects, ["shared", "t-key", "t-key"]);
    let line = "GET /associations/resources/-/t?resourceType=topic&associationType=key";
    assert_eq!(lines(&server)[0], line);
}
