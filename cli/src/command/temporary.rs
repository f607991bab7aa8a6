//! The temporary file behind `--output`. It is removed on an error, and when a signal such as
//! Ctrl-C ends the process.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// The paths are global so that the thread which waits for signals can remove them.
static PATHS: Mutex<BTreeMap<PathBuf, TempPath>> = Mutex::new(BTreeMap::new());
static IS_WATCHING_SIGNALS: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

fn lock_paths() -> MutexGuard<'static, BTreeMap<PathBuf, TempPath>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct TemporaryFile(pub File, PathBuf);

impl TemporaryFile {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        if !IS_WATCHING_SIGNALS.swap(true, Ordering::Relaxed) {
            remove_on_signals()?;
        }
        let mut paths = lock_paths();
        // These are the permissions of any new file. `tempfile` alone would make it private.
        let (file, path) = tempfile::Builder::new()
            .prefix(".avro-serde-")
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        let key = path.to_path_buf();
        paths.insert(key.clone(), path);
        Ok(Self(file, key))
    }

    /// Passes the path to `publish`. A signal that arrives meanwhile waits until that returns.
    pub fn finish(self, publish: impl FnOnce(TempPath) -> io::Result<()>) -> io::Result<()> {
        // Ctrl-C also stops the program that feeds this one, so the input may have ended early. The
        // signal's thread is about to end the process.
        while IS_INTERRUPTED.load(Ordering::SeqCst) {
            std::thread::park();
        }
        let mut paths = lock_paths();
        publish(paths.remove(&self.1).ok_or(io::ErrorKind::NotFound)?)
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        lock_paths().remove(&self.1);
    }
}

#[cfg(unix)]
fn remove_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    // A signal that the parent had ignored, as `nohup` does, must stay ignored. Only Linux lists
    // them without `unsafe` code, so elsewhere SIGHUP is left as it is.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    let is_ignored =
        |signal| ignored.map_or(signal == SIGHUP, |mask| mask >> (signal - 1) & 1 == 1);

    let mut watched = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
    watched.retain(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(&watched)?;
    for signal in watched {
        signal_hook::flag::register(signal, IS_INTERRUPTED.clone())?;
    }
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let mut paths = lock_paths();
            paths.clear();
            // The shell must see that the signal ended the process, or a script would go on.
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
fn remove_on_signals() -> io::Result<()> {
    let handler = || {
        IS_INTERRUPTED.store(true, Ordering::SeqCst);
        let mut paths = lock_paths();
        paths.clear();
        std::process::exit(130);
    };
    ctrlc::set_handler(handler).map_err(io::Error::other)
}
