//! Decides whether a visitor may be handed fields or variants by position.
//!
//! Positions are an optimisation; names are the truth. Only the visitor that serde derived, for the
//! list that our derive predicts, is known to number things as the reader schema does.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::schema::shape::Listing;
use crate::wire::{TypeMap, likely};

/// A visitor, and what it says of itself.
pub(crate) struct Claim {
    visitor: u64,
    path: &'static str,
    /// Absent for a struct variant, for which serde passes none.
    pub(crate) type_name: Option<&'static str>,
    pub(crate) names: &'static [&'static str],
}

impl Claim {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of<V>(type_name: Option<&'static str>, names: &'static [&'static str]) -> Self {
        Self {
            visitor: TypeMap::hash_of::<V>(),
            path: std::any::type_name::<V>(),
            type_name,
            names,
        }
    }
}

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

    /// Whether the visitor with this hash has lately been found trustworthy.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remembers(&self, visitor: u64) -> bool {
        likely(self.latest.load(Relaxed) == visitor) || self.previous.load(Relaxed) == visitor
    }

    #[inline]
    pub(crate) fn holds_for(&self, claim: &Claim) -> bool {
        self.latest.load(Relaxed) == claim.visitor || (self.listing.is_some() && self.judge(claim))
    }

    #[inline(never)]
    fn judge(&self, &Claim { visitor, path, type_name, names }: &Claim) -> bool {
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
