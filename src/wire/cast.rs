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
// SAFETY: as above.
unsafe impl Lifeless for i128 {}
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

/// Whether `T` is one of the byte arrays that serde knows, given its size.
#[inline]
fn is_byte_array<T: ?Sized>(size: usize) -> bool {
    macro_rules! ids {
        ($($length:literal)*) => { [$(TypeId::of::<[u8; $length]> as fn() -> TypeId),*] };
    }
    const IDS: [fn() -> TypeId; 33] = ids!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    IDS.get(size).is_some_and(|id| id() == typeid::of::<T>())
}

/// `bytes` as a `T`, if that is an array of so many bytes.
#[inline]
pub(crate) fn cast_from_bytes<T>(bytes: &[u8]) -> Option<T> {
    // SAFETY: `T` is `[u8; N]`, which any `N` bytes are, and `bytes` has that many.
    (is_byte_array::<T>(size_of::<T>()) && bytes.len() == size_of::<T>())
        .then(|| unsafe { bytes.as_ptr().cast::<T>().read() })
}

/// The bytes of `value`, if it is an array of bytes.
#[inline]
pub(crate) fn cast_to_bytes<T: ?Sized>(value: &T) -> Option<&[u8]> {
    let size = size_of_val(value);
    // SAFETY: `T` is `[u8; size]`.
    is_byte_array::<T>(size)
        .then(|| unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size) })
}
