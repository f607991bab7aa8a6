//! The options that apply by name: derives, attributes, the user's types, and impls to leave out.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Path, Token};

use super::selector::Selector;

/// Something that the generator implements for its types, and can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum), value(rename_all = "verbatim"))]
#[non_exhaustive]
pub enum Impl {
    /// A record's `new` and its `with_` methods.
    Constructor,
    /// `Default`, for a record whose fields all have defaults.
    Default,
    /// `Display`, for an enum.
    Display,
    /// `FromStr`, for an enum.
    FromStr,
    /// `From` each branch, for a union.
    From,
}

/// An option as it was given.
#[derive(Clone, Debug)]
pub enum Override {
    Derive(String),
    Attribute(String),
    Type(String),
    Without(Impl),
}

/// The options of one run, parsed.
#[derive(Default)]
pub struct Overrides {
    derives: Vec<(Selector, Path)>,
    attributes: Vec<(Selector, Attribute)>,
    types: Vec<(Selector, UserType)>,
    omitted: Vec<(Selector, Impl)>,
}

/// A type of the user's, in place of a generated one.
pub struct UserType {
    pub tokens: TokenStream,
    /// Whether it has the lifetime `'a`.
    pub borrows: bool,
    pub is_option: bool,
}

impl Overrides {
    pub fn parse(options: &[(String, Override)]) -> Result<Self, String> {
        let mut parsed = Self::default();
        for (name, option) in options {
            let selector = || Selector::new(name);
            let invalid = |text: &str, what: &str, cause: syn::Error| {
                format!("{text:?}, given for {name:?}, is not {what}: {cause}")
            };
            match option {
                Override::Derive(text) => {
                    let paths = parse_derives(text).map_err(|it| invalid(text, "a derive", it))?;
                    parsed.derives.extend(paths.into_iter().map(|path| (selector(), path)));
                }
                Override::Attribute(text) => {
                    for attribute in
                        parse_attributes(text).map_err(|it| invalid(text, "an attribute", it))?
                    {
                        parsed.attributes.push((selector(), attribute));
                    }
                }
                Override::Type(text) => {
                    if options.iter().any(|(other, it)| {
                        other == name && matches!(it, Override::Type(ty) if ty != text)
                    }) {
                        return Err(format!("{name:?} is given two types"));
                    }
                    let ty = parse_type(text).map_err(|it| invalid(text, "a Rust type", it))?;
                    parsed.types.push((selector(), ty));
                }
                Override::Without(omitted) => parsed.omitted.push((selector(), *omitted)),
            }
        }
        Ok(parsed)
    }

    /// The extra derives of a type that goes by any of `names`.
    pub fn derives(&self, names: &[&str]) -> Vec<&Path> {
        selected(&self.derives, |selector| covers_any(selector, names)).collect()
    }

    pub fn type_attributes(&self, name: &str) -> Vec<&Attribute> {
        selected(&self.attributes, |selector| selector.covers(name)).collect()
    }

    /// The attributes of a field or a variant. A pattern covers only types.
    pub fn member_attributes(&self, owner: &str, member: &str) -> Vec<&Attribute> {
        let name = format!("{owner}.{member}");
        selected(&self.attributes, |selector| selector.names(&name)).collect()
    }

    pub fn named_type(&self, name: &str) -> Option<&UserType> {
        selected(&self.types, |selector| selector.names(name)).last()
    }

    pub fn field_type(&self, record: &str, field: &str) -> Option<&UserType> {
        self.types.first()?;
        self.named_type(&format!("{record}.{field}"))
    }

    /// Whether to write `wanted` for a type that goes by any of `names`. A derive of the same trait
    /// replaces it, except that a derived `Default` would give zeros for the schema's defaults.
    pub fn wants(&self, wanted: Impl, names: &[&str]) -> bool {
        let derives: &[&str] = match wanted {
            Impl::Display => &["Display"],
            Impl::FromStr => &["FromStr", "EnumString"],
            Impl::From => &["From"],
            Impl::Constructor => &["Constructor", "new"],
            Impl::Default => &[],
        };
        let omitted = self.omitted.iter().filter(|it| it.1 == wanted && covers_any(&it.0, names));
        omitted.count() == 0
            && !self.derives(names).iter().any(|path| derives.contains(&&*last_segment(path)))
    }

    /// Fails at the first option that has matched nothing.
    pub fn check_matched(&self) -> Result<(), String> {
        for (selector, path) in &self.derives {
            selector.check_matched(format_args!("the derive `{}`", last_segment(path)))?;
        }
        for (selector, attribute) in &self.attributes {
            let name = last_segment(attribute.path());
            selector.check_matched(format_args!("the attribute `{name}`"))?;
        }
        for (selector, ty) in &self.types {
            let ty = ty.tokens.to_string().replace(" :: ", "::");
            selector.check_matched(format_args!("the type `{ty}`"))?;
        }
        // "No type has it" holds for schemas that would not have had it anyway.
        let mut by_name = self.omitted.iter().filter(|(selector, _)| !selector.is_everything());
        by_name.try_for_each(|(selector, omitted)| {
            selector.check_matched(format_args!("leaving out `{omitted:?}`"))
        })
    }
}

fn selected<T>(
    options: &[(Selector, T)],
    matches: impl Fn(&Selector) -> bool,
) -> impl Iterator<Item = &T> {
    options.iter().filter_map(move |(selector, value)| matches(selector).then_some(value))
}

fn covers_any(selector: &Selector, names: &[&str]) -> bool {
    names.iter().any(|name| selector.covers(name))
}

pub fn last_segment(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

fn parse_derives(text: &str) -> syn::Result<Punctuated<Path, Token![,]>> {
    Punctuated::parse_separated_nonempty.parse_str(text)
}

/// Takes `#[name(...)]`, several of those, or just `name(...)`.
fn parse_attributes(text: &str) -> syn::Result<Vec<Attribute>> {
    if text.trim_start().starts_with(['#', '/']) {
        return Attribute::parse_outer.parse_str(text);
    }
    let meta: syn::Meta = syn::parse_str(text)?;
    Ok(vec![syn::parse_quote!(#[#meta])])
}

fn parse_type(text: &str) -> syn::Result<UserType> {
    let ty: syn::Type = syn::parse_str(text)?;
    let tokens = ty.to_token_stream();
    let printed = tokens.to_string();
    let mut lifetimes = (printed.split('\'').skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .filter(|&name| name != "static");
    let borrows = lifetimes.clone().next().is_some();
    if lifetimes.any(|name| name != "a") {
        return Err(syn::Error::new_spanned(ty, "a borrowed type's lifetime must be named `'a`"));
    }
    let is_option = matches!(&ty, syn::Type::Path(ty) if last_segment(&ty.path) == "Option");
    Ok(UserType { tokens, borrows, is_option })
}

/// The user's `tokens`, for use in the module `at`. Paths that start with `self` or `super` are
/// relative to the top of the generated code.
pub fn relocated(tokens: &impl ToTokens, at: &[String]) -> TokenStream {
    let (mut moved, mut previous) = (TokenStream::new(), (None, None));
    for token in tokens.to_token_stream() {
        let starts_path = previous != (Some(':'), Some(':')) && !at.is_empty();
        let punctuation = if let TokenTree::Punct(it) = &token { Some(it.as_char()) } else { None };
        previous = (previous.1, punctuation);
        let up = at.iter().map(|_| quote!(super));
        moved.extend(match token {
            TokenTree::Ident(name) if starts_path && name == "self" => quote!(#(#up)::*),
            TokenTree::Ident(name) if starts_path && name == "super" => quote!(#(#up::)* super),
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), relocated(&group.stream(), at)).into_token_stream()
            }
            other => other.into(),
        });
    }
    moved
}
