//! The Parquet types whose meaning the `parquet` crate loses: it drops the months of an `INTERVAL`,
//! and reads a `UUID` as plain bytes.

use std::sync::Arc;

use avro_serde_arrow::arrow_array::cast::AsArray;
use avro_serde_arrow::arrow_array::types::IntervalMonthDayNano;
use avro_serde_arrow::arrow_array::{
    Array, ArrayRef, IntervalMonthDayNanoArray, RecordBatch, RecordBatchIterator,
    RecordBatchReader, make_array,
};
use avro_serde_arrow::arrow_schema::{
    ArrowError, DataType, Field, FieldRef, IntervalUnit, Schema, SchemaRef,
};
use parquet::basic::{ConvertedType, LogicalType};
use parquet::errors::ParquetError;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

/// `stated` with each `INTERVAL` as its 12 plain bytes, or `None` if it has none.
pub fn without_intervals(stated: &SchemaDescriptor) -> Result<Option<SchemaDescPtr>, ParquetError> {
    let plain = without_annotation(&stated.root_schema_ptr())?;
    Ok((*plain != *stated.root_schema()).then(|| SchemaDescriptor::new(plain).into()))
}

fn without_annotation(ty: &TypePtr) -> Result<TypePtr, ParquetError> {
    Ok(Arc::new(match &**ty {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(without_annotation).collect::<Result<_, _>>()?,
        },
        Type::PrimitiveType { basic_info, physical_type, type_length, .. }
            if basic_info.converted_type() == ConvertedType::INTERVAL =>
        {
            Type::primitive_type_builder(basic_info.name(), *physical_type)
                .with_repetition(basic_info.repetition())
                .with_id(basic_info.has_id().then(|| basic_info.id()))
                .with_length(*type_length)
                .build()?
        }
        other => other.clone(),
    }))
}

/// `read`, with Arrow's types for the columns that the file states to be intervals and UUIDs.
pub fn arrow_schema(read: &Schema, stated: &SchemaDescriptor) -> SchemaRef {
    let mut columns = stated.columns().iter();
    map_leaves(read, |mut leaf| match columns.next() {
        Some(column) if column.converted_type() == ConvertedType::INTERVAL => {
            leaf.with_data_type(DataType::Interval(IntervalUnit::MonthDayNano))
        }
        Some(column) if column.logical_type_ref() == Some(&LogicalType::Uuid) => {
            leaf.metadata_mut().insert("ARROW:extension:name", "arrow.uuid");
            leaf
        }
        _ => leaf,
    })
}

/// `batches` with the types of `schema`, which is from [`arrow_schema`].
pub fn convert_batches(
    batches: impl RecordBatchReader,
    schema: SchemaRef,
) -> impl RecordBatchReader {
    let target = schema.clone();
    let converted = batches.map(move |batch| {
        let columns = convert_each(batch?.columns().iter().cloned(), target.fields())?;
        RecordBatch::try_new(target.clone(), columns)
    });
    RecordBatchIterator::new(converted, schema)
}

fn convert_each(
    arrays: impl Iterator<Item = ArrayRef>,
    fields: &[FieldRef],
) -> Result<Vec<ArrayRef>, ArrowError> {
    arrays.zip(fields).map(|(array, field)| convert(array, field.data_type())).collect()
}

fn convert(array: ArrayRef, target: &DataType) -> Result<ArrayRef, ArrowError> {
    use DataType::*;
    let fields = match target {
        _ if array.data_type() == target => return Ok(array),
        Struct(fields) => &fields[..],
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _)
        | Map(item, _) => std::slice::from_ref(item),
        _ => return intervals(&array),
    };
    let data = array.to_data();
    let children = convert_each(data.child_data().iter().cloned().map(make_array), fields)?;
    let children = children.iter().map(Array::to_data).collect();
    data.into_builder().data_type(target.clone()).child_data(children).build().map(make_array)
}

/// An `INTERVAL` is months, days and milliseconds, each in 4 little-endian bytes.
fn intervals(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let bytes = array.as_fixed_size_binary_opt().filter(|bytes| bytes.value_length() == 12);
    let bytes = bytes.ok_or_else(|| ArrowError::ParquetError("an INTERVAL has 12 bytes".into()))?;
    Ok(Arc::new(IntervalMonthDayNanoArray::from_unary(bytes, |bytes| {
        let [months, days, millis] =
            [0, 1, 2].map(|at| u32::from_le_bytes(bytes.as_chunks().0[at]));
        IntervalMonthDayNano::new(months as i32, days as i32, i64::from(millis) * 1_000_000)
    })))
}

/// Converts the fields that are not nested, in the order of Parquet's columns.
pub fn map_leaves(schema: &Schema, mut convert: impl FnMut(Field) -> Field) -> SchemaRef {
    let fields: Vec<_> = schema.fields().iter().map(|it| map_field(it, &mut convert)).collect();
    Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()))
}

fn map_field(field: &Field, convert: &mut impl FnMut(Field) -> Field) -> FieldRef {
    use DataType::*;
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(|field| map_field(field, convert)).collect()),
        List(item) => List(map_field(item, convert)),
        LargeList(item) => LargeList(map_field(item, convert)),
        ListView(item) => ListView(map_field(item, convert)),
        LargeListView(item) => LargeListView(map_field(item, convert)),
        FixedSizeList(item, size) => FixedSizeList(map_field(item, convert), *size),
        Map(entries, is_sorted) => Map(map_field(entries, convert), *is_sorted),
        _ => return Arc::new(convert(field.clone())),
    };
    Arc::new(field.clone().with_data_type(data_type))
}
