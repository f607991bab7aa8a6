//! The serde error of the shortcuts.

use serde::de;

/// An error that holds nothing. Its size is zero, so that results stay in registers. The caller
/// starts again on the general path, or makes the real error.
#[derive(Debug, thiserror::Error)]
#[error("declined")]
pub(crate) struct Declined;

impl de::Error for Declined {
    #[inline]
    fn custom<T>(_: T) -> Self {
        Self
    }

    #[inline]
    fn invalid_value(_: de::Unexpected<'_>, _: &dyn de::Expected) -> Self {
        Self
    }

    #[inline]
    fn invalid_length(_: usize, _: &dyn de::Expected) -> Self {
        Self
    }
}
