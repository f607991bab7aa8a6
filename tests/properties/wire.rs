//! The fast paths for varints and strings look at whole words, so each is tried at every distance
//! from the ends of its slice, against the plain implementation.

use std::collections::VecDeque;
use std::fmt::Debug;

use avro_serde::{
    Accessor, AvroSchema, ErrorKind, extend_vec, from_slice, take_from_slice, to_vec,
};
use integer_encoding::VarInt;
use pretty_assertions::assert_eq;
use serde::de::DeserializeOwned;

use crate::common::{bytes, record, schema};
use crate::generate::exact;

/// Bytes that would mislead a fast path that looked past its value.
const FILLERS: [u8; 3] = [0, 0x7f, 0xff];

/// Reads the field `wanted` after `lead` bytes, and then `skipped` if there is such a type.
fn after(lead: usize, skipped: &str, wanted: &str) -> Accessor {
    let record = schema(&format!(
        r#"{{"type": "record", "name": "Placed", "fields": [
            {{"name": "lead", "type": {{"type": "fixed", "name": "Lead", "size": {lead}}}}},
            {{"name": "skipped", "type": "{skipped}"}}, {{"name": "wanted", "type": "{wanted}"}}
        ]}}"#
    ));
    Accessor::new(&record, "wanted").unwrap()
}

/// Numbers at both ends of each length of varint, and some between.
fn numbers() -> Vec<i64> {
    let mut random = fastrand::Rng::with_seed(1);
    let near = |shift: u32| {
        [i64::MAX >> shift, (i64::MAX >> shift).wrapping_add(1), random.i64(..) >> shift]
    };
    (0..64).flat_map(near).flat_map(|number| [number, !number]).collect()
}

#[test]
fn varints_are_read_and_skipped_at_every_distance_from_both_ends() {
    for lead in 0..10 {
        let (long, int) = (after(lead, "null", "long"), after(lead, "null", "int"));
        let following = after(lead, "long", "boolean");
        for (number, trail) in numbers().into_iter().flat_map(|n| (0..10).map(move |t| (n, t))) {
            for filler in FILLERS {
                let head = [vec![filler; lead], number.encode_var_vec()].concat();
                let bytes = [&head[..], &vec![filler; trail]].concat();
                assert_eq!(long.get::<i64>(&bytes).ok(), Some(number), "{bytes:02x?}");
                assert_eq!(int.get::<i32>(&bytes).ok(), number.try_into().ok(), "{bytes:02x?}");
                let bytes = [&head[..], &[1], &vec![filler; trail]].concat();
                assert_eq!(following.get::<bool>(&bytes).ok(), Some(true), "{bytes:02x?}");
            }
        }
    }
}

#[test]
fn narrow_integers_take_exactly_the_numbers_that_fit() {
    fn check<T: AvroSchema + DeserializeOwned + TryFrom<i64> + PartialEq + Debug>() {
        let ints = schema(r#"{"type": "array", "items": "int"}"#);
        for number in numbers().into_iter().chain((-66_000..66_000).step_by(61)).chain(-300..300) {
            for trail in [0, 9] {
                let bytes = [vec![2], number.encode_var_vec(), vec![0], vec![0xff; trail]].concat();
                let read = take_from_slice::<VecDeque<T>>(&bytes, &ints).ok();
                let expected = T::try_from(number).ok().map(|number| VecDeque::from([number]));
                assert_eq!(read.map(|(items, _)| items), expected, "{bytes:02x?}");
            }
        }
    }
    check::<i8>();
    check::<u8>();
    check::<i16>();
    check::<u16>();
}

#[test]
fn a_varint_that_is_cut_short_is_an_unexpected_end() {
    for lead in 0..10 {
        let long = after(lead, "null", "long");
        for bytes in numbers().into_iter().map(|n| [vec![0; lead], n.encode_var_vec()].concat()) {
            for length in lead..bytes.len() {
                let error = long.get::<i64>(&exact(&bytes[..length])).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::UnexpectedEnd, "{:02x?}", &bytes[..length]);
            }
        }
    }
}

#[test]
fn padding_is_accepted_up_to_the_longest_varint_and_overflow_is_not() {
    let (long, int) = (schema(r#""long""#), schema(r#""int""#));
    for (length, trail) in (1..12).flat_map(|length| (0..10).map(move |trail| (length, trail))) {
        for last in 0..0x80 {
            let bytes = [vec![0x80; length - 1], vec![last], vec![0; trail]].concat();
            let raw = u128::from(last) << (7 * (length - 1));
            let expected = |bits: usize| {
                let number = (raw >> 1) as i64 ^ -((raw & 1) as i64);
                (length <= bits.div_ceil(7) && raw >> bits == 0).then_some((number, trail))
            };
            let read =
                |schema| take_from_slice::<i64>(&bytes, schema).map(|(n, rest)| (n, rest.len()));
            assert_eq!(
                (read(&long).ok(), read(&int).ok()),
                (expected(64), expected(32)),
                "{bytes:02x?}"
            );
        }
    }
}

#[test]
fn varints_are_written_at_every_distance_from_the_end_of_the_buffer() {
    let (long, int) = (schema(r#""long""#), schema(r#""int""#));
    for (number, room) in numbers().into_iter().flat_map(|n| (0..20).map(move |room| (n, room))) {
        let expected = [vec![0xff; 3], number.encode_var_vec()].concat();
        let buffer = || {
            let mut buffer = Vec::with_capacity(3 + room);
            buffer.extend([0xff; 3]);
            buffer
        };
        let mut written = buffer();
        extend_vec(&mut written, &number, &long).unwrap();
        assert_eq!(written, expected);
        if let Ok(number) = i32::try_from(number) {
            let mut written = buffer();
            extend_vec(&mut written, &number, &int).unwrap();
            assert_eq!(written, expected);
        }
    }
}

#[test]
fn arrays_of_varints_agree_with_single_ones() {
    let longs = schema(r#"{"type": "array", "items": "long"}"#);
    let mut numbers = numbers();
    fastrand::Rng::with_seed(2).shuffle(&mut numbers);
    for items in (1..20).flat_map(|count| numbers.chunks(count)) {
        let count = items.len() as i64;
        let parts = std::iter::once(&count).chain(items).chain(&[0]);
        let bytes = exact(parts.flat_map(|number| number.encode_var_vec()).collect::<Vec<_>>());
        assert_eq!(from_slice::<Vec<i64>>(&bytes, &longs).unwrap(), items);
        assert_eq!(to_vec(items, &longs).unwrap(), bytes);
        let mut written = Vec::with_capacity(bytes.len());
        extend_vec(&mut written, items, &longs).unwrap();
        assert_eq!(written, bytes);
    }
}

#[test]
fn a_long_array_is_read_and_skipped_as_its_items_are_with_a_fault_at_any_place() {
    let array = |items| format!(r#"{{"type": "array", "items": "{items}"}}"#);
    let (longs, ints) = (schema(&array("long")), schema(&array("int")));
    let fields =
        format!(r#"{{"name": "skipped", "type": {longs}}}, {{"name": "end", "type": "int"}}"#);
    let end = Accessor::new(&record("Series", &fields), "end").unwrap();
    let odd = [
        // Only an int refuses the first two.
        ("8080808010", Some(1 << 31)),
        ("808080808000", Some(0)),
        ("ffffffffffffffffff01", Some(i64::MIN)),
        ("ffffffffffffffffff02", None),
        ("8080808080808080808000", None),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (count, widest) in (0..150).step_by(7).flat_map(|count| [(count, 6), (count, 31)]) {
        let mut number = |_| i64::from(random.i32(..) >> (31 - random.u32(..=widest)));
        let numbers: Vec<i64> = (0..count).map(&mut number).collect();
        let encode = |numbers: &[i64]| numbers.iter().flat_map(|n| n.encode_var_vec()).collect();
        for (at, (varint, value)) in (0..=count).flat_map(|at| odd.map(|odd| (at, odd))) {
            let (head, tail) = numbers.split_at(at);
            let header = encode(&[count as i64 + 1]);
            let parts: [Vec<u8>; 5] = [header, encode(head), bytes(varint), encode(tail), vec![0]];
            let (datum, path) = (parts.concat(), format!("[{at}]"));
            let expected = value.map(|value| [head, &[value], tail].concat()).ok_or(path.clone());
            let path_of = |error: avro_serde::Error| error.path().to_owned();
            assert_eq!(from_slice::<Vec<i64>>(&datum, &longs).map_err(path_of), expected);
            assert_eq!(from_slice::<Vec<i32>>(&datum, &ints).map_err(path_of), Err(path));
            let followed = [&datum[..], &[14], &[0; 70]].concat();
            assert_eq!(end.get::<i32>(&followed).ok(), value.map(|_| 7), "{datum:02x?}");
        }
        let narrow: Vec<i32> = numbers.iter().map(|&number| number as i32).collect();
        assert_eq!(
            from_slice::<Vec<i32>>(&exact(to_vec(&numbers, &longs).unwrap()), &ints).unwrap(),
            narrow
        );
    }
}

/// ASCII of each length, alone and with something else at each place in it.
fn texts() -> Vec<Vec<u8>> {
    let odd: [&[u8]; 5] = ["é".as_bytes(), "🦀".as_bytes(), b"\x80", b"\xe2\x82", b"\xed\xa0\x80"];
    let mut texts = Vec::new();
    for length in (0..36).chain([47, 48, 49, 63, 64, 65, 130]) {
        let ascii: Vec<u8> = (b'a'..=b'z').cycle().take(length).collect();
        for at in 0..length {
            // One stray byte goes everywhere. The others take turns.
            for odd in [odd[2], odd[(at + length) % odd.len()]] {
                texts.push([&ascii[..at], odd, &ascii[at + 1..]].concat());
            }
        }
        texts.push(ascii);
    }
    texts
}

#[test]
fn strings_agree_with_the_standard_library_at_every_distance_from_both_ends() {
    let (texts, mut bytes) = (texts(), Vec::new());
    for lead in 0..9 {
        let string = after(lead, "null", "string");
        for text in &texts {
            for filler in [b'x', 0xff] {
                bytes.clear();
                bytes.resize(lead, filler);
                bytes.extend((text.len() as i64).encode_var_vec().iter().chain(text));
                let end = bytes.len();
                bytes.resize(end + 34, filler);
                // The widest look ahead is 33 bytes from the start of the string.
                for trail in 0..=34usize.saturating_sub(text.len()).max(9) {
                    let input = exact(&bytes[..end + trail]);
                    let read = string.get::<&str>(&input);
                    assert_eq!(read.ok(), str::from_utf8(text).ok(), "{bytes:02x?} {trail}");
                }
                assert!(string.get::<&str>(&exact(&bytes[..end - 1])).is_err());
            }
        }
    }
}

#[test]
fn strings_are_written_at_every_distance_from_the_end_of_the_buffer() {
    let string = schema(r#""string""#);
    for length in 0..140 {
        let text: String = ('a'..='z').cycle().take(length).collect();
        let expected = [&(length as i64).encode_var_vec(), text.as_bytes()].concat();
        for room in 0..length + 40 {
            let mut written = Vec::with_capacity(room);
            extend_vec(&mut written, &text, &string).unwrap();
            assert_eq!(written, expected);
        }
    }
}
