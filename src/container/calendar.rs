//! The calendar of a file's dates and timestamps, as Spark records it in the metadata.

use super::header::Metadata;
use crate::error::{Result, error};
use crate::schema::Schema;

const VERSION_KEY: &str = "org.apache.spark.version";
const LEGACY_KEY: &str = "org.apache.spark.legacyDateTime";
const TIME_ZONE_KEY: &str = "org.apache.spark.timeZone";

/// Whether Spark wrote a file in its legacy calendar, which is Julian before October 1582.
/// `metadata` looks up a key of the file. Spark uses the same keys in Avro and in Parquet.
///
/// ```
/// use std::collections::HashMap;
///
/// let metadata = HashMap::from([("org.apache.spark.version", "2.4.8")]);
/// let is_legacy = avro_serde::container::has_legacy_calendar(|key| metadata.get(key));
/// let day: avro_serde::Schema = r#"{"type": "int", "logicalType": "date"}"#.parse()?;
/// let json = avro_serde::json::to_plain_string(&0, &day.with_legacy_calendar(is_legacy)?)?;
/// assert_eq!((is_legacy, &*json), (true, r#""1970-01-01""#));
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn has_legacy_calendar<V: AsRef<[u8]>>(metadata: impl Fn(&str) -> Option<V>) -> bool {
    let is_before_spark_3 = |version: V| matches!(version.as_ref(), [b'0'..=b'2', b'.', ..]);
    metadata(LEGACY_KEY).is_some() || metadata(VERSION_KEY).is_some_and(is_before_spark_3)
}

/// How a file counts days. The same number is a different historical day in each calendar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Calendar {
    /// Gregorian for all dates, as the specification says.
    ProlepticGregorian,
    /// Julian before 15 October 1582. Spark 2 writes this, and so does Spark 3 in its `LEGACY`
    /// rebase mode, which shifts old timestamps by the rules of a time zone.
    Legacy { time_zone: Option<Vec<u8>> },
}

impl Calendar {
    pub(super) fn of(metadata: &Metadata) -> Self {
        if has_legacy_calendar(|key| metadata.get(key)) {
            Self::Legacy { time_zone: metadata.get(TIME_ZONE_KEY).cloned() }
        } else {
            Self::ProlepticGregorian
        }
    }

    /// `schema`, marked so that its dates are read and written in this calendar.
    pub(super) fn apply_to(&self, schema: &Schema) -> Result<Schema> {
        schema.with_legacy_calendar(*self != Self::ProlepticGregorian)
    }

    /// Fails unless `what`, which has this calendar, can share a file with records in `other`.
    pub(super) fn require_same(&self, what: &str, other: &Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(error!(
            Mismatch,
            "{what} has another calendar, so old dates would change: its `{LEGACY_KEY}`, `{VERSION_KEY}` or `{TIME_ZONE_KEY}` metadata differs"
        ))
    }
}
