//! Builds the text of large schemas.

pub fn list(count: usize, item: impl FnMut(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

pub fn record(name: &str, fields: &str) -> String {
    format!(r#"{{"type":"record","name":"{name}","fields":[{fields}]}}"#)
}

pub fn field(name: &str, ty: &str) -> String {
    format!(r#"{{"name":"{name}","type":{ty}}}"#)
}

pub fn defaulted(name: &str, ty: &str, default: &str) -> String {
    format!(r#"{{"name":"{name}","type":{ty},"default":{default}}}"#)
}

pub fn array(items: &str) -> String {
    format!(r#"{{"type":"array","items":{items}}}"#)
}

pub fn map(values: &str) -> String {
    format!(r#"{{"type":"map","values":{values}}}"#)
}

/// `inner` within `levels` of `open` and `close`.
pub fn nest(open: &str, inner: &str, close: &str, levels: usize) -> String {
    [&open.repeat(levels), inner, &close.repeat(levels)].concat()
}

/// The definitions of `R0` to `R{length}`, in which each holds the one before it by name.
pub fn chain(length: usize) -> Vec<String> {
    let link = |at: usize| record(&format!("R{}", at + 1), &field("inner", &format!("\"R{at}\"")));
    [record("R0", &field("end", "\"int\""))].into_iter().chain((0..length).map(link)).collect()
}

/// Records that each hold the one before twice, down to `leaf`. `extra` goes into each field.
pub fn doubling(levels: usize, leaf: &str, extra: &str) -> String {
    (1..=levels).fold(record("D0", leaf), |inner, level| {
        let left = field("left", &format!("{inner}{extra}"));
        let right = field("right", &format!("\"D{}\"{extra}", level - 1));
        record(&format!("D{level}"), &format!("{left},{right}"))
    })
}
