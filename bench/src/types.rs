//! Unions, logical types and bytes.

use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::entrants::{Workload, json};
use crate::harness::{FAST, FLOOR, OURS, Suite};
use crate::records::{COUNT, generate, millis, mixed_int, mixed_long, records, text};

records! {
    pub enum Event {
        Opened(Opened),
        Moved(Moved),
        Priced(Priced),
        Closed(Closed),
    }

    pub struct Opened { id: i64, at: i64, door: i32 }
    pub struct Moved { id: i64, x: f64, y: f64 }
    pub struct Priced { id: i64, cents: i64, discount: Option<i32> }
    pub struct Closed { id: i64, at: i64, is_locked: bool }

    pub struct Payment {
        #[serde(with = "avro_serde::direct")]
        id: Uuid,
        #[serde(with = "avro_serde::direct")]
        at: DateTime<Utc>,
        #[serde(with = "avro_serde::direct")]
        #[avro(decimal(precision = 12, scale = 2))]
        amount: Decimal,
    }

    #[serde(rename = "Payment")]
    pub struct BarePayment {
        id: Uuid,
        at: DateTime<Utc>,
        #[avro(decimal(precision = 12, scale = 2))]
        amount: Decimal,
    }

    pub struct Blob { digest: [u8; 32], body: Vec<u8> }

    #[serde(rename = "Blob")]
    pub struct MarkedBlob {
        #[serde(with = "serde_bytes")]
        digest: [u8; 32],
        #[serde(with = "serde_bytes")]
        body: Vec<u8>,
    }
}

/// A payment with the adapter that `serde_avro_fast` needs for a timestamp.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Payment")]
struct PeerPayment {
    id: Uuid,
    #[serde(with = "chrono::serde::ts_microseconds")]
    at: DateTime<Utc>,
    amount: Decimal,
}

pub fn run(suite: &mut Suite) {
    suite.both_ways("union of records", || {
        generate(COUNT, |rng| {
            let id = mixed_long(rng) >> 16;
            match rng.u8(..4) {
                0 => Event::Opened(Opened { id, at: millis(rng), door: mixed_int(rng) }),
                1 => Event::Moved(Moved { id, x: rng.f64(), y: rng.f64() }),
                2 => Event::Priced(Priced {
                    id,
                    cents: rng.i64(0..100_000),
                    discount: rng.bool().then(|| rng.i32(0..50)),
                }),
                _ => Event::Closed(Closed { id, at: millis(rng), is_locked: rng.bool() }),
            }
        })
    });
    if suite.wants_any("logical types", &["", ", no attribute"]) {
        logical(suite);
    }
    if suite.wants_any("bytes, no attribute", &[""]) {
        bytes(suite);
    }
}

fn logical(suite: &mut Suite) {
    let payments = generate(COUNT, |rng| Payment {
        id: Uuid::from_u128(rng.u128(..)),
        at: DateTime::from_timestamp_micros(millis(rng) * 1000 + rng.i64(0..1000)).unwrap(),
        amount: Decimal::new(rng.i64(1..10_000_000), 2),
    });
    let bare: Vec<_> =
        payments.iter().map(|&Payment { id, at, amount }| BarePayment { id, at, amount }).collect();
    let theirs: Vec<_> =
        payments.iter().map(|&Payment { id, at, amount }| PeerPayment { id, at, amount }).collect();
    let (data, expected, their_expected) =
        (Workload::of(&payments), json(&payments), json(&theirs));
    let fast = || {
        data.reader(FAST, &their_expected, |datum| {
            serde_avro_fast::from_datum_slice::<PeerPayment>(datum, &data.fast)
        })
    };
    let adapted = data
        .reader(OURS, &expected, |datum| avro_serde::from_slice::<Payment>(datum, &data.schema));
    suite.contest("decode logical types", COUNT, adapted.into_iter().chain(fast()).collect());
    let plain = data.reader(OURS, &expected, |datum| {
        avro_serde::from_slice::<BarePayment>(datum, &data.schema)
    });
    suite.contest(
        "decode logical types, no attribute",
        COUNT,
        plain.into_iter().chain(fast()).collect(),
    );

    let fast = || data.fast_writer(&theirs);
    suite.contest(
        "encode logical types",
        COUNT,
        data.our_writer(&payments).into_iter().chain(fast()).collect(),
    );
    suite.contest(
        "encode logical types, no attribute",
        COUNT,
        data.our_writer(&bare).into_iter().chain(fast()).collect(),
    );
}

/// Here the floor is the same record with `serde_bytes`, which the peers need.
fn bytes(suite: &mut Suite) {
    let marked = generate(COUNT / 10, |rng| MarkedBlob {
        digest: std::array::from_fn(|_| rng.u8(..)),
        body: text(rng, 200..=1000).into_bytes(),
    });
    let bare: Vec<_> =
        marked.iter().map(|blob| Blob { digest: blob.digest, body: blob.body.clone() }).collect();
    let (data, expected) = (Workload::of(&marked), json(&marked));
    let mut entrants = data.borrowing_readers::<MarkedBlob>(&expected);
    entrants[0].0 = FLOOR;
    entrants.extend(
        data.reader(OURS, &expected, |datum| avro_serde::from_slice::<Blob>(datum, &data.schema)),
    );
    suite.contest("decode bytes, no attribute", data.len(), entrants);

    let mut entrants = data.writers(&marked);
    entrants[0].0 = FLOOR;
    entrants.extend(data.our_writer(&bare));
    suite.contest("encode bytes, no attribute", data.len(), entrants);
}
