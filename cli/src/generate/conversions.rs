//! `Display` and `FromStr` for an enum, and `From` for a union.

use std::collections::HashMap;

use avro_serde::schema::Type;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::modules::Modules;
use super::names::ident;
use super::shape::ItemPath;
use super::types::{Lifetime, RustType};

pub fn display(ty: Type<'_>, path: &ItemPath, variants: &[Ident], modules: &mut Modules) {
    let [display, formatter, result] = ["Display", "Formatter", "Result"]
        .map(|name| modules.external(&path.module, &format!("std::fmt::{name}")));
    let (name, symbols) = (ident(&path.name), ty.symbols());
    let parameter = if variants.is_empty() { quote!(_) } else { quote!(f) };
    let item = quote! {
        impl #display for #name {
            fn fmt(&self, #parameter: &mut #formatter<'_>) -> #result {
                match *self { #(Self::#variants => f.pad(#symbols),)* }
            }
        }
    };
    modules.push(&path.module, item);
}

pub fn from_str(ty: Type<'_>, path: &ItemPath, variants: &[Ident], modules: &mut Modules) {
    let [from_str, result, error, serde_error] =
        ["std::str::FromStr", "std::result::Result", "avro_serde::Error", "serde::de::Error"]
            .map(|name| modules.external(&path.module, name));
    let (name, symbols) = (ident(&path.name), ty.symbols());
    let message = format!("{{text:?}} is not a symbol of {}", ty.label().replace(['{', '}'], ""));
    let unknown = quote!(#result::Err(#serde_error::custom(format_args!(#message))));
    let body = match variants {
        [] => unknown,
        _ => quote!(match text { #(#symbols => #result::Ok(Self::#variants),)* _ => #unknown }),
    };
    let item = quote! {
        impl #from_str for #name {
            type Err = #error;
            fn from_str(text: &str) -> #result<Self, #error> { #body }
        }
    };
    modules.push(&path.module, item);
}

/// Adds `From` for each type that only one variant holds. A boxed type converts with or without its
/// box, and `String` also from `&str`.
pub fn from_branches(
    path: &ItemPath,
    lifetime: Lifetime,
    variants: &[(Ident, RustType)],
    modules: &mut Modules,
) {
    let mut sources = Vec::new();
    for (variant, held) in variants {
        sources.push((held.tokens.clone(), quote!(Self::#variant(value))));
        sources
            .extend(held.unboxed().map(|ty| (ty.clone(), quote!(Self::#variant(Box::new(value))))));
        if held.tokens.to_string() == "String" {
            sources.push((quote!(&str), quote!(Self::#variant(String::from(value)))));
        }
    }
    // The user may spell a type with another path than the generator does.
    let has_user_type = variants.iter().any(|(_, held)| held.is_users);
    let key = |ty: &TokenStream| if has_user_type { without_paths(ty) } else { ty.to_string() };
    let mut counts: HashMap<String, usize> = HashMap::new();
    sources.iter().for_each(|(ty, _)| *counts.entry(key(ty)).or_default() += 1);
    let from = modules.external(&path.module, "std::convert::From");
    let (name, generics) = (ident(&path.name), lifetime.generics());
    for (ty, value) in sources.iter().filter(|(ty, _)| counts[&key(ty)] == 1) {
        let body = quote!(fn from(value: #ty) -> Self { #value });
        modules.push(&path.module, quote!(impl #generics #from<#ty> for #name #generics { #body }));
    }
}

/// The text of `ty`, with only the last segment of each path, and with no lifetimes.
fn without_paths(ty: &TokenStream) -> String {
    let text = ty.to_string().replace("::", " :: ");
    let mut words: Vec<&str> = Vec::new();
    for word in text.split_whitespace().filter(|word| !word.starts_with('\'')) {
        match word {
            "::" => {
                _ = words.pop_if(|last| last.ends_with(|c: char| c.is_alphanumeric() || c == '_'))
            }
            _ => words.push(word),
        }
    }
    words.concat()
}
