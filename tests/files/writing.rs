use std::io::{self, Cursor, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use avro_serde::container::{Codec, Reader, Writer, WriterBuilder};
use avro_serde::{AvroSchema, Encoder, ErrorKind, Value};
use pretty_assertions::assert_eq;
use serde::Serialize;

use crate::common::{record, schema};
use crate::support::*;

#[test]
fn a_file_has_exactly_these_bytes() {
    let options = WriterBuilder::new(&schema(r#""int""#)).block_size(2).sync_marker(MARKER);
    let mut out = options.build(Vec::new()).unwrap();
    (1..=3).for_each(|number| out.append(&number).unwrap());
    (0..2).for_each(|_| out.flush().unwrap());
    assert_eq!(out.position(), out.get_ref().len() as u64);
    assert_eq!(out.finish().unwrap(), handmade(r#""int""#, "null", &[(2, &[2, 4]), (1, &[6])]));
}

#[test]
fn each_file_has_its_own_marker_and_the_whole_schema() {
    let json = r#"{"type":"long","logicalType":"unheard-of","unit":"mm"}"#;
    let header = || {
        let bytes = Writer::new(Vec::new(), &schema(json)).unwrap().finish().unwrap();
        Reader::from_slice(&bytes).unwrap().header().clone()
    };
    assert_ne!(header().sync_marker(), header().sync_marker());
    assert_eq!(header().metadata()["avro.schema"], json.as_bytes());
}

#[test]
fn reserved_metadata_is_refused() {
    let error = small_blocks(Codec::Null).metadata("avro.codec", "xz").build(Vec::new());
    assert_eq!(error.unwrap_err().kind(), ErrorKind::InvalidValue);
}

#[test]
fn a_record_that_fails_halfway_leaves_no_trace() {
    #[derive(AvroSchema, Serialize)]
    struct Partial {
        id: i64,
        #[avro(with = String)]
        #[serde(serialize_with = "refuse")]
        note: bool,
    }
    fn refuse<S: serde::Serializer>(panics: &bool, _: S) -> Result<S::Ok, S::Error> {
        assert!(!panics, "on purpose");
        Err(serde::ser::Error::custom("no"))
    }
    let mut out = small_blocks(Codec::Null).build(Vec::new()).unwrap();
    for row in rows(0..9) {
        assert!(out.append(&Partial { id: 1, note: false }).is_err());
        assert!(out.append_datum(&[2, 4, b'a']).is_err());
        assert!(out.append_datum(&[2, 0, 0]).is_err());
        out.append(&row).unwrap();
    }
    assert!(catch_unwind(AssertUnwindSafe(|| out.append(&Partial { id: 1, note: true }))).is_err());
    assert_eq!(out.finish().unwrap(), write(small_blocks(Codec::Null), &rows(0..9)));
}

#[test]
fn values_datums_and_plain_serde_types_can_be_appended() {
    let mut out = Writer::new(Vec::new(), row_schema()).unwrap();
    out.append(&avro_serde::from_slice::<Value>(b"\x00\x0cnote 0", row_schema()).unwrap()).unwrap();
    out.append_datum(b"\x02\x0cnote 1").unwrap();
    let encoder = Encoder::new(&schema(&row_schema().to_string()));
    out.append_with(&encoder, &serde_json::json!({"note": "note 4", "id": 2})).unwrap();
    let foreign = out.append_with(&Encoder::new(&schema(r#""int""#)), &1);
    assert_eq!(foreign.unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(read::<Row>(&out.finish().unwrap()).unwrap(), rows(0..3));
}

#[test]
fn short_and_interrupted_writes_are_completed() {
    let mut out = small_blocks(Codec::Null).build(Trickle::new(Vec::new())).unwrap();
    rows(0..20).iter().for_each(|row| out.append(row).unwrap());
    assert_eq!(out.finish().unwrap().inner, write(small_blocks(Codec::Null), &rows(0..20)));
}

#[test]
fn dropping_a_writer_flushes_it() {
    let mut bytes = Vec::new();
    Writer::new(&mut bytes, row_schema()).unwrap().append(&rows(0..1)[0]).unwrap();
    assert_eq!(read::<Row>(&bytes).unwrap(), rows(0..1));
}

/// Fails once, when it holds `room` bytes, and would then work again.
struct FailsOnce {
    bytes: Vec<u8>,
    room: usize,
    panics: bool,
}

impl FailsOnce {
    fn check(&mut self) -> io::Result<()> {
        if self.bytes.len() < self.room {
            return Ok(());
        }
        self.room = usize::MAX;
        assert!(!self.panics, "on purpose");
        Err(io::ErrorKind::StorageFull.into())
    }
}

impl Write for FailsOnce {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.check()?;
        self.bytes.write(&bytes[..bytes.len().min(self.room - self.bytes.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.check()
    }
}

#[test]
fn a_sink_that_fails_at_any_byte_is_reported_by_every_later_call() {
    for codec in codecs().take(3) {
        let whole = write(small_blocks(codec), &rows(0..14));
        for room in 0..=whole.len() {
            let mut sink = FailsOnce { bytes: Vec::new(), room, panics: false };
            let outcomes: Vec<_> = match small_blocks(codec).build(&mut sink) {
                Err(error) => vec![Err(error)],
                Ok(mut out) => {
                    let appends: Vec<_> = rows(0..14).iter().map(|row| out.append(row)).collect();
                    appends.into_iter().chain([out.flush(), out.finish().map(drop)]).collect()
                }
            };
            assert!(outcomes.last().unwrap().is_err());
            for outcome in outcomes.into_iter().skip_while(Result::is_ok) {
                let error = outcome.unwrap_err();
                assert_eq!(error.io_error().unwrap().kind(), io::ErrorKind::StorageFull);
                assert_eq!(error.offset(), Some(room as u64));
            }
            assert_eq!(sink.bytes, whole[..room]);
        }
    }
}

#[test]
fn a_sink_that_takes_nothing_is_an_error() {
    let error = Writer::new(&mut [0; 9][..], row_schema()).unwrap_err();
    assert_eq!(error.io_error().unwrap().kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_sink_that_panicked_is_not_written_again() {
    let mut sink = FailsOnce { bytes: Vec::new(), room: 170, panics: true };
    let mut out = small_blocks(Codec::Null).build(&mut sink).unwrap();
    let all = rows(0..20);
    assert!(
        catch_unwind(AssertUnwindSafe(|| all.iter().try_for_each(|row| out.append(row)))).is_err()
    );
    assert_eq!(out.finish().err().map(|error| error.kind()), Some(ErrorKind::Io));
    assert_eq!(sink.bytes.len(), 170);
}

#[test]
fn blocks_end_before_they_hold_more_empty_values_than_a_reader_allows() {
    let nulls = schema(r#"{"type": "array", "items": "null"}"#);
    let mut out = Writer::new(Vec::new(), &nulls).unwrap();
    (0..5).for_each(|_| out.append_datum(&[long(400_000), vec![0]].concat()).unwrap());
    let bytes = out.finish().unwrap();
    assert_eq!(blocks(&bytes).iter().map(|(_, count)| *count).collect::<Vec<_>>(), [2, 2, 1]);

    let mut out = Writer::new(Vec::new(), &schema(r#""null""#)).unwrap();
    (0..=1 << 20).for_each(|_| out.append(&()).unwrap());
    assert_eq!(read::<()>(&out.finish().unwrap()).unwrap().len(), (1 << 20) + 1);
}

#[test]
fn appending_keeps_the_codec_marker_and_metadata_of_the_file() {
    for codec in codecs() {
        let mut file = Cursor::new(write(small_blocks(codec).metadata("a", "b"), &rows(0..7)));
        let mut out = WriterBuilder::new(row_schema()).append_to(&mut file).unwrap();
        rows(7..9).iter().for_each(|row| out.append(row).unwrap());
        out.finish().unwrap();
        assert_eq!(read::<Row>(file.get_ref()).unwrap(), rows(0..9));
    }
}

#[test]
fn appending_refuses_a_damaged_tail_and_another_schema() {
    let time = |unit| {
        record(
            "R",
            &format!(
                r#"{{"name": "at", "type": {{"type": "long", "logicalType": "timestamp-{unit}"}}}}"#
            ),
        )
    };
    let whole = handmade(&time("millis").to_string(), "null", &[(1, &[2])]);
    let refusal = |bytes: &[u8], unit| {
        let mut file = Cursor::new(bytes.to_vec());
        let error = WriterBuilder::new(&time(unit)).append_to(&mut file).err();
        assert_eq!(file.get_ref(), bytes);
        error.map(|error| error.kind())
    };
    assert_eq!(refusal(&whole, "millis"), None);
    assert_eq!(refusal(&whole, "micros"), Some(ErrorKind::Mismatch));
    assert_eq!(refusal(&whole[..whole.len() - 1], "millis"), Some(ErrorKind::InvalidData));
    assert_eq!(refusal(&whole[..9], "millis"), Some(ErrorKind::UnexpectedEnd));
}

#[test]
fn blocks_are_copied_in_order_between_any_codecs() {
    for (from, to) in codecs().flat_map(|from| codecs().map(move |to| (from, to))) {
        let (all, source) = (rows(0..14), write(small_blocks(from), &rows(1..13)));
        let mut file = Reader::new(&source[..]).unwrap();
        let mut out = WriterBuilder::new(row_schema()).codec(to).build(Vec::new()).unwrap();
        out.append(&all[0]).unwrap();
        while let Some(block) = file.next_raw_block().unwrap() {
            out.append_block(&block).unwrap();
        }
        out.append(&all[13]).unwrap();
        assert_eq!(read::<Row>(&out.finish().unwrap()).unwrap(), all, "{from} to {to}");
    }
}

#[test]
fn a_copied_block_is_not_decoded_but_its_schema_is_checked() {
    let source = handmade(r#""boolean""#, "null", &[(1, &[7])]);
    let mut file = Reader::from_slice(&source).unwrap();
    let block = file.next_raw_block().unwrap().unwrap();
    let mut out =
        WriterBuilder::new(&schema(r#""boolean""#)).sync_marker(MARKER).build(Vec::new()).unwrap();
    out.append_block(&block).unwrap();
    assert_eq!(out.finish().unwrap(), source);
    let mut other = Writer::new(Vec::new(), row_schema()).unwrap();
    assert_eq!(other.append_block(&block).unwrap_err().kind(), ErrorKind::Mismatch);
}
