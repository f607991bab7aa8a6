//! Infers a schema from all rows of CSV.
//!
//! `arrow-csv` chooses the types. It goes by the look of a cell, so it is shown a copy of the rows in
//! which every cell that its type would change is replaced by plain text.

use std::fs::File;
use std::io::{BufReader, Seek};

use anyhow::{Context, Result, ensure};
use avro_serde::Schema;
use avro_serde::json::{Format, FromJson};
use avro_serde_arrow::arrow_schema::{self, DataType, Field};
use serde_json::{Value, json};

use super::csv_input::positional_name;
use super::csv_rows::CsvRows;
use super::numeral::{Digits, Numeral};
use super::{inputs, terminal};

const TEXT: &str = "text";

#[derive(Clone, Copy, PartialEq, Eq)]
enum TimeKind {
    Date,
    LocalTimestamp,
    Timestamp,
}

/// What `arrow-csv` does not note about a column.
#[derive(Clone, Default)]
struct Column {
    digits: Digits,
    time: Option<TimeKind>,
    /// The line and the start of the first cell that is no number.
    first_text: Option<(usize, String)>,
}

/// `files` gives each input with its name, and `all` names them together.
pub fn infer<'a>(
    files: impl Iterator<Item = Result<(String, CsvRows<'a>)>>,
    all: String,
) -> Result<Schema> {
    let times = TimeParsers::new()?;
    let (mut header, mut columns) = (Vec::new(), Vec::new());
    let mut copy = csv::Writer::from_writer(tempfile::tempfile()?);
    inputs::for_each(files, |mut rows| {
        if rows.header.is_empty() {
            return Ok(());
        }
        if header.is_empty() {
            warn_of_values_in_header(&rows, &times);
            (header, columns) = (rows.header.clone(), vec![Column::default(); rows.header.len()]);
            copy.write_record(&header)?;
        }
        ensure!(rows.header == header, "its header differs from the first file's: give --schema");
        while rows.advance()? {
            let cells = columns.iter_mut().zip(&rows.cells);
            copy.write_record(cells.map(|(it, cell)| it.add(cell.trim(), &rows, &times)))?;
        }
        Ok(())
    })?;
    schema(copy.into_inner()?, &header, columns).context(all)
}

fn warn_of_values_in_header(rows: &CsvRows<'_>, times: &TimeParsers) {
    let is_value = |name: &&String| Numeral::parse(name).is_some() || times.kind(name).is_some();
    if let Some(name) = rows.header.iter().find(is_value) {
        terminal::report(format_args!(
            "warning: line {} is taken as the header, though {name:?} looks like a value",
            rows.line
        ));
    }
}

/// The schema of the rows in `copy`.
fn schema(mut copy: File, header: &[String], columns: Vec<Column>) -> Result<Schema> {
    ensure!(!header.is_empty(), "there is no header to infer a schema from");
    copy.rewind()?;
    let format = arrow_csv::reader::Format::default().with_header(true);
    let (inferred, _) = format.infer_schema(BufReader::new(copy), None)?;

    let mut fields = Vec::new();
    for (index, (field, column)) in inferred.fields().iter().zip(columns).enumerate() {
        let name = match (&*header[index], field.data_type()) {
            ("", DataType::Null) => continue,
            ("", _) => positional_name(index),
            (name, _) => name.to_owned(),
        };
        let data_type = column.exact_type(field.data_type());
        if let Some((line, text)) = &column.first_text
            && column.digits.has_numbers
            && data_type == DataType::Utf8
        {
            terminal::report(format_args!(
                "warning: line {line}: {text:?} is no number, so all of the column {name:?} is text"
            ));
        }
        fields.push(Field::new(name, data_type, true));
    }
    Ok(avro_serde_arrow::from_arrow_schema(&arrow_schema::Schema::new(fields))?)
}

impl Column {
    /// Notes `cell`, and returns what to infer its type from.
    fn add(&mut self, cell: &str, rows: &CsvRows<'_>, times: &TimeParsers) -> String {
        if let Some(number) = Numeral::parse(cell) {
            if number.is_code() || number.mark.zip(rows.decimal_mark).is_some_and(|(a, b)| a != b) {
                return TEXT.to_owned();
            }
            self.digits.add(&number);
            return number.to_string();
        }
        if !cell.is_empty() {
            self.first_text.get_or_insert_with(|| (rows.line, cell.chars().take(40).collect()));
        }
        let is_time = |kind| *self.time.get_or_insert(kind) == kind;
        match cell {
            "Infinity" | "'-Infinity" | "-Infinity" => "inf",
            // An empty cell, a boolean or NaN is this short.
            _ if !cell.starts_with(|first: char| first.is_ascii_digit()) && cell.len() <= 5 => cell,
            _ if times.kind(cell).is_some_and(is_time) => cell,
            _ => TEXT,
        }
        .to_owned()
    }

    fn exact_type(&self, inferred: &DataType) -> DataType {
        match inferred {
            DataType::Float64 if self.digits.has_numbers => {
                self.digits.exact_type().unwrap_or(DataType::Utf8)
            }
            DataType::Float64 | DataType::Null => DataType::Utf8,
            &DataType::Timestamp(unit, _) if self.time == Some(TimeKind::Timestamp) => {
                DataType::Timestamp(unit, Some("+00:00".into()))
            }
            other => other.clone(),
        }
    }
}

/// The parsers that will read the times, which refuse the likes of `0000-00-00`.
struct TimeParsers(Vec<(TimeKind, FromJson)>);

impl TimeParsers {
    fn new() -> Result<Self> {
        let mut parsers = Vec::new();
        for (kind, base, logical) in [
            (TimeKind::Date, "int", "date"),
            (TimeKind::LocalTimestamp, "long", "local-timestamp-micros"),
            (TimeKind::Timestamp, "long", "timestamp-micros"),
            (TimeKind::LocalTimestamp, "long", "local-timestamp-nanos"),
            (TimeKind::Timestamp, "long", "timestamp-nanos"),
        ] {
            let schema = json!({"type": base, "logicalType": logical}).to_string().parse()?;
            parsers.push((kind, FromJson::new(&schema, Format::Plain)));
        }
        Ok(Self(parsers))
    }

    fn kind(&self, cell: &str) -> Option<TimeKind> {
        let json =
            (cell.as_bytes().get(4) == Some(&b'-')).then(|| Value::from(cell).to_string())?;
        let accepts = |parser: &FromJson| parser.transcode(&json, &mut Vec::new()).is_ok();
        self.0.iter().find(|(_, parser)| accepts(parser)).map(|&(kind, _)| kind)
    }
}
