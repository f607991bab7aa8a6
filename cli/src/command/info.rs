//! `avro-serde info`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input::Input;
use super::settings::Settings;
use super::terminal::{self, printable};

#[derive(clap::Args)]
pub struct Info {
    /// A container file
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Info {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let input = Input::open(&self.file)?.with_progress(false);
        let (name, progress) = (input.name.clone(), input.progress.clone());
        let mut file = input.container(settings.limits())?;
        // Counts are not checked against the records, so they can be anything.
        let (mut records, mut blocks, mut stored, mut largest) = (0_u128, 0_u64, 0_u64, 0);
        while let Some(block) = file.next_raw_block().with_context(|| name.clone())? {
            records += u128::from(block.count());
            blocks += 1;
            stored += block.stored().len() as u64;
            largest = block.stored().len().max(largest);
        }
        let size = progress.position();
        progress.finish_and_clear();

        let (header, schema) = (file.header(), file.schema());
        let mut lines = vec![
            format!("schema:        {}", schema.root()),
            format!("fingerprint:   {:016x}", schema.rabin_fingerprint()),
            format!("codec:         {}", header.codec()),
            format!("records:       {records}"),
            format!("blocks:        {blocks}"),
            format!("file size:     {size} bytes"),
            format!("header size:   {} bytes", header.size()),
            format!("stored data:   {stored} bytes"),
            format!("largest block: {largest} bytes"),
        ];
        let is_shown_above = |key: &str| matches!(key, "avro.schema" | "avro.codec");
        for (key, value) in header.metadata().iter().filter(|(key, _)| !is_shown_above(key)) {
            let text = str::from_utf8(value)
                .map_or_else(|_| format!("0x{}", hex::encode(value)), str::to_owned);
            lines.push(format!("metadata:      {key} = {text}"));
        }
        terminal::print(lines.iter().map(|line| printable(line) + "\n").collect::<String>())
    }
}
