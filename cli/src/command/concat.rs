//! `avro-serde concat`.

use std::io::Cursor;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Codec, Header, Reader, Writer, WriterBuilder};
use avro_serde::{Decoder, Limits, Schema, Value};

use super::files::{self, Kind};
use super::input::Input;
use super::output::{Destination, Output};
use super::settings::Settings;

#[derive(clap::Args)]
pub struct Concat {
    /// Container files. The result has the schema, codec and metadata of the first
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Resolve all records to this schema, so that files of different schemas can be joined
    #[arg(long, value_name = "SCHEMA")]
    reader_schema: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

impl Concat {
    /// Returns the finished output, for the caller to commit.
    pub fn run(mut self, settings: &Settings) -> Result<Output> {
        self.files =
            files::expand_for_output(&self.files, Kind::Containers, &self.destination.output)?;
        let open = |path: &Path| -> Result<_> {
            let input = Input::open(path)?.with_progress(false);
            Ok((input.name.clone(), input.container(settings.limits())?))
        };
        let reader = self.reader_schema.as_deref().map(|path| settings.schema(path)).transpose()?;
        let mut files = self.files.iter().map(|path| open(path));
        let (name, first) = files.next().context("no file is named")??;
        let (header, limits) = (first.header().clone(), settings.limits());
        let options =
            |schema: &Schema| self.destination.options(schema, header.user_metadata(), limits);
        let schema = reader.as_ref().unwrap_or(header.schema());
        let mut joined = self.destination.create(options(schema), header.codec())?;
        for opened in [Ok((name, first))].into_iter().chain(files) {
            let (name, file) = opened?;
            ensure_same_calendar(file.header(), options(file.schema()), limits)
                .and_then(|()| self.append(file, &mut joined, limits))
                .context(name)?;
        }
        Ok(joined.finish()?)
    }

    fn append(
        &self,
        mut file: Reader<Input>,
        joined: &mut Writer<Output>,
        limits: Limits,
    ) -> Result<()> {
        if !file.schema().same_data_as(joined.schema()) {
            ensure!(
                self.reader_schema.is_some(),
                "its schema differs from the first file's in names, types, logical types or field \
                 ids: give --reader-schema to resolve them to one"
            );
            let decoder = Decoder::new(file.schema(), joined.schema())?.with_limits(limits);
            while let Some(value) = file.next_seed(&decoder, PhantomData::<Value>)? {
                joined.append(&value)?;
            }
        } else if self.destination.level.is_some() {
            // A block of the same codec would be copied at whatever level it has.
            while let Some(datum) = file.next_datum()? {
                joined.append_datum(datum)?;
            }
        } else {
            while let Some(block) = file.next_raw_block()? {
                joined.append_block(&block)?;
            }
        }
        Ok(())
    }
}

/// Fails if the metadata of `file` gives it another calendar than that of `output`. A writer cannot
/// check this for single records, so this asks `append_to` about an empty copy of the file.
fn ensure_same_calendar(file: &Header, output: WriterBuilder, limits: Limits) -> Result<()> {
    let copy = WriterBuilder::from_header(file).codec(Codec::Null).with_limits(limits);
    output.append_to(Cursor::new(copy.build(Vec::new())?.finish()?))?;
    Ok(())
}
