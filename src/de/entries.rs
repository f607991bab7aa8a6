//! Records and maps shown as keys and values.
//!
//! One access type serves them all, so that a struct's `visit_map` is compiled once.

use serde::de::{DeserializeSeed, Expected, MapAccess, Visitor};

use super::deserializer::Deserializer;
use super::items::Blocks;
use super::key::Key;
use super::scalar::temporal;
use super::state::{State, amend};
use crate::error::{Error, Result, error};
use crate::resolve::op::{KeyForm, MapOp, Op, RecordOp, Step};
use crate::schema::shape::CalendarForm;

pub(super) struct Entries<'a, 'p, 'de> {
    state: &'a mut State<'p, 'de>,
    /// A step stays here until its value has been read, so that an error can name it.
    unread: &'p [Step],
    by_position: bool,
    source: Source<'p, 'de>,
}

/// What the entries come from, after the steps.
enum Source<'p, 'de> {
    Record(&'p RecordOp),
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
    visit(Entries::of_record(state, record, by_position)?, visitor)
}

#[inline]
pub(super) fn map<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    map: &'p MapOp,
    visitor: V,
) -> Result<V::Value> {
    visit(Entries::of_map(state, map)?, visitor)
}

#[inline(never)]
pub(super) fn visit<'de, V: Visitor<'de>>(
    mut entries: Entries<'_, '_, 'de>,
    visitor: V,
) -> Result<V::Value> {
    let mut result = visitor.visit_map(&mut entries);
    amend(&mut result, |error| entries.finish(error));
    result
}

impl<'a, 'p, 'de> Entries<'a, 'p, 'de> {
    #[inline]
    pub(super) fn of_record(
        state: &'a mut State<'p, 'de>,
        record: &'p RecordOp,
        by_position: bool,
    ) -> Result<Self> {
        state.budget.descend(record.depth)?;
        Ok(Self { state, unread: &record.steps, by_position, source: Source::Record(record) })
    }

    fn of_map(state: &'a mut State<'p, 'de>, map: &'p MapOp) -> Result<Self> {
        state.budget.descend(map.depth)?;
        let source = Source::Map { map, blocks: Blocks::open(state, false)?, key: None };
        Ok(Self { state, unread: map.tag.as_slice(), by_position: false, source })
    }

    /// The entries for the struct `name` where the data has no record.
    #[inline(never)]
    pub(super) fn of_other(
        state: &'a mut State<'p, 'de>,
        op: &'p Op,
        name: Option<&str>,
        wanted: &dyn Expected,
    ) -> Result<Self> {
        match (op, temporal(op)) {
            (Op::Map(map), _) => Self::of_map(state, map),
            (_, Some(temporal)) if name == Some("SystemTime") => {
                state.take_apart(temporal, CalendarForm::SystemTime)?;
                let source = Source::Parts(&["secs_since_epoch", "nanos_since_epoch"]);
                Ok(Self { state, unread: &[], by_position: false, source })
            }
            _ => Err(state.unexpected(op, wanted)),
        }
    }

    #[inline(never)]
    fn next_name(&mut self) -> Result<Option<Key<'p, 'de>>> {
        if let Some(step) = self.unread.first() {
            return Ok(Some(self.state.name(step.id.name)));
        }
        match &mut self.source {
            Source::Record(_) => Ok(None),
            Source::Parts(names) => Ok(names.split_off_first().map(|name| Key::Borrowed(name))),
            Source::Map { map, blocks, key } => {
                if key.take().is_some() {
                    self.state.ignore(&map.value)?;
                }
                if !blocks.advance(self.state)? {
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
        }
    }

    #[inline(never)]
    fn finish(&mut self, error: Option<Error>) -> Result<()> {
        let (result, depth) = match self.source {
            Source::Record(record) => {
                (self.state.finish_record(error, record, self.unread), record.depth)
            }
            Source::Parts(_) => (error.map_or(Ok(()), Err), 0),
            Source::Map { map, .. } => (self.finish_map(error), map.depth),
        };
        self.state.budget.ascend(depth);
        result
    }

    fn finish_map(&mut self, error: Option<Error>) -> Result<()> {
        self.unread = &[];
        let mut outcome = error.map_or(Ok(true), Err);
        while let Ok(true) = outcome {
            outcome = self.next_name().map(|key| key.is_some());
        }
        outcome.map(drop).map_err(|error| match self.source {
            Source::Map { key: Some(key), .. } => self.state.lose(error.in_entry(key)),
            _ => self.state.lose(error),
        })
    }

    #[inline]
    fn value_op(&self) -> &'p Op {
        match (self.unread.first(), &self.source) {
            (Some(step), _) => &step.op,
            (None, Source::Map { map, .. }) => &map.value,
            (None, _) => &Op::Part,
        }
    }

    #[inline]
    fn value_was_read(&mut self) {
        if self.unread.split_off_first().is_none()
            && let Source::Map { key, .. } = &mut self.source
        {
            *key = None;
        }
    }
}

impl<'de> MapAccess<'de> for &mut Entries<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let key = match self.by_position {
            true => self.unread.first().map(|step| Key::Unsigned(step.id.position as u64)),
            false => self.next_name()?,
        };
        match key {
            Some(key) => seed.deserialize(key).map(Some),
            None => Ok(None),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key<K: serde::Deserialize<'de>>(&mut self) -> Result<Option<K>> {
        self.next_key_seed(std::marker::PhantomData)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let op = self.value_op();
        let result = seed.deserialize(Deserializer { state: self.state, op });
        if result.is_ok() {
            self.value_was_read();
        }
        result
    }

    fn size_hint(&self) -> Option<usize> {
        match &self.source {
            Source::Map { blocks, .. } => Some(blocks.remaining),
            _ => Some(self.unread.len()),
        }
    }
}
