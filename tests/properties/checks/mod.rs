//! Each check takes any bytes and panics if a property fails. Each is also a target in `fuzz/`.

mod accessor;
mod datum;
mod framing;
mod projection;
mod resolution;
mod schema;
#[cfg(feature = "derive")]
mod shapes;
#[cfg(all(feature = "derive", feature = "shortcut_switch"))]
mod switch;
mod text;
#[cfg(feature = "derive")]
mod typed;

use avro_serde::{AvroSchema, Decoder, ErrorKind, Limits, Result, Schema, Value};
use pretty_assertions::assert_eq;
use serde::Serialize;

pub use datum::datum;
pub use framing::framing;
pub use resolution::resolution;
pub use schema::schema;
#[cfg(all(feature = "derive", feature = "shortcut_switch"))]
pub use switch::switch;
pub use text::text;
#[cfg(feature = "derive")]
pub use typed::{typed, typed_field};

/// How far a case got, so that a seeded run can tell that its cases were not all trivial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The generator made no datum, or a limit stopped the read.
    Abandoned,
    Refused,
    Accepted,
}

/// Low enough for the naive decoder to follow.
fn small_limits() -> Limits {
    Limits { max_depth: 40, max_empty_values: 500, max_block_bytes: 1 << 16, ..Limits::default() }
}

fn decoder(writer: &Schema, reader: &Schema) -> Result<Decoder> {
    Ok(Decoder::new(writer, reader)?.with_limits(small_limits()))
}

fn hit_limit<T>(result: &Result<T>) -> bool {
    result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit)
}

/// A value that is written under another schema may be refused, but must not come out malformed.
#[track_caller]
fn assert_valid_if_written(written: Result<Vec<u8>>, schema: &Schema) {
    if let Ok(bytes) = written {
        let rest = crate::naive::decode(schema.root(), &bytes).map(|(_, rest)| rest.len());
        assert_eq!(rest, Some(0), "{bytes:02x?}\n{schema}");
    }
}

/// Writes `value` to buffers that it fills exactly, nearly fills or outgrows, so that
/// AddressSanitizer sees a write past their capacity.
#[track_caller]
fn assert_fills_any_buffer<T: AvroSchema + Serialize>(value: &T, schema: &Schema, expected: &[u8]) {
    let length = expected.len();
    for capacity in [length, length + 1, length.saturating_sub(1), length / 2] {
        let mut buffer = Vec::with_capacity(capacity);
        avro_serde::extend_vec(&mut buffer, value, schema).unwrap();
        assert_eq!(buffer, expected, "{schema}");
    }
}

/// Stricter than `==`, which overlooks the order of a map, a decimal's scale and a time's unit.
#[track_caller]
fn assert_same(found: &Value, expected: &Value, context: std::fmt::Arguments<'_>) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{context}");
    assert!(found == expected, "{context}");
}
