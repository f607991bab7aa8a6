//! Finds the branch of a union: by its label in Avro's JSON, and by fit in plain JSON.
//!
//! A value fits a branch *exactly* if it has the form in which that branch is printed, and
//! *loosely* if it is only accepted. The one best fit wins. What a branch prints fits it exactly,
//! so printed JSON is never read back as another branch. If unknown keys are dropped, the branch that
//! drops the fewest values wins.

use std::cmp::Reverse;

use super::Parser;
use crate::error::{Error, ErrorKind, Result, error};
use crate::json::compiled::{Format, Token, Union};
use crate::logical::excerpt;
use crate::schema::model::NodeId;
use crate::wire::Output;

/// How well a value fits a type, ordered from worst to best. `end` is where the value ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// Parsing failed at this position. A later failure suggests the branch that was intended.
    Miss {
        at: usize,
    },
    /// It fits once this many values under unknown keys are dropped.
    Partial {
        dropped: Reverse<usize>,
        is_exact: bool,
        end: usize,
    },
    Loose {
        end: usize,
    },
    Exact {
        end: usize,
    },
}

/// The result of trying some branches.
struct Ranking {
    best: Fit,
    /// The first branch that has the best fit, and the second if there is one.
    chosen: usize,
    tied: Option<usize>,
}

/// Trying a string as this many branches is faster than consulting the index.
const MAX_UNINDEXED_BRANCHES: usize = 4;

/// Whether `error` would occur with every branch, as invalid JSON or a limit does.
pub(super) fn is_fatal(error: &Error) -> bool {
    !matches!(error.kind(), ErrorKind::Mismatch | ErrorKind::InvalidValue)
}

impl Parser<'_> {
    #[inline]
    pub(super) fn union(&mut self, id: NodeId, union: &Union, token: Token) -> Result<()> {
        match (self.compiled.format, token, union.null) {
            (_, Token::Null, Some(index)) => self.branch(union, index),
            (Format::Avro, Token::Object, _) => self.labelled(id, union),
            (Format::Avro, ..) => Err(self.unlabelled(id, self.text.position)),
            (Format::Plain, ..) => match *union.candidates(token) {
                [] => Err(self.wrong_type(id, self.text.position)),
                [index] => self.branch(union, index),
                _ => self.best_fit(id, union, token),
            },
        }
    }

    fn branch(&mut self, union: &Union, index: usize) -> Result<()> {
        self.out.put_length(index);
        self.value(union.branches[index].node)
    }

    #[inline(never)]
    fn labelled(&mut self, id: NodeId, union: &Union) -> Result<()> {
        let start = self.text.position;
        let index = self.label(id, union)?;
        self.branch(union, index)?;
        match self.text.has_more(false, b'}')? {
            true => Err(self.unlabelled(id, start)),
            false => Ok(()),
        }
    }

    /// Consumes a wrapper up to its value, and returns the branch that it names.
    #[inline(never)]
    fn label(&mut self, id: NodeId, union: &Union) -> Result<usize> {
        let start = self.text.position;
        self.text.position += 1;
        if self.text.eat(b'}') {
            return Err(self.unlabelled(id, start));
        }
        let (label, position) = self.text.key()?;
        for table in [&union.by_label, &union.by_short_name] {
            let mut named = table.all(&label);
            match (named.next(), named.next()) {
                (None, _) => {}
                (Some(index), None) => return Ok(index),
                _ => {
                    let label = excerpt(&label);
                    let why = format_args!("{label:?} is ambiguous: it names several branches");
                    return Err(self.mismatch(position, why));
                }
            }
        }
        let ty = self.compiled.ty(id);
        Err(self
            .mismatch(position, format_args!("the union {ty} has no branch {:?}", excerpt(&label))))
    }

    #[cold]
    #[inline(never)]
    fn unlabelled(&self, id: NodeId, position: usize) -> Error {
        let error = self.wrong_type(id, position);
        let ty = self.compiled.ty(id);
        match ty.branches().find(|branch| !branch.is_null()) {
            Some(branch) if !is_fatal(&error) => {
                let (why, label) = (error.message(), branch.label());
                let form = format_args!("name one branch, as in {{{label:?}: ...}}");
                self.mismatch(position, format_args!("{why}: {form}, or read it as plain JSON"))
            }
            _ => error,
        }
    }

    #[inline(never)]
    fn best_fit(&mut self, id: NodeId, union: &Union, token: Token) -> Result<()> {
        let start = self.text.position;
        let is_outermost = self.trial_cache.as_ref().is_none_or(|cache| cache.is_empty());
        let candidates = union.candidates(token);
        let possible = match token == Token::Object || candidates.len() > MAX_UNINDEXED_BRANCHES {
            // The index rules out a record that lacks one of the keys.
            true if self.drops_unknown_fields && token != Token::String => candidates,
            true => &self.possible_branches(union),
            false => candidates,
        };
        if let [only] = *possible
            && !self.is_trial
            && !self.explains_errors
        {
            self.has_skipped_trial = true;
            return self.branch(union, only);
        }
        let mut ranking = self.rank(union, possible)?;
        // No branch fits. The error comes from the nearest, which the index may have ruled out.
        if matches!(ranking.best, Fit::Miss { .. }) && !self.is_trial {
            ranking = self.rank(union, candidates)?;
        }
        let Ranking { best, chosen, tied } = ranking;
        match (best, tied) {
            // Whether the value is ambiguous matters only once the branch around it is chosen.
            (fit, _) if self.is_trial => return self.apply_fit(fit),
            (Fit::Miss { at }, Some(_)) if at == start || token != Token::Object => {
                return Err(self.wrong_type(id, start));
            }
            (Fit::Miss { .. }, _) | (_, None) => {}
            (_, Some(tied)) => return Err(self.ambiguous(union, [chosen, tied])),
        }
        self.branch(union, chosen).map_err(|error| match best {
            Fit::Miss { .. } if is_outermost => self.no_branch_fits(union, chosen, &error),
            _ => error,
        })?;
        if is_outermost && let Some(trial_cache) = &mut self.trial_cache {
            trial_cache.clear();
            // Clearing takes time in proportion to the capacity.
            trial_cache.shrink_to(64);
        }
        Ok(())
    }

    /// Tries the next value as each of `branches`. With no branches, it is a miss.
    fn rank(&mut self, union: &Union, branches: &[usize]) -> Result<Ranking> {
        let mut ranking =
            Ranking { best: Fit::Miss { at: self.text.position }, chosen: 0, tied: None };
        for &index in branches {
            let fit = self.trial(union.branches[index].node, Self::value)?;
            if index == branches[0] || fit > ranking.best {
                ranking = Ranking { best: fit, chosen: index, tied: None };
            } else if fit == ranking.best {
                ranking.tied.get_or_insert(index);
            }
        }
        Ok(ranking)
    }

    /// Finds how the next value fits the type `id`, and consumes nothing.
    fn trial(
        &mut self,
        id: NodeId,
        read: impl FnOnce(&mut Self, NodeId) -> Result<()>,
    ) -> Result<Fit> {
        let before = (self.text, self.budget, self.is_trial, self.is_loose);
        let (written, unordered) = (self.out.len(), self.unordered.len());
        let dropped_before = std::mem::take(&mut self.dropped);
        (self.is_trial, self.is_loose) = (true, false);
        let fit = match (read(self, id), self.text.position) {
            (Ok(()), end) if self.dropped > 0 => {
                Fit::Partial { dropped: Reverse(self.dropped), is_exact: !self.is_loose, end }
            }
            (Ok(()), end) if self.is_loose => Fit::Loose { end },
            (Ok(()), end) => Fit::Exact { end },
            (Err(error), _) if is_fatal(&error) => return Err(error),
            (Err(error), at) => Fit::Miss { at: error.offset().map_or(at, |at| at as usize) },
        };
        (self.text, self.budget, self.is_trial, self.is_loose) = before;
        self.dropped = dropped_before;
        self.out.truncate(written);
        self.unordered.truncate(unordered);
        Ok(fit)
    }

    /// Tries an array or an object as the type `id`, unless that has been done. Without this, each
    /// level of a recursive type would multiply the work.
    #[inline(never)]
    pub(super) fn try_container(&mut self, id: NodeId, token: Token) -> Result<()> {
        let key = (self.text.position, id);
        if let Some(&fit) = self.trial_cache.as_ref().and_then(|trial_cache| trial_cache.get(&key))
        {
            return self.apply_fit(fit);
        }
        let fit = self.trial(id, |parser, id| parser.container(id, token))?;
        self.trial_cache.get_or_insert_default().insert(key, fit);
        self.apply_fit(fit)
    }

    /// Continues a trial as if the next value had just been parsed with this result.
    fn apply_fit(&mut self, fit: Fit) -> Result<()> {
        match fit {
            Fit::Miss { at } => return Err(self.mismatch(at, format_args!(""))),
            Fit::Partial { dropped: Reverse(dropped), is_exact, end } => {
                (self.text.position, self.dropped) = (end, self.dropped + dropped);
                self.is_loose |= !is_exact;
            }
            Fit::Loose { end } => (self.text.position, self.is_loose) = (end, true),
            Fit::Exact { end } => self.text.position = end,
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn ambiguous(&self, union: &Union, tied: [usize; 2]) -> Error {
        let [one, other] = tied.map(|index| self.compiled.ty(union.branches[index].node));
        let found = self.text.describe(self.text.position).unwrap_or_default();
        let fix = "only Avro's JSON encoding can say which is meant";
        error!(Mismatch, "{found} is ambiguous: it fits both {one} and {other}, and {fix}")
            .at(self.text.position)
    }

    #[cold]
    #[inline(never)]
    fn no_branch_fits(&self, union: &Union, nearest: usize, error: &Error) -> Error {
        let (why, nearest) = (error.message(), self.compiled.ty(union.branches[nearest].node));
        let message = format_args!("{why} (no branch fits, and {nearest} comes nearest)");
        let position = error.offset().map_or(self.text.position, |offset| offset as usize);
        let path = error.path();
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        Error::new(error.kind(), message).beneath(format_args!("{dot}{path}")).at(position)
    }
}
