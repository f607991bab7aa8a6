//! Random scalars, each within the range of its logical type.
//!
//! No range here is of `usize`, whose random values depend on the platform.

use fastrand::Rng;

use crate::error::Result;
use crate::logical::{Decimal, Length, Moment, uuid};
use crate::schema::{LogicalType, Type, TypeKind};
use crate::wire::Output;

const SECONDS_IN_A_DAY: i64 = 86_400;
/// The start of the year 2100.
const END_OF_TIMESTAMPS: i64 = 4_102_444_800;
const MAX_LENGTH: u32 = 16;
/// The digits of a decimal that states no precision.
const DEFAULT_PRECISION: u32 = 18;
/// The most digits that an `i128` always holds.
const MAX_PRECISION: u32 = 38;

/// Appends a value of a scalar type, or of Debezium's record for a decimal.
pub(super) fn append(ty: Type<'_>, rng: &mut Rng, out: &mut Vec<u8>) -> Result<()> {
    match (ty.kind(), ty.logical_type()) {
        (_, Some(logical)) if logical.is_decimal() => return decimal(ty, logical, rng, out),
        (TypeKind::String, Some(LogicalType::Uuid)) => out.put_bytes(&uuid::hyphenated(&v4(rng))),
        (_, Some(LogicalType::Uuid)) => out.extend(v4(rng)),
        (_, Some(LogicalType::Duration)) => {
            let parts = [rng.u32(..24), rng.u32(..31), rng.u32(..SECONDS_IN_A_DAY as u32 * 1000)];
            out.extend(parts.into_iter().flat_map(u32::to_le_bytes));
        }
        (_, Some(logical)) => out.put_long(moment(logical, rng).to_ticks(logical)?),
        (TypeKind::Boolean, _) => out.push(rng.bool().into()),
        // The shift makes every length of varint about as likely.
        (TypeKind::Int, _) => out.put_long((rng.i32(..) >> rng.u32(..32)).into()),
        (TypeKind::Long, _) => out.put_long(rng.i64(..) >> rng.u32(..64)),
        (TypeKind::Float, _) => out.extend((real(rng) as f32).to_le_bytes()),
        (TypeKind::Double, _) => out.extend(real(rng).to_le_bytes()),
        (TypeKind::Enum, _) => out.put_long(rng.u32(..ty.symbols().len() as u32).into()),
        (TypeKind::Fixed(size), _) => out.extend((0..size).map(|_| rng.u8(..))),
        (TypeKind::String, _) => match ty.implied_logical_type() {
            Some(logical) => out.put_bytes(moment(logical, rng).to_text(logical)?.as_bytes()),
            None => letters(rng.u32(..=MAX_LENGTH), rng, out),
        },
        (TypeKind::Record, _) => {
            out.put_long(rng.i64(0..10));
            out.put_bytes(&rng.i32(..).to_be_bytes());
        }
        _ => {
            let length = rng.u32(..=MAX_LENGTH);
            out.put_long(length.into());
            out.extend((0..length).map(|_| rng.u8(..)));
        }
    }
    Ok(())
}

/// Appends the key of a map's entry. Keys differ, since each `index` has its own length.
pub(super) fn append_key(index: usize, rng: &mut Rng, out: &mut Vec<u8>) {
    letters(3 + index as u32, rng, out);
}

/// Appends a string of `length` bytes. One in eight ends with a letter beyond ASCII.
fn letters(length: u32, rng: &mut Rng, out: &mut Vec<u8>) {
    let last = if length > 2 && rng.u8(..8) == 0 { "é" } else { "" };
    out.put_long(length.into());
    out.extend((last.len() as u32..length).map(|_| rng.u8(b'a'..=b'z')));
    out.extend_from_slice(last.as_bytes());
}

fn real(rng: &mut Rng) -> f64 {
    f64::from(rng.i32(-1_000_000_000..=1_000_000_000)) / 1000.0
}

fn moment(logical: LogicalType, rng: &mut Rng) -> Moment {
    let is_time = matches!(logical, LogicalType::Time(_));
    let seconds = rng.i64(0..if is_time { SECONDS_IN_A_DAY } else { END_OF_TIMESTAMPS });
    Moment { seconds, nanos: rng.u32(..1_000_000_000) }
}

/// A UUID with the version and variant bits of a random one.
fn v4(rng: &mut Rng) -> [u8; 16] {
    let mut bytes = rng.u128(..).to_le_bytes();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    bytes
}

fn decimal(ty: Type<'_>, logical: LogicalType, rng: &mut Rng, out: &mut Vec<u8>) -> Result<()> {
    let (precision, scale) = match logical {
        LogicalType::Decimal { precision, scale } => (precision.min(MAX_PRECISION), scale as i32),
        LogicalType::ConnectDecimal { scale } => (DEFAULT_PRECISION, scale),
        _ => (DEFAULT_PRECISION, rng.i32(0..10)),
    };
    let largest = 10_i128.pow(rng.u32(1..=precision)) - 1;
    let unscaled = rng.i128(-largest..=largest);
    let TypeKind::Fixed(size) = ty.kind() else {
        let start = out.len();
        out.push(0);
        Decimal::new(unscaled, scale).encode(logical, Length::Prefixed, out)?;
        out.splice_length(start..start + 1, out.len() - start - 1);
        return Ok(());
    };
    // Only Kafka Connect's decimal can exceed its `fixed`, and then any bytes are a valid value.
    let (digits, sign) = (unscaled.to_be_bytes(), if unscaled < 0 { 0xff } else { 0 });
    out.extend(std::iter::repeat_n(sign, size.saturating_sub(digits.len())));
    out.extend_from_slice(&digits[digits.len().saturating_sub(size)..]);
    Ok(())
}
