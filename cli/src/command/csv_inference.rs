//! Infers a schema from all rows of CSV.
//!
//! `arrow-csv` chooses the types. It goes by the look of a cell, so it is shown one example of each
//! look that a column has, and plain text in place of a cell that its type would change.

use anyhow::{Result, ensure};
use avro_serde::Schema;
use avro_serde::json::{Format, FromJson};
use avro_serde_arrow::arrow_schema::{self, DataType, Field};
use serde_json::json;

use super::csv_input::positional_name;
use super::csv_rows::CsvRows;
use super::csv_totals::{Totals, total_row_error};
use super::numeral::{Digits, Numeral};
use super::rejects::BadRecords;
use super::terminal;

const TEXT: &str = "text";

#[derive(Clone, Copy, PartialEq, Eq)]
enum TimeKind {
    Date,
    LocalTimestamp,
    Timestamp,
}

#[derive(Clone, Default)]
struct Column {
    /// The few cells that stand for all. `arrow-csv` finds the same type in them.
    examples: Vec<String>,
    digits: Digits,
    time: Option<TimeKind>,
    /// The line and the start of the first cell that is no number.
    first_text: Option<(usize, String)>,
}

pub struct CsvInference {
    /// That of every input which is not empty.
    header: Vec<String>,
    columns: Vec<Column>,
    times: TimeParsers,
}

impl CsvInference {
    pub fn new() -> Result<Self> {
        Ok(Self { header: Vec::new(), columns: Vec::new(), times: TimeParsers::new()? })
    }

    /// Examines the rows of one input. With `finds_total`, a last row of totals is a bad record, and
    /// its line is returned.
    pub fn add(
        &mut self,
        mut rows: CsvRows<'_>,
        finds_total: bool,
        bad: &mut BadRecords,
    ) -> Result<Option<usize>> {
        self.add_header(&rows)?;
        let mut totals = Totals::new(self.columns.len());
        rows.footer_rows += usize::from(finds_total);
        while rows.advance()? {
            self.add_row(&rows, &mut totals, bad)?;
        }
        if finds_total && rows.advance_in_footer() {
            if rows.check_row().is_ok() && totals.are_in(&rows.row.cells) {
                bad.add(rows.bad_row(total_row_error(rows.row.line)))?;
                return Ok(Some(rows.row.line));
            }
            self.add_row(&rows, &mut totals, bad)?;
        }
        Ok(None)
    }

    fn add_header(&mut self, rows: &CsvRows<'_>) -> Result<()> {
        if !self.header.is_empty() {
            let is_same = rows.header.is_empty() || rows.header == self.header;
            ensure!(is_same, "its header differs from the first file's: give --schema");
            return Ok(());
        }
        let is_value =
            |name: &&String| Numeral::parse(name).is_some() || self.times.kind(name).is_some();
        if let Some(name) = rows.header.iter().find(is_value) {
            terminal::report(format_args!(
                "warning: line {} is taken as the header, though {name:?} looks like a value",
                rows.header_row.line
            ));
        }
        self.header.clone_from(&rows.header);
        self.columns = vec![Column::default(); rows.header.len()];
        Ok(())
    }

    fn add_row(
        &mut self,
        rows: &CsvRows<'_>,
        totals: &mut Totals,
        bad: &mut BadRecords,
    ) -> Result<()> {
        if let Err(reason) = rows.check_row() {
            return bad.add(rows.bad_row(reason));
        }
        for (position, (column, cell)) in self.columns.iter_mut().zip(&rows.row.cells).enumerate() {
            let cell = cell.trim();
            let number = Numeral::parse(cell);
            totals.add(position, cell, number.as_ref());
            match number {
                Some(number) => column.add_number(&number, rows.decimal_mark),
                None if cell.is_empty() => {}
                None => column.add_text(cell, rows.row.line, &mut self.times),
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Schema> {
        ensure!(!self.columns.is_empty(), "there is no header to infer a schema from");
        let mut fields = Vec::new();
        for (index, (name, column)) in self.header.into_iter().zip(self.columns).enumerate() {
            let name = match (name.is_empty(), column.examples.is_empty()) {
                (true, true) => continue,
                (true, false) => positional_name(index),
                (false, _) => name,
            };
            let examples = column.examples.join("\n");
            let format = arrow_csv::reader::Format::default();
            let (inferred, _) = format.infer_schema(examples.as_bytes(), None)?;
            let inferred = inferred.fields().first().map(|field| field.data_type());
            let data_type = column.exact_type(inferred.unwrap_or(&DataType::Null));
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
}

impl Column {
    fn add_number(&mut self, number: &Numeral<'_>, decimal_mark: Option<char>) {
        if number.is_code() || number.mark.zip(decimal_mark).is_some_and(|(a, b)| a != b) {
            return self.add_example(TEXT);
        }
        self.digits.add(number);
        self.add_example(match (number.is_long(), number.is_integer()) {
            (true, _) => "1",
            (false, true) => TEXT,
            (false, false) => "0.5",
        });
    }

    fn add_text(&mut self, cell: &str, line: usize, times: &mut TimeParsers) {
        self.first_text.get_or_insert_with(|| (line, cell.chars().take(40).collect()));
        if self.examples.iter().any(|example| example == TEXT) {
            return;
        }
        let is_boolean = || ["true", "false"].iter().any(|word| cell.eq_ignore_ascii_case(word));
        match cell {
            "Infinity" | "'-Infinity" | "-Infinity" | "inf" | "-inf" | "NaN" | "nan" => {
                self.add_example("NaN");
            }
            _ if is_boolean() => self.add_example("true"),
            _ if times.kind(cell).is_some_and(|kind| *self.time.get_or_insert(kind) == kind) => {
                self.add_time(cell);
            }
            _ => self.add_example(TEXT),
        }
    }

    fn add_example(&mut self, cell: &str) {
        if !self.examples.iter().any(|example| example == cell) {
            self.examples.push(cell.to_owned());
        }
    }

    /// Adds `cell`, unless an example differs from it only in its digits.
    fn add_time(&mut self, cell: &str) {
        /// Real columns have a few. The limit keeps the time linear.
        const MAX_EXAMPLES: usize = 256;
        let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
        let has_look =
            |it: &String| it.len() == cell.len() && it.bytes().zip(cell.bytes()).all(is_alike);
        if !self.examples.iter().any(has_look) {
            self.add_example(if self.examples.len() < MAX_EXAMPLES { cell } else { TEXT });
        }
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
struct TimeParsers {
    parsers: Vec<(TimeKind, FromJson)>,
    /// Buffers that are used again for each cell.
    json: String,
    datum: Vec<u8>,
}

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
        Ok(Self { parsers, json: String::new(), datum: Vec::new() })
    }

    fn kind(&mut self, cell: &str) -> Option<TimeKind> {
        if cell.as_bytes().get(4) != Some(&b'-') || cell.contains(['"', '\\']) {
            return None;
        }
        self.json.clear();
        self.json.extend(["\"", cell, "\""]);
        self.datum.clear();
        // A parser that fails builds a message, so only those of the likely kind are tried.
        let likely = match cell.split_once(':') {
            None => TimeKind::Date,
            Some((_, time)) if time.contains(['Z', 'z', 'U', '+', '-']) => TimeKind::Timestamp,
            Some(_) => TimeKind::LocalTimestamp,
        };
        let mut parsers = self.parsers.iter().filter(|(kind, _)| *kind == likely);
        parsers.any(|(_, it)| it.transcode(&self.json, &mut self.datum).is_ok()).then_some(likely)
    }
}
