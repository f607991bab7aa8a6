//! Derives an Avro schema from an Arrow schema.

use std::collections::{HashMap, HashSet};

use arrow_schema::{DataType, Field, FieldRef, Fields, Metadata, TimeUnit};
use avro_serde::columns::schema_error;
use avro_serde::{Result, Schema};
use serde_json::{Value, json};

use crate::metadata as key;

/// An Avro schema that can hold batches of `schema`.
///
/// It uses the names, docs, defaults and field ids in the metadata, as
/// [`to_arrow_schema`](crate::to_arrow_schema) puts them there. A column whose name Avro does not
/// allow gets underscores, and its own name as an alias.
///
/// ```
/// use avro_serde_arrow::arrow_schema::{DataType, Field, Schema};
///
/// let arrow = Schema::new(vec![Field::new("id", DataType::UInt32, false)]);
/// assert_eq!(
///     avro_serde_arrow::from_arrow_schema(&arrow)?.to_string(),
///     r#"{"type":"record","name":"Row","fields":[{"name":"id","type":"long"}]}"#,
/// );
/// # Ok::<(), avro_serde::Error>(())
/// ```
///
/// # Errors
///
/// The result is not a valid schema, as when a union has two kinds of list, or the metadata does
/// not fit the types.
pub fn from_arrow_schema(schema: &arrow_schema::Schema) -> Result<Schema> {
    let mut converter = Converter::default();
    let json = match &schema.fields()[..] {
        [value] if text(schema.metadata(), key::FORM) == Some(key::VALUE) => {
            converter.nullable(value)?
        }
        _ => {
            let mut metadata = schema.metadata().clone();
            if let Some(doc) = metadata.remove(key::DOC) {
                metadata.insert(key::TYPE_DOC, doc);
            }
            let root = Field::new("Row", DataType::Struct(schema.fields().clone()), false);
            converter.record(&root.with_metadata(metadata), schema.fields())?
        }
    };
    Schema::parse(&json.to_string())
}

fn text<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a str> {
    metadata.get(key).map(String::as_str)
}

/// The metadata of `field` under `key`, where that is JSON.
fn parsed(field: &Field, key: &str) -> Option<Value> {
    serde_json::from_str(text(field.metadata(), key)?).ok()
}

fn set(object: &mut Value, name: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object[name] = value.into();
    }
}

fn logical(base: &str, name: &str) -> Value {
    json!({"type": base, "logicalType": name})
}

/// `name`, with an underscore for each character that Avro does not allow.
fn valid_name(name: &str) -> String {
    let needs_prefix = !name.starts_with(|first: char| !first.is_numeric());
    let characters = name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' });
    needs_prefix.then_some('_').into_iter().chain(characters).collect()
}

/// As [`valid_name`]. A file's schema can have any namespace, such as that of a Java inner class.
fn valid_namespace(namespace: &str) -> String {
    let parts = namespace.split('.').filter(|part| !part.is_empty());
    let parts = parts.map(|part| part.replace(|c: char| !c.is_alphanumeric() && c != '-', "_"));
    parts.collect::<Vec<_>>().join(".")
}

/// The symbols of an enum, unless they break Avro's rules, as those of a file's schema may.
fn symbols(field: &Field) -> Option<Vec<String>> {
    let symbols: Vec<String> = serde_json::from_value(parsed(field, key::SYMBOLS)?).ok()?;
    let valid: HashSet<_> =
        symbols.iter().filter(|&symbol| valid_name(symbol) == *symbol).collect();
    (valid.len() == symbols.len()).then_some(symbols)
}

/// `name`, with a number after it if it is taken.
fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut candidate, mut count) = (name.to_owned(), 1);
    while is_taken(&candidate) {
        count += 1;
        candidate = format!("{name}_{count}");
    }
    candidate
}

#[derive(Default)]
struct Converter {
    /// The named types so far by full name, each with what tells it from another of that name.
    defined: HashMap<String, (DataType, Option<String>)>,
}

impl Converter {
    /// The type of `field`, in a union with null if it needs one.
    fn nullable(&mut self, field: &Field) -> Result<Value> {
        let (ty, needs_null) = match field.data_type() {
            DataType::Union(members, _) => {
                let members = || members.iter().map(|(_, member)| member);
                let can_be_null = |member: &FieldRef| member.is_nullable();
                (self.union(members())?, members().any(can_be_null))
            }
            _ => (self.plain(field, field.data_type())?, field.is_nullable()),
        };
        let mut branches = match ty {
            Value::Array(branches) => branches,
            ty if needs_null && ty != "null" => vec![ty],
            ty => return Ok(ty),
        };
        if needs_null && !branches.contains(&json!("null")) {
            let index = parsed(field, key::NULL_INDEX).and_then(|index| index.as_u64());
            branches.insert(branches.len().min(index.unwrap_or(0) as usize), json!("null"));
        }
        Ok(branches.into())
    }

    /// Avro allows neither a union within a union, nor one type twice.
    fn union<'a>(&mut self, members: impl Iterator<Item = &'a FieldRef>) -> Result<Value> {
        let mut branches = Vec::new();
        for member in members {
            let types = match self.plain(member, member.data_type())? {
                Value::Array(inner) => inner,
                single => vec![single],
            };
            for ty in types {
                if !branches.contains(&ty) {
                    branches.push(ty);
                }
            }
        }
        Ok(branches.into())
    }

    /// The type of the values of `field` that are not null.
    fn plain(&mut self, field: &Field, data_type: &DataType) -> Result<Value> {
        use DataType::*;
        let form = text(field.metadata(), key::FORM);
        match data_type {
            Dictionary(_, values) => self.plain(field, values),
            RunEndEncoded(_, values) => self.plain(field, values.data_type()),
            Struct(members) if form == Some(key::UNION) => self.union(members.iter()),
            Struct(fields) => self.record(field, fields),
            Union(members, _) => self.union(members.iter().map(|(_, member)| member)),
            List(item)
            | LargeList(item)
            | FixedSizeList(item, _)
            | ListView(item)
            | LargeListView(item) => {
                let mut array = json!({"type": "array", "items": self.nullable(item)?});
                set(&mut array, "element-id", parsed(item, key::FIELD_ID));
                Ok(array)
            }
            Map(entries, _) => self.map(field, entries),
            _ => self.scalar(field, data_type),
        }
    }

    fn scalar(&mut self, field: &Field, data_type: &DataType) -> Result<Value> {
        use {DataType::*, TimeUnit::*};
        let metadata = |key| text(field.metadata(), key);
        Ok(match data_type {
            Null => json!("null"),
            Boolean => json!("boolean"),
            Int8 | Int16 | Int32 | UInt8 | UInt16 => json!("int"),
            Int64 | UInt32 | UInt64 | Duration(_) => json!("long"),
            Float16 | Float32 => json!("float"),
            Float64 => json!("double"),
            Binary | LargeBinary | BinaryView => json!("bytes"),
            Utf8 | LargeUtf8 | Utf8View => match symbols(field) {
                Some(symbols) => self.named(field, |_| {
                    let mut definition = json!({"type": "enum", "symbols": symbols});
                    set(&mut definition, "default", metadata(key::DEFAULT_SYMBOL));
                    Ok(definition)
                })?,
                None if metadata(key::FORM) == Some(key::BIG_DECIMAL) => {
                    logical("bytes", "big-decimal")
                }
                None => json!("string"),
            },
            FixedSizeBinary(16) if metadata(key::EXTENSION) == Some(key::UUID) => {
                self.maybe_fixed(field, logical("string", "uuid"))?
            }
            FixedSizeBinary(size) => {
                self.named(field, |_| Ok(json!({"type": "fixed", "size": size})))?
            }
            Date32 | Date64 => logical("int", "date"),
            Time32(_) => logical("int", "time-millis"),
            Time64(Nanosecond) => {
                json!({"type": "long", "connect.name": "io.debezium.time.NanoTime"})
            }
            Time64(_) => logical("long", "time-micros"),
            Timestamp(unit, zone) => {
                let unit = match unit {
                    Second | Millisecond => "millis",
                    Microsecond => "micros",
                    Nanosecond => "nanos",
                };
                // To Arrow, an empty zone is no zone.
                let is_instant = zone.as_deref().is_some_and(|zone| !zone.is_empty());
                let is_marked = metadata(key::FORM) == Some(key::ADJUST_TO_UTC);
                let local = if is_instant || is_marked { "" } else { "local-" };
                let mut timestamp = logical("long", &format!("{local}timestamp-{unit}"));
                set(&mut timestamp, key::ADJUST_TO_UTC, is_marked.then_some(is_instant));
                timestamp
            }
            Interval(_) => self.named(field, |_| {
                Ok(json!({"type": "fixed", "size": 12, "logicalType": "duration"}))
            })?,
            &Decimal32(precision, scale)
            | &Decimal64(precision, scale)
            | &Decimal128(precision, scale)
            | &Decimal256(precision, scale) => {
                // Avro's scale is neither negative nor above the precision.
                let (precision, scale) = (i32::from(precision), i32::from(scale));
                let mut decimal = logical("bytes", "decimal");
                decimal["precision"] = (precision - scale.min(0)).max(scale).into();
                decimal["scale"] = scale.max(0).into();
                self.maybe_fixed(field, decimal)?
            }
            other => {
                return Err(schema_error(field.name(), format_args!("{other} has no Avro type")));
            }
        })
    }

    /// The logical type `ty`, moved onto a fixed if the metadata says that it came from one.
    fn maybe_fixed(&mut self, field: &Field, mut ty: Value) -> Result<Value> {
        let Some(size) = parsed(field, key::SIZE) else { return Ok(ty) };
        (ty["type"], ty["size"]) = (json!("fixed"), size);
        self.named(field, |_| Ok(ty))
    }

    /// A map, or where the keys are not text, Iceberg's array of pairs.
    fn map(&mut self, field: &Field, entries: &Field) -> Result<Value> {
        let pair = match entries.data_type() {
            DataType::Struct(pair) if pair.len() == 2 => pair,
            _ => return Err(schema_error(field.name(), "a map's entries must be pairs")),
        };
        let has_text_keys = match pair[0].data_type() {
            DataType::Dictionary(_, keys) => keys.is_string(),
            keys => keys.is_string(),
        };
        if has_text_keys && text(field.metadata(), key::FORM) != Some(key::PAIRS) {
            let mut map = json!({"type": "map", "values": self.nullable(&pair[1])?});
            set(&mut map, "key-id", parsed(&pair[0], key::FIELD_ID));
            set(&mut map, "value-id", parsed(&pair[1], key::FIELD_ID));
            return Ok(map);
        }
        let renamed = pair.iter().zip(["key", "value"]);
        let pair = renamed.map(|(field, name)| field.as_ref().clone().with_name(name)).collect();
        Ok(json!({"type": "array", "logicalType": "map", "items": self.record(entries, &pair)?}))
    }

    fn record(&mut self, record: &Field, fields: &Fields) -> Result<Value> {
        let is_from_avro = record.metadata().contains_key(key::NAME);
        self.named(record, |converter| {
            // A valid name is kept, whatever other names turn into.
            let mut taken: HashSet<_> = fields.iter().map(|field| field.name().clone()).collect();
            let (mut seen, mut list) = (HashSet::new(), Vec::new());
            for field in fields {
                let mut name = valid_name(field.name());
                if !(seen.insert(field.name()) && name == *field.name()) {
                    name = unique(&name, |name| taken.contains(name));
                    taken.insert(name.clone());
                }
                list.push(converter.field(field, name, is_from_avro)?);
            }
            let mut definition = json!({"type": "record", "fields": list});
            let form = text(record.metadata(), key::FORM);
            set(&mut definition, "logicalType", form.filter(|&form| form == key::VARIANT));
            Ok(definition)
        })
    }

    fn field(&mut self, field: &Field, name: String, is_from_avro: bool) -> Result<Value> {
        let mut json = json!({"name": name, "type": self.nullable(field)?});
        let is_optional = !is_from_avro && json["type"][0] == "null";
        set(
            &mut json,
            "default",
            parsed(field, key::DEFAULT).or(is_optional.then_some(Value::Null)),
        );
        set(&mut json, "doc", text(field.metadata(), key::DOC));
        set(&mut json, "field-id", parsed(field, key::FIELD_ID));
        let own_name = (name != *field.name()).then(|| json!([field.name()]));
        set(&mut json, "aliases", own_name.or_else(|| parsed(field, key::ALIASES)));
        Ok(json)
    }

    /// The type that `define` gives, with a name of its own, or a reference if it is defined already.
    fn named(
        &mut self,
        field: &Field,
        define: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let metadata = |key| text(field.metadata(), key);
        let namespace = valid_namespace(metadata(key::NAMESPACE).unwrap_or(""));
        let full_name = |name: &str| format!("{namespace}.{name}");
        let content = metadata(key::SYMBOLS).or(metadata(key::SIZE)).or(metadata(key::EXTENSION));
        let identity = (field.data_type().clone(), content.map(str::to_owned));
        let name = match metadata(key::NAME) {
            Some(name) if self.defined.get(&full_name(name)) == Some(&identity) => {
                return Ok(full_name(name).into());
            }
            Some(name) => valid_name(name),
            // The capital also keeps it apart from the names of primitive types.
            None => {
                let mut name = valid_name(field.name());
                name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
                name
            }
        };
        let name = unique(&name, |name| self.defined.contains_key(&full_name(name)));
        self.defined.insert(full_name(&name), identity);
        let mut definition = define(self)?;
        (definition["name"], definition["namespace"]) = (name.into(), namespace.into());
        set(&mut definition, "doc", metadata(key::TYPE_DOC));
        Ok(definition)
    }
}
