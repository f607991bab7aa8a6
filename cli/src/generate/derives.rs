//! The derives of a type, and the attributes that the user adds to it.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::modules::{ALLOWED_LINTS, Modules};
use super::names::ident;
use super::overrides::{Overrides, last_segment, relocated};

/// The standard derives of a record, a union or a newtype.
pub const DATA: &[&str] = &["Debug", "Clone", "PartialEq"];
pub const ENUM: &[&str] = &["Debug", "Clone", "Copy", "PartialEq", "Eq", "Hash"];
pub const FIXED: &[&str] = &["Debug", "Clone", "PartialEq", "Eq", "Hash"];

const EXTERNAL: [&str; 3] = ["avro_serde::AvroSchema", "serde::Serialize", "serde::Deserialize"];

pub struct Derives {
    pub standard: &'static [&'static str],
    /// The name by which options choose the type.
    pub name: String,
    /// The record whose field the type was made for. It needs that record's derives.
    pub record: Option<String>,
}

impl Derives {
    /// The attributes for a type in the module `at`. If it `has_default`, that is not derived.
    pub fn attributes(
        &self,
        has_default: bool,
        overrides: &Overrides,
        modules: &mut Modules,
        at: &[String],
    ) -> TokenStream {
        let standard = self.standard.iter().map(|name| ident(name));
        let external = EXTERNAL.map(|path| modules.external(at, path));
        let mut tokens = match at {
            // Nothing is imported there, and the paths fill a line by themselves.
            [] => {
                let allow = ALLOWED_LINTS.parse::<TokenStream>().ok();
                quote!(#allow #[derive(#(#standard),*)] #[derive(#(#external),*)])
            }
            _ => quote!(#[derive(#(#standard,)* #(#external),*)]),
        };
        let present = self.standard.iter().chain(&["AvroSchema", "Serialize", "Deserialize"]);
        let present = present.chain(has_default.then_some(&"Default"));
        let mut present: HashSet<_> = present.map(|&name| name.to_owned()).collect();
        let names: Vec<&str> =
            [&self.name].into_iter().chain(&self.record).map(|it| &**it).collect();
        let mut extra = overrides.derives(&names);
        extra.retain(|path| present.insert(identity(path)));
        let extra = (!extra.is_empty()).then(|| quote!(#[derive(#(#extra),*)]));
        let attributes = overrides.type_attributes(&self.name);
        tokens.extend(relocated(&quote!(#extra #(#attributes)*), at));
        tokens
    }
}

/// The same text for each way to spell a derive that the generator knows. Other crates have their
/// own `Serialize`.
fn identity(path: &syn::Path) -> String {
    let is_known = path.segments.first().is_some_and(|first| {
        ["std", "core", "serde", "avro_serde"].iter().any(|name| first.ident == name)
    });
    if is_known { last_segment(path) } else { path.to_token_stream().to_string() }
}
