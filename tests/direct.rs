//! The `direct` adapter's own reading of UUID text, against the `uuid` crate's.

#![cfg(all(feature = "derive", feature = "uuid"))]

use avro_serde::{AvroSchema, Schema};
use pretty_assertions::assert_eq;
use uuid::Uuid;

#[derive(AvroSchema, serde::Deserialize)]
struct Id(#[serde(with = "avro_serde::direct")] Uuid);

#[test]
fn any_byte_at_any_place_of_a_uuid_is_read_as_the_uuid_crate_reads_it() {
    for (place, byte) in (1..=36).flat_map(|place| (0..=u8::MAX).map(move |byte| (place, byte))) {
        let mut datum = *b"\x4801234567-89ab-cdef-ABCD-EF0f1e2d3c4b";
        datum[place] = byte;
        let read = avro_serde::from_slice::<Id>(&datum, Schema::of::<Id>().unwrap());
        assert_eq!(read.ok().map(|id| id.0), Uuid::try_parse_ascii(&datum[1..]).ok(), "{datum:?}");
    }
}
