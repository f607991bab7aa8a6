use avro_serde::{AvroSchema, Encoder, Schema, Value, from_slice};
use pretty_assertions::assert_eq;
use serde::Deserialize;

use crate::cases::{check_all, load, same};

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn first_datums_of_real_files_encode_to_the_same_bytes() {
    check_all("files.jsonl", |case| {
        let schema = Schema::parse_lenient(&case.text("schema"))?;
        let Some(datum) = case.bytes("first") else { return Ok(()) };
        let value: Value = avro_serde::from_slice(&datum, &schema)?;
        same(&avro_serde::to_vec(&value, &schema)?, &datum)?;
        same(Encoder::new(&schema).encode(&value)?, datum)
    });
}

/// The writer's schema and the first datum of a real file.
fn first_datum(file: &str) -> (Schema, Vec<u8>) {
    let case =
        load("files.jsonl").into_iter().find(|case| case.text("file").ends_with(file)).unwrap();
    (Schema::parse_lenient(&case.text("schema")).unwrap(), case.bytes("first").unwrap())
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn the_weather_record_reads_into_an_evolved_struct() {
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    struct Reading<'a> {
        #[serde(alias = "temp")]
        degrees: f64,
        station: &'a str,
        #[avro(default = "C")]
        unit: &'a str,
        time: Option<i64>,
    }
    let (writer, datum) = first_datum("share/test/data/weather.avro");
    let expected =
        Reading { degrees: 0.0, station: "011990-99999", unit: "C", time: Some(-619_524_000_000) };
    assert_eq!(from_slice::<Reading<'_>>(&datum, &writer).unwrap(), expected);
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn an_iceberg_manifest_list_reads_into_a_narrower_struct() {
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    struct Manifest<'a> {
        added_snapshot_id: i64,
        #[serde(alias = "added_data_files_count")]
        added_files_count: u64,
        manifest_length: u32,
        manifest_path: &'a str,
        first_row_id: Option<i64>,
    }
    let (writer, datum) = first_datum("apache-iceberg-rust/manifest-list-v2-1.avro");
    let expected = Manifest {
        added_snapshot_id: 6_653_143_792_592_159_268,
        added_files_count: 1,
        manifest_length: 6658,
        manifest_path: "iceberg-warehouse/people/metadata/794bd2ee-052c-449c-9a6f-3a88857c747f-m0.avro",
        first_row_id: None,
    };
    assert_eq!(from_slice::<Manifest<'_>>(&datum, &writer).unwrap(), expected);
}

#[test]
#[ignore = "needs AVRO_CONFORMANCE"]
fn a_few_fields_of_telescope_alerts_read_from_two_writers() {
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    #[serde(rename_all = "camelCase")]
    struct Alert<'a> {
        candidate: Candidate,
        object_id: &'a str,
    }
    #[derive(AvroSchema, Deserialize, Debug, PartialEq)]
    struct Candidate {
        fid: i64,
        jd: f64,
    }
    for (file, object_id, fid, jd) in [
        ("datatest/avro_multi_alerts.avro", "ZTF19acmbvwi", 2, 2_458_789.030_231_5),
        ("datatest/avro_multi_alerts_other.avro", "ZTF19abbpaqb", 1, 2_459_542.616_342_6),
    ] {
        let (writer, datum) = first_datum(file);
        assert_eq!(
            from_slice::<Alert<'_>>(&datum, &writer).unwrap(),
            Alert { candidate: Candidate { fid, jd }, object_id }
        );
    }
}
