//! `avro-serde verify`.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use avro_serde::Error;
use avro_serde::container::Reader;
use serde_json::json;

use super::ERROR_STATUS;
use super::count::Totals;
use super::files::{self, Kind};
use super::input::{Input, is_damage};
use super::settings::{Settings, with_flags};
use super::terminal::{self, printable};

#[derive(clap::Args)]
pub struct Verify {
    /// Container files, folders or patterns
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

impl Verify {
    /// Checks every file, even after one that is damaged or cannot be read.
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut status = 0;
        for path in files::expand(&self.files, Kind::Unverified)? {
            let report = match Report::of(&path, settings) {
                Ok(report) => report,
                Err(error) => {
                    terminal::report(with_flags(&format!("{error:#}")));
                    status = ERROR_STATUS;
                    continue;
                }
            };
            status = status.max((!report.damage.is_empty()).into());
            match terminal::print(if self.json { report.json() } else { report.text() }) {
                // The status is the answer, so a closed pipe must not turn it into success.
                Err(error) if terminal::is_closed_pipe(&error) => {}
                printed => printed?,
            }
        }
        Ok(status.into())
    }
}

struct Report {
    name: String,
    /// The records of the sound blocks.
    records: u128,
    /// Each damaged range of bytes, with what is wrong in it.
    damage: Vec<(Range<u64>, String)>,
}

impl Report {
    fn of(path: &Path, settings: &Settings) -> Result<Self> {
        let mut input = Input::open(path)?.with_progress(false).binary()?;
        let (name, progress) = (input.name.clone(), input.progress.clone());
        let describe = |cause: &Error| with_flags(&cause.to_string());
        let (records, damage) = match Reader::with_limits(&mut input, settings.limits()) {
            Ok(file) => {
                let mut file = file.salvage();
                let totals = Totals::of(&mut file).with_context(|| name.clone())?;
                let losses = file.losses().iter();
                (totals.records, losses.map(|it| (it.range.clone(), describe(&it.cause))).collect())
            }
            // No block can be read without the header.
            Err(cause) if is_damage(&cause) => {
                io::copy(&mut input, &mut io::sink()).with_context(|| name.clone())?;
                (0, vec![(0..progress.position(), describe(&cause))])
            }
            Err(error) => return Err(error).context(name),
        };
        progress.finish_and_clear();
        Ok(Self { name, records, damage })
    }

    fn text(&self) -> String {
        let ranges = self.damage.iter().map(|(Range { start, end }, cause)| {
            format!("damaged bytes {start} to {end}: {cause}")
        });
        let (records, plural) = (self.records, if self.records == 1 { "" } else { "s" });
        let verdict = match self.damage.is_empty() {
            true => format!("ok, {records} record{plural}"),
            false => format!("damaged, {records} record{plural} can be salvaged"),
        };
        ranges
            .chain([verdict])
            .map(|line| printable(&format!("{}: {line}", self.name)) + "\n")
            .collect()
    }

    fn json(&self) -> String {
        let range = |(range, cause): &(Range<u64>, String)| {
            format!(r#"{{"start":{},"end":{},"cause":{}}}"#, range.start, range.end, json!(cause))
        };
        format!(
            r#"{{"file":{},"ok":{},"records":{},"damage":[{}]}}"#,
            json!(self.name),
            self.damage.is_empty(),
            self.records,
            self.damage.iter().map(range).collect::<Vec<_>>().join(",")
        )
    }
}
