//! The sort order of encoded datums.

use std::cmp::Ordering;

use avro_serde::json::Format::Avro;
use avro_serde::{Comparator, ErrorKind, Limits, Schema, compare};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};
use crate::parse;

/// Checks each pair of `values`, which are in Avro's JSON encoding and in ascending order.
#[track_caller]
fn ascend(schema: &Schema, values: &[&str]) {
    let datums = || values.iter().map(|json| parse(schema, Avro, json).unwrap()).enumerate();
    for (i, a) in datums() {
        for (j, b) in datums() {
            assert_eq!(
                compare(&a, &b, schema).unwrap(),
                i.cmp(&j),
                "{} and {}",
                values[i],
                values[j]
            );
        }
    }
}

#[test]
fn numbers_sort_by_value() {
    ascend(&schema(r#""boolean""#), &["false", "true"]);
    ascend(&schema(r#""int""#), &["-65", "-1", "0", "1", "64"]);
    ascend(&schema(r#""long""#), &["-9223372036854775808", "-1", "9223372036854775807"]);
    let reals = [r#""-Infinity""#, "-1", "-0.0", "0", "0.5", r#""Infinity""#, r#""NaN""#];
    ascend(&schema(r#""float""#), &reals);
    ascend(&schema(r#""double""#), &reals);
}

#[test]
fn all_nans_are_equal() {
    let order = compare(&bytes("0100c0ff"), &bytes("0000c07f"), &schema(r#""float""#));
    assert_eq!(order.unwrap(), Ordering::Equal);
}

#[test]
fn text_and_bytes_sort_by_unsigned_bytes_and_not_by_length() {
    ascend(
        &schema(r#""string""#),
        &[r#""""#, r#""ab""#, r#""b""#, r#""é""#, r#""\uffff""#, r#""🙂""#],
    );
    ascend(&schema(r#""bytes""#), &[r#""\u007f""#, r#""\u007fa""#, r#""\u0080""#]);
    ascend(&schema(r#"{"type": "fixed", "name": "F", "size": 1}"#), &[r#""a""#, r#""ÿ""#]);
}

#[test]
fn bytes_can_be_taken_as_signed() {
    let comparator = Comparator::new(&schema(r#""bytes""#)).unwrap().with_signed_bytes(true);
    assert_eq!(comparator.compare(&[2, 0x80], &[2, 0x7f]).unwrap(), Ordering::Less);
}

#[test]
fn enums_and_unions_sort_by_position() {
    ascend(
        &schema(r#"{"type": "enum", "name": "E", "symbols": ["Z", "A"]}"#),
        &[r#""Z""#, r#""A""#],
    );
    let values = [r#"{"int": 1}"#, r#"{"int": 9}"#, "null", r#"{"long": 0}"#];
    ascend(&schema(r#"["int", "null", "long"]"#), &values);
}

#[test]
fn arrays_sort_by_their_items_however_they_are_cut_into_blocks() {
    let ints = schema(r#"{"type": "array", "items": "int"}"#);
    ascend(&ints, &["[]", "[1]", "[1, 0]", "[2]"]);
    let order = compare(&bytes("03 04 02 04 02 06 00"), &bytes("02 02 04 04 06 00"), &ints);
    assert_eq!(order.unwrap(), Ordering::Equal);
}

#[test]
fn a_block_must_have_the_size_that_it_states() {
    let (ints, datum) = (schema(r#"{"type": "array", "items": "int"}"#), bytes("03 06 02 04 00"));
    assert_eq!(compare(&datum, &datum, &ints).unwrap_err().kind(), ErrorKind::InvalidData);
}

fn scores() -> Schema {
    record(
        "Score",
        r#"{"name": "tags", "type": {"type": "map", "values": "int"}, "order": "ignore", "default": {}},
           {"name": "points", "type": "int", "order": "descending"},
           {"name": "won", "type": "boolean", "default": false}"#,
    )
}

#[test]
fn fields_are_compared_in_turn_by_their_order() {
    let values =
        [r#"{"points": 2, "tags": {"z": 1}}"#, r#"{"points": 1}"#, r#"{"points": 1, "won": true}"#];
    ascend(&scores(), &values);
}

#[test]
fn a_map_that_is_not_ignored_is_refused_before_any_data() {
    let tagged =
        record("Post", r#"{"name": "tags", "type": ["null", {"type": "map", "values": "int"}]}"#);
    let error = Comparator::new(&tagged).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Schema, "Post.tags"));
    assert_eq!(compare(&[0], &[0], &tagged).unwrap_err().kind(), ErrorKind::Schema);
}

#[test]
fn bad_datums_are_refused_with_their_path() {
    let failure = |a, b| {
        let error = compare(&bytes(a), &bytes(b), &scores()).unwrap_err();
        (error.kind(), error.path().to_owned())
    };
    assert_eq!(failure("00 02 00", "00 02 07"), (ErrorKind::InvalidData, "Score.won".into()));
    assert_eq!(failure("00", "00 02 00"), (ErrorKind::UnexpectedEnd, "Score.points".into()));
    assert_eq!(failure("00 02 00", "00 02 00 00"), (ErrorKind::TrailingBytes, "Score".into()));
}

#[test]
fn sorting_is_stable_and_moves_nothing_if_a_datum_is_bad() {
    let comparator = Comparator::new(&scores()).unwrap();
    let [tagged, bare, best, bad] =
        ["02 00 00 00 02 00", "00 02 00", "00 04 00", "00 06 07"].map(bytes);
    let mut datums = [&tagged, &bare, &best, &bad];
    assert_eq!(comparator.sort(&mut datums).unwrap_err().path(), "[3].won");
    assert_eq!(datums, [&tagged, &bare, &best, &bad]);
    comparator.sort(&mut datums[..3]).unwrap();
    assert_eq!(datums[..3], [&best, &tagged, &bare]);
}

#[test]
fn a_comparator_has_its_own_limits() {
    let limits = Limits { max_empty_values: 2, ..Limits::default() };
    let nulls = Comparator::new(&schema(r#"{"type": "array", "items": "null"}"#)).unwrap();
    let nulls = nulls.with_limits(limits);
    assert_eq!(nulls.compare(&[4, 0], &[2, 0]).unwrap(), Ordering::Greater);
    assert_eq!(nulls.compare(&[6, 0], &[2, 0]).unwrap_err().kind(), ErrorKind::Limit);
}
