//! Messages whose ends are marked, by lines of text or by lengths.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The length that `kcat` writes for a null payload.
const TOMBSTONE_LENGTH: i32 = -1;
/// The line for a null payload. It is valid base64 too, but no framing starts with its bytes.
const TOMBSTONE_LINE: &str = "null";
/// More than the prefix of any framing.
const MAX_PREFIX_BYTES: usize = 32;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Delimiters {
    /// Messages are lines of hex
    #[arg(long)]
    pub hex: bool,
    /// Messages are lines of base64, and the line `null` is a tombstone
    #[arg(long)]
    pub base64: bool,
    /// Each message follows its length in 4 bytes, as from `kcat -f '%R%s'`
    #[arg(long)]
    pub lengths: bool,
}

/// A message's bytes, or `None` for a tombstone.
pub type Payload = Option<Vec<u8>>;

impl Delimiters {
    pub fn is_text(&self) -> bool {
        self.hex || self.base64
    }

    /// Appends a message, or a tombstone for `None`, to `out`.
    pub fn write(&self, payload: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
        match payload {
            None if self.lengths => out.extend(TOMBSTONE_LENGTH.to_be_bytes()),
            None if self.base64 => out.extend(TOMBSTONE_LINE.bytes()),
            None => bail!("a tombstone can be written only with --base64 or --lengths"),
            Some([]) if !self.lengths => {
                bail!("a datum of no bytes needs --lengths or a --framing")
            }
            Some(bytes) if self.hex => out.extend(hex::encode(bytes).bytes()),
            Some(bytes) if self.base64 => out.extend(BASE64_STANDARD.encode(bytes).bytes()),
            Some(bytes) if self.lengths => {
                let length = i32::try_from(bytes.len()).context("the message is too long")?;
                out.extend(length.to_be_bytes().iter().chain(bytes));
            }
            Some(bytes) => out.extend(bytes),
        }
        out.extend(self.is_text().then_some(b'\n'));
        Ok(())
    }
}

/// The next message after its length, or `None` at the end of the input.
pub fn read_with_length(input: &mut impl BufRead, max_bytes: usize) -> Result<Option<Payload>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut length = [0; 4];
    input.read_exact(&mut length).context("the input ends in its length")?;
    let length = match i32::from_be_bytes(length) {
        TOMBSTONE_LENGTH => return Ok(Some(None)),
        length => {
            usize::try_from(length).ok().with_context(|| format!("its length is {length}"))?
        }
    };
    ensure!(
        length <= max_bytes.saturating_add(MAX_PREFIX_BYTES),
        "its length is {length}; if this is the output of `kcat -f '%R%s'`, raise --max-block-bytes"
    );
    let mut bytes = Vec::new();
    let count = input.take(length as u64).read_to_end(&mut bytes)?;
    ensure!(count == length, "the input ends after {count} of its {length} bytes");
    Ok(Some(Some(bytes)))
}

/// The next line without the spaces at its end, or `None` at the end of the input.
pub fn read_line(input: &mut impl BufRead, max_bytes: usize) -> Result<Option<String>> {
    let Some(line) = read_raw_line(input, max_bytes)? else { return Ok(None) };
    let line = String::from_utf8(line).ok().context("this is not UTF-8 text")?;
    Ok(Some(line.trim_end().to_owned()))
}

/// The bytes of the next line with its line break, or `None` at the end of the input.
pub fn read_raw_line(input: &mut impl BufRead, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input.take((max_bytes as u64).saturating_add(1)).read_until(b'\n', &mut line)?;
    ensure!(
        line.len() <= max_bytes,
        "the line is over {max_bytes} bytes long; to allow more, raise --max-block-bytes"
    );
    Ok((!line.is_empty()).then_some(line))
}

/// The longest line of base64 that a payload of `max_bytes` needs.
pub fn max_base64_line(max_bytes: usize) -> usize {
    max_bytes.saturating_add(MAX_PREFIX_BYTES).div_ceil(3).saturating_mul(4)
}

/// The message on a line of base64. Only framed messages can be told from a tombstone.
pub fn from_base64(line: &str, is_framed: bool) -> Result<Payload> {
    match line.trim_start() {
        TOMBSTONE_LINE if is_framed => Ok(None),
        text => BASE64_STANDARD.decode(text).map(Some).context("this is not base64"),
    }
}
