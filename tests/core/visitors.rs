//! Hand-written `Deserialize` impls, which the fast paths must never mislead.

use std::fmt;

use avro_serde::{AvroSchema, Decoder, ErrorKind, Schema, from_slice};
use pretty_assertions::assert_eq;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use crate::common::{bytes, record, schema};

#[derive(AvroSchema, Debug, PartialEq)]
struct Leg {
    from: i32,
    to: i32,
}

/// Passes the list that serde's derive would, but takes a sequence the other way round.
impl<'de> Deserialize<'de> for Leg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Backwards;
        impl<'de> Visitor<'de> for Backwards {
            type Value = Leg;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a leg")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Leg, A::Error> {
                Ok(Leg {
                    to: fields.next_element()?.unwrap(),
                    from: fields.next_element()?.unwrap(),
                })
            }

            fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Leg, A::Error> {
                let mut leg = Leg { from: 0, to: 0 };
                while let Some((name, value)) = fields.next_entry::<String, _>()? {
                    *if name == "from" { &mut leg.from } else { &mut leg.to } = value;
                }
                Ok(leg)
            }
        }
        deserializer.deserialize_struct("Leg", &["from", "to"], Backwards)
    }
}

#[test]
fn a_hand_written_impl_never_gets_two_fields_swapped() {
    assert_eq!(
        from_slice::<Leg>(&[2, 4], Schema::of::<Leg>().unwrap()).unwrap(),
        Leg { from: 1, to: 2 }
    );
}

#[test]
fn a_schema_derived_for_one_struct_reads_another_by_name() {
    #[derive(AvroSchema, serde::Deserialize, Debug, PartialEq)]
    struct Pair {
        a: i32,
        b: i32,
    }
    #[derive(serde::Deserialize, Debug, PartialEq)]
    #[serde(rename = "Pair")]
    struct Swapped {
        b: i32,
        a: i32,
    }
    let pair = Schema::of::<Pair>().unwrap();
    let decoder = Decoder::new(pair, pair).unwrap();
    for _ in 0..2 {
        assert_eq!(decoder.decode::<Pair>(&[2, 4]).unwrap(), Pair { a: 1, b: 2 });
        assert_eq!(decoder.decode::<Swapped>(&[2, 4]).unwrap(), Swapped { a: 1, b: 2 });
    }
}

/// Takes the first item or value of anything, and stops.
#[derive(Debug, PartialEq)]
struct First(i32);

impl<'de> Deserialize<'de> for First {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(First(0))
    }
}

impl<'de> Visitor<'de> for First {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a collection")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        Ok(Self(items.next_element()?.unwrap()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let (IgnoredAny, first) = entries.next_entry()?.unwrap();
        entries.next_key::<IgnoredAny>()?;
        Ok(Self(first))
    }
}

fn followed_by_an_int(ty: &str) -> Decoder {
    let outer = record(
        "Outer",
        &format!(r#"{{"name": "inner", "type": {ty}}}, {{"name": "after", "type": "int"}}"#),
    );
    Decoder::new(&outer, &outer).unwrap()
}

const COLLECTIONS: [(&str, &str); 3] = [
    (r#"{"type": "array", "items": "int"}"#, "04 02 04 02 06 00"),
    (r#"{"type": "map", "values": "int"}"#, "04 0261 02 0262 04 02 0263 06 00"),
    (
        r#"{"type": "record", "name": "Inner", "fields": [{"name": "a", "type": "int"}, {"name": "b", "type": "string"}, {"name": "c", "type": "int"}]}"#,
        "02 0261 06",
    ),
];

#[test]
fn a_visitor_that_stops_early_leaves_the_cursor_after_its_value() {
    for (ty, datum) in COLLECTIONS {
        let (decoder, datum) = (followed_by_an_int(ty), bytes(&format!("{datum} 0e")));
        assert_eq!(decoder.decode::<(First, i32)>(&datum).unwrap(), (First(1), 7), "{ty}");
        assert_eq!(decoder.decode::<(IgnoredAny, i32)>(&datum).unwrap().1, 7, "{ty}");
    }
}

#[test]
fn damage_in_what_a_visitor_left_unread_is_an_error() {
    for (ty, datum) in COLLECTIONS {
        let (decoder, datum) = (Decoder::new(&schema(ty), &schema(ty)).unwrap(), bytes(datum));
        let error = decoder.take::<First>(&datum[..datum.len() - 1]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnexpectedEnd, "{ty}");
    }
}

#[test]
fn an_error_swallowed_within_a_value_does_not_shift_later_fields() {
    #[derive(Debug, PartialEq)]
    struct Lenient<T>(Option<T>);
    impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(T::deserialize(deserializer).ok()))
        }
    }
    // A whole value that does not fit has been consumed, so reading goes on.
    assert_eq!(
        followed_by_an_int(r#""int""#).decode::<(Lenient<u8>, i32)>(&[1, 14]).unwrap(),
        (Lenient(None), 7)
    );
    let decoder = followed_by_an_int(COLLECTIONS[0].0);
    assert!(decoder.take::<(Lenient<Vec<u8>>, i32)>(&bytes("04 01 04 00 0e")).is_err());
}

#[test]
fn a_seed_fills_the_callers_own_structure() {
    struct Sum<'a>(&'a mut i64);
    impl<'de> DeserializeSeed<'de> for Sum<'_> {
        type Value = ();

        fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
            *self.0 = self
                .0
                .checked_add(i64::deserialize(deserializer)?)
                .ok_or_else(|| de::Error::custom("overflow"))?;
            Ok(())
        }
    }
    let (decoder, mut sum) = (Decoder::new(&schema(r#""int""#), &schema(r#""long""#)).unwrap(), 40);
    decoder.decode_seed(Sum(&mut sum), &[4]).unwrap();
    assert_eq!(sum, 42);
    let error = decoder.decode_seed(Sum(&mut { i64::MAX }), &[2]).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Custom, "overflow"));
}
