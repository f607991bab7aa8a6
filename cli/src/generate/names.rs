//! Rust names for Avro names.
//!
//! All are ASCII, since only a crate's root can turn off the lints on other identifiers.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// Names that the generated code uses unqualified, or that the derive takes for standard types.
const STANDARD_TYPES: [&str; 15] = [
    "Arc",
    "AvroSchema",
    "BTreeMap",
    "BTreeSet",
    "Box",
    "Cow",
    "Deserialize",
    "HashMap",
    "HashSet",
    "Option",
    "Rc",
    "Serialize",
    "String",
    "Vec",
    "VecDeque",
];

/// A name for a field or a module.
pub fn snake_case(name: &str) -> String {
    let is_rust_style = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && name.contains(char::is_alphabetic)
        && !name.contains("__");
    let name =
        if is_rust_style { name.to_owned() } else { deunicode::deunicode(name).to_snake_case() };
    match &*name {
        "" => "unnamed".to_owned(),
        // These have no raw form.
        "self" | "super" | "crate" => name + "_",
        _ if name.starts_with(char::is_numeric) => format!("_{name}"),
        _ => name,
    }
}

/// A name for a variant, or a part of the name of a type.
pub fn camel_case(name: &str) -> String {
    let name = deunicode::deunicode(name).to_upper_camel_case();
    match &*name {
        "" => "Unnamed".to_owned(),
        "Self" => name + "_",
        _ if name.starts_with(char::is_numeric) => format!("V{name}"),
        _ => name,
    }
}

/// A name for a type. `kind` is put after one that is taken by the standard library.
pub fn type_name(name: &str, kind: &str) -> String {
    let is_rust_style = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && name != "Self";
    let name = if is_rust_style { name.to_owned() } else { camel_case(name) };
    if STANDARD_TYPES.contains(&&*name) { name + kind } else { name }
}

/// `name` must come from this module. A keyword becomes a raw identifier.
pub fn ident(name: &str) -> Ident {
    // Every keyword that can get here is all lower-case letters, and parsing is slow.
    if !name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Ident::new(name, Span::call_site());
    }
    match syn::parse_str(name) {
        Ok(ident) if name != "gen" => ident,
        _ => Ident::new_raw(name, Span::call_site()),
    }
}

/// The names in use in one module, struct or enum.
#[derive(Default)]
pub struct Scope {
    /// The Rust names given out, and every Avro name of the scope.
    taken: HashSet<String>,
    last_numbers: HashMap<String, usize>,
}

impl Scope {
    /// Returns `wanted` if it is free, or else `wanted` with the first free number.
    pub fn unique_name(&mut self, wanted: &str) -> String {
        let is_type = wanted.starts_with(char::is_uppercase);
        let (stem, separator) = (wanted.trim_end_matches('_'), if is_type { "" } else { "_" });
        let number = self.last_numbers.entry(wanted.to_owned()).or_insert(1);
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{stem}{separator}{number}");
        }
        name
    }

    /// Returns a name for each pair of an Avro name and the Rust name wanted for it.
    ///
    /// An Avro name's exact spelling is given only to that name. Otherwise the symbol `mW` could
    /// become the variant `MW`, and a programmer who meant the symbol `MW` would write the wrong one.
    pub fn unique_names<'a>(
        &mut self,
        pairs: impl Iterator<Item = (&'a str, String)>,
    ) -> Vec<String> {
        let pairs: Vec<_> = pairs.collect();
        self.taken.extend(pairs.iter().map(|&(avro, _)| avro.to_owned()));
        // The branches of a union can have the same short name.
        let mut unchanged = HashSet::new();
        let name =
            |(avro, wanted): (&'a str, String)| match avro == wanted && unchanged.insert(avro) {
                true => wanted,
                false => self.unique_name(&wanted),
            };
        pairs.into_iter().map(name).collect()
    }
}
