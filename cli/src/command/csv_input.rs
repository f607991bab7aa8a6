//! Turns CSV rows into datums. A row goes through plain JSON, so values are converted by the same
//! exact rules in both formats.

use anyhow::{Context, Result, anyhow, bail, ensure};
use avro_serde::json::{Format, FromJson};
use avro_serde::schema::{Field, LogicalType, Type, TypeKind};
use avro_serde::{Limits, Schema};
use serde_json::Value;
use serde_json::value::RawValue;

use super::csv_output::unescaped;
use super::csv_rows::CsvRows;
use super::numeral::Numeral;

/// Plain JSON prints a timestamp beyond the calendar as a number, of at least this many digits.
/// Shorter numbers are refused, since a spreadsheet's day count would become another date.
const RAW_TIMESTAMP_DIGITS: usize = 18;

/// Calls `each` with the datum of every row.
pub fn read(
    mut rows: CsvRows<'_>,
    schema: &Schema,
    limits: Limits,
    mut each: impl FnMut(&[u8]) -> avro_serde::Result<()>,
) -> Result<()> {
    let root = schema.root();
    let is_record = root.kind() == TypeKind::Record;
    let columns = columns(&rows.header, root).with_context(|| format!("line {}", rows.line))?;
    let parser = FromJson::new(schema, Format::Plain).with_limits(limits);
    let (mut members, mut datum) = (Vec::new(), Vec::new());
    while rows.advance()? {
        let line = rows.line;
        for (index, (column, cell)) in columns.iter().zip(&rows.cells).enumerate() {
            let Some(column) = column else {
                let number = index + 1;
                ensure!(
                    cell.trim().is_empty(),
                    "line {line}: column {number} has a value but no name"
                );
                continue;
            };
            let json = column.json(cell, rows.decimal_mark);
            let json = json.with_context(|| format!("line {line}: {}", rows.header[index]))?;
            members.extend(json.map(|json| format!("{}{json}", column.key)));
        }
        let json = if is_record { format!("{{{}}}", members.join(",")) } else { members.concat() };
        parser.transcode(&json, &mut datum).map_err(|error| {
            // The position is one in the JSON, which the user has never seen.
            let message = error.message().rsplit_once(", at ").map_or(error.message(), |it| it.0);
            let separator = if error.path().is_empty() { "" } else { ": " };
            let message = message.replacen("the JSON has", "the cell has", 1);
            anyhow!("line {line}: {}{separator}{message}", error.path())
        })?;
        each(&datum)?;
        members.clear();
        datum.clear();
    }
    Ok(())
}

/// The name of a column that has none in the header.
pub fn positional_name(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Matches the columns to fields by name, and then by alias. One with no name needs no field.
fn columns<'a>(header: &[String], root: Type<'a>) -> Result<Vec<Option<Column<'a>>>> {
    if root.kind() != TypeKind::Record {
        ensure!(header.len() <= 1, "a schema of {root} needs one column, not {}", header.len());
        return Ok(vec![Some(Column::new(root, None))]);
    }
    let mut columns = Vec::new();
    for (index, name) in header.iter().enumerate() {
        let wanted = if name.is_empty() { &positional_name(index) } else { name };
        let has_alias = |field: &Field<'_>| field.aliases().any(|alias| alias == wanted);
        let field = root.field(wanted).or_else(|| root.fields().find(has_alias));
        ensure!(
            field.is_some() || name.is_empty(),
            "{root} has no field for the column {name:?}; the first row must name the columns"
        );
        columns.push(field.map(|field| Column::new(field.ty(), Some(field))));
    }
    Ok(columns)
}

struct Column<'a> {
    /// The field's name and a colon, as JSON. It is empty if the cell is the whole datum.
    key: String,
    /// The type, or the branches of a union.
    types: Vec<Type<'a>>,
    has_default: bool,
}

impl<'a> Column<'a> {
    fn new(ty: Type<'a>, field: Option<Field<'a>>) -> Self {
        Self {
            key: field.map_or(String::new(), |field| format!("{}:", Value::from(field.name()))),
            types: if ty.kind() == TypeKind::Union { ty.branches().collect() } else { vec![ty] },
            has_default: field.is_some_and(|field| field.default_json().is_some()),
        }
    }

    /// Whether one of the types has one of `kinds`, and no logical type.
    fn accepts(&self, kinds: &[TypeKind]) -> bool {
        self.types.iter().any(|ty| kinds.contains(&ty.kind()) && ty.logical_type().is_none())
    }

    fn accepts_logical(&self, is_wanted: fn(LogicalType) -> bool) -> bool {
        self.types.iter().filter_map(|ty| ty.logical_type()).any(is_wanted)
    }

    /// The plain JSON of `cell`, or `None` for the field's default.
    fn json(&self, cell: &str, decimal_mark: Option<char>) -> Result<Option<String>> {
        use TypeKind::*;
        let accepts_text = self.accepts(&[String, Bytes]);
        let is_verbatim = accepts_text
            || self
                .types
                .iter()
                .any(|it| matches!(it.kind(), Fixed(_)) && it.logical_type().is_none());
        let text = if is_verbatim { unescaped(cell) } else { unescaped(cell.trim()) };
        if text.is_empty() && self.accepts(&[Null]) {
            return Ok(Some("null".to_owned()));
        }
        if text.is_empty() && !is_verbatim {
            ensure!(
                self.has_default,
                "the cell is empty, and the field has no null and no default"
            );
            return Ok(None);
        }
        let literal = match Numeral::parse(text) {
            // In a union with text, an apostrophe or a leading zero marks text.
            Some(number) if accepts_text && (text != cell || number.is_code()) => None,
            Some(number) => self.number(text, &number, decimal_mark)?,
            None => self.literal(text),
        };
        Ok(Some(literal.unwrap_or_else(|| Value::from(text).to_string())))
    }

    fn number(
        &self,
        text: &str,
        number: &Numeral<'_>,
        mark: Option<char>,
    ) -> Result<Option<String>> {
        use {LogicalType::*, TypeKind::*};
        let is_raw_timestamp = text.len() >= RAW_TIMESTAMP_DIGITS
            && self.accepts_logical(|it| matches!(it, Timestamp(_) | LocalTimestamp(_)));
        let accepts_numbers = self.accepts(&[Int, Long, Float, Double])
            || self.types.iter().copied().any(Type::is_decimal);
        match (number.mark, mark) {
            _ if !accepts_numbers && !is_raw_timestamp => Ok(None),
            (Some(used), Some(mark)) if used != mark && self.accepts(&[String]) => Ok(None),
            (Some(used), Some(mark)) if used != mark => bail!(
                "{text:?} is no number, since the decimal mark is {mark:?}: remove any thousands \
                 separators, or give --decimal-mark"
            ),
            (Some(used), None) if number.is_ambiguous() => bail!(
                "the {used:?} in {text:?} could be a decimal mark or a thousands separator: give \
                 --decimal-mark"
            ),
            _ => Ok(Some(number.to_string())),
        }
    }

    /// The JSON of a boolean, a float that is not finite, or a nested value.
    fn literal(&self, text: &str) -> Option<String> {
        use TypeKind::*;
        if text.starts_with(['[', '{']) {
            let is_nested = self.types.iter().any(|it| matches!(it.kind(), Record | Array | Map))
                || self.accepts_logical(|it| it == LogicalType::Duration);
            let is_json = is_nested && serde_json::from_str::<&RawValue>(text).is_ok();
            return is_json.then(|| text.to_owned());
        }
        let accepts_floats = self.accepts(&[Float, Double]) && !self.accepts(&[String]);
        if !accepts_floats && !self.accepts(&[Boolean]) {
            return None;
        }
        match &*text.to_ascii_lowercase() {
            word @ ("true" | "false") if self.accepts(&[Boolean]) => Some(word),
            "nan" if accepts_floats => Some("NaN"),
            "inf" | "infinity" if accepts_floats => Some("Infinity"),
            "-inf" | "-infinity" if accepts_floats => Some("-Infinity"),
            _ => None,
        }
        .map(str::to_owned)
    }
}
