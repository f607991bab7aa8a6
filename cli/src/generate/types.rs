//! The Rust type of a field, a variant or a newtype, with the attributes that complete it.

use std::rc::Rc;

use avro_serde::schema::{LogicalType, TimeUnit, Type, TypeKind};
use proc_macro2::TokenStream;
use quote::quote;

use super::attributes::{Attributes, custom_of_type, number};
use super::modules::Modules;
use super::options::{Options, standard_logical_type};
use super::overrides::{UserType, relocated};
use super::shape::Shape;

/// The longest array that serde has impls for.
const LONGEST_ARRAY: usize = 32;

#[derive(Clone, Default)]
pub struct RustType {
    pub tokens: TokenStream,
    pub lifetime: Lifetime,
    pub shape: Shape,
    /// The type inside the outermost `Box`.
    in_box: TokenStream,
    /// Whether it is a type of the user's, or an option or a collection of one.
    pub is_users: bool,
    /// Whether the derive could give it another schema than its source's.
    pub needs_schema: bool,
    /// The source's JSON, for a type that needs it. It replaces all other attributes.
    pub schema: Option<String>,
    /// `#[avro]` entries for the innermost type. They apply through options and collections.
    annotations: Vec<TokenStream>,
    /// The custom attributes of the outermost type that is not a union.
    pub custom: Option<TokenStream>,
    /// The index of null in the outermost `Option`, if that must be stated.
    pub null_at: Option<usize>,
    /// Whether it can use `avro_serde::direct`, which is faster than its own serde impls.
    is_direct: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    #[default]
    None,
    /// A reference, which serde borrows without `#[serde(borrow)]`.
    Reference,
    Nested,
}

impl Lifetime {
    pub fn generics(self) -> TokenStream {
        if self == Self::None { quote!() } else { quote!(<'a>) }
    }

    fn nested(self) -> Self {
        if self == Self::None { self } else { Self::Nested }
    }
}

impl RustType {
    /// A generated type. `lifetime` is that of what it holds.
    pub fn generated(path: &TokenStream, lifetime: Lifetime, shape: Shape) -> Self {
        let generics = lifetime.generics();
        Self {
            tokens: quote!(#path #generics),
            lifetime: lifetime.nested(),
            shape,
            ..Self::default()
        }
    }

    pub fn user(ty: &UserType, at: &[String]) -> Self {
        Self {
            tokens: relocated(&ty.tokens, at),
            lifetime: if ty.borrows { Lifetime::Nested } else { Lifetime::None },
            shape: Shape::User,
            is_users: true,
            needs_schema: true,
            ..Self::default()
        }
    }

    /// A primitive, or what the newtype of a `fixed` holds.
    pub fn scalar(ty: Type<'_>, options: Options, modules: &mut Modules, at: &[String]) -> Self {
        let (chosen, borrows) = (options.chosen_type(ty), options.borrows(ty));
        let mut external = |path| modules.external(at, path);
        let is_duration = standard_logical_type(ty) == Some(LogicalType::Duration);
        let tokens = match (chosen, ty.kind()) {
            (Some(path @ "chrono::DateTime"), _) => {
                let (date_time, utc) = (external(path), external("chrono::Utc"));
                quote!(#date_time<#utc>)
            }
            (Some(path), _) => external(path),
            (_, TypeKind::Fixed(size)) => match (fixed_wrapper(ty).map(external), number(size)) {
                (Some(duration), _) if is_duration => duration,
                (Some(fixed), size) => quote!(#fixed<#size>),
                (None, size) => quote!([u8; #size]),
            },
            (_, TypeKind::Boolean) => quote!(bool),
            (_, TypeKind::Int) => quote!(i32),
            (_, TypeKind::Long) => quote!(i64),
            (_, TypeKind::Float) => quote!(f32),
            (_, TypeKind::Double) => quote!(f64),
            (_, TypeKind::Bytes) if borrows => quote!(&'a [u8]),
            (_, TypeKind::Bytes) => quote!(Vec<u8>),
            (_, TypeKind::String) if borrows => quote!(&'a str),
            (_, TypeKind::String) => quote!(String),
            _ => quote!(()),
        };
        let mut annotations = Vec::from_iter(logical(ty, chosen.is_some() || is_duration));
        if let (Some(_), TypeKind::Fixed(size)) = (chosen, ty.kind()) {
            let size = number(size);
            annotations.push(quote!(fixed = #size));
        }
        Self {
            tokens,
            lifetime: if borrows { Lifetime::Reference } else { Lifetime::None },
            annotations,
            custom: custom_of_type(ty),
            is_direct: chosen.is_some(),
            ..Self::default()
        }
    }

    /// Whether the Rust type says all that matters for its values, with no attribute.
    pub fn stands_alone(&self) -> bool {
        self.annotations.is_empty() && !self.is_direct && !self.needs_schema
    }

    pub fn boxed(self) -> Self {
        let inner = self.tokens;
        Self {
            tokens: quote!(Box<#inner>),
            in_box: inner,
            shape: Shape::Box(Rc::new(self.shape)),
            ..self
        }
    }

    /// The type inside, if this is a `Box`.
    pub fn unboxed(&self) -> Option<&TokenStream> {
        matches!(self.shape, Shape::Box(_)).then_some(&self.in_box)
    }

    pub fn optional(self, null_at: Option<usize>) -> Self {
        let inner = self.tokens;
        Self {
            tokens: quote!(Option<#inner>),
            null_at,
            shape: Shape::Option(Rc::new(self.shape)),
            ..self
        }
    }

    pub fn in_array(self, array: Type<'_>) -> Self {
        let (items, lifetime) = (self.tokens, self.lifetime.nested());
        let shape = Shape::Array(Rc::new(self.shape));
        Self { tokens: quote!(Vec<#items>), lifetime, shape, custom: custom_of_type(array), ..self }
    }

    /// `name` is how the module names `HashMap`.
    pub fn in_map(self, map: Type<'_>, name: &TokenStream, options: Options) -> Self {
        let (key, lifetime) = match options.borrows(map) {
            true => (quote!(&'a str), Lifetime::Nested),
            false => (quote!(String), self.lifetime.nested()),
        };
        let (values, custom) = (self.tokens, custom_of_type(map));
        let shape = Shape::Map(Rc::new(self.shape));
        Self {
            tokens: quote!(#name<#key, #values>),
            lifetime,
            shape,
            custom,
            is_direct: false,
            ..self
        }
    }

    /// Adds the attributes that a field of this type needs, and returns the type itself.
    pub fn finish(
        self,
        field: &mut Attributes,
        modules: &mut Modules,
        at: &[String],
    ) -> TokenStream {
        field.serde.extend((self.lifetime == Lifetime::Nested).then(|| quote!(borrow)));
        if let Some(schema) = self.schema {
            field.avro.push(quote!(schema = #schema));
            return self.tokens;
        }
        field.avro.extend(self.annotations);
        field.avro.extend(self.null_at.map(number).map(|place| quote!(null_at = #place)));
        field.avro.extend(self.custom.map(|custom| quote!(type_attr #custom)));
        if self.is_direct {
            let adapter = modules.external(at, "avro_serde::direct").to_string().replace(' ', "");
            field.serde.push(quote!(with = #adapter));
        }
        self.tokens
    }
}

/// The type that stands for the `fixed` `ty` where an array of bytes cannot.
pub fn fixed_wrapper(ty: Type<'_>) -> Option<&'static str> {
    match (standard_logical_type(ty), ty.kind()) {
        (Some(LogicalType::Duration), _) => Some("avro_serde::Duration"),
        (_, TypeKind::Fixed(size)) if size > LONGEST_ARRAY => Some("avro_serde::Fixed"),
        _ => None,
    }
}

/// The attribute for the logical type of `ty`. A Rust type made for it implies the usual one.
fn logical(ty: Type<'_>, has_own_type: bool) -> Option<TokenStream> {
    use {LogicalType::*, TimeUnit::Micros};
    match standard_logical_type(ty)? {
        Decimal { precision, scale } => {
            let (precision, scale) = (number(precision), number(scale));
            Some(quote!(decimal(precision = #precision, scale = #scale)))
        }
        BigDecimal
        | Uuid
        | Date
        | Duration
        | Time(Micros)
        | Timestamp(Micros)
        | LocalTimestamp(Micros)
            if has_own_type =>
        {
            None
        }
        logical => {
            let name = logical.name();
            Some(quote!(logical = #name))
        }
    }
}
