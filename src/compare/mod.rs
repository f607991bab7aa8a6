//! Comparing two datums: their sort order, and where they differ.

mod difference;
mod order;
mod schema_diff;

pub use difference::{Difference, differences};
pub use order::{Comparator, compare};
pub use schema_diff::{ChangeKind, SchemaChange, SchemaDiff, schema_diff};
