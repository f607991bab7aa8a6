use avro_serde::message::{Apicurio, Framing, Part, Reader, SchemaId, SchemaStore, Writer};
use avro_serde::{Encoder, ErrorKind, Limits, Schema};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};
use crate::support::*;

const GUID: SchemaId = SchemaId::Guid(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff_u128.to_be_bytes());
const GUID_HEX: &str = "00112233445566778899aabbccddeeff";

fn int() -> Schema {
    schema(r#""int""#)
}

fn reader(framing: Framing, id: SchemaId, schema: &Schema) -> Reader {
    let store = SchemaStore::new();
    store.insert(id, schema).unwrap();
    Reader::new(framing, &store)
}

/// Each framing, with an id and its prefix.
fn framings() -> Vec<(Framing, SchemaId, Vec<u8>)> {
    let apicurio = Framing::Apicurio;
    vec![
        (
            Framing::SingleObject,
            SchemaId::Fingerprint(int().rabin_fingerprint()),
            bytes("c3 01 8f 5c 39 3f 1a d5 75 72"),
        ),
        (Framing::Confluent, SchemaId::Confluent(258), bytes("00 00000102")),
        (Framing::Confluent, GUID, bytes(&format!("01 {GUID_HEX}"))),
        (apicurio(Apicurio::GlobalId8), SchemaId::GlobalId(258), bytes("00 0000000000000102")),
        (apicurio(Apicurio::GlobalId4), SchemaId::GlobalId(258), bytes("00 00000102")),
        (apicurio(Apicurio::ContentId8), SchemaId::ContentId(258), bytes("00 0000000000000102")),
        (apicurio(Apicurio::ContentId4), SchemaId::ContentId(258), bytes("00 00000102")),
        (Framing::Glue, GUID, bytes(&format!("03 00 {GUID_HEX}"))),
    ]
}

#[test]
fn every_message_of_every_framing_has_its_prefix() {
    for (framing, id, prefix) in framings() {
        let (writer, mut reader) =
            (Writer::new(framing, id, &int()).unwrap(), reader(framing, id, &int()));
        for number in [1_u8, 2] {
            let message = writer.encode(&number).unwrap();
            assert_eq!(message, [&prefix[..], &[number * 2]].concat());
            assert_eq!(writer.encode_with(&Encoder::new(&int()), &number).unwrap(), message);
            assert_eq!(writer.encode_datum(&[number * 2]).unwrap(), message);
            assert_eq!(reader.decode::<f64>(&message).unwrap(), f64::from(number));
        }
    }
}

#[test]
fn messages_are_read_from_a_source_that_gives_one_byte_a_call() {
    for (framing, id, prefix) in framings() {
        let log = [&prefix[..], &[2], &prefix, &[4], &prefix[..1]].concat();
        let store = SchemaStore::new();
        let mut stream = Reader::new(framing, &store).stream(Trickle::new(&log[..]));
        assert_eq!(stream.next_record::<i32>().unwrap_err().unknown_schema(), Some(id));
        store.insert(id, &int()).unwrap();
        assert_eq!(stream.next_record().unwrap(), Some(1));
        assert_eq!(stream.next_record().unwrap(), Some(2));
        let cut = stream.next_record::<i32>().unwrap_err();
        assert_eq!((cut.kind(), cut.offset()), (ErrorKind::UnexpectedEnd, Some(log.len() as u64)));
    }
}

#[test]
fn a_message_that_is_cut_foreign_or_too_long_is_refused_with_its_offset() {
    for (framing, id, prefix) in framings() {
        let mut reader = reader(framing, id, &int());
        let mut refusal = |message: &[u8]| {
            let error = reader.decode::<i32>(message).unwrap_err();
            (error.kind(), error.offset().unwrap() as usize)
        };
        for length in 0..=prefix.len() {
            assert_eq!(refusal(&prefix[..length]), (ErrorKind::UnexpectedEnd, length));
        }
        assert_eq!(refusal(br#"{"this is": "JSON and not Avro"}"#), (ErrorKind::InvalidData, 0));
        assert_eq!(
            refusal(&[&prefix[..], &[2, 2]].concat()),
            (ErrorKind::TrailingBytes, prefix.len() + 1)
        );
    }
}

#[test]
fn a_writer_refuses_what_its_framing_cannot_carry() {
    let new = |framing, id| Writer::new(framing, id, &int());
    assert!(new(Framing::Confluent, SchemaId::GlobalId(1)).is_err());
    assert!(new(Framing::SingleObject, SchemaId::Fingerprint(1)).is_err());
    assert!(new(Framing::Apicurio(Apicurio::ContentId4), SchemaId::GlobalId(1)).is_err());
    assert!(new(Framing::Apicurio(Apicurio::ContentId4), SchemaId::ContentId(1 << 32)).is_err());
    assert!(new(Framing::Glue, GUID).unwrap().with_id_in_header(Part::Key).is_err());
    assert!(new(Framing::Confluent, GUID).unwrap().with_compression().is_err());
}

#[test]
fn a_value_that_fails_leaves_no_prefix_behind() {
    let mut buffer = vec![9];
    assert!(Writer::single_object(&int()).extend_vec(&mut buffer, &i64::MAX).is_err());
    assert_eq!(buffer, [9]);
}

#[test]
fn ids_travel_in_headers() {
    let (global, content) =
        (Framing::Apicurio(Apicurio::GlobalId8), Framing::Apicurio(Apicurio::ContentId4));
    let guid = format!("01 {GUID_HEX}");
    for (framing, id, part, name, value) in [
        (Framing::Confluent, GUID, Part::Value, "__value_schema_id", &*guid),
        (Framing::Confluent, SchemaId::Confluent(7), Part::Key, "__key_schema_id", "00 00000007"),
        (global, SchemaId::GlobalId(7), Part::Value, "apicurio.value.globalId", "0000000000000007"),
        (content, SchemaId::ContentId(7), Part::Key, "apicurio.key.contentId", "0000000000000007"),
    ] {
        let writer = Writer::new(framing, id, &int()).unwrap().with_id_in_header(part).unwrap();
        assert_eq!(writer.header(), Some((name, &bytes(value)[..])));
        assert_eq!(writer.encode(&1).unwrap(), [2]);
        let headers = [(name, vec![0xff]), (name, bytes(value)), ("trace", vec![1])];
        let message = framing.parse_with_headers(&[2], part, headers).unwrap();
        assert_eq!(reader(framing, id, &int()).decode_parsed::<i32>(message).unwrap(), 1);
        let broken = framing.parse_with_headers(&[2], part, [(name, [0xff])]);
        assert_eq!(broken.unwrap_err().kind(), ErrorKind::InvalidData);
    }
}

#[test]
fn without_its_header_a_message_is_read_by_its_prefix() {
    let headers = [("__key_schema_id", [1; 17])];
    let message = Framing::Confluent.parse_with_headers(&[0, 0, 0, 0, 7, 2], Part::Value, headers);
    assert_eq!(message.unwrap().id, SchemaId::Confluent(7));
}

#[test]
fn confluent_bytes_have_no_length() {
    let (id, raw) = (SchemaId::Confluent(1), schema(r#""bytes""#));
    for content in [vec![], vec![7; 200]] {
        let message = Writer::new(Framing::Confluent, id, &raw).unwrap().encode(&content).unwrap();
        assert_eq!(message, [&[0, 0, 0, 0, 1], &content[..]].concat());
        assert_eq!(
            reader(Framing::Confluent, id, &raw).decode::<&[u8]>(&message).unwrap(),
            content
        );
    }
    assert_eq!(Writer::single_object(&raw).encode(&vec![7_u8]).unwrap()[10..], [2, 7]);
}

#[cfg(feature = "deflate")]
#[test]
fn glue_compresses_only_the_datum() {
    let text = schema(r#""string""#);
    let mut reader = reader(Framing::Glue, GUID, &text);
    // The zlib stream is from Python's `zlib.compress(b"\x04hi")`.
    let theirs = bytes(&format!("03 05 {GUID_HEX} 78 9c 63 c9 c8 04 00 01 48 00 d6"));
    assert_eq!(reader.decode::<String>(&theirs).unwrap(), "hi");
    assert_eq!(
        reader.decode::<&str>(&theirs).unwrap_err().message(),
        "the data has string \"hi\", the Rust type needs a borrowed string; read it as `String`; the message is compressed, \
         so it cannot be borrowed: use `Cow` or an owned type, 3 bytes into the decompressed data"
    );
    assert!((0..theirs.len()).all(|length| reader.decode::<String>(&theirs[..length]).is_err()));

    let writer = Writer::new(Framing::Glue, GUID, &text).unwrap().with_compression().unwrap();
    let ours = writer.encode(&"a".repeat(5000)).unwrap();
    assert!(ours.starts_with(&theirs[..19]) && ours.len() < 100);
    assert_eq!(reader.decode::<String>(&ours).unwrap(), "a".repeat(5000));
    let mut reader = reader.with_limits(Limits { max_block_bytes: 4000, ..Limits::default() });
    assert_eq!(reader.decode::<String>(&ours).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn limits_bound_a_message() {
    let limits = Limits { max_block_bytes: 1, ..Limits::default() };
    let mut reader = reader(Framing::Confluent, SchemaId::Confluent(1), &int()).with_limits(limits);
    assert_eq!(reader.decode::<i32>(&[0, 0, 0, 0, 1, 2]).unwrap(), 1);
    assert_eq!(
        reader.decode::<i32>(&[0, 0, 0, 0, 1, 0x80, 1]).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn one_reader_serves_several_reader_schemas_and_reuses_a_record() {
    let mut reader = reader(Framing::Confluent, SchemaId::Confluent(1), row_schema());
    let bytes = b"\0\0\0\0\x01\x04\x0cnote 4";
    let message = Framing::Confluent.parse(bytes).unwrap();
    let ids = record("Row", r#"{"name": "id", "type": "long"}"#);
    let notes = record("Row", r#"{"name": "note", "type": "string"}"#);
    assert_eq!(reader.decode_as::<(i64,)>(message, &ids).unwrap(), (2,));
    assert_eq!(reader.decode_as::<(&str,)>(message, &notes).unwrap(), ("note 4",));
    let mut place = Row::default();
    reader.decode_in_place(bytes, &mut place).unwrap();
    assert_eq!([place], *rows(2..3));
}

#[test]
fn an_unknown_id_is_spelled_as_its_registry_spells_it() {
    let message = bytes(&format!("03 00 {GUID_HEX} 02"));
    let error =
        Reader::new(Framing::Glue, &SchemaStore::new()).decode::<i32>(&message).unwrap_err();
    assert_eq!((error.kind(), error.unknown_schema()), (ErrorKind::UnknownSchema, Some(GUID)));
    assert_eq!(
        error.to_string(),
        "the store has no schema with GUID 00112233-4455-6677-8899-aabbccddeeff"
    );
}

#[test]
fn apicurio_json_is_not_read_as_binary() {
    let framing = Framing::Apicurio(Apicurio::GlobalId8);
    let (key, value) = ("apicurio.key.encoding", "apicurio.value.encoding");
    let id: (_, &[u8]) = ("apicurio.value.globalId", &[0; 8]);
    let refusal = |part, headers: &[(&str, &[u8])]| {
        let message =
            framing.parse_with_headers(b"\0\0\0\0\0\0\0\0\x017", part, headers.iter().copied());
        message.err().map(|error| error.kind())
    };
    let refused = Some(ErrorKind::Unsupported);
    assert_eq!(refusal(Part::Value, &[id, (value, b"JSON")]), refused);
    assert_eq!(refusal(Part::Value, &[(value, b"BINARY"), (value, b"JSON")]), refused);
    assert_eq!(refusal(Part::Key, &[(key, b"JSON")]), refused);
    assert_eq!(refusal(Part::Key, &[(key, b"CBOR")]), refused);
    assert_eq!(
        refusal(Part::Value, &[id, (key, b"JSON"), (value, b"JSON"), (value, b"BINARY")]),
        None
    );
}

#[test]
fn borrowed_records_outlive_their_reader() {
    #[derive(avro_serde::AvroSchema, serde::Deserialize, Debug, Default, PartialEq)]
    #[serde(rename = "Row")]
    struct Note<'a> {
        note: &'a str,
    }
    let id = SchemaId::Confluent(1);
    let writer = Writer::new(Framing::Confluent, id, row_schema()).unwrap();
    let messages: Vec<_> = rows(0..4).iter().map(|row| writer.encode(row).unwrap()).collect();
    let parsed = |index: usize| Framing::Confluent.parse(&messages[index]).unwrap();
    let (mut reader, mut in_place) =
        (reader(Framing::Confluent, id, row_schema()), Note::default());
    let notes = row_schema().project(["note"]).unwrap();
    reader.decode_in_place(&messages[0], &mut in_place).unwrap();
    let batch = [
        in_place,
        reader.decode(&messages[1]).unwrap(),
        reader.decode_parsed(parsed(2)).unwrap(),
        reader.decode_as(parsed(3), &notes).unwrap(),
    ];
    drop(reader);
    assert_eq!(batch.map(|row| row.note), ["note 0", "note 1", "note 4", "note 9"]);
}

#[test]
fn confluent_bytes_are_borrowed_from_each_message() {
    let mut reader = reader(Framing::Confluent, SchemaId::Confluent(1), &schema(r#""bytes""#));
    let batch: (&[u8], &str, Vec<u8>) = (
        reader.decode(b"\0\0\0\0\x01one").unwrap(),
        reader.decode(b"\0\0\0\0\x01two").unwrap(),
        reader.decode(b"\0\0\0\0\x01six").unwrap(),
    );
    assert_eq!(batch, (&b"one"[..], "two", b"six".to_vec()));
}

#[test]
fn a_reader_schema_serves_any_number_of_writers() {
    let note = r#"{"name": "note", "type": "string"}"#;
    let wanted =
        record("Row", &format!(r#"{note}, {{"name": "by", "type": "string", "default": "web"}}"#));
    let store = SchemaStore::new();
    let mut reader = Reader::new(Framing::Confluent, &store);
    for id in 0..40 {
        store.insert(SchemaId::Confluent(id.into()), &record("Row", note)).unwrap();
        let bytes = [0, 0, 0, 0, id, 2, b'a'];
        let message = Framing::Confluent.parse(&bytes).unwrap();
        assert_eq!(
            reader.decode_as::<(&str, String)>(message, &wanted).unwrap(),
            ("a", "web".into())
        );
        assert_eq!(
            reader.decode_as::<(&str, &str)>(message, &wanted).ok(),
            (id < 32).then_some(("a", "web"))
        );
    }
}
