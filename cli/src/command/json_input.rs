//! Finds the records in JSON lines or a JSON array, without holding more than a few in memory.

use std::cell::Cell;
use std::io::Read;

use anyhow::{Error, Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;

use super::formats::Formats;
use super::json_extent::{self, Extent, Rest};
use super::rejects::{BadRecord, BadRecords};

const CHUNK_BYTES: usize = 256 << 10;

/// Gives the line and column of an offset in a record.
pub type Locate<'a> = &'a dyn Fn(usize) -> String;

/// What the records are given to.
pub trait Consumer {
    /// Reads the record at the start of `text`, as [`Formats::take`] does.
    fn take<'t>(
        &mut self,
        text: &'t str,
        is_last: bool,
        locate: Locate<'_>,
    ) -> Result<Option<&'t str>>;

    /// Is called after each record. An error here ends the input, even if bad records are set aside.
    fn end_record(&mut self) -> Result<()>;
}

/// Passes the datum of each record to a function.
struct Datums<F>(Formats, F);

impl<F: FnMut(&[u8]) -> avro_serde::Result<()>> Consumer for Datums<F> {
    fn take<'t>(
        &mut self,
        text: &'t str,
        is_last: bool,
        locate: Locate<'_>,
    ) -> Result<Option<&'t str>> {
        self.0.take(text, is_last, locate)
    }

    fn end_record(&mut self) -> Result<()> {
        self.0.drain(&mut self.1)
    }
}

/// How records are laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// One after another, usually a line each.
    Values,
    /// As the items of an array.
    Array,
    /// Either, as the first character says. For records that are never arrays themselves.
    Either,
}

/// What may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Top(Layout),
    FirstItem,
    Item,
    Separator,
}

pub struct JsonInput<R> {
    source: R,
    /// What has been read and not yet used.
    buffer: Vec<u8>,
    /// An offset in `buffer` and its position. It only moves forward, so that locating many bad
    /// records takes linear time.
    known: Cell<(usize, Position)>,
    max_record_bytes: usize,
    is_at_end: bool,
    expected: Expected,
}

#[derive(Clone, Copy)]
struct Position {
    line: usize,
    column: usize,
}

impl Position {
    fn after(self, text: &[u8]) -> Self {
        let lines = bytecount::count(text, b'\n');
        let last_line =
            bytecount::num_chars(text.rsplit(|&byte| byte == b'\n').next().unwrap_or(text));
        Self {
            line: self.line + lines,
            column: last_line + if lines == 0 { self.column } else { 1 },
        }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

impl<R: Read> JsonInput<R> {
    pub fn new(source: R, layout: Layout, max_record_bytes: usize) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            known: Cell::new((0, Position { line: 1, column: 1 })),
            max_record_bytes,
            is_at_end: false,
            expected: Expected::Top(layout),
        }
    }

    /// Calls `each` with the datum of every record.
    pub fn read(
        self,
        formats: Formats,
        bad: &mut BadRecords,
        each: impl FnMut(&[u8]) -> avro_serde::Result<()>,
    ) -> Result<()> {
        let mut datums = Datums(formats, each);
        self.read_into(&mut datums, bad)?;
        datums.0.require_decision()
    }

    /// Gives every record to `consumer`, and those that it refuses to `bad`.
    pub fn read_into(mut self, consumer: &mut impl Consumer, bad: &mut BadRecords) -> Result<()> {
        while !self.is_at_end {
            let length = self.fill()?;
            let used = self.parse(length, consumer, bad)?;
            self.known.set((0, self.position(used)));
            self.buffer.drain(..used);
        }
        let is_closed = matches!(self.expected, Expected::Top(_));
        ensure!(is_closed, "{}: the input ends before the array's `]`", self.position(0));
        Ok(())
    }

    /// Reads more input. Returns how much of the buffer can be parsed without splitting a number, a
    /// word or a character.
    fn fill(&mut self) -> Result<usize> {
        let longest = self.max_record_bytes;
        ensure!(
            self.buffer.len() <= longest,
            "{}: the record is over {longest} bytes long; to allow more, raise --max-block-bytes",
            self.position(0)
        );
        // Doubling keeps the time linear, though a long record is parsed anew after each read.
        let wanted = self.buffer.len().max(CHUNK_BYTES);
        let count = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.is_at_end = count < wanted;
        let last_break = self.buffer.iter().rposition(|byte| b"\n ,]}".contains(byte));
        Ok(if self.is_at_end { self.buffer.len() } else { last_break.map_or(0, |at| at + 1) })
    }

    /// Parses the whole records in the first `length` bytes, and returns how many bytes they took.
    fn parse(
        &mut self,
        length: usize,
        consumer: &mut impl Consumer,
        bad: &mut BadRecords,
    ) -> Result<usize> {
        let bytes = &self.buffer[..length];
        let text = bad.are_refused().then(|| self.utf8(0, bytes)).transpose()?;
        let mut at = 0;
        loop {
            at += bytes[at..].iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
            let Some(&next) = bytes.get(at) else { return Ok(at) };
            if self.expected == Expected::Top(Layout::Either)
                && text.is_none()
                && json_extent::second_line_is_record(&bytes[at..])
            {
                self.expected = Expected::Top(Layout::Values);
            }
            (self.expected, at) = match (self.expected, next) {
                (Expected::Top(Layout::Array | Layout::Either), b'[') => {
                    (Expected::FirstItem, at + 1)
                }
                (Expected::FirstItem | Expected::Separator, b']') => {
                    (Expected::Top(Layout::Array), at + 1)
                }
                (Expected::Separator, b',') => (Expected::Item, at + 1),
                (Expected::Separator, _) => bail!("{}: expected `,` or `]`", self.position(at)),
                (Expected::Top(Layout::Array), _) => {
                    bail!("{}: expected an array of records", self.position(at))
                }
                (expected, _) => {
                    let is_item = !matches!(expected, Expected::Top(_));
                    let extent = match text {
                        Some(text) => {
                            let locate = |offset| self.locate(at, offset);
                            let rest = consumer.take(&text[at..], self.is_at_end, &locate)?;
                            rest.map(|rest| Extent::Closed(length - at - rest.len()))
                        }
                        None => {
                            let rest =
                                Rest { text: &bytes[at..], is_last: self.is_at_end, is_item };
                            self.take_or_set_aside(at, &rest, consumer, bad)?
                        }
                    };
                    let Some(extent) = extent else { return Ok(at) };
                    consumer.end_record()?;
                    match (extent, is_item) {
                        (Extent::Closed(length), true) => (Expected::Separator, at + length),
                        // Its lines include the comma.
                        (Extent::Malformed(length), true) => (Expected::FirstItem, at + length),
                        (Extent::Closed(length) | Extent::Malformed(length), false) => {
                            (Expected::Top(Layout::Values), at + length)
                        }
                    }
                }
            };
        }
    }

    /// Handles the record at `at`. Returns `None` if more input is needed.
    fn take_or_set_aside(
        &self,
        at: usize,
        rest: &Rest<'_>,
        consumer: &mut impl Consumer,
        bad: &mut BadRecords,
    ) -> Result<Option<Extent>> {
        let Some(extent) = rest.extent(|| self.position(at).column - 1) else { return Ok(None) };
        let (text, outcome) = match extent {
            Extent::Closed(length) => {
                let (text, locate) = (&rest.text[..length], |offset| self.locate(at, offset));
                (
                    text,
                    self.utf8(at, text).and_then(|it| consumer.take(it, true, &locate)).map(drop),
                )
            }
            Extent::Malformed(length) => {
                let mut text = &rest.text[..length];
                while let [start @ .., b'\r' | b'\n'] = text {
                    text = start;
                }
                let text = text.strip_suffix(b",").filter(|_| rest.is_item).unwrap_or(text);
                (text, Err(self.syntax_error(at, text)))
            }
        };
        if let Err(reason) = outcome {
            bad.add(BadRecord { line: self.position(at).line, text, header: None, reason })?;
        }
        Ok(Some(extent))
    }

    fn syntax_error(&self, at: usize, text: &[u8]) -> Error {
        let cause = serde_json::from_slice::<IgnoredAny>(text).err();
        let cause = cause.map_or(String::new(), |cause| format!(": in this record, {cause}"));
        anyhow!("{}: the JSON is not valid{cause}", self.position(at))
    }

    /// The text of the `bytes` at `at`.
    fn utf8<'t>(&self, at: usize, bytes: &'t [u8]) -> Result<&'t str> {
        str::from_utf8(bytes).map_err(|error| {
            let place = self.locate(at, error.valid_up_to());
            anyhow!("{place}: this is not UTF-8: save the text as UTF-8")
        })
    }

    /// The position of `at`, which must not precede that of an earlier call.
    fn position(&self, at: usize) -> Position {
        let (offset, known) = self.known.get();
        let position = known.after(&self.buffer[offset..at]);
        self.known.set((at, position));
        position
    }

    /// The line and the column of `offset` in the record at `at`.
    fn locate(&self, at: usize, offset: usize) -> String {
        self.position(at).after(&self.buffer[at..self.buffer.len().min(at + offset)]).to_string()
    }
}
