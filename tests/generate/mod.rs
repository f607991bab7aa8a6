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

/// `bytes` with no spare capacity, so that AddressSanitizer sees a read past their end. Generated
/// and damaged datums are always like this.
pub fn exact(bytes: impl Into<Box<[u8]>>) -> Vec<u8> {
    bytes.into().into_vec()
}
