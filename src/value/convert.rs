//! Making a [`Value`] from Rust values, and comparing it with them.

use super::{Record, Value};

macro_rules! from {
    ($($variant:ident: $($type:ty),+;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)*};
}

from! {
    Boolean: bool;
    Int: i8, i16, i32, u16;
    Long: i64, u32;
    Float: f32;
    Double: f64;
    String: String, &str;
    Bytes: Vec<u8>, &[u8];
    Array: Vec<Value>;
    Record: Record;
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

/// Collects into an array.
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

/// Collects into a map.
impl<K: Into<String>, T: Into<Value>> FromIterator<(K, T)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

macro_rules! equal {
    ($($($type:ty),+ => |$value:ident, $other:ident| $test:expr;)*) => {$($(
        impl PartialEq<$type> for Value {
            fn eq(&self, $other: &$type) -> bool {
                let $value = self;
                $test
            }
        }

        impl PartialEq<Value> for $type {
            fn eq(&self, value: &Value) -> bool {
                value == self
            }
        }
    )+)*};
}

equal! {
    bool => |value, other| value.as_bool() == Some(*other);
    i8, i16, i32, i64, u8, u16, u32, u64, usize => |value, other| value.as_i64().map(i128::from) == Some(*other as i128);
    f32 => |value, other| value.as_f64() == Some(f64::from(*other));
    f64 => |value, other| value.as_f64() == Some(*other);
    str, &str, String => |value, other| has_text(value, other);
}

/// Whether `value` is this string or symbol, or is a time, decimal or UUID that prints as `text`.
fn has_text(value: &Value, text: &str) -> bool {
    value.as_str() == Some(text) || value.logical_text().is_some_and(|own| own == text)
}
