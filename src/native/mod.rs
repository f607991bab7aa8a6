//! The times, decimals and UUIDs of Rust's libraries, to and from a [`Note`], with no text between.

mod calendar;
#[cfg(any(feature = "uuid", feature = "rust_decimal", feature = "bigdecimal"))]
mod numbers;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, error};
use crate::sideband::{DIRECT, Note};

/// A type that converts to and from a [`Note`].
pub(crate) trait Noted: Serialize + DeserializeOwned {
    /// The newtype name under which it asks to be read.
    const REQUEST: &str = DIRECT;

    fn to_note(&self) -> Option<Note>;

    /// Nothing if the note is of another kind.
    fn from_note(note: &Note) -> Option<Result<Self, Error>>;
}

#[cold]
fn out_of_range(what: impl fmt::Display) -> Error {
    error!(InvalidValue, "{what:.60}")
}
