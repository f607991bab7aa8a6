//! Carries what serde's data model has no word for, between our own types and our own
//! `Serializer` and `Deserializer`.
//!
//! One side leaves a [`Note`] in a thread-local slot and makes a single serde call, under a newtype
//! name that no user writes. The other side takes the note first thing. Any other format sees a
//! plain newtype and leaves the note alone.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use crate::logical::{Decimal, Moment};
use crate::schema::{LogicalType, TimeUnit};

/// The newtype name under which a value travels with all that Avro knows of it.
pub(crate) const LOSSLESS: &str = "$avro_serde::Lossless";
/// The newtype name under which a time or a decimal travels as a number.
pub(crate) const DIRECT: &str = "$avro_serde::Direct";
/// The newtype name under which our own serializer is passed a [packed](Note::pack) note.
pub(crate) const PACKED: &str = "$avro_serde::Packed";
/// The newtype name under which a UUID travels as a 128-bit number.
pub(crate) const UUID: &str = "$avro_serde::Uuid";
/// The newtype name under which a datum is shown as its schema has it, without Rust shapes.
pub(crate) const UNSHAPED: &str = "$avro_serde::Unshaped";

pub(crate) enum Note {
    /// The value that follows belongs to this branch of a union.
    Branch {
        label: Arc<str>,
        index: Option<usize>,
    },
    Symbol(Arc<str>),
    Fixed(Vec<u8>),
    /// A date, time or timestamp, in the unit of its type.
    Ticks(LogicalType, i64),
    /// The content of a decimal, a UUID or a duration.
    Annotated(LogicalType, Vec<u8>),
    /// A date, time or timestamp at full precision. The unit of its type means nothing.
    Moment(LogicalType, Moment),
    Decimal(Decimal),
    Uuid([u8; 16]),
}

/// What the low byte of a packed moment stands for. Any other value marks a decimal.
const PACKED_KINDS: [LogicalType; 4] = [
    LogicalType::Timestamp(TimeUnit::Nanos),
    LogicalType::LocalTimestamp(TimeUnit::Nanos),
    LogicalType::Date,
    LogicalType::Time(TimeUnit::Micros),
];

impl Note {
    /// A moment or a decimal of ordinary size as one number, which travels in registers. The slot
    /// would cost more than converting the value does.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pack(self) -> Result<i128, Self> {
        // What can be packed owns no memory, and its drop glue would be a call.
        let note = ManuallyDrop::new(self);
        note.packed().ok_or_else(|| ManuallyDrop::into_inner(note))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn packed(&self) -> Option<i128> {
        match self {
            Self::Moment(logical, moment) => {
                let kind = PACKED_KINDS.iter().position(|kind| kind.is_related_to(*logical))?;
                Some(
                    i128::from(moment.seconds) << 64 | i128::from(moment.nanos) << 8 | kind as i128,
                )
            }
            Self::Decimal(decimal) => {
                let unscaled = decimal.small().filter(|small| small << 16 >> 16 == *small)?;
                Some(unscaled << 16 | i128::from(u8::try_from(decimal.scale()).ok()?) << 8 | 0xff)
            }
            _ => None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn unpack(packed: i128) -> ManuallyDrop<Self> {
        ManuallyDrop::new(match PACKED_KINDS.get(usize::from(packed as u8)) {
            Some(&kind) => Self::Moment(
                kind,
                Moment { seconds: (packed >> 64) as i64, nanos: (packed >> 8) as u32 },
            ),
            None => Self::Decimal(Decimal::new(packed >> 16, ((packed >> 8) as u8).into())),
        })
    }
}

/// The names of a record and its fields, shared by all of its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RecordNames {
    pub(crate) full_name: Arc<str>,
    pub(crate) fields: Vec<Arc<str>>,
}

/// Says that the sequence that follows is a record. If its values come in another order than its
/// fields, this has the index of each. Two thin pointers travel in registers.
pub(crate) type RecordNote = (Arc<RecordNames>, Option<Arc<Vec<usize>>>);

/// A slot is emptied before [`send`] returns. So it needs no destructor, for which each use of it
/// would have to check.
type Slot<T> = RefCell<ManuallyDrop<Option<T>>>;

/// What has a slot of its own. Records are too common to share the large one.
pub(crate) trait Sent: Sized {
    fn with_slot<R>(act: impl FnOnce(&mut Option<Self>) -> R) -> R;
}

macro_rules! slots {
    ($($type:ty),*) => {$(
        impl Sent for $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn with_slot<R>(act: impl FnOnce(&mut Option<Self>) -> R) -> R {
                thread_local! {
                    static SLOT: Slot<$type> = const { RefCell::new(ManuallyDrop::new(None)) };
                }
                // Unlike `with`, this is inlined.
                SLOT.try_with(|slot| act(&mut slot.borrow_mut())).expect("the slot has no destructor")
            }
        }
    )*};
}

slots!(Note, RecordNote);

/// Runs `call` with `note` in its slot.
#[inline]
pub(crate) fn send<N: Sent, T>(note: N, call: impl FnOnce() -> T) -> T {
    /// Clears a note that nobody took, also when `call` panics.
    struct Clear<N: Sent>(PhantomData<N>);
    impl<N: Sent> Drop for Clear<N> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn drop(&mut self) {
            if N::with_slot(|slot| slot.is_some()) {
                discard::<N>();
            }
        }
    }
    N::with_slot(|slot| *slot = Some(note));
    let _clear = Clear::<N>(PhantomData);
    call()
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn take<N: Sent>() -> Option<N> {
    N::with_slot(Option::take)
}

#[cold]
fn discard<N: Sent>() {
    take::<N>();
}
