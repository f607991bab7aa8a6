//! Where a container file goes: standard output, or a file that is replaced only on success.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::Schema;
use avro_serde::container::{Codec, Writer, WriterBuilder};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tempfile::TempPath;

#[derive(clap::Args)]
pub struct Destination {
    /// The file to write. It is replaced only on success
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// How to compress the blocks
    #[arg(long, value_parser = codecs())]
    codec: Option<Codec>,
    /// The codec's level of compression
    #[arg(long, allow_negative_numbers = true)]
    pub level: Option<i32>,
    /// An entry for the file's header
    #[arg(long, value_name = "KEY=VALUE", value_parser = entry)]
    metadata: Vec<(String, String)>,
}

fn codecs() -> impl TypedValueParser<Value = Codec> {
    PossibleValuesParser::new(Codec::ALL.iter().map(|codec| codec.name()))
        .try_map(|name| name.parse())
}

fn entry(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').context("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Destination {
    /// Starts the file. `codec` and `metadata` hold unless the options say otherwise.
    pub fn create<'m>(
        &'m self,
        schema: &Schema,
        codec: Codec,
        metadata: impl IntoIterator<Item = (&'m str, &'m [u8])>,
    ) -> Result<Writer<Output>> {
        let codec = self.codec.unwrap_or(codec);
        let mut builder = WriterBuilder::new(schema).codec(codec);
        if let Some(level) = self.level {
            builder = builder.level(level);
        }
        if codec != Codec::Null {
            builder = builder.parallel();
        }
        let stated = self.metadata.iter().map(|(key, value)| (key.as_str(), value.as_bytes()));
        for (key, value) in metadata.into_iter().chain(stated) {
            builder = builder.metadata(key, value);
        }
        Ok(builder.build(Output::create(&self.output)?)?)
    }
}

pub struct Output {
    /// What messages call it.
    name: String,
    sink: Box<dyn Write>,
    replacement: Option<Replacement>,
}

/// A file beside its target. It is removed unless it takes the target's place.
struct Replacement {
    file: File,
    path: TempPath,
    target: PathBuf,
}

impl Output {
    /// `-` is standard output.
    fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::direct("standard output".to_owned(), io::stdout());
        }
        let name = path.display().to_string();
        match fs::metadata(path) {
            // A device or a pipe must not be replaced by a file.
            Ok(metadata) if !metadata.is_file() => {
                let file = File::options().write(true).open(path).with_context(|| name.clone())?;
                Self::direct(name, file)
            }
            existing => {
                let replacement =
                    Replacement::new(path, existing.ok()).with_context(|| name.clone())?;
                let sink = Box::new(replacement.file.try_clone()?);
                Ok(Self { name, sink, replacement: Some(replacement) })
            }
        }
    }

    fn direct(name: String, sink: impl Write + IsTerminal + 'static) -> Result<Self> {
        ensure!(
            !sink.is_terminal(),
            "{name} is a terminal, and Avro is binary: use -o FILE, or a pipe"
        );
        Ok(Self { name, sink: Box::new(sink), replacement: None })
    }

    fn failure(&self, cause: io::Error) -> io::Error {
        io::Error::new(cause.kind(), format!("cannot write {}: {cause}", self.name))
    }

    /// Puts the file in its place, once it is safely on the disk.
    pub fn commit(self) -> Result<()> {
        let Some(Replacement { file, path, target }) = self.replacement else { return Ok(()) };
        file.sync_all().and_then(|()| Ok(path.persist(target)?)).context(self.name)
    }
}

impl Replacement {
    fn new(path: &Path, existing: Option<fs::Metadata>) -> io::Result<Self> {
        // A link stays a link to the new contents.
        let target =
            if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let permissions = existing.map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        // `create_new` gives the permissions of any new file, where `tempfile` gives private ones.
        let (file, path) = tempfile::Builder::new()
            .prefix(".avro-serde-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?
            .into_parts();
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file, path, target })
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
