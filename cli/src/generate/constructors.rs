//! A record's `new`, its `with_` methods and its `Default`.

use std::rc::Rc;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::attributes::Attributes;
use super::defaults::{DefaultValue, Defaults};
use super::modules::Modules;
use super::names::{Scope, ident};
use super::overrides::{Impl, Overrides};
use super::shape::{ItemPath, Member, Shape};
use super::types::Lifetime;

/// A struct that has been written.
pub struct Record<'s> {
    pub ty: avro_serde::schema::Type<'s>,
    pub path: ItemPath,
    /// The name by which options choose it.
    pub full_name: String,
    pub lifetime: Lifetime,
    pub members: Rc<[Member]>,
}

/// Adds the impls of `record` to its module. Returns whether `Default` is among them.
pub fn add(
    record: &Record<'_>,
    defaults: &Defaults<'_>,
    overrides: &Overrides,
    modules: &mut Modules,
) -> bool {
    let (at, name) = (&record.path.module, ident(&record.path.name));
    let wants = |wanted| overrides.wants(wanted, &[&record.full_name]);
    let has_constructor = wants(Impl::Constructor);
    let has_all_defaults = record.ty.fields().all(|field| field.default_json().is_some());
    let wants_default = has_all_defaults && wants(Impl::Default);
    if !has_constructor && !wants_default {
        return false;
    }
    let (mut parameters, mut fields, mut optional) = (Vec::new(), Vec::new(), Vec::new());
    for (field, member) in record.ty.fields().zip(record.members.iter()) {
        let name = ident(&member.name);
        let value = match defaults.of(field, &member.ty.shape, modules, at) {
            Some(DefaultValue::Expression(value)) => value,
            Some(DefaultValue::Datum(datum)) => {
                let place = format!("{}.{}", record.full_name, field.name());
                decoded(datum, member, &place, modules, at)
            }
            None => {
                let (ty, value) = parameter(member, &quote!(#name));
                parameters.push(quote!(#name: #ty));
                let is_boxed = matches!(member.ty.shape, Shape::Box(_));
                fields.push(if is_boxed { quote!(#name: #value) } else { value });
                continue;
            }
        };
        fields.push(quote!(#name: #value));
        optional.push(member);
    }
    // The schema decides the names and the values, and Clippy has opinions on both.
    let allow = quote!(#[allow(dead_code, missing_docs, clippy::all)]);
    let (generics, mut value) = (record.lifetime.generics(), quote!(Self { #(#fields),* }));
    if has_constructor {
        let setters = setters(optional);
        let constructor = quote!(pub fn new(#(#parameters),*) -> Self { #value });
        modules.push(at, quote!(#allow impl #generics #name #generics { #constructor #setters }));
        value = quote!(Self::new());
    }
    let has_default = wants_default && parameters.is_empty();
    if has_default {
        let default = modules.external(at, "std::default::Default");
        let allow = (!has_constructor).then_some(allow);
        let body = quote!(fn default() -> Self { #value });
        modules.push(at, quote!(#allow impl #generics #default for #name #generics { #body }));
    }
    has_default
}

fn setters(mut members: Vec<&Member>) -> TokenStream {
    // `id` gets `with_id` before `_id` can.
    members.sort_by_key(|member| member.name.starts_with('_'));
    let mut scope = Scope::default();
    let setters = members.into_iter().map(|member| {
        let method = scope.unique_name(&format!("with_{}", member.name.trim_start_matches('_')));
        let (method, name) = (ident(&method), ident(&member.name));
        let (ty, value) = parameter(member, &quote!(value));
        quote!(#[must_use] pub fn #method(mut self, value: #ty) -> Self { self.#name = #value; self })
    });
    setters.collect()
}

/// The type of the parameter `name` for `member`, and the field's value. A box is made inside,
/// because a new field can close a cycle and so put a box around an old one.
fn parameter(member: &Member, name: &TokenStream) -> (TokenStream, TokenStream) {
    match member.ty.unboxed() {
        Some(held) => (held.clone(), quote!(Box::new(#name))),
        None => (member.ty.tokens.clone(), name.clone()),
    }
}

/// An expression that decodes `datum`, through a newtype that has the field's attributes.
fn decoded(
    datum: &[u8],
    member: &Member,
    place: &str,
    modules: &mut Modules,
    at: &[String],
) -> TokenStream {
    let mut attributes = Attributes::default();
    attributes.others = member.adapters.clone();
    let (generics, datum) = (member.ty.lifetime.generics(), Literal::byte_string(datum));
    let ty = member.ty.clone().finish(&mut attributes, modules, at);
    let [derive, deserialize, schema, from_slice] = [
        "avro_serde::AvroSchema",
        "serde::Deserialize",
        "avro_serde::Schema",
        "avro_serde::from_slice",
    ]
    .map(|path| modules.external(at, path));
    let message = format!("the Rust type of {place} cannot hold its default");
    // No other generated type starts with an underscore.
    quote!({
        #[derive(#derive, #deserialize)]
        struct _Field #generics (#attributes #ty);
        #schema::of::<_Field #generics>()
            .and_then(|schema| #from_slice::<_Field #generics>(#datum, schema))
            .expect(#message)
            .0
    })
}
