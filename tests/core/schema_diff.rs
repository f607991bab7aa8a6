use avro_serde::CompatibilityMode::{self, *};
use avro_serde::{
    ChangeKind, Compatibility, DataEffect, Decoder, Schema, Value, Version, schema_diff,
};
use pretty_assertions::assert_eq;

use crate::common::{record, schema};

fn logical(base: &str, name: &str) -> String {
    format!(r#"{{"type": "{base}", "logicalType": "{name}"}}"#)
}

fn decimal(precision: u32, scale: u32) -> String {
    let digits = format!(r#""precision": {precision}, "scale": {scale}"#);
    format!(r#"{{"type": "bytes", "logicalType": "decimal", {digits}}}"#)
}

#[test]
fn each_mode_checks_its_versions_in_its_directions() {
    let history = [r#""string""#, r#""int""#, r#""double""#].map(schema);
    let (writer, reader) = (Version::Writer, Version::Reader);
    for (mode, expected) in [
        (Backward, vec![writer(2)]),
        (BackwardTransitive, vec![writer(0), writer(2)]),
        (Forward, vec![]),
        (ForwardTransitive, vec![reader(0), reader(1)]),
        (Full, vec![writer(2)]),
        (FullTransitive, vec![writer(0), reader(0), reader(1), writer(2)]),
        (None, vec![]),
    ] {
        let report = Compatibility::in_mode(mode, &schema(r#""long""#), &history);
        let versions: Vec<_> = report.problems().iter().map(|it| it.version.unwrap()).collect();
        assert_eq!(versions, expected, "{mode}");
        assert!(Compatibility::in_mode(mode, &history[0], []).is_compatible());
        let in_registry = mode.name().to_uppercase().replace('-', "_");
        assert_eq!(in_registry.parse::<CompatibilityMode>().unwrap(), mode);
    }
    assert!("sideways".parse::<CompatibilityMode>().unwrap_err().message().contains("full"));
}

#[test]
fn every_kind_of_change_is_listed_once_with_its_effect() {
    let old = record(
        "Order",
        r#"{"name": "id", "type": "int", "doc": "Key"},
           {"name": "buyer", "type": "string", "default": "", "pii": true},
           {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["A", "B", "C"]}},
           {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
               {"name": "tag", "type": ["int", "string", "null"]}, {"name": "parts", "type": {"type": "map", "values": "Line"}}
           ]}}},
           {"name": "old", "type": "boolean"}"#,
    );
    let new = record(
        "Order",
        r#"{"name": "customer", "aliases": ["buyer"], "type": "string", "default": "?"},
           {"name": "id", "type": "long", "order": "descending"},
           {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["B", "A", "D"], "default": "D"}},
           {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Item", "fields": [
               {"name": "tag", "type": ["null", "int", "boolean"]}, {"name": "parts", "type": {"type": "map", "values": "Item"}}
           ]}}},
           {"name": "count", "type": "int", "default": 1}"#,
    );
    assert_eq!(
        schema_diff(&old, &new).to_string(),
        r#"lost        Order.old: field of type boolean removed: its values are lost
kept        Order.customer: name changed from buyer to customer
kept        Order.customer: default changed from "" to "?"
kept        Order.customer: aliases of the field added: buyer
kept        Order.customer: attribute "pii" removed: true
converted   Order.id: type changed from int to long: old values are converted
kept        Order.id: sort order changed from ascending to descending
kept        Order.id: doc of the field removed
lost        Order.state: symbol C removed: old values of it are replaced by the default, D
            fix: keep the symbol
kept        Order.state: symbol D added
kept        Order.state: symbols reordered
kept        Order.state: default symbol added: D
kept        Order.lines[]: type renamed from Line to Item: avro_serde reads old values, but a registry refuses the change
            fix: add "Line" to the aliases of the new type
defaulted   Order.count: field of type int added: old records get the default, 1
kept        Order: fields reordered
unreadable  Order.lines[].tag: branch string removed: old values of it cannot be read
            fix: keep string as a branch of a union
kept        Order.lines[].tag: branch boolean added
kept        Order.lines[].tag: branches reordered
"#
    );
    assert_eq!(schema_diff(&old, &old).to_string(), "no changes\n");
}

#[test]
fn a_change_of_type_has_the_effect_that_reading_has() {
    use DataEffect::*;
    let plain = |name: &str| format!("{name:?}");
    let time = |name| logical("long", name);
    for (old, new, effect, can_fail) in [
        (plain("int"), plain("double"), Converted, false),
        (plain("long"), plain("double"), Lost, false),
        (plain("int"), plain("float"), Lost, false),
        (plain("long"), plain("int"), Unreadable, false),
        (plain("string"), plain("bytes"), Converted, false),
        (plain("bytes"), plain("string"), Converted, true),
        (plain("int"), r#"["int"]"#.to_owned(), Kept, false),
        (time("timestamp-millis"), time("timestamp-nanos"), Converted, true),
        (time("timestamp-micros"), time("timestamp-millis"), Lost, false),
        (time("timestamp-micros"), time("local-timestamp-micros"), Unreadable, false),
        (time("timestamp-micros"), plain("long"), Kept, false),
        (logical("int", "date"), time("timestamp-millis"), Unreadable, false),
        (decimal(4, 1), decimal(6, 2), Converted, false),
        (decimal(4, 2), decimal(6, 1), Unreadable, false),
        (decimal(4, 2), decimal(4, 3), Unreadable, false),
        (decimal(4, 2), logical("bytes", "big-decimal"), Converted, false),
        (decimal(4, 2), plain("string"), Unreadable, false),
    ] {
        let diff = schema_diff(&schema(&old), &schema(&new));
        let found: Vec<_> = diff.changes().iter().map(|it| (it.effect, it.can_fail)).collect();
        assert_eq!(found, [(effect, can_fail)], "{old} to {new}");
    }
}

#[test]
fn the_alias_that_is_suggested_keeps_the_values() {
    let old = record(
        "R",
        r#"{"name": "n", "type": "int"}, {"name": "mail", "type": "string"}, {"name": "userName", "type": "string"}"#,
    );
    let new = |aliases: [&str; 3]| {
        let [name, email, count] = aliases.map(|it| format!(r#""aliases": [{it}]"#));
        let fields = format!(
            r#"{{"name": "user_name", "type": "string", "default": "", {name}}},
               {{"name": "email", "type": ["null", "string"], "default": null, {email}}},
               {{"name": "count", "type": "long", "default": 0, {count}}}"#
        );
        record("R", &fields)
    };
    let read = |new: &Schema| {
        Decoder::new(&old, new).unwrap().decode::<Value>(b"\x02\x02m\x02u").unwrap().to_string()
    };
    let (renamed, aliased) = (new([""; 3]), new([r#""userName""#, r#""mail""#, r#""n""#]));
    assert!(avro_serde::compatibility(&old, &renamed).is_compatible());
    assert_eq!(read(&renamed), r#"{"user_name":"","email":null,"count":0}"#);
    let diff = schema_diff(&old, &renamed);
    let lost = diff.changes().iter().filter(|change| change.effect == DataEffect::Lost);
    assert_eq!(
        lost.map(|change| change.fix.as_deref().unwrap()).collect::<Vec<_>>(),
        [
            r#"if it was renamed, add "n" to the aliases of the field "count""#,
            r#"if it was renamed, add "mail" to the aliases of the field "email""#,
            r#"if it was renamed, add "userName" to the aliases of the field "user_name""#,
        ]
    );
    assert_eq!(read(&aliased), r#"{"user_name":"u","email":"m","count":1}"#);
    assert_eq!(schema_diff(&old, &aliased).effect(), DataEffect::Converted);
}

#[test]
fn field_ids_decide_over_names() {
    let with = |name: &str, id: u32| {
        record(
            "R",
            &format!(r#"{{"name": "{name}", "type": "int", "default": 0, "field-id": {id}}}"#),
        )
    };
    let renamed = schema_diff(&with("a", 1), &with("b", 1));
    let kinds: Vec<_> = renamed.changes().iter().map(|it| (it.kind, it.effect)).collect();
    assert_eq!(kinds, [(ChangeKind::FieldRenamed, DataEffect::Kept)]);
    let replaced = schema_diff(&with("a", 1), &with("a", 2));
    let fix = replaced.changes()[0].fix.as_deref();
    assert_eq!(fix, Some(r#"if the field "a" is the same, give it field-id 1"#));
}
