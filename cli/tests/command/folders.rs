//! Folders and patterns in the place of files.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::Folder;

/// `out` holds the numbers 1 to 4 in partitions, and 9 in files that must be passed over.
fn data_set() -> Folder {
    let folder = Folder::new();
    for (name, number) in [
        ("day=2/hour=1/part-0.avro", 4),
        ("day=1/part-1.avro", 3),
        ("day=1/part-0.avro", 2),
        ("_id=7/000000_0", 1),
        ("_temporary/0/part-0.avro", 9),
        ("_temporary/part-0.avro", 9),
        ("day=1/.part-0.avro", 9),
        ("day=1/part-2.avro._COPYING_", 9),
    ] {
        let name = format!("out/{name}");
        std::fs::create_dir_all(folder.path(&name).parent().unwrap()).unwrap();
        folder.put(&name, folder.pipe("write -s long.avsc", number.to_string()).bytes());
    }
    folder.put("out/_SUCCESS", "");
    folder
}

#[test]
fn folders_and_patterns_give_their_visible_files_in_order() {
    let folder = data_set();
    for (arguments, expected) in [
        ("out", "1234"),
        ("./out/", "1234"),
        ("out/*", "1234"),
        ("out/**/*", "1234"),
        ("out/**/*.avro", "234"),
        ("./out/*/part-?.avro", "23"),
        ("out/day=[2-9] out/day=1", "423"),
        ("out/_temporary", "99"),
        ("out/_t*/*.avro", "9"),
        ("out/day=1/.part-0.avro", "9"),
        ("out/day=1/.*", "9"),
    ] {
        let printed = folder.run(&format!("cat {arguments}")).text();
        assert_eq!(printed.replace('\n', ""), expected, "{arguments}");
        assert_eq!(folder.written(&format!("concat {arguments}"), ""), printed);
        assert_eq!(
            folder.run(&format!("count {arguments}")).text(),
            format!("{}\n", expected.len())
        );
        assert_eq!(
            folder.run(&format!("verify {arguments}")).text().lines().count(),
            expected.len()
        );
        assert_eq!(folder.run(&format!("schema {arguments}")).text(), "\"long\"\n");
    }
    folder.put("a[1].avro", folder.get("out/_id=7/000000_0"));
    assert_eq!(folder.run("cat a[1].avro --reader-schema out").text(), "1\n");
}

#[test]
fn a_folder_or_pattern_with_no_files_is_an_error() {
    let folder = data_set();
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.put("empty/_SUCCESS", "");
    for command in ["cat", "concat", "count", "info", "verify", "schema"] {
        folder.run(&format!("{command} out empty")).fails("empty: ", "has no files");
        folder.run(&format!("{command} out/*.avro")).fails("out/*.avro: ", "no file matches");
    }
    folder.run("schema out users.avro").fails("out/day=1/part-0.avro and users.avro", "different");
}

#[test]
fn an_output_in_an_input_folder_is_neither_read_back_nor_lost() {
    let folder = data_set();
    folder.run("concat out -o out/all.avro").text();
    assert_eq!(folder.run("cat out/all.avro").text(), "1\n2\n3\n4\n");
    folder.run("concat out -o out/all.avro").fails("out/all.avro: ", "also among the files of out");
    assert_eq!(folder.run("count out/all.avro").text(), "4\n");
    for _ in 0..2 {
        folder.run("concat out/day=1 -o out/day=1/_all.avro").text();
        assert_eq!(folder.run("cat out/day=1/_all.avro").text(), "2\n3\n");
    }
    for _ in 0..2 {
        folder.run("cat out/day=1 -o out/day=1/all.jsonl").text();
        assert_eq!(folder.get("out/day=1/all.jsonl"), b"2\n3\n");
    }
}

#[test]
fn info_describes_each_file_as_text_or_json() {
    let folder = data_set();
    let (first, second) = ("out/day=1/part-0.avro", "out/day=1/part-1.avro");
    let text =
        |name| format!("file:          {name}\n{}", folder.run(&format!("info {name}")).text());
    assert_eq!(folder.run("info out/day=1").text(), [text(first), text(second)].join("\n"));

    let mut bytes =
        folder.run(&format!("concat {first} --metadata a=\u{1b} --metadata b=QQ")).bytes();
    let at = bytes.windows(2).position(|it| it == b"QQ").unwrap();
    bytes[at] = 0xff;
    assert_eq!(
        serde_json::from_str::<Value>(&folder.pipe("info --json", bytes).text()).unwrap(),
        json!({
            "file": "standard input", "fingerprint": "d054e14493f41db7", "codec": "null",
            "records": 1, "blocks": 1, "file_size": 85, "header_size": 66, "stored_data": 1,
            "largest_block": 1, "metadata": {"a": "\u{1b}", "b": {"hex": "ff51"}}, "schema": "long"
        })
    );
}

#[test]
fn encode_and_decode_read_folders() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    for (name, text) in [("in/b", "04"), ("in/a", "10"), ("in/_SUCCESS", "?")] {
        folder.put(name, text);
    }
    assert_eq!(folder.run("decode -s long.avsc --hex in").text(), "8\n2\n");
    folder.put("in/b", "2");
    assert_eq!(folder.run("encode -s long.avsc --hex in").text(), "14\n04\n");
    folder.put("in/b", "x");
    folder.run("encode -s long.avsc --hex in").fails("in/b: line 1", "");
}

#[test]
fn write_reads_folders_and_infers_from_all_their_files() {
    let (folder, expected) = (Folder::new(), "{\"n\":1.0}\n{\"n\":2.5}\n");
    for (format, first, second) in
        [("json", r#"{"n": 1}"#, r#"[{"n": 2.5}]"#), ("csv", "n\n1", "n\n2.5")]
    {
        std::fs::create_dir(folder.path(format)).unwrap();
        for (name, text) in [("0", ""), ("1", first), ("2", second), ("_3", "?")] {
            folder.put(&format!("{format}/{name}.{format}"), text);
        }
        for _ in 0..2 {
            folder.run(&format!("write {format} -o {format}/all.avro")).text();
            assert_eq!(folder.run(&format!("cat {format}/all.avro")).text(), expected);
        }
        assert_eq!(folder.written(&format!("write -f {format} - {format}/2.*"), first), expected);
    }
    folder
        .run("write json/1.json csv/1.csv")
        .fails("json/1.json and csv/1.csv", "different formats");
    folder.put("csv/4.csv", "m\n1");
    folder.run("write csv/*.csv").fails("csv/4.csv: ", "its header differs");
    folder.put("json/4.json", r#"{"n": "x"}"#);
    folder.run("write json/*.json").fails("json/4.json: line 1", "give --schema");

    folder.run("cat json/all.avro -f parquet -o 1.parquet").text();
    folder.put("2.parquet", folder.get("1.parquet"));
    assert_eq!(folder.written("write *.parquet", ""), expected.repeat(2));
}

#[test]
fn an_empty_file_in_a_folder_is_passed_over_except_by_verify() {
    let folder = data_set();
    folder.run("cat out -o 1.parquet").text();
    folder.put("0.parquet", "");
    folder.put("out/day=1/empty.avro", "");
    let warning =
        "avro-serde: warning: out/day=1/empty.avro: the file is empty, and is passed over\n";
    for (command, expected) in
        [("cat out", "1\n2\n3\n4\n"), ("count out/*/*.avro", "2\n"), ("schema out", "\"long\"\n")]
    {
        let outcome = folder.run(command);
        assert_eq!((outcome.code, &*outcome.stderr), (0, warning), "{command}");
        assert_eq!(outcome.stdout, expected.as_bytes(), "{command}");
    }
    assert_eq!(folder.pipe("count", folder.run("write *.parquet").stdout).text(), "4\n");
    assert_eq!(folder.run("verify out").code, 1);
    folder.run("cat out/day=1/empty.avro").fails("out/day=1/empty.avro: ", "the file is empty");
}

#[test]
fn salvage_goes_on_after_a_file_with_a_damaged_header() {
    let folder = data_set();
    let cut = "out/_id=7/000000_0";
    folder.put(cut, &folder.get(cut)[..9]);
    folder.run("count out").fails(cut, "ends in its header");
    let outcome = folder.run("concat --salvage out");
    let lost =
        format!("avro-serde: {cut}: lost bytes 0 to 9: the file ends in its header (at byte 9)\n");
    assert_eq!((outcome.code, outcome.stderr), (0, lost));
    assert_eq!(folder.pipe("cat", outcome.stdout).text(), "2\n3\n4\n");
    assert_eq!(folder.run(&format!("count --salvage {cut} {cut}")).code, 2);
}

#[test]
fn generate_passes_over_what_the_other_commands_do() {
    let folder = data_set();
    folder.put("out/user.avsc", crate::USER);
    folder.put("out/_temporary/user.avsc", "{");
    folder.put("out/_draft.avsc", "{");
    assert_eq!(folder.run("generate out").text(), folder.run("generate user.avsc").text());
}
