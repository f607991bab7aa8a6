//! The state of a diff: the records that wait to be compared, the paths, and the changes so far.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use super::{ChangeKind, SchemaChange};
use crate::error::clipped;
use crate::resolve::DataEffect;
use crate::schema::Type;
use crate::schema::model::NodeId;

/// An index into the steps of a [`Differ`], which stands for the path that ends with that step.
#[derive(Clone, Copy)]
pub(super) struct Place(usize);

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Field(&'a str),
    Items,
    Branch(&'a str),
}

#[derive(Default)]
pub(super) struct Differ<'a> {
    /// Each step with the one before it. The text of a path is built only for a change.
    steps: Vec<(Option<Place>, Step<'a>)>,
    /// A work list keeps recursive and deeply nested records off the stack.
    pub(super) records: VecDeque<(Type<'a>, Type<'a>, Place)>,
    /// The pairs of named types that have been compared.
    pub(super) compared: HashSet<(NodeId, NodeId)>,
    /// The pairs of named types that resolution would refuse for their names.
    pub(super) unrelated: HashSet<(NodeId, NodeId)>,
    changes: Vec<SchemaChange>,
}

impl<'a> Differ<'a> {
    pub(super) fn run(old: Type<'a>, new: Type<'a>) -> Vec<SchemaChange> {
        let root = (None, Step::Field(new.name().unwrap_or("")));
        let mut differ = Self { steps: vec![root], ..Self::default() };
        differ.types(old, new, Place(0));
        while let Some((old, new, place)) = differ.records.pop_front() {
            differ.fields(old, new, place);
        }
        differ.changes
    }

    pub(super) fn step(&mut self, from: Place, step: Step<'a>) -> Place {
        self.steps.push((Some(from), step));
        Place(self.steps.len() - 1)
    }

    fn path(&self, place: Place) -> String {
        let places = std::iter::successors(Some(place), |place| self.steps[place.0].0);
        let mut parts: Vec<_> = places
            .map(|place| match self.steps[place.0].1 {
                Step::Field(name) => [".", clipped(name), ""],
                Step::Items => ["[]", "", ""],
                Step::Branch(name) => ["(", clipped(name), ")"],
            })
            .collect();
        parts.reverse();
        parts.concat().concat().trim_start_matches('.').to_owned()
    }

    /// Adds a change that keeps old data, and returns it so that the caller can say otherwise.
    pub(super) fn report(
        &mut self,
        place: Place,
        kind: ChangeKind,
        sides: [Option<&str>; 2],
        message: String,
    ) -> &mut SchemaChange {
        let ([old, new], path) = (sides.map(|side| side.map(str::to_owned)), self.path(place));
        let (effect, index) = (DataEffect::Kept, self.changes.len());
        let change =
            SchemaChange { path, kind, old, new, effect, can_fail: false, message, fix: None };
        self.changes.push(change);
        &mut self.changes[index]
    }

    /// Reports a property that either side may lack, unless the two are equal.
    pub(super) fn property(
        &mut self,
        place: Place,
        kind: ChangeKind,
        what: &str,
        sides: [Option<&str>; 2],
    ) {
        let message = match sides {
            [Some(old), Some(new)] if old != new => format!("{what} changed from {old} to {new}"),
            [None, Some(new)] => format!("{what} added: {new}"),
            [Some(old), None] => format!("{what} removed: {old}"),
            _ => return,
        };
        self.report(place, kind, sides, message);
    }

    /// As [`Self::property`], for JSON text, whose spelling does not count.
    pub(super) fn json_property(
        &mut self,
        place: Place,
        kind: ChangeKind,
        what: &str,
        sides: [Option<&str>; 2],
    ) {
        let parsed = |json: Option<&str>| serde_json::from_str::<serde_json::Value>(json?).ok();
        if sides[0] != sides[1] && parsed(sides[0]).is_none_or(|old| Some(old) != parsed(sides[1]))
        {
            self.property(place, kind, what, sides);
        }
    }

    pub(super) fn doc(&mut self, place: Place, owner: &str, sides: [Option<&str>; 2]) {
        let verb = match sides {
            [old, new] if old == new => return,
            [None, _] => "added",
            [_, None] => "removed",
            _ => "changed",
        };
        self.report(place, ChangeKind::DocChanged, sides, format!("doc of the {owner} {verb}"));
    }

    pub(super) fn aliases(&mut self, place: Place, owner: &str, sides: [BTreeSet<&str>; 2]) {
        if sides[0] != sides[1] {
            let lists = sides.map(|it| (!it.is_empty()).then(|| Vec::from_iter(it).join(", ")));
            let (what, lists) = (format!("aliases of the {owner}"), lists.each_ref());
            self.property(place, ChangeKind::AliasesChanged, &what, lists.map(Option::as_deref));
        }
    }

    pub(super) fn attributes(&mut self, place: Place, [old, new]: [BTreeMap<&str, &str>; 2]) {
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let (what, sides) = (format!("attribute {name:?}"), [old.get(name), new.get(name)]);
            let sides = sides.map(Option::<&&str>::copied);
            self.json_property(place, ChangeKind::AttributeChanged, &what, sides);
        }
    }

    /// Reports that fields, symbols or branches have moved. `indexes` has, for each on one side, the
    /// index of its counterpart on the other.
    pub(super) fn order(
        &mut self,
        place: Place,
        kind: ChangeKind,
        indexes: &[Option<usize>],
        names: impl FnOnce() -> [Vec<&'a str>; 2],
    ) {
        if !indexes.iter().flatten().is_sorted() {
            let lists = names().map(|names| names.join(", "));
            let message = kind.name().replace('_', " ");
            self.report(place, kind, lists.each_ref().map(|list| Some(&**list)), message);
        }
    }
}

/// The indexes below `count` that `matched` lacks.
pub(super) fn unmatched(count: usize, matched: &[Option<usize>]) -> Vec<usize> {
    let mut is_matched = vec![false; count];
    matched.iter().flatten().for_each(|&index| is_matched[index] = true);
    (0..count).filter(|&index| !is_matched[index]).collect()
}
