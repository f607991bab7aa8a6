//! The `Value` that a datum must be read as.

use avro_serde::Value;
use avro_serde::schema::{Type, TypeKind};
use avro_serde::value::{Branch, Record};

use crate::generate::Datum;

pub fn to_value(datum: &Datum, ty: Type<'_>) -> Value {
    let item = |datum| to_value(datum, ty.items().unwrap());
    match (datum, ty.kind(), ty.logical_type()) {
        (Datum::Null, ..) => Value::Null,
        (&Datum::Boolean(flag), ..) => Value::Boolean(flag),
        (&Datum::Number(index), TypeKind::Enum, _) => {
            Value::Enum(ty.symbols().nth(index as usize).unwrap().into())
        }
        (&Datum::Number(ticks), _, Some(logical)) => Value::Temporal(logical, ticks),
        (&Datum::Number(number), TypeKind::Int, _) => Value::Int(number.try_into().unwrap()),
        (&Datum::Number(number), ..) => Value::Long(number),
        (&Datum::Float(bits), ..) => Value::Float(f32::from_bits(bits)),
        (&Datum::Double(bits), ..) => Value::Double(f64::from_bits(bits)),
        (Datum::Prefixed(text), TypeKind::String, _) => str::from_utf8(text).unwrap().into(),
        (Datum::Prefixed(bytes) | Datum::Fixed(bytes), _, Some(logical)) => {
            Value::Annotated(logical, bytes.clone())
        }
        (Datum::Prefixed(bytes), ..) => Value::Bytes(bytes.clone()),
        (Datum::Fixed(bytes), ..) => Value::Fixed(bytes.clone()),
        (Datum::Array(items), ..) => Value::Array(items.iter().map(item).collect()),
        (Datum::Map(entries), ..) => {
            entries.iter().map(|(key, value)| (key, item(value))).collect()
        }
        (Datum::Record(values), ..) => {
            let fields = ty.fields().zip(values).map(|(f, v)| (f.name(), to_value(v, f.ty())));
            Value::Record(Record::new(ty.label(), fields))
        }
        (&Datum::Branch(index, ref content), ..) => {
            let branch = ty.branches().nth(index).unwrap();
            let value = to_value(content, branch);
            if branch.kind() == TypeKind::Null || !super::resolve::has_rivals(ty) {
                return value;
            }
            Value::Union(Box::new(Branch { label: branch.label().into(), index, value }))
        }
    }
}
