//! `avro-serde schema`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use avro_serde::Schema;

use super::files::{self, Kind};
use super::settings::Settings;
use super::terminal;

#[derive(clap::Args)]
pub struct ShowSchema {
    /// Container files or schema files, folders or patterns. All must have the same schema
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Print the Parsing Canonical Form
    #[arg(long, conflicts_with = "fingerprint")]
    canonical: bool,
    /// Print a fingerprint of that form, in hex
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "rabin")]
    fingerprint: Option<Fingerprint>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Fingerprint {
    Rabin,
    Md5,
    Sha256,
}

impl ShowSchema {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let schema = settings.shared_schema(&self.files)?;
        terminal::print(match self.fingerprint {
            Some(Fingerprint::Rabin) => format!("{:016x}", schema.rabin_fingerprint()),
            Some(Fingerprint::Md5) => hex::encode(schema.md5_fingerprint()),
            Some(Fingerprint::Sha256) => hex::encode(schema.sha256_fingerprint()),
            None if self.canonical => schema.canonical_form(),
            None => format!("{schema:#}"),
        })
    }
}

impl Settings {
    /// The one schema that all files of `arguments` have.
    pub fn shared_schema(&self, arguments: &[PathBuf]) -> Result<Schema> {
        // Hive's container files have no extension.
        let paths = files::expand(arguments, Kind::Schemas)
            .or_else(|_| files::expand(arguments, Kind::Containers))?;
        let (first, others) = paths.split_first().context("expected a file")?;
        let schema = self.schema(first)?;
        for other in others {
            ensure!(
                self.schema(other)?.same_data_as(&schema),
                "{} and {} have different schemas: name one file",
                first.display(),
                other.display()
            );
        }
        Ok(schema)
    }
}
