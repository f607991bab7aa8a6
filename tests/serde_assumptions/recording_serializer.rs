//! A serializer whose result is a text that shows the calls that it got.

use std::any::type_name;

use serde::de::value::Error;
use serde::ser::{Error as _, Impossible, Serialize, SerializeStruct, SerializeTuple, Serializer};

pub fn calls<T: Serialize + ?Sized>(value: &T) -> String {
    value.serialize(Recorder).unwrap()
}

struct Recorder;

type Unused = Impossible<String, Error>;

macro_rules! scalars {
    ($($method:ident($type:ty),)*) => {$(
        fn $method(self, value: $type) -> Result<String, Error> {
            Ok(format!("{} {value:?}", stringify!($method).trim_start_matches("serialize_")))
        }
    )*};
}

macro_rules! refused {
    ($($method:ident $(<$generic:ident>)? ($($argument:ty),*) -> $output:ty,)*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error::custom(stringify!($method)))
        }
    )*};
}

impl Serializer for Recorder {
    type Ok = String;
    type Error = Error;
    type SerializeSeq = Unused;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Unused;
    type SerializeTupleVariant = Unused;
    type SerializeMap = Unused;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Unused;

    scalars! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_f32(f32), serialize_f64(f64),
    }

    refused! {
        serialize_unit() -> String,
        serialize_unit_struct(&str) -> String,
        serialize_unit_variant(&str, u32, &str) -> String,
        serialize_newtype_struct<T>(&str, &T) -> String,
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> String,
        serialize_seq(Option<usize>) -> Unused,
        serialize_tuple_struct(&str, usize) -> Unused,
        serialize_tuple_variant(&str, u32, &str, usize) -> Unused,
        serialize_map(Option<usize>) -> Unused,
        serialize_struct_variant(&str, u32, &str, usize) -> Unused,
    }

    fn serialize_none(self) -> Result<String, Error> {
        Ok("none".to_owned())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<String, Error> {
        Ok(format!("some {}", calls(value)))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<String, Error> {
        let items = items.into_iter();
        let head = format!("{:?} of {}", items.size_hint(), type_name::<I::Item>());
        Ok(items.fold(head, |text, item| format!("{text}, {}", calls(&item))))
    }

    fn serialize_tuple(self, length: usize) -> Result<Parts, Error> {
        Ok(Parts(vec![format!("tuple {length}")]))
    }

    fn serialize_struct(self, name: &str, length: usize) -> Result<Parts, Error> {
        Ok(Parts(vec![format!("struct {name} {length}")]))
    }
}

struct Parts(Vec<String>);

impl SerializeTuple for Parts {
    type Ok = String;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.0.push(calls(value));
        Ok(())
    }

    fn end(self) -> Result<String, Error> {
        Ok(self.0.join(", "))
    }
}

impl SerializeStruct for Parts {
    type Ok = String;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &str,
        value: &T,
    ) -> Result<(), Error> {
        self.0.push(format!("{key}: {} = {}", type_name::<T>(), calls(value)));
        Ok(())
    }

    fn skip_field(&mut self, key: &str) -> Result<(), Error> {
        self.0.push(format!("skip {key}"));
        Ok(())
    }

    fn end(self) -> Result<String, Error> {
        Ok(self.0.join(", "))
    }
}
