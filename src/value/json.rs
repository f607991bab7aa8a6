//! Conversions between a [`Value`] and a `serde_json::Value`.

use serde_json::Value as Json;

use super::Value;
use crate::error::{Error, Result, error};
use crate::logical::json_value;
use crate::schema::json::exact_double;

/// The [plain JSON](crate::json::Format::Plain) that `Display` prints.
///
/// ```
/// use avro_serde::Value;
/// use avro_serde::schema::LogicalType;
///
/// let days = Value::from_iter([Value::Temporal(LogicalType::Date, 1)]);
/// assert_eq!(serde_json::Value::from(&days), serde_json::json!(["1970-01-02"]));
/// ```
impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            Value::Map(map) => object(map.iter().map(|(key, value)| (&**key, value))),
            Value::Record(record) => object(record.iter()),
            Value::Union(branch) => Self::from(&branch.value),
            _ => scalar(value),
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self::String(text),
            _ => Self::from(&value),
        }
    }
}

fn object<'v>(members: impl Iterator<Item = (&'v str, &'v Value)>) -> Json {
    let mut object = serde_json::Map::new();
    for (key, value) in members {
        object.insert(key.to_owned(), value.into());
    }
    Json::Object(object)
}

fn scalar(value: &Value) -> Json {
    match *value {
        Value::Boolean(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::Long(number) => number.into(),
        Value::Float(number) => json_value::float(number),
        Value::Double(number) => json_value::double(number),
        Value::Bytes(ref bytes) | Value::Fixed(ref bytes) => json_value::bytes(bytes),
        Value::String(ref text) => text.as_str().into(),
        Value::Enum(ref symbol) => (**symbol).into(),
        Value::Temporal(logical, ticks) => json_value::temporal(ticks, logical),
        Value::Annotated(logical, ref bytes) => {
            json_value::logical_bytes(bytes, logical).unwrap_or_else(|_| json_value::bytes(bytes))
        }
        _ => Json::Null,
    }
}

/// An object becomes a map, and a number a `long` or a `double`. A number that neither holds is
/// refused. To get the records and logical types of a schema, use [`to_value`](crate::to_value).
///
/// ```
/// use avro_serde::Value;
/// use serde_json::json;
///
/// assert_eq!(Value::try_from(&json!({"n": 1}))?["n"], Value::Long(1));
/// assert!(Value::try_from(&json!(u64::MAX)).is_err());
/// # Ok::<(), avro_serde::Error>(())
/// ```
impl TryFrom<&Json> for Value {
    type Error = Error;

    fn try_from(json: &Json) -> Result<Self> {
        Ok(match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Boolean(*flag),
            Json::Number(number) => from_number(number)?,
            Json::String(text) => Self::String(text.clone()),
            Json::Array(list) => {
                let mut items = Vec::with_capacity(list.len());
                for item in list {
                    items.push(Self::try_from(item).map_err(|error| error.in_item(items.len()))?);
                }
                Self::Array(items)
            }
            Json::Object(members) => {
                let mut entries = Vec::with_capacity(members.len());
                for (key, value) in members {
                    let value = Self::try_from(value).map_err(|error| error.in_entry(key))?;
                    entries.push((key.clone(), value));
                }
                Self::Map(entries)
            }
        })
    }
}

impl TryFrom<Json> for Value {
    type Error = Error;

    fn try_from(json: Json) -> Result<Self> {
        Self::try_from(&json)
    }
}

fn from_number(number: &serde_json::Number) -> Result<Value> {
    // With serde_json's `arbitrary_precision`, a number may have more digits than its `as_f64`.
    let is_exact = |&double: &f64| {
        serde_json::Number::from_f64(double).as_ref() == Some(number)
            || exact_double(&number.to_string()).is_some()
    };
    let double = || number.as_f64().filter(|_| number.is_f64()).filter(is_exact);
    let value = number.as_i64().map(Value::Long).or_else(|| double().map(Value::Double));
    value.ok_or_else(|| {
        error!(InvalidValue, "{:.60} fits neither a long nor a double", number.to_string())
    })
}
