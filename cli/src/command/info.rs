//! `avro-serde info`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use avro_serde::container::Header;
use serde_json::json;

use super::count::Totals;
use super::files::{self, Kind};
use super::input::Input;
use super::settings::Settings;
use super::terminal::{self, printable};

#[derive(clap::Args)]
pub struct Info {
    /// Container files, folders or patterns
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let paths = files::expand(&self.files, Kind::Containers)?;
        let shows_names = paths.len() > 1 || paths != self.files;
        for (index, path) in paths.iter().enumerate() {
            let facts = Facts::of(path, settings)?;
            terminal::print(match (self.json, shows_names) {
                (true, _) => facts.json(),
                (false, true) => {
                    let gap = if index == 0 { "" } else { "\n" };
                    format!("{gap}file:          {}\n{}", printable(&facts.name), facts.text())
                }
                (false, false) => facts.text(),
            })?;
        }
        Ok(())
    }
}

struct Facts {
    name: String,
    header: Header,
    totals: Totals,
    size: u64,
}

impl Facts {
    fn of(path: &Path, settings: &Settings) -> Result<Self> {
        let input = Input::open(path)?.with_progress(false);
        let (name, progress) = (input.name.clone(), input.progress.clone());
        let mut file = input.container(settings.limits())?;
        let totals = Totals::of(&mut file).with_context(|| name.clone())?;
        let size = progress.position();
        progress.finish_and_clear();
        Ok(Self { name, header: file.header().clone(), totals, size })
    }

    /// The metadata, apart from the schema and the codec.
    fn metadata(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        let is_shown_apart = |key: &str| matches!(key, "avro.schema" | "avro.codec");
        self.header.metadata().iter().filter(move |(key, _)| !is_shown_apart(key))
    }

    fn text(&self) -> String {
        let Self { header, totals, size, .. } = self;
        let mut lines = vec![
            format!("schema:        {}", header.schema().root()),
            format!("fingerprint:   {:016x}", header.schema().rabin_fingerprint()),
            format!("codec:         {}", header.codec()),
            format!("records:       {}", totals.records),
            format!("blocks:        {}", totals.blocks),
            format!("file size:     {size} bytes"),
            format!("header size:   {} bytes", header.size()),
            format!("stored data:   {} bytes", totals.stored_bytes),
            format!("largest block: {} bytes", totals.largest_block),
        ];
        for (key, value) in self.metadata() {
            let text = str::from_utf8(value)
                .map_or_else(|_| format!("0x{}", hex::encode(value)), str::to_owned);
            lines.push(format!("metadata:      {key} = {text}"));
        }
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    fn json(&self) -> String {
        let Self { name, header, totals, size } = self;
        let entry = |(key, value): (&String, &Vec<u8>)| match str::from_utf8(value) {
            Ok(text) => (key.clone(), json!(text)),
            Err(_) => (key.clone(), json!({"hex": hex::encode(value)})),
        };
        // A `serde_json::Value` would sort the members, and could not hold every count or schema.
        let members = [
            ("file", json!(name).to_string()),
            ("fingerprint", format!("\"{:016x}\"", header.schema().rabin_fingerprint())),
            ("codec", json!(header.codec().name()).to_string()),
            ("records", totals.records.to_string()),
            ("blocks", totals.blocks.to_string()),
            ("file_size", size.to_string()),
            ("header_size", header.size().to_string()),
            ("stored_data", totals.stored_bytes.to_string()),
            ("largest_block", totals.largest_block.to_string()),
            (
                "metadata",
                serde_json::Value::Object(self.metadata().map(entry).collect()).to_string(),
            ),
            ("schema", header.schema().to_string()),
        ];
        format!("{{{}}}", members.map(|(key, value)| format!("\"{key}\":{value}")).join(","))
    }
}
