//! Prints scalar values as JSON. `Value`'s `Display` and the `json` module both use these
//! functions, so they always agree.
//!
//! Strings are escaped here because `serde_json` does not escape DEL and the C1 control
//! characters, which terminals interpret.

use super::{Decimal, Moment, uuid};
use crate::error::Result;
use crate::schema::LogicalType;

/// The members of a duration in plain JSON, in the order of their bytes.
pub(crate) const DURATION_PARTS: [&str; 3] = ["months", "days", "millis"];

/// The first byte of U+0080 to U+00BF in UTF-8, among which are the C1 controls.
const C1_LEAD: u8 = 0xc2;

/// The bytes that can start a character that needs an escape.
static MAY_NEED_ESCAPE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, ..0x20 | b'"' | b'\\' | 0x7f | C1_LEAD);
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn put_null(out: &mut Vec<u8>) {
    out.extend_from_slice(b"null");
}

#[inline]
pub(crate) fn put_bool(out: &mut Vec<u8>, flag: bool) {
    out.extend_from_slice(if flag { b"true" } else { b"false" });
}

#[inline]
pub(crate) fn put_integer(out: &mut Vec<u8>, number: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends a `float` or a `double` with the fewest digits that read back exactly. JSON has no NaN
/// or infinities, so they become the strings that Java writes for them.
#[inline]
pub(crate) fn put_float(out: &mut Vec<u8>, number: impl serde::Serialize + Into<f64> + Copy) {
    match number.into() {
        // Writing a number to a `Vec` cannot fail.
        finite if finite.is_finite() => _ = serde_json::to_writer(out, &number),
        other => put_string(out, non_finite_name(other)),
    }
}

pub(super) fn non_finite_name(number: f64) -> &'static str {
    match number {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// Appends a date, time or timestamp as ISO 8601 text. One that is out of the calendar's range,
/// such as `i64::MAX` for "never", stays a number.
#[inline]
pub(crate) fn put_temporal(out: &mut Vec<u8>, ticks: i64, logical: LogicalType) {
    out.push(b'"');
    if Moment::from_ticks(ticks, logical).append_text(logical, out).is_ok() {
        out.push(b'"');
    } else {
        out.pop();
        put_integer(out, ticks);
    }
}

/// Appends a decimal or a UUID as text, or a duration as an object. It fails, and appends nothing,
/// for a decimal that is malformed or too long.
#[inline]
pub(crate) fn put_logical_bytes(
    out: &mut Vec<u8>,
    bytes: &[u8],
    logical: LogicalType,
) -> Result<()> {
    match (logical, bytes.try_into()) {
        _ if logical.is_decimal() => {
            let decimal = Decimal::decode(bytes, logical)?;
            out.push(b'"');
            decimal.append_text(out);
            out.push(b'"');
        }
        (LogicalType::Uuid, Ok(id)) => put_bytes(out, &uuid::hyphenated(id)),
        (LogicalType::Duration, _) if bytes.len() == 4 * DURATION_PARTS.len() => {
            for (index, part) in bytes.as_chunks().0.iter().enumerate() {
                out.push(if index == 0 { b'{' } else { b',' });
                put_string(out, DURATION_PARTS[index]);
                out.push(b':');
                put_integer(out, u32::from_le_bytes(*part).into());
            }
            out.push(b'}');
        }
        _ => put_bytes(out, bytes),
    }
    Ok(())
}

/// Appends `text` in quotes.
#[inline]
pub(crate) fn put_string(out: &mut Vec<u8>, text: &str) {
    let mut rest = text.as_bytes();
    out.push(b'"');
    while let Some(at) = rest.iter().position(|&byte| MAY_NEED_ESCAPE[usize::from(byte)]) {
        out.extend_from_slice(&rest[..at]);
        let last = at + usize::from(rest[at] == C1_LEAD);
        put_code_point(out, rest[last]);
        rest = &rest[last + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// Appends `bytes` in quotes, with one code point for each.
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    bytes.iter().for_each(|&byte| put_code_point(out, byte));
    out.push(b'"');
}

fn put_code_point(out: &mut Vec<u8>, code: u8) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    match code {
        b'"' | b'\\' => out.extend([b'\\', code]),
        b'\n' => out.extend(b"\\n"),
        b'\r' => out.extend(b"\\r"),
        b'\t' => out.extend(b"\\t"),
        ..0x20 | 0x7f..0xa0 => {
            out.extend([b'\\', b'u', b'0', b'0', digit(code >> 4), digit(code & 15)])
        }
        0x20..0x7f => out.push(code),
        _ => out.extend(char::from(code).encode_utf8(&mut [0; 2]).as_bytes()),
    }
}
