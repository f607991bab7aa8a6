//! Recognises a few concrete types behind a generic parameter, so that arrays of numbers move in
//! bulk and not through serde one item at a time.

use std::any::TypeId;
use std::mem::{ManuallyDrop, transmute_copy};

/// A type with no lifetime in it, so that `typeid`, which ignores lifetimes, identifies it exactly.
///
/// # Safety
///
/// The type must have no lifetime parameter, at any depth.
pub(crate) unsafe trait Lifeless: 'static {}

// SAFETY: numbers have no lifetimes.
unsafe impl Lifeless for u8 {}
// SAFETY: as above.
unsafe impl Lifeless for f32 {}
// SAFETY: as above.
unsafe impl Lifeless for f64 {}
// SAFETY: as above.
unsafe impl Lifeless for i32 {}
// SAFETY: as above.
unsafe impl Lifeless for i64 {}
// SAFETY: a vector adds no lifetime to those of its items.
unsafe impl<T: Lifeless> Lifeless for Vec<T> {}

/// `value` as a `T`, if that is its type.
#[inline]
pub(crate) fn cast_from<Known: Lifeless, T>(value: Known) -> Option<T> {
    // SAFETY: the two types are the same, and the original is never dropped.
    (typeid::of::<T>() == TypeId::of::<Known>())
        .then(|| unsafe { transmute_copy(&*ManuallyDrop::new(value)) })
}

/// What `value` refers to, if `T` is a reference to a `Known`.
#[inline]
pub(crate) fn cast_ref<T, Known: Lifeless>(value: &T) -> Option<&Known> {
    // SAFETY: `T` is `&'a Known` for some `'a` that outlives the borrow of `value`.
    (typeid::of::<T>() == TypeId::of::<&Known>()).then(|| unsafe { transmute_copy(value) })
}
