//! `avro-serde decode`.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use avro_serde::container::DatumReader;
use avro_serde::message::{self, Apicurio, SchemaId, SchemaStore};
use avro_serde::{ErrorKind, Schema};

use super::input::{self, Input};
use super::printer::{Printer, Transcoder, View};
use super::settings::Settings;
use super::terminal;

const SINGLE_OBJECT_MAGIC: &[u8] = b"\xc3\x01";

#[derive(clap::Args)]
pub struct Decode {
    /// Datums or messages, one directly after another
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The schema that wrote them
    #[arg(short, long)]
    schema: PathBuf,
    /// What comes before each datum [default: nothing, or the schema's single-object header]
    #[arg(long, value_enum)]
    framing: Option<Framing>,
    /// The input is text: whole messages in hex on each line
    #[arg(long)]
    hex: bool,
    #[command(flatten)]
    view: View,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Framing {
    /// Nothing
    Bare,
    /// `c3 01` and the schema's fingerprint
    SingleObject,
    /// `00` and a 4-byte id, or `01` and a GUID
    Confluent,
    /// `00` and an 8-byte id, as Apicurio 2 writes by default
    Apicurio2,
    /// `00` and a 4-byte id, as Apicurio 3 writes by default
    Apicurio3,
    /// `03`, a byte for the compression, and a UUID
    Glue,
}

impl Framing {
    fn of_messages(self) -> Option<message::Framing> {
        match self {
            Self::Bare => None,
            Self::SingleObject => Some(message::Framing::SingleObject),
            Self::Confluent => Some(message::Framing::Confluent),
            Self::Apicurio2 => Some(message::Framing::Apicurio(Apicurio::GlobalId8)),
            Self::Apicurio3 => Some(message::Framing::Apicurio(Apicurio::ContentId4)),
            Self::Glue => Some(message::Framing::Glue),
        }
    }
}

impl Decode {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let writer = settings.schema(&self.schema)?;
        Printer::run(self.view, settings, |printer| {
            let input = Input::open(&self.input)?.with_progress(printer.is_shown());
            let name = input.name.clone();
            let mut decoding = Decoding {
                transcoder: printer.transcoder(&writer)?,
                single_object_header: [
                    SINGLE_OBJECT_MAGIC,
                    &writer.rabin_fingerprint().to_le_bytes(),
                ]
                .concat(),
                writer,
                settings,
                framing: self.framing,
                is_first_input: true,
                store: SchemaStore::new(),
                printer,
            };
            if self.hex { decoding.hex_lines(input) } else { decoding.bytes(input.binary()?) }
                .context(name)
        })
    }
}

struct Decoding<'a> {
    writer: Schema,
    transcoder: Transcoder,
    settings: &'a Settings,
    framing: Option<Framing>,
    single_object_header: Vec<u8>,
    is_first_input: bool,
    /// Has `writer` under each id that was seen.
    store: SchemaStore,
    printer: &'a mut Printer,
}

impl Decoding<'_> {
    fn hex_lines(&mut self, input: Input) -> Result<()> {
        for (line, number) in BufReader::new(input::text(input)).lines().zip(1_u64..) {
            let mut decode_line = |line: std::io::Result<String>| {
                let line = line?;
                let words = line.split(|c: char| c.is_whitespace() || matches!(c, ',' | ':'));
                let digits: String =
                    words.map(|word| word.strip_prefix("0x").unwrap_or(word)).collect();
                self.bytes(hex::decode(digits).context("this is not hex")?.as_slice())
            };
            decode_line(line).with_context(|| format!("line {number}"))?;
            if self.printer.is_full() {
                break;
            }
        }
        Ok(())
    }

    fn bytes(&mut self, source: impl Read) -> Result<()> {
        match self.framing.map(Framing::of_messages) {
            Some(Some(framing)) => self.messages(framing, source),
            Some(None) => self.datums(source),
            None => self.unstated(source),
        }
    }

    /// A header that is read as a datum often gives wrong values and no error. A registry's prefix
    /// can only be suspected, but a fingerprint and a container's magic are proof enough.
    fn unstated(&mut self, source: impl Read) -> Result<()> {
        let mut source = BufReader::new(source);
        let first = source.fill_buf()?;
        if !first.is_empty()
            && std::mem::take(&mut self.is_first_input)
            && first.starts_with(&[0; 3])
        {
            terminal::report(
                "warning: this starts as a registry's message does, and is read as bare datums; --framing says which it is",
            );
        }
        let headers = [&self.single_object_header, input::CONTAINER_MAGIC];
        // One byte at a time, so that a datum which has arrived waits for no other.
        let mut start = Vec::new();
        while headers.iter().any(|header| header.len() > start.len() && header.starts_with(&start))
            && source.by_ref().take(1).read_to_end(&mut start)? > 0
        {}
        ensure!(start != input::CONTAINER_MAGIC, "this is a container file, which `cat` prints");
        let whole = start.as_slice().chain(source);
        if start == self.single_object_header {
            return self.messages(message::Framing::SingleObject, whole);
        }
        self.datums(whole).map_err(|error| {
            match error.downcast_ref().map(avro_serde::Error::kind) {
                None | Some(ErrorKind::Io) => error,
                _ => anyhow!("{error:#}; if these are messages, give their --framing"),
            }
        })
    }

    /// Each is printed as it comes, since the next may be long in coming.
    fn datums(&mut self, source: impl Read) -> Result<()> {
        let mut datums = DatumReader::new(source, &self.writer).with_limits(self.settings.limits());
        let Transcoder { decoder, to_json } = &self.transcoder;
        while !self.printer.is_full()
            && self.printer.record(|json| datums.next_seed(decoder, to_json.seed(json)))?.is_some()
        {
            self.printer.flush()?;
        }
        Ok(())
    }

    /// All are read first: a payload that is compressed, or lacks its length, runs to the end.
    fn messages(&mut self, framing: message::Framing, mut source: impl Read) -> Result<()> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        let mut reader =
            message::Reader::new(framing, &self.store).with_limits(self.settings.limits());
        let mut rest = bytes.as_slice();
        while !rest.is_empty() && !self.printer.is_full() {
            let start = bytes.len() - rest.len();
            let left = self.message(framing, &mut reader, rest);
            rest = &rest
                [rest.len() - left.with_context(|| format!("the message at byte {start}"))?..];
            self.printer.flush_if_due()?;
        }
        self.printer.flush()
    }

    /// Prints the first message of `bytes`, and gives how many bytes follow it.
    fn message(
        &mut self,
        framing: message::Framing,
        reader: &mut message::Reader,
        bytes: &[u8],
    ) -> Result<usize> {
        let message = framing.parse(bytes)?;
        self.learn(message.id)?;
        let (_, datum) = reader.datum(message)?;
        let Transcoder { decoder, to_json } = &self.transcoder;
        let left = self.printer.record(|json| match message.is_compressed {
            true => decoder.decode_seed(to_json.seed(json), datum).map(|()| Some(0)),
            false => {
                decoder.take_seed(to_json.seed(json), datum).map(|((), rest)| Some(rest.len()))
            }
        });
        Ok(left.context("in its datum")?.unwrap_or(0))
    }

    /// Takes `id` to mean the writer's schema. Only a fingerprint can show that it does not.
    fn learn(&mut self, id: SchemaId) -> Result<()> {
        if self.store.get(id).is_some() {
            return Ok(());
        }
        let own = self.writer.rabin_fingerprint();
        if let SchemaId::Fingerprint(found) = id {
            ensure!(
                found == own,
                "it has another schema: its fingerprint is {found:016x}, not {own:016x}"
            );
        } else if !self.store.is_empty() {
            terminal::report(format_args!(
                "warning: {id} is new, and is read with the same --schema"
            ));
        }
        Ok(self.store.insert(id, &self.writer)?)
    }
}
