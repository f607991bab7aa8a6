//! Reads and writes with the shortcuts on and off, for derived and hand-written impls.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use avro_serde::{
    AvroSchema, Decoder, Encoder, Result, Schema, from_slice, from_slice_in_place, to_vec,
    without_shortcuts,
};
use pretty_assertions::assert_eq;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::shapes::Shapes;
use super::{Outcome, assert_fills_any_buffer};
use crate::generate::{Datum, Model, Source};

/// Small nested records, tuples and enums, and every type that has a shortcut of its own.
#[derive(AvroSchema, Serialize, Deserialize, Debug, Default)]
struct Scene {
    corners: Vec<Triangle>,
    units: Vec<Unit>,
    origin: Option<Point>,
    label: String,
    ids: Vec<i64>,
    weights: Vec<f32>,
    digest: [u8; 4],
    payload: Vec<u8>,
    #[serde(skip)]
    _cache: u8,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, Default)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Triangle {
    a: Point,
    b: Point,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Unit {
    team: Team,
    health: u8,
    heading: Option<i16>,
    cell: (u16, i8, bool),
    owner: Owner,
    ammunition: Option<u32>,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Owner(u64);

#[derive(AvroSchema, Serialize, Deserialize, Debug)]
enum Team {
    Red,
    Blue,
}

/// Derived types around hand-written impls.
#[derive(AvroSchema, Serialize, Deserialize, Debug)]
struct Mixed {
    first: FirstField,
    lenient: Lenient,
    unread: Unread,
    small: Vec<(Lenient, i32)>,
    last: BTreeMap<String, Option<i32>>,
}

/// Reads one value of a record and only the next key, and writes its fields backwards as a map.
#[derive(AvroSchema, Debug)]
struct FirstField {
    a: i32,
    b: i32,
}

impl<'de> Deserialize<'de> for FirstField {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("FirstField", &["a", "b"], Self { a: 0, b: 0 })
    }
}

impl<'de> Visitor<'de> for FirstField {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let a = fields.next_entry::<IgnoredAny, i32>()?.map_or(0, |(_, value)| value);
        let b = fields.next_key::<String>()?.map_or(0, |key| key.len() as i32);
        Ok(Self { a, b })
    }
}

impl Serialize for FirstField {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("b", &self.b)?;
        fields.serialize_entry("a", &self.a)?;
        fields.end()
    }
}

/// Ignores an error.
#[derive(AvroSchema, Serialize, Debug)]
struct Lenient(u8);

impl<'de> Deserialize<'de> for Lenient {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(u8::deserialize(deserializer).unwrap_or(u8::MAX)))
    }
}

/// Leaves its value unread.
#[derive(AvroSchema, Serialize, Debug)]
struct Unread(i64);

impl<'de> Deserialize<'de> for Unread {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Ok(Self(0))
    }
}

/// Every read and write gives the same value, bytes or error with the shortcuts off.
pub fn switch(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    source.pick::<fn(&mut Source<'_>) -> Outcome>(&[
        check::<Scene>,
        check::<Unit>,
        check::<Mixed>,
        check::<Shapes>,
    ])(&mut source)
}

fn check<T: AvroSchema + Serialize + DeserializeOwned + Debug>(source: &mut Source<'_>) -> Outcome {
    let own = Schema::of::<T>().unwrap();
    let mut model = Model::of(own);
    for _ in 0..source.below(3) {
        model = model.evolved(source);
    }
    let writer = model.schema();
    let Some(mut datum) = Datum::generate(writer.root(), source) else { return Outcome::Abandoned };
    if !source.one_in(4) {
        make_numbers_small(&mut datum);
    }
    let mut bytes = datum.encode_freely(source);
    if source.one_in(4) {
        source.damage(&mut bytes);
    }
    let run = || {
        let read = from_slice::<T>(&bytes, &writer);
        let by_name =
            Decoder::new(&writer, &writer).and_then(|decoder| decoder.decode::<T>(&bytes));
        let mut outcomes = vec![format!("{read:?}"), format!("{by_name:?}")];
        if let Ok(mut value) = read {
            let written = [
                to_vec(&value, own),
                to_vec(&value, &writer),
                Encoder::new(&writer).encode(&value),
            ];
            let in_place = from_slice_in_place(&bytes, &writer, &mut value);
            outcomes.push(format!("{written:?} {in_place:?} {value:?}"));
        }
        outcomes
    };
    // Each run fills caches that the next one uses.
    let expected = without_shortcuts(run);
    for _ in 0..4 {
        assert_eq!(run(), expected, "{writer}\n{bytes:02x?}");
    }
    if let Ok(value) = from_slice::<T>(&bytes, &writer)
        && let Ok(written) = without_shortcuts(|| to_vec(&value, own))
    {
        assert_fills_any_buffer(&value, own, &written);
    }
    if expected.len() > 2 { Outcome::Accepted } else { Outcome::Refused }
}

/// Makes every number fit every integer type, which random ones seldom do.
fn make_numbers_small(datum: &mut Datum) {
    match datum {
        Datum::Number(number) => *number &= 0x7f,
        Datum::Array(parts) | Datum::Record(parts) => parts.iter_mut().for_each(make_numbers_small),
        Datum::Map(entries) => entries.iter_mut().for_each(|(_, value)| make_numbers_small(value)),
        Datum::Branch(_, value) => make_numbers_small(value),
        _ => {}
    }
}
