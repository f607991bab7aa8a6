//! Finds the two files that define one name differently. The parser reports only the name.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::Error;
use super::inputs::in_files;
use super::selector::full_name;
use crate::format::without_comments;

/// The parser's `error` about `texts`, with the file or files that are at fault.
pub fn located(error: &avro_serde::Error, texts: &[(&Path, &str)]) -> Error {
    let message = error.to_string();
    let conflict = message.split_once("\" is defined twice").and_then(|(before, _)| {
        let name = before.rsplit_once('"')?.1;
        Some((name, differing(name, texts)?))
    });
    match conflict {
        Some((name, paths)) => {
            in_files(&format!("{name:?} is defined twice, in different ways"), &paths)
        }
        None => in_files(&message, &texts.iter().map(|&(path, _)| path).collect::<Vec<_>>()),
    }
}

/// The first file that defines `name`, and the first that defines it in another way.
fn differing<'p>(name: &str, texts: &[(&'p Path, &str)]) -> Option<[&'p Path; 2]> {
    let mut definitions = Vec::new();
    for &(path, text) in texts {
        let text = String::from_utf8_lossy(&without_comments(text)).into_owned();
        // Python writes these words for numbers, and JSON does not have them.
        let as_numbers = || text.replace("NaN", "0").replace("Infinity", "1");
        let json = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&as_numbers()));
        outline(&json.unwrap_or_default(), "", &mut |defined, outline| {
            definitions.extend((defined == name).then_some((path, outline)));
        });
    }
    // Custom attributes seldom matter, so they decide only if nothing else differs.
    let (first_path, first) = definitions.first()?;
    let other = (definitions.iter().find(|(_, it)| essentials(it) != essentials(first)))
        .or_else(|| definitions.iter().find(|(_, it)| it != first))?;
    Some([first_path, other.0])
}

/// The type `json` without docs, and with the named types in it replaced by their full names.
/// `define` is called with each of their definitions.
fn outline(json: &Value, namespace: &str, define: &mut impl FnMut(&str, Value)) -> Value {
    let qualified = |name: &str, namespace: &str| {
        let namespace = Some(namespace).filter(|it| !it.is_empty() && !name.contains('.'));
        full_name(namespace, name.trim_start_matches('.'))
    };
    let members = match json {
        Value::String(name) => return qualified(name, namespace).into(),
        Value::Array(types) => {
            return types.iter().map(|it| outline(it, namespace, define)).collect();
        }
        Value::Object(members) => members,
        other => return other.clone(),
    };
    let stated = json["namespace"].as_str().unwrap_or(namespace);
    let is_named = matches!(json["type"].as_str(), Some("record" | "error" | "enum" | "fixed"));
    let name = json["name"].as_str().filter(|_| is_named).map(|name| qualified(name, stated));
    let inner = match &name {
        Some(name) => name.rsplit_once('.').map_or("", |(namespace, _)| namespace),
        None if members.contains_key("protocol") => stated,
        None => namespace,
    };
    let kept = members.iter().filter_map(|(key, value)| match &**key {
        "doc" | "namespace" => None,
        "name" if is_named => None,
        "type" | "types" | "fields" | "items" | "values" => {
            Some((key, outline(value, inner, define)))
        }
        _ => Some((key, value.clone())),
    });
    let kept: BTreeMap<_, _> = kept.collect();
    match name {
        Some(name) => {
            define(&name, json!(kept));
            name.into()
        }
        None if kept.len() == 1 => kept.into_values().next().unwrap_or_default(),
        None => json!(kept),
    }
}

/// An outline with only the keys that decide how values are encoded and what they default to.
fn essentials(outline: &Value) -> Value {
    const KEYS: &str = "type name fields items values symbols size logicalType precision scale";
    match outline {
        Value::Array(items) => items.iter().map(essentials).collect(),
        Value::Object(members) => {
            let kept = KEYS.split(' ').filter_map(|key| Some((key, essentials(members.get(key)?))));
            let default = members.get("default").filter(|_| !members.contains_key("symbols"));
            match kept.chain(default.map(|it| ("default", it.clone()))).collect::<Vec<_>>() {
                mut kept if kept.len() == 1 => kept.remove(0).1,
                kept => kept.into_iter().collect(),
            }
        }
        other => other.clone(),
    }
}
