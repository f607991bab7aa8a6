//! The options that every command has: how schemas are read, and the limits on input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use avro_serde::container::Reader;
use avro_serde::schema::Parser;
use avro_serde::{Limits, Protocol, Schema};

use super::definitions::{Definitions, split_choice};
use super::files;
use super::input::{self, CONTAINER_MAGIC, Input};
use super::registry::RegistryOptions;
use super::schema_walk;

const LIMITS: [&str; 4] = ["max_depth", "max_empty_values", "max_block_bytes", "max_schema_bytes"];

#[derive(clap::Args)]
#[command(next_help_heading = "Schemas and limits")]
pub struct Settings {
    /// A schema file that defines types which the other schemas use
    #[arg(long, global = true, value_name = "SCHEMA")]
    pub include: Vec<PathBuf>,
    /// A folder in which to look for the files that IDL imports
    #[arg(long, global = true, value_name = "FOLDER")]
    pub import_path: Vec<PathBuf>,
    /// Accept a schema file with odd names or bad defaults, as in a container's header
    #[arg(long, global = true)]
    pub lenient: bool,
    /// How many records deep a value may be
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().max_depth)]
    max_depth: usize,
    /// How many values that occupy no bytes a datum or a block may hold
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().max_empty_values)]
    max_empty_values: u64,
    /// The size of a block, a message or a JSON record
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().max_block_bytes)]
    max_block_bytes: usize,
    /// The size of a schema or a header
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().max_schema_bytes)]
    max_schema_bytes: usize,
    #[command(flatten)]
    pub registry: RegistryOptions,
}

/// What a file that was given as a schema holds.
pub enum SchemaFile {
    Text(String),
    /// That of a container file or a registry, or the type chosen by `FILE#NAME`.
    Parsed(Schema),
    Definitions(Definitions),
}

impl SchemaFile {
    pub fn protocol(&self) -> Option<&Protocol> {
        match self {
            Self::Definitions(definitions) => definitions.protocol(),
            _ => None,
        }
    }

    /// The JSON of a schema that defines all of the file's types.
    pub fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Parsed(schema) => format!("{schema:#}"),
            Self::Definitions(definitions) => definitions.types_json(),
        }
    }
}

impl Settings {
    pub fn limits(&self) -> Limits {
        let Self { max_depth, max_empty_values, max_block_bytes, max_schema_bytes, .. } = *self;
        Limits {
            max_depth,
            max_empty_values,
            max_block_bytes,
            max_schema_bytes,
            ..Limits::default()
        }
    }

    /// The library needs at most 8 KiB for each level of a value.
    pub fn stack_size(&self) -> usize {
        self.max_depth.saturating_mul(8 << 10).clamp(8 << 20, isize::MAX as usize)
    }

    pub fn parser(&self) -> Parser {
        let strict = Parser::default().with_limits(self.limits());
        if self.lenient { strict.lenient() } else { strict }
    }

    /// The schema in a schema file, a container file, a protocol or an IDL file.
    pub fn schema(&self, path: &Path) -> Result<Schema> {
        self.schema_in(self.schema_file(path)?)
    }

    /// The schema of what [`Self::schema_file`] gave.
    pub fn schema_in(&self, (mut name, file): (String, SchemaFile)) -> Result<Schema> {
        let schema = match file {
            SchemaFile::Parsed(schema) => return Ok(schema),
            SchemaFile::Definitions(definitions) => definitions.main().context(name.clone())?,
            SchemaFile::Text(text) => {
                let (names, mut texts) = self.included()?;
                texts.insert(0, text);
                name += &names;
                let parsed = self.parser().parse_list(&texts).map_err(|error| {
                    if is_registry_answer(&texts[0]) {
                        return anyhow!(
                            "{name}: this is a registry's answer: take its schema with `jq -r .schema`"
                        );
                    }
                    let is_usable = self.parser().lenient().parse_list(&texts).is_ok();
                    anyhow!(
                        "{name}: {error}{}",
                        if is_usable { "; --lenient accepts this" } else { "" }
                    )
                });
                parsed?.swap_remove(0)
            }
        };
        schema_walk::warn_of_ignored_logical_types(&name, [&schema]);
        Ok(schema)
    }

    /// The texts of the `--include` files, and a phrase that says which file is which text.
    pub fn included(&self) -> Result<(String, Vec<String>)> {
        let (mut names, mut texts) = (String::new(), Vec::new());
        for path in &files::expand(&self.include, files::Kind::Schemas)? {
            let (name, file) = self.schema_file(path)?;
            names += &format!(", with {name} as text {}", texts.len() + 2);
            texts.push(file.into_text());
        }
        Ok((names, texts))
    }

    /// Reads a file that was given as a schema. Also returns its name for error messages.
    pub fn schema_file(&self, path: &Path) -> Result<(String, SchemaFile)> {
        if let Some((path, chosen)) = split_choice(path) {
            let (name, SchemaFile::Definitions(definitions)) = self.schema_file(path)? else {
                bail!("{}: #{chosen} can only choose from a protocol or IDL", path.display());
            };
            let schema = definitions.named(chosen).context(name.clone())?;
            schema_walk::warn_of_ignored_logical_types(&name, [&schema]);
            return Ok((name, SchemaFile::Parsed(schema)));
        }
        match self.unparsed_file(path)? {
            (name, SchemaFile::Text(text)) => {
                Ok((name.clone(), self.parse_definitions(path, &name, text)?))
            }
            container => Ok(container),
        }
    }

    /// As [`Self::schema_file`], but any text is left as it is.
    pub fn unparsed_file(&self, path: &Path) -> Result<(String, SchemaFile)> {
        if let Some(found) = self.registry.schema(path, self.limits())? {
            return Ok((path.display().to_string(), SchemaFile::Parsed(found.schema)));
        }
        if files::is_folder_or_pattern(path) {
            let schema = self.shared_schema(&[path.to_owned()])?;
            return Ok((path.display().to_string(), SchemaFile::Parsed(schema)));
        }
        let input = Input::open(path)?;
        let name = input.name.clone();
        Ok((name.clone(), self.read_schema_file(input).context(name)?))
    }

    fn read_schema_file(&self, mut input: Input) -> Result<SchemaFile> {
        let mut start = Vec::new();
        input.by_ref().take(CONTAINER_MAGIC.len() as u64).read_to_end(&mut start)?;
        let whole = start.as_slice().chain(input);
        if start == CONTAINER_MAGIC {
            return Ok(SchemaFile::Parsed(
                Reader::with_limits(whole, self.limits())?.schema().clone(),
            ));
        }
        let most = self.max_schema_bytes;
        let text = io::read_to_string(input::text(whole).take((most as u64).saturating_add(1)))
            .context("cannot be read as a container file or as a schema's text")?;
        ensure!(
            text.len() <= most,
            "the schema is over {most} bytes long; to allow more, raise --max-schema-bytes"
        );
        Ok(SchemaFile::Text(text))
    }
}

/// Whether `text` is an object that has a schema's text under `schema`, as a registry's API gives it.
fn is_registry_answer(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text)
        .is_ok_and(|json| json["schema"].is_string() && json.get("type").is_none())
}

/// Replaces each option that a library error names with its command-line flag.
pub fn with_flags(message: &str) -> String {
    replace_limits(&message.replace("`Builder::ignore_rule`", "--ignore-rule"), &LIMITS)
}

/// As [`with_flags`], for the limits that one command adds.
pub fn replace_limits(message: &str, fields: &[&str]) -> String {
    fields.iter().fold(message.to_owned(), |message, field| {
        message.replace(&format!("`Limits::{field}`"), &format!("--{}", field.replace('_', "-")))
    })
}
