//! One `#[serde(with)]` adapter that passes times, decimals and UUIDs as numbers.
//!
//! It lets a `SystemTime` be before 1970. The other types need no attribute, and are somewhat
//! faster with it. The schema is the same with it and without, and so is what other formats see.
//!
//! ```
//! use std::time::{Duration, SystemTime};
//! use avro_serde::{AvroSchema, Schema};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(AvroSchema, Serialize, Deserialize)]
//! struct Launch {
//!     #[serde(with = "avro_serde::direct")]
//!     at: SystemTime,
//! }
//!
//! let launch = Launch { at: SystemTime::UNIX_EPOCH - Duration::from_micros(1) };
//! assert_eq!(avro_serde::to_vec(&launch, Schema::of::<Launch>()?)?, [1]);
//! # Ok::<(), avro_serde::Error>(())
//! ```

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::native::Noted;
use crate::sideband::{self, DIRECT, Note, PACKED, UUID};
use crate::wire::foreign_types;

/// A type that this adapter serves: `SystemTime`, the types of the `chrono`, `jiff`, `time`,
/// `uuid`, `rust_decimal` and `bigdecimal` features, and an `Option` or `Vec` of any of them.
pub trait Direct: Sized {
    #[doc(hidden)]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    #[doc(hidden)]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// The serializing half of the adapter.
#[inline]
pub fn serialize<T: Direct, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.write(serializer)
}

/// The deserializing half of the adapter.
#[inline]
pub fn deserialize<'de, T: Direct, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(deserializer)
}

/// Applies the adapter to what a container holds.
struct Through<T>(T);

impl<T: Direct> Serialize for Through<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

impl<'de, T: Direct> Deserialize<'de> for Through<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self)
    }
}

impl<T: Direct> Direct for Option<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Through).serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<Through<T>>::deserialize(deserializer)?.map(|value| value.0))
    }
}

impl<T: Direct> Direct for Vec<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(Through))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<Through<T>>::deserialize(deserializer)?.into_iter().map(|value| value.0).collect())
    }
}

/// Implements [`Direct`] for a type that is [`Noted`].
macro_rules! noted {
    ($(#[$gate:meta])? $type:ty) => {
        $(#[$gate])?
        impl Direct for $type {
            #[inline]
            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                write_noted(self, serializer)
            }

            #[inline]
            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                read_noted(deserializer)
            }
        }
    };
}

noted!(std::time::SystemTime);
foreign_types!(noted);

#[inline]
fn write_noted<T: Noted, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let Some(note) = value.to_note() else { return value.serialize(serializer) };
    let packed = if crate::ser::is_serializer::<S>() { note.pack() } else { Err(note) };
    match packed {
        Ok(packed) => serializer.serialize_newtype_struct(PACKED, &packed),
        Err(Note::Uuid(bytes)) if crate::ser::is_serializer::<S>() => {
            serializer.serialize_newtype_struct(UUID, &i128::from_be_bytes(bytes))
        }
        Err(note) => sideband::send(note, || serializer.serialize_newtype_struct(DIRECT, value)),
    }
}

#[inline]
fn read_noted<'de, T: Noted, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_newtype_struct(T::REQUEST, NoteVisitor(PhantomData))
}

struct NoteVisitor<T>(PhantomData<T>);

impl<T: Noted> NoteVisitor<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn convert<E: de::Error>(self, note: Option<&Note>) -> Result<T, E> {
        match note.and_then(T::from_note) {
            Some(Ok(value)) => Ok(value),
            Some(Err(error)) => {
                Err(E::invalid_value(de::Unexpected::Other(error.message()), &self))
            }
            None => Err(E::invalid_type(de::Unexpected::Other("another logical type"), &self)),
        }
    }
}

impl<'de, T: Noted> Visitor<'de> for NoteVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }

    #[inline]
    fn visit_i128<E: de::Error>(self, packed: i128) -> Result<T, E> {
        self.convert(Some(&Note::unpack(packed)))
    }

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        self.convert(sideband::take().as_ref())
    }

    #[inline]
    fn visit_u128<E: de::Error>(self, uuid: u128) -> Result<T, E> {
        self.convert(Some(&ManuallyDrop::new(Note::Uuid(uuid.to_be_bytes()))))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }
}
