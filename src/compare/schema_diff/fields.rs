//! Compares the fields of two records.

use std::collections::HashMap;

use super::walk::{Differ, Place, Step, unmatched};
use super::{ChangeKind, renames};
use crate::resolve::DataEffect;
use crate::schema::matching::{Source, match_fields};
use crate::schema::{Field, Type};

impl<'a> Differ<'a> {
    pub(super) fn fields(&mut self, old: Type<'a>, new: Type<'a>, place: Place) {
        let sources = match_fields(old, new);
        let indexes: Vec<_> = sources.iter().map(|source| source.index()).collect();
        let removed = unmatched(old.fields().len(), &indexes);
        let added = (0..sources.len()).filter(|&index| sources[index] == Source::Missing);
        let new_names = renames::guess(old, new, &removed, added.collect());
        let old_names: HashMap<_, _> = new_names.iter().map(|(&from, &to)| (to, from)).collect();
        for index in removed {
            let successor = new_names.get(&index).map(|&index| new.field_at(index));
            self.removed_field(old.field_at(index), successor, place);
        }
        for (index, field) in new.fields().enumerate() {
            let place = self.step(place, Step::Field(field.name()));
            match sources[index] {
                Source::Field(source) => self.field(old.field_at(source), field, place),
                source => {
                    let predecessor = old_names.get(&index).map(|&index| old.field_at(index));
                    self.added_field(field, source, predecessor, place);
                }
            }
        }
        let names = || [old, new].map(|ty| ty.fields().map(Field::name).collect());
        self.order(place, ChangeKind::FieldsReordered, &indexes, names);
    }

    /// `successor` is the added field that this one may have been renamed to.
    fn removed_field(&mut self, field: Field<'a>, successor: Option<Field<'a>>, record: Place) {
        let (place, ty) = (self.step(record, Step::Field(field.name())), field.ty().to_string());
        let message = format!("field of type {ty} removed: its values are lost");
        let change = self.report(place, ChangeKind::FieldRemoved, [Some(&ty), None], message);
        change.effect = DataEffect::Lost;
        change.fix = successor.map(|successor| renames::fix(field, successor));
    }

    /// `predecessor` is the removed field that this one may have been renamed from.
    fn added_field(
        &mut self,
        field: Field<'a>,
        source: Source,
        predecessor: Option<Field<'a>>,
        place: Place,
    ) {
        let default = field.default_json().filter(|_| field.default_datum().is_some());
        let (effect, consequence, fix) = match (source, default) {
            (Source::Ambiguous, _) => {
                (DataEffect::Unreadable, "several old fields have its name".to_owned(), None)
            }
            (_, Some(default)) => {
                (DataEffect::Defaulted, format!("old records get the default, {default}"), None)
            }
            (_, None) => (
                DataEffect::Unreadable,
                "it has no default, so old records cannot be read".to_owned(),
                Some(predecessor.map_or_else(
                    || "give the field a default".to_owned(),
                    |old| renames::fix(old, field) + "; otherwise give it a default",
                )),
            ),
        };
        let ty = field.ty().to_string();
        let message = format!("field of type {ty} added: {consequence}");
        let change = self.report(place, ChangeKind::FieldAdded, [None, Some(&ty)], message);
        (change.effect, change.fix) = (effect, fix);
    }

    fn field(&mut self, old: Field<'a>, new: Field<'a>, place: Place) {
        let both = [old, new];
        self.property(place, ChangeKind::FieldRenamed, "name", both.map(|it| Some(it.name())));
        self.types(old.ty(), new.ty(), place);
        let defaults = both.map(Field::default_json);
        self.json_property(place, ChangeKind::DefaultChanged, "default", defaults);
        self.aliases(place, "field", both.map(|field| field.aliases().collect()));
        let orders = both.map(|field| Some(field.order().name()));
        self.property(place, ChangeKind::SortOrderChanged, "sort order", orders);
        self.doc(place, "field", both.map(Field::doc));
        self.attributes(place, both.map(|field| field.attributes().collect()));
    }
}
