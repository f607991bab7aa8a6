//! Decides whether a visitor may be handed fields or variants by position.
//!
//! Positions are an optimisation; names are the truth. Only the visitor that serde derived, for the
//! list that our derive predicts, is known to number things as the reader schema does.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::schema::shape::Listing;
use crate::wire::TypeMap;

/// Remembers verdicts by the hash of the visitor's type. A forgotten one is just worked out again.
#[derive(Debug, Default)]
pub(crate) struct Trust {
    latest: AtomicU64,
    /// A second trusted visitor: serde derives another for reading in place.
    previous: AtomicU64,
    refused: AtomicU64,
    listing: Option<Arc<Listing>>,
}

impl Trust {
    pub(super) fn new(listing: Option<Arc<Listing>>) -> Self {
        Self { listing, ..Self::default() }
    }

    /// `type_name` is absent for a struct variant, for which serde passes none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn holds_for<V>(&self, type_name: Option<&str>, names: &[&str]) -> bool {
        let visitor = TypeMap::hash_of::<V>();
        self.latest.load(Relaxed) == visitor
            || self.judge(visitor, std::any::type_name::<V>(), type_name, names)
    }

    #[cold]
    #[inline(never)]
    fn judge(&self, visitor: u64, path: &str, type_name: Option<&str>, names: &[&str]) -> bool {
        let Some(listing) = &self.listing else { return false };
        if self.previous.load(Relaxed) == visitor {
            return true;
        }
        if self.refused.load(Relaxed) == visitor {
            return false;
        }
        let trusted = is_derived(path)
            && type_name.is_none_or(|type_name| type_name == listing.type_name)
            && names == listing.names;
        if trusted {
            self.previous.store(self.latest.swap(visitor, Relaxed), Relaxed);
        } else {
            self.refused.store(visitor, Relaxed);
        }
        trusted
    }
}

/// Whether the type at `path` is serde's derived visitor itself, which is declared within an impl,
/// and not a wrapper that has it as an argument.
fn is_derived(path: &str) -> bool {
    let before_generics = path.split('<').next().unwrap_or(path);
    path.contains("::__Visitor") && (before_generics.is_empty() || before_generics.ends_with("::"))
}
