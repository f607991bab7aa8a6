//! Generated code, compiled: it has its source's schema, and resolves as Java does.

use avro_serde::{Schema, Value};
use avro_serde_cli::{CalendarCrate, DecimalCrate, Generator};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::cases::{load, read_text};
use crate::scratch::Scratch;

/// How many cases of resolution to compile, unless `AVRO_GENERATED_CASES` says otherwise.
const RESOLUTION_CASES: usize = 250;

/// The code for `schema`, and the path of its type there.
fn generate(generator: Generator, schema: &str) -> (String, String) {
    // A schema without a name takes its file's. One with a name is found through a list of it.
    let Some(name) = schema.parse::<Schema>().unwrap().root().full_name().map(str::to_owned) else {
        return (generator.generate([("the_root", schema)]).unwrap(), "TheRoot".to_owned());
    };
    let list = format!(r#"{{"type": "array", "items": "{name}"}}"#);
    let with_list = generator.generate([("named", schema), ("the_root", &list)]).unwrap();
    let list: String =
        with_list.split_once("struct TheRoot").unwrap().1.split_whitespace().collect();
    let path = list.split_once("Vec<").unwrap().1.split(['<', '>', ',']).next().unwrap();
    (generator.generate([("named", schema)]).unwrap(), path.to_owned())
}

pub fn with_crates() -> [Generator; 3] {
    let uuid = Generator::default().with_uuid();
    [
        uuid.with_calendar(CalendarCrate::Chrono).with_decimal(DecimalCrate::RustDecimal),
        uuid.with_calendar(CalendarCrate::Jiff).with_decimal(DecimalCrate::BigDecimal).borrowing(),
        uuid.with_calendar(CalendarCrate::Time).with_decimal(DecimalCrate::BigDecimal),
    ]
}

/// A type's JSON without custom attributes, not all of which the generator keeps.
fn meaning(json: &serde_json::Value) -> serde_json::Value {
    let pick = |json: &serde_json::Value, keys: &str| {
        let members = keys.split(' ').map(|key| (key, json[key].clone()));
        let stated = members.filter(|(key, _)| json.get(key).is_some());
        stated.filter(|(key, value)| *key != "doc" || value != "").collect::<serde_json::Value>()
    };
    let field = |field| {
        json!([pick(field, "name aliases doc default order field-id"), meaning(&field["type"])])
    };
    match (json, json["type"].as_str()) {
        (serde_json::Value::Array(branches), _) => branches.iter().map(meaning).collect(),
        (_, Some("array")) => json!({"items": meaning(&json["items"])}),
        (_, Some("map")) => json!({"values": meaning(&json["values"])}),
        (_, Some("record" | "error" | "enum" | "fixed")) => json!([
            pick(json, "name namespace aliases doc symbols default size logicalType precision"),
            json["scale"].as_u64().unwrap_or(0),
            json["fields"].as_array().into_iter().flatten().map(field).collect::<Vec<_>>(),
        ]),
        (_, Some(_)) if json.get("logicalType").is_some() => {
            json!([pick(json, "type logicalType precision"), json["scale"].as_u64().unwrap_or(0)])
        }
        (_, Some(primitive)) => primitive.into(),
        (name, None) => name.clone(),
    }
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn generated_code_compiles_quietly_and_has_its_schema() {
    let files = load("schemas.jsonl").into_iter().map(|case| case.text("file"));
    let mut cases = Vec::new();
    for (file, other) in files.zip(with_crates().into_iter().cycle()) {
        let text = read_text(&file);
        if text.contains("logicalType") {
            cases.push((file.clone(), text.clone(), other));
        }
        cases.push((file, text, Generator::default()));
    }
    let awkward = include_str!("../data/awkward.avsc");
    cases.extend(with_crates().map(|other| ("awkward".to_owned(), awkward.to_owned(), other)));

    let mut scratch = Scratch::new("schemas");
    for (_, text, generator) in &cases {
        let (code, root) = generate(*generator, text);
        scratch.add(code, &root, "show(avro_serde::Schema::of::<ROOT>())");
    }
    let derived = scratch.run(
        r#"fn show(schema: avro_serde::Result<&avro_serde::Schema>) {
            println!("{}", schema.map_or_else(|error| error.to_string(), ToString::to_string));
        }"#,
    );
    assert_eq!(derived.len(), cases.len());
    for ((file, text, _), derived) in cases.iter().zip(derived) {
        let source: Schema = text.parse().unwrap();
        let schema: Schema = derived.parse().unwrap_or_else(|_| panic!("{file}: {derived}"));
        assert_eq!(schema.canonical_form(), source.canonical_form(), "{file}");
        let [derived, source] =
            [schema, source].map(|it| meaning(&it.to_string().parse().unwrap()));
        assert_eq!(derived, source, "{file}");
    }
}

/// The datum with the entries of its maps in order.
fn sorted(datum: &[u8], schema: &Schema) -> String {
    fn sort(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(sort),
            Value::Union(branch) => sort(&mut branch.value),
            Value::Map(entries) => {
                entries.sort_by(|(a, _), (b, _)| a.cmp(b));
                entries.iter_mut().for_each(|(_, value)| sort(value));
            }
            Value::Record(record) => {
                let names: Vec<_> = record.iter().map(|(name, _)| name.to_owned()).collect();
                names.iter().for_each(|name| sort(record.get_mut(name).unwrap()));
            }
            _ => {}
        }
    }
    let mut value: Value = avro_serde::from_slice(datum, schema).unwrap();
    sort(&mut value);
    hex::encode(avro_serde::to_vec(&value, schema).unwrap())
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn generated_types_resolve_as_in_java() {
    let wanted =
        std::env::var("AVRO_GENERATED_CASES").map_or(RESOLUTION_CASES, |it| it.parse().unwrap());
    let mut cases = load("resolution.jsonl");
    cases.retain(|case| case.schema("reader").root().fields().len() > 0);
    let cases: Vec<_> = cases.iter().step_by((cases.len() / wanted).max(1)).collect();
    assert!(cases.iter().filter(|case| case.json("resolved").is_some()).count() >= 200);

    let mut scratch = Scratch::new("resolution");
    let generators = [Generator::default(), Generator::default().borrowing()];
    for (case, generator) in cases.iter().zip(generators.into_iter().cycle()) {
        let [writer, reader, datum] =
            ["writer", "reader", "datum"].map(|key| case.json(key).unwrap());
        let (code, root) = generate(generator, reader);
        scratch.add(code, &root, &format!("resolve::<ROOT>({writer:?}, {reader:?}, {datum})"));
    }
    let written = scratch.run(
        r#"fn resolve<T>(writer: &str, reader: &str, datum: &str)
        where
            T: avro_serde::AvroSchema + serde::Serialize + serde::Deserialize<'static>,
        {
            let datum = hex::decode(datum).unwrap().leak();
            let written = avro_serde::from_slice::<T>(datum, &writer.parse().unwrap())
                .and_then(|value| avro_serde::to_vec(&value, &reader.parse().unwrap()));
            println!("{}", written.map_or_else(|error| format!("{error:?}"), hex::encode));
        }"#,
    );
    assert_eq!(written.len(), cases.len());
    let failures = cases.iter().zip(written).filter_map(|(case, written)| {
        let reader = case.schema("reader");
        let agrees = match (case.bytes("resolved"), hex::decode(&written)) {
            (Some(resolved), Ok(written)) => {
                sorted(&resolved, &reader) == sorted(&written, &reader)
            }
            (resolved, _) => resolved.is_none() && written.starts_with("Mismatch"),
        };
        (!agrees).then(|| format!("case {}: {written:.200}", case.json("id").unwrap()))
    });
    assert_eq!(failures.collect::<Vec<_>>(), Vec::<String>::new());
}

#[test]
#[ignore = "compiles a package"]
fn a_build_script_gives_types_for_a_root_union() {
    let mut scratch = Scratch::new("built").with_build_script(
        r##"fn main() -> Result<(), Box<dyn std::error::Error>> {
            let door = r#"{"type": "record", "name": "home.Opened", "fields": [
                {"name": "door", "type": "int"}
            ]}"#;
            let schemas = [("event.avsc", r#"["string", "home.Opened"]"#), ("door.avsc", door)];
            let code = avro_serde_cli::Generator::default().generate(schemas)?;
            let folder = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
            Ok(std::fs::write(folder.join("event.rs"), code)?)
        }"##,
    );
    let include = r#"include!(concat!(env!("OUT_DIR"), "/event.rs"));"#;
    scratch.add(include.to_owned(), "Event", "echo::<ROOT>(&[2, 6])");
    let printed = scratch.run(
        r#"fn echo<T>(datum: &'static [u8])
        where
            T: avro_serde::AvroSchema + serde::Serialize + serde::Deserialize<'static> + std::fmt::Debug,
        {
            let schema = avro_serde::Schema::of::<T>().unwrap();
            let value: T = avro_serde::from_slice(datum, schema).unwrap();
            println!("{value:?}\n{:?}", avro_serde::to_vec(&value, schema).unwrap());
        }"#,
    );
    assert_eq!(printed, ["Opened(Opened { door: 3 })", "[2, 6]"]);
}
