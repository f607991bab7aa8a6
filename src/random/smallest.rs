//! Finds the smallest value of each type. Falling back on it ends any recursion.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use crate::error::{Error, clipped, error};
use crate::resolve::collection_depth;
use crate::schema::{Type, TypeKind};

/// A `fixed` counts as one more value for each this many bytes.
const BYTES_PER_VALUE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Smallest {
    /// How many values it consists of, itself included.
    pub(super) size: u64,
    /// The levels that it takes from the depth limit.
    pub(super) depth: usize,
    /// The branch that it takes, if the type is a union.
    pub(super) branch: usize,
}

/// The smallest value of each node in the graph of `root`, or `None` if it has no finite value.
///
/// As in Dijkstra's algorithm, types are settled from the smallest up: a union by its first settled
/// branch, and a record once all its fields are settled.
pub(super) fn of_each_type(root: Type<'_>) -> Vec<Option<Smallest>> {
    let count = root.graph.nodes.len();
    let (mut users, mut unsettled_fields) = (vec![Vec::new(); count], vec![0; count]);
    let mut queue = BinaryHeap::new();
    for ty in (0..count).map(|id| root.at(id)) {
        let parts = ty.branches().chain(ty.fields().map(|field| field.ty()));
        parts.enumerate().for_each(|(index, part)| users[part.id].push((ty, index)));
        unsettled_fields[ty.id] = ty.fields().len();
        let (size, depth) = match ty.kind() {
            TypeKind::Union => continue,
            TypeKind::Record if ty.fields().len() > 0 => continue,
            TypeKind::Enum if ty.symbols().len() == 0 => continue,
            TypeKind::Record => (1, 1),
            TypeKind::Fixed(size) => (1 + (size / BYTES_PER_VALUE) as u64, 0),
            _ => (1, ty.items().map_or(0, collection_depth)),
        };
        queue.push(Reverse((Smallest { size, depth, branch: 0 }, ty.id)));
    }
    let mut settled = vec![None; count];
    while let Some(Reverse((found, id))) = queue.pop() {
        if settled[id].is_some() {
            continue;
        }
        settled[id] = Some(found);
        for &(user, branch) in &users[id] {
            let mut whole = Smallest { size: found.size.saturating_add(1), branch, ..found };
            if user.kind() == TypeKind::Record {
                unsettled_fields[user.id] -= 1;
                if unsettled_fields[user.id] > 0 {
                    continue;
                }
                let fields = user.fields().filter_map(|field| settled[field.ty().id]);
                whole.size = fields.clone().fold(1, |sum, it| it.size.saturating_add(sum));
                whole.depth = 1 + fields.map(|it| it.depth).max().unwrap_or(0);
            }
            queue.push(Reverse((whole, user.id)));
        }
    }
    settled
}

/// The error for a `root` with no value. Its path leads to the cause.
pub(super) fn explain_absence(root: Type<'_>, smallest: &[Option<Smallest>]) -> Error {
    let (mut ty, mut seen) = (root, HashSet::new());
    let mut path = root.name().unwrap_or("").to_owned();
    let why = loop {
        if !seen.insert(ty.id) {
            break "always holds itself: make a field on this path optional";
        }
        if let Some(field) = ty.fields().find(|field| smallest[field.ty().id].is_none()) {
            path.extend([".", clipped(field.name())]);
            ty = field.ty();
        } else if let Some(branch) = ty.branches().next() {
            ty = branch;
        } else {
            break if ty.kind() == TypeKind::Enum { "has no symbols" } else { "has no branches" };
        }
    };
    error!(Schema, "the schema has no finite value, since {ty} {why}").beneath(path)
}
