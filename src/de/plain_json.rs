//! Presents a value to `serde_json::Value` as plain JSON, as the `json` module prints it.

use serde::de::{Deserialize, Deserializer as _, Error as _, Visitor};
use serde_json::Value as Json;

use super::deserializer::Deserializer;
use super::maps::{self, Source};
use super::{notes, scalars, sequences};
use crate::error::{Error, Result};
use crate::logical::json_value;
use crate::read::{OpReader, Scalar};
use crate::resolve::op::Op;
use crate::schema::LogicalType;
use crate::side_channel::Note;

#[inline(never)]
pub(super) fn visit<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    match reader.select_content(reader.program.unshaped(op))? {
        &Op::Record(index) | &Op::Variant(index, _)
            if !reader.program.records[index].is_decimal() =>
        {
            charge_empty_record(reader, index)?;
            maps::visit(reader, Source::Names(&reader.program.records[index]), visitor)
        }
        op @ Op::Map(_) => maps::visit(reader, Source::Map(op), visitor),
        op @ Op::Array(_) => sequences::visit(reader, op, None, visitor),
        op => visit_scalar(reader, op, visitor),
    }
}

/// Charges a record that has fields and occupies no bytes as several empty values. A JSON object
/// takes hundreds of bytes, so a million of them must not come from no input.
fn charge_empty_record(reader: &mut OpReader<'_, '_>, index: usize) -> Result<()> {
    const VALUES_FOR_EACH_OBJECT: u64 = 8;
    let record = &reader.program.records[index];
    let is_empty =
        record.origin.is_some_and(|origin| reader.program.ty(origin.writer).node().is_empty);
    if !is_empty || record.fields.is_empty() {
        return Ok(());
    }
    reader.budget.charge_empty_values(VALUES_FOR_EACH_OBJECT).map_err(|error| reader.poison(error))
}

/// Apart from `visit`, to keep the recursive frame small.
#[inline]
fn visit_scalar<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    if let Op::Null | Op::Boolean | Op::Int(None) | Op::Long(None) | Op::String | Op::Enum(_) = op {
        return scalars::visit_any(reader, op, visitor);
    }
    let start = reader.position();
    let json = read_scalar(reader, op).map_err(|error| error.at(start))?;
    json.deserialize_any(visitor).map_err(Error::custom)
}

fn read_scalar<'p>(reader: &mut OpReader<'p, '_>, op: &'p Op) -> Result<Json> {
    if let Op::Record(_) = op {
        let (scale, digits) = <(i32, &[u8])>::deserialize(Deserializer { reader, op })?;
        return json_value::logical_bytes(digits, LogicalType::ConnectDecimal { scale });
    }
    Ok(match notes::read_note(reader, op)? {
        Some(Note::Ticks(logical, ticks)) => json_value::temporal(ticks, logical),
        // A UUID that was converted to its text.
        Some(Note::Annotated(LogicalType::Uuid, text)) if text.len() > 16 => {
            json_value::bytes(&text)
        }
        Some(Note::Annotated(logical, bytes)) => json_value::logical_bytes(&bytes, logical)?,
        Some(Note::Fixed(bytes)) => json_value::bytes(&bytes),
        Some(Note::Symbol(symbol)) => (*symbol).into(),
        _ => match reader.scalar(op)? {
            Scalar::Null => Json::Null,
            Scalar::Boolean(flag) => flag.into(),
            Scalar::Int(number) => number.into(),
            Scalar::Long(number) => number.into(),
            Scalar::Float(number) => json_value::float(number),
            Scalar::Double(number) => json_value::double(number),
            Scalar::String(text) => text.into(),
            Scalar::Bytes(bytes) => json_value::bytes(&bytes),
            Scalar::Symbol(symbol) => reader.program.name(symbol.name).into(),
        },
    })
}
