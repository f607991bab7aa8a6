//! A schema compiled for JSON: the form of each type, with lookup tables. The printer and the
//! parser share it.

use std::ops::Range;
use std::sync::Arc;

use super::branch_index::{Candidates, IndexBudget};
use crate::logical::Length;
use crate::logical::json::put_string;
use crate::resolve::collection_depth;
use crate::schema::matching::has_several_non_null;
use crate::schema::model::{Graph, NodeId};
use crate::schema::name::NameTable;
use crate::schema::{LogicalType, Schema, Type, TypeKind};

/// One of the two ways to write Avro data as JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The specification's JSON encoding. A union's value names its branch, as in `{"int": 1}`,
    /// and logical types stay raw.
    #[default]
    Avro,
    /// JSON as people write it. Unions have no wrapper, and times, decimals and UUIDs are text.
    Plain,
}

/// The JSON form of every type of a schema, in one format.
pub(super) struct CompiledSchema {
    /// One for each node of the graph, at the same index.
    pub(super) nodes: Vec<Node>,
    pub(super) root: NodeId,
    pub(super) format: Format,
    /// This value is cached inside its `Schema`, so holding the schema would be a reference cycle.
    pub(super) graph: Arc<Graph>,
    pub(super) index_budget: IndexBudget,
}

pub(super) enum Node {
    Scalar(Scalar),
    Array(Collection),
    Map(Collection),
    Record(Record),
    Union(Box<Union>),
}

pub(super) enum Scalar {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    Bytes(Length),
    Enum(NameTable<Arc<str>, usize>),
    // Only plain JSON has the rest.
    Temporal {
        logical: LogicalType,
        has_legacy_calendar: bool,
    },
    Decimal(LogicalType, Length),
    /// A record that [is a decimal](Record::is_decimal), where the JSON has no object for it.
    VariableScaleDecimal,
    Uuid(Length),
    Duration,
}

/// An array or a map.
#[derive(Clone, Copy)]
pub(super) struct Collection {
    pub(super) items: NodeId,
    /// How many levels of `Limits::max_depth` it counts for.
    pub(super) depth: usize,
}

pub(super) struct Record {
    pub(super) fields: Box<[Field]>,
    pub(super) by_name: NameTable<Arc<str>, usize>,
    /// Debezium's `VariableScaleDecimal`, which plain JSON prints as a decimal.
    pub(super) is_decimal: bool,
}

pub(super) struct Field {
    pub(super) name: Arc<str>,
    /// `{"name":` for the first field, and `,"name":` for the others.
    pub(super) opening: Box<[u8]>,
    pub(super) node: NodeId,
    pub(super) if_missing: Missing,
}

/// What to write for a field that the JSON leaves out.
pub(super) enum Missing {
    Refused,
    /// These bytes of the graph's defaults.
    Default(Range<usize>),
    /// The null at this index of its union.
    Null(usize),
}

pub(super) struct Union {
    pub(super) branches: Box<[Branch]>,
    pub(super) null: Option<usize>,
    /// There are several branches besides null, so `deserialize_option` cannot identify one.
    pub(super) needs_branch_index: bool,
    pub(super) by_label: NameTable<Arc<str>, usize>,
    pub(super) by_short_name: NameTable<Arc<str>, usize>,
    /// The root of the index that plain JSON uses to choose a branch.
    pub(super) all_branches: Candidates,
    /// For each [`Token`], the branches whose values can start with it.
    candidates: [Box<[usize]>; Token::ALL.len()],
}

pub(super) struct Branch {
    pub(super) node: NodeId,
    /// `{"label":`, where the value has a wrapper.
    pub(super) wrapper: Option<Arc<[u8]>>,
}

/// The names of a type as a union branch. They are shared, because many unions can refer to one
/// long name.
struct Label {
    full: Arc<str>,
    short: Option<Arc<str>>,
    wrapper: Arc<[u8]>,
}

/// The kinds of JSON value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Token {
    const ALL: [Self; 6] =
        [Self::Null, Self::Boolean, Self::Number, Self::String, Self::Array, Self::Object];
}

impl CompiledSchema {
    /// Compiles `schema` on first use, and caches the result in it.
    pub(super) fn cached(schema: &Schema, format: Format) -> &Arc<Self> {
        let compile = || Arc::new(Self::new(schema, format));
        match format {
            Format::Avro => schema.cache().get_or_insert::<Self, _>(compile),
            Format::Plain => schema.cache().get_or_insert::<Format, _>(compile),
        }
    }

    fn new(schema: &Schema, format: Format) -> Self {
        let (root, graph) = (schema.root(), schema.graph().clone());
        let types = (0..graph.nodes.len()).map(|id| root.at(id));
        let labels: Vec<_> = types.clone().map(Label::new).collect();
        let index_budget = IndexBudget::new(types.clone());
        let nodes = types.map(|ty| Node::new(ty, format, &labels)).collect();
        Self { nodes, root: root.id, format, graph, index_budget }
    }

    pub(super) fn ty(&self, id: NodeId) -> Type<'_> {
        Type { graph: &self.graph, id }
    }
}

impl std::fmt::Debug for CompiledSchema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} JSON of {}", self.format, self.ty(self.root))
    }
}

impl Label {
    fn new(ty: Type<'_>) -> Self {
        let wrapper = opening(b'{', ty.label()).into();
        Self { full: ty.label().into(), short: ty.name().map(Arc::from), wrapper }
    }
}

impl Node {
    fn new(ty: Type<'_>, format: Format, labels: &[Label]) -> Self {
        let collection =
            |items: Type<'_>| Collection { items: items.id, depth: collection_depth(items) };
        match (ty.kind(), ty.items()) {
            (TypeKind::Array, Some(items)) => Self::Array(collection(items)),
            (_, Some(values)) => Self::Map(collection(values)),
            (TypeKind::Record, _) => Self::Record(Record::new(ty, format)),
            (TypeKind::Union, _) => Self::Union(Box::new(Union::new(ty, format, labels))),
            _ => Self::Scalar(Scalar::new(ty, format)),
        }
    }
}

impl Scalar {
    fn new(ty: Type<'_>, format: Format) -> Self {
        match (ty.logical_type().filter(|_| format == Format::Plain), ty.kind()) {
            (Some(LogicalType::Uuid), _) => Self::Uuid(Length::of(ty)),
            (Some(LogicalType::Duration), _) => Self::Duration,
            (Some(logical), _) if logical.is_decimal() => Self::Decimal(logical, Length::of(ty)),
            (Some(logical), _) => {
                Self::Temporal { logical, has_legacy_calendar: ty.has_legacy_calendar() }
            }
            (_, TypeKind::Boolean) => Self::Boolean,
            (_, TypeKind::Int) => Self::Int,
            (_, TypeKind::Long) => Self::Long,
            (_, TypeKind::Float) => Self::Float,
            (_, TypeKind::Double) => Self::Double,
            (_, TypeKind::String) => Self::String,
            (_, TypeKind::Bytes | TypeKind::Fixed(_)) => Self::Bytes(Length::of(ty)),
            (_, TypeKind::Enum) => {
                Self::Enum(ty.shared_symbols().iter().cloned().zip(0..).collect())
            }
            _ => Self::Null,
        }
    }
}

impl Record {
    fn new(ty: Type<'_>, format: Format) -> Self {
        let fields = ty.fields().enumerate().map(|(index, field)| {
            let null = field.ty().branches().position(|branch| branch.kind() == TypeKind::Null);
            let if_missing = match (field.node.default_bytes.clone(), null, format) {
                (Some(default), ..) => Missing::Default(default),
                (None, Some(index), Format::Plain) => Missing::Null(index),
                (None, _, Format::Plain) if field.ty().is_null() => Missing::Default(0..0),
                _ => Missing::Refused,
            };
            let opening = opening(if index == 0 { b'{' } else { b',' }, field.name());
            Field { name: field.node.name.clone(), opening, node: field.ty().id, if_missing }
        });
        let fields: Box<[_]> = fields.collect();
        Self {
            by_name: fields.iter().map(|field| field.name.clone()).zip(0..).collect(),
            fields,
            is_decimal: format == Format::Plain && ty.is_variable_scale_decimal(),
        }
    }
}

impl Union {
    fn new(ty: Type<'_>, format: Format, labels: &[Label]) -> Self {
        let branches = || ty.branches().zip(0..);
        let branch = |branch: Type<'_>| {
            let is_wrapped = format == Format::Avro && branch.kind() != TypeKind::Null;
            Branch {
                node: branch.id,
                wrapper: is_wrapped.then(|| labels[branch.id].wrapper.clone()),
            }
        };
        let candidates = |token| {
            let fitting = branches().filter(|(branch, _)| can_start_with(*branch, token));
            fitting.map(|(_, index)| index).collect()
        };
        Self {
            branches: ty.branches().map(branch).collect(),
            null: ty.branches().position(|branch| branch.kind() == TypeKind::Null),
            needs_branch_index: has_several_non_null(ty),
            by_label: branches()
                .map(|(branch, index)| (labels[branch.id].full.clone(), index))
                .collect(),
            by_short_name: branches()
                .filter_map(|(branch, index)| Some((labels[branch.id].short.clone()?, index)))
                .collect(),
            all_branches: Candidates::new(ty),
            candidates: Token::ALL.map(candidates),
        }
    }

    pub(super) fn candidates(&self, token: Token) -> &[usize] {
        &self.candidates[token as usize]
    }
}

/// Whether plain JSON for `ty` can be a `token`.
fn can_start_with(ty: Type<'_>, token: Token) -> bool {
    match (ty.logical_type(), ty.kind()) {
        _ if ty.is_variable_scale_decimal() => {
            matches!(token, Token::Number | Token::String | Token::Object)
        }
        (Some(LogicalType::Duration), _) | (_, TypeKind::Record | TypeKind::Map) => {
            token == Token::Object
        }
        (Some(LogicalType::Uuid), _) => token == Token::String,
        (Some(_), _) | (_, TypeKind::Float | TypeKind::Double) => {
            matches!(token, Token::Number | Token::String)
        }
        (_, TypeKind::Null) => token == Token::Null,
        (_, TypeKind::Boolean) => token == Token::Boolean,
        (_, TypeKind::Int | TypeKind::Long) => token == Token::Number,
        (_, TypeKind::Array) => token == Token::Array,
        _ => token == Token::String,
    }
}

/// `punctuation`, then `"key":`.
fn opening(punctuation: u8, key: &str) -> Box<[u8]> {
    let mut opening = vec![punctuation];
    put_string(&mut opening, key);
    opening.push(b':');
    opening.into()
}
