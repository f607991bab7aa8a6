//! Lengths and counts that the input does not pay for.

use std::collections::HashMap;

use avro_serde::ErrorKind::{InvalidData, Limit, UnexpectedEnd};
use avro_serde::{Decoder, Value, compatibility, from_slice};
use pretty_assertions::assert_eq;

use crate::common::schema;
use crate::confine::confined;
use crate::text::{array, doubling, field, list, map, record};
use crate::ways::{all_accept, all_refuse, varints};

const HUGE: [i64; 3] = [1 << 40, 1 << 60, i64::MAX];

#[test]
fn huge_lengths_and_counts_are_refused() {
    confined(|| {
        let items = ["\"int\"", "\"double\"", "\"string\"", "[\"null\",\"long\"]"];
        let collections = items.iter().flat_map(|items| [array(items), map(items)]);
        for json in collections.chain([map("\"null\"")]) {
            for count in HUGE {
                all_refuse(&json, &varints(&[count, 0, 0, 0]), UnexpectedEnd);
                all_refuse(&json, &varints(&[-count, count, 0, 0]), UnexpectedEnd);
                all_refuse(&json, &varints(&[-count, 1, 0, 0]), UnexpectedEnd);
            }
            all_refuse(&json, &varints(&[i64::MIN, 1, 0, 0]), InvalidData);
            all_refuse(&json, &varints(&[-1, -1, 0, 0]), InvalidData);
        }
        for json in ["\"string\"", "\"bytes\""] {
            HUGE.into_iter().for_each(|n| all_refuse(json, &varints(&[n, 0]), UnexpectedEnd));
            all_refuse(json, &varints(&[i64::MIN, 0]), InvalidData);
        }
    });
}

#[test]
fn typed_collections_reserve_nothing_for_a_huge_count() {
    confined(|| {
        for bytes in HUGE.map(|count| varints(&[count, 0, 0, 0])) {
            let errors = [
                from_slice::<Vec<i64>>(&bytes, &schema(&array("\"long\""))).err(),
                from_slice::<Vec<f64>>(&bytes, &schema(&array("\"double\""))).err(),
                from_slice::<Vec<String>>(&bytes, &schema(&array("\"string\""))).err(),
                from_slice::<HashMap<String, i32>>(&bytes, &schema(&map("\"int\""))).err(),
                from_slice::<Vec<u8>>(&bytes, &schema("\"bytes\"")).err(),
                from_slice::<String>(&bytes, &schema("\"string\"")).err(),
            ];
            assert_eq!(errors.map(|error| error.unwrap().kind()), [UnexpectedEnd; 6]);
        }
    });
}

#[test]
fn a_block_that_lies_about_its_size_is_not_read_and_cannot_be_skipped_past_the_input() {
    confined(|| {
        let ints = array("\"int\"");
        for size in [1, 3] {
            let read = from_slice::<Vec<i32>>(&varints(&[-2, size, 5, 6, 0]), &schema(&ints));
            assert_eq!(read.unwrap_err().kind(), InvalidData);
        }
        for (way, outcome) in crate::ways::all(&ints, &varints(&[-2, 1 << 60, 5, 6, 0])) {
            assert!(outcome.is_err(), "{way}");
        }
    });
}

fn empty_types() -> [String; 3] {
    let fixed = r#"{"type":"fixed","name":"Nothing","size":0}"#;
    ["\"null\"".into(), fixed.into(), record("Empty", "")]
}

#[test]
fn too_many_empty_values_in_one_block_are_refused() {
    confined(|| {
        for json in empty_types().map(|items| array(&items)) {
            all_accept(&json, &varints(&[10_000, 0]));
            for count in [(1 << 20) + 1, 500_000_000, 1 << 60] {
                all_refuse(&json, &varints(&[count, 0]), Limit);
                all_refuse(&json, &varints(&[-count, 0, 0]), Limit);
            }
        }
        let read = from_slice::<Vec<()>>(&varints(&[500_000_000, 0]), &schema(&array("\"null\"")));
        assert!(read.unwrap_err().to_string().contains("`Limits::max_empty_values`"));
    });
}

#[test]
fn empty_values_spread_over_many_blocks_are_refused() {
    confined(|| all_refuse(&array("\"null\""), &varints(&[63; 100_000]), Limit));
}

#[test]
fn empty_values_spread_over_many_arrays_are_refused() {
    confined(|| {
        let inner = varints(&[100_000, 0]).repeat(10_000);
        all_refuse(
            &array(&array("\"null\"")),
            &[varints(&[10_000]), inner, vec![0]].concat(),
            Limit,
        );
    });
}

#[test]
fn empty_fields_beyond_what_the_bytes_pay_for_are_refused() {
    confined(|| {
        let nulls = list(1_000, |index| field(&format!("n{index}"), "\"null\""));
        let wide = record("Wide", &format!("{nulls},{}", field("paid", "\"int\"")));
        all_refuse(&array(&wide), &[varints(&[100_000]), vec![0; 100_001]].concat(), Limit);
    });
}

#[test]
fn one_byte_does_not_pay_for_empty_fields_at_every_level() {
    confined(|| {
        let nulls = list(32, |index| field(&format!("n{index}"), "\"null\""));
        let nested = (0..200).fold("\"int\"".to_owned(), |inner, level| {
            record(&format!("L{level}"), &format!("{nulls},{}", field("inner", &inner)))
        });
        let datum = [varints(&[100_000]), vec![0; 100_001]].concat();
        assert_eq!(
            from_slice::<Value>(&datum, &schema(&array(&nested))).unwrap_err().kind(),
            Limit
        );
    });
}

#[test]
fn records_that_double_at_each_of_60_levels_are_refused() {
    confined(|| {
        all_refuse(&doubling(60, "", ""), &[], Limit);
        all_refuse(&doubling(60, &field("x", "\"int\""), ""), &[0; 1000], UnexpectedEnd);
    });
}

#[test]
fn records_that_double_are_compiled_and_reported_once() {
    confined(|| {
        let [ints, longs] =
            ["\"int\"", "\"long\""].map(|ty| schema(&doubling(60, &field("x", ty), "")));
        assert!(compatibility(&ints, &longs).is_compatible());
        assert_eq!(compatibility(&longs, &ints).problems().len(), 1);
        assert!(Decoder::new(&ints, &longs).unwrap().program().to_string().len() < 100_000);
        assert!(ints.project([["left"; 60].join(".")]).is_ok());
    });
}

#[test]
fn a_huge_fixed_size_is_not_trusted() {
    confined(|| {
        let fixed = |size: i64| format!(r#"{{"type":"fixed","name":"Huge","size":{size}}}"#);
        assert!(HUGE.iter().all(|&size| avro_serde::Schema::parse_lenient(&fixed(size)).is_err()));
        let largest = fixed(i32::MAX.into());
        all_refuse(&largest, &[0; 100], UnexpectedEnd);
        all_refuse(&array(&largest), &[6; 100], UnexpectedEnd);
        let decoder = Decoder::new(&schema(&largest), &schema(&largest)).unwrap();
        assert_eq!(decoder.decode::<Vec<u8>>(&[0; 100]).unwrap_err().kind(), UnexpectedEnd);
    });
}

fn decimal(scale: i32) -> String {
    let precision = i32::MAX;
    format!(r#"{{"type":"bytes","logicalType":"decimal","precision":{precision},"scale":{scale}}}"#)
}

#[test]
fn a_huge_decimal_scale_is_never_spelled_out() {
    confined(|| {
        let (tiny, whole) = (schema(&decimal(i32::MAX)), schema(&decimal(0)));
        all_accept(&decimal(i32::MAX), &[2, 7]);
        assert_eq!(from_slice::<Value>(&[2, 7], &tiny).unwrap().to_string(), r#""7e-2147483647""#);
        for (writer, reader) in [(&tiny, &whole), (&whole, &tiny)] {
            let decoder = Decoder::new(writer, reader).unwrap();
            assert_eq!(decoder.decode::<Value>(&[2, 7]).unwrap_err().kind(), Limit);
        }
        let big = r#"{"type":"bytes","logicalType":"big-decimal"}"#;
        for scale in [i32::MIN, i32::MAX] {
            let datum = [&[14, 2, 7][..], &varints(&[scale.into()])].concat();
            all_accept(big, &datum);
            assert_eq!(from_slice::<i128>(&datum, &schema(big)).unwrap_err().kind(), Limit);
        }
    });
}

#[test]
fn a_decimal_of_millions_of_digits_is_not_converted() {
    confined(|| {
        let datum = [varints(&[4_000_000]), vec![0x55; 4_000_000]].concat();
        let schema = schema(&decimal(2));
        let value = from_slice::<Value>(&datum, &schema).unwrap();
        assert_eq!(value.logical_text(), None);
        assert!(avro_serde::to_vec(&value, &schema).is_ok_and(|bytes| bytes == datum));
        assert_eq!(from_slice::<i128>(&datum, &schema).unwrap_err().kind(), Limit);
    });
}

#[test]
fn a_small_decimal_is_not_padded_to_a_huge_fixed() {
    confined(|| {
        let huge = schema(
            r#"{"type":"fixed","name":"Huge","size":2147483647,"logicalType":"decimal","precision":9}"#,
        );
        assert_eq!(avro_serde::to_vec(&1_i128, &huge).unwrap_err().kind(), Limit);
        let decoder = Decoder::new(&schema(&decimal(0)), &huge).unwrap();
        assert_eq!(decoder.decode::<Value>(&[2, 7]).unwrap_err().kind(), Limit);
    });
}
