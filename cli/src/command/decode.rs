//! `avro-serde decode`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use avro_serde::container::DatumReader;
use avro_serde::message::{self, Part, SchemaId, SchemaStore};
use avro_serde::schema::TypeKind;
use avro_serde::{ErrorKind, Limits};

use super::delimited::{self, Delimiters, Payload};
use super::files::{self, Kind};
use super::framing::Framing;
use super::hex_input::HexLines;
use super::input::{self, Input};
use super::kcat::{self, Header};
use super::lookahead::Lookahead;
use super::printer::{Printer, Transcoder, View};
use super::settings::Settings;
use super::terminal;
use super::writer_schemas::{WriterOptions, WriterSchemas};

/// How a message of Confluent's or Apicurio's registry starts, if its id is below 65,536.
const REGISTRY_START: &[u8] = &[0; 3];
/// The lengths of their prefixes, with an id of 4 and of 8 bytes.
const REGISTRY_PREFIX_LENGTHS: [usize; 2] = [5, 9];
const SINGLE_OBJECT_MAGIC: &[u8] = b"\xc3\x01";
const MAX_TRANSCODERS: usize = 1024;

#[derive(clap::Args)]
pub struct Decode {
    /// Datums or messages, one directly after another, in files, folders or patterns
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    writers: WriterOptions,
    #[command(flatten)]
    delimiters: Delimiters,
    /// Messages are the lines of `kcat -J`, whose headers may hold their schema ids
    #[arg(long, conflicts_with = "Delimiters")]
    kcat_json: bool,
    /// With --kcat-json, read each record's key in place of its value
    #[arg(long, requires = "kcat_json", conflicts_with = "Delimiters")]
    keys: bool,
    #[command(flatten)]
    view: View,
}

impl Decode {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let writers = self.writers.load(settings)?;
        let paths = files::expand(&self.inputs, Kind::Records)?;
        Printer::run(self.view, settings, |printer| {
            let default = writers.default.as_ref().map(|schema| printer.transcoder(schema));
            let mut decoding = Decoding {
                default: default.transpose()?.map(Rc::new),
                transcoders: HashMap::new(),
                writers,
                limits: settings.limits(),
                part: if self.keys { Part::Key } else { Part::Value },
                is_first_input: true,
                printer,
            };
            let binary =
                |input: Input| input.binary().map(|it| BufReader::with_capacity(64 << 10, it));
            for path in &paths {
                let input = Input::open(path)?.with_progress(decoding.printer.is_shown());
                let name = input.name.clone();
                decoding.is_first_input = true;
                match self.delimiters {
                    Delimiters { hex: true, .. } => decoding.hex_lines(input),
                    Delimiters { base64: true, .. } => decoding.base64_lines(input),
                    Delimiters { lengths: true, .. } => decoding.with_lengths(binary(input)?),
                    _ if self.kcat_json => decoding.kcat_lines(binary(input)?),
                    _ => decoding.bytes(binary(input)?),
                }
                .context(name)?;
                if decoding.printer.is_full() {
                    break;
                }
            }
            Ok(())
        })
    }
}

struct Decoding<'a> {
    writers: WriterSchemas,
    /// For the schema that was given without an id.
    default: Option<Rc<Transcoder>>,
    transcoders: HashMap<SchemaId, Rc<Transcoder>>,
    limits: Limits,
    /// Whose Kafka header holds a message's id.
    part: Part,
    is_first_input: bool,
    printer: &'a mut Printer,
}

impl Decoding<'_> {
    fn hex_lines(&mut self, input: Input) -> Result<()> {
        let max_bytes = self.limits.max_block_bytes;
        let mut lines = HexLines::new(BufReader::new(input::text(input)), max_bytes);
        for number in 1_u64.. {
            let place = || format!("line {number}");
            if self.printer.is_full() {
                break;
            }
            let Some(bytes) = lines.next_line().with_context(place)? else { break };
            self.bytes(bytes.as_slice()).with_context(place)?;
        }
        Ok(())
    }

    fn base64_lines(&mut self, input: Input) -> Result<()> {
        let max_bytes = delimited::max_base64_line(self.limits.max_block_bytes);
        let is_framed = self.writers.framing.and_then(Framing::of_messages).is_some();
        let mut text = BufReader::new(input::text(input));
        for number in 1_u64.. {
            let place = || format!("line {number}");
            if self.printer.is_full() {
                break;
            }
            let Some(line) = delimited::read_line(&mut text, max_bytes).with_context(place)? else {
                break;
            };
            if !line.is_empty() {
                let payload = delimited::from_base64(&line, is_framed).with_context(place)?;
                self.payload(payload, &[]).with_context(place)?;
            }
        }
        Ok(())
    }

    fn with_lengths(&mut self, mut input: impl BufRead) -> Result<()> {
        for number in 1_u64.. {
            let place = || format!("message {number}");
            if self.printer.is_full() {
                break;
            }
            let next = delimited::read_with_length(&mut input, self.limits.max_block_bytes);
            let Some(payload) = next.with_context(place)? else { break };
            self.payload(payload, &[]).with_context(place)?;
        }
        Ok(())
    }

    fn kcat_lines(&mut self, mut input: impl BufRead) -> Result<()> {
        let max_bytes = kcat::max_line(self.limits.max_block_bytes);
        for number in 1_u64.. {
            let place = || format!("line {number}");
            if self.printer.is_full() {
                break;
            }
            let next = delimited::read_raw_line(&mut input, max_bytes);
            let Some(line) = next.with_context(place)? else { break };
            if !line.trim_ascii().is_empty() {
                let (payload, headers) = kcat::parse(&line, self.part).with_context(place)?;
                self.payload(payload, &headers).with_context(place)?;
            }
        }
        Ok(())
    }

    /// Prints exactly one message or datum, or `null` for a tombstone.
    fn payload(&mut self, payload: Payload, headers: &[Header]) -> Result<()> {
        if let Some(bytes) = payload {
            match self.framing(&mut Lookahead::new(bytes.as_slice()))? {
                Some(framing) => self.whole_message(framing, &bytes, headers)?,
                None => {
                    let transcoder = self.default()?;
                    self.whole_datum(&transcoder, &bytes).map_err(|it| self.suggest_framing(it))?;
                }
            }
        } else {
            self.printer.tombstone();
        }
        self.printer.flush()
    }

    /// Prints any number of messages or datums.
    fn bytes(&mut self, source: impl BufRead) -> Result<()> {
        let mut input = Lookahead::new(source);
        match self.framing(&mut input)? {
            Some(framing) => self.messages(framing, input),
            None => self.datums(input).map_err(|error| self.suggest_framing(error)),
        }
    }

    /// The framing of `input`, or `None` for bare datums.
    ///
    /// A prefix that is read as a datum often gives wrong values and no error, so input with no
    /// `--framing` is checked for the known prefixes.
    fn framing(&mut self, input: &mut Lookahead<impl BufRead>) -> Result<Option<message::Framing>> {
        if let Some(stated) = self.writers.framing {
            return Ok(stated.of_messages());
        }
        ensure!(
            !input.has_at(0, input::CONTAINER_MAGIC)?,
            "this is a container file, which `cat` prints"
        );
        let fingerprint = self.default()?.decoder.writer_schema().rabin_fingerprint();
        if input.has_at(0, &[SINGLE_OBJECT_MAGIC, &fingerprint.to_le_bytes()].concat())? {
            return Ok(Some(message::Framing::SingleObject));
        }
        if input.fill(1)?
            && std::mem::take(&mut self.is_first_input)
            && input.has_at(0, REGISTRY_START)?
        {
            for length in REGISTRY_PREFIX_LENGTHS {
                ensure!(
                    !self.is_registry_message(input, length)?,
                    "this starts with a registry's prefix and a whole datum: give its --framing, or --framing bare"
                );
            }
            terminal::report(
                "warning: this starts as a registry's message does, and is read as bare datums; --framing says which it is",
            );
        }
        Ok(None)
    }

    fn suggest_framing(&self, error: anyhow::Error) -> anyhow::Error {
        let kind = error.downcast_ref().map(avro_serde::Error::kind);
        if self.writers.framing.is_some() || matches!(kind, None | Some(ErrorKind::Io)) {
            return error;
        }
        anyhow!("{error:#}; if these are messages, give their --framing")
    }

    fn default(&self) -> Result<Rc<Transcoder>> {
        self.default.clone().context("bare datums need a --schema without an id")
    }

    /// The transcoder for the messages with `id`.
    fn transcoder(&mut self, id: SchemaId) -> Result<Rc<Transcoder>> {
        if let Some(transcoder) = self.transcoders.get(&id) {
            return Ok(transcoder.clone());
        }
        // The registry may take a while.
        self.printer.flush()?;
        let transcoder = Rc::new(self.printer.transcoder(&self.writers.get(id)?)?);
        if self.transcoders.len() == MAX_TRANSCODERS {
            self.transcoders.clear();
        }
        self.transcoders.insert(id, transcoder.clone());
        Ok(transcoder)
    }

    /// Whether `input` has a nonzero id in a prefix of `prefix` bytes, then a datum, and then its
    /// end or another prefix.
    fn is_registry_message(
        &self,
        input: &mut Lookahead<impl BufRead>,
        prefix: usize,
    ) -> Result<bool> {
        let transcoder = self.default()?;
        let writer = transcoder.decoder.writer_schema();
        let Ok(Some(length)) = input.fill_datum(prefix, writer, self.limits) else {
            return Ok(false);
        };
        let (has_id, end) =
            (input.buffered()[..prefix].iter().any(|&byte| byte != 0), prefix + length);
        Ok(has_id && (!input.fill(end + 1)? || input.has_at(end, REGISTRY_START)?))
    }

    /// Prints each datum at once, since a live stream may pause before the next.
    fn datums(&mut self, input: Lookahead<impl BufRead>) -> Result<()> {
        let transcoder = self.default()?;
        let Transcoder { decoder, to_json } = &*transcoder;
        let mut datums = DatumReader::new(input, decoder.writer_schema()).with_limits(self.limits);
        while !self.printer.is_full()
            && self.printer.record(|json| datums.next_seed(decoder, to_json.seed(json)))?.is_some()
        {
            self.printer.flush()?;
        }
        Ok(())
    }

    fn messages(
        &mut self,
        framing: message::Framing,
        mut input: Lookahead<impl BufRead>,
    ) -> Result<()> {
        let mut start = 0_u64;
        while !self.printer.is_full() && input.fill(1)? {
            let length = self
                .message(framing, &mut input)
                .with_context(|| format!("the message at byte {start}"))?;
            input.consume(length);
            start += length as u64;
            if input.buffered().is_empty() {
                self.printer.flush()
            } else {
                self.printer.flush_if_due()
            }?;
        }
        Ok(())
    }

    /// Prints the next message, and returns its length. Earlier records are flushed before it
    /// waits for input.
    fn message(
        &mut self,
        framing: message::Framing,
        input: &mut Lookahead<impl BufRead>,
    ) -> Result<usize> {
        while framing
            .parse(input.buffered())
            .is_err_and(|error| error.kind() == ErrorKind::UnexpectedEnd)
        {
            self.printer.flush()?;
            if !input.fill(input.buffered().len() + 1)? {
                break;
            }
        }
        let message = framing.parse(input.buffered())?;
        let transcoder = self.transcoder(message.id)?;
        let writer = transcoder.decoder.writer_schema();
        let prefix = input.buffered().len() - message.payload.len();
        let lacks_length =
            framing == message::Framing::Confluent && writer.root().kind() == TypeKind::Bytes;
        if message.is_compressed || lacks_length {
            return self.last_message(framing, prefix, input);
        }
        if let Ok(length) = self.print_datum(&transcoder, message.payload) {
            return Ok(prefix + length);
        }
        // The datum is incomplete or invalid. In the second case, decoding it again gives a better
        // error than the search for its end, because that error names the field.
        self.printer.flush()?;
        match input.fill_datum(prefix, writer, self.limits) {
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit) => {
                Err(error.into())
            }
            _ => Ok(prefix
                + self
                    .print_datum(&transcoder, &input.buffered()[prefix..])
                    .context("in its datum")?),
        }
    }

    /// Prints the datum that `bytes` start with, and returns its length.
    fn print_datum(&mut self, transcoder: &Transcoder, bytes: &[u8]) -> avro_serde::Result<usize> {
        let bytes = &bytes[..bytes.len().min(self.limits.max_block_bytes)];
        let Transcoder { decoder, to_json } = transcoder;
        let taken =
            self.printer.record(|json| decoder.take_seed(to_json.seed(json), bytes).map(Some))?;
        Ok(taken.map_or(0, |((), rest)| bytes.len() - rest.len()))
    }

    /// Prints a message whose payload is compressed or lacks its length, and so runs to the end of
    /// the input.
    fn last_message(
        &mut self,
        framing: message::Framing,
        prefix: usize,
        input: &mut Lookahead<impl BufRead>,
    ) -> Result<usize> {
        self.printer.flush()?;
        let max = self.limits.max_block_bytes;
        ensure!(
            !input.fill(max.saturating_add(prefix + 1))?,
            "its payload is over {max} bytes long; to allow more, raise --max-block-bytes"
        );
        self.whole_message(framing, input.buffered(), &[]).map(|()| input.buffered().len())
    }

    /// Prints `bytes`, which must be exactly one message.
    fn whole_message(
        &mut self,
        framing: message::Framing,
        bytes: &[u8],
        headers: &[Header],
    ) -> Result<()> {
        let headers = headers.iter().map(|(name, value)| (name, value.as_ref()));
        let message = framing.parse_with_nullable_headers(bytes, self.part, headers)?;
        let store = SchemaStore::new();
        let transcoder = self.transcoder(message.id)?;
        store.insert(message.id, transcoder.decoder.writer_schema())?;
        let mut reader = message::Reader::new(framing, &store).with_limits(self.limits);
        let (_, datum) = reader.datum(message)?;
        self.whole_datum(&transcoder, datum).context("in its datum")
    }

    fn whole_datum(&mut self, transcoder: &Transcoder, datum: &[u8]) -> Result<()> {
        let Transcoder { decoder, to_json } = transcoder;
        self.printer.record(|json| decoder.decode_seed(to_json.seed(json), datum).map(Some))?;
        Ok(())
    }
}
