//! The options that select files, blocks, records and fields. `cat` and `concat` share them all.

use std::fmt::Display;
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Loss, Reader};
use avro_serde::{Error, Schema};
use indicatif::ProgressBar;

use super::files::{self, Kind};
use super::input::{Input, is_damage};
use super::settings::{Settings, with_flags};
use super::terminal;

/// Which records to keep, and which of their fields.
#[derive(clap::Args)]
pub struct Selection {
    /// Keep only these fields, in this order, as in `id,address.city`
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    fields: Vec<String>,
    /// Resolve the records to this schema
    #[arg(long, value_name = "SCHEMA")]
    reader_schema: Option<PathBuf>,
    /// Stop after this many records in all
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<u64>,
}

impl Selection {
    pub fn reader_schema(&self, settings: &Settings) -> Result<Option<Schema>> {
        self.reader_schema.as_deref().map(|path| settings.schema(path)).transpose()
    }

    /// The part of `schema` that `--fields` selects.
    pub fn project(&self, schema: &Schema) -> Result<Schema> {
        if self.fields.is_empty() {
            return Ok(schema.clone());
        }
        schema.project_in_order(self.fields.iter().map(|path| path.trim())).context("--fields")
    }
}

/// Which container files to read, and which of their blocks.
#[derive(clap::Args)]
pub struct Sources {
    /// Container files, folders or patterns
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

impl Sources {
    /// The files, for a command that writes to `output`. There is at least one.
    pub fn paths(&self, output: &Path, settings: &Settings) -> Result<Vec<PathBuf>> {
        let mut paths = files::expand_for_output(&self.files, Kind::Containers, output)?;
        if self.salvage && paths.len() > 1 {
            paths.retain(|path| {
                let Some((range, cause)) = header_damage(path, settings) else { return true };
                report_loss(path.display(), &range, &cause);
                false
            });
            ensure!(!paths.is_empty(), "no file has a sound header, so nothing can be salvaged");
        }
        Ok(paths)
    }

    pub fn open(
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

/// The whole range of a file whose header is damaged, and the cause. A pipe is not looked at, since
/// it can be read only once.
fn header_damage(path: &Path, settings: &Settings) -> Option<(Range<u64>, Error)> {
    let metadata = fs::metadata(path).ok().filter(|it| it.is_file() && path != Path::new("-"))?;
    let cause = Reader::with_limits(File::open(path).ok()?, settings.limits()).err()?;
    is_damage(&cause).then_some((0..metadata.len(), cause))
}

fn report_loss(name: impl Display, Range { start, end }: &Range<u64>, cause: &Error) {
    let cause = with_flags(&cause.to_string());
    terminal::report(format_args!("{name}: lost bytes {start} to {end}: {cause}"));
}

/// What is needed of an input after its reader has taken it.
pub struct Source {
    pub name: String,
    progress: ProgressBar,
}

impl Source {
    /// Clears the progress bar, and reports what salvage has skipped.
    pub fn finish(&self, losses: &[Loss]) {
        self.progress.finish_and_clear();
        for loss in losses {
            report_loss(&self.name, &loss.range, &loss.cause);
        }
    }
}
