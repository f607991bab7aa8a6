//! Records as CSV, with text escaped so that a spreadsheet does not run it as a formula.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use avro_serde::Schema;
use avro_serde::schema::{Type, TypeKind};

use super::csv_cells::Column;
use super::csv_input::LONE_EMPTY_TEXT;
use super::numeral::Numeral;
use super::{table, terminal};

pub struct CsvOutput {
    /// Those of the header, once it is written.
    names: Vec<String>,
    /// For each column, whether it can hold a decimal, which plain JSON gives as a string.
    has_decimals: Vec<bool>,
    is_record: bool,
    /// Whether the first column can hold both null and empty text.
    starts_with_nullable_text: bool,
    is_terminal: bool,
}

impl CsvOutput {
    pub fn new(is_terminal: bool) -> Self {
        Self {
            names: Vec::new(),
            has_decimals: Vec::new(),
            is_record: false,
            starts_with_nullable_text: false,
            is_terminal,
        }
    }

    /// Allows records of `schema` too. For the first schema, it appends the header to `csv`.
    pub fn start(&mut self, schema: &Schema, csv: &mut String) -> Result<()> {
        let root = schema.root();
        let is_record = root.kind() == TypeKind::Record;
        let columns = match is_record {
            true => root.fields().map(|field| (field.name(), field.ty())).collect(),
            false => vec![("value", root)],
        };
        ensure!(!columns.is_empty(), "CSV cannot hold a record with no fields");
        let names: Vec<_> = columns.iter().map(|&(name, _)| name.to_owned()).collect();
        if self.names.is_empty() {
            append_row(names.iter().map(|name| self.text_cell(name)).collect(), csv);
            (self.has_decimals, self.is_record) = (vec![false; names.len()], is_record);
            self.names.clone_from(&names);
        }
        ensure!(
            self.names == names && self.is_record == is_record,
            "its fields differ from those of the CSV header: give --reader-schema or --fields"
        );
        self.starts_with_nullable_text |= Column::new(columns[0].1, None).is_nullable_text();
        for (has_decimals, (_, ty)) in self.has_decimals.iter_mut().zip(columns) {
            *has_decimals |= ty.branches().chain([ty]).any(Type::is_decimal);
        }
        Ok(())
    }

    /// Appends the row of a record that is given as plain JSON.
    pub fn append(&self, json: &str, csv: &mut String) -> Result<()> {
        let values = match self.is_record {
            true => table::members(json)?.into_iter().map(|(_, value)| value).collect(),
            false => vec![json],
        };
        let cell = |(json, &has_decimals): (&str, &bool)| match serde_json::from_str::<String>(json)
        {
            Ok(text) if has_decimals && Numeral::parse(&text).is_some() => quoted(text),
            Ok(text) => self.text_cell(&text),
            Err(_) if json == "null" => String::new(),
            Err(_) => quoted(json.to_owned()),
        };
        let mut cells: Vec<_> = values.into_iter().zip(&self.has_decimals).map(cell).collect();
        if self.starts_with_nullable_text
            && cells[0] == "\"\""
            && cells[1..].iter().all(String::is_empty)
        {
            cells[0] = LONE_EMPTY_TEXT.to_owned();
        }
        append_row(cells, csv);
        Ok(())
    }

    fn text_cell(&self, text: &str) -> String {
        let text =
            if self.is_terminal { Cow::from(terminal::printable(text)) } else { text.into() };
        quoted(if needs_apostrophe(&text) { format!("'{text}") } else { text.into_owned() })
    }
}

fn append_row(mut cells: Vec<String>, csv: &mut String) {
    // Without quotes, a row of nulls would be skipped as blank.
    if cells.iter().all(String::is_empty) {
        cells[0] = quoted(String::new());
    }
    *csv += &cells.join(",");
    csv.push('\n');
}

/// Also quotes the delimiters that a spreadsheet in another language may split at.
fn quoted(cell: String) -> String {
    let needs_quotes =
        cell.trim().is_empty() || cell.contains([',', ';', '\t', '|', '"', '\r', '\n']);
    if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}

/// Whether a spreadsheet could take `text` for a formula. Text that looks escaped already is escaped
/// again, so that [`unescaped`] can tell the two apart.
fn needs_apostrophe(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start_matches([' ', '\n']);
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// `cell` without the apostrophe that kept it from being a formula.
pub fn unescaped(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}
