//! The serializer of map keys, which Avro stores as text.

use std::fmt::Display;

use serde::ser::{self, Impossible, Serialize};

use crate::error::{Error, Result, error};

/// Hands the text of a key to a function.
pub(super) struct KeyText<F>(pub(super) F);

fn not_text<T>() -> Result<T> {
    Err(error!(Mismatch, "the key of an Avro map must be a string, an integer or a unit variant"))
}

macro_rules! as_text {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, key: $type) -> Result<T> {
            self.collect_str(&key)
        }
    )*};
}

macro_rules! refused {
    ($($method:ident($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$result> {
            not_text()
        }
    )*};
}

impl<T, F: FnOnce(&str) -> Result<T>> ser::Serializer for KeyText<F> {
    type Ok = T;
    type Error = Error;
    type SerializeSeq = Impossible<T, Error>;
    type SerializeTuple = Impossible<T, Error>;
    type SerializeTupleStruct = Impossible<T, Error>;
    type SerializeTupleVariant = Impossible<T, Error>;
    type SerializeMap = Impossible<T, Error>;
    type SerializeStruct = Impossible<T, Error>;
    type SerializeStructVariant = Impossible<T, Error>;

    #[inline]
    fn serialize_str(self, key: &str) -> Result<T> {
        (self.0)(key)
    }

    fn collect_str<K: Display + ?Sized>(self, key: &K) -> Result<T> {
        (self.0)(&key.to_string())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<T> {
        (self.0)(name)
    }

    fn serialize_newtype_struct<K: Serialize + ?Sized>(
        self,
        _: &'static str,
        key: &K,
    ) -> Result<T> {
        key.serialize(self)
    }

    fn serialize_some<K: Serialize + ?Sized>(self, _: &K) -> Result<T> {
        not_text()
    }

    fn serialize_newtype_variant<K: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &K,
    ) -> Result<T> {
        not_text()
    }

    as_text! {
        serialize_bool(bool), serialize_char(char),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128)
    }

    refused! {
        serialize_f32(f32) -> T;
        serialize_f64(f64) -> T;
        serialize_bytes(&[u8]) -> T;
        serialize_none() -> T;
        serialize_unit() -> T;
        serialize_unit_struct(&'static str) -> T;
        serialize_seq(Option<usize>) -> Impossible<T, Error>;
        serialize_tuple(usize) -> Impossible<T, Error>;
        serialize_tuple_struct(&'static str, usize) -> Impossible<T, Error>;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Impossible<T, Error>;
        serialize_map(Option<usize>) -> Impossible<T, Error>;
        serialize_struct(&'static str, usize) -> Impossible<T, Error>;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Impossible<T, Error>;
    }
}
