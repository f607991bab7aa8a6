//! `schema`, `check`, `generate` and `completions`.

use avro_serde::{Decoder, Schema};
use avro_serde_cli::{CalendarCrate, Config, DecimalCrate, Generator, Impl};
use pretty_assertions::assert_eq;

use crate::{Folder, USER, as_saved};

#[test]
fn a_schema_prints_from_either_kind_of_file() {
    let (folder, schema) = (Folder::new(), Schema::parse(USER).unwrap());
    assert_eq!(folder.run("schema users.avro").text(), format!("{schema:#}\n"));
    for text in as_saved(USER) {
        assert_eq!(folder.pipe("schema", text).text(), format!("{schema:#}\n"));
    }
    assert_eq!(folder.run("schema --canonical user.avsc").text(), schema.canonical_form() + "\n");
    assert_eq!(folder.run("schema --fingerprint long.avsc").text(), "d054e14493f41db7\n");
    let md5 = folder.run("schema --fingerprint=md5 long.avsc").text();
    assert_eq!(md5, "e1dd9a1ef98b451b53690370b393966b\n");
    let sha256 = folder.run("schema --fingerprint=sha256 user.avsc").text();
    assert_eq!(sha256, hex::encode(schema.sha256_fingerprint()) + "\n");
}

#[test]
fn a_bad_schema_is_located() {
    let folder = Folder::new();
    folder.put("bad.avsc", USER.replace("\"long\"", "\"lung\""));
    for command in ["schema", "generate", "check user.avsc", "write -s", "decode -s"] {
        folder.run(&format!("{command} bad.avsc")).fails("bad.avsc: User.id: ", "line 2");
    }
    folder.pipe("schema", b"\"\xff\"").fails("standard input: ", "UTF-8");
}

#[test]
fn a_logical_type_that_is_ignored_gives_a_warning() {
    let folder = Folder::new();
    folder.put("bad.avsc", USER.replace("\"int\"", "\"long\""));
    for command in ["write -s", "generate"] {
        let outcome = folder.run(&format!("{command} bad.avsc"));
        let warning = "avro-serde: warning: bad.avsc: Home.since: \
            the logical type \"date\" is not valid as stated, so this is plain long\n";
        assert_eq!((outcome.code, &*outcome.stderr), (0, warning));
    }
}

#[test]
fn an_odd_schema_needs_lenient_unless_it_is_in_a_container() {
    let folder = Folder::new();
    folder.put(
        "odd.avsc",
        r#"{"type": "record", "name": "", "fields": [{"name": "7d", "type": "int"}]}"#,
    );
    folder.run("write -s odd.avsc").fails("odd.avsc: ", "--lenient accepts this");
    folder.run("write -s odd.avsc --lenient -o odd.avro").text();
    assert_eq!(folder.written("write -s odd.avro", r#"{"7d": 1}"#), "{\"7d\":1}\n");
    folder.run("generate odd.avro").fails("odd.avro: ", "not a valid");
}

#[test]
fn a_schema_can_use_the_types_of_another_file() {
    let folder = Folder::new();
    folder.put("homes.avsc", r#"{"type": "array", "items": "Home"}"#);
    folder.run("schema homes.avsc").fails("homes.avsc: ", "Home");
    let json = "[{\"city\":\"Ayr\",\"since\":\"2001-01-01\"}]\n";
    assert_eq!(folder.written("write -s homes.avsc --include user.avsc", json), json);
    assert!(
        folder
            .run("generate homes.avsc users.avro")
            .text()
            .contains("pub struct Homes(pub Vec<Home>);")
    );
}

#[test]
fn check_gives_the_report_and_the_verdict() {
    let (folder, older) = (Folder::new(), USER.replace("\"long\"", "\"int\""));
    folder.put("older.avsc", &older);
    let (older, newer) = (Schema::parse(&older).unwrap(), Schema::parse(USER).unwrap());
    let report = folder.run("check older.avsc users.avro").text();
    assert_eq!(report.trim_end(), avro_serde::compatibility(&older, &newer).to_string().trim_end());
    let program = Decoder::new(&older, &newer).unwrap().program().to_string();
    let explained = folder.run("check older.avsc user.avsc --explain").text();
    assert_eq!(explained.trim_end(), format!("{report}\n{program}").trim_end());

    let outcome = folder.run("check user.avsc older.avsc --explain");
    assert_eq!((outcome.code, &*outcome.stderr), (1, ""));
    assert!(String::from_utf8(outcome.stdout).unwrap().contains("User.id"));
}

#[test]
fn generate_passes_its_flags_on() {
    let (folder, schema) = (Folder::new(), include_str!("../data/awkward.avsc"));
    assert_eq!(
        folder.pipe("generate", schema).text(),
        include_str!("../data/awkward.rs").replace("\r\n", "\n")
    );
    let generator = Generator::default().with_uuid().borrowing();
    let generator =
        generator.with_calendar(CalendarCrate::Jiff).with_decimal(DecimalCrate::RustDecimal);
    assert_eq!(
        folder
            .pipe("generate --uuid --borrow --calendar jiff --decimal rust_decimal", schema)
            .text(),
        generator.generate([("-", schema)]).unwrap(),
    );
}

#[test]
fn generate_takes_a_folder_and_options_by_name() {
    let (folder, schemas) = (Folder::new(), tempfile::tempdir().unwrap());
    let home = schemas.path().join("home.avsc");
    std::fs::write(&home, r#"{"type": "fixed", "name": "Home", "size": 1}"#).unwrap();
    let protocol = r#"{"protocol": "P", "types": [{"type": "record", "name": "R", "fields": [
        {"name": "id", "type": "long"}, {"name": "home", "type": ["Home", "int"]}]}]}"#;
    std::fs::write(schemas.path().join("a.avpr"), protocol).unwrap();
    let config = Config::default()
        .with_derive("*", "Eq,Hash")
        .with_attribute("*", "#[a(b=1)]")
        .with_attribute("R.id", "#[c=2]")
        .with_type("R.id", "u64")
        .with_extern("crate::homes", [&home])
        .without_impl("R", Impl::From);
    let command = format!(
        "generate {} --derive Eq,Hash --attribute #[a(b=1)] --attribute R.id=#[c=2] --type R.id=u64 \
        --extern crate::homes={} --without R=from",
        schemas.path().display(),
        home.display()
    );
    assert_eq!(folder.run(&command).text(), config.generate_files([schemas.path()]).unwrap());
    folder.run("generate user.avsc --derive Usr=Eq").fails("\"Usr\"", "matches nothing");
}

#[test]
fn completions_know_the_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(folder.run(&format!("completions {shell}")).text().contains("reader-schema"));
    }
}
