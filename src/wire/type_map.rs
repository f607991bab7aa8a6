//! An append-only map from Rust types to values, read without a lock or a virtual call.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::OnceLock;

const SLOTS: usize = 16;

/// Holds one value of each type `V` for each key type `K`. Lifetimes in `K` are ignored.
pub(crate) struct TypeMap {
    slots: [Link; SLOTS],
}

type Erased = Box<dyn Any + Send + Sync + UnwindSafe + RefUnwindSafe>;
type Link = OnceLock<Box<Entry>>;

struct Entry {
    /// Invariant: the id of `(PhantomData<K>, V)`, where `V` is the type of `value`.
    key: TypeId,
    value: Erased,
    next: Link,
}

impl TypeMap {
    pub(crate) const fn new() -> Self {
        Self { slots: [const { OnceLock::new() }; SLOTS] }
    }

    /// A number for the type `K` that the optimiser works out at compile time. Never zero.
    #[inline]
    pub(crate) fn hash_of<K: ?Sized>() -> u64 {
        let mut hasher = Fold(0);
        typeid::of::<K>().hash(&mut hasher);
        hasher.finish().max(1)
    }

    /// The value for `K`, from `make` if there is none yet. Racing threads may each call `make`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn get_or_insert<K: ?Sized, V>(&self, make: impl Fn() -> V) -> &V
    where
        V: Any + Send + Sync + UnwindSafe + RefUnwindSafe,
    {
        let key = typeid::of::<(PhantomData<K>, V)>();
        let mut link = &self.slots[Self::hash_of::<(PhantomData<K>, V)>() as usize % SLOTS];
        let entry = loop {
            match link.get() {
                Some(entry) if entry.key == key => break &**entry,
                Some(entry) => link = &entry.next,
                None => break insert(link, key, &|| Box::new(make())),
            }
        };
        // SAFETY: the key says that the value is a `V`, which is `'static` and so named exactly.
        unsafe { &*(&raw const *entry.value).cast::<V>() }
    }
}

#[cold]
#[inline(never)]
fn insert<'m>(mut link: &'m Link, key: TypeId, make: &dyn Fn() -> Erased) -> &'m Entry {
    // No lock is held around `make`, which may panic or use this map itself.
    let mut fresh = Box::new(Entry { key, value: make(), next: OnceLock::new() });
    loop {
        let rejected = link.set(fresh).err();
        let entry = link.wait();
        match rejected {
            Some(unused) if entry.key != key => (fresh, link) = (unused, &entry.next),
            _ => return entry,
        }
    }
}

/// A `TypeId` is a good hash already.
struct Fold(u64);

impl Hasher for Fold {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = self.0.rotate_left(8) ^ u64::from(byte);
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 ^= word;
    }
}
