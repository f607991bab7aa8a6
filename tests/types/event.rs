//! One realistic event that uses most features at once, and its next version.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use pretty_assertions::assert_eq;
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::check::*;

mod first {
    use super::*;

    types! {
        #[avro(namespace = "shop")]
        #[serde(rename_all = "camelCase")]
        pub struct Event {
            #[serde(flatten)]
            pub header: Header,
            pub order_id: u64,
            pub changes: Vec<Change>,
            #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
            pub stock: BTreeMap<u32, i32>,
        }
        pub struct Header {
            #[avro(fixed)]
            pub id: Uuid,
            #[avro(logical = "timestamp-millis")]
            pub at: DateTime<Utc>,
            pub signature: Option<Vec<u8>>,
        }
        #[avro(namespace = "shop")]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Change {
            Paid {
                #[avro(decimal(precision = 10, scale = 2))]
                amount: Decimal,
            },
            Shipped {
                due: NaiveDate,
            },
            Cancelled,
        }
    }
}

mod second {
    use super::*;

    types! {
        #[avro(namespace = "shop.v2")]
        pub struct Event {
            pub changes: Vec<Change>,
            #[serde(with = "avro_serde::direct")]
            pub at: DateTime<Utc>,
            pub id: Uuid,
            #[serde(alias = "orderId")]
            pub order: u64,
            pub signature: Option<serde_bytes::ByteBuf>,
            pub stock: BTreeMap<u64, i64>,
        }
        #[avro(namespace = "shop.v2")]
        #[serde(rename_all = "snake_case")]
        pub enum Change {
            Cancelled {
                reason: Option<String>,
            },
            Refunded(Decimal),
            Shipped {
                due: NaiveDate,
            },
            Paid {
                #[avro(decimal(precision = 14, scale = 4))]
                amount: Decimal,
            },
        }
    }
}

fn both_versions() -> (first::Event, second::Event) {
    let (id, at) = (Uuid::from_bytes([7; 16]), "1969-12-31T23:59:59.999Z".parse().unwrap());
    let (amount, due) = (Decimal::new(1234, 2), "2022-01-08".parse().unwrap());
    let old = first::Event {
        header: first::Header { id, at, signature: Some(vec![255]) },
        order_id: 21,
        changes: vec![
            first::Change::Paid { amount },
            first::Change::Shipped { due },
            first::Change::Cancelled,
        ],
        stock: [(7, -1)].into(),
    };
    let new = second::Event {
        changes: vec![
            second::Change::Paid { amount },
            second::Change::Shipped { due },
            second::Change::Cancelled { reason: None },
        ],
        at,
        id,
        order: 21,
        signature: Some(vec![255].into()),
        stock: [(7, -1)].into(),
    };
    (old, new)
}

fn first_datum() -> Vec<u8> {
    crate::common::bytes(
        "07070707070707070707070707070707 01 0202ff 2a 06 000404d2 02f0a802 04 00 02023701 00",
    )
}

#[test]
fn it_round_trips() {
    let id =
        merged([logical("uuid"), fixed("Fixed_16_uuid", 16), serde_json::json!({"namespace": ""})]);
    let changes = array(vec![
        record!("Change_paid", amount: (decimal(10, 2))),
        record!("Change_shipped", due: (logical("date"))),
        record!("Change_cancelled"),
    ]);
    let schema = record!("Event" + {"namespace": "shop"}, id: id, at: (logical("timestamp-millis")),
        signature: ["null", "bytes"] + {"default": null}, orderId: "long", changes: changes,
        stock: (map("int")) + {"default": {}});
    round_trip(both_versions().0, schema, &first_datum());
}

#[test]
fn the_next_version_reads_it_and_writes_the_new_units() {
    let (old, new) = both_versions();
    assert_eq!(evolve::<second::Event, _>(&old).unwrap(), new);
    let head = crate::common::bytes("06 060601e208 04f0a802 0000 00 cf0f 48");
    encodes(
        &new,
        &[&head[..], b"07070707-0707-0707-0707-070707070707\x2a\x02\x02\xff\x02\x027\x01\0"]
            .concat(),
    );
}

#[test]
fn the_first_version_writes_for_the_next_ones_readers() {
    let (old, new) = both_versions();
    let schema = avro_serde::Schema::of::<second::Event>().unwrap();
    assert_eq!(
        avro_serde::to_vec(&old, schema).unwrap(),
        avro_serde::to_vec(&new, schema).unwrap()
    );
}
