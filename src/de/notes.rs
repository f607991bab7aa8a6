//! Tells this crate's own types what serde's data model leaves out, through the [`side_channel`].
//!
//! A value that its note holds completely, such as a timestamp, arrives as `visit_unit`. A record
//! arrives as `visit_seq` and a union's branch as `visit_newtype_struct`, each with a note that
//! names it. Everything else arrives as usual, with no note.

use std::ops::ControlFlow;

use serde::de::Visitor;

use super::deserializer::{Deserializer, visit_any};
use super::maps::Source;
use super::scalars::Hint;
use super::{maps, rust_type, scalars, sequences, tuples};
use crate::error::Result;
use crate::logical::Length;
use crate::read::OpReader;
use crate::resolve::op::{Name, Op};
use crate::schema::LogicalType;
use crate::side_channel::{self, Note};

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn visit<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    match scalars::visit_common(reader, op, visitor) {
        ControlFlow::Break(result) => result,
        ControlFlow::Continue(visitor) => visit_other(reader, op, visitor),
    }
}

#[inline(never)]
fn visit_other<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    match reader.select_inline(reader.program.unshaped(op))? {
        &Op::Record(index) => {
            let record = &reader.program.records[index];
            match record.layout.clone() {
                Some(layout) => side_channel::send(layout, || {
                    tuples::visit_in_writer_order(reader, record, visitor)
                }),
                None => maps::visit(reader, Source::Names(record), visitor),
            }
        }
        Op::Branch(branch) => {
            let note = Note::Branch { label: branch.label.clone(), index: Some(branch.index) };
            side_channel::send(note, || {
                visitor.visit_newtype_struct(Deserializer { reader, op: &branch.content })
            })
        }
        op @ Op::Array(_) => sequences::visit(reader, op, None, visitor),
        op @ Op::Map(_) => maps::visit(reader, Source::Map(op), visitor),
        op => visit_leaf(reader, op, visitor),
    }
}

/// Presents a scalar or a variant. It is a separate function so that, in a debug build, its large
/// stack frame is not repeated at each level of nesting.
#[inline]
fn visit_leaf<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    match op {
        Op::Null => visitor.visit_unit(),
        Op::Variant(..) => visit_any(reader, op, visitor),
        Op::Annotated(uuid)
            if (uuid.to, uuid.to_length) == (LogicalType::Uuid, Length::Prefixed) =>
        {
            scalars::visit(reader, op, Hint::Text, visitor)
        }
        _ => match read_note(reader, op)? {
            Some(note) => side_channel::send(note, || visitor.visit_unit()),
            None => scalars::visit_any(reader, op, visitor),
        },
    }
}

/// Reads a value that needs a note. For any other, returns `None` and consumes nothing.
#[inline]
pub(super) fn read_note(reader: &mut OpReader<'_, '_>, op: &Op) -> Result<Option<Note>> {
    let start = reader.position();
    let note = match (op, op.temporal()) {
        (_, Some(op)) => reader.ticks(&op).map(|ticks| Note::Ticks(op.to, ticks)),
        (Op::Annotated(op), _) => {
            reader.annotated_bytes(op).map(|bytes| Note::Annotated(op.to, bytes.into()))
        }
        (Op::Enum(op) | Op::EnumFromString(op), _) => reader.symbol(op).map(|symbol| {
            Note::Symbol(match &reader.program.names[symbol.name] {
                Name::Shared(symbol) => symbol.clone(),
                Name::Static(symbol) => (*symbol).into(),
            })
        }),
        (
            &(Op::Bytes(length @ Length::Fixed(_)) | Op::ByteSequence(length @ Length::Fixed(_))),
            _,
        ) => reader.bytes(length).map(|bytes| Note::Fixed(bytes.into())),
        _ => return Ok(None),
    };
    note.map(Some).map_err(|error| error.at(start))
}

/// Presents an instant as nanoseconds since the epoch. Anything else is a plain newtype.
pub(super) fn visit_epoch_nanos<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    let op = reader.select_content(op)?;
    match rust_type::parts_op(op, "std::time::SystemTime") {
        Some(time) => visitor.visit_i128(reader.moment(&time)?.to_nanos()),
        None => visitor.visit_newtype_struct(Deserializer { reader, op }),
    }
}
