//! An index from object keys and enum symbols to the branches of a union that can contain them.
//!
//! Plain JSON does not name its branch, and trying every branch of a wide union for every value
//! would take time in proportion to the union's size. The index only rules branches out, so it
//! never changes which one is chosen.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::schema::model::NodeId;
use crate::schema::{Type, TypeKind};

/// The branches that allow a value at one path inside a union's JSON, such as `payload.kind`.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) branches: Vec<usize>,
    /// The type that each of `branches` has at this path.
    types: Vec<NodeId>,
    /// Built on first use, because a recursive type has endless paths.
    index: OnceLock<Option<Box<BranchIndex>>>,
}

/// Divides [`Candidates`] by what the value contains.
#[derive(Default)]
pub(super) struct BranchIndex {
    pub(super) by_key: HashMap<Arc<str>, Candidates>,
    pub(super) by_symbol: HashMap<Arc<str>, Vec<usize>>,
    pub(super) array_items: Candidates,
    /// The branches that may accept an object with any keys, as a map does.
    pub(super) any_object: Vec<usize>,
    /// The branches that may accept any string.
    pub(super) any_string: Vec<usize>,
}

/// How many more entries the indexes of one schema may hold. A named type is indexed once for each
/// path that reaches it, so without a bound a small schema could take a great deal of memory.
pub(super) struct IndexBudget(AtomicUsize);

impl IndexBudget {
    pub(super) fn new<'s>(types: impl Iterator<Item = Type<'s>>) -> Self {
        Self(((1 << 16) + 16 * types.map(entry_count).sum::<usize>()).into())
    }

    fn charge(&self, ty: Type<'_>) -> Option<()> {
        let subtract = |left: usize| left.checked_sub(entry_count(ty));
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, subtract).ok().map(drop)
    }
}

fn entry_count(ty: Type<'_>) -> usize {
    1 + ty.fields().len() + ty.symbols().len() + ty.branches().len()
}

impl Candidates {
    /// All the branches of `union`.
    pub(super) fn new(union: Type<'_>) -> Self {
        let (types, branches) = union.branches().map(|branch| branch.id).zip(0..).unzip();
        Self { branches, types, index: OnceLock::new() }
    }

    fn push(&mut self, branch: usize, ty: Type<'_>) {
        self.branches.push(branch);
        self.types.push(ty.id);
    }

    /// `None` if the branches all have the same type here, or if the budget is spent. `root` is any
    /// type of the schema.
    pub(super) fn index(&self, root: Type<'_>, budget: &IndexBudget) -> Option<&BranchIndex> {
        let build = || {
            self.types.iter().find(|&&id| id != self.types[0])?;
            let mut index = Box::<BranchIndex>::default();
            for (&branch, &id) in self.branches.iter().zip(&self.types) {
                for ty in root.at(id).alternatives() {
                    budget.charge(ty)?;
                    index.add(branch, ty);
                }
            }
            Some(index)
        };
        self.index.get_or_init(build).as_deref()
    }
}

impl BranchIndex {
    fn add(&mut self, branch: usize, ty: Type<'_>) {
        for field in ty.fields() {
            self.by_key.entry(field.node.name.clone()).or_default().push(branch, field.ty());
        }
        for symbol in ty.shared_symbols() {
            self.by_symbol.entry(symbol.clone()).or_default().push(branch);
        }
        match (ty.kind(), ty.items()) {
            (TypeKind::Array, Some(items)) => self.array_items.push(branch, items),
            (TypeKind::Map, _) => self.any_object.push(branch),
            // A logical type is text, or for a duration an object.
            _ if ty.logical_type().is_some() => {
                self.any_object.push(branch);
                self.any_string.push(branch);
            }
            _ if ty.is_variable_scale_decimal() => self.any_string.push(branch),
            (TypeKind::Null | TypeKind::Record | TypeKind::Enum, _) => {}
            _ => self.any_string.push(branch),
        }
    }
}
