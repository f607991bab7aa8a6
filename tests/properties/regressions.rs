//! What the generated cases and the fuzzers have found, each as the smallest case of its kind.

use avro_serde::{Decoder, Schema, Value};
use pretty_assertions::assert_eq;

use crate::checks::{self, Outcome};
use crate::common::schema;

#[test]
fn a_uuid_on_a_fixed_read_as_one_on_a_string_is_a_string_value() {
    let writer = schema(r#"{"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}"#);
    let reader = schema(r#"{"type": "string", "logicalType": "uuid"}"#);
    let read: Value = Decoder::new(&writer, &reader).unwrap().decode(&[0xab; 16]).unwrap();
    assert_eq!(read, Value::String("abababab-abab-abab-abab-abababababab".into()));
}

#[test]
fn odd_names_print_as_they_were_meant() {
    for name in ["int", "..a", "..a.b", "a.", "", ".", ".."] {
        let reference = if name == "int" { ".int" } else { name };
        let json = format!(
            r#"{{"type": "record", "name": "{name}", "aliases": ["..b", "c."], "fields": [
                {{"name": "next", "type": ["null", "{reference}"]}}
            ]}}"#
        );
        assert_eq!(checks::schema(json.as_bytes()), Outcome::Accepted, "{name}");
        let again = Schema::parse_lenient(&Schema::parse_lenient(&json).unwrap().to_string());
        let root = again.as_ref().unwrap().root();
        let next = root.field("next").unwrap().ty().branches().last().unwrap();
        assert_eq!(next.full_name(), root.full_name());
    }
}

#[cfg(feature = "derive")]
#[test]
fn a_type_that_only_rust_reads_is_checked_also_where_the_data_has_none_of_it() {
    assert_eq!(checks::typed(b"\xfa\xfaR*vision["), Outcome::Accepted);
}

#[cfg(feature = "derive")]
#[test]
fn each_pair_that_only_rust_reads_agrees_with_the_naive_resolver() {
    use Outcome::{Accepted, Refused};

    use crate::generate::Datum::{Array, Branch, Fixed, Map, Null, Number, Prefixed, Record};

    let cents = r#"{"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 2}"#;
    let date = r#"{"type": "int", "logicalType": "date"}"#;
    let symbols = r#"{"type": "enum", "name": "E", "symbols": ["a", "b"]}"#;
    let uuid = r#"{"type": "fixed", "name": "F", "size": 16, "logicalType": "uuid"}"#;
    let ints = r#"{"type": "array", "items": "int"}"#;
    let optional_longs = r#"{"type": "array", "items": ["null", "long"]}"#;
    let totals = r#"{"type": "record", "name": "T", "fields": [{"name": "a", "type": "bytes"}]}"#;
    let numbers = |numbers: &[i64]| Array(numbers.iter().copied().map(Number).collect());
    let some = |number| Branch(1, Number(number).into());
    let cases = [
        ("customer", symbols, Number(1), Accepted),
        ("customer", date, Number(19_800), Accepted),
        ("customer", date, Number(i32::MAX.into()), Refused),
        ("customer", cents, Prefixed(vec![0xfb]), Accepted),
        ("coupon", uuid, Fixed(vec![7; 16]), Accepted),
        ("status", r#""string""#, Prefixed("Paid".into()), Accepted),
        ("status", r#""string""#, Prefixed("Lost".into()), Accepted),
        ("id", cents, Prefixed(vec![100]), Accepted),
        ("id", cents, Prefixed(vec![101]), Refused),
        ("quantity", cents, Prefixed(vec![100, 0, 0, 0, 0]), Refused),
        ("signature", uuid, Fixed(vec![7; 16]), Accepted),
        ("signature", ints, numbers(&[0, 255]), Accepted),
        ("signature", ints, numbers(&[256]), Refused),
        ("digest", r#""string""#, Prefixed("four".into()), Accepted),
        ("digest", r#""bytes""#, Prefixed(vec![1; 5]), Refused),
        ("digest", ints, numbers(&[1, 2, 3, 4]), Accepted),
        ("digest", ints, numbers(&[1, 2, 3, 4, 5]), Refused),
        ("totals", totals, Record(vec![Prefixed(vec![200])]), Accepted),
        ("totals", &totals.replace("bytes", "string"), Record(vec![Prefixed(vec![97])]), Accepted),
        ("totals", &totals.replace(r#""bytes""#, cents), Record(vec![Prefixed(vec![1])]), Accepted),
        ("place", optional_longs, Array(vec![some(1), some(2), Branch(0, Null.into())]), Accepted),
        ("history", r#"{"type": "map", "values": "int"}"#, Map(vec![]), Refused),
    ];
    for (name, ty, content, outcome) in cases {
        assert_eq!(checks::typed_field(name, ty, content), outcome, "{name} {ty}");
    }
}

#[test]
fn a_big_decimal_with_a_negative_scale_comes_back_from_plain_json_with_a_scale_of_zero() {
    let input = [&[0xd5; 6][..], &[0x9d; 9], &[0xd5, 0xd5, 0x41], &[0xd5; 21], b"\n."].concat();
    assert_eq!(checks::text(&input), Outcome::Accepted);
}
