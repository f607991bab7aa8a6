//! JSON to binary: a recursive-descent parser that follows the schema and writes the datum as it goes.

mod lookahead;
mod record;
mod scalar;
mod text;
mod union;
mod unknown;

use std::collections::HashMap;
use std::ops::Range;

use super::compiled::{Collection, CompiledSchema, Node, Scalar, Token};
use crate::error::{Error, Result, error};
use crate::limits::{Budget, Limits};
use crate::schema::model::NodeId;
use crate::wire::{BlockWriter, Output};
use text::Text;
use union::Fit;

/// How JSON is parsed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub(super) limits: Limits,
    pub(super) drops_unknown_fields: bool,
}

struct Parser<'a> {
    compiled: &'a CompiledSchema,
    text: Text<'a>,
    out: &'a mut Vec<u8>,
    budget: Budget,
    /// Defaults may not grow `out` beyond this length. A short text can ask for many large ones.
    max_out_len: usize,
    /// For each open record, the ranges of `out` that hold the fields which came out of order.
    unordered: Vec<Option<Range<usize>>>,
    /// A union branch is being tried, so the output and the error messages will be discarded.
    is_trial: bool,
    /// Something was accepted in a form that is never printed, such as `1` for a double.
    is_loose: bool,
    drops_unknown_fields: bool,
    /// How many values under unknown keys have been passed over.
    dropped: usize,
    /// A branch was parsed with no trial, because the index had ruled out all the others.
    has_skipped_trial: bool,
    /// No trial is skipped, so that an error can name the nearest branch of a union.
    explains_errors: bool,
    /// Caches how an array or object fits a type, keyed by its position in the text and the type.
    trial_cache: Option<HashMap<(usize, NodeId), Fit>>,
}

/// Appends the datum of the first value of `json`, and returns the text after it, which must be
/// empty if `is_whole`. On an error, `out` is as it was.
pub(super) fn parse<'t>(
    compiled: &CompiledSchema,
    options: &Options,
    json: &'t str,
    is_whole: bool,
    out: &mut Vec<u8>,
) -> Result<&'t str> {
    let start = out.len();
    let mut parser = Parser::new(compiled, options, json, out);
    let mut parsed = parser.value(compiled.root);
    if parser.has_skipped_trial && parsed.as_ref().is_err_and(|error| !union::is_fatal(error)) {
        out.truncate(start);
        parser = Parser { explains_errors: true, ..Parser::new(compiled, options, json, out) };
        parsed = parser.value(compiled.root);
    }
    let error = match parsed {
        Err(error) => error.beneath(compiled.ty(compiled.root).name().unwrap_or("")),
        Ok(()) if parser.text.peek().is_some() && is_whole => {
            error!(TrailingBytes, "more text follows the JSON value")
        }
        Ok(()) => return Ok(&json[parser.text.position..]),
    };
    parser.out.truncate(start);
    let error = error.at(parser.text.position);
    // A partial text may start in the middle of the input, so its lines and columns would be wrong.
    Err(if is_whole { parser.text.locate(error) } else { error })
}

impl<'a> Parser<'a> {
    fn new(
        compiled: &'a CompiledSchema,
        options: &Options,
        json: &'a str,
        out: &'a mut Vec<u8>,
    ) -> Self {
        Self {
            compiled,
            text: Text::new(json),
            max_out_len: out.len().saturating_add(options.limits.max_block_bytes),
            out,
            budget: Budget::new(&options.limits),
            unordered: Vec::new(),
            is_trial: false,
            is_loose: false,
            drops_unknown_fields: options.drops_unknown_fields,
            dropped: 0,
            has_skipped_trial: false,
            explains_errors: false,
            trial_cache: None,
        }
    }

    fn value(&mut self, id: NodeId) -> Result<()> {
        let token = self.text.token()?;
        match &self.compiled.nodes[id] {
            Node::Scalar(scalar) => self.scalar(id, scalar, token),
            Node::Union(union) => self.union(id, union, token),
            Node::Record(record) if record.is_decimal && token != Token::Object => {
                self.scalar(id, &Scalar::VariableScaleDecimal, token)
            }
            _ if self.is_trial => self.try_container(id, token),
            _ => self.container(id, token),
        }
    }

    #[inline]
    fn container(&mut self, id: NodeId, token: Token) -> Result<()> {
        match (&self.compiled.nodes[id], token) {
            (Node::Record(record), Token::Object) => self.record(id, record),
            (&Node::Array(array), Token::Array) => self.collection(array, b']'),
            (&Node::Map(map), Token::Object) => self.collection(map, b'}'),
            _ => Err(self.wrong_type(id, self.text.position)),
        }
    }

    /// Writes an array or a map as one block.
    #[inline(never)]
    fn collection(&mut self, Collection { items, depth }: Collection, closing: u8) -> Result<()> {
        self.budget.descend(depth)?;
        self.text.position += 1;
        let mut block = BlockWriter::begin(self.out, 0);
        while self.text.has_more(block.count() == 0, closing)? {
            if closing == b'}' {
                let (key, _) = self.text.key()?;
                self.out.put_bytes(key.as_bytes());
                self.value(items)
                    .map_err(|error| self.add_to_path(error, |error| error.in_entry(&key)))?;
            } else {
                self.value(items).map_err(|error| {
                    self.add_to_path(error, |error| error.in_item(block.count()))
                })?;
            }
            block.add(1);
        }
        block.end(self.out);
        self.budget.ascend(depth);
        Ok(())
    }

    /// Adds a step to the path of `error`, unless the error will be discarded.
    #[cold]
    fn add_to_path(&self, error: Error, step: impl FnOnce(Error) -> Error) -> Error {
        if self.is_trial && !union::is_fatal(&error) { error } else { step(error) }
    }

    /// The error for JSON at `position` that does not match the schema. A trial skips the message.
    #[cold]
    #[inline(never)]
    fn mismatch(&self, position: usize, why: std::fmt::Arguments<'_>) -> Error {
        if self.is_trial { error!(Mismatch, "") } else { error!(Mismatch, "{why}") }.at(position)
    }

    /// The error for a value at `position` that is not of the type `id`.
    #[cold]
    #[inline(never)]
    fn wrong_type(&self, id: NodeId, position: usize) -> Error {
        match self.text.describe(position) {
            Ok(found) => {
                let wanted = self.compiled.ty(id);
                self.mismatch(
                    position,
                    format_args!("the JSON has {found}, the schema needs {wanted}"),
                )
            }
            Err(invalid) => invalid,
        }
    }
}
