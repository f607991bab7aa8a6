//! Java 1.12.1 compares the bytes of strings, `bytes` and `fixed` as signed, against the
//! specification, and the expected answers are Java's.

use std::num::NonZero;

use avro_serde::schema::{Type, TypeKind};
use avro_serde::{Comparator, compare};
use integer_encoding::VarInt;

use crate::cases::{check_all, same};

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn datums_sort_as_in_java_with_signed_bytes() {
    check_all("sort-order.jsonl", |case| {
        let comparator = Comparator::new(&case.schema("schema"))?.with_signed_bytes(true);
        let (a, b) = (case.bytes("a").unwrap(), case.bytes("b").unwrap());
        let expected = case.get::<i8>("order").unwrap().cmp(&0);
        same(comparator.compare(&a, &b)?, expected)?;
        same(comparator.compare(&b, &a)?, expected.reverse())
    });
}

/// Signed bytes are in the order of the unsigned ones that have the other top bit.
#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn the_default_order_differs_from_java_only_in_the_sign_of_bytes() {
    check_all("sort-order.jsonl", |case| {
        let schema = case.schema("schema");
        let [a, b] = ["a", "b"].map(|key| {
            let mut datum = case.bytes(key).unwrap();
            flip_top_bits(schema.root(), &mut &mut datum[..]);
            datum
        });
        same(compare(&a, &b, &schema)?, case.get::<i8>("order").unwrap().cmp(&0))
    });
}

/// Passes over one value, and flips the top bit of each byte of its strings, `bytes` and `fixed`.
fn flip_top_bits(ty: Type<'_>, rest: &mut &mut [u8]) {
    let flip = |rest: &mut &mut [u8], length: usize| {
        rest.split_off_mut(..length).unwrap().iter_mut().for_each(|byte| *byte ^= 0x80);
    };
    match ty.kind() {
        TypeKind::Null => {}
        TypeKind::Boolean | TypeKind::Int | TypeKind::Long | TypeKind::Enum => _ = long(rest),
        TypeKind::Float => _ = rest.split_off_mut(..4),
        TypeKind::Double => _ = rest.split_off_mut(..8),
        TypeKind::Fixed(size) => flip(rest, size),
        TypeKind::String | TypeKind::Bytes => {
            let length = long(rest);
            flip(rest, length as usize);
        }
        TypeKind::Union => flip_top_bits(ty.branches().nth(long(rest) as usize).unwrap(), rest),
        TypeKind::Record => ty.fields().for_each(|field| flip_top_bits(field.ty(), rest)),
        TypeKind::Array | TypeKind::Map => {
            while let Some(count) = NonZero::new(long(rest)).map(NonZero::get) {
                if count < 0 {
                    long(rest);
                }
                for _ in 0..count.abs() {
                    if ty.kind() == TypeKind::Map {
                        let length = long(rest);
                        flip(rest, length as usize);
                    }
                    flip_top_bits(ty.items().unwrap(), rest);
                }
            }
        }
    }
}

fn long(rest: &mut &mut [u8]) -> i64 {
    let (number, length) = i64::decode_var(rest).unwrap();
    rest.split_off_mut(..length).unwrap();
    number
}
