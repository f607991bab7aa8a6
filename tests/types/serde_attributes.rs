//! serde's own attributes.

use std::collections::BTreeMap;

use avro_serde::{Schema, to_vec};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;

#[test]
fn renames_and_aliases() {
    types! {
        #[serde(rename = "Account", rename_all = "camelCase")]
        struct User {
            user_name: String,
            #[serde(rename = "years", alias = "age")]
            r#type: i32,
            r#in: bool,
        }
    }
    let schema =
        record!("Account", userName: "string", years: "int" + {"aliases": ["age"]}, in: "boolean");
    let user = User { user_name: "a".into(), r#type: 1, r#in: true };
    round_trip_by_hints(user.clone(), schema, b"\x02a\x02\x01");
    let old = record!("Person", age: "int", in: "boolean", userName: "string");
    assert_eq!(read::<User>(old.clone(), b"\x02\x01\x02a").unwrap(), user);
    assert_eq!(write(&user, old).unwrap(), b"\x02\x01\x02a");
}

#[test]
fn renames_of_variants_and_their_fields() {
    types! {
        #[serde(rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
        enum Job {
            InQueue { wait_time: i32 },
        }
    }
    round_trip_by_hints(
        Job::InQueue { wait_time: 1 },
        json!([record!("Job_IN_QUEUE", waitTime: "int")]),
        &[0, 2],
    );
}

#[test]
fn known_zeros_are_schema_defaults() {
    types! {
        #[derive(Default)]
        struct Meters(i32);
        #[derive(Default)]
        struct Zeros {
            #[serde(default)]
            number: u64,
            #[serde(default)]
            real: f32,
            #[serde(default)]
            flag: bool,
            #[serde(default)]
            text: String,
            #[serde(default)]
            bytes: Vec<u8>,
            #[serde(default)]
            list: Vec<i32>,
            #[serde(default)]
            table: BTreeMap<String, i32>,
            #[serde(default)]
            pairs: BTreeMap<Vec<u8>, i32>,
            #[serde(default)]
            maybe: Option<i32>,
            #[serde(default)]
            wide: i128,
            #[serde(default)]
            #[avro(logical = "date")]
            day: i32,
            #[serde(default)]
            newtype: Meters,
        }
    }
    let pairs = merged([
        array(record!("Entry_bytes_int", key: "bytes", value: "int")),
        json!({"logicalType": "map"}),
    ]);
    let schema = record!("Zeros",
        number: "long" + {"default": 0},
        real: "float" + {"default": 0.0},
        flag: "boolean" + {"default": false},
        text: "string" + {"default": ""},
        bytes: "bytes" + {"default": ""},
        list: (array("int")) + {"default": []},
        table: (map("int")) + {"default": {}},
        pairs: pairs + {"default": []},
        maybe: ["null", "int"] + {"default": null},
        wide: (decimal(39, 0)) + {"default": "\0"},
        day: (logical("date")) + {"default": 0},
        newtype: "int");
    round_trip(Zeros::default(), schema, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0]);
    assert_eq!(read::<Zeros>(record!("Zeros"), &[]).unwrap(), Zeros::default());
}

#[test]
fn computed_defaults_are_left_to_serde_for_each_record() {
    use std::sync::atomic::{AtomicI32, Ordering};
    fn next() -> Option<i32> {
        static COUNT: AtomicI32 = AtomicI32::new(0);
        Some(COUNT.fetch_add(1, Ordering::Relaxed))
    }
    types! {
        struct Ticket {
            #[serde(default = "next")]
            id: Option<i32>,
            seat: i32,
        }
    }
    derives::<Ticket>(record!("Ticket", id: ["null", "int"], seat: "int"));
    let tickets: Vec<Ticket> = read(array(record!("Ticket", seat: "int")), &[4, 2, 4, 0]).unwrap();
    assert_eq!(tickets, [Ticket { id: Some(0), seat: 1 }, Ticket { id: Some(1), seat: 2 }]);
}

#[test]
fn a_container_default_wins_over_null() {
    types! {
        #[serde(default)]
        struct Config {
            retries: Option<i32>,
            port: i32,
        }
    }
    impl Default for Config {
        fn default() -> Self {
            Self { retries: Some(3), port: 80 }
        }
    }
    round_trip(
        Config::default(),
        record!("Config", retries: ["null", "int"], port: "int"),
        b"\x02\x06\xa0\x01",
    );
    assert_eq!(
        read::<Config>(record!("Config", port: "int"), &[2]).unwrap(),
        Config { retries: Some(3), port: 1 }
    );
}

#[test]
fn skipped_fields() {
    types! {
        struct Row {
            #[serde(skip)]
            cache: i32,
            #[serde(skip_serializing)]
            secret: Option<i32>,
            #[serde(skip_deserializing)]
            total: i32,
            last: i32,
        }
        struct Pair(i32, #[serde(skip)] i32, i32);
    }
    let schema = record!("Row", secret: ["null", "int"] + {"default": null},
        total: "int" + {"default": 0}, last: "int");
    derives::<Row>(schema.clone());
    let row = Row { cache: 1, secret: Some(2), total: 3, last: 4 };
    assert_eq!(write(&row, schema.clone()).unwrap(), [0, 6, 8]);
    assert_eq!(read::<Row>(schema, &[2, 4, 6, 8]).unwrap(), Row { cache: 0, total: 0, ..row });
    round_trip(Pair(1, 0, 2), record!("Pair", field_0: "int", field_1: "int"), &[2, 4]);
}

#[test]
fn a_field_skipped_for_being_empty_stays_empty_whatever_the_default() {
    types! {
        struct Note {
            #[serde(skip_serializing_if = "Option::is_none")]
            #[avro(default = 5)]
            stars: Option<i32>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            #[avro(default = [1])]
            tags: Vec<i32>,
            #[serde(skip_serializing_if = "String::is_empty")]
            title: String,
        }
    }
    let schema = record!("Note", stars: ["int", "null"] + {"default": 5},
        tags: (array("int")) + {"default": [1]}, title: "string");
    round_trip(Note { stars: None, tags: vec![], title: String::new() }, schema, &[2, 0, 0]);
}

types! {
    struct Audit {
        #[serde(alias = "user")]
        by: String,
        note: Option<String>,
    }
    struct Meta {
        #[serde(flatten)]
        audit: Box<Audit>,
        version: i32,
    }
    struct Page {
        id: i32,
        #[serde(flatten)]
        meta: Meta,
        last: bool,
    }
}

#[test]
fn flattened_fields_stand_in_place() {
    let audit = Box::new(Audit { by: "a".into(), note: None });
    let page = Page { id: 1, meta: Meta { audit, version: 2 }, last: true };
    let schema = record!("Page", id: "int", by: "string" + {"aliases": ["user"]},
        note: ["null", "string"] + {"default": null}, version: "int", last: "boolean");
    round_trip_by_hints(page.clone(), schema, b"\x02\x02a\0\x04\x01");
    let old =
        record!("Page", last: "boolean", version: "int", gone: "bytes", user: "string", id: "int");
    assert_eq!(read::<Page>(old, b"\x01\x04\0\x02a\x02").unwrap(), page);
}

#[test]
fn transparent_is_the_one_field() {
    types! {
        #[serde(transparent)]
        struct Name {
            #[serde(skip)]
            hash: u64,
            text: String,
        }
    }
    round_trip_by_hints(Name { hash: 0, text: "a".into() }, "string", b"\x02a");
}

#[test]
fn deny_unknown_fields_refuses_a_wider_writer() {
    types! {
        #[serde(deny_unknown_fields)]
        struct Strict {
            id: i32,
        }
    }
    round_trip_by_hints(Strict { id: 1 }, record!("Strict", id: "int"), &[2]);
    fails(read::<Strict>(record!("Strict", id: "int", more: "int"), &[2, 2]), "Strict.more");
}

#[test]
fn conversions_take_the_schema_of_the_other_type() {
    types! {
        #[serde(try_from = "i32", into = "i32")]
        struct Even {
            half: i32,
        }
        struct Wire {
            cents: i64,
        }
        #[serde(from = "Wire", into = "Wire")]
        enum Price {
            Free,
            Cents(i64),
        }
    }
    impl TryFrom<i32> for Even {
        type Error = &'static str;
        fn try_from(number: i32) -> Result<Self, Self::Error> {
            (number % 2 == 0).then_some(Self { half: number / 2 }).ok_or("an odd number")
        }
    }
    impl From<Even> for i32 {
        fn from(even: Even) -> Self {
            even.half * 2
        }
    }
    impl From<Wire> for Price {
        fn from(Wire { cents }: Wire) -> Self {
            if cents == 0 { Self::Free } else { Self::Cents(cents) }
        }
    }
    impl From<Price> for Wire {
        fn from(price: Price) -> Self {
            Self { cents: if let Price::Cents(cents) = price { cents } else { 0 } }
        }
    }
    round_trip_by_hints(Even { half: 2 }, "int", &[8]);
    fails(read::<Even>("int", &[2]), "an odd number");
    round_trip_by_hints(Price::Free, record!("Wire", cents: "long"), &[0]);
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(Error::custom)
    }
}

#[test]
fn an_adapter_says_what_it_writes() {
    types! {
        struct Ids {
            #[serde(with = "as_text", default)]
            #[avro(with = String)]
            by_type: u64,
            #[serde(with = "as_text")]
            #[avro(schema = r#""string""#)]
            by_schema: u64,
        }
    }
    let schema = record!("Ids", by_type: "string", by_schema: "string");
    round_trip_by_hints(Ids { by_type: 1, by_schema: 2 }, schema, b"\x021\x022");
}

#[test]
fn serde_bytes_needs_no_second_attribute() {
    types! {
        struct Blobs {
            #[serde(with = "serde_bytes")]
            plain: Vec<u8>,
            #[serde(with = "serde_bytes")]
            maybe: Option<Vec<u8>>,
            #[serde(with = "serde_bytes")]
            long: [u8; 33],
        }
    }
    let schema = record!("Blobs", plain: "bytes", maybe: ["null", "bytes"] + {"default": null},
        long: (fixed("Fixed_33", 33)));
    let blobs = Blobs { plain: vec![1], maybe: Some(vec![2]), long: [3; 33] };
    let datum = [&[2, 1, 2, 2, 2][..], &[3; 33]].concat();
    round_trip_by_hints(blobs.clone(), schema, &datum);
    crate::tagging::survives_buffering(blobs, &datum);
}

#[test]
fn a_field_that_the_schema_lacks_is_not_dropped() {
    types! {
        struct Wide {
            id: i32,
            #[avro(name = "renamed")]
            more: i32,
        }
    }
    let wide = Wide { id: 1, more: 2 };
    fails(write(&wide, record!("Wide", id: "int")), "Wide.more");
    // Only the field's Avro name counts, although serde passes the other.
    fails(write(&wide, record!("Wide", id: "int", more: "int")), "Wide.more");
    assert_eq!(to_vec(&wide, Schema::of::<Wide>().unwrap()).unwrap(), [2, 4]);
}
