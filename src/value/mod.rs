//! Dynamic values, for data whose shape is not known when the program is compiled.

mod access;
mod convert;
#[doc(hidden)]
pub mod direct;
mod display;
mod exact_write;
pub(crate) mod fixed_and_duration;
mod json;
mod library;
mod nesting;
mod order;
mod record;
mod serde_impls;
mod typed;

use std::sync::Arc;

pub use access::Index;
pub use record::Record;
pub use typed::{from_value, to_value};

use crate::reflect::{AvroSchema, Description};
use crate::schema::LogicalType;

/// Any Avro value, with nothing lost: under the schema it was read with, it encodes to the same
/// datum. Under another it is converted or refused.
///
/// The accessors, indexing and comparisons are those of `serde_json::Value`, and they look through
/// unions. `Display` gives the same [plain JSON](crate::json::Format::Plain) as the `json` module.
/// A time, decimal or UUID equals the text that it prints as, so `price == "12.50"` works.
///
/// It is `Eq`, `Hash` and `Ord`, so it can be a key for grouping and sorting: see
/// [the manual](crate::guide::values#grouping-and-sorting) for the order.
///
/// ```
/// use avro_serde::{Schema, Value};
///
/// let schema: Schema = r#"{"type": "record", "name": "Post", "fields": [
///     {"name": "tags", "type": {"type": "array", "items": ["int", "string"]}}
/// ]}"#.parse()?;
/// let mut post: Value = avro_serde::from_slice(b"\x02\x02\x04hi\x00", &schema)?;
/// assert_eq!(post["tags"][0], "hi");
/// post["tags"][0] = 7.into();
/// assert_eq!(post.to_string(), r#"{"tags":[7]}"#);
/// assert_eq!(avro_serde::to_vec(&post, &schema)?, [2, 0, 14, 0]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// `null`, also as a branch of a union.
    #[default]
    Null,
    /// A `boolean`.
    Boolean(bool),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// `bytes`.
    Bytes(Vec<u8>),
    /// A `string`, or a `uuid` on one.
    String(String),
    /// A `fixed`.
    Fixed(Vec<u8>),
    /// The symbol of an `enum`.
    Enum(Arc<str>),
    /// An `array`.
    Array(Vec<Value>),
    /// A `map`, in the order read.
    Map(Vec<(String, Value)>),
    /// A `record`.
    Record(Record),
    /// A value in a union that has several branches besides null. A value in a union of null and
    /// one other branch is not wrapped, since its branch is obvious.
    Union(Box<Branch>),
    /// A date, time or timestamp: the raw number, in the unit of its type.
    Temporal(LogicalType, i64),
    /// A decimal, big-decimal, duration, or `uuid` on a `fixed`: the raw bytes, with their type.
    /// Debezium's `VariableScaleDecimal` is a [`LogicalType::ConnectDecimal`] of its own scale.
    Annotated(LogicalType, Vec<u8>),
}

/// The branch that a [`Value`] took in a union.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The full name of the branch, or the name of its type, such as `long`. This is what picks the
    /// branch when the value is written.
    pub label: Arc<str>,
    /// Its index in the union, which distinguishes branches that have the same label.
    pub index: usize,
    /// The value itself.
    pub value: Value,
}

/// A `Value` takes on the schema that it is read or written with.
impl AvroSchema for Value {
    fn describe() -> Description {
        Description::any()
    }
}
