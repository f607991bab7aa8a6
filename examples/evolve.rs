//! Reads version-1 orders into a version-2 struct, and shows what happens to each field.

use avro_serde::{AvroSchema, Decoder, Schema};
use serde::Deserialize;

/// The schema that the orders were written with.
const VERSION_1: &str = r#"{
    "type": "record", "name": "Order", "namespace": "shop", "fields": [
        {"name": "id", "type": "long"},
        {"name": "buyer", "type": "string"},
        {"name": "fax", "type": ["null", "string"], "default": null},
        {"name": "quantity", "type": "int"},
        {"name": "total", "type": "double"}
    ]
}"#;

const ORDERS: [&[u8]; 3] = [
    b"\xd2\x0f\x0eHarbour\x00\x04\x00\x00\x00\x00\x00\xc0\x43\x40",
    b"\xd4\x0f\x0cMeadow\x02\x10555-0100\x02\x00\x00\x00\x00\x00\x80\x28\x40",
    b"\xd6\x0f\x0eZ\xc3\xbcrich\x00\x90\x03\x00\x00\x00\x00\x00\x38\x8f\x40",
];

/// Version 2. It has dropped `fax`.
#[derive(AvroSchema, Deserialize)]
#[avro(namespace = "shop")]
struct Order<'a> {
    /// Moved to the front.
    total: f64,
    id: i64,
    /// Renamed, and borrowed from the input.
    #[serde(alias = "buyer")]
    customer: &'a str,
    /// Widened.
    quantity: i64,
    /// Added.
    #[avro(default = "web")]
    channel: &'a str,
}

fn main() -> avro_serde::Result<()> {
    let writer: Schema = VERSION_1.parse()?;
    println!("{}", Decoder::new(&writer, Schema::of::<Order>()?)?.program());

    for bytes in ORDERS {
        let Order { total, id, customer, quantity, channel } =
            avro_serde::from_slice(bytes, &writer)?;
        println!(
            "order {id}: customer {customer}, quantity {quantity}, total {total:.2}, channel {channel}"
        );
    }
    Ok(())
}
