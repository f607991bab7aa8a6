//! Which values the types of the chosen crates can hold. Avro allows any value of the base type as
//! the default of a logical type.

use std::ops::RangeInclusive;

use avro_serde::schema::{LogicalType, TimeUnit, Type, TypeKind};

use super::options::{CalendarCrate, DecimalCrate, Options};

const DAY_SECONDS: i64 = 86_400;

/// Whether the type that `options` give `ty` can hold `datum`.
pub fn holds(options: Options, ty: Type<'_>, datum: &[u8]) -> bool {
    options.chosen_type(ty).is_none() || check(options, ty, datum).unwrap_or(false)
}

fn check(options: Options, ty: Type<'_>, datum: &[u8]) -> Option<bool> {
    let schema = ty.to_schema().ok()?;
    let number = || avro_serde::from_slice::<i64>(datum, &schema).ok();
    let seconds = |unit| {
        number().map(|count| match unit {
            TimeUnit::Millis => count.div_euclid(1_000),
            TimeUnit::Micros => count.div_euclid(1_000_000),
            _ => count.div_euclid(1_000_000_000),
        })
    };
    let text = || avro_serde::from_slice::<String>(datum, &schema).ok();
    Some(match ty.logical_type()? {
        LogicalType::Date => days(options).contains(&number()?),
        LogicalType::Time(unit) => (0..DAY_SECONDS).contains(&seconds(unit)?),
        // A `jiff::Timestamp` leaves room for any offset from UTC.
        LogicalType::Timestamp(unit) if options.calendar == Some(CalendarCrate::Jiff) => {
            (-377_705_023_201..=253_402_207_200).contains(&seconds(unit)?)
        }
        LogicalType::Timestamp(unit) | LogicalType::LocalTimestamp(unit) => {
            days(options).contains(&seconds(unit)?.div_euclid(DAY_SECONDS))
        }
        LogicalType::Uuid => ty.kind() != TypeKind::String || is_uuid(&text()?),
        _ => {
            let text = text()?;
            options.decimal != Some(DecimalCrate::RustDecimal) || fits_rust_decimal(&text)
        }
    })
}

/// The first and last day of the calendar crate, counted from 1970.
fn days(options: Options) -> RangeInclusive<i64> {
    match options.calendar {
        Some(CalendarCrate::Chrono) => -96_465_292..=95_026_236,
        _ => -4_371_587..=2_932_896,
    }
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// It has 96 bits, and at most 28 digits after the point.
fn fits_rust_decimal(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits = format!("{whole}{fraction}").parse::<i128>();
    fraction.len() <= 28 && digits.is_ok_and(|digits| digits.unsigned_abs() < 1 << 96)
}
