//! Apache Avro for serde.

pub mod container;
mod de;
mod difference;
pub mod direct;
mod error;
pub mod json;
mod limits;
mod logical;
pub mod message;
mod order;
mod reflect;
mod resolve;
pub mod schema;
mod ser;
mod sideband;
mod types;
mod unknown;
pub mod value;
mod wire;

#[cfg(feature = "derive")]
pub use avro_serde_derive::AvroSchema;
pub use difference::{Difference, differences};
pub use de::{Accessor, Decoder, from_slice, from_slice_in_place, take_from_slice};
pub use error::{Error, ErrorKind, Result};
pub use limits::Limits;
pub use order::*;
#[doc(hidden)]
pub use reflect::definition as __private;
pub use reflect::{AvroSchema, Description};
pub use resolve::{Compatibility, Problem, Program, Version, compatibility};
pub use schema::Schema;
pub use ser::{Encoder, extend_vec, to_vec, to_writer};
pub use types::{Duration, Fixed};
pub use unknown::UnknownFields;
pub use value::Value;
