//! `write` and `concat`.

use avro_serde::container::{Codec, Reader};
use pretty_assertions::assert_eq;

use crate::{Folder, USER, USERS, as_saved, numbers};

#[test]
fn write_gives_the_exact_datums() {
    let bytes = Folder::new().pipe("write -s long.avsc --metadata by=a=b", "1 -1\n64").bytes();
    let mut file = Reader::from_slice(&bytes).unwrap();
    assert_eq!(file.header().user_metadata().collect::<Vec<_>>(), [("by", &b"a=b"[..])]);
    assert_eq!(file.next_block().unwrap().unwrap().content(), [2, 1, 0x80, 1]);
}

#[test]
fn every_codec_is_written_and_read() {
    let folder = Folder::new();
    for codec in Codec::ALL {
        let bytes = folder.pipe(&format!("write -s user.avsc --codec {codec}"), USERS).bytes();
        assert_eq!(Reader::from_slice(&bytes).unwrap().header().codec(), *codec);
        assert_eq!(folder.pipe("cat", bytes).text(), USERS);
    }
    let zstd = folder.pipe("write -s user.avsc --codec zstd", USERS).bytes();
    assert_eq!(Reader::from_slice(&zstd).unwrap().header().metadata()["avro.codec"], b"zstandard");
    folder.run("write -s user.avsc --codec xz --level 10").fails("", "levels 0 to 9");
}

#[test]
fn avro_json_goes_both_ways_with_a_container_as_the_schema() {
    let folder = Folder::new();
    let json = folder.run("cat users.avro -f avro-json").text();
    assert_eq!(folder.written("write -s users.avro -f avro-json", json), USERS);
}

#[test]
fn the_records_show_their_format() {
    let folder = Folder::new();
    folder.put("maybe.avsc", r#"["null", "int"]"#);
    let nulls = "null\n".repeat(60_000);
    for last in ["1", r#"{"int": 1}"#] {
        assert!(
            folder.written("write -s maybe.avsc", nulls.clone() + last) == nulls.clone() + "1\n"
        );
    }
    folder
        .pipe("write -s maybe.avsc", r#"1 {"int": 1}"#)
        .fails("standard input: line 1, column 3: ", "");
    folder.pipe("write -s maybe.avsc", r#"{"int": "x"}"#).fails(
        "standard input: line 1, column 1: ",
        "(as Avro's JSON encoding: line 1, column 9: ",
    );
    folder.pipe("write -s maybe.avsc -f json", r#"{"int": 1}"#).fails("standard input: ", "");
}

#[test]
fn records_that_fit_both_formats_differently_are_not_read_in_silence() {
    let folder = Folder::new();
    folder.put("price.avsc", r#"{"type": "bytes", "logicalType": "decimal", "precision": 4}"#);
    assert_eq!(
        folder.written("write -s price.avsc", r#""1" "A" "\u0001""#),
        "\"49\"\n\"65\"\n\"1\"\n"
    );
    assert_eq!(folder.written("write -s price.avsc", r#""1" 2"#), "\"1\"\n\"2\"\n");
    assert_eq!(folder.written("write -s price.avsc -f avro-json", r#""1""#), "\"49\"\n");
    assert_eq!(folder.written("write -s price.avsc -f json", r#""1""#), "\"1\"\n");
    for json in ["\n\"1\"".to_owned(), "\n\"1\"".repeat(600_000) + " 2"] {
        folder
            .pipe("write -s price.avsc -o price.avro", json)
            .fails("standard input: line 2, column 1: ", "--format json or --format avro-json");
        assert!(!folder.path("price.avro").exists());
    }
}

#[test]
fn a_mistyped_value_does_not_turn_plain_json_into_raw_bytes() {
    let folder = Folder::new();
    folder.put(
        "price.avsc",
        r#"{"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 2}"#,
    );
    for (json, column) in
        [(r#""1.50" "n/a""#, 8), (r#""12,50" "1.50""#, 1), (r#""1.505" 2"#, 1), (r#""£5""#, 1)]
    {
        folder.pipe("write -s price.avsc", json).fails(
            &format!("standard input: line 1, column {column}: "),
            "give --format avro-json",
        );
    }
    assert_eq!(folder.written("write -s price.avsc", r#""û" "A""#), "\"-0.05\"\n\"0.65\"\n");
}

#[test]
fn text_as_editors_save_it_gives_the_same_records() {
    let folder = Folder::new();
    let array =
        format!("[\n{}\n]\n", USERS.trim_end().replace('\n', ",\n").replace(",\"", ",\n  \""));
    for (schema, json) in
        as_saved(USER).iter().cycle().zip([as_saved(USERS), as_saved(&array)].concat())
    {
        folder.put("saved.avsc", schema);
        assert_eq!(folder.written("write -s saved.avsc", json), USERS);
    }
}

#[test]
fn no_records_give_an_empty_file() {
    let folder = Folder::new();
    for json in ["", "\n", " [ ] "] {
        assert_eq!(folder.written("write -s user.avsc", json), "");
    }
}

#[test]
fn records_that_are_arrays_need_a_flag_to_be_in_one() {
    let folder = Folder::new();
    folder.put("list.avsc", r#"{"type": "array", "items": "int"}"#);
    assert_eq!(folder.written("write -s list.avsc", "[1]\n[]"), "[1]\n[]\n");
    assert_eq!(folder.written("write -s list.avsc --array", "[[1],[]]"), "[1]\n[]\n");
}

#[test]
fn records_cross_the_reads_of_a_long_input() {
    let folder = Folder::new();
    let lines = numbers(100_000);
    assert!(folder.written("write -s long.avsc", &lines) == lines);
    assert!(
        folder.written("write -s long.avsc", format!("[{}]", lines.trim_end().replace('\n', ",")))
            == lines
    );
    let users = USERS.replace("Zoë", &"ë, ".repeat(200_000)) + &USERS.repeat(3000);
    assert!(folder.written("write -s user.avsc", &users) == users);
    folder
        .pipe("write -s long.avsc", lines + "  x")
        .fails("standard input: line 100001, column 3: ", "");
}

#[test]
fn bad_json_is_located() {
    let folder = Folder::new();
    let write = |json: &[u8]| folder.pipe("write -s user.avsc", json);
    write(USERS.replace("\"1970-01-01\"", "true").as_bytes())
        .fails("standard input: line 2, column 49: ", "home.since");
    write(b"{\"id\": 1,\n \"nick\": 2}").fails("standard input: line 2, ", "nick");
    write(b"\n{\"name\": \"Zo\xeb\"}").fails("standard input: line 2, column 13: ", "not UTF-8");
    write(&USERS.as_bytes()[..20]).fails("standard input: line 1, ", "");
    let write = |json| folder.pipe("write -s long.avsc", json);
    write("[1, 2").fails("standard input: line 1, column 6: ", "before the array's `]`");
    write("[1 2]").fails("standard input: line 1, column 4: ", "expected `,` or `]`");
    write("[1,]").fails("standard input: line 1, column 4: ", "");
    write("[1] 2").fails("standard input: line 1, column 5: ", "");
    folder.pipe("write -s -", "\"long\"").fails("standard input can be read only once", "");
}

#[test]
fn a_failed_run_leaves_its_target_alone() {
    let folder = Folder::new();
    let files = || std::fs::read_dir(folder.path("")).unwrap().count();
    let (before, count) = (folder.get("users.avro"), files());
    for target in ["users.avro", "new.avro"] {
        folder
            .pipe(&format!("write -s long.avsc -o {target}"), "1 x")
            .fails("standard input: ", "");
        folder.run(&format!("concat users.avro absent -o {target}")).fails("absent: ", "");
    }
    assert_eq!((folder.get("users.avro"), files()), (before, count));
    folder.run("concat users.avro -o absent/new.avro").fails("absent/new.avro: ", "");
}

#[test]
fn an_input_can_be_the_output() {
    let folder = Folder::new();
    folder.run("concat users.avro users.avro -o users.avro").text();
    assert_eq!(folder.run("cat users.avro").text(), USERS.repeat(2));
    folder.run("write -s user.avsc users.jsonl -o users.jsonl").text();
    assert_eq!(folder.run("cat users.jsonl").text(), USERS);
}

#[test]
fn concat_copies_blocks_unless_told_otherwise() {
    let folder = Folder::new();
    folder
        .pipe(
            "write -s long.avsc --codec deflate --level 0 --metadata k=v -o a.avro",
            "7\n".repeat(999),
        )
        .text();
    let blocks = |bytes: Vec<u8>| {
        let mut file = Reader::from_slice(&bytes).unwrap();
        assert_eq!(file.header().metadata()["k"], b"v");
        let stored =
            std::iter::from_fn(|| file.next_raw_block().unwrap().map(|it| it.stored().to_vec()));
        stored.collect::<Vec<_>>()
    };
    let original = blocks(folder.get("a.avro")).remove(0);
    assert_eq!(blocks(folder.run("concat a.avro a.avro").bytes()), [&original[..], &original]);
    assert!(blocks(folder.run("concat a.avro --level 9").bytes())[0].len() < original.len() / 10);
    assert_eq!(blocks(folder.run("concat a.avro --codec null").bytes()), [[14; 999]]);
}

#[test]
fn concat_joins_other_schemas_only_through_a_reader() {
    let folder = Folder::new();
    folder.put("int.avsc", r#""int""#);
    folder.pipe("write -s long.avsc -o a.avro", "1").text();
    folder.pipe("write -s int.avsc --codec snappy -o b.avro", "2 3").text();
    folder.run("concat a.avro b.avro").fails("b.avro: ", "--reader-schema");
    assert_eq!(folder.written("concat a.avro b.avro --reader-schema a.avro", ""), numbers(3));
    folder.run("concat a.avro b.avro --reader-schema b.avro").fails("a.avro: ", "long");
}

/// The ways in which `concat` moves records: whole blocks, recompressed blocks, and single datums.
const CONCAT_OPTIONS: [&str; 3] = ["", " --codec deflate", " --codec deflate --level 1"];

#[test]
fn raised_limits_apply_to_what_is_written() {
    let folder = Folder::new();
    let list =
        r#"{"type": "record", "name": "L", "fields": [{"name": "n", "type": ["null", "L"]}]}"#;
    folder.put("list.avsc", list);
    folder.put("other.avsc", list.replace(r#"["null", "L"]"#, r#"["L", "null"]"#));
    let deep = r#"{"n":"#.repeat(900) + "null" + &"}".repeat(900) + "\n";
    folder.pipe("write -s list.avsc", &deep).fails("standard input: ", "raise --max-depth");
    folder.pipe("write -s list.avsc --max-depth 1000 -o deep.avro", &deep).text();
    for options in CONCAT_OPTIONS.into_iter().chain([" --reader-schema other.avsc"]) {
        let copy = folder.run(&format!("concat deep.avro --max-depth 1000{options}")).bytes();
        assert!(folder.pipe("cat --max-depth 1000", copy).text() == deep);
    }
}

#[test]
fn concat_refuses_a_bad_checksum() {
    let folder = Folder::new();
    let mut bytes = folder.pipe("write -s long.avsc --codec snappy", "1 2 3").bytes();
    let checksum = bytes.len() - 17;
    bytes[checksum] ^= 1;
    folder.put("bad.avro", bytes);
    for options in CONCAT_OPTIONS {
        folder
            .run(&format!("concat bad.avro -o all.avro{options}"))
            .fails("bad.avro: ", "checksum");
        assert!(!folder.path("all.avro").exists());
    }
}

#[test]
fn concat_refuses_other_field_ids_but_not_other_docs_or_defaults() {
    let folder = Folder::new();
    for (name, attributes) in [
        ("a", r#""field-id": 1"#),
        ("b", r#""field-id": 2"#),
        ("c", r#""field-id": 1, "doc": "x", "default": 0"#),
    ] {
        let field = format!(r#"{{"name": "n", "type": "int", {attributes}}}"#);
        folder.put(
            "row.avsc",
            format!(r#"{{"type": "record", "name": "Row", "fields": [{field}]}}"#),
        );
        folder.pipe(&format!("write -s row.avsc -o {name}"), r#"{"n":1}"#).text();
    }
    for options in CONCAT_OPTIONS {
        folder.run(&format!("concat a b{options}")).fails("b: ", "field ids");
        assert_eq!(folder.written(&format!("concat a c{options}"), ""), "{\"n\":1}\n".repeat(2));
    }
}

#[test]
fn concat_refuses_to_mix_calendars() {
    let folder = Folder::new();
    folder.put("double.avsc", r#""double""#);
    let legacy = "--metadata org.apache.spark.legacyDateTime=";
    folder.pipe("write -s long.avsc -o new", "1").text();
    folder.pipe(&format!("write -s long.avsc -o old {legacy}"), "1").text();
    for options in CONCAT_OPTIONS.into_iter().chain([" --reader-schema double.avsc"]) {
        folder.run(&format!("concat new old{options}")).fails("old: ", "another calendar");
        folder.run(&format!("concat old new{options}")).fails("new: ", "another calendar");
        folder.run(&format!("concat new {legacy}{options}")).fails("new: ", "another calendar");
        assert_eq!(folder.written(&format!("concat old old{options}"), "").lines().count(), 2);
    }
}

#[test]
fn a_failed_concat_or_random_to_a_pipe_does_not_pass_for_a_whole_file() {
    let folder = Folder::new();
    let whole = folder.get("users.avro");
    folder.put("cut.avro", &whole[..whole.len() - 1]);
    folder.put("other.avro", folder.pipe("write -s long.avsc", "1").bytes());
    for rest in ["cut.avro", "other.avro", "missing.avro", "cut.avro --codec deflate"] {
        let failed = folder.run(&format!("concat users.avro {rest}"));
        assert_eq!(failed.code, 2, "{rest}");
        let read = folder.pipe("cat", failed.stdout);
        read.fails("standard input: record 3: ", "the file ends in the block");
        assert_eq!(read.stdout, crate::USERS.as_bytes(), "{rest}");
    }
    folder.put("wide.avsc", r#"{"type": "fixed", "name": "Wide", "size": 2000}"#);
    let failed = folder.run("random -s wide.avsc --max-block-bytes 1000");
    assert_eq!(failed.code, 2);
    folder.pipe("count", failed.stdout).fails("standard input: ", "the file ends in the block");
}

#[test]
fn an_output_is_never_in_another_format_than_its_name_says() {
    let folder = Folder::new();
    for (format, name) in [("csv", "a.CSV"), ("arrow", "a.arrow"), ("parquet", "a.parquet")] {
        folder.run(&format!("cat users.avro -o {name}")).text();
        assert_eq!(folder.get(name), folder.run(&format!("cat users.avro -f {format}")).bytes());
        for command in ["concat users.avro", "write users.jsonl", "random -s user.avsc"] {
            folder.run(&format!("{command} -o {name}")).fails(name, "this command writes Avro");
        }
    }
    folder.run("cat users.avro -o a.avro").fails("a.avro: ", "use `concat`");
    folder.run("cat users.avro -o a.tsv").fails("a.tsv: ", "give --format");
    folder.run("cat users.avro -f json -o a.CSV").text();
    assert_eq!(folder.get("a.CSV"), crate::USERS.as_bytes());
}

#[test]
fn write_refuses_a_container_file_as_input() {
    let folder = Folder::new();
    for options in ["", " -s user.avsc --rejects bad.jsonl"] {
        folder.run(&format!("write users.avro{options}")).fails("users.avro: ", "use `concat`");
    }
}
