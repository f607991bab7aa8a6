//! The `avro-serde` binary, run on good and bad input.

mod columns;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/confine.rs"]
mod confine;
mod csv;
mod evolution;
mod folders;
mod idl;
mod input_limits;
mod random;
mod reading;
mod registry;
mod rejects;
mod rpc;
#[cfg(target_os = "linux")]
mod scale;
mod schemas;
mod selecting;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/text.rs"]
mod text;
mod unix;
mod verifying;
mod writing;

use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;
use tempfile::TempDir;

const USER: &str = r#"{"type": "record", "name": "User", "fields": [
    {"name": "id", "type": "long"},
    {"name": "name", "type": ["null", "string"], "default": null},
    {"name": "home", "type": {"type": "record", "name": "Home", "fields": [
        {"name": "city", "type": "string"},
        {"name": "since", "type": {"type": "int", "logicalType": "date"}}
    ]}}
]}
"#;

const USERS: &str = r#"{"id":1,"name":"Zoë","home":{"city":"Köln","since":"2020-02-29"}}
{"id":2,"name":null,"home":{"city":"東京","since":"1970-01-01"}}
"#;

/// A folder to run in. It starts with `user.avsc`, `users.jsonl`, `users.avro` and `long.avsc`.
struct Folder(TempDir);

struct Outcome {
    code: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.put("user.avsc", USER);
        folder.put("users.jsonl", USERS);
        folder.put("long.avsc", r#""long""#);
        folder.run("write -s user.avsc users.jsonl -o users.avro").text();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        let mut command = cargo_bin_cmd!("avro-serde");
        command.current_dir(&self.0).args(arguments.split(' ')).write_stdin(stdin.as_ref());
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Outcome { code: output.status.code().unwrap(), stdout: output.stdout, stderr }
    }

    /// What `cat` prints of the file that `arguments` write.
    #[track_caller]
    fn written(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> String {
        self.pipe("cat", self.pipe(arguments, stdin).bytes()).text()
    }
}

impl Outcome {
    /// The output of a run that succeeded and said nothing else.
    #[track_caller]
    fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, &*self.stderr), (0, ""));
        self.stdout
    }

    #[track_caller]
    fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Checks that the run failed with one line, which starts with `start` and has `detail`.
    #[track_caller]
    fn fails(&self, start: &str, detail: &str) {
        let Self { code, stderr, .. } = self;
        assert_eq!((*code, stderr.lines().count()), (2, 1), "{stderr}");
        assert!(stderr.starts_with(&format!("avro-serde: {start}")), "{stderr}");
        assert!(stderr.contains(detail), "{stderr}");
    }
}

/// The lines `1` to `count`.
fn numbers(count: u32) -> String {
    (1..=count).map(|number| format!("{number}\n")).collect()
}

/// `text` as editors save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    let spaced = format!("\n \n{}\n\t\n", text.replace('\n', "\n\n"));
    let (little, big) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
    vec![little, big, marked.into(), spaced.into(), text.trim_end().into()]
}
