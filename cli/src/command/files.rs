//! Turns the files, folders and patterns of a command line into a list of files.
//!
//! The arguments keep their order, and the files of each folder or pattern are sorted by path. A
//! file that is named outright is always kept, as is `-`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avro_serde_cli::folders::{self, is_hidden};
use glob::Pattern;
use same_file::Handle;

use super::definitions::split_choice;
use super::input::{self, CONTAINER_MAGIC};
use super::terminal;

/// What a command reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Container files.
    Containers,
    /// Container files that are checked for damage, so an empty one is not passed over.
    Unverified,
    /// Records in another format, such as JSON, CSV or Parquet.
    Records,
    /// Schemas. A folder gives only its `.avsc`, `.avpr`, `.avdl` and `.avro` files.
    Schemas,
}

/// The files that `arguments` name, for a command that prints to standard output.
pub fn expand(arguments: &[PathBuf], kind: Kind) -> Result<Vec<PathBuf>> {
    expand_for_output(arguments, kind, Path::new("-"))
}

/// As [`expand`], for a command that writes to `output`, which may lie in one of the folders.
pub fn expand_for_output(arguments: &[PathBuf], kind: Kind, output: &Path) -> Result<Vec<PathBuf>> {
    let output = match output == Path::new("-") {
        true => Handle::stdout().ok(),
        false => output.is_file().then(|| Handle::from_path(output).ok()).flatten(),
    };
    let output = output.filter(|it| it.as_file().metadata().is_ok_and(|it| it.is_file()));
    let mut files = Vec::new();
    for argument in arguments {
        if !is_folder_or_pattern(argument) {
            files.push(argument.clone());
            continue;
        }
        let (name, earlier) = (argument.display(), files.len());
        for file in find(argument, kind).with_context(|| name.to_string())? {
            if output.is_none() || Handle::from_path(&file).ok() != output {
                if kind != Kind::Unverified && lacks_its_header(&file, kind) {
                    // Spark skips such a file. A crash may have left it, so that is reported.
                    terminal::report(format_args!(
                        "warning: {}: the file is empty, and is passed over",
                        file.display()
                    ));
                } else {
                    files.push(file);
                }
                continue;
            }
            // Reading the result of an earlier run would repeat its records. Passing over a real
            // input would lose them. Nothing tells the two apart.
            ensure!(
                !could_be_input(&file, kind)?,
                "{}: the output is also among the files of {name}: remove it first, write \
                 elsewhere, or start its name with `_`",
                file.display()
            );
        }
        ensure!(
            files.len() > earlier,
            "{name}: {}",
            match (argument.is_dir(), kind) {
                (true, Kind::Schemas) => "the folder has no .avsc, .avpr, .avdl or .avro files",
                (true, _) => "the folder has no files to read",
                (false, _) => "no file matches the pattern",
            }
        );
    }
    // Every file is checked before anything is written.
    files.iter().try_for_each(|path| input::ensure_not_stdout(path))?;
    Ok(files)
}

/// Whether `argument` can stand for many files. An existing file is never a pattern, nor is a URL.
pub fn is_folder_or_pattern(argument: &Path) -> bool {
    let is_pattern = |text: &str| text.contains(['*', '?', '[']) && !text.contains("://");
    match fs::metadata(argument) {
        Ok(metadata) => metadata.is_dir(),
        Err(_) => argument.to_str().is_some_and(is_pattern) && split_choice(argument).is_none(),
    }
}

fn find(argument: &Path, kind: Kind) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    if argument.is_dir() {
        walk(argument, kind, &mut found)?;
        return Ok(found);
    }
    // A hidden name counts only if the pattern spells out its first character.
    let stated = argument.iter().filter(|name| is_hidden(name));
    let stated: Vec<_> = stated.filter_map(|name| Pattern::new(name.to_str()?).ok()).collect();
    let is_stated = |name: &OsStr| stated.iter().any(|it| it.matches(&name.to_string_lossy()));
    let is_visible = |path: &Path| path.iter().all(|name| !is_hidden(name) || is_stated(name));
    for path in glob::glob(&argument.to_string_lossy())? {
        match path {
            Ok(path) if !is_visible(&path) => {}
            // `.*` also matches `.` and `..`.
            Ok(path) if ends_in_dots(&path) && !ends_in_dots(argument) => {}
            Err(error) if !is_visible(error.path()) => {}
            Ok(path) if path.is_dir() => walk(&path, kind, &mut found)?,
            path => _ = found.insert(path?),
        }
    }
    Ok(found)
}

fn walk(folder: &Path, kind: Kind, found: &mut BTreeSet<PathBuf>) -> Result<()> {
    let files = folders::files_in(folder, |file| kind != Kind::Schemas || holds_schema(file));
    found.extend(files.map_err(|error| anyhow::anyhow!("{error}"))?);
    Ok(())
}

/// Whether the last name in `path` is `.` or `..`. `Path` itself ignores the first.
fn ends_in_dots(path: &Path) -> bool {
    matches!(path.to_string_lossy().rsplit(std::path::is_separator).next(), Some("." | ".."))
}

fn holds_schema(path: &Path) -> bool {
    has_extension(path, &["avsc", "avpr", "avdl", "avro"])
}

/// Whether `path` ends in one of the `extensions`, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
}

/// Whether the file has no bytes, although its format has a header even with no records.
fn lacks_its_header(path: &Path, kind: Kind) -> bool {
    let has_header = kind == Kind::Containers
        || has_extension(path, &["avro", "parquet", "arrow", "arrows", "feather"]);
    has_header && fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() == 0)
}

/// Whether `path` is a regular file that starts as a container file does.
pub fn is_container(path: &Path) -> bool {
    path != Path::new("-") && path.is_file() && start_of(path).is_ok_and(|it| it == CONTAINER_MAGIC)
}

/// Whether the file at `path` has content that a command for `kind` might read.
fn could_be_input(path: &Path, kind: Kind) -> Result<bool> {
    let start = start_of(path).with_context(|| path.display().to_string())?;
    Ok(match kind {
        _ if start.is_empty() => false,
        Kind::Containers | Kind::Unverified => start == CONTAINER_MAGIC,
        Kind::Records => start != CONTAINER_MAGIC,
        Kind::Schemas => true,
    })
}

/// The first bytes of a file, as many as a container file's magic has.
fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(CONTAINER_MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start)
}
