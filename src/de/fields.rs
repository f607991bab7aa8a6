//! Records shown as sequences, to tuples and to `Value`.

use serde::de::{DeserializeSeed, Expected, SeqAccess, Visitor};

use super::deserializer::Deserializer;
use super::state::State;
use crate::error::{Error, Result, error};
use crate::resolve::op::{Op, RecordOp, Step};
use crate::wire::Cursor;

/// Shows the steps of `record` as a sequence, as they come.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn in_wire_order<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    record: &'p RecordOp,
    visitor: V,
) -> Result<V::Value> {
    state.enter(record)?;
    visitor.visit_seq(Fields { state, unread: record.steps.iter(), depth: record.depth })
}

struct Fields<'a, 'p, 'de> {
    state: &'a mut State<'p, 'de>,
    unread: std::slice::Iter<'p, Step>,
    depth: usize,
}

impl Drop for Fields<'_, '_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if self.unread.len() != 0 {
            self.state.abandon_steps(self.unread.as_slice());
        }
        self.state.budget.ascend(self.depth);
    }
}

impl<'de> SeqAccess<'de> for Fields<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.unread.next() {
            Some(step) => self.state.step(step, seed).map(Some),
            None => Ok(None),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element<T: serde::Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.unread.len())
    }
}

/// Shows `record` as a sequence in the reader's order, which a tuple cannot do without.
#[inline]
pub(super) fn tuple<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    record: &'p RecordOp,
    visitor: V,
) -> Result<V::Value> {
    if record.in_order {
        in_wire_order(state, record, visitor)
    } else {
        reordered(state, record, visitor)
    }
}

#[inline(never)]
fn reordered<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    record: &'p RecordOp,
    visitor: V,
) -> Result<V::Value> {
    state.enter(record)?;
    let places = state.locate_fields(record)?;
    let (end, suspended) = (state.cursor, state.suspended.take());
    let value = visitor.visit_seq(Located { state, places })?;
    (state.cursor, state.suspended) = (end, suspended);
    state.budget.ascend(record.depth);
    Ok(value)
}

/// A field, its op, and where its value starts.
pub(super) type Place<'p, 'de> = (&'p Step, &'p Op, Cursor<'de>);

impl<'p, 'de> State<'p, 'de> {
    /// Passes over a record, and returns its fields with the reader's last one first.
    fn locate_fields(&mut self, record: &'p RecordOp) -> Result<Vec<Place<'p, 'de>>> {
        let mut places = self.spare().idle_places.pop().unwrap_or_default();
        for step in &record.steps {
            // The second pass over a value is the one that is charged.
            let budget = self.budget;
            let located = self.settle(&step.op).and_then(|op| {
                places.push((step, op, self.cursor));
                self.ignore(op)
            });
            located.map_err(|error| self.blame(error, step))?;
            self.budget = budget;
            self.pass(&step.then)?;
        }
        places.sort_unstable_by_key(|(step, ..)| std::cmp::Reverse(step.id.position));
        Ok(places)
    }

    /// A tuple that took only some of the values would lose the rest.
    #[inline]
    pub(super) fn check_length(
        &mut self,
        found: usize,
        length: usize,
        wanted: &dyn Expected,
    ) -> Result<()> {
        if found <= length {
            return Ok(());
        }
        Err(self.lose(error!(
            InvalidValue,
            "the data has {found} values, the Rust type needs {wanted}"
        )))
    }
}

struct Located<'a, 'p, 'de> {
    state: &'a mut State<'p, 'de>,
    places: Vec<Place<'p, 'de>>,
}

impl Drop for Located<'_, '_, '_> {
    fn drop(&mut self) {
        self.places.clear();
        self.state.spare().idle_places.push(std::mem::take(&mut self.places));
    }
}

impl<'de> SeqAccess<'de> for Located<'_, '_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((step, op, cursor)) = self.places.pop() else { return Ok(None) };
        self.state.cursor = cursor;
        let value = seed.deserialize(Deserializer { state: self.state, op });
        value.map(Some).map_err(|error| self.state.blame(error, step))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.places.len())
    }
}
