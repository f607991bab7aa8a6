//! Decimal numbers, between their Avro encodings and text. Nothing here ever rounds.

use std::borrow::Cow;
use std::fmt::{self, Display};

use num_bigint::{BigInt, Sign};

use super::{Length, ascii, excerpt};
use crate::error::{Error, Result, error};
use crate::schema::LogicalType;
use crate::wire::{Cursor, Output, short_big_endian};

/// Converting a number takes time quadratic in its digits, so longer ones are only passed on raw.
const MAX_DIGITS: u32 = 10_000;
const MAX_BYTES: usize = 4_153;

const POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The number `unscaled` × 10<sup>−`scale`</sup>.
#[derive(Clone, Debug)]
pub(crate) struct Decimal {
    unscaled: Unscaled,
    scale: i32,
}

#[derive(Clone, Debug)]
enum Unscaled {
    Small(i128),
    /// Only for what does not fit `Small`.
    Big(BigInt),
}

impl From<BigInt> for Unscaled {
    fn from(big: BigInt) -> Self {
        i128::try_from(&big).map_or(Self::Big(big), Self::Small)
    }
}

/// The unscaled values of `precision` digits are those whose magnitude is below this.
#[inline]
pub(crate) fn precision_bound(precision: u32) -> u128 {
    POWERS_OF_TEN.get(precision as usize).copied().unwrap_or(u128::MAX)
}

#[inline]
fn is_within_precision(unscaled: i128, precision: u32) -> bool {
    unscaled.unsigned_abs() < precision_bound(precision)
}

/// The shortest two's complement of `unscaled`, big-endian and followed by filler, and its length.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn small_decimal(unscaled: i128) -> ([u8; 16], usize) {
    let padding = padding(unscaled);
    ((unscaled << (8 * padding)).to_be_bytes(), 16 - padding)
}

impl Decimal {
    #[inline]
    pub(crate) fn new(unscaled: i128, scale: i32) -> Self {
        Self { unscaled: Unscaled::Small(unscaled), scale }
    }

    pub(crate) fn from_big(unscaled: BigInt, scale: i32) -> Self {
        Self { unscaled: unscaled.into(), scale }
    }

    #[inline]
    pub(crate) fn scale(&self) -> i32 {
        self.scale
    }

    #[inline]
    pub(crate) fn small(&self) -> Option<i128> {
        match self.unscaled {
            Unscaled::Small(small) => Some(small),
            Unscaled::Big(_) => None,
        }
    }

    pub(crate) fn big(&self) -> Cow<'_, BigInt> {
        match &self.unscaled {
            Unscaled::Small(small) => Cow::Owned((*small).into()),
            Unscaled::Big(big) => Cow::Borrowed(big),
        }
    }

    /// From the content of a `decimal` or a `big-decimal`. No bytes are zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn decode(content: &[u8], logical: LogicalType) -> Result<Self> {
        let (mut digits, scale) = match logical {
            LogicalType::Decimal { scale, .. } => (content, scale as i32),
            LogicalType::ConnectDecimal { scale } => (content, scale),
            _ => split_big_decimal(content)?,
        };
        if let Some(number) = short_big_endian(digits) {
            return Ok(Self::new(number.into(), scale));
        }
        let fill = digits.first().map_or(0, |&first| (first as i8) >> 7);
        while let [first, second, ..] = *digits
            && digits.len() > 16
            && (first as i8, (second as i8) >> 7) == (fill, fill)
        {
            digits = &digits[1..];
        }
        match digits.len() {
            ..=16 => {
                let append = |number: i128, &byte| number << 8 | i128::from(byte);
                Ok(Self::new(digits.iter().fold(fill.into(), append), scale))
            }
            17..=MAX_BYTES => Ok(Self::from_big(BigInt::from_signed_bytes_be(digits), scale)),
            _ => Err(too_long()),
        }
    }

    /// Appends the content of a `decimal` or a `big-decimal`, with no outer length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn encode(
        self,
        logical: LogicalType,
        extent: Length,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if let (Some(number), LogicalType::Decimal { precision, scale }, Length::Prefixed) =
            (self.small(), logical, extent)
            && self.scale == scale as i32
            && is_within_precision(number, precision)
        {
            // A copy of fixed size has no branch on the count of digits.
            let ((digits, length), start) = (small_decimal(number), out.len());
            out.extend_from_slice(&digits);
            out.truncate(start + length);
            return Ok(());
        }
        self.fit(logical)?.encode_fitted(logical, extent, out)
    }

    fn encode_fitted(self, logical: LogicalType, extent: Length, out: &mut Vec<u8>) -> Result<()> {
        let (small, big);
        let digits = match &self.unscaled {
            Unscaled::Small(number) => {
                small = number.to_be_bytes();
                &small[padding(*number)..]
            }
            Unscaled::Big(number) => {
                big = number.to_signed_bytes_be();
                &big[..]
            }
        };
        if digits.len() > MAX_BYTES {
            return Err(too_long());
        }
        if logical == LogicalType::BigDecimal {
            out.put_bytes(digits);
            out.put_long(self.scale.into());
            return Ok(());
        }
        if let Length::Fixed(size) = extent {
            if size > MAX_BYTES {
                return Err(too_long());
            }
            if digits.len() > size {
                return Err(error!(InvalidValue, "{self:.60} does not fit {size} bytes"));
            }
            let fill = ((digits[0] as i8) >> 7) as u8;
            out.extend(std::iter::repeat_n(fill, size.saturating_sub(digits.len())));
        }
        out.extend_from_slice(digits);
        Ok(())
    }

    /// At the scale of `logical`, and within its precision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fit(self, logical: LogicalType) -> Result<Self> {
        let (precision, scale) = match logical {
            LogicalType::Decimal { precision, scale } => (precision, scale),
            LogicalType::ConnectDecimal { scale } => return self.rescale(scale),
            // Java reads a `big-decimal` with a negative scale, but the specification forbids it.
            _ => return if self.scale < 0 { self.rescale(0) } else { Ok(self) },
        };
        let fitted = self.rescale(scale as i32)?;
        let fits = match &fitted.unscaled {
            Unscaled::Small(small) => is_within_precision(*small, precision),
            Unscaled::Big(big) => big.magnitude().to_string().len() <= precision as usize,
        };
        if !fits {
            return Err(fitted.too_many_digits(logical));
        }
        Ok(fitted)
    }

    #[cold]
    fn too_many_digits(self, logical: LogicalType) -> Error {
        error!(InvalidValue, "{self:.60} has too many digits for {logical}")
    }

    #[inline]
    pub(crate) fn rescale(self, scale: i32) -> Result<Self> {
        if scale == self.scale { Ok(self) } else { self.shift_to(scale) }
    }

    fn shift_to(self, scale: i32) -> Result<Self> {
        let places = scale.abs_diff(self.scale);
        if self.small() == Some(0) {
            return Ok(Self::new(0, scale));
        }
        if scale > self.scale
            && let Some(small) =
                self.small().and_then(|n| n.checked_mul(10i128.checked_pow(places)?))
        {
            return Ok(Self::new(small, scale));
        }
        if places > MAX_DIGITS {
            return Err(too_long());
        }
        let (big, power) = (self.big(), BigInt::from(10).pow(places));
        if scale > self.scale {
            Ok(Self::from_big(&*big * power, scale))
        } else if (&*big % &power).sign() == Sign::NoSign {
            Ok(Self::from_big(&*big / power, scale))
        } else {
            Err(error!(InvalidValue, "{self:.60} cannot be given {scale} places without rounding"))
        }
    }

    /// Within 96 bits and 28 places, dropping only trailing zeros.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fit_96_bits(self) -> Result<(i128, u32)> {
        match (self.within_96_bits(), self.scale) {
            (Some(small), scale @ 0..=28) => Ok((small, scale as u32)),
            _ => self.trim_to_96_bits(),
        }
    }

    #[inline]
    fn within_96_bits(&self) -> Option<i128> {
        self.small().filter(|small| small.unsigned_abs() >> 96 == 0)
    }

    fn trim_to_96_bits(self) -> Result<(i128, u32)> {
        let mut scales = (0..=self.scale.clamp(0, 28)).rev();
        let fitted = scales.find_map(|scale| {
            Some((self.clone().rescale(scale).ok()?.within_96_bits()?, scale as u32))
        });
        fitted.ok_or_else(|| error!(InvalidValue, "{self:.60} does not fit 96 bits and 28 places"))
    }

    /// From text such as `-12.50` or `1e-7`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let invalid = || error!(InvalidValue, "{:?} is not a decimal number", excerpt(text));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || whole.bytes().chain(fraction.bytes()).map(|digit| digit.wrapping_sub(b'0'));
        let count = whole.len() + fraction.len();
        if count == 0 || digits().any(|digit| digit > 9) {
            return Err(invalid());
        }
        if count > MAX_DIGITS as usize {
            return Err(too_long());
        }
        let exponent: i32 = exponent.parse().map_err(|_| invalid())?;
        let scale = (fraction.len() as i32).checked_sub(exponent).ok_or_else(invalid)?;
        let negative = mantissa.starts_with('-');
        if count <= 38 {
            let small = digits().fold(0, |number, digit| number * 10 + i128::from(digit));
            return Ok(Self::new(if negative { -small } else { small }, scale));
        }
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        let big = BigInt::from_radix_be(sign, &digits().collect::<Vec<_>>(), 10);
        Ok(Self::from_big(big.ok_or_else(invalid)?, scale))
    }

    /// Exact text, with an exponent only where the scale is negative or huge.
    pub(crate) fn to_text(&self) -> String {
        let mut text = Vec::with_capacity(24);
        self.append_text(&mut text);
        ascii(text)
    }

    /// As [`Self::to_text`].
    pub(crate) fn append_text(&self, out: &mut Vec<u8>) {
        const MAX_PLAIN_SCALE: i32 = 100;
        let (mut buffer, start) = (itoa::Buffer::new(), out.len());
        match &self.unscaled {
            Unscaled::Small(small) => out.extend_from_slice(buffer.format(*small).as_bytes()),
            Unscaled::Big(big) => out.extend_from_slice(big.to_string().as_bytes()),
        }
        let first_digit = start + usize::from(out[start] == b'-');
        let digits = out.len() - first_digit;
        match self.scale {
            0 => {}
            scale if scale > 0 && scale <= MAX_PLAIN_SCALE.max(digits as i32) => {
                let zeros = (scale as usize + 1).saturating_sub(digits);
                out.resize(out.len() + zeros, b'0');
                out[first_digit..].rotate_right(zeros);
                out.insert(out.len() - scale as usize, b'.');
            }
            scale => {
                out.push(b'e');
                out.extend_from_slice(buffer.format(-i64::from(scale)).as_bytes());
            }
        }
    }
}

impl Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

/// How many leading bytes of `number` only repeat its sign.
#[inline]
fn padding(number: i128) -> usize {
    ((number ^ (number >> 127)).leading_zeros() as usize - 1) / 8
}

fn split_big_decimal(content: &[u8]) -> Result<(&[u8], i32)> {
    let mut cursor = Cursor::new(content);
    match (cursor.bytes(), cursor.int(), cursor.rest()) {
        (Ok(digits), Ok(scale), []) => Ok((digits, scale)),
        _ => Err(error!(InvalidData, "a big-decimal must hold exactly its digits and its scale")),
    }
}

#[cold]
fn too_long() -> Error {
    error!(Limit, "a decimal of more than {MAX_DIGITS} digits can only be handled as raw bytes")
}
