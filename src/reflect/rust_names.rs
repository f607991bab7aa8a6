//! The names of the Rust types that read each Avro type, for error messages.

use crate::schema::matching::has_several_non_null;
use crate::schema::{LogicalType, Type, TypeKind};

const VALUE: &str = "avro_serde::Value";

/// What reads `writer`, as a phrase.
pub(crate) fn choices(writer: Type<'_>) -> String {
    let declared = match writer.kind() {
        _ if writer.implied_logical_type().is_some() => "",
        TypeKind::Record => "a struct with its fields or ",
        TypeKind::Enum => "an enum with its symbols or ",
        TypeKind::Union if has_several_non_null(writer) => {
            "an enum with a variant for each branch or "
        }
        _ => "",
    };
    format!("{declared}{}", listed(&rust_types(writer, 3)))
}

/// `types` in backticks, with "or" before the last.
pub(crate) fn listed(types: &[impl AsRef<str>]) -> String {
    let quoted: Vec<_> = types.iter().map(|name| format!("`{}`", name.as_ref())).collect();
    match quoted.split_last() {
        Some((last, earlier @ [_, ..])) => format!("{} or {last}", earlier.join(", ")),
        _ => quoted.concat(),
    }
}

/// The Rust types that stand for `logical`.
pub(crate) fn library_types(logical: LogicalType) -> &'static [&'static str] {
    match logical {
        LogicalType::Date => &["chrono::NaiveDate", "jiff::civil::Date", "time::Date"],
        LogicalType::Time(_) => &["chrono::NaiveTime", "jiff::civil::Time", "time::Time"],
        LogicalType::Timestamp(_) => {
            &["SystemTime", "chrono::DateTime<Utc>", "jiff::Timestamp", "time::OffsetDateTime"]
        }
        LogicalType::LocalTimestamp(_) => {
            &["chrono::NaiveDateTime", "jiff::civil::DateTime", "time::PrimitiveDateTime"]
        }
        LogicalType::Uuid => &["uuid::Uuid"],
        LogicalType::Duration => &["avro_serde::Duration"],
        LogicalType::Decimal { precision: ..=28, .. } => {
            &["rust_decimal::Decimal", "bigdecimal::BigDecimal"]
        }
        _ => &["bigdecimal::BigDecimal"],
    }
}

/// The Rust types that read every value of `writer`, spelled out down to `levels` deep.
fn rust_types(writer: Type<'_>, levels: usize) -> Vec<String> {
    // The last choice needs no other crate.
    let inner = |ty: Type<'_>| match levels.checked_sub(1) {
        Some(levels) => rust_types(ty, levels).pop().unwrap_or_default(),
        None => VALUE.to_owned(),
    };
    let logical = writer.implied_logical_type();
    let is_text = writer.logical_type().is_some() || writer.is_variable_scale_decimal();
    let plain = match (writer.kind(), writer.items()) {
        _ if logical == Some(LogicalType::Duration) => None,
        (TypeKind::Bytes | TypeKind::Fixed(_) | TypeKind::Record, _) if is_text => {
            Some("String".to_owned())
        }
        (TypeKind::Array, Some(items)) => Some(format!("Vec<{}>", inner(items))),
        (_, Some(values)) => Some(format!("HashMap<String, {}>", inner(values))),
        (TypeKind::Union, _) if writer.branches().len() == 2 && !has_several_non_null(writer) => {
            Some(format!("Option<{}>", inner(writer.non_null())))
        }
        (TypeKind::Fixed(size @ ..=32), _) => Some(format!("[u8; {size}]")),
        (TypeKind::Fixed(size), _) => Some(format!("avro_serde::Fixed<{size}>")),
        (kind, _) => Some(
            match kind {
                TypeKind::Null => "()",
                TypeKind::Boolean => "bool",
                TypeKind::Int => "i32",
                TypeKind::Long => "i64",
                TypeKind::Float => "f32",
                TypeKind::Double => "f64",
                TypeKind::Bytes => "Vec<u8>",
                TypeKind::String | TypeKind::Enum => "String",
                _ => VALUE,
            }
            .to_owned(),
        ),
    };
    let as_text = writer.logical_type().is_some_and(LogicalType::is_temporal).then_some(&"String");
    let named = logical.map_or(&[][..], library_types).iter().chain(as_text);
    named.map(|&name| name.to_owned()).chain(plain).collect()
}
