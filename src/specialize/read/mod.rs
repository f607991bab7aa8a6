//! The shortcuts of reading. Each returns `None`, and consumes nothing, where it does not apply.

mod declined;
mod logical;
mod positions;
mod primitives;
mod small_values;
mod type_check;
mod vectors;
mod visitor_type;

pub(crate) use declined::Declined;
pub(crate) use logical::library_type;
pub(crate) use positions::{VisitorInfo, accepts_positions, is_cached};
pub(crate) use primitives::{is_primitive, primitive};
pub(crate) use small_values::small_value;
pub(crate) use vectors::{byte_array, vector};
