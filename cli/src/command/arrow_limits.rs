//! Holds Arrow input to the limits. Each message is checked before `arrow-ipc` decodes it, since
//! that allocates whatever a compressed buffer says that it holds.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use anyhow::{Context, Result, anyhow, ensure};
use avro_serde::Limits;

/// What precedes the length of a message. Streams of before 2019 lack it.
const CONTINUATION: [u8; 4] = [0xff; 4];
/// The length of the footer and the magic bytes, which end a file.
const FILE_END_BYTES: usize = 10;

/// Fails if `what` takes more than `limit` bytes, which the option `--{flag}` sets.
pub fn ensure_size(what: &str, size: u64, limit: usize, flag: &str) -> Result<()> {
    ensure!(
        size <= limit as u64,
        "{what} takes {size} bytes, which is over {limit}; to allow more, raise --{flag}"
    );
    Ok(())
}

/// An IPC stream that fails at the first message beyond the limits.
pub struct LimitedStream<R> {
    source: R,
    messages: Messages,
}

impl<R: Read> LimitedStream<R> {
    pub fn new(source: R, limits: Limits) -> Self {
        Self { source, messages: Messages::new(limits) }
    }
}

impl<R: Read> Read for LimitedStream<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let current = &self.messages.current;
        if current.position() == current.get_ref().len() as u64 && !out.is_empty() {
            self.messages
                .read(&mut self.source)
                .map_err(|it| io::Error::other(format!("{it:#}")))?;
        }
        self.messages.current.read(out)
    }
}

/// Checks the footer of an Arrow file, and each message that it lists.
pub fn check_file(file: &mut (impl Read + Seek), limits: Limits) -> Result<()> {
    let mut end = [0; FILE_END_BYTES];
    let footer_end =
        file.seek(SeekFrom::End(-(FILE_END_BYTES as i64))).context("it is cut short")?;
    file.read_exact(&mut end)?;
    let length = arrow_ipc::reader::read_footer_length(end)?;
    ensure_size("the footer", length as u64, limits.max_schema_bytes, "max-schema-bytes")?;
    file.seek(SeekFrom::Start(footer_end.checked_sub(length as u64).context("it is cut short")?))?;
    let mut footer = vec![0; length];
    file.read_exact(&mut footer)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|it| anyhow!("bad footer: {it}"))?;
    let mut messages = Messages::new(limits);
    for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
        let (start, body) = (block.offset() as u64, block.bodyLength() as u64);
        let length = body.saturating_add(block.metaDataLength() as u64);
        ensure!(
            start.saturating_add(length) <= footer_end,
            "a batch lies beyond the end of the file"
        );
        ensure_size("a batch", body, limits.max_block_bytes, "max-block-bytes")?;
        file.seek(SeekFrom::Start(start))?;
        let stated = messages.read(file)?;
        ensure!(stated == block.metaDataLength() as usize, "the footer and a batch disagree");
    }
    Ok(())
}

struct Messages {
    limits: Limits,
    /// The bytes of the last message that was read.
    current: Cursor<Vec<u8>>,
    /// The size of each dictionary by its id, and their sum. They stay in memory.
    dictionaries: HashMap<i64, u64>,
    dictionary_bytes: u64,
}

impl Messages {
    fn new(limits: Limits) -> Self {
        Self {
            limits,
            current: Cursor::default(),
            dictionaries: HashMap::new(),
            dictionary_bytes: 0,
        }
    }

    /// Reads and checks the next message, and returns where its body starts. One that is cut short
    /// is left for `arrow-ipc` to report.
    fn read(&mut self, source: &mut impl Read) -> Result<usize> {
        let Limits { max_schema_bytes, max_block_bytes, max_empty_values, .. } = self.limits;
        self.current.set_position(0);
        let bytes = self.current.get_mut();
        bytes.clear();
        let mut extend = |bytes: &mut Vec<u8>, count: u64| {
            source.by_ref().take(count).read_to_end(bytes).map(|read| read as u64 == count)
        };
        if !extend(bytes, 4)? || *bytes == CONTINUATION && !extend(bytes, 4)? {
            return Ok(bytes.len());
        }
        let length = bytes.last_chunk().map_or(0, |&it| u32::from_le_bytes(it));
        ensure_size(
            "the header of a message",
            length.into(),
            max_schema_bytes,
            "max-schema-bytes",
        )?;
        let start = bytes.len();
        if length == 0 || !extend(bytes, length.into())? {
            return Ok(bytes.len());
        }
        let (header, body_start) = (bytes[start..].to_vec(), bytes.len());
        let message =
            arrow_ipc::root_as_message(&header).map_err(|it| anyhow!("bad message: {it}"))?;
        let stored = message.bodyLength() as u64;
        ensure_size("a batch", stored, max_block_bytes, "max-block-bytes")?;
        extend(bytes, stored)?;

        let dictionary = message.header_as_dictionary_batch();
        let Some(batch) = message.header_as_record_batch().or_else(|| dictionary?.data()) else {
            return Ok(body_start);
        };
        let size = decompressed_size(batch, &bytes[body_start..]).max(stored);
        ensure_size("a decompressed batch", size, max_block_bytes, "max-block-bytes")?;
        // A value takes a bit or more, unless it is in a column of nulls, runs or empty structs.
        let lengths = batch.nodes().into_iter().flatten().map(|node| node.length());
        let most = max_empty_values.saturating_add(size.saturating_mul(8));
        ensure!(
            lengths.chain([batch.length()]).all(|length| length as u64 <= most),
            "a batch has too many values that occupy no bytes; to allow more, raise --max-empty-values"
        );
        if let Some(dictionary) = dictionary {
            let kept = self.dictionaries.entry(dictionary.id()).or_default();
            let replaced = if dictionary.isDelta() { 0 } else { std::mem::take(kept) };
            *kept += size;
            self.dictionary_bytes = self.dictionary_bytes - replaced + size;
            let (what, total) = ("the set of dictionaries", self.dictionary_bytes);
            ensure_size(what, total, max_block_bytes, "max-block-bytes")?;
        }
        Ok(body_start)
    }
}

/// The sum of the sizes that the buffers of a compressed batch start with. It is 0 for any other.
fn decompressed_size(batch: arrow_ipc::RecordBatch<'_>, body: &[u8]) -> u64 {
    let buffers = batch.compression().and(batch.buffers()).into_iter().flatten();
    let sizes = buffers.filter(|buffer| buffer.length() > 0).filter_map(|buffer| {
        let size = i64::from_le_bytes(*body.get(buffer.offset() as usize..)?.first_chunk()?);
        // -1 marks a buffer that is stored as it is.
        Some(u64::try_from(size).unwrap_or(buffer.length() as u64))
    });
    sizes.fold(0, u64::saturating_add)
}
