//! The pairs of types that Avro's rules refuse, but that a derived Rust type reads because it can be
//! written that way.

use avro_serde::schema::{LogicalType, Type, TypeKind};

use super::logical::{decimal_parts, encode_decimal, shifted};
use super::{Rules, resolve, to_value};
use crate::generate::Datum;

/// Whether the Rust type whose schema is `reader` reads `writer` in one of these ways.
pub fn reads(writer: Type<'_>, reader: Type<'_>) -> bool {
    use TypeKind::{Array, Bytes, Enum, Fixed, Int, Long, Map, Record, String};
    let holds_ints = |ty: Type<'_>| ty.items().is_some_and(|items| items.kind() == Int);
    let is_tuple = reader.field("field_0").is_some();
    let from = writer.logical_type();
    if let Some(to) = reader.logical_type() {
        let has_text = is_decimal(to) || matches!(to, LogicalType::Timestamp(_));
        return has_text && writer.kind() == String && from.is_none();
    }
    match (writer.kind(), reader.kind()) {
        (String, Enum) | (Enum, String) | (Record, Map) => true,
        (Fixed(_), Bytes) | (Bytes | String, Fixed(_)) => true,
        (Int | Long | Bytes | Fixed(_), String) => {
            from.is_some_and(|it| it != LogicalType::Duration)
        }
        (Bytes | Fixed(_), Int | Long) => from.is_some_and(is_decimal),
        (Bytes | Fixed(_), Array) => from.is_none() && holds_ints(reader),
        (Array, Bytes | Fixed(_)) => holds_ints(writer),
        (Array, Record) => is_tuple,
        (Map, Record) => !is_tuple,
        (Array, Map) => writer.items().is_some_and(|pair| pair.field("key").is_some()),
        _ => false,
    }
}

fn is_decimal(logical: LogicalType) -> bool {
    logical.name().to_lowercase().ends_with("decimal")
}

/// Converts between two types of which [`reads`] holds. Nothing if the value does not fit.
pub fn convert(datum: &Datum, writer: Type<'_>, reader: Type<'_>) -> Option<Datum> {
    use Datum::{Array, Fixed, Map, Number, Prefixed, Record};
    let bytes = |bytes: Vec<u8>| match reader.kind() {
        TypeKind::Fixed(size) => (size == bytes.len()).then_some(Fixed(bytes)),
        _ => Some(Prefixed(bytes)),
    };
    if let (Prefixed(text), Some(to)) = (datum, reader.logical_type()) {
        // The only generated texts that mean anything are whole numbers.
        let LogicalType::Decimal { precision, scale } = to else { return None };
        let number = str::from_utf8(text).ok()?.parse().ok()?;
        return encode_decimal(&shifted(number, scale.into())?, precision, reader);
    }
    match (datum, reader.kind()) {
        (Prefixed(text), TypeKind::Enum) => {
            let find = |wanted: &[u8]| reader.symbols().position(|it| it.as_bytes() == wanted);
            Some(Number(find(text).or_else(|| find(reader.default_symbol()?.as_bytes()))? as i64))
        }
        (_, TypeKind::String) => text(datum, writer).map(|text| Prefixed(text.into())),
        (Prefixed(content) | Fixed(content), TypeKind::Int | TypeKind::Long) => {
            let (number, scale) = decimal_parts(content, writer.logical_type()?)?;
            integer(shifted(number, -scale)?.try_into().ok()?, reader)
        }
        (Prefixed(content) | Fixed(content), TypeKind::Array) => {
            Some(Array(content.iter().map(|&byte| Number(byte.into())).collect()))
        }
        (Prefixed(content) | Fixed(content), _) => bytes(content.clone()),
        (Array(items), TypeKind::Record) if items.len() == reader.fields().len() => {
            let fields = items.iter().zip(reader.fields());
            let fields = fields.map(|(item, field)| part(item, writer.items()?, field.ty()));
            fields.collect::<Option<_>>().map(Record)
        }
        (Array(pairs), TypeKind::Map) => {
            let [key, value] = ["key", "value"].map(|name| writer.items()?.field(name));
            let entry = |pair: &Datum| {
                let Record(parts) = pair else { return None };
                Some((text(&parts[0], key?.ty())?, part(&parts[1], value?.ty(), reader.items()?)?))
            };
            pairs.iter().map(entry).collect::<Option<_>>().map(Map)
        }
        (Array(items), TypeKind::Bytes | TypeKind::Fixed(_)) => {
            let byte = |item: &Datum| if let &Number(n) = item { n.try_into().ok() } else { None };
            bytes(items.iter().map(byte).collect::<Option<_>>()?)
        }
        (Record(values), _) => {
            let entries = writer.fields().zip(values).map(|(field, value)| {
                Some((field.name().to_owned(), part(value, field.ty(), reader.items()?)?))
            });
            entries.collect::<Option<_>>().map(Map)
        }
        // No generated key is the name of a field, so a struct misses all of them.
        _ => None,
    }
}

/// The text of a scalar, as plain JSON shows it. Nothing for a time that is out of range, or a
/// malformed decimal.
fn text(datum: &Datum, ty: Type<'_>) -> Option<String> {
    match (datum, ty.logical_type()) {
        (Datum::Prefixed(text), None) => return String::from_utf8(text.clone()).ok(),
        (Datum::Prefixed(content), Some(from)) if is_decimal(from) => {
            decimal_parts(content, from)?;
        }
        _ => {}
    }
    serde_json::from_str(&to_value(datum, ty).to_string()).ok()
}

fn integer(number: i64, reader: Type<'_>) -> Option<Datum> {
    (reader.kind() == TypeKind::Long || i32::try_from(number).is_ok())
        .then_some(Datum::Number(number))
}

/// A part of one kind of container, for another kind. No schemas are resolved there, so only the
/// value counts: serde takes any integer that fits, and any bytes as a list of them.
fn part(datum: &Datum, writer: Type<'_>, reader: Type<'_>) -> Option<Datum> {
    match (datum, writer.kind(), reader.kind()) {
        (Datum::Branch(index, content), ..) => {
            part(content, writer.branches().nth(*index)?, reader)
        }
        (&Datum::Number(number), TypeKind::Long, TypeKind::Int) => integer(number, reader),
        (Datum::Prefixed(_) | Datum::Fixed(_), _, TypeKind::Array) => {
            convert(datum, writer, reader)
        }
        (Datum::Array(items), _, TypeKind::Array) => {
            let items = items.iter().map(|item| part(item, writer.items()?, reader.items()?));
            items.collect::<Option<_>>().map(Datum::Array)
        }
        _ => resolve(datum, writer, reader, Rules::Rust),
    }
}
