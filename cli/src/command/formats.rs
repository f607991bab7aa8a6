//! Turns JSON records into datums, and learns from them which format they are in.

use std::ops::Range;

use avro_serde::json::{Format, FromJson};
use avro_serde::{Error, ErrorKind, Limits, Result, Schema};

use super::{survey, terminal};

/// How many bytes of datums may wait for a record that rules a format out.
const MOST_UNDECIDED_BYTES: usize = 1 << 20;

/// Reads each record in every format that all records so far have fitted.
pub struct Formats {
    /// Never empty. Plain JSON comes first.
    readings: Vec<Reading>,
}

struct Reading {
    parser: FromJson,
    /// The datums that have not been handed on, and where each is among them.
    bytes: Vec<u8>,
    datums: Vec<Range<usize>>,
}

/// Why a record fits no format.
pub struct Misfit {
    error: Error,
    /// Why Avro's encoding failed too, if it got further than plain JSON.
    as_avro: Option<Error>,
}

impl Misfit {
    /// Whether more text could mend it.
    pub fn is_cut_short(&self) -> bool {
        self.as_avro
            .iter()
            .chain([&self.error])
            .any(|error| error.kind() == ErrorKind::UnexpectedEnd)
    }

    /// `place` says where a byte of the record is.
    pub fn describe(&self, place: impl Fn(usize) -> String) -> String {
        let describe = |error: &Error| {
            let place = place(error.offset().unwrap_or(0) as usize);
            let separator = if error.path().is_empty() { "" } else { ": " };
            format!("{place}: {}{separator}{}", error.path(), error.message())
        };
        let as_avro = self
            .as_avro
            .as_ref()
            .map(|error| format!(" (as Avro's JSON encoding: {})", describe(error)));
        describe(&self.error) + as_avro.as_deref().unwrap_or("")
    }
}

impl Formats {
    pub fn new(schema: &Schema, stated: Option<Format>, limits: Limits) -> Self {
        let formats = match stated {
            None if survey::has_two_json_forms(schema) => vec![Format::Plain, Format::Avro],
            stated => vec![stated.unwrap_or(Format::Plain)],
        };
        let reading = |format| Reading {
            parser: FromJson::new(schema, format).with_limits(limits),
            bytes: Vec::new(),
            datums: Vec::new(),
        };
        Self { readings: formats.into_iter().map(reading).collect() }
    }

    /// Reads the first value of `text`, and gives the text after it.
    pub fn take<'t>(&mut self, text: &'t str) -> Result<&'t str, Misfit> {
        let (plain, avro) = match &mut self.readings[..] {
            [plain, avro] => (plain.take(text), avro.take(text)),
            readings => {
                return readings[0].take(text).map_err(|error| Misfit { error, as_avro: None });
            }
        };
        match (plain, avro) {
            (Ok(rest), Ok(_)) => Ok(rest),
            (Ok(rest), Err(_)) => {
                self.readings.pop();
                Ok(rest)
            }
            (Err(_), Ok(rest)) => {
                self.readings.remove(0);
                Ok(rest)
            }
            (Err(plain), Err(avro)) => {
                let got_further =
                    avro.kind() == ErrorKind::UnexpectedEnd || avro.offset() > plain.offset();
                let as_avro =
                    Some(avro).filter(|avro| got_further && avro.message() != plain.message());
                Err(Misfit { error: plain, as_avro })
            }
        }
    }

    /// Gives `each` the datums that are no longer in doubt. At the end, none are.
    pub fn hand_on(
        &mut self,
        is_at_end: bool,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if let [plain, avro] = &self.readings[..]
            && plain.bytes != avro.bytes
        {
            if !is_at_end && plain.bytes.len() < MOST_UNDECIDED_BYTES {
                return Ok(());
            }
            terminal::report(
                "warning: the records are read as plain JSON, but would also fit Avro's JSON \
                encoding, with other values; --format says which they are",
            );
            self.readings.pop();
        }
        let Reading { bytes, datums, .. } = &self.readings[0];
        datums.iter().try_for_each(|datum| each(&bytes[datum.clone()]))?;
        for reading in &mut self.readings {
            reading.bytes.clear();
            reading.datums.clear();
        }
        Ok(())
    }
}

impl Reading {
    fn take<'t>(&mut self, text: &'t str) -> Result<&'t str> {
        let start = self.bytes.len();
        let rest = self.parser.take(text, &mut self.bytes)?;
        self.datums.push(start..self.bytes.len());
        Ok(rest)
    }
}
