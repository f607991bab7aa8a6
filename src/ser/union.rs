//! Picks the branch of a union for a value: by name where it has one, and otherwise by type.

use super::buffer::Compound;
use super::scalar::Scalar;
use super::state::State;
use crate::error::{Error, Result, error};
use crate::logical::{Decimal, Length};
use crate::resolve::write::op::{Absent, Alternative, RecordWrite, UnionWrite, WriteOp};
use crate::schema::Type;
use crate::schema::model::Kind;
use crate::schema::name::{self, is_variant_for};
use crate::schema::shape::Tagging;
use crate::side_channel::Note;
use crate::wire::{Output, unlikely};

/// The rank of an alternative that is tried after all others.
const LAST: usize = usize::MAX;

/// How well `scalar` suits `op`, or `None` if not at all. Lower is better: its own type ranks
/// first, and then the types that it converts to.
fn rank(op: &WriteOp, scalar: &Scalar<'_>) -> Option<u8> {
    use {Scalar as S, WriteOp as W};
    let annotation = op.logical_type().copied();
    let scalar = &match *scalar {
        S::Byte(number) => S::Int(number),
        S::DoubleOfUnknownOrigin(number) => S::Double(number),
        S::Digits(digits) if matches!(op, W::Logical(_)) && !is_double(digits) => return Some(0),
        S::Digits(digits) if !is_double(digits) => {
            return rank(op, &S::Double(0.0)).map(|rank| rank + 1);
        }
        S::Digits(_) => S::Double(0.0),
        other => other,
    };
    Some(match (scalar, op, annotation) {
        (S::Null | S::Unit(_), W::Null, _) | (S::Boolean(_), W::Boolean, _) => 0,
        (S::Null | S::Unit(_), W::Record(_), _) => 1,
        (S::Int(_), W::Int(None), _) | (S::Long(_), W::Long(None), _) => 0,
        (S::Int(_) | S::Long(_), W::Int(_) | W::Long(_), _) => 1 + u8::from(annotation.is_some()),
        (S::Int(_) | S::Long(_), W::Logical(_), _) => 3,
        (S::Float(_), W::Float, _) | (S::Double(_), W::Double, _) => 0,
        (S::Int(_) | S::Long(_) | S::Float(_), W::Double, _) => 4,
        (S::Int(_) | S::Long(_) | S::Double(_), W::Float, _) => 5,
        (S::Float(_) | S::Double(_), W::Logical(_), _) => 6,
        (S::Text(_), W::String | W::UuidString, _)
        | (S::Symbol(_) | S::Note(Note::Symbol(_)), W::Enum(_), _) => 0,
        (S::Text(_), W::Enum(_), _)
        | (S::Symbol(_) | S::Note(Note::Symbol(_)), W::String | W::UuidString, _) => 1,
        (S::Text(_), _, Some(_)) => 2,
        (S::Bytes(_), W::Bytes(Length::Prefixed), _)
        | (S::Note(Note::Fixed(_)), W::Bytes(Length::Fixed(_)), _) => 0,
        (S::Bytes(_) | S::Note(Note::Fixed(_)), W::Bytes(_), _) => 1,
        (S::Bytes(_) | S::Note(Note::Fixed(_)), W::Logical(_), _) => 2,
        (S::Text(_), W::Bytes(Length::Prefixed), _)
        | (S::Bytes(_), W::String | W::UuidString, _) => 3,
        (
            S::Note(Note::Ticks(own, _) | Note::Moment(own, _) | Note::Annotated(own, _)),
            _,
            Some(theirs),
        ) => own.is_related_to(theirs).then_some(u8::from(*own != theirs))?,
        (S::Note(Note::Ticks(..)), W::Int(_) | W::Long(_), _)
        | (S::Note(Note::Annotated(..)), W::Bytes(_), _) => 2,
        (S::Note(Note::Moment(..)), W::String, _) => 2,
        _ => return None,
    })
}

/// Whether the number `digits` survives a round trip through an `f64` and its shortest text.
fn is_double(digits: &str) -> bool {
    let compare = || {
        let exact = Decimal::parse(digits).ok()?;
        let nearest = Decimal::parse(&format!("{:e}", digits.parse::<f64>().ok()?)).ok()?;
        Some(exact.rescale(nearest.scale()).ok()?.big() == nearest.big())
    };
    compare() == Some(true)
}

#[cold]
fn ambiguous(union: &UnionWrite, first: &Alternative, second: &Alternative) -> Error {
    let (target, first, second) = (&union.target, &first.label, &second.label);
    error!(
        Mismatch,
        "the value fits both {first} and {second} in {target}; name its struct or variant after one"
    )
}

impl<'p> State<'p> {
    /// Writes `scalar` under the alternative of the best [`rank`] that can hold its value.
    pub(super) fn scalar_in_union(
        &mut self,
        union: &'p UnionWrite,
        scalar: &Scalar<'_>,
    ) -> Result<()> {
        if let Scalar::Unit(name) = scalar
            && let Some(alternative) = unique(union, union.by_label.all(name))
        {
            return self.scalar(alternative.content(), scalar);
        }
        if let (Scalar::Null | Scalar::Unit(_), Some(null)) = (scalar, union.null) {
            self.out.put_length(null);
            return Ok(());
        }
        let (start, mut first_error) = (self.out.len(), None);
        let ranked = |state: &Self, alternative: &'p Alternative| match state
            .peek(alternative.content())
        {
            // A variant that holds an `Option` or another enum is tried last.
            WriteOp::Union(_) => Some(u8::MAX - 1),
            _ if matches!((scalar, &alternative.unwrapped), (Scalar::Null, Some(_))) => {
                Some(u8::MAX - 1)
            }
            &WriteOp::Record(index) if state.program.is_decimal_record(index) => {
                matches!(scalar, Scalar::Note(Note::Annotated(..)) | Scalar::Text(_)).then_some(2)
            }
            WriteOp::Record(_) if !alternative.is_unit => None,
            op => rank(op, scalar),
        };
        let mut min_rank = 0;
        while let Some(best) = union
            .alternatives
            .iter()
            .filter_map(|alternative| ranked(self, alternative))
            .filter(|&rank| rank >= min_rank)
            .min()
        {
            let mut winner: Option<&Alternative> = None;
            for alternative in &union.alternatives {
                if ranked(self, alternative) != Some(best) {
                    continue;
                }
                let end = self.out.len();
                match (self.scalar(alternative.content(), scalar), winner) {
                    (Ok(()), _) if union.tagging.is_some() => return Ok(()),
                    (Ok(()), Some(first)) => return Err(ambiguous(union, first, alternative)),
                    (Ok(()), None) => winner = Some(alternative),
                    (Err(error), _) => {
                        self.out.truncate(end);
                        first_error.get_or_insert(error);
                    }
                }
            }
            if winner.is_some() {
                return Ok(());
            }
            self.out.truncate(start);
            min_rank = best + 1;
        }
        Err(first_error.unwrap_or_else(|| {
            error!(Mismatch, "the value has {scalar}, the schema needs {}", union.target)
        }))
    }

    /// Writes the index of the branch for `Some`, if it is known, and returns the op for the content.
    #[inline]
    pub(super) fn some(&mut self, op: &'p WriteOp) -> &'p WriteOp {
        match op {
            WriteOp::Optional(optional) => {
                self.out.push(optional.some_byte);
                &optional.some
            }
            WriteOp::Buffer => {
                unlikely();
                self.buffer_some()
            }
            _ => op,
        }
    }

    /// Writes the index of a variant's branch, if it is known, and returns the op for the content.
    #[inline]
    pub(super) fn variant(
        &mut self,
        op: &'p WriteOp,
        index: usize,
        name: &'static str,
    ) -> Result<&'p WriteOp> {
        if let WriteOp::Union(union) = op
            && let Some(Alternative {
                variant: Some(expected),
                op: WriteOp::Branch(branch, content),
                unwrapped: None,
                ..
            }) = union.alternatives.get(index)
            && expected.is(name)
        {
            self.out.put_length(*branch);
            return Ok(content);
        }
        self.unexpected_variant(op, name)
    }

    #[inline(never)]
    fn unexpected_variant(&mut self, op: &'p WriteOp, name: &'static str) -> Result<&'p WriteOp> {
        match op {
            WriteOp::Buffer => Ok(self.buffer_variant(name)),
            _ => self.variant_by_name(op, name),
        }
    }

    /// As [`Self::variant`], with no index to predict the alternative.
    pub(super) fn variant_by_name(&mut self, op: &'p WriteOp, name: &str) -> Result<&'p WriteOp> {
        if let Some(inner) = self.enum_within_untagged(op, name) {
            return self.enter_known_branches(op).and_then(|_| self.variant_by_name(inner, name));
        }
        match (self.peek(op), self.find_variant(op, name)) {
            (_, Some(alternative)) => self.enter_known_branches(op).map(|_| alternative.content()),
            (WriteOp::Union(union), None) if union.tagging.is_some() => {
                Err(error!(Mismatch, "the variant {name} has no branch in {}", union.target))
            }
            // No branch has the variant's name, so the type of its content chooses the branch.
            (WriteOp::Union(_), None) => Ok(op),
            (WriteOp::Record(_), _)
                if self.named_type(op).is_some_and(|ty| is_variant_for(name, ty.label())) =>
            {
                Ok(op)
            }
            (WriteOp::Record(_), _) => Err(self.mismatch(&format_args!("the variant {name}"), op)),
            _ if matches!(op, WriteOp::Optional(_) | WriteOp::Branch(..)) => Ok(op),
            _ => Err(self.mismatch(&format_args!("the variant {name}"), op)),
        }
    }

    /// The content of the untagged variant that holds an enum with the variant `name`.
    fn enum_within_untagged(&self, op: &'p WriteOp, name: &str) -> Option<&'p WriteOp> {
        let WriteOp::Union(union) = self.peek(op) else { return None };
        let contents = union.alternatives.iter().map(Alternative::content);
        contents.filter(|_| union.tagging == Some(Tagging::Untagged)).find(|content| {
            self.find_variant(content, name).is_some()
                || self.enum_within_untagged(content, name).is_some()
        })
    }

    fn find_variant(&self, op: &'p WriteOp, name: &str) -> Option<&'p Alternative> {
        let WriteOp::Union(union) = self.peek(op) else { return None };
        if union.tagging.is_some() {
            return union.by_variant.get(name).map(|at| &union.alternatives[at]);
        }
        let similar = (0..union.alternatives.len())
            .filter(|&at| is_variant_for(name, &union.alternatives[at].label));
        unique(union, union.by_label.all(name)).or_else(|| unique(union, similar))
    }

    /// Writes a unit variant: as a symbol, an empty record, null or text.
    #[inline(never)]
    pub(super) fn unit_variant(
        &mut self,
        op: &'p WriteOp,
        index: usize,
        name: &'static str,
    ) -> Result<()> {
        if let WriteOp::Enum(op) = op
            && let Some((expected, symbol)) = op.expected.get(index)
            && expected.is(name)
        {
            self.out.put_length(*symbol);
            return Ok(());
        }
        self.unit_variant_by_name(op, name)
    }

    pub(super) fn unit_variant_by_name(
        &mut self,
        op: &'p WriteOp,
        name: &'static str,
    ) -> Result<()> {
        if let WriteOp::Buffer = op {
            self.buffer_unit_variant(name);
            return Ok(());
        }
        if let Some(inner) = self.enum_within_untagged(op, name) {
            return self
                .enter_known_branches(op)
                .and_then(|_| self.unit_variant_by_name(inner, name));
        }
        match (self.find_variant(op, name), self.peek(op)) {
            (Some(alternative), _)
                if matches!(
                    self.peek(alternative.content()),
                    WriteOp::Record(_) | WriteOp::Null | WriteOp::Fail(_)
                ) =>
            {
                self.enter_known_branches(op)?;
                self.scalar(alternative.content(), &Scalar::Unit(name))
            }
            (None, WriteOp::Union(union))
                if union.null.is_some() && name.eq_ignore_ascii_case("null") =>
            {
                self.scalar(op, &Scalar::Null)
            }
            // A variant named `Null` takes the null branch. One inside a `Some` does not get here,
            // because `serialize_some` has already replaced the `Optional` op with its content.
            (None, content)
                if matches!(op, WriteOp::Optional(_))
                    && !matches!(content, WriteOp::Enum(_))
                    && name.eq_ignore_ascii_case("null") =>
            {
                self.scalar(op, &Scalar::Null)
            }
            _ => self.scalar(op, &Scalar::Symbol(name)),
        }
    }

    /// The record or enum that `op` writes.
    fn named_type(&self, op: &'p WriteOp) -> Option<Type<'p>> {
        match self.peek(op) {
            &WriteOp::Record(index) => Some(self.program.ty(self.program.records[index].target)),
            WriteOp::Enum(op) => Some(self.program.ty(op.target_id)),
            _ => None,
        }
    }

    /// The op for a `Value` that names its branch. It has an `index` if it was read from a union
    /// with several branches besides null.
    pub(super) fn branch_by_label(
        &mut self,
        op: &'p WriteOp,
        label: &str,
        index: Option<usize>,
    ) -> Result<&'p WriteOp> {
        let is_unnamed = Kind::primitive(label).is_some() || matches!(label, "array" | "map");
        // A value from a union of several branches keeps its identity: it must not be written as a
        // record or enum of another name.
        if let (Some(_), false, Some(target)) = (index, is_unnamed, self.named_type(op)) {
            let mut names = target.aliases().chain([target.label()]);
            if !names.any(|name| name::split(name).1 == name::split(label).1) {
                return Err(self.mismatch(&format_args!("the branch {label}"), op));
            }
        }
        let WriteOp::Union(union) = op else { return Ok(op) };
        let at_index = index.and_then(|index| {
            let alternative = union
                .alternatives
                .get(index - usize::from(union.null.is_some_and(|null| null < index)))?;
            (*alternative.label == *label).then_some(alternative)
        });
        let by_name = || union.by_label.get(label).map(|at| &union.alternatives[at]);
        let by_short_name = || unique(union, union.by_label.all(name::split(label).1));
        match (at_index.or_else(by_name).or_else(by_short_name), &union.alternatives[..]) {
            (Some(alternative), _) | (None, [alternative]) => Ok(&alternative.op),
            _ if is_unnamed => Ok(op),
            _ => Err(error!(Mismatch, "the value is a {label}, the schema needs {}", union.target)),
        }
    }

    /// Writes the indexes of the branches that `compound` takes, as far as they can be known
    /// before its contents. Returns the op inside them, which is a union if the choice is still open.
    #[inline]
    pub(super) fn enter_branch(
        &mut self,
        op: &'p WriteOp,
        compound: Compound,
    ) -> Result<&'p WriteOp> {
        match self.enter_known_branches(op)? {
            op @ WriteOp::Union(_)
                if matches!(compound, Compound::Fields { .. }) && op.tag_field().is_some() =>
            {
                Ok(op)
            }
            op @ WriteOp::Union(union) => match self.only_alternative(union, compound) {
                Some(alternative) => self.enter_branch(alternative.content(), compound),
                None => Ok(op),
            },
            op => Ok(op),
        }
    }

    /// The alternative that is named after `compound`, or else the only one of its kind.
    #[inline(never)]
    fn only_alternative(
        &self,
        union: &'p UnionWrite,
        compound: Compound,
    ) -> Option<&'p Alternative> {
        let name = match compound {
            Compound::Fields { name } | Compound::Tuple { name, .. } => name,
            Compound::Seq => None,
        };
        let named = name
            .filter(|_| matches!(union.tagging, None | Some(Tagging::Untagged)))
            .and_then(|name| unique(union, union.by_label.all(name)));
        let only_candidate = || {
            let is_candidate =
                |each: &&Alternative| self.compound_rank(union, each, compound).is_some();
            let mut candidates = union.alternatives.iter().filter(is_candidate);
            match (candidates.next(), candidates.next(), &union.alternatives[..]) {
                // If the union has just one alternative, it is taken even if it does not fit, since
                // that gives the clearest error.
                (Some(only), None, _) | (None, _, [only]) => Some(only),
                _ => None,
            }
        };
        named.or_else(only_candidate)
    }

    /// How well an alternative suits `compound`, whatever its contents. Lower is better.
    fn compound_rank(
        &self,
        union: &UnionWrite,
        alternative: &'p Alternative,
        compound: Compound,
    ) -> Option<usize> {
        use {Compound as C, WriteOp as W};
        let is_untagged = union.tagging == Some(Tagging::Untagged);
        Some(match (compound, self.peek(alternative.content())) {
            (_, W::Union(_)) => LAST,
            (C::Fields { .. }, W::Record(_)) => 0,
            // An array takes fields only if its items are key-and-value pairs.
            (C::Fields { .. }, W::Array(array)) if array.pair.is_none() => return None,
            // In an untagged enum, a map ranks with a record that fits exactly. Elsewhere it ranks
            // after every record.
            (C::Fields { .. }, W::Map(_) | W::Array(_)) if is_untagged => 0,
            (C::Fields { .. }, W::Map(_) | W::Array(_)) => LAST - 1,
            (C::Fields { name: Some("SystemTime") }, op) if op.is_temporal() => LAST,
            (C::Fields { .. }, _) => return None,

            (C::Tuple { length, .. }, &W::Bytes(Length::Fixed(size))) => {
                (size == length).then_some(0)?
            }
            (_, W::Array(_)) => 1,
            (_, W::Bytes(_) | W::Logical(_)) => 2,
            (C::Tuple { length, .. }, &W::Record(index)) => {
                (self.program.records[index].tuple_keys.len() == length).then_some(3)?
            }
            // The `time` crate passes its types as tuples.
            (_, op) if is_untagged && op.is_temporal() => LAST - 1,
            _ => return None,
        })
    }

    /// The ops to try for a buffered compound, best first. `keys` are those of a struct or map, if
    /// they are all text. It is an error if they fit several records, unless the value is a derived
    /// enum, whose order of variants breaks the tie.
    pub(super) fn candidates(
        &self,
        union: &'p UnionWrite,
        compound: Compound,
        keys: Option<&[String]>,
    ) -> Result<Vec<&'p WriteOp>> {
        let has_fields = matches!(compound, Compound::Fields { .. });
        let rank = |alternative: &'p Alternative| match *self.peek(alternative.content()) {
            WriteOp::Record(index) if has_fields => {
                let is_unit_variant =
                    union.tagging == Some(Tagging::Untagged) && alternative.is_unit;
                self.fields_left_out(&self.program.records[index], keys?)
                    .filter(|_| !is_unit_variant)
            }
            _ => self.compound_rank(union, alternative, compound),
        };
        let mut ranked: Vec<_> =
            union.alternatives.iter().filter_map(|each| Some((rank(each)?, each))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        match ranked[..] {
            [(_, first), (rank, second), ..]
                if has_fields && union.tagging.is_none() && rank < LAST - 1 =>
            {
                Err(ambiguous(union, first, second))
            }
            _ => Ok(ranked.into_iter().map(|(_, alternative)| alternative.content()).collect()),
        }
    }

    /// How many fields of `record` a value with `keys` leaves to their defaults, if it fits.
    fn fields_left_out(&self, record: &RecordWrite, keys: &[String]) -> Option<usize> {
        let mut is_given = vec![false; record.fields.len()];
        for key in keys {
            match record.indexes.get(key) {
                Some(index) => is_given[index] = true,
                None if self.drops_unknown_fields => {}
                None => return None,
            }
        }
        let mut left_out = record.fields.iter().zip(is_given).filter(|(_, is_given)| !is_given);
        left_out.try_fold(0, |count, (field, _)| match field.absent {
            Absent::Refused => None,
            Absent::Default(_) => Some(count + 1),
            // `skip_serializing_if` left these out, so they do not count as defaults.
            Absent::Null | Absent::Empty | Absent::Known(_) | Absent::Unknown => Some(count),
        })
    }
}

/// The alternative that `found` names, if it yields at least one index and they are all equal.
fn unique(union: &UnionWrite, mut found: impl Iterator<Item = usize>) -> Option<&Alternative> {
    let first = found.next()?;
    found.all(|other| other == first).then(|| &union.alternatives[first])
}
