//! From Rust types to schemas.
//!
//! A type [describes](AvroSchema::describe) itself in Rust's terms, one level deep. The builder
//! follows those descriptions and lowers them to Avro, where it can see every type involved.

mod adapters;
mod adjust;
mod builder;
mod checks;
mod defaults;
pub mod definition;
mod description;
mod ecosystem;
mod enums;
mod namespaces;
mod records;
pub(crate) mod rust_names;
mod schema_first;
mod skipped;
mod standard;
mod untagged;

pub use description::Description;

use crate::error::{Result, borrow_cached};
use crate::schema::Schema;
use crate::wire::{Key, TypeMap};
use definition::TypeRef;

/// A Rust type that has an Avro schema. Usually derived.
///
/// A hand-written impl says what the type's `Serialize` and `Deserialize` impls do:
///
/// ```
/// use avro_serde::{AvroSchema, Description, Schema};
///
/// /// Goes through serde as text.
/// struct Email(String);
///
/// impl AvroSchema for Email {
///     fn describe() -> Description {
///         Description::of::<String>()
///     }
/// }
///
/// assert_eq!(Schema::of::<Option<Email>>()?.to_string(), r#"["null","string"]"#);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no Avro schema",
    note = "derive `AvroSchema` for it, turn on the feature for its crate, or say what it is \
            written as with `#[avro(with = Type)]` or `#[avro(schema = \"...\")]`"
)]
pub trait AvroSchema {
    /// How values of this type are written.
    fn describe() -> Description;
}

impl Schema {
    /// The schema of `T`, built on first use.
    ///
    /// ```
    /// use avro_serde::{AvroSchema, Schema};
    ///
    /// #[derive(AvroSchema)]
    /// #[avro(namespace = "geo")]
    /// struct Point {
    ///     x: f64,
    /// }
    ///
    /// assert_eq!(
    ///     Schema::of::<Point>()?.canonical_form(),
    ///     r#"{"name":"geo.Point","type":"record","fields":[{"name":"x","type":"double"}]}"#,
    /// );
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Avro cannot express the type, for a reason that the derive could not see. The error has the
    /// path and the fix.
    #[inline]
    pub fn of<T: AvroSchema + ?Sized>() -> Result<&'static Self> {
        Self::described(Key::of::<T>(), TypeRef::of::<T>())
    }

    fn described(key: Key<Result<Self>>, ty: TypeRef) -> Result<&'static Self> {
        static SCHEMAS: TypeMap = TypeMap::new();
        borrow_cached(SCHEMAS.get_or_make(key, || builder::build(ty)))
    }
}
