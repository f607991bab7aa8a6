//! Recognises a few concrete types behind a generic parameter, so that arrays of numbers move in
//! bulk and not through serde one item at a time.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, transmute_copy};

use serde::de::DeserializeSeed;

/// A type with no lifetime in it, so that `typeid`, which ignores lifetimes, identifies it exactly.
///
/// # Safety
///
/// The type must have no lifetime parameter, at any depth.
pub(crate) unsafe trait LifetimeFree: 'static {}

macro_rules! lifetime_free {
    ($($type:ty),*) => {$(
        // SAFETY: the type is named in full, with no lifetime.
        unsafe impl LifetimeFree for $type {}
    )*};
}

lifetime_free!(bool, i8, i16, i32, i64, i128, u8, u16, u32, u64, f32, f64, String);
lifetime_free!(serde_json::Value, serde_json::Number);
// SAFETY: a vector adds no lifetime to those of its items.
unsafe impl<T: LifetimeFree> LifetimeFree for Vec<T> {}
// SAFETY: a pointer adds no lifetime to those of its content.
unsafe impl<T: LifetimeFree> LifetimeFree for Box<T> {}
// SAFETY: a pointer adds no lifetime to those of its content.
unsafe impl<T: LifetimeFree> LifetimeFree for std::rc::Rc<T> {}
// SAFETY: a pointer adds no lifetime to those of its content.
unsafe impl<T: LifetimeFree> LifetimeFree for std::sync::Arc<T> {}

/// A type whose only lifetime, if it has one, is `'a`.
///
/// # Safety
///
/// The type must be covariant in `'a`, and implement `Deserialize<'de>` only where `'de: 'a`.
pub(crate) unsafe trait Covariant<'a> {}

// SAFETY: it has no lifetime.
unsafe impl<T: LifetimeFree> Covariant<'_> for T {}
// SAFETY: a reference is covariant, and serde's one impl for it has that bound.
unsafe impl<'a> Covariant<'a> for &'a str {}
// SAFETY: an option is covariant, and serde's one impl for it asks the same of its content.
unsafe impl<'a, T: Covariant<'a>> Covariant<'a> for Option<T> {}

/// Whether `S` is the seed with which serde asks for a plain `Known`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_seed_of<S, Known>() -> bool {
    typeid::of::<S>() == typeid::of::<PhantomData<Known>>()
}

/// A copy of `seed`, if it is the `PhantomData` with which serde asks for a type's own impl.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn copy_stateless_seed<'de, S: DeserializeSeed<'de>>(seed: &S) -> Option<S> {
    // SAFETY: `S` is a `PhantomData`, which is `Copy`.
    is_seed_of::<S, S::Value>().then(|| unsafe { std::ptr::read(seed) })
}

/// `value` as what the seed `S` gives, if that is its type.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn cast_seeded<'de, S: DeserializeSeed<'de>, Known: Covariant<'de>>(
    value: Known,
) -> Option<S::Value> {
    // SAFETY: `S` is `PhantomData<T>`, whose value is a `T: Deserialize<'de>`. That is `Known` but
    // for a lifetime, which `'de` outlives. The original is never dropped.
    is_seed_of::<S, Known>().then(|| unsafe { transmute_copy(&*ManuallyDrop::new(value)) })
}

/// `value` as a `T`, if that is its type.
#[inline]
pub(crate) fn cast_from<Known: LifetimeFree, T>(value: Known) -> Option<T> {
    // SAFETY: the two types are the same, and the original is never dropped.
    (typeid::of::<T>() == TypeId::of::<Known>())
        .then(|| unsafe { transmute_copy(&*ManuallyDrop::new(value)) })
}

/// What `value` refers to, if `T` is a reference to a `Known`.
#[inline]
pub(crate) fn cast_ref<T, Known: LifetimeFree>(value: &T) -> Option<&Known> {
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

/// `value`, if it is a `str`.
#[inline]
pub(crate) fn cast_to_str<T: ?Sized>(value: &T) -> Option<&str> {
    // SAFETY: `T` is `str`, so `&T` is `&str`.
    (typeid::of::<T>() == TypeId::of::<str>()).then(|| unsafe { transmute_copy(&value) })
}

/// A reference to a value of any type, so that the code that looks for a known one is not generic.
#[derive(Clone, Copy)]
pub(crate) struct AnyRef<'v> {
    /// Invariant: `value` is a `&'v T`, and this is the id of `T`, lifetimes aside.
    id: TypeId,
    value: *const (),
    borrow: PhantomData<&'v ()>,
}

impl<'v> AnyRef<'v> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new<T: ?Sized>(value: &'v T) -> Self {
        Self { id: typeid::of::<T>(), value: std::ptr::from_ref(value).cast(), borrow: PhantomData }
    }

    /// The value, if it is a `Known`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn get<Known: Covariant<'v>>(self) -> Option<&'v Known> {
        if self.id != typeid::of::<Known>() {
            return None;
        }
        // SAFETY: it is a `Known` but for a lifetime, which outlives `'v` and can be shortened to it.
        Some(unsafe { &*self.value.cast() })
    }

    /// The value, if it is a `Known` or a reference to one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn get_through_reference<Known: LifetimeFree>(self) -> Option<&'v Known> {
        if self.id != TypeId::of::<&Known>() {
            return self.get();
        }
        // SAFETY: as in `get`.
        Some(unsafe { *self.value.cast::<&Known>() })
    }
}
