//! Shapes of data other than the main workloads, so that no path is left slow.

use std::collections::BTreeMap;

use avro_serde::{Accessor, AvroSchema};
use serde::{Deserialize, Serialize};

use crate::entrants::{Workload, json};
use crate::harness::{FAST, FLOOR, OURS, Pass, Suite};
use crate::records::{self, COUNT, borrowed, generate, millis, mixed_int, owned, records, text};

const FEW: usize = COUNT / 10;

/// A struct with many fields of one type, and a function that fills them.
macro_rules! columns {
    ($name:ident: $type:ty; $($field:ident)*) => {
        records! { pub struct $name { $($field: $type),* } }

        impl $name {
            fn filled(mut make: impl FnMut() -> $type) -> Self {
                Self { $($field: make()),* }
            }
        }
    };
}

columns!(Sparse: Option<i64>;
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9);
columns!(Wide: i32;
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9
    e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9 h0 h1 h2 h3 h4 h5 h6 h7 h8 h9
    i0 i1 i2 i3 i4 i5 i6 i7 i8 i9 j0 j1 j2 j3 j4 j5 j6 j7 j8 j9 k0 k1 k2 k3 k4 k5 k6 k7 k8 k9 l0 l1 l2 l3 l4 l5 l6 l7 l8 l9
    m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 n0 n1 n2 n3 n4 n5 n6 n7 n8 n9 o0 o1 o2 o3 o4 o5 o6 o7 o8 o9 p0 p1 p2 p3 p4 p5 p6 p7 p8 p9
    q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 t0 t1 t2 t3 t4 t5 t6 t7 t8 t9);

macro_rules! twenty {
    ($($name:ident)*) => {
        records! {
            pub enum Twenty { $($name($name)),* }
            $(pub struct $name { id: i64, count: i32 })*
        }

        const TWENTY: [fn(i64, i32) -> Twenty; 20] = [$(|id, count| Twenty::$name($name { id, count })),*];
    };
}

twenty!(A B C D E F G H I J K L M N O P Q R S T);

records! {
    pub struct Link { weight: i32, next: Option<Box<Link>> }
    pub struct Letter { body: String }
    pub struct Labels { labels: BTreeMap<String, i64> }
    pub struct Hashes { trace: i64, span: i64, nanos: i64, digest: i64 }
    pub struct Key { id: i64 }
    pub struct Page { id: String, url: String, language: String }
    #[derive(Default)]
    pub struct Hollow { tags: Vec<String>, labels: BTreeMap<String, i64>, ids: Vec<i64>, note: String }
    #[serde(rename = "Series")]
    pub struct SeriesId { id: i64 }
    pub struct Stamp { id: i64, at: i64 }

    pub struct Flattened {
        #[serde(flatten)]
        stamp: Stamp,
        note: String,
        count: i32,
    }

    #[serde(tag = "kind")]
    pub enum Tagged {
        Start { id: i64, at: i64 },
        Stop { id: i64, code: i32 },
    }

    /// An order whose fields come in another order than the schema's.
    #[serde(rename = "Order")]
    pub struct Shuffled {
        gift: bool,
        customer: String,
        id: i64,
        placed: i64,
        lines: Vec<owned::Line>,
        address: owned::Address,
        coupon: Option<String>,
        status: records::Status,
        total: f64,
        points: i32,
    }

    pub struct Three { f3: f64, f20: i64, f38: i32 }
}

/// Fifty types, which differ only in their argument.
#[derive(AvroSchema, Deserialize, Serialize)]
struct View<const NUMBER: usize> {
    id: i64,
    total: f64,
}

pub fn run(suite: &mut Suite) {
    suite.both_ways("mostly null", || {
        generate(FEW, |rng| Sparse::filled(|| (rng.u8(..10) == 0).then(|| millis(rng))))
    });
    suite.both_ways("200 fields", || generate(FEW, |rng| Wide::filled(|| mixed_int(rng))));
    suite.both_ways("20 levels deep", || {
        let link = |next: Option<Link>, weight| Some(Link { weight, next: next.map(Box::new) });
        generate(FEW, |rng| (0..20).map(|_| mixed_int(rng)).fold(None, link).unwrap())
    });
    suite.both_ways("long non-ASCII text", || {
        generate(FEW, |rng| Letter {
            body: (0..rng.usize(200..800))
                .map(|_| rng.choice(['a', ' ', 'é', 'ж', '語']).unwrap())
                .collect(),
        })
    });
    suite.both_ways("text of up to 120 bytes", || {
        generate(FEW, |rng| Page {
            id: text(rng, 36..=36),
            url: text(rng, 40..=120),
            language: text(rng, 2..=3),
        })
    });
    suite.both_ways("longs of 9 and 10 bytes", || {
        generate(COUNT, |rng| Hashes {
            trace: rng.i64(..),
            span: rng.i64(..),
            nanos: millis(rng) * 1_000_000,
            digest: rng.i64(..),
        })
    });
    suite.both_ways("a key of 4 bytes", || {
        generate(COUNT, |rng| Key { id: rng.i64(0..10_000_000) })
    });
    suite.both_ways("empty collections", || vec![Hollow::default(); COUNT]);
    if suite.wants("decode past a series") {
        let series = records::series();
        let (data, ids) =
            (Workload::of(&series), series.iter().map(|series| SeriesId { id: series.id }));
        suite.contest(
            "decode past a series",
            data.len(),
            data.borrowing_readers::<SeriesId>(&json(&ids.collect::<Vec<_>>())),
        );
    }
    suite.both_ways("maps", || {
        generate(FEW, |rng| Labels {
            labels: (0..rng.usize(2..12)).map(|_| (text(rng, 4..=12), millis(rng))).collect(),
        })
    });
    suite.both_ways("union of 20 records", || {
        generate(COUNT, |rng| TWENTY[rng.usize(..20)](millis(rng), mixed_int(rng)))
    });
    suite.both_ways("flatten", || {
        generate(COUNT, |rng| Flattened {
            stamp: Stamp { id: rng.i64(0..1 << 40), at: millis(rng) },
            note: text(rng, 4..=20),
            count: mixed_int(rng),
        })
    });
    suite.both_ways("internally tagged", || {
        generate(COUNT, |rng| match rng.bool() {
            true => Tagged::Start { id: rng.i64(0..1 << 40), at: millis(rng) },
            false => Tagged::Stop { id: rng.i64(0..1 << 40), code: mixed_int(rng) },
        })
    });
    if ["encode out of order", "decode 50 types", "decode on two threads"]
        .iter()
        .any(|name| suite.wants(name))
    {
        orders(suite);
    }
    if ["decode 3 of 40 fields", "first of 40 fields by accessor"]
        .iter()
        .any(|name| suite.wants(name))
    {
        forty(suite);
    }
}

fn orders(suite: &mut Suite) {
    let orders = records::orders();
    let data = Workload::of(&orders);
    let shuffled = orders.iter().cloned().map(|order| {
        let owned::Order {
            id,
            placed,
            customer,
            coupon,
            status,
            address,
            lines,
            points,
            total,
            gift,
        } = order;
        Shuffled { gift, customer, id, placed, lines, address, coupon, status, total, points }
    });
    suite.contest("encode out of order", COUNT, data.writers(&shuffled.collect::<Vec<_>>()));

    macro_rules! views {
        ($($n:literal)*) => {(
            [$((|datum, schema| avro_serde::from_slice::<View<$n>>(datum, schema).unwrap().id) as fn(&[u8], &_) -> i64),*],
            [$((|datum, schema| serde_avro_fast::from_datum_slice::<View<$n>>(datum, schema).unwrap().id) as fn(&[u8], &_) -> i64),*],
        )};
    }
    let (ours, theirs) = views!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49);
    for ((ours, theirs), (datum, order)) in
        ours.iter().zip(&theirs).zip(data.datums.iter().zip(&orders))
    {
        assert_eq!((ours(datum, &data.schema), theirs(datum, &data.fast)), (order.id, order.id));
    }
    let (mut ours, mut theirs) = (ours.iter().cycle(), theirs.iter().cycle());
    let entrants = vec![
        data.pass(OURS, |datum| ours.next().map(|read| read(datum, &data.schema))),
        data.pass(FAST, |datum| theirs.next().map(|read| read(datum, &data.fast))),
    ];
    suite.contest("decode 50 types", COUNT, entrants);

    let entrants = vec![
        on_two_threads(OURS, &data, |datum| {
            avro_serde::from_slice::<borrowed::Order<'_>>(datum, &data.schema).unwrap()
        }),
        on_two_threads(FAST, &data, |datum| {
            serde_avro_fast::from_datum_slice::<borrowed::Order<'_>>(datum, &data.fast).unwrap()
        }),
    ];
    suite.contest("decode on two threads", 2 * COUNT, entrants);
}

fn on_two_threads<'a, T>(
    name: &'static str,
    data: &'a Workload,
    read: impl Fn(&'a [u8]) -> T + Sync + 'a,
) -> Pass<'a> {
    let datums = &data.datums;
    let pass = move || {
        let all = || datums.iter().for_each(|datum| _ = std::hint::black_box(&read(datum)));
        std::thread::scope(|scope| {
            scope.spawn(all);
            all();
        });
    };
    (name, Box::new(pass))
}

/// A record of forty fields, in turn a long, a string, an int and a double.
fn forty(suite: &mut Suite) {
    use avro_serde::{Value, value::Record};
    let schema = |count: usize| {
        let field = |index: usize| {
            format!(
                r#"{{"name":"f{index}","type":"{}"}}"#,
                ["long", "string", "int", "double"][index % 4]
            )
        };
        format!(
            r#"{{"type":"record","name":"Forty","fields":[{}]}}"#,
            (0..count).map(field).collect::<Vec<_>>().join(",")
        )
    };
    let rows = |count: usize| {
        generate(COUNT / 4, |rng| {
            let value = |index: usize| match index % 4 {
                0 => Value::Long(millis(rng)),
                1 => Value::String(text(rng, 4..=24)),
                2 => Value::Int(mixed_int(rng)),
                _ => Value::Double(rng.f64()),
            };
            Value::Record(Record::new(
                "Forty",
                (0..count).map(|index| format!("f{index}")).zip((0..count).map(value)),
            ))
        })
    };
    let (long, short) = (rows(40), rows(4));
    let (data, alone) = (Workload::under(&schema(40), &long), Workload::under(&schema(4), &short));
    let three =
        |row: &Value| serde_json::json!({"f3": row["f3"], "f20": row["f20"], "f38": row["f38"]});
    suite.contest(
        "decode 3 of 40 fields",
        data.len(),
        data.borrowing_readers::<Three>(&long.iter().map(three).collect::<Vec<_>>()),
    );

    // The floor is the same accessor on records of four fields.
    let (first, only) =
        (Accessor::new(&data.schema, "f0").unwrap(), Accessor::new(&alone.schema, "f0").unwrap());
    let firsts = |rows: &[Value]| json(&rows.iter().map(|row| &row["f0"]).collect::<Vec<_>>());
    let entrants = [
        data.reader(OURS, &firsts(&long), |datum| first.get::<i64>(datum)),
        alone.reader(FLOOR, &firsts(&short), |datum| only.get::<i64>(datum)),
    ];
    suite.contest(
        "first of 40 fields by accessor",
        data.len(),
        entrants.into_iter().flatten().collect(),
    );
}
