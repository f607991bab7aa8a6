//! The keys of the Arrow metadata that keeps what Arrow's types cannot say.

/// The name of a record, an enum or a fixed, without its namespace.
pub(crate) const NAME: &str = "avro.name";
pub(crate) const NAMESPACE: &str = "avro.namespace";
/// The doc of a field, or in a schema's metadata that of the root record.
pub(crate) const DOC: &str = "avro.doc";
/// The doc of a field's named type.
pub(crate) const TYPE_DOC: &str = "avro.type.doc";
/// An enum's symbols, as a JSON array.
pub(crate) const SYMBOLS: &str = "avro.enum.symbols";
pub(crate) const DEFAULT_SYMBOL: &str = "avro.enum.default";
/// A field's default, as JSON.
pub(crate) const DEFAULT: &str = "avro.field.default";
/// A field's aliases, as a JSON array.
pub(crate) const ALIASES: &str = "avro.field.aliases";
/// The size of the fixed that a decimal or a UUID is stored in.
pub(crate) const SIZE: &str = "avro.size";
/// The position of null in a union, unless it is first.
pub(crate) const NULL_INDEX: &str = "avro.null.index";
/// What a column or a schema stands for, where it is one of the values below.
pub(crate) const FORM: &str = "avro.form";
pub(crate) const UNION: &str = "union";
pub(crate) const PAIRS: &str = "pairs";
pub(crate) const BIG_DECIMAL: &str = "big-decimal";
/// A timestamp that says in Iceberg's attribute of this name whether it is an instant.
pub(crate) const ADJUST_TO_UTC: &str = "adjust-to-utc";
/// A record with Iceberg's logical type of this name.
pub(crate) const VARIANT: &str = "variant";
/// A schema whose one column is the whole datum.
pub(crate) const VALUE: &str = "value";

pub(crate) const FIELD_ID: &str = "PARQUET:field_id";
pub(crate) const EXTENSION: &str = "ARROW:extension:name";
pub(crate) const UUID: &str = "arrow.uuid";
