//! Turns a string of bytes into schemas, their later versions, and datums.
//!
//! The bytes come from a seed in the property tests, and from libFuzzer in `fuzz/`.

mod datum;
mod evolve;
mod grow;
mod model;
mod source;

pub use datum::Datum;
pub use model::Model;
pub use source::Source;
