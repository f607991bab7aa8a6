//! What `write` does with a record that it cannot convert: fail, or set it aside in a file.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Error, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::output::Output;
use super::{settings, terminal};

/// A record of JSON, or a row of CSV, that cannot be written.
pub struct BadRecord<'a> {
    /// The line on which it starts.
    pub line: usize,
    /// As it is in the input, without its last line ending.
    pub text: &'a [u8],
    /// The header row, for CSV.
    pub header: Option<&'a [u8]>,
    pub reason: Error,
}

pub enum BadRecords {
    Refuse,
    /// For inference, since the pass that writes will meet the record again.
    Skip,
    SetAside(Rejects),
}

/// A file with one line of JSON for each bad record.
pub struct Rejects {
    output: BufWriter<Output>,
    name: String,
    /// The name of the input that is being read.
    input: String,
    count: u64,
}

impl BadRecords {
    /// Sets bad records aside at `path`, or refuses them if there is none.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Refuse) };
        let (output, name) = (BufWriter::new(Output::create(path)?), path.display().to_string());
        Ok(Self::SetAside(Rejects { output, name, input: String::new(), count: 0 }))
    }

    pub fn are_refused(&self) -> bool {
        matches!(self, Self::Refuse)
    }

    /// What to do with bad records while a schema is inferred.
    pub fn for_inference(&self) -> Self {
        if self.are_refused() { Self::Refuse } else { Self::Skip }
    }

    /// Names the input that the next records come from.
    pub fn start_input(&mut self, name: &str) {
        if let Self::SetAside(rejects) = self {
            name.clone_into(&mut rejects.input);
        }
    }

    pub fn add(&mut self, record: BadRecord<'_>) -> Result<()> {
        match self {
            Self::Refuse => Err(record.reason),
            Self::Skip => Ok(()),
            Self::SetAside(rejects) => rejects.add(record),
        }
    }

    /// Saves the file, even if it is empty, so that none of an earlier run is left.
    pub fn finish(self) -> Result<()> {
        let Self::SetAside(Rejects { mut output, name, count, .. }) = self else { return Ok(()) };
        output.flush()?;
        output.into_parts().0.commit()?;
        match count {
            0 => {}
            1 => terminal::report(format_args!("1 bad record is set aside in {name}")),
            _ => terminal::report(format_args!("{count} bad records are set aside in {name}")),
        }
        Ok(())
    }
}

impl Rejects {
    fn add(&mut self, BadRecord { line, text, header, reason }: BadRecord<'_>) -> Result<()> {
        let string = |bytes| Value::from(String::from_utf8_lossy(bytes));
        let (file, out) = (Value::from(&*self.input), &mut self.output);
        let reason = Value::from(settings::with_flags(&format!("{reason:#}")));
        write!(out, r#"{{"file":{file},"line":{line},"reason":{reason}"#)?;
        if let Some(header) = header {
            write!(out, r#","header":{}"#, string(header))?;
        }
        write!(out, r#","text":{}"#, string(text))?;
        if str::from_utf8(text).is_err() {
            write!(out, r#","base64":"{}""#, BASE64_STANDARD.encode(text))?;
        }
        self.count += 1;
        Ok(writeln!(out, "}}")?)
    }
}
