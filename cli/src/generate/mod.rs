//! Rust source from schemas.
//!
//! [`files`] finds the files, [`inputs`] parses them, and [`overrides`] parses the options by name.
//! [`catalog`] finds the named types and decides their Rust names, boxes and lifetimes. [`items`]
//! writes an item for each, with [`types`] for their fields, and [`modules`] lays the items out.
//! [`constructors`] and [`conversions`] write their impls.
//! [`service`] writes a protocol's client and server trait.

mod annotations;
mod attributes;
mod catalog;
mod check;
mod config;
mod conflicts;
mod constructors;
mod conversions;
mod defaults;
mod derives;
mod docs;
mod files;
mod inputs;
mod items;
mod modules;
mod names;
mod options;
mod overrides;
mod ranges;
mod selector;
mod service;
mod shape;
mod types;

use std::path::Path;

use catalog::Catalog;
pub use config::Config;
pub use files::schema_files;
use inputs::{Inputs, in_files};
use items::Items;
use options::Options;
pub use options::{CalendarCrate, DecimalCrate};
pub use overrides::Impl;
use overrides::Overrides;

/// Writes Rust types that have the schemas it is given.
///
/// The code needs the crates `avro_serde` and `serde`. Each crate chosen here is needed too, with
/// the feature of `avro_serde` that has its name. A protocol with messages also gets a client and a
/// server trait, which need `avro_serde_rpc`. [`Config`] adds options for particular types, and folders.
///
/// ```
/// use avro_serde_cli::{CalendarCrate, Generator};
///
/// let schema = r#"{"type": "record", "name": "Visit", "fields": [
///     {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}], "default": null}
/// ]}"#;
/// let generator = Generator::default().with_calendar(CalendarCrate::Chrono);
/// let code = generator.generate([("visit.avsc", schema)])?;
/// assert!(code.contains("pub day: Option<chrono::NaiveDate>,"));
/// # Ok::<(), avro_serde_cli::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Generator(Options);

/// Schemas that are not valid, or that Rust cannot express. The message names the file and the place in it.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The same as `Display`, since this is what a build script's `main` shows.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Generator {
    /// Uses this crate's types for dates, times and timestamps, which are otherwise integers.
    #[must_use]
    pub fn with_calendar(self, calendar: CalendarCrate) -> Self {
        Self(Options { calendar: Some(calendar), ..self.0 })
    }

    /// Uses this crate's type for decimals, which are otherwise their bytes.
    #[must_use]
    pub fn with_decimal(self, decimal: DecimalCrate) -> Self {
        Self(Options { decimal: Some(decimal), ..self.0 })
    }

    /// Uses `uuid::Uuid` for UUIDs, which are otherwise their text or bytes.
    #[must_use]
    pub fn with_uuid(self) -> Self {
        Self(Options { uuid: true, ..self.0 })
    }

    /// Gives `&str` and `&[u8]`, which borrow from the input, for `String` and `Vec<u8>`.
    #[must_use]
    pub fn borrowing(self) -> Self {
        Self(Options { borrow: true, ..self.0 })
    }

    /// Leaves out the request structs, the client and the server trait of a protocol, so that the
    /// code does not need `avro_serde_rpc`.
    #[must_use]
    pub fn types_only(self) -> Self {
        Self(Options { types_only: true, ..self.0 })
    }

    /// The source for `schemas`, each a file's path and its text: a schema, a protocol or IDL, as
    /// [`Format::of`](crate::Format::of) decides. Only the files that IDL imports are opened.
    ///
    /// The schemas may use each other's types, in any order, and a type that several of them define
    /// alike is written once. A schema that has no name of its own is named after its file.
    pub fn generate(
        &self,
        schemas: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>,
    ) -> Result<String, Error> {
        self.generate_with(&avro_serde_idl::Parser::default(), schemas)
    }

    /// As [`Self::generate`], with a parser for IDL that may have import paths.
    pub fn generate_with(
        &self,
        idl: &avro_serde_idl::Parser,
        schemas: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>,
    ) -> Result<String, Error> {
        Config::new(*self).with_idl_parser(idl.clone()).generate(schemas)
    }
}

/// The code for `inputs`. `other_runs` has the module of each other run.
fn source(
    inputs: &Inputs<'_>,
    options: Options,
    overrides: &Overrides,
    other_runs: &[syn::Path],
) -> Result<String, Error> {
    let protocols = if options.types_only { &[] } else { &inputs.protocols[..] };
    for (path, protocol) in protocols {
        check::check_protocol(protocol, options).map_err(|problem| in_files(&problem, &[path]))?;
    }
    let (catalog, modules) = Catalog::new(inputs, protocols, options, overrides, other_runs)?;
    let mut items = Items::new(&catalog, options, overrides, modules);
    let roots = inputs.schemas[..inputs.root_count].iter().zip(&inputs.files);
    for (schema, file) in roots.filter(|(_, file)| file.run.is_none()) {
        items.root(schema.root(), &file.path.file_stem().unwrap_or_default().to_string_lossy());
    }
    catalog.generated().for_each(|entry| items.named(entry));
    for ((_, protocol), module) in protocols.iter().zip(catalog.protocol_modules()) {
        service::add(&mut items, protocol, module);
    }
    items.finish().map_err(|error| Error(format!("Rust cannot express the schema: {error}")))
}
