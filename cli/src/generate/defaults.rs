//! A field's default as a Rust expression.
//!
//! It is read from the datum that the schema's parser made of it, so that the choice of a union's
//! branch and the values of omitted fields are those that a reader gets.

use avro_serde::Schema;
use avro_serde::schema::{Field, Type, TypeKind};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

use super::catalog::Catalog;
use super::modules::{Modules, relative_path};
use super::names::ident;
use super::options::Options;
use super::ranges;
use super::shape::{Definition, Definitions, Shape};

/// A larger or deeper value is decoded at run time, since the compiler is slow to take its expression.
const MAX_VALUES: usize = 1000;
const MAX_DEPTH: usize = 32;

pub enum DefaultValue<'s> {
    Expression(TokenStream),
    /// A datum to decode at run time, for a type that the generator cannot construct.
    Datum(&'s [u8]),
}

pub struct Defaults<'a> {
    pub catalog: &'a Catalog<'a>,
    pub definitions: &'a Definitions,
    pub options: Options,
}

impl Defaults<'_> {
    /// The default of `field`, for code in the module `at`. There is none if a chosen crate's type
    /// cannot hold it, as a `Uuid` cannot hold `""`.
    pub fn of<'s>(
        &self,
        field: Field<'s>,
        shape: &Shape,
        modules: &mut Modules,
        at: &[String],
    ) -> Option<DefaultValue<'s>> {
        let datum = field.default_datum()?;
        let mut reader =
            Reader { context: self, modules, at, rest: datum, values: 0, needs_decoding: false };
        let expression = reader.value(field.ty(), shape, 0)?;
        Some(match reader.needs_decoding {
            true => DefaultValue::Datum(datum),
            false => DefaultValue::Expression(expression),
        })
    }
}

struct Reader<'a> {
    context: &'a Defaults<'a>,
    modules: &'a mut Modules,
    at: &'a [String],
    rest: &'a [u8],
    values: usize,
    needs_decoding: bool,
}

impl<'a> Reader<'a> {
    fn value(&mut self, ty: Type<'_>, shape: &Shape, depth: usize) -> Option<TokenStream> {
        self.values += 1;
        self.needs_decoding |= self.values > MAX_VALUES || depth > MAX_DEPTH;
        if ty.kind() != TypeKind::Union || matches!(shape, Shape::Newtype(..) | Shape::User) {
            return self.content(ty, shape, depth);
        }
        let index = self.index()?;
        self.branch(ty.branches().nth(index)?, shape, depth)
    }

    /// The value of a union that has taken the branch `ty`.
    fn branch(&mut self, ty: Type<'_>, shape: &Shape, depth: usize) -> Option<TokenStream> {
        match shape {
            Shape::Option(_) if ty.kind() == TypeKind::Null => Some(quote!(Option::None)),
            Shape::Option(some) => {
                let value = self.branch(ty, some, depth)?;
                Some(quote!(Option::Some(#value)))
            }
            Shape::Union(item, variants) => {
                let (variant, held) = variants.get(ty.label())?;
                let path = relative_path(self.at, &item.module, &item.name);
                let value = self.value(ty, held, depth + 1)?;
                Some(quote!(#path::#variant(#value)))
            }
            _ => self.value(ty, shape, depth),
        }
    }

    fn content(&mut self, ty: Type<'_>, shape: &Shape, depth: usize) -> Option<TokenStream> {
        Some(match shape {
            Shape::Scalar => self.scalar(ty)?,
            Shape::Named => self.named(ty, depth + 1)?,
            Shape::Box(held) => {
                let value = self.value(ty, held, depth)?;
                quote!(Box::new(#value))
            }
            Shape::Newtype(item, held) => {
                let value = self.value(ty, held, depth + 1)?;
                let path = relative_path(self.at, &item.module, &item.name);
                quote!(#path(#value))
            }
            Shape::Array(items) => {
                let items = self.blocks(|reader| reader.value(ty.items()?, items, depth + 1))?;
                if items.is_empty() { quote!(Vec::new()) } else { quote!(Vec::from([#(#items),*])) }
            }
            Shape::Map(values) => {
                let entries = self.blocks(|reader| {
                    let key = reader.text(reader.context.options.borrows(ty))?;
                    let value = reader.value(ty.items()?, values, depth + 1)?;
                    Some(quote!((#key, #value)))
                })?;
                let map = self.modules.external(self.at, "std::collections::HashMap");
                if entries.is_empty() {
                    quote!(#map::new())
                } else {
                    quote!(#map::from([#(#entries),*]))
                }
            }
            Shape::User => self.skip(ty, Options::default())?,
            Shape::Option(_) | Shape::Union(..) => return None,
        })
    }

    fn named(&mut self, ty: Type<'_>, depth: usize) -> Option<TokenStream> {
        let Defaults { catalog, definitions, options } = self.context;
        let Some(definition) = definitions.get(ty.label()) else {
            // It is another run's.
            return self.skip(ty, *options);
        };
        let entry = catalog.entry(ty)?;
        let path = relative_path(self.at, &entry.module, &entry.name);
        Some(match definition {
            Definition::Record(members) => {
                let fields = ty.fields().zip(members.iter()).map(|(field, member)| {
                    let value = self.value(field.ty(), &member.ty.shape, depth)?;
                    let name = ident(&member.name);
                    Some(quote!(#name: #value))
                });
                let fields = fields.collect::<Option<Vec<_>>>()?;
                quote!(#path { #(#fields),* })
            }
            Definition::Enum(variants) => {
                let variant = variants.get(self.index()?)?;
                quote!(#path::#variant)
            }
            Definition::Fixed => {
                let value = self.scalar(ty)?;
                quote!(#path(#value))
            }
        })
    }

    fn scalar(&mut self, ty: Type<'_>) -> Option<TokenStream> {
        let options = self.context.options;
        if options.chosen_type(ty).is_some() {
            return self.skip(ty, options);
        }
        let float = |value: f64, literal: &dyn Fn() -> Literal, ty: TokenStream| match value {
            f64::INFINITY => quote!(<#ty>::INFINITY),
            f64::NEG_INFINITY => quote!(<#ty>::NEG_INFINITY),
            _ if value.is_nan() => quote!(<#ty>::NAN),
            _ => literal().into_token_stream(),
        };
        Some(match ty.kind() {
            TypeKind::Boolean => (self.take(1)? != [0]).into_token_stream(),
            TypeKind::Int | TypeKind::Long => {
                Literal::i64_unsuffixed(self.long()?).into_token_stream()
            }
            TypeKind::Float => {
                let value = f32::from_le_bytes(self.take(4)?.try_into().ok()?);
                float(value.into(), &|| Literal::f32_unsuffixed(value), quote!(f32))
            }
            TypeKind::Double => {
                let value = f64::from_le_bytes(self.take(8)?.try_into().ok()?);
                float(value, &|| Literal::f64_unsuffixed(value), quote!(f64))
            }
            TypeKind::String => self.text(options.borrows(ty))?,
            TypeKind::Bytes => {
                let bytes = Literal::byte_string(self.bytes()?);
                if options.borrows(ty) {
                    quote!(#bytes.as_slice())
                } else {
                    quote!(#bytes.to_vec())
                }
            }
            TypeKind::Fixed(size) => {
                let bytes = self.take(size)?;
                self.fixed(ty, bytes)
            }
            _ => quote!(()),
        })
    }

    fn fixed(&mut self, ty: Type<'_>, bytes: &[u8]) -> TokenStream {
        let literal = Literal::byte_string(bytes);
        match (super::types::fixed_wrapper(ty), bytes.as_chunks().0) {
            (Some(path @ "avro_serde::Duration"), &[months, days, millis]) => {
                let path = self.modules.external(self.at, path);
                let [months, days, millis] =
                    [months, days, millis].map(u32::from_le_bytes).map(Literal::u32_unsuffixed);
                quote!(#path { months: #months, days: #days, millis: #millis })
            }
            (Some(path), _) => {
                let path = self.modules.external(self.at, path);
                quote!(#path(*#literal))
            }
            (None, _) => quote!(*#literal),
        }
    }

    /// Passes over a value that must be decoded. `None` if a type that `options` chose cannot hold it.
    fn skip(&mut self, ty: Type<'_>, options: Options) -> Option<TokenStream> {
        self.needs_decoding = true;
        let start = self.rest;
        match ty.kind() {
            TypeKind::Boolean => _ = self.take(1)?,
            TypeKind::Int | TypeKind::Long | TypeKind::Enum => _ = self.long()?,
            TypeKind::Float => _ = self.take(4)?,
            TypeKind::Double => _ = self.take(8)?,
            TypeKind::Bytes | TypeKind::String => _ = self.bytes()?,
            TypeKind::Fixed(size) => _ = self.take(size)?,
            TypeKind::Union => {
                let branch = ty.branches().nth(self.index()?)?;
                self.skip(branch, options)?;
            }
            TypeKind::Array | TypeKind::Map => {
                self.blocks(|reader| {
                    if ty.kind() == TypeKind::Map {
                        reader.bytes()?;
                    }
                    reader.skip(ty.items()?, options)
                })?;
            }
            _ => ty.fields().try_for_each(|field| self.skip(field.ty(), options).map(drop))?,
        }
        let datum = &start[..start.len() - self.rest.len()];
        ranges::holds(options, ty, datum).then(TokenStream::new)
    }

    /// The items of an array, or the entries of a map.
    fn blocks(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Option<TokenStream>,
    ) -> Option<Vec<TokenStream>> {
        let mut items = Vec::new();
        loop {
            let count = self.long()?;
            match count {
                0 => return Some(items),
                ..0 => _ = self.long()?,
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                items.push(item(self)?);
            }
        }
    }

    fn text(&mut self, borrows: bool) -> Option<TokenStream> {
        Some(match str::from_utf8(self.bytes()?).ok()? {
            text if borrows => quote!(#text),
            "" => quote!(String::new()),
            text => quote!(String::from(#text)),
        })
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.index()?;
        self.take(length)
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    fn index(&mut self) -> Option<usize> {
        self.long()?.try_into().ok()
    }

    fn long(&mut self) -> Option<i64> {
        let (long, rest) =
            avro_serde::take_from_slice(self.rest, Schema::of::<i64>().ok()?).ok()?;
        self.rest = rest;
        Some(long)
    }
}
