//! Files and standard input, with a progress bar once reading has taken a while.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use avro_serde::container::Reader;
use avro_serde::{ErrorKind, Limits};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use same_file::Handle;

pub const CONTAINER_MAGIC: &[u8] = b"Obj\x01";
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

pub struct Input {
    /// Its name in error messages.
    pub name: String,
    /// Hidden until it is needed. It is cleared when the last clone is dropped.
    pub progress: ProgressBar,
    source: Box<dyn Read>,
    /// A second handle of the source, with the same position, if that is a regular file.
    file: Option<File>,
    is_terminal: bool,
    may_show_progress: bool,
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        static HAS_TAKEN_STDIN: AtomicBool = AtomicBool::new(false);
        ensure_not_stdout(path)?;
        if path == Path::new("-") {
            let was_taken = HAS_TAKEN_STDIN.swap(true, Ordering::Relaxed);
            ensure!(!was_taken, "standard input can be read only once: name a file for the other");
            let is_terminal = io::stdin().is_terminal();
            return Ok(Self::new("standard input".to_owned(), Box::new(io::stdin()), is_terminal));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| name.clone())?;
        let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let handle = length.map(|_| file.try_clone()).transpose().with_context(|| name.clone())?;
        let input = Self { file: handle, ..Self::new(name, Box::new(file), false) };
        if let Some(length) = length {
            input.progress.set_length(length);
        }
        Ok(input)
    }

    fn new(name: String, source: Box<dyn Read>, is_terminal: bool) -> Self {
        Self {
            name,
            progress: ProgressBar::hidden(),
            source,
            file: None,
            is_terminal,
            may_show_progress: false,
        }
    }

    /// Allows a progress bar, unless it would garble typed input or data shown on the terminal.
    pub fn with_progress(self, is_output_shown: bool) -> Self {
        Self { may_show_progress: !is_output_shown && !self.is_terminal, ..self }
    }

    /// Fails if the input is a terminal, where binary data cannot be typed.
    pub fn binary(self) -> Result<Self> {
        ensure!(!self.is_terminal, "standard input is a terminal: name a file, or pipe one in");
        Ok(self)
    }

    /// The same input, able to seek and at its start. A pipe is first copied to a temporary file,
    /// after the bytes that have been `read` from it.
    pub fn seekable(mut self, read: &[u8]) -> Result<Self> {
        if self.file.is_none() {
            let mut copy = tempfile::tempfile().context("cannot create a temporary file")?;
            let length = io::copy(&mut read.chain(&mut self), &mut copy)
                .context("cannot be copied to a temporary file")?;
            self.progress.set_length(length);
            (self.source, self.file) = (Box::new(copy.try_clone()?), Some(copy));
        }
        self.rewind()?;
        Ok(self)
    }

    /// Another reader of the same regular file, at its start. The two share their position.
    pub fn reopen(&self) -> Result<Self> {
        let mut file = self.file()?.try_clone()?;
        file.rewind()?;
        let input = Self::new(self.name.clone(), Box::new(file.try_clone()?), false);
        input.progress.set_length(file.metadata()?.len());
        Ok(Self { file: Some(file), ..input })
    }

    /// Fails unless the input is a regular file.
    pub fn file(&self) -> io::Result<&File> {
        self.file.as_ref().ok_or_else(|| io::Error::other("this needs a file, and not a pipe"))
    }

    /// Reads the header of a container file.
    pub fn container(self, limits: Limits) -> Result<Reader<Self>> {
        let name = self.name.clone();
        ensure!(
            self.progress.length() != Some(0),
            "{name}: the file is empty: a folder or a quoted pattern would pass over it"
        );
        Reader::with_limits(self.binary()?, limits).context(name)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if self.may_show_progress && self.progress.elapsed() > PROGRESS_DELAY {
            self.may_show_progress = false;
            let template = match self.progress.length() {
                Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
                None => "{spinner} {bytes}, {bytes_per_sec}",
            };
            self.progress
                .set_style(ProgressStyle::with_template(template).map_err(io::Error::other)?);
            // This target draws nothing unless standard error is a terminal.
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.progress.inc(count as u64);
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(target).inspect(|&position| self.progress.set_position(position))
    }
}

/// Whether `error` is a fault of the file's bytes, which no option or second try would get past.
pub fn is_damage(error: &avro_serde::Error) -> bool {
    !matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit | ErrorKind::Unsupported)
}

/// Fails if standard output is redirected to the file at `path`, as on a second run of
/// `concat *.avro > all.avro`. The command would read its own output until the disk is full.
pub fn ensure_not_stdout(path: &Path) -> Result<()> {
    // A terminal or a socket may well be both input and output.
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
    let Some(stdout) = Handle::stdout().ok().filter(is_file) else { return Ok(()) };
    let (name, input) = if path == Path::new("-") {
        ("standard input".to_owned(), Handle::stdin())
    } else if fs::metadata(path).is_ok_and(|it| it.is_file()) {
        (path.display().to_string(), Handle::from_path(path))
    } else {
        return Ok(());
    };
    ensure!(
        !input.is_ok_and(|input| input == stdout),
        "{name}: this input is also the output: redirect to another file"
    );
    Ok(())
}

/// The UTF-8 of `source`, whose byte-order mark may say that it is UTF-16. Other bytes pass as they
/// are, so that a wrong encoding is an error and not a replacement character.
pub fn text(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}
