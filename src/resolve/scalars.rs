//! Compiles the ops for scalars, with their promotions and logical types.

use super::ShapedType;
use super::op::{
    AnnotatedForm, AnnotatedOp, AnnotatedSource, Incompatibility, Number, Op, TemporalOp,
    TimeSource,
};
use crate::logical::Length;
use crate::schema::matching::promotes;
use crate::schema::shape::Shape;
use crate::schema::{LogicalType, Type, TypeKind};

pub(super) fn compile(writer: Type<'_>, reader: ShapedType<'_>) -> Op {
    if let Some(message) = reader.ty.adapter_refusal(writer).filter(|_| reader.shaped) {
        let fix = "remove the field's serde adapter".to_owned();
        let fault = Incompatibility::new(writer, reader.ty, fix);
        return Op::Fail(Box::new(Incompatibility { message, ..fault }));
    }
    let same_base = writer.kind() == reader.ty.kind() || promotes(writer.kind(), reader.ty.kind());
    let Some(to) = reader.ty.logical_type() else {
        return match writer.logical_type() {
            // Bytes promote to a string, but the bytes of a decimal are not its digits.
            Some(from) if from.is_decimal() && reader.ty.kind() == TypeKind::String => {
                mismatch(writer, reader.ty)
            }
            _ if same_base => plain(writer, reader),
            _ => mismatch(writer, reader.ty),
        };
    };
    match writer.logical_type_for(reader.ty) {
        Some(from) if from.is_related_to(to) => logical(writer, from, reader, to),
        Some(_) => {
            let fix =
                "the two mean different things: keep the writer's logical type, or add a new field";
            Op::Fail(Box::new(Incompatibility::new(writer, reader.ty, fix.to_owned())))
        }
        None if same_base && reader.shape().needs_annotation() => {
            let attribute = if to.is_decimal() {
                "decimal(precision = .., scale = ..)"
            } else {
                "logical = \"..\""
            };
            let fix = format!("state what the writer's values mean with #[avro({attribute})]");
            Op::Fail(Box::new(Incompatibility::new(writer, reader.ty, fix)))
        }
        None if same_base || holds_uuid(writer, reader) => logical(writer, to, reader, to),
        None => mismatch(writer, reader.ty),
    }
}

/// Whether a writer with no logical type has one of the two forms of the reader's UUID.
fn holds_uuid(writer: Type<'_>, reader: ShapedType<'_>) -> bool {
    let is_text = writer.kind() == TypeKind::String && matches!(reader.shape(), Shape::Uuid);
    reader.ty.logical_type() == Some(LogicalType::Uuid)
        && (is_text || writer.kind() == TypeKind::Fixed(16))
}

pub(super) fn mismatch(writer: Type<'_>, reader: Type<'_>) -> Op {
    let fix = format!("make the reader's type {writer}, or a union that has it");
    Op::Fail(Box::new(Incompatibility::new(writer, reader, fix)))
}

fn number(ty: Type<'_>) -> Number {
    match ty.kind() {
        TypeKind::Int => Number::Int,
        TypeKind::Long => Number::Long,
        TypeKind::Float => Number::Float,
        _ => Number::Double,
    }
}

/// The op for a reader with no logical type, whose base type is the writer's or a promotion of it.
pub(super) fn plain(writer: Type<'_>, reader: ShapedType<'_>) -> Op {
    match reader.ty.kind() {
        TypeKind::String => Op::String,
        TypeKind::Bytes | TypeKind::Fixed(_) => match reader.shape() {
            Shape::ByteSequence => Op::ByteSequence(Length::of(writer)),
            _ => Op::Bytes(Length::of(writer)),
        },
        kind if kind != writer.kind() => Op::Promote(number(writer), number(reader.ty)),
        TypeKind::Boolean => Op::Boolean,
        TypeKind::Int => Op::Int(None),
        TypeKind::Long => Op::Long(None),
        TypeKind::Float => Op::Float,
        TypeKind::Double => Op::Double,
        _ => Op::Null,
    }
}

/// The op that converts the writer's logical type, `from`, to the reader's related one, `to`.
pub(super) fn logical(
    writer: Type<'_>,
    from: LogicalType,
    reader: ShapedType<'_>,
    to: LogicalType,
) -> Op {
    if to.is_temporal() {
        return temporal(writer, from, reader, to);
    }
    let (from_length, to_length) = (Length::of(writer), Length::of(reader.ty));
    let stays_text = to_length == Length::Prefixed || matches!(reader.shape(), Shape::Uuid);
    if to == LogicalType::Uuid && from_length == Length::Prefixed && stays_text {
        return Op::String;
    }
    let source = match writer.kind() {
        TypeKind::Record => AnnotatedSource::ScaleAndValue,
        _ => AnnotatedSource::Bytes(from_length),
    };
    let form = match *reader.shape() {
        Shape::Decimal { form, .. } => AnnotatedForm::Decimal(form),
        Shape::ByteSequence => AnnotatedForm::ByteSequence,
        Shape::Bytes => AnnotatedForm::Bytes,
        _ => AnnotatedForm::Unknown,
    };
    Op::Annotated(Box::new(AnnotatedOp { source, from, to, to_length, form }))
}

pub(super) fn temporal(
    writer: Type<'_>,
    from: LogicalType,
    reader: ShapedType<'_>,
    to: LogicalType,
) -> Op {
    let source = match writer.kind() {
        TypeKind::String
            if writer.connect_name().is_some() && !matches!(from, LogicalType::Timestamp(_)) =>
        {
            TimeSource::TextWithZ
        }
        TypeKind::String => TimeSource::Text,
        _ if writer.has_legacy_calendar() => TimeSource::JulianTicks(number(writer)),
        _ => TimeSource::Ticks(number(writer)),
    };
    let form = match *reader.shape() {
        Shape::Calendar { form, .. } => Some(form),
        _ => None,
    };
    let is_unconverted = from == to && writer.kind() == reader.ty.kind() && form.is_none();
    match source {
        TimeSource::Ticks(Number::Int) if is_unconverted => Op::Int(Some(to)),
        TimeSource::Ticks(Number::Long) if is_unconverted => Op::Long(Some(to)),
        _ => Op::Temporal(Box::new(TemporalOp { source, from, to, form })),
    }
}
