//! The values of logical types: converted exactly or refused, never reinterpreted.

mod decimal;
mod decimal_order;
pub(crate) mod json;
pub(crate) mod json_value;
pub(crate) mod julian;
mod library;
mod moment;
pub(crate) mod uuid;

pub(crate) use decimal::Decimal;
#[cfg(feature = "columns")]
pub(crate) use decimal::{precision_bound, small_decimal};
pub(crate) use decimal_order::compare_by_ord;
pub(crate) use library::LibraryType;
pub(crate) use moment::{Moment, convert_ticks};

use crate::error::Result;
use crate::schema::{Type, TypeKind};
use crate::wire::Cursor;

/// How the length of a `string`, `bytes` or `fixed` is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    /// It precedes the bytes, as in `bytes` and `string`.
    Prefixed,
    Fixed(usize),
}

impl Length {
    pub(crate) fn of(ty: Type<'_>) -> Self {
        match ty.kind() {
            TypeKind::Fixed(size) => Self::Fixed(size),
            _ => Self::Prefixed,
        }
    }

    pub(crate) fn holds(self, content: &[u8]) -> bool {
        self == Self::Prefixed || self == Self::Fixed(content.len())
    }

    #[inline]
    pub(crate) fn read<'de>(self, cursor: &mut Cursor<'de>) -> Result<&'de [u8]> {
        match self {
            Self::Prefixed => cursor.bytes(),
            Self::Fixed(size) => cursor.take(size),
        }
    }
}

/// The start of a text, for a message. `Debug` itself ignores a precision.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{text:.60}")
}

fn ascii(text: Vec<u8>) -> String {
    String::from_utf8(text).unwrap_or_default()
}
