//! The checks that every graph passes before it becomes a schema, whatever built it.

use std::collections::{HashMap, HashSet};

use super::model::{Graph, Kind, NodeId};
use super::{MAX_NESTING, Type, TypeKind, default, name};
use crate::error::{Error, Result, error};

/// Checks `graph`, marks its empty types and encodes its defaults. A lenient check asks only that
/// data can be decoded.
pub(super) fn seal(graph: &mut Graph, roots: &[NodeId], lenient: bool) -> Result<()> {
    let mut walk = Walk {
        lenient,
        seen: vec![0; graph.nodes.len()],
        is_empty: vec![false; graph.nodes.len()],
        definitions: HashMap::new(),
        names: Vec::new(),
        round: 0,
    };
    for &id in roots {
        walk.round += 1;
        let root = Type { graph, id };
        walk.visit(root, 0).map_err(|error| error.beneath(root.full_name().unwrap_or("")))?;
    }
    let Walk { is_empty, seen, .. } = walk;
    for (node, is_empty) in graph.nodes.iter_mut().zip(is_empty) {
        node.is_empty = is_empty;
    }
    default::encode_all(graph, (0..seen.len()).filter(|&id| seen[id] != 0), lenient)
}

/// Visits types in the order in which they print, so the depth that it bounds is the printer's.
struct Walk<'a> {
    lenient: bool,
    /// For each node, the last root from which it was reached.
    seen: Vec<usize>,
    round: usize,
    is_empty: Vec<bool>,
    definitions: HashMap<&'a str, Type<'a>>,
    names: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, ty: Type<'a>, depth: usize) -> Result<()> {
        let last_seen = std::mem::replace(&mut self.seen[ty.id], self.round);
        if last_seen == self.round && ty.full_name().is_some() {
            return Ok(());
        }
        if depth > MAX_NESTING {
            return Err(error!(Schema, "types nest more than {MAX_NESTING} deep"));
        }
        if last_seen == 0 {
            self.check(ty)?;
        }
        for child in ty.branches().chain(ty.items()) {
            self.visit(child, depth + 1)?;
        }
        for field in ty.fields() {
            self.visit(field.ty(), depth + 1).map_err(|error| error.in_field(field.name()))?;
        }
        self.is_empty[ty.id] = match ty.kind() {
            TypeKind::Null | TypeKind::Fixed(0) => true,
            TypeKind::Record => ty.fields().all(|field| self.is_empty[field.ty().id]),
            _ => false,
        };
        Ok(())
    }

    fn check(&mut self, ty: Type<'a>) -> Result<()> {
        if ty.branches().any(|branch| branch.kind() == TypeKind::Union) {
            return Err(error!(Schema, "a union cannot hold another union directly"));
        }
        if let Some(full_name) = ty.full_name() {
            let first = *self.definitions.entry(full_name).or_insert(ty);
            if first.id != ty.id && !same_definition(first, ty) {
                return Err(error!(Schema, "{full_name:?} is defined twice, in different ways"));
            }
        }
        if self.lenient {
            return Ok(());
        }
        if let Some(full_name) = ty.full_name() {
            full_name.split('.').try_for_each(|part| name::check(part, "name or namespace"))?;
            if Kind::primitive(full_name).is_some() {
                return Err(error!(Schema, "{full_name:?} is the name of a primitive type"));
            }
        }
        for field in ty.fields() {
            name::check(field.name(), "field name")
                .map_err(|error| error.in_field(field.name()))?;
        }
        ty.symbols().try_for_each(|symbol| name::check(symbol, "symbol"))?;
        self.distinct(ty.fields().map(|field| field.name()), "the record has two fields named")?;
        self.distinct(ty.symbols(), "the enum has two symbols named")?;
        self.distinct(ty.branches().filter_map(Type::full_name), "the union has two branches")?;
        let unnamed = ty.branches().filter(|branch| branch.name().is_none());
        self.distinct(unnamed.map(Type::label), "the union has two branches of type")
    }

    fn distinct(&mut self, names: impl Iterator<Item = &'a str>, fault: &str) -> Result<(), Error> {
        self.names.clear();
        self.names.extend(names);
        self.names.sort_unstable();
        match self.names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(error!(Schema, "{fault} {:?}", pair[0])),
            None => Ok(()),
        }
    }
}

/// Whether two definitions of one name describe the same data. Named types within them compare by
/// name, since the walk compares those in their turn.
fn same_definition(first: Type<'_>, second: Type<'_>) -> bool {
    let mut pending = vec![(first, second)];
    let mut compared = HashSet::new();
    while let Some((a, b)) = pending.pop() {
        if (a.kind(), a.full_name(), a.logical_type())
            != (b.kind(), b.full_name(), b.logical_type())
        {
            return false;
        }
        if (a.name().is_some() && !compared.is_empty()) || !compared.insert((a.id, b.id)) {
            continue;
        }
        let outline =
            |field: super::Field<'_>| (field.node.name.clone(), field.node.default_json.clone());
        if !(a.symbols().eq(b.symbols())
            && a.fields().map(outline).eq(b.fields().map(outline))
            && a.branches().len() == b.branches().len())
        {
            return false;
        }
        pending.extend(a.branches().chain(a.items()).zip(b.branches().chain(b.items())));
        pending.extend(a.fields().zip(b.fields()).map(|(a, b)| (a.ty(), b.ty())));
    }
    true
}
