//! Holds Parquet input to the limits. The `parquet` crate has none of its own, and allocates whatever
//! the header of a page asks for. So each header is checked as the crate reads it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::Result;
use avro_serde::Limits;
use bytes::Bytes;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::FooterTail;
use parquet::file::reader::{ChunkReader, Length};

use super::arrow_limits::ensure_size;

/// In Thrift's compact protocol, what starts a 32-bit integer that is the next field of its struct.
const NEXT_INTEGER: u8 = 0x15;
/// The low bits of what starts a field that is a struct.
const STRUCT: u8 = 0x0c;

#[derive(Clone)]
pub struct LimitedFile {
    file: Arc<File>,
    /// Where the last bytes of the file start, which hold the length of its footer.
    tail_start: u64,
    max_page_bytes: usize,
}

impl LimitedFile {
    /// Checks the size of the footer.
    pub fn new(file: File, limits: Limits) -> Result<Self> {
        let tail_start = file.len().saturating_sub(FOOTER_SIZE as u64);
        // The crate reports a file that has no valid tail.
        if let Ok(tail) = file.get_bytes(tail_start, FOOTER_SIZE)
            && let Ok(tail) = FooterTail::try_from(&tail[..])
        {
            let size = tail.metadata_length() as u64;
            ensure_size("the footer", size, limits.max_schema_bytes, "max-schema-bytes")?;
        }
        Ok(Self { file: Arc::new(file), tail_start, max_page_bytes: limits.max_block_bytes })
    }
}

impl Length for LimitedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for LimitedFile {
    type T = PageHeaderReader;

    /// The crate reads only the file's tail and the headers of pages this way.
    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        let limit = (start != self.tail_start).then_some(self.max_page_bytes);
        Ok(PageHeaderReader { source: self.file.get_read(start)?, limit })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

/// Checks a page's header on the first read. The crate also opens readers that it never uses.
pub struct PageHeaderReader {
    source: BufReader<File>,
    /// The most bytes that the page may take, until that has been checked.
    limit: Option<usize>,
}

impl Read for PageHeaderReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if let Some(limit) = self.limit.take() {
            let size = page_size(self.source.fill_buf()?);
            let size = size.ok_or_else(|| io::Error::other("the header of a page is damaged"))?;
            ensure_size("a page", size, limit, "max-block-bytes").map_err(io::Error::other)?;
        }
        self.source.read(out)
    }
}

/// The largest of a page's stored size, its decompressed size and its number of values, each of which
/// takes a byte or more once it is decoded.
///
/// A header starts with the page's type, those two sizes and perhaps a checksum. Then comes a struct
/// for that type of page, whose first field is the number of values.
fn page_size(mut header: &[u8]) -> Option<u64> {
    let header = &mut header;
    let [_, decompressed, stored] = [integer(header)?, integer(header)?, integer(header)?];
    integer(header);
    let details = header.split_first().filter(|&(start, _)| start & 0x0f == STRUCT);
    let values = details.and_then(|(_, mut fields)| integer(&mut fields));
    Some(decompressed.max(stored).max(values.unwrap_or(0)))
}

/// Consumes the next field if it is an integer, and returns its magnitude.
fn integer(header: &mut &[u8]) -> Option<u64> {
    let rest = header.strip_prefix(&[NEXT_INTEGER])?;
    let (value, length) = <i64 as integer_encoding::VarInt>::decode_var(rest)?;
    *header = &rest[length..];
    Some(value.unsigned_abs())
}
