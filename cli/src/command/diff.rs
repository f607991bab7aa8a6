//! `avro-serde diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use avro_serde::{DataEffect, schema_diff};
use serde_json::json;

use super::answer::{Answer, AnswerFormat};
use super::settings::Settings;

#[derive(clap::Args)]
pub struct Diff {
    /// The schema that old data was written with
    old: PathBuf,
    /// The schema that is to read it
    new: PathBuf,
    #[command(flatten)]
    format: AnswerFormat,
}

impl Diff {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let diff = schema_diff(&settings.schema(&self.old)?, &settings.schema(&self.new)?);
        let is_positive = diff.effect() < DataEffect::Lost;
        Answer { is_positive, text: diff.to_string(), json: json!(diff) }.print(&self.format)
    }
}
