//! `avro-serde concat`.

use std::io::Cursor;
use std::marker::PhantomData;

use anyhow::{Context, Result, ensure};
use avro_serde::container::{Codec, Header, Reader, Writer, WriterBuilder};
use avro_serde::{Decoder, Limits, Schema, Value};

use super::input::Input;
use super::output::{Destination, Output, end_file};
use super::selection::{Selection, Sources};
use super::settings::Settings;

#[derive(clap::Args)]
#[command(after_help = "The result has the schema, codec and metadata of the first file.")]
pub struct Concat {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    destination: Destination,
}

impl Concat {
    /// Returns the finished output, for the caller to commit.
    pub fn run(self, settings: &Settings) -> Result<Output> {
        let paths = self.sources.paths(&self.destination.output, settings)?;
        let reader = self.selection.reader_schema(settings)?;
        let mut files = paths.iter().map(|path| {
            let (file, source) = self.sources.open(path, false, settings)?;
            let schema = self.selection.project(reader.as_ref().unwrap_or(file.schema()));
            anyhow::Ok((schema.with_context(|| source.name.clone())?, file, source))
        });
        let (schema, first, source) = files.next().context("expected a file")??;
        let (header, limits) = (first.header().clone(), settings.limits());
        let options =
            |schema: &Schema| self.destination.options(schema, header.user_metadata(), limits);
        let output = match self.destination.codec {
            Some(_) => options(&schema).merge_small_blocks(),
            None => options(&schema),
        };
        let mut joined = self.destination.create(output, header.codec())?;
        let mut remaining = self.selection.limit;
        let mut files = [Ok((schema, first, source))].into_iter().chain(files);
        let mut append_all = || loop {
            let Some((schema, mut file, source)) = files.next().transpose()? else { return Ok(()) };
            let outcome = ensure_same_calendar(file.header(), options(file.schema()), limits)
                .and_then(|()| {
                    ensure!(
                        reader.is_some() || schema.same_data_as(joined.schema()),
                        "its schema differs from the first file's in names, types, logical types \
                         or field ids: give --reader-schema to resolve them to one"
                    );
                    self.append(&mut file, &mut joined, &mut remaining)
                });
            source.finish(file.losses());
            outcome.context(source.name)?;
            if remaining == Some(0) {
                return Ok(());
            }
        };
        let outcome = append_all();
        end_file(joined.finish(), outcome)
    }

    /// Adds the records of `file`, and takes them from what is `remaining` of the limit.
    fn append(
        &self,
        file: &mut Reader<Input>,
        joined: &mut Writer<Output>,
        remaining: &mut Option<u64>,
    ) -> Result<()> {
        let is_same = file.schema().same_data_as(joined.schema());
        // A block of the same codec would be copied at whatever level it has.
        if is_same && remaining.is_none() && self.destination.level.is_none() {
            while let Some(block) = file.next_raw_block()? {
                joined.append_block(&block)?;
            }
            return Ok(());
        }
        let decoder =
            (!is_same).then(|| Decoder::new(file.schema(), joined.schema())).transpose()?;
        while *remaining != Some(0) {
            let appended = match &decoder {
                Some(decoder) => {
                    file.next_seed(decoder, PhantomData::<Value>)?.map(|it| joined.append(&it))
                }
                None => file.next_datum()?.map(|datum| joined.append_datum(datum)),
            };
            let Some(()) = appended.transpose()? else { break };
            *remaining = remaining.map(|count| count - 1);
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
