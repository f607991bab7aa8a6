//! `avro-serde write`.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Codec, Writer};
use avro_serde::schema::TypeKind;
use avro_serde::{Limits, Schema, json};
use avro_serde_arrow::BatchWriter;
use same_file::is_same_file;

use super::batch_input::BatchInput;
use super::csv_dialect::CsvOptions;
use super::csv_inference::CsvInference;
use super::csv_input;
use super::csv_rows::CsvRows;
use super::files::{self, Kind};
use super::formats::{Formats, InputFormat, Parsing};
use super::input::{self, Input};
use super::inputs::{self, Inputs};
use super::json_inference::JsonInference;
use super::json_input::{JsonInput, Layout};
use super::output::{Destination, Output, end_file};
use super::rejects::BadRecords;
use super::settings::Settings;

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
    format: Option<InputFormat>,
    /// The input is one array of records. Needed only if a record can itself be an array
    #[arg(long)]
    array: bool,
    /// Set bad records of JSON or CSV aside in this file, each with its reason, and go on
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Drop the keys of JSON and the columns of CSV that the schema has no field for
    #[arg(long, visible_alias = "drop-unknown-keys", requires = "schema")]
    drop_unknown_fields: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    csv: CsvOptions,
}

/// A run of the command.
struct Job<'a> {
    options: &'a Write,
    /// `None` for JSON in whichever format it fits.
    format: Option<InputFormat>,
    limits: Limits,
    bad: BadRecords,
    /// For an inferred schema, the same with its fields named as in the JSON.
    as_in_json: Option<Schema>,
    /// For each CSV file that is still to be written, the line of any totals that inference found.
    total_lines: VecDeque<Option<usize>>,
}

impl Write {
    /// Returns the finished output, for the caller to commit.
    pub fn run(self, settings: &Settings) -> Result<Output> {
        let paths =
            files::expand_for_output(&self.inputs, Kind::Records, &self.destination.output)?;
        let (format, limits) = (self.format(&paths)?, settings.limits());
        self.check_rejects_path(&paths)?;
        let schema = self.schema.as_deref().map(|path| settings.schema(path)).transpose()?;
        let bad = BadRecords::new(self.rejects.as_deref())?;
        let total_lines = VecDeque::new();
        let mut job = Job { options: &self, format, limits, bad, as_in_json: None, total_lines };
        let mut inputs = Inputs::new(paths);
        let open_batches = match format {
            Some(InputFormat::Arrow) => BatchInput::arrow,
            Some(InputFormat::Parquet) => BatchInput::parquet,
            _ => {
                let schema = schema.map_or_else(|| job.infer(&mut inputs, settings), Ok)?;
                let files = inputs::with_first_opened(inputs.open(Ok))?;
                return job.write(&schema, |job, file| {
                    inputs::for_each(files, |input| job.append_text(input, file.get_mut()))
                });
            }
        };
        let mut files = inputs.open(|input| open_batches(input, limits));
        let (name, first) = files.next().context("expected a file")??;
        let schema = schema.map_or_else(|| avro_serde_arrow::from_arrow_schema(&first.schema), Ok);
        let schema = schema.with_context(|| name.clone())?;
        let files = [Ok((name, first))].into_iter().chain(files);
        job.write(&schema, |_, file| inputs::for_each(files, |batches| batches.append_to(file)))
    }

    /// The format of all inputs, once the options are known to apply to it.
    fn format(&self, paths: &[PathBuf]) -> Result<Option<InputFormat>> {
        let format_of = |path: &PathBuf| self.format.or_else(|| InputFormat::of_extension(path));
        let format = paths.first().and_then(format_of);
        for path in paths {
            let (name, first) = (path.display(), paths[0].display());
            // With `--rejects`, its bytes would pass for bad lines.
            ensure!(
                !files::is_container(path),
                "{name}: this is an Avro container file: use `concat`, which has --reader-schema"
            );
            ensure!(
                format_of(path) == format,
                "{first} and {name} seem to have different formats: give a pattern, or --format"
            );
        }
        let is_json = format.is_none_or(|format| format.json().is_some());
        let is_csv = format == Some(InputFormat::Csv);
        ensure!(is_json || !self.array, "--array is only for JSON");
        ensure!(
            is_csv || !self.csv.is_given(),
            "--delimiter, --decimal-mark and --footer-rows need --format csv"
        );
        ensure!(
            is_json || is_csv || self.rejects.is_none() && !self.drop_unknown_fields,
            "--rejects and --drop-unknown-fields are only for JSON and CSV"
        );
        ensure!(
            self.schema.is_some() || format != Some(InputFormat::AvroJson),
            "--format avro-json needs --schema"
        );
        Ok(format)
    }

    /// Fails if the file of bad records would replace an input, the schema or the output.
    fn check_rejects_path(&self, inputs: &[PathBuf]) -> Result<()> {
        let Some(rejects) = &self.rejects else { return Ok(()) };
        let is_same = |other: &PathBuf| {
            // Opening a named pipe to compare it would wait for its other end.
            let are_files = rejects.is_file() && other.is_file();
            std::path::absolute(rejects).ok() == std::path::absolute(other).ok()
                || are_files && is_same_file(rejects, other).unwrap_or(false)
        };
        let inputs = inputs.iter().chain(&self.schema).filter(|&path| path != Path::new("-"));
        ensure!(
            !inputs.chain([&self.destination.output]).any(is_same),
            "{}: --rejects needs a file of its own, and not an input or the output",
            rejects.display()
        );
        Ok(())
    }
}

impl Job<'_> {
    /// Creates the file, lets `append` add the records, and finishes it even if that fails.
    fn write(
        mut self,
        schema: &Schema,
        append: impl FnOnce(&mut Self, &mut BatchWriter<Output>) -> Result<()>,
    ) -> Result<Output> {
        let destination = &self.options.destination;
        let options = destination.options(schema, [], self.limits);
        let mut file = BatchWriter::new(destination.create(options, Codec::Null)?)?;
        let outcome = append(&mut self, &mut file);
        let output = file.finish();
        let outcome =
            outcome.and_then(|()| if output.is_ok() { self.bad.finish() } else { Ok(()) });
        end_file(output, outcome)
    }

    /// The schema of inputs of CSV or JSON.
    fn infer(&mut self, inputs: &mut Inputs, settings: &Settings) -> Result<Schema> {
        inputs.allow_rereading()?;
        let (files, mut bad) = (inputs.open(Ok), self.bad.for_inference());
        if self.format == Some(InputFormat::Csv) {
            let mut inference = CsvInference::new()?;
            let finds_total = self.options.csv.footer_rows.is_none();
            inputs::for_each(files, |input| {
                let total_line = inference.add(self.rows(input)?, finds_total, &mut bad)?;
                self.total_lines.push_back(total_line);
                Ok(())
            })?;
            return inference.finish().context(inputs.name());
        }
        let mut inference = JsonInference::default();
        inputs::for_each(files, |input| inference.add(self.json_records(input, None), &mut bad))?;
        let inferred = inference.finish(settings.parser()).context(inputs.name())?;
        (self.format, self.as_in_json) = (Some(InputFormat::Json), Some(inferred.as_in_json));
        Ok(inferred.schema)
    }

    /// Adds the records of one input of CSV or JSON to the file.
    fn append_text(&mut self, input: Input, file: &mut Writer<Output>) -> Result<()> {
        // The file's own schema knows its calendar.
        let schema = self.as_in_json.as_ref().unwrap_or(file.schema()).clone();
        let parsing = Parsing {
            limits: self.limits,
            drops_unknown_fields: self.options.drop_unknown_fields,
            sets_aside: !self.bad.are_refused(),
        };
        let append = |datum: &[u8]| file.append_datum(datum);
        self.bad.start_input(&input.name);
        if self.format == Some(InputFormat::Csv) {
            let (rows, total_line) = (self.rows(input)?, self.total_lines.pop_front().flatten());
            return csv_input::read(rows, &schema, parsing, total_line, &mut self.bad, append);
        }
        let formats = Formats::new(&schema, self.format.and_then(InputFormat::json), parsing);
        self.json_records(input, Some(&schema)).read(formats, &mut self.bad, append)
    }

    fn rows(&self, input: Input) -> Result<CsvRows<'static>> {
        CsvRows::new(input, &self.options.csv, self.limits.max_block_bytes)
    }

    fn json_records(&self, input: Input, schema: Option<&Schema>) -> JsonInput<impl Read + use<>> {
        // In Avro's JSON, an object wraps a union's branch.
        let is_wrapped = self.format.and_then(InputFormat::json) == Some(json::Format::Avro);
        let may_be_array = schema.map(Schema::root).is_some_and(|root| {
            let bare_branches = root.branches().filter(|_| !is_wrapped);
            bare_branches.chain([root]).any(|ty| ty.kind() == TypeKind::Array)
        });
        let layout = match (self.options.array, may_be_array) {
            (true, _) => Layout::Array,
            (false, true) => Layout::Values,
            (false, false) => Layout::Either,
        };
        JsonInput::new(input::text(input), layout, self.limits.max_block_bytes)
    }
}
