//! Conversions between a [`Value`] and the calendar, decimal and UUID types. Each is exact or refused.

use std::any::type_name;
use std::time::SystemTime;

use super::Value;
use super::fixed_and_duration::Duration;
use crate::error::{Error, Result, error};
use crate::logical::{Decimal, Length, LibraryType, Moment, uuid};
use crate::schema::{LogicalType, TimeUnit};
use crate::wire::library_types;

/// This crate's own form of a time, a decimal or a UUID. `kind` is what the Rust type measures.
trait Content: Sized {
    fn into_value(self, kind: LogicalType) -> Result<Value>;

    /// `None` if `value` is of an unrelated type.
    fn from_value(value: &Value, kind: LogicalType) -> Option<Result<Self>>;
}

impl Content for Moment {
    /// Uses microseconds, as a derived schema does, unless that would round.
    fn into_value(self, kind: LogicalType) -> Result<Value> {
        let unit =
            if self.nanos.is_multiple_of(1_000) { TimeUnit::Micros } else { TimeUnit::Nanos };
        let logical = match kind {
            LogicalType::Time(_) => LogicalType::Time(unit),
            LogicalType::Timestamp(_) => LogicalType::Timestamp(unit),
            LogicalType::LocalTimestamp(_) => LogicalType::LocalTimestamp(unit),
            _ => kind,
        };
        self.to_ticks(logical).map(|ticks| Value::Temporal(logical, ticks))
    }

    fn from_value(value: &Value, kind: LogicalType) -> Option<Result<Self>> {
        match *value {
            Value::Temporal(logical, ticks) if logical.is_related_to(kind) => {
                Some(Ok(Self::from_ticks(ticks, logical)))
            }
            Value::String(ref text) => Some(Self::from_exact_text(text, kind)),
            _ => None,
        }
    }
}

impl Content for Decimal {
    fn into_value(self, kind: LogicalType) -> Result<Value> {
        let mut content = Vec::new();
        self.encode(kind, Length::Prefixed, &mut content)?;
        Ok(Value::Annotated(kind, content))
    }

    fn from_value(value: &Value, _: LogicalType) -> Option<Result<Self>> {
        Some(match *value {
            Value::Annotated(logical, ref bytes) if logical.is_decimal() => {
                Self::decode(bytes, logical)
            }
            Value::Int(number) => Ok(Self::new(number.into(), 0)),
            Value::Long(number) => Ok(Self::new(number.into(), 0)),
            Value::String(ref text) => Self::parse(text),
            _ => return None,
        })
    }
}

impl Content for [u8; 16] {
    /// Gives text, which is what a `uuid` on a `string` is read as.
    fn into_value(self, _: LogicalType) -> Result<Value> {
        uuid::to_text(&self).map(Value::String)
    }

    fn from_value(value: &Value, _: LogicalType) -> Option<Result<Self>> {
        match value {
            Value::Annotated(LogicalType::Uuid, bytes) | Value::Fixed(bytes) => {
                bytes[..].try_into().ok().map(Ok)
            }
            Value::String(text) => Some(uuid::from_text(text)),
            _ => None,
        }
    }
}

fn to_value<T: LibraryType<Value: Content>>(library: &T) -> Result<Value> {
    let out_of_range = || error!(InvalidValue, "the {} is out of range", type_name::<T>());
    library.to_value().ok_or_else(out_of_range)?.into_value(T::LOGICAL)
}

fn from_value<T: LibraryType<Value: Content>>(value: &Value) -> Result<T> {
    let value = value.content();
    let content = Content::from_value(value, T::LOGICAL).ok_or_else(|| mismatch::<T>(value))??;
    T::from_value(content).ok_or_else(|| {
        error!(InvalidValue, "{:.60} does not fit {}", value.to_string(), type_name::<T>())
    })
}

#[cold]
fn mismatch<T>(value: &Value) -> Error {
    let found = match value {
        Value::Temporal(logical, _) | Value::Annotated(logical, _) => format!("a {logical}"),
        Value::Array(_) => "an array".to_owned(),
        Value::Map(_) => "a map".to_owned(),
        Value::Record(_) => "a record".to_owned(),
        _ => value.to_string(),
    };
    error!(Mismatch, "the value is {found:.60}, which is no {}", type_name::<T>())
}

macro_rules! try_from_value {
    ($(#[$gate:meta])? $type:ty) => {
        /// Takes a value of the same logical type, in any unit or scale, or its text.
        $(#[$gate])?
        impl TryFrom<&Value> for $type {
            type Error = Error;

            fn try_from(value: &Value) -> Result<Self> {
                from_value(value)
            }
        }

        $(#[$gate])?
        impl TryFrom<Value> for $type {
            type Error = Error;

            fn try_from(value: Value) -> Result<Self> {
                from_value(&value)
            }
        }
    };
}

try_from_value!(SystemTime);
library_types!(try_from_value);

macro_rules! into_value {
    (#[$gate:meta] $type:ty) => {
        #[$gate]
        impl From<$type> for Value {
            fn from(library: $type) -> Self {
                to_value(&library).expect("every value of the type has an Avro form")
            }
        }
    };
}

library_types! { into_value;
    "chrono": chrono::NaiveDate, chrono::NaiveTime;
    "jiff": jiff::civil::Date, jiff::civil::Time;
    "time": time::Date, time::Time;
    "uuid": ::uuid::Uuid;
    "rust_decimal": rust_decimal::Decimal;
}

macro_rules! try_into_value {
    ($(#[$gate:meta])? $type:ty) => {
        /// Fails beyond the range of Avro's type. For a timestamp with a fraction of a microsecond,
        /// that is before 1677 or after 2262.
        $(#[$gate])?
        impl TryFrom<$type> for Value {
            type Error = Error;

            fn try_from(library: $type) -> Result<Self> {
                to_value(&library)
            }
        }
    };
}

try_into_value!(SystemTime);
library_types! { try_into_value;
    "chrono": chrono::DateTime<chrono::Utc>, chrono::DateTime<chrono::FixedOffset>, chrono::NaiveDateTime;
    "jiff": jiff::Timestamp, jiff::civil::DateTime;
    "time": time::OffsetDateTime, time::UtcDateTime, time::PrimitiveDateTime;
    "bigdecimal": bigdecimal::BigDecimal;
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::Annotated(LogicalType::Duration, duration.to_bytes())
    }
}

impl TryFrom<&Value> for Duration {
    type Error = Error;

    fn try_from(value: &Value) -> Result<Self> {
        match value.content() {
            Value::Annotated(LogicalType::Duration, bytes) => Self::from_bytes(bytes),
            _ => None,
        }
        .ok_or_else(|| mismatch::<Self>(value.content()))
    }
}

impl TryFrom<Value> for Duration {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        Self::try_from(&value)
    }
}
