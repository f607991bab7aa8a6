//! Presents records and maps as keys and values.
//!
//! One `MapAccess` type serves them all, so that a struct's `visit_map` is compiled only once.

use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, Expected, MapAccess, Visitor};

use super::deserializer::Deserializer;
use super::key::{self, Key};
use super::scalars::unexpected;
use super::{fields, rust_type, sequences};
use crate::error::{Error, Result, error};
use crate::read::OpReader;
use crate::resolve::op::{FieldOp, KeyForm, MapOp, Op, RecordOp};
use crate::specialize::read as shortcuts;
use crate::wire::BlockReader;

/// What the keys and values come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'p> {
    /// A record whose keys are positions, for serde's derived visitor.
    Positions(&'p RecordOp),
    /// A record whose keys are names.
    Names(&'p RecordOp),
    /// An op that must be a map.
    Map(&'p Op),
    /// As `Map`, but also accepts a timestamp, which it presents as the two fields of a
    /// `SystemTime`.
    SystemTime(&'p Op),
}

#[inline(never)]
pub(super) fn visit<'p, 'de, V: Visitor<'de>>(
    reader: &mut OpReader<'p, 'de>,
    source: Source<'p>,
    visitor: V,
) -> Result<V::Value> {
    let mut named = NamedEntries {
        reader,
        fields: &[],
        rest: Rest::Nothing,
        unread: Unread::Nothing,
        depth: 0,
    };
    let by_position = match source {
        Source::Positions(record) => named.begin_positions(record)?,
        _ => named.begin(source, &visitor).map(|()| [].iter())?,
    };
    visitor.visit_map(Access { by_position, current: None, named: &mut named })
}

/// The `MapAccess` that the visitor gets. Functions that are not inlined see only `named`, so the
/// rest can stay in registers.
struct Access<'n, 'a, 'p, 'de> {
    /// The remaining fields whose keys are positions. The derived visitor reads them all or fails.
    by_position: std::slice::Iter<'p, FieldOp>,
    /// The field of `by_position` whose key was returned last.
    current: Option<&'p FieldOp>,
    named: &'n mut NamedEntries<'a, 'p, 'de>,
}

/// The entries whose keys are names. Any that the visitor leaves unread are skipped on drop.
struct NamedEntries<'a, 'p, 'de> {
    reader: &'a mut OpReader<'p, 'de>,
    /// The fields whose keys are still to come.
    fields: &'p [FieldOp],
    rest: Rest<'p>,
    unread: Unread<'p, 'de>,
    depth: usize,
}

/// The entries that come after `NamedEntries::fields`.
enum Rest<'p> {
    Nothing,
    Map(&'p MapOp, BlockReader),
    /// The names of the remaining parts of a `SystemTime`.
    Parts(&'static [&'static str]),
}

/// The value whose key was given last, if it has not been read.
#[derive(Clone, Copy)]
enum Unread<'p, 'de> {
    Nothing,
    Field(&'p FieldOp),
    Entry(&'p MapOp, &'de str),
    Part,
}

impl<'p, 'de> NamedEntries<'_, 'p, 'de> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_positions(&mut self, record: &'p RecordOp) -> Result<std::slice::Iter<'p, FieldOp>> {
        self.reader.begin_record(record)?;
        self.depth = record.depth;
        Ok(record.fields[..record.fields.len() - record.serde_defaults].iter())
    }

    #[inline(never)]
    fn begin(&mut self, source: Source<'p>, wanted: &dyn Expected) -> Result<()> {
        let reader = &mut *self.reader;
        match source {
            Source::Positions(record) | Source::Names(record) => {
                reader.begin_record(record)?;
                (self.fields, self.depth) = (&record.fields, record.depth);
            }
            Source::Map(Op::Map(map)) | Source::SystemTime(Op::Map(map)) => {
                let blocks = reader.begin_blocks(false, map.depth)?;
                (self.fields, self.depth) = (map.tag.as_slice(), map.depth);
                if !blocks.is_done() {
                    self.rest = Rest::Map(map, blocks);
                }
            }
            Source::SystemTime(op) => {
                let time = rust_type::parts_op(op, "std::time::SystemTime")
                    .ok_or_else(|| unexpected(reader, op, wanted))?;
                sequences::read_parts(reader, &time)?;
                self.rest = Rest::Parts(&["secs_since_epoch", "nanos_since_epoch"]);
            }
            Source::Map(op) => return Err(unexpected(reader, op, wanted)),
        }
        Ok(())
    }

    #[inline]
    fn has_more_keys(&self) -> bool {
        !self.fields.is_empty() || !matches!(self.rest, Rest::Nothing)
    }

    #[inline(never)]
    fn key<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        match seed.deserialize(key) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(fail_in(self.reader, self.unread, error)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key(&mut self) -> Result<Option<Key<'p, 'de>>> {
        if !matches!(self.unread, Unread::Nothing) {
            self.discard_value()?;
        }
        let Some(field) = self.fields.split_off_first() else { return self.key_after_fields() };
        self.unread = Unread::Field(field);
        Ok(Some(Key::name(self.reader, field.id.name)))
    }

    #[inline(never)]
    fn key_after_fields(&mut self) -> Result<Option<Key<'p, 'de>>> {
        if let Rest::Map(map, ref mut blocks) = self.rest
            && self.reader.next_item(blocks)?
        {
            let key = self.reader.string().map_err(|error| self.reader.poison(error))?;
            self.unread = Unread::Entry(map, key);
            if map.keys == KeyForm::Text {
                return Ok(Some(Key::Borrowed(key)));
            }
            return Key::parse(key, map.keys)
                .map(Some)
                .map_err(|error| fail_in(self.reader, self.unread, error));
        }
        if let Rest::Parts([name, later @ ..]) = self.rest {
            (self.rest, self.unread) = (Rest::Parts(later), Unread::Part);
            return Ok(Some(Key::Borrowed(name)));
        }
        self.rest = Rest::Nothing;
        Ok(None)
    }

    /// Reads the value of the field `by_position`, or else the one whose name was given last.
    #[inline(never)]
    fn value<S: DeserializeSeed<'de>>(
        &mut self,
        by_position: Option<&'p FieldOp>,
        seed: S,
    ) -> Result<S::Value> {
        let field = match (by_position, &self.unread) {
            (Some(field), _) => field,
            (None, &Unread::Field(field)) => {
                self.unread = Unread::Nothing;
                field
            }
            _ => return self.value_after_fields(seed),
        };
        match shortcuts::primitive::<S>(field.primitive, &mut self.reader.cursor) {
            Some(value) => Ok(value),
            None => fields::read_outlined(self.reader, field, seed),
        }
    }

    #[inline(never)]
    fn value_after_fields<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (reader, unread) =
            (&mut *self.reader, std::mem::replace(&mut self.unread, Unread::Nothing));
        let op = match unread {
            Unread::Entry(map, _) => {
                match shortcuts::primitive::<S>(map.primitive, &mut reader.cursor) {
                    Some(value) => return Ok(value),
                    None => &map.value,
                }
            }
            Unread::Part => &Op::Part,
            _ => return Err(value_without_key()),
        };
        seed.deserialize(Deserializer { reader, op })
            .map_err(|error| fail_in(reader, unread, error))
    }

    #[cold]
    fn discard_value(&mut self) -> Result<()> {
        discard(self.reader, std::mem::replace(&mut self.unread, Unread::Nothing))
    }

    #[cold]
    #[inline(never)]
    fn discard_rest(&mut self) {
        self.reader.defer_errors(|reader| {
            discard(reader, self.unread)?;
            reader.discard_fields(self.fields)?;
            let Rest::Map(map, blocks) = &mut self.rest else { return Ok(()) };
            reader.discard_items(&map.value, blocks, true)
        });
    }
}

impl Drop for NamedEntries<'_, '_, '_> {
    #[inline]
    fn drop(&mut self) {
        if self.has_more_keys() || !matches!(self.unread, Unread::Nothing) {
            self.discard_rest();
        }
        self.reader.budget.ascend(self.depth);
    }
}

fn discard<'p>(reader: &mut OpReader<'p, '_>, unread: Unread<'p, '_>) -> Result<()> {
    match unread {
        Unread::Nothing => Ok(()),
        Unread::Field(field) => reader.discard_fields(std::slice::from_ref(field)),
        Unread::Entry(map, _) => {
            reader.discard(&map.value).map_err(|error| fail_in(reader, unread, error))
        }
        Unread::Part => reader.discard(&Op::Part),
    }
}

/// Adds the field or the key of `entry` to the path of `error`.
#[cold]
#[inline(never)]
fn fail_in(reader: &mut OpReader<'_, '_>, entry: Unread<'_, '_>, error: Error) -> Error {
    match entry {
        Unread::Field(field) => reader.fail_in_field(error, field),
        Unread::Entry(_, key) => reader.poison(error.in_entry(key)),
        _ => reader.poison(error),
    }
}

#[cold]
pub(super) fn value_without_key() -> Error {
    error!(Custom, "a `Deserialize` impl asked for a map's value before its key")
}

impl<'de> MapAccess<'de> for Access<'_, '_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.by_position.next() {
            Some(field) => {
                self.current = Some(field);
                match seed.deserialize(key::position(field.id.position)) {
                    Ok(key) => Ok(Some(key)),
                    Err(unknown) => {
                        Err(self.named.reader.fail_in_field(key::unknown_position(unknown), field))
                    }
                }
            }
            None if self.named.has_more_keys() => self.named.key(seed),
            None => Ok(None),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>> {
        self.next_key_seed(PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.named.value(self.current, seed)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_value<T: Deserialize<'de>>(&mut self) -> Result<T> {
        self.next_value_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        match &self.named.rest {
            Rest::Map(_, blocks) => Some(blocks.remaining()),
            _ => Some(self.by_position.len() + self.named.fields.len()),
        }
    }
}
