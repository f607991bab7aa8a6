//! `avro-serde schema`.

use std::path::PathBuf;

use anyhow::Result;

use super::settings::Settings;
use super::terminal;

#[derive(clap::Args)]
pub struct ShowSchema {
    /// A container file or a schema file
    #[arg(default_value = "-")]
    file: PathBuf,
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
        let schema = settings.schema(&self.file)?;
        terminal::print(match self.fingerprint {
            Some(Fingerprint::Rabin) => format!("{:016x}", schema.rabin_fingerprint()),
            Some(Fingerprint::Md5) => hex::encode(schema.md5_fingerprint()),
            Some(Fingerprint::Sha256) => hex::encode(schema.sha256_fingerprint()),
            None if self.canonical => schema.canonical_form(),
            None => format!("{schema:#}"),
        })
    }
}
