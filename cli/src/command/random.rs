//! `avro-serde random`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use avro_serde::container::Codec;
use avro_serde::json::{self, ToJson};
use avro_serde::{Limits, RandomDatums, Schema};

use super::files::has_extension;
use super::formats;
use super::output::{Destination, Output, end_file};
use super::settings::Settings;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
pub struct Random {
    /// The schema of the records
    #[arg(short, long)]
    schema: PathBuf,
    /// How many records to make
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    count: u64,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write JSON lines. Otherwise a container file, unless the output is named *.json or *.jsonl
    #[arg(short, long, value_parser = formats::json_formats())]
    format: Option<json::Format>,
    #[command(flatten)]
    destination: Destination,
}

impl Random {
    /// Returns the finished output, for the caller to commit.
    pub fn run(self, settings: &Settings) -> Result<Output> {
        let (schema, limits) = (settings.schema(&self.schema)?, settings.limits());
        let datums = RandomDatums::new(&schema, self.seed);
        let datums = datums.with_context(|| self.schema.display().to_string())?.with_limits(limits);
        let is_named_json = has_extension(&self.destination.output, &["json", "jsonl", "ndjson"]);
        match self.format.or(is_named_json.then_some(json::Format::Plain)) {
            Some(format) => self.print(datums, &ToJson::new(&schema, format).with_limits(limits)),
            None => self.write(datums, &schema, limits),
        }
    }

    fn write(&self, datums: RandomDatums, schema: &Schema, limits: Limits) -> Result<Output> {
        // A random sync marker would differ between runs, and one from the generator could also
        // appear in a record.
        let marker = u128::from_le_bytes(schema.md5_fingerprint()) ^ u128::from(self.seed);
        let options =
            self.destination.options(schema, [], limits).sync_marker(marker.to_le_bytes());
        let mut file = self.destination.create(options, Codec::Null)?;
        let outcome = self.for_each(datums, |datum| Ok(file.append_datum(datum)?));
        end_file(file.finish(), outcome)
    }

    fn print(&self, datums: RandomDatums, to_json: &ToJson) -> Result<Output> {
        ensure!(
            !self.destination.has_container_options(),
            "--codec, --level and --metadata are only for a container file"
        );
        let (mut output, mut lines) = (Output::create(&self.destination.output)?, Vec::new());
        self.for_each(datums, |datum| {
            to_json.transcode(datum, &mut lines)?;
            lines.push(b'\n');
            if lines.len() >= BUFFER_BYTES {
                output.write_all(&lines)?;
                lines.clear();
            }
            Ok(())
        })?;
        output.write_all(&lines).and_then(|()| output.flush())?;
        Ok(output)
    }

    fn for_each(
        &self,
        mut datums: RandomDatums,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut datum = Vec::new();
        (0..self.count).try_for_each(|_| {
            datum.clear();
            datums.append(&mut datum)?;
            each(&datum)
        })
    }
}
