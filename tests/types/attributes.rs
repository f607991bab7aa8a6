//! The `#[avro(...)]` attributes, with which a type can say all that a schema file can.

use std::collections::BTreeMap;

use avro_serde::{AvroSchema, Schema, from_slice};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;

#[test]
fn names_docs_order_and_custom_attributes() {
    types! {
        /// A parcel,
        /// "quoted".
        #[avro(name = "Package", namespace = "post", alias = "Box", alias = "old.Crate")]
        #[avro(attr(owner = "depot", "x-limits" = {"kg": [1, -2.5]}))]
        struct Parcel {
            /// Replaced.
            #[avro(name = "kg", alias = "mass", doc = "Weight.", order = "descending")]
            #[avro(field_id = 7, attr(pii = false), type_attr(unit = "kg"))]
            weight: i32,
        }
    }
    let schema = record!(
        "Package" + {"namespace": "post", "doc": "A parcel,\n\"quoted\".", "aliases": ["Box",
            "old.Crate"],
            "owner": "depot", "x-limits": {"kg": [1, -2.5]}},
        kg: {"type": "int", "unit": "kg"}
            + {"doc": "Weight.", "order": "descending", "aliases": ["mass"], "field-id": 7,
                "pii": false});
    round_trip(Parcel { weight: 1 }, schema, &[2]);
    assert_eq!(read::<Parcel>(record!("Box", mass: "int"), &[2]).unwrap(), Parcel { weight: 1 });
}

#[test]
fn attributes_of_enums_and_variants() {
    types! {
        #[avro(namespace = "a", attr(v = 1))]
        enum Plain {
            One,
        }
        #[avro(namespace = "a")]
        enum Mixed {
            /// First.
            #[avro(namespace = "b", attr(v = 2))]
            One,
            #[avro(name = "Second", alias = "Two", attr(v = 3))]
            Two(i32),
        }
    }
    round_trip(
        Plain::One,
        merged([symbols("Plain", &["One"]), json!({"namespace": "a", "v": 1})]),
        &[0],
    );
    let one = record!("Mixed_One" + {"namespace": "b", "doc": "First.", "v": 2});
    let two = record!("Second" + {"namespace": "a", "aliases": ["Two"], "v": 3}, value: "int");
    round_trip(Mixed::Two(1), json!([one, two]), &[2, 2]);
}

#[test]
fn defaults_are_json() {
    types! {
        enum Channel {
            Web,
            Shop,
        }
        struct Spot {
            x: i32,
        }
        struct Defaults {
            #[avro(default = -3)]
            number: i64,
            #[avro(default = -1.5)]
            real: f32,
            #[avro(default = "é")]
            text: String,
            #[avro(default = b"\xff")]
            bytes: Vec<u8>,
            #[avro(default = "Shop")]
            channel: Channel,
            #[avro(default = [{"x": 1}])]
            spots: Vec<Spot>,
            #[avro(default = {"a": true})]
            flags: BTreeMap<String, bool>,
            #[avro(default = 2)]
            some: Option<i32>,
            #[avro(default = null)]
            none: Option<i32>,
        }
    }
    let schema = record!("Defaults",
        number: "long" + {"default": -3},
        real: "float" + {"default": -1.5},
        text: "string" + {"default": "é"},
        bytes: "bytes" + {"default": "ÿ"},
        channel: (symbols("Channel", &["Web", "Shop"])) + {"default": "Shop"},
        spots: (array(record!("Spot", x: "int"))) + {"default": [{"x": 1}]},
        flags: (map("boolean")) + {"default": {"a": true}},
        some: ["int", "null"] + {"default": 2},
        none: ["null", "int"] + {"default": null});
    let defaults: Defaults = read(record!("Defaults"), &[]).unwrap();
    round_trip(
        defaults,
        schema,
        b"\x05\0\0\xc0\xbf\x04\xc3\xa9\x02\xff\x02\x02\x02\0\x02\x02a\x01\0\0\x04\0",
    );
}

#[test]
fn an_option_can_go_without_a_default() {
    types! {
        struct Form {
            #[avro(no_default)]
            answer: Option<i32>,
        }
    }
    round_trip(Form { answer: None }, record!("Form", answer: ["null", "int"]), &[0]);
    fails(read::<Form>(record!("Form"), &[]), "Form.answer: the writer has no such field");
}

#[test]
fn the_place_of_null_and_unions_of_one() {
    types! {
        struct Unions {
            #[avro(null_at = 1)]
            last: Option<i32>,
            #[avro(null_at = 1)]
            items: Vec<Option<i32>>,
            #[avro(union)]
            single: i32,
        }
        #[avro(union)]
        enum Never {}
    }
    let schema = record!("Unions", last: ["int", "null"],
        items: (array(json!(["int", "null"]))), single: ["int"]);
    round_trip_by_hints(
        Unions { last: None, items: vec![Some(1)], single: 2 },
        schema,
        &[2, 2, 0, 2, 0, 0, 4],
    );
    derives::<Never>(json!([]));
}

#[test]
fn a_fixed_takes_a_name_and_any_size() {
    types! {
        /// A digest.
        #[avro(namespace = "crypto")]
        struct Md5([u8; 2]);
        struct Keys {
            hash: Md5,
            #[avro(fixed(name = "Salt"))]
            salt: [u8; 2],
            #[avro(fixed(name = "Key", size = 3))]
            key: Option<Vec<u8>>,
        }
    }
    let hash = merged([fixed("Md5", 2), json!({"namespace": "crypto", "doc": "A digest."})]);
    let schema = record!("Keys", hash: hash, salt: (fixed("Salt", 2)),
        key: ["null", fixed("Key", 3)] + {"default": null});
    let keys = Keys { hash: Md5([1, 2]), salt: [3, 4], key: Some(vec![5, 6, 7]) };
    round_trip_by_hints(keys.clone(), schema.clone(), &[1, 2, 3, 4, 2, 5, 6, 7]);
    fails(
        write(&Keys { key: Some(vec![5]), ..keys }, schema),
        "Keys.key: the value has 1 bytes, the fixed needs 3",
    );
}

#[test]
fn every_logical_type_can_annotate_a_raw_value() {
    macro_rules! on_integers {
        ($($name:literal)*) => {$({
            types! { #[avro(logical = $name)] struct Raw(i32); }
            round_trip_by_hints(Raw(1000), logical($name), b"\xd0\x0f");
        })*};
    }
    on_integers!("date" "time-millis" "time-micros" "timestamp-millis" "timestamp-micros" "timestamp-nanos"
        "local-timestamp-millis" "local-timestamp-micros" "local-timestamp-nanos");
    types! {
        #[avro(logical = "uuid")]
        struct Text(String);
        #[avro(logical = "uuid")]
        struct Id([u8; 16]);
        #[avro(logical = "duration")]
        struct Term([u8; 12]);
        #[avro(logical = "big-decimal")]
        struct Big(Vec<u8>);
        #[avro(decimal(precision = 4, scale = 2))]
        struct Cents([u8; 2]);
    }
    let nil = "00000000-0000-0000-0000-000000000000";
    round_trip_by_hints(Text(nil.into()), logical("uuid"), &[b"\x48", nil.as_bytes()].concat());
    round_trip_by_hints(Id([7; 16]), merged([logical("uuid"), fixed("Id", 16)]), &[7; 16]);
    round_trip_by_hints(Term([0; 12]), merged([logical("duration"), fixed("Term", 12)]), &[0; 12]);
    round_trip_by_hints(Big(vec![2, 7, 2]), logical("big-decimal"), &[6, 2, 7, 2]);
    round_trip_by_hints(Cents([0, 7]), merged([decimal(4, 2), fixed("Cents", 2)]), &[0, 7]);
}

#[test]
fn a_logical_type_reaches_through_options_and_collections() {
    types! {
        #[avro(logical = "date")]
        struct Days(Option<Vec<BTreeMap<String, i32>>>);
    }
    let days = Days(Some(vec![[("a".into(), 1)].into()]));
    round_trip_by_hints(
        days,
        json!(["null", array(map(logical("date")))]),
        b"\x02\x02\x02\x02a\x02\0\0",
    );
}

#[test]
fn a_default_is_borrowed_and_reading_needs_no_serialize() {
    #[derive(AvroSchema, serde::Deserialize)]
    struct Order<'a> {
        #[avro(default = "web")]
        channel: &'a str,
    }
    let writer: Schema = parse(record!("Order"));
    assert_eq!(from_slice::<Order>(&[], &writer).unwrap().channel, "web");
}
