//! Reader schemas that keep only some paths of a writer's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::error::{Error, Result, error};
use crate::schema::model::{Graph, Kind, NodeId};
use crate::schema::name::NameTable;
use crate::schema::shape::Shape;
use crate::schema::{MAX_NESTING, Schema, Type, TypeKind};

impl Schema {
    /// A reader schema with only the fields on `paths`, in this schema's order.
    ///
    /// A path is field names joined by dots. It passes through arrays, map values and unions, and
    /// keeps all that lies beneath its end. Where one named type is kept in two forms, the second
    /// gets a suffix, and its old name as an alias.
    ///
    /// ```
    /// use avro_serde::{Decoder, Schema, Value};
    ///
    /// let writer: Schema = r#"{"type": "record", "name": "Cart", "fields": [
    ///     {"name": "owner", "type": "string"},
    ///     {"name": "lines", "type": {"type": "array", "items": {
    ///         "type": "record", "name": "Line",
    ///         "fields": [{"name": "sku", "type": "int"}, {"name": "price", "type": "long"}]
    ///     }}}
    /// ]}"#.parse()?;
    /// let decoder = Decoder::new(&writer, &writer.project(["lines.sku"])?)?;
    /// let cart: Value = decoder.decode(b"\x02a\x02\x0e\x64\x00")?;
    /// assert_eq!(cart.to_string(), r#"{"lines":[{"sku":7}]}"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A path does not exist. The error lists the fields that do.
    pub fn project(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.projection(paths, false)
    }

    /// As [`project`](Self::project), but the fields of each record are in the order in which `paths`
    /// first name them.
    ///
    /// ```
    /// let writer: avro_serde::Schema = r#"{"type": "record", "name": "Point", "fields": [
    ///     {"name": "x", "type": "int"}, {"name": "y", "type": "int"}
    /// ]}"#.parse()?;
    /// let swapped = writer.project_in_order(["y", "x"])?;
    /// assert!(swapped.root().fields().map(|field| field.name()).eq(["y", "x"]));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn project_in_order(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        self.projection(paths, true)
    }

    fn projection(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        reorders: bool,
    ) -> Result<Self> {
        let (mut selection, mut tables) = (Selection::default(), FieldTables::new());
        for path in paths {
            check_path_with(self.root(), path.as_ref(), &mut tables)?;
            let end = path.as_ref().split('.').fold(&mut selection, |selection, name| {
                let rank = if reorders { selection.fields.len() } else { 0 };
                selection
                    .fields
                    .entry(name.to_owned())
                    .or_insert(Selection { rank, ..Selection::default() })
            });
            end.is_whole = true;
        }
        let mut graph = Graph::clone(self.graph());
        // The Rust type that a derived schema stands for is not the one that reads its projection.
        for node in graph.nodes.iter_mut().filter(|node| !matches!(node.shape, Shape::Any)) {
            (node.shape, node.adapter) = (Shape::Plain, None);
        }
        let mut projector = Projector { graph, done: HashMap::new(), forms: HashMap::new() };
        let root = projector.project(self.root(), &selection);
        let mut graph = projector.graph;
        rename_later_projections(&mut graph, root, self.graph().nodes.len());
        Self::from_graph(graph, root, true)
    }
}

/// The paths as a tree.
#[derive(Default)]
struct Selection {
    is_whole: bool,
    /// Its place among its siblings. Those of equal rank stay in the schema's order.
    rank: usize,
    fields: BTreeMap<String, Selection>,
}

/// The records that a path's next name may be a field of.
fn records_within<'a>(ty: Type<'a>, found: &mut BTreeSet<NodeId>) {
    if ty.kind() == TypeKind::Record {
        found.insert(ty.id);
    }
    ty.branches().chain(ty.items()).for_each(|inner| records_within(inner, found));
}

/// The fields of each record by name, so that many paths do not each scan them all.
type FieldTables<'a> = HashMap<NodeId, NameTable<&'a str, Type<'a>>>;

pub(super) fn check_path(root: Type<'_>, path: &str) -> Result<()> {
    check_path_with(root, path, &mut FieldTables::new())
}

fn check_path_with<'a>(root: Type<'a>, path: &str, tables: &mut FieldTables<'a>) -> Result<()> {
    let (mut types, mut walked) = (vec![root], root.name().unwrap_or("").to_owned());
    for (depth, name) in path.split('.').enumerate() {
        if depth >= MAX_NESTING {
            return Err(error!(Schema, "a path cannot have more than {MAX_NESTING} names"));
        }
        let mut records = BTreeSet::new();
        types.iter().for_each(|ty| records_within(*ty, &mut records));
        let fields = || records.iter().flat_map(|&id| root.at(id).fields());
        let mut next = Vec::new();
        for &id in &records {
            let table = || root.at(id).fields().map(|field| (field.name(), field.ty())).collect();
            next.extend(tables.entry(id).or_insert_with(table).all(name));
        }
        if next.is_empty() {
            return Err(
                no_such_field(name, types[0], fields().map(|field| field.name())).beneath(walked)
            );
        }
        (types, walked) = (next, format!("{walked}.{name}"));
    }
    Ok(())
}

fn no_such_field<'a>(name: &str, within: Type<'_>, names: impl Iterator<Item = &'a str>) -> Error {
    const LISTED: usize = 100;
    let mut seen = HashSet::new();
    let names: Vec<_> = names.filter(|name| seen.insert(*name)).collect();
    if names.is_empty() {
        return error!(Schema, "there is no field {name:?}: {within} has no fields");
    }
    let similar = names.iter().find(|known| known.to_lowercase() == name.to_lowercase());
    let suggestion =
        similar.map_or(String::new(), |similar| format!(" (did you mean {similar:?}?)"));
    let more = if names.len() > LISTED { ", ..." } else { "" };
    let listed = names[..names.len().min(LISTED)].join(", ");
    error!(Schema, "there is no field {name:?}{suggestion}; the fields are {listed}{more}")
}

struct Projector {
    /// A copy of the whole graph, which the projected nodes are added to.
    graph: Graph,
    /// The projection of each node, keyed by the node and the address of its selection.
    done: HashMap<(NodeId, usize), NodeId>,
    /// The same, keyed by the node and the children that it keeps, so that equal projections are
    /// one type.
    forms: HashMap<(NodeId, Vec<(usize, NodeId)>), NodeId>,
}

impl Projector {
    fn project(&mut self, ty: Type<'_>, selection: &Selection) -> NodeId {
        let key = (ty.id, std::ptr::from_ref(selection).addr());
        if selection.is_whole {
            return ty.id;
        }
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let unnamed = ty.branches().chain(ty.items()).map(|child| (child, Some(selection)));
        let fields = ty.fields().map(|field| (field.ty(), selection.fields.get(field.name())));
        let (mut kept, mut is_changed) = (Vec::new(), false);
        for (index, (child, selection)) in unnamed.chain(fields).enumerate() {
            let projected = selection.map(|selection| self.project(child, selection));
            is_changed |= projected != Some(child.id);
            kept.extend(projected.map(|projected| (index, projected)));
        }
        if ty.kind() == TypeKind::Record {
            kept.sort_by_cached_key(|&(index, _)| selection.fields[ty.field_at(index).name()].rank);
            is_changed |= !kept.is_sorted();
        }
        let id = if is_changed { self.form(ty.id, kept) } else { ty.id };
        self.done.insert(key, id);
        id
    }

    /// The node `id` with only the children in `kept`, each replaced.
    fn form(&mut self, id: NodeId, kept: Vec<(usize, NodeId)>) -> NodeId {
        *self.forms.entry((id, kept)).or_insert_with_key(|(_, kept)| {
            let mut node = self.graph.nodes[id].clone();
            if let Kind::Record(fields) = &mut node.kind {
                *fields = kept.iter().map(|&(index, _)| fields[index].clone()).collect();
                // A default is encoded again for its narrower type.
                let narrowed =
                    fields.iter_mut().zip(kept).filter(|(field, (_, child))| field.node != *child);
                for (field, _) in narrowed.filter(|(field, _)| field.default_json.is_some()) {
                    field.default_bytes = None;
                }
            }
            let mut children = kept.iter().map(|&(_, child)| child);
            node.for_each_child(|child| *child = children.next().unwrap_or(*child));
            self.graph.add(node)
        })
    }
}

/// Renames a type that is kept in several forms, so that names stay unique. The form that is
/// printed first keeps the name. Each node from `first_projected` on is a form of its own, and
/// earlier nodes are the original type.
fn rename_later_projections(graph: &mut Graph, root: NodeId, first_projected: NodeId) {
    let mut taken: HashSet<_> = graph
        .nodes
        .iter()
        .filter_map(|node| Some(node.named.as_ref()?.full_name.clone()))
        .collect();
    let (mut counts, mut names) = (HashMap::new(), HashMap::new());
    let (mut pending, mut seen) = (vec![root], HashSet::new());
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let (node, earlier) = (&mut graph.nodes[id], pending.len());
        node.for_each_child(|child| pending.push(*child));
        pending[earlier..].reverse();
        let Some(named) = &mut node.named else { continue };
        let own = named.full_name.clone();
        let name = names
            .entry((own.clone(), (id >= first_projected).then_some(id)))
            .or_insert_with(|| {
                loop {
                    let count =
                        counts.entry(own.clone()).and_modify(|count| *count += 1).or_insert(1);
                    let name =
                        if *count == 1 { own.clone() } else { format!("{own}_{count}").into() };
                    if *count == 1 || taken.insert(name.clone()) {
                        break name;
                    }
                }
            });
        if *name != own {
            named.full_name = name.clone();
            named.aliases.push(own.to_string());
        }
    }
}
