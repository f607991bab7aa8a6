//! Packages whose build scripts generate their types, compiled and run.

use avro_serde_cli::Generator;
use pretty_assertions::assert_eq;

use crate::generated::with_crates;
use crate::scratch::Scratch;

const DEFAULTS: &str = include_str!("../data/defaults.avsc");
const INCLUDE: &str = r#"include!(concat!(env!("OUT_DIR"), "/schemas.rs"));"#;

#[test]
#[ignore = "compiles a package"]
fn defaults_are_right_with_every_crate_and_clippy_is_quiet() {
    let mut scratch = Scratch::new("defaults").with_clippy();
    let generators = [Generator::default(), Generator::default().borrowing()];
    for generator in with_crates().into_iter().chain(generators) {
        let awkward = include_str!("../data/awkward.avsc");
        let many = format!(
            r#"{{"type": "record", "name": "Many", "fields": [
                {{"name": "no", "type": ["null", {{"type": "enum", "name": "No", "symbols": []}}], "default": null}},
                {{"name": "all", "type": {{"type": "array", "items": "string"}}, "default": {:?}}}]}}"#,
            ["x"; 2000]
        );
        let code = generator.generate([("d", DEFAULTS), ("a", awkward), ("m", &many)]).unwrap();
        scratch.add(code.clone(), "app::Settings", "check::<ROOT>()");
        scratch.add(generator.generate([("m", many)]).unwrap(), "Many", "check::<ROOT>()");
    }
    let printed = scratch.run(
        r#"fn check<T>()
        where
            T: avro_serde::AvroSchema + serde::Deserialize<'static> + Default + PartialEq,
        {
            let name = avro_serde::Schema::of::<T>().unwrap().root().label();
            let empty = format!("{{\"type\": \"record\", \"name\": {name:?}, \"fields\": []}}");
            println!("{}", T::default() == avro_serde::from_slice(b"", &empty.parse().unwrap()).unwrap());
        }"#,
    );
    assert_eq!(printed, ["true"; 10]);
}

#[test]
#[ignore = "compiles a package"]
fn a_build_script_runs_again_when_its_folder_gains_a_file() {
    let script = r#"fn main() -> Result<(), avro_serde_cli::Error> {
        avro_serde_cli::Config::default().build(["schemas"], "schemas.rs")
    }"#;
    let first = ("schemas/sub/a.avsc", r#"{"type": "enum", "name": "A", "symbols": ["ONE"]}"#);
    let second = ("schemas/sub/b.avdl", "enum B { ONE }");
    for (files, root) in [(&[first][..], "A"), (&[first, second], "B")] {
        let mut scratch = Scratch::new("folder").with_build_script(script).with_schemas(files);
        scratch.add(INCLUDE.to_owned(), root, r#"println!("{}", ROOT::One)"#);
        assert_eq!(scratch.run(""), ["ONE"]);
    }
}

#[test]
#[ignore = "compiles a package"]
fn the_users_types_and_those_of_other_runs_keep_the_schema() {
    let order = r#"namespace shop;
        schema Order;
        import idl "common/common.avdl";
        record Money { long cents; bytes mark = "a"; map<int> parts = {"z": 1, "a": 2}; }
        record Order {
            long id = 5;
            timestamp_ms at = 1500;
            string? note = "n";
            array<string> tags = ["b", "a"];
            Money total = {"cents": 9};
            union { null, Money, string, common.Address } to = {"cents": 1};
            map<common.Address> homes = {"k": {"zip": 7}};
            common.Address home = {"zip": "Z"};
            map<Order> parts = {};
            bytes stamp = "s";
            Bare one = "X";
            Bare two = "X";
        }"#;
    let files = [
        ("schemas/order.avdl", order),
        ("schemas/common/bare.avsc", r#"{"type": "enum", "name": "Bare", "symbols": ["X"]}"#),
        (
            "schemas/common/common.avdl",
            r#"namespace common; import schema "bare.avsc"; record Address { union { int, string } zip; bytes b = "b"; }"#,
        ),
    ];
    let script = r##"use avro_serde_cli::{Config, Impl};
    fn main() -> Result<(), avro_serde_cli::Error> {
        Config::default().build(["schemas/common/bare.avsc"], "bare.rs")?;
        let base = Config::default().with_extern("crate::bare", ["schemas/common/bare.avsc"]);
        base.build(["schemas/common"], "common.rs")?;
        Config::default()
            .with_extern("super::common", ["schemas/common"])
            .with_extern("crate::bare", ["schemas/common/bare.avsc"])
            .with_type("shop.Money", "crate::Money")
            .with_type("shop.Order.id", "crate::Id")
            .with_type("shop.Order.at", "std::time::SystemTime")
            .with_type("shop.Order.note", "std::borrow::Cow<'a, str>")
            .with_type("shop.Order.tags", "std::collections::BTreeSet<String>")
            .with_type("shop.Order.homes", "std::collections::BTreeMap<String, super::common::common::Address>")
            .with_type("shop.Order.parts", "std::collections::BTreeMap<String, Order<'a>>")
            .with_attribute("shop.Order", "#[non_exhaustive]")
            .without_impl("shop.OrderTo", Impl::From)
            .build(["schemas"], "schemas.rs")
    }"##;
    let mut scratch =
        Scratch::new("own_types").with_build_script(script).with_schemas(&files).with_clippy();
    scratch.add(INCLUDE.to_owned(), "shop::Order", "show(&ROOT::default())");
    let printed = scratch.run(
        r#"mod bare { include!(concat!(env!("OUT_DIR"), "/bare.rs")); }
        mod common { include!(concat!(env!("OUT_DIR"), "/common.rs")); }
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Money { cents: i64 }
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, avro_serde::AvroSchema)]
        pub struct Id(u32);
        impl From<Money> for case_0::shop::OrderTo {
            fn from(money: Money) -> Self { Self::Money(money) }
        }
        fn show(order: &case_0::shop::Order) {
            let schema = avro_serde::Schema::of::<case_0::shop::Order>().unwrap();
            let datum = avro_serde::to_vec(order, schema).unwrap();
            assert_eq!(&avro_serde::from_slice::<case_0::shop::Order>(&datum, schema).unwrap(), order);
            println!("{}", schema.canonical_form());
            println!("{:?}", (&order.id, order.at.duration_since(std::time::UNIX_EPOCH), &order.note));
            println!("{:?}", (&order.tags, &order.total, &order.to, &order.homes["k"].zip, &order.home.zip));
        }"#,
    );
    let source = avro_serde_idl::read(Scratch::folder("own_types").join(files[0].0)).unwrap();
    let expected = [
        &source.schema().unwrap().canonical_form(),
        r#"(Id(5), Ok(1.5s), Some("n"))"#,
        r#"({"a", "b"}, Money { cents: 9 }, Some(Money(Money { cents: 1 })), Int(7), String("Z"))"#,
    ];
    assert_eq!(printed, expected);
}

#[test]
#[ignore = "compiles a package"]
fn the_producer_recipe_runs_and_its_gate_stops_a_breaking_change() {
    let page = include_str!("../../../docs/recipes.md");
    let recipe = page.split("\n## ").find(|it| it.starts_with("A producer")).unwrap();
    let blocks = recipe.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = blocks.map(|block| block.split_once('\n').unwrap().1).collect();
    let [_, current, released, script, program] = blocks[..] else { panic!("{blocks:?}") };
    let run = |current| {
        let files = [("schemas/order.avsc", current), ("released/order-1.avsc", released)];
        Scratch::new("recipe").with_build_script(script).with_schemas(&files).run_program(program)
    };
    assert_eq!(run(current).unwrap(), ["[0, 0, 0, 0, 42, 14, 6, 65, 100, 97, 2]"]);
    let added = r#""fields": [{"name": "note", "type": "string", "default": ""},"#;
    let extended = current.replace(r#""fields": ["#, added);
    assert_eq!(run(&extended).unwrap(), ["[0, 0, 0, 0, 42, 0, 14, 6, 65, 100, 97, 2]"]);
    let breaking = extended.replace(r#", "default": """#, "");
    let error = run(&breaking).unwrap_err();
    assert!(error.contains("order-1.avsc") && error.contains("Order.note"), "{error}");
}
