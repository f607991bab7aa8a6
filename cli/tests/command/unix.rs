//! Pipes, terminals, links and permissions.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::Duration;

use pretty_assertions::assert_eq;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::{Folder, USERS};

fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_avro-serde"));
    command.current_dir(&folder.0).args(arguments.split(' ')).env("TERM", "xterm");
    command
}

/// The side of a new terminal that sees its screen, and the side that a program gets.
fn terminal() -> (File, File) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    (screen.into(), File::options().read(true).write(true).open(name).unwrap())
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    for (arguments, code) in [
        ("cat users.avro", 0),
        ("concat users.avro", 0),
        ("write -s user.avsc users.jsonl", 0),
        ("generate user.avsc", 0),
        ("completions bash", 0),
        ("check user.avsc long.avsc", 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = command(&folder, arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]), "{arguments}");
    }
}

#[test]
fn binary_data_does_not_pass_through_a_terminal() {
    let (folder, (_screen, terminal)) = (Folder::new(), terminal());
    let refusal =
        |command: &mut Command| String::from_utf8(command.output().unwrap().stderr).unwrap();
    for arguments in ["concat users.avro", "write -s user.avsc users.jsonl"] {
        assert_eq!(
            refusal(command(&folder, arguments).stdout(terminal.try_clone().unwrap())),
            "avro-serde: standard output is a terminal, and Avro is binary: use -o FILE, or a pipe\n",
        );
    }
    assert_eq!(
        refusal(command(&folder, "cat").stdin(terminal)),
        "avro-serde: standard input is a terminal: name a file, or pipe one in\n",
    );
}

#[test]
fn slow_work_shows_progress_only_on_a_terminal() {
    let (folder, (mut screen, terminal)) = (Folder::new(), terminal());
    let run_slowly = |stderr: Stdio| {
        let mut command = command(&folder, "write -s long.avsc -o slow.avro");
        let mut child = command.stdin(Stdio::piped()).stderr(stderr).spawn().unwrap();
        // More than a pipe holds, so that the wait starts only once the command is reading.
        child.stdin.as_mut().unwrap().write_all(&[b' '; 1 << 20]).unwrap();
        std::thread::sleep(Duration::from_millis(600));
        child.stdin.take().unwrap().write_all(b"1").unwrap();
        child.wait_with_output().unwrap()
    };
    assert_eq!(run_slowly(Stdio::piped()).stderr, b"");
    assert!(run_slowly(terminal.into()).status.success());
    let mut shown = Vec::new();
    // Reading ends in an error once the other side is closed.
    _ = screen.read_to_end(&mut shown);
    assert!(String::from_utf8_lossy(&shown).contains("iB/s"), "{shown:?}");
}

#[test]
fn a_replaced_file_keeps_its_links_and_permissions() {
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("users.avro"), mode("users.jsonl"));
    fs::set_permissions(folder.path("users.avro"), Permissions::from_mode(0o640)).unwrap();
    symlink("users.avro", folder.path("link")).unwrap();
    folder.run("concat link link -o link").text();
    assert!(folder.path("link").is_symlink());
    assert_eq!((folder.run("cat users.avro").text(), mode("users.avro")), (USERS.repeat(2), 0o640));
    fs::set_permissions(folder.path("users.avro"), Permissions::from_mode(0o444)).unwrap();
    folder.run("concat link -o link").fails("link: ", "read-only");
}

#[test]
fn a_target_that_is_a_pipe_is_written_in_place() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let mut writer = command(&folder, "concat users.avro -o pipe").spawn().unwrap();
    assert_eq!(folder.run("cat pipe").text(), USERS);
    assert!(writer.wait().unwrap().success());
}
