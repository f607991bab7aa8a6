use std::collections::BTreeMap;

use avro_serde::{
    AvroSchema, Decoder, ErrorKind, from_slice, from_slice_in_place, take_from_slice,
};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::common::{bytes, record, schema};

#[derive(AvroSchema, Deserialize, Debug, PartialEq)]
struct Order<'a> {
    id: i64,
    #[serde(alias = "buyer")]
    customer: &'a str,
    #[avro(default = "web")]
    channel: &'a str,
    #[avro(default = b"\x00\xff")]
    mask: &'a [u8],
    coupon: Option<String>,
}

const ORDER: Order<'_> =
    Order { id: 1, customer: "ab", channel: "web", mask: b"\x00\xff", coupon: None };

#[test]
fn fields_are_borrowed_from_the_input_and_defaults_outlive_the_writers_schema() {
    let datum = bytes("02 04 6162");
    let order: Order<'_> = from_slice(
        &datum,
        &record("Order", r#"{"name": "id", "type": "int"}, {"name": "buyer", "type": "string"}"#),
    )
    .unwrap();
    assert_eq!(order, ORDER);
    assert_eq!(order.customer.as_ptr(), datum[2..].as_ptr());
}

#[test]
fn reordered_fields_with_skips_between_them_reach_their_places() {
    let writer = record(
        "Order",
        r#"{"name": "a", "type": "double"}, {"name": "customer", "type": "string"}, {"name": "b", "type": {"type": "map", "values": ["null", "bytes"]}},
           {"name": "c", "type": "long"}, {"name": "id", "type": "long"}, {"name": "d", "type": "boolean"}"#,
    );
    let datum = bytes("0000000000000000 046162 02 0278 02 02ff 00 ffff03 02 01");
    assert_eq!(from_slice::<Order<'_>>(&datum, &writer).unwrap(), ORDER);
}

#[test]
fn a_decoder_lends_the_defaults_and_symbols_of_a_parsed_reader() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Lamp<'a> {
        room: &'a str,
        colour: &'a str,
    }
    let colour =
        r#"{"name": "colour", "type": {"type": "enum", "name": "Colour", "symbols": ["RED"]}}"#;
    let reader = record(
        "Lamp",
        &format!(r#"{colour}, {{"name": "room", "type": "string", "default": "hall"}}"#),
    );
    let decoder = Decoder::new(&record("Lamp", colour), &reader).unwrap();
    assert_eq!(decoder.decode::<Lamp<'_>>(&[0]).unwrap(), Lamp { room: "hall", colour: "RED" });
}

#[test]
fn bytes_after_the_datum_are_an_error_unless_they_are_taken() {
    let int = schema(r#""int""#);
    let error = from_slice::<i32>(&[2, 4, 6], &int).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::TrailingBytes, Some(1)));
    assert_eq!(take_from_slice::<i32>(&[2, 4, 6], &int).unwrap(), (1, &[4, 6][..]));
    assert_eq!(Decoder::new(&int, &int).unwrap().take::<i32>(&[2, 4]).unwrap(), (1, &[4][..]));
}

#[test]
fn schemas_of_one_fingerprint_do_not_share_a_program() {
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    struct Micros(#[avro(logical = "timestamp-micros")] i64);
    let [millis, micros] = ["millis", "micros"]
        .map(|unit| schema(&format!(r#"{{"type": "long", "logicalType": "timestamp-{unit}"}}"#)));
    assert_eq!(millis.rabin_fingerprint(), micros.rabin_fingerprint());
    assert_eq!(
        [&millis, &micros].map(|writer| from_slice::<Micros>(&[2], writer).unwrap()),
        [Micros(1000), Micros(1)]
    );
}

#[test]
fn arrays_of_numbers_are_read_across_blocks() {
    let array = |items: &str| schema(&format!(r#"{{"type": "array", "items": "{items}"}}"#));
    assert_eq!(
        from_slice::<Vec<f32>>(&bytes("02 0000803f 01 08 00000040 00"), &array("float")).unwrap(),
        [1.0, 2.0]
    );
    assert_eq!(from_slice::<Vec<f64>>(&bytes("02 0000803f 00"), &array("float")).unwrap(), [1.0]);
    assert_eq!(
        from_slice::<Vec<i32>>(&bytes("02 01 03 04 02 04 00"), &array("int")).unwrap(),
        [-1, 1, 2]
    );

    let longs: Vec<i64> = (0..64).flat_map(|bits| [i64::MAX >> bits, i64::MIN >> bits]).collect();
    let mut datum = bytes("8002");
    datum.extend(
        longs.iter().flat_map(|long| integer_encoding::VarInt::encode_var_vec(*long)).chain([0]),
    );
    assert_eq!(from_slice::<Vec<i64>>(&datum, &array("long")).unwrap(), longs);
    assert_eq!(avro_serde::to_vec(&longs, &array("long")).unwrap(), datum);

    // The tenth byte of the first long.
    datum[11] = 2;
    let error = from_slice::<Vec<i64>>(&datum, &array("long")).unwrap_err();
    assert_eq!(error.to_string(), "[0]: the number is too large for a long (at byte 2)");
}

#[test]
fn an_array_of_another_length_is_not_cut_to_fit() {
    let ints = schema(r#"{"type": "array", "items": "int"}"#);
    assert_eq!(from_slice::<[i32; 2]>(&bytes("02 02 02 04 00"), &ints).unwrap(), [1, 2]);
    for datum in ["02 02 00", "06 02 04 06 00", "04 02 04 02 06 00"] {
        assert!(from_slice::<[i32; 2]>(&bytes(datum), &ints).is_err(), "{datum}");
    }
}

#[test]
fn of_a_repeated_map_key_the_last_wins() {
    let map: BTreeMap<String, i32> =
        from_slice(&bytes("04 0261 02 0261 04 00"), &schema(r#"{"type": "map", "values": "int"}"#))
            .unwrap();
    assert_eq!(map, BTreeMap::from([("a".to_owned(), 2)]));
}

#[test]
fn a_decoder_reads_into_types_that_have_no_schema() {
    let writer = record(
        "Point",
        r#"{"name": "y", "type": ["null", "int"]}, {"name": "x", "type": "string"}"#,
    );
    let reader = record(
        "Point",
        r#"{"name": "x", "type": "string"}, {"name": "y", "type": ["null", "long"]}"#,
    );
    let (decoder, datum) = (Decoder::new(&writer, &reader).unwrap(), bytes("02 04 02ff"));
    assert_eq!(decoder.decode::<(&[u8], Option<u8>)>(&datum).unwrap(), (&[0xff][..], Some(2)));
    assert_eq!(
        decoder.decode::<serde_json::Value>(&bytes("00 0261")).unwrap(),
        serde_json::json!({"x": "a", "y": null})
    );
}

#[test]
fn a_double_is_not_rounded_into_an_f32_by_a_decoder() {
    let double = schema(r#""double""#);
    let error = Decoder::new(&double, &double).unwrap().decode::<f32>(&[0; 8]).unwrap_err();
    assert_eq!(error.message(), "the data has a double, the Rust type needs f32; read it as `f64`");
}

#[test]
fn reading_in_place_leaves_nothing_of_the_old_value() {
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    struct Note {
        tags: Vec<String>,
        title: Option<String>,
        #[serde(default)]
        stars: i32,
    }
    let mut note =
        Note { tags: vec!["long old tag".into(), "b".into()], title: Some("old".into()), stars: 5 };
    let writer =
        record("Note", r#"{"name": "tags", "type": {"type": "array", "items": "string"}}"#);
    let buffer = note.tags[0].as_ptr();
    from_slice_in_place(&bytes("02 0261 00"), &writer, &mut note).unwrap();
    assert_eq!(note, Note { tags: vec!["a".into()], title: None, stars: 0 });
    if cfg!(feature = "in_place") {
        assert_eq!(note.tags[0].as_ptr(), buffer);
    }
}
