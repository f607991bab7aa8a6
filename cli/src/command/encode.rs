//! `avro-serde encode`.

use std::io::{self, BufReader, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use avro_serde::Schema;
use avro_serde::json;
use avro_serde::message::{self, Writer};
use avro_serde::schema::TypeKind;
use avro_serde_registry::IdLocation;

use super::delimited::{self, Delimiters};
use super::files::{self, Kind};
use super::formats::{self, Formats, Parsing};
use super::framing::{self, Framing};
use super::input::{self, Input};
use super::settings::Settings;
use super::terminal;

#[derive(clap::Args)]
pub struct Encode {
    /// JSON, with one record on each line, in files, folders or patterns
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// The schema to write
    #[arg(short, long, required_unless_present = "subject")]
    schema: Option<PathBuf>,
    /// Look the schema's id up under this subject; with no --schema, write its latest version
    #[arg(long, conflicts_with = "id")]
    subject: Option<String>,
    /// The id or GUID to write, if no registry gives it
    #[arg(long)]
    id: Option<String>,
    /// What comes before each datum [default: confluent if there is an id, and otherwise bare]
    #[arg(long, value_enum)]
    framing: Option<Framing>,
    /// How the records are written. Otherwise, the format that they fit
    #[arg(short, long, value_parser = formats::json_formats())]
    format: Option<json::Format>,
    #[command(flatten)]
    delimiters: Delimiters,
}

struct Encoding<'a> {
    formats: Formats,
    /// `None` for bare datums.
    writer: Option<Writer>,
    /// Whether `null` is a value of the schema, and so not a tombstone.
    is_nullable: bool,
    delimiters: &'a Delimiters,
    /// The messages that wait to be written.
    out: Vec<u8>,
}

impl Encode {
    pub fn run(self, settings: &Settings) -> Result<()> {
        ensure!(
            self.delimiters.is_text() || !io::stdout().is_terminal(),
            "standard output is a terminal, and Avro is binary: use --hex, --base64, or a pipe"
        );
        let ((schema, writer), limits) = (self.writer(settings)?, settings.limits());
        let root = schema.root();
        let mut encoding = Encoding {
            formats: Formats::new(&schema, self.format, Parsing::strict(limits)),
            writer: writer.map(|writer| writer.with_limits(limits)),
            is_nullable: root.branches().chain([root]).any(|ty| ty.kind() == TypeKind::Null),
            delimiters: &self.delimiters,
            out: Vec::new(),
        };
        let outcome = files::expand(&self.inputs, Kind::Records)?.iter().try_for_each(|path| {
            let input = Input::open(path)?.with_progress(io::stdout().is_terminal());
            let name = input.name.clone();
            encoding.lines(input, limits.max_block_bytes).context(name)
        });
        outcome.and(encoding.flush())
    }

    /// The schema, and the writer of its messages unless they are bare datums.
    fn writer(&self, settings: &Settings) -> Result<(Schema, Option<Writer>)> {
        let (options, limits) = (&settings.registry, settings.limits());
        let registered = match (&self.schema, &self.subject) {
            (Some(argument), None) => options.schema(argument, limits)?,
            (Some(argument), Some(subject)) => {
                Some(options.client(limits)?.look_up(subject, &settings.schema(argument)?)?)
            }
            (None, subject) => {
                Some(options.client(limits)?.latest(subject.as_deref().unwrap_or_default())?)
            }
        };
        // Making this writer also checks the schema's rules, whatever the framing will be.
        let registry_writer = match registered {
            Some(found) => Some(options.client(limits)?.writer_for(&found, IdLocation::Prefix)?),
            None => None,
        };
        let schema = match &registry_writer {
            Some(writer) => writer.schema().clone(),
            None => settings.schema(self.schema.as_deref().context("give --schema")?)?,
        };
        let has_id = self.id.is_some() || registry_writer.is_some();
        let framing = self.framing.or(has_id.then_some(Framing::Confluent));
        let writer = match (framing.and_then(Framing::of_messages), &self.id) {
            (None, None) => None,
            (None, Some(_)) => bail!("bare datums have no --id"),
            (Some(framing), Some(id)) => {
                Some(Writer::new(framing, framing::parse_id(id, framing)?, &schema)?)
            }
            (Some(message::Framing::SingleObject), None) => Some(Writer::single_object(&schema)),
            (Some(message::Framing::Confluent), None) if has_id => registry_writer,
            (Some(_), None) => bail!("this framing needs the schema's id: give --id"),
        };
        let lacks_length =
            schema.root().kind() == TypeKind::Bytes && matches!(framing, Some(Framing::Confluent));
        ensure!(
            !lacks_length || self.delimiters.is_text() || self.delimiters.lengths,
            "Confluent's messages of `bytes` do not show their ends: give --lengths, --base64 or --hex"
        );
        Ok((schema, writer))
    }
}

impl Encoding<'_> {
    fn lines(&mut self, input: Input, max_bytes: usize) -> Result<()> {
        let mut text = BufReader::with_capacity(64 << 10, input::text(input));
        for number in 1_u64.. {
            // The next line may be long in coming, on a live stream.
            if !text.buffer().contains(&b'\n') {
                self.flush()?;
            }
            let line = delimited::read_line(&mut text, max_bytes);
            let Some(line) = line.with_context(|| format!("line {number}"))? else { break };
            self.line(&line, number)?;
        }
        self.formats.require_decision()
    }

    fn line(&mut self, line: &str, number: u64) -> Result<()> {
        let place = || format!("line {number}");
        match line.trim_start() {
            "" => return Ok(()),
            "null" if !self.is_nullable && (self.writer.is_some() || self.delimiters.lengths) => {
                self.formats.require_decision()?;
                return self.delimiters.write(None, &mut self.out).with_context(place);
            }
            _ => {}
        }
        let column = |offset| line.get(..offset).unwrap_or(line).chars().count() + 1;
        let locate = |offset| format!("{}, column {}", place(), column(offset));
        let rest = self.formats.take(line, true, locate)?.unwrap_or_default();
        ensure!(rest.trim().is_empty(), "{}: text follows the record", place());
        let mut payloads = Vec::new();
        self.formats.drain(|datum| {
            let frame = |writer: &Writer| writer.encode_datum(datum);
            self.writer.as_ref().map_or(Ok(datum.to_vec()), frame).map(|it| payloads.push(it))
        })?;
        let mut write = |payload: &Vec<u8>| self.delimiters.write(Some(payload), &mut self.out);
        payloads.iter().try_for_each(&mut write).with_context(place)
    }

    fn flush(&mut self) -> Result<()> {
        terminal::print_bytes(&std::mem::take(&mut self.out))
    }
}
