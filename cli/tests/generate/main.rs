//! The generator. Its output for three schemas and a protocol is kept in `tests/data`, and compiled here.

mod config;
mod impls;
mod protocols;

use avro_serde::{Schema, Value};
use avro_serde_cli::{CalendarCrate, DecimalCrate, Generator};
use pretty_assertions::assert_eq;

const ORDER: &str = include_str!("../data/order.avsc");
const AWKWARD: &str = include_str!("../data/awkward.avsc");
const DEFAULTS: &str = include_str!("../data/defaults.avsc");

#[expect(missing_docs, reason = "the schemas document little")]
pub mod generated {
    include!("../data/order.rs");
    include!("../data/awkward.rs");
    include!("../data/defaults.rs");
}

use generated::shop::v1::{Order, OrderCoupon, Status};
use generated::r#type::self_::serde::AwkwardNames;

fn generate(json: &str) -> String {
    Generator::default().generate([("test.avsc", json)]).unwrap()
}

/// `code` on one line.
fn words(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn record_of(ty: &str) -> String {
    format!(r#"{{"type": "record", "name": "R", "fields": [{{"name": "f", "type": {ty}}}]}}"#)
}

/// Set `AVRO_BLESS` to write the files anew.
#[test]
fn the_kept_output_is_current() {
    let order = Generator::default().borrowing().generate([("order.avsc", ORDER)]).unwrap();
    let mail = Generator::default().generate([("mail.avdl", protocols::MAIL)]).unwrap();
    for (file, code) in [
        ("order.rs", order),
        ("mail.rs", mail),
        ("awkward.rs", generate(AWKWARD)),
        ("defaults.rs", generate(DEFAULTS)),
    ] {
        let path = format!("{}/tests/data/{file}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("AVRO_BLESS").is_some() {
            std::fs::write(&path, &code).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"), code);
    }
}

#[test]
fn derived_schemas_keep_docs_aliases_defaults_and_attributes() {
    let json = |schema: &Schema| schema.to_string().parse::<serde_json::Value>().unwrap();
    assert_eq!(json(Schema::of::<Order>().unwrap()), json(&ORDER.parse().unwrap()));
    assert_eq!(json(Schema::of::<AwkwardNames>().unwrap()), json(&AWKWARD.parse().unwrap()));
}

#[test]
fn generated_types_read_an_older_writer() {
    let writer: Schema = r#"{"type": "record", "name": "Purchase", "fields": [
        {"name": "buyer", "type": "string"}, {"name": "id", "type": "int"},
        {"name": "placedAt", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "lines", "type": {"type": "array", "items": ["null"]}},
        {"name": "coupon", "type": "string"}
    ]}"#
    .parse()
    .unwrap();
    let order: Order = avro_serde::from_slice(b"\x06Ada\x0e\xa0\x1f\x00\x02X", &writer).unwrap();
    let expected = Order {
        id: 7,
        customer_name: "Ada",
        placed_at: 2,
        status: Status::New,
        lines: Vec::new(),
        coupon: Some(OrderCoupon::String("X")),
        fees: [("rebate", -1.5)].into(),
        replaces: None,
    };
    assert_eq!(order, expected);
    let source: Schema = ORDER.parse().unwrap();
    let bytes = avro_serde::to_vec(&order, &source).unwrap();
    assert_eq!(avro_serde::from_slice::<Value>(&bytes, &source).unwrap()["customerName"], "Ada");
}

#[test]
fn a_doc_string_stays_text() {
    let code = generate(AWKWARD);
    let comments = code.lines().filter_map(|line| line.trim().strip_prefix("///"));
    let expected = [
        " Not a test:",
        "",
        r" \`\`\`",
        " panic!()",
        r" \`\`\`",
        "",
        " panic!()",
        "",
        r" \- ~~~",
        r#" 1\. \[link\] \<b> `Vec<u8>` <https://example.com/a_b>.\u{d}*/ #\[cfg(any())\] \u{202e}""#,
        " Too long for an array.",
    ];
    assert_eq!(comments.collect::<Vec<_>>(), expected);
}

#[test]
fn logical_types_use_the_chosen_crates() {
    let field = |generator: Generator, base: &str, logical: &str| {
        let schema = record_of(&format!(r#"{{"type": "{base}", "logicalType": "{logical}"}}"#));
        let code = generator.generate([("r.avsc", schema)]).unwrap();
        code.lines().find_map(|line| line.strip_prefix("    pub f: ")).unwrap().to_owned()
    };
    let plain = Generator::default();
    assert_eq!(field(plain, "int", "date"), "i32,");
    assert_eq!(
        field(plain.with_calendar(CalendarCrate::Jiff), "int", "date"),
        "jiff::civil::Date,"
    );
    let time = plain.with_calendar(CalendarCrate::Time);
    assert_eq!(field(time, "long", "timestamp-nanos"), "time::OffsetDateTime,");
    assert_eq!(field(time, "string", "uuid"), "String,");
    assert_eq!(field(plain.with_uuid().borrowing(), "string", "uuid"), "uuid::Uuid,");
    let big = plain.with_decimal(DecimalCrate::BigDecimal);
    assert_eq!(field(big, "bytes", "big-decimal"), "bigdecimal::BigDecimal,");
}

#[test]
fn a_schema_without_a_name_is_named_after_its_file() {
    let schemas = [
        ("in/tag-list.avsc", r#"{"type": "array", "items": "string"}"#),
        ("1.avsc", r#"["int", "long"]"#),
    ];
    let code = Generator::default().generate(schemas).unwrap();
    assert!(code.contains("pub struct TagList(pub Vec<String>);"), "{code}");
    assert!(code.contains("pub enum V1 {\n    Int(i32),\n    Long(i64),\n}"), "{code}");
}

#[test]
fn schemas_share_their_types_in_any_order() {
    let hash = r#"{"type": "fixed", "name": "Hash", "size": 4}"#;
    let schemas = [("a", record_of(r#""Hash""#)), ("b", hash.into()), ("c", hash.into())];
    let code = Generator::default().generate(schemas).unwrap();
    assert_eq!(code, generate(&record_of(hash)));
}

#[test]
fn an_error_names_its_file() {
    let error = |second: &str| {
        let schemas = [("a.avsc", r#""int""#), ("b.avsc", second)];
        Generator::default().generate(schemas).unwrap_err().to_string()
    };
    assert!(error("{").starts_with("b.avsc: cannot be read as JSON"), "{}", error("{"));
    let unknown = error(&record_of(r#""Nowhere""#));
    assert!(unknown.starts_with("b.avsc: R.f: ") && unknown.contains("(at line 1 "), "{unknown}");
}

#[test]
fn nesting_is_refused_before_the_stack_runs_out() {
    let arrays =
        |depth| r#"{"type": "array", "items": "#.repeat(depth) + r#""int""# + &"}".repeat(depth);
    let attribute =
        |depth| format!(r#"{{"type": "int", "x": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    let error = |ty: String| {
        Generator::default().generate([("r", record_of(&ty))]).unwrap_err().to_string()
    };
    assert!(generate(&record_of(&arrays(24))).contains("i32"));
    assert!(generate(&record_of(&attribute(127))).contains("type_attr"));
    assert_eq!(error(arrays(200)), "r: R.f: collections and unions nest more than 24 deep");
    let namespace =
        format!(r#"{{"type": "fixed", "name": "{}F", "size": 1}}"#, "a.".repeat(99_999));
    assert!(error(namespace).ends_with("the namespace has more than 24 parts"));
    assert!(error(attribute(500)).contains("cannot be written in Rust"));
}

#[test]
fn no_generated_name_is_the_spelling_of_another_avro_name() {
    let fixed = |name: &str| format!(r#"{{"type": "fixed", "name": "{name}", "size": 1}}"#);
    let union = |names: &[&str]| {
        let branches =
            names.iter().map(|&name| if name == "int" { r#""int""#.into() } else { fixed(name) });
        record_of(&format!("[{}]", branches.collect::<Vec<_>>().join(",")))
    };
    let symbols = r#"{"type": "enum", "name": "Unit", "symbols": ["mW", "MW", "MW2"]}"#;
    let fields = r#"{"type": "record", "name": "R", "fields": [
        {"name": "aB", "type": "int"}, {"name": "a_b", "type": "long"}, {"name": "a_b_2", "type": "float"}]}"#;
    for (schema, expected) in [
        (symbols.to_owned(), r#"#[serde(rename = "mW")] MW3, Mw, Mw2,"#),
        (fields.to_owned(), "pub a_b_3: i32, pub a_b: i64, pub a_b_2: f32,"),
        (union(&["int", "Int"]), "{ Int2(i32), Int(Int), }"),
        (union(&["a.Id", "b.Id", "c.Id2"]), "{ Id(a::Id), Id3(b::Id), Id2(c::Id2), }"),
        (
            union(&["string_", "String", "RF"]),
            "pub enum RF2 { StringFixed(StringFixed), StringFixed2(StringFixed2), RF(RF), }",
        ),
        (union(&["Shop.A", "shop.B"]), "{ A(shop_2::A), B(shop::B), }"),
    ] {
        let code = words(&generate(&schema));
        assert!(code.contains(expected), "{code}");
    }
}

#[test]
fn a_number_that_rust_cannot_write_is_refused() {
    let schema = record_of(r#"{"type": "int", "x": [1e999]}"#);
    let error = Generator::default().generate([("r", schema)]).unwrap_err().to_string();
    assert!(error.contains("cannot be written in Rust: number out of range"), "{error}");
}
