//! Accessors and indexing for [`Value`].

use std::ops;

use super::{Record, Value};
use crate::logical::{Decimal, Moment, uuid};
use crate::schema::LogicalType;

/// What can index a [`Value`]: a `usize` for an array, and text for a record or a map.
pub trait Index: sealed::Index {}

mod sealed {
    use super::Value;

    pub trait Index {
        fn find<'v>(&self, value: &'v Value) -> Option<&'v Value>;
        fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value>;
        /// Adds this key with a null value, if `value` is a record, a map or null.
        fn add(&self, _: &mut Value) {}
    }
}

impl<T: sealed::Index + ?Sized> Index for T {}

impl sealed::Index for usize {
    fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        value.as_array()?.get(*self)
    }

    fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        value.as_array_mut()?.get_mut(*self)
    }
}

impl sealed::Index for str {
    fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        match value.content() {
            Value::Record(record) => record.get(self),
            Value::Map(entries) => {
                entries.iter().rfind(|(key, _)| key == self).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        match value.content_mut() {
            Value::Record(record) => record.get_mut(self),
            Value::Map(entries) => {
                entries.iter_mut().rfind(|(key, _)| key == self).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    fn add(&self, value: &mut Value) {
        match value.content_mut() {
            Value::Record(record) => _ = record.insert(self, Value::Null),
            Value::Map(entries) => entries.push((self.to_owned(), Value::Null)),
            null @ Value::Null => *null = Value::Map(vec![(self.to_owned(), Value::Null)]),
            _ => {}
        }
    }
}

macro_rules! index_through_deref {
    ($(impl$(<$param:ident>)? for $type:ty),*) => {$(
        impl$(<$param: sealed::Index + ?Sized>)? sealed::Index for $type {
            fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
                sealed::Index::find(&**self, value)
            }

            fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
                (**self).find_mut(value)
            }

            fn add(&self, value: &mut Value) {
                (**self).add(value);
            }
        }
    )*};
}

index_through_deref!(impl for String, impl<T> for &T);

/// Returns `Null` for a missing key or index, so that indexes can be chained.
impl<I: Index> ops::Index<I> for Value {
    type Output = Self;

    fn index(&self, index: I) -> &Self {
        static NULL: Value = Value::Null;
        index.find(self).unwrap_or(&NULL)
    }
}

/// Adds a key that a record or map lacks.
///
/// # Panics
///
/// If the value cannot have such an index, or an array is too short.
impl<I: Index> ops::IndexMut<I> for Value {
    fn index_mut(&mut self, index: I) -> &mut Self {
        if index.find(self).is_none() {
            index.add(self);
        }
        index.find_mut(self).expect("the value has no such index")
    }
}

macro_rules! predicates {
    ($($name:ident: $accessor:ident),*) => {$(
        #[doc = concat!("Whether [`", stringify!($accessor), "`](Self::", stringify!($accessor), ") returns `Some`.")]
        pub fn $name(&self) -> bool {
            self.$accessor().is_some()
        }
    )*};
}

impl Value {
    /// The value inside a [`Value::Union`], and otherwise this one.
    pub fn content(&self) -> &Self {
        match self {
            Self::Union(branch) => &branch.value,
            _ => self,
        }
    }

    /// As [`content`](Self::content), mutably.
    pub fn content_mut(&mut self) -> &mut Self {
        match self {
            Self::Union(branch) => &mut branch.value,
            _ => self,
        }
    }

    /// An item of an array, a field of a record or a value of a map.
    pub fn get(&self, index: impl Index) -> Option<&Self> {
        index.find(self)
    }

    /// As [`get`](Self::get), mutably.
    pub fn get_mut(&mut self, index: impl Index) -> Option<&mut Self> {
        index.find_mut(self)
    }

    /// The value at a JSON Pointer such as `/lines/0/sku`.
    pub fn pointer(&self, pointer: &str) -> Option<&Self> {
        tokens(pointer)?.try_fold(self, |value, token| match value.is_array() {
            true => value.get(token.parse::<usize>().ok()?),
            false => value.get(token),
        })
    }

    /// As [`pointer`](Self::pointer), mutably.
    pub fn pointer_mut(&mut self, pointer: &str) -> Option<&mut Self> {
        tokens(pointer)?.try_fold(self, |value, token| match value.is_array() {
            true => value.get_mut(token.parse::<usize>().ok()?),
            false => value.get_mut(token),
        })
    }

    /// Moves the value out, and leaves `Null`.
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.content(), Self::Null)
    }

    predicates!(
        is_boolean: as_bool, is_i64: as_i64, is_u64: as_u64, is_number: as_f64, is_string: as_str,
        is_array: as_array, is_map: as_map, is_record: as_record
    );

    /// A `boolean`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(flag) = *self.content() { Some(flag) } else { None }
    }

    /// An `int`, a `long`, or the raw number of a date, time or timestamp.
    pub fn as_i64(&self) -> Option<i64> {
        match *self.content() {
            Self::Int(number) => Some(number.into()),
            Self::Long(number) | Self::Temporal(_, number) => Some(number),
            _ => None,
        }
    }

    /// As [`as_i64`](Self::as_i64), if it is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_i64()?.try_into().ok()
    }

    /// A `float`, a `double`, or the nearest to what [`as_i64`](Self::as_i64) gives.
    pub fn as_f64(&self) -> Option<f64> {
        match *self.content() {
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => self.as_i64().map(|number| number as f64),
        }
    }

    /// A `string`, or the symbol of an `enum`.
    pub fn as_str(&self) -> Option<&str> {
        match self.content() {
            Self::String(text) => Some(text),
            Self::Enum(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// `bytes` or a `fixed`, whatever their annotation.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self.content() {
            Self::Bytes(bytes) | Self::Fixed(bytes) | Self::Annotated(_, bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The items of an `array`.
    pub fn as_array(&self) -> Option<&Vec<Self>> {
        if let Self::Array(items) = self.content() { Some(items) } else { None }
    }

    /// The items of an `array`, mutably.
    pub fn as_array_mut(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Array(items) = self.content_mut() { Some(items) } else { None }
    }

    /// The entries of a `map`.
    pub fn as_map(&self) -> Option<&Vec<(String, Self)>> {
        if let Self::Map(entries) = self.content() { Some(entries) } else { None }
    }

    /// The entries of a `map`, mutably.
    pub fn as_map_mut(&mut self) -> Option<&mut Vec<(String, Self)>> {
        if let Self::Map(entries) = self.content_mut() { Some(entries) } else { None }
    }

    /// A `record`.
    pub fn as_record(&self) -> Option<&Record> {
        if let Self::Record(record) = self.content() { Some(record) } else { None }
    }

    /// A `record`, mutably.
    pub fn as_record_mut(&mut self) -> Option<&mut Record> {
        if let Self::Record(record) = self.content_mut() { Some(record) } else { None }
    }

    /// A date, time or timestamp as ISO 8601, a decimal as exact text, or a UUID with hyphens.
    /// `None` for any other value, and for one that is out of range or malformed.
    pub fn logical_text(&self) -> Option<String> {
        match *self.content() {
            Self::Temporal(logical, ticks) => {
                Moment::from_ticks(ticks, logical).to_text(logical).ok()
            }
            Self::Annotated(LogicalType::Uuid, ref bytes) => uuid::to_text(bytes).ok(),
            Self::Annotated(logical, ref bytes) if logical.is_decimal() => {
                Some(Decimal::decode(bytes, logical).ok()?.to_text())
            }
            _ => None,
        }
    }
}

fn tokens(pointer: &str) -> Option<impl Iterator<Item = String>> {
    let mut parts = pointer.split('/');
    (parts.next() == Some("")).then(|| parts.map(|part| part.replace("~1", "/").replace("~0", "~")))
}
