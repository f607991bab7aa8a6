//! Writes a container file, and reads it back whole, borrowed, and in two splits.
//!
//! `cargo run --release --example files -- [COUNT [CODEC]]`

use std::error::Error;
use std::fs::File;

use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{AvroSchema, Schema};
use serde::{Deserialize, Serialize};

#[derive(AvroSchema, Serialize, Deserialize)]
#[avro(namespace = "weather")]
struct Reading {
    station: String,
    time: u64,
    celsius: f32,
}

/// A reader needs only the fields that it wants, and can borrow them.
#[derive(AvroSchema, Deserialize)]
struct Temperature<'a> {
    station: &'a str,
    celsius: f64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count: u64 = arguments.next().map_or(Ok(100_000), |count| count.parse())?;
    let codec = arguments.next().map_or(Ok(Codec::Null), |name| name.parse())?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("readings.avro");

    let mut out = WriterBuilder::new(Schema::of::<Reading>()?)
        .codec(codec)
        .metadata("source", "example")
        .build(File::create(&path)?)?;
    for time in 0..count {
        let station = format!("station-{}", time % 97);
        out.append(&Reading { station, time, celsius: (time % 401) as f32 / 10.0 })?;
    }
    let size = out.finish()?.metadata()?.len();
    println!("wrote {count} readings in {size} bytes, with the {codec} codec");

    let mut file = Reader::new(File::open(&path)?)?;
    let mut warmest = f64::MIN;
    while let Some(reading) = file.next_record::<Temperature>()? {
        if reading.station == "station-7" {
            warmest = warmest.max(reading.celsius);
        }
    }
    println!("station-7 reached {warmest:.1} °C");

    // Each range could go to another thread or machine.
    for range in [0..size / 2, size / 2..size] {
        let mut part = Reader::new(File::open(&path)?)?.split(range.clone())?;
        let owned =
            part.records::<Reading>().try_fold(0, |sum, reading| reading.map(|_| sum + 1))?;
        println!("bytes {range:?} own {owned} readings");
    }
    Ok(())
}
