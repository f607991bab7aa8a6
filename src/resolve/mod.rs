//! Compiles a pair of schemas into a program: for reading, for writing, or for skipping.

mod cache;
mod compatibility;
mod compile;
mod effect;
mod enums;
mod history;
mod listing;
pub(crate) mod op;
mod path;
pub(crate) mod primitive;
mod program;
mod project;
mod protocols;
mod record_names;
mod records;
mod registry_rules;
mod reverse_of_writing;
pub(crate) mod route;
mod scalars;
pub(crate) mod skip;
mod suggestions;
mod variants;
mod walk;
pub(crate) mod write;

pub use compatibility::{Compatibility, Problem, Version, compatibility};
pub(crate) use effect::Conversion;
pub use effect::DataEffect;
pub use history::CompatibilityMode;
pub use program::Program;
pub(crate) use record_names::{RecordLayout, RecordNames};
pub(crate) use records::normalized;

use crate::schema::shape::Shape;
use crate::schema::{Field, Type, TypeKind};

/// A type on the Rust side of a program: the reader's when reading, the value's when writing.
#[derive(Clone, Copy)]
struct ShapedType<'a> {
    ty: Type<'a>,
    /// Whether the type's [`Shape`] applies. It does not if the Rust type is not the one that the
    /// schema was derived from.
    shaped: bool,
}

impl<'a> ShapedType<'a> {
    fn shaped(ty: Type<'a>) -> Self {
        Self { ty, shaped: true }
    }

    fn plain(ty: Type<'a>) -> Self {
        Self { ty, shaped: false }
    }

    fn at(self, ty: Type<'a>) -> Self {
        Self { ty, ..self }
    }

    fn shape(self) -> &'a Shape {
        if self.shaped { &self.ty.node().shape } else { &Shape::Plain }
    }

    /// Identifies a pair of nodes, so that it is compiled once.
    fn key(self, other: Type<'_>) -> (usize, usize, bool) {
        (other.address(), self.ty.address(), self.shaped)
    }
}

/// The levels that an array or a map of `items` takes from the depth limit.
///
/// The limit counts records, so most collections take none. One that directly holds another takes a
/// level, since a chain of those could otherwise overflow the stack.
pub(crate) fn collection_depth(items: Type<'_>) -> usize {
    items.alternatives().any(|item| item.items().is_some()).into()
}

/// How many of the fields of `record` count against `Limits::max_empty_values`.
///
/// A field is empty if it occupies no bytes, as a `null` does. Each other field exempts a few empty
/// ones, so that real files with all-null columns stay below the limit.
pub(crate) fn empty_value_charge(record: Type<'_>) -> u64 {
    const FREE_FOR_EACH_FIELD: usize = 32;
    debug_assert_eq!(record.kind(), TypeKind::Record);
    let is_empty = |field: &Field<'_>| field.ty().node().is_empty;
    // A nested record exempts only one, since its bytes already exempt its own empty fields.
    let allowance = |field: Field<'_>| {
        if field.ty().kind() == TypeKind::Record { 1 } else { FREE_FOR_EACH_FIELD }
    };
    let free = record.fields().filter(|field| !is_empty(field)).map(allowance).sum();
    record.fields().filter(is_empty).count().saturating_sub(free) as u64
}
