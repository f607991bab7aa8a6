//! A [`Value`] as plain JSON, written with no recursion, so that any depth prints.

use std::{fmt, io};

use super::Value;
use crate::schema::print::indent;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Vec::new();
        write_json(self, &mut out).map_err(|_| fmt::Error)?;
        let json = String::from_utf8(out).map_err(|_| fmt::Error)?;
        f.write_str(&if f.alternate() { indent(&json) } else { json })
    }
}

fn write_json(root: &Value, out: &mut Vec<u8>) -> io::Result<()> {
    // Each open array or object, with the index of its next member.
    let mut open = Vec::new();
    begin(root, out, &mut open)?;
    while let Some((parent, index)) = open.pop() {
        let Some((key, value)) = member(parent, index) else {
            out.push(if parent.is_array() { b']' } else { b'}' });
            continue;
        };
        open.push((parent, index + 1));
        if index > 0 {
            out.push(b',');
        }
        if let Some(key) = key {
            serde_json::to_writer(&mut *out, key)?;
            out.push(b':');
        }
        begin(value, out, &mut open)?;
    }
    Ok(())
}

fn begin<'v>(
    mut value: &'v Value,
    out: &mut Vec<u8>,
    open: &mut Vec<(&'v Value, usize)>,
) -> io::Result<()> {
    while let Value::Union(branch) = value {
        value = &branch.value;
    }
    out.push(match value {
        Value::Array(_) => b'[',
        Value::Map(_) | Value::Record(_) => b'{',
        scalar => return Ok(serde_json::to_writer(out, scalar)?),
    });
    open.push((value, 0));
    Ok(())
}

fn member(parent: &Value, index: usize) -> Option<(Option<&str>, &Value)> {
    match parent {
        Value::Array(items) => Some((None, items.get(index)?)),
        Value::Map(entries) => entries.get(index).map(|(key, value)| (Some(&**key), value)),
        Value::Record(record) => {
            Some((Some(record.names.fields.get(index)?), &record.values[index]))
        }
        _ => None,
    }
}
