//! Very large and very deep IDL, each test in a process with capped memory and CPU time.

use std::fs::{self, File};

use avro_serde_idl::{Document, Error, parse, read};
use pretty_assertions::assert_eq;

use crate::confine::{confined, confined_to};
use crate::text::{list, nest};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// Reads the first of the files `0.avdl`, `1.avdl` and so on.
fn read_files(count: usize, text: impl Fn(usize) -> String) -> Result<Document, Error> {
    let folder = tempfile::tempdir().unwrap();
    (0..count)
        .for_each(|at| fs::write(folder.path().join(format!("{at}.avdl")), text(at)).unwrap());
    read(folder.path().join("0.avdl"))
}

fn import(at: usize) -> String {
    format!(r#"import idl "{at}.avdl";"#)
}

#[test]
fn ten_thousand_fields_symbols_and_branches_are_read() {
    confined(|| {
        let fields =
            lines(10_000, |at| format!("/** Field {at}. */ E? @a({at}) f{at} = \"S{at}\";"));
        let symbols = list(10_000, |at| format!("S{at}"));
        let branches = list(10_000, |at| format!("F{at}"));
        let types = lines(10_000, |at| format!("fixed F{at}(1);"));
        let idl = format!(
            "record R {{ {fields} union {{ {branches} }} u; }} enum E {{ {symbols} }} {types}"
        );
        let document = parse(&idl).unwrap();
        assert_eq!(document.named_type("R").unwrap().root().fields().len(), 10_001);
    });
}

#[test]
fn a_protocol_of_10_000_types_and_messages_is_read_and_printed() {
    confined_to(20, 256, || {
        let members =
            lines(10_000, |at| format!("record R{at} {{ int a; }} R{at} m{at}(R{at} r) throws E;"));
        let document = parse(&format!("protocol P {{ error E {{}} {members} }}")).unwrap();
        let protocol = document.into_protocol().unwrap();
        assert_eq!((protocol.types().len(), protocol.messages().len()), (10_001, 10_000));
        assert_eq!(protocol.to_string().matches(r#""record""#).count(), 10_000);
    });
}

#[test]
fn twenty_thousand_annotations_are_kept() {
    confined(|| {
        let annotations = lines(20_000, |at| format!("@a{at}({at})"));
        let members = list(20_000, |at| format!(r#""k{at}": {at}"#));
        let idl = format!("{annotations} record R {{ map<int> m = {{ {members} }}; }}");
        let document = parse(&idl).unwrap();
        assert_eq!(document.named_type("R").unwrap().root().attribute("a19999"), Some("19999"));
    });
}

#[test]
fn a_mistake_after_100_000_warnings_on_one_line_is_found_and_shown_briefly() {
    confined(|| {
        let warnings = "/** lost */ ".repeat(100_000);
        assert_eq!(parse(&format!("{warnings} record R {{}}")).unwrap().warnings().len(), 100);
        let error =
            parse(&format!("{warnings} record R {{ Missing a; }}")).unwrap_err().to_string();
        assert!(error.contains("Missing") && error.len() < 2_000, "{error:.2000}");
    });
}

#[test]
fn a_mistake_at_the_deepest_level_is_not_parsed_again_at_each_level() {
    confined(|| {
        for (open, close) in [("array<", ">"), ("map<", ">?"), ("union { null, array<", "> }")] {
            let error =
                parse(&format!("schema {};", nest(open, "int int", close, 120))).unwrap_err();
            assert!(error.diagnostic().is_some(), "{error}");
        }
        for (open, close) in [("[", "]"), ("[1, ", "]"), (r#"{"a": "#, "}")] {
            let record = |inner| format!("@a({}) record R {{}}", nest(open, inner, close, 250));
            assert!(parse(&record("1")).is_ok() && parse(&record("1 1")).is_err());
        }
    });
}

#[test]
fn long_runs_of_one_token_are_refused() {
    confined_to(20, 256, || {
        for run in ["{", "(", "<", "[", "?", "@a(1) ", "/* ", "\"", "`", "a.", "-", "9"] {
            let error = parse(&format!("record R {{ int {}", run.repeat(200_000))).unwrap_err();
            assert!(error.to_string().len() < 2_000, "{run}: {:.2000}", error.to_string());
        }
    });
}

#[test]
fn two_thousand_imports_are_read() {
    confined(|| {
        let file = |at| match at {
            0 => lines(2_000, |at| import(at + 1)),
            _ => format!("record R{at} {{}}"),
        };
        assert_eq!(read_files(2_001, file).unwrap().types().len(), 2_000);
    });
}

#[test]
fn imports_that_double_at_each_level_are_read_once_and_a_longer_chain_is_refused() {
    confined(|| {
        let chain = |count: usize| {
            let imports = |at: usize| (at + 1..count.min(at + 3)).map(import).collect::<String>();
            read_files(count, |at| format!("{} record R{at} {{}}", imports(at)))
        };
        assert_eq!(chain(100).unwrap().types().len(), 100);
        assert!(chain(1_000).unwrap_err().to_string().contains("imports nest more than 100 deep"));
    });
}

#[test]
fn a_file_of_a_gigabyte_is_refused_also_as_an_import() {
    confined_to(10, 128, || {
        let folder = tempfile::tempdir().unwrap();
        File::create(folder.path().join("1.avdl")).unwrap().set_len(1 << 30).unwrap();
        fs::write(folder.path().join("0.avdl"), import(1)).unwrap();
        for name in ["0.avdl", "1.avdl"] {
            let error = read(folder.path().join(name)).unwrap_err().to_string();
            assert!(error.contains("max_schema_bytes"), "{error}");
        }
    });
}
