//! Guesses which removed fields were renamed, so that a diff can suggest an alias.

use std::collections::HashMap;

use crate::resolve::{Conversion, DataEffect, normalized};
use crate::schema::matching::match_branches;
use crate::schema::{Field, Type};

/// What two fields must share to be taken for one, given a field and its position in the record.
type Likeness = fn(Field<'_>, usize) -> String;

/// Maps the indexes of `removed` fields of `old` to those of `added` fields of `new`.
pub(super) fn guess(
    old: Type<'_>,
    new: Type<'_>,
    removed: &[usize],
    mut added: Vec<usize>,
) -> HashMap<usize, usize> {
    // The strongest evidence comes first. Fields that are equally alike are paired in their order.
    let likenesses: [Likeness; 5] = [
        |field, _| normalized(field.name()),
        |field, index| format!("{index} {}", non_null_types(field)),
        |field, _| non_null_types(field),
        |_, index| index.to_string(),
        |_, _| String::new(),
    ];
    let mut renamed = HashMap::new();
    for likeness in likenesses {
        let mut candidates: HashMap<_, Vec<_>> = HashMap::new();
        for index in added.drain(..).rev() {
            candidates.entry(likeness(new.field_at(index), index)).or_default().push(index);
        }
        for &index in removed {
            let field = old.field_at(index);
            let is_readable = |&mut to: &mut usize| is_readable(field.ty(), new.field_at(to).ty());
            if !renamed.contains_key(&index)
                && let Some(alike) = candidates.get_mut(&likeness(field, index))
            {
                renamed.extend(alike.pop_if(is_readable).map(|to| (index, to)));
            }
        }
        added.extend(candidates.into_values().flatten());
        added.sort_unstable();
    }
    renamed
}

/// What makes `new` read the values of `old`.
pub(super) fn fix(old: Field<'_>, new: Field<'_>) -> String {
    let name = new.name();
    match (old.attribute("field-id"), new.attribute("field-id")) {
        (Some(id), Some(_)) => format!("if the field {name:?} is the same, give it field-id {id}"),
        _ => {
            format!("if it was renamed, add {:?} to the aliases of the field {name:?}", old.name())
        }
    }
}

fn non_null_types(field: Field<'_>) -> String {
    let types = field.ty().alternatives().filter(|ty| !ty.is_null());
    types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}

/// Whether each value of `old` has a place in `new`. It does not look inside records.
fn is_readable(old: Type<'_>, new: Type<'_>) -> bool {
    let fits = |old: Type<'_>, new: Type<'_>| match old.items().zip(new.items()) {
        Some((items, wanted)) => old.kind() == new.kind() && is_readable(items, wanted),
        None => Conversion::of(old, new).effect != DataEffect::Unreadable,
    };
    let mut choices = old.alternatives().zip(match_branches(old, new));
    choices.all(|(branch, choice)| choice.is_some_and(|index| fits(branch, new.branch_at(index))))
}
