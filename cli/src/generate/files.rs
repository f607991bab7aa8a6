//! Finds and reads the schema files in folders.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Error;
use super::inputs::in_files;
use crate::{Format, folders};

/// The `.avsc`, `.avpr` and `.avdl` files in the folder `path` and below it, in the order of their
/// names. Files and folders whose names start with `.` or `_` are passed over, as in Hadoop. Any path
/// that is no folder is returned as it is.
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
    let files = folders::files_in(path, |file| Format::of_extension(file).is_some())
        .map_err(|error| in_files(&error.to_string(), &[path]))?;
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
