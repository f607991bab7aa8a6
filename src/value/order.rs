//! `Eq`, `Ord` and `Hash` for [`Value`]. All three go by one [`Key`] for each value, so they agree.
//! They keep their own stack, so no depth can overflow the thread's.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::fixed_and_duration::Duration;
use super::{Record, Value};
use crate::logical::{Decimal, Moment};
use crate::schema::LogicalType;

/// What decides the order of a value, apart from the values inside it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key<'v> {
    Null,
    Boolean(bool),
    /// The nearest double as an integer of the same order, then the whole part, which separates the
    /// longs that round to one double, and then the type.
    Number(i64, i128, NumberType),
    Decimal(Decimal),
    Date(i64),
    /// Nanoseconds, as in the next two.
    Time(i128),
    Timestamp(i128),
    LocalTimestamp(i128),
    Duration(u32, u32, u32),
    Uuid(&'v [u8]),
    String(&'v str),
    Enum(&'v str),
    Bytes(&'v [u8]),
    Fixed(&'v [u8]),
    /// The name of a logical type, and content that is not a value of it.
    Malformed(String, Vec<u8>),
    Array,
    Map,
    Record(Names<'v>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum NumberType {
    Int,
    Long,
    Float,
    Double,
}

impl<'v> Key<'v> {
    #[inline]
    fn of(value: &'v Value) -> Self {
        match *value {
            Value::Null | Value::Union(_) => Self::Null,
            Value::Boolean(flag) => Self::Boolean(flag),
            Value::Int(number) => Self::integer(number.into(), NumberType::Int),
            Value::Long(number) => Self::integer(number, NumberType::Long),
            Value::Float(number) => Self::float(number.into(), NumberType::Float),
            Value::Double(number) => Self::float(number, NumberType::Double),
            Value::Bytes(ref bytes) => Self::Bytes(bytes),
            Value::String(ref text) => Self::String(text),
            Value::Fixed(ref bytes) => Self::Fixed(bytes),
            Value::Enum(ref symbol) => Self::Enum(symbol),
            Value::Array(_) => Self::Array,
            Value::Map(_) => Self::Map,
            Value::Record(ref record) => Self::Record(Names(record)),
            Value::Temporal(logical, ticks) => Self::temporal(logical, ticks),
            Value::Annotated(logical, ref bytes) => Self::annotated(logical, bytes)
                .unwrap_or_else(|| Self::Malformed(logical.to_string(), bytes.clone())),
        }
    }

    fn integer(number: i64, ty: NumberType) -> Self {
        Self::Number(ordered_bits(number as f64), number.into(), ty)
    }

    fn float(number: f64, ty: NumberType) -> Self {
        Self::Number(ordered_bits(number), number as i128, ty)
    }

    fn temporal(logical: LogicalType, ticks: i64) -> Self {
        let nanos = || Moment::from_ticks(ticks, logical).to_nanos();
        match logical {
            LogicalType::Date => Self::Date(ticks),
            LogicalType::Time(_) => Self::Time(nanos()),
            LogicalType::Timestamp(_) => Self::Timestamp(nanos()),
            LogicalType::LocalTimestamp(_) => Self::LocalTimestamp(nanos()),
            _ => Self::Malformed(logical.to_string(), ticks.to_be_bytes().into()),
        }
    }

    fn annotated(logical: LogicalType, bytes: &'v [u8]) -> Option<Self> {
        match logical {
            LogicalType::Uuid => Some(Self::Uuid(bytes)),
            LogicalType::Duration => Duration::from_bytes(bytes)
                .map(|Duration { months, days, millis }| Self::Duration(months, days, millis)),
            _ if logical.is_decimal() => Decimal::decode(bytes, logical).ok().map(Self::Decimal),
            _ => None,
        }
    }
}

/// An integer that sorts as `number` does. Both zeros give the same one, and so do all NaNs.
fn ordered_bits(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    match number {
        _ if number.is_nan() => i64::MAX,
        _ if number < 0.0 => -magnitude,
        _ => magnitude,
    }
}

/// Stands for the name of a record and the names of its fields.
struct Names<'v>(&'v Record);

impl Ord for Names<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let (own, other) = (&self.0.names, &other.0.names);
        if Arc::ptr_eq(own, other) {
            return Ordering::Equal;
        }
        (&own.full_name, &own.fields).cmp(&(&other.full_name, &other.fields))
    }
}

impl Hash for Names<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.full_name().hash(state);
    }
}

/// The value inside any unions, and the label of its branch.
#[inline]
fn unwrap_union(mut value: &Value) -> (&Value, Option<&str>) {
    let mut label = None;
    while let Value::Union(branch) = value {
        (value, label) = (&branch.value, Some(&*branch.label));
    }
    (value, label)
}

/// The values directly inside another, with their keys if that is a map.
enum Members<'v> {
    Values(std::slice::Iter<'v, Value>),
    /// Sorted by key, with only the last of a repeated one.
    Entries(std::vec::IntoIter<&'v (String, Value)>),
}

impl<'v> Members<'v> {
    /// `None` for a scalar.
    #[inline]
    fn of(value: &'v Value) -> Option<Self> {
        match value {
            Value::Array(items) => Some(Self::Values(items.iter())),
            Value::Record(record) => Some(Self::Values(record.values.iter())),
            Value::Map(map) => {
                let mut entries: Vec<_> = map.iter().rev().collect();
                entries.sort_by_key(|(key, _)| key);
                entries.dedup_by_key(|(key, _)| key);
                Some(Self::Entries(entries.into_iter()))
            }
            _ => None,
        }
    }
}

impl<'v> Iterator for Members<'v> {
    type Item = (Option<&'v str>, &'v Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Values(values) => values.next().map(|value| (None, value)),
            Self::Entries(entries) => entries.next().map(|(key, value)| (Some(&**key), value)),
        }
    }
}

/// Compares two values but not their members. Returns those too, if the values have any.
#[inline]
fn compare_heads<'v>(left: &'v Value, right: &'v Value) -> (Ordering, Option<[Members<'v>; 2]>) {
    let order = match (left, right) {
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Long(left), Value::Long(right)) => left.cmp(right),
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        _ => {
            let ((left, left_label), (right, right_label)) =
                (unwrap_union(left), unwrap_union(right));
            let order = Key::of(left).cmp(&Key::of(right)).then(left_label.cmp(&right_label));
            let members = || Some([Members::of(left)?, Members::of(right)?]);
            return (order, order.is_eq().then(members).flatten());
        }
    };
    (order, None)
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        let (order, members) = compare_heads(self, other);
        let Some(mut current) = members else { return order };
        let mut outer = Vec::new();
        loop {
            let ((left_key, left), (right_key, right)) =
                match (current[0].next(), current[1].next()) {
                    (Some(left), Some(right)) => (left, right),
                    (None, None) => {
                        let Some(parent) = outer.pop() else { return Ordering::Equal };
                        current = parent;
                        continue;
                    }
                    (left, right) => return left.is_some().cmp(&right.is_some()),
                };
            let (order, members) = compare_heads(left, right);
            let order = left_key.cmp(&right_key).then(order);
            if order.is_ne() {
                return order;
            }
            outer.extend(members.map(|members| std::mem::replace(&mut current, members)));
        }
    }
}

/// Hashes a value but not its members, and returns those.
fn hash_head<'v>(value: &'v Value, state: &mut impl Hasher) -> Option<Members<'v>> {
    let (value, _) = unwrap_union(value);
    Key::of(value).hash(state);
    Members::of(value)
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        const END_OF_MEMBERS: u8 = 0xff;
        let (mut current, mut outer) = (hash_head(self, state), Vec::new());
        while let Some(members) = &mut current {
            let Some((key, value)) = members.next() else {
                state.write_u8(END_OF_MEMBERS);
                current = outer.pop();
                continue;
            };
            key.inspect(|key| key.hash(state));
            outer.extend(hash_head(value, state).map(|inner| std::mem::replace(members, inner)));
        }
    }
}

impl Ord for Record {
    fn cmp(&self, other: &Self) -> Ordering {
        Names(self).cmp(&Names(other)).then_with(|| self.values.cmp(&other.values))
    }
}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Names(self), &self.values).hash(state);
    }
}

crate::logical::compare_by_ord!(Value, Record, Names<'_>);
