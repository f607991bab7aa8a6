//! Avro schemas and protocols: parsing, printing, canonical form, and walking their types.

mod components;
mod default;
mod dialects;
#[cfg(feature = "digests")]
mod digest;
pub(crate) mod equality;
mod fingerprint;
pub(crate) mod json;
mod location;
mod logical;
pub(crate) mod matching;
pub(crate) mod model;
pub(crate) mod name;
pub(crate) mod parse;
pub(crate) mod print;
mod printed_depth;
mod protocol;
mod protocol_parse;
pub(crate) mod shape;
mod signature;
mod subschema;
pub(crate) mod tree;
mod validate;
mod view;

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

pub use location::Location;
pub use logical::{LogicalType, TimeUnit};
pub use model::SortOrder;
pub use protocol::{Message, Protocol};
pub use protocol_parse::Import;
pub use view::{Field, Type, TypeKind};

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::wire::TypeMap;
pub(crate) use fingerprint::rabin;
use model::{Graph, Kind, Node, NodeId};
use print::Form;
use shape::Shape;

/// How deep types may nest as a schema prints, which bounds every recursion over one.
pub(crate) const MAX_NESTING: usize = 256;

/// An Avro schema. It is cheap to clone and can be shared between threads.
///
/// `Display` gives its JSON, and `{:#}` indents it. Keep a schema for as long as you use it: the
/// programs compiled for it live inside it.
///
/// Two schemas are `==` when either can stand for the other as a writer
/// ([`same_data_as`](Self::same_data_as)) and as a reader: their defaults, aliases, sort orders and
/// custom attributes agree too. Docs and the order of attributes do not count. A derived schema
/// equals its own JSON, unless the Rust type has rules that JSON cannot show, such as
/// `#[serde(default = "f")]`, an alias of a symbol, or `deny_unknown_fields`.
///
/// ```
/// use avro_serde::Schema;
///
/// let schema: Schema = r#"{"type": "long", "logicalType": "timestamp-millis"}"#.parse()?;
/// assert_eq!(schema.to_string(), r#"{"type":"long","logicalType":"timestamp-millis"}"#);
/// assert_eq!(schema.canonical_form(), r#""long""#);
/// assert_eq!(schema.rabin_fingerprint(), 0xd054_e144_93f4_1db7);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

struct Shared {
    graph: Arc<Graph>,
    root: NodeId,
    fingerprint: OnceLock<u64>,
    /// The normalized texts that `same_data_as` and `==` compare, built on first use.
    data_key: OnceLock<String>,
    reader_key: OnceLock<String>,
    /// Caches what other modules compile for this schema. Holding the schema itself would leak it.
    cache: TypeMap,
}

impl Schema {
    /// Parses a schema and checks it in full. A byte-order mark, comments, and Python's bare `NaN`
    /// and `Infinity` are accepted.
    ///
    /// # Errors
    ///
    /// A mistake is reported with its place in the schema.
    pub fn parse(json: &str) -> Result<Self> {
        Parser::default().parse(json)
    }

    /// Parses a writer's schema that came with data, and asks only that it can be decoded. Odd
    /// names, bad defaults, and repeated fields, symbols and branches are accepted.
    ///
    /// ```
    /// use avro_serde::Schema;
    ///
    /// let json = r#"{"type": "record", "name": "", "fields": [{"name": "7d", "type": "int"}]}"#;
    /// assert!(Schema::parse(json).is_err());
    /// assert!(Schema::parse_lenient(json).is_ok());
    /// ```
    pub fn parse_lenient(json: &str) -> Result<Self> {
        Parser::default().lenient().parse(json)
    }

    /// Parses texts that use each other's types, in any order. Each result prints whole.
    ///
    /// ```
    /// let schemas = avro_serde::Schema::parse_list([
    ///     r#"{"type": "array", "items": "Hash"}"#,
    ///     r#"{"type": "fixed", "name": "Hash", "size": 4}"#,
    /// ])?;
    /// assert_eq!(
    ///     schemas[0].to_string(),
    ///     r#"{"type":"array","items":{"type":"fixed","name":"Hash","size":4}}"#,
    /// );
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn parse_list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Self>> {
        Parser::default().parse_list(texts)
    }

    /// The outermost type, from which all others can be reached.
    pub fn root(&self) -> Type<'_> {
        Type { graph: &self.0.graph, id: self.0.root }
    }

    /// The schema's JSON, with each type that one of `referenced` defines left as its name. A schema
    /// registry stores a schema with references in this form. Only names are compared.
    ///
    /// ```
    /// let schemas = avro_serde::Schema::parse_list([
    ///     r#"{"type": "array", "items": "Hash"}"#,
    ///     r#"{"type": "fixed", "name": "Hash", "size": 4}"#,
    /// ])?;
    /// let json = schemas[0].to_string_with_references(&schemas[1..]);
    /// assert_eq!(json, r#"{"type":"array","items":"Hash"}"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn to_string_with_references(&self, referenced: &[Self]) -> String {
        print::print_after(referenced.iter().map(Self::root), self.root())
    }

    /// The specification's Parsing Canonical Form. It drops defaults, aliases and logical types.
    pub fn canonical_form(&self) -> String {
        print::print(self.root(), Form::Canonical)
    }

    /// The JSON as Java prints it: a type of the enclosing namespace is referred to by its short
    /// name, where `Display` gives its full name. `{:#}` indents it.
    pub fn with_short_names(&self) -> impl Display {
        struct ShortNames<'a>(Type<'a>);
        impl Display for ShortNames<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                print::display(&print::print_with_short_names(self.0), f)
            }
        }
        ShortNames(self.root())
    }

    /// The CRC-64-AVRO of the [canonical form](Self::canonical_form).
    pub fn rabin_fingerprint(&self) -> u64 {
        *self.0.fingerprint.get_or_init(|| rabin(&self.canonical_form()))
    }

    /// Checks `graph` and makes a schema of the type `root` in it.
    pub(crate) fn from_graph(mut graph: Graph, root: NodeId, lenient: bool) -> Result<Self> {
        validate::validate(&mut graph, &[root], lenient)?;
        Ok(Self::from_validated(Arc::new(graph), root))
    }

    /// What a parser would make of this schema's JSON: it lacks what only a Rust type knows.
    pub(crate) fn as_printed(&self) -> Self {
        if !self.graph().has_shapes {
            return self.clone();
        }
        self.edited(|node| {
            (node.shape, node.adapter) = (Shape::Plain, None);
            node.logical = LogicalType::stated_on(node);
            if let Kind::Record(fields) = &mut node.kind {
                let unprinted = fields.iter_mut().filter(|field| field.default_json.is_none());
                unprinted.for_each(|field| field.default_bytes = None);
            }
        })
    }

    /// A copy with `edit` applied to each node. It must leave the encoding of values as it is.
    pub(crate) fn edited(&self, edit: impl FnMut(&mut Node)) -> Self {
        let mut graph = Graph::clone(self.graph());
        graph.nodes.iter_mut().for_each(edit);
        graph.has_shapes = graph.nodes.iter().any(|node| !matches!(node.shape, Shape::Plain));
        Self::from_validated(Arc::new(graph), self.0.root)
    }

    fn from_validated(graph: Arc<Graph>, root: NodeId) -> Self {
        Self(Arc::new(Shared {
            graph,
            root,
            fingerprint: OnceLock::new(),
            data_key: OnceLock::new(),
            reader_key: OnceLock::new(),
            cache: TypeMap::new(),
        }))
    }

    #[inline]
    pub(crate) fn graph(&self) -> &Arc<Graph> {
        &self.0.graph
    }

    #[inline]
    pub(crate) fn cache(&self) -> &TypeMap {
        &self.0.cache
    }
}

/// Parses schemas with options that the methods of [`Schema`] leave at their defaults.
///
/// ```
/// use avro_serde::{Limits, schema::Parser};
///
/// let limits = Limits { max_schema_bytes: 5, ..Limits::default() };
/// let parser = Parser::default().with_limits(limits);
/// assert!(parser.parse(r#""int""#).is_ok());
/// assert!(parser.parse(r#""long""#).is_err());
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Parser {
    lenient: bool,
    limits: Limits,
}

impl Parser {
    /// Asks only that data can be decoded, as [`Schema::parse_lenient`] does.
    #[must_use]
    pub fn lenient(self) -> Self {
        Self { lenient: true, ..self }
    }

    /// Sets the limit on the size of each text.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// As [`Schema::parse`].
    pub fn parse(&self, json: &str) -> Result<Schema> {
        Ok(self.parse_texts(&[json])?.swap_remove(0))
    }

    /// As [`Schema::parse_list`].
    pub fn parse_list(
        &self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Schema>> {
        let texts: Vec<_> = texts.into_iter().collect();
        self.parse_texts(&texts.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    fn check_size(&self, text: &str, what: &str) -> Result<()> {
        if text.len() > self.limits.max_schema_bytes {
            let what = format_args!("the {what} is {} bytes long", text.len());
            return Err(Error::limit(what, "max_schema_bytes"));
        }
        Ok(())
    }

    fn parse_texts(&self, texts: &[&str]) -> Result<Vec<Schema>> {
        texts.iter().try_for_each(|text| self.check_size(text, "schema"))?;
        self.validate(parse::parse(texts, self.lenient)?)
    }

    fn validate(&self, parse::Parsed { mut graph, roots }: parse::Parsed) -> Result<Vec<Schema>> {
        validate::validate(&mut graph, &roots, self.lenient)?;
        let graph = Arc::new(graph);
        Ok(roots.into_iter().map(|root| Schema::from_validated(graph.clone(), root)).collect())
    }
}

impl FromStr for Schema {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        Self::parse(json)
    }
}

impl Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print::display(&print::print(self.root(), Form::Full), f)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
