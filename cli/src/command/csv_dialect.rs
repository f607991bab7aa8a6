//! The options for CSV, and how its delimiter and decimal mark are found if they are not given.

use std::io::Read;

use anyhow::{Result, bail};
use csv::{ByteRecord, ReaderBuilder};

use super::numeral::Numeral;

const DELIMITERS: [u8; 4] = *b",;\t|";

#[derive(clap::Args)]
#[command(next_help_heading = "CSV")]
pub struct CsvOptions {
    /// The character between cells, or `tab`. Otherwise, the one that the header uses
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The character before a number's fraction. Otherwise, the one that the first rows use
    #[arg(long, value_name = "CHAR", value_parser = [".", ","])]
    decimal_mark: Option<String>,
    /// How many rows at the end are totals or notes, and are left out. With 0, a last row that looks
    /// like a total is a record
    #[arg(long, value_name = "N")]
    pub footer_rows: Option<usize>,
}

impl CsvOptions {
    pub fn is_given(&self) -> bool {
        self.delimiter.is_some() || self.decimal_mark.is_some() || self.footer_rows.is_some()
    }

    /// The delimiter and the decimal mark of the file that starts with `sample`, from which a `sep=`
    /// line is removed. There is no mark if the sample does not show which it uses.
    pub fn separators(&self, sample: &mut Vec<u8>) -> Result<(u8, Option<char>)> {
        let stated = take_sep_line(sample);
        let delimiter = self.delimiter.or(stated).map_or_else(|| find_delimiter(sample), Ok)?;
        let decimal_mark = match &self.decimal_mark {
            Some(mark) => mark.chars().next(),
            None => find_decimal_mark(sample, delimiter),
        };
        Ok((delimiter, decimal_mark))
    }
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!("expected one ASCII character, or `tab`"),
    }
}

pub fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(source)
}

/// The delimiter of Excel's `sep=;` line. The line is left empty, so that it is still counted.
fn take_sep_line(sample: &mut Vec<u8>) -> Option<u8> {
    let line = sample.split(|byte| b"\r\n".contains(byte)).next()?;
    let bare = line.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(line);
    let (key, &[delimiter]) = bare.split_at_checked(4)? else { return None };
    let length = key.eq_ignore_ascii_case(b"sep=").then_some(line.len())?;
    sample.drain(..length);
    Some(delimiter)
}

fn sample_rows(sample: &[u8], delimiter: u8) -> impl Iterator<Item = ByteRecord> {
    let rows = reader(sample, delimiter).into_byte_records().map_while(Result::ok);
    rows.filter(|row| !row.as_slice().trim_ascii().is_empty())
}

/// Prefers a delimiter that splits the header and the next rows evenly, then one that splits the
/// header, and then one that splits the rows, which shows that the header is a title.
fn find_delimiter(sample: &[u8]) -> Result<u8> {
    let score = |delimiter| {
        let widths: Vec<_> = sample_rows(sample, delimiter).take(20).map(|it| it.len()).collect();
        match widths[..] {
            [header, ref rows @ ..] if header > 1 => {
                2 + u8::from(rows.iter().all(|&it| it == header))
            }
            [.., before, last] => u8::from(last > 1 && last == before),
            _ => 0,
        }
    };
    let scores = DELIMITERS.map(|delimiter| (delimiter, score(delimiter)));
    let best = scores.iter().map(|&(_, score)| score).max();
    let mut winners = scores.iter().filter(|&&(_, score)| Some(score) == best);
    match (winners.next(), winners.next()) {
        (Some(&(one, 3)), Some(&(other, _))) => bail!(
            "the delimiter could be {:?} or {:?}: give --delimiter",
            char::from(one),
            char::from(other)
        ),
        (winner, _) => Ok(winner.map_or(b',', |&(delimiter, _)| delimiter)),
    }
}

/// The mark of the numbers in which it cannot be a thousands separator, if they agree.
fn find_decimal_mark(sample: &[u8], delimiter: u8) -> Option<char> {
    if delimiter == b',' {
        return Some('.');
    }
    let mark = |cell: &[u8]| {
        Numeral::parse(str::from_utf8(cell).ok()?.trim()).filter(|it| !it.is_ambiguous())?.mark
    };
    let rows = sample_rows(sample, delimiter).skip(1);
    let mut marks = rows.flat_map(|row| row.iter().filter_map(mark).collect::<Vec<_>>());
    marks.next().filter(|&first| marks.all(|mark| mark == first))
}
