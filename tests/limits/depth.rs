//! Values that nest deeply.

use avro_serde::ErrorKind::Limit;
use avro_serde::json::{self, Format, FromJson, ToJson};
use avro_serde::value::Record;
use avro_serde::{AvroSchema, Decoder, Encoder, Schema, Value, differences, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::common::schema;
use crate::confine::{confined, confined_to};
use crate::text::{array, chain, field, map, nest, record};
use crate::ways::{all_accept, all_refuse};

/// A recursive type, with the bytes that go into a level, end the deepest, and come out of a level.
struct List {
    json: String,
    bytes: [&'static [u8]; 3],
}

impl List {
    fn datum(&self, records: usize) -> Vec<u8> {
        let [open, end, close] = self.bytes;
        [&open.repeat(records - 1), end, &close.repeat(records - 1)].concat()
    }
}

/// The last two have the most stack frames that one level of depth can have.
fn lists() -> [List; 4] {
    let list = |next: &str, bytes| List { json: record("Node", &field("next", next)), bytes };
    let rivals = |inner: &str| format!(r#"["null","int",{inner}]"#);
    [
        list(r#"["null","Node"]"#, [&[2], &[0], &[]]),
        list(&array("\"Node\""), [&[2], &[0], &[0]]),
        list(&rivals(&array(&rivals("\"Node\""))), [&[4, 2, 4], &[0], &[0]]),
        list(&rivals(&map(&rivals("\"Node\""))), [&[4, 2, 0, 4], &[0], &[0]]),
    ]
}

#[test]
fn a_list_a_million_deep_is_refused() {
    confined(|| {
        lists().iter().for_each(|list| all_refuse(&list.json, &list.datum(1_000_000), Limit));
        all_refuse(&record("Endless", &field("again", "\"Endless\"")), &[0; 10], Limit);
    });
}

#[test]
fn a_list_250_deep_is_read_printed_and_written() {
    confined(|| {
        for list in lists() {
            let datum = list.datum(250);
            all_accept(&list.json, &datum);
            goes_everywhere(&schema(&list.json), &datum);
        }
    });
}

#[test]
fn the_deepest_list_that_is_read_is_as_deep_as_the_limit() {
    confined(|| {
        for list in lists() {
            goes_everywhere(&schema(&list.json), &list.datum(256));
            let error = from_slice::<Value>(&list.datum(257), &schema(&list.json)).unwrap_err();
            assert!(error.to_string().contains("`Limits::max_depth`"), "{error}");
        }
    });
}

fn goes_everywhere(schema: &Schema, datum: &[u8]) {
    let value = from_slice::<Value>(datum, schema).unwrap();
    let copy = value.clone();
    assert!(copy == value);
    assert!(!format!("{value:?}").contains(".."));
    assert_eq!(value.to_string(), serde_json::to_string(&value).unwrap());
    assert_eq!(to_vec(&value, schema).unwrap(), datum);
    assert_eq!(differences(datum, datum, &Decoder::new(schema, schema).unwrap()).unwrap(), []);
    let (mut text, mut again) = (Vec::new(), Vec::new());
    for format in [Format::Avro, Format::Plain] {
        text.clear();
        again.clear();
        ToJson::new(schema, format).transcode(datum, &mut text).unwrap();
        FromJson::new(schema, format)
            .transcode(str::from_utf8(&text).unwrap(), &mut again)
            .unwrap();
        assert_eq!(again, datum);
    }
}

#[test]
fn collections_within_collections_count_towards_the_depth() {
    confined(|| {
        let arrays = |inner: &str| nest(r#"{"type":"array","items":"#, inner, "}", 250);
        goes_everywhere(&schema(&arrays("\"int\"")), &[vec![2; 251], vec![0; 250]].concat());
        all_refuse(&record("Node", &field("next", &arrays("\"Node\""))), &[2; 100_000], Limit);
    });
}

#[test]
fn a_value_that_nests_through_a_chain_of_names_is_refused() {
    confined(|| {
        let union = format!("[{}]", chain(5_000).join(","));
        all_accept(&union, &crate::ways::varints(&[250, 1]));
        all_refuse(&union, &crate::ways::varints(&[5_000, 1]), Limit);
    });
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Node {
    next: Option<Box<Node>>,
}

#[derive(AvroSchema, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    End,
    Link { next: Vec<Tagged> },
}

#[test]
fn typed_lists_have_the_same_limit() {
    confined(|| {
        let [list, ..] = lists();
        let writer = schema(&list.json);
        let node = from_slice::<Node>(&list.datum(256), &writer).unwrap();
        assert_eq!(to_vec(&node, &writer).unwrap(), list.datum(256));
        assert_eq!(Encoder::new(&writer).encode(&node).unwrap(), list.datum(256));
        assert_eq!(to_vec(&Node { next: Some(node.into()) }, &writer).unwrap_err().kind(), Limit);
        assert_eq!(from_slice::<Node>(&list.datum(1_000_000), &writer).unwrap_err().kind(), Limit);

        let tagged = Schema::of::<Tagged>().unwrap();
        let datum = |links: usize| [[2, 2].repeat(links), vec![0; links + 1]].concat();
        let value = from_slice::<Tagged>(&datum(250), tagged).unwrap();
        assert_eq!(to_vec(&value, tagged).unwrap(), datum(250));
        assert_eq!(from_slice::<Tagged>(&datum(1_000_000), tagged).err().unwrap().kind(), Limit);
    });
}

#[derive(AvroSchema, Deserialize)]
struct Pair(i32, Option<Box<Pair>>);

#[test]
fn tuples_in_another_order_are_scanned_once_for_each_level_at_most() {
    confined(|| {
        let names: Vec<_> =
            Schema::of::<Pair>().unwrap().root().fields().map(|f| f.name()).collect();
        let fields = [field(names[1], r#"["null","Pair"]"#), field(names[0], "\"int\"")];
        let writer = schema(&record("Pair", &fields.join(",")));
        let datum = |pairs: usize| [vec![2; pairs - 1], vec![0], vec![14; pairs]].concat();
        let pair = from_slice::<Pair>(&datum(250), &writer).unwrap();
        let numbers =
            std::iter::successors(Some(&pair), |pair| pair.1.as_deref()).map(|pair| pair.0);
        assert_eq!(numbers.collect::<Vec<_>>(), [7; 250]);
        assert_eq!(from_slice::<Pair>(&datum(1_000_000), &writer).err().unwrap().kind(), Limit);
    });
}

#[test]
fn json_a_million_deep_is_refused() {
    confined(|| {
        let [optional, arrays, ..] = lists().map(|list| schema(&list.json));
        let avro = nest(r#"{"next":{"Node":"#, "null", "}}", 1_000_000);
        let plain = nest(r#"{"next":"#, "null", "}", 1_000_000);
        let errors = [
            json::from_str::<Value>(&avro, &optional),
            json::from_plain_str(&plain, &optional),
            json::from_str(&nest(r#"{"next":["#, "", "]}", 1_000_000), &arrays),
        ];
        assert_eq!(errors.map(|read| read.unwrap_err().kind()), [Limit; 3]);
    });
}

/// Each level fits both branches until the innermost, which fits neither.
fn two_ways_down() -> Schema {
    let other = record("B", &field("next", r#"["A","B"]"#));
    schema(&record("A", &field("next", &format!(r#"["A",{other},{}]"#, map("\"A\"")))))
}

#[test]
fn choosing_branches_for_plain_json_does_not_double_at_each_level() {
    confined(|| {
        let text = nest(r#"{"next":"#, "7", "}", 100);
        assert!(json::from_plain_str::<Value>(&text, &two_ways_down()).is_err());
    });
}

#[test]
fn choosing_branches_for_a_serde_value_does_not_double_at_each_level() {
    confined(|| {
        let value: serde_json::Value = nest(r#"{"next":"#, "7", "}", 120).parse().unwrap();
        let schema = schema(&record("A", &field("next", &format!(r#"["A",{}]"#, map("\"A\"")))));
        assert!(Encoder::new(&schema).encode(&value).is_err());
    });
}

#[test]
fn a_value_built_a_million_deep_is_printed_and_dropped_but_not_encoded() {
    confined_to(20, 512, || {
        let link = Record::new("Node", [("next", ())]);
        let value = (0..1_000_000).fold(Value::Null, |next, _| {
            let mut node = link.clone();
            node.insert("next", next);
            Value::Record(node)
        });
        let printed = value.to_string();
        assert!(printed == nest(r#"{"next":"#, "null", "}", 1_000_000));
        assert!(format!("{value:?}").contains("Node {..}"));
        assert_eq!(to_vec(&value, &schema(&lists()[0].json)).unwrap_err().kind(), Limit);
    });
}

#[test]
fn a_long_name_is_not_repeated_at_each_level_of_an_error() {
    confined(|| {
        let json = record("Node", &field(&"n".repeat(2 << 20), r#"["null","Node"]"#));
        let error = from_slice::<Value>(&[2; 300], &schema(&json)).unwrap_err();
        assert!(error.path().len() < 1 << 20);
    });
}
