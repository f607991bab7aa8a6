//! Compares and hashes decimals by their value, so that `1.5` equals `1.50`.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::Decimal;

impl Decimal {
    /// Calls `with` on the sign, the place of the first digit, and the digits without trailing
    /// zeros. Rescaling instead could take a power of ten with billions of digits.
    fn with_digits<T>(&self, with: impl FnOnce(i8, i64, &str) -> T) -> T {
        let (mut buffer, big);
        let text = match self.small() {
            Some(0) => return with(0, 0, ""),
            Some(small) => {
                buffer = itoa::Buffer::new();
                buffer.format(small)
            }
            None => {
                big = self.big().to_string();
                &big
            }
        };
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        with(sign, digits.len() as i64 - i64::from(self.scale()), digits.trim_end_matches('0'))
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Some(left), Some(right)) = (self.small(), other.small())
            && self.scale() == other.scale()
        {
            return left.cmp(&right);
        }
        self.with_digits(|sign, place, digits| {
            other.with_digits(|other_sign, other_place, other_digits| {
                let magnitude = (place, digits).cmp(&(other_place, other_digits));
                sign.cmp(&other_sign).then(if sign < 0 { magnitude.reverse() } else { magnitude })
            })
        })
    }
}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.with_digits(|sign, place, digits| (sign, place, digits).hash(state));
    }
}

/// Implements `PartialOrd`, `PartialEq` and `Eq` by a type's `Ord`.
macro_rules! compare_by_ord {
    ($($type:ty),*) => {$(
        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $type {}
    )*};
}
pub(crate) use compare_by_ord;

compare_by_ord!(Decimal);
