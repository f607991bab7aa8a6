//! Runs the calling test again, in a child process with capped resources.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, thread};

const IS_CHILD: &str = "AVRO_TEST_IS_CONFINED";

/// With room for a refusal, and not for what was refused.
pub fn confined(test: impl FnOnce() + Send) {
    confined_to(10, 256, test);
}

/// Runs `test` on a 2 MiB stack. The seconds are CPU time, so a busy machine does not matter.
pub fn confined_to(seconds: u32, mebibytes: u32, test: impl FnOnce() + Send) {
    if env::var_os(IS_CHILD).is_some() {
        let small = thread::Builder::new().stack_size(2 << 20);
        return thread::scope(|scope| small.spawn_scoped(scope, test).unwrap().join().unwrap());
    }
    let child = capped(seconds, mebibytes, env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture", "--include-ignored"])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    let [out, err] = [&child.stdout, &child.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(child.status.success() && out.contains(" 1 passed"), "{}\n{err:.4000}", child.status);
}

/// A command that runs `program` with these caps on its CPU time and its memory.
pub fn capped(seconds: u32, mebibytes: u32, program: impl AsRef<OsStr>) -> Command {
    let caps = format!("ulimit -c 0 && ulimit -t {seconds} && ulimit -d {}", mebibytes << 10);
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{caps} && exec "$0" "$@""#)]).arg(program);
    // Each thread takes memory, so the number of cores must not decide how many there are.
    command.env("RAYON_NUM_THREADS", "4");
    // glibc otherwise keeps freed memory in an arena for each thread, so the timing of threads would
    // decide whether a test fits its cap.
    command.env("MALLOC_ARENA_MAX", "1");
    command
}
