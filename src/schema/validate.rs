//! The checks that every graph passes before it becomes a schema, whatever built it.

use std::collections::BTreeMap;

use super::equality::same_definition;
use super::model::{Graph, Kind, NodeId};
use super::printed_depth::{check_printed_depths, too_deep};
use super::shape::Shape;
use super::{MAX_NESTING, Type, TypeKind, default, name};
use crate::error::{Error, Result, error};

/// Checks `graph`, marks its empty types and encodes its defaults. A lenient check asks only that
/// data can be decoded.
pub(super) fn validate(graph: &mut Graph, roots: &[NodeId], lenient: bool) -> Result<()> {
    let mut validator = Validator {
        lenient,
        seen: vec![false; graph.nodes.len()],
        is_empty: vec![false; graph.nodes.len()],
        definitions: BTreeMap::new(),
        has_redefinitions: false,
        names: Vec::new(),
    };
    for &id in roots {
        let root = Type { graph, id };
        validator.visit(root, 0).map_err(|error| error.beneath(root.full_name().unwrap_or("")))?;
    }
    if roots.len() > 1 || validator.has_redefinitions {
        check_printed_depths(graph, roots)?;
    }
    let Validator { is_empty, seen, .. } = validator;
    for (id, node) in graph.nodes.iter_mut().enumerate() {
        (node.is_empty, node.is_reachable) = (is_empty[id], seen[id]);
    }
    graph.has_shapes = graph.nodes.iter().any(|node| !matches!(node.shape, Shape::Plain));
    graph.signatures.take();
    graph.full_names.take();
    default::encode_all(graph, (0..seen.len()).filter(|&id| seen[id]), lenient)
}

/// Visits types in the order in which they print.
struct Validator<'a> {
    lenient: bool,
    seen: Vec<bool>,
    is_empty: Vec<bool>,
    definitions: BTreeMap<&'a str, Type<'a>>,
    has_redefinitions: bool,
    names: Vec<&'a str>,
}

impl<'a> Validator<'a> {
    fn visit(&mut self, ty: Type<'a>, depth: usize) -> Result<()> {
        let was_seen = std::mem::replace(&mut self.seen[ty.id], true);
        if was_seen && ty.full_name().is_some() {
            return Ok(());
        }
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        if !was_seen {
            self.check(ty).map_err(|error| error.with_origin(ty.id, None))?;
        }
        for child in ty.branches().chain(ty.items()) {
            self.visit(child, depth + 1)?;
        }
        for (index, field) in ty.fields().enumerate() {
            self.visit(field.ty(), depth + 1)
                .map_err(|error| error.with_origin(ty.id, Some(index)).in_field(field.name()))?;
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
            self.has_redefinitions |= first.id != ty.id;
            if first.id != ty.id && !same_definition(first, ty) {
                return Err(error!(Schema, "{full_name:?} is defined twice, in different ways"));
            }
        }
        if self.lenient {
            return Ok(());
        }
        if let Some(full_name) = ty.full_name() {
            name::check_full_name(full_name)?;
            if Kind::primitive(full_name).is_some() {
                return Err(error!(Schema, "{full_name:?} is the name of a primitive type"));
            }
        }
        for (index, field) in ty.fields().enumerate() {
            name::check(field.name(), "field name")
                .map_err(|error| error.with_origin(ty.id, Some(index)).in_field(field.name()))?;
        }
        ty.symbols().try_for_each(|symbol| name::check(symbol, "symbol"))?;
        self.distinct(ty.fields().map(|field| field.name()), "the record has two fields named")?;
        self.distinct(ty.symbols(), "the enum has two symbols named")?;
        self.distinct(ty.branches().filter_map(Type::full_name), "the union has two branches")?;
        let unnamed = ty.branches().filter(|branch| branch.name().is_none());
        self.distinct(unnamed.map(Type::label), "the union has two branches of type")
    }

    fn distinct(
        &mut self,
        names: impl Iterator<Item = &'a str>,
        message: &str,
    ) -> Result<(), Error> {
        self.names.clear();
        self.names.extend(names);
        self.names.sort_unstable();
        match self.names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(error!(Schema, "{message} {:?}", pair[0])),
            None => Ok(()),
        }
    }
}
