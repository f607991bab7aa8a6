//! The formats of input records. Turns JSON records into datums, and detects whether they are plain
//! JSON or Avro's encoding.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use avro_serde::json::{Format, FromJson};
use avro_serde::{Error, ErrorKind, Limits, Schema};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::schema_walk;

/// How many bytes of datums may wait for a record that rules a format out.
const MAX_UNDECIDED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum InputFormat {
    /// Plain JSON: no union wrappers, and times and decimals as text
    Json,
    /// Avro's JSON encoding
    AvroJson,
    /// A header that names the columns, and a row for each record
    Csv,
    /// An Arrow IPC stream or file
    Arrow,
    /// A Parquet file
    Parquet,
}

impl InputFormat {
    pub fn of_extension(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "csv" | "tsv" => Some(Self::Csv),
            "arrow" | "arrows" | "feather" => Some(Self::Arrow),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }

    pub fn json(self) -> Option<Format> {
        match self {
            Self::Json => Some(Format::Plain),
            Self::AvroJson => Some(Format::Avro),
            _ => None,
        }
    }
}

/// Parses a `--format` that can only be one of the two kinds of JSON.
pub fn json_formats() -> impl TypedValueParser<Value = Format> {
    let formats = InputFormat::value_variants().iter().filter(|format| format.json().is_some());
    PossibleValuesParser::new(formats.filter_map(ValueEnum::to_possible_value))
        .try_map(|name| InputFormat::from_str(&name, false)?.json().ok_or(name))
}

/// How records of JSON or CSV are parsed.
#[derive(Clone, Copy)]
pub struct Parsing {
    pub limits: Limits,
    pub drops_unknown_fields: bool,
    /// Whether reading goes on after a bad record, which then must not affect the later ones.
    pub sets_aside: bool,
}

impl Parsing {
    pub fn strict(limits: Limits) -> Self {
        Self { limits, drops_unknown_fields: false, sets_aside: false }
    }

    pub fn parser(self, schema: &Schema, format: Format) -> FromJson {
        let parser = FromJson::new(schema, format).with_limits(self.limits);
        if self.drops_unknown_fields { parser.drop_unknown_fields() } else { parser }
    }
}

/// Parses each record in every format that has not been ruled out.
pub struct Formats {
    /// Never empty. Plain JSON comes first.
    candidates: Vec<Candidate>,
    /// The error to report if no later record decides the format. Datums are held back meanwhile.
    undecided: Option<String>,
    /// A record was not valid as plain JSON, but only by what may be a mistyped value.
    has_invalid_plain: bool,
    sets_aside: bool,
}

/// One format, and the records as parsed in it.
struct Candidate {
    parser: FromJson,
    /// The datums that have not been written yet, and where each is among them.
    bytes: Vec<u8>,
    datums: Vec<Range<usize>>,
}

impl Formats {
    pub fn new(schema: &Schema, stated: Option<Format>, parsing: Parsing) -> Self {
        let formats = match stated {
            None if schema_walk::has_two_json_forms(schema) => vec![Format::Plain, Format::Avro],
            stated => vec![stated.unwrap_or(Format::Plain)],
        };
        let candidate = |format| Candidate {
            parser: parsing.parser(schema, format),
            bytes: Vec::new(),
            datums: Vec::new(),
        };
        let candidates = formats.into_iter().map(candidate).collect();
        Self {
            candidates,
            undecided: None,
            has_invalid_plain: false,
            sets_aside: parsing.sets_aside,
        }
    }

    /// Parses the first value of `text`, and returns the text after it. Returns `None` if the text
    /// stops inside the value and more input follows. `locate` gives the line and column of an offset.
    pub fn take<'t>(
        &mut self,
        text: &'t str,
        is_last: bool,
        locate: impl Fn(usize) -> String,
    ) -> Result<Option<&'t str>> {
        let describe = |error: &Error| {
            let place = locate(error.offset().unwrap_or(0) as usize);
            let separator = if error.path().is_empty() { "" } else { ": " };
            format!("{place}: {}{separator}{}", error.path(), error.message())
        };
        let is_truncated = |error: &Error| error.kind() == ErrorKind::UnexpectedEnd;
        let (first, avro) =
            (self.candidates[0].take(text), self.candidates.get_mut(1).map(|avro| avro.take(text)));
        let rest = match (first, avro) {
            (Err(error), _) | (_, Some(Err(error))) if is_truncated(&error) && !is_last => {
                return Ok(None);
            }
            (_, Some(Err(_))) if self.has_invalid_plain => {
                return self.require_decision().map(|()| None);
            }
            (Ok(rest), None) => rest,
            (Err(error), None) => bail!(describe(&error)),
            (Ok(rest), Some(Ok(_))) => {
                if self.undecided.is_none() && self.candidates[0].bytes != self.candidates[1].bytes
                {
                    self.undecided = Some(format!(
                        "{}: this record has one value as plain JSON and another in Avro's JSON \
                         encoding: give --format json or --format avro-json",
                        locate(0)
                    ));
                }
                rest
            }
            (Ok(rest), Some(Err(_))) => {
                self.rule_out(1);
                rest
            }
            (Err(plain), Some(Ok(rest))) if may_be_mistyped(&plain, text) => {
                let hint = "if this is Avro's JSON encoding, give --format avro-json";
                if self.sets_aside {
                    self.candidates[1].remove_last();
                    bail!("{}; {hint}", describe(&plain));
                }
                if !std::mem::replace(&mut self.has_invalid_plain, true) {
                    self.undecided = Some(format!("{}; {hint}", describe(&plain)));
                }
                rest
            }
            (Err(_), Some(Ok(rest))) => {
                self.rule_out(0);
                rest
            }
            (Err(plain), Some(Err(avro))) => {
                let got_further = is_truncated(&avro) || avro.offset() > plain.offset();
                if got_further && avro.message() != plain.message() {
                    bail!("{} (as Avro's JSON encoding: {})", describe(&plain), describe(&avro));
                }
                bail!(describe(&plain))
            }
        };
        Ok(Some(rest))
    }

    fn rule_out(&mut self, candidate: usize) {
        self.candidates.remove(candidate);
        self.undecided = None;
    }

    /// Fails if records are still waiting for their format to be decided.
    pub fn require_decision(&self) -> Result<()> {
        self.undecided.as_ref().map_or(Ok(()), |error| bail!("{error}"))
    }

    /// Passes the datums to `write`, unless their values depend on a format that is undecided.
    pub fn drain(&mut self, mut write: impl FnMut(&[u8]) -> avro_serde::Result<()>) -> Result<()> {
        if self.undecided.is_some() {
            let has_room = self.candidates.iter().all(|it| it.bytes.len() < MAX_UNDECIDED_BYTES);
            return if has_room { Ok(()) } else { self.require_decision() };
        }
        let Candidate { bytes, datums, .. } = &self.candidates[0];
        datums.iter().try_for_each(|datum| write(&bytes[datum.clone()]))?;
        for candidate in &mut self.candidates {
            candidate.bytes.clear();
            candidate.datums.clear();
        }
        Ok(())
    }
}

impl Candidate {
    fn take<'t>(&mut self, text: &'t str) -> avro_serde::Result<&'t str> {
        let start = self.bytes.len();
        let rest = self.parser.take(text, &mut self.bytes)?;
        self.datums.push(start..self.bytes.len());
        Ok(rest)
    }

    fn remove_last(&mut self) {
        if let Some(datum) = self.datums.pop() {
            self.bytes.truncate(datum.start);
        }
    }
}

/// Whether plain JSON failed only at a string that a person could have typed, such as `"12,50"` or
/// `"n/a"` for a decimal. Avro's encoding accepts almost any string as raw bytes, so that is no
/// evidence for it. Real bytes soon include a control character or one beyond ASCII.
fn may_be_mistyped(error: &Error, text: &str) -> bool {
    let value = text.get(error.offset().unwrap_or(0) as usize..).unwrap_or_default();
    let string = serde_json::Deserializer::from_str(value).into_iter::<String>().next();
    let is_typed = |string: String| {
        !string.contains(char::is_control)
            && (string.is_ascii() || string.contains(|c: char| c.is_ascii_digit()))
    };
    error.kind() == ErrorKind::InvalidValue && string.and_then(Result::ok).is_some_and(is_typed)
}
