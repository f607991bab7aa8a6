//! Fields of the commonest types go around serde's impls for them. A newtype hides the type, and
//! so shows what those impls would have made of the same input, be it sound or damaged.

use std::collections::BTreeMap;
use std::fmt::Debug;

use avro_serde::{AvroSchema, Decoder, Schema, Value, from_slice, to_vec};
use fastrand::Rng;
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::common::{bytes, record, schema};
use crate::generate::exact;

#[derive(AvroSchema, Serialize, Deserialize)]
#[serde(transparent)]
struct Hidden<T>(T);

impl<T: Debug> Debug for Hidden<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! rows {
    ($($(#[$attribute:meta])* $field:ident: $type:ty,)*) => {
        #[derive(AvroSchema, Serialize, Deserialize, Debug)]
        struct Row<'a> {
            $($(#[$attribute])* $field: $type,)*
            items: Vec<Option<i64>>,
            entries: BTreeMap<String, u32>,
        }

        mod hidden {
            use super::*;

            #[derive(AvroSchema, Serialize, Deserialize, Debug)]
            pub struct Row<'a> {
                $($(#[$attribute])* $field: Hidden<$type>,)*
                items: Vec<Hidden<Option<i64>>>,
                entries: BTreeMap<String, Hidden<u32>>,
            }
        }
    };
}

rows! {
    #[avro(default = true)] flag: bool,
    #[avro(default = -7)] int: i32,
    #[avro(default = 9000000000000000000)] long: i64,
    #[avro(default = 1)] narrow: u32,
    #[avro(default = 2)] unsigned: u64,
    #[avro(default = 1.5)] float: f32,
    #[avro(default = -2.5)] double: f64,
    #[serde(borrow)] #[avro(default = "wéb")] text: &'a str,
    #[avro(default = "app")] owned: String,
    #[avro(default = null)] some_flag: Option<bool>,
    #[avro(default = null)] some_int: Option<i32>,
    #[avro(default = null)] some_unsigned: Option<u64>,
    #[avro(default = null)] some_float: Option<f32>,
    #[avro(default = null)] some_double: Option<f64>,
    #[serde(borrow)] #[avro(default = null)] some_text: Option<&'a str>,
    #[avro(default = null)] some_owned: Option<String>,
}

/// The row's own schema with some fields dropped, added, swapped, or given their null last.
fn drifted(random: &mut Rng) -> serde_json::Value {
    let own = Schema::of::<Row<'_>>().unwrap().to_string();
    let mut writer: serde_json::Value = serde_json::from_str(&own).unwrap();
    let fields = writer["fields"].as_array_mut().unwrap();
    let extras = [json!("long"), json!("string"), json!("float"), json!(["null", "string"])];
    for change in 0..random.usize(..8) {
        let (at, other) = (random.usize(..fields.len()), random.usize(..fields.len()));
        match random.u8(..4) {
            0 if fields[at].get("default").is_some() => _ = fields.remove(at),
            1 => fields.swap(at, other),
            2 => _ = fields[at]["type"].as_array_mut().map(|branches| branches.reverse()),
            _ => {
                let extra = json!({"name": format!("extra_{change}"), "type": extras[other % 4]});
                fields.insert(at, extra);
            }
        }
    }
    writer
}

fn value_of(ty: &serde_json::Value, random: &mut Rng) -> serde_json::Value {
    let few = |random: &mut Rng| 0..random.usize(..4);
    match ty.as_str().or(ty["type"].as_str()) {
        Some("null") => json!(null),
        Some("boolean") => json!(random.bool()),
        Some("int") => json!(random.i32(..) >> random.u32(..32)),
        // Mostly such as fit a `u32`.
        Some("long") if random.u8(..8) != 0 => json!(random.u32(..) >> random.u32(..32)),
        Some("long") => json!(random.i64(..) >> random.u32(..64)),
        Some("float" | "double") => json!(random.f32()),
        Some("string") => json!("a".repeat(random.usize(..40)) + ["", "", "é"][random.usize(..3)]),
        Some("array") => few(random).map(|_| value_of(&ty["items"], random)).collect(),
        Some("map") => {
            few(random).map(|key| (key.to_string(), value_of(&ty["values"], random))).collect()
        }
        Some(_) => (ty["fields"].as_array().unwrap().iter())
            .map(|field| (field["name"].as_str().unwrap(), value_of(&field["type"], random)))
            .collect(),
        None => value_of(&ty[random.usize(..2)], random),
    }
}

fn shown(outcome: avro_serde::Result<impl Debug>) -> Result<String, String> {
    outcome.map(|value| format!("{value:?}")).map_err(|error| format!("{error:?}"))
}

#[test]
fn plain_fields_are_read_and_written_as_serde_would() {
    let mut accepted = 0;
    for mut random in (0..300).map(Rng::with_seed) {
        let text = drifted(&mut random);
        let writer = Schema::parse_lenient(&text.to_string()).unwrap();
        let by_name = Decoder::new(&writer, &schema(&Schema::of::<Row<'_>>().unwrap().to_string()));
        let by_name = by_name.unwrap();
        let sound =
            avro_serde::Encoder::new(&writer).encode(&value_of(&text, &mut random)).unwrap();
        for damage in 0..12 {
            let mut datum = sound.clone();
            let at = random.usize(..datum.len());
            match damage {
                0 => {}
                1..4 => datum = exact(&datum[..at]),
                _ => datum[at] = random.u8(..) >> random.u8(..7),
            }
            let plain = from_slice::<Row<'_>>(&datum, &writer);
            let hidden = from_slice::<hidden::Row<'_>>(&datum, &writer);
            if let (Ok(plain), Ok(hidden)) = (&plain, &hidden) {
                accepted += 1;
                for target in [&writer, Schema::of::<Row<'_>>().unwrap()] {
                    assert_eq!(shown(to_vec(plain, target)), shown(to_vec(hidden, target)));
                }
            }
            let expected = shown(hidden);
            assert_eq!(shown(plain), expected, "{writer} {datum:02x?}");
            assert_eq!(shown(by_name.decode::<Row<'_>>(&datum)), expected, "{writer} {datum:02x?}");
        }
    }
    assert!(accepted > 600, "only {accepted} datums were accepted");
}

#[test]
fn an_unsigned_field_beyond_a_long_is_refused_by_name() {
    #[derive(AvroSchema, Serialize)]
    struct Counter {
        seen: u64,
        limit: Option<u64>,
    }
    let write = |seen, limit| {
        let written = to_vec(&Counter { seen, limit }, Schema::of::<Counter>().unwrap());
        written.map_err(|error| error.path().to_owned())
    };
    assert_eq!(write(i64::MAX as u64, Some(1)), Ok(bytes("feffffffffffffffff01 02 02")));
    assert_eq!(write(1 << 63, None), Err("Counter.seen".to_owned()));
    assert_eq!(write(1, Some(1 << 63)), Err("Counter.limit".to_owned()));
}

#[test]
fn fields_beyond_the_first_thirty_two_go_the_same_way() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[derive(AvroSchema, Serialize, Deserialize)]
            struct Wide { $($field: i64),* }
            let names = [$(stringify!($field)),*];
            let field = |name: &&str| {
                let ty = if name.ends_with('3') { "int" } else { "long" };
                let skipped = format!(r#"{{"name": "before_{name}", "type": "null"}},"#);
                let skipped = if name.ends_with('5') { skipped.replace("null", "boolean") } else { skipped };
                format!(r#"{skipped} {{"name": "{name}", "type": "{ty}"}}"#)
            };
            let writer = record("Wide", &names.iter().map(field).collect::<Vec<_>>().join(","));
            let datum = (0..40).flat_map(|n| if n % 10 == 5 { vec![1, 2 * n] } else { vec![2 * n] });
            let wide: Wide = from_slice(&datum.collect::<Vec<u8>>(), &writer).unwrap();
            assert_eq!([$(wide.$field),*].to_vec(), (0..40).collect::<Vec<i64>>());
        };
    }
    wide!(a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9
          c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9);
}

#[test]
fn a_value_takes_more_items_than_the_first_block_announces() {
    let ints = schema(r#"{"type": "array", "items": "int"}"#);
    let value: Value = from_slice(&bytes("02 02  06 04 06 08  02 0a  00"), &ints).unwrap();
    assert_eq!(value, Value::Array((1..=5).map(Value::Int).collect()));
}

#[cfg(feature = "shortcut_switch")]
#[test]
fn small_records_read_by_their_type_agree_with_a_fault_at_any_place() {
    #[derive(AvroSchema, Serialize, Deserialize, Debug)]
    enum Team {
        Red,
        Blue,
    }
    #[derive(AvroSchema, Serialize, Deserialize, Debug)]
    struct Unit {
        team: Team,
        cell: (u16, i8, bool),
        speed: Option<[f32; 2]>,
        score: Option<u64>,
    }
    let unit = |n: u16| Unit {
        team: if n < 3 { Team::Red } else { Team::Blue },
        cell: (n * 4000, -5, n > 4),
        speed: n.is_multiple_of(2).then_some([1.5, -2.0]),
        score: n.is_multiple_of(3).then_some(u64::from(n) << 40),
    };
    let schema = Schema::of::<Vec<Unit>>().unwrap();
    let sound = to_vec(&(0..8).map(unit).collect::<Vec<_>>(), schema).unwrap();
    for (at, byte) in
        (0..sound.len()).flat_map(|at| [0, 1, 2, 4, 0x7f, 0x80, 0xff].map(|b| (at, b)))
    {
        let mut damaged = sound.clone();
        damaged[at] = byte;
        for bytes in [&damaged, &exact(&sound[..at])] {
            let read = || shown(from_slice::<Vec<Unit>>(bytes, schema));
            assert_eq!(read(), avro_serde::without_shortcuts(read), "{bytes:02x?}");
        }
    }
}
