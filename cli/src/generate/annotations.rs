//! The `#[avro]` attributes from which the derive makes a named type's or a field's schema again.

use avro_serde::schema::{Field, SortOrder, Type, TypeKind};
use quote::quote;

use super::attributes::{Attributes, custom, custom_of_type, json};
use super::catalog::Entry;
use super::types::RustType;

/// The index of null in a union that becomes an `Option`.
pub fn null_index(ty: Type<'_>) -> Option<usize> {
    ty.branches().position(|ty| ty.kind() == TypeKind::Null).filter(|_| ty.branches().len() > 1)
}

/// The attributes that give a named type its Avro name, aliases and doc.
pub fn naming(entry: &Entry<'_>, has_namespaces: bool) -> Attributes {
    let (ty, mut attributes) = (entry.ty, Attributes::default());
    let name = ty.name().filter(|&name| name != entry.name);
    attributes.avro.extend(name.map(|name| quote!(name = #name)));
    // The derive may put a type that states no namespace into that of its user.
    let namespace = ty.namespace().or(has_namespaces.then_some(""));
    attributes.avro.extend(namespace.map(|namespace| quote!(namespace = #namespace)));
    attributes.aliases(ty.aliases().map(|alias| match (alias.rsplit_once('.'), ty.namespace()) {
        (Some((namespace, name)), Some(own)) if namespace == own => name.to_owned(),
        (None, Some(_)) => format!(".{alias}"),
        _ => alias.to_owned(),
    }));
    attributes.avro.extend(custom_of_type(ty).map(|custom| quote!(attr #custom)));
    attributes.doc(ty.doc());
    attributes
}

/// Adds the attributes for what `field` has besides its name and its type.
pub fn describe_field(field: Field<'_>, ty: &mut RustType, attributes: &mut Attributes) {
    attributes.aliases(field.aliases());
    // Unless told otherwise, the derive gives an `Option` a null default, or moves its null.
    match (field.default_json(), null_index(field.ty())) {
        (Some("null"), Some(0)) | (None, None) => {}
        (None, Some(_)) => attributes.avro.push(quote!(no_default)),
        (Some(default), null) => {
            attributes
                .avro
                .extend(json(default, Some(field.ty())).map(|default| quote!(default = #default)));
            ty.null_at = null.or(ty.null_at);
        }
    }
    attributes.avro.extend(match field.order() {
        SortOrder::Ascending => None,
        SortOrder::Descending => Some(quote!(order = "descending")),
        SortOrder::Ignore => Some(quote!(order = "ignore")),
    });
    let id = field.attribute("field-id").and_then(|id| json(id, None));
    attributes.avro.extend(id.map(|id| quote!(field_id = #id)));
    let others = custom(field.attributes().filter(|&(key, _)| key != "field-id"));
    attributes.avro.extend(others.map(|others| quote!(attr #others)));
    attributes.doc(field.doc());
}
