//! Describes Arrow arrays to the encoder. The common types are borrowed, and the rest are widened.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, GenericByteArray, GenericByteViewArray, GenericListViewArray, OffsetSizeTrait,
    RecordBatch, RunArray, UnionArray, downcast_temporal_array,
};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::{DataType, Fields, IntervalUnit, TimeUnit, UnionFields};
use avro_serde::Result;
use avro_serde::columns::{Bits, ColumnView, Offsets, TimeKind, Values, schema_error};

const NANOS_IN_DAY: i64 = 86_400_000_000_000;

pub(crate) fn of_batch(batch: &RecordBatch) -> Result<ColumnView<'_>> {
    let members = members(batch.schema_ref().fields(), batch.columns())?;
    Ok(ColumnView::new("", &"a record batch", None, members))
}

fn members<'a>(fields: &'a Fields, arrays: &'a [ArrayRef]) -> Result<Values<'a>> {
    let views = fields.iter().zip(arrays).map(|(field, array)| view(field.name(), array.as_ref()));
    Ok(Values::Struct(views.collect::<Result<_>>()?))
}

fn view<'a>(name: &'a str, array: &'a dyn Array) -> Result<ColumnView<'a>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    let values = match scalars(array) {
        Some(values) => values,
        None => nested(name, array)?,
    };
    Ok(ColumnView::new(name, array.data_type(), nulls.map(|nulls| bits(nulls.inner())), values))
}

fn bits(buffer: &BooleanBuffer) -> Bits<'_> {
    Bits::new(buffer.values(), buffer.offset())
}

fn borrowed<T: ArrowPrimitiveType>(array: &dyn Array) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

fn mapped<T: ArrowPrimitiveType, U>(array: &dyn Array, map: impl Fn(T::Native) -> U) -> Vec<U> {
    borrowed::<T>(array).iter().copied().map(map).collect()
}

fn widened<T: ArrowPrimitiveType, U: From<T::Native> + Clone>(array: &dyn Array) -> Cow<'_, [U]> {
    mapped::<T, U>(array, U::from).into()
}

fn scalars(array: &dyn Array) -> Option<Values<'_>> {
    let text = |values| Values::Text(Box::new(values));
    let time = |kind, unit| Some(Values::Time(Box::new(ticks(array)?), kind, unit));
    Some(match array.data_type() {
        DataType::Null => Values::Null,
        DataType::Boolean => Values::Boolean(bits(array.as_boolean().values())),
        DataType::Int8 => Values::Int(widened::<Int8Type, _>(array)),
        DataType::Int16 => Values::Int(widened::<Int16Type, _>(array)),
        DataType::Int32 => Values::Int(borrowed::<Int32Type>(array).into()),
        DataType::Int64 => Values::Long(borrowed::<Int64Type>(array).into()),
        DataType::UInt8 => Values::Int(widened::<UInt8Type, _>(array)),
        DataType::UInt16 => Values::Int(widened::<UInt16Type, _>(array)),
        DataType::UInt32 => Values::Long(widened::<UInt32Type, _>(array)),
        DataType::UInt64 => Values::Unsigned(borrowed::<UInt64Type>(array)),
        DataType::Float16 => Values::Float(widened::<Float16Type, _>(array)),
        DataType::Float32 => Values::Float(borrowed::<Float32Type>(array).into()),
        DataType::Float64 => Values::Double(borrowed::<Float64Type>(array)),
        DataType::Binary => small(array.as_binary()),
        DataType::LargeBinary => large(array.as_binary()),
        DataType::BinaryView => slices(array.as_binary_view()),
        DataType::Utf8 => text(small(array.as_string())),
        DataType::LargeUtf8 => text(large(array.as_string())),
        DataType::Utf8View => text(slices(array.as_string_view())),
        &DataType::FixedSizeBinary(size) => {
            Values::Binary(Offsets::Fixed(size as usize), array.as_fixed_size_binary().value_data())
        }
        DataType::Date32 => time(TimeKind::Date, NANOS_IN_DAY)?,
        DataType::Date64 => time(TimeKind::Date, nanos(TimeUnit::Millisecond))?,
        &DataType::Time32(unit) | &DataType::Time64(unit) => time(TimeKind::Time, nanos(unit))?,
        DataType::Timestamp(unit, Some(zone)) if !zone.is_empty() => {
            time(TimeKind::Timestamp, nanos(*unit))?
        }
        &DataType::Timestamp(unit, _) => time(TimeKind::LocalTimestamp, nanos(unit))?,
        DataType::Duration(_) => ticks(array)?,
        &DataType::Interval(unit) => Values::Interval(intervals(array, unit)),
        &DataType::Decimal32(_, scale) => {
            Values::Decimal128(widened::<Decimal32Type, _>(array), scale.into())
        }
        &DataType::Decimal64(_, scale) => {
            Values::Decimal128(widened::<Decimal64Type, _>(array), scale.into())
        }
        &DataType::Decimal128(_, scale) => {
            Values::Decimal128(borrowed::<Decimal128Type>(array).into(), scale.into())
        }
        &DataType::Decimal256(_, scale) => {
            let numbers = mapped::<Decimal256Type, _>(array, |number| number.to_be_bytes());
            Values::Decimal256(numbers, scale.into())
        }
        _ => return None,
    })
}

fn nanos(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// The counts of a date, a time, a timestamp or a duration.
fn ticks(array: &dyn Array) -> Option<Values<'_>> {
    use {DataType::Duration, TimeUnit::*};
    let buffer: &Buffer = downcast_temporal_array! {
        array => array.values().inner(),
        Duration(Second) => array.as_primitive::<DurationSecondType>().values().inner(),
        Duration(Millisecond) => array.as_primitive::<DurationMillisecondType>().values().inner(),
        Duration(Microsecond) => array.as_primitive::<DurationMicrosecondType>().values().inner(),
        Duration(Nanosecond) => array.as_primitive::<DurationNanosecondType>().values().inner(),
        _ => return None,
    };
    Some(match array.data_type().primitive_width() {
        Some(4) => Values::Int(buffer.typed_data().into()),
        _ => Values::Long(buffer.typed_data().into()),
    })
}

fn intervals(array: &dyn Array, unit: IntervalUnit) -> Vec<(i32, i32, i64)> {
    match unit {
        IntervalUnit::YearMonth => {
            mapped::<IntervalYearMonthType, _>(array, |months| (months, 0, 0))
        }
        IntervalUnit::DayTime => mapped::<IntervalDayTimeType, _>(array, |interval| {
            (0, interval.days, i64::from(interval.milliseconds) * nanos(TimeUnit::Millisecond))
        }),
        IntervalUnit::MonthDayNano => {
            mapped::<IntervalMonthDayNanoType, _>(array, IntervalMonthDayNanoType::to_parts)
        }
    }
}

fn small<T: ByteArrayType<Offset = i32>>(array: &GenericByteArray<T>) -> Values<'_> {
    Values::Binary(Offsets::Small(array.value_offsets()), array.value_data())
}

fn large<T: ByteArrayType<Offset = i64>>(array: &GenericByteArray<T>) -> Values<'_> {
    Values::Binary(Offsets::Large(array.value_offsets()), array.value_data())
}

fn slices<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Values<'_> {
    Values::Slices(array.bytes_iter().collect())
}

fn nested<'a>(name: &'a str, array: &'a dyn Array) -> Result<Values<'a>> {
    let (offsets, items): (_, &dyn Array) = match array.data_type() {
        DataType::Struct(fields) => return members(fields, array.as_struct().columns()),
        DataType::Union(fields, _) => return union(fields, array.as_union()),
        DataType::Dictionary(..) | DataType::RunEndEncoded(..) => return dictionary(name, array),
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            (Offsets::Small(list.value_offsets()), list.values().as_ref())
        }
        DataType::LargeList(_) => {
            let list = array.as_list::<i64>();
            (Offsets::Large(list.value_offsets()), list.values().as_ref())
        }
        &DataType::FixedSizeList(_, size) => {
            (Offsets::Fixed(size as usize), array.as_fixed_size_list().values().as_ref())
        }
        DataType::ListView(_) => ranges(array.as_list_view::<i32>()),
        DataType::LargeListView(_) => ranges(array.as_list_view::<i64>()),
        DataType::Map(..) => {
            let map = array.as_map();
            (Offsets::Small(map.value_offsets()), map.entries())
        }
        other => return Err(schema_error(name, format_args!("{other} has no Avro type"))),
    };
    Ok(Values::List(offsets, Box::new(view(name, items)?)))
}

fn ranges<O: OffsetSizeTrait>(list: &GenericListViewArray<O>) -> (Offsets<'_>, &dyn Array) {
    let range = |(start, size): (&O, &O)| start.as_usize()..start.as_usize() + size.as_usize();
    let ranges = list.value_offsets().iter().zip(list.value_sizes()).map(range).collect();
    (Offsets::Ranges(ranges), list.values().as_ref())
}

fn union<'a>(fields: &'a UnionFields, array: &'a UnionArray) -> Result<Values<'a>> {
    let (mut positions, mut children) = ([0; 128], Vec::new());
    for (id, field) in fields.iter() {
        positions[id as usize] = children.len() as u8;
        children.push(view(field.name(), array.child(id).as_ref())?);
    }
    let choice = |row| (positions[array.type_id(row) as usize], array.value_offset(row));
    Ok(Values::Union((0..array.len()).map(choice).collect(), children))
}

/// A dictionary, or a run-end encoded array as a dictionary of its runs.
fn dictionary<'a>(name: &'a str, array: &'a dyn Array) -> Result<Values<'a>> {
    let (keys, entries) = if let Some(dictionary) = array.as_dictionary_opt::<Int32Type>() {
        (Cow::Borrowed(&dictionary.keys().values()[..]), dictionary.values())
    } else if let Some(dictionary) = array.as_any_dictionary_opt() {
        // With no entries, every key is null.
        let keys = match dictionary.values().is_empty() {
            true => Vec::new(),
            false => dictionary.normalized_keys(),
        };
        (keys.into_iter().map(|key| key as i32).collect(), dictionary.values())
    } else {
        (array.as_run_opt::<Int16Type>().map(runs))
            .or_else(|| array.as_run_opt::<Int32Type>().map(runs))
            .unwrap_or_else(|| runs(array.as_run::<Int64Type>()))
    };
    if i32::try_from(entries.len()).is_err() {
        return Err(schema_error(name, "a dictionary cannot have more than 2^31 entries"));
    }
    Ok(Values::Dictionary(keys, Box::new(view(name, entries.as_ref())?), entries.len()))
}

fn runs<R: RunEndIndexType>(array: &RunArray<R>) -> (Cow<'_, [i32]>, &ArrayRef) {
    ((0..array.len()).map(|row| array.get_physical_index(row) as i32).collect(), array.values())
}
