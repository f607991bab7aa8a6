//! Raw numbers under another unit, and values under another kind of type.

use std::collections::BTreeMap;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;

types! {
    #[avro(logical = "timestamp-millis")]
    struct Millis(i64);
    #[avro(logical = "timestamp-nanos")]
    struct Nanos(i64);
    #[avro(logical = "time-millis")]
    struct Clock(i32);
}

#[test]
fn a_coarser_unit_floors_also_before_1970() {
    let micros = || logical("timestamp-micros");
    assert_eq!(read::<Millis>(micros(), &long(1_999)).unwrap(), Millis(1));
    assert_eq!(read::<Millis>(micros(), &long(-1)).unwrap(), Millis(-1));
    assert_eq!(write(&Nanos(-1_001), micros()).unwrap(), long(-2));
    assert_eq!(read::<Clock>(logical("time-micros"), &long(2_500)).unwrap(), Clock(2));
}

#[test]
fn a_finer_unit_multiplies_or_overflows() {
    assert_eq!(read::<Nanos>(logical("timestamp-millis"), &long(-2)).unwrap(), Nanos(-2_000_000));
    assert_eq!(write(&Millis(-2), logical("timestamp-micros")).unwrap(), long(-2_000));
    assert_eq!(
        write(&Clock(2), json!(["null", "string", logical("time-micros")])).unwrap(),
        b"\x04\xa0\x1f"
    );
    fails(read::<Nanos>(logical("timestamp-millis"), &long(i64::MAX)), "out of range");
    fails(write(&Millis(i64::MIN), logical("timestamp-micros")), "out of range");
}

#[test]
fn an_annotation_on_one_side_leaves_the_number_alone() {
    assert_eq!(read::<i64>(logical("timestamp-micros"), &[2]).unwrap(), 1);
    assert_eq!(write(&1i64, logical("timestamp-micros")).unwrap(), [2]);
    assert_eq!(read::<Millis>("int", &[2]).unwrap(), Millis(1));
    assert_eq!(write(&Millis(1), "long").unwrap(), [2]);
}

#[test]
fn units_are_kept_between_a_map_and_an_array_of_pairs() {
    types! {
        #[avro(logical = "map")]
        struct Pairs(BTreeMap<i32, Millis>);
    }
    let (table, micros) = (BTreeMap::from([(7, Millis(1))]), logical("timestamp-micros"));
    let pairs =
        merged([array(record!("Pair", key: "int", value: micros)), json!({"logicalType": "map"})]);
    assert_eq!(write(&table, pairs.clone()).unwrap(), b"\x02\x0e\xd0\x0f\0");
    assert_eq!(read::<BTreeMap<i32, Millis>>(pairs, b"\x02\x0e\xd0\x0f\0").unwrap(), table);
    assert_eq!(write(&Pairs(table), map(micros)).unwrap(), b"\x02\x027\xd0\x0f\0");
}

#[test]
fn a_value_changes_its_form_only_where_no_meaning_is_lost() {
    assert_eq!(write(&(1, 2), array("long")).unwrap(), [4, 2, 4, 0]);
    fails(
        write(&(Millis(1), Millis(2)), array(logical("timestamp-micros"))),
        "the schema needs array",
    );
    fails(write(&(1970, 2), logical("date")), "the schema needs date");
    fails(write(&vec![104, 105], "string"), "the schema needs string");
}

#[test]
fn an_integer_is_not_rounded_into_a_float_beside_a_long() {
    assert_eq!(
        write(&16_777_217i32, json!(["float", "long"])).unwrap(),
        [&[2][..], &long(16_777_217)].concat()
    );
    assert_eq!(
        write(&Some(1i32), json!(["string", "null", "float"])).unwrap(),
        b"\x04\0\0\x80\x3f"
    );
}
