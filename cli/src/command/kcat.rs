//! The lines of `kcat -J`, which hold a Kafka record with its headers.
//!
//! kcat escapes only control characters, so a string holds any bytes and need not be UTF-8.

use anyhow::{Result, anyhow};
use avro_serde::message::Part;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::delimited::Payload;

/// A Kafka header's name, and its value unless that is null.
pub type Header = (String, Option<ByteBuf>);

/// With `deserialize_with`, a missing key or payload is an error and not a tombstone.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Record {
    /// Names and values in turn.
    #[serde(default)]
    headers: Vec<Option<ByteBuf>>,
    #[serde(deserialize_with = "Option::deserialize")]
    key: Option<ByteBuf>,
    #[serde(deserialize_with = "Option::deserialize")]
    payload: Option<ByteBuf>,
}

/// The longest line that a message of `max_bytes` needs: an escape has six characters, and the
/// rest of the record gets Kafka's usual limit of a megabyte.
pub fn max_line(max_bytes: usize) -> usize {
    max_bytes.saturating_add(1 << 20).saturating_mul(6)
}

/// The key or the value of the record on `line`, and its headers.
pub fn parse(line: &[u8], part: Part) -> Result<(Payload, Vec<Header>)> {
    let Record { headers, key, payload } = serde_json::from_slice(line)
        .map_err(|error| anyhow!("this is not a record from `kcat -J`: {error}"))?;
    let mut items = headers.into_iter();
    let headers = std::iter::from_fn(|| {
        let name = String::from_utf8_lossy(&items.next()?.unwrap_or_default()).into_owned();
        Some((name, items.next()?))
    });
    let message = if part == Part::Key { key } else { payload };
    Ok((message.map(ByteBuf::into_vec), headers.collect()))
}
