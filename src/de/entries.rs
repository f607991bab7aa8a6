//! Records and maps shown as keys and values.
//!
//! One access type serves them all, so that a struct's `visit_map` is compiled once.

use serde::de::{DeserializeSeed, Expected, MapAccess, Visitor};

use super::deserializer::Deserializer;
use super::items::Blocks;
use super::key::{self, Key};
use super::scalar::temporal;
use super::state::State;
use crate::error::{Error, Result, error};
use crate::resolve::op::{KeyForm, MapOp, Op, RecordOp, Step};
use crate::schema::shape::CalendarForm;

struct Entries<'a, 'p, 'de> {
    state: &'a mut State<'p, 'de>,
    unread: &'p [Step],
    by_position: bool,
    depth: usize,
    rest: Rest<'p, 'de>,
}

/// What follows the steps.
enum Rest<'p, 'de> {
    Nothing,
    /// `key` is that of an entry whose value is still to be read.
    Map {
        map: &'p MapOp,
        blocks: Blocks,
        key: Option<&'de str>,
    },
    /// The names of the parts that are left.
    Parts(&'static [&'static str]),
}

#[inline]
pub(super) fn record<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    record: &'p RecordOp,
    by_position: bool,
    visitor: V,
) -> Result<V::Value> {
    state.enter(record)?;
    let unread =
        &record.steps[..record.steps.len() - if by_position { record.redundant } else { 0 }];
    visit(Entries { state, unread, by_position, depth: record.depth, rest: Rest::Nothing }, visitor)
}

/// Shows a map, or else what the struct `name` needs where the data has no record.
#[inline]
pub(super) fn other<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    name: Option<&str>,
    visitor: V,
) -> Result<V::Value> {
    visit(Entries::of_other(state, op, name, &visitor)?, visitor)
}

#[inline(never)]
fn visit<'de, V: Visitor<'de>>(entries: Entries<'_, '_, 'de>, visitor: V) -> Result<V::Value> {
    visitor.visit_map(entries)
}

impl<'a, 'p, 'de> Entries<'a, 'p, 'de> {
    #[inline(never)]
    fn of_other(
        state: &'a mut State<'p, 'de>,
        op: &'p Op,
        name: Option<&str>,
        wanted: &dyn Expected,
    ) -> Result<Self> {
        let (unread, depth, rest) = match (op, temporal(op)) {
            (Op::Map(map), _) => (
                map.tag.as_slice(),
                map.depth,
                Rest::Map { map, blocks: Blocks::open(state, false)?, key: None },
            ),
            (_, Some(temporal)) if name == Some("SystemTime") => {
                state.take_apart(temporal, CalendarForm::SystemTime)?;
                (&[][..], 0, Rest::Parts(&["secs_since_epoch", "nanos_since_epoch"]))
            }
            _ => return Err(state.unexpected(op, wanted)),
        };
        state.budget.descend(depth)?;
        Ok(Self { state, unread, by_position: false, depth, rest })
    }

    #[inline]
    fn next_name<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let key = match self.unread.first() {
            Some(step) => Some(self.state.name(step.id.name)),
            None => self.later_key().map_err(|error| self.blame(error))?,
        };
        key.map(|key| seed.deserialize(key)).transpose().map_err(|error| self.blame(error))
    }

    /// The next key after the steps.
    #[inline(never)]
    fn later_key(&mut self) -> Result<Option<Key<'p, 'de>>> {
        let Rest::Map { map, blocks, key } = &mut self.rest else {
            let Rest::Parts(names) = &mut self.rest else { return Ok(None) };
            return Ok(names.split_off_first().map(|name| Key::Borrowed(name)));
        };
        if key.take().is_some() {
            self.state.ignore(&map.value)?;
        }
        if !blocks.advance(self.state)? {
            self.rest = Rest::Nothing;
            return Ok(None);
        }
        let text = *key.insert(self.state.cursor.string()?);
        let parsed = match map.keys {
            KeyForm::Text => Some(Key::Borrowed(text)),
            KeyForm::Boolean => text.parse().ok().map(Key::Boolean),
            KeyForm::Integer => {
                text.parse().map(Key::Unsigned).or(text.parse().map(Key::Signed)).ok()
            }
        };
        parsed
            .map(Some)
            .ok_or_else(|| error!(InvalidValue, "the key does not fit the map's key type"))
    }

    /// Names the field or the entry that is being read.
    #[cold]
    #[inline(never)]
    fn blame(&mut self, error: Error) -> Error {
        match (self.unread.first(), &self.rest) {
            (Some(step), _) => self.state.blame(error, step),
            (_, &Rest::Map { key: Some(key), .. }) => self.state.lose(error.in_entry(key)),
            _ => self.state.lose(error),
        }
    }

    #[cold]
    #[inline(never)]
    fn abandon(&mut self) {
        self.state.abandon_steps(self.unread);
        if let Rest::Map { map, mut blocks, key } = self.rest {
            self.state.finish_late(|state| {
                key.map_or(Ok(()), |_| state.ignore(&map.value))?;
                while blocks.advance(state)? {
                    state.cursor.bytes()?;
                    state.ignore(&map.value)?;
                }
                Ok(())
            });
        }
    }
}

impl Drop for Entries<'_, '_, '_> {
    #[inline]
    fn drop(&mut self) {
        if !self.unread.is_empty() || matches!(self.rest, Rest::Map { .. }) {
            self.abandon();
        }
        self.state.budget.ascend(self.depth);
    }
}

impl<'de> MapAccess<'de> for Entries<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.unread.first() {
            Some(step) if self.by_position => seed
                .deserialize(key::position(step.id.position))
                .map(Some)
                .map_err(|refused| self.blame(refused.into())),
            None if matches!(self.rest, Rest::Nothing) => Ok(None),
            _ => self.next_name(seed),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key<K: serde::Deserialize<'de>>(&mut self) -> Result<Option<K>> {
        self.next_key_seed(std::marker::PhantomData)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (op, then) = match (self.unread.first(), &self.rest) {
            (Some(step), _) => (&step.op, &step.then),
            (None, Rest::Map { map, .. }) => (&map.value, &None),
            (None, _) => (&Op::Part, &None),
        };
        let value = seed
            .deserialize(Deserializer { state: self.state, op })
            .map_err(|error| self.blame(error))?;
        if self.unread.split_off_first().is_none()
            && let Rest::Map { key, .. } = &mut self.rest
        {
            *key = None;
        }
        self.state.pass(then).map(|()| value)
    }

    fn size_hint(&self) -> Option<usize> {
        match &self.rest {
            Rest::Map { blocks, .. } => Some(blocks.remaining),
            _ => Some(self.unread.len()),
        }
    }
}
