//! Walking a schema's types and fields.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::model::{FieldNode, Graph, Kind, Node, NodeId};
use super::shape::Shape;
use super::{LogicalType, SortOrder, name};

/// One type within a [`Schema`](super::Schema). `Display` describes it in a few words.
///
/// Types can recurse, so a walk should remember the [full names](Self::full_name) it has seen.
///
/// ```
/// use avro_serde::Schema;
/// use avro_serde::schema::TypeKind;
///
/// let schema: Schema = r#"{"type": "record", "name": "shop.Order", "fields": [
///     {"name": "tags", "type": {"type": "array", "items": "string"}, "default": []}
/// ]}"#.parse()?;
/// let tags = schema.root().field("tags").unwrap();
/// assert_eq!(tags.default_json(), Some("[]"));
/// assert_eq!(tags.ty().items().map(|items| items.kind()), Some(TypeKind::String));
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) id: NodeId,
}

/// Which of Avro's types a [`Type`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `null`.
    Null,
    /// `boolean`.
    Boolean,
    /// `int`.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// `bytes`.
    Bytes,
    /// `string`.
    String,
    /// `fixed`, with its size.
    Fixed(usize),
    /// `enum`: see [`Type::symbols`].
    Enum,
    /// `array`: see [`Type::items`].
    Array,
    /// `map`: see [`Type::items`].
    Map,
    /// A union: see [`Type::branches`].
    Union,
    /// `record`: see [`Type::fields`].
    Record,
}

/// One field of a record.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    graph: &'a Graph,
    pub(crate) node: &'a FieldNode,
}

impl<'a> Type<'a> {
    /// Which of Avro's types this is.
    pub fn kind(self) -> TypeKind {
        match self.node().kind {
            Kind::Null => TypeKind::Null,
            Kind::Boolean => TypeKind::Boolean,
            Kind::Int => TypeKind::Int,
            Kind::Long => TypeKind::Long,
            Kind::Float => TypeKind::Float,
            Kind::Double => TypeKind::Double,
            Kind::Bytes => TypeKind::Bytes,
            Kind::String => TypeKind::String,
            Kind::Fixed(size) => TypeKind::Fixed(size),
            Kind::Enum { .. } => TypeKind::Enum,
            Kind::Array(_) => TypeKind::Array,
            Kind::Map(_) => TypeKind::Map,
            Kind::Union(_) => TypeKind::Union,
            Kind::Record(_) => TypeKind::Record,
        }
    }

    /// The logical type, if a known and valid one is stated.
    pub fn logical_type(self) -> Option<LogicalType> {
        self.node().logical
    }

    /// The name of a record, enum or fixed, with its namespace.
    pub fn full_name(self) -> Option<&'a str> {
        self.node().named.as_ref().map(|named| &*named.full_name)
    }

    /// The name of a record, enum or fixed, without its namespace.
    pub fn name(self) -> Option<&'a str> {
        self.full_name().map(|full_name| name::split(full_name).1)
    }

    /// The namespace of a record, enum or fixed that has one.
    pub fn namespace(self) -> Option<&'a str> {
        Some(name::split(self.full_name()?).0).filter(|namespace| !namespace.is_empty())
    }

    /// What names this type as a branch of a union: its full name, or else a word like `long`.
    pub fn label(self) -> &'a str {
        self.full_name().unwrap_or(self.node().kind.name())
    }

    /// The aliases of a record, enum or fixed, as full names.
    pub fn aliases(self) -> impl ExactSizeIterator<Item = &'a str> {
        let aliases = self.node().named.as_ref().map_or(&[][..], |named| &named.aliases);
        aliases.iter().map(String::as_str)
    }

    /// The documentation of a record, enum or fixed.
    pub fn doc(self) -> Option<&'a str> {
        self.node().named.as_ref()?.doc.as_deref()
    }

    /// Whether this is a record that was defined as an `error`, which a message may throw.
    pub fn is_error(self) -> bool {
        self.node().named.as_ref().is_some_and(|named| named.is_error)
    }

    /// The custom and logical attributes, each with its value as JSON text.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.node().attributes.iter()
    }

    /// The JSON text of one custom or logical attribute.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node().attributes.get(name)
    }

    /// The fields of a record. Empty for any other type.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field<'a>> + Clone {
        self.field_nodes().iter().map(move |node| Field { graph: self.graph, node })
    }

    /// The field of a record that has this name.
    pub fn field(self, name: &str) -> Option<Field<'a>> {
        self.fields().find(|field| field.name() == name)
    }

    /// The symbols of an enum. Empty for any other type.
    pub fn symbols(self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.shared_symbols().iter().map(|symbol| &**symbol)
    }

    /// The symbol that an enum reads unknown symbols as.
    pub fn default_symbol(self) -> Option<&'a str> {
        match &self.node().kind {
            Kind::Enum { symbols, default } => Some(&symbols[(*default)?]),
            _ => None,
        }
    }

    /// The type of an array's items or of a map's values.
    pub fn items(self) -> Option<Self> {
        match self.node().kind {
            Kind::Array(child) | Kind::Map(child) => Some(self.at(child)),
            _ => None,
        }
    }

    /// The branches of a union. Empty for any other type.
    pub fn branches(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let branches = match &self.node().kind {
            Kind::Union(branches) => &branches[..],
            _ => &[],
        };
        branches.iter().map(move |&branch| self.at(branch))
    }

    pub(crate) fn at(self, id: NodeId) -> Self {
        Self { graph: self.graph, id }
    }

    pub(crate) fn node(self) -> &'a Node {
        &self.graph.nodes[self.id]
    }

    /// Tells nodes apart, also across graphs.
    pub(crate) fn address(self) -> usize {
        std::ptr::from_ref(self.node()).addr()
    }

    pub(crate) fn field_nodes(self) -> &'a [FieldNode] {
        match &self.node().kind {
            Kind::Record(fields) => fields,
            _ => &[],
        }
    }

    pub(crate) fn field_at(self, index: usize) -> Field<'a> {
        Field { graph: self.graph, node: &self.field_nodes()[index] }
    }

    /// One of the [alternatives](Self::alternatives).
    pub(crate) fn branch_at(self, index: usize) -> Self {
        match &self.node().kind {
            Kind::Union(branches) => self.at(branches[index]),
            _ => self,
        }
    }

    pub(crate) fn shared_symbols(self) -> &'a [Arc<str>] {
        match &self.node().kind {
            Kind::Enum { symbols, .. } => symbols,
            _ => &[],
        }
    }

    /// The branches of a union, or else the type itself.
    pub(crate) fn alternatives(self) -> impl Iterator<Item = Self> + Clone {
        self.branches().chain((self.kind() != TypeKind::Union).then_some(self))
    }

    /// The types directly inside this one, in the order in which they print.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.branches().chain(self.items()).chain(self.fields().map(Field::ty))
    }

    /// Whether this type, or any inside it, has a logical type.
    pub(crate) fn holds_logical_type(self) -> bool {
        self.descendants().any(|ty| ty.logical_type().is_some())
    }

    pub(crate) fn is_null(self) -> bool {
        self.kind() == TypeKind::Null && !self.is_any()
    }

    pub(crate) fn is_any(self) -> bool {
        matches!(self.node().shape, Shape::Any)
    }

    /// The key and value of an array with `logicalType: map`.
    pub(crate) fn pair(self) -> Option<(Field<'a>, Field<'a>)> {
        if self.kind() != TypeKind::Array || self.attribute("logicalType")? != "\"map\"" {
            return None;
        }
        let pair = self.items().filter(|pair| pair.fields().len() == 2)?;
        Some((pair.field_at(0), pair.field_at(1))).filter(|(key, _)| key.name() != "value")
    }
}

impl<'a> Field<'a> {
    /// The field's name.
    pub fn name(self) -> &'a str {
        &self.node.name
    }

    /// The field's type.
    pub fn ty(self) -> Type<'a> {
        Type { graph: self.graph, id: self.node.node }
    }

    /// Other names that a writer may have for it.
    pub fn aliases(self) -> impl ExactSizeIterator<Item = &'a str> {
        self.node.aliases.iter().map(String::as_str)
    }

    /// The field's documentation.
    pub fn doc(self) -> Option<&'a str> {
        self.node.doc.as_deref()
    }

    /// Its part in the sort order.
    pub fn order(self) -> SortOrder {
        self.node.order
    }

    /// The default, as JSON text.
    pub fn default_json(self) -> Option<&'a str> {
        self.node.default_json.as_deref()
    }

    /// The default, as a datum of the field's type.
    pub fn default_datum(self) -> Option<&'a [u8]> {
        self.graph.defaults.get(self.node.default_bytes.clone()?)
    }

    /// The custom attributes, each with its value as JSON text.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.node.attributes.iter()
    }

    /// The JSON text of one custom attribute.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attributes.get(name)
    }
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const BRANCHES_SHOWN: usize = 8;
        // A program may hold a message for each symbol of an enum.
        const LONGEST_NAME: usize = 200;
        match (self.kind(), self.items()) {
            (TypeKind::Union, _) => {
                f.write_str("[")?;
                for (index, branch) in self.branches().take(BRANCHES_SHOWN).enumerate() {
                    let name = branch.logical_type().filter(|_| branch.name().is_none());
                    let name = name.map_or(branch.label(), |logical| logical.name());
                    write!(f, "{}{name:.LONGEST_NAME$}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str(if self.branches().len() > BRANCHES_SHOWN { ", ...]" } else { "]" })
            }
            _ if self.is_any() => f.write_str("any value"),
            (_, Some(items)) => write!(f, "{} of {items}", self.label()),
            (kind, None) => {
                if let Some(logical) = self.logical_type() {
                    write!(f, "{logical} on ")?;
                }
                f.write_str(self.node().kind.name())?;
                if let TypeKind::Fixed(size) = kind {
                    write!(f, "({size})")?;
                }
                self.full_name().map_or(Ok(()), |name| write!(f, " {name:.LONGEST_NAME$}"))
            }
        }
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.ty())
    }
}
