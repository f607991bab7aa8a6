//! Scalars as `serde_json::Value`s, in the plain JSON that [`json`](super::json) prints as text.

use serde_json::Value;

use super::json::{DURATION_PARTS, non_finite_name};
use super::{Decimal, Moment, uuid};
use crate::error::Result;
use crate::schema::LogicalType;

pub(crate) fn double(number: f64) -> Value {
    if number.is_finite() { number.into() } else { non_finite_name(number).into() }
}

/// The double with the digits that `number` prints with, so that `0.1` stays `0.1`.
pub(crate) fn float(number: f32) -> Value {
    let mut text = std::io::Cursor::new([0; 32]);
    let shortest = serde_json::to_writer(&mut text, &number).ok().and_then(|()| {
        str::from_utf8(&text.get_ref()[..text.position() as usize]).ok()?.parse().ok()
    });
    double(shortest.unwrap_or(number.into()))
}

/// A string with one code point for each byte.
pub(crate) fn bytes(bytes: &[u8]) -> Value {
    bytes.iter().copied().map(char::from).collect::<String>().into()
}

/// ISO 8601 text, or the number if it is out of the calendar's range.
pub(crate) fn temporal(ticks: i64, logical: LogicalType) -> Value {
    Moment::from_ticks(ticks, logical).to_text(logical).map_or(ticks.into(), Value::String)
}

/// A decimal or a UUID as text, or a duration as an object. It fails for a decimal that is
/// malformed or too long.
pub(crate) fn logical_bytes(content: &[u8], logical: LogicalType) -> Result<Value> {
    Ok(match (logical, content.len()) {
        _ if logical.is_decimal() => Decimal::decode(content, logical)?.to_text().into(),
        (LogicalType::Uuid, 16) => uuid::to_text(content)?.into(),
        (LogicalType::Duration, 12) => {
            let parts = content.as_chunks().0.iter().map(|part| u32::from_le_bytes(*part));
            DURATION_PARTS.into_iter().zip(parts).collect()
        }
        _ => bytes(content),
    })
}
