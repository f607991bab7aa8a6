//! What resolution does to the values of a scalar type, as its compiled op shows.

use std::fmt::{self, Display};

use super::compatibility::check_logical_types;
use super::op::{AnnotatedOp, Number, Op, TemporalOp, TimeSource};
use super::{ShapedType, scalars};
use crate::schema::{LogicalType, TimeUnit, Type, TypeKind};

/// What a change to a schema does to data that was written before it, from harmless to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DataEffect {
    /// Old values read as they were.
    Kept,
    /// Old values read as another type, unit or scale, with nothing lost.
    Converted,
    /// Old records lack the field, and get its default.
    Defaulted,
    /// Old data reads with no error, but values are dropped, rounded or replaced.
    Lost,
    /// Reading fails: for every record, or for those with the branch, symbol or digits in question.
    Unreadable,
}

impl DataEffect {
    /// The variant's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Converted => "converted",
            Self::Defaulted => "defaulted",
            Self::Lost => "lost",
            Self::Unreadable => "unreadable",
        }
    }
}

impl Display for DataEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What happens when one type is read as another.
pub(crate) struct Conversion {
    pub(crate) effect: DataEffect,
    /// The effect in words.
    pub(crate) consequence: &'static str,
    /// Whether an unusual value is an error, although the effect is not `Unreadable`.
    pub(crate) can_fail: bool,
    pub(crate) fix: Option<String>,
}

impl Conversion {
    /// For two types that are not unions, and not two records, enums, arrays or maps.
    pub(crate) fn of(writer: Type<'_>, reader: Type<'_>) -> Self {
        use DataEffect::*;
        let op = scalars::compile(writer, ShapedType::plain(reader));
        let converted = Self::new(Converted, "old values are converted");
        let conversion = match &op {
            Op::Fail(fault) => {
                return Self::new(Unreadable, "old values cannot be read").fixed_by(&fault.fix);
            }
            Op::Promote(Number::Int | Number::Long, Number::Float) => {
                Self::new(Lost, "integers beyond 2^24 are rounded")
            }
            Op::Promote(Number::Long, Number::Double) => {
                Self::new(Lost, "integers beyond 2^53 are rounded")
            }
            Op::Temporal(op) => Self::of_time(op, writer.kind() == reader.kind()),
            Op::Annotated(op) if would_round(op) => Self::too_narrow(),
            Op::Annotated(op) if op.from != op.to || writer.kind() != reader.kind() => {
                Self { can_fail: can_overflow_or_be_invalid(op, writer), ..converted }
            }
            Op::String if writer.kind() == TypeKind::Bytes => {
                Self::new(Converted, "old bytes become text, or an error if they are not UTF-8")
                    .failing()
            }
            _ if writer.kind() != reader.kind() => converted,
            _ => Self::new(Kept, "old values keep their raw form, and change their meaning"),
        };
        // A raw value need not be valid as the logical type that it is given.
        let is_annotated_anew = writer.logical_type().is_none() && reader.logical_type().is_some();
        match check_logical_types(writer, reader, op) {
            Op::Fail(fault) if !fault.is_warning => Self::too_narrow().fixed_by(&fault.fix),
            _ if is_annotated_anew && conversion.effect != Unreadable => conversion.failing(),
            _ => conversion,
        }
    }

    fn of_time(op: &TemporalOp, has_same_base: bool) -> Self {
        use DataEffect::*;
        match (unit(op.from), unit(op.to)) {
            (from, to) if from > to => Self::new(Lost, "the finer digits of old times are dropped"),
            _ if matches!(op.source, TimeSource::Text | TimeSource::TextWithZ) => {
                Self::new(Converted, "old text is parsed").failing()
            }
            (from, to) if from == to && has_same_base => Self::new(Kept, "old values are kept"),
            (from, to) if from == to => Self::new(Converted, "old values are converted"),
            (_, Some(TimeUnit::Nanos)) if !matches!(op.to, LogicalType::Time(_)) => Self::new(
                Converted,
                "old times are converted, and one outside the years 1677 to 2262 is an error",
            )
            .failing(),
            _ => Self::new(Converted, "old times are converted to the new unit").failing(),
        }
    }

    fn too_narrow() -> Self {
        Self::new(DataEffect::Unreadable, "an old value with more digits cannot be read")
    }

    fn new(effect: DataEffect, consequence: &'static str) -> Self {
        Self { effect, consequence, can_fail: false, fix: None }
    }

    fn failing(self) -> Self {
        Self { can_fail: true, ..self }
    }

    fn fixed_by(self, fix: &str) -> Self {
        Self { fix: Some(fix.to_owned()), ..self }
    }
}

fn unit(logical: LogicalType) -> Option<TimeUnit> {
    use LogicalType::{LocalTimestamp, Time, Timestamp};
    match logical {
        Time(unit) | Timestamp(unit) | LocalTimestamp(unit) => Some(unit),
        _ => None,
    }
}

/// Whether the reader has a Kafka Connect decimal with fewer places than the writer's values.
fn would_round(op: &AnnotatedOp) -> bool {
    use LogicalType::{ConnectDecimal, Decimal};
    match (op.from, op.to) {
        (Decimal { scale, .. }, ConnectDecimal { scale: places }) => places < scale as i32,
        (ConnectDecimal { scale }, ConnectDecimal { scale: places }) => places < scale,
        (_, to) => matches!(to, ConnectDecimal { .. }),
    }
}

/// Whether the conversion parses a UUID's text, or involves a decimal with no stated precision.
fn can_overflow_or_be_invalid(op: &AnnotatedOp, writer: Type<'_>) -> bool {
    use LogicalType::{BigDecimal, Decimal, Uuid};
    match (op.from, op.to) {
        (_, Uuid) => writer.kind() == TypeKind::String,
        (Decimal { .. }, Decimal { .. } | BigDecimal) => false,
        _ => true,
    }
}
