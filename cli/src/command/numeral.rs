//! Numbers as they are written in CSV and JSON, and the type that keeps their digits.

use std::io::Write;

use avro_serde_arrow::arrow_schema::{DECIMAL256_MAX_PRECISION, DataType};

/// A double gives back any number of this many digits.
const SAFE_DIGITS: usize = f64::DIGITS as usize;

/// The parts of a decimal number's text.
pub struct Numeral<'a> {
    text: &'a str,
    sign: &'a str,
    whole: &'a str,
    /// `.` or `,`.
    pub mark: Option<char>,
    fraction: &'a str,
    /// With its `e`, or empty.
    exponent: &'a str,
}

fn split_sign(text: &str) -> (&str, &str) {
    text.split_at(text.starts_with(['+', '-']).into())
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The digits of a number's text before any exponent, without the zeros at both ends.
fn significant_digits(text: &[u8]) -> &[u8] {
    let mantissa = text.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next().unwrap_or(text);
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let ends =
        mantissa.iter().position(is_significant).zip(mantissa.iter().rposition(is_significant));
    ends.map_or(&[], |(first, last)| &mantissa[first..=last])
}

impl<'a> Numeral<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (sign, rest) = split_sign(text);
        let (whole, rest) = split_digits(rest);
        let mark = rest.bytes().next().filter(|it| matches!(it, b'.' | b',')).map(char::from);
        let (fraction, exponent) = split_digits(&rest[usize::from(mark.is_some())..]);
        let is_power =
            |power| matches!(split_digits(split_sign(power).1), (digits, "") if !digits.is_empty());
        let is_valid = whole.len() + fraction.len() > 0
            && (exponent.is_empty() || exponent.strip_prefix(['e', 'E']).is_some_and(is_power));
        is_valid.then_some(Self { text, sign, whole, mark, fraction, exponent })
    }

    /// Whether it has no mark and no exponent.
    pub fn is_integer(&self) -> bool {
        self.mark.is_none() && self.exponent.is_empty()
    }

    /// Whether it is an integer of 64 bits.
    pub fn is_long(&self) -> bool {
        self.is_integer() && (self.whole.len() < 19 || self.text.parse::<i64>().is_ok())
    }

    /// The nearest double.
    pub fn to_double(&self) -> f64 {
        let parsed = match self.mark {
            Some(',') => self.text.replace(',', ".").parse(),
            _ => self.text.parse(),
        };
        parsed.unwrap_or(f64::NAN)
    }

    /// Appends it in JSON's grammar, which has no plus sign, leading zero or bare point.
    pub fn append_json(&self, json: &mut Vec<u8>) {
        let or_zero =
            |digits: &'a str| if digits.is_empty() { &b"0"[..] } else { digits.as_bytes() };
        json.extend((self.sign == "-").then_some(b'-'));
        json.extend_from_slice(or_zero(self.whole.trim_start_matches('0')));
        if self.mark.is_some() {
            json.push(b'.');
            json.extend_from_slice(or_zero(self.fraction));
        }
        json.extend_from_slice(self.exponent.as_bytes());
    }

    /// Whether the mark could also be a thousands separator, as in `1,234`.
    pub fn is_ambiguous(&self) -> bool {
        (1..=3).contains(&self.whole.len())
            && !self.whole.starts_with('0')
            && self.fraction.len() == 3
            && self.exponent.is_empty()
    }

    /// Whether it looks like a code that a number would not keep: `01234`, `+4930123` or `12E3`.
    pub fn is_code(&self) -> bool {
        let has_leading_zero = self.whole.len() > 1 && self.whole.starts_with('0');
        let has_unsigned_power = !self.exponent.is_empty() && !self.exponent.contains(['+', '-']);
        has_leading_zero || self.mark.is_none() && (self.sign == "+" || has_unsigned_power)
    }

    /// Whether a double gives these digits back.
    fn fits_double(&self) -> bool {
        if self.exponent.is_empty() && self.whole.len() + self.fraction.len() <= SAFE_DIGITS {
            return true;
        }
        if self.is_integer() {
            return self.whole.parse::<u64>().is_ok_and(|number| number <= 1 << 53);
        }
        let digits = |text| significant_digits(text).iter().copied().filter(u8::is_ascii_digit);
        let (count, number) = (digits(self.text.as_bytes()).count(), self.to_double().abs());
        if count == 0 || count <= SAFE_DIGITS && number.is_normal() {
            return true;
        }
        // The unused end of each buffer holds no digit, so it is not significant.
        let (mut shortest, mut rounded) = ([0; 32], [0; 32]);
        let has_digits = |printed| digits(printed).eq(digits(self.text.as_bytes()));
        serde_json::to_writer(&mut shortest[..], &number).is_ok() && has_digits(&shortest)
            || count <= 19
                && write!(&mut rounded[..], "{number:.*e}", count - 1).is_ok()
                && has_digits(&rounded)
    }
}

/// The most digits that the numbers of one field have.
#[derive(Clone, Copy, Default)]
pub struct Digits {
    pub has_numbers: bool,
    exceeds_double: bool,
    whole: i64,
    fraction: i64,
}

impl Digits {
    pub fn add(&mut self, number: &Numeral<'_>) {
        let power = number.exponent.get(1..).map_or(0, |it| it.parse().unwrap_or(i32::MAX));
        self.has_numbers = true;
        self.exceeds_double = self.exceeds_double || !number.fits_double();
        self.whole = self.whole.max(number.whole.len() as i64 + i64::from(power));
        self.fraction = self.fraction.max(number.fraction.len() as i64 - i64::from(power));
    }

    /// A double if that changes none of the numbers, or else a decimal if one is wide enough.
    pub fn exact_type(&self) -> Option<DataType> {
        if !self.exceeds_double {
            return Some(DataType::Float64);
        }
        let precision = u8::try_from(self.whole + self.fraction).ok();
        let precision = precision.filter(|&it| it <= DECIMAL256_MAX_PRECISION)?;
        Some(DataType::Decimal256(precision, self.fraction as i8))
    }
}
