//! Where two datums differ.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use crate::de::Decoder;
use crate::error::{Result, printable};
use crate::value::Value;

/// One place at which two datums differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The place, such as `lines[2].price` or `tags["colour"]`. Empty at the root.
    pub path: String,
    /// The first datum's value, unless it lacks this item or key.
    pub left: Option<Value>,
    /// The second datum's value, unless it lacks this item or key.
    pub right: Option<Value>,
}

/// Lists where two datums differ, as `decoder` reads them. To compare on some paths only, give the
/// decoder a [projection](crate::Schema::project) as its reader.
///
/// Maps are compared by key, whatever their order. Floats are compared by their bits.
///
/// ```
/// use avro_serde::{Decoder, Schema};
///
/// let schema: Schema = r#"{"type": "record", "name": "Stock", "fields": [
///     {"name": "checked", "type": "long"}, {"name": "count", "type": "int"}
/// ]}"#.parse()?;
/// let decoder = Decoder::new(&schema, &schema.project(["count"])?)?;
/// let found = avro_serde::differences(&[2, 10], &[4, 8], &decoder)?;
/// assert_eq!(found.iter().map(ToString::to_string).collect::<Vec<_>>(), ["count: 5 and 4"]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn differences(left: &[u8], right: &[u8], decoder: &Decoder) -> Result<Vec<Difference>> {
    let mut search = Search { path: String::new(), found: Vec::new() };
    search.compare(Some(&decoder.decode(left)?), Some(&decoder.decode(right)?));
    Ok(search.found)
}

struct Search {
    path: String,
    found: Vec<Difference>,
}

impl Search {
    fn compare(&mut self, left: Option<&Value>, right: Option<&Value>) {
        match left.zip(right) {
            Some((Value::Union(left), Value::Union(right))) if left.index == right.index => {
                self.compare(Some(&left.value), Some(&right.value));
            }
            Some((Value::Record(left), Value::Record(right))) => {
                for ((name, left), right) in left.iter().zip(right.values()) {
                    self.beneath(format_args!(".{name}"), Some(left), Some(right));
                }
            }
            Some((Value::Array(left), Value::Array(right))) => {
                for index in 0..left.len().max(right.len()) {
                    self.beneath(format_args!("[{index}]"), left.get(index), right.get(index));
                }
            }
            Some((Value::Map(left), Value::Map(right))) => self.compare_maps(left, right),
            Some((left, right)) if is_same_scalar(left, right) => {}
            _ => self.report(left, right),
        }
    }

    fn compare_maps(&mut self, left: &[(String, Value)], right: &[(String, Value)]) {
        let mut pairs: BTreeMap<&str, [Option<&Value>; 2]> = BTreeMap::new();
        for (side, entries) in [left, right].into_iter().enumerate() {
            for (key, value) in entries {
                pairs.entry(key).or_default()[side] = Some(value);
            }
        }
        for (key, [left, right]) in pairs {
            self.beneath(format_args!("[{key:?}]"), left, right);
        }
    }

    fn beneath(&mut self, step: fmt::Arguments<'_>, left: Option<&Value>, right: Option<&Value>) {
        let length = self.path.len();
        _ = self.path.write_fmt(step);
        self.compare(left, right);
        self.path.truncate(length);
    }

    fn report(&mut self, left: Option<&Value>, right: Option<&Value>) {
        let path = self.path.strip_prefix('.').unwrap_or(&self.path).to_owned();
        self.found.push(Difference { path, left: left.cloned(), right: right.cloned() });
    }
}

fn is_same_scalar(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.to_bits() == right.to_bits(),
        (Value::Double(left), Value::Double(right)) => left.to_bits() == right.to_bits(),
        // `==` would overlook the scale of a decimal, and the index of a branch.
        (Value::Annotated(_, left), Value::Annotated(_, right)) if left != right => false,
        (Value::Union(_), _) => false,
        _ => left == right,
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            |value: &Option<Value>| value.as_ref().map_or("nothing".to_owned(), Value::to_string);
        let separator = if self.path.is_empty() { "" } else { ": " };
        f.write_str(&printable(format_args!(
            "{}{separator}{} and {}",
            self.path,
            shown(&self.left),
            shown(&self.right)
        )))
    }
}
