//! Very large input, with each run of the command under caps on its memory and CPU time.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Stdio;

use pretty_assertions::assert_eq;

use crate::confine::capped;
use crate::text::{chain, defaulted, doubling, field, list, nest, record};
use crate::{Folder, Outcome};

/// Seconds of CPU time, and mebibytes.
type Caps = (u32, u32);

const SMALL: Caps = (20, 160);

impl Folder {
    /// Runs the command under the caps. `> NAME` at the end sends its output to that file.
    fn confined(&self, (seconds, mebibytes): Caps, arguments: &str) -> Outcome {
        let (arguments, stdout) = match arguments.split_once(" > ") {
            Some((arguments, name)) => (arguments, File::create(self.path(name)).unwrap().into()),
            None => (arguments, Stdio::piped()),
        };
        let mut command = capped(seconds, mebibytes, env!("CARGO_BIN_EXE_avro-serde"));
        command.current_dir(&self.0).args(arguments.split(' ')).stdout(stdout);
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let killed = || panic!("{arguments}: {}\n{stderr:.2000}", output.status);
        Outcome { code: output.status.code().unwrap_or_else(killed), stdout: output.stdout, stderr }
    }

    /// Runs each of `steps`, after each of which `out.avro` must print as the file `expected`.
    fn assert_round_trips(&self, caps: Caps, expected: &str, steps: &[&[&str]]) {
        for commands in steps {
            for arguments in commands.iter().chain(&["cat out.avro > out.jsonl"]) {
                self.confined(caps, arguments).bytes();
            }
            assert!(self.get("out.jsonl") == self.get(expected), "{commands:?}");
        }
    }
}

/// Each takes `in.jsonl`, of the schema `in.avsc`, through one format.
const ROUND_TRIPS: [&[&str]; 7] = [
    &["write in.jsonl -o out.avro"],
    &["write -s in.avsc in.jsonl -o in.avro", "concat in.avro --codec zstd -o out.avro"],
    &["cat in.avro -f csv > mid", "write --format csv mid -o out.avro"],
    &["cat in.avro -f arrow > mid", "write --format arrow mid -o out.avro"],
    &["cat in.avro -f parquet > mid", "write --format parquet mid -o out.avro"],
    &["cat in.avro -f avro-json > mid", "write -s in.avsc mid -o out.avro"],
    &[
        "encode -s in.avsc --id 1 --lengths in.jsonl > mid",
        "decode -s in.avsc --framing confluent --lengths mid > out.jsonl",
        "write -s in.avsc out.jsonl -o out.avro",
    ],
];

#[test]
#[ignore = "takes 200 MB through every format"]
fn a_file_larger_than_the_memory_goes_through_every_format() {
    let folder = Folder::new();
    folder.put(
        "in.avsc",
        record("R", &[field("id", r#""long""#), field("text", r#""string""#)].join(",")),
    );
    let mut lines = BufWriter::new(File::create(folder.path("in.jsonl")).unwrap());
    let text = "x".repeat(1000);
    (0..200_000).for_each(|id| writeln!(lines, r#"{{"id":{id},"text":"{text}{id}"}}"#).unwrap());
    lines.flush().unwrap();
    folder.assert_round_trips((120, 160), "in.jsonl", &ROUND_TRIPS);
    assert_eq!(folder.confined((120, 160), "count in.avro").text(), "200000\n");
    for command in ["info in.avro", "verify in.avro"] {
        assert_eq!(folder.confined((120, 160), command).code, 0, "{command}");
    }
    assert_eq!(folder.confined(SMALL, "cat in.avro -f table -n 3").text().lines().count(), 5);
}

#[test]
fn five_thousand_columns_go_through_every_format() {
    let folder = Folder::new();
    folder.put("in.avsc", record("R", &list(5_000, |at| field(&format!("f{at}"), r#""long""#))));
    folder.put(
        "in.jsonl",
        format!("{{{}}}\n", list(5_000, |at| format!(r#""f{at}":{at}"#))).repeat(3),
    );
    // The Parquet writer reserves 72 KiB for the dictionary of each column.
    folder.assert_round_trips((20, 768), "in.jsonl", &ROUND_TRIPS);
}

#[test]
fn large_schemas_are_printed_checked_and_turned_into_code() {
    let folder = Folder::new();
    let part = |at| defaulted(&format!("f{at}"), &record(&format!("R{at}"), ""), "{}");
    folder.put("old.avsc", record("All", &list(2_000, part)));
    folder.put("new.avsc", record("All", &list(2_000, |at| part(2_500 - at))));
    let records: String = (0..2_000).map(|at| format!("record R{at} {{ int a; }}\n")).collect();
    folder.put("all.avdl", format!("protocol P {{ {records} }}"));
    assert_eq!(folder.confined(SMALL, "schema old.avsc").text().matches("record").count(), 2_001);
    assert_eq!(folder.confined(SMALL, "idl all.avdl").text().matches("record").count(), 2_000);
    assert_eq!(folder.confined(SMALL, "check --explain old.avsc new.avsc").code, 0);
    assert_eq!(
        folder.confined(SMALL, "generate old.avsc").text().matches("pub struct").count(),
        2_001
    );
}

#[test]
fn a_long_chain_of_types_is_turned_into_code() {
    let folder = Folder::new();
    let links = chain(3_000);
    folder.put(
        "chain.avsc",
        record("All", &list(links.len(), |at| field(&format!("f{at}"), &links[at]))),
    );
    assert_eq!(
        folder.confined(SMALL, "generate chain.avsc").text().matches("pub struct").count(),
        3_002
    );
}

#[test]
fn two_thousand_files_are_printed_and_joined() {
    let folder = Folder::new();
    fs::create_dir(folder.path("parts")).unwrap();
    let part = folder.get("users.avro");
    (0..2_000).for_each(|at| folder.put(&format!("parts/{at}.avro"), &part));
    folder.put("all.jsonl", crate::USERS.repeat(2_000));
    assert!(folder.confined(SMALL, "cat parts").bytes() == folder.get("all.jsonl"));
    folder.assert_round_trips(SMALL, "all.jsonl", &[&["concat parts -o out.avro"]]);
}

#[test]
fn a_value_that_never_ends_stops_at_the_limit() {
    let folder = Folder::new();
    folder.put("text.avsc", r#""string""#);
    for (start, arguments) in [
        (&b"\""[..], "write -s text.avsc -o out.avro"),
        (b"{\"a\": \"", "write -o out.avro"),
        (b"value\n\"", "write -s text.avsc --format csv -o out.avro"),
        (b"value\n", "write --format csv -o out.avro"),
        (b"\"", "encode -s text.avsc"),
        (b"\xfe\xff\xff\xff\x0f", "decode -s text.avsc"),
        (b"\x7f\xff\xff\xff", "decode -s text.avsc --lengths"),
        (b"", "decode -s text.avsc --hex"),
        (b"", "decode -s text.avsc --base64"),
        (b"{\"payload\": \"", "decode -s text.avsc --kcat-json"),
    ] {
        // The rest of the file is a hole, which reads as zeros and takes no space.
        folder.put("endless", [start, &vec![b'a'; 4 << 20]].concat());
        File::options().write(true).open(folder.path("endless")).unwrap().set_len(1 << 30).unwrap();
        let outcome =
            folder.confined(SMALL, &format!("{arguments} --max-block-bytes 1000000 endless"));
        assert!(
            outcome.code == 2 && outcome.stderr.contains("max-block-bytes"),
            "{arguments}: {:.500}",
            outcome.stderr
        );
    }
}

#[test]
fn a_schema_file_of_a_gigabyte_is_refused() {
    let folder = Folder::new();
    for name in ["huge.avsc", "huge.avdl", "huge.avpr"] {
        folder.put(name, "{");
        File::options().write(true).open(folder.path(name)).unwrap().set_len(1 << 30).unwrap();
        for command in ["schema", "generate", "check user.avsc", "write users.jsonl -s"] {
            let outcome = folder.confined(SMALL, &format!("{command} {name}"));
            let names_limit = outcome.stderr.replace('_', "-").contains("max-schema-bytes");
            assert!(outcome.code == 2 && names_limit, "{command} {name}: {:.500}", outcome.stderr);
        }
    }
}

#[test]
fn json_100_000_deep_is_refused() {
    let folder = Folder::new();
    folder.put("list.avsc", record("L", &field("next", r#"["null","L"]"#)));
    folder.put("deep.json", nest(r#"{"next":"#, "null", "}", 100_000));
    for command in
        ["write -o out.avro", "write -s list.avsc -o out.avro", "encode -s list.avsc", "generate"]
    {
        let outcome = folder.confined(SMALL, &format!("{command} deep.json"));
        assert_eq!(outcome.code, 2, "{command}: {:.500}", outcome.stderr);
    }
}

#[test]
fn wide_and_doubling_schemas_and_a_long_history_are_compared() {
    let folder = Folder::new();
    let wide = |count, prefix: &str| {
        record("R", &list(count, |at| defaulted(&format!("{prefix}{at}"), r#""int""#, "0")))
    };
    folder.put("old.avsc", wide(10_000, "old_"));
    folder.put("new.avsc", wide(10_000, "new_"));
    let changes = String::from_utf8(folder.confined(SMALL, "diff old.avsc new.avsc").stdout);
    assert_eq!(changes.unwrap().lines().filter(|line| line.starts_with("lost")).count(), 10_000);

    folder.put("int.avsc", doubling(60, &field("x", r#""int""#), ""));
    folder.put("long.avsc", doubling(60, &field("x", r#""long""#), ""));
    assert_eq!(folder.confined(SMALL, "diff int.avsc long.avsc").text().lines().count(), 1);
    folder.confined(SMALL, "random -s int.avsc -o out.avro").fails("a value", "--max-block-bytes");

    fs::create_dir(folder.path("history")).unwrap();
    (0..300).for_each(|at| folder.put(&format!("history/v{at}.avsc"), wide(at, "f")));
    assert_eq!(folder.confined(SMALL, "check --mode full-transitive history").code, 0);
}

#[test]
fn a_million_records_are_made_and_50_000_bad_ones_are_set_aside() {
    let folder = Folder::new();
    folder.confined(SMALL, "random -s long.avsc --count 1000000 -o out.avro").bytes();
    assert_eq!(folder.confined(SMALL, "count out.avro").text(), "1000000\n");

    folder.put("mixed.jsonl", "\"x\"\n1\n".repeat(50_000));
    let write = folder.confined(SMALL, "write -s long.avsc mixed.jsonl --rejects bad -o out.avro");
    assert_eq!(write.stderr, "avro-serde: 50000 bad records are set aside in bad\n");
    assert_eq!(folder.confined(SMALL, "count out.avro").text(), "50000\n");
}
