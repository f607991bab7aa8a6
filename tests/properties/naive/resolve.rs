//! Resolves a whole datum at a time, looking everything up as it goes.

use avro_serde::schema::{Field, LogicalType, Type, TypeKind};
use serde_json::Value as Json;

use super::logical::{convert, related};
use super::rust_types;
use crate::generate::Datum;

/// Which pairs of types resolve.
#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Avro,
    /// Also the forms that a derived Rust type can be written in.
    Rust,
}

impl Rules {
    fn converts(self, writer: Type<'_>, reader: Type<'_>) -> bool {
        self == Self::Rust && rust_types::reads(writer, reader)
    }
}

/// `datum` of the type `writer`, as a datum of `reader`.
pub fn resolve(datum: &Datum, writer: Type<'_>, reader: Type<'_>, rules: Rules) -> Option<Datum> {
    let (datum, taken) = match datum {
        Datum::Branch(index, content) => (&**content, writer.branches().nth(*index)?),
        _ => (datum, writer),
    };
    let (index, target) = target(taken, writer, reader, rules)?;
    let content = match rules.converts(taken, target) {
        true => rust_types::convert(datum, taken, target)?,
        false => resolve_content(datum, taken, target, rules)?,
    };
    Some(match reader.kind() {
        TypeKind::Union => Datum::Branch(index, content.into()),
        _ => content,
    })
}

/// Whether all is well short of the writer's union branches and symbols, which wait for data.
pub fn can_resolve<'a>(writer: Type<'a>, reader: Type<'a>, rules: Rules) -> bool {
    let has_value = |field: Field<'_>, writer, reader| {
        source(field, writer, reader).is_some() || field.default_json().is_some()
    };
    pairs(writer, reader, rules, false).into_iter().all(|(writer, reader)| {
        reader.is_some_and(|reader| {
            rules.converts(writer, reader)
                || reader.fields().all(|field| has_value(field, writer, reader))
        })
    })
}

/// Whether some datum of `writer` has a part that only [`Rules::Rust`] read.
#[cfg(feature = "derive")]
pub fn needs_rust_rules<'a>(writer: Type<'a>, reader: Type<'a>) -> bool {
    (pairs(writer, reader, Rules::Rust, true).into_iter())
        .any(|(writer, reader)| reader.is_some_and(|reader| rust_types::reads(writer, reader)))
}

/// Each type within `writer` that is read, and the part of `reader` that reads it, if one does.
fn pairs<'a>(
    writer: Type<'a>,
    reader: Type<'a>,
    rules: Rules,
    enters_unions: bool,
) -> Vec<(Type<'a>, Option<Type<'a>>)> {
    let (mut pending, mut seen, mut pairs) = (vec![(writer, reader)], Vec::new(), Vec::new());
    while let Some((writer, reader)) = pending.pop() {
        let itself = (writer.kind() != TypeKind::Union).then_some(writer);
        for taken in writer.branches().filter(|_| enters_unions).chain(itself) {
            let reader = target(taken, writer, reader, rules).map(|(_, reader)| reader);
            pairs.push((taken, reader));
            let Some(reader) = reader.filter(|&it| !rules.converts(taken, it)) else { continue };
            pending.extend(taken.items().zip(reader.items()));
            if taken.kind() == TypeKind::Record && !seen.contains(&(taken.label(), reader.label()))
            {
                seen.push((taken.label(), reader.label()));
                let pair = |field| Some((source(field, taken, reader)?.1.ty(), Field::ty(field)));
                pending.extend(reader.fields().filter_map(pair));
            }
        }
    }
    pairs
}

pub(super) fn has_rivals(ty: Type<'_>) -> bool {
    ty.branches().filter(|branch| branch.kind() != TypeKind::Null).count() > 1
}

/// The part of `reader` that reads `taken`, which is `writer` or one of its branches.
fn target<'r>(
    taken: Type<'_>,
    writer: Type<'_>,
    reader: Type<'r>,
    rules: Rules,
) -> Option<(usize, Type<'r>)> {
    let options: Vec<_> = match reader.kind() {
        TypeKind::Union => reader.branches().enumerate().collect(),
        _ => vec![(0, reader)],
    };
    let first = |fits: &dyn Fn(Type<'_>) -> bool| options.iter().copied().find(|(_, ty)| fits(*ty));
    let short = |name: &str| name.rsplit('.').next() == taken.name();
    let same_kind = |ty: Type<'_>| ty.kind() == taken.kind();
    let agrees = |ty: Type<'_>| related(taken, ty) != Some(false);
    let by_name = first(&|ty| same_kind(ty) && ty.name().is_some() && ty.label() == taken.label())
        .or_else(|| first(&|ty| same_kind(ty) && ty.aliases().any(|a| a == taken.label())))
        .or_else(|| first(&|ty| same_kind(ty) && short(ty.label())))
        .or_else(|| first(&|ty| same_kind(ty) && ty.aliases().any(short)));
    let is_unnamed = taken.name().is_none();
    let by_type = first(&|ty| is_unnamed && same_kind(ty) && related(taken, ty) == Some(true))
        .or_else(|| first(&|ty| related(taken, ty) == Some(true)))
        .or_else(|| first(&|ty| is_unnamed && same_kind(ty) && agrees(ty)))
        .or_else(|| first(&|ty| promotes(taken, ty) && agrees(ty)));
    let unrivalled = first(&|ty| {
        ty.kind() != TypeKind::Null && (overlap(taken, ty) || rules.converts(taken, ty))
    })
    .filter(|_| !has_rivals(writer) && !has_rivals(reader));
    by_name.or(by_type).or(unrivalled).filter(|&(_, ty)| {
        // The bytes of a decimal are not its digits.
        let garbles = ty.kind() == TypeKind::String && taken.logical_type().is_some();
        let is_promotion = promotes(taken, ty) && !garbles;
        related(taken, ty).unwrap_or(same_kind(ty) || is_promotion || is_uuid(taken, ty))
            || rules.converts(taken, ty)
    })
}

fn promotes(writer: Type<'_>, reader: Type<'_>) -> bool {
    let numbers = ["int", "long", "float", "double"];
    let rank = |ty: Type<'_>| numbers.iter().position(|name| *name == ty.label());
    matches!((writer.label(), reader.label()), ("string", "bytes") | ("bytes", "string"))
        || rank(writer).zip(rank(reader)).is_some_and(|(from, to)| from < to)
}

/// Sixteen plain bytes can be read as a UUID on either base.
fn is_uuid(writer: Type<'_>, reader: Type<'_>) -> bool {
    (writer.kind(), writer.logical_type(), reader.logical_type())
        == (TypeKind::Fixed(16), None, Some(LogicalType::Uuid))
}

fn overlap(writer: Type<'_>, reader: Type<'_>) -> bool {
    match reader.kind() {
        TypeKind::Record => {
            reader.fields().len() == 0
                || reader.fields().any(|field| source(field, writer, reader).is_some())
        }
        TypeKind::Enum => reader.symbols().any(|ours| writer.symbols().any(|its| its == ours)),
        _ => true,
    }
}

/// The writer's field for `field`. A renamed field keeps its data from a successor to its name.
fn source<'w>(field: Field<'_>, writer: Type<'w>, reader: Type<'_>) -> Option<(usize, Field<'w>)> {
    let named = |name: &str| writer.fields().enumerate().find(|(_, field)| field.name() == name);
    let heir = |name: &str| {
        let mut renamed = reader.fields().filter(|other| named(other.name()).is_none());
        renamed.find(|other| other.aliases().any(|alias| alias == name)).map(Field::name)
    };
    let own = named(field.name()).filter(|_| heir(field.name()).is_none());
    own.or_else(|| field.aliases().filter(|a| heir(a) == Some(field.name())).find_map(named))
}

fn resolve_content(
    datum: &Datum,
    writer: Type<'_>,
    reader: Type<'_>,
    rules: Rules,
) -> Option<Datum> {
    if related(writer, reader) == Some(true) || is_uuid(writer, reader) {
        return convert(datum, writer, reader);
    }
    let item = |datum| resolve(datum, writer.items()?, reader.items()?, rules);
    Some(match (datum, reader.kind()) {
        (&Datum::Number(number), TypeKind::Float) => Datum::Float((number as f32).to_bits()),
        (&Datum::Number(number), TypeKind::Double) => Datum::Double((number as f64).to_bits()),
        (&Datum::Float(bits), TypeKind::Double) => {
            Datum::Double(f64::from(f32::from_bits(bits)).to_bits())
        }
        (&Datum::Number(index), TypeKind::Enum) => {
            let find = |wanted: Option<&str>| reader.symbols().position(|s| Some(s) == wanted);
            let symbol = writer.symbols().nth(index as usize);
            Datum::Number(find(symbol).or(find(reader.default_symbol()))? as i64)
        }
        (Datum::Prefixed(bytes), TypeKind::String) if str::from_utf8(bytes).is_err() => {
            return None;
        }
        (Datum::Array(items), _) => Datum::Array(items.iter().map(item).collect::<Option<_>>()?),
        (Datum::Map(entries), _) => {
            let entries = entries.iter().map(|(key, value)| Some((key.clone(), item(value)?)));
            Datum::Map(entries.collect::<Option<_>>()?)
        }
        (Datum::Record(values), _) => {
            let fields = reader.fields().map(|field| match source(field, writer, reader) {
                Some((index, source)) => resolve(&values[index], source.ty(), field.ty(), rules),
                None => default_of(field, 0),
            });
            Datum::Record(fields.collect::<Option<_>>()?)
        }
        _ => datum.clone(),
    })
}

fn default_of(field: Field<'_>, depth: usize) -> Option<Datum> {
    from_json(&serde_json::from_str(field.default_json()?).ok()?, field.ty(), depth)
}

fn from_json(json: &Json, ty: Type<'_>, depth: usize) -> Option<Datum> {
    let depth = Some(depth + 1).filter(|&depth| depth < 100)?;
    let bytes = || json.as_str()?.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<_>>>();
    let item = |json| from_json(json, ty.items()?, depth);
    Some(match ty.kind() {
        TypeKind::Null => json.as_null().map(|()| Datum::Null)?,
        TypeKind::Boolean => Datum::Boolean(json.as_bool()?),
        TypeKind::Int | TypeKind::Long => {
            Datum::Number(json.as_f64().filter(|number| number.fract() == 0.0)? as i64)
        }
        TypeKind::Float => Datum::Float((json.as_f64()? as f32).to_bits()),
        TypeKind::Double => Datum::Double(json.as_f64()?.to_bits()),
        TypeKind::String => Datum::Prefixed(json.as_str()?.into()),
        TypeKind::Bytes => Datum::Prefixed(bytes()?),
        TypeKind::Fixed(size) => Datum::Fixed(bytes().filter(|bytes| bytes.len() == size)?),
        TypeKind::Enum => Datum::Number(ty.symbols().position(|symbol| json == symbol)? as i64),
        TypeKind::Array => Datum::Array(json.as_array()?.iter().map(item).collect::<Option<_>>()?),
        TypeKind::Map => {
            let entries = json.as_object()?.iter().map(|(key, v)| Some((key.clone(), item(v)?)));
            Datum::Map(entries.collect::<Option<_>>()?)
        }
        TypeKind::Union => ty.branches().enumerate().find_map(|(index, branch)| {
            Some(Datum::Branch(index, from_json(json, branch, depth)?.into()))
        })?,
        TypeKind::Record => {
            let members = json.as_object()?;
            let fields = ty.fields().map(|field| match members.get(field.name()) {
                Some(member) => from_json(member, field.ty(), depth),
                None => default_of(field, depth),
            });
            Datum::Record(fields.collect::<Option<_>>()?)
        }
    })
}
