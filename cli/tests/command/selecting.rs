//! The options that `cat` and `concat` share, `--pretty`, and merging blocks.

use avro_serde::container::{Codec, Reader, WriterBuilder};
use pretty_assertions::assert_eq;

use crate::{Folder, numbers};

/// The numbers 1 to `count`, each in a block of its own.
pub fn tiny_blocks(codec: Codec, count: i64) -> Vec<u8> {
    let options = WriterBuilder::new(&r#""long""#.parse().unwrap()).codec(codec).block_size(1);
    let mut out = options.metadata("owner", "ops").build(Vec::new()).unwrap();
    (1..=count).for_each(|number| out.append(&number).unwrap());
    out.finish().unwrap()
}

#[test]
fn fields_come_in_the_order_given_in_every_format() {
    let (folder, options) =
        (Folder::new(), "users.avro -n 1 --fields home.since,name,home.city,id");
    let expected =
        r#"{"home":{"since":"2020-02-29","city":"Köln"},"name":"Zoë","id":1}"#.to_owned() + "\n";
    let cat = |format| folder.run(&format!("cat {options} -f {format}"));
    assert_eq!(cat("json").text(), expected);
    assert_eq!(folder.written(&format!("concat {options}"), ""), expected);
    for format in ["arrow", "parquet"] {
        assert_eq!(folder.written(&format!("write -f {format}"), cat(format).bytes()), expected);
    }
    assert!(cat("avro-json").text().starts_with(r#"{"home":{"since":18321,"city":"Köln"},"name""#));
    assert!(cat("csv").text().starts_with("home,name,id\n\"{\"\"since"));
    assert!(cat("table").text().split_whitespace().take(3).eq(["home", "name", "id"]));
}

#[test]
fn pretty_indents_and_leaves_values_alone() {
    let folder = Folder::new();
    let record = r#"{"z": "a\\\",{[:\\", "e": [], "n": [{"big": 9007199254740993}, {"big": -1}]}"#;
    let file = folder.pipe("write", format!("{record}\n{record}")).bytes();
    let expected = r#"{
  "z": "a\\\",{[:\\",
  "e": [],
  "n": [
    {
      "big": 9007199254740993
    },
    {
      "big": -1
    }
  ]
}
"#;
    assert_eq!(folder.pipe("cat --pretty", file).text(), expected.repeat(2));
    assert_eq!(folder.pipe("cat --pretty", tiny_blocks(Codec::Null, 3)).text(), numbers(3));
    for format in ["csv", "arrow"] {
        folder.run(&format!("cat users.avro --pretty -f {format}")).fails("--pretty needs", "json");
    }
}

#[test]
fn concat_selects_what_cat_does_and_keeps_the_codec_and_metadata() {
    let (folder, mut bytes) = (Folder::new(), tiny_blocks(Codec::Snappy, 20));
    folder.put("good.avro", &bytes);
    let at = bytes.len() - 90;
    bytes[at] ^= 1;
    folder.put("bad.avro", bytes);
    for options in [
        "good.avro good.avro -n 23",
        "good.avro -n 0",
        "good.avro --split 200..400",
        "bad.avro good.avro --salvage",
        "bad.avro good.avro --salvage -n 21",
    ] {
        let (cat, concat) =
            (folder.run(&format!("cat {options}")), folder.run(&format!("concat {options}")));
        assert_eq!((concat.code, concat.stderr), (0, cat.stderr));
        let header = Reader::from_slice(&concat.stdout).unwrap().header().clone();
        assert_eq!((header.codec(), &*header.metadata()["owner"]), (Codec::Snappy, &b"ops"[..]));
        assert_eq!(folder.pipe("cat", concat.stdout).bytes(), cat.stdout);
    }
}

#[test]
fn recompressing_merges_tiny_blocks() {
    let (folder, bytes) = (Folder::new(), tiny_blocks(Codec::Deflate, 100));
    for (options, blocks) in [
        ("-", 100),
        ("--codec zstd", 1),
        ("--codec deflate", 1),
        ("--level 9", 1),
        ("--codec deflate --salvage", 1),
    ] {
        let result = folder.pipe(&format!("concat {options}"), &bytes).bytes();
        assert!(
            folder.pipe("info", &result).text().contains(&format!("blocks:        {blocks}\n"))
        );
        assert_eq!(folder.pipe("cat", result).text(), numbers(100));
    }
}
