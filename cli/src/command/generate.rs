//! `avro-serde generate`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use avro_serde::Schema;
use avro_serde_cli::{CalendarCrate, Config, DecimalCrate, Format, Generator, Impl, schema_files};
use clap::ValueEnum;

use super::definitions::{Definitions, split_choice};
use super::files::{self, Kind};
use super::settings::{SchemaFile, Settings};
use super::{schema_walk, terminal};

#[derive(clap::Args)]
pub struct Generate {
    /// Schemas, protocols and IDL files, or folders of them, which may use each other's types
    #[arg(value_name = "SCHEMA", default_value = "-")]
    schemas: Vec<PathBuf>,
    /// The crate for dates, times and timestamps, which are otherwise integers
    #[arg(long, value_name = "CRATE")]
    calendar: Option<CalendarCrate>,
    /// The crate for decimals, which are otherwise bytes
    #[arg(long, value_name = "CRATE")]
    decimal: Option<DecimalCrate>,
    /// Use `uuid::Uuid` for UUIDs, which are otherwise text or bytes
    #[arg(long)]
    uuid: bool,
    /// Give `&str` and `&[u8]` fields, which borrow from the input
    #[arg(long)]
    borrow: bool,
    /// Leave out a protocol's client and server trait, which need `avro_serde_rpc`
    #[arg(long)]
    types_only: bool,
    /// Add derives to all types, or to those that NAME matches: `shop.Order` or `shop.*`
    #[arg(long, value_name = "[NAME=]DERIVES", value_parser = for_any_name)]
    derive: Vec<(String, String)>,
    /// Add an attribute such as `#[non_exhaustive]` to all types, or to some types or a field
    #[arg(long, value_name = "[NAME=]ATTRIBUTE", value_parser = for_any_name)]
    attribute: Vec<(String, String)>,
    /// Use your own type for a named type, or for a field: `shop.Order.id=crate::OrderId`
    #[arg(long = "type", value_name = "NAME=TYPE", value_parser = pair)]
    types: Vec<(String, String)>,
    /// Use the types that another run made of PATH: `crate::common=schemas/common`
    #[arg(long = "extern", value_name = "MODULE=PATH", value_parser = pair)]
    other_runs: Vec<(String, String)>,
    /// Leave out Constructor, Default, Display, FromStr or From, to write your own
    #[arg(long, value_name = "[NAME=]IMPLS", value_parser = impls)]
    without: Vec<(String, Vec<Impl>)>,
}

impl Generate {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let paths = files_in(self.schemas.iter().chain(&settings.include))?;
        let loaded = paths.iter().map(|path| load(path, settings, paths.len() == 1));
        let (files, mut held): (Vec<_>, Vec<_>) = loaded.collect::<Result<_>>()?;
        let config = self.config()?.with_idl_parser(settings.idl_parser());
        let code = config.generate(files.iter().map(|(name, text)| (name, text)))?;
        for path in files_in(self.other_runs.iter().map(|(_, path)| path))? {
            held.push(load(&path, settings, false)?.1);
        }
        // This fails only where a file needs the types of one that could not be parsed alone.
        let schemas = Schema::parse_list(held.into_iter().map(SchemaFile::into_text));
        for ((name, _), schema) in files.iter().zip(schemas.iter().flatten()) {
            schema_walk::warn_of_ignored_logical_types(name, [schema]);
        }
        terminal::print(code)
    }

    fn config(&self) -> Result<Config> {
        let mut generator = Generator::default();
        generator = self.calendar.map_or(generator, |calendar| generator.with_calendar(calendar));
        generator = self.decimal.map_or(generator, |decimal| generator.with_decimal(decimal));
        generator = if self.uuid { generator.with_uuid() } else { generator };
        generator = if self.borrow { generator.borrowing() } else { generator };
        generator = if self.types_only { generator.types_only() } else { generator };
        let mut config = Config::new(generator);
        for (name, derives) in &self.derive {
            config = config.with_derive(name, derives);
        }
        for (name, attribute) in &self.attribute {
            config = config.with_attribute(name, attribute);
        }
        for (name, rust_type) in &self.types {
            config = config.with_type(name, rust_type);
        }
        for (module, path) in &self.other_runs {
            config = config.with_extern(module, files_in([path].into_iter())?);
        }
        for (name, impls) in &self.without {
            config = impls.iter().fold(config, |config, &it| config.without_impl(name, it));
        }
        Ok(config)
    }
}

fn pair(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("it has no `=`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// `NAME=VALUE`, or a value for all types. An attribute may have an `=` of its own.
fn for_any_name(argument: &str) -> Result<(String, String), &'static str> {
    let named = pair(argument).ok().filter(|(name, _)| !name.contains(['#', '(', '/']));
    Ok(named.unwrap_or_else(|| ("*".to_owned(), argument.to_owned())))
}

fn impls(argument: &str) -> Result<(String, Vec<Impl>), String> {
    let (name, list) = for_any_name(argument)?;
    let impls = list.split(',').map(|word| {
        Impl::from_str(word.trim(), true)
            .map_err(|_| format!("{word:?} is not one of {:?}", Impl::value_variants()))
    });
    Ok((name, impls.collect::<Result<_, _>>()?))
}

/// A folder gives the files that it gives a build script.
fn files_in(paths: impl Iterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>> {
    let files = paths.map(|path| match path.as_ref() {
        folder if folder.is_dir() => Ok(schema_files(folder)?),
        other => files::expand(&[other.to_owned()], Kind::Schemas),
    });
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}

/// The name and the text that the generator is given for `path`, and what the file holds.
fn load(
    path: &Path,
    settings: &Settings,
    is_alone: bool,
) -> Result<((String, String), SchemaFile)> {
    let (name, file) = match split_choice(path) {
        Some(_) => settings.schema_file(path)?,
        None => settings.unparsed_file(path)?,
    };
    Ok(match file {
        SchemaFile::Text(text) => {
            let file = match settings.parse_definitions(path, &name, text.clone()) {
                // It may need the types of the other files. If not, the generator reports the mistake.
                Err(_) if !is_alone => SchemaFile::Text("[]".to_owned()),
                parsed => parsed?,
            };
            // This protocol may have taken types from `--include` files, and then prints them.
            let text = match &file {
                SchemaFile::Definitions(Definitions::Protocol(protocol)) => protocol.to_string(),
                _ => text,
            };
            ((name, text), file)
        }
        file => {
            let (name, text) = (Path::new(&name), file.into_text());
            let is_misleading = Format::of(name, &text) != Format::Schema;
            let name = if is_misleading { name.with_extension("avsc") } else { name.to_owned() };
            ((name.display().to_string(), text.clone()), SchemaFile::Text(text))
        }
    })
}
