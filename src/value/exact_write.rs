//! A shortcut that encodes a [`Value`] which already has exactly the types of its schema, without
//! serde. It declines anything that needs a conversion, a default or an error.

use std::sync::Arc;

use super::{Record, Value};
use crate::logical::{Length, uuid};
use crate::schema::model::Kind;
use crate::schema::{LogicalType, Schema, Type};
use crate::wire::Output;

/// Deeper values are left to the general path, which enforces the depth limit.
const MAX_DEPTH: usize = 64;
/// Larger enums are left to the general path, which has a table of their symbols.
const MAX_SCANNED_SYMBOLS: usize = 64;

/// Appends `value` and returns true, or leaves `out` as it was.
pub(super) fn try_write(out: &mut Vec<u8>, value: &Value, schema: &Schema) -> bool {
    let start = out.len();
    let is_written =
        !schema.graph().has_legacy_calendar && put(out, value, schema.root(), MAX_DEPTH).is_some();
    if !is_written {
        out.truncate(start);
    }
    is_written
}

#[inline]
fn put(out: &mut Vec<u8>, value: &Value, ty: Type<'_>, depth: usize) -> Option<()> {
    match (value, &ty.node().kind, ty.logical_type()) {
        (Value::String(text), Kind::String, None) => out.put_bytes(text.as_bytes()),
        (&Value::Long(number), Kind::Long, None) => out.put_long(number),
        (&Value::Int(number), Kind::Int, None) => out.put_long(number.into()),
        (&Value::Double(number), Kind::Double, _) => out.extend(number.to_le_bytes()),
        (&Value::Boolean(flag), Kind::Boolean, _) => out.push(flag.into()),
        _ => return put_other(out, value, ty, depth.checked_sub(1)?),
    }
    Some(())
}

fn put_other(out: &mut Vec<u8>, value: &Value, ty: Type<'_>, depth: usize) -> Option<()> {
    match (value, &ty.node().kind) {
        (_, Kind::Union(_)) => return put_branch(out, value, ty, depth),
        (Value::Record(record), Kind::Record(_)) => return put_record(out, record, ty, depth),
        (Value::Array(items), &Kind::Array(item)) => {
            return put_block(out, items, |out, value| put(out, value, ty.at(item), depth));
        }
        (Value::Map(entries), &Kind::Map(values)) => {
            return put_block(out, entries, |out, (key, value)| {
                out.put_bytes(key.as_bytes());
                put(out, value, ty.at(values), depth)
            });
        }
        (Value::Null, _) if ty.is_null() => {}
        (&Value::Float(number), Kind::Float) => out.extend(number.to_le_bytes()),
        (Value::Enum(symbol), Kind::Enum { symbols, .. })
            if symbols.len() <= MAX_SCANNED_SYMBOLS =>
        {
            out.put_length(symbols.iter().position(|own| is_same_name(own, symbol))?);
        }
        (&Value::Temporal(logical, ticks), kind @ (Kind::Int | Kind::Long))
            if ty.logical_type() == Some(logical)
                && (matches!(kind, Kind::Long) || i32::try_from(ticks).is_ok()) =>
        {
            out.put_long(ticks);
        }
        (Value::String(text), Kind::String) if text.len() == 36 => {
            uuid::parse(text.as_bytes())?;
            out.put_bytes(text.as_bytes());
        }
        (Value::Bytes(bytes) | Value::Fixed(bytes), _) => return put_bytes(out, bytes, None, ty),
        (Value::Annotated(logical, bytes), _) => return put_bytes(out, bytes, Some(*logical), ty),
        _ => return None,
    }
    Some(())
}

fn put_bytes(
    out: &mut Vec<u8>,
    bytes: &[u8],
    logical: Option<LogicalType>,
    ty: Type<'_>,
) -> Option<()> {
    match ty.node().kind {
        _ if ty.logical_type() != logical || !Length::of(ty).holds(bytes) => return None,
        Kind::Bytes => out.put_bytes(bytes),
        Kind::Fixed(_) => out.extend_from_slice(bytes),
        _ => return None,
    }
    Some(())
}

fn put_branch(out: &mut Vec<u8>, value: &Value, union: Type<'_>, depth: usize) -> Option<()> {
    let (index, value) = match value {
        Value::Union(branch) if branch.index < union.branches().len() => {
            (union.branch_at(branch.index).label() == &*branch.label).then_some(())?;
            (branch.index, &branch.value)
        }
        _ if union.branches().len() == 2 => {
            let null = union.branches().position(Type::is_null)?;
            (if let Value::Null = value { null } else { 1 - null }, value)
        }
        _ => return None,
    };
    out.put_length(index);
    put(out, value, union.branch_at(index), depth)
}

fn put_record(out: &mut Vec<u8>, record: &Record, ty: Type<'_>, depth: usize) -> Option<()> {
    let (fields, names) = (ty.field_nodes(), &record.names.fields);
    (fields.len() == names.len()).then_some(())?;
    for ((field, name), value) in fields.iter().zip(names).zip(&record.values) {
        is_same_name(&field.name, name).then_some(())?;
        put(out, value, ty.at(field.node), depth)?;
    }
    Some(())
}

fn put_block<T>(
    out: &mut Vec<u8>,
    items: &[T],
    put_item: impl Fn(&mut Vec<u8>, &T) -> Option<()>,
) -> Option<()> {
    let mut block = crate::wire::BlockWriter::begin(out, items.len());
    items.iter().try_for_each(|item| put_item(out, item))?;
    block.add(items.len());
    block.end(out);
    Some(())
}

/// A value that was read with a schema shares its names with it.
#[inline]
fn is_same_name(left: &Arc<str>, right: &Arc<str>) -> bool {
    Arc::ptr_eq(left, right) || left == right
}
