//! Finds and reads the schema files in folders.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::WalkDir;

use super::Error;
use super::inputs::in_files;
use crate::Format;

/// The `.avsc`, `.avpr` and `.avdl` files in the folder `path` and below it, in the order of their
/// names. Hidden files and folders are passed over. Any path that is no folder is returned as it is.
///
/// ```
/// let files = avro_serde_cli::schema_files("order.avsc")?;
/// assert_eq!(files, [std::path::Path::new("order.avsc")]);
/// # Ok::<(), avro_serde_cli::Error>(())
/// ```
///
/// # Errors
///
/// The folder cannot be read, or has no such file.
pub fn schema_files(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let path = path.as_ref();
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_schema = |path: &Path| !is_hidden(path) && Format::of_extension(path).is_some();
    let entries = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_schema(entry.path()) => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            // A dangling link, such as an editor's lock, matters only if it is named as a schema.
            Err(error) if error.path().is_some_and(|it| !it.exists() && !is_schema(it)) => {}
            Err(error) => return Err(in_files(&error.to_string(), &[path])),
        }
    }
    if files.is_empty() {
        return Err(in_files("the folder has no .avsc, .avpr or .avdl file", &[path]));
    }
    Ok(files)
}

/// Each file that `paths` name or hold, with its text, which may be UTF-16 with a byte-order mark.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<(PathBuf, String)>, Error> {
    let read = |path: &Path| {
        let mut decoder = DecodeReaderBytesBuilder::new();
        io::read_to_string(decoder.utf8_passthru(true).strip_bom(true).build(File::open(path)?))
    };
    let mut files = Vec::new();
    for path in paths {
        for file in schema_files(path)? {
            let text = read(&file).map_err(|error| in_files(&error.to_string(), &[&file]))?;
            files.push((file, text));
        }
    }
    Ok(files)
}
