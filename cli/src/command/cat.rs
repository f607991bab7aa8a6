//! `avro-serde cat`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Loss, Reader};
use avro_serde_arrow::BatchReaderBuilder;
use indicatif::ProgressBar;

use super::batch_output::BatchOutput;
use super::files::{self, Kind};
use super::input::Input;
use super::output::Output;
use super::printer::{Format, Printer, Transcoder, View};
use super::settings::{Settings, with_flags};
use super::terminal;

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

#[derive(clap::Args)]
struct Sources {
    /// Container files
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Pass over damaged blocks, and report what was lost
    #[arg(long)]
    salvage: bool,
    /// Read only the blocks that this range of bytes owns. Adjacent ranges give each record once
    #[arg(long, value_name = "START..END", value_parser = byte_range)]
    split: Option<Range<u64>>,
}

fn byte_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("expected START..END, as in 0..1048576")?;
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse() };
    let (start, end) = (bound(start, 0)?, bound(end, u64::MAX)?);
    ensure!(start <= end, "the range ends before it starts");
    Ok(start..end)
}

impl Cat {
    /// Returns the finished output, for the caller to commit.
    pub fn run(mut self, settings: &Settings) -> Result<Output> {
        self.sources.files =
            files::expand_for_output(&self.sources.files, Kind::Containers, &self.output)?;
        if matches!(self.view.format, Format::Arrow | Format::Parquet) {
            return self.write_batches(settings);
        }
        ensure!(!self.simple_types, "--simple-types needs --format arrow");
        Printer::run_into(&self.output, self.view, settings, |printer| {
            for path in &self.sources.files {
                print_file(self.sources.open(path, printer.is_shown(), settings)?, printer)?;
                if printer.is_full() {
                    break;
                }
            }
            Ok(())
        })
    }

    fn write_batches(&self, settings: &Settings) -> Result<Output> {
        let is_arrow = self.view.format == Format::Arrow;
        let mut output =
            Output::create(&self.output)?.binary(if is_arrow { "Arrow" } else { "Parquet" })?;
        let reader = self.view.reader_schema(settings)?;
        let options = BatchReaderBuilder::new()
            .with_limits(settings.limits())
            .unions_as_structs(self.simple_types)
            .enums_as_text(self.simple_types);
        let mut files = self.sources.files.iter().map(|path| {
            let (file, source) = self.sources.open(path, false, settings)?;
            let schema = self.view.project(reader.as_ref().unwrap_or(file.schema()));
            anyhow::Ok((schema.with_context(|| source.name.clone())?, file, source))
        });

        let (schema, file, source) = files.next().context("expected a file")??;
        let start = if is_arrow { BatchOutput::arrow } else { BatchOutput::parquet };
        let mut batches =
            start(&mut output, schema.clone(), options, self.view.limit.unwrap_or(u64::MAX))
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

/// What is needed of an input after its reader has taken it.
struct Source {
    name: String,
    progress: ProgressBar,
}

impl Sources {
    fn open(
        &self,
        path: &Path,
        is_output_shown: bool,
        settings: &Settings,
    ) -> Result<(Reader<Input>, Source)> {
        let input = Input::open(path)?.with_progress(is_output_shown);
        let source = Source { name: input.name.clone(), progress: input.progress.clone() };
        if self.split.is_some() {
            input.file().with_context(|| format!("{}: --split", source.name))?;
        }
        let mut file = input.container(settings.limits())?;
        if let Some(range) = &self.split {
            file = file.split(range.clone()).with_context(|| source.name.clone())?;
        }
        Ok((if self.salvage { file.salvage() } else { file }, source))
    }
}

impl Source {
    /// Clears the progress bar, and reports what salvage has skipped.
    fn finish(&self, losses: &[Loss]) {
        self.progress.finish_and_clear();
        for loss in losses {
            let (range, cause) = (&loss.range, with_flags(&loss.cause.to_string()));
            terminal::report(format_args!(
                "{}: lost bytes {} to {}: {cause}",
                self.name, range.start, range.end
            ));
        }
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
