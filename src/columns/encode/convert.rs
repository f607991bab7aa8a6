//! Writes a scalar under any type that can hold it exactly.

use super::view::{TimeKind, Values};
use crate::error::{Error, Result, error};
use crate::logical::{Decimal, Length, Moment, excerpt, julian, precision_bound, uuid};
use crate::schema::{LogicalType, Type, TypeKind};
use crate::wire::{Output, utf8};

/// How well a type suits a column. A union's branch is chosen by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// It is the column's own type.
    Same,
    /// It holds the same kind of value, in another size or unit.
    Similar,
    /// The values are converted.
    Converted,
}

/// The logical type that values are written in. A column with no meaning of its own goes into a
/// dialect's type as it is, such as text into Debezium's `ZonedTimestamp`.
fn logical_type(values: &Values<'_>, ty: Type<'_>) -> Option<LogicalType> {
    match (values, ty.kind()) {
        (Values::Time(..), TypeKind::Int | TypeKind::Long)
        | (Values::Decimal128(..) | Values::Decimal256(..), TypeKind::Bytes | TypeKind::Fixed(_)) => {
            ty.implied_logical_type()
        }
        _ => ty.logical_type(),
    }
}

/// How well `ty` suits scalar `values`, or `None` if they cannot be written under it.
pub(super) fn fit(values: &Values<'_>, ty: Type<'_>) -> Option<Fit> {
    use {Fit::*, LogicalType as L, TypeKind as K, Values as V};
    let is_number = matches!(ty.kind(), K::Int | K::Long | K::Float | K::Double);
    let is_integer = matches!(values, V::Int(_) | V::Long(_) | V::Unsigned(_));
    Some(match (values, logical_type(values, ty), ty.kind()) {
        (V::Boolean(_), _, K::Boolean)
        | (V::Int(_), None, K::Int)
        | (V::Long(_), None, K::Long)
        | (V::Float(_), _, K::Float)
        | (V::Double(_), _, K::Double)
        | (V::Text(_), None, K::String)
        | (V::Interval(_), Some(L::Duration), _) => Same,
        (_, None, K::Long) if is_integer => Similar,
        (_, logical, _) if is_integer && (is_number || logical.is_some_and(L::is_decimal)) => {
            Converted
        }
        (V::Float(_) | V::Double(_), _, K::Float | K::Double) => Similar,
        (V::Decimal128(..) | V::Decimal256(..), Some(logical), _) if logical.is_decimal() => Same,
        (&V::Time(_, kind, unit), Some(logical), _) if time_kind(logical) == Some(kind) => {
            if unit == nanos_in_unit(logical) { Same } else { Similar }
        }
        (V::Text(_), _, K::Enum) | (V::Text(_), Some(L::Uuid), _) => Similar,
        (V::Text(_), Some(logical), _) if logical != L::Duration => Converted,
        (V::Text(_), None, K::Bytes) => Converted,
        (&V::Binary(super::Offsets::Fixed(size), _), logical, kind) => match (logical, kind) {
            (None | Some(L::Uuid), K::Fixed(wanted)) if wanted == size => Same,
            (Some(L::Uuid), _) if size == 16 => Similar,
            (None, K::Bytes) => Similar,
            _ => return None,
        },
        (V::Binary(..) | V::Slices(_), None, K::Bytes) => Same,
        (V::Binary(..) | V::Slices(_), None | Some(L::Uuid), K::Fixed(_) | K::String) => Converted,
        _ => return None,
    })
}

fn time_kind(logical: LogicalType) -> Option<TimeKind> {
    Some(match logical {
        LogicalType::Date => TimeKind::Date,
        LogicalType::Time(_) => TimeKind::Time,
        LogicalType::Timestamp(_) => TimeKind::Timestamp,
        LogicalType::LocalTimestamp(_) => TimeKind::LocalTimestamp,
        _ => return None,
    })
}

fn nanos_in_unit(logical: LogicalType) -> i64 {
    Moment::from_ticks(1, logical).to_nanos() as i64
}

/// A column of scalars, and a type that [fits](fit) it.
pub(super) struct Conversion<'a> {
    values: &'a Values<'a>,
    ty: Type<'a>,
    logical: Option<LogicalType>,
}

impl<'a> Conversion<'a> {
    pub(super) fn new(values: &'a Values<'a>, ty: Type<'a>) -> Self {
        Self { values, ty, logical: logical_type(values, ty) }
    }

    /// The values, if they are UUIDs of 16 bytes and their type is a `string`.
    pub(super) fn uuids_as_text(&self) -> Option<&'a [[u8; 16]]> {
        match (self.values, self.logical?, self.ty.kind()) {
            (
                Values::Binary(super::Offsets::Fixed(16), bytes),
                LogicalType::Uuid,
                TypeKind::String,
            ) => Some(bytes.as_chunks().0),
            _ => None,
        }
    }

    /// If the values are decimals of 128 bits in the scale of their type: the values, the bound on
    /// their magnitude, and the length that the type gives them.
    pub(super) fn small_decimals(&self) -> Option<(&'a [i128], u128, Length)> {
        let (Values::Decimal128(numbers, own_scale), LogicalType::Decimal { precision, scale }) =
            (self.values, self.logical?)
        else {
            return None;
        };
        let length = Length::of(self.ty);
        let capacity = match length {
            Length::Prefixed => u128::MAX,
            Length::Fixed(size @ 1..=16) => 1 << (8 * size - 1),
            Length::Fixed(_) => return None,
        };
        let bound = precision_bound(precision).min(capacity);
        (*own_scale == scale as i32).then_some((numbers, bound, length))
    }

    #[inline(never)]
    pub(super) fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        match self.values {
            Values::Float(numbers) => self.float(numbers[row].into(), out),
            Values::Double(numbers) => self.float(numbers[row], out),
            &Values::Time(ref ticks, _, unit) => {
                let nanos = integer_at(ticks, row) * i128::from(unit);
                self.moment(Moment::from_nanos(nanos).ok_or_else(|| self.refuse(nanos))?, out)
            }
            Values::Decimal128(numbers, scale) => {
                self.decimal(Decimal::new(numbers[row], *scale), out)
            }
            &Values::Decimal256(ref numbers, scale) => {
                let logical = LogicalType::ConnectDecimal { scale };
                self.decimal(Decimal::decode(&numbers[row], logical)?, out)
            }
            Values::Interval(intervals) => duration(intervals[row], out),
            Values::Text(_) => self.text(utf8(self.values.bytes(row))?, out),
            Values::Binary(..) | Values::Slices(_) => self.bytes(self.values.bytes(row), out),
            integers => self.integer(integer_at(integers, row), out),
        }
    }

    #[cold]
    fn refuse(&self, value: impl std::fmt::Display) -> Error {
        error!(InvalidValue, "{value} does not fit {} exactly", self.ty)
    }

    fn integer(&self, number: i128, out: &mut Vec<u8>) -> Result<()> {
        match self.ty.kind() {
            TypeKind::Int if i32::try_from(number).is_ok() => out.put_long(number as i64),
            TypeKind::Long if i64::try_from(number).is_ok() => out.put_any_long(number as i64),
            TypeKind::Float | TypeKind::Double if number as f64 as i128 == number => {
                return self.float(number as f64, out);
            }
            TypeKind::Bytes | TypeKind::Fixed(_) => {
                return self.decimal(Decimal::new(number, 0), out);
            }
            _ => return Err(self.refuse(number)),
        }
        Ok(())
    }

    fn float(&self, number: f64, out: &mut Vec<u8>) -> Result<()> {
        if self.ty.kind() == TypeKind::Double {
            out.extend_from_slice(&number.to_le_bytes());
        } else if f64::from(number as f32) == number || number.is_nan() {
            out.extend_from_slice(&(number as f32).to_le_bytes());
        } else {
            return Err(self.refuse(number));
        }
        Ok(())
    }

    fn moment(&self, moment: Moment, out: &mut Vec<u8>) -> Result<()> {
        let logical = self.logical.unwrap_or(LogicalType::Date);
        let ticks = moment.to_ticks(logical)?;
        if Moment::from_ticks(ticks, logical) != moment {
            let Moment { seconds, nanos } = moment;
            return Err(self.refuse(format_args!("a time of {seconds} s and {nanos} ns")));
        }
        if self.ty.has_legacy_calendar() && julian::to_gregorian(moment, logical)? != moment {
            return Err(error!(
                InvalidValue,
                "the file is in Spark's legacy calendar, in which so old a date means another day"
            ));
        }
        self.integer(ticks.into(), out)
    }

    fn decimal(&self, decimal: Decimal, out: &mut Vec<u8>) -> Result<()> {
        let (logical, length) =
            (self.logical.unwrap_or(LogicalType::BigDecimal), Length::of(self.ty));
        if length != Length::Prefixed {
            return decimal.encode(logical, length, out);
        }
        let start = out.len();
        out.push(0);
        decimal.encode(logical, length, out)?;
        out.splice_length(start..start + 1, out.len() - start - 1);
        Ok(())
    }

    fn text(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        match (self.logical, self.ty.kind()) {
            (Some(LogicalType::Uuid), TypeKind::String) => {
                uuid::from_text(text).map(|_| out.put_bytes(text.as_bytes()))
            }
            (Some(LogicalType::Uuid), _) => self.bytes(&uuid::from_text(text)?, out),
            (Some(logical), _) if logical.is_decimal() => self.decimal(Decimal::parse(text)?, out),
            (Some(logical), _) => self.moment(Moment::from_text(text, logical)?, out),
            (None, _) => self.bytes(text.as_bytes(), out),
        }
    }

    fn bytes(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match (self.logical, self.ty.kind(), bytes.try_into()) {
            (None, TypeKind::String, _) if utf8(bytes).is_ok() => out.put_bytes(bytes),
            (None, TypeKind::String, _) => {
                return Err(error!(InvalidValue, "the bytes are not UTF-8"));
            }
            (_, TypeKind::String, Ok(sixteen)) => out.put_bytes(&uuid::hyphenated(sixteen)),
            (_, TypeKind::Fixed(size), _) if size == bytes.len() => out.extend_from_slice(bytes),
            (_, TypeKind::Bytes, _) => out.put_bytes(bytes),
            _ => return Err(self.refuse(format_args!("a value of {} bytes", bytes.len()))),
        }
        Ok(())
    }
}

fn integer_at(values: &Values<'_>, row: usize) -> i128 {
    match values {
        Values::Int(numbers) => numbers[row].into(),
        Values::Long(numbers) => numbers[row].into(),
        Values::Unsigned(numbers) => numbers[row].into(),
        _ => panic!("the counts of a time must be integers"),
    }
}

fn duration((months, days, nanos): (i32, i32, i64), out: &mut Vec<u8>) -> Result<()> {
    match (u32::try_from(months), u32::try_from(days), u32::try_from(nanos / 1_000_000)) {
        (Ok(months), Ok(days), Ok(millis)) if nanos % 1_000_000 == 0 => {
            out.extend_from_slice([months, days, millis].map(u32::to_le_bytes).as_flattened());
            Ok(())
        }
        _ => Err(error!(
            InvalidValue,
            "{months} months, {days} days and {nanos} ns do not fit a duration, which counts \
             whole milliseconds and is never negative"
        )),
    }
}

#[cold]
pub(super) fn unknown_symbol(text: &[u8]) -> Error {
    error!(
        InvalidValue,
        "{:?} is not a symbol of the enum",
        excerpt(&String::from_utf8_lossy(text))
    )
}
