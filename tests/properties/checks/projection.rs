//! A projected read, or an accessor, equals the full read on those paths.

use avro_serde::schema::{Type, TypeKind};
use avro_serde::{Accessor, Decoder, Schema, Value};

use super::assert_same;
use crate::generate::{Datum, Source};
use crate::naive;

pub(super) fn check(writer: &Schema, datum: &Datum, bytes: &[u8], source: &mut Source<'_>) {
    let paths: Vec<_> = (0..=source.below(3)).map(|_| path(writer.root(), source)).collect();
    if paths.iter().any(Vec::is_empty) {
        return;
    }
    let texts: Vec<_> = paths.iter().map(|path| path.join(".")).collect();
    let context = format_args!("{texts:?} of {writer}\n{bytes:02x?}");
    let narrow = writer.project(&texts).unwrap();
    let kept = restrict(datum, writer.root(), &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let reparsed = Schema::parse(&narrow.to_string());
    for narrow in [&narrow, &reparsed.unwrap_or_else(|error| panic!("{error}\n{context}"))] {
        let read = Decoder::new(writer, narrow).and_then(|decoder| decoder.decode(bytes));
        let read = read.unwrap_or_else(|error| panic!("{error}\n{context}"));
        assert_same(&read, &naive::to_value(&kept, narrow.root()), context);
    }

    let reordered = writer.project_in_order(&texts).unwrap();
    let read = Decoder::new(writer, &reordered).and_then(|decoder| decoder.decode::<Value>(bytes));
    read.unwrap_or_else(|error| panic!("{error}\n{context}"));

    // These paths do not choose from a collection, so one that passes through it has no accessor.
    if let Ok(accessor) = Accessor::new(writer, &texts[0]) {
        let whole = naive::to_value(datum, writer.root());
        let expected = paths[0].iter().fold(&whole, |value, name| &value[name]);
        let found: Value = accessor.get(bytes).unwrap_or_else(|e| panic!("{e}\n{context}"));
        assert_same(found.content(), expected.content(), context);
    }
}

fn path<'a>(mut ty: Type<'a>, source: &mut Source<'_>) -> Vec<&'a str> {
    let mut names = Vec::new();
    while names.len() < 6 && (names.is_empty() || !source.one_in(4)) {
        let unnamed = ty.branches().chain(ty.items()).map(|inner| (None, inner));
        let steps: Vec<_> = unnamed.chain(ty.fields().map(|f| (Some(f.name()), f.ty()))).collect();
        let Some(&(name, inner)) = steps.get(source.below(steps.len())) else { break };
        names.extend(name);
        ty = inner;
    }
    names
}

fn restrict(datum: &Datum, ty: Type<'_>, paths: &[&[&str]]) -> Datum {
    let item = |datum| restrict(datum, ty.items().unwrap(), paths);
    match datum {
        _ if paths.iter().any(|path| path.is_empty()) => datum.clone(),
        Datum::Array(items) => Datum::Array(items.iter().map(item).collect()),
        Datum::Map(entries) => {
            Datum::Map(entries.iter().map(|(key, value)| (key.clone(), item(value))).collect())
        }
        &Datum::Branch(index, ref content) => {
            Datum::Branch(index, restrict(content, ty.branches().nth(index).unwrap(), paths).into())
        }
        Datum::Record(values) if ty.kind() == TypeKind::Record => {
            let fields = ty.fields().zip(values).filter_map(|(field, value)| {
                let rests: Vec<_> =
                    paths.iter().filter_map(|path| path.strip_prefix(&[field.name()])).collect();
                (!rests.is_empty()).then(|| restrict(value, field.ty(), &rests))
            });
            Datum::Record(fields.collect())
        }
        _ => datum.clone(),
    }
}
