//! Lets a Rust type read from every schema that it can be written under.
//!
//! Writing accepts more than Avro's resolution does, such as an enum or a date under `string`. These
//! ops read such data back. They apply only to a derived reader.

use super::ShapedType;
use super::compile::Compiler;
use super::op::{AnnotatedForm, AnnotatedOp, AnnotatedSource, Op, TemporalOp};
use super::scalars::{logical, plain, temporal};
use crate::logical::Length;
use crate::schema::shape::{CalendarForm, DecimalForm, Shape, Style, Tagging};
use crate::schema::{LogicalType, Type, TypeKind};

impl<'a> Compiler<'a> {
    /// The op for two types that Avro's rules do not resolve, if the reader's Rust type can be
    /// written under `writer`.
    pub(super) fn reverse_of_writing(
        &mut self,
        writer: Type<'a>,
        reader: ShapedType<'a>,
    ) -> Option<Op> {
        if is_record_as_values(writer, reader.ty) {
            return Some(self.non_union(writer, ShapedType::plain(writer), true));
        }
        if !(self.reader_is_derived && reader.shaped) || reader.ty.adapter_refusal(writer).is_some()
        {
            return None;
        }
        match (writer.kind(), reader.ty.kind(), reader.shape().enumeration()) {
            (TypeKind::String, TypeKind::Enum, Some(shape))
                if shape.tagging == Tagging::External =>
            {
                Some(self.enum_from_string(reader.ty, shape))
            }
            (TypeKind::Enum, TypeKind::String, _) if reader.ty.logical_type().is_none() => {
                Some(self.enumeration(writer, ShapedType::plain(writer)))
            }
            _ if takes_another_container(writer, reader) => {
                Some(self.non_union(writer, ShapedType::plain(writer), true))
            }
            _ => scalar(writer, reader),
        }
    }
}

/// Whether `writer` is a record, and `reader` a map of dynamic values, which holds any fields.
pub(super) fn is_record_as_values(writer: Type<'_>, reader: Type<'_>) -> bool {
    (writer.kind(), reader.kind()) == (TypeKind::Record, TypeKind::Map)
        && reader.items().is_some_and(Type::is_any)
}

/// Whether serde can fill the reader's Rust type from the different kind of container `writer`. The
/// parts are then read as the writer has them, so the reader must state no unit or scale of its own.
fn takes_another_container(writer: Type<'_>, reader: ShapedType<'_>) -> bool {
    let holds_ints = |ty: Type<'_>| ty.items().is_some_and(|items| items.kind() == TypeKind::Int);
    let style = reader.shape().record().map(|shape| shape.style);
    let fits = match (writer.kind(), reader.ty.kind(), reader.shape()) {
        (TypeKind::Map, TypeKind::Record, _) => style == Some(Style::Struct),
        (TypeKind::Array, TypeKind::Record, _) => style == Some(Style::Tuple),
        (TypeKind::Null, TypeKind::Record, _) => style == Some(Style::Unit),
        (TypeKind::Record, _, Shape::Map { .. })
        | (TypeKind::Map, TypeKind::Array, Shape::Map { .. }) => true,
        (TypeKind::Array, _, Shape::ByteSequence) => holds_ints(writer),
        (TypeKind::Bytes | TypeKind::Fixed(_), TypeKind::Array, _) => {
            holds_ints(reader.ty) && writer.logical_type().is_none()
        }
        _ => false,
    };
    fits && !reader.ty.holds_logical_type()
}

/// As [`Compiler::reverse_of_writing`], for scalars.
fn scalar(writer: Type<'_>, reader: ShapedType<'_>) -> Option<Op> {
    use TypeKind::{Bytes, Fixed, Int, Long, String};
    let is_text = writer.kind() == String && writer.implied_logical_type().is_none();
    let annotated = |source, from, form| {
        Op::Annotated(Box::new(AnnotatedOp {
            source,
            from,
            to: reader.ty.logical_type().unwrap_or(from),
            to_length: Length::of(reader.ty),
            form,
        }))
    };
    let (encoding, written) = match writer.is_variable_scale_decimal() {
        true => (AnnotatedSource::ScaleAndValue, writer.implied_logical_type()),
        false => (AnnotatedSource::Bytes(Length::of(writer)), writer.logical_type()),
    };
    Some(match (written, reader.ty.logical_type(), reader.shape()) {
        (None, Some(to), Shape::Calendar { .. }) if is_text => logical(writer, to, reader, to),
        (None, Some(_), &Shape::Decimal { form, .. }) if is_text => annotated(
            AnnotatedSource::DecimalText,
            LogicalType::BigDecimal,
            AnnotatedForm::Decimal(form),
        ),
        (Some(from), None, Shape::Plain)
            if from.is_decimal() && matches!(reader.ty.kind(), Int | Long) =>
        {
            let form = AnnotatedForm::Decimal(DecimalForm::Integer);
            annotated(encoding, from, form)
        }
        (Some(from), None, Shape::Plain) if reader.ty.kind() == String => match from {
            _ if from.is_temporal() => {
                let op = temporal(writer, from, ShapedType::plain(writer), from).temporal()?;
                Op::Temporal(Box::new(TemporalOp { form: Some(CalendarForm::Text), ..op }))
            }
            LogicalType::Duration => return None,
            _ => annotated(encoding, from, AnnotatedForm::Decimal(DecimalForm::Text)),
        },
        (_, None, Shape::Bytes | Shape::ByteSequence)
            if matches!(
                (writer.kind(), reader.ty.kind()),
                (Fixed(_), Bytes) | (Bytes | String, Fixed(_))
            ) =>
        {
            plain(writer, reader)
        }
        _ => return None,
    })
}
