//! The specification's sort order, on whole datums.

use std::cmp::Ordering;

use avro_serde::schema::{SortOrder, Type};

use crate::generate::Datum;

/// A total order, as it is built from total orders. The type must have no map that counts.
pub fn compare(a: &Datum, b: &Datum, ty: Type<'_>) -> Ordering {
    match (a, b) {
        (Datum::Null, Datum::Null) => Ordering::Equal,
        (Datum::Boolean(a), Datum::Boolean(b)) => a.cmp(b),
        (Datum::Number(a), Datum::Number(b)) => a.cmp(b),
        (&Datum::Float(a), &Datum::Float(b)) => {
            floats(f32::from_bits(a).into(), f32::from_bits(b).into())
        }
        (&Datum::Double(a), &Datum::Double(b)) => floats(f64::from_bits(a), f64::from_bits(b)),
        (Datum::Prefixed(a), Datum::Prefixed(b)) | (Datum::Fixed(a), Datum::Fixed(b)) => a.cmp(b),
        (Datum::Array(a), Datum::Array(b)) => {
            let items = a.iter().zip(b).map(|(a, b)| compare(a, b, ty.items().unwrap()));
            items.fold(Ordering::Equal, Ordering::then).then(a.len().cmp(&b.len()))
        }
        (Datum::Branch(index, a), Datum::Branch(other, b)) => {
            index.cmp(other).then_with(|| compare(a, b, ty.branches().nth(*index).unwrap()))
        }
        (Datum::Record(a), Datum::Record(b)) => {
            let fields =
                ty.fields().zip(a.iter().zip(b)).map(|(field, (a, b))| match field.order() {
                    SortOrder::Ascending => compare(a, b, field.ty()),
                    SortOrder::Descending => compare(b, a, field.ty()),
                    SortOrder::Ignore => Ordering::Equal,
                });
            fields.fold(Ordering::Equal, Ordering::then)
        }
        _ => panic!("{a:?} and {b:?} have no order"),
    }
}

/// Every NaN is greatest.
fn floats(a: f64, b: f64) -> Ordering {
    if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(&b) }
}
