//! Types whose schema is a text.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use avro_serde::Schema;
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::check::*;

fn json(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

types! {
    #[avro(schema = include_str!("order.avsc"))]
    struct Order {
        lines: Vec<Line>,
        placed: SystemTime,
        #[serde(rename = "customer")]
        buyer: String,
        status: Status,
    }
    struct Line {
        sku: Vec<u8>,
        count: u16,
    }
    #[serde(rename_all = "UPPERCASE")]
    enum Status {
        Shipped,
        Open,
    }
}

fn order() -> Order {
    let placed = SystemTime::UNIX_EPOCH + Duration::from_millis(1);
    Order {
        lines: vec![Line { sku: vec![7, 8], count: 2 }],
        placed,
        buyer: "a".into(),
        status: Status::Open,
    }
}

#[test]
fn the_file_is_the_schema_whatever_the_order_of_fields_and_variants() {
    round_trip(order(), json(include_str!("order.avsc")), b"\x02a\x02\0\x06web\x02\x04\x07\x08\0");
}

#[test]
fn the_files_aliases_defaults_and_units_resolve_a_writer() {
    let line = record!("Line", sku: (fixed("Sku", 2)));
    let writer = record!("Order", lines: (array(line)), client: "string",
        placed: (logical("timestamp-micros")),
        status: (symbols("Status", &["LOST"])));
    let expected = Order { lines: vec![Line { sku: vec![7, 8], count: 1 }], ..order() };
    assert_eq!(read::<Order>(writer, b"\x02\x07\x08\0\x02a\xd0\x0f\0").unwrap(), expected);
}

#[test]
fn the_rust_fields_aliases_apply_too() {
    types! {
        #[avro(schema = include_str!("order.avsc"))]
        struct Source {
            #[serde(alias = "via")]
            channel: String,
        }
    }
    derives::<Source>(json(include_str!("order.avsc")));
    assert_eq!(read::<Source>(record!("Order", via: "string"), b"\x02a").unwrap().channel, "a");
}

#[test]
fn it_nests_in_derived_types() {
    types! {
        struct Swap {
            old: Option<Order>,
            new: Vec<Order>,
        }
    }
    let datum = avro_serde::to_vec(&order(), Schema::of::<Order>().unwrap()).unwrap();
    encodes(
        &Swap { old: Some(order()), new: vec![order()] },
        &[&[2][..], &datum, &[2], &datum, &[0]].concat(),
    );
    crate::tagging::survives_buffering(order(), &datum);
}

#[test]
fn the_types_of_its_fields_need_no_schema() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Foreign {
        count: i64,
        sku: [u8; 2],
    }
    types! {
        #[avro(schema = include_str!("order.avsc"))]
        struct Loose {
            customer: String,
            placed: i64,
            status: String,
            lines: Vec<Foreign>,
        }
    }
    let lines = vec![Foreign { count: 2, sku: [7, 8] }];
    encodes(
        &Loose { customer: "a".into(), placed: 1, status: "OPEN".into(), lines },
        b"\x02a\x02\0\x06web\x02\x04\x07\x08\0",
    );
}

#[test]
fn it_recurses_through_itself_and_through_others() {
    const TREE: &str = r#"{"type": "record", "name": "Node", "fields": [
        {"name": "next", "type": ["Node", "null"]},
        {"name": "edges", "type": {"type": "map", "values": {"type": "record", "name": "Edge",
            "fields": [
            {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
            {"name": "to", "type": "Node"}]}}}]}"#;
    types! {
        #[avro(schema = TREE)]
        struct Tree {
            edges: BTreeMap<u8, Link>,
            next: Option<Box<Tree>>,
        }
        struct Link {
            to: Tree,
            at: SystemTime,
        }
    }
    let leaf = Tree { edges: BTreeMap::new(), next: None };
    let link = Link { to: leaf.clone(), at: SystemTime::UNIX_EPOCH + Duration::from_millis(1) };
    let inner = Tree { edges: [(7, link)].into(), next: None };
    let tree = Tree { next: Some(Box::new(inner)), ..leaf };
    let datum = b"\0\x02\x02\x027\x02\x02\0\0\0";
    round_trip(tree.clone(), json(TREE), datum);
    crate::tagging::survives_buffering(tree, datum);
}

const DOORS: &str = r#"[
    {"type": "record", "name": "Closed", "fields": [{"name": "door", "type": "int"}]},
    {"type": "record", "name": "Opened", "fields": [{"name": "door", "type": "int"}]},
    {"type": "record", "name": "Alarm", "fields": []},
    "string"]"#;

#[test]
fn variants_find_the_branch_of_their_name_or_type() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Foreign {
        door: i32,
    }
    types! {
        struct Door {
            door: i32,
        }
        #[avro(schema = DOORS)]
        enum Same {
            Note(String),
            Alarm,
            Opened(Door),
            Closed(Door),
        }
        #[avro(schema = DOORS)]
        enum Loose {
            Opened(Foreign),
            Closed(Foreign),
        }
        #[avro(schema = DOORS)]
        #[serde(tag = "t")]
        enum Tagged {
            Opened { door: i32 },
            Closed(Door),
            Alarm,
        }
    }
    round_trip(Same::Opened(Door { door: 1 }), json(DOORS), &[2, 2]);
    encodes(
        &vec![Same::Closed(Door { door: 1 }), Same::Alarm, Same::Note("a".into())],
        b"\x06\0\x02\x04\x06\x02a\0",
    );
    encodes(&vec![Some(Same::Alarm), None], &[4, 6, 0, 0]);
    encodes(
        &vec![Loose::Opened(Foreign { door: 1 }), Loose::Closed(Foreign { door: 1 })],
        &[4, 2, 2, 0, 2, 0],
    );
    encodes(
        &vec![Tagged::Opened { door: 1 }, Tagged::Closed(Door { door: 1 }), Tagged::Alarm],
        &[6, 2, 2, 0, 2, 4, 0],
    );
    fails(read::<Loose>(json(DOORS), &[4]), "Alarm");
}

#[test]
fn one_field_can_have_a_text_of_its_own() {
    const AT: &str =
        r#"[{"type": "long", "logicalType": "timestamp-nanos", "zone": "utc"}, "null"]"#;
    types! {
        struct Ping {
            #[avro(schema = AT)]
            at: Option<SystemTime>,
        }
    }
    let ping = Ping { at: Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(1)) };
    round_trip(ping, record!("Ping", at: (json(AT))), &[0, 2]);
    assert_eq!(read::<Ping>(record!("Ping"), &[]).unwrap(), Ping { at: None });
}

#[test]
fn a_type_that_contradicts_its_text_is_refused() {
    types! {
        #[avro(schema = include_str!("order.avsc"))]
        struct Misspelt {
            costumer: Option<String>,
        }
        #[avro(schema = include_str!("order.avsc"))]
        struct OtherUnit {
            #[avro(logical = "timestamp-micros")]
            placed: i64,
        }
        #[avro(schema = r#""long""#)]
        struct NoUnit(SystemTime);
        #[avro(schema = "{")]
        struct Broken;
    }
    fails(Schema::of::<Misspelt>(), "Order.costumer: the schema has no such field");
    fails(Schema::of::<OtherUnit>(), "Order.placed: the schema has timestamp-millis");
    fails(Schema::of::<NoUnit>(), "the schema has long");
    fails(Schema::of::<Broken>(), "Broken");
}
