//! The checks that every type goes through, and short ways to write the schemas that they expect.

use std::fmt::Debug;

use avro_serde::{AvroSchema, Decoder, Encoder, Result, Schema, Value, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

/// Derives all that [`round_trip`] needs for each item.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(avro_serde::AvroSchema, serde::Serialize, serde::Deserialize, Clone, Debug,
            PartialEq)]
        $item
    )*};
}

/// The JSON of a record. Further members follow a name or a type after `+`.
macro_rules! record {
    ($name:literal $(+ $more:tt)? $(, $field:ident: $type:tt $(+ $details:tt)?)*) => {
        $crate::check::merged([
            serde_json::json!({"type": "record", "name": $name, "fields": [$($crate::check::merged([
                serde_json::json!({"name": stringify!($field), "type": $type}),
                $(serde_json::json!($details))?
            ])),*]}),
            $(serde_json::json!($more))?
        ])
    };
}

pub fn merged<const N: usize>(objects: [Json; N]) -> Json {
    objects.iter().flat_map(|object| object.as_object().unwrap().clone()).collect()
}

pub fn array(items: impl Into<Json>) -> Json {
    json!({"type": "array", "items": items.into()})
}

pub fn map(values: impl Into<Json>) -> Json {
    json!({"type": "map", "values": values.into()})
}

pub fn fixed(name: &str, size: usize) -> Json {
    json!({"type": "fixed", "name": name, "size": size})
}

pub fn symbols(name: &str, symbols: &[&str]) -> Json {
    json!({"type": "enum", "name": name, "symbols": symbols})
}

/// The logical type `name` on its usual base.
pub fn logical(name: &str) -> Json {
    let base = match name {
        "date" | "time-millis" => "int",
        "uuid" => "string",
        "big-decimal" => "bytes",
        _ => "long",
    };
    json!({"type": base, "logicalType": name})
}

pub fn decimal(precision: u32, scale: u32) -> Json {
    json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
}

#[track_caller]
pub fn parse(schema: impl Into<Json>) -> Schema {
    crate::common::schema(&schema.into().to_string())
}

/// The datum of an `int` or a `long`.
pub fn long(number: i64) -> Vec<u8> {
    integer_encoding::VarInt::encode_var_vec(number)
}

pub trait Typed: AvroSchema + Serialize + DeserializeOwned + Debug + PartialEq {}

impl<T: AvroSchema + Serialize + DeserializeOwned + Debug + PartialEq> Typed for T {}

#[track_caller]
pub fn derives<T: AvroSchema + ?Sized>(expected: impl Into<Json>) {
    let derived: Json = serde_json::from_str(&Schema::of::<T>().unwrap().to_string()).unwrap();
    assert_eq!(derived, expected.into());
}

/// `value` is `datum` under its own schema, by every route that knows the Rust type.
#[track_caller]
pub fn encodes<T: Typed>(value: &T, datum: &[u8]) {
    let derived = Schema::of::<T>().unwrap();
    for schema in [derived, &derived.to_string().parse().unwrap()] {
        assert_eq!(to_vec(value, schema).unwrap(), datum);
        assert_eq!(&from_slice::<T>(datum, schema).unwrap(), value);
        assert_eq!(&Decoder::new(schema, derived).unwrap().decode::<T>(datum).unwrap(), value);
    }
    assert_eq!(Encoder::new(derived).encode(value).unwrap(), datum);
    passes_through_value(derived, datum);
}

#[track_caller]
fn passes_through_value(derived: &Schema, datum: &[u8]) {
    let parsed: Schema = derived.to_string().parse().unwrap();
    let value: Value = from_slice(datum, &parsed).unwrap();
    assert_eq!(from_slice::<Value>(datum, derived).unwrap(), value);
    assert_eq!(Decoder::new(&parsed, derived).unwrap().decode::<Value>(datum).unwrap(), value);
    assert_eq!(to_vec(&value, &parsed).unwrap(), datum);
    assert_eq!(to_vec(&value, derived).unwrap(), datum);
    assert_eq!(Encoder::new(derived).encode(&value).unwrap(), datum);
    crate::fastavro::note_case(derived, datum, &value);
}

/// [`derives`] and [`encodes`].
#[track_caller]
pub fn round_trip<T: Typed>(value: T, schema: impl Into<Json>, datum: &[u8]) {
    derives::<T>(schema);
    encodes(&value, datum);
}

/// [`round_trip`], and the same from a `Decoder` and an `Encoder` that have only the schema's text.
#[track_caller]
pub fn round_trip_by_hints<T: Typed>(value: T, schema: impl Into<Json>, datum: &[u8]) {
    let schema = schema.into();
    let parsed = parse(schema.clone());
    assert_eq!(Encoder::new(&parsed).encode(&value).unwrap(), datum);
    assert_eq!(Decoder::new(&parsed, &parsed).unwrap().decode::<T>(datum).unwrap(), value);
    round_trip(value, schema, datum);
}

pub fn read<T: AvroSchema + DeserializeOwned>(writer: impl Into<Json>, datum: &[u8]) -> Result<T> {
    from_slice(datum, &parse(writer))
}

pub fn write<T: AvroSchema + Serialize>(value: &T, schema: impl Into<Json>) -> Result<Vec<u8>> {
    to_vec(value, &parse(schema))
}

/// Writes `value` under its own schema, and reads that as a `T`.
pub fn evolve<T: Typed, Old: Typed>(value: &Old) -> Result<T> {
    let writer: Schema = Schema::of::<Old>()?.to_string().parse()?;
    from_slice(&to_vec(value, &writer).unwrap(), &writer)
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
