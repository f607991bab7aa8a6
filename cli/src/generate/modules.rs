//! The tree of modules: paths from one to another, and the layout of the whole source.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::quote;

use super::names::{Scope, ident};

/// The names of the modules that lead to one. Empty for the top of the source.
pub type ModulePath = Vec<String>;

/// No type is ever given one of these names, so importing them is safe.
const IMPORTED: [&str; 4] = [
    "avro_serde::AvroSchema",
    "serde::Deserialize",
    "serde::Serialize",
    "std::collections::HashMap",
];

/// For each outermost module and type. A program seldom uses all types, and the schema decides the
/// names, sizes and nesting that Clippy has opinions on.
pub const ALLOWED_LINTS: &str = "#[allow(dead_code, clippy::all)]";

#[derive(Default)]
struct Module {
    scope: Scope,
    /// The names to import from each path.
    imports: BTreeMap<String, BTreeSet<String>>,
    items: Vec<TokenStream>,
}

/// A module sorts directly before those inside it.
#[derive(Default)]
pub struct Modules(BTreeMap<ModulePath, Module>);

impl Modules {
    fn module(&mut self, path: &[String]) -> &mut Module {
        self.0.entry(path.to_vec()).or_default()
    }

    /// The names of the types in a module, which is made if need be, with those around it.
    pub fn scope(&mut self, path: &[String]) -> &mut Scope {
        if !self.0.contains_key(path) {
            (0..path.len()).for_each(|depth| _ = self.module(&path[..depth]));
        }
        &mut self.module(path).scope
    }

    pub fn fill(&mut self, path: &[String], place: usize, item: TokenStream) {
        self.module(path).items[place] = item;
    }

    pub fn push(&mut self, path: &[String], item: TokenStream) {
        self.module(path).items.push(item);
    }

    /// Takes an empty place after the module's items, for [`Self::fill`], and returns its index.
    pub fn reserve(&mut self, path: &[String]) -> usize {
        self.push(path, TokenStream::new());
        self.module(path).items.len() - 1
    }

    /// How the module `from` names an item of another crate.
    pub fn external(&mut self, from: &[String], path: &str) -> TokenStream {
        let mut segments = path.split("::").map(ident).peekable();
        let crate_name = segments.peek().map(ToString::to_string);
        let is_shadowed = self.0.contains_key(&[from, crate_name.as_slice()].concat());
        let root = if is_shadowed { quote!(::) } else { quote!() };
        match path.rsplit_once("::") {
            // The top imports nothing, so that it can be included beside the user's own imports.
            Some((parent, name)) if !from.is_empty() && IMPORTED.contains(&path) => {
                let imports = &mut self.module(from).imports;
                imports.entry(format!("{root}{parent}")).or_default().insert(name.to_owned());
                let name = ident(name);
                quote!(#name)
            }
            _ => quote!(#root #(#segments)::*),
        }
    }

    /// Items are formatted one at a time, because `prettyplease` leaves no blank line between them.
    pub fn print(self) -> syn::Result<String> {
        let (mut source, mut depth) = (Source::default(), 0);
        for (path, module) in self.0 {
            if let Some((name, outer)) = path.split_last() {
                source.close(depth, outer.len());
                let allow =
                    if outer.is_empty() { format!("{ALLOWED_LINTS}\n") } else { String::new() };
                source.paragraph(outer.len(), &format!("{allow}pub mod {} {{", ident(name)));
            }
            depth = path.len();
            let mut imports: Vec<_> = module.imports.into_iter().collect();
            imports.sort_by_key(|(parent, _)| !parent.ends_with("std::collections"));
            let imports = imports.into_iter().map(|(parent, names)| {
                format!("use {parent}::{{{}}};", Vec::from_iter(names).join(", "))
            });
            source.paragraph(
                depth,
                &prettyplease::unparse(&syn::parse_str(&String::from_iter(imports))?),
            );
            for item in module.items {
                source.paragraph(depth, &prettyplease::unparse(&syn::parse2(item)?));
            }
        }
        source.close(depth, 0);
        Ok(source.0)
    }
}

/// How the module `from` names the type `name` of the module `to`.
pub fn relative_path(from: &[String], to: &[String], name: &str) -> TokenStream {
    let shared = from.iter().zip(to).take_while(|(from, to)| from == to).count();
    let up = from[shared..].iter().map(|_| quote!(super));
    let (down, name) = (to[shared..].iter().map(|module| ident(module)), ident(name));
    quote!(#(#up::)* #(#down::)* #name)
}

#[derive(Default)]
struct Source(String);

impl Source {
    /// Line breaks within literals are escaped, so indenting changes none of them.
    fn lines(&mut self, depth: usize, text: &str) {
        for line in text.lines() {
            self.0.extend(std::iter::repeat_n("    ", depth).chain([line, "\n"]));
        }
    }

    fn paragraph(&mut self, depth: usize, text: &str) {
        if !(text.is_empty() || self.0.is_empty() || self.0.ends_with("{\n")) {
            self.0.push('\n');
        }
        self.lines(depth, text);
    }

    fn close(&mut self, from_depth: usize, to_depth: usize) {
        (to_depth..from_depth).rev().for_each(|depth| self.lines(depth, "}"));
    }
}
