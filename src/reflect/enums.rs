//! Lowers enums: to an Avro enum if no variant has data, and otherwise to a union.

use std::any::TypeId;
use std::collections::HashSet;
use std::sync::Arc;

use super::builder::{Builder, named};
use super::definition::{Body, Definition, TypeRef, Variant};
use super::description::Draft;
use super::records::{Gathering, struct_fields};
use crate::error::{Result, error};
use crate::schema::model::{Kind, Named, Node, NodeId};
use crate::schema::shape::{ChoiceShape, Listing, Shape, Style, Tagging, VariantShape};
use crate::schema::{TypeKind, name};

impl Builder {
    pub(super) fn symbols(
        &mut self,
        definition: &Definition,
        named: Named,
        tagging: Tagging,
        variants: &[Variant],
    ) -> NodeId {
        let shape = choice(definition, tagging, variants, &[]);
        let symbols = variants.iter().map(|variant| variant.naming.name.into()).collect();
        let node = Node::new(Kind::Enum { symbols, default: shape.other }).with_name(named);

        let id = self.graph.add(node.with_shape(Shape::Choice(Box::new(shape))));
        self.set_attributes(id, definition.naming.attributes);
        self.paths.insert(id, definition.path);
        id
    }

    pub(super) fn union(
        &mut self,
        id: TypeId,
        definition: &Definition,
        tagging: Tagging,
        variants: &[Variant],
    ) -> Result<NodeId> {
        let (mut branches, mut wrapped, mut labels) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, variant) in variants.iter().enumerate() {
            let lowered = self.branch((id, index), definition, tagging, variant, &labels);
            let (branch, is_wrapped) =
                lowered.map_err(|error| error.in_field(variant.naming.serde_name))?;
            labels.insert(self.ty(branch).label().to_owned());
            branches.push(branch);
            wrapped.push(is_wrapped);
        }
        if matches!(tagging, Tagging::Internal(_) | Tagging::Untagged) {
            self.buffered.extend(&branches);
        }
        let shape = Shape::Choice(Box::new(choice(definition, tagging, variants, &wrapped)));
        Ok(self.graph.add(Node::new(Kind::Union(branches)).with_shape(shape)))
    }

    /// The branch for `variant`, and whether it wraps a newtype variant's value. `earlier` has the
    /// labels that are taken.
    fn branch(
        &mut self,
        (id, index): (TypeId, usize),
        definition: &Definition,
        tagging: Tagging,
        variant: &Variant,
        earlier: &HashSet<String>,
    ) -> Result<(NodeId, bool)> {
        let key = (id, Some(index));
        let named = variant_name(definition, variant);
        self.pin_if_stated(&named, &definition.naming);
        self.pin_if_stated(&named, &variant.naming);
        if variant.fields.style != Style::Newtype {
            return Ok((
                self.record(key, definition.path, named, &variant.naming, &variant.fields)?,
                false,
            ));
        }
        let inner = &variant.fields.inner();
        if !variant.naming.is_stated && !leads_back(inner.ty, id, &mut HashSet::new()) {
            let bare = self.field_type(inner)?;
            let ty = self.ty(bare);
            if ty.kind() != TypeKind::Union && !ty.is_any() && !earlier.contains(ty.label()) {
                return Ok((bare, false));
            }
        }
        if let Tagging::Internal(_) = tagging {
            // serde puts the tag among the fields, so the struct itself is the record.
            let fields = struct_fields(inner.ty).ok_or_else(|| error!( Schema, "an internally tagged variant must hold a struct of its own: give it named fields" ))?;
            return Ok((self.record(key, definition.path, named, &variant.naming, fields)?, false));
        }
        let wrapper = self.define_record(key, (definition.path, named), |builder| {
            let mut record = Gathering::new(Style::Newtype);
            record.push("value", builder.field_type(inner)?);
            Ok(record)
        })?;
        self.set_attributes(wrapper, variant.naming.attributes);
        Ok((wrapper, true))
    }
}

/// `Enum_Variant`, with an alias for each former name of either, unless the variant states its own.
fn variant_name(definition: &Definition, variant: &Variant) -> Named {
    let enum_name = definition.full_name();
    let naming = &variant.naming;
    let (namespace, short_name) = name::split(&enum_name);
    let namespace = naming.namespace.unwrap_or(namespace);
    if naming.is_stated {
        return named(name::qualify(naming.name, namespace).into_owned(), naming);
    }
    let enum_names = std::iter::once(short_name).chain(definition.naming.aliases.iter().copied());
    let mut names =
        enum_names.map(|enum_name| name::qualify(enum_name, namespace)).flat_map(|enum_name| {
            std::iter::once(&naming.name)
                .chain(naming.aliases)
                .map(move |name| format!("{enum_name}_{name}"))
        });
    let named = named(names.next().unwrap_or_default(), naming);
    Named {
        aliases: names.filter(|alias| name::check(name::split(alias).1, "").is_ok()).collect(),
        ..named
    }
}

fn choice(
    definition: &Definition,
    tagging: Tagging,
    variants: &[Variant],
    wrapped: &[bool],
) -> ChoiceShape {
    let names = variants
        .iter()
        .filter(|variant| variant.is_read)
        .flat_map(|variant| variant.listed)
        .copied()
        .collect();
    let mut positions = 0..;
    let shapes = variants.iter().enumerate().map(|(index, variant)| VariantShape {
        name: variant.naming.serde_name,
        aliases: variant.naming.aliases,
        position: if variant.is_read { positions.next() } else { None },
        style: variant.fields.style,
        is_wrapped: wrapped.get(index) == Some(&true),
    });
    ChoiceShape {
        tagging,
        listing: Arc::new(Listing { type_name: definition.naming.serde_name, names }),
        variants: shapes.map(Some).collect(),
        other: variants.iter().position(|variant| variant.is_default),
    }
}

/// Whether `ty` holds the type `target` with no record between them. A union cannot be referred
/// to, so such a variant needs a record of its own.
fn leads_back(ty: TypeRef, target: TypeId, seen: &mut HashSet<TypeId>) -> bool {
    let id = (ty.id)();
    if id == target || (id != TypeId::of::<TypeRef>() && !seen.insert(id)) {
        return id == target;
    }
    let inner = match (ty.describe)().draft {
        Draft::Same(inner) | Draft::Optional(inner) | Draft::Array(inner) => vec![inner],
        Draft::Map(key, value) => vec![key, value],
        Draft::Derived(Definition { body, schema: None, .. }) => {
            let newtype = |fields: &super::definition::Fields| {
                (fields.style == Style::Newtype).then(|| fields.inner().ty)
            };
            match body {
                Body::Transparent(inner) => vec![inner.ty],
                Body::Struct(fields) => newtype(fields).into_iter().collect(),
                Body::Enum { variants, .. } => {
                    variants.iter().filter_map(|variant| newtype(&variant.fields)).collect()
                }
            }
        }
        _ => Vec::new(),
    };
    inner.into_iter().any(|inner| leads_back(inner, target, seen))
}
