//! Faults that other libraries have had with native types.

use avro_serde::Encoder;
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;

#[test]
fn fields_in_another_order_are_not_swapped() {
    types! {
        struct Leg {
            to: String,
            from: String,
        }
    }
    let (schema, leg) =
        (record!("Leg", from: "string", to: "string"), Leg { to: "b".into(), from: "a".into() });
    assert_eq!(write(&leg, schema.clone()).unwrap(), b"\x02a\x02b");
    assert_eq!(Encoder::new(&parse(schema.clone())).encode(&leg).unwrap(), b"\x02a\x02b");
    assert_eq!(read::<Leg>(schema, b"\x02a\x02b").unwrap(), leg);
}

#[test]
fn a_skipped_field_takes_its_default_or_is_named() {
    types! {
        struct Note {
            #[serde(skip_serializing_if = "Option::is_none")]
            title: Option<String>,
            stars: Option<i32>,
        }
    }
    let schema = record!("Note", title: ["null", "string"] + {"default": null},
        stars: ["null", "int"] + {"default": null});
    let note = Note { title: None, stars: Some(2) };
    round_trip_by_hints(note.clone(), schema, &[0, 2, 4]);
    let required = record!("Note", title: "string", stars: "int");
    fails(Encoder::new(&parse(required.clone())).encode(&note), "Note.title");
    fails(write(&note, required), "Note.title");
}

#[test]
fn an_optional_enum_picks_its_own_branch() {
    types! {
        enum Count {
            Int(i32),
            Long(i64),
        }
    }
    round_trip_by_hints(Some(Count::Long(5)), json!(["null", "int", "long"]), &[4, 10]);
    for (schema, long, null) in
        [(json!(["int", "null", "long"]), 4, 2), (json!(["int", "long", "null"]), 2, 4)]
    {
        for (value, datum) in [(Some(Count::Long(5)), &[long, 10][..]), (None, &[null])] {
            assert_eq!(write(&value, schema.clone()).unwrap(), datum);
            assert_eq!(Encoder::new(&parse(schema.clone())).encode(&value).unwrap(), datum);
            assert_eq!(read::<Option<Count>>(schema.clone(), datum).unwrap(), value);
        }
    }
}

#[test]
fn a_byte_array_is_a_fixed_of_its_length_only() {
    assert_eq!(write(&[1u8, 2, 3, 4], fixed("Quad", 4)).unwrap(), [1, 2, 3, 4]);
    assert_eq!(read::<[u8; 4]>(fixed("Quad", 4), &[1, 2, 3, 4]).unwrap(), [1, 2, 3, 4]);
    fails(write(&[1u8, 2, 3], fixed("Quad", 4)), "the value has 3 bytes, the fixed needs 4");
    fails(read::<[u8; 3]>(fixed("Quad", 4), &[1, 2, 3, 4]), "Quad");
}

#[cfg(feature = "uuid")]
#[test]
fn a_uuid_takes_its_form_from_the_schema() {
    types! {
        struct Keys {
            raw: uuid::Uuid,
            text: uuid::Uuid,
        }
    }
    let text = "00112233-4455-6677-8899-aabbccddeeff";
    let keys = Keys { raw: text.parse().unwrap(), text: text.parse().unwrap() };
    let schema = record!("Keys", raw: (merged([logical("uuid"), fixed("Key", 16)])),
        text: (logical("uuid")));
    let datum =
        [&crate::common::bytes("00112233445566778899aabbccddeeff 48"), text.as_bytes()].concat();
    assert_eq!(write(&keys, schema.clone()).unwrap(), datum);
    assert_eq!(Encoder::new(&parse(schema.clone())).encode(&keys).unwrap(), datum);
    assert_eq!(read::<Keys>(schema, &datum).unwrap(), keys);
}

#[test]
fn a_decimal_of_no_bytes_is_zero() {
    assert_eq!(read::<i128>(decimal(5, 1), &[0]).unwrap(), 0);
    assert_eq!(write(&0i128, decimal(5, 1)).unwrap(), [2, 0]);
}
