//! The map within a [`Value`].

use std::collections::HashMap;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Value;

/// Up to this many entries, comparing each key is faster than hashing.
const MAX_SCANNED_ENTRIES: usize = 32;
/// Hashing all keys costs about as much as this many scans, so a few lookups build no table.
const SCANS_BEFORE_HASHING: usize = 16;

/// The entries of a map, in the order read. It dereferences to a `Vec`.
///
/// Indexing a [`Value`] finds or adds a key in amortized constant time. Of a repeated key, the last
/// entry counts.
///
/// ```
/// use avro_serde::Value;
///
/// let mut stock = Value::Map(vec![("nails".to_owned(), 40.into())].into());
/// stock["screws"] = 7.into();
/// assert_eq!(stock.to_string(), r#"{"nails":40,"screws":7}"#);
/// ```
#[derive(Default)]
pub struct Map {
    entries: Vec<(String, Value)>,
    /// Absent only while the map is small. It is boxed so that a `Value` stays small.
    lookup: Option<Box<Lookup>>,
}

#[derive(Default)]
struct Lookup {
    scans: AtomicUsize,
    positions: OnceLock<HashMap<String, usize>>,
}

impl Map {
    /// The index of the last entry for `key`.
    fn position(&self, key: &str) -> Option<usize> {
        let is_worth_hashing = |lookup: &&Lookup| {
            self.len() > MAX_SCANNED_ENTRIES
                && (lookup.positions.get().is_some()
                    || lookup.scans.fetch_add(1, Relaxed) >= SCANS_BEFORE_HASHING)
        };
        let Some(lookup) = self.lookup.as_deref().filter(is_worth_hashing) else {
            return self.iter().rposition(|(own, _)| own == key);
        };
        let build = || self.iter().map(|(key, _)| key.clone()).zip(0..).collect();
        lookup.positions.get_or_init(build).get(key).copied()
    }

    pub(super) fn find(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| &self.entries[index].1)
    }

    pub(super) fn find_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).map(|index| &mut self.entries[index].1)
    }

    /// Appends `key` with a null value, and keeps the table of positions.
    pub(super) fn add(&mut self, key: &str) {
        if self.len() >= MAX_SCANNED_ENTRIES
            && let Some(positions) = self.lookup.get_or_insert_default().positions.get_mut()
        {
            positions.insert(key.to_owned(), self.entries.len());
        }
        self.entries.push((key.to_owned(), Value::Null));
    }
}

impl Deref for Map {
    type Target = Vec<(String, Value)>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl DerefMut for Map {
    fn deref_mut(&mut self) -> &mut Self::Target {
        // The caller may change any key.
        **self.lookup.get_or_insert_default() = Lookup::default();
        &mut self.entries
    }
}

impl From<Vec<(String, Value)>> for Map {
    #[inline]
    fn from(entries: Vec<(String, Value)>) -> Self {
        Self { lookup: (entries.len() > MAX_SCANNED_ENTRIES).then(Box::default), entries }
    }
}

impl From<Map> for Vec<(String, Value)> {
    fn from(map: Map) -> Self {
        map.entries
    }
}

impl FromIterator<(String, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Vec::from_iter(entries).into()
    }
}

impl IntoIterator for Map {
    type Item = (String, Value);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = &'a (String, Value);
    type IntoIter = std::slice::Iter<'a, (String, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Map {
    type Item = &'a mut (String, Value);
    type IntoIter = std::slice::IterMut<'a, (String, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl Clone for Map {
    fn clone(&self) -> Self {
        self.entries.clone().into()
    }
}

/// Compares the entries in order, as a `Vec` does. A [`Value`] ignores their order.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Eq for Map {}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}
