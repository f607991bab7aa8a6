//! `decode`, `encode` and `check` with a schema registry, and with schemas by id.

use assert_cmd::cargo::cargo_bin_cmd;
use avro_serde_registry::Reference;
use avro_serde_registry::fake::{FakeRegistry, Fault};
use pretty_assertions::assert_eq;

use crate::{Folder, USER, USERS};

/// A registry with `long` as id 1, `string` as id 2 and `USER` as id 3, and its option.
fn registry() -> (FakeRegistry, String) {
    let server = FakeRegistry::start().unwrap();
    server.register("counts", r#""long""#, &[]);
    server.register("counts", r#""string""#, &[]);
    server.register("users", USER, &[]);
    let option = format!("--registry {}", server.url());
    (server, option)
}

const TWO_IDS: &[u8] = b"\0\0\0\0\x01\x0e\0\0\0\0\x02\x02a\0\0\0\0\x01\x02";

#[test]
fn each_id_is_fetched_once() {
    let (folder, (server, registry)) = (Folder::new(), registry());
    assert_eq!(folder.pipe(&format!("decode {registry}"), TWO_IDS).text(), "7\n\"a\"\n1\n");
    assert_eq!(server.requests().len(), 2);
    for options in ["--framing confluent", "--framing confluent -s subject:counts"] {
        let printed = folder.pipe(&format!("decode {options} {registry}"), TWO_IDS).text();
        assert_eq!(printed, "7\n\"a\"\n1\n");
    }
    let unknown = folder.pipe(&format!("decode {registry} --hex"), "0000000001 02\n0000000009 02");
    unknown.fails("standard input: line 2: ", "/schemas/ids/9: 404");
    assert_eq!(unknown.stdout, b"1\n");

    server.register(":.test:flags", r#""boolean""#, &[]);
    let in_context = format!("decode {registry} --subject :.test:flags --hex");
    assert_eq!(folder.pipe(&in_context, "0000000001 01").text(), "true\n");
}

#[test]
fn offline_each_id_has_its_own_schema() {
    let folder = Folder::new();
    folder.put("text.avsc", r#""string""#);
    let printed = folder.pipe("decode -s 1=long.avsc -s 2=text.avsc", TWO_IDS).text();
    assert_eq!(printed, "7\n\"a\"\n1\n");
    folder.pipe("decode -s 1=long.avsc", TWO_IDS).fails("standard input: ", "it has id 2: give");
    let glue = "decode --framing glue --hex -s abababab-abab-abab-abab-abababababab=long.avsc";
    assert_eq!(folder.pipe(glue, format!("0300{}02", "ab".repeat(16))).text(), "1\n");
    folder.run("decode -s long.avsc -s text.avsc").fails("several schemas", "ID=SCHEMA");
    folder.run("decode -s 1=long.avsc -s 1=text.avsc").fails("--schema gives id 1 twice", "");
    folder.run("decode").fails("give --schema, or --registry", "");
}

#[test]
fn base64_and_lengths_hold_exactly_one_message_or_a_tombstone() {
    let folder = Folder::new();
    let base64 = |text: &str| folder.pipe("decode -s 1=long.avsc --base64", text);
    assert_eq!(base64("AAAAAAEO\r\n\n null\nAAAAAAEC").text(), "7\nnull\n1\n");
    base64("AAAAAAEO\n*").fails("standard input: line 2: ", "not base64");
    base64("AAAAAAEOAg==").fails("standard input: line 1: in its datum", "");
    assert_eq!(folder.pipe("decode -s long.avsc --base64", "Dg==").text(), "7\n");
    folder.pipe("decode -s long.avsc --base64", "AAAAAAEO").fails("standard input: ", "--framing");
    let long = folder.pipe("decode -s 1=long.avsc --base64 --max-block-bytes 9", "A".repeat(99));
    long.fails("standard input: line 1: ", "raise --max-block-bytes");

    folder.put("bytes.avsc", r#""bytes""#);
    let lengths =
        |bytes: &[u8]| folder.pipe("decode -s 1=bytes.avsc -f avro-json --lengths", bytes);
    let input = b"\0\0\0\x07\0\0\0\0\x01hi\xff\xff\xff\xff\0\0\0\x05\0\0\0\0\x01";
    assert_eq!(lengths(input).text(), "\"hi\"\nnull\n\"\"\n");
    lengths(&input[..9]).fails("standard input: message 1: ", "after 5 of its 7 bytes");
    lengths(&input[..13]).fails("standard input: message 2: ", "ends in its length");
    lengths(b"\xff\0\0\0").fails("standard input: message 1: ", "its length is -");
    lengths(b"text").fails("standard input: message 1: ", "kcat");
}

#[test]
fn the_json_of_kcat_has_ids_in_headers_or_prefixes() {
    let folder = Folder::new();
    folder.put("string.avsc", r#""string""#);
    // As kcat prints them: bytes above 127 are not escaped, and `~` stands for 0xfe here.
    let lines = r#"{"topic":"t","offset":0,"headers":["trace","~","__value_schema_id","\u0000\u0000\u0000\u0000~","__key_schema_id","\u0000\u0000\u0000\u0000\u0001"],"key":"\u0002k","payload":"~\u0001"}
{"topic":"t","offset":1,"headers":["__value_schema_id",null],"key":null,"payload":"\u0000\u0000\u0000\u0000\u0001\u0002\""}

{"topic":"t","offset":2,"key":"\u0000\u0000\u0000\u0000~\n","payload":null}
"#;
    let lines: Vec<_> = lines.bytes().map(|byte| if byte == b'~' { 0xfe } else { byte }).collect();
    let decode = "decode --kcat-json -s 1=string.avsc -s 254=long.avsc";
    assert_eq!(folder.pipe(decode, &lines).text(), "127\n\"\\\"\"\nnull\n");
    assert_eq!(folder.pipe(&format!("{decode} --keys"), &lines).text(), "\"k\"\nnull\n5\n");

    let apicurio = r#"{"headers":["apicurio.value.globalId","\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0007"],"key":null,"payload":"\u000E"}"#;
    let decoded = folder.pipe("decode --kcat-json --framing apicurio2 -s 7=long.avsc", apicurio);
    assert_eq!(decoded.text(), "7\n");

    folder.pipe(decode, r#"{"key":null}"#).fails("standard input: line 1", "`payload`");
    assert_eq!(folder.pipe(&format!("{decode} --hex"), "").code, 2);
    assert_eq!(folder.pipe("decode -s long.avsc --keys", "").code, 2);
}

#[test]
fn encode_is_the_inverse_of_decode() {
    let folder = Folder::new();
    let guid = "ab".repeat(16);
    for (framing, id, prefix) in [
        ("bare", "", ""),
        ("single-object", "", "c301b71df49344e154d0"),
        ("confluent", " --id 42", "000000002a"),
        ("confluent", &format!(" --id {guid}"), &format!("01{guid}")),
        ("apicurio2", " --id 42", "00000000000000002a"),
        ("apicurio3", " --id 42", "000000002a"),
        ("glue", &format!(" --id {guid}"), &format!("0300{guid}")),
    ] {
        let hex = folder.pipe(&format!("encode -s long.avsc --framing {framing}{id} --hex"), "7");
        assert_eq!(hex.text(), format!("{prefix}0e\n"));
        for delimiter in ["", " --base64", " --lengths"] {
            let options = format!("-s user.avsc --framing {framing}{delimiter}");
            let encoded = folder.pipe(&format!("encode {options}{id}"), USERS).bytes();
            assert_eq!(folder.pipe(&format!("decode {options}"), encoded).text(), USERS);
        }
    }
}

#[test]
fn encode_writes_tombstones_and_locates_mistakes() {
    let folder = Folder::new();
    let encode = |options: &str, text: &str| folder.pipe(&format!("encode -s {options}"), text);
    assert_eq!(encode("long.avsc --id 1 --base64", "7\n\nnull\n").text(), "AAAAAAEO\nnull\n");
    assert_eq!(encode("long.avsc --lengths", "null\n7").bytes(), b"\xff\xff\xff\xff\0\0\0\x01\x0e");
    folder.put("optional.avsc", r#"["null", "long"]"#);
    assert_eq!(encode("optional.avsc --id 1 --hex", "null").text(), "000000000100\n");
    encode("long.avsc --id 1", "null").fails("standard input: line 1: ", "--lengths");
    let mistake = encode("long.avsc", "7\n \"x\"");
    mistake.fails("standard input: line 2, column 2: ", "");
    assert_eq!(mistake.stdout, [14]);
    encode("long.avsc", "7 8").fails("standard input: line 1: ", "text follows");
    encode("long.avsc --framing glue", "7").fails("this framing needs", "--id");
}

#[test]
fn encode_looks_ids_up_and_registers_nothing() {
    let (folder, (server, registry)) = (Folder::new(), registry());
    let encode =
        |options: &str, text| folder.pipe(&format!("encode {registry} --hex {options}"), text);
    for options in ["--subject counts -s long.avsc", "-s subject:counts@1", "-s id:1"] {
        assert_eq!(encode(options, "7").text(), "00000000010e\n");
    }
    assert_eq!(encode("--subject counts", "\"a\"").text(), "00000000020261\n");
    encode("--subject users -s long.avsc", "7").fails("POST ", "Schema not found");
    assert!(server.requests().iter().all(|request| !request.line.ends_with("/versions")));
}

#[test]
fn a_subject_or_an_id_will_do_for_any_schema() {
    let (folder, (server, registry)) = (Folder::new(), registry());
    let run = |arguments: &str| folder.run(&format!("{arguments} {registry}"));
    server.register("hash", r#"{"type": "fixed", "name": "Hash", "size": 1}"#, &[]);
    server.register("a@b", r#"["Hash"]"#, &[Reference::new("Hash", "hash", 1)]);
    let whole = "[{\"name\":\"Hash\",\"type\":\"fixed\",\"size\":1}]\n";
    assert_eq!(run("schema subject:a@b --canonical").text(), whole);
    assert_eq!(run("schema id:2").text(), "\"string\"\n");
    assert_eq!(run("check subject:counts@latest subject:counts@1").code, 1);
    assert_eq!(run("cat users.avro --reader-schema subject:users").text(), USERS);
    assert_eq!(folder.written(&format!("write -s id:3 {registry}"), USERS), USERS);
    assert!(run("generate subject:users").text().contains("pub struct User"));
    run("schema subject:nothing").fails("subject:nothing: ", "Subject not found");
    folder.run("schema id:1").fails("id:1: ", "--registry");
}

#[test]
fn check_asks_the_registry() {
    let (folder, (server, registry)) = (Folder::new(), registry());
    let check = |schema| folder.run(&format!("check {registry} --subject users {schema}"));
    assert_eq!(check("user.avsc").text(), "compatible\n");
    let refused = check("long.avsc");
    let report = String::from_utf8(refused.stdout).unwrap();
    assert_eq!(
        (refused.code, report.lines().next(), report.lines().count()),
        (1, Some("incompatible"), 2)
    );
    server.fail_next(1, Fault::status(401));
    check("user.avsc").fails("POST ", "401 Unauthorized");
}

#[test]
fn an_encrypting_schema_needs_its_rule_named() {
    let (folder, (server, registry)) = (Folder::new(), registry());
    server.set_rules(
        "pii",
        r#"{"domainRules": [{"name": "hide", "type": "ENCRYPT", "mode": "WRITEREAD"}]}"#,
    );
    server.register("pii", r#""int""#, &[]);
    for (command, input, output) in [
        ("decode", "00000000040e", "7\n"),
        ("decode -s subject:pii", "0e", "7\n"),
        ("decode -s 9=id:4", "00000000090e", "7\n"),
        ("encode --subject pii", "7", "00000000040e\n"),
        ("encode -s id:4 --framing bare", "7", "0e\n"),
    ] {
        let command = format!("{command} --hex {registry}");
        folder.pipe(&command, input).fails("", "give its name to --ignore-rule");
        assert_eq!(folder.pipe(&format!("{command} --ignore-rule hide"), input).text(), output);
    }
}

#[test]
fn credentials_come_from_the_environment_and_are_not_shown() {
    let (server, _) = registry();
    let run = |arguments: &[&str], variables: &[(&str, &str)]| {
        let mut command = cargo_bin_cmd!("avro-serde");
        command.env("AVRO_REGISTRY_URL", server.url().replace("//", "//ada:hunter2@"));
        let output = command.args(arguments).envs(variables.iter().copied()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.contains("hunter2"), "{text}");
        output.status.success()
    };
    let basic = [("AVRO_REGISTRY_USER", "a"), ("AVRO_REGISTRY_PASSWORD", "hunter2")];
    let token = [("AVRO_REGISTRY_TOKEN", "hunter2")];
    let outcomes =
        || [&basic[..], &token, &[]].map(|variables| run(&["schema", "id:1"], variables));
    server.require_authorization("Basic YTpodW50ZXIy");
    assert_eq!(outcomes(), [true, false, false]);
    server.require_authorization("Bearer hunter2");
    assert_eq!(outcomes(), [false, true, false]);
    assert!(run(&["decode", "--help"], &token));
}

#[test]
fn csv_leaves_tombstones_out_and_counts_them() {
    let folder = Folder::new();
    let input = "null\nAAAAAAECAAJBAA==\nnull\nAAAAAAEEAAJBAA==\n";
    let outcome = folder.pipe("decode -s 1=user.avsc --base64 -f csv --fields id,name", input);
    assert_eq!(
        outcome.stderr,
        "avro-serde: tombstones left out, since CSV has no row for them: 2\n"
    );
    assert_eq!((outcome.code, outcome.stdout), (0, b"id,name\n1,\n2,\n".to_vec()));
}

#[test]
fn a_saved_answer_of_a_registry_is_named_as_such() {
    let folder = Folder::new();
    folder.put("answer.json", r#"{"subject": "s", "version": 1, "id": 4, "schema": "\"long\""}"#);
    folder.run("check answer.json long.avsc").fails("answer.json: ", "jq -r .schema");
}
