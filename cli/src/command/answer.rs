//! What `check` and `diff` print, as text or JSON, and the exit status that goes with it.

use std::process::ExitCode;

use anyhow::Result;

use super::terminal;

#[derive(clap::Args)]
pub struct AnswerFormat {
    /// Answer with one line of JSON
    #[arg(long)]
    json: bool,
}

pub struct Answer {
    /// Whether the exit status is 0, and not 1.
    pub is_positive: bool,
    pub text: String,
    pub json: serde_json::Value,
}

impl Answer {
    pub fn print(self, format: &AnswerFormat) -> Result<ExitCode> {
        // A closed pipe must not change the exit status, which is the verdict.
        terminal::print(if format.json { self.json.to_string() } else { self.text })
            .or_else(|error| if terminal::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        Ok(if self.is_positive { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
