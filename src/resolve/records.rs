//! Compiles records, and the key-and-value pairs that stand for a map.

use std::collections::HashMap;
use std::sync::Arc;

use super::compile::Compiler;
use super::op::{
    DefaultOp, FieldOp, Gap, Incompatibility, Name, Op, Origin, RecordForm, RecordOp, VisitorCache,
};
use super::primitive::Primitive;
use super::skip::SkipOp;
use super::{RecordLayout, RecordNames, ShapedType, empty_value_charge};
use crate::schema::matching::{Source, match_fields};
use crate::schema::shape::{EnumShape, FieldShape, Shape, Style, Tagging};
use crate::schema::{Field, Type};

/// A record that waits to be compiled.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    writer: Type<'a>,
    reader: ShapedType<'a>,
    role: Role,
}

/// What a [`RecordOp`] is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// A record, with the name and the value of an internal tag if it has one.
    Record { tag: Option<(&'static str, &'static str)> },
    /// One branch of the writer, read as the variant at `index` of a derived enum. `is_matched`
    /// says that the union has already matched the two by name.
    Variant { index: usize, is_matched: bool },
    /// As `Variant`, for a branch that the reader does not know and reads as its catch-all variant.
    Other { index: usize },
    /// A unit enum that serde sees as a map with a tag.
    TaggedSymbol,
    /// The reader is a Rust map, and the writer a record of key and value.
    Pair,
}

/// Collects the ops of a record's fields, and the gaps between them.
#[derive(Default)]
struct RecordBuilder<'a> {
    gap_before: Option<Box<Gap>>,
    fields: Vec<FieldOp>,
    skipped: Vec<Type<'a>>,
    refused: Vec<(Arc<str>, Incompatibility)>,
    keeps_skipped: bool,
    in_default: bool,
    /// The writer's fields that the reader lacks, by their [`normalized`] names. An error suggests them.
    unread: HashMap<String, &'a str>,
}

impl RecordBuilder<'_> {
    fn last_gap(&mut self) -> &mut Option<Box<Gap>> {
        self.fields.last_mut().map_or(&mut self.gap_before, |field| &mut field.gap_after)
    }
}

impl<'a> Compiler<'a> {
    /// Returns the index that the record will have in the program.
    pub(super) fn queue(&mut self, writer: Type<'a>, reader: ShapedType<'a>, role: Role) -> usize {
        *self.job_indexes.entry((reader.key(writer), role)).or_insert_with(|| {
            self.jobs.push(Job { writer, reader, role });
            self.jobs.len() - 1
        })
    }

    pub(super) fn compile_job(&mut self, Job { writer, reader, role }: Job<'a>) -> RecordOp {
        match (role, reader.shape().enumeration()) {
            (Role::Variant { index, is_matched }, Some(shape)) => {
                self.variant_record(writer, reader, shape, index, Some(is_matched))
            }
            (Role::Other { index }, Some(shape)) => {
                self.variant_record(writer, reader, shape, index, None)
            }
            (
                Role::TaggedSymbol,
                Some(EnumShape {
                    tagging: Tagging::Internal(tag) | Tagging::Adjacent(tag, _), ..
                }),
            ) => {
                let op = self.enumeration(writer, reader);
                synthetic(vec![self.synthetic_field(op, 0, tag)], 0)
            }
            (Role::Pair, _) => self.pair(writer, reader),
            (Role::Record { tag }, _) => self.record(writer, reader, tag),
            _ => self.record(writer, reader, None),
        }
    }

    pub(super) fn synthetic_field(
        &mut self,
        op: Op,
        position: usize,
        name: &'static str,
    ) -> FieldOp {
        FieldOp {
            op,
            gap_after: None,
            checked_type: Default::default(),
            primitive: Primitive::NONE,
            id: self.identifier(position, Name::Static(name)),
            writer_index: None,
            reader_index: None,
        }
    }

    pub(super) fn tag_field(&mut self, (tag, variant): (&'static str, &'static str)) -> FieldOp {
        self.synthetic_field(Op::Tag(variant), 0, tag)
    }

    fn pair(&mut self, writer: Type<'a>, map: ShapedType<'a>) -> RecordOp {
        let (key, value) = match (map.ty.pair(), map.shape(), map.ty.items()) {
            (Some((key, value)), ..) => (key.ty(), value.ty()),
            (_, &Shape::Map { key }, Some(values)) => (map.ty.at(key), values),
            _ => return synthetic(Vec::new(), 1),
        };
        let fields = [(key, "key"), (value, "value")].into_iter().enumerate().map(
            |(index, (wanted, name))| {
                let op = self.value(writer.field_at(index).ty(), map.at(wanted));
                self.synthetic_field(op, index, name)
            },
        );
        let mut builder = RecordBuilder { fields: fields.collect(), ..RecordBuilder::default() };
        self.close_record(&mut builder, writer);
        RecordOp { gap_before: builder.gap_before, ..synthetic(builder.fields, 1) }
    }

    /// Compiles a record. The fields that the reader wants are listed in the writer's order, with
    /// the defaults among them. The writer's other fields become gaps.
    pub(super) fn record(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
        tag: Option<(&'static str, &'static str)>,
    ) -> RecordOp {
        let shape = reader.shape().record();
        let plain = |index| FieldShape { position: Some(index), ..FieldShape::default() };
        let field_shape = |index: usize| shape.map_or(plain(index), |shape| shape.fields[index]);
        let unknown_fields = shape.and_then(|shape| shape.unknown_fields);

        // `readers` has the reader's field for each of the writer's. `absent` has the reader's others.
        let mut readers = vec![None; writer.fields().len()];
        let mut absent = Vec::new();
        for (index, source) in match_fields(writer, reader.ty).into_iter().enumerate() {
            let has_default = reader.ty.field_at(index).default_datum().is_some();
            match (source, field_shape(index)) {
                (Source::Field(source), _) => readers[source] = Some(index),
                (_, FieldShape { position: None, .. }) => {}
                (Source::Missing, FieldShape { has_serde_default: true, .. }) if !has_default => {}
                _ => absent.push((index, source)),
            }
        }

        let mut builder =
            RecordBuilder { keeps_skipped: unknown_fields.is_some(), ..RecordBuilder::default() };
        builder.fields.extend(tag.map(|tag| self.tag_field(tag)));
        if absent.iter().any(|&(index, _)| reader.ty.field_at(index).default_datum().is_none()) {
            let unread = writer.fields().zip(&readers).filter(|(_, reader)| reader.is_none());
            builder.unread =
                unread.map(|(field, _)| (normalized(field.name()), field.name())).collect();
        }
        // A reordered record goes to `visit_map`, where serde's derived visitor fills in a
        // `#[serde(default)]` itself. Such defaults come last, so that they can be left out.
        let is_reordered = !readers.iter().flatten().is_sorted();
        let (serde_defaults, absent): (Vec<_>, Vec<_>) =
            absent.into_iter().partition(|&(index, why)| {
                is_reordered && why == Source::Missing && field_shape(index).defaults_agree
            });
        let mut absent = absent.into_iter().peekable();
        let mut kept = Vec::new();
        for (source, field) in writer.fields().enumerate() {
            let Some(index) =
                readers[source].filter(|&index| field_shape(index).position.is_some())
            else {
                if readers[source].is_none() && shape.is_some_and(|shape| shape.denies_unknown) {
                    builder.refused.push((field.node.name.clone(), unknown_field(field)));
                }
                if unknown_fields.is_some() {
                    kept.push((field.node.name.clone(), field.signature()));
                }
                builder.skipped.push(field.ty());
                continue;
            };
            while let Some((earlier, why)) = absent.next_if(|&(earlier, _)| earlier < index) {
                self.absent_field(&mut builder, reader, earlier, field_shape(earlier), why);
            }
            let op = self.value(field.ty(), reader.at(reader.ty.field_at(index).ty()));
            self.close_gap(&mut builder);
            builder.fields.push(self.field_op(
                op,
                reader,
                (Some(source), index),
                field_shape(index),
            ));
        }
        for (index, why) in absent {
            self.absent_field(&mut builder, reader, index, field_shape(index), why);
        }
        if let Some(FieldShape { name: Some(name), position: Some(position), .. }) = unknown_fields
        {
            self.close_gap(&mut builder);
            builder.fields.push(self.synthetic_field(
                Op::UnknownFields(kept.into()),
                position,
                name,
            ));
        }

        // The reader may omit these last fields, so the gap must be attached to the field before
        // them.
        self.close_gap(&mut builder);
        for &(index, why) in &serde_defaults {
            self.absent_field(&mut builder, reader, index, field_shape(index), why);
        }
        self.close_record(&mut builder, writer);
        let positions = shape.map_or(reader.ty.fields().len(), |shape| shape.positions);
        let style = shape.map_or(Style::Struct, |shape| shape.style);
        RecordOp {
            in_order: tag.is_none()
                && builder.fields.iter().map(|field| field.id.position).eq(0..positions),
            layout: layout(&builder.fields, reader.ty),
            serde_defaults: serde_defaults.len(),
            gap_before: builder.gap_before,
            visitors: VisitorCache::expecting(
                shape.and_then(|shape| shape.serde_names.clone()).filter(|_| tag.is_none()),
            ),
            form: RecordForm::Fields(if tag.is_some() { Style::Struct } else { style }),
            origin: Some(Origin {
                writer: self.node_ref(writer),
                reader: self.node_ref(reader.ty),
            }),
            ..synthetic(builder.fields, 1)
        }
    }

    fn field_op(
        &mut self,
        op: Op,
        reader: ShapedType<'a>,
        (source, index): (Option<usize>, usize),
        shape: FieldShape,
    ) -> FieldOp {
        let shared = || Name::Shared(reader.ty.field_at(index).node.name.clone());
        let id = self.identifier(
            shape.position.unwrap_or(index),
            shape.name.map_or_else(shared, Name::Static),
        );
        FieldOp {
            op,
            gap_after: None,
            checked_type: Default::default(),
            primitive: Primitive::NONE,
            id,
            writer_index: source,
            reader_index: Some(index),
        }
    }

    /// Adds a field that the writer lacks. It reads its default, or fails if it has none.
    fn absent_field(
        &mut self,
        builder: &mut RecordBuilder<'a>,
        reader: ShapedType<'a>,
        index: usize,
        shape: FieldShape,
        why: Source,
    ) {
        let field = reader.ty.field_at(index);
        let op = match (why, &field.node.default_bytes) {
            (Source::Missing, Some(default)) => {
                match self.value(field.ty(), reader.at(field.ty())) {
                    // A null default has no bytes to read, so the cursor can stay where it is.
                    Op::Optional(optional)
                        if field.default_datum() == Some(&[2 - optional.some_byte]) =>
                    {
                        Op::Null
                    }
                    op => {
                        self.close_gap(builder);
                        builder.in_default = true;
                        Op::Default(Box::new(DefaultOp {
                            start: default.start,
                            primitive: Primitive::NONE,
                            op,
                        }))
                    }
                }
            }
            _ => {
                let similar = builder.unread.get(&normalized(field.name())).copied();
                Op::Fail(Box::new(missing_field(field, why, similar)))
            }
        };
        builder.fields.push(self.field_op(op, reader, (None, index), shape));
    }

    /// Ends the gap since the last field.
    fn close_gap(&mut self, builder: &mut RecordBuilder<'a>) {
        let follows_default = std::mem::take(&mut builder.in_default);
        if !follows_default && builder.skipped.is_empty() {
            return;
        }
        let refused = std::mem::take(&mut builder.refused);
        let (skipped, mut gap) =
            (builder.skipped.drain(..), Gap { follows_default, refused, ..Gap::default() });
        if builder.keeps_skipped {
            gap.keep = skipped.map(|ty| self.skips.compile([ty])).collect();
        } else {
            gap.skip = self.skips.compile(skipped);
        }
        *builder.last_gap() = Some(Box::new(gap));
    }

    fn close_record(&mut self, builder: &mut RecordBuilder<'a>, writer: Type<'a>) {
        self.close_gap(builder);
        if let charge @ 1.. = empty_value_charge(writer) {
            let gap = builder.gap_before.get_or_insert_default();
            gap.skip = [SkipOp::EmptyValues(charge)]
                .into_iter()
                .chain(std::mem::take(&mut gap.skip))
                .collect();
        }
    }
}

/// A record that is in neither schema. It presents a variant, a tag or a map entry to serde.
pub(super) fn synthetic(fields: Vec<FieldOp>, depth: usize) -> RecordOp {
    RecordOp {
        fields: fields.into(),
        in_order: true,
        is_sequential: false,
        first_primitives: Default::default(),
        serde_defaults: 0,
        depth,
        gap_before: None,
        visitors: VisitorCache::default(),
        form: RecordForm::Fields(Style::Struct),
        layout: None,
        origin: None,
    }
}

fn layout(fields: &[FieldOp], reader: Type<'_>) -> Option<RecordLayout> {
    let indexes: Vec<usize> =
        fields.iter().map(|field| field.reader_index).collect::<Option<_>>()?;
    let named = reader.node().named.as_ref().filter(|_| indexes.len() == reader.fields().len())?;
    let fields = reader.fields().map(|field| field.node.name.clone()).collect();
    let names = Arc::new(RecordNames {
        full_name: named.full_name.clone(),
        fields,
        is_decimal: reader.is_variable_scale_decimal(),
        positions: Default::default(),
    });
    Some((names, (!indexes.is_sorted()).then(|| indexes.into())))
}

/// `name` without case and underscores, so that `orderId` equals `order_id`.
pub(crate) fn normalized(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

fn missing_field(field: Field<'_>, why: Source, similar: Option<&str>) -> Incompatibility {
    let (writer, message, fix) = match why {
        Source::Ambiguous => (
            "several fields",
            "the writer has several fields of this name",
            "read the data with the writer's own schema, which goes by position",
        ),
        _ => (
            "no field",
            "the writer has no such field, and the reader has no default",
            "give the field a default, or an alias if it was renamed",
        ),
    };
    let (writer, reader) = (writer.to_owned(), field.ty().to_string());
    let suggestion = similar
        .filter(|&name| name != field.name())
        .map_or(String::new(), |name| format!(" (did you mean {name:?}?)"));
    Incompatibility {
        message: format!("{message}{suggestion}"),
        writer,
        reader,
        fix: fix.to_owned(),
        readable_op: None,
        is_warning: false,
    }
}

fn unknown_field(field: Field<'_>) -> Incompatibility {
    Incompatibility {
        message: "the writer has this field, and the reader denies unknown fields".to_owned(),
        writer: field.ty().to_string(),
        reader: "no field".to_owned(),
        fix: "add the field, or remove #[serde(deny_unknown_fields)]".to_owned(),
        readable_op: None,
        is_warning: false,
    }
}
