//! Parses scalar values. A number is converted from its text straight to its Avro type, so that it
//! is never rounded twice.

use std::str::FromStr;

use super::Parser;
use super::text::Number;
use crate::error::{Error, ErrorKind, Result, error};
use crate::json::compiled::{Scalar, Token};
use crate::logical::json::DURATION_PARTS;
use crate::logical::{Decimal, Length, Moment, julian, uuid};
use crate::resolve::write::op::LogicalWrite;
use crate::schema::LogicalType;
use crate::schema::model::{Kind, NodeId};
use crate::wire::Output;

impl Parser<'_> {
    #[inline]
    pub(super) fn scalar(&mut self, id: NodeId, scalar: &Scalar, token: Token) -> Result<()> {
        let start = self.text.position;
        let fits = match (token, scalar) {
            (Token::String, Scalar::String) => {
                self.out.put_bytes(self.text.string()?.as_bytes());
                Ok(true)
            }
            (Token::String, _) => {
                let text = self.text.string()?;
                self.string(scalar, &text)
            }
            (Token::Number, _) => {
                let number = self.text.number()?;
                self.number(scalar, number)
            }
            (Token::Null, Scalar::Null) => return self.text.word("null"),
            (Token::Boolean, Scalar::Boolean) => {
                let flag = self.text.peek() == Some(b't');
                self.out.push(flag.into());
                return self.text.word(if flag { "true" } else { "false" });
            }
            (Token::Object, Scalar::Duration) => return self.duration(),
            _ => Ok(false),
        };
        match fits {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.wrong_type(id, start)),
            // `InvalidValue` is not fatal, so another branch of a union may still accept the value.
            Err(error) => Err(Error::new(ErrorKind::InvalidValue, error.message()).at(start)),
        }
    }

    /// Writes `text`. Returns false if the type does not accept this string.
    fn string(&mut self, scalar: &Scalar, text: &str) -> Result<bool> {
        match *scalar {
            Scalar::Enum(ref symbols) => match symbols.get(text) {
                Some(index) => self.out.put_length(index),
                None => return Ok(false),
            },
            Scalar::Bytes(extent) => self.code_points(extent, text)?,
            Scalar::Float | Scalar::Double => {
                let number = match text {
                    "NaN" => f32::NAN,
                    "Infinity" | "INF" => f32::INFINITY,
                    "-Infinity" | "-INF" => f32::NEG_INFINITY,
                    _ => return Ok(false),
                };
                match scalar {
                    Scalar::Float => self.out.extend(number.to_le_bytes()),
                    _ => self.out.extend(f64::from(number).to_le_bytes()),
                }
            }
            Scalar::Temporal { logical, has_legacy_calendar } => {
                let mut moment = Moment::from_exact_text(text, logical)?;
                if has_legacy_calendar {
                    moment = julian::from_gregorian(moment, logical)?;
                }
                let ticks = moment.to_ticks(logical)?;
                if Moment::from_ticks(ticks, logical) != moment {
                    return Err(Moment::too_precise(text, logical));
                }
                self.out.put_long(ticks);
            }
            Scalar::Decimal(logical, extent) => self.decimal(logical, extent, text)?,
            Scalar::VariableScaleDecimal => self.variable_scale_decimal(text)?,
            Scalar::Uuid(Length::Fixed(_)) => self.out.extend(uuid::from_text(text)?),
            Scalar::Uuid(Length::Prefixed) => {
                uuid::from_text(text)?;
                self.out.put_bytes(text.as_bytes());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Writes `number`. Returns false if the type does not accept numbers.
    #[inline]
    fn number(&mut self, scalar: &Scalar, number: Number<'_>) -> Result<bool> {
        match *scalar {
            Scalar::Int => {
                let int: i32 = self.integer(number, "an int")?;
                self.out.put_long(int.into());
            }
            Scalar::Long => {
                let long = self.integer(number, "a long")?;
                self.out.put_long(long);
            }
            Scalar::Float => {
                let float: f32 = parse_float(number, "a float")?;
                self.is_loose |=
                    number.is_integer || (self.is_trial && !is_shortest(float, number));
                self.out.extend(float.to_le_bytes());
            }
            Scalar::Double => {
                self.is_loose |= number.is_integer;
                self.out.extend(parse_float::<f64>(number, "a double")?.to_le_bytes());
            }
            Scalar::Temporal { logical, .. } => {
                let ticks = match logical.base() {
                    Kind::Int => self.integer::<i32>(number, "an int")?.into(),
                    _ => self.integer(number, "a long")?,
                };
                // Only a time beyond the calendar is printed as a number.
                self.is_loose |=
                    self.is_trial && Moment::from_ticks(ticks, logical).to_civil(logical).is_ok();
                self.out.put_long(ticks);
            }
            Scalar::Decimal(logical, extent) => {
                self.is_loose = true;
                self.decimal(logical, extent, number.text)?;
            }
            Scalar::VariableScaleDecimal => {
                self.is_loose = true;
                self.variable_scale_decimal(number.text)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Parses an integer. `1.0` and `1e3` are accepted, and `1.5` is not.
    #[inline]
    fn integer<T: FromStr + TryFrom<i128>>(&mut self, number: Number<'_>, name: &str) -> Result<T> {
        self.is_loose |= !number.is_integer;
        let whole = || exact_integer(number.text)?.try_into().ok();
        number.text.parse().ok().or_else(whole).ok_or_else(|| out_of_range(number, name))
    }

    fn code_points(&mut self, extent: Length, text: &str) -> Result<()> {
        match (extent, text.chars().count()) {
            (Length::Prefixed, length) => self.out.put_length(length),
            (Length::Fixed(size), length) if size == length => {}
            (Length::Fixed(size), length) => {
                return Err(error!(
                    InvalidValue,
                    "the string has {length} bytes, the fixed has {size}"
                ));
            }
        }
        for character in text.chars() {
            self.out.push(character.try_into().map_err(|_| {
                error!(
                    InvalidValue,
                    "{character:?} is not a byte: each is a code point up to U+00FF"
                )
            })?);
        }
        Ok(())
    }

    fn decimal(&mut self, logical: LogicalType, extent: Length, text: &str) -> Result<()> {
        let decimal = Decimal::parse(text)?;
        self.is_loose |= match logical {
            LogicalType::Decimal { scale, .. } => decimal.scale() != scale as i32,
            LogicalType::ConnectDecimal { scale } => decimal.scale() != scale,
            _ => false,
        };
        let start = self.out.len();
        if extent != Length::Prefixed {
            return decimal.encode(logical, extent, self.out);
        }
        self.out.push(0);
        decimal.encode(logical, extent, self.out)?;
        self.out.splice_length(start..start + 1, self.out.len() - start - 1);
        Ok(())
    }

    fn variable_scale_decimal(&mut self, text: &str) -> Result<()> {
        LogicalWrite::VARIABLE_SCALE.put_decimal(self.out, Decimal::parse(text)?)
    }

    /// Parses the object of a duration. A missing member is zero.
    #[inline(never)]
    fn duration(&mut self) -> Result<()> {
        let mut parts = [None; DURATION_PARTS.len()];
        self.text.position += 1;
        while self.text.has_more(parts.iter().all(Option::is_none), b'}')? {
            let (key, position) = self.text.key()?;
            let index = DURATION_PARTS.iter().position(|name| *name == key);
            let (Some(index), Token::Number) =
                (index.filter(|&index| parts[index].is_none()), self.text.token()?)
            else {
                let why = format_args!("a duration has one number for each of {DURATION_PARTS:?}");
                return Err(self.mismatch(position, why));
            };
            let number = self.text.number()?;
            let part = self.integer::<u32>(number, "32 unsigned bits");
            parts[index] = Some(part.map_err(|error| error.in_field(&key).at(position))?);
        }
        self.is_loose |= parts.contains(&None);
        self.out.extend(parts.into_iter().flat_map(|part| part.unwrap_or(0).to_le_bytes()));
        Ok(())
    }
}

/// The value of `text`, if it has no fraction.
fn exact_integer(text: &str) -> Option<i128> {
    const MAX_DIGITS: usize = 20;
    // The exponent is checked first, since shifting by a large one is slow.
    let is_near =
        |number: &Decimal| number.scale().unsigned_abs() as usize <= text.len() + MAX_DIGITS;
    Decimal::parse(text).ok().filter(is_near)?.rescale(0).ok()?.small()
}

/// Parses a `float` or a `double`. A number that overflows is an error, not an infinity.
#[inline]
fn parse_float<T: FromStr + Into<f64> + Copy>(number: Number<'_>, name: &str) -> Result<T> {
    let parsed = number
        .text
        .parse()
        .ok()
        .filter(|&parsed: &T| parsed.into().is_finite() || number.is_word());
    parsed.ok_or_else(|| out_of_range(number, name))
}

/// Whether `float` would be printed with the digits of `number`.
fn is_shortest(float: f32, number: Number<'_>) -> bool {
    serde_json::to_string(&float).is_ok_and(|printed| printed.parse::<f64>() == number.text.parse())
}

#[cold]
fn out_of_range(number: Number<'_>, name: &str) -> Error {
    error!(InvalidValue, "{:.60} does not fit {name}", number.text)
}
