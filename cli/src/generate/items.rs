//! A struct or an enum for each type that needs one.

use std::collections::HashSet;
use std::rc::Rc;

use avro_serde::schema::{Field, Type, TypeKind};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use serde_derive_internals::attr::RenameRule;

use super::annotations::{describe_field, naming, null_index};
use super::attributes::Attributes;
use super::catalog::{Catalog, Entry};
use super::constructors::{self, Record};
use super::conversions;
use super::defaults::Defaults;
use super::derives::{self, Derives};
use super::modules::Modules;
use super::names::{Scope, camel_case, ident, snake_case, type_name};
use super::options::{Options, standard_logical_type};
use super::overrides::{Impl, Overrides, relocated};
use super::selector::full_name;
use super::shape::{Definition, Definitions, ItemPath, Member, Shape};
use super::types::{Lifetime, RustType};

pub struct Items<'s> {
    catalog: &'s Catalog<'s>,
    options: Options,
    overrides: &'s Overrides,
    modules: Modules,
    definitions: Definitions,
    /// Their constructors come last, because a default may hold any other type.
    records: Vec<Record<'s>>,
    /// They are written last, because their derives depend on which records have `Default`.
    items: Vec<Item>,
    /// The first failure to print a type's schema.
    failure: Option<avro_serde::Error>,
}

/// A struct or an enum, without its derives.
struct Item {
    module: Vec<String>,
    /// Its reserved place in the module.
    position: usize,
    derives: Derives,
    attributes: Attributes,
    body: TokenStream,
}

/// Where a type is used.
#[derive(Clone, Copy)]
struct Place<'p> {
    module: &'p [String],
    namespace: Option<&'p str>,
    /// What to call an item that is needed here.
    name: &'p str,
    /// The full name of the record whose field this is within.
    record: Option<&'p str>,
    /// The record that holds the type, unless a collection is between them.
    owner: Option<Type<'p>>,
}

impl<'p> Place<'p> {
    /// A place that is not within a record.
    fn new(module: &'p [String], namespace: Option<&'p str>, name: &'p str) -> Self {
        Self { module, namespace, name, record: None, owner: None }
    }
}

impl<'s> Items<'s> {
    pub fn new(
        catalog: &'s Catalog<'s>,
        options: Options,
        overrides: &'s Overrides,
        modules: Modules,
    ) -> Self {
        let (definitions, records, items) = Default::default();
        Self { catalog, options, overrides, modules, definitions, records, items, failure: None }
    }

    pub fn finish(self) -> Result<String, Box<dyn std::error::Error>> {
        let Self { catalog, options, overrides, mut modules, definitions, .. } = self;
        self.failure.map_or(Ok(()), Err)?;
        let defaults = Defaults { catalog, definitions: &definitions, options };
        let mut with_default = HashSet::new();
        for record in &self.records {
            if constructors::add(record, &defaults, overrides, &mut modules) {
                with_default.insert(&record.full_name);
            }
        }
        for Item { module, position, derives, mut attributes, body } in self.items {
            let has_default = with_default.contains(&derives.name);
            attributes.others = derives.attributes(has_default, overrides, &mut modules, &module);
            modules.fill(&module, position, quote!(#attributes #body));
        }
        Ok(modules.print()?)
    }

    /// Gives a schema that has no name a type named after its file.
    pub fn root(&mut self, ty: Type<'_>, file_stem: &str) {
        let name = type_name(file_stem, "Schema");
        let place = Place::new(&[], None, &name);
        if ty.kind() == TypeKind::Union && null_index(ty).is_none() {
            self.union(ty.branches(), place);
        } else if ty.full_name().is_none() {
            self.newtype(place, |items| {
                let inner = name.clone() + if ty.items().is_some() { "" } else { "Value" };
                items.rust_type(ty, Place { name: &inner, ..place })
            });
        }
    }

    pub fn named(&mut self, entry: &Entry<'s>) {
        let (name, position) = (entry.ty.label(), self.modules.reserve(&entry.module));
        let mut attributes = naming(entry, self.catalog.has_namespaces());
        let ((body, definition), standard) = match entry.ty.kind() {
            TypeKind::Record => {
                (self.record(entry, entry.ty.namespace(), name, &mut attributes), derives::DATA)
            }
            TypeKind::Enum => (self.enumeration(entry, &mut attributes), derives::ENUM),
            _ => {
                let mut held =
                    RustType::scalar(entry.ty, self.options, &mut self.modules, &entry.module);
                // They are among the type's own attributes already.
                held.custom = None;
                let (name, held) =
                    (ident(&entry.name), self.unnamed_field(held, &entry.module, &quote!(pub)));
                ((quote!(pub struct #name(#held);), Definition::Fixed), derives::FIXED)
            }
        };
        self.definitions.insert(name.to_owned(), definition);
        let derives = Derives { standard, name: name.to_owned(), record: None };
        self.items.push(Item { module: entry.module.clone(), position, derives, attributes, body });
    }

    pub fn modules(&mut self) -> &mut Modules {
        &mut self.modules
    }

    /// Adds a struct for the parameters of a message, and returns its name.
    pub fn request(
        &mut self,
        ty: Type<'s>,
        module: &[String],
        namespace: Option<&str>,
        name: &str,
    ) -> Ident {
        let name = self.modules.scope(module).unique_name(name);
        let (full_name, position) = (full_name(namespace, &name), self.modules.reserve(module));
        let entry =
            Entry { ty, module: module.to_vec(), name, borrows: false, run: None, user_type: None };
        let mut attributes = Attributes::default();
        attributes.avro.extend(namespace.map(|namespace| quote!(namespace = #namespace)));
        let (body, _) = self.record(&entry, namespace, &full_name, &mut attributes);
        let derives = Derives { standard: derives::DATA, name: full_name, record: None };
        self.items.push(Item { module: entry.module, position, derives, attributes, body });
        ident(&entry.name)
    }

    /// The type of a message's response. One that needs an attribute gets a newtype to hold it.
    pub fn response(
        &mut self,
        ty: Type<'_>,
        module: &[String],
        namespace: Option<&str>,
        name: &str,
    ) -> TokenStream {
        let place = Place::new(module, namespace, name);
        let held = self.rust_type(ty, place);
        if held.stands_alone() { held } else { self.newtype(place, |_| held) }.tokens
    }

    /// The type of the errors that a message declares, given its union of errors.
    pub fn errors(
        &mut self,
        union: Type<'_>,
        module: &[String],
        namespace: Option<&str>,
        name: &str,
    ) -> TokenStream {
        let declared = union.branches().skip(1);
        match declared.clone().collect::<Vec<_>>()[..] {
            [] => self.modules.external(module, "avro_serde_rpc::NoError"),
            [only] => self.response(only, module, namespace, name),
            _ => self.union(declared, Place::new(module, namespace, name)).tokens,
        }
    }

    fn record(
        &mut self,
        entry: &Entry<'s>,
        namespace: Option<&str>,
        full_name: &str,
        attributes: &mut Attributes,
    ) -> (TokenStream, Definition) {
        let avro_names = || entry.ty.fields().map(Field::name);
        let names =
            Scope::default().unique_names(avro_names().map(|name| (name, snake_case(name))));
        let pairs: Vec<_> = names.iter().map(String::as_str).zip(avro_names()).collect();
        let renames = attributes.renames(&pairs, RenameRule::apply_to_field);
        let (module, mut fields, mut members) = (&entry.module, Vec::new(), Vec::new());
        for ((field, name), mut attributes) in entry.ty.fields().zip(names).zip(renames) {
            let hint = entry.name.trim_end_matches('_').to_owned() + &camel_case(&name);
            let (record, owner) = (Some(full_name), Some(entry.ty));
            let place = Place { module, namespace, name: &hint, record, owner };
            let mut ty = self.field_type(field, full_name, place);
            let extra = self.overrides.member_attributes(full_name, field.name());
            let adapters = extra.iter().filter(|attribute| is_adapter(attribute));
            let (adapters, identifier) = (relocated(&quote!(#(#adapters)*), module), ident(&name));
            members.push(Member { name, ty: ty.clone(), adapters });
            attributes.others = relocated(&quote!(#(#extra)*), module);
            describe_field(field, &mut ty, &mut attributes);
            let ty = ty.finish(&mut attributes, &mut self.modules, module);
            fields.push(quote!(#attributes pub #identifier: #ty));
        }
        let (members, lifetime) = (Rc::from(members), lifetime(entry));
        self.records.push(Record {
            ty: entry.ty,
            path: ItemPath { module: module.clone(), name: entry.name.clone() },
            full_name: full_name.to_owned(),
            lifetime,
            members: Rc::clone(&members),
        });
        let (name, generics) = (ident(&entry.name), lifetime.generics());
        (quote!(pub struct #name #generics { #(#fields),* }), Definition::Record(members))
    }

    fn enumeration(
        &mut self,
        entry: &Entry<'_>,
        attributes: &mut Attributes,
    ) -> (TokenStream, Definition) {
        let ty = entry.ty;
        let names = Scope::default().unique_names(ty.symbols().map(|it| (it, camel_case(it))));
        let pairs: Vec<_> = names.iter().map(String::as_str).zip(ty.symbols()).collect();
        let renames = attributes.renames(&pairs, RenameRule::apply_to_variant);
        let variants: Vec<_> = names.iter().map(|name| ident(name)).collect();
        let attributes = ty.symbols().zip(renames).map(|(symbol, mut attributes)| {
            let extra = self.overrides.member_attributes(ty.label(), symbol);
            attributes.others = relocated(&quote!(#(#extra)*), &entry.module);
            attributes.avro.extend((ty.default_symbol() == Some(symbol)).then(|| quote!(default)));
            attributes
        });
        let name = ident(&entry.name);
        let body = quote!(pub enum #name { #(#attributes #variants),* });
        let path = ItemPath { module: entry.module.clone(), name: entry.name.clone() };
        if self.overrides.wants(Impl::Display, &[ty.label()]) {
            conversions::display(ty, &path, &variants, &mut self.modules);
        }
        if self.overrides.wants(Impl::FromStr, &[ty.label()]) {
            conversions::from_str(ty, &path, &variants, &mut self.modules);
        }
        (body, Definition::Enum(variants))
    }

    fn field_type(&mut self, field: Field<'_>, record: &str, place: Place<'_>) -> RustType {
        let Some(user_type) = self.overrides.field_type(record, field.name()) else {
            return self.rust_type(field.ty(), place);
        };
        let mut ty = RustType::user(user_type, place.module);
        match null_index(field.ty()) {
            Some(_) if user_type.is_option => ty.shape = Shape::Option(Rc::new(Shape::User)),
            Some(_) => ty = ty.optional(None),
            None => {}
        }
        self.with_schema(ty, field.ty())
    }

    fn rust_type(&mut self, ty: Type<'_>, place: Place<'_>) -> RustType {
        let rust = self.type_without_schema(ty, place);
        self.with_schema(rust, ty)
    }

    fn with_schema(&mut self, mut rust: RustType, ty: Type<'_>) -> RustType {
        if rust.needs_schema {
            match ty.to_schema() {
                Ok(schema) => rust.schema = Some(schema.to_string()),
                Err(error) => _ = self.failure.get_or_insert(error),
            }
        }
        rust
    }

    fn named_type(&self, entry: &Entry<'_>, place: Place<'_>) -> RustType {
        if let Some(user_type) = entry.user_type {
            return RustType::user(user_type, place.module);
        }
        let path = self.catalog.path(entry, place.module);
        let mut named = RustType::generated(&path, lifetime(entry), Shape::Named);
        // Another run may not have stated that its type has no namespace, and it would join ours.
        named.needs_schema =
            entry.run.is_some() && entry.ty.namespace().is_none() && self.catalog.has_namespaces();
        let is_boxed = place.owner.is_some_and(|owner| self.catalog.is_boxed(owner, entry.ty));
        if is_boxed { named.boxed() } else { named }
    }

    fn type_without_schema(&mut self, ty: Type<'_>, place: Place<'_>) -> RustType {
        if let Some(entry) = self.catalog.entry(ty) {
            return self.named_type(entry, place);
        }
        let inside = |part: &str| place.name.trim_end_matches('_').to_owned() + part;
        match (ty.kind(), ty.items(), null_index(ty)) {
            (TypeKind::Array, Some(items), _) => self
                .rust_type(items, Place { name: &inside("Item"), owner: None, ..place })
                .in_array(ty),
            (_, Some(values), _) => {
                let map = self.modules.external(place.module, "std::collections::HashMap");
                let place = Place { name: &inside("Value"), owner: None, ..place };
                self.rust_type(values, place).in_map(ty, &map, self.options)
            }
            (_, _, Some(null)) => {
                let others: Vec<_> =
                    ty.branches().filter(|ty| ty.kind() != TypeKind::Null).collect();
                let mut some = match others[..] {
                    [only] => self.rust_type(only, place),
                    _ => self.union(others.into_iter(), place),
                };
                // An attribute reaches only the outermost `Option`.
                if some.null_at.is_some() {
                    some = self.newtype(place, |_| some);
                }
                some.optional(Some(null).filter(|&null| null > 0))
            }
            (TypeKind::Union, ..) => self.union(ty.branches(), place),
            _ => RustType::scalar(ty, self.options, &mut self.modules, place.module),
        }
    }

    fn union<'t>(
        &mut self,
        branches: impl Iterator<Item = Type<'t>>,
        place: Place<'_>,
    ) -> RustType {
        self.unnamed_item(place, |items, path, full_name| {
            let branches: Vec<_> = branches.collect();
            let wanted = branches.iter().map(|&branch| match items.catalog.entry(branch) {
                Some(entry) => (branch.name().unwrap_or_default(), entry.name.clone()),
                None => {
                    let name = standard_logical_type(branch).map_or(branch.label(), |it| it.name());
                    (name, camel_case(name))
                }
            });
            let names = Scope::default().unique_names(wanted);
            let variants = branches.iter().zip(names).map(|(&branch, variant)| {
                (ident(&variant), items.rust_type(branch, Place { name: &path.name, ..place }))
            });
            let variants: Vec<_> = variants.collect();
            let lifetime = variants.iter().map(|(_, held)| held.lifetime).max().unwrap_or_default();
            let chosen_by: Vec<_> = [full_name].into_iter().chain(place.record).collect();
            if items.overrides.wants(Impl::From, &chosen_by) {
                conversions::from_branches(path, lifetime, &variants, &mut items.modules);
            }
            let shapes = branches.iter().zip(&variants).map(|(branch, (variant, held))| {
                (branch.label().to_owned(), (variant.clone(), held.shape.clone()))
            });
            let shape = Shape::Union(path.clone(), Rc::new(shapes.collect()));
            let union = variants.is_empty().then(|| quote!(#[avro(union)]));
            let variants = variants.into_iter().map(|(variant, held)| {
                let extra = items.overrides.member_attributes(full_name, &variant.to_string());
                let extra = relocated(&quote!(#(#extra)*), place.module);
                let held = items.unnamed_field(held, place.module, &quote!());
                quote!(#extra #variant(#held))
            });
            let (name, generics) = (ident(&path.name), lifetime.generics());
            (quote!(#union pub enum #name #generics { #(#variants),* }), lifetime, shape)
        })
    }

    fn newtype(&mut self, place: Place<'_>, held: impl FnOnce(&mut Self) -> RustType) -> RustType {
        self.unnamed_item(place, |items, path, _| {
            let held = held(items);
            let (name, lifetime) = (ident(&path.name), held.lifetime);
            let shape = Shape::Newtype(path.clone(), Rc::new(held.shape.clone()));
            let (generics, held) =
                (lifetime.generics(), items.unnamed_field(held, place.module, &quote!(pub)));
            (quote!(pub struct #name #generics (#held);), lifetime, shape)
        })
    }

    /// Adds an item for a type that has no name in Avro. `define` is given its Rust path, and the
    /// name by which options choose it.
    fn unnamed_item(
        &mut self,
        place: Place<'_>,
        define: impl FnOnce(&mut Self, &ItemPath, &str) -> (TokenStream, Lifetime, Shape),
    ) -> RustType {
        let name = self.modules.scope(place.module).unique_name(&type_name(place.name, "Union"));
        let position = self.modules.reserve(place.module);
        let path = ItemPath { module: place.module.to_vec(), name };
        let name = full_name(place.namespace, &path.name);
        let (body, lifetime, shape) = define(self, &path, &name);
        let derives =
            Derives { standard: derives::DATA, name, record: place.record.map(Into::into) };
        let attributes = Attributes::default();
        self.items.push(Item { module: path.module, position, derives, attributes, body });
        RustType::generated(&ident(&path.name).into_token_stream(), lifetime, shape)
    }

    fn unnamed_field(
        &mut self,
        ty: RustType,
        module: &[String],
        visibility: &TokenStream,
    ) -> TokenStream {
        let mut attributes = Attributes::default();
        let ty = ty.finish(&mut attributes, &mut self.modules, module);
        quote!(#attributes #visibility #ty)
    }
}

fn lifetime(entry: &Entry<'_>) -> Lifetime {
    if entry.borrows { Lifetime::Nested } else { Lifetime::None }
}

/// Whether `attribute` is serde's `with` or `deserialize_with`.
fn is_adapter(attribute: &syn::Attribute) -> bool {
    let entries = attribute.meta.require_list().map(|list| list.tokens.clone());
    attribute.path().is_ident("serde")
        && entries
            .into_iter()
            .flatten()
            .any(|it| matches!(&*it.to_string(), "with" | "deserialize_with"))
}
