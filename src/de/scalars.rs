//! Passes scalars to a visitor, in the form that it asks for.

use std::any::type_name;
use std::borrow::Cow;
use std::ops::ControlFlow;

use serde::de::{Expected, Visitor};

use super::key::Key;
use super::rust_type::{names_rust_decimal, names_serde_buffer};
use crate::error::{Error, Result, error};
use crate::logical::{Decimal, Length, uuid};
use crate::read::{OpReader, Scalar};
use crate::reflect::rust_names::{library_types, listed};
use crate::resolve::op::{
    AnnotatedForm, AnnotatedOp, AnnotatedSource, Number, Op, TemporalOp, TimeSource,
};
use crate::schema::LogicalType;
use crate::schema::shape::DecimalForm;
use crate::side_channel::UnknownField;

/// Which `deserialize_` method the visitor came through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    Any,
    Integer,
    Float,
    Double,
    Text,
    Bytes,
}

/// A `visit_` call and its argument. It lets the code that chooses the call be compiled once, and
/// not for each visitor type.
enum Visit<'p, 'de> {
    Unit,
    I32(i32),
    I128(i128),
    U128(u128),
    F32(f32),
    F64(f64),
    /// A boolean, a 64-bit integer, or text that is not owned.
    Key(Key<'p, 'de>),
    String(String),
    Bytes(Cow<'de, [u8]>),
}

/// Presents the commonest scalars inline. For any other op, gives the visitor back.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn visit_common<'de, V: Visitor<'de>>(
    reader: &mut OpReader<'_, 'de>,
    op: &Op,
    visitor: V,
) -> ControlFlow<Result<V::Value>, V> {
    macro_rules! attempt {
        ($($op:pat => $visit:ident($read:ident),)*) => {
            match op {
                $($op => if let Some(value) = reader.cursor.$read() {
                    return ControlFlow::Break(visitor.$visit(value));
                })*
                _ => {}
            }
        };
    }
    attempt! {
        Op::String => visit_borrowed_str(try_string),
        Op::Long(None) => visit_i64(try_long),
        Op::Int(None) => visit_i32(try_int),
        Op::Double => visit_f64(try_double),
        Op::Boolean => visit_bool(try_boolean),
    }
    ControlFlow::Continue(visitor)
}

/// As [`visit`] with no hint, and with the commonest scalars inline.
#[inline]
pub(super) fn visit_any<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    visitor: V,
) -> Result<V::Value> {
    match visit_common(reader, op, visitor) {
        ControlFlow::Break(result) => result,
        ControlFlow::Continue(visitor) => visit(reader, op, Hint::Any, visitor),
    }
}

/// As [`visit`], where the op is not the one that the hint expects.
#[cold]
#[inline]
pub(super) fn visit_unusual<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    hint: Hint,
    visitor: V,
) -> Result<V::Value> {
    visit(reader, op, hint, visitor)
}

/// Presents any scalar.
#[inline(never)]
pub(super) fn visit<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    hint: Hint,
    visitor: V,
) -> Result<V::Value> {
    match choose_visit(reader, op, hint, type_name::<V::Value>(), &visitor)? {
        Visit::Unit => visitor.visit_unit(),
        Visit::I32(number) => visitor.visit_i32(number),
        Visit::I128(number) => visitor.visit_i128(number),
        Visit::U128(number) => visitor.visit_u128(number),
        Visit::F32(number) => visitor.visit_f32(number),
        Visit::F64(number) => visitor.visit_f64(number),
        Visit::Key(key) => key.visit(visitor),
        Visit::String(text) => visitor.visit_string(text),
        Visit::Bytes(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
        Visit::Bytes(Cow::Owned(bytes)) => visitor.visit_byte_buf(bytes),
    }
}

/// Reads a scalar and chooses the `visit_` call. `type_name` names the visitor's `Value` type.
fn choose_visit<'p, 'de>(
    reader: &mut OpReader<'p, 'de>,
    op: &'p Op,
    hint: Hint,
    type_name: &str,
    wanted: &dyn Expected,
) -> Result<Visit<'p, 'de>> {
    let op = reader.select_content(op)?;
    let start = reader.position();
    match (op, op.temporal(), hint) {
        (_, Some(op), Hint::Text) | (_, Some(op @ TemporalOp { form: Some(_), .. }), Hint::Any) => {
            time_as_text(reader, &op)
        }
        (Op::Temporal(op), ..) => reader.ticks(op).map(|ticks| Visit::Key(Key::Signed(ticks))),
        (Op::Annotated(op), ..) => annotated(reader, op, hint, type_name),
        (Op::String, _, Hint::Bytes) => {
            reader.bytes(Length::Prefixed).map(|bytes| Visit::Bytes(bytes.into()))
        }
        (Op::String, ..) if names_rust_decimal(type_name) => {
            let text = reader.string()?;
            Decimal::parse(text).map_or(Ok(Visit::Key(Key::Borrowed(text))), within_96_bits)
        }
        (Op::UnknownFields(fields), ..) => {
            let mut encoded = Vec::new();
            for ((name, signature), datum) in
                fields.iter().zip(reader.take_unknown_fields(fields.len()))
            {
                UnknownField { name, signature: *signature, datum }.append_to(&mut encoded);
            }
            Ok(Visit::Bytes(encoded.into()))
        }
        // serde would round a double to fit a float.
        (Op::Double | Op::Promote(Number::Float, _), _, Hint::Float)
        | (Op::Array(_) | Op::Map(_) | Op::Record(_) | Op::Variant(..), ..) => {
            return Err(unexpected(reader, op, wanted));
        }
        _ => Ok(match reader.scalar(op)? {
            Scalar::Null => Visit::Unit,
            Scalar::Boolean(flag) => Visit::Key(Key::Boolean(flag)),
            Scalar::Int(number) => Visit::I32(number),
            Scalar::Long(number) => Visit::Key(Key::Signed(number)),
            Scalar::Float(number) => Visit::F32(number),
            Scalar::Double(number) => Visit::F64(number),
            Scalar::String(text) => Visit::Key(Key::Borrowed(text)),
            Scalar::Bytes(bytes) => Visit::Bytes(bytes),
            Scalar::Symbol(symbol) => Visit::Key(Key::name(reader, symbol.name)),
        }),
    }
    .map_err(|error| error.at(start))
}

fn time_as_text<'p, 'de>(
    reader: &mut OpReader<'p, 'de>,
    op: &TemporalOp,
) -> Result<Visit<'p, 'de>> {
    let mut start = reader.cursor;
    let moment = reader.moment(op)?;
    // A timestamp that was written as RFC 3339 text is passed on unchanged, because some Rust types
    // keep its UTC offset.
    if let (TimeSource::Text, LogicalType::Timestamp(_)) = (op.source, op.to)
        && let Some(text) =
            start.try_string().filter(|text| chrono::DateTime::parse_from_rfc3339(text).is_ok())
    {
        return Ok(Visit::Key(Key::Borrowed(text)));
    }
    moment.to_text(op.to).map(Visit::String)
}

fn annotated<'p, 'de>(
    reader: &mut OpReader<'p, 'de>,
    op: &AnnotatedOp,
    hint: Hint,
    type_name: &str,
) -> Result<Visit<'p, 'de>> {
    let as_bytes = match hint {
        Hint::Any => matches!(op.form, AnnotatedForm::Bytes | AnnotatedForm::ByteSequence),
        _ => hint == Hint::Bytes,
    };
    if as_bytes || op.to == LogicalType::Duration {
        return reader.annotated_bytes(op).map(Visit::Bytes);
    }
    if let (LogicalType::Uuid, AnnotatedSource::Bytes(length)) = (op.to, op.source) {
        return match length {
            Length::Prefixed => reader.string().map(|text| Visit::Key(Key::Borrowed(text))),
            Length::Fixed(_) => uuid::to_text(reader.bytes(length)?).map(Visit::String),
        };
    }
    let decimal = reader.decimal(op)?;
    match (hint, op.form) {
        _ if names_rust_decimal(type_name) => within_96_bits(decimal),
        (Hint::Integer, _) | (_, AnnotatedForm::Decimal(DecimalForm::Integer)) => {
            integer(decimal.rescale(0)?)
        }
        (_, AnnotatedForm::Decimal(DecimalForm::Text96)) => within_96_bits(decimal),
        (Hint::Float | Hint::Double, _) => {
            decimal.to_text().parse().map(Visit::F64).map_err(serde::de::Error::custom)
        }
        // The buffered value may end up in a `rust_decimal::Decimal`. That rounds plain text that
        // it cannot hold, but refuses the same number with an exponent.
        (_, AnnotatedForm::Unknown)
            if names_serde_buffer(type_name) && decimal.clone().fit_96_bits().is_err() =>
        {
            Ok(Visit::String(format!("{}e{}", decimal.big(), -i64::from(decimal.scale()))))
        }
        _ => Ok(Visit::String(decimal.to_text())),
    }
}

/// The text of `decimal`, if `rust_decimal` holds it exactly.
fn within_96_bits<'p, 'de>(decimal: Decimal) -> Result<Visit<'p, 'de>> {
    let (unscaled, scale) = decimal.fit_96_bits()?;
    Ok(Visit::String(Decimal::new(unscaled, scale as i32).to_text()))
}

/// The `visit_` call for an integer. It uses 64 bits where the value fits, since serde's visitors
/// for narrower integers refuse 128-bit calls.
fn integer<'p, 'de>(whole: Decimal) -> Result<Visit<'p, 'de>> {
    let Some(number) = whole.small() else {
        let too_large = |_| error!(InvalidValue, "{whole:.60} does not fit 128 bits");
        return u128::try_from(&*whole.big()).map(Visit::U128).map_err(too_large);
    };
    let narrow =
        i64::try_from(number).map(Key::Signed).or(u64::try_from(number).map(Key::Unsigned));
    Ok(narrow.map_or(Visit::I128(number), Visit::Key))
}

/// The error for a visitor that asks for something other than what `op` reads.
#[cold]
#[inline(never)]
pub(super) fn unexpected(reader: &mut OpReader<'_, '_>, op: &Op, wanted: &dyn Expected) -> Error {
    let (found, fitting) = describe(op);
    reader.poison(error!(
        Mismatch,
        "the data has {found}, the Rust type needs {wanted}; read it as {fitting}"
    ))
}

/// What `op` reads, and the Rust types that take it.
#[cold]
pub(super) fn describe(op: &Op) -> (&'static str, String) {
    let logical = |logical: LogicalType| (logical.name(), listed(library_types(logical)));
    let plain = |found, fitting: &str| (found, fitting.to_owned());
    match op {
        Op::Null => plain("null", "an `Option`"),
        Op::Boolean => plain("a boolean", "`bool`"),
        &Op::Int(Some(to)) | &Op::Long(Some(to)) => logical(to),
        Op::Int(_) | Op::Byte | Op::Part => plain("an int", "`i32`"),
        Op::Long(_) => plain("a long", "`i64`"),
        Op::Float => plain("a float", "`f32`"),
        Op::Double => plain("a double", "`f64`"),
        Op::Promote(_, Number::Long) => plain("a number", "`i64`"),
        Op::Promote(..) => plain("a number", "`f64`"),
        Op::String | Op::Tag(_) | Op::EnumFromString(_) => plain("a string", "`String`"),
        Op::Bytes(_) | Op::ByteSequence(_) | Op::UnknownFields(_) => plain("bytes", "`Vec<u8>`"),
        Op::Temporal(op) => logical(op.to),
        Op::Annotated(op) => logical(op.to),
        Op::Enum(_) => plain("an enum", "an enum with its symbols or `String`"),
        Op::Array(_) => plain("an array", "a `Vec`"),
        Op::Map(_) => plain("a map", "a `HashMap`"),
        Op::Record(_) => plain("a record", "a struct with its fields or `avro_serde::Value`"),
        _ => plain("a union", "an enum with a variant for each branch or `avro_serde::Value`"),
    }
}
