//! Builds a graph from the JSON of one or more schemas.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::location::{Location, Origin};
use super::model::{Attributes, FieldNode, Graph, Kind, Named, Node, NodeId};
use super::tree::{Json, quote_non_finite};
use super::{LogicalType, MAX_NESTING, SortOrder, name};
use crate::error::{Error, Result, error};

/// A graph whose references are resolved, but whose rules are not yet checked.
pub(crate) struct Parsed {
    pub(crate) graph: Graph,
    pub(crate) roots: Vec<NodeId>,
}

/// Parses `texts`, which may refer to each other's types in any order.
pub(crate) fn parse(texts: &[&str], lenient: bool) -> Result<Parsed> {
    with_trees(texts, lenient, "schema", build_schemas)
}

/// As [`parse`], for JSON that has no text. Its errors have no line.
pub(super) fn parse_tree(tree: &Json<'_>, lenient: bool) -> Result<Parsed> {
    build_schemas(Builder::for_length(tree.length(), &[], lenient), std::slice::from_ref(tree))
}

fn build_schemas(mut builder: Builder<'_>, trees: &[Json<'_>]) -> Result<Parsed> {
    let roots = trees.iter().map(|json| builder.any_type(json, "", 0));
    let mut roots = roots.collect::<Result<Vec<_>>>()?;
    builder.link(&mut roots)?;
    Ok(Parsed { graph: builder.graph, roots })
}

/// Reads `texts` as JSON, and calls `build` with their trees. Errors call a text `what`.
pub(super) fn with_trees<T>(
    texts: &[&str],
    lenient: bool,
    what: &str,
    build: impl FnOnce(Builder<'_>, &[Json<'_>]) -> Result<T>,
) -> Result<T> {
    let texts: Vec<_> =
        texts.iter().map(|text| text.strip_prefix('\u{feff}').unwrap_or(text)).collect();
    if let Ok(trees) = texts.iter().map(|text| Json::parse(text)).collect::<Result<Vec<_>, _>>() {
        return build(Builder::new(&texts, lenient), &trees);
    }
    // Comments and bare NaNs are not JSON, so only text that failed to parse can have any.
    let cleaned: Vec<_> =
        texts.iter().map(|text| quote_non_finite(&without_comments(text))).collect();
    let cleaned: Vec<&str> = cleaned.iter().map(AsRef::as_ref).collect();
    let trees = cleaned.iter().zip(0..).map(|(json, text)| {
        Json::parse(json).map_err(|cause| {
            let name =
                if texts.len() > 1 { format!("text {}", text + 1) } else { format!("the {what}") };
            let (line, column) = (cause.line(), cause.column());
            let why = cause.to_string().replace(&format!(" at line {line} column {column}"), "");
            let message = format!("this is not JSON: {why}");
            let location = Location { text, line, column: column.max(1), message };
            error!(Schema, "{name} cannot be read as JSON: {cause}").attach(location)
        })
    });
    build(Builder::new(&cleaned, lenient), &trees.collect::<Result<Vec<_>>>()?)
}

/// Comments become spaces, so that lines and columns stay as the user sees them.
fn without_comments(text: &str) -> Cow<'_, str> {
    let settings = json_comments::CommentSettings::c_style();
    // The line break ends a comment on the last line.
    let source = std::io::Read::chain(text.as_bytes(), &b"\n"[..]);
    // Where this fails, the JSON parser says where the stray slash or the open string is.
    std::io::read_to_string(settings.strip_comments(source)).map_or(text.into(), |mut stripped| {
        stripped.pop();
        stripped.into()
    })
}

/// A use of a name whose definition may come later.
struct Reference {
    placeholder: NodeId,
    name: String,
    namespace: String,
    address: Option<usize>,
    /// The record and field that hold it.
    owner: Option<(NodeId, Arc<str>)>,
}

#[derive(Default)]
pub(super) struct Builder<'t> {
    texts: &'t [&'t str],
    pub(super) lenient: bool,
    pub(super) graph: Graph,
    pub(super) definitions: BTreeMap<Arc<str>, NodeId>,
    references: Vec<Reference>,
    owner: Option<(NodeId, Arc<str>)>,
    /// The address in the text of each definition, union and field. Kept only for a protocol.
    pub(super) addresses: Option<Vec<(Origin, Option<usize>)>>,
    /// Each full name repeats its namespace, so a long one could take quadratic space.
    namespace_bytes_left: usize,
}

/// The members of a JSON object. Of a repeated key, the last counts.
#[derive(Clone, Copy)]
pub(super) struct Object<'a, 'j>(pub(super) &'a [(Cow<'j, str>, Json<'j>)]);

impl<'a, 'j> Object<'a, 'j> {
    fn get(self, key: &str) -> Option<&'a Json<'j>> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The member `key`, unless it is `null`, which some generators write for an absent one.
    pub(super) fn optional(self, key: &str) -> Option<&'a Json<'j>> {
        self.get(key).filter(|value| !matches!(value, Json::Raw(raw) if raw == "null"))
    }

    pub(super) fn attributes(self, defined: &[&str]) -> Attributes {
        let custom = || self.0.iter().filter(|(key, _)| !defined.contains(&&**key));
        let (count, mut seen) = (custom().count(), BTreeSet::new());
        let mut attributes = Vec::with_capacity(count);
        for (key, value) in custom().rev().filter(|(key, _)| count == 1 || seen.insert(&**key)) {
            attributes.push((Box::from(&**key), value.compact().into()));
        }
        attributes.reverse();
        Attributes(attributes)
    }
}

impl<'t> Builder<'t> {
    fn new(texts: &'t [&'t str], lenient: bool) -> Self {
        Self::for_length(texts.iter().map(|text| text.len()).sum(), texts, lenient)
    }

    fn for_length(length: usize, texts: &'t [&'t str], lenient: bool) -> Self {
        let namespace_bytes_left = length.saturating_mul(16).saturating_add(4 << 20);
        Self { texts, lenient, namespace_bytes_left, ..Self::default() }
    }

    /// Adds the line, and the field being parsed, to `error`.
    #[cold]
    pub(super) fn locate(&self, error: Error, address: Option<usize>) -> Error {
        let location = self.texts.iter().zip(0..).find_map(|(json, text)| {
            let before = json.get(..address?.checked_sub(json.as_ptr().addr())?)?;
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            Some(Location { text, line, column, message: error.message().to_owned() })
        });
        let error = match location {
            Some(location @ Location { text, line, column, .. }) => {
                let text = if self.texts.len() > 1 {
                    format!("text {} ", text + 1)
                } else {
                    String::new()
                };
                let message =
                    format!("{} ({text}at line {line} column {column})", location.message);
                Error::new(error.kind(), message).beneath(error.path()).attach(location)
            }
            None => error,
        };
        match &self.owner {
            Some((record, field)) => {
                let record = super::Type { graph: &self.graph, id: *record };
                error.in_field(field).beneath(record.label())
            }
            None => error,
        }
    }

    fn keep_address(&mut self, node: NodeId, field: Option<usize>, json: &Json<'_>) {
        if let Some(addresses) = &mut self.addresses {
            addresses.push((Origin(node, field), json.address()));
        }
    }

    #[cold]
    pub(super) fn error_at(&self, at: &Json<'_>, message: impl std::fmt::Display) -> Error {
        self.locate(error!(Schema, "{message}"), at.address())
    }

    pub(super) fn required<'a, 'j>(
        &self,
        owner: &'a Json<'j>,
        key: &str,
        of: &str,
    ) -> Result<&'a Json<'j>> {
        match owner {
            Json::Object(members) => Object(members).get(key),
            _ => None,
        }
        .ok_or_else(|| self.error_at(owner, format_args!("{of} needs \"{key}\"")))
    }

    /// A member that decoding does not need: a lenient parse drops it when it is malformed.
    pub(super) fn optional_member<'a, 'j, T>(
        &self,
        object: Object<'a, 'j>,
        key: &str,
        read: impl FnOnce(&'a Json<'j>, &str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some(json) = object.optional(key) else { return Ok(None) };
        match read(json, key) {
            // Locating a mistake reads the whole text, so it is not done for one that is dropped.
            Err(why) if !self.lenient => Err(self.error_at(json, why)),
            read => Ok(read.ok()),
        }
    }

    fn name<'a>(&self, owner: &'a Json<'_>, of: &str) -> Result<Cow<'a, str>> {
        let name = self.required(owner, "name", of)?;
        text(name, "name").map_err(|why| self.error_at(name, why))
    }

    pub(super) fn doc(&self, object: Object<'_, '_>) -> Result<Option<String>> {
        Ok(self.optional_member(object, "doc", text)?.map(Cow::into))
    }

    fn aliases(&self, object: Object<'_, '_>) -> Result<Vec<String>> {
        Ok(self.optional_member(object, "aliases", texts)?.unwrap_or_default())
    }

    pub(super) fn any_type(
        &mut self,
        json: &Json<'_>,
        namespace: &str,
        depth: usize,
    ) -> Result<NodeId> {
        if depth > MAX_NESTING {
            return Err(
                self.error_at(json, format_args!("types nest more than {MAX_NESTING} deep"))
            );
        }
        match json {
            Json::Text(name) => self.by_name(name, namespace, json),
            Json::List(list) => {
                let mut branches = Vec::with_capacity(list.len());
                for branch in list {
                    branches.push(self.any_type(branch, namespace, depth + 1)?);
                }
                let id = self.graph.add(Node::new(Kind::Union(branches)));
                self.keep_address(id, None, json);
                Ok(id)
            }
            Json::Object(members) => self.object(json, Object(members), namespace, depth),
            Json::Raw(raw) => {
                let hint = if raw == "null" { "; the null type is written \"null\"" } else { "" };
                Err(self.error_at(json, format_args!("{raw} is not a type{hint}")))
            }
        }
    }

    fn qualify<'n>(
        &mut self,
        name: &'n str,
        namespace: &str,
        at: &Json<'_>,
    ) -> Result<Cow<'n, str>> {
        let left = self.namespace_bytes_left.checked_sub(namespace.len());
        self.namespace_bytes_left = left.ok_or_else(|| {
            self.error_at(at, "the namespace is too long for the number of names within it")
        })?;
        Ok(name::qualify(name, namespace))
    }

    fn by_name(&mut self, name: &str, namespace: &str, at: &Json<'_>) -> Result<NodeId> {
        if let Some(primitive) = Kind::primitive(name) {
            return Ok(self.graph.add(Node::new(primitive)));
        }
        let full_name = self.qualify(name, namespace, at)?;
        if let Some(&defined) = self.definitions.get(&*full_name) {
            return Ok(defined);
        }
        let placeholder = self.graph.add(Node::new(Kind::Null));
        self.references.push(Reference {
            placeholder,
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            address: at.address(),
            owner: self.owner.clone(),
        });
        Ok(placeholder)
    }

    fn object(
        &mut self,
        json: &Json<'_>,
        object: Object<'_, '_>,
        namespace: &str,
        depth: usize,
    ) -> Result<NodeId> {
        let stated = self.required(json, "type", "a type")?;
        let Json::Text(type_name) = stated else {
            return match self.lenient {
                true => self.any_type(stated, namespace, depth + 1),
                false => Err(self.error_at(stated, "\"type\" must be the name of a type here")),
            };
        };
        let (id, own_key) = match &**type_name {
            "record" | "error" => (self.record(json, object, namespace, depth)?, "fields"),
            "array" | "map" => self.collection(json, type_name, namespace, depth)?,
            "enum" => (self.enumeration(json, object, namespace)?, "symbols"),
            "fixed" => (self.fixed(json, object, namespace)?, "size"),
            other if Kind::primitive(other).is_some() => (self.by_name(other, "", stated)?, "type"),
            other => return self.by_name(other, namespace, stated),
        };
        let node = &mut self.graph.nodes[id];
        let default_key = if own_key == "symbols" { "default" } else { "type" };
        let defined = ["type", own_key, default_key, "name", "namespace", "aliases", "doc"];
        node.attributes = object.attributes(&defined[..if node.named.is_some() { 7 } else { 2 }]);
        node.logical = LogicalType::stated_on(node);
        if let Some(named) = &mut node.named {
            named.is_error = type_name == "error";
        }
        Ok(id)
    }

    fn collection(
        &mut self,
        json: &Json<'_>,
        type_name: &str,
        namespace: &str,
        depth: usize,
    ) -> Result<(NodeId, &'static str)> {
        let (key, what, kind): (_, _, fn(NodeId) -> Kind) = match type_name {
            "array" => ("items", "an array", Kind::Array),
            _ => ("values", "a map", Kind::Map),
        };
        let child = self.any_type(self.required(json, key, what)?, namespace, depth + 1)?;
        Ok((self.graph.add(Node::new(kind(child))), key))
    }

    /// Adds a named type. A second definition of a name is compared with the first when validating.
    fn define(
        &mut self,
        json: &Json<'_>,
        object: Object<'_, '_>,
        enclosing: &str,
        kind: Kind,
    ) -> Result<(NodeId, Arc<str>)> {
        let name = self.name(json, "a record, enum or fixed")?;
        let stated = self.optional_member(object, "namespace", text)?;
        let full_name: Arc<str> =
            self.qualify(&name, stated.as_deref().unwrap_or(enclosing), json)?.into();
        let namespace = name::split(&full_name).0;
        let mut named = Named::new(full_name.clone());
        named.doc = self.doc(object)?;
        named.aliases = self.aliases(object)?;
        for alias in &mut named.aliases {
            *alias = self.qualify(alias, namespace, json)?.into_owned();
        }
        let id = self.graph.add(Node::new(kind).with_name(named));
        self.definitions.entry(full_name.clone()).or_insert(id);
        self.keep_address(id, None, json);
        Ok((id, full_name))
    }

    fn fixed(&mut self, json: &Json<'_>, object: Object<'_, '_>, within: &str) -> Result<NodeId> {
        let stated = self.required(json, "size", "a fixed")?;
        let size = stated.compact().parse::<i32>().ok().and_then(|size| size.try_into().ok());
        let size = size.ok_or_else(|| {
            self.error_at(stated, format_args!("\"size\" must be a number from 0 to {}", i32::MAX))
        })?;
        Ok(self.define(json, object, within, Kind::Fixed(size))?.0)
    }

    fn enumeration(
        &mut self,
        json: &Json<'_>,
        object: Object<'_, '_>,
        namespace: &str,
    ) -> Result<NodeId> {
        let stated = self.required(json, "symbols", "an enum")?;
        let symbols = texts(stated, "symbols").map_err(|why| self.error_at(stated, why))?;
        let default = self.optional_member(object, "default", |json, key| {
            let default = text(json, key)?;
            let index = symbols.iter().position(|symbol| *symbol == default);
            index.ok_or_else(|| format!("the default {default:?} is not one of the symbols"))
        })?;
        let symbols = symbols.into_iter().map(Arc::from).collect();
        Ok(self.define(json, object, namespace, Kind::Enum { symbols, default })?.0)
    }

    fn record(
        &mut self,
        json: &Json<'_>,
        object: Object<'_, '_>,
        enclosing: &str,
        depth: usize,
    ) -> Result<NodeId> {
        let (id, full_name) = self.define(json, object, enclosing, Kind::Record(Vec::new()))?;
        let Json::List(list) = self.required(json, "fields", "a record")? else {
            return Err(self.error_at(json, "\"fields\" must be a list"));
        };
        self.fields(id, list, name::split(&full_name).0, depth)?;
        Ok(id)
    }

    /// Gives the record `id` the fields in `list`.
    pub(super) fn fields(
        &mut self,
        id: NodeId,
        list: &[Json<'_>],
        namespace: &str,
        depth: usize,
    ) -> Result<()> {
        let mut fields = Vec::with_capacity(list.len());
        let outer = self.owner.take();
        for json in list {
            let mut field = self.field(json, id)?;
            let stated = self.required(json, "type", "a field")?;
            field.node = self.any_type(stated, namespace, depth + 1)?;
            self.keep_address(id, Some(fields.len()), json);
            fields.push(field);
        }
        self.owner = outer;
        self.graph.nodes[id].kind = Kind::Record(fields);
        Ok(())
    }

    /// Everything of a field but its type. Apart from `fields`, to keep the recursive frame small.
    fn field(&mut self, json: &Json<'_>, record: NodeId) -> Result<FieldNode> {
        self.owner = None;
        let Json::Object(members) = json else {
            return Err(self.error_at(json, "a field must be an object with a name and a type"));
        };
        let object = Object(members);
        let name = self.name(json, "a field")?;
        let mut field = FieldNode::new(&*name, 0);
        self.owner = Some((record, field.name.clone()));
        field.doc = self.doc(object)?;
        field.aliases = self.aliases(object)?;
        let order = self.optional_member(object, "order", |json, key| {
            SortOrder::from_name(&text(json, key)?)
                .ok_or_else(|| "\"order\" is ascending, descending or ignore".to_owned())
        });
        field.order = order?.unwrap_or_default();
        field.default_json = object.get("default").map(|default| default.compact().into());
        field.attributes =
            object.attributes(&["name", "type", "doc", "aliases", "order", "default"]);
        Ok(field)
    }

    /// Points each reference at its definition.
    pub(super) fn link(&mut self, roots: &mut [NodeId]) -> Result<()> {
        if self.references.is_empty() {
            return Ok(());
        }
        let mut targets: Vec<NodeId> = (0..self.graph.nodes.len()).collect();
        for reference in std::mem::take(&mut self.references) {
            let Reference { name, namespace, .. } = &reference;
            let defined = self.definitions.get(&*name::qualify(name, namespace));
            let Some(&defined) = defined.or_else(|| self.definitions.get(&**name)) else {
                self.owner.clone_from(&reference.owner);
                return Err(self.locate(undefined(name), reference.address));
            };
            targets[reference.placeholder] = defined;
        }
        for node in &mut self.graph.nodes {
            node.for_each_child(|child| *child = targets[*child]);
        }
        roots.iter_mut().for_each(|root| *root = targets[*root]);
        Ok(())
    }
}

pub(super) fn text<'a>(json: &'a Json<'_>, key: &str) -> Result<Cow<'a, str>, String> {
    json.text().ok_or_else(|| format!("\"{key}\" must be a string"))
}

fn texts(json: &Json<'_>, key: &str) -> Result<Vec<String>, String> {
    json.texts().ok_or_else(|| format!("\"{key}\" must be a list of strings"))
}

fn undefined(name: &str) -> Error {
    match name {
        "record" | "enum" | "fixed" | "array" | "map" => error!(
            Schema,
            "{name:?} alone is not a type: nest it, as in \"type\": {{\"type\": {name:?}, ...}}"
        ),
        _ => error!(Schema, "the type {name:?} is not defined"),
    }
}
