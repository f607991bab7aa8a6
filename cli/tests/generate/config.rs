//! Options by name, folders, and errors about several files.

use std::fs;

use avro_serde_cli::{Config, Impl};
use pretty_assertions::assert_eq;

use crate::{DEFAULTS, ORDER, record_of, words};

fn order(config: Config) -> Result<String, String> {
    config.generate([("order.avsc", ORDER)]).map(|code| words(&code)).map_err(|it| it.to_string())
}

#[test]
fn derives_and_attributes_go_where_they_are_asked_for() {
    let config = Config::default()
        .with_derive("*", "Clone, serde::Serialize")
        .with_derive("shop.common.*", "Eq, rkyv::Serialize")
        .with_derive("shop.v1.Order", "super::Tagged")
        .with_attribute("shop.v1.Order", "non_exhaustive")
        .with_attribute("shop.v1.Order.customerName", "#[secret]")
        .with_attribute("shop.v1.Status.NEW", "#[first]");
    let code = order(config).unwrap();
    let added = code.split("Deserialize)] ").skip(1).map(|it| it.split_once("#[a").unwrap().0);
    assert_eq!(
        added.take(2).collect::<Vec<_>>(),
        [
            "#[derive(Eq, rkyv::Serialize)] ",
            "#[derive(super::super::super::Tagged)] #[non_exhaustive] "
        ]
    );
    for expected in ["Tagged)] pub enum OrderCoupon", "#[secret] #[avro(alias", "#[first] New,"] {
        assert!(code.contains(expected), "{code}");
    }
}

#[test]
fn a_derived_default_does_not_replace_the_schemas() {
    let config = Config::default().with_derive("app.Settings", "Default");
    let code = words(&config.generate([("defaults.avsc", DEFAULTS)]).unwrap());
    assert!(code.contains("Default for Settings"), "{code}");
    assert!(code.contains(r#"Deserialize)] #[avro(namespace = "app")] pub struct Settings"#));
}

#[test]
fn impls_can_be_left_out() {
    let impls = [Impl::Constructor, Impl::Default, Impl::Display, Impl::FromStr, Impl::From];
    let config = impls.into_iter().fold(Config::default(), |all, it| all.without_impl("*", it));
    assert!(!order(config).unwrap().contains("impl"));
    let config = Config::default().without_impl("shop.v1.Status", Impl::Display);
    let code = order(config.with_derive("shop.v1.OrderCoupon", "derive_more::From")).unwrap();
    assert!(code.contains("FromStr for") && !code.contains("Display") && !code.contains("From<"));
}

#[test]
fn a_mistaken_option_is_an_error() {
    let new = Config::default;
    for (config, expected) in [
        (
            new().with_derive("Order", "Eq"),
            r#""Order" matches nothing that the derive `Eq` applies to: give the full name, such as "shop.v1.Order""#,
        ),
        (new().with_derive("shop.v2.*", "Eq"), r#""shop.v2.*" matches nothing"#),
        (new().with_derive("shop.v1.Order.id", "Eq"), r#""shop.v1.Order.id" matches nothing"#),
        (new().with_attribute("shop.v1.Order.ID", "a"), r#""shop.v1.Order.ID" matches nothing"#),
        (new().with_type("*", "u8"), r#""*" matches nothing that the type `u8`"#),
        (new().without_impl("shop.v1.Order", Impl::Display), r#""shop.v1.Order" matches nothing"#),
        (new().with_derive("*", "Eq)] fn f() {}"), r#""Eq)] fn f() {}", given for "*", is not a"#),
        (new().with_attribute("*", "#[a] struct B;"), r##""#[a] struct B;", given for"##),
        (new().with_type("shop.v1.Order.id", "&'b str"), r#""&'b str", given for"#),
        (new().with_type("a", "u8").with_type("a", "i8"), r#""a" is given two types"#),
    ] {
        let error = order(config).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_folder_gives_its_files_in_any_order_and_format() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let error = Config::default().generate_files([folder.path()]).unwrap_err().to_string();
    assert!(error.ends_with(": the folder has no .avsc, .avpr or .avdl file"), "{error}");
    fs::create_dir(path("z")).unwrap();
    for (name, text) in [
        ("a.avsc", record_of(r#""B""#).as_str()),
        (
            "b.avpr",
            r#"{"protocol": "P", "types": [{"type": "record", "name": "B", "fields": [{"name": "c", "type": "C"}]}]}"#,
        ),
        ("c.avdl", r#"import idl "z/part.avdl"; record C { Part? part; }"#),
        ("z/part.avdl", "record Part { array<C> all; }"),
        (".#a.avsc", "{"),
        ("z/_draft.avsc", "{"),
        ("README.md", "{"),
    ] {
        fs::write(path(name), text).unwrap();
    }
    let text = "\u{feff}\"int\"\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    fs::write(path("z/count.AVSC"), Vec::from_iter(text)).unwrap();
    let code = Config::default().generate_files([folder.path()]).unwrap();
    let structs = code.lines().filter_map(|line| line.strip_prefix("pub struct "));
    assert_eq!(Vec::from_iter(structs), ["Count(pub i32);", "R {", "B {", "C {", "Part {"]);

    let config = Config::default().with_extern("crate::counts", [path("z/count.AVSC")]);
    let error = config.generate_files([folder.path()]).unwrap_err().to_string();
    assert_eq!(error, "the schemas use no type of the module `crate::counts`");
}

#[test]
fn a_name_that_is_defined_twice_names_the_two_files() {
    let hash = |rest: &str| format!(r#"{{"type": "fixed", "name": "x.Hash", {rest}}}"#);
    let same =
        r#"{"type": "fixed", "name": "Hash", "namespace": "x", "size": 4, "doc": "d", "k": 1}"#;
    for (name, other) in [
        ("e.avsc", format!("// nested\n{}", record_of(&hash(r#""size": 5"#)))),
        ("e.avpr", format!(r#"{{"protocol": "P", "types": [{}]}}"#, hash(r#""size": 5"#))),
        ("e.avdl", "namespace x; fixed Hash(5);".to_owned()),
    ] {
        let files = [
            ("a.avsc", r#"["x.Hash"]"#),
            ("b.avsc", &hash(r#""size": 4"#)),
            ("c.avsc", same),
            (name, &other),
            ("f.avsc", r#""int""#),
        ];
        assert_eq!(
            Config::default().generate(files).unwrap_err().to_string(),
            format!(r#"b.avsc, {name}: "x.Hash" is defined twice, in different ways"#)
        );
    }
}
