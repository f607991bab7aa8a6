//! Puts the files of a schema's history in the order of their versions.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::is_same_file;

use super::files::{self, Kind};

/// The earlier versions that `arguments` name, oldest first, and the last one.
pub fn versions(arguments: &[PathBuf]) -> Result<(Vec<PathBuf>, PathBuf)> {
    let mut paths = Vec::new();
    // Two arguments always keep their order, which says who writes and who reads.
    let is_from_shell = |a: &PathBuf, b: &PathBuf| arguments.len() > 2 && are_sorted_as_text(a, b);
    for group in arguments.chunk_by(is_from_shell) {
        let mut files = files::expand(group, Kind::Schemas)?;
        files.sort_by(|a, b| compare_versions(a, b));
        paths.append(&mut files);
    }
    let last = paths.pop().context("there is no schema to check")?;
    // A new schema that also lies in the folder would otherwise be checked against itself.
    paths.retain(|path| !is_same_file(path, &last).unwrap_or(false));
    Ok((paths, last))
}

/// Whether the two differ only in their numbers, and are in the order that a shell gives the matches
/// of `v*.avsc`, where v10 precedes v2. In most locales a shell ignores punctuation.
fn are_sorted_as_text(first: &Path, second: &Path) -> bool {
    let only = |is_kept: fn(&char) -> bool| {
        [first, second].map(|it| it.to_string_lossy().chars().filter(is_kept).collect::<String>())
    };
    let [a, b] = only(|it| !it.is_ascii_digit());
    a == b && (first < second || only(|it| it.is_alphanumeric()).is_sorted())
}

/// Compares numbers by their value. The extension is left out, so that v1 precedes v1.1.
fn compare_versions(first: &Path, second: &Path) -> Ordering {
    alphanumeric_sort::compare_path(first.with_extension(""), second.with_extension(""))
}
