//! Lists the files beneath a folder, for the generator and the command alike.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The wanted files in `folder` and below it, sorted by path. Hidden files and folders are left out.
pub fn files_in(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> walkdir::Result<Vec<PathBuf>> {
    let is_visible = |path: &Path| path == folder || !path.file_name().is_some_and(is_hidden);
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    // A dangling link fails before the filter sees it. Editors use such links as locks.
    let is_ignored = |path: &Path| !is_visible(path) || !path.exists() && !is_wanted(path);
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| is_visible(entry.path())) {
        let entry = match entry {
            Err(error) if error.path().is_some_and(is_ignored) => continue,
            entry => entry?,
        };
        if entry.file_type().is_file() && is_wanted(entry.path()) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Hadoop passes over names that start with `_` or `.`. Spark keeps partitions such as `_day=1`, and
/// also passes over a file that `hadoop fs -put` is still copying.
pub fn is_hidden(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".")
        || name.starts_with(b"_") && !name.contains(&b'=')
        || name.ends_with(b"._COPYING_")
}
