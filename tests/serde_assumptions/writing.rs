//! Assumptions about `Serialize`.

use std::time::{Duration, SystemTime};

use pretty_assertions::assert_eq;
use serde::{Serialize, Serializer};

use crate::recording_serializer::calls;

/// `specialize::write::PrimitiveField` and `specialize::write::text` write these without their impls.
#[test]
fn a_primitive_its_option_or_a_reference_to_it_passes_its_value_unchanged() {
    #[track_caller]
    fn check<T: Serialize>(value: T, expected: &str) {
        assert_eq!([calls(&value), calls(&&value)], [expected; 2]);
        assert_eq!(calls(&Some(value)), format!("some {expected}"));
        assert_eq!(calls(&None::<T>), "none");
    }
    macro_rules! numbers {
        ($($type:ident)*) => { $(check($type::MAX, &format!("{} {:?}", stringify!($type), $type::MAX));)* };
    }
    numbers!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
    check(true, "bool true");
    check(" Text ", r#"str " Text ""#);
    check(" Text ".to_owned(), r#"str " Text ""#);
}

/// `ser::compound` expects this order, and `specialize::write::PrimitiveField` sees these types.
#[test]
fn a_derived_struct_passes_each_field_as_its_own_type_in_order() {
    #[derive(Serialize)]
    struct Row {
        z: i64,
        #[serde(skip)]
        _cache: u8,
        #[serde(skip_serializing_if = "Option::is_none")]
        absent: Option<u8>,
        #[serde(rename = "b")]
        a: &'static str,
    }
    assert_eq!(
        calls(&Row { z: 1, _cache: 2, absent: None, a: "x" }),
        r#"struct Row 2, z: i64 = i64 1, skip absent, b: &str = str "x""#
    );
}

/// Otherwise `specialize::write::PrimitiveField` would write the field without its adapter.
#[test]
fn a_field_with_an_adapter_is_not_passed_as_its_own_type() {
    fn doubled<S: Serializer>(number: &i64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(2 * number)
    }
    #[derive(Serialize)]
    struct Adapted {
        #[serde(serialize_with = "doubled")]
        number: i64,
    }
    let calls = calls(&Adapted { number: 4 });
    assert!(calls.ends_with(" = i64 8") && !calls.contains("number: i64 "), "{calls}");
}

/// `specialize::write::sequence` and `specialize::write::value` write these in bulk.
#[test]
fn a_vec_or_a_slice_is_one_call_with_references_to_its_items_and_their_count() {
    assert_eq!(calls(&vec![1_u8, 2]), "(2, Some(2)) of &u8, u8 1, u8 2");
    assert_eq!(calls(&[1_i64, 2][..]), "(2, Some(2)) of &i64, i64 1, i64 2");
}

/// `specialize::write::value` copies the array to a `fixed`.
#[test]
fn an_array_of_bytes_is_a_tuple_of_them() {
    assert_eq!(calls(&[1_u8, 2]), "tuple 2, u8 1, u8 2");
}

/// `ser::fields` and `ser::union` recognise it by these names.
#[test]
fn a_system_time_is_a_struct_of_seconds_and_nanoseconds() {
    assert_eq!(
        calls(&(SystemTime::UNIX_EPOCH + Duration::new(1, 2))),
        "struct SystemTime 2, secs_since_epoch: u64 = u64 1, nanos_since_epoch: u32 = u32 2"
    );
}
