use avro_serde::{AvroSchema, Decoder, Error, ErrorKind, Limits, Schema, Value, from_slice};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::common::{bytes, record, schema};

#[derive(AvroSchema, Deserialize, Debug)]
#[allow(dead_code, reason = "only the errors are looked at")]
struct Order {
    lines: Vec<Line>,
    tags: std::collections::BTreeMap<String, u8>,
}

#[derive(AvroSchema, Deserialize, Debug)]
#[allow(dead_code, reason = "only the errors are looked at")]
struct Line {
    sku: String,
    price: Option<i32>,
}

fn order_error(datum: &str) -> Error {
    from_slice::<Order>(&bytes(datum), Schema::of::<Order>().unwrap()).unwrap_err()
}

#[test]
fn an_error_is_one_word_and_can_cross_threads() {
    fn shareable<T: std::error::Error + Send + Sync + 'static>() -> usize {
        size_of::<Result<(), T>>()
    }
    assert_eq!(shareable::<Error>(), size_of::<usize>());
}

#[test]
fn an_error_has_a_kind_a_path_and_an_offset() {
    let error = order_error("04 0261 00 02ff 00 00 00");
    assert_eq!(
        (error.kind(), error.path(), error.offset()),
        (ErrorKind::InvalidData, "Order.lines[1].sku", Some(4))
    );
    assert_eq!(
        order_error("02 0261 04 00 00").to_string(),
        "Order.lines[0].price: there is no union branch 2: the writer's schema has 2 (at byte 3)"
    );
    let error = order_error("00 02 0261 8004 00");
    assert_eq!((error.kind(), error.path()), (ErrorKind::InvalidValue, r#"Order.tags["a"]"#));
}

#[test]
fn a_datum_cut_at_any_length_is_an_unexpected_end() {
    let (writer, datum) =
        (Schema::of::<Order>().unwrap(), bytes("04 0261 00 04c3a9 02 8001 00 02 0261 02 00"));
    let skipping = Decoder::new(writer, &record("Order", "")).unwrap();
    from_slice::<Order>(&datum, writer).unwrap();
    for length in 0..datum.len() {
        let cut = &datum[..length];
        let errors = [
            from_slice::<Order>(cut, writer).err(),
            from_slice::<Value>(cut, writer).err(),
            skipping.decode::<Value>(cut).err(),
        ];
        assert_eq!(
            errors.map(|error| error.map(|error| error.kind())),
            [Some(ErrorKind::UnexpectedEnd); 3],
            "{length}"
        );
    }
}

#[test]
fn invalid_bytes_are_named() {
    for (ty, datum, message) in [
        (r#""boolean""#, "02", "a boolean is 0 or 1, not 2"),
        (r#""int""#, "80 80 80 80 10", "the number is too large for an int"),
        (r#""long""#, "80 80 80 80 80 80 80 80 80 02", "the number is too large for a long"),
        (r#""bytes""#, "01", "-1 is not a valid length or count"),
        (
            r#"{"type": "enum", "name": "A", "symbols": ["B"]}"#,
            "01",
            "there is no enum symbol -1: the writer's schema has 1",
        ),
        (
            r#"{"type": "array", "items": "int"}"#,
            "01 04 02 00",
            "the block does not have the size that it states",
        ),
    ] {
        let error = from_slice::<Value>(&bytes(datum), &schema(ty)).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidData, message));
    }
}

#[test]
fn a_padded_varint_is_accepted() {
    assert_eq!(from_slice::<i32>(&bytes("82 80 80 80 00"), &schema(r#""int""#)).unwrap(), 1);
    assert_eq!(from_slice::<String>(&bytes("82 00 61"), &schema(r#""string""#)).unwrap(), "a");
}

#[test]
fn a_limit_belongs_to_its_decoder_and_says_how_to_raise_it() {
    let list = record("Node", r#"{"name": "next", "type": ["null", "Node"]}"#);
    let decoder = Decoder::new(&list, &list).unwrap();
    let strict = decoder.clone().with_limits(Limits { max_depth: 2, ..Limits::default() });
    assert!(strict.decode::<Value>(&[2, 0]).is_ok() && decoder.decode::<Value>(&[2, 2, 0]).is_ok());
    assert_eq!(
        strict.decode::<Value>(&[2, 2, 0]).unwrap_err().to_string(),
        "Node.next.next: the value is nested too deeply; to allow more, raise `Limits::max_depth` (at byte 2)"
    );
}

#[test]
fn control_characters_in_names_do_not_reach_a_message() {
    let writer = Schema::parse_lenient(
        r#"{"type": "record", "name": "A", "fields": [{"name": "\u001b[2J", "type": "int"}]}"#,
    )
    .unwrap();
    assert_eq!(from_slice::<Value>(&[], &writer).unwrap_err().path(), r"A.\u{1b}[2J");
}

#[test]
fn a_missing_field_suggests_the_writers_spelling() {
    let writer = record("Order", r#"{"name": "orderId", "type": "int"}"#);
    let reader = record("Order", r#"{"name": "order_id", "type": "int"}"#);
    assert_eq!(
        Decoder::new(&writer, &reader).unwrap_err().to_string(),
        "Order.order_id: the writer has no such field, and the reader has no default \
        (did you mean \"orderId\"?)"
    );
}
