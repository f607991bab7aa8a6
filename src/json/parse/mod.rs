//! JSON to binary: one pass over the text, led by the schema.

mod record;
mod scalar;
mod text;
mod union;

use std::collections::HashMap;
use std::ops::Range;

use super::plan::{Collection, Node, Plan, Token};
use crate::error::{Error, Result, error};
use crate::limits::{Budget, Limits};
use crate::schema::model::NodeId;
use crate::wire::Output;
use text::Text;
use union::Fit;

struct Parser<'a> {
    plan: &'a Plan,
    text: Text<'a>,
    out: &'a mut Vec<u8>,
    budget: Budget,
    /// The length of `out` past which defaults are refused, since a short text can ask for many.
    longest_out: usize,
    /// Where in `out` the fields that came out of order are, for each record that is open.
    strays: Vec<Option<Range<usize>>>,
    /// A branch is only being tried, so nobody sees the output or the errors.
    is_probing: bool,
    /// Something was accepted in a form that is never printed, such as `1` for a double.
    is_loose: bool,
    /// How the array or object at a position fits a type, so that none is tried twice.
    probed: Option<HashMap<(usize, NodeId), Fit>>,
}

/// Appends the datum of the first value of `json`, and returns the text after it, which must be
/// empty if `is_whole`. On an error, `out` is as it was.
pub(super) fn parse<'t>(
    plan: &Plan,
    limits: &Limits,
    json: &'t str,
    is_whole: bool,
    out: &mut Vec<u8>,
) -> Result<&'t str> {
    let start = out.len();
    let mut parser = Parser {
        plan,
        text: Text::new(json),
        out,
        budget: Budget::new(limits),
        longest_out: start.saturating_add(limits.max_block_bytes),
        strays: Vec::new(),
        is_probing: false,
        is_loose: false,
        probed: None,
    };
    let error = match parser.value(plan.root) {
        Err(error) => error.beneath(plan.ty(plan.root).name().unwrap_or("")),
        Ok(()) if parser.text.peek().is_some() && is_whole => {
            error!(TrailingBytes, "more text follows the JSON value")
        }
        Ok(()) => return Ok(&json[parser.text.position..]),
    };
    parser.out.truncate(start);
    let error = error.at(parser.text.position);
    // Lines and columns would mislead in a text that is only the rest of another.
    Err(if is_whole { parser.text.locate(error) } else { error })
}

impl Parser<'_> {
    fn value(&mut self, id: NodeId) -> Result<()> {
        let token = self.text.token()?;
        match &self.plan.nodes[id] {
            Node::Scalar(scalar) => self.scalar(id, scalar, token),
            Node::Union(union) => self.union(id, union, token),
            _ if self.is_probing => self.probe_container(id, token),
            _ => self.container(id, token),
        }
    }

    #[inline]
    fn container(&mut self, id: NodeId, token: Token) -> Result<()> {
        match (&self.plan.nodes[id], token) {
            (Node::Record(record), Token::Object) => self.record(id, record),
            (&Node::Array(array), Token::Array) => self.collection(array, b']'),
            (&Node::Map(map), Token::Object) => self.collection(map, b'}'),
            _ => Err(self.misfit(id, self.text.position)),
        }
    }

    /// Writes an array or a map as one block.
    #[inline(never)]
    fn collection(&mut self, Collection { items, depth }: Collection, closing: u8) -> Result<()> {
        self.budget.descend(depth)?;
        self.text.position += 1;
        let (header, mut count) = (self.out.len(), 0);
        self.out.push(0);
        while self.text.has_more(count == 0, closing)? {
            if closing == b'}' {
                let (key, _) = self.text.key()?;
                self.out.put_bytes(key.as_bytes());
                self.value(items)
                    .map_err(|error| self.blame(error, |error| error.in_entry(&key)))?;
            } else {
                self.value(items)
                    .map_err(|error| self.blame(error, |error| error.in_item(count)))?;
            }
            count += 1;
        }
        if count > 0 {
            self.out.splice_length(header..header + 1, count);
            self.out.push(0);
        }
        self.budget.ascend(depth);
        Ok(())
    }

    /// Adds a step to the path of `error`, if anyone will see it.
    #[cold]
    fn blame(&self, error: Error, step: impl FnOnce(Error) -> Error) -> Error {
        if self.is_probing && !union::is_fatal(&error) { error } else { step(error) }
    }

    /// The error for JSON at `position` that the schema has no place for.
    #[cold]
    #[inline(never)]
    fn refuse(&self, position: usize, why: std::fmt::Arguments<'_>) -> Error {
        if self.is_probing { error!(Mismatch, "") } else { error!(Mismatch, "{why}") }.at(position)
    }

    /// The error for a value at `position` that is not of the type `id`.
    #[cold]
    #[inline(never)]
    fn misfit(&self, id: NodeId, position: usize) -> Error {
        match self.text.describe(position) {
            Ok(found) => {
                let wanted = self.plan.ty(id);
                self.refuse(
                    position,
                    format_args!("the JSON has {found}, the schema needs {wanted}"),
                )
            }
            Err(invalid) => invalid,
        }
    }
}
