//! Derived types, read from writers that have drifted from them.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::SystemTime;

use avro_serde::{
    AvroSchema, Decoder, ErrorKind, Result, Schema, Value, from_slice, from_slice_in_place,
};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use super::shapes::{self, Shapes};
use super::{Outcome, assert_valid_if_written, hit_limit};
use crate::generate::{Datum, Model, Source};
use crate::naive::{self, Rules};

/// `S` and `B` are text and bytes, owned or borrowed.
#[derive(AvroSchema, Serialize, Deserialize, Debug)]
#[avro(name = "Order")]
struct Order<S, B> {
    id: i64,
    customer: S,
    #[avro(default = 7)]
    quantity: i32,
    weight: f32,
    signature: B,
    digest: [u8; 4],
    #[avro(default = "web")]
    channel: S,
    lines: Vec<Line<S>>,
    status: Status,
    payment: Payment,
    coupon: Option<S>,
    #[avro(default = [1.5, -2.0])]
    readings: Vec<f64>,
    counters: Vec<i64>,
    totals: BTreeMap<String, Vec<i32>>,
    place: (f64, i32, Option<bool>),
    history: Option<Box<Revision>>,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
#[avro(name = "Line")]
struct Line<S> {
    sku: S,
    #[avro(default = 1)]
    count: i64,
    price: i64,
    is_gift: bool,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
enum Status {
    Open,
    Paid,
    #[serde(other)]
    Unknown,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
enum Payment {
    Cash,
    Card { last_digits: i32, holder: Option<String> },
    Split(i64, i64),
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Revision {
    number: i32,
    earlier: Option<Box<Revision>>,
}

/// The forms that serde buffers, where type hints vanish.
#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Buffered {
    #[serde(flatten)]
    line: Line<String>,
    internal: Vec<Internal>,
    adjacent: Option<Adjacent>,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
#[serde(tag = "kind")]
enum Internal {
    Idle,
    Sent { body: Vec<u8>, status: Status, pair: (i64, String) },
    Revised(Revision),
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Nothing,
    Count(i64),
    #[avro(name = "Adjacent_Other")]
    Other(i64),
    Named {
        name: String,
        rate: f64,
    },
}

/// Types that refuse some values of their schema, or that convert them.
#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Narrow {
    small: Option<u8>,
    amount: i128,
    unsigned: Option<u128>,
    at: Option<SystemTime>,
    span: avro_serde::Duration,
    letter: Option<char>,
    pair: Option<[i64; 2]>,
    flags: Vec<bool>,
    samples: Vec<f32>,
    nothing: (),
}

type Owned = Order<String, Vec<u8>>;
type Borrowed<'a> = Order<&'a str, &'a [u8]>;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Order,
    Buffered,
    Narrow,
    Shapes,
}

/// Reads by position, by index, by name and in place all agree with the read into a `Value`, or with
/// the naive resolver where the writer has a type that only a Rust type reads.
pub fn typed(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    let form = source.pick(&[Form::Order, Form::Order, Form::Narrow, Form::Buffered, Form::Shapes]);
    let reader = match form {
        Form::Order => Schema::of::<Owned>(),
        Form::Buffered => Schema::of::<Buffered>(),
        Form::Shapes => Schema::of::<Shapes>(),
        Form::Narrow => Schema::of::<Narrow>(),
    };
    let reader = reader.unwrap();
    let mut model = Model::of(reader);
    for _ in 0..source.below(3) {
        model = model.evolved(&mut source);
    }
    let writer = model.schema();
    let Some(datum) = Datum::generate(writer.root(), &mut source) else {
        return Outcome::Abandoned;
    };
    let mut bytes = datum.encode_freely(&mut source);
    if source.one_in(4) {
        source.damage(&mut bytes);
    }

    check(form, &writer, reader, &bytes)
}

/// As [`typed`], for a datum that is read as an `Order`, whose field `name` the writer has as `ty`.
pub fn typed_field(name: &str, ty: &str, content: Datum) -> Outcome {
    let reader = Schema::of::<Owned>().unwrap();
    let at = reader.root().fields().position(|field| field.name() == name).unwrap();
    let mut json: serde_json::Value = Model::of(reader).json().parse().unwrap();
    json["fields"][at]["type"] = ty.parse().unwrap();
    let simplest = Datum::generate(reader.root(), &mut Source::new(&[]));
    let Some(Datum::Record(mut fields)) = simplest else { panic!("{simplest:?}") };
    fields[at] = content;
    check(Form::Order, &json.to_string().parse().unwrap(), reader, &Datum::Record(fields).encode())
}

fn check(form: Form, writer: &Schema, reader: &Schema, bytes: &[u8]) -> Outcome {
    let dynamic = read_value(writer, reader, bytes);
    if hit_limit(&dynamic) {
        return Outcome::Abandoned;
    }
    if form == Form::Shapes {
        return shapes::check(writer, reader, bytes);
    }
    let (from, to) = (writer.root(), reader.root());
    let converts = naive::needs_rust_rules(from, to);
    let is_mismatch = dynamic.as_ref().is_err_and(|error| error.kind() == ErrorKind::Mismatch);
    let expected = match naive::decode(from, bytes) {
        Some((datum, rest)) if converts => naive::resolve(&datum, from, to, Rules::Rust)
            .filter(|_| rest.is_empty() && naive::can_resolve(from, to, Rules::Rust))
            .map(|datum| naive::to_value(&datum, to))
            .ok_or_else(|| "the naive resolver refuses it".to_owned()),
        // The naive decoder refuses damage even in a field that is skipped, so it cannot judge.
        None if converts && (is_mismatch || form == Form::Narrow) => return Outcome::Abandoned,
        _ => dynamic.map_err(|error| error.to_string()),
    };
    if form == Form::Narrow {
        return narrow(writer, reader, bytes, expected);
    }
    let expected = expected.map(|value| meaning(&value, reader));
    let case = Case { writer, reader, bytes, expected };
    if form == Form::Buffered {
        case.agrees(from_slice::<Buffered>(bytes, writer));
    } else {
        case.read_orders(converts);
    }
    if case.expected.is_ok() { Outcome::Accepted } else { Outcome::Refused }
}

fn read_value(writer: &Schema, reader: &Schema, bytes: &[u8]) -> Result<Value> {
    Decoder::new(writer, reader)?.decode(bytes)
}

/// What such a type does accept, it holds unchanged.
fn narrow(
    writer: &Schema,
    reader: &Schema,
    bytes: &[u8],
    expected: Result<Value, String>,
) -> Outcome {
    let Ok(typed) = from_slice::<Narrow>(bytes, writer) else { return Outcome::Refused };
    assert_valid_if_written(avro_serde::to_vec(&typed, writer), writer);
    // A `SystemTime` holds instants that its schema's unit cannot.
    let Ok(written) = avro_serde::to_vec(&typed, reader) else { return Outcome::Abandoned };
    let context = format_args!("{typed:?}\n{writer}\n{bytes:02x?}");
    let expected = expected.unwrap_or_else(|error| panic!("{error}\n{context}")).to_string();
    assert_eq!(from_slice::<Value>(&written, reader).unwrap().to_string(), expected, "{context}");
    Outcome::Accepted
}

struct Case<'a> {
    writer: &'a Schema,
    reader: &'a Schema,
    bytes: &'a [u8],
    expected: Result<Datum, String>,
}

impl Case<'_> {
    /// `converts` says that the writer has a type that only a Rust type reads.
    fn read_orders(&self, converts: bool) {
        let Self { writer, reader, bytes, .. } = *self;
        let owned = self.agrees(from_slice::<Owned>(bytes, writer));
        match from_slice::<Borrowed<'_>>(bytes, writer) {
            Err(error) if converts && is_not_in_the_input(&error) => {}
            borrowed => assert_eq!(self.agrees(borrowed), owned),
        }
        let decode = |reader| Decoder::new(writer, reader)?.decode::<Owned>(bytes);
        assert_eq!(self.agrees(decode(reader)), owned);

        // A schema that was parsed knows nothing of the type, so fields go by name, and only
        // Avro's own rules apply.
        let parsed = reader.to_string().parse().unwrap();
        if converts {
            let expected = read_value(writer, &parsed, bytes).map_err(|error| error.to_string());
            let expected = expected.map(|value| meaning(&value, reader));
            Case { expected, ..*self }.agrees(decode(&parsed));
        } else {
            assert_eq!(self.agrees(decode(&parsed)), owned);
        }

        let earlier = Datum::generate(reader.root(), &mut Source::new(bytes));
        if let Some(Ok(mut place)) =
            earlier.map(|datum| from_slice::<Owned>(&datum.encode(), reader))
        {
            let read = from_slice_in_place(bytes, writer, &mut place).map(|()| place);
            assert_eq!(self.agrees(read), owned);
        }
    }

    /// Returns how the value prints, for comparisons that do not rest on the encoder.
    #[track_caller]
    fn agrees<T: AvroSchema + Serialize + Debug>(&self, read: Result<T>) -> Option<String> {
        let Self { writer, reader, bytes, expected } = self;
        let context = format_args!("{read:?}\n{expected:?}\n{writer}\n{bytes:02x?}");
        if let Ok(value) = &read {
            assert_valid_if_written(avro_serde::to_vec(value, writer), writer);
        }
        let found = read.as_ref().ok().map(|value| meaning(value, reader));
        assert_eq!(found.as_ref(), expected.as_ref().ok(), "{context}");
        read.ok().map(|value| format!("{value:?}"))
    }
}

/// Whether `error` says that converted text or bytes cannot be borrowed.
fn is_not_in_the_input(error: &avro_serde::Error) -> bool {
    let message = error.message();
    message.contains("borrowed")
        || (message.starts_with("the writer has array") && message.contains("needs bytes"))
}

/// The datum of `value`, with maps as a `BTreeMap` would hold them.
fn meaning<T: AvroSchema + Serialize>(value: &T, schema: &Schema) -> Datum {
    let bytes = avro_serde::to_vec(value, schema).unwrap();
    let (mut datum, rest) = naive::decode(schema.root(), &bytes).unwrap();
    assert!(rest.is_empty());
    if let Datum::Record(fields) = &mut datum {
        for field in fields {
            if let Datum::Map(entries) = field {
                *entries = entries.drain(..).collect::<BTreeMap<_, _>>().into_iter().collect();
            }
        }
    }
    datum
}
