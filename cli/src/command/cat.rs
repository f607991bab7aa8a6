//! `avro-serde cat`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use avro_serde::container::Reader;
use avro_serde_arrow::BatchReaderBuilder;

use super::batch_output::BatchOutput;
use super::input::Input;
use super::output::Output;
use super::printer::{Format, Printer, Transcoder, View};
use super::selection::{Source, Sources};
use super::settings::Settings;

#[derive(clap::Args)]
pub struct Cat {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    view: View,
    /// The file to write. It is replaced only on success
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// In Arrow, give unions as structs and enums as text, as in Parquet. Spark needs this
    #[arg(long)]
    simple_types: bool,
}

impl Cat {
    /// Returns the finished output, for the caller to commit.
    pub fn run(mut self, settings: &Settings) -> Result<Output> {
        self.view.choose_format_for(&self.output)?;
        let paths = self.sources.paths(&self.output, settings)?;
        if matches!(self.view.format(), Format::Arrow | Format::Parquet) {
            return self.write_batches(&paths, settings);
        }
        ensure!(!self.simple_types, "--simple-types needs --format arrow");
        Printer::run_into(&self.output, self.view, settings, |printer| {
            for path in &paths {
                print_file(self.sources.open(path, printer.is_shown(), settings)?, printer)?;
                if printer.is_full() {
                    break;
                }
            }
            Ok(())
        })
    }

    fn write_batches(&self, paths: &[PathBuf], settings: &Settings) -> Result<Output> {
        self.view.check()?;
        let selection = &self.view.selection;
        let is_arrow = self.view.format() == Format::Arrow;
        let mut output =
            Output::create(&self.output)?.binary(if is_arrow { "Arrow" } else { "Parquet" })?;
        let reader = selection.reader_schema(settings)?;
        let options = BatchReaderBuilder::new()
            .with_limits(settings.limits())
            .unions_as_structs(self.simple_types)
            .enums_as_text(self.simple_types);
        let mut files = paths.iter().map(|path| {
            let (file, source) = self.sources.open(path, false, settings)?;
            let schema = selection.project(reader.as_ref().unwrap_or(file.schema()));
            anyhow::Ok((schema.with_context(|| source.name.clone())?, file, source))
        });

        let (schema, file, source) = files.next().context("expected a file")??;
        let start = if is_arrow { BatchOutput::arrow } else { BatchOutput::parquet };
        let mut batches =
            start(&mut output, schema.clone(), options, selection.limit.unwrap_or(u64::MAX))
                .with_context(|| source.name.clone())?;
        let mut files = [Ok((schema, file, source))].into_iter().chain(files);
        let mut outcome = Ok(());
        while outcome.is_ok()
            && !batches.is_full()
            && let Some(next) = files.next()
        {
            outcome = next.and_then(|(schema, file, source)| {
                batches
                    .ensure_same_columns(&schema)
                    .and_then(|()| batches.append(file, |losses| source.finish(losses)))
                    .context(source.name)
            });
        }
        batches.finish(outcome)?;
        Ok(output)
    }
}

fn print_file((mut file, source): (Reader<Input>, Source), printer: &mut Printer) -> Result<()> {
    let Transcoder { decoder, to_json } =
        printer.transcoder(file.schema()).with_context(|| source.name.clone())?;
    let mut number = 1_u64;
    let outcome = loop {
        if printer.is_full() {
            break Ok(());
        }
        match printer.record(|json| file.next_seed(&decoder, to_json.seed(json))) {
            Ok(Some(())) => number += 1,
            Ok(None) => break Ok(()),
            Err(error) => break Err(error),
        }
        printer.flush_if_due()?;
    };
    source.finish(file.losses());
    outcome.with_context(|| format!("{}: record {number}", source.name))
}
