//! A deserializer that records what a type asks for. It gives the numbers 1, 2, 3 and so on.

use std::any::type_name;

use serde::de::value::{Error, U32Deserializer};
use serde::de::{Deserialize, DeserializeSeed, MapAccess, SeqAccess, Visitor};

#[derive(Default)]
pub struct Recorder {
    /// Each `deserialize_` method, with its arguments.
    pub calls: Vec<String>,
    /// The path of each visitor's type, and of its `Value`.
    pub visitors: Vec<(&'static str, &'static str)>,
    /// The path of each seed's type.
    pub seeds: Vec<&'static str>,
    /// The fields or variants to give by position. With none left, a struct gets a sequence.
    positions: Vec<u32>,
    count: u8,
}

impl Recorder {
    pub fn with_positions(positions: &[u32]) -> Self {
        Self { positions: positions.iter().rev().copied().collect(), ..Self::default() }
    }

    /// The value of `T`, and what it asked for.
    pub fn read<T: Deserialize<'static>>(positions: &[u32]) -> (T, Self) {
        let mut recorder = Self::with_positions(positions);
        (T::deserialize(&mut recorder).unwrap(), recorder)
    }

    fn note<V: Visitor<'static>>(&mut self, call: &str) {
        self.calls.push(call.trim_start_matches("deserialize_").to_owned());
        self.visitors.push((type_name::<V>(), type_name::<V::Value>()));
    }

    fn number(&mut self) -> u8 {
        self.count += 1;
        self.count
    }

    fn position(&mut self) -> Option<U32Deserializer<Error>> {
        self.positions.pop().map(U32Deserializer::new)
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident($make:expr),)*) => {$(
        fn $method<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note::<V>(stringify!($method));
            visitor.$visit($make(self.number()))
        }
    )*};
}

impl serde::Deserializer<'static> for &mut Recorder {
    type Error = Error;

    // Narrow integers get the wider calls, as they do from `specialize::read::type_check`.
    scalars! {
        deserialize_bool => visit_bool(|_| true),
        deserialize_i8 => visit_i32(i32::from), deserialize_u8 => visit_i32(i32::from),
        deserialize_i16 => visit_i32(i32::from), deserialize_u16 => visit_i32(i32::from),
        deserialize_i32 => visit_i32(i32::from), deserialize_u32 => visit_i64(i64::from),
        deserialize_i64 => visit_i64(i64::from), deserialize_u64 => visit_i64(i64::from),
        deserialize_f32 => visit_f32(f32::from), deserialize_f64 => visit_f64(f64::from),
        deserialize_str => visit_borrowed_str(|_| " Text "),
        deserialize_string => visit_borrowed_str(|_| " Text "),
        deserialize_any => visit_u8(u8::from), deserialize_ignored_any => visit_u8(u8::from),
        deserialize_char => visit_u8(u8::from), deserialize_identifier => visit_u8(u8::from),
        deserialize_bytes => visit_u8(u8::from), deserialize_byte_buf => visit_u8(u8::from),
        deserialize_unit => visit_u8(u8::from), deserialize_map => visit_u8(u8::from),
    }

    fn deserialize_option<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note::<V>("option");
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note::<V>("seq");
        visitor.visit_seq(Items(self, 2))
    }

    fn deserialize_tuple<V: Visitor<'static>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note::<V>(&format!("tuple {length}"));
        visitor.visit_seq(Items(self, usize::MAX))
    }

    fn deserialize_struct<V: Visitor<'static>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note::<V>(&format!("struct {name} {}", fields.join(",")));
        if self.positions.is_empty() {
            visitor.visit_seq(Items(self, usize::MAX))
        } else {
            visitor.visit_map(self)
        }
    }

    fn deserialize_enum<V: Visitor<'static>>(
        self,
        name: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note::<V>(&format!("enum {name} {}", variants.join(",")));
        visitor.visit_enum(self.position().unwrap())
    }

    fn deserialize_unit_struct<V: Visitor<'static>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'static>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note::<V>("newtype_struct");
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'static>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note::<V>(&format!("tuple_struct {length}"));
        visitor.visit_seq(Items(self, usize::MAX))
    }
}

/// A sequence, and how many items it has left.
struct Items<'a>(&'a mut Recorder, usize);

impl SeqAccess<'static> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'static>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.0.seeds.push(type_name::<S>());
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(&mut *self.0).map(Some)
    }
}

impl MapAccess<'static> for Recorder {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'static>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.position().map(|position| seed.deserialize(position)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'static>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.seeds.push(type_name::<S>());
        seed.deserialize(self)
    }
}
