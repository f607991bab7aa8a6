//! Iceberg's conventions: fields that match by id, and maps that are arrays.

use std::collections::{BTreeMap, BTreeSet};

use avro_serde::{Schema, Value, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;

#[expect(dead_code, reason = "the conformance tests use the rest")]
#[path = "../conformance/cases.rs"]
mod cases;

types! {
    struct ManifestFile {
        #[avro(field_id = 504)]
        added: Option<i32>,
        #[avro(field_id = 500)]
        path: String,
    }
    struct ManifestEntry {
        #[avro(field_id = 2)]
        file: DataFile,
    }
    struct DataFile {
        #[avro(field_id = 108)]
        sizes: Option<BTreeMap<i32, i64>>,
        #[avro(field_id = 125, logical = "map")]
        lowest: Option<BTreeMap<i32, Vec<u8>>>,
    }
}

#[test]
fn ids_beat_names_in_both_directions() {
    let file = ManifestFile { added: Some(1), path: "a".into() };
    let renamed =
        record!("m", added: "string" + {"field-id": 500}, path: "int" + {"field-id": 504});
    assert_eq!(write(&file, renamed.clone()).unwrap(), b"\x02a\x02");
    assert_eq!(read::<ManifestFile>(renamed, b"\x02a\x02").unwrap(), file);

    let reused = record!("m", added: "int" + {"field-id": 9}, path: "string" + {"field-id": 500});
    assert_eq!(read::<ManifestFile>(reused.clone(), b"\x02\x02a").unwrap().added, None);
    fails(write(&file, reused), "m.added");
}

#[test]
fn an_id_may_be_a_string() {
    let quoted =
        record!("m", added: "string" + {"field-id": "500"}, path: "int" + {"field-id": "504"});
    let file = ManifestFile { added: Some(1), path: "a".into() };
    assert_eq!(read::<ManifestFile>(quoted, b"\x02a\x02").unwrap(), file);
}

#[test]
fn a_map_can_be_declared_as_an_array_of_pairs() {
    let pairs = merged([
        array(record!("Entry_int_bytes", key: "int", value: "bytes")),
        json!({"logicalType": "map"}),
    ]);
    let schema = record!("DataFile",
        sizes: ["null", map("long")] + {"default": null, "field-id": 108},
        lowest: ["null", pairs] + {"default": null, "field-id": 125});
    round_trip(
        DataFile { sizes: None, lowest: Some([(1, vec![7])].into()) },
        schema,
        &[0, 2, 2, 2, 2, 7, 0],
    );
}

#[test]
fn pairs_can_also_be_a_vector() {
    types! {
        struct Pair {
            #[avro(field_id = 117)]
            key: i32,
            #[avro(field_id = 118)]
            value: i64,
        }
        #[avro(type_attr(logicalType = "map"))]
        struct Sizes(Vec<Pair>);
    }
    let pair = record!("Pair", key: "int" + {"field-id": 117}, value: "long" + {"field-id": 118});
    let sizes = Sizes(vec![Pair { key: 1, value: 2 }]);
    round_trip_by_hints(sizes, merged([array(pair), json!({"logicalType": "map"})]), &[2, 2, 4, 0]);
}

/// The schema and the first datum of each real file whose record has this name.
fn real_files(name: &str) -> Vec<(Schema, Vec<u8>)> {
    let files = cases::load("files.jsonl").into_iter();
    let files = files.filter_map(|case| {
        Some((Schema::parse_lenient(&case.text("schema")).unwrap(), case.bytes("first")?))
    });
    files.filter(|(schema, _)| schema.root().name() == Some(name)).collect()
}

#[test]
#[ignore = "needs the files that AVRO_CONFORMANCE names"]
fn field_504_is_found_under_both_of_its_names() {
    let mut names = BTreeSet::new();
    for (schema, datum) in real_files("manifest_file") {
        let name = schema
            .root()
            .fields()
            .find(|field| field.attribute("field-id") == Some("504"))
            .unwrap()
            .name();
        let whole: Value = from_slice(&datum, &schema).unwrap();
        let file: ManifestFile = from_slice(&datum, &schema).unwrap();
        assert_eq!(i64::from(file.added.unwrap()), whole[name].as_i64().unwrap());
        assert_eq!(whole["manifest_path"].as_str(), Some(&*file.path));
        names.insert(name.to_owned());
    }
    assert_eq!(Vec::from_iter(names), ["added_data_files_count", "added_files_count"]);
}

#[test]
#[ignore = "needs the files that AVRO_CONFORMANCE names"]
fn the_maps_of_real_manifests_read_and_write_as_rust_maps() {
    let files = real_files("manifest_entry");
    assert!(!files.is_empty());
    for (schema, datum) in files {
        let whole: Value = from_slice(&datum, &schema).unwrap();
        let file = from_slice::<ManifestEntry>(&datum, &schema).unwrap().file;
        let pairs = |name: &str| {
            whole["data_file"][name]
                .as_array()
                .unwrap()
                .iter()
                .map(|pair| (pair["key"].as_i64().unwrap() as i32, &pair["value"]))
        };
        assert_eq!(
            file.sizes,
            Some(pairs("column_sizes").map(|(key, size)| (key, size.as_i64().unwrap())).collect())
        );
        assert_eq!(
            file.lowest,
            Some(
                pairs("lower_bounds")
                    .map(|(key, bound)| (key, bound.as_bytes().unwrap().to_vec()))
                    .collect()
            )
        );

        let narrow = schema.project(["data_file.column_sizes", "data_file.lower_bounds"]).unwrap();
        let entry = ManifestEntry { file };
        assert_eq!(
            from_slice::<ManifestEntry>(&to_vec(&entry, &narrow).unwrap(), &narrow).unwrap(),
            entry
        );
    }
}
