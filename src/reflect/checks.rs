//! What can be refused only once the whole graph of a type is known.

use std::collections::{HashMap, HashSet};

use super::builder::Builder;
use crate::error::{Result, error};
use crate::schema::model::NodeId;
use crate::schema::print::{Form, print};
use crate::schema::shape::{CalendarForm, ChoiceShape, DecimalForm, Shape, Style, Tagging};
use crate::schema::{Type, TypeKind};

pub(super) fn check(builder: &Builder, root: NodeId) -> Result<()> {
    let root = builder.ty(root);
    let mut first_of_name: HashMap<&str, Type<'_>> = HashMap::new();
    for (ty, path) in reachable([root]) {
        let located = |error: crate::Error| error.beneath(&path).beneath(root.name().unwrap_or(""));
        if let Some(choice) = ty.node().shape.choice() {
            check_variants(ty, choice).map_err(located)?;
        }
        let Some(name) = ty.full_name() else { continue };
        let first = *first_of_name.entry(name).or_insert(ty);
        let paths = (builder.paths.get(&first.id), builder.paths.get(&ty.id));
        let is_other_type = matches!(paths, (Some(first), Some(second)) if first != second);
        if first.id != ty.id
            && (is_other_type || print(first, Form::Meaning) != print(ty, Form::Meaning))
        {
            let which = paths
                .0
                .zip(paths.1)
                .map_or(String::new(), |(first, second)| format!(" ({first} and {second})"));
            return Err(located(error!(
                Schema,
                "two different types are named {name:?}{which}: give one #[avro(name = \"...\")] or #[avro(namespace = \"...\")]"
            )));
        }
    }
    let is_wide =
        |ty: Type<'_>| matches!(ty.node().shape, Shape::Decimal { form: DecimalForm::Integer, .. });
    let has_wide_keys =
        |ty: Type<'_>| matches!(ty.node().shape, Shape::Map { key } if is_wide(ty.at(key)));
    let buffered = reachable(builder.buffered.iter().map(|&id| builder.ty(id)));
    let wide: HashSet<_> = buffered
        .into_iter()
        .filter(|&(ty, _)| is_wide(ty) || has_wide_keys(ty))
        .map(|(ty, _)| ty.id)
        .collect();
    match reachable([root]).into_iter().find(|(ty, _)| wide.contains(&ty.id)) {
        Some((_, path)) => Err(error!(
            Schema,
            "serde cannot pass a 128-bit integer through `flatten`, or an internally tagged or untagged enum: \
             use a decimal type, or move the field out"
        )
        .beneath(path)
        .beneath(root.name().unwrap_or(""))),
        None => Ok(()),
    }
}

/// Each type once, with the first path to it.
fn reachable<'a>(roots: impl IntoIterator<Item = Type<'a>>) -> Vec<(Type<'a>, String)> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = roots.into_iter().map(|root| (root, String::new())).collect();
    let mut next = 0;
    while let Some((ty, path)) = found.get(next).cloned() {
        let unnamed = ty.branches().chain(ty.items()).map(|child| (child, path.clone()));
        let fields = ty.fields().map(|field| (field.ty(), format!("{path}.{}", field.name())));
        found.extend(unnamed.chain(fields).filter(|(child, _)| seen.insert(child.id)));
        next += 1;
    }
    found
}

fn check_variants(union: Type<'_>, choice: &ChoiceShape) -> Result<()> {
    let variants = || {
        union
            .branches()
            .zip(&choice.variants)
            .filter_map(|(branch, variant)| Some((branch, (*variant)?)))
    };
    match choice.tagging {
        Tagging::Internal(tag) => variants().try_for_each(|(branch, variant)| {
            let is_struct =
                branch.node().shape.record().is_none_or(|shape| shape.style != Style::Tuple);
            match branch.kind() {
                TypeKind::Record if branch.field(tag).is_some() => Err(error!(
                    Schema,
                    "the variant {} has a field named like its tag {tag:?}: rename one",
                    variant.name
                )),
                TypeKind::Record | TypeKind::Map if is_struct => Ok(()),
                _ => Err(error!(
                    Schema,
                    "the internally tagged variant {} must hold a struct or a map, not {branch}",
                    variant.name
                )),
            }
        }),
        Tagging::Untagged => {
            let mut seen: Vec<_> = Vec::new();
            if let Some(null) = union
                .branches()
                .zip(&choice.variants)
                .find(|(branch, variant)| branch.is_null() && variant.is_none())
            {
                seen.push((null.0, "None"));
            }
            for (branch, variant) in variants() {
                if let Some((_, earlier)) =
                    seen.iter().find(|(earlier, _)| accepts(*earlier, branch, &mut HashSet::new()))
                {
                    return Err(error!(
                        Schema,
                        "serde gives a value to the first variant of an untagged enum that takes it, and {earlier} could take \
                         a value of {}: reorder them, or remove `untagged`, which leaves the schema as it is",
                        variant.name
                    ));
                }
                seen.extend(variant.position.map(|_| (branch, variant.name)));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// What serde's buffer holds for a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Buffered {
    Unit,
    Boolean,
    Integer,
    Float,
    Text,
    Bytes,
    Sequence,
    Map,
    Struct,
    Anything,
}

fn buffered(ty: Type<'_>) -> Buffered {
    match (&ty.node().shape, ty.kind()) {
        (Shape::Any, _) => Buffered::Anything,
        (
            Shape::Calendar { form: CalendarForm::Text, .. } | Shape::Decimal { .. } | Shape::Uuid,
            _,
        ) => Buffered::Text,
        (Shape::Calendar { .. } | Shape::ByteSequence, _) => Buffered::Sequence,
        (Shape::Map { .. }, _) | (_, TypeKind::Map) => Buffered::Map,
        (Shape::Record(shape), _) if shape.style == Style::Unit => Buffered::Unit,
        (Shape::Record(shape), _) if shape.style == Style::Tuple => Buffered::Sequence,
        (Shape::Choice(choice), TypeKind::Enum) if choice.tagging != Tagging::External => {
            Buffered::Map
        }
        (_, TypeKind::Null) => Buffered::Unit,
        (_, TypeKind::Boolean) => Buffered::Boolean,
        (_, TypeKind::Int | TypeKind::Long) => Buffered::Integer,
        (_, TypeKind::Float | TypeKind::Double) => Buffered::Float,
        (_, TypeKind::String | TypeKind::Enum) => Buffered::Text,
        (_, TypeKind::Bytes | TypeKind::Fixed(_)) => Buffered::Bytes,
        (_, TypeKind::Array) => Buffered::Sequence,
        (_, TypeKind::Record) => Buffered::Struct,
        (_, TypeKind::Union) => Buffered::Anything,
    }
}

/// Whether the Rust type behind `taker` could take some buffered value of `value`. In doubt, yes.
fn accepts(taker: Type<'_>, value: Type<'_>, assumed: &mut HashSet<(NodeId, NodeId)>) -> bool {
    use Buffered::*;
    // A pair that is being decided has no value that is finite, except by another route.
    if !assumed.insert((taker.id, value.id)) {
        return false;
    }
    let shape = |ty| Type::node(ty).shape.record().map(|shape| shape.style);
    let is_transparent = |ty: Type<'_>| {
        ty.kind() == TypeKind::Union
            && ty.node().shape.choice().is_none_or(|choice| choice.tagging == Tagging::Untagged)
    };
    let is_tagged = |ty: Type<'_>| ty.kind() == TypeKind::Union;
    let is_within_fields = assumed.iter().any(|&(outer, _)| {
        shape(taker.at(outer)).is_some_and(|style| style != Style::Newtype) && outer != taker.id
    });
    let verdict = match (buffered(taker), buffered(value)) {
        _ if shape(taker) == Some(Style::Newtype) => {
            accepts(taker.field_at(0).ty(), value, assumed)
        }
        _ if shape(value) == Some(Style::Newtype) => {
            accepts(taker, value.field_at(0).ty(), assumed)
        }
        _ if is_transparent(taker) => {
            taker.branches().any(|branch| accepts(branch, value, assumed))
        }
        _ if is_transparent(value) => {
            value.branches().any(|branch| accepts(taker, branch, assumed))
        }
        (_, other) if is_tagged(taker) => {
            matches!(other, Text | Map | Struct | Sequence | Anything)
        }
        (other, _) if is_tagged(value) => matches!(other, Text | Bytes | Map | Struct | Anything),
        (Anything, _) | (_, Anything) => true,
        _ if is_within_fields && converts_on_writing(taker, value) => true,
        (Text, Text) => texts_overlap(taker, value),
        (Text, Integer | Float) => matches!(taker.node().shape, Shape::Decimal { .. }),
        (Text, Bytes) | (Bytes, Text | Sequence) | (Float, Integer) => true,
        (Text, Sequence) => matches!(taker.node().shape, Shape::Uuid),
        (Struct, Struct) => struct_accepts(taker, value, assumed),
        (Sequence, Sequence) if shape(taker).and(shape(value)).is_some() => {
            taker.fields().len() == value.fields().len()
                && taker.fields().zip(value.fields()).all(|(a, b)| accepts(a.ty(), b.ty(), assumed))
        }
        (Map, Struct) => value
            .fields()
            .all(|field| taker.items().is_none_or(|values| accepts(values, field.ty(), assumed))),
        (Struct, Map) => true,
        (Struct, Sequence) => {
            taker.node().shape.record().is_some_and(|shape| shape.listing.is_some())
                && !is_variant_record(taker)
        }
        (taker, value) => taker == value,
    };
    assumed.remove(&(taker.id, value.id));
    verdict
}

/// serde does not say which variant it writes, so one is tried, and its fields convert what they can.
fn converts_on_writing(taker: Type<'_>, value: Type<'_>) -> bool {
    use Buffered::*;
    let is_bytes = matches!(taker.kind(), TypeKind::Bytes | TypeKind::Fixed(_) | TypeKind::String);
    match buffered(value) {
        Integer => matches!(taker.node().shape, Shape::Calendar { .. }),
        Text => {
            matches!(taker.node().shape, Shape::Calendar { .. } | Shape::ByteSequence | Shape::Uuid)
        }
        Bytes | Sequence => is_bytes,
        _ => false,
    }
}

/// serde gives an untagged struct variant no way to read a sequence, where a struct has one.
fn is_variant_record(record: Type<'_>) -> bool {
    let listing = record.node().shape.record().and_then(|shape| shape.listing.as_ref());
    let suffix = listing.and_then(|listing| record.name()?.strip_suffix(listing.type_name));
    suffix.is_some_and(|prefix| prefix.ends_with('_'))
}

fn texts_overlap(taker: Type<'_>, value: Type<'_>) -> bool {
    let is_free =
        |ty: Type<'_>| ty.kind() == TypeKind::String && !matches!(ty.node().shape, Shape::Uuid);
    match (taker.logical_type(), value.logical_type()) {
        _ if is_free(taker) || is_free(value) || taker.default_symbol().is_some() => true,
        // Calendar libraries parse a date out of a longer text.
        (Some(taker), Some(value)) => {
            taker.is_related_to(value) || (taker.is_temporal() && value.is_temporal())
        }
        _ => value.symbols().any(|symbol| taker.symbols().any(|own| own == symbol)),
    }
}

fn struct_accepts(
    taker: Type<'_>,
    value: Type<'_>,
    assumed: &mut HashSet<(NodeId, NodeId)>,
) -> bool {
    let Some(shape) = taker.node().shape.record() else { return true };
    let named = |field: crate::schema::Field<'_>, other: crate::schema::Field<'_>| {
        field.name() == other.name() || field.aliases().any(|alias| alias == other.name())
    };
    let has_extra = value.fields().any(|other| !taker.fields().any(|field| named(field, other)));
    !(shape.denies_unknown && has_extra)
        && taker.fields().zip(&shape.fields).all(|(field, shape)| {
            match value.fields().find(|other| named(field, *other)) {
                _ if shape.position.is_none() => true,
                Some(other) => accepts(field.ty(), other.ty(), assumed),
                None => shape.has_serde_default || field.ty().branches().any(Type::is_null),
            }
        })
}
