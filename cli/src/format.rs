//! Tells schemas, protocols and IDL apart.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::path::Path;

use json_comments::CommentSettings;
use serde_json::value::RawValue;

/// How an IDL file can start, comments aside.
const IDL_STARTS: [&str; 9] =
    ["@", "protocol", "namespace", "schema", "import", "record", "error", "enum", "fixed"];

/// The language of a text that defines Avro types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A schema's JSON, as in an `.avsc` file.
    Schema,
    /// A protocol's JSON, as in an `.avpr` file.
    Protocol,
    /// IDL, as in an `.avdl` file.
    Idl,
}

impl Format {
    /// Goes by the extension of `path`, or else by how `text` starts, as for a pipe.
    ///
    /// ```
    /// use avro_serde_cli::Format;
    ///
    /// assert_eq!(Format::of("mail.avdl", ""), Format::Idl);
    /// assert_eq!(Format::of("-", r#"{"protocol": "Mail"}"#), Format::Protocol);
    /// ```
    pub fn of(path: impl AsRef<Path>, text: &str) -> Self {
        if let Some(format) = Self::of_extension(path.as_ref()) {
            return format;
        }
        let code = without_comments(text);
        if IDL_STARTS.iter().any(|start| code.trim_ascii_start().starts_with(start.as_bytes())) {
            return Self::Idl;
        }
        match serde_json::from_slice::<HashMap<String, &RawValue>>(&code) {
            Ok(members) if members.contains_key("protocol") && !members.contains_key("type") => {
                Self::Protocol
            }
            _ => Self::Schema,
        }
    }

    pub(crate) fn of_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "avsc" => Some(Self::Schema),
            "avpr" => Some(Self::Protocol),
            "avdl" => Some(Self::Idl),
            _ => None,
        }
    }
}

/// `text` without its comments and its byte-order mark, as far as it can be read.
pub(crate) fn without_comments(text: &str) -> Vec<u8> {
    let text = text.trim_start_matches('\u{feff}').as_bytes().chain(&b"\n"[..]);
    let mut code = Vec::new();
    _ = BufReader::new(CommentSettings::c_style().strip_comments(text)).read_to_end(&mut code);
    code
}
