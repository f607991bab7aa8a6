//! `verify` and `count`.

use avro_serde::container::{Codec, Reader};
use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::Folder;
use crate::selecting::tiny_blocks;

#[test]
fn verify_reports_each_damaged_range_of_each_file() {
    let (folder, mut bytes) = (Folder::new(), tiny_blocks(Codec::Null, 5));
    // Each block has 19 bytes. This makes the second one's varint run past its end.
    let start = Reader::from_slice(&bytes).unwrap().header().size() as usize;
    bytes[start + 21] = 0x80;
    folder.put("bad.avro", &bytes[..bytes.len() - 1]);
    folder.put("header.avro", &bytes[..20]);
    assert_eq!(folder.run("verify users.avro").text(), "users.avro: ok, 2 records\n");

    let outcome = folder.run("verify bad.avro header.avro users.avro");
    let text = String::from_utf8(outcome.stdout).unwrap();
    let lines: Vec<_> = text.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    let expected = [
        &*format!("damaged bytes {} to {}", start + 19, start + 38),
        &*format!("damaged bytes {} to {}", start + 76, start + 94),
        "damaged, 3 records can be salvaged",
        "damaged bytes 0 to 20",
        "damaged, 0 records can be salvaged",
        "ok, 2 records",
    ];
    assert_eq!((outcome.code, &lines[..]), (1, &expected[..]));

    let outcome = folder.run("verify missing.avro bad.avro --json");
    outcome.fails("missing.avro: ", "");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!((&report["ok"], &report["records"]), (&false.into(), &3.into()));
    assert_eq!(report["damage"][1]["start"], start + 76);
}

#[test]
fn count_trusts_block_headers_and_verify_does_not() {
    let (folder, mut bytes) = (Folder::new(), tiny_blocks(Codec::Snappy, 5));
    let checksum = bytes.len() - 17;
    bytes[checksum] ^= 1;
    assert_eq!(folder.pipe("count", &bytes).text(), "5\n");
    assert_eq!(folder.pipe("count --salvage", &bytes).stdout, b"4\n");
    assert_eq!(folder.pipe("verify", &bytes).code, 1);
    folder
        .pipe("count", &bytes[..checksum])
        .fails("standard input: ", "the file ends in the block");
}
