//! The general path for scalars: converts one exactly to what its op writes, or refuses it.

use std::fmt::{self, Display};

use super::state::{State, is_ambiguous};
use crate::error::{Error, Result, error};
use crate::logical::{Decimal, Length, Moment, excerpt, uuid};
use crate::resolve::write::op::{Dialect, LogicalWrite, WriteOp};
use crate::schema::LogicalType;
use crate::side_channel::Note;
use crate::wire::{Output, utf8};

/// A scalar, as serde passed it.
#[derive(Clone, Copy)]
pub(super) enum Scalar<'v> {
    Null,
    /// A unit struct or variant, with its name.
    Unit(&'v str),
    Boolean(bool),
    /// A `u8`.
    Byte(i32),
    Int(i32),
    Long(i128),
    Float(f32),
    Double(f64),
    /// An `f64` from `serialize_f64`, whose Rust type is not known. It could be a `rust_decimal`
    /// value that was rounded: see `exact_numbers`.
    DoubleOfUnknownOrigin(f64),
    /// The text of a number that need not fit any Rust primitive.
    Digits(&'v str),
    Text(&'v str),
    Symbol(&'v str),
    Bytes(&'v [u8]),
    Note(&'v Note),
}

impl Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Unit(name) => write!(f, "the unit {name}"),
            Self::Boolean(_) => f.write_str("a boolean"),
            Self::Byte(_) | Self::Int(_) | Self::Long(_) => f.write_str("an integer"),
            Self::Float(_) => f.write_str("a float"),
            Self::Double(_) | Self::DoubleOfUnknownOrigin(_) | Self::Digits(_) => {
                f.write_str("a double")
            }
            Self::Text(_) => f.write_str("a string"),
            Self::Symbol(symbol) => write!(f, "the symbol {symbol:?}"),
            Self::Note(Note::Symbol(symbol)) => write!(f, "the symbol {symbol:?}"),
            Self::Note(
                Note::Ticks(logical, _) | Note::Moment(logical, _) | Note::Annotated(logical, _),
            ) => logical.fmt(f),
            Self::Bytes(_) | Self::Note(_) => f.write_str("bytes"),
        }
    }
}

impl<'p> State<'p> {
    /// Writes `scalar` under any op.
    #[inline(never)]
    pub(super) fn scalar(&mut self, op: &'p WriteOp, scalar: &Scalar<'_>) -> Result<()> {
        let op = match (op, scalar) {
            (WriteOp::Buffer, _) if self.buffer_scalar(*scalar) => return Ok(()),
            (WriteOp::Optional(optional), Scalar::Null) => {
                self.out.push(optional.null_byte);
                return Ok(());
            }
            (WriteOp::Optional(optional), Scalar::Unit(_))
                if !matches!(optional.some, WriteOp::Record(_)) =>
            {
                return self.scalar(op, &Scalar::Null);
            }
            (WriteOp::Branch(..) | WriteOp::Wrapped(_), Scalar::Null) => {
                return self.null_in_variant(op);
            }
            (
                WriteOp::Optional(_) | WriteOp::Branch(..) | WriteOp::Wrapped(_) | WriteOp::Fail(_),
                _,
            ) => self.enter_known_branches(op)?,
            _ => op,
        };
        if let Scalar::DoubleOfUnknownOrigin(_) = scalar {
            self.check_not_a_rounded_decimal(op)?;
        }
        match op {
            WriteOp::Union(union) => self.scalar_in_union(union, scalar),
            _ if self.put(op, *scalar)? => Ok(()),
            _ => Err(self.mismatch(scalar, op)),
        }
    }

    /// Writes null as the content of a variant, in the outermost union there that has a null.
    fn null_in_variant(&mut self, op: &'p WriteOp) -> Result<()> {
        match op {
            WriteOp::Branch(index, content) => {
                self.out.put_length(*index);
                self.null_in_variant(content)
            }
            &WriteOp::Wrapped(index) => {
                self.null_in_variant(&self.program.records[index].fields[0].op)
            }
            _ => self.scalar(op, &Scalar::Null),
        }
    }

    /// Writes `scalar` under an op that is no union. Returns `false` if its type does not fit.
    fn put(&mut self, op: &'p WriteOp, scalar: Scalar<'_>) -> Result<bool> {
        if let (WriteOp::Bytes(_), Scalar::Text(text)) = (op, scalar)
            && is_ambiguous(text)
            && self.scratch().has_ambiguous_json
        {
            return Err(error!(
                InvalidValue,
                "as bytes, the JSON string {:?} could be UTF-8 or a code point for each byte: write \
                 plain JSON with `json::FromJson`, or give an array of numbers",
                excerpt(text)
            ));
        }
        let out = &mut *self.out;
        match (op, scalar) {
            (WriteOp::Byte { .. }, Scalar::Byte(byte)) => out.push(byte as u8),
            (_, Scalar::Byte(number) | Scalar::Int(number)) => {
                return self.put(op, Scalar::Long(number.into()));
            }
            (_, Scalar::DoubleOfUnknownOrigin(number)) => {
                return self.put(op, Scalar::Double(number));
            }
            (_, Scalar::Note(Note::Symbol(symbol))) => return self.put(op, Scalar::Symbol(symbol)),
            (_, Scalar::Note(Note::Fixed(bytes))) => return self.put(op, Scalar::Bytes(bytes)),

            (WriteOp::Logical(logical), _) => return put_logical(out, logical, scalar),
            (&WriteOp::Int(Some(to)) | &WriteOp::Long(Some(to)), _) => {
                let logical =
                    LogicalWrite { from: to, to, length: Length::Prefixed, dialect: Dialect::None };
                return put_logical(out, &logical, scalar);
            }
            (WriteOp::UuidString, _) => return put_uuid_text(out, scalar),

            (WriteOp::Null, Scalar::Null | Scalar::Unit(_)) => {}
            (&WriteOp::Record(index), Scalar::Null | Scalar::Unit(_)) => {
                let record = &self.program.records[index];
                if !record.tuple_keys.is_empty() {
                    return Ok(false);
                }
                record.fields.iter().try_for_each(|field| self.write_absent(field))?;
            }
            (
                &WriteOp::Record(index),
                Scalar::Note(_) | Scalar::Text(_) | Scalar::Digits(_) | Scalar::Long(_),
            ) if self.program.is_decimal_record(index) => return put_variable_scale(out, scalar),
            (WriteOp::Boolean, Scalar::Boolean(flag)) => out.push(flag.into()),
            (WriteOp::Byte { only_u8: false }, Scalar::Long(number)) => {
                out.push(narrow(number, "a byte")?)
            }
            (WriteOp::Int(_), Scalar::Long(number)) => {
                out.put_long(narrow::<i32>(number, "an int")?.into())
            }
            (WriteOp::Long(_), Scalar::Long(number)) => out.put_long(narrow(number, "a long")?),
            (WriteOp::Float, Scalar::Long(number)) if is_exact(number, f32::MANTISSA_DIGITS) => {
                out.extend((number as f32).to_le_bytes())
            }
            (WriteOp::Double, Scalar::Long(number)) if is_exact(number, f64::MANTISSA_DIGITS) => {
                out.extend((number as f64).to_le_bytes())
            }
            (WriteOp::Float, Scalar::Long(number)) => return Err(inexact(number, "float")),
            (WriteOp::Double, Scalar::Long(number)) => return Err(inexact(number, "double")),
            (WriteOp::Float | WriteOp::Double, Scalar::Digits(digits)) => {
                return self.put(op, Scalar::Double(parse_double(digits)?));
            }
            (WriteOp::Float, Scalar::Float(number)) => out.extend(number.to_le_bytes()),
            (WriteOp::Double, Scalar::Float(number)) => out.extend(f64::from(number).to_le_bytes()),
            (WriteOp::Double, Scalar::Double(number)) => out.extend(number.to_le_bytes()),
            (WriteOp::Float, Scalar::Double(number))
                if f64::from(number as f32) == number || number.is_nan() =>
            {
                out.extend((number as f32).to_le_bytes());
            }
            (WriteOp::Float, Scalar::Double(number)) => {
                return Err(error!(
                    InvalidValue,
                    "the double {number:?} does not fit a float exactly"
                ));
            }

            (WriteOp::String | WriteOp::MapKey, Scalar::Text(text) | Scalar::Symbol(text))
            | (WriteOp::Bytes(Length::Prefixed), Scalar::Text(text)) => {
                out.put_bytes(text.as_bytes())
            }
            (WriteOp::MapKey, Scalar::Boolean(flag)) => {
                out.put_bytes(if flag { b"true" } else { b"false" })
            }
            (WriteOp::MapKey, Scalar::Long(number)) => {
                out.put_bytes(itoa::Buffer::new().format(number).as_bytes())
            }
            (WriteOp::MapKey, Scalar::Digits(digits)) => out.put_bytes(digits.as_bytes()),
            (WriteOp::String, Scalar::Bytes(bytes)) => out.put_bytes(as_text(bytes)?.as_bytes()),
            (WriteOp::String, Scalar::Note(Note::Annotated(LogicalType::Uuid, _))) => {
                return put_uuid_text(out, scalar);
            }
            (WriteOp::String, Scalar::Note(&Note::Moment(logical, moment))) => {
                out.put_bytes(moment.to_text(logical)?.as_bytes())
            }
            (&WriteOp::Bytes(length), Scalar::Bytes(bytes)) => put_content(out, length, bytes)?,
            (WriteOp::Enum(op), Scalar::Text(symbol) | Scalar::Symbol(symbol)) => {
                let index = op.indexes.get(symbol);
                out.put_length(index.ok_or_else(|| {
                    error!(InvalidValue, "{:?} is not a symbol of {}", excerpt(symbol), op.target)
                })?);
            }

            // The value has a logical type and the schema has none, so it is written raw.
            (WriteOp::Int(_) | WriteOp::Long(_), Scalar::Note(&Note::Ticks(_, ticks))) => {
                return self.put(op, Scalar::Long(ticks.into()));
            }
            (&WriteOp::Bytes(length), Scalar::Note(Note::Annotated(_, content))) => {
                put_content(out, length, content)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn narrow<T: TryFrom<i128>>(number: i128, target: &str) -> Result<T> {
    T::try_from(number).map_err(|_| error!(InvalidValue, "{number} is out of range for {target}"))
}

fn put_content(out: &mut Vec<u8>, length: Length, content: &[u8]) -> Result<()> {
    match length {
        Length::Prefixed => out.put_bytes(content),
        Length::Fixed(size) if size == content.len() => out.extend_from_slice(content),
        Length::Fixed(size) => {
            return Err(error!(
                InvalidValue,
                "the value has {} bytes, the fixed needs {size}",
                content.len()
            ));
        }
    }
    Ok(())
}

/// Whether a float with so many bits of mantissa holds `number` exactly.
fn is_exact(number: i128, mantissa_bits: u32) -> bool {
    let magnitude = number.unsigned_abs();
    magnitude.leading_zeros() + magnitude.trailing_zeros() + mantissa_bits >= u128::BITS
}

#[cold]
fn inexact(integer: impl Display, target: &str) -> Error {
    error!(InvalidValue, "the integer {integer} does not fit a {target} exactly")
}

/// The nearest double to a number's text. An integer must fit exactly.
fn parse_double(digits: &str) -> Result<f64> {
    let is_integer = !digits.contains(['.', 'e', 'E']);
    match digits.parse::<f64>() {
        Ok(number) if is_integer && format!("{number:.0}") != digits => {
            Err(inexact(excerpt(digits), "double"))
        }
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err(error!(InvalidValue, "{} is out of range for a double", excerpt(digits))),
    }
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    utf8(bytes)
        .map_err(|_| error!(InvalidValue, "the bytes are not valid UTF-8, which a string needs"))
}

/// Writes a UUID as a `string`, always with hyphens, since Java reads no other form.
fn put_uuid_text(out: &mut Vec<u8>, scalar: Scalar<'_>) -> Result<bool> {
    match scalar {
        Scalar::Text(text) | Scalar::Symbol(text) => {
            let hyphenated = uuid::hyphenated(&uuid::from_text(text)?);
            out.put_bytes(if text.len() == hyphenated.len() {
                text.as_bytes()
            } else {
                &hyphenated
            });
        }
        Scalar::Bytes(bytes) if bytes.len() == 16 => {
            out.put_bytes(uuid::to_text(bytes)?.as_bytes())
        }
        Scalar::Bytes(bytes) => return put_uuid_text(out, Scalar::Text(as_text(bytes)?)),
        Scalar::Note(Note::Annotated(LogicalType::Uuid, bytes)) => {
            out.put_bytes(uuid::to_text(bytes)?.as_bytes())
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Writes Debezium's `VariableScaleDecimal`. A `Value` that was read from one keeps its bytes.
fn put_variable_scale(out: &mut Vec<u8>, scalar: Scalar<'_>) -> Result<bool> {
    let Scalar::Note(Note::Annotated(LogicalType::ConnectDecimal { scale }, digits)) = scalar
    else {
        return put_logical(out, &LogicalWrite::VARIABLE_SCALE, scalar);
    };
    out.put_long((*scale).into());
    out.put_bytes(digits);
    Ok(true)
}

/// Writes a time, a decimal, a duration, or a UUID as a `fixed`. Returns `false` if the type of
/// `scalar` does not fit.
fn put_logical(out: &mut Vec<u8>, op: &LogicalWrite, scalar: Scalar<'_>) -> Result<bool> {
    if let Scalar::Note(&(Note::Ticks(from, _) | Note::Moment(from, _) | Note::Annotated(from, _))) =
        scalar
        && !from.is_related_to(op.to)
    {
        return Ok(false);
    }
    if op.to.is_temporal() {
        let moment = match scalar {
            Scalar::Long(number) => Moment::from_ticks(narrow(number, "a long")?, op.from),
            Scalar::Text(text) => Moment::from_text(text, op.from)?,
            Scalar::Note(&Note::Ticks(from, ticks)) => Moment::from_ticks(ticks, from),
            Scalar::Note(&Note::Moment(_, moment)) => moment,
            _ => return Ok(false),
        };
        return op.put_moment(out, moment).map(|()| true);
    }
    let is_unconverted =
        |from, content| from == op.to && op.length.holds(content) && op.dialect == Dialect::None;
    let decimal = match (op.to, scalar) {
        // A `Value` whose logical type is unchanged is written as it was read.
        (_, Scalar::Note(Note::Annotated(from, content))) if is_unconverted(*from, content) => {
            return put_content(out, op.length, content).map(|()| true);
        }
        (LogicalType::Uuid, Scalar::Text(text)) => {
            return put_content(out, op.length, &uuid::from_text(text)?).map(|()| true);
        }
        (LogicalType::Uuid | LogicalType::Duration, Scalar::Bytes(bytes)) => {
            return put_content(out, op.length, bytes).map(|()| true);
        }
        (LogicalType::Uuid | LogicalType::Duration, _) => return Ok(false),
        (to, Scalar::Bytes(content)) if is_unconverted(op.from, content) => {
            Decimal::decode(content, to)?.fit(to)?;
            return put_content(out, op.length, content).map(|()| true);
        }
        (_, Scalar::Bytes(content)) => Decimal::decode(content, op.from)?,
        (_, Scalar::Note(Note::Annotated(from, content))) => Decimal::decode(content, *from)?,
        (_, Scalar::Text(text) | Scalar::Digits(text)) => Decimal::parse(text)?,
        (_, Scalar::Long(number)) => Decimal::new(number, 0),
        (_, Scalar::Float(number)) => Decimal::parse(&number.to_string())?,
        (_, Scalar::Double(number)) => Decimal::parse(&number.to_string())?,
        _ => return Ok(false),
    };
    op.put_decimal(out, decimal).map(|()| true)
}
