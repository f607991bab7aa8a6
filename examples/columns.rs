//! Sums one column of a file and collects another, with no struct, `Value` or allocation for each
//! record: a projection feeds a `DeserializeSeed` directly.

use std::fmt;

use avro_serde::{AvroSchema, Decoder, Schema, container};
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};

#[derive(AvroSchema, serde::Serialize)]
struct Sale {
    shop: String,
    quantity: i32,
    remark: Option<String>,
    price: f64,
}

#[derive(Default)]
struct Columns {
    total_quantity: i64,
    prices: Vec<f64>,
}

impl<'de> DeserializeSeed<'de> for &mut Columns {
    type Value = ();

    /// As a tuple, a record gives its fields in the reader's order and without their names.
    fn deserialize<D: Deserializer<'de>>(self, record: D) -> Result<(), D::Error> {
        record.deserialize_tuple(2, self)
    }
}

impl<'de> Visitor<'de> for &mut Columns {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity and a price")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (Some(quantity), Some(price)) = (fields.next_element::<i64>()?, fields.next_element()?)
        else {
            return Err(de::Error::custom("a column is missing"));
        };
        self.total_quantity += quantity;
        self.prices.push(price);
        Ok(())
    }
}

fn sales_file() -> avro_serde::Result<Vec<u8>> {
    let mut file = container::Writer::new(Vec::new(), Schema::of::<Sale>()?)?;
    for number in 0..100_000 {
        let shop = format!("shop {}", number % 7);
        file.append(&Sale {
            shop,
            quantity: number % 5,
            remark: None,
            price: f64::from(number % 400) / 4.0,
        })?;
    }
    file.finish()
}

fn main() -> avro_serde::Result<()> {
    let bytes = sales_file()?;
    let mut file = container::Reader::from_slice(&bytes)?;
    let decoder = Decoder::new(file.schema(), &file.schema().project(["quantity", "price"])?)?;

    let mut columns = Columns::default();
    while file.next_seed(&decoder, &mut columns)?.is_some() {}

    let highest = columns.prices.iter().copied().fold(0.0, f64::max);
    println!(
        "{} sales of {} items; the highest price is {highest}",
        columns.prices.len(),
        columns.total_quantity
    );
    Ok(())
}
