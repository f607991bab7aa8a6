//! Makes a schema of one type within another.

use std::collections::{HashMap, HashSet};

use super::model::{Graph, Kind, NodeId};
use super::shape::Shape;
use super::{Schema, Type};
use crate::error::Result;

impl<'a> Type<'a> {
    /// This type as a schema of its own. It includes the definition of every named type that it
    /// uses, and keeps namespaces, docs, defaults, logical types and custom attributes.
    ///
    /// ```
    /// use avro_serde::Schema;
    ///
    /// let envelope: Schema = r#"{"type": "record", "name": "db.Envelope", "fields": [
    ///     {"name": "before", "type": ["null", {"type": "fixed", "name": "Row", "size": 4}]},
    ///     {"name": "after", "type": ["null", "Row"]}
    /// ]}"#.parse()?;
    /// let row = envelope.root().field("after").unwrap().ty().non_null().to_schema()?;
    /// assert_eq!(row.to_string(), r#"{"type":"fixed","name":"Row","namespace":"db","size":4}"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// With those definitions in place, its types would nest more than 256 deep.
    pub fn to_schema(self) -> Result<Schema> {
        let mut graph =
            Graph { has_legacy_calendar: self.graph.has_legacy_calendar, ..Graph::default() };
        // The nodes to copy. A node's index here is its id in the new graph.
        let (mut old_ids, mut new_ids) = (vec![self.id], HashMap::from([(self.id, 0)]));
        while let Some(&id) = old_ids.get(graph.nodes.len()) {
            let mut node = self.at(id).node().clone();
            let mut renumber = |child: &mut NodeId| {
                *child = *new_ids.entry(*child).or_insert_with_key(|&old| {
                    old_ids.push(old);
                    old_ids.len() - 1
                });
            };
            node.for_each_child(&mut renumber);
            if let Shape::Map { key } = &mut node.shape {
                renumber(key);
            }
            if let Kind::Record(fields) = &mut node.kind {
                for range in fields.iter_mut().flat_map(|field| &mut field.default_bytes) {
                    let start = graph.defaults.len();
                    graph.defaults.extend_from_slice(&self.graph.defaults[range.clone()]);
                    *range = start..graph.defaults.len();
                }
            }
            graph.add(node);
        }
        Schema::from_graph(graph, 0, true)
    }

    /// The `T` of a union of null and `T`, in either order. Any other type is returned as it is.
    #[must_use]
    pub fn non_null(self) -> Self {
        let mut others = self.branches().filter(|branch| !branch.is_null());
        match (others.next(), others.next()) {
            (Some(only), None) => only,
            _ => self,
        }
    }

    /// This type and each one inside it, once, in the order in which they print.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Type<'a>> {
        let (mut pending, mut seen) = (vec![self], HashSet::new());
        std::iter::from_fn(move || {
            let ty = std::iter::from_fn(|| pending.pop()).find(|ty| seen.insert(ty.id))?;
            let earlier = pending.len();
            pending.extend(ty.children());
            pending[earlier..].reverse();
            Some(ty)
        })
    }
}

impl Schema {
    /// Each record, enum and fixed of this schema, once, in the order in which they are defined.
    ///
    /// ```
    /// let schema: avro_serde::Schema =
    ///     r#"{"type": "array", "items": {"type": "fixed", "name": "x.Hash", "size": 4}}"#.parse()?;
    /// let hash = schema.named_types().find(|ty| ty.full_name() == Some("x.Hash")).unwrap();
    /// assert_eq!(hash.to_schema()?.root().name(), Some("Hash"));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn named_types(&self) -> impl Iterator<Item = Type<'_>> {
        let mut names = HashSet::new();
        let types = self.root().descendants();
        types.filter(move |ty| ty.full_name().is_some_and(|name| names.insert(name)))
    }
}
