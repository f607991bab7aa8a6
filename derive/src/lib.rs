//! The `AvroSchema` derive macro. Use it through the `avro_serde` crate.
//!
//! It works in stages: `serde_model` and `attributes` read the input, `check` refuses what
//! Avro cannot express, and `expand` writes the type's definition as constant data.

mod attributes;
mod check;
mod expand;
mod literal;
mod serde_model;
mod skip_if;
mod syntax;

use proc_macro::TokenStream;

/// Derives the Avro schema of a struct or an enum.
///
/// It reads serde's own attributes, and doc comments become `doc`. The page
/// `avro_serde::guide::attributes` lists the `#[avro(...)]` attributes, with examples.
#[proc_macro_derive(AvroSchema, attributes(avro, serde))]
pub fn derive_avro_schema(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    let checked = serde_model::read(&input).and_then(|item| check::check(&item).map(|()| item));
    match checked {
        Ok(item) => expand::implementation(&input, &item),
        Err(error) => expand::placeholder(&input, &error),
    }
    .into()
}
