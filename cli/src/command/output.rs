//! Where output goes: standard output, or a file that is replaced only on success.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Codec, Writer, WriterBuilder};
use avro_serde::{Limits, Schema};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::formats::InputFormat;
use super::replacement::Replacement;

/// The start of a block of one record, whose one byte never comes.
const CUT_BLOCK: [u8; 2] = [2, 2];

#[derive(clap::Args)]
pub struct Destination {
    /// The file to write. It is replaced only on success
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// How to compress the blocks
    #[arg(long, value_parser = codecs())]
    pub codec: Option<Codec>,
    /// The codec's level of compression
    #[arg(long, allow_negative_numbers = true)]
    pub level: Option<i32>,
    /// An entry for the file's header
    #[arg(long, value_name = "KEY=VALUE", value_parser = entry)]
    metadata: Vec<(String, String)>,
}

fn codecs() -> impl TypedValueParser<Value = Codec> {
    let value = |codec: &Codec| {
        PossibleValue::new(codec.name()).aliases((*codec == Codec::Zstandard).then_some("zstd"))
    };
    PossibleValuesParser::new(Codec::ALL.iter().map(value)).try_map(|name| name.parse())
}

pub fn entry(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').context("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Destination {
    /// Options for a file of `schema`, with the `inherited` metadata and then that of `--metadata`.
    pub fn options<'m>(
        &'m self,
        schema: &Schema,
        inherited: impl IntoIterator<Item = (&'m str, &'m [u8])>,
        limits: Limits,
    ) -> WriterBuilder {
        let stated = self.metadata.iter().map(|(key, value)| (key.as_str(), value.as_bytes()));
        let builder = WriterBuilder::new(schema).with_limits(limits);
        inherited
            .into_iter()
            .chain(stated)
            .fold(builder, |builder, (key, value)| builder.metadata(key, value))
    }

    /// Whether an option is given that only a container file has.
    pub fn has_container_options(&self) -> bool {
        self.codec.is_some() || self.level.is_some() || !self.metadata.is_empty()
    }

    /// Starts the file. `--codec` overrides `codec`.
    pub fn create(&self, options: WriterBuilder, codec: Codec) -> Result<Writer<Output>> {
        ensure!(
            InputFormat::of_extension(&self.output).is_none(),
            "{}: this command writes Avro: name the output *.avro, and convert that with `cat`",
            self.output.display()
        );
        let codec = self.codec.unwrap_or(codec);
        let mut builder = options.codec(codec);
        if let Some(level) = self.level {
            builder = builder.level(level);
        }
        if codec != Codec::Null {
            builder = builder.parallel();
        }
        Ok(builder.build(Output::create(&self.output)?.binary("Avro")?)?)
    }
}

/// Returns the `finished` container file, unless the `outcome` of filling it is an error. The file then
/// ends with a cut block: one that stops between two blocks looks complete, and a pipe cannot be taken back.
pub fn end_file(mut finished: avro_serde::Result<Output>, outcome: Result<()>) -> Result<Output> {
    if let (Err(_), Ok(output)) = (&outcome, &mut finished) {
        _ = output.write_all(&CUT_BLOCK).and(output.flush());
    }
    outcome?;
    Ok(finished?)
}

pub struct Output {
    /// Its name in error messages.
    name: String,
    sink: Box<dyn Write + Send>,
    is_stdout: bool,
    pub is_terminal: bool,
    replacement: Option<Replacement>,
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            let output = Self::direct("standard output".to_owned(), io::stdout());
            return Ok(Self { is_stdout: true, ..output });
        }
        let name = path.display().to_string();
        match fs::metadata(path) {
            // A device or a pipe must not be replaced by a file.
            Ok(metadata) if !metadata.is_file() => {
                let file = File::options().write(true).open(path).with_context(|| name.clone())?;
                Ok(Self::direct(name, file))
            }
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause).context(name),
            existing => {
                let replacement =
                    Replacement::new(path, existing.ok()).with_context(|| name.clone())?;
                let sink = Box::new(replacement.file()?);
                let replacement = Some(replacement);
                Ok(Self { name, sink, is_stdout: false, is_terminal: false, replacement })
            }
        }
    }

    fn direct(name: String, sink: impl Write + IsTerminal + Send + 'static) -> Self {
        let is_terminal = sink.is_terminal();
        Self { name, sink: Box::new(sink), is_stdout: false, is_terminal, replacement: None }
    }

    /// Fails if the output is a terminal, which data in the binary `format` would garble.
    pub fn binary(self, format: &str) -> Result<Self> {
        ensure!(
            !self.is_terminal,
            "{} is a terminal, and {format} is binary: use -o FILE, or a pipe",
            self.name
        );
        Ok(self)
    }

    fn failure(&self, cause: io::Error) -> io::Error {
        // Only standard output may close early without an error, as it does under `head`.
        let kind = if self.is_stdout { cause.kind() } else { io::ErrorKind::Other };
        io::Error::new(kind, format!("cannot write {}: {cause}", self.name))
    }

    /// Replaces the target file, if there is one.
    pub fn commit(self) -> Result<()> {
        self.replacement.map_or(Ok(()), Replacement::commit).context(self.name)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|cause| self.failure(cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|cause| self.failure(cause))
    }
}
