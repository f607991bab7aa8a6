//! Turns CSV rows into datums. A row goes through plain JSON, so values are converted by the same
//! exact rules in both formats.

use anyhow::{Context, Result, anyhow, ensure};
use avro_serde::Schema;
use avro_serde::json::{Format, FromJson};
use avro_serde::schema::{Field, Type, TypeKind};

use super::csv_cells::Column;
use super::csv_rows::CsvRows;
use super::csv_totals::total_row_error;
use super::formats::Parsing;
use super::rejects::BadRecords;

/// The first cell of a row that holds only nulls. Without the quotes, the row would be blank.
const ROW_OF_NULLS: &str = "\"\"";
/// The first cell of a row that holds empty text and then only nulls, since [`ROW_OF_NULLS`] takes
/// the usual form. An apostrophe alone is how a spreadsheet enters empty text.
pub const LONE_EMPTY_TEXT: &str = "\"'\"";

/// Calls `each` with the datum of every row. `total_line` is that of a row of totals, which is bad.
pub fn read(
    mut rows: CsvRows<'_>,
    schema: &Schema,
    parsing: Parsing,
    total_line: Option<usize>,
    bad: &mut BadRecords,
    mut each: impl FnMut(&[u8]) -> avro_serde::Result<()>,
) -> Result<()> {
    let columns = columns(&rows.header, schema.root(), parsing.drops_unknown_fields);
    let mut converter = Converter {
        columns: columns.with_context(|| format!("line {}", rows.header_row.line))?,
        is_record: schema.root().kind() == TypeKind::Record,
        parser: parsing.parser(schema, Format::Plain),
        drops_unknown_fields: parsing.drops_unknown_fields,
        json: Vec::new(),
        datum: Vec::new(),
        quoted: Vec::new(),
    };
    while rows.advance()? {
        let total_line = total_line.filter(|&line| line == rows.row.line);
        match total_line.map_or_else(|| converter.convert(&rows), |it| Err(total_row_error(it))) {
            Ok(()) => each(&converter.datum)?,
            Err(reason) => bad.add(rows.bad_row(reason))?,
        }
    }
    Ok(())
}

/// The name of a column that has none in the header.
pub fn positional_name(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Matches the columns to fields by name, and then by alias. One with no name needs no field.
fn columns(header: &[String], root: Type<'_>, drops_unknown: bool) -> Result<Vec<Option<Column>>> {
    if root.kind() != TypeKind::Record {
        ensure!(header.len() <= 1, "a schema of {root} needs one column, not {}", header.len());
        return Ok(vec![Some(Column::new(root, None))]);
    }
    let field = |(index, name): (usize, &String)| {
        let wanted = if name.is_empty() { &positional_name(index) } else { name };
        let has_alias = |field: &Field<'_>| field.aliases().any(|alias| alias == wanted);
        root.field(wanted).or_else(|| root.fields().find(has_alias))
    };
    let fields: Vec<_> = header.iter().enumerate().map(field).collect();
    // If no column has a field, the first row is a title or a record, and all would be dropped.
    let is_header = fields.iter().any(Option::is_some);
    for (name, field) in header.iter().zip(&fields) {
        ensure!(
            field.is_some() || name.is_empty() || drops_unknown && is_header,
            "{root} has no field for the column {name:?}; {} {}",
            match is_header {
                true => "give --drop-unknown-fields, or rename it to one of",
                false => "the first row must name the columns, and the fields are",
            },
            root.fields().map(|field| field.name()).collect::<Vec<_>>().join(", ")
        );
    }
    Ok(fields.into_iter().map(|field| Some(Column::new(field?.ty(), field))).collect())
}

struct Converter {
    columns: Vec<Option<Column>>,
    is_record: bool,
    parser: FromJson,
    drops_unknown_fields: bool,
    /// The current row as JSON and as a datum.
    json: Vec<u8>,
    datum: Vec<u8>,
    /// Which cells of the current row are quoted. It is filled only once that matters.
    quoted: Vec<bool>,
}

impl Converter {
    /// Puts the datum of the current row in `self.datum`.
    fn convert(&mut self, rows: &CsvRows<'_>) -> Result<()> {
        rows.check_row()?;
        self.write_json(rows)?;
        self.datum.clear();
        self.parser.transcode(str::from_utf8(&self.json)?, &mut self.datum).map_err(|error| {
            // The position is one in the JSON, which the user has never seen.
            let message = error.message().rsplit_once(", at ").map_or(error.message(), |it| it.0);
            let separator = if error.path().is_empty() { "" } else { ": " };
            let message = message.replacen("the JSON has", "the cell has", 1);
            anyhow!("line {}: {}{separator}{message}", rows.row.line, error.path())
        })
    }

    fn write_json(&mut self, rows: &CsvRows<'_>) -> Result<()> {
        let (line, text, json) = (rows.row.line, &rows.row.text[..], &mut self.json);
        let has_only = |first_cell: &str| {
            let rest = text.strip_prefix(first_cell.as_bytes());
            rest.is_some_and(|rest| rest.iter().all(|&byte| byte == rows.delimiter))
        };
        json.clear();
        json.extend(self.is_record.then_some(b'{'));
        self.quoted.clear();
        for (index, (column, cell)) in self.columns.iter().zip(&rows.row.cells).enumerate() {
            let Some(column) = column else {
                let number = index + 1;
                ensure!(
                    self.drops_unknown_fields || cell.trim().is_empty(),
                    "line {line}: column {number} has a value but no name"
                );
                continue;
            };
            let is_empty_text = column.is_nullable_text()
                && match cell {
                    "" if text.contains(&b'"') && !has_only(ROW_OF_NULLS) => {
                        if self.quoted.is_empty() {
                            find_quoted_cells(text, rows.delimiter, &mut self.quoted);
                        }
                        self.quoted[index]
                    }
                    _ => index == 0 && has_only(LONE_EMPTY_TEXT),
                };
            match is_empty_text {
                true => column.append_empty_text(json),
                false => column
                    .append(cell, rows.decimal_mark, json)
                    .with_context(|| format!("line {line}: {}", rows.header[index]))?,
            }
        }
        json.extend(self.is_record.then_some(b'}'));
        Ok(())
    }
}

/// Notes for each cell of the row `text` whether it starts with a quote. The parser does not say.
fn find_quoted_cells(text: &[u8], delimiter: u8, quoted: &mut Vec<bool>) {
    // A quote opens at the start of a cell, or right after one that closed, which makes a pair.
    let (mut is_in_quotes, mut may_open) = (false, true);
    quoted.push(text.first() == Some(&b'"'));
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'"' if is_in_quotes || may_open => (is_in_quotes, may_open) = (!is_in_quotes, true),
            _ if byte == delimiter && !is_in_quotes => {
                may_open = true;
                quoted.push(text.get(at + 1) == Some(&b'"'));
            }
            _ => may_open = false,
        }
    }
}
