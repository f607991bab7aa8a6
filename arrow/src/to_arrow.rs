//! Gives each column its Arrow field.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_schema::{
    DataType, Field, FieldRef, IntervalUnit, Schema, SchemaRef, TimeUnit, UnionMode,
};
use avro_serde::columns::{Column, ColumnKind};
use avro_serde::schema::{self as avro, LogicalType, Type, TypeKind};
use serde_json::Value;

use crate::metadata as key;

/// The Arrow schema of a reader's batches, with what else it takes to build their arrays.
#[derive(Debug)]
pub(crate) struct BatchType {
    pub(crate) schema: SchemaRef,
    pub(crate) columns: Vec<ColumnType>,
}

#[derive(Debug)]
pub(crate) struct ColumnType {
    pub(crate) field: FieldRef,
    /// The values of an enum's dictionary, which all batches share.
    pub(crate) symbols: Option<ArrayRef>,
    pub(crate) children: Vec<ColumnType>,
}

type Metadata = HashMap<String, String>;

impl BatchType {
    pub(crate) fn new(root: &Column<'_>, has_views: bool) -> Self {
        let columns = children(root, has_views);
        let mut metadata = Metadata::new();
        if root.ty.kind() == TypeKind::Record {
            describe_name(root.ty, key::DOC, &mut metadata);
        } else {
            set(&mut metadata, key::FORM, Some(key::VALUE));
        }
        let fields: Vec<_> = columns.iter().map(|column| column.field.clone()).collect();
        Self { schema: Arc::new(Schema::new_with_metadata(fields, metadata)), columns }
    }
}

fn children(parent: &Column<'_>, has_views: bool) -> Vec<ColumnType> {
    let mut types = Vec::with_capacity(parent.children.len());
    for column in &parent.children {
        let children = children(column, has_views);
        let field =
            Field::new(column.name, data_type(column, &children, has_views), column.is_nullable);
        let symbols = (column.kind == ColumnKind::Dictionary)
            .then(|| Arc::new(StringArray::from_iter_values(column.ty.symbols())) as ArrayRef);
        let field = Arc::new(field.with_metadata(metadata(column, parent)));
        types.push(ColumnType { field, symbols, children });
    }
    types
}

fn data_type(column: &Column<'_>, children: &[ColumnType], has_views: bool) -> DataType {
    use {ColumnKind as K, LogicalType as L};
    let fields = || children.iter().map(|child| child.field.clone());
    match (column.kind, column.ty.logical_type()) {
        (K::Int, Some(L::Date)) => DataType::Date32,
        (K::Int, Some(L::Time(unit))) => DataType::Time32(time_unit(unit)),
        (K::Long, Some(L::Time(unit))) => DataType::Time64(time_unit(unit)),
        (K::Long, Some(L::Timestamp(unit))) => {
            DataType::Timestamp(time_unit(unit), Some("+00:00".into()))
        }
        (K::Long, Some(L::LocalTimestamp(unit))) => DataType::Timestamp(time_unit(unit), None),
        (K::Decimal128, Some(L::Decimal { precision, scale })) => {
            DataType::Decimal128(precision as u8, scale as i8)
        }
        (K::Decimal256, Some(L::Decimal { precision, scale })) => {
            DataType::Decimal256(precision as u8, scale as i8)
        }
        (K::Boolean, _) => DataType::Boolean,
        (K::Int, _) => DataType::Int32,
        (K::Long, _) => DataType::Int64,
        (K::Float, _) => DataType::Float32,
        (K::Double, _) => DataType::Float64,
        (K::Binary, _) if has_views => DataType::BinaryView,
        (K::Binary, _) => DataType::Binary,
        (K::Text | K::DecimalText | K::SymbolText, _) if has_views => DataType::Utf8View,
        (K::Text | K::DecimalText | K::SymbolText, _) => DataType::Utf8,
        (K::Fixed(size), _) => DataType::FixedSizeBinary(size as i32),
        (K::Uuid, _) => DataType::FixedSizeBinary(16),
        (K::Duration, _) => DataType::Interval(IntervalUnit::MonthDayNano),
        (K::Dictionary, _) => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
        (K::List, _) => DataType::List(children[0].field.clone()),
        (K::Map, _) => DataType::Map(children[0].field.clone(), false),
        (K::Struct | K::StructUnion, _) => DataType::Struct(fields().collect()),
        (K::DenseUnion, _) => {
            DataType::Union((0..=i8::MAX).zip(fields()).collect(), UnionMode::Dense)
        }
        (K::Null, _) => DataType::Null,
        (kind, _) => unreachable!("{kind:?} is from another release of avro_serde"),
    }
}

fn time_unit(unit: avro::TimeUnit) -> TimeUnit {
    match unit {
        avro::TimeUnit::Millis => TimeUnit::Millisecond,
        avro::TimeUnit::Micros => TimeUnit::Microsecond,
        avro::TimeUnit::Nanos => TimeUnit::Nanosecond,
    }
}

fn set(metadata: &mut Metadata, key: &str, value: Option<impl ToString>) {
    metadata.extend(value.map(|value| (key.to_owned(), value.to_string())));
}

fn describe_name(ty: Type<'_>, doc_key: &str, metadata: &mut Metadata) {
    set(metadata, key::NAME, ty.name());
    set(metadata, key::NAMESPACE, ty.namespace());
    set(metadata, doc_key, ty.doc());
}

fn metadata(column: &Column<'_>, parent: &Column<'_>) -> Metadata {
    let (ty, mut metadata) = (column.ty, Metadata::new());
    describe_name(ty, key::TYPE_DOC, &mut metadata);
    set(&mut metadata, key::FIELD_ID, field_id(column, parent));
    if let Some(field) = column.field {
        set(&mut metadata, key::DOC, field.doc());
        set(&mut metadata, key::DEFAULT, field.default_json());
        let aliases = (field.aliases().len() > 0).then(|| Value::from_iter(field.aliases()));
        set(&mut metadata, key::ALIASES, aliases);
    }
    if column.kind != ColumnKind::DenseUnion {
        set(&mut metadata, key::NULL_INDEX, column.null_branch.filter(|&index| index > 0));
    }
    let logical_name = ty.attribute("logicalType").unwrap_or_default().trim_matches('"');
    match (column.kind, ty.kind()) {
        (_, TypeKind::Enum) => {
            set(&mut metadata, key::SYMBOLS, Some(Value::from_iter(ty.symbols())));
            set(&mut metadata, key::DEFAULT_SYMBOL, ty.default_symbol());
        }
        (ColumnKind::Long, _)
            if logical_name.starts_with("timestamp-")
                && ty.attribute(key::ADJUST_TO_UTC).is_some() =>
        {
            set(&mut metadata, key::FORM, Some(key::ADJUST_TO_UTC));
        }
        (ColumnKind::Struct, TypeKind::Record) if logical_name == key::VARIANT => {
            set(&mut metadata, key::FORM, Some(key::VARIANT));
        }
        (ColumnKind::StructUnion, _) => set(&mut metadata, key::FORM, Some(key::UNION)),
        (ColumnKind::Map, TypeKind::Array) => set(&mut metadata, key::FORM, Some(key::PAIRS)),
        (ColumnKind::DecimalText, _) => set(&mut metadata, key::FORM, Some(key::BIG_DECIMAL)),
        (
            ColumnKind::Decimal128 | ColumnKind::Decimal256 | ColumnKind::Uuid,
            TypeKind::Fixed(size),
        ) => {
            set(&mut metadata, key::SIZE, Some(size));
        }
        _ => {}
    }
    set(&mut metadata, key::EXTENSION, (column.kind == ColumnKind::Uuid).then_some(key::UUID));
    metadata
}

/// Iceberg states the id of a field on the field, and those of items, keys and values on their
/// array or map.
fn field_id(column: &Column<'_>, parent: &Column<'_>) -> Option<i32> {
    let json = match (column.field, parent.kind, column.name) {
        (Some(field), ..) => field.attribute("field-id"),
        (_, ColumnKind::List, _) => parent.ty.attribute("element-id"),
        (_, ColumnKind::Struct, "key") => parent.ty.attribute("key-id"),
        (_, ColumnKind::Struct, "value") => parent.ty.attribute("value-id"),
        _ => None,
    };
    json?.trim_matches('"').parse().ok()
}
