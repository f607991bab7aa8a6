//! `avro-serde write`.

use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use avro_serde::container::{Codec, Writer};
use avro_serde::schema::TypeKind;
use avro_serde::{Limits, Schema, json};
use avro_serde_arrow::BatchWriter;

use super::batch_input::BatchInput;
use super::csv_rows::{CsvOptions, CsvRows};
use super::files::{self, Kind};
use super::formats::Formats;
use super::input::{self, Input};
use super::inputs::{self, Inputs};
use super::json_input::{JsonInput, Layout};
use super::output::{Destination, Output};
use super::settings::Settings;
use super::{csv_inference, csv_input, json_inference};

/// The start of a block of one record, whose one byte never comes.
const CUT_BLOCK: [u8; 2] = [2, 2];

#[derive(clap::Args)]
pub struct Write {
    /// JSON lines, a JSON array of records, CSV, Arrow or Parquet, in files, folders or patterns
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// The schema to write. Otherwise, one that holds all of the input
    #[arg(short, long)]
    schema: Option<PathBuf>,
    /// How the records are written. Otherwise, as the file's extension says, or the JSON that they fit
    #[arg(short, long)]
    format: Option<Format>,
    /// The input is one array of records. Needed only if a record can itself be an array
    #[arg(long)]
    array: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    csv: CsvOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Plain JSON: a union's branch is chosen by fit
    Json,
    /// Avro's JSON encoding
    AvroJson,
    /// A header that names the columns, and a row for each record
    Csv,
    /// An Arrow IPC stream or file
    Arrow,
    /// A Parquet file
    Parquet,
}

impl Format {
    /// The format that the extensions of all `paths` agree on.
    fn of_extensions(paths: &[PathBuf]) -> Result<Option<Self>> {
        let Some(first) = paths.first() else { return Ok(None) };
        let format = Self::of_extension(first);
        if let Some(other) = paths.iter().find(|path| Self::of_extension(path) != format) {
            let (first, other) = (first.display(), other.display());
            bail!(
                "{first} and {other} seem to have different formats: give a pattern, or --format"
            );
        }
        Ok(format)
    }

    fn of_extension(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "csv" | "tsv" => Some(Self::Csv),
            "arrow" | "arrows" | "feather" => Some(Self::Arrow),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }
}

/// Adds all records of the input to a file, and finishes it even if that fails. Returns both results.
type Records<'a> = Box<dyn FnOnce(Writer<Output>) -> (Result<()>, avro_serde::Result<Output>) + 'a>;

impl Write {
    /// Returns the finished output, for the caller to commit.
    pub fn run(self, settings: &Settings) -> Result<Output> {
        let paths =
            files::expand_for_output(&self.inputs, Kind::Records, &self.destination.output)?;
        let format =
            self.format.map_or_else(|| Format::of_extensions(&paths), |it| Ok(Some(it)))?;
        let is_json = matches!(format, None | Some(Format::Json | Format::AvroJson));
        ensure!(is_json || !self.array, "--array is only for JSON");
        ensure!(
            format == Some(Format::Csv) || !self.csv.is_given(),
            "--delimiter and --decimal-mark need --format csv"
        );
        let schema = self.schema.as_deref().map(|path| settings.schema(path)).transpose()?;
        ensure!(
            schema.is_some() || format != Some(Format::AvroJson),
            "--format avro-json needs --schema"
        );

        let limits = settings.limits();
        let input = Inputs::new(paths);
        let (schema, append) = match format {
            Some(Format::Arrow) => batches(input.open(BatchInput::arrow), schema),
            Some(Format::Parquet) => batches(input.open(BatchInput::parquet), schema),
            Some(Format::Csv) => self.csv(input, schema, limits),
            Some(Format::AvroJson) => self.json(input, schema, Some(json::Format::Avro), settings),
            Some(Format::Json) => self.json(input, schema, Some(json::Format::Plain), settings),
            None => self.json(input, schema, None, settings),
        }?;

        let file =
            self.destination.create(self.destination.options(&schema, [], limits), Codec::Null)?;
        let (outcome, mut output) = append(file);
        if let (Err(_), Ok(output)) = (&outcome, &mut output) {
            // A file that stops between two blocks looks complete, and a pipe cannot be taken back.
            _ = output.write_all(&CUT_BLOCK).and(output.flush());
        }
        outcome?;
        Ok(output?)
    }

    fn csv(
        &self,
        mut input: Inputs,
        schema: Option<Schema>,
        limits: Limits,
    ) -> Result<(Schema, Records<'_>)> {
        let rows = move |input: Input| CsvRows::new(input, &self.csv, limits.max_block_bytes);
        let schema = match schema {
            Some(schema) => schema,
            None => {
                input.allow_rereading()?;
                csv_inference::infer(input.open(rows), input.name())?
            }
        };
        let files = inputs::with_first_opened(input.open(rows))?;
        let append: Records<'_> = Box::new(move |mut file| {
            let schema = file.schema().clone();
            let outcome = inputs::for_each(files, |rows| {
                csv_input::read(rows, &schema, limits, |datum| file.append_datum(datum))
            });
            (outcome, file.finish())
        });
        Ok((schema, append))
    }

    fn json(
        &self,
        mut input: Inputs,
        schema: Option<Schema>,
        mut format: Option<json::Format>,
        settings: &Settings,
    ) -> Result<(Schema, Records<'_>)> {
        let limits = settings.limits();
        // In Avro's JSON, an object wraps a union's branch.
        let may_be_array = schema.as_ref().map(Schema::root).is_some_and(|root| {
            let bare_branches = root.branches().filter(|_| format != Some(json::Format::Avro));
            bare_branches.chain([root]).any(|ty| ty.kind() == TypeKind::Array)
        });
        let layout = match (self.array, may_be_array) {
            (true, _) => Layout::Array,
            (false, true) => Layout::Values,
            (false, false) => Layout::Either,
        };
        let records = move |input: Input| {
            Ok(JsonInput::new(input::text(input), layout, limits.max_block_bytes))
        };
        let (schema, as_in_json) = match schema {
            Some(schema) => (schema, None),
            None => {
                input.allow_rereading()?;
                format = Some(json::Format::Plain);
                let inferred =
                    json_inference::infer(input.open(records), input.name(), settings.parser())?;
                (inferred.schema, Some(inferred.as_in_json))
            }
        };
        let files = inputs::with_first_opened(input.open(records))?;
        let append: Records<'_> = Box::new(move |mut file| {
            // The file's own schema knows its calendar.
            let as_in_json = as_in_json.unwrap_or_else(|| file.schema().clone());
            let outcome = inputs::for_each(files, |records| {
                records.read(Formats::new(&as_in_json, format, limits), |datum| {
                    file.append_datum(datum)
                })
            });
            (outcome, file.finish())
        });
        Ok((schema, append))
    }
}

/// Without a `schema`, that of the first file's columns is used.
fn batches(
    mut files: impl Iterator<Item = Result<(String, BatchInput)>> + 'static,
    schema: Option<Schema>,
) -> Result<(Schema, Records<'static>)> {
    let (name, first) = files.next().context("expected a file")??;
    let schema = schema.map_or_else(|| avro_serde_arrow::from_arrow_schema(&first.schema), Ok);
    let schema = schema.with_context(|| name.clone())?;
    let files = [Ok((name, first))].into_iter().chain(files);
    let append: Records<'_> = Box::new(|file| match BatchWriter::new(file) {
        Ok(mut file) => (inputs::for_each(files, |it| it.append_to(&mut file)), file.finish()),
        Err(error) => (Ok(()), Err(error)),
    });
    Ok((schema, append))
}
