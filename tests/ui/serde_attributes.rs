use avro_serde::AvroSchema;

#[derive(AvroSchema)]
#[serde(rename_all = "kebab-case")]
struct Kebab {
    user_name: String,
}

#[derive(AvroSchema)]
enum Symbol {
    #[serde(rename = "2nd")]
    Second,
}

#[derive(AvroSchema)]
struct TwoNames {
    #[serde(rename(serialize = "a", deserialize = "b"))]
    field: i32,
}

#[derive(AvroSchema)]
#[serde(from = "i32", into = "i64")]
struct TwoTypes;

#[derive(AvroSchema)]
struct Adapted {
    #[serde(with = "as_text")]
    id: u64,
    #[serde(with = "ts_milliseconds")]
    at: std::time::SystemTime,
    #[serde(with = "time::serde::timestamp::option")]
    #[avro(logical = "timestamp-millis")]
    until: Option<std::time::SystemTime>,
}

#[derive(AvroSchema)]
struct FlatMap {
    #[serde(flatten)]
    rest: std::collections::HashMap<String, i32>,
}

#[derive(AvroSchema)]
#[serde(tag = "type")]
struct TaggedStruct {
    id: i32,
}

#[derive(AvroSchema)]
enum HalfTagged {
    Known(i32),
    #[serde(untagged)]
    Other(String),
}

#[derive(AvroSchema)]
enum AdaptedVariant {
    #[serde(with = "adapter")]
    Has(i32),
}

#[derive(AvroSchema)]
struct Shifting(#[serde(skip_serializing_if = "Option::is_none")] Option<i32>, i32);

#[derive(AvroSchema)]
#[serde(field_identifier)]
enum Identifier {
    Field,
}

fn main() {}
