//! Parses objects as records. Fields that come in the schema's order are written in place. The
//! others are reordered when the object ends.

use super::Parser;
use crate::error::{Error, Result};
use crate::json::compiled::{Field, Missing, Record};
use crate::logical::excerpt;
use crate::schema::model::NodeId;
use crate::wire::Output;

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn record(&mut self, id: NodeId, record: &Record) -> Result<()> {
        self.budget.descend(1)?;
        let start = self.text.position;
        let mut done = 0;
        while let Some(field) = record.fields.get(done)
            && (self.text.eat_exactly(&field.opening) || self.eat_spaced(&field.opening))
        {
            self.field(field)?;
            done += 1;
        }
        self.text.position += usize::from(done == 0);
        if done < record.fields.len() || !self.text.eat(b'}') {
            self.unordered_fields(id, record, done, start)?;
        }
        self.budget.ascend(1);
        Ok(())
    }

    /// Consumes the `opening` of a field, with any white space around its key.
    fn eat_spaced(&mut self, opening: &[u8]) -> bool {
        let (mut text, key) = (self.text, &opening[1..opening.len() - 1]);
        let found = text.eat(opening[0])
            && text.peek().is_some()
            && text.eat_exactly(key)
            && text.eat(b':');
        if found {
            self.text = text;
        }
        found
    }

    #[inline]
    fn field(&mut self, field: &Field) -> Result<()> {
        let parsed = self.value(field.node);
        parsed.map_err(|error| self.add_to_path(error, |error| error.in_field(&field.name)))
    }

    /// Reads the rest of the object at `start`, whose first `done` fields came in order.
    #[inline(never)]
    fn unordered_fields(
        &mut self,
        id: NodeId,
        record: &Record,
        done: usize,
        start: usize,
    ) -> Result<()> {
        let (first_slot, first_byte) = (self.unordered.len(), self.out.len());
        self.unordered.resize(first_slot + record.fields.len() - done, None);
        let mut is_first = done == 0;
        while self.text.has_more(std::mem::take(&mut is_first), b'}')? {
            let (key, position) = self.text.key()?;
            // A writer's schema can repeat a name.
            let is_free = |&index: &usize| {
                index >= done && self.unordered[first_slot + index - done].is_none()
            };
            let Some(index) = record.by_name.all(&key).find(is_free) else {
                if self.drops_unknown_fields && record.by_name.get(&key).is_none() {
                    self.drop_value()?;
                    continue;
                }
                return Err(self.unexpected_field(id, record, &key, position));
            };
            let value_start = self.out.len();
            self.field(&record.fields[index])?;
            self.unordered[first_slot + index - done] = Some(value_start..self.out.len());
        }
        self.reorder(&record.fields[done..], first_slot, first_byte, start)
    }

    /// Replaces the output from `first_byte` on with the values of `fields`, in order.
    #[inline(never)]
    fn reorder(
        &mut self,
        fields: &[Field],
        first_slot: usize,
        first_byte: usize,
        start: usize,
    ) -> Result<()> {
        let unordered = first_byte..self.out.len();
        for (field, slot) in fields.iter().zip(first_slot..) {
            let given = self.unordered[slot].take();
            self.is_loose |= given.is_none();
            match (given, &field.if_missing) {
                (None, Missing::Refused) => return Err(self.missing(field, start)),
                _ if self.is_trial => {}
                (Some(value), _) => self.out.extend_from_within(value),
                (None, Missing::Null(index)) => self.out.put_length(*index),
                (None, Missing::Default(default)) => {
                    if self.out.len() - unordered.len() + default.len() > self.max_out_len {
                        let what = "the defaults make the datum too large";
                        return Err(Error::limit(what, "max_block_bytes"));
                    }
                    self.out.extend_from_slice(&self.compiled.graph.defaults[default.clone()]);
                }
            }
        }
        self.out.drain(unordered);
        self.unordered.truncate(first_slot);
        Ok(())
    }

    #[cold]
    fn missing(&self, field: &Field, start: usize) -> Error {
        // A trial reports the end of the object, because the branch that got furthest explains
        // the error when none fits.
        let position = if self.is_trial { self.text.position } else { start };
        let error =
            self.mismatch(position, format_args!("this field is missing and has no default"));
        self.add_to_path(error, |error| error.in_field(&field.name))
    }

    #[cold]
    #[inline(never)]
    fn unexpected_field(&self, id: NodeId, record: &Record, key: &str, position: usize) -> Error {
        let ty = self.compiled.ty(id);
        if self.is_trial || record.by_name.get(key).is_some() {
            return self
                .mismatch(position, format_args!("the field {:?} is given twice", excerpt(key)));
        }
        let similar = ty.fields().find(|field| {
            field.name().eq_ignore_ascii_case(key) || field.aliases().any(|alias| alias == key)
        });
        let hint = similar.map(|field| format!(" (did you mean {:?}?)", field.name()));
        self.mismatch(
            position,
            format_args!("{ty} has no field {:?}{}", excerpt(key), hint.unwrap_or_default()),
        )
    }
}
