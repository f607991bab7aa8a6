use avro_serde::{Encoder, Schema, Value};

use crate::cases::{check_all, same};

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
