//! Schemas and values at run time, each on a small and a large input.

use std::collections::{HashMap, HashSet};
use std::hint::black_box;

use apache_avro::types::Value as ApacheValue;
use avro_serde::{Compatibility, Schema, Value};
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use crate::harness::{APACHE, OURS, Pass, Suite};
use crate::records::{generate, millis, orders, owned::Order};
use crate::startup::large_schema;

fn each<'a, I, T>(name: &'static str, inputs: &'a [I], work: impl Fn(&'a I) -> T + 'a) -> Pass<'a> {
    (name, Box::new(move || inputs.iter().for_each(|input| _ = black_box(work(input)))))
}

pub fn run(suite: &mut Suite) {
    let schema = Schema::of::<Order>().unwrap();
    schemas(suite, "order", &schema.to_string());
    schemas(suite, "30 KB", &large_schema());

    let small = orders()[..2_000].to_vec();
    let lines: Vec<_> = small.iter().flat_map(|order| &order.lines).take(1_000).cloned().collect();
    let large: Vec<_> =
        small[..20].iter().map(|order| Order { lines: lines.clone(), ..order.clone() }).collect();
    values(suite, "order", &small, schema);
    values(suite, "order of 1,000 lines", &large, schema);

    conversions(suite);
}

/// `apache-avro` consumes the JSON data that it parses, so it is given a clone.
fn schemas(suite: &mut Suite, size: &str, text: &str) {
    let ours = vec![Schema::parse(text).unwrap(); 20];
    let theirs = vec![apache_avro::Schema::parse_str(text).unwrap(); ours.len()];
    let json = vec![ours[0].to_json().unwrap(); ours.len()];
    let mut contest = |name, passes| suite.contest(&format!("{name}, {size}"), ours.len(), passes);
    contest(
        "schema from JSON data",
        vec![
            each(OURS, &json, |json| Schema::from_json(json).unwrap()),
            each(APACHE, &json, |json| apache_avro::Schema::parse(json.clone()).unwrap()),
        ],
    );
    // A schema keeps what it has serialized, so these two rows are for calls after the first.
    contest(
        "schema to JSON data",
        vec![
            each(OURS, &ours, |schema| schema.to_json().unwrap()),
            each(APACHE, &theirs, |schema| serde_json::to_value(schema).unwrap()),
        ],
    );
    contest(
        "schema serialized",
        vec![
            each(OURS, &ours, |schema| serde_json::to_vec(schema).unwrap()),
            each(APACHE, &theirs, |schema| serde_json::to_vec(schema).unwrap()),
        ],
    );
    contest(
        "schema deserialized",
        vec![
            each(OURS, &json, |_| serde_json::from_str::<Schema>(text).unwrap()),
            each(APACHE, &json, |_| apache_avro::Schema::parse_str(text).unwrap()),
        ],
    );
    contest(
        "schema of one type",
        vec![each(OURS, &ours, |schema| schema.root().to_schema().unwrap())],
    );
    let empty =
        format!(r#"{{"type": "record", "name": "{}", "fields": []}}"#, ours[0].root().label());
    let report = Compatibility::backward(&ours[0], [&empty.parse().unwrap()]);
    contest("report serialized", vec![each(OURS, &ours, |_| serde_json::to_vec(&report).unwrap())]);
}

/// `apache-avro` needs `resolve` to match a value to a schema, which our calls always do. It
/// consumes the value that it resolves or turns into JSON, so there it is given a clone.
fn values(suite: &mut Suite, size: &str, orders: &[Order], schema: &Schema) {
    let peer = apache_avro::Schema::parse_str(&schema.to_string()).unwrap();
    let reader = apache_avro::reader::datum::GenericDatumReader::builder(&peer).build().unwrap();
    let read = |datum: &Vec<u8>| reader.read_value(&mut &datum[..]).unwrap();
    let datums: Vec<_> = orders.iter().map(|it| avro_serde::to_vec(it, schema).unwrap()).collect();
    let ours: Vec<_> = orders.iter().map(|it| avro_serde::to_value(it, schema).unwrap()).collect();
    let theirs: Vec<_> = datums.iter().map(read).collect();
    let json: Vec<_> = ours.iter().map(Json::from).collect();
    assert_eq!(json[0], Json::try_from(theirs[0].clone()).unwrap());

    let mut contest = |name, passes| suite.contest(&format!("{name}, {size}"), ours.len(), passes);
    let to_value = || each(OURS, orders, |order| avro_serde::to_value(order, schema).unwrap());
    contest(
        "to_value",
        vec![
            to_value(),
            each(APACHE, orders, |order| {
                apache_avro::to_value(order).unwrap().resolve(&peer).unwrap()
            }),
        ],
    );
    contest(
        "to_value, peer with no schema",
        vec![to_value(), each(APACHE, orders, |order| apache_avro::to_value(order).unwrap())],
    );
    let from_value =
        || each(OURS, &ours, |it| avro_serde::from_value::<Order>(it, schema).unwrap());
    contest(
        "from_value",
        vec![
            from_value(),
            each(APACHE, &theirs, |value| {
                apache_avro::from_value::<Order>(&value.clone().resolve(&peer).unwrap()).unwrap()
            }),
        ],
    );
    contest(
        "from_value, peer with no schema",
        vec![
            from_value(),
            each(APACHE, &theirs, |value| apache_avro::from_value::<Order>(value).unwrap()),
        ],
    );
    contest(
        "Value to JSON data",
        vec![
            each(OURS, &ours, Json::from),
            each(APACHE, &theirs, |value| Json::try_from(value.clone()).unwrap()),
        ],
    );
    contest(
        "Value from JSON data",
        vec![
            each(OURS, &json, |json| Value::try_from(json).unwrap()),
            each(APACHE, &json, |json| ApacheValue::try_from(json.clone()).unwrap()),
        ],
    );
    contest(
        "datum to JSON data",
        vec![
            each(OURS, &datums, |datum| avro_serde::from_slice::<Json>(datum, schema).unwrap()),
            each(APACHE, &datums, |datum| Json::try_from(read(datum)).unwrap()),
        ],
    );
    contest(
        "datum to a map of values",
        vec![
            each(OURS, &datums, |datum| {
                avro_serde::from_slice::<HashMap<String, Value>>(datum, schema).unwrap()
            }),
            each(APACHE, &datums, |datum| match read(datum) {
                ApacheValue::Record(fields) => HashMap::<_, _>::from_iter(fields),
                _ => unreachable!("an order is a record"),
            }),
        ],
    );
    let all = [&ours];
    contest("Values grouped", vec![each(OURS, &all, |all| all.iter().collect::<HashSet<_>>())]);
    contest(
        "Values sorted",
        vec![each(OURS, &all, |all| {
            let mut sorted = Vec::from_iter(all.iter());
            sorted.sort();
            sorted
        })],
    );
}

fn conversions(suite: &mut Suite) {
    let pairs = generate(10_000, |rng| {
        (DateTime::from_timestamp_millis(millis(rng)).unwrap(), Decimal::new(rng.i64(..), 2))
    });
    let there_and_back = each(OURS, &pairs, |&(at, amount)| {
        let (at, amount) = (Value::try_from(at).unwrap(), Value::from(amount));
        (DateTime::<Utc>::try_from(at).unwrap(), Decimal::try_from(amount).unwrap())
    });
    suite.contest("Value from and to a timestamp and a decimal", pairs.len(), vec![there_and_back]);
}
