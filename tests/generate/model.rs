//! A schema in a form that is easy to change, and its JSON.

use std::collections::HashSet;

use avro_serde::Schema;
use avro_serde::schema::{LogicalType, Type, TypeKind};
use serde_json::{Value as Json, json};

use super::Source;

#[derive(Clone)]
pub struct Model {
    pub(super) definitions: Vec<Definition>,
    pub(super) root: Ty,
    /// Keeps new names apart from all earlier ones.
    pub(super) names_used: usize,
}

#[derive(Clone)]
pub(super) enum Ty {
    Scalar(&'static str, Annotation),
    Named(usize),
    Array(Box<Ty>),
    Map(Box<Ty>),
    Union(Vec<Ty>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Annotation {
    None,
    Named(&'static str),
    Decimal { precision: u32, scale: u32 },
}

#[derive(Clone)]
pub(super) struct Definition {
    pub(super) full_name: String,
    pub(super) aliases: Vec<String>,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Record(Vec<Field>),
    Enum { symbols: Vec<String>, has_default: bool },
    Fixed(usize, Annotation),
}

#[derive(Clone)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) ty: Ty,
    /// The choices that make a default, so that it fits whatever the type becomes.
    pub(super) default: Option<[u8; 6]>,
    pub(super) order: &'static str,
}

pub(super) const PRIMITIVES: [&str; 8] =
    ["int", "long", "string", "null", "boolean", "float", "double", "bytes"];

impl Model {
    /// The types and names of `schema`, without its defaults and aliases.
    #[cfg_attr(not(feature = "derive"), expect(dead_code))]
    pub fn of(schema: &Schema) -> Self {
        let mut model = Self { definitions: Vec::new(), root: Ty::Union(vec![]), names_used: 0 };
        model.root = model.import(schema.root());
        model
    }

    pub fn json(&self) -> String {
        self.print(&self.root, &mut HashSet::new()).to_string()
    }

    pub fn schema(&self) -> Schema {
        let json = self.json();
        json.parse().unwrap_or_else(|error| panic!("{error}\nin {json}"))
    }

    fn import(&mut self, ty: Type<'_>) -> Ty {
        let annotation = match ty.logical_type() {
            Some(LogicalType::Decimal { precision, scale }) => {
                Annotation::Decimal { precision, scale }
            }
            other => other.map_or(Annotation::None, |logical| Annotation::Named(logical.name())),
        };
        let Some(full_name) = ty.full_name() else {
            return match (PRIMITIVES.iter().find(|name| **name == ty.label()), ty.items()) {
                (Some(name), _) => Ty::Scalar(name, annotation),
                (_, Some(items)) if ty.kind() == TypeKind::Map => {
                    Ty::Map(self.import(items).into())
                }
                (_, Some(items)) => Ty::Array(self.import(items).into()),
                _ => Ty::Union(ty.branches().map(|branch| self.import(branch)).collect()),
            };
        };
        if let Some(index) = self.definitions.iter().position(|d| d.full_name == full_name) {
            return Ty::Named(index);
        }
        let index = self.define(full_name.to_owned());
        self.definitions[index].body = match ty.kind() {
            TypeKind::Fixed(size) => Body::Fixed(size, annotation),
            TypeKind::Enum => {
                Body::Enum { symbols: ty.symbols().map(Into::into).collect(), has_default: false }
            }
            _ => Body::Record(
                ty.fields().map(|f| Field::new(f.name().into(), self.import(f.ty()))).collect(),
            ),
        };
        Ty::Named(index)
    }

    /// Adds an empty record, which types within its eventual body can refer to.
    pub(super) fn define(&mut self, full_name: String) -> usize {
        let body = Body::Record(Vec::new());
        self.definitions.push(Definition { full_name, aliases: Vec::new(), body });
        self.definitions.len() - 1
    }

    /// The branches that make a valid union: none nested, and one of each type.
    fn valid_branches<'a>(&'a self, branches: &'a [Ty]) -> Vec<&'a Ty> {
        let mut labels = HashSet::new();
        let label = |branch: &Ty| match *branch {
            Ty::Scalar(name, _) => Some(name),
            Ty::Named(index) => Some(&*self.definitions[index].full_name),
            Ty::Array(_) => Some("array"),
            Ty::Map(_) => Some("map"),
            Ty::Union(_) => None,
        };
        branches.iter().filter(|branch| label(branch).is_some_and(|l| labels.insert(l))).collect()
    }

    fn print(&self, ty: &Ty, printed: &mut HashSet<usize>) -> Json {
        match *ty {
            Ty::Scalar(name, Annotation::None) => name.into(),
            Ty::Scalar(name, annotation) => annotation.on(json!({"type": name})),
            Ty::Array(ref items) => {
                let items = self.print(items, printed);
                let are_pairs = items["fields"][0]["name"] == "key";
                let annotation =
                    if are_pairs { Annotation::Named("map") } else { Annotation::None };
                annotation.on(json!({"type": "array", "items": items}))
            }
            Ty::Map(ref values) => json!({"type": "map", "values": self.print(values, printed)}),
            Ty::Union(ref branches) => {
                self.valid_branches(branches).into_iter().map(|b| self.print(b, printed)).collect()
            }
            Ty::Named(index) if printed.insert(index) => {
                self.print_definition(&self.definitions[index], printed)
            }
            Ty::Named(index) => self.definitions[index].full_name.clone().into(),
        }
    }

    fn print_definition(&self, definition: &Definition, printed: &mut HashSet<usize>) -> Json {
        let mut json = match &definition.body {
            Body::Fixed(size, annotation) => annotation.on(json!({"type": "fixed", "size": size})),
            Body::Enum { symbols, has_default } => {
                let default = symbols.last().filter(|_| *has_default);
                json!({"type": "enum", "symbols": symbols, "default": default})
            }
            Body::Record(fields) => {
                let fields: Json = fields.iter().map(|f| self.print_field(f, printed)).collect();
                json!({"type": "record", "fields": fields})
            }
        };
        json["name"] = definition.full_name.clone().into();
        json["namespace"] = "".into();
        json["aliases"] = definition.aliases.clone().into();
        json
    }

    fn print_field(&self, field: &Field, printed: &mut HashSet<usize>) -> Json {
        let mut json = json!({"name": field.name, "aliases": field.aliases, "order": field.order});
        json["type"] = self.print(&field.ty, printed);
        let default = |choices: [u8; 6]| self.default(&field.ty, &mut Source::new(&choices), 4);
        if let Some(default) = field.default.and_then(default) {
            json["default"] = default;
        }
        json
    }

    /// Nothing if the type has no value within `depth`.
    fn default(&self, ty: &Ty, source: &mut Source<'_>, depth: usize) -> Option<Json> {
        let depth = depth.checked_sub(1)?;
        Some(match *ty {
            Ty::Scalar("null", _) => Json::Null,
            Ty::Scalar("boolean", _) => source.one_in(2).into(),
            Ty::Scalar("int" | "long", _) => source.any::<i16>().into(),
            Ty::Scalar("float" | "double", _) => (f64::from(source.any::<i8>()) / 4.0).into(),
            Ty::Scalar("bytes", _) => source.pick(&["", "\u{ff}\0", "xyz"]).into(),
            Ty::Scalar(..) => source.pick(&["", "web", "caf\u{e9} \u{20ac}"]).into(),
            Ty::Array(ref items) => {
                (0..source.below(3)).map_while(|_| self.default(items, source, depth)).collect()
            }
            // With one key at most, the order of the text cannot matter.
            Ty::Map(ref values) => match self.default(values, source, depth) {
                Some(value) if source.one_in(2) => json!({"key": value}),
                _ => json!({}),
            },
            Ty::Union(ref branches) => {
                let branches = self.valid_branches(branches);
                let at = source.below(branches.len());
                // An earlier record could take the object, and then need its own defaults.
                let is_contested = branches[..at].iter().any(|ty| matches!(ty, Ty::Named(_)));
                let json = self.default(branches.get(at)?, source, depth)?;
                (!is_contested || !json.is_object()).then_some(json)?
            }
            Ty::Named(index) => match &self.definitions[index].body {
                Body::Fixed(size, _) => "\u{80}".repeat(*size).into(),
                Body::Enum { symbols, .. } => json!(symbols.get(source.below(symbols.len()))?),
                Body::Record(fields) => {
                    let member =
                        |f: &Field| Some((f.name.clone(), self.default(&f.ty, source, depth)?));
                    Json::Object(fields.iter().map(member).collect::<Option<_>>()?)
                }
            },
        })
    }
}

impl Field {
    pub(super) fn new(name: String, ty: Ty) -> Self {
        Self { name, aliases: Vec::new(), ty, default: None, order: "ascending" }
    }
}

impl Annotation {
    fn on(self, mut json: Json) -> Json {
        match self {
            Self::None => {}
            Self::Named(name) => json["logicalType"] = name.into(),
            Self::Decimal { precision, scale } => {
                json["logicalType"] = "decimal".into();
                (json["precision"], json["scale"]) = (precision.into(), scale.into());
            }
        }
        json
    }
}
