//! Decimals and UUIDs without their text.

use super::Noted;
use crate::error::Error;
use crate::sideband::Note;

#[cfg(feature = "uuid")]
impl Noted for uuid::Uuid {
    const REQUEST: &str = crate::sideband::UUID;

    #[inline]
    fn to_note(&self) -> Option<Note> {
        Some(Note::Uuid(self.into_bytes()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_note(note: &Note) -> Option<Result<Self, Error>> {
        let Note::Uuid(bytes) = note else { return None };
        Some(Ok(Self::from_bytes(*bytes)))
    }
}

#[cfg(feature = "rust_decimal")]
impl Noted for rust_decimal::Decimal {
    #[inline]
    fn to_note(&self) -> Option<Note> {
        Some(Note::Decimal(crate::logical::Decimal::new(self.mantissa(), self.scale() as i32)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_note(note: &Note) -> Option<Result<Self, Error>> {
        let Note::Decimal(decimal) = note else { return None };
        let fitted = decimal
            .clone()
            .fit_96_bits()
            .map_err(|_| super::out_of_range("a decimal beyond 96 bits or 28 places"));
        Some(fitted.map(|(unscaled, scale)| {
            let size = unscaled.unsigned_abs();
            Self::from_parts(
                size as u32,
                (size >> 32) as u32,
                (size >> 64) as u32,
                unscaled < 0,
                scale,
            )
        }))
    }
}

#[cfg(feature = "bigdecimal")]
impl Noted for bigdecimal::BigDecimal {
    fn to_note(&self) -> Option<Note> {
        let (unscaled, scale) = self.as_bigint_and_exponent();
        Some(Note::Decimal(crate::logical::Decimal::from_big(unscaled, scale.try_into().ok()?)))
    }

    fn from_note(note: &Note) -> Option<Result<Self, Error>> {
        let Note::Decimal(decimal) = note else { return None };
        Some(Ok(Self::new(decimal.big().into_owned(), decimal.scale().into())))
    }
}
