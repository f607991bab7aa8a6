//! Container files with each codec, framed messages, and streams of datums.

use std::io::{self, Cursor, Read};

use avro_serde::container::{self, Codec, DatumReader, Slice, WriterBuilder};
use avro_serde::message::{self, Apicurio, Framing, SchemaId, SchemaStore};
use avro_serde::schema::LogicalType;
use avro_serde::{ErrorKind, Result, Schema, Value, from_slice};
use pretty_assertions::assert_eq;

use super::{Outcome, small_limits};
use crate::generate::{Datum, Model, Source, exact};
use crate::naive;

/// What is written reads back, however it arrives. Damage gives the same outcome every way.
pub fn framing(input: &[u8]) -> Outcome {
    let mut source = Source::new(input);
    let (kind, choices) = (source.below(4), source.bytes(32));
    let schema = Model::generate(&mut source).schema();
    let count = 1 + source.below(5);
    let datums: Vec<_> =
        (0..count).map_while(|_| Datum::generate(schema.root(), &mut source)).collect();
    let case = Case {
        expected: datums
            .iter()
            .map(|datum| Ok(shown(naive::to_value(datum, schema.root()))))
            .collect(),
        datums: datums.iter().map(|datum| datum.encode_freely(&mut source)).collect(),
        schema,
    };
    let source = &mut Source::new(&choices);
    match kind {
        0 | 1 => case.file(source),
        2 => case.messages(source),
        _ => case.stream(source),
    }
    if datums.is_empty() { Outcome::Abandoned } else { Outcome::Accepted }
}

/// Each value as it prints, or the kind of its error.
type Reads = Vec<Result<String, ErrorKind>>;

struct Case {
    schema: Schema,
    datums: Vec<Vec<u8>>,
    expected: Reads,
}

fn shown(value: Value) -> String {
    format!("{value:?}")
}

fn drain(values: impl Iterator<Item = Result<Value>>) -> Reads {
    const MORE_THAN_THE_LIMITS_ALLOW: usize = 100_000;
    let reads: Reads = (values.take(MORE_THAN_THE_LIMITS_ALLOW))
        .map(|value| value.map(shown).map_err(|error| error.kind()))
        .collect();
    assert!(reads.len() < MORE_THAN_THE_LIMITS_ALLOW);
    reads
}

fn read_file(input: impl container::Source, salvages: bool) -> Reads {
    match container::Reader::with_limits(input, small_limits()) {
        Ok(file) if salvages => drain(file.salvage().values()),
        Ok(mut file) => drain(file.values()),
        Err(error) => vec![Err(error.kind())],
    }
}

/// The records of an intact file, less the blocks with a malformed `big-decimal`, which the
/// generator sometimes makes.
fn salvageable(file: &[u8]) -> Reads {
    let (mut file, mut reads) = (container::Reader::from_slice(file).unwrap(), Reads::new());
    while let Some(block) = file.next_block().unwrap() {
        let values: Vec<Value> = block.records().map(Result::unwrap).collect();
        if !values.iter().any(has_malformed_decimal) {
            reads.extend(values.into_iter().map(|value| Ok(shown(value))));
        }
    }
    reads
}

fn has_malformed_decimal(value: &Value) -> bool {
    match value {
        Value::Annotated(LogicalType::BigDecimal, content) => {
            type DigitsAndScale = (Vec<u8>, i32);
            from_slice::<DigitsAndScale>(content, Schema::of::<DigitsAndScale>().unwrap()).is_err()
        }
        Value::Array(items) => items.iter().any(has_malformed_decimal),
        Value::Map(entries) => entries.iter().any(|(_, value)| has_malformed_decimal(value)),
        Value::Record(record) => record.values().iter().any(has_malformed_decimal),
        Value::Union(branch) => has_malformed_decimal(&branch.value),
        _ => false,
    }
}

/// Gives at most so many bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

impl Case {
    fn file(&self, source: &mut Source<'_>) {
        let codecs: Vec<_> =
            Codec::ALL.iter().copied().filter(|codec| codec.is_available()).collect();
        let codec = source.pick(&codecs);
        let mut options =
            WriterBuilder::new(&self.schema).codec(codec).sync_marker(*b"sixteen  bytes!!");
        if !matches!(codec, Codec::Null | Codec::Snappy) {
            options = options.level(1);
        }
        let mut writer =
            options.block_size(source.pick(&[1, 40, 4_000])).build(Vec::new()).unwrap();
        self.datums.iter().for_each(|datum| writer.append_datum(datum).unwrap());
        let file = exact(writer.finish().unwrap());
        let context = format_args!("{codec} {}\n{file:02x?}", self.schema);

        let step = source.pick(&[1, 7, 500]);
        assert_eq!(read_file(Slice(&file), false), self.expected, "{context}");
        assert_eq!(read_file(Trickle(&file, step), false), self.expected, "{context}");
        assert_eq!(read_file(Trickle(&file, step), true), salvageable(&file), "{context}");
        let mut reader = container::Reader::from_slice(&file).unwrap();
        let (header, body) = file.split_at(reader.header().size() as usize);
        for datum in &self.datums {
            assert_eq!(reader.next_datum().unwrap(), Some(&datum[..]), "{context}");
        }

        let cut = header.len() - 20 + source.below(body.len() + 21);
        let halves = [0..cut as u64, cut as u64..u64::MAX].map(|range| {
            drain(
                container::Reader::new(Cursor::new(&file)).unwrap().split(range).unwrap().values(),
            )
        });
        assert_eq!(halves.concat(), self.expected, "split at {cut} of {context}");

        let mut short = read_file(Trickle(&file[..cut], step), false);
        assert_eq!(
            read_file(Slice(&exact(&file[..cut])), false),
            short,
            "cut at {cut} of {context}"
        );
        let ends_well = cut >= header.len() && file[..cut].ends_with(&header[header.len() - 16..]);
        assert!(
            ends_well || short.pop().is_some_and(|last| last.is_err()),
            "cut at {cut} of {context}"
        );
        assert!(self.expected.starts_with(&short), "cut at {cut} of {context}");

        let (mut parts, is_in_body) = ([header.to_vec(), body.to_vec()], !source.one_in(4));
        source.damage(&mut parts[usize::from(is_in_body)]);
        let damaged = exact(parts.concat());
        for salvages in [false, true] {
            let reads = read_file(Slice(&damaged), salvages);
            assert_eq!(read_file(Trickle(&damaged, step), salvages), reads, "{damaged:02x?}");
            // These always have a checksum.
            if is_in_body && matches!(codec, Codec::Snappy | Codec::Bzip2) {
                assert!(reads.iter().all(|read| read.is_err() || self.expected.contains(read)));
            }
        }
    }

    fn messages(&self, source: &mut Source<'_>) {
        let (framing, id) = source.pick(&[
            (Framing::SingleObject, SchemaId::Fingerprint(self.schema.rabin_fingerprint())),
            (Framing::Confluent, SchemaId::Confluent(7)),
            (Framing::Confluent, SchemaId::Guid([7; 16])),
            (Framing::Apicurio(Apicurio::GlobalId8), SchemaId::GlobalId(7)),
            (Framing::Apicurio(Apicurio::ContentId4), SchemaId::ContentId(7)),
            (Framing::Glue, SchemaId::Guid([7; 16])),
        ]);
        let store = SchemaStore::new();
        store.insert(id, &self.schema).unwrap();
        let mut reader = message::Reader::new(framing, &store).with_limits(small_limits());
        let mut writer = message::Writer::new(framing, id, &self.schema).unwrap();
        if framing == Framing::Glue && Codec::Deflate.is_available() && source.one_in(2) {
            writer = writer.with_compression().unwrap();
        }
        for (datum, expected) in self.datums.iter().zip(&self.expected) {
            let mut bytes = exact(writer.encode_datum(datum).unwrap());
            assert_eq!(&Ok(shown(reader.decode(&bytes).unwrap())), expected);
            source.damage(&mut bytes);
            if let Ok(value) = reader.decode(&bytes) {
                let message = framing.parse(&bytes).unwrap();
                let (schema, datum) = reader.datum(message).unwrap();
                assert_eq!(
                    (message.id, shown(value)),
                    (id, shown(from_slice(datum, schema).unwrap()))
                );
            }
        }
    }

    fn stream(&self, source: &mut Source<'_>) {
        // Datums of no bytes cannot be counted in a stream.
        if self.datums.iter().any(Vec::is_empty) {
            return;
        }
        let read = |bytes: &[u8], step| {
            drain(
                DatumReader::new(Trickle(bytes, step), &self.schema)
                    .with_limits(small_limits())
                    .records(),
            )
        };
        let (mut bytes, step) = (self.datums.concat(), source.pick(&[1, 7]));
        assert_eq!(read(&bytes, step), self.expected);
        source.damage(&mut bytes);
        assert_eq!(read(&bytes, step), read(&bytes, usize::MAX), "{bytes:02x?}\n{}", self.schema);
    }
}
