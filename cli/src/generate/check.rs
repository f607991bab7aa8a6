//! Refuses the few valid schemas that Rust cannot express.

use avro_serde::schema::Type;

/// Well within what the compiler's default recursion limit allows a derive.
const MAX_NESTING: usize = 24;

/// Checks `ty` as far as the named types that it uses. The error says where the fault is.
pub fn check(ty: Type<'_>) -> Result<(), String> {
    let name = ty.label();
    if name.matches('.').count() > MAX_NESTING {
        return Err(format!("{name:.80}: the namespace has more than {MAX_NESTING} parts"));
    }
    check_unnamed(ty.branches().chain(ty.items()), 1)
        .and_then(|()| check_json(ty.attributes().map(|(_, json)| json)))
        .map_err(|fault| format!("{name}: {fault}"))?;
    ty.fields().try_for_each(|field| {
        check_unnamed([field.ty()].into_iter(), 0)
            .and_then(|()| check_json(field.attributes().map(|(_, json)| json)))
            .and_then(|()| check_json(field.default_json().into_iter()))
            .map_err(|fault| format!("{name}.{}: {fault}", field.name()))
    })
}

fn check_unnamed<'s>(types: impl Iterator<Item = Type<'s>>, depth: usize) -> Result<(), String> {
    types.filter(|ty| ty.full_name().is_none()).try_for_each(|ty| {
        if depth > MAX_NESTING {
            return Err(format!("collections and unions nest more than {MAX_NESTING} deep"));
        }
        check_json(ty.attributes().map(|(_, json)| json))?;
        check_unnamed(ty.branches().chain(ty.items()), depth + 1)
    })
}

/// `serde_json` refuses deep nesting, half a surrogate pair, and numbers beyond a double.
fn check_json<'s>(mut values: impl Iterator<Item = &'s str>) -> Result<(), String> {
    values
        .try_for_each(|json| serde_json::from_str::<serde_json::Value>(json).map(drop))
        .map_err(|cause| format!("a default or attribute cannot be written in Rust: {cause}"))
}
