//! Skip plans fuse neighbours, so each short row of kinds is skipped in each place that it can have.

use avro_serde::{Decoder, ErrorKind};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::common::{bytes, record};

/// A type, a short value and a long one. `#` stands for a number that keeps names apart.
const KINDS: [(&str, &str, &str); 8] = [
    (r#""null""#, "", ""),
    (r#""boolean""#, "00", "01"),
    (r#""int""#, "06", "8001"),
    (r#""long""#, "02", "ffffffffffffffffff01"),
    (r#""string""#, "02 61", "10 6161616161616161"),
    (r#"{"type": "fixed", "name": "Pair#", "size": 2}"#, "0202", "8080"),
    (r#"["null", "long"]"#, "00", "02 808001"),
    (r#"["bytes", "null"]"#, "00 02 80", "02"),
];

/// A type and a value, with `#` for those of the row.
const PLACES: [(&str, &str); 8] = [
    ("#", "#"),
    (r#"["null", #]"#, "02 #"),
    (r#"["null", #]"#, "00"),
    (r#"[#, "null"]"#, "00 #"),
    (r#"[#, "null"]"#, "02"),
    (r#"["int", #]"#, "02 #"),
    (r#"{"type": "array", "items": #}"#, "04 # # 02 # 00"),
    (r#"{"type": "map", "values": #}"#, "04 026b # 00 # 00"),
];

#[derive(Deserialize)]
struct Kept {
    last: i64,
}

#[test]
fn the_field_after_any_skipped_row_is_read_from_its_own_bytes() {
    let last = r#"{"name": "last", "type": "long"}"#;
    let reader = record("Kept", last);
    // Null stands in for the kinds that a shorter row lacks.
    for number in 0..KINDS.len().pow(3) {
        let row = [number % 8, number / 8 % 8, number / 64].map(|kind| KINDS[kind]);
        let fields =
            (row.iter().enumerate().filter(|(_, kind)| kind != &&KINDS[0])).map(|(at, kind)| {
                format!(r#"{{"name": "f#", "type": {}}}"#, kind.0).replace('#', &at.to_string())
            });
        let fields = fields.collect::<Vec<_>>().join(",");
        let row_type = format!(r#"{{"type": "record", "name": "Row", "fields": [{fields}]}}"#);
        for (place, framing) in PLACES {
            let skipped =
                format!(r#"{{"name": "skipped", "type": {}}}"#, place.replace('#', &row_type));
            let writer = record("Kept", &format!("{skipped}, {last}"));
            let decoder = Decoder::new(&writer, &reader).unwrap();
            for value in [row.map(|kind| kind.1), row.map(|kind| kind.2)] {
                let datum =
                    bytes(&format!("{} 808080808040", framing.replace('#', &value.concat())));
                let read = decoder.decode::<Kept>(&datum).map_err(|error| error.to_string());
                assert_eq!(read.map(|kept| kept.last), Ok(1 << 40), "{writer} {datum:02x?}");
            }
        }
    }
}

#[test]
fn a_skipped_option_with_a_third_branch_is_refused() {
    let last = r#"{"name": "last", "type": "long"}"#;
    for ty in [r#"["null", "long"]"#, r#"["string", "null"]"#, r#"["null", "boolean"]"#] {
        let writer = record("Kept", &format!(r#"{{"name": "skipped", "type": {ty}}}, {last}"#));
        let decoder = Decoder::new(&writer, &record("Kept", last)).unwrap();
        for index in (1..0x80).filter(|&index| index != 2) {
            let datum = [&[index][..], &bytes("80808080808040")].concat();
            let refusal = decoder.decode::<Kept>(&datum).err();
            let refusal = refusal.map(|error| (error.kind(), error.offset()));
            assert_eq!(refusal, Some((ErrorKind::InvalidData, Some(0))), "{ty} {index}");
        }
    }
}
