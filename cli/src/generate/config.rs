//! A generator with options for particular types, and the entry point for build scripts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::files::read_all;
use super::inputs::{File, Inputs, in_files};
use super::overrides::{Impl, Override, Overrides};
use super::{Error, Generator};

/// A [`Generator`] with options for particular types, which can also read files and folders.
///
/// An option chooses a type by its full Avro name, as in `shop.Order`, and a field or a symbol as in
/// `shop.Order.id`. `shop.*` is every type in that namespace or below it, and `*` is every type. A
/// type that has no Avro name goes by its namespace and its Rust name, as in `shop.OrderCoupon`. An
/// option that matches nothing is an error when the code is generated.
///
/// ```
/// use avro_serde_cli::{Config, Generator};
///
/// let schema = r#"{"type": "record", "name": "shop.Order", "fields": [{"name": "id", "type": "long"}]}"#;
/// let code = Config::new(Generator::default().with_uuid())
///     .with_derive("*", "Eq, Hash")
///     .with_attribute("shop.Order", "#[non_exhaustive]")
///     .with_type("shop.Order.id", "crate::OrderId")
///     .generate([("order.avsc", schema)])?;
/// assert!(code.contains("pub id: crate::OrderId,"));
/// # Ok::<(), avro_serde_cli::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    generator: Generator,
    idl: avro_serde_idl::Parser,
    overrides: Vec<(String, Override)>,
    /// The Rust module and the inputs of each other run.
    other_runs: Vec<(String, Vec<PathBuf>)>,
}

impl Config {
    /// Starts from the options of `generator`, which hold for all types.
    pub fn new(generator: Generator) -> Self {
        Self { generator, ..Self::default() }
    }

    /// Adds derives, such as `"Eq, Hash"`, to the types that `name` matches. The enums and newtypes
    /// made for a record's fields get its derives too. A derive that a type has is not repeated.
    #[must_use]
    pub fn with_derive(self, name: &str, derives: &str) -> Self {
        self.with(name, Override::Derive(derives.to_owned()))
    }

    /// Adds an attribute, such as `"#[non_exhaustive]"`, to the types that `name` matches, or to one
    /// field or symbol.
    #[must_use]
    pub fn with_attribute(self, name: &str, attribute: &str) -> Self {
        self.with(name, Override::Attribute(attribute.to_owned()))
    }

    /// Uses `rust_type` for one named type, which is then not generated, or for one field. A field
    /// that can be null gets an `Option` of it. The schema stays that of the source.
    ///
    /// The type needs `Debug`, `Clone`, `PartialEq` and serde's traits, and may borrow for `'a`. If it
    /// cannot hold the field's default, the record's `new` panics.
    #[must_use]
    pub fn with_type(self, name: &str, rust_type: &str) -> Self {
        self.with(name, Override::Type(rust_type.to_owned()))
    }

    /// Leaves `omitted` out for the types that `name` matches, so that a program can have its own.
    #[must_use]
    pub fn without_impl(self, name: &str, omitted: Impl) -> Self {
        self.with(name, Override::Without(omitted))
    }

    /// Refers to the types of another run, which was given the files and folders `paths` and whose
    /// code is in `module`, such as `"crate::common"`. Both runs must borrow, or neither.
    #[must_use]
    pub fn with_extern(
        mut self,
        module: &str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        match self.other_runs.iter_mut().find(|(known, _)| known == module) {
            Some((_, known)) => known.extend(owned(paths)),
            None => self.other_runs.push((module.to_owned(), owned(paths))),
        }
        self
    }

    /// Reads IDL with `parser`, which may have import paths.
    #[must_use]
    pub fn with_idl_parser(self, parser: avro_serde_idl::Parser) -> Self {
        Self { idl: parser, ..self }
    }

    fn with(mut self, name: &str, option: Override) -> Self {
        self.overrides.push((name.to_owned(), option));
        self
    }

    /// As [`Generator::generate`].
    ///
    /// # Errors
    ///
    /// Also an option that is not Rust, or that matches nothing.
    pub fn generate(
        &self,
        schemas: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>,
    ) -> Result<String, Error> {
        Ok(self.code_and_imports(&schemas.into_iter().collect::<Vec<_>>())?.0)
    }

    /// The source for these files, and for the [schema files](crate::schema_files) in these folders.
    ///
    /// # Errors
    ///
    /// As [`Self::generate`], or a file that cannot be read.
    pub fn generate_files(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<String, Error> {
        self.generate(read_all(&owned(paths))?)
    }

    /// For a build script: writes the source for these files and folders to `file_name` in
    /// `OUT_DIR`. Cargo is told to run the script again when one of them changes, when a folder gains
    /// or loses a file, and when a file that IDL imports changes.
    ///
    /// ```no_run
    /// // build.rs
    /// fn main() -> Result<(), avro_serde_cli::Error> {
    ///     avro_serde_cli::Config::default().build(["schemas"], "schemas.rs")
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::generate_files`], or `OUT_DIR` is not set or cannot be written.
    pub fn build(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        file_name: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let folder = env::var_os("OUT_DIR")
            .ok_or_else(|| Error("OUT_DIR is not set: `build` is for build scripts".to_owned()))?;
        let paths = owned(paths);
        let (code, imported) = self.code_and_imports(&read_all(&paths)?)?;
        let of_other_runs = self.other_runs.iter().flat_map(|(_, paths)| paths);
        for path in paths.iter().chain(of_other_runs).chain(&imported) {
            // What follows a line break would be another instruction to Cargo.
            let name = path.to_str().filter(|name| !name.contains(['\n', '\r']));
            let name = name.ok_or_else(|| in_files("Cargo cannot watch this name", &[path]))?;
            println!("cargo::rerun-if-changed={name}");
        }
        let output = Path::new(&folder).join(file_name);
        let written = fs::create_dir_all(output.parent().unwrap_or(&output));
        written
            .and_then(|()| fs::write(&output, code))
            .map_err(|error| in_files(&error.to_string(), &[&output]))
    }

    fn code_and_imports(
        &self,
        schemas: &[(impl AsRef<Path>, impl AsRef<str>)],
    ) -> Result<(String, Vec<PathBuf>), Error> {
        let overrides = Overrides::parse(&self.overrides).map_err(Error)?;
        let others = self.other_runs.iter().map(|(_, paths)| read_all(paths));
        let others = others.collect::<Result<Vec<_>, _>>()?;
        let others = others.iter().enumerate().flat_map(|(run, files)| {
            files.iter().map(move |(path, text)| File { path, text, run: Some(run) })
        });
        // This run's folder may hold that of another.
        let taken: HashSet<_> = others.clone().flat_map(|it| it.path.canonicalize()).collect();
        let is_taken = |path: &Path| {
            !taken.is_empty() && path.canonicalize().is_ok_and(|path| taken.contains(&path))
        };
        let own = schemas.iter().map(|(path, text)| (path.as_ref(), text.as_ref()));
        let own = own.filter(|(path, _)| !is_taken(path));
        let files = own.map(|(path, text)| File { path, text, run: None }).chain(others);
        let inputs = Inputs::parse(&files.collect::<Vec<_>>(), &self.idl)?;
        let modules = self.other_runs.iter().map(|(module, _)| {
            syn::parse_str(module)
                .map_err(|cause| Error(format!("{module:?} is not the path of a module: {cause}")))
        });
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        let code = super::source(&inputs, self.generator.0, &overrides, &modules)?;
        overrides.check_matched().map_err(Error)?;
        Ok((code, inputs.imported))
    }
}

fn owned(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| path.as_ref().to_owned()).collect()
}
