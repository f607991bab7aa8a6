//! Holds the imports in `src/` to the layers of `docs/design.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use pretty_assertions::assert_eq;

/// From the bottom up. A module may import those in earlier rows, and earlier ones in its own row.
const LAYERS: [&[&str]; 13] = [
    &["error", "limits"],
    &["wire"],
    &["schema", "logical"],
    &["reflect"],
    &["resolve"],
    &["read"],
    &["specialize"],
    &["side_channel"],
    &["de", "ser", "columns"],
    &["value", "compare", "random"],
    &["codec", "stream"],
    &["container", "message", "json"],
    &["guide", "lib"],
];

/// Rows whose modules may not import each other at all.
const INDEPENDENT: [&str; 2] = ["de", "container"];

/// The code of each module of `src/`, without its comments.
fn modules() -> BTreeMap<String, String> {
    fn code(path: &Path) -> String {
        if path.is_dir() {
            return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
        }
        let text = fs::read_to_string(path).unwrap();
        text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
    }
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path)))
        .collect()
}

/// The word after each `crate::`. It is empty for `crate::{`, which would hide what is imported.
fn imports(code: &str) -> BTreeSet<&str> {
    let paths = code.split("crate::").skip(1);
    paths
        .map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
        .collect()
}

fn place(module: &str) -> Option<(usize, usize)> {
    LAYERS
        .iter()
        .enumerate()
        .find_map(|(row, names)| Some((row, names.iter().position(|name| *name == module)?)))
}

#[test]
fn imports_point_down() {
    let mut violations = Vec::new();
    for (module, code) in modules() {
        let own = place(&module).unwrap_or_else(|| panic!("{module} is in no layer"));
        let limit = if INDEPENDENT.contains(&LAYERS[own.0][0]) { (own.0, 0) } else { own };
        let upward = imports(&code)
            .into_iter()
            .filter(|&import| import != module && place(import).is_none_or(|place| place >= limit));
        violations.extend(upward.map(|import| format!("{module} imports crate::{import}")));
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn ops_are_compiled_and_read_without_serde() {
    let modules = modules();
    for module in ["resolve", "read", "columns"] {
        assert!(modules.get(module).is_none_or(|code| !code.contains("serde::")), "{module}");
    }
}

#[test]
fn only_wire_allows_unsafe_code() {
    let modules = modules();
    let allowing: Vec<_> = modules
        .iter()
        .filter(|(_, code)| code.contains("allow(unsafe_code"))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(allowing, ["wire"]);
}
