//! The record within a [`Value`].

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Value;
use super::nesting::DepthGuard;
use crate::resolve::RecordNames;

/// Up to this many fields, comparing each name is faster than hashing.
const MAX_SCANNED_FIELDS: usize = 32;

/// A record's name and fields. Records read with one schema share their names. Finding or adding a
/// field takes constant time, however wide the record is.
///
/// ```
/// use avro_serde::value::Record;
///
/// let mut point = Record::new("geo.Point", [("x", 1), ("y", 2)]);
/// point.insert("y", 3);
/// assert_eq!(point.get("y").and_then(|y| y.as_i64()), Some(3));
/// ```
#[derive(Clone)]
pub struct Record {
    pub(super) names: Arc<RecordNames>,
    /// One for each name.
    pub(super) values: Vec<Value>,
}

impl Record {
    /// A record with this full name and these fields.
    pub fn new<N: Into<Arc<str>>, V: Into<Value>>(
        full_name: &str,
        fields: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let (fields, values) =
            fields.into_iter().map(|(name, value)| (name.into(), value.into())).unzip();
        let names = RecordNames {
            full_name: full_name.into(),
            fields,
            is_decimal: false,
            positions: OnceLock::new(),
        };
        Self { names: Arc::new(names), values }
    }

    /// The name of the record's type, with its namespace.
    pub fn full_name(&self) -> &str {
        &self.names.full_name
    }

    /// The names and values, in the schema's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> + DoubleEndedIterator {
        self.names.fields.iter().map(|name| &**name).zip(&self.values)
    }

    /// As [`iter`](Self::iter), with values that can be changed.
    ///
    /// ```
    /// let mut user = avro_serde::value::Record::new("User", [("name", "Ada"), ("pin", "1815")]);
    /// for (name, value) in user.iter_mut() {
    ///     if name == "pin" {
    ///         *value = "****".into();
    ///     }
    /// }
    /// assert_eq!(user.values(), ["Ada", "****"]);
    /// ```
    pub fn iter_mut(
        &mut self,
    ) -> impl ExactSizeIterator<Item = (&str, &mut Value)> + DoubleEndedIterator {
        self.names.fields.iter().map(|name| &**name).zip(&mut self.values)
    }

    /// Keeps only the fields for which `keep` returns true. It may also change their values.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Value) -> bool) {
        let kept: Vec<bool> = self.iter_mut().map(|(name, value)| keep(name, value)).collect();
        if kept.contains(&false) {
            let names = Arc::make_mut(&mut self.names);
            let (mut for_names, mut for_values) = (kept.iter(), kept.iter());
            names.positions.take();
            names.fields.retain(|_| for_names.next() == Some(&true));
            self.values.retain(|_| for_values.next() == Some(&true));
        }
    }

    /// The values, in the schema's order, mutably.
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.values
    }

    /// The values, in the schema's order.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The value of the field `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.position(name).map(|index| &self.values[index])
    }

    /// The value of the field `name`, mutably.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.position(name).map(|index| &mut self.values[index])
    }

    /// Sets the field `name`, adding it if need be, and returns its former value.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) -> Option<Value> {
        if let Some(slot) = self.get_mut(name) {
            return Some(std::mem::replace(slot, value.into()));
        }
        self.values.push(value.into());
        let (names, name) = (Arc::make_mut(&mut self.names), Arc::<str>::from(name));
        if let Some(positions) = names.positions.get_mut() {
            positions.insert(name.clone(), names.fields.len());
        }
        names.fields.push(name);
        None
    }

    /// Removes the field `name`, and returns its value. Later fields move up, as in `Vec::remove`.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let index = self.position(name)?;
        let RecordNames { fields, positions, .. } = Arc::make_mut(&mut self.names);
        match positions.get_mut() {
            Some(positions) if positions.len() == fields.len() => {
                positions.remove(name);
                if index < positions.len() {
                    positions.values_mut().for_each(|other| *other -= usize::from(*other > index));
                }
            }
            // If a name is repeated, its next field must become visible, so the table is rebuilt.
            _ => _ = positions.take(),
        }
        fields.remove(index);
        Some(self.values.remove(index))
    }

    /// The index of the first field called `name`.
    fn position(&self, name: &str) -> Option<usize> {
        let RecordNames { fields, positions, .. } = &*self.names;
        if fields.len() <= MAX_SCANNED_FIELDS {
            return fields.iter().position(|field| **field == *name);
        }
        let build = || fields.iter().cloned().zip(0..fields.len()).rev().collect();
        positions.get_or_init(build).get(name).copied()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", crate::error::printable(self.full_name()))?;
        match DepthGuard::enter() {
            Some(_guard) => f.debug_map().entries(self.iter()).finish(),
            None => f.debug_map().finish_non_exhaustive(),
        }
    }
}
