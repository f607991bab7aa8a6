//! UUIDs on both of their bases.

use pretty_assertions::assert_eq;
use serde_json::Value as Json;
use uuid::Uuid;

use crate::calendar::Fast;
use crate::check::*;

const ID: Uuid = Uuid::from_bytes([0xab; 16]);
const TEXT: &[u8] = b"\x48abababab-abab-abab-abab-abababababab";

types! {
    #[avro(fixed)]
    #[serde(transparent)]
    struct Packed<T>(T);
}

fn on_fixed() -> Json {
    merged([logical("uuid"), fixed("Fixed_16_uuid", 16)])
}

#[test]
fn a_uuid_is_text_unless_it_is_made_fixed() {
    round_trip_by_hints(ID, logical("uuid"), TEXT);
    round_trip_by_hints(Fast(ID), logical("uuid"), TEXT);
    round_trip_by_hints(Packed(ID), on_fixed(), &[0xab; 16]);
    round_trip_by_hints(Packed(Fast(ID)), on_fixed(), &[0xab; 16]);
    let all = (ID, Fast(ID), Packed(ID), Packed(Fast(ID)));
    crate::tagging::survives_buffering(all, &[TEXT, TEXT, &[0xab; 32]].concat());
}

#[track_caller]
fn takes_any_base<T: Typed>(id: T) {
    let bases = [
        (logical("uuid"), TEXT),
        ("string".into(), TEXT),
        (on_fixed(), &[0xab; 16]),
        (fixed("Raw", 16), &[0xab; 16]),
    ];
    for (schema, datum) in bases {
        assert_eq!(write(&id, schema.clone()).unwrap(), datum);
        assert_eq!(read::<T>(schema, datum).unwrap(), id);
    }
    fails(read::<T>(logical("uuid"), b"\x02x"), "UUID");
}

#[test]
fn either_base_converts_to_the_other() {
    takes_any_base(ID);
    takes_any_base(Fast(ID));
    takes_any_base(Packed(ID));
    takes_any_base(Packed(Fast(ID)));
}

#[test]
fn a_uuid_is_a_map_key() {
    let table = std::collections::BTreeMap::from([(ID, 1)]);
    round_trip_by_hints(table, map("int"), &[&[2], TEXT, &[2, 0]].concat());
}
