//! Decides when two schemas, or two types, are the same.
//!
//! Every comparison is made on an *outline*: a normalized text of one type, in which the named
//! types inside it appear only by name.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::value::RawValue;

use super::json::exact_double;
use super::model::Attributes;
use super::shape::Style;
use super::tree::{quote, unquote};
use super::{Field, LogicalType, Schema, Type};

/// The attributes that say which column a value belongs to, or what it means.
const MEANINGFUL_ATTRIBUTES: [&str; 11] = [
    "field-id",
    "element-id",
    "key-id",
    "value-id",
    "adjust-to-utc",
    "connect.name",
    "connect.parameters",
    "connect.type",
    "logicalType",
    "precision",
    "scale",
];

/// Attributes that only hold documentation.
const DOC_ATTRIBUTES: [&str; 2] = ["doc", "connect.doc"];

impl Schema {
    /// Whether data written under one schema can be passed off as written under the other, so that
    /// every reader gets the same values.
    ///
    /// Names, types, logical types, Iceberg's ids and Kafka Connect's type attributes count. Docs,
    /// defaults, aliases, `order` and other custom attributes do not. This is the check made before
    /// appending to a file, copying a block or reusing a schema id.
    ///
    /// ```
    /// use avro_serde::Schema;
    ///
    /// let with = |attribute: &str| -> avro_serde::Result<Schema> {
    ///     let field = format!(r#"{{"name": "n", "type": "int", {attribute}}}"#);
    ///     format!(r#"{{"type": "record", "name": "Row", "fields": [{field}]}}"#).parse()
    /// };
    /// assert!(with(r#""default": 1"#)?.same_data_as(&with(r#""default": 2"#)?));
    /// assert!(!with(r#""field-id": 1"#)?.same_data_as(&with(r#""field-id": 2"#)?));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    #[inline]
    pub fn same_data_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.data_key() == other.data_key()
    }

    fn data_key(&self) -> &str {
        self.0.data_key.get_or_init(|| key(self.root(), Detail::Data))
    }

    fn reader_key(&self) -> &str {
        self.0.reader_key.get_or_init(|| key(self.root(), Detail::Reader))
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.same_data_as(other) && self.reader_key() == other.reader_key())
    }
}

impl Eq for Schema {}

impl Type<'_> {
    /// Whether the two types would be `==` as schemas of their own. They may be parts of different
    /// schemas. This walks both types in full on each call.
    ///
    /// ```
    /// use avro_serde::Schema;
    ///
    /// let list: Schema = r#"{"type": "array", "items": "long"}"#.parse()?;
    /// let items = list.root().items().unwrap();
    /// assert!(items.same_schema_as(Schema::of::<i64>()?.root()));
    /// assert!(!items.same_schema_as(Schema::of::<i32>()?.root()));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn same_schema_as(self, other: Type<'_>) -> bool {
        [Detail::Data, Detail::Reader].into_iter().all(|by| key(self, by) == key(other, by))
    }
}

/// Schemas that are `==` have the same [fingerprint](Schema::rabin_fingerprint), which is hashed.
impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.rabin_fingerprint().hash(state);
    }
}

/// Whether two definitions of one name agree. Only the first is printed, so their defaults must
/// agree too. The named types inside them are compared by name.
pub(crate) fn same_definition(first: Type<'_>, second: Type<'_>) -> bool {
    Outline::of_type(first).text == Outline::of_type(second).text
        && first.fields().zip(second.fields()).all(|(first, second)| same_default(first, second))
}

/// Escapes and the order of keys do not count, since the derive spells a default in its own way.
fn same_default(first: Field<'_>, second: Field<'_>) -> bool {
    let value = |field: Field<'_>| field.default_json()?.parse::<serde_json::Value>().ok();
    first.default_json() == second.default_json()
        || value(first).is_some_and(|first| Some(first) == value(second))
}

/// Whether two protocols, or two messages, have the same custom attributes in any order.
pub(super) fn same_attributes(first: &Attributes, second: &Attributes) -> bool {
    let text =
        |attributes| Outline::new(Detail::Reader).with(|out| out.attributes(attributes)).text;
    text(first) == text(second)
}

/// The outlines of `root` and of every named type that it reaches.
fn key(root: Type<'_>, detail: Detail) -> String {
    let Outline { text, named: mut pending, .. } = Outline::new(detail).with(|out| out.child(root));
    // A name that is defined several times has several nodes, whose outlines may be equal.
    let (mut seen, mut outlines) = (HashSet::new(), BTreeSet::new());
    while let Some(ty) = pending.pop() {
        if seen.insert(ty.id) {
            let outline = Outline::new(detail).with(|out| out.definition(ty));
            pending.extend(outline.named);
            outlines.insert(outline.text);
        }
    }
    outlines.into_iter().fold(text, |key, outline| key + &outline)
}

/// How much an outline holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// What gives a writer's bytes their meaning.
    Data,
    /// Also what a reader adds: defaults, aliases, the sort order, and custom attributes.
    Reader,
}

pub(super) struct Outline<'a> {
    detail: Detail,
    pub(super) text: String,
    /// The types that the text refers to by name.
    pub(super) named: Vec<Type<'a>>,
}

impl<'a> Outline<'a> {
    /// What gives the values of `ty` their meaning.
    pub(super) fn of_type(ty: Type<'a>) -> Self {
        Self::new(Detail::Data).with(|out| out.definition(ty))
    }

    /// What gives the values of `field` their meaning.
    pub(super) fn of_field(field: Field<'a>) -> Self {
        Self::new(Detail::Data).with(|out| out.field(field))
    }

    fn new(detail: Detail) -> Self {
        Self { detail, text: String::new(), named: Vec::new() }
    }

    fn with(mut self, write: impl FnOnce(&mut Self)) -> Self {
        write(&mut self);
        self
    }

    /// Appends one item. `Debug` quotes and escapes text, so no name can pass for other items.
    fn item(&mut self, item: impl std::fmt::Debug) {
        _ = write!(self.text, "{item:?},");
    }

    fn child(&mut self, ty: Type<'a>) {
        match ty.full_name() {
            Some(full_name) => {
                self.item(full_name);
                self.named.push(ty);
            }
            None => self.definition(ty),
        }
    }

    fn definition(&mut self, ty: Type<'a>) {
        // A derived node can have a logical type that it does not print, and so no file records.
        let logical = match ty.logical_type() {
            Some(_) => LogicalType::stated_on(ty.node()),
            None => ty.implied_logical_type(),
        };
        self.text.push('{');
        self.item((
            ty.kind(),
            ty.full_name(),
            ty.shared_symbols(),
            logical,
            ty.is_any(),
            ty.has_legacy_calendar(),
        ));
        self.attributes(&ty.node().attributes);
        ty.branches().chain(ty.items()).for_each(|child| self.child(child));
        ty.fields().for_each(|field| self.field(field));
        if self.detail == Detail::Reader {
            let aliases: BTreeSet<_> = ty.aliases().collect();
            self.item((aliases, ty.default_symbol(), ty.logical_type()));
            self.unprinted_rules(ty);
        }
        self.text.push('}');
    }

    fn field(&mut self, field: Field<'a>) {
        self.text.push('[');
        self.item(field.name());
        self.attributes(&field.node.attributes);
        self.child(field.ty());
        if self.detail == Detail::Reader {
            let aliases: BTreeSet<_> = field.aliases().collect();
            self.item((aliases, field.default_datum(), field.order()));
        }
        self.text.push(']');
    }

    /// Appends the attributes that count, sorted by name.
    fn attributes(&mut self, attributes: &Attributes) {
        let stated = attributes.get("logicalType").and_then(unquote);
        let is_known = stated
            .as_deref()
            .is_some_and(|name| name == "decimal" || LogicalType::from_name(name).is_some());
        // Any attribute may be a parameter of a logical type that this crate does not know.
        let is_unknown = !is_known && stated.is_some_and(|name| name != "map");
        let counts = |name: &str| match name {
            // The outline has the parsed logical type, which stands for these.
            "logicalType" | "precision" | "scale" if is_known && self.detail == Detail::Data => {
                false
            }
            "scale" if is_known && attributes.get(name) == Some("0") => false,
            _ if is_unknown || self.detail == Detail::Reader => !DOC_ATTRIBUTES.contains(&name),
            _ => MEANINGFUL_ATTRIBUTES.contains(&name),
        };
        let counted = attributes.iter().filter(|(name, _)| counts(name));
        let sorted: BTreeMap<_, _> =
            counted.map(|(name, json)| (name, normalize(json, 8))).collect();
        self.item(sorted);
    }

    /// Appends the defaults, names and refusals that a Rust type has and its JSON does not show.
    fn unprinted_rules(&mut self, ty: Type<'a>) {
        if let Some(record) = ty.node().shape.record() {
            if record.denies_unknown {
                self.item("denies unknown fields");
            }
            for (field, rust) in ty.fields().zip(&record.fields) {
                if record.style == Style::Struct && rust.name != Some(field.name()) {
                    self.item(("renamed", field.name(), rust.name));
                }
                let is_optional = rust.has_serde_default || rust.position.is_none();
                if is_optional && field.default_datum().is_none() {
                    self.item(("optional", field.name()));
                }
                for alias in rust.aliases.iter().filter(|&&own| field.aliases().all(|a| a != own)) {
                    self.item(("alias", field.name(), alias));
                }
            }
        }
        if let Some(rust_enum) = ty.node().shape.enumeration() {
            let default = ty.symbols().position(|symbol| Some(symbol) == ty.default_symbol());
            if rust_enum.other.is_some() && rust_enum.other != default {
                self.item(("other", rust_enum.other));
            }
            for (index, variant) in rust_enum.variants.iter().enumerate() {
                let Some(variant) = variant else { continue };
                // The names and aliases of a union's variants are printed on their records.
                let symbol = ty.shared_symbols().get(index);
                let has_other_names = symbol
                    .is_some_and(|symbol| **symbol != *variant.name || !variant.aliases.is_empty());
                if has_other_names || variant.position.is_none() {
                    self.item((index, variant.name, variant.aliases, variant.position.is_some()));
                }
            }
        }
    }
}

/// `json` with one spelling for each string and fraction, and with the members of its objects sorted, down to
/// `levels` deep. Each level parses the text again, which is why there is a limit.
fn normalize(json: &str, levels: usize) -> String {
    if let Some(text) = unquote(json) {
        return quote(&text);
    }
    if levels > 0
        && json.starts_with('{')
        && let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json)
    {
        let member = |(name, value): (String, &RawValue)| {
            format!("{}:{},", quote(&name), normalize(value.get(), levels - 1))
        };
        return format!("{{{}}}", members.into_iter().map(member).collect::<String>());
    }
    if levels > 0
        && json.starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json)
    {
        let items: Vec<_> = items.iter().map(|item| normalize(item.get(), levels - 1)).collect();
        return format!("[{}]", items.join(","));
    }
    let fraction = json.contains(['.', 'e', 'E']).then(|| exact_double(json)).flatten();
    fraction.map_or_else(|| json.to_owned(), |number| format!("{number:?}"))
}
