//! The deserializer of field names, variant names and map keys.

use std::borrow::Cow;

use serde::de::{self, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use crate::error::{Error, Result, error};
use crate::read::OpReader;
use crate::resolve::op::{KeyForm, Name};
use crate::specialize::read::Declined;

/// A map key, or the name or position of a field or variant. The discriminant is a whole word, so
/// that there is no padding to copy.
#[derive(Clone, Copy)]
#[repr(usize)]
pub(super) enum Key<'p, 'de> {
    /// A position, or a map key that is a number.
    Unsigned(u64),
    Signed(i64),
    Boolean(bool),
    Borrowed(&'de str),
    /// Text that does not live as long as the input.
    Transient(&'p str),
}

impl<'p, 'de> Key<'p, 'de> {
    /// The name at `index` in the program. It is borrowed for `'de` if it lives that long.
    #[inline]
    pub(super) fn name(reader: &OpReader<'p, 'de>, index: usize) -> Self {
        if let Some(program) = reader.borrowable {
            return Self::Borrowed(program.name(index));
        }
        match &reader.program.names[index] {
            Name::Static(name) => Self::Borrowed(name),
            Name::Shared(name) => Self::Transient(name),
        }
    }

    #[inline(never)]
    pub(super) fn parse(text: &'de str, form: KeyForm) -> Result<Self> {
        match form {
            KeyForm::Text => Some(Self::Borrowed(text)),
            KeyForm::Boolean => text.parse().ok().map(Self::Boolean),
            KeyForm::Integer => {
                text.parse().map(Self::Unsigned).or(text.parse().map(Self::Signed)).ok()
            }
        }
        .ok_or_else(|| error!(InvalidValue, "the key does not fit the map's key type"))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Unsigned(number) => visitor.visit_u64(number),
            Self::Borrowed(text) => visitor.visit_borrowed_str(text),
            _ => self.visit_other(visitor),
        }
    }

    #[inline(never)]
    fn visit_other<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Unsigned(number) => visitor.visit_u64(number),
            Self::Signed(number) => visitor.visit_i64(number),
            Self::Boolean(flag) => visitor.visit_bool(flag),
            Self::Borrowed(text) => visitor.visit_borrowed_str(text),
            Self::Transient(text) => visitor.visit_str(text),
        }
    }

    /// The key as text, for `deserialize_identifier`. A numeric map key must not be passed as a
    /// number there, since serde would take it for a field's position.
    #[inline(never)]
    fn spelling(&self) -> Cow<'_, str> {
        match *self {
            Self::Borrowed(text) => text.into(),
            Self::Transient(text) => text.into(),
            Self::Unsigned(number) => number.to_string().into(),
            Self::Signed(number) => number.to_string().into(),
            Self::Boolean(flag) => flag.to_string().into(),
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Borrowed(text) => Some(text),
            Self::Transient(text) => Some(text),
            _ => None,
        }
    }
}

/// Implements the methods for boolean and integer keys, which are parsed from the key's text.
macro_rules! parsed {
    ($($($method:ident)+ => $visit:ident;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.text().map(|text| text.parse().map_err(|_| text)) {
                Some(Ok(parsed)) => visitor.$visit(parsed),
                Some(Err(text)) => Err(de::Error::invalid_value(Unexpected::Str(text), &visitor)),
                None => self.visit(visitor),
            }
        }
    )+)*};
}

impl<'de> de::Deserializer<'de> for Key<'_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit(visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Borrowed(text) => visitor.visit_borrowed_str(text),
            _ => visitor.visit_str(&self.spelling()),
        }
    }

    parsed! {
        deserialize_bool => visit_bool;
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => visit_i64;
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => visit_u64;
        deserialize_i128 => visit_i128;
        deserialize_u128 => visit_u128;
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.text() {
            Some(text) => visitor.visit_enum(de::value::StrDeserializer::new(text)),
            None => self.visit(visitor),
        }
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct ignored_any
    }
}

/// The deserializer of a position, for serde's derived visitor.
///
/// Its error type has size zero, so the field or variant is returned in a register. Only then does
/// the optimiser remove serde's match on the number, and with it a branch that depends on the data.
#[inline]
pub(super) fn position(position: usize) -> de::value::U32Deserializer<Declined> {
    de::value::U32Deserializer::new(position as u32)
}

/// The error for a visitor that declined a [`position`].
#[cold]
pub(super) fn unknown_position(Declined: Declined) -> Error {
    error!(Mismatch, "the Rust type has no such field or variant")
}
