//! `random`.

use pretty_assertions::{assert_eq, assert_ne};
use serde_json::{Value, json};

use crate::Folder;

fn record(name: &str, types: impl IntoIterator<Item = Value>) -> Value {
    let field = |(index, ty)| json!({"name": format!("f{index}"), "type": ty});
    let fields: Vec<_> = types.into_iter().enumerate().map(field).collect();
    json!({"type": "record", "name": name, "fields": fields})
}

#[test]
fn a_seed_gives_the_same_records_in_every_format() {
    let folder = Folder::new();
    let random =
        |options: &str| folder.run(&format!("random -s user.avsc -n 500{options}")).bytes();
    assert_eq!(random(" --seed 7"), random(" --seed 7"));
    assert_eq!(random(" --codec zstd"), random(" --codec zstd"));
    assert_ne!(random(" --seed 7 -f json"), random(" --seed 8 -f json"));
    for format in ["json", "avro-json"] {
        let printed = folder.pipe(&format!("cat -f {format}"), random("")).bytes();
        assert_eq!(printed, random(&format!(" -f {format}")));
        assert_eq!(bytecount::count(&printed, b'\n'), 500);
    }
    random(" -o out.jsonl");
    assert_eq!(folder.get("out.jsonl"), random(" -f json"));
    // Users keep seeds in their tests, so a change to these values is a break.
    assert_eq!(
        folder.run("random -s user.avsc -n 1 -f json").text(),
        "{\"id\":-114534794251638845,\"name\":\"jz\",\"home\":{\"city\":\"pm\",\"since\":\"2062-11-24\"}}\n"
    );
    folder.run("random -s user.avsc -f json --codec xz").fails("--codec", "container");
}

#[test]
fn logical_types_are_valid() {
    let logical = |base, name| json!({"type": base, "logicalType": name});
    let fixed = |size, name: &str| json!({"type": "fixed", "name": format!("F{size}"), "size": size, "logicalType": name});
    let decimal = |mut ty: Value, precision: u32, scale: u32| {
        (ty["precision"], ty["scale"]) = (precision.into(), scale.into());
        ty
    };
    let types = [
        logical("int", "date"),
        logical("int", "time-millis"),
        logical("long", "time-micros"),
        logical("long", "timestamp-nanos"),
        logical("long", "local-timestamp-millis"),
        logical("string", "uuid"),
        logical("bytes", "big-decimal"),
        fixed(16, "uuid"),
        decimal(logical("bytes", "decimal"), 1, 1),
        decimal(logical("bytes", "decimal"), 60, 50),
        decimal(fixed(1, "decimal"), 2, 0),
        decimal(fixed(20, "decimal"), 45, 3),
    ];
    let folder = Folder::new();
    folder.put("all.avsc", record("R", types).to_string());
    let json = folder.run("random -s all.avsc -n 300 -f json").text();
    // A time that is out of range prints as a number, and `write` checks digits and UUIDs.
    for line in json.lines() {
        let record: Value = line.parse().unwrap();
        assert!(record.as_object().unwrap().values().all(Value::is_string), "{line}");
    }
    assert_eq!(folder.written("write -s all.avsc -f json", &json), json);
}

#[test]
fn recursion_and_nesting_end() {
    let array = |items| json!({"type": "array", "items": items});
    let folder = Folder::new();
    for schema in [
        record("T", std::iter::repeat_n(json!(["T", "null"]), 30)),
        record("T", [array(json!("T")), json!({"type": "map", "values": "T"})]),
        record(
            "T",
            [json!([record("Never", [json!("Never")]), "T", "int"]), array(json!("Never"))],
        ),
        (0..40).fold(json!("long"), |items, _| array(items)),
    ] {
        folder.put("deep.avsc", schema.to_string());
        for depth in [2, 256] {
            let file =
                folder.run(&format!("random -s deep.avsc -n 20 --max-depth {depth}")).bytes();
            assert!(file.len() < 20 * 20_000, "{} bytes for {schema}", file.len());
            assert_eq!(folder.pipe("cat", file).text().lines().count(), 20);
        }
    }
}

#[test]
fn a_type_with_no_value_or_only_huge_ones_is_refused() {
    let doubled = (0..40).fold(record("L0", [json!("int")]), |inner, level| {
        record(&format!("L{}", level + 1), [inner, json!(format!("L{level}"))])
    });
    let folder = Folder::new();
    for (schema, start, detail) in [
        (record("A", [json!("int"), record("B", [json!(["A"])])]), "bad.avsc: A.f1.f0: ", "itself"),
        (json!({"type": "enum", "name": "E", "symbols": []}), "bad.avsc: E: ", "no symbols"),
        (record("A", [json!([])]), "bad.avsc: A.f0: ", "no branches"),
        (json!({"type": "fixed", "name": "F", "size": 1 << 30}), "", "--max-block-bytes"),
        (doubled, "", "--max-block-bytes"),
    ] {
        folder.put("bad.avsc", schema.to_string());
        folder.run("random -s bad.avsc -o out").fails(start, detail);
        assert!(!folder.path("out").exists());
    }
}
