//! `avro-serde count`.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use avro_serde::container::Reader;

use super::selection::Sources;
use super::settings::Settings;
use super::terminal;

#[derive(clap::Args)]
pub struct Count {
    #[command(flatten)]
    sources: Sources,
}

impl Count {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let mut records = 0;
        for path in self.sources.paths(Path::new("-"), settings)? {
            let (mut file, source) = self.sources.open(&path, false, settings)?;
            let totals = Totals::of(&mut file);
            source.finish(file.losses());
            records += totals.context(source.name)?.records;
        }
        terminal::print(records)
    }
}

/// What the headers of a file's blocks add up to.
#[derive(Default)]
pub struct Totals {
    /// Counts are not checked against the records, so they can be anything.
    pub records: u128,
    pub blocks: u64,
    pub stored_bytes: u64,
    pub largest_block: usize,
}

impl Totals {
    /// Reads the rest of `file`. Nothing is decompressed, unless it salvages.
    pub fn of(file: &mut Reader<impl Read>) -> avro_serde::Result<Self> {
        let mut totals = Self::default();
        while let Some(block) = file.next_raw_block()? {
            totals.records += u128::from(block.count());
            totals.blocks += 1;
            totals.stored_bytes += block.stored().len() as u64;
            totals.largest_block = block.stored().len().max(totals.largest_block);
        }
        Ok(totals)
    }
}
