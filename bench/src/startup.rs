//! What happens once for each schema or file.

use std::hint::black_box;

use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{Decoder, Encoder, Schema, Value};
use serde_json::json;

use crate::harness::{APACHE, OURS, Pass, Suite};
use crate::records::{generate, millis, owned, text};

const REPEATS: usize = 20;

fn repeated<'a, T>(name: &'static str, work: impl Fn() -> T + 'a) -> Pass<'a> {
    (name, Box::new(move || (0..REPEATS).for_each(|_| _ = black_box(work()))))
}

pub fn run(suite: &mut Suite) {
    schema(suite, "parse and compile, order", &Schema::of::<owned::Order>().unwrap().to_string());
    schema(suite, "parse and compile, 30 KB", &large_schema());
    if suite.wants("open and read a manifest") {
        manifest(suite);
    }
}

/// We also compile the program. `apache-avro` only parses.
fn schema(suite: &mut Suite, name: &str, text: &str) {
    let ours = || {
        let schema: Schema = text.parse().unwrap();
        Decoder::new(&schema, &schema).unwrap()
    };
    suite.contest(
        name,
        REPEATS,
        vec![
            repeated(OURS, ours),
            repeated(APACHE, || apache_avro::Schema::parse_str(text).unwrap()),
        ],
    );
}

/// Records of documented, mostly optional columns, as astronomy's alerts have.
pub fn large_schema() -> String {
    let types = [
        json!(["null", "float"]),
        json!(["null", "string"]),
        json!(["null", "double"]),
        json!("long"),
    ];
    let mut count = 0..;
    let records = generate(6, |rng| {
        let number = count.next().unwrap();
        let fields: Vec<_> = (0..40)
            .map(|index| {
                let mut field = json!({"name": format!("column_{index}"), "type": types[index % 4], "doc": text(rng, 40..=80)});
                if index % 4 != 3 {
                    field["default"] = json!(null);
                }
                field
            })
            .collect();
        json!({"name": format!("part_{number}"), "type": {"type": "record", "name": format!("Part{number}"), "fields": fields}})
    });
    json!({"type": "record", "name": "Alert", "namespace": "sky.survey", "fields": records})
        .to_string()
}

/// A file of 5 KB, shaped like an Iceberg manifest: a large header, and a few records with maps as arrays.
fn manifest(suite: &mut Suite) {
    let mut ids = 100..;
    let mut field = |name: &str, ty: serde_json::Value| {
        let is_optional = ty.is_array();
        let mut field = json!({"name": name, "type": ty, "field-id": ids.next(), "doc": format!("The {name} of this file")});
        if is_optional {
            field["default"] = json!(null);
        }
        field
    };
    let statistics = [
        "column_sizes",
        "value_counts",
        "null_value_counts",
        "nan_value_counts",
        "lower_bounds",
        "upper_bounds",
    ];
    let mut fields = vec![
        field("content", json!("int")),
        field("file_path", json!("string")),
        field("file_format", json!("string")),
        field("record_count", json!("long")),
        field("file_size_in_bytes", json!("long")),
    ];
    for name in statistics {
        let pair = json!({"type": "record", "name": format!("{name}_entry"), "fields": [field("key", json!("int")), field("value", json!("long"))]});
        fields.push(field(
            name,
            json!(["null", {"type": "array", "items": pair, "logicalType": "map"}]),
        ));
    }
    fields.push(field(
        "split_offsets",
        json!(["null", {"type": "array", "items": "long", "element-id": 133}]),
    ));
    fields.push(field("sort_order_id", json!(["null", "int"])));
    let data_file = field("data_file", json!({"type": "record", "name": "r2", "fields": fields}));
    let entry = [
        field("status", json!("int")),
        field("snapshot_id", json!(["null", "long"])),
        field("sequence_number", json!(["null", "long"])),
        data_file,
    ];
    let schema: Schema = json!({"type": "record", "name": "manifest_entry", "fields": entry})
        .to_string()
        .parse()
        .unwrap();

    let entries = generate(4, |rng| {
        let mut file = json!({"content": 0, "file_path": text(rng, 90..=110), "file_format": "PARQUET", "record_count": 1000, "file_size_in_bytes": 123_456});
        for name in statistics {
            file[name] =
                (1..6).map(|key| json!({"key": key, "value": rng.i64(0..100_000)})).collect();
        }
        json!({"status": 1, "snapshot_id": millis(rng), "data_file": file})
    });
    let builder =
        WriterBuilder::new(&schema).codec(Codec::Deflate).metadata("schema", " ".repeat(600));
    let (mut writer, encoder) = (builder.build(Vec::new()).unwrap(), Encoder::new(&schema));
    entries.iter().for_each(|entry| writer.append_with(&encoder, entry).unwrap());
    let file = writer.finish().unwrap();

    fn ours(file: &[u8]) -> Vec<Value> {
        Reader::new(file).unwrap().values().map(Result::unwrap).collect()
    }
    fn theirs(file: &[u8]) -> Vec<apache_avro::types::Value> {
        apache_avro::Reader::new(file).unwrap().map(Result::unwrap).collect()
    }
    for (ours, theirs) in ours(&file).iter().zip(theirs(&file)) {
        assert_eq!(
            serde_json::to_value(ours).unwrap(),
            serde_json::Value::try_from(theirs).unwrap()
        );
    }

    // One letter of a doc makes each of these schemas new to the reader.
    let letter = file.windows(4).position(|text| text == b"The ").unwrap();
    let lettered =
        |index: usize| [&file[..letter], &[b'A' + index as u8], &file[letter + 1..]].concat();
    let (new, same) = ((0..REPEATS).map(lettered).collect::<Vec<_>>(), vec![file.clone(); REPEATS]);
    for (schema, files) in [("new schema", &new), ("same schema as the last", &same)] {
        let entrants: Vec<Pass<'_>> = vec![
            (OURS, Box::new(|| files.iter().for_each(|file| _ = black_box(ours(file))))),
            (APACHE, Box::new(|| files.iter().for_each(|file| _ = black_box(theirs(file))))),
        ];
        suite.contest(&format!("open and read a manifest, {schema}"), REPEATS, entrants);
    }
}
