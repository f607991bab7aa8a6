//! Avro done the slow and obvious way, for the crate to agree with. It shares only the parser.

mod decode;
mod logical;
mod order;
mod resolve;
mod rust_types;
mod value;

pub use decode::decode;
pub use order::compare;
#[cfg(feature = "derive")]
pub use resolve::needs_rust_rules;
pub use resolve::{Rules, can_resolve, resolve};
pub use value::{has_invalid_uuid, to_value};
