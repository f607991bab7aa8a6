//! The records of the main workloads, and their seeded generators.

use avro_serde::AvroSchema;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub const COUNT: usize = 20_000;
const ARRAY_COUNT: usize = 500;

/// Gives each item the derives that all contestants need.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(avro_serde::AvroSchema, serde::Serialize, serde::Deserialize, Clone)]
        $item
    )*};
}
pub(crate) use records;

/// The records that hold text, once borrowed and once owned.
macro_rules! with_text {
    ($text:ty $(, $life:lifetime, #[$borrow:meta])?) => {
        use super::Status;

        super::records! {
            pub struct Weather<$($life)?> {
                pub station: $text,
                #[avro(logical = "timestamp-millis")]
                pub time: i64,
                pub temp: i32,
            }

            pub struct Order<$($life)?> {
                pub id: i64,
                pub placed: i64,
                pub customer: $text,
                $(#[$borrow])?
                pub coupon: Option<$text>,
                pub status: Status,
                $(#[$borrow])?
                pub address: Address<$($life)?>,
                $(#[$borrow])?
                pub lines: Vec<Line<$($life)?>>,
                pub points: i32,
                pub total: f64,
                pub gift: bool,
            }

            pub struct Address<$($life)?> {
                pub street: $text,
                pub city: $text,
                pub postcode: $text,
                pub country: $text,
            }

            pub struct Line<$($life)?> {
                pub sku: $text,
                pub quantity: i32,
                pub cents: i64,
            }

            /// An order with its fields reordered, two dropped, two added and one promoted.
            pub struct Evolved<$($life)?> {
                pub customer: $text,
                pub id: i64,
                pub total: f64,
                #[serde(default)]
                pub channel: $text,
                $(#[$borrow])?
                pub lines: Vec<Line<$($life)?>>,
                pub status: Status,
                pub points: i64,
                $(#[$borrow])?
                pub coupon: Option<$text>,
                pub placed: i64,
                #[serde(default)]
                pub priority: i32,
            }

            /// As `Evolved`, but its defaults are stated in the schema, and so are read from there.
            #[allow(dead_code, reason = "only the borrowed one is read")]
            pub struct Defaulted<$($life)?> {
                pub customer: $text,
                pub id: i64,
                pub total: f64,
                #[avro(default = "")]
                #[serde(default)]
                pub channel: $text,
                $(#[$borrow])?
                pub lines: Vec<Line<$($life)?>>,
                pub status: Status,
                pub points: i64,
                $(#[$borrow])?
                pub coupon: Option<$text>,
                pub placed: i64,
                #[avro(default = 0)]
                #[serde(default)]
                pub priority: i32,
            }

            pub struct Projection<$($life)?> {
                pub id: i64,
                pub customer: $text,
                pub total: f64,
            }
        }
    };
}

pub mod borrowed {
    with_text!(&'a str, 'a, #[serde(borrow)]);
}

pub mod owned {
    with_text!(String);
}

#[derive(AvroSchema, Serialize, Deserialize, Clone, Copy)]
pub enum Status {
    Placed,
    Paid,
    Shipped,
    Returned,
}

pub const STATUSES: [Status; 4] = [Status::Placed, Status::Paid, Status::Shipped, Status::Returned];

records! {
    pub struct Tick {
        pub instrument: i32,
        pub venue: i32,
        pub size: i32,
        pub sequence: i64,
        pub order: i64,
        #[avro(logical = "timestamp-micros")]
        pub sent: i64,
        #[avro(logical = "timestamp-micros")]
        pub received: i64,
        pub bid: f64,
        pub ask: f64,
        pub last: Option<f64>,
        pub status: Status,
        pub is_final: bool,
    }

    pub struct Embedding {
        pub id: i64,
        pub vector: Vec<f32>,
    }

    pub struct Series {
        pub id: i64,
        pub points: Vec<i64>,
    }
}

pub fn generate<T>(count: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(7);
    (0..count).map(|_| make(&mut rng)).collect()
}

/// One in fifty is not ASCII.
pub fn text(rng: &mut Rng, lengths: std::ops::RangeInclusive<usize>) -> String {
    let mut text: String = (0..rng.usize(lengths)).map(|_| rng.alphanumeric()).collect();
    if rng.u8(..50) == 0 {
        text.replace_range(..2, "é");
    }
    text
}

/// A number with a random count of bits.
pub fn mixed_long(rng: &mut Rng) -> i64 {
    rng.i64(..) >> rng.u32(..64)
}

pub fn mixed_int(rng: &mut Rng) -> i32 {
    rng.i32(..) >> rng.u32(..32)
}

pub fn millis(rng: &mut Rng) -> i64 {
    rng.i64(1_600_000_000_000..1_800_000_000_000)
}

pub fn weather() -> Vec<owned::Weather> {
    generate(COUNT, |rng| owned::Weather {
        station: text(rng, 6..=13),
        time: millis(rng),
        temp: rng.i32(-40..120),
    })
}

pub fn ticks() -> Vec<Tick> {
    generate(COUNT, |rng| Tick {
        instrument: mixed_int(rng),
        venue: mixed_int(rng),
        size: mixed_int(rng),
        sequence: rng.i64(0..1 << 32),
        order: rng.i64(0..1 << 48),
        sent: millis(rng) * 1000,
        received: millis(rng) * 1000,
        bid: rng.f64(),
        ask: rng.f64(),
        last: rng.bool().then(|| rng.f64()),
        status: STATUSES[rng.usize(..4)],
        is_final: rng.bool(),
    })
}

pub fn orders() -> Vec<owned::Order> {
    let line = |rng: &mut Rng| owned::Line {
        sku: text(rng, 8..=12),
        quantity: rng.i32(1..10),
        cents: rng.i64(100..100_000),
    };
    generate(COUNT, |rng| owned::Order {
        id: rng.i64(0..1 << 40),
        placed: millis(rng),
        customer: text(rng, 8..=24),
        coupon: (rng.u8(..3) == 0).then(|| text(rng, 6..=10)),
        status: STATUSES[rng.usize(..4)],
        address: owned::Address {
            street: text(rng, 12..=30),
            city: text(rng, 4..=14),
            postcode: text(rng, 5..=7),
            country: text(rng, 2..=2),
        },
        lines: (0..rng.usize(1..=5)).map(|_| line(rng)).collect(),
        points: rng.i32(0..5_000),
        total: rng.f64() * 1000.0,
        gift: rng.bool(),
    })
}

pub fn embeddings() -> Vec<Embedding> {
    generate(ARRAY_COUNT, |rng| Embedding {
        id: mixed_long(rng),
        vector: (0..768).map(|_| rng.f32()).collect(),
    })
}

pub fn series() -> Vec<Series> {
    generate(ARRAY_COUNT, |rng| Series {
        id: mixed_long(rng),
        points: (0..500).map(|_| mixed_long(rng)).collect(),
    })
}
