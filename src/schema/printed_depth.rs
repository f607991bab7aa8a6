//! Checks that no schema of a list prints deeper than the limit on nesting.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::components::Components;
use super::model::{Graph, NodeId};
use super::{MAX_NESTING, Type};
use crate::error::{Error, Result, error};

/// The root, and the types that may nest within it.
const MAX_LEVELS: usize = MAX_NESTING + 1;

/// Each root prints whole, and a name prints once, so the printer can go deeper than the walk did.
pub(super) fn check_printed_depths(graph: &Graph, roots: &[NodeId]) -> Result<()> {
    let successors: Vec<Vec<_>> = (0..graph.nodes.len())
        .map(|id| Type { graph, id }.children().map(|child| child.id).collect())
        .collect();
    // Walking from every root would take quadratic time, so upper bounds clear most of them first.
    let mut doubtful = roots.to_vec();
    for hubs in [0, 1, 4, 16, 64] {
        if !doubtful.is_empty() {
            let bounds = longest_path_bounds(&successors, hubs);
            doubtful.retain(|&id| bounds[id] > MAX_NESTING);
        }
    }
    let mut subtrees = Subtrees::default();
    for id in doubtful {
        let root = Type { graph, id };
        if Walk::new(Some(&mut subtrees)).levels(root, None, MAX_LEVELS).is_none() {
            return Err(too_deep().with_origin(id, None).beneath(root.full_name().unwrap_or("")));
        }
    }
    Ok(())
}

/// For each vertex, an upper bound on the number of vertices in a path that starts there.
///
/// A path may cross a whole cycle of types, which is a loose bound where thousands refer to each
/// other through a few. So the `hub_count` vertices with the most edges are taken out of the cycles:
/// a path passes each of them at most once, and between them it stays in the rest of the graph.
fn longest_path_bounds(successors: &[Vec<NodeId>], hub_count: usize) -> Vec<usize> {
    let mut degrees: Vec<_> = successors.iter().map(Vec::len).collect();
    successors.iter().flatten().for_each(|&to| degrees[to] += 1);
    let mut hubs: Vec<_> = (0..successors.len()).collect();
    hubs.sort_by_key(|&id| std::cmp::Reverse(degrees[id]));
    hubs.truncate(hub_count);
    let mut rest = successors.to_vec();
    hubs.iter().for_each(|&hub| rest[hub].clear());

    let Components { members, index } = Components::of(&rest);
    let mut bounds: Vec<usize> = Vec::with_capacity(members.len());
    for members in members {
        let exits = members.iter().flat_map(|&member| &rest[member]);
        let beyond = exits.filter_map(|&to| bounds.get(index[to])).max();
        bounds.push(members.len() + beyond.unwrap_or(&0));
    }
    let after = |&hub: &NodeId| successors[hub].iter().map(|&to| bounds[index[to]]).max();
    let after_hubs: usize = hubs.iter().filter_map(after).sum();
    index.iter().map(|&component| bounds[component] + after_hubs).collect()
}

/// Visits the types of one root in the order in which they print.
struct Walk<'s, 'a> {
    /// The names that have printed, apart from those in `skipped`.
    names: HashSet<&'a str>,
    skipped: Vec<Rc<Subtree<'a>>>,
    shared: Option<&'s mut Subtrees<'a>>,
}

impl<'s, 'a> Walk<'s, 'a> {
    fn new(shared: Option<&'s mut Subtrees<'a>>) -> Self {
        Self { names: HashSet::new(), skipped: Vec::new(), shared }
    }

    /// An upper bound on the levels that `ty` prints, or `None` if it prints more than `limit`.
    /// `owner` is the nearest named type around it.
    fn levels(&mut self, ty: Type<'a>, owner: Option<&'a str>, limit: usize) -> Option<usize> {
        if let Some(name) = ty.full_name() {
            if self.skipped.iter().any(|it| it.names.contains(name)) || !self.names.insert(name) {
                return Some(0);
            }
            // Unless a type leads back to its owner, it prints no deeper here than it does alone.
            if let Some(subtree) = self.shared.as_mut().and_then(|shared| shared.get(name, ty))
                && subtree.levels <= limit
                && owner.is_none_or(|owner| !subtree.names.contains(owner))
            {
                self.skipped.push(subtree.clone());
                return Some(subtree.levels);
            }
        }
        let (owner, limit) = (ty.full_name().or(owner), limit.checked_sub(1)?);
        ty.children()
            .try_fold(1, |most, child| Some(most.max(1 + self.levels(child, owner, limit)?)))
    }
}

/// How a named type prints alone.
struct Subtree<'a> {
    levels: usize,
    names: HashSet<&'a str>,
}

/// The large types that several roots use, so that each is walked once and not for every root.
#[derive(Default)]
struct Subtrees<'a> {
    met: HashSet<&'a str>,
    /// `None` for a type that is small, or too deep to print alone.
    measured: HashMap<&'a str, Option<Rc<Subtree<'a>>>>,
    long_walks: usize,
}

impl<'a> Subtrees<'a> {
    /// Each subtree can be as large as the graph, so this bounds their time and memory.
    const MAX_LONG_WALKS: usize = 64;
    /// A type with fewer names is cheap to walk again.
    const MIN_NAMES: usize = 64;

    /// Measures `ty` when a second root meets it.
    fn get(&mut self, name: &'a str, ty: Type<'a>) -> Option<Rc<Subtree<'a>>> {
        if let Some(known) = self.measured.get(name) {
            return known.clone();
        }
        if self.met.insert(name) || self.long_walks == Self::MAX_LONG_WALKS {
            return None;
        }
        let mut alone = Walk::new(None);
        let levels = alone.levels(ty, None, MAX_LEVELS);
        let is_large = alone.names.len() >= Self::MIN_NAMES;
        self.long_walks += usize::from(is_large);
        let subtree =
            levels.filter(|_| is_large).map(|levels| Subtree { levels, names: alone.names });
        self.measured.entry(name).or_insert(subtree.map(Rc::new)).clone()
    }
}

pub(super) fn too_deep() -> Error {
    error!(Schema, "types nest more than {MAX_NESTING} deep")
}
