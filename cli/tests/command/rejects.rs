//! `write` with `--rejects` and `--drop-unknown-fields`.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{Folder, USERS};

const ROW: &str = r#"{"type": "record", "name": "Row", "fields": [
    {"name": "a", "type": "long"}, {"name": "b", "type": ["null", "string"], "default": null}
]}"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.put("row.avsc", ROW);
    folder
}

impl Folder {
    fn rejects(&self) -> Vec<Value> {
        let text = String::from_utf8(self.get("bad.jsonl")).unwrap();
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// The values of `a` that `write` keeps, and the line and text of each record that it does not.
    #[track_caller]
    fn sifted(&self, options: &str, input: impl AsRef<[u8]>) -> (String, Value) {
        let outcome = self.pipe(&format!("write --rejects bad.jsonl {options}"), input);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let kept = self.pipe("cat --fields a", outcome.stdout).text();
        let kept = kept.replace("{\"a\":", "").replace("}\n", " ");
        (kept, self.rejects().iter().map(|it| json!([it["line"], it["text"]])).collect())
    }
}

#[test]
fn each_bad_line_of_json_is_set_aside_whole() {
    let folder = folder();
    for bad in [
        r#"{"a": "x"}"#,
        r#"{"a": 5, "a": 6}"#,
        r#"{"a": 5, "c": [1], "b": 7}"#,
        r#"{"a": 5"#,
        r#"{"a": 5,"#,
        r#"{"a":"#,
        r#"{"a": 5, "b": "cut"#,
        r#"{"a": 5, "b": "cut\"#,
        r#"{"a": tru}"#,
        r#"{"a": 5} junk"#,
        r#"{"a": 5}, "b": "x"}"#,
        r#""a": 5}"#,
        r#"2024-01-01 INFO {"a": 5}"#,
        "[5]",
        "null",
        "}",
    ] {
        for (options, ending) in [("-s row.avsc", "\n"), ("-f json", "\r\n")] {
            let lines =
                [r#"{"a": 1, "b": "x"}"#, bad, r#"{"a": 2}"#, bad, bad, "", r#"{"a": 3}"#, bad];
            let expected = json!([[2, bad], [4, bad], [5, bad], [8, bad]]);
            assert_eq!(folder.sifted(options, lines.join(ending)), ("1 2 3 ".to_owned(), expected));
            assert_eq!(folder.pipe(&format!("write {options}"), lines.join(ending)).code, 2);
        }
    }
}

#[test]
fn indented_records_and_items_of_an_array_are_set_aside_whole() {
    let folder = folder();
    for bad in ["{\n  \"a\": \"x\"\n}", "{\n  \"a\": 5\n  \"b\": null\n}", "{\n  \"b\": \"x\n}"] {
        let good = "{\n  \"a\": 1\n}";
        let sifted = folder.sifted("-s row.avsc", [good, bad, good].join("\n"));
        assert_eq!(sifted, ("1 1 ".to_owned(), json!([[4, bad]])));
        let array = format!("[\n{}\n]", [good, bad, good].join(",\n"));
        assert_eq!(folder.sifted("-s row.avsc", array), ("1 1 ".to_owned(), json!([[5, bad]])));
    }
    let sifted = folder.sifted("-s row.avsc", "[INFO] started\n{\"a\":1}");
    assert_eq!(sifted, ("1 ".to_owned(), json!([[1, "[INFO] started"]])));
    let sifted = folder.sifted("-s row.avsc", r#"[{"a":1},{"a":"],"},7,{"a":2}]"#);
    assert_eq!(sifted, ("1 2 ".to_owned(), json!([[1, r#"{"a":"],"}"#], [1, "7"]])));
}

#[test]
fn a_rejected_record_has_its_file_its_reason_and_its_exact_bytes() {
    let folder = folder();
    folder.put("1.jsonl", b"{\"a\":1}\n{\"a\":2,\"b\":\"\xe4\"}\n");
    folder.put("2.jsonl", "{\"a\":3}\n".repeat(40_000) + "{\"a\":1.5}\n{\"a\":4}\n");
    let outcome = folder.run("write -s row.avsc ?.jsonl --rejects bad.jsonl -o out.avro");
    assert_eq!(
        (outcome.code, &*outcome.stderr),
        (0, "avro-serde: 2 bad records are set aside in bad.jsonl\n")
    );
    assert_eq!(folder.run("cat out.avro").text().lines().count(), 40_002);
    assert_eq!(
        folder.rejects(),
        [
            json!({"file": "1.jsonl", "line": 2, "text": "{\"a\":2,\"b\":\"\u{fffd}\"}",
                "base64": "eyJhIjoyLCJiIjoi5CJ9",
                "reason": "line 2, column 13: this is not UTF-8: save the text as UTF-8"}),
            json!({"file": "2.jsonl", "line": 40_001, "text": "{\"a\":1.5}",
                "reason": "line 40001, column 6: Row.a: 1.5 does not fit a long"}),
        ]
    );
    // A run that fails keeps the earlier file, and one with nothing to set aside empties it.
    folder.pipe("write -s row.avsc --rejects bad.jsonl", "[7, ").fails("standard input", "`]`");
    assert_eq!(folder.rejects().len(), 2);
    folder.run("write -s user.avsc users.jsonl --rejects bad.jsonl").bytes();
    assert_eq!(folder.get("bad.jsonl"), b"");
    for other in ["./1.jsonl", "-o 1.jsonl"] {
        folder.run(&format!("write --rejects 1.jsonl {other}")).fails("1.jsonl: ", "of its own");
    }
    folder.run("write -f parquet --rejects bad.jsonl").fails("--rejects", "JSON and CSV");
}

#[test]
fn a_bad_record_decides_neither_the_format_nor_the_inferred_schema() {
    let folder = folder();
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2});
    folder.put("price.avsc", ROW.replace("\"long\"", &decimal.to_string()));
    let sifted = folder.sifted("-s price.avsc", "{\"a\":\"n/a\"}\n{\"a\":\"1.50\",\"b\":\"x\"}");
    assert_eq!(sifted, ("\"1.50\" ".to_owned(), json!([[1, "{\"a\":\"n/a\"}"]])));

    let input = "{\"a\":1,\"b\":true}\n{\"a\":0.5,\"c\":{\"d\":1},\"b\":1}\n{\"a\":2}";
    let file = folder.pipe("write --rejects bad.jsonl", input).stdout;
    assert_eq!(folder.pipe("cat", file).text(), "{\"a\":1,\"b\":true}\n{\"a\":2,\"b\":null}\n");
}

#[test]
fn bad_rows_of_csv_are_set_aside_with_their_header() {
    let folder = folder();
    let csv = b"a;b\r\n1;x\r\nn/a;\"two\r\nlines\"\r\n7\r\n7;\xe4\r\n2;\r\n7;\"open\r\n3;y\r\n";
    let expected =
        json!([[3, "n/a;\"two\r\nlines\""], [5, "7"], [6, "7;\u{fffd}"], [8, "7;\"open"]]);
    assert_eq!(folder.sifted("-f csv -s row.avsc", csv), ("1 2 3 ".to_owned(), expected));
    let first = &folder.rejects()[0];
    assert_eq!(first["reason"], "line 3: Row.a: the cell has \"n/a\", the schema needs long");
    let mended = [&first["header"], &first["text"]].map(|it| it.as_str().unwrap()).join("\n");
    assert_eq!(
        folder.written("write -f csv -s row.avsc", mended.replace("n/a", "9")),
        "{\"a\":9,\"b\":\"two\\r\\nlines\"}\n"
    );
    let sifted = folder.sifted("-f csv", "a,b\n1,10\nx\n2,20\nTotal,30\n");
    assert_eq!(sifted, ("1 2 ".to_owned(), json!([[3, "x"], [5, "Total,30"]])));
}

#[test]
fn unknown_keys_and_columns_are_dropped_on_request() {
    let folder = folder();
    let json = USERS.replace("{\"", "{\"extra\":[{}],\"");
    folder.pipe("write -s user.avsc", &json).fails("standard input: line 1", "\"extra\"");
    assert_eq!(folder.written("write -s user.avsc --drop-unknown-fields", json), USERS);

    let write = "write -f csv -s row.avsc --drop-unknown-fields";
    folder.pipe("write -f csv -s row.avsc", "x,a\n9,1\n").fails("standard input: line 1", "\"x\"");
    assert_eq!(folder.written(write, "x,a\n9,1\n"), "{\"a\":1,\"b\":null}\n");
    folder.pipe(write, "9,1\n8,2\n").fails("standard input: line 1", "must name the columns");
}

#[test]
fn each_file_of_csv_can_end_with_totals() {
    let folder = folder();
    folder.put("1.csv", "b,a\nx,1\ny,2\nTotal,3\n");
    folder.put("2.csv", "b,a\nx,4\ny,5\nz,6\nTotal,15\n");
    let expected = json!([[4, "Total,3"], [5, "Total,15"]]);
    assert_eq!(folder.sifted("?.csv", ""), ("1 2 4 5 6 ".to_owned(), expected));
}
