//! [`AvroSchema`] for the types of other crates, each behind its feature.

#![allow(unused_imports, reason = "which are used depends on the features")]

use super::standard::describe;
use super::{AvroSchema, Description};
use crate::schema::LogicalType::{BigDecimal, Date, LocalTimestamp, Time, Timestamp, Uuid};
use crate::schema::TimeUnit::Micros;
use crate::schema::shape::CalendarForm::{Text, Tuple};
use crate::schema::shape::{DecimalForm, Shape};

describe! {
    #[cfg(feature = "chrono")]
    [Zone: chrono::TimeZone] for chrono::DateTime<Zone> => Description::calendar(Timestamp(Micros), Text);
    for chrono::NaiveDateTime => Description::calendar(LocalTimestamp(Micros), Text);
    for chrono::NaiveDate => Description::calendar(Date, Text);
    for chrono::NaiveTime => Description::calendar(Time(Micros), Text);
    for chrono::Weekday, chrono::Month => Description::of::<String>();
}

describe! {
    #[cfg(feature = "jiff")]
    for jiff::Timestamp => Description::calendar(Timestamp(Micros), Text);
    for jiff::civil::DateTime => Description::calendar(LocalTimestamp(Micros), Text);
    for jiff::civil::Date => Description::calendar(Date, Text);
    for jiff::civil::Time => Description::calendar(Time(Micros), Text);
    // No logical type holds a time zone or these spans, and their text loses nothing.
    for jiff::ZonedDateTime, jiff::Span, jiff::SignedDuration => Description::of::<String>();
}

describe! {
    #[cfg(feature = "time")]
    for time::OffsetDateTime => Description::calendar(Timestamp(Micros), Tuple { offset: true });
    for time::UtcDateTime => Description::calendar(Timestamp(Micros), Tuple { offset: false });
    for time::PrimitiveDateTime => Description::calendar(LocalTimestamp(Micros), Tuple { offset: false });
    for time::Date => Description::calendar(Date, Tuple { offset: false });
    for time::Time => Description::calendar(Time(Micros), Tuple { offset: false });
}

describe! {
    #[cfg(feature = "uuid")]
    for uuid::Uuid => Description::logical(Uuid, Shape::Uuid);
}

describe! {
    #[cfg(feature = "rust_decimal")]
    for rust_decimal::Decimal => Description::decimal(BigDecimal, DecimalForm::Text96);
}

describe! {
    #[cfg(feature = "bigdecimal")]
    for bigdecimal::BigDecimal => Description::decimal(BigDecimal, DecimalForm::Text);
}
