//! Compiles a writer's type and a reader's type into an op.
//!
//! A mismatch becomes an op too. So one pass serves both reading, where a mismatch under a union
//! matters only if data takes that branch, and the compatibility report, which lists them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::compatibility::check_logical_types;
use super::op::{
    ArrayOp, AsMap, BranchOp, EnumOp, Identifier, Incompatibility, KeyForm, MapOp, Name, NodeRef,
    Op, OptionalOp, RecordOp,
};
use super::records::{Job, Role};
use super::reverse_of_writing::is_record_as_values;
use super::skip::SkipCompiler;
use super::{Program, ShapedType, collection_depth, scalars};
use crate::schema::matching::{has_several_non_null, match_branches, names_match, overlap};
use crate::schema::shape::{Shape, Tagging};
use crate::schema::{Schema, Type, TypeKind};

/// The addresses of the writer's and the reader's node, and whether the reader's shape applies.
type PairKey = (usize, usize, bool);

/// Compiles ops, and collects the records, names and skips that they refer to.
pub(super) struct Compiler<'a> {
    writer: &'a Schema,
    reader: &'a Schema,
    /// Set for a compatibility report, where a change of name or logical type is a mismatch too.
    pub(super) is_strict: bool,
    /// Whether the reader is a Rust type's schema. A parsed one gets only Avro's own rules.
    pub(super) reader_is_derived: bool,
    /// The records to compile. A work list keeps recursive and deeply nested schemas off the stack.
    pub(super) jobs: Vec<Job<'a>>,
    pub(super) job_indexes: BTreeMap<(PairKey, Role), usize>,
    pub(super) enums: BTreeMap<PairKey, Arc<EnumOp>>,
    /// Whether two types of different names have a field or a symbol in common.
    overlaps: BTreeMap<PairKey, bool>,
    names: Vec<Name>,
    pub(super) skips: SkipCompiler<'a>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(writer: &'a Schema, reader: &'a Schema) -> Self {
        Self {
            writer,
            reader,
            is_strict: false,
            reader_is_derived: reader.graph().has_shapes,
            jobs: Vec::new(),
            job_indexes: BTreeMap::new(),
            enums: BTreeMap::new(),
            overlaps: BTreeMap::new(),
            names: Vec::new(),
            skips: SkipCompiler::default(),
        }
    }

    /// Compiles every queued record, and returns the program that starts with `root`.
    pub(super) fn finish(mut self, root: Op) -> Program {
        let mut records: Vec<RecordOp> = Vec::new();
        while let Some(&job) = self.jobs.get(records.len()) {
            records.push(self.compile_job(job).with_summaries());
        }
        let named = if self.reader.root().is_any() { self.writer } else { self.reader };
        Program {
            root_name: named.root().name().unwrap_or("").to_owned(),
            root,
            plain_root: None,
            needs_new_value: false.into(),
            records,
            static_defaults: &[],
            writer: self.writer.graph().clone(),
            reader: self.reader.graph().clone(),
            roots: (self.node_ref(self.writer.root()), self.node_ref(self.reader.root())),
            names: self.names,
            skips: self.skips.finish(),
        }
    }

    pub(super) fn node_ref(&self, ty: Type<'_>) -> NodeRef {
        NodeRef { in_writer: std::ptr::eq(ty.graph, &**self.writer.graph()), id: ty.id }
    }

    pub(super) fn identifier(&mut self, position: usize, name: Name) -> Identifier {
        self.names.push(name);
        Identifier { position, name: self.names.len() - 1 }
    }

    /// The op that reads any type `writer` as any type `reader`.
    pub(super) fn value(&mut self, writer: Type<'a>, reader: ShapedType<'a>) -> Op {
        let reader = if reader.ty.is_any() { ShapedType::plain(writer) } else { reader };
        if writer.kind() != TypeKind::Union && reader.ty.kind() != TypeKind::Union {
            return self.non_union(writer, reader, false);
        }
        let choices = match_branches(writer, reader.ty);
        let targets: Vec<_> = reader.ty.alternatives().collect();
        let is_matched = has_several_non_null(writer) || has_several_non_null(reader.ty);
        let null = reader.ty.branches().position(Type::is_null);
        let mut ops = Vec::with_capacity(choices.len());
        for (branch, choice) in writer.alternatives().zip(choices) {
            let target = choice.map(|index| (index, targets[index]));
            let op = self.branch(branch, reader, target, (is_matched, null));
            ops.push(if choice.is_none() { self.suggest(writer, reader, op) } else { op });
        }
        match (writer.kind(), &ops[..]) {
            (TypeKind::Union, [Op::Null, _]) => optional(2, ops.swap_remove(1)),
            (TypeKind::Union, [_, Op::Null]) => optional(0, ops.swap_remove(0)),
            (TypeKind::Union, _) => Op::Union(ops.into()),
            _ => ops.swap_remove(0),
        }
    }

    /// The op that reads one branch of the writer as the branch of `reader` that matches it, `choice`.
    /// A type that is no union counts as its own only branch.
    fn branch(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
        choice: Option<(usize, Type<'a>)>,
        (is_matched, null): (bool, Option<usize>),
    ) -> Op {
        let in_union = reader.ty.kind() == TypeKind::Union;
        if let (true, Some(shape)) = (in_union, reader.shape().enumeration()) {
            let readable = |&(index, target): &(usize, Type<'_>)| match shape.variants[index] {
                Some(variant) => variant.position.is_some(),
                None => target.is_null(),
            };
            return match (choice.filter(readable), shape.other) {
                (Some((index, _)), _) if shape.variants[index].is_none() => Op::Null,
                (Some((index, _)), _) => {
                    self.variant(writer, reader, Role::Variant { index, is_matched })
                }
                (None, Some(index)) if !writer.is_null() => {
                    self.variant(writer, reader, Role::Other { index })
                }
                (None, _) => no_branch(writer, reader.ty),
            };
        }
        let Some((index, target)) = choice else {
            // A unit struct takes a null, and a map of values takes any record.
            let whole = if writer.is_null() { reader } else { reader.at(reader.ty.non_null()) };
            let op = (writer.is_null() || is_record_as_values(writer, whole.ty))
                .then(|| self.reverse_of_writing(writer, whole));
            return op.flatten().unwrap_or_else(|| no_branch(writer, reader.ty));
        };
        let content = self.non_union(writer, reader.at(target), is_matched);
        if !has_several_non_null(reader.ty) || null == Some(index) {
            return content;
        }
        let label = target.node().named.as_ref().map(|named| named.full_name.clone());
        let label = label.unwrap_or_else(|| target.label().into());
        Op::Branch(Box::new(BranchOp { index, label, content }))
    }

    /// The op for two types of which neither is a union. `is_matched` says that a union has already
    /// matched them by name, so that their names need no check.
    pub(super) fn non_union(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
        is_matched: bool,
    ) -> Op {
        self.tagged(writer, reader, is_matched, None)
    }

    /// As `non_union`, for the content of an internally tagged variant. `tag` is the name and the
    /// value of the entry that serde expects first.
    pub(super) fn tagged(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
        is_matched: bool,
        tag: Option<(&'static str, &'static str)>,
    ) -> Op {
        let op = match (writer.kind(), reader.ty.kind(), writer.items(), reader.ty.items()) {
            (TypeKind::Record, TypeKind::Record, ..) => {
                Op::Record(self.queue(writer, reader, Role::Record { tag }))
            }
            (TypeKind::Enum, TypeKind::Enum, ..) => match reader.shape().enumeration() {
                Some(shape) if shape.tagging != Tagging::External => {
                    Op::Record(self.queue(writer, reader, Role::TaggedSymbol))
                }
                _ => self.enumeration(writer, reader),
            },
            (TypeKind::Map, TypeKind::Map, Some(values), Some(wanted)) => {
                let (tag, value) =
                    (tag.map(|tag| self.tag_field(tag)), self.value(values, reader.at(wanted)));
                Op::Map(Box::new(MapOp {
                    tag,
                    keys: key_form(reader),
                    primitive: value.primitive(),
                    value,
                    depth: collection_depth(values),
                }))
            }
            (TypeKind::Array, _, Some(items), Some(wanted)) if tag.is_none() => {
                return self.array(writer, items, reader, wanted);
            }
            _ => match scalars::compile(writer, reader) {
                op @ Op::Fail(_) => self
                    .reverse_of_writing(writer, reader)
                    .unwrap_or_else(|| self.suggest(writer, reader, op)),
                op if self.is_strict => check_logical_types(writer, reader.ty, op),
                op => op,
            },
        };
        self.check_names(writer, reader, is_matched, op)
    }

    fn array(
        &mut self,
        writer: Type<'a>,
        items: Type<'a>,
        reader: ShapedType<'a>,
        wanted: Type<'a>,
    ) -> Op {
        let is_rust_map = matches!(reader.shape(), Shape::Map { .. });
        let (item, as_map) = match (reader.ty.kind(), writer.pair()) {
            (_, Some(_)) if is_rust_map => {
                (Op::Record(self.queue(items, reader, Role::Pair)), AsMap::Always)
            }
            (TypeKind::Array, pair) => {
                let as_map = match pair.or(reader.ty.pair()) {
                    Some(_) if is_rust_map => AsMap::Always,
                    Some(_) => AsMap::OnRequest,
                    None => AsMap::Never,
                };
                (self.value(items, reader.at(wanted)), as_map)
            }
            _ => return self.suggest(writer, reader, scalars::mismatch(writer, reader.ty)),
        };
        let (items_are_empty, depth) = (items.node().is_empty, collection_depth(items));
        Op::Array(Box::new(ArrayOp {
            checked_type: Default::default(),
            primitive: item.primitive(),
            item,
            items_are_empty,
            depth,
            as_map,
        }))
    }

    /// Returns `op`, or a mismatch if two named types cannot be paired. Their names may differ, but
    /// then they must share a field or a symbol, or have been matched by a union.
    pub(super) fn check_names(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
        is_matched: bool,
        op: Op,
    ) -> Op {
        let (Some(theirs), Some(_)) = (writer.full_name(), reader.ty.full_name()) else {
            return op;
        };
        if matches!(&op, Op::Fail(incompatibility) if !incompatibility.is_warning)
            || names_match(writer, reader.ty)
        {
            return op;
        }
        let overlaps = self.overlaps.entry(reader.key(writer));
        let readable = is_matched || *overlaps.or_insert_with(|| overlap(writer, reader.ty));
        if readable && !self.is_strict {
            return op;
        }
        let why = if readable { "the names differ" } else { "they have nothing in common" };
        let mut incompatibility = Incompatibility::new(
            writer,
            reader.ty,
            format!("add {theirs:?} to the aliases of the reader's type"),
        );
        incompatibility.message += &format!(", and {why}");
        incompatibility.readable_op = readable.then_some(op);
        self.suggest(writer, reader, Op::Fail(Box::new(incompatibility)))
    }
}

impl Incompatibility {
    pub(super) fn new(writer: Type<'_>, reader: Type<'_>, fix: String) -> Self {
        let (writer, reader) = (writer.to_string(), reader.to_string());
        let message = format!("the writer has {writer}, the reader needs {reader}");
        Self { message, writer, reader, fix, readable_op: None, is_warning: false }
    }
}

fn optional(some_byte: u8, some: Op) -> Op {
    Op::Optional(Box::new(OptionalOp { some_byte, some }))
}

fn no_branch(writer: Type<'_>, reader: Type<'_>) -> Op {
    let fix = match writer.full_name() {
        _ if writer.is_null() => "make the reader's type optional".to_owned(),
        Some(name) => {
            format!("give the reader a union with a branch that has the name or alias {name:?}")
        }
        None => format!("give the reader a union with a branch for {writer}"),
    };
    Op::Fail(Box::new(Incompatibility::new(writer, reader, fix)))
}

fn key_form(map: ShapedType<'_>) -> KeyForm {
    let Shape::Map { key } = *map.shape() else { return KeyForm::Text };
    let key = map.ty.at(key);
    match (key.kind(), &key.node().shape) {
        (TypeKind::Int | TypeKind::Long, Shape::Plain) => KeyForm::Integer,
        (TypeKind::Boolean, _) => KeyForm::Boolean,
        _ => KeyForm::Text,
    }
}
