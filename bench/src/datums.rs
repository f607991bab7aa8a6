//! The main workloads: one datum at a time, in both directions.

use std::convert::Infallible;

use apache_avro::reader::datum::GenericDatumReader;
use avro_serde::{AvroSchema, Decoder, Encoder, Schema, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::entrants::{Workload, json};
use crate::error::Result;
use crate::floor;
use crate::harness::{APACHE, FAST, FLOOR, OURS, Pass, Suite};
use crate::records::{self, borrowed, owned};

pub fn run(suite: &mut Suite) {
    let (weather, ticks, orders) = (records::weather(), records::ticks(), records::orders());
    let (embeddings, series) = (records::embeddings(), records::series());
    let (weather_data, tick_data, order_data) =
        (Workload::of(&weather), Workload::of(&ticks), Workload::of(&orders));
    let (embedding_data, series_data) = (Workload::of(&embeddings), Workload::of(&series));

    decode(suite, "decode weather", (&weather_data, Apache::Straight), &weather, floor::weather);
    decode(suite, "decode tick", (&tick_data, Apache::Straight), &ticks, floor::tick);
    decode(suite, "decode order", (&order_data, Apache::Straight), &orders, floor::order);
    let evolved = orders.iter().cloned().map(|order| {
        let owned::Order { id, placed, customer, coupon, status, lines, points, total, .. } = order;
        owned::Evolved {
            customer,
            id,
            total,
            channel: String::new(),
            lines,
            status,
            points: points.into(),
            coupon,
            placed,
            priority: 0,
        }
    });
    let evolved: Vec<_> = evolved.collect();
    decode(suite, "decode evolved", (&order_data, Apache::Resolving), &evolved, floor::evolved);
    if suite.wants("decode evolved, stated defaults") {
        let entrants = order_data.borrowing_readers::<borrowed::Defaulted<'_>>(&json(&evolved));
        suite.contest("decode evolved, stated defaults", order_data.len(), entrants);
    }
    let projected = orders.iter().map(|order| owned::Projection {
        id: order.id,
        customer: order.customer.clone(),
        total: order.total,
    });
    decode(
        suite,
        "decode projection",
        (&order_data, Apache::Resolving),
        &projected.collect::<Vec<_>>(),
        floor::projection,
    );
    decode(
        suite,
        "decode order, owned",
        (&order_data, Apache::Straight),
        &orders,
        floor::owned_order,
    );
    in_place(suite, &order_data, &orders);
    decode(
        suite,
        "decode embedding",
        (&embedding_data, Apache::Straight),
        &embeddings,
        floor::embedding,
    );
    decode(suite, "decode series", (&series_data, Apache::Straight), &series, floor::series);
    untyped(suite, &order_data, &orders);

    encode(suite, "encode weather", &weather_data, &weather, floor::write_weather);
    encode(suite, "encode tick", &tick_data, &ticks, floor::write_tick);
    encode(suite, "encode order", &order_data, &orders, floor::write_order);
    encode(suite, "encode embedding", &embedding_data, &embeddings, floor::write_embedding);
    encode(suite, "encode series", &series_data, &series, floor::write_series);
}

/// How `apache-avro` reads a workload.
#[derive(Clone, Copy)]
enum Apache {
    Straight,
    /// Through its `Value`, as it must to resolve schemas.
    Resolving,
}

/// `T` may borrow. `apache-avro` cannot, so it reads an `Owned`.
fn decode<'a, T, Owned>(
    suite: &mut Suite,
    name: &str,
    (data, apache): (&'a Workload, Apache),
    values: &[Owned],
    floor: impl Fn(&'a [u8]) -> Result<T> + 'a,
) where
    T: AvroSchema + Deserialize<'a> + Serialize,
    Owned: AvroSchema + DeserializeOwned + Serialize,
{
    if suite.wants(name) {
        let reader =
            apache_avro::Schema::parse_str(&Schema::of::<Owned>().unwrap().to_string()).unwrap();
        let expected = json(values);
        let apache = match apache {
            Apache::Straight => data.apache_reader::<Owned>(&expected),
            Apache::Resolving => data.apache_resolver::<Owned>(&reader, &expected),
        };
        let others = apache.into_iter().chain(data.reader(FLOOR, &expected, floor));
        let mut entrants: Vec<Pass<'_>> = data.borrowing_readers::<T>(&expected);
        entrants.extend(others);
        suite.contest(name, data.len(), entrants);
    }
}

/// The peers have no such entry point, so they read into a new record.
fn in_place(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    const NAME: &str = "decode order, in place";
    if !suite.wants(NAME) {
        return;
    }
    let (expected, mut place) = (json(orders), orders[0].clone());
    for (datum, expected) in data.datums.iter().zip(&expected) {
        avro_serde::from_slice_in_place(datum, &data.schema, &mut place).unwrap();
        assert_eq!(serde_json::to_value(&place).unwrap(), *expected);
    }
    let ours = data.pass(OURS, move |datum| {
        avro_serde::from_slice_in_place(datum, &data.schema, std::hint::black_box(&mut place))
    });
    let fast = data.reader(FAST, &expected, |datum| {
        serde_avro_fast::from_datum_slice::<owned::Order>(datum, &data.fast)
    });
    suite.contest(
        NAME,
        data.len(),
        [Some(ours), fast, data.apache_reader::<owned::Order>(&expected)]
            .into_iter()
            .flatten()
            .collect(),
    );
}

/// The entry points that know nothing of the Rust type.
fn untyped(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    if ![
        "decode order, Decoder",
        "decode order, Value",
        "encode order, Encoder",
        "encode order, Value",
    ]
    .iter()
    .any(|name| suite.wants(name))
    {
        return;
    }
    let (expected, decoder) = (json(orders), Decoder::new(&data.schema, &data.schema).unwrap());
    let mut entrants = data.borrowing_readers::<borrowed::Order<'_>>(&expected);
    entrants[0] =
        data.reader(OURS, &expected, |datum| decoder.decode::<borrowed::Order<'_>>(datum)).unwrap();
    suite.contest("decode order, Decoder by name", data.len(), entrants);

    let reader = GenericDatumReader::builder(&data.apache).build().unwrap();
    let theirs: Vec<_> =
        data.datums.iter().map(|datum| reader.read_value(&mut &**datum).unwrap()).collect();
    assert_eq!(
        json(
            &theirs
                .iter()
                .map(|value| apache_avro::from_value::<owned::Order>(value).unwrap())
                .collect::<Vec<_>>()
        ),
        expected
    );
    let ours =
        data.reader(OURS, &expected, |datum| avro_serde::from_slice::<Value>(datum, &data.schema));
    let apache = data.pass(APACHE, |mut datum| reader.read_value(&mut datum));
    suite.contest("decode order, Value", data.len(), vec![ours.unwrap(), apache]);

    let encoder = Encoder::new(&data.schema);
    let mut entrants = data.writers(orders);
    entrants[0] =
        data.writer(OURS, orders, |buffer, order| encoder.extend_vec(buffer, order)).unwrap();
    suite.contest("encode order, Encoder", data.len(), entrants);

    let values: Vec<Value> =
        data.datums.iter().map(|datum| decoder.decode(datum).unwrap()).collect();
    let writer = apache_avro::writer::datum::GenericDatumWriter::builder(&data.apache)
        .validate(false)
        .build()
        .unwrap();
    let ours = data
        .writer(OURS, &values, |buffer, value| avro_serde::extend_vec(buffer, value, &data.schema));
    let apache = data
        .writer(APACHE, &theirs, |buffer, value| writer.write_value_ref(buffer, value).map(drop));
    suite.contest("encode order, Value", data.len(), ours.into_iter().chain(apache).collect());
}

fn encode<T: AvroSchema + Serialize>(
    suite: &mut Suite,
    name: &str,
    data: &Workload,
    values: &[T],
    floor: impl Fn(&mut Vec<u8>, &T),
) {
    if suite.wants(name) {
        let mut entrants = data.writers(values);
        entrants.extend(data.writer(FLOOR, values, |buffer, value| {
            floor(buffer, value);
            Ok::<_, Infallible>(())
        }));
        suite.contest(name, data.len(), entrants);
    }
}
