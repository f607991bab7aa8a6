//! `Value` as a key, its maps and records, and reading into maps and `serde_json::Value`.

#![allow(clippy::mutable_key_type, reason = "only caches inside a `Value` are mutable")]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use avro_serde::message::{self, Framing, SchemaStore};
use avro_serde::schema::LogicalType::{self, ConnectDecimal, Date, Timestamp};
use avro_serde::schema::TimeUnit::{Micros, Millis};
use avro_serde::value::{Branch, Record};
use avro_serde::{AvroSchema, Decoder, Schema, Value, container, from_slice};
use pretty_assertions::assert_eq;
use serde_json::{Value as Json, json};

use crate::common::{bytes, record, schema};

fn decimal(digits: &[u8], scale: i32) -> Value {
    Value::Annotated(ConnectDecimal { scale }, digits.into())
}

#[test]
fn equality_order_and_hash_agree() {
    let map = |entries: &[(&str, i32)]| Value::from_iter(entries.iter().copied());
    let list = |items: &[Value]| Value::Array(items.into());
    let branch =
        |index| Value::Union(Branch { label: "int".into(), index, value: 1.into() }.into());
    let ten_to_the_40 = bytes("1d6329f1c35ca4bfabb9f5610000000000");
    // Each group is of equal values, and less than the next.
    let groups = [
        vec![Value::Null],
        vec![false.into()],
        vec![f64::NEG_INFINITY.into()],
        vec![(-1.5).into()],
        vec![Value::Long(-1)],
        vec![0.0.into(), (-0.0).into()],
        vec![Value::Int(1)],
        vec![branch(0), branch(1)],
        vec![Value::Long(1)],
        vec![Value::Float(1.0)],
        vec![Value::Int(2)],
        vec![Value::Double(9_007_199_254_740_992.0)],
        vec![Value::Long(9_007_199_254_740_993)],
        vec![f64::INFINITY.into()],
        vec![f64::NAN.into(), (-f64::NAN).into()],
        vec![decimal(&[0xff], i32::MIN)],
        vec![decimal(&[0xfe], 0)],
        vec![decimal(&[0xf1], 1)],
        vec![decimal(&[], 0), decimal(&[0], 9)],
        vec![decimal(&[1], i32::MAX)],
        vec![decimal(&[1], 0), decimal(&ten_to_the_40, 40)],
        vec![decimal(&[15], 1), decimal(&[0, 150], 2), decimal(&[0, 0, 15], 1)],
        vec![decimal(&[1], -40), decimal(&ten_to_the_40, 0)],
        vec![Value::Temporal(Date, 5)],
        vec![Value::Temporal(Timestamp(Micros), 999)],
        vec![Value::Temporal(Timestamp(Millis), 1), Value::Temporal(Timestamp(Micros), 1_000)],
        vec!["a".into()],
        vec!["é".into()],
        vec![Value::Annotated(LogicalType::BigDecimal, vec![9])],
        vec![list(&[])],
        vec![list(&[list(&[]), 2.into()])],
        vec![list(&[list(&[1.into()])])],
        vec![list(&[list(&[1.into()]), Value::Null])],
        vec![map(&[("a", 1), ("b", 2)]), map(&[("b", 0), ("b", 2), ("a", 1)])],
        vec![map(&[("a", 1), ("c", 0)])],
        vec![Record::new("A", [("x", 2)]).into(), Record::new("A", [("x", 2)]).into()],
        vec![Record::new("A", [("y", 1)]).into()],
        vec![Record::new("B", [("x", 1)]).into()],
    ];
    let hasher = RandomState::new();
    let ranked =
        || groups.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |v| (at, v)));
    for ((left_rank, left), (right_rank, right)) in
        ranked().flat_map(|l| ranked().map(move |r| (l, r)))
    {
        assert_eq!(left.cmp(right), left_rank.cmp(&right_rank), "{left:?} {right:?}");
        assert_eq!(left == right, left_rank == right_rank, "{left:?} {right:?}");
        assert!(left != right || hasher.hash_one(left) == hasher.hash_one(right), "{left:?}");
    }
    assert_eq!(groups.iter().flatten().collect::<HashSet<_>>().len(), groups.len());
}

#[test]
fn a_deep_value_is_compared_and_hashed_without_recursion() {
    let chain = |last: i32| {
        (0..100_000).fold(Value::from(last), |next, _| Record::new("Link", [("next", next)]).into())
    };
    let (one, same, two) = (chain(1), chain(1), chain(2));
    assert!(one == same && one < two);
    assert_eq!(HashSet::from([one, same, two]).len(), 2);
}

#[test]
fn fields_change_in_a_loop_without_changing_other_records() {
    let mut wide = Record::new("Wide", (0..40).map(|number| (format!("f{number}"), number)));
    let original = wide.clone();
    wide.iter_mut().for_each(|(name, value)| *value = name.into());
    assert_eq!(wide.get("f39").unwrap(), "f39");
    wide.retain(|name, _| name != "f0");
    assert_eq!((wide.get("f0"), wide.get("f39")), (None, Some(&"f39".into())));
    assert_eq!((original.get("f0"), original.values().len()), (Some(&0.into()), 40));
}

const FIELDS: &str = r#"
    {"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
    {"name": "raw", "type": ["int", "bytes"]},
    {"name": "ratio", "type": {"type": "array", "items": "float"}}"#;
const DATUM: &str = "02 02  02 02ff  04 cdcccc3d 0000c07f 00";

fn plain_json() -> Json {
    json!({"at": "1970-01-01T00:00:00.001Z", "raw": "ÿ", "ratio": [0.1, "NaN"]})
}

#[test]
fn a_record_reads_into_a_map_of_values() {
    let (row, datum) = (record("Row", FIELDS), bytes(DATUM));
    let whole: Value = from_slice(&datum, &row).unwrap();
    let fields = || whole.as_record().unwrap().iter().map(|(name, v)| (name.to_owned(), v.clone()));
    let expected: BTreeMap<_, _> = fields().collect();
    assert_eq!(from_slice::<BTreeMap<String, Value>>(&datum, &row).unwrap(), expected);
    assert_eq!(from_slice::<HashMap<String, Value>>(&datum, &row).unwrap(), fields().collect());
    let object: serde_json::Map<String, Json> = from_slice(&datum, &row).unwrap();
    assert_eq!(Json::Object(object), plain_json());
    assert_eq!(avro_serde::to_vec(&expected, &row).unwrap(), datum);

    let events = schema(&format!(r#"["null", {}, {row}]"#, record("Other", "")));
    let read =
        |datum: &[u8]| from_slice::<Option<BTreeMap<String, Value>>>(datum, &events).unwrap();
    assert_eq!(read(&[&[4], &datum[..]].concat()), Some(expected));
    assert_eq!((read(&[2]), read(&[0])), (Some(BTreeMap::new()), None));
}

#[test]
fn fields_files_and_messages_give_plain_json_and_maps() {
    #[derive(AvroSchema, serde::Deserialize)]
    struct Change {
        before: Option<HashMap<String, Json>>,
        after: Json,
    }
    let row = record("Row", FIELDS);
    let fields = format!(
        r#"{{"name": "before", "type": ["null", {row}]}}, {{"name": "after", "type": "Row"}}"#
    );
    let (writer, datum) = (record("Change", &fields), bytes(&format!("02 {DATUM} {DATUM}")));
    let change: Change = from_slice(&datum, &writer).unwrap();
    assert_eq!([json!(change.before), change.after], [plain_json(), plain_json()]);
    let expected = json!({"before": plain_json(), "after": plain_json()});
    let decoder = Decoder::new(&writer, Schema::of::<Change>().unwrap()).unwrap();
    assert_eq!(decoder.decode::<Json>(&datum).unwrap(), expected);

    let mut out = container::Writer::new(Vec::new(), &writer).unwrap();
    (0..2).for_each(|_| out.append_datum(&datum).unwrap());
    let file = out.finish().unwrap();
    let mut file = container::Reader::new(&file[..]).unwrap();
    assert_eq!(file.next_record::<Json>().unwrap().unwrap(), expected);
    assert_eq!(json!(file.next_record::<HashMap<String, Json>>().unwrap()), expected);

    let store = SchemaStore::new();
    store.register(&writer).unwrap();
    let framed = message::Writer::single_object(&writer).encode_datum(&datum).unwrap();
    let mut reader = message::Reader::new(Framing::SingleObject, &store);
    assert_eq!(reader.decode::<Json>(&framed).unwrap(), expected);
    assert_eq!(
        reader.decode::<HashMap<String, Value>>(&framed).unwrap()["after"]["ratio"][0],
        0.1_f32
    );
}

#[test]
fn a_json_string_that_could_be_two_byte_strings_is_refused() {
    use serde_json::json;
    let parse = |text: &str| text.parse::<avro_serde::Schema>().unwrap();
    let (bytes, either) = (parse(r#"["null", "bytes"]"#), parse(r#"["bytes", "string"]"#));
    let read: serde_json::Value = avro_serde::from_slice(&[2, 2, 0xe9], &bytes).unwrap();
    assert_eq!(read, json!("é"));
    let error = avro_serde::to_vec(&read, &bytes).unwrap_err();
    assert!(error.message().contains("could be UTF-8 or a code point for each byte"), "{error}");
    let nested = parse(r#"{"type": "map", "values": {"type": "array", "items": "bytes"}}"#);
    assert!(avro_serde::to_vec(&json!({"a": ["é"]}), &nested).is_err());

    let write = |json, schema| avro_serde::to_vec(&json, schema).unwrap();
    assert_eq!(write(json!("é".as_bytes()), &bytes), b"\x02\x04\xc3\xa9");
    assert_eq!(write(json!("€"), &bytes), b"\x02\x06\xe2\x82\xac");
    assert_eq!(write(json!("é"), &either), b"\x02\x04\xc3\xa9");
    assert_eq!(avro_serde::Encoder::new(&bytes).encode("é").unwrap(), b"\x02\x04\xc3\xa9");
}
