//! Schemas that use the types of other subjects.

use avro_serde::{AvroSchema, Schema};
use avro_serde_registry::fake::{FakeRegistry, Flavor};
use avro_serde_registry::{ErrorKind, IdLocation, Limits, Reference, Version};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::{builder, client, framed, lines, schema};

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Money {
    cents: i64,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Line {
    price: Money,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Invoice {
    total: Money,
    line: Line,
}

const INVOICE: Invoice =
    Invoice { total: Money { cents: 1 }, line: Line { price: Money { cents: 2 } } };

/// A record whose fields have these types.
fn record(name: &str, types: &[&str]) -> String {
    let field = |(index, ty)| format!(r#"{{"name":"f{index}","type":"{ty}"}}"#);
    let fields: Vec<_> = types.iter().enumerate().map(field).collect();
    format!(r#"{{"type":"record","name":"{name}","fields":[{}]}}"#, fields.join(","))
}

/// A reference to the first version of the subject that is named after the type.
fn to(name: &str) -> Reference {
    Reference::new(name, name, 1)
}

#[test]
fn referenced_types_are_registered_as_names_and_read_after_a_soft_delete() {
    let server = FakeRegistry::start().unwrap();
    let (registry, invoice) = (client(&server), Schema::of::<Invoice>().unwrap());
    registry.register("Money", Schema::of::<Money>().unwrap()).unwrap();
    registry
        .register_with_references("Line", Schema::of::<Line>().unwrap(), &[to("Money")])
        .unwrap();
    let references = [Reference::new("Line", "Line", Version::Latest)];
    assert_eq!(registry.register_with_references("invoices", invoice, &references).unwrap(), 3);
    assert_eq!(
        server.requests().pop().unwrap().body.replace('\\', ""),
        concat!(
            r#"{"schema":"{"type":"record","name":"Invoice","fields":[{"name":"total","type":"Money"},"#,
            r#"{"name":"line","type":"Line"}]}","references":[{"name":"Line","subject":"Line","version":1}]}"#
        )
    );
    let verdict = registry.check_compatibility_with_references("invoices", invoice, &references);
    assert!(verdict.unwrap().is_compatible);
    let found = registry.look_up_with_references("invoices", invoice, &references).unwrap();
    let payload =
        registry.writer_for(&found, IdLocation::Prefix).unwrap().encode(&INVOICE).unwrap();
    assert_eq!(payload, framed(3, &[2, 4]));

    ["Money", "Line", "invoices"].into_iter().for_each(|subject| server.soft_delete(subject));
    let before = server.requests().len();
    assert_eq!(client(&server).reader().decode::<Invoice>(&payload).unwrap(), INVOICE);
    assert_eq!(
        lines(&server)[before..],
        [
            "GET /schemas/ids/3",
            "GET /subjects/Line/versions/1?deleted=true",
            "GET /subjects/Money/versions/1?deleted=true"
        ]
    );
}

#[test]
fn a_reference_to_another_definition_is_not_registered() {
    let server = FakeRegistry::start().unwrap();
    server.register("Money", &record("Money", &["string"]), &[]);
    let line = Schema::of::<Line>().unwrap();
    let error = client(&server).register_with_references("Line", line, &[to("Money")]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
    assert_eq!(client(&server).subjects().unwrap(), ["Money"]);
}

#[test]
fn the_first_version_of_a_name_counts_and_is_fetched_once() {
    let server = FakeRegistry::start().unwrap();
    server.register("C", &record("C", &["int"]), &[]);
    server.register("C", &record("C", &["string"]), &[]);
    server.register("A", &record("A", &["C"]), &[to("C")]);
    server.register("B", &record("B", &["C"]), &[Reference::new("C", "C", 2)]);
    server.register("top", r#"["A", "B"]"#, &[to("A"), to("B")]);
    let registry = client(&server);
    let expected = Schema::parse_list([
        r#"["A", "B"]"#.to_owned(),
        record("A", &["C"]),
        record("B", &["C"]),
        record("C", &["int"]),
    ]);
    assert_eq!(registry.latest("top").unwrap().schema, expected.unwrap()[0]);
    registry.latest("A").unwrap();
    assert_eq!(lines(&server).iter().filter(|line| line.contains("/C/")).count(), 1);
}

#[test]
fn a_plain_reference_takes_the_context_of_its_parent() {
    let server = FakeRegistry::start().unwrap();
    server.register("Money", &record("Money", &["string"]), &[]);
    server.register(":.eu:Money", &Schema::of::<Money>().unwrap().to_string(), &[]);
    let line = Schema::of::<Line>().unwrap();
    let id = client(&server).register_with_references(":.eu:lines", line, &[to("Money")]).unwrap();
    for subject in [":.eu:lines", "lines"] {
        let mut reader = client(&server).reader().with_subject(subject);
        assert_eq!(reader.decode::<Line>(&framed(id, &[4])).unwrap(), INVOICE.line);
    }
}

#[test]
fn a_reference_leaves_its_context_only_if_the_server_has_none() {
    for flavor in [Flavor::Karapace, Flavor::Confluent] {
        let server = FakeRegistry::start_as(flavor).unwrap();
        server.register("Money", &record("Money", &["long"]), &[]);
        server.register(":.eu:lines", &record("Line", &["Money"]), &[to("Money")]);
        assert_eq!(client(&server).latest(":.eu:lines").is_ok(), flavor == Flavor::Karapace);
    }
}

#[test]
fn a_schema_with_references_is_found_although_karapace_omits_them() {
    let server = FakeRegistry::start_as(Flavor::Karapace).unwrap();
    let (registry, line) = (client(&server), Schema::of::<Line>().unwrap());
    registry.register("Money", Schema::of::<Money>().unwrap()).unwrap();
    let id = registry.register_with_references("lines", line, &[to("Money")]).unwrap();
    let found = registry.look_up_with_references("lines", line, &[to("Money")]).unwrap();
    assert_eq!((found.id, found.references), (Some(id), vec![to("Money")]));
}

#[test]
fn a_cycle_and_a_missing_reference_make_a_message_bad() {
    let server = FakeRegistry::start().unwrap();
    server.register("A", &record("A", &["B"]), &[to("B")]);
    server.register("B", &record("B", &["A"]), &[to("A")]);
    server.register("C", &record("C", &["int"]), &[to("C")]);
    server.register("D", &record("D", &["E"]), &[to("E")]);
    let mut reader = client(&server).reader();
    for (id, text) in [
        (1, "id 1: the references form a cycle through version 1 of `B`"),
        (3, "id 3: the references form a cycle through version 1 of `C`"),
        (4, "id 4: the reference to `E`: GET "),
    ] {
        let error = reader.decode::<avro_serde::Value>(&framed(id, &[0])).unwrap_err();
        assert!(error.is_bad_message() && error.to_string().starts_with(text), "{error}");
    }
}

#[test]
fn references_have_limits_of_depth_count_and_size() {
    let server = FakeRegistry::start().unwrap();
    server.register("T0", &record("T0", &["int"]), &[]);
    for level in 1..=3 {
        let (name, inner) = (format!("T{level}"), format!("T{}", level - 1));
        server.register(&name, &record(&name, &[&inner]), &[to(&inner)]);
    }
    let latest = |limits| builder(server.url()).with_limits(limits).build().unwrap().latest("T3");
    let enough = Limits { max_reference_depth: 3, max_references: 3, ..Limits::default() };
    assert_ne!(latest(enough).unwrap().schema, schema(r#""int""#));
    let avro = avro_serde::Limits { max_schema_bytes: 200, ..Default::default() };
    for (limits, field) in [
        (Limits { max_reference_depth: 2, ..enough }, "max_reference_depth`"),
        (Limits { max_references: 2, ..enough }, "max_references`"),
        (Limits { avro, ..enough }, "max_schema_bytes`"),
    ] {
        let error = latest(limits).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().ends_with(field), "{error}");
    }
}
