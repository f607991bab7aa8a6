//! The header and rows of CSV as spreadsheets save it.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use anyhow::{Error, Result, anyhow, bail, ensure};
use csv::{ByteRecord, StringRecord};

use super::csv_dialect::{CsvOptions, reader};
use super::csv_output::unescaped;
use super::input;
use super::rejects::BadRecord;

/// How much is examined to find the delimiter and the decimal mark.
const SAMPLE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Row {
    pub cells: StringRecord,
    /// The line on which it starts.
    pub line: usize,
    /// As it is in the file, without its line ending.
    pub text: Vec<u8>,
    /// Why it has no valid cells.
    fault: Option<String>,
}

impl Row {
    /// The number of cells, without the empty ones at the end.
    fn used_width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|it| it.trim().is_empty()).count()
    }

    fn check(&self) -> Result<()> {
        self.fault.as_ref().map_or(Ok(()), |fault| bail!("{fault}"))
    }
}

pub struct CsvRows<'a> {
    reader: csv::Reader<Recorder<'a>>,
    pub delimiter: u8,
    /// `None` if the file does not show which it uses.
    pub decimal_mark: Option<char>,
    /// The names of the columns. It is empty only if the input is.
    pub header: Vec<String>,
    pub header_row: Row,
    /// The current row.
    pub row: Row,
    /// How many rows at the end [`Self::advance`] leaves out.
    pub footer_rows: usize,
    /// The rows that have been read ahead, since they may be the footer.
    ahead: VecDeque<Row>,
    /// How many line feeds and carriage returns have been passed. A file may use either or both.
    line_ends: [usize; 2],
    /// An earlier row, whose buffers are used again.
    spare: Row,
}

impl<'a> CsvRows<'a> {
    /// Reads up to the end of the header.
    pub fn new(source: impl Read + 'a, options: &CsvOptions, max_row_bytes: usize) -> Result<Self> {
        let (mut source, mut sample) = (input::text(source), Vec::new());
        source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let (delimiter, decimal_mark) = options.separators(&mut sample)?;
        let recorder = Recorder::new(Cursor::new(sample).chain(source), max_row_bytes);
        let mut rows = Self {
            reader: reader(recorder, delimiter),
            delimiter,
            decimal_mark,
            header: Vec::new(),
            header_row: Row::default(),
            row: Row::default(),
            footer_rows: options.footer_rows.unwrap_or(0),
            ahead: VecDeque::new(),
            line_ends: [0; 2],
            spare: Row::default(),
        };
        while rows.header.is_empty()
            && let Some(row) = rows.read_row()?
        {
            row.check()?;
            let names = row.cells.iter().take(row.used_width());
            rows.header = names.map(|name| unescaped(name.trim()).to_owned()).collect();
            rows.header_row = row;
        }
        rows.check_header()?;
        Ok(rows)
    }

    fn check_header(&self) -> Result<()> {
        let (line, mut seen) = (self.header_row.line, std::collections::HashMap::new());
        for (number, name) in (1..).zip(&self.header) {
            ensure!(
                !name.contains('\0'),
                "line {line}: this is binary, or UTF-16 with no byte-order mark: save it as CSV in UTF-8"
            );
            if let Some(first) = seen.insert(name, number).filter(|_| !name.is_empty()) {
                bail!(
                    "line {line}: columns {first} and {number} are both named {name:?}: rename one"
                );
            }
        }
        Ok(())
    }

    /// Moves to the next row that is not blank. Returns false at the end, or at the footer.
    pub fn advance(&mut self) -> Result<bool> {
        while self.ahead.len() <= self.footer_rows {
            let Some(row) = self.read_row()? else { return Ok(false) };
            self.ahead.push_back(row);
        }
        Ok(self.advance_in_footer())
    }

    /// Moves to the next of the rows that [`Self::advance`] has left out, if there is one.
    pub fn advance_in_footer(&mut self) -> bool {
        let Some(row) = self.ahead.pop_front() else { return false };
        self.spare = std::mem::replace(&mut self.row, row);
        true
    }

    /// Fails unless the current row is valid CSV with a cell for each column.
    pub fn check_row(&self) -> Result<()> {
        self.row.check()?;
        let (line, header_line, width) = (self.row.line, self.header_row.line, self.header.len());
        let count = match self.row.cells.len() {
            count if count > width => self.row.used_width().max(width),
            count => count,
        };
        ensure!(
            count == width,
            "line {line}: the number of cells is {count}, but {width} in the header on line \
             {header_line}: remove any title or note, name every column, and quote cells that \
             hold the delimiter, or give --delimiter"
        );
        Ok(())
    }

    /// The current row, as one that cannot be written.
    pub fn bad_row(&self, reason: Error) -> BadRecord<'_> {
        let header = Some(&self.header_row.text[..]);
        BadRecord { line: self.row.line, text: &self.row.text, header, reason }
    }

    /// Reads the next row that is not blank.
    fn read_row(&mut self) -> Result<Option<Row>> {
        let mut row = std::mem::take(&mut self.spare);
        loop {
            let mut record = row.cells.into_byte_record();
            let start = self.reader.position().byte();
            let next_line = self.line_ends[0].max(self.line_ends[1]) + 1;
            let read = self.reader.read_byte_record(&mut record);
            if !read.map_err(|error| anyhow!("line {next_line}: {error}"))? {
                return Ok(None);
            }
            let length = self.reader.position().byte() - start;
            let max_row_bytes = self.reader.get_ref().max_row_bytes;
            let raw = self.reader.get_mut().next_bytes(length as usize);
            let (empty_lines, raw) =
                raw.split_at(raw.iter().take_while(|it| is_line_end(it)).count());
            let quotes = bytecount::count(raw, b'"');
            // An open quote takes in the rest of the input. The row is cut at that quote's line,
            // and what follows is read again.
            let open_quote = (quotes % 2 == 1).then(|| find_open_quote(raw, &record)).flatten();
            let line_end = |at| Some(at + raw[at..].iter().position(is_line_end)?);
            let (raw, rest) = raw.split_at(open_quote.and_then(line_end).unwrap_or(raw.len()));
            let (text, ending) =
                raw.split_at(raw.len() - raw.iter().rev().take_while(|it| is_line_end(it)).count());

            count_line_ends(empty_lines, &mut self.line_ends);
            let line = self.line_ends[0].max(self.line_ends[1]) + 1;
            // Only quotes can hold a line ending.
            count_line_ends(if quotes > 0 { raw } else { ending }, &mut self.line_ends);
            text.clone_into(&mut row.text);
            if open_quote.is_some() {
                let rest = Recorder::new(Cursor::new(rest.to_vec()), max_row_bytes);
                self.reader = reader(rest, self.delimiter);
            }
            let cells = match StringRecord::from_byte_record(record) {
                _ if open_quote.is_some() => Err(format!("line {line}: a quote is never closed")),
                cells => cells.map_err(|error| {
                    format!(
                        "line {line}, cell {}: this is not UTF-8, and may be Windows-1252: save it \
                         as CSV in UTF-8",
                        error.utf8_error().field() + 1
                    )
                }),
            };
            (row.line, row.fault) = (line, cells.as_ref().err().cloned());
            row.cells = cells.unwrap_or_default();
            if quotes > 0 || row.fault.is_some() || row.used_width() > 0 {
                return Ok(Some(row));
            }
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Adds the line feeds and the carriage returns of `bytes` to `counts`.
fn count_line_ends(bytes: &[u8], counts: &mut [usize; 2]) {
    counts[0] += bytecount::count(bytes, b'\n');
    counts[1] += bytecount::count(bytes, b'\r');
}

/// Where the last cell starts, if it runs from a quote to the end of the input. The parser accepts
/// that.
fn find_open_quote(raw: &[u8], record: &ByteRecord) -> Option<usize> {
    let cell = record.iter().next_back().filter(|cell| !cell.is_empty())?;
    let escaped = cell.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
    Some(raw.strip_suffix(&escaped[..])?.strip_suffix(b"\"")?.len())
}

/// Keeps the bytes that the parser has read, since it tells neither quotes nor empty lines.
struct Recorder<'a> {
    source: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    /// How many of `bytes` belong to earlier rows.
    taken: usize,
    max_row_bytes: usize,
}

impl<'a> Recorder<'a> {
    fn new(source: impl Read + 'a, max_row_bytes: usize) -> Self {
        Self { source: Box::new(source), bytes: Vec::new(), taken: 0, max_row_bytes }
    }

    fn next_bytes(&mut self, length: usize) -> &[u8] {
        self.taken += length;
        &self.bytes[self.taken - length..self.taken]
    }
}

impl Read for Recorder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        if self.bytes.len() > self.max_row_bytes {
            return Err(io::Error::other(format!(
                "the row is over {} bytes long: close its quote, or raise --max-block-bytes",
                self.max_row_bytes
            )));
        }
        let count = self.source.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
