//! An accessor gives what indexing the whole `Value` gives.

use avro_serde::schema::{Type, TypeKind};
use avro_serde::{Accessor, Result, Value};

use super::assert_same;
use crate::generate::Source;

#[derive(Debug)]
enum Step {
    Field(String),
    Index(usize),
    Key(String),
    Every,
}

/// Checks some paths of `root` in `bytes`, which read as `whole`.
pub(super) fn check(
    compile: impl Fn(&str) -> Result<Accessor>,
    root: Type<'_>,
    (bytes, whole): (&[u8], &Value),
    source: &mut Source<'_>,
    context: std::fmt::Arguments<'_>,
) {
    for _ in 0..3 {
        let steps = steps(root, whole, source);
        let text: String = steps.iter().map(text).collect();
        let path = text.strip_prefix('.').unwrap_or(&text);
        let context = format_args!("{path}\n{context}");
        match compile(path) {
            Ok(accessor) => {
                let found = accessor.get(bytes).unwrap_or_else(|e| panic!("{e}\n{context}"));
                assert_same(&without_branches(&found, &steps), &select(whole, &steps), context);
            }
            // Another branch of a union may be a collection of records that have the field.
            Err(error) if steps.is_empty() || error.message().contains("many values") => {}
            Err(error) => panic!("{error}\n{context}"),
        }
    }
}

/// A path of `ty`. It prefers the keys that `value` has.
fn steps(mut ty: Type<'_>, mut value: &Value, source: &mut Source<'_>) -> Vec<Step> {
    let mut steps = Vec::new();
    while steps.len() < 6 && (steps.is_empty() || !source.one_in(6)) {
        let has_parts = |ty: &Type<'_>| ty.items().is_some() || ty.fields().len() > 0;
        let mut choices: Vec<_> = ty.branches().chain([ty]).filter(has_parts).collect();
        if choices.is_empty() {
            break;
        }
        ty = choices.swap_remove(source.below(choices.len()));
        let entries = if let Value::Map(entries) = value.content() { &entries[..] } else { &[] };
        let step = match ty.items() {
            None => {
                let field = ty.fields().nth(source.below(ty.fields().len())).unwrap();
                (ty, value) = (field.ty(), &value[field.name()]);
                steps.push(Step::Field(field.name().to_owned()));
                continue;
            }
            Some(_) if source.one_in(2) => Step::Every,
            Some(_) if ty.kind() == TypeKind::Array => Step::Index(source.below(4)),
            Some(_) => {
                let entry = entries.get(source.below(entries.len() + 1));
                Step::Key(entry.map_or("absent", |(key, _)| key).to_owned())
            }
        };
        ty = ty.items().unwrap();
        value = entries.first().map_or(&value[0], |(_, value)| value);
        steps.push(step);
    }
    steps
}

fn text(step: &Step) -> String {
    match step {
        Step::Field(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
        Step::Key(key) => format!("[{}]", serde_json::json!(key)),
        Step::Every => "[*]".to_owned(),
    }
}

fn select(value: &Value, steps: &[Step]) -> Value {
    let Some((step, later)) = steps.split_first() else { return value.content().clone() };
    let every =
        |items: Vec<&Value>| Value::Array(items.iter().map(|it| select(it, later)).collect());
    match (step, value.content()) {
        (Step::Field(name), Value::Record(_)) | (Step::Key(name), Value::Map(_)) => {
            select(&value[name], later)
        }
        (Step::Index(index), _) => select(&value[index], later),
        (Step::Every, Value::Array(items)) => every(items.iter().collect()),
        (Step::Every, Value::Map(entries)) => every(entries.iter().map(|it| &it.1).collect()),
        _ => Value::Null,
    }
}

/// What an accessor `found`, without the union branch around each value at the end of `steps`.
fn without_branches(found: &Value, steps: &[Step]) -> Value {
    match (steps.iter().position(|step| matches!(step, Step::Every)), found) {
        (Some(at), Value::Array(items)) => {
            Value::Array(items.iter().map(|it| without_branches(it, &steps[at + 1..])).collect())
        }
        _ => found.content().clone(),
    }
}
