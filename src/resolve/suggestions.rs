//! Names the Rust types and attributes that read what another Rust type was refused for.

use super::ShapedType;
use super::compile::Compiler;
use super::op::Op;
use crate::reflect::rust_names::choices;
use crate::schema::shape::Shape;
use crate::schema::{LogicalType, Type, TypeKind};

impl Compiler<'_> {
    /// Adds the fixes to the message of `op`, if it is a mismatch with a Rust type.
    pub(super) fn suggest(&self, writer: Type<'_>, reader: ShapedType<'_>, mut op: Op) -> Op {
        if let Op::Fail(fault) = &mut op
            && self.reader_is_derived
            && reader.shaped
            && !self.is_strict
            && reader.ty.adapter_refusal(writer).is_none()
        {
            let optional =
                || (fault.writer == "null").then(|| "wrap the type in an Option".to_owned());
            let fix = optional().or_else(|| attribute(writer, reader));
            let stated = fix.map_or(String::new(), |fix| fix + ", or ");
            fault.message += &format!("; {stated}read it as {}", choices(writer));
        }
        op
    }
}

/// The attribute with which the reader's own Rust type reads `writer`, if there is one.
fn attribute(writer: Type<'_>, reader: ShapedType<'_>) -> Option<String> {
    use LogicalType::{Date, LocalTimestamp, Time, Timestamp};
    use TypeKind::{Bytes, Fixed, Int, Long};
    if !matches!(reader.shape(), Shape::Calendar { .. } | Shape::Decimal { .. }) {
        return None;
    }
    let is_connect = writer.kind() == Long && writer.attribute("logicalType").is_none();
    let logical = |name| format!("logical = \"{name}\"");
    let decimal = "decimal(precision = .., scale = ..)";
    let (attribute, other_units) =
        match (writer.implied_logical_type(), writer.kind(), reader.ty.logical_type()?) {
            (Some(Timestamp(unit)), _, LocalTimestamp(_)) if is_connect => {
                (logical(LocalTimestamp(unit).name()), "")
            }
            (Some(LocalTimestamp(unit)), _, Timestamp(_)) if is_connect => {
                (logical(Timestamp(unit).name()), "")
            }
            (Some(_), ..) => return None,
            (_, Int, Date) => (logical("date"), ""),
            (_, Int, Time(_)) => (logical("time-millis"), ""),
            (_, Long, Time(_)) => (logical("time-micros"), ""),
            (_, Int | Long, Timestamp(_)) => (logical("timestamp-millis"), " or another unit"),
            (_, Int | Long, LocalTimestamp(_)) => {
                (logical("local-timestamp-millis"), " or another unit")
            }
            (_, Bytes, to) if to.is_decimal() => (decimal.to_owned(), ""),
            (_, Fixed(size), to) if to.is_decimal() => (format!("{decimal}, fixed = {size}"), ""),
            _ => return None,
        };
    Some(format!("state what the writer's values mean with #[avro({attribute})]{other_units}"))
}
