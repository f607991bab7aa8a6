//! Assumptions about `Deserialize`.

use std::any::type_name;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::time::{Duration, SystemTime};

use pretty_assertions::assert_eq;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::{Deserialize, Deserializer};

use crate::recording_deserializer::Recorder;

#[derive(Deserialize, Debug, Default, PartialEq)]
#[serde(rename = "Renamed")]
struct Row {
    #[serde(alias = "old")]
    z: i64,
    #[serde(skip)]
    cache: u8,
    #[serde(rename = "b", default = "never_called")]
    y: i32,
    #[serde(skip_serializing)]
    a: u8,
}

fn never_called() -> i32 {
    panic!("the default of a field that is present was made")
}

#[derive(Deserialize, Debug, PartialEq)]
enum Colour {
    #[serde(alias = "Crimson")]
    Red,
    #[serde(skip)]
    _Hidden,
    Blue,
    #[serde(other)]
    Other,
}

/// The part of a visitor's path from the derive's anonymous constant on.
fn derived_path(recorder: &Recorder) -> &'static str {
    let path = recorder.visitors[0].0;
    path.split_once("::_::").unwrap_or_else(|| panic!("{path} is in no anonymous constant")).1
}

/// `specialize::read::positions` tells the derive's visitors from all others by this.
#[test]
fn a_derived_visitor_is_named_visitor_within_an_impl_in_an_anonymous_constant() {
    let (row, colour) = (Recorder::read::<Row>(&[]).1, Recorder::read::<Colour>(&[0]).1);
    for (recorder, value) in [(row, type_name::<Row>()), (colour, type_name::<Colour>())] {
        let path = derived_path(&recorder);
        assert!(path.starts_with("<impl serde"), "{path}");
        assert!(path.contains(&format!(" for {value}>::deserialize::__Visitor")), "{path}");
        assert_eq!(recorder.visitors[0].1, value);
    }
}

/// `specialize::read::positions` must not take such a visitor for that of the type's own impl.
#[test]
fn a_remote_derive_is_not_an_impl_for_the_type() {
    #[derive(Deserialize)]
    #[serde(remote = "std::ops::Range<u8>")]
    struct Remote {
        start: u8,
        end: u8,
    }
    let mut recorder = Recorder::default();
    assert_eq!(Remote::deserialize(&mut recorder).unwrap(), 1..2);
    assert!(!recorder.visitors[0].0.contains(" for "), "{:?}", recorder.visitors);
}

/// `specialize::read::type_check` runs only impls whose visitor makes the type itself, so it never
/// calls a user's conversion or adapter.
#[test]
fn a_conversion_or_an_adapter_shows_in_the_types() {
    #[derive(Deserialize)]
    #[serde(from = "Row")]
    struct Converted;
    impl From<Row> for Converted {
        fn from(_: Row) -> Self {
            Self
        }
    }
    assert_eq!(Recorder::read::<Converted>(&[]).1.visitors[0].1, type_name::<Row>());

    #[derive(Deserialize)]
    struct Adapted {
        #[serde(deserialize_with = "i64::deserialize")]
        number: i64,
    }
    let (adapted, recorder) = Recorder::read::<Adapted>(&[]);
    assert_eq!(adapted.number, 1);
    assert_ne!(recorder.seeds, [type_name::<PhantomData<i64>>()]);
}

/// `specialize::read::positions` compares these with what `#[derive(AvroSchema)]` recorded.
#[test]
fn the_derive_passes_its_name_and_each_unskipped_member_with_its_sorted_aliases() {
    assert_eq!(Recorder::read::<Row>(&[]).1.calls[0], "struct Renamed old,z,b,a");
    assert_eq!(Recorder::read::<Colour>(&[0]).1.calls, ["enum Colour Crimson,Red,Blue,Other"]);
}

/// `de::structs` and `specialize::read::small_values` never report the end of the fields, and skip
/// none. `specialize::read::type_check` relies on no default being made.
#[test]
fn a_derived_struct_takes_each_unskipped_field_of_a_sequence_in_order_and_no_more() {
    let (row, recorder) = Recorder::read::<Row>(&[]);
    assert_eq!(row, Row { z: 1, cache: 0, y: 2, a: 3 });
    assert_eq!(recorder.calls[1..], ["i64", "i32", "u8"]);
}

/// `de::key::position` and `de::maps` pass these numbers.
#[test]
fn positions_count_fields_and_variants_but_no_alias_and_nothing_skipped() {
    assert_eq!(Recorder::read::<Row>(&[2, 0, 1]).0, Row { a: 1, z: 2, y: 3, cache: 0 });
    let colours = [0, 1, 2].map(|position| Recorder::read::<Colour>(&[position]).0);
    assert_eq!(colours, [Colour::Red, Colour::Blue, Colour::Other]);
}

/// `specialize::read::primitives` recognises the seed, and `wire::cast` copies it.
#[test]
fn a_field_or_an_item_is_asked_for_with_a_phantom_data_of_its_type() {
    let (long, int) = (type_name::<PhantomData<i64>>(), type_name::<PhantomData<i32>>());
    assert_eq!(Recorder::read::<Row>(&[]).1.seeds[..2], [long, int]);
    assert_eq!(Recorder::read::<Row>(&[0, 1, 2]).1.seeds[..2], [long, int]);
    assert_eq!(Recorder::read::<(i64, i32)>(&[]).1.seeds, [long, int]);
    assert_eq!(Recorder::read::<Vec<i64>>(&[]).1.seeds, [long; 3]);
}

/// `de::in_place` recognises this visitor, and relies on it to leave nothing of the old value.
#[cfg(feature = "in_place")]
#[test]
fn the_in_place_visitor_has_its_own_path_and_resets_a_skipped_field_from_a_sequence() {
    let (mut row, mut recorder) = (Row { cache: 9, ..Row::default() }, Recorder::default());
    Row::deserialize_in_place(&mut recorder, &mut row).unwrap();
    assert_eq!(row, Row { z: 1, cache: 0, y: 2, a: 3 });
    let path = derived_path(&recorder);
    assert!(path.contains(">::deserialize_in_place::__Visitor"), "{path}");

    Row::deserialize_in_place(&mut Recorder::with_positions(&[2, 0, 1]), &mut row).unwrap();
    assert_eq!(row, Row { a: 1, z: 2, y: 3, cache: 0 });
}

/// `specialize::read::primitives` makes these values without their impls.
#[test]
fn a_primitive_or_its_option_asks_for_its_own_type_and_keeps_the_value() {
    #[track_caller]
    fn check<T: Deserialize<'static> + PartialEq + Debug>(call: &str, expected: T) {
        let (value, recorder) = Recorder::read::<T>(&[]);
        assert_eq!((&value, recorder.calls.join(" ")), (&expected, call.to_owned()));
        let (value, recorder) = Recorder::read::<Option<T>>(&[]);
        assert_eq!((value, recorder.calls.join(" ")), (Some(expected), format!("option {call}")));
    }
    macro_rules! numbers {
        ($($type:ident)*) => { $(check(stringify!($type), 1 as $type);)* };
    }
    numbers!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
    check("bool", true);
    check("str", " Text ");
    check("string", " Text ".to_owned());
}

/// `specialize::read::small_values` gives these as many items as they ask for, and tells an array
/// from a tuple by the name of the visitor's `Value`.
#[test]
fn a_tuple_or_an_array_states_its_length_and_takes_exactly_that_many() {
    let (tuple, recorder) = Recorder::read::<(u8, i64)>(&[]);
    assert_eq!((tuple, recorder.calls.join(" ")), ((1, 2), "tuple 2 u8 i64".to_owned()));
    assert_eq!(recorder.visitors[0].1, "(u8, i64)");
    let (array, recorder) = Recorder::read::<[u8; 2]>(&[]);
    assert_eq!((array, recorder.calls.join(" ")), ([1, 2], "tuple 2 u8 u8".to_owned()));
    assert_eq!(recorder.visitors[0].1, "[u8; 2]");
}

/// `specialize::read::type_check` and `specialize::read::vectors` match these names.
#[test]
fn options_and_the_visitor_of_arrays_have_their_known_paths() {
    assert_eq!(type_name::<Option<u8>>(), "core::option::Option<u8>");
    let visitor = Recorder::read::<[u8; 16]>(&[]).1.visitors[0].0;
    assert!(visitor.starts_with("serde_core::de::impls::ArrayVisitor<"), "{visitor}");
}

/// `specialize::read::vectors` finds the visitor from the impl's first call, and builds its result.
#[test]
fn a_vec_passes_its_own_visitor_at_once_and_collects_its_items_in_order() {
    let (items, recorder) = Recorder::read::<Vec<u8>>(&[]);
    assert_eq!((items, recorder.calls.join(" ")), (vec![1, 2], "seq u8 u8".to_owned()));
    assert_eq!(recorder.visitors[0].1, type_name::<Vec<u8>>());
    let none = SeqDeserializer::<_, Error>::new(std::iter::empty::<u8>());
    assert_eq!(Vec::<u8>::deserialize(none), Ok(Vec::new()));
}

/// `de::rust_type` recognises the buffer by its path. Ops for buffered values rely on the rest.
#[test]
fn the_buffer_of_flatten_and_tags_has_its_known_path_takes_no_hint_and_is_human_readable() {
    struct IsHumanReadable(bool);
    impl<'de> Deserialize<'de> for IsHumanReadable {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(deserializer.is_human_readable()))
        }
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Only(IsHumanReadable),
    }
    let (Untagged::Only(answer), recorder) = Recorder::read(&[]);
    assert_eq!((answer.0, recorder.calls), (true, vec!["any".to_owned()]));
    let buffer = recorder.visitors[0].1;
    assert!(buffer.starts_with("serde") && buffer.contains("::content::"), "{buffer}");
}

/// `de::structs` and `de::maps` give a timestamp in this form.
#[test]
fn a_system_time_is_a_struct_of_seconds_and_nanoseconds() {
    let expected = SystemTime::UNIX_EPOCH + Duration::new(1, 2);
    let (time, recorder) = Recorder::read::<SystemTime>(&[]);
    assert_eq!(time, expected);
    assert_eq!(recorder.calls[0], "struct SystemTime secs_since_epoch,nanos_since_epoch");
    let parts = [("secs_since_epoch", 1_i64), ("nanos_since_epoch", 2)];
    let parts = MapDeserializer::<_, Error>::new(parts.into_iter());
    assert_eq!(SystemTime::deserialize(parts), Ok(expected));
}
