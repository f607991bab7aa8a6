//! Finds and decompresses the blocks of a file. It does no I/O, so the blocking and the async
//! reader share it.

use std::io::SeekFrom;
use std::ops::Range;
use std::sync::OnceLock;

use super::block::{Block, Progress, RawBlock};
use super::checkpoint::{self, BlockPosition, Checkpoint};
use super::frame::{Frame, Scanner, Step, WHOLE_FILE};
use super::header::Header;
use crate::codec::Decompressor;
use crate::error::{Error, ErrorKind, Result, error};
use crate::limits::Limits;
use crate::stream::{Buffer, Window};

/// The state of a file reader, apart from its source.
pub(super) struct FileDecoder {
    pub(super) header: Header,
    pub(super) limits: Limits,
    pub(super) scanner: Scanner,
    pub(super) progress: Progress,
    decompressor: Decompressor,
    /// The caller was given the current block as a whole, so the next request for a block skips
    /// whatever is unread in it.
    returned_whole_block: bool,
    header_hash: OnceLock<u64>,
    /// The last block with records that was entered. A checkpoint refers to it.
    last_block: Option<LastBlock>,
    /// The checkpoint that was resumed from, until the next block is entered.
    resumed: Option<Checkpoint>,
    /// Whether the caller has had control since the buffer's unfinished block was read.
    has_stale_bytes: bool,
}

struct LastBlock {
    frame: Frame,
    /// Computed on demand, and at the latest before the buffer drops the block.
    hash: OnceLock<u64>,
}

impl LastBlock {
    fn hash(&self, window: Window<'_>) -> u64 {
        let Frame { count, stored, .. } = &self.frame;
        *self.hash.get_or_init(|| checkpoint::block_hash(*count, window.get(stored)))
    }
}

/// What a caller wants of the next block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Want {
    Record,
    Block,
    RawBlock,
}

impl FileDecoder {
    pub(super) fn new(header: Header, limits: Limits) -> Self {
        Self {
            scanner: Scanner::new(&header),
            header,
            limits,
            progress: Progress::default(),
            decompressor: Decompressor::default(),
            returned_whole_block: false,
            header_hash: OnceLock::new(),
            last_block: None,
            resumed: None,
            has_stale_bytes: true,
        }
    }

    /// Moves to the start of a split. A resumed reader stays where it is, in its own split.
    pub(super) fn split(&mut self, range: Range<u64>) -> Result<()> {
        if let Some(checkpoint) = &self.resumed {
            return require_split(checkpoint, &range).map_err(|error| self.progress.fail(error));
        }
        self.scanner.split(range, &self.header);
        (self.progress, self.last_block) = (Progress::default(), None);
        Ok(())
    }

    fn header_hash(&self) -> u64 {
        *self.header_hash.get_or_init(|| checkpoint::header_hash(&self.header))
    }

    pub(super) fn checkpoint(&self, window: Window<'_>) -> Checkpoint {
        let position = |last: &LastBlock| {
            let (Frame { offset, count, .. }, hash) = (&last.frame, last.hash(window));
            match self.progress.frame.offset == *offset {
                true => self.progress.position(hash),
                false => BlockPosition { offset: *offset, hash, read: *count, is_finished: true },
            }
        };
        self.resumed.clone().unwrap_or_else(|| Checkpoint {
            header_hash: self.header_hash(),
            split: self.scanner.split.clone(),
            block: self.last_block.as_ref().map(position),
        })
    }

    /// Moves the scanner to `checkpoint`. The caller must then seek there, and call
    /// [`Self::verify_resumed`].
    pub(super) fn resume(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if checkpoint.header_hash != self.header_hash() {
            return Err(other_file("its header or sync marker differs"));
        }
        if self.scanner.split != WHOLE_FILE {
            require_split(checkpoint, &self.scanner.split)?;
        }
        self.resumed = None;
        self.split(checkpoint.split.clone())?;
        if let Some(block) = checkpoint.block {
            if block.offset < self.header.size() {
                return Err(other_file("its header is longer"));
            }
            self.scanner.move_to(block.offset);
        }
        self.resumed = Some(checkpoint.clone());
        Ok(())
    }

    /// Checks that the file has the checkpoint's block. Returns `false` if it needs more bytes.
    pub(super) fn verify_resumed(&mut self, window: Window<'_>) -> Result<bool> {
        let Some(block) = self.resumed.as_ref().and_then(|it| it.block) else { return Ok(true) };
        let is_same = |frame: &Frame| {
            block.read <= frame.count
                && block.hash == checkpoint::block_hash(frame.count, window.get(&frame.stored))
        };
        match self.scanner.frame(window, self.header.sync_marker(), &self.limits) {
            Ok(Step::NeedsMore) => return Ok(false),
            Ok(Step::Found(frame)) if is_same(&frame) => {}
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            _ => return Err(other_file("the block that was read last is gone").after(block.offset)),
        }
        if !block.is_finished {
            self.scanner.move_to(block.offset);
        }
        Ok(true)
    }

    /// The position in a block that was partly read before the checkpoint, until it is entered.
    fn partly_read(&self) -> Option<BlockPosition> {
        self.resumed.as_ref()?.block.filter(|block| !block.is_finished)
    }

    /// Lets the partly read block of a checkpoint be taken whole. The caller must skip what was read.
    #[cfg(feature = "rayon")]
    pub(super) fn take_partly_read(&mut self) -> Option<BlockPosition> {
        self.partly_read().inspect(|_| self.resumed = None)
    }

    /// Call this before `buffer` is filled. Returns the seek that a followed file needs first.
    ///
    /// A writer that recovers from a crash replaces the unfinished block. So that block is read again
    /// from its start, and old bytes are never joined to new ones.
    pub(super) fn prepare_to_fill(&mut self, buffer: &mut Buffer) -> Option<SeekFrom> {
        if let Some(last) = self.last_block.as_ref().filter(|_| buffer.may_drop_bytes()) {
            last.hash(buffer.window());
        }
        (self.scanner.follows && std::mem::take(&mut self.has_stale_bytes))
            .then(|| buffer.unread(self.scanner.position))
    }

    /// Call this after [`Step::End`], so that the next call looks at a followed file again.
    pub(super) fn prepare_to_wait(&self, buffer: &mut Buffer) {
        if self.scanner.follows {
            buffer.forget_end();
        }
    }

    /// Whether the current block has what is wanted, so that there is no need to advance.
    #[inline]
    pub(super) fn has_ready(&self, want: Want) -> bool {
        want == Want::Record && self.progress.left > 0
    }

    /// Moves on to a block that has what is wanted. After damage, every call returns that error.
    pub(super) fn advance(&mut self, window: Window<'_>, want: Want) -> Result<Step<()>> {
        if self.returned_whole_block && want != Want::Record {
            self.progress.skip_rest();
        }
        self.progress.check()?;
        if want == Want::RawBlock && (self.progress.left > 0 || self.partly_read().is_some()) {
            return Err(error!(
                Unsupported,
                "the current block is partly read, so it cannot be taken whole"
            ));
        }
        let step = match self.progress.left {
            0 => self.next_block(window, want).map_err(|error| self.progress.fail(error))?,
            _ => Step::Found(()),
        };
        self.has_stale_bytes |= !matches!(step, Step::NeedsMore);
        self.returned_whole_block = want != Want::Record;
        Ok(step)
    }

    fn next_block(&mut self, window: Window<'_>, want: Want) -> Result<Step<()>> {
        loop {
            let frame = match self.scanner.next(window, self.header.sync_marker(), &self.limits)? {
                Step::Found(frame) => frame,
                Step::NeedsMore => return Ok(Step::NeedsMore),
                Step::End => return Ok(Step::End),
            };
            match self.load_block(window, &frame, want) {
                Ok(()) if frame.count > 0 => {
                    self.resumed = None;
                    self.last_block = Some(LastBlock { frame, hash: OnceLock::new() });
                    return Ok(Step::Found(()));
                }
                Ok(()) => {}
                Err(cause) => {
                    self.progress = Progress::default();
                    self.scanner.record_loss(frame.range(), cause)?;
                }
            }
        }
    }

    fn load_block(&mut self, window: Window<'_>, frame: &Frame, want: Want) -> Result<()> {
        let raw =
            RawBlock::new(&self.header, &self.limits, frame.clone(), window.get(&frame.stored));
        // A block that declares no records may be skipped only if it really has none.
        let validates = self.scanner.salvages || frame.count == 0;
        if validates {
            raw.open(&mut self.decompressor, &mut self.progress)?.validate()?;
        }
        if want == Want::RawBlock || frame.count == 0 {
            self.progress.frame = raw.frame;
        } else if validates {
            let content = self.decompressor.content(self.header.codec(), raw.stored);
            Block::new(&self.header, raw.frame, content, &self.limits, &mut self.progress)?;
        } else {
            raw.open(&mut self.decompressor, &mut self.progress)?;
        }
        if let Some(block) = self.partly_read().filter(|block| block.offset == frame.offset) {
            self.block(window).skip(block.read)?;
            self.progress.check()?;
            if self.progress.left == 0 {
                return Err(other_file("its block has no unread record").after(block.offset));
            }
        }
        Ok(())
    }

    /// The current block, once a record or a block has been found.
    #[inline]
    pub(super) fn block<'a>(&'a mut self, window: Window<'a>) -> Block<'a> {
        let stored = window.get(&self.progress.frame.stored);
        let content = self.decompressor.content(self.header.codec(), stored);
        Block { header: &self.header, content, progress: &mut self.progress }
    }

    /// The current block, once a raw block has been found.
    pub(super) fn raw_block<'a>(&'a self, window: Window<'a>) -> RawBlock<'a> {
        let frame = self.progress.frame.clone();
        let stored = window.get(&frame.stored);
        let raw = RawBlock::new(&self.header, &self.limits, frame, stored);
        if self.scanner.salvages {
            _ = raw.verified.set(());
        }
        raw
    }
}

fn other_file(why: &str) -> Error {
    error!(Mismatch, "the checkpoint is of another file, or the file was rewritten or cut: {why}")
}

fn require_split(checkpoint: &Checkpoint, split: &Range<u64>) -> Result<()> {
    match &checkpoint.split {
        own if own == split => Ok(()),
        &WHOLE_FILE => {
            Err(error!(Mismatch, "the checkpoint is of the whole file, and not of {split:?}"))
        }
        own => {
            Err(error!(Mismatch, "the checkpoint is of the split {own:?}, and not of {split:?}"))
        }
    }
}
