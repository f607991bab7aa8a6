//! Compares two types: their branches, names, symbols and logical types.

use std::collections::BTreeMap;

use super::ChangeKind;
use super::walk::{Differ, Place, Step, unmatched};
use crate::resolve::{Conversion, DataEffect};
use crate::schema::matching::{
    has_several_non_null, match_branches, match_symbols, names_match, overlap,
};
use crate::schema::{Type, TypeKind};

impl<'a> Differ<'a> {
    pub(super) fn types(&mut self, old: Type<'a>, new: Type<'a>, place: Place) {
        if old.kind() != TypeKind::Union && new.kind() != TypeKind::Union {
            return self.non_unions(old, new, false, place);
        }
        let choices = match_branches(old, new);
        let is_matched = has_several_non_null(old) || has_several_non_null(new);
        for (branch, choice) in old.alternatives().zip(&choices) {
            let Some(target) = choice.map(|index| new.branch_at(index)) else {
                let text = branch.to_string();
                let message = format!("branch {text} removed: old values of it cannot be read");
                let change =
                    self.report(place, ChangeKind::BranchRemoved, [Some(&text), None], message);
                change.effect = DataEffect::Unreadable;
                change.fix = Some(match branch.full_name() {
                    Some(name) => format!("keep it, or give another branch the alias {name:?}"),
                    None => format!("keep {text} as a branch of a union"),
                });
                continue;
            };
            let name = target.name().filter(|_| is_matched);
            let place = name.map_or(place, |name| self.step(place, Step::Branch(name)));
            self.non_unions(branch, target, is_matched, place);
        }
        let count = new.alternatives().count();
        for index in unmatched(count, &choices) {
            let text = new.branch_at(index).to_string();
            let message = format!("branch {text} added");
            self.report(place, ChangeKind::BranchAdded, [None, Some(&text)], message);
        }
        let labels = || [old, new].map(|ty| ty.alternatives().map(Type::label).collect());
        self.order(place, ChangeKind::BranchesReordered, &choices, labels);
        if old.kind() != new.kind() && (choices.len(), count) == (1, 1) {
            let (old, new) = (old.to_string(), new.to_string());
            self.property(place, ChangeKind::TypeChanged, "type", [Some(&old), Some(&new)]);
        }
    }

    /// `is_matched` says that a union has paired the two by name.
    fn non_unions(&mut self, old: Type<'a>, new: Type<'a>, is_matched: bool, place: Place) {
        if old.name().is_some() && new.name().is_some() && !self.named(old, new, is_matched, place)
        {
            return;
        }
        if old.kind() != new.kind() || old.logical_type() != new.logical_type() {
            self.conversion(old, new, place);
        } else if let Some((old, new)) = old.items().zip(new.items()) {
            let place = self.step(place, Step::Items);
            self.types(old, new, place);
        } else if old.kind() == TypeKind::Record {
            self.records.push_back((old, new, place));
        } else if old.kind() == TypeKind::Enum {
            self.symbols(old, new, place);
        }
        self.attributes(place, [old, new].map(custom_attributes));
    }

    /// Compares what only named types have. Returns whether their contents are still to be compared.
    fn named(&mut self, old: Type<'a>, new: Type<'a>, is_matched: bool, place: Place) -> bool {
        let (pair, names) = ((old.id, new.id), [old.full_name(), new.full_name()]);
        let is_renamed = old.kind() == new.kind() && !names_match(old, new);
        let alias = || format!("add {:?} to the aliases of the new type", old.label());
        let renamed = || format!("type renamed from {} to {}", old.label(), new.label());
        if is_renamed && !is_matched && (self.unrelated.contains(&pair) || !overlap(old, new)) {
            if self.unrelated.insert(pair) {
                let message = renamed() + ", with nothing in common: old values cannot be read";
                let change = self.report(place, ChangeKind::TypeRenamed, names, message);
                (change.effect, change.fix) = (DataEffect::Unreadable, Some(alias()));
            }
            return false;
        }
        if !self.compared.insert(pair) {
            return false;
        }
        if old.kind() == new.kind() && names[0] != names[1] {
            let change = self.report(place, ChangeKind::TypeRenamed, names, renamed());
            if is_renamed {
                change.message +=
                    ": avro_serde reads old values, but a registry refuses the change";
                change.fix = Some(alias());
            }
        }
        self.aliases(place, "type", [old, new].map(|ty| ty.aliases().collect()));
        self.doc(place, "type", [old.doc(), new.doc()]);
        true
    }

    fn conversion(&mut self, old: Type<'a>, new: Type<'a>, place: Place) {
        let Conversion { effect, consequence, can_fail, fix } = Conversion::of(old, new);
        let is_logical = old.logical_type() != new.logical_type()
            && (old.kind() == new.kind() || old.logical_type().and(new.logical_type()).is_some());
        let kind =
            if is_logical { ChangeKind::LogicalTypeChanged } else { ChangeKind::TypeChanged };
        let (old, new) = (old.to_string(), new.to_string());
        let message = format!("type changed from {old} to {new}: {consequence}");
        let change = self.report(place, kind, [Some(&old), Some(&new)], message);
        (change.effect, change.can_fail, change.fix) = (effect, can_fail, fix);
    }

    fn symbols(&mut self, old: Type<'a>, new: Type<'a>, place: Place) {
        let targets = match_symbols(old, new);
        for (symbol, _) in old.symbols().zip(&targets).filter(|(_, target)| target.is_none()) {
            let (effect, consequence, fix) = match new.default_symbol() {
                Some(default) => {
                    (DataEffect::Lost, format!("are replaced by the default, {default}"), "")
                }
                None => (
                    DataEffect::Unreadable,
                    "cannot be read".into(),
                    ", or give the enum a default",
                ),
            };
            let message = format!("symbol {symbol} removed: old values of it {consequence}");
            let change =
                self.report(place, ChangeKind::SymbolRemoved, [Some(symbol), None], message);
            (change.effect, change.fix) = (effect, Some(format!("keep the symbol{fix}")));
        }
        for index in unmatched(new.symbols().len(), &targets) {
            let symbol = &*new.shared_symbols()[index];
            let message = format!("symbol {symbol} added");
            self.report(place, ChangeKind::SymbolAdded, [None, Some(symbol)], message);
        }
        let symbols = || [old, new].map(|ty| ty.symbols().collect());
        self.order(place, ChangeKind::SymbolsReordered, &targets, symbols);
        let defaults = [old.default_symbol(), new.default_symbol()];
        self.property(place, ChangeKind::DefaultChanged, "default symbol", defaults);
    }
}

/// The attributes of `ty`, without those that its logical type stands for.
fn custom_attributes(ty: Type<'_>) -> BTreeMap<&str, &str> {
    let is_logical = |name: &str| {
        ty.logical_type().is_some() && matches!(name, "logicalType" | "precision" | "scale")
    };
    ty.attributes().filter(|(name, _)| !is_logical(name)).collect()
}
