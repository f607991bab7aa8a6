//! Conversions between logical types, in big integers.

use avro_serde::schema::{LogicalType, TimeUnit, Type, TypeKind};
use integer_encoding::VarInt;
use num_bigint::BigInt;

use crate::generate::Datum;

/// What the writer's values mean. A decimal keeps its scale also where its precision is invalid.
fn meaning(writer: Type<'_>) -> Option<LogicalType> {
    let is_decimal = writer.attribute("logicalType") == Some("\"decimal\"");
    let scale =
        writer.attribute("scale").filter(|_| is_decimal).and_then(|scale| scale.parse().ok());
    writer.logical_type().or(scale.map(|scale| LogicalType::ConnectDecimal { scale }))
}

/// Whether the two measure the same thing. Nothing unless both have an annotation.
pub fn related(writer: Type<'_>, reader: Type<'_>) -> Option<bool> {
    let family = |logical: LogicalType| {
        let name = logical.name().trim_start_matches("big-");
        name.rsplit_once('-').map_or(name, |(family, _unit)| family)
    };
    Some(family(meaning(writer)?) == family(reader.logical_type()?))
}

/// Converts between related types. Nothing if the value does not fit.
pub fn convert(datum: &Datum, writer: Type<'_>, reader: Type<'_>) -> Option<Datum> {
    let (from, to) = (meaning(writer).or(reader.logical_type())?, reader.logical_type()?);
    match (datum, to) {
        _ if from == to && writer.kind() == reader.kind() => Some(datum.clone()),
        (&Datum::Number(ticks), _) => {
            let ticks = (i128::from(ticks) * nanoseconds(from)).div_euclid(nanoseconds(to));
            Some(Datum::Number(match reader.kind() {
                TypeKind::Int => i32::try_from(ticks).ok()?.into(),
                _ => ticks.try_into().ok()?,
            }))
        }
        (Datum::Fixed(bytes), LogicalType::Uuid) => {
            let mut text = hex::encode(bytes);
            [8, 13, 18, 23].into_iter().for_each(|at| text.insert(at, '-'));
            Some(Datum::Prefixed(text.into()))
        }
        (Datum::Prefixed(text), LogicalType::Uuid) => {
            let bytes = hex::decode(str::from_utf8(text).ok()?.replace('-', "")).ok()?;
            (bytes.len() == 16).then_some(Datum::Fixed(bytes))
        }
        (Datum::Prefixed(content) | Datum::Fixed(content), _) => decimal(content, from, reader),
        _ => None,
    }
}

fn nanoseconds(logical: LogicalType) -> i128 {
    use LogicalType::{LocalTimestamp, Time, Timestamp};
    let (Time(unit) | Timestamp(unit) | LocalTimestamp(unit)) = logical else { return 1 };
    match unit {
        TimeUnit::Millis => 1_000_000,
        TimeUnit::Micros => 1_000,
        TimeUnit::Nanos => 1,
    }
}

/// The unscaled number and the scale of a decimal.
pub fn decimal_parts(content: &[u8], from: LogicalType) -> Option<(BigInt, i64)> {
    let (digits, scale) = match from {
        LogicalType::Decimal { scale, .. } => (content, i64::from(scale)),
        LogicalType::ConnectDecimal { scale } => (content, i64::from(scale)),
        _ => split_big_decimal(content)?,
    };
    Some((BigInt::from_signed_bytes_be(digits), scale))
}

/// `number` with `shift` more places, unless that would round it.
pub fn shifted(number: BigInt, shift: i64) -> Option<BigInt> {
    // No generated number has this many digits, so a longer shift has the same outcome.
    let shift = shift.clamp(-300, 300);
    let power = |places: i64| BigInt::from(10).pow(places.max(0) as u32);
    let scaled = &number * power(shift) / power(-shift);
    (&scaled * power(-shift) == number * power(shift)).then_some(scaled)
}

fn decimal(content: &[u8], from: LogicalType, reader: Type<'_>) -> Option<Datum> {
    let (number, own_scale) = decimal_parts(content, from)?;
    let Some(LogicalType::Decimal { precision, scale }) = reader.logical_type() else {
        return Some(Datum::Prefixed(Datum::big_decimal(&number.to_signed_bytes_be(), own_scale)));
    };
    let scaled = shifted(number, i64::from(scale) - own_scale)?;
    encode_decimal(&scaled, precision, reader)
}

/// The datum of `reader` for a number that has its scale.
pub fn encode_decimal(scaled: &BigInt, precision: u32, reader: Type<'_>) -> Option<Datum> {
    if scaled.magnitude().to_string().len() > precision as usize {
        return None;
    }
    let digits = scaled.to_signed_bytes_be();
    let TypeKind::Fixed(size) = reader.kind() else { return Some(Datum::Prefixed(digits)) };
    let sign = if *scaled < BigInt::ZERO { 0xff } else { 0 };
    Some(Datum::Fixed([vec![sign; size.checked_sub(digits.len())?], digits].concat()))
}

fn split_big_decimal(content: &[u8]) -> Option<(&[u8], i64)> {
    let (length, used) = i64::decode_var(content)?;
    let (digits, rest) = content[used..].split_at_checked(length.try_into().ok()?)?;
    let (scale, used) = i64::decode_var(rest)?;
    (used == rest.len() && used <= 5 && i32::try_from(scale).is_ok()).then_some((digits, scale))
}
