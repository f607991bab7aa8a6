//! How a [`Value`] goes through serde: whole with our own formats, and as plain data with others.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use super::{Branch, Record, Value};
use crate::resolve::{RecordLayout, RecordNames};
use crate::schema::LogicalType;
use crate::side_channel::{self, Note, WITH_NOTE};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let note = match self {
            Self::Enum(symbol) => Note::Symbol(symbol.clone()),
            Self::Fixed(bytes) => Note::Fixed(bytes.clone()),
            Self::Temporal(logical, ticks) => Note::Ticks(*logical, *ticks),
            Self::Annotated(logical, bytes) => Note::Annotated(*logical, bytes.clone()),
            Self::Record(record) => {
                Note::Branch { label: record.names.full_name.clone(), index: None }
            }
            Self::Union(branch) => {
                Note::Branch { label: branch.label.clone(), index: Some(branch.index) }
            }
            _ => return Plain(self).serialize(serializer),
        };
        side_channel::send(note, || serializer.serialize_newtype_struct(WITH_NOTE, &Plain(self)))
    }
}

/// A value without its note.
struct Plain<'a>(&'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items),
            Value::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
            Value::Record(record) => serializer.collect_map(record.iter()),
            Value::Union(branch) => branch.value.serialize(serializer),
            scalar => serialize_scalar(scalar, serializer),
        }
    }
}

/// Apart from the rest, to keep the recursive frames small.
fn serialize_scalar<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    match *value {
        Value::Boolean(flag) => serializer.serialize_bool(flag),
        Value::Int(number) => serializer.serialize_i32(number),
        Value::Long(number) => serializer.serialize_i64(number),
        Value::Float(number) => serializer.serialize_f32(number),
        Value::Double(number) => serializer.serialize_f64(number),
        Value::String(ref text) => serializer.serialize_str(text),
        Value::Enum(ref symbol) => serializer.serialize_str(symbol),
        _ => match (value.logical_text(), value.as_i64(), value.as_bytes()) {
            (Some(text), ..) => serializer.serialize_str(&text),
            (_, Some(ticks), _) => serializer.serialize_i64(ticks),
            (_, _, Some(bytes)) => serializer.serialize_bytes(bytes),
            _ => serializer.serialize_unit(),
        },
    }
}

impl<'de> Deserialize<'de> for Value {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Self::Null;
        side_channel::with_empty_slots(|| Fill(&mut value).deserialize(deserializer))?;
        Ok(value)
    }
}

/// Builds a value where it is to stay. Returning each one would copy it several times.
struct Fill<'a>(&'a mut Value);

impl Fill<'_> {
    #[inline]
    fn with<E>(self, value: Value) -> Result<(), E> {
        // The place holds `Null`, which needs no drop glue.
        std::mem::forget(std::mem::replace(self.0, value));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = ();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_newtype_struct(WITH_NOTE, self)
    }
}

/// Fills the next place of a vector, once there turns out to be a value for it.
struct Next<'a>(&'a mut Vec<Value>, usize);

impl<'de> DeserializeSeed<'de> for Next<'_> {
    type Value = ();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Self(values, index) = self;
        if index == values.len() {
            lengthen(values);
        }
        Fill(&mut values[index]).deserialize(deserializer)
    }
}

#[cold]
fn lengthen(values: &mut Vec<Value>) {
    values.resize_with(2 * values.len() + 1, Value::default);
}

/// Size hints come from the input, so they reserve only so much.
const MOST_RESERVED: usize = 4096;

macro_rules! visit_as {
    ($($method:ident($type:ty) => $variant:ident),*) => {$(
        #[inline]
        fn $method<E>(self, value: $type) -> Result<(), E> {
            self.with(Value::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an Avro value")
    }

    visit_as! {
        visit_bool(bool) => Boolean, visit_i32(i32) => Int, visit_i64(i64) => Long,
        visit_f32(f32) => Float, visit_f64(f64) => Double,
        visit_str(&str) => String, visit_string(String) => String,
        visit_bytes(&[u8]) => Bytes, visit_byte_buf(Vec<u8>) => Bytes
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        let too_large = |_| E::invalid_value(de::Unexpected::Unsigned(number), &"a long");
        self.with(Value::Long(number.try_into().map_err(too_large)?))
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    #[inline]
    fn visit_unit<E>(self) -> Result<(), E> {
        match side_channel::take() {
            Some(Note::Symbol(symbol)) => self.with(Value::Enum(symbol)),
            Some(Note::Fixed(bytes)) => self.with(Value::Fixed(bytes)),
            Some(Note::Ticks(logical, ticks)) => self.with(Value::Temporal(logical, ticks)),
            Some(Note::Annotated(logical, bytes)) => self.with(Value::Annotated(logical, bytes)),
            _ => Ok(()),
        }
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Some(Note::Branch { label, index: Some(index) }) = side_channel::take() else {
            return deserializer.deserialize_any(self);
        };
        let mut branch = Box::new(Branch { label, index, value: Value::Null });
        Fill(&mut branch.value).deserialize(deserializer)?;
        self.with(Value::Union(branch))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let note: Option<RecordLayout> = side_channel::take();
        // Making the places first spares each value a copy, which would stall the processor.
        let expected = items.size_hint().unwrap_or(0).min(MOST_RESERVED);
        let (mut values, mut count): (Vec<_>, _) =
            ((0..expected).map(|_| Value::Null).collect(), 0);
        while items.next_element_seed(Next(&mut values, count))?.is_some() {
            count += 1;
        }
        values.truncate(count);
        match note {
            Some((names, order)) if names.is_decimal => self.with(decimal(names, values, order)),
            Some((names, None)) => self.with(Value::Record(Record { names, values })),
            Some((names, Some(order))) => {
                self.with(Value::Record(Record { names, values: arranged(values, &order) }))
            }
            None => self.with(Value::Array(values)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut entries = Vec::with_capacity(map.size_hint().unwrap_or(0).min(MOST_RESERVED));
        while let Some(key) = map.next_key()? {
            let mut value = Value::Null;
            map.next_value_seed(Fill(&mut value))?;
            entries.push((key, value));
        }
        // With its `arbitrary_precision` feature, serde_json passes a number as a map of this key.
        if let [(key, Value::String(number))] = &entries[..]
            && key == "$serde_json::private::Number"
            && std::any::type_name::<A>().starts_with("serde_json::")
        {
            return match (number.parse(), number.parse()) {
                (Ok(signed), _) => self.visit_i64(signed),
                (_, Ok(unsigned)) => self.visit_u64(unsigned),
                _ => self.visit_f64(number.parse().map_err(de::Error::custom)?),
            };
        }
        self.with(Value::Map(entries))
    }
}

/// `values`, each moved to its index in `order`.
fn arranged(values: Vec<Value>, order: &[usize]) -> Vec<Value> {
    let mut arranged = vec![Value::Null; order.len()];
    values.into_iter().zip(order).for_each(|(value, &index)| arranged[index] = value);
    arranged
}

/// The decimal that the fields of Debezium's `VariableScaleDecimal` stand for.
#[inline(never)]
fn decimal(names: Arc<RecordNames>, values: Vec<Value>, order: Option<Arc<Vec<usize>>>) -> Value {
    let mut values = match order {
        Some(order) => arranged(values, &order),
        None => values,
    };
    match values[..] {
        [Value::Int(scale), Value::Bytes(ref mut digits)] => {
            Value::Annotated(LogicalType::ConnectDecimal { scale }, std::mem::take(digits))
        }
        _ => Value::Record(Record { names, values }),
    }
}
