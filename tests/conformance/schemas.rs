use avro_serde::Schema;
use pretty_assertions::assert_eq;

use crate::cases::{check_all, path, read_text, same};

fn fingerprint(schema: &Schema) -> String {
    format!("{:016x}", schema.rabin_fingerprint())
}

fn files_under(path: &std::path::Path) -> Vec<std::path::PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn canonical_forms_and_fingerprints_are_those_of_java() {
    check_all("canonical.jsonl", |case| {
        let schema = case.schema("schema");
        same(schema.canonical_form(), case.text("canonical"))?;
        same(fingerprint(&schema), case.text("rabin"))
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn real_schemas_parse_print_and_parse_again() {
    check_all("schemas.jsonl", |case| {
        let schema: Schema = read_text(&case.text("file")).parse()?;
        same(fingerprint(&schema), case.text("rabin"))?;
        let again: Schema = format!("{schema:#}").parse()?;
        same(fingerprint(&again), case.text("rabin"))?;
        same(again, schema)
    });
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn the_schema_tests_of_the_specification_pass() {
    let text = read_text("public/apache-avro/share/test/data/schema-tests.txt");
    let (mut schema, mut checked) = (None, 0);
    for section in text.split("\n<<").skip(1) {
        let (keyword, rest) = section.split_once(char::is_whitespace).unwrap();
        let line = rest.lines().next().unwrap().trim();
        match keyword {
            "INPUT" => {
                schema = Some(
                    Schema::parse(rest.split_once("\nINPUT").map_or(line, |(json, _)| json))
                        .unwrap(),
                )
            }
            "canonical" => assert_eq!(schema.as_ref().unwrap().canonical_form(), line),
            _ => {
                assert_eq!((schema.as_ref().unwrap().rabin_fingerprint() as i64).to_string(), line)
            }
        }
        checked += 1;
    }
    assert!(checked > 60, "only {checked} sections were found");
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn schemas_spread_over_files_parse_in_any_order() {
    let files_in = |folder: &std::path::Path, prefix: &str| {
        let mut paths: Vec<_> =
            std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
        paths.sort();
        paths
    };
    let mut sets = vec![files_in(&path("public/hamba-avro/testdata"), "superhero-part")];
    let folders = files_in(&path("public/fastavro-fastavro"), "load_schema_test_");
    sets.extend(folders.iter().map(|folder| files_in(folder, "")));
    assert!(sets.len() > 1);
    for paths in sets {
        let files = paths.iter().flat_map(|path| files_under(path));
        let texts: Vec<_> = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
        // This one is there to be incomplete.
        if paths[0].to_str().unwrap().contains("load_schema_test_15") {
            let error = Schema::parse_list(&texts).unwrap_err();
            assert!(error.message().starts_with(r#"the type "B" is not defined"#), "{error}");
            continue;
        }
        let forwards =
            Schema::parse_list(&texts).unwrap_or_else(|error| panic!("{paths:?}: {error}"));
        let mut backwards = Schema::parse_list(texts.iter().rev()).unwrap();
        backwards.reverse();
        assert_eq!(forwards, backwards);
        for schema in forwards {
            assert_eq!(schema.to_string().parse::<Schema>().unwrap(), schema);
        }
    }
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn a_union_that_repeats_a_type_is_only_a_writers_schema() {
    let json = read_text("public/apache-hudi-rs/HoodieDeleteRecord.avsc");
    assert!(Schema::parse(&json).unwrap_err().message().starts_with("the union has two branches"));
    assert_eq!(Schema::parse_lenient(&json).unwrap().root().name(), Some("HoodieDeleteRecord"));
}
