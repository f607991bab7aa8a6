//! Parses the generator's files, whatever their formats, into schemas that share their types.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use avro_serde::schema::{Import, Parser};
use avro_serde::{Protocol, Schema};
use avro_serde_idl::Document;

use super::{Error, conflicts};
use crate::Format;

#[derive(Clone, Copy)]
pub struct File<'p> {
    pub path: &'p Path,
    pub text: &'p str,
    /// The index of the other run that generates this file's types, if this run does not.
    pub run: Option<usize>,
}

pub struct Inputs<'p> {
    pub schemas: Vec<Schema>,
    /// How many of the schemas were given as such. The later ones only list named types.
    pub root_count: usize,
    /// The file of each schema.
    pub files: Vec<File<'p>>,
    /// Those of this run that have messages, each once.
    pub protocols: Vec<(&'p Path, Protocol)>,
    /// The IDL files, and all that they import.
    pub imported: Vec<PathBuf>,
}

impl<'p> Inputs<'p> {
    pub fn parse(files: &[File<'p>], idl: &avro_serde_idl::Parser) -> Result<Self, Error> {
        let formats: Vec<_> = files.iter().map(|file| Format::of(file.path, file.text)).collect();
        let documents = parse_idl(files, &formats, idl)?;
        // Everything becomes the text of a schema, so that one parse links and compares all types.
        let (mut texts, mut lists, mut protocols) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &file) in files.iter().enumerate() {
            match (formats[index], &documents[index]) {
                (Format::Schema, _) => texts.push((file, file.text.to_owned())),
                (Format::Protocol, _) => {
                    let protocol = parse_protocol(index, files, &formats, &documents)?;
                    lists.push((file, protocol.types_json()));
                    protocols.push((file, protocol));
                }
                (Format::Idl, Some(document)) => {
                    texts.extend(document.schema().map(|schema| (file, schema.to_string())));
                    lists.push((file, document.types_json()));
                    protocols.extend(document.protocol().map(|protocol| (file, protocol.clone())));
                }
                (Format::Idl, None) => {}
            }
        }
        let mut distinct = HashSet::new();
        let protocols = protocols.into_iter().filter_map(|(file, it)| {
            (file.run.is_none() && it.messages().len() > 0 && distinct.insert(it.to_string()))
                .then_some((file.path, it))
        });
        let root_count = texts.len();
        let (files, texts): (Vec<_>, Vec<_>) = texts.into_iter().chain(lists).unzip();
        let schemas = Schema::parse_list(&texts).map_err(|error| {
            let texts = files.iter().zip(&texts).map(|(file, text)| (file.path, text.as_str()));
            conflicts::located(&error, &texts.collect::<Vec<_>>())
        })?;
        let imported = documents.iter().flatten().flat_map(Document::files).cloned().collect();
        Ok(Self { schemas, root_count, files, protocols: protocols.collect(), imported })
    }
}

/// The document of each IDL file. A file that is valid only as another one's import has none.
fn parse_idl(
    files: &[File<'_>],
    formats: &[Format],
    idl: &avro_serde_idl::Parser,
) -> Result<Vec<Option<Document>>, Error> {
    let parsed = files.iter().zip(formats).map(|(file, &format)| {
        (format == Format::Idl).then(|| idl.parse_file(file.path, file.text)).transpose()
    });
    let parsed: Vec<_> = parsed.collect();
    let imported = parsed.iter().flatten().flatten().flat_map(Document::files);
    let imported: HashSet<_> = imported.filter_map(|path| path.canonicalize().ok()).collect();
    let documents = parsed.into_iter().zip(files).map(|(document, file)| match document {
        Err(_) if file.path.canonicalize().is_ok_and(|it| imported.contains(&it)) => Ok(None),
        document => document.map_err(|error| Error(error.to_string())),
    });
    documents.collect()
}

/// A protocol that cannot stand alone gets the types of the schema files, or else of all files.
fn parse_protocol(
    index: usize,
    files: &[File<'_>],
    formats: &[Format],
    documents: &[Option<Document>],
) -> Result<Protocol, Error> {
    let File { path, text, .. } = files[index];
    let with_imports = |is_imported: fn(Format) -> bool| {
        let others = (0..files.len()).filter(|&at| at != index && is_imported(formats[at]));
        let lists: Vec<_> =
            others.map(|at| (at, documents[at].as_ref().map(Document::types_json))).collect();
        let (mut texts, mut imports) = (vec![(path, text)], Vec::new());
        for (at, list) in &lists {
            let text = list.as_deref().unwrap_or(files[*at].text);
            imports.push(match (formats[*at], list) {
                (Format::Idl, None) => continue,
                (Format::Protocol, _) => Import::ProtocolTypes(text),
                _ => Import::Schema(text),
            });
            texts.push((files[*at].path, text));
        }
        let parsed = Parser::default().parse_protocol_with(text, &imports);
        parsed.map_err(|error| conflicts::located(&error, &texts))
    };
    Protocol::parse(text)
        .or_else(|_| with_imports(|format| format == Format::Schema))
        .or_else(|_| with_imports(|_| true))
}

/// Replaces `text 2` in a parser's message with the name of that file.
pub fn in_files(message: &str, paths: &[&Path]) -> Error {
    let names = paths.iter().map(|path| path.to_string_lossy().escape_debug().to_string());
    let mut names: Vec<_> = names.collect();
    for (name, number) in names.iter().zip(1..) {
        let text = format!("text {number} ");
        if let Some((before, after)) = message.rsplit_once(&text) {
            return Error(format!("{name}: {before}{after}"));
        }
    }
    names.dedup();
    Error(format!("{}: {message}", names.join(", ")))
}
