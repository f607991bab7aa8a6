//! Parses the path of an accessor, such as `lines[*].tags["gift"]`.

use super::project::check_path;
use crate::error::{Result, clipped, error};
use crate::schema::{MAX_NESTING, Type};

/// One step of a path.
pub(super) enum Step<'t> {
    Field(&'t str),
    /// `[3]`
    Index(usize),
    /// `["key"]`
    Key(String),
    /// `[*]`
    Every,
}

/// The steps of `path`, whose field names must exist in `root`.
pub(super) fn parse<'t>(path: &'t str, root: Type<'_>) -> Result<Vec<Step<'t>>> {
    // A lenient schema may have brackets in its names.
    match check_path(root, path) {
        Ok(()) => return Ok(path.split('.').map(Step::Field).collect()),
        Err(error) if !path.contains('[') => return Err(error),
        Err(_) => {}
    }
    let (mut steps, mut names, mut rest) = (Vec::new(), Vec::new(), path);
    while !rest.is_empty() {
        let Some((step, later)) = first_step(rest, steps.is_empty()) else {
            return Err(error!(
                Schema,
                "the path is malformed at `{}`: expected `.name`, `[0]`, `[\"key\"]` or `[*]`",
                clipped(rest)
            ));
        };
        if steps.len() == MAX_NESTING {
            return Err(error!(Schema, "a path cannot have more than {MAX_NESTING} steps"));
        }
        if let Step::Field(name) = step {
            names.push(name);
        }
        steps.push(step);
        rest = later;
    }
    if !names.is_empty() {
        check_path(root, &names.join("."))?;
    }
    Ok(steps)
}

/// The step that `text` starts with, and the text after it.
fn first_step(text: &str, is_start: bool) -> Option<(Step<'_>, &str)> {
    let Some(inside) = text.strip_prefix('[') else {
        let text = if is_start { text } else { text.strip_prefix('.')? };
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        return (!name.is_empty()).then_some((Step::Field(name), rest));
    };
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter();
        let key = strings.next()?.ok()?;
        return Some((Step::Key(key), inside[strings.byte_offset()..].strip_prefix(']')?));
    }
    match inside.split_once(']')? {
        ("*", rest) => Some((Step::Every, rest)),
        (index, rest) => Some((Step::Index(index.parse().ok()?), rest)),
    }
}
