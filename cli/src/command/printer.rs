//! Records as text, as `cat` and `decode` show them.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use avro_serde::json::{self, ToJson};
use avro_serde::{Decoder, Limits, Schema};

use super::csv_output::CsvOutput;
use super::files::has_extension;
use super::output::Output;
use super::selection::Selection;
use super::settings::Settings;
use super::table::Table;
use super::{pretty, terminal};

const BUFFER_BYTES: usize = 64 << 10;
/// A table is held in memory, and is meant for a screen.
const TABLE_ROWS: u64 = 50;

#[derive(clap::Args)]
pub struct View {
    /// How to show the records. Otherwise JSON, or what the extension of `cat`'s --output says
    #[arg(short, long, value_enum)]
    format: Option<Format>,
    /// Indent the JSON of each record
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    pub selection: Selection,
}

impl View {
    pub fn format(&self) -> Format {
        self.format.unwrap_or_default()
    }

    /// Takes the format from the extension of `output`, unless one is given.
    pub fn choose_format_for(&mut self, output: &Path) -> Result<()> {
        let (name, is) = (output.display(), |extensions| has_extension(output, extensions));
        self.format = match self.format {
            None if is(&["csv"]) => Some(Format::Csv),
            None if is(&["arrow", "arrows"]) => Some(Format::Arrow),
            None if is(&["parquet"]) => Some(Format::Parquet),
            None if is(&["avro"]) => bail!("{name}: `cat` does not write Avro: use `concat`"),
            None if is(&["tsv", "feather"]) => {
                bail!("{name}: `cat` has no such format: give --format")
            }
            given => given,
        };
        Ok(())
    }

    /// Fails if the options contradict each other.
    pub fn check(&self) -> Result<()> {
        let is_json = matches!(self.format(), Format::Json | Format::AvroJson);
        ensure!(is_json || !self.pretty, "--pretty needs --format json or --format avro-json");
        Ok(())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Plain JSON: no union wrappers, and times and decimals as text
    #[default]
    Json,
    /// Avro's JSON encoding, which loses nothing
    AvroJson,
    /// Columns, with long values cut short. It has 50 records unless --limit is given
    Table,
    /// A header and a row for each record, with nested values as JSON
    Csv,
    /// An Arrow IPC stream. Only for `cat`
    Arrow,
    /// A Parquet file. Only for `cat`
    Parquet,
}

/// Turns the datums of one writer's schema into JSON.
pub struct Transcoder {
    pub decoder: Decoder,
    pub to_json: ToJson,
}

pub struct Printer {
    view: View,
    reader: Option<Schema>,
    limits: Limits,
    /// Whole lines that wait to be written.
    lines: Vec<u8>,
    table: Option<Table>,
    csv: Option<CsvOutput>,
    output: Output,
    /// How many more records may be printed.
    remaining: u64,
    omitted_tombstones: u64,
}

impl Printer {
    /// Runs `work`, and shows the records that it printed even if it then failed.
    pub fn run(
        view: View,
        settings: &Settings,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        Self::run_into(Path::new("-"), view, settings, work).map(drop)
    }

    /// As [`Self::run`], but writes to `path`. Returns the output, for the caller to commit.
    pub fn run_into(
        path: &Path,
        view: View,
        settings: &Settings,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Output> {
        ensure!(
            !matches!(view.format(), Format::Arrow | Format::Parquet),
            "only `cat` writes Arrow and Parquet"
        );
        view.check()?;
        let (reader, output) = (view.selection.reader_schema(settings)?, Output::create(path)?);
        let csv = (view.format() == Format::Csv).then(|| CsvOutput::new(output.is_terminal));
        let table = (view.format() == Format::Table).then(Table::default);
        // Reading one extra row shows whether any are left out.
        let remaining =
            view.selection.limit.unwrap_or(if table.is_some() { TABLE_ROWS + 1 } else { u64::MAX });
        let limits = settings.limits();
        let mut printer = Self {
            view,
            reader,
            limits,
            lines: Vec::new(),
            table,
            csv,
            output,
            remaining,
            omitted_tombstones: 0,
        };
        work(&mut printer).and(printer.finish())?;
        Ok(printer.output)
    }

    pub fn transcoder(&mut self, writer: &Schema) -> Result<Transcoder> {
        let reader = self.view.selection.project(self.reader.as_ref().unwrap_or(writer))?;
        let decoder = Decoder::new(writer, &reader)?.with_limits(self.limits);
        self.flush()?;
        if let Some(csv) = &mut self.csv {
            let mut header = String::new();
            csv.start(&reader, &mut header)?;
            self.output.write_all(header.as_bytes())?;
        }
        let is_avro = self.view.format() == Format::AvroJson;
        Ok(Transcoder {
            decoder,
            to_json: ToJson::new(
                &reader,
                if is_avro { json::Format::Avro } else { json::Format::Plain },
            ),
        })
    }

    /// Whether the records go to a terminal.
    pub fn is_shown(&self) -> bool {
        self.output.is_terminal
    }

    pub fn is_full(&self) -> bool {
        self.remaining == 0
    }

    /// Calls `append` to add the JSON of one record, and returns its result. `None` means that
    /// there was no record. Nothing is printed for a record that fails.
    pub fn record<T>(
        &mut self,
        append: impl FnOnce(&mut Vec<u8>) -> avro_serde::Result<Option<T>>,
    ) -> avro_serde::Result<Option<T>> {
        let start = self.lines.len();
        let outcome = append(&mut self.lines).inspect_err(|_| self.lines.truncate(start))?;
        if outcome.is_some() {
            self.lines.push(b'\n');
            self.remaining -= 1;
        }
        Ok(outcome)
    }

    /// Prints `null` for a Kafka tombstone. CSV has no row for it, since empty cells are a record of nulls.
    pub fn tombstone(&mut self) {
        if self.csv.is_some() {
            self.omitted_tombstones += 1;
        } else {
            self.lines.extend(b"null\n");
            self.remaining -= 1;
        }
    }

    pub fn flush_if_due(&mut self) -> Result<()> {
        if self.lines.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        let written = self.write_lines();
        self.lines.clear();
        written
    }

    fn write_lines(&mut self) -> Result<()> {
        let lines = || str::from_utf8(&self.lines).map(str::lines);
        if let Some(table) = &mut self.table {
            lines()?.try_for_each(|line| table.add(line))?;
        } else if let Some(csv) = &self.csv {
            let mut rows = String::new();
            lines()?.try_for_each(|line| csv.append(line, &mut rows))?;
            self.output.write_all(rows.as_bytes())?;
        } else if self.view.pretty {
            let mut indented = Vec::with_capacity(2 * self.lines.len());
            pretty::indent(&self.lines, &mut indented);
            self.output.write_all(&indented)?;
        } else {
            self.output.write_all(&self.lines)?;
        }
        Ok(self.output.flush()?)
    }

    fn finish(&mut self) -> Result<()> {
        self.flush()?;
        if let count @ 1.. = self.omitted_tombstones {
            terminal::report(format_args!(
                "tombstones left out, since CSV has no row for them: {count}"
            ));
        }
        let is_cut = self.is_full() && self.view.selection.limit.is_none();
        let Some(table) = &mut self.table else { return Ok(()) };
        if is_cut {
            table.remove_last_row();
        }
        self.output.write_all(table.to_string().as_bytes())?;
        self.output.flush()?;
        if is_cut {
            terminal::report(format_args!(
                "these are the first {TABLE_ROWS} records; --limit shows more"
            ));
        }
        Ok(())
    }
}
