//! Follows an accessor's [`Route`] through a datum, and gives serde what it selects.

use std::mem;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::deserializer::Deserializer;
use super::key::Key;
use crate::error::{Error, Result};
use crate::read::OpReader;
use crate::resolve::op::Op;
use crate::resolve::route::{Collection, Route};
use crate::resolve::skip::SkipOp;
use crate::wire::{BlockReader, Cursor, Input};

/// Reads what `route` selects in the value at the reader's cursor.
pub(super) fn read<'de, S: DeserializeSeed<'de>>(
    reader: &mut OpReader<'de, 'de>,
    route: &'de Route,
    seed: S,
) -> Result<S::Value> {
    // A `Deserialize` impl may ignore an error and read on. So each arm either reaches the end of its
    // value whatever the seed returns, or poisons the reader.
    let (item, found) = match route {
        Route::Read(op) => return seed.deserialize(Deserializer { reader, op }),
        Route::Union(branches) => {
            let branch = reader.cursor.choose(branches, "union branch");
            let branch = branch.map_err(|error| reader.poison(error))?;
            return read(reader, branch, seed);
        }
        Route::Between(parts) => {
            let (before, inner, after) = &**parts;
            skip(reader, before)?;
            return read_and_then(reader, inner, seed, |reader| skip(reader, after));
        }
        Route::Fail(mismatch) => return Err(reader.poison(mismatch.clone())),
        Route::Every(collection) => return read_every(reader, collection, seed),
        Route::Default(start, inner) => {
            (&**inner, Some(Cursor::starting_at(reader.defaults(), *start)))
        }
        Route::Index(index, array) => {
            (&array.item, find_index(reader, array, *index).map_err(|error| reader.poison(error))?)
        }
        Route::Key(key, map) => {
            (&map.item, find_key(reader, map, key).map_err(|error| reader.poison(error))?)
        }
    };
    let Some(found) = found else {
        return seed.deserialize(Deserializer { reader, op: &Op::Null });
    };
    let end = mem::replace(&mut reader.cursor, found);
    read_and_then(reader, item, seed, |reader| {
        reader.cursor = end;
        Ok(())
    })
}

/// Reads, and runs `finish` even if that fails. An error gets its offset first.
fn read_and_then<'de, S: DeserializeSeed<'de>>(
    reader: &mut OpReader<'de, 'de>,
    route: &'de Route,
    seed: S,
    finish: impl FnOnce(&mut OpReader<'de, 'de>) -> Result<()>,
) -> Result<S::Value> {
    let value = read(reader, route, seed).map_err(|error| error.at(reader.position()));
    let finished = finish(reader);
    value.and_then(|value| finished.map(|()| value))
}

#[inline]
fn skip(reader: &mut OpReader<'_, '_>, ops: &[SkipOp]) -> Result<()> {
    if ops.is_empty() { Ok(()) } else { reader.skip(ops) }
}

/// Where the item at `index` starts, if the array is that long.
fn find_index<'de>(
    reader: &mut OpReader<'_, 'de>,
    array: &Collection,
    index: usize,
) -> Result<Option<Cursor<'de>>> {
    let (mut blocks, mut found) = (BlockReader::new(array.items_are_empty), None);
    while let Some(mut count) = blocks.next_items(&mut reader.cursor, &mut reader.budget)? {
        let first = blocks.total() - count;
        if (first..blocks.total()).contains(&index) {
            (first..index).try_for_each(|_| skip(reader, &array.skip))?;
            (found, count) = (Some(reader.cursor), count - (index - first));
            if !array.finishes {
                break;
            }
        }
        match blocks.stated_end().and_then(|end| end.checked_sub(reader.cursor.position())) {
            Some(size) => reader.cursor.skip_bytes(size)?,
            None => (0..count).try_for_each(|_| skip(reader, &array.skip))?,
        }
    }
    Ok(found)
}

/// Where the value of `key` starts. The last of a repeated key counts, as it does in a `Value`.
fn find_key<'de>(
    reader: &mut OpReader<'_, 'de>,
    map: &Collection,
    key: &str,
) -> Result<Option<Cursor<'de>>> {
    let (mut blocks, mut found) = (BlockReader::new(false), None);
    while reader.next_item(&mut blocks)? {
        if reader.cursor.bytes()? == key.as_bytes() {
            found = Some(reader.cursor);
        }
        skip(reader, &map.skip)?;
    }
    Ok(found)
}

fn read_every<'de, S: DeserializeSeed<'de>>(
    reader: &mut OpReader<'de, 'de>,
    collection: &'de Collection,
    seed: S,
) -> Result<S::Value> {
    let blocks = reader.begin_blocks(collection.items_are_empty, 0)?;
    let mut items = Items { reader, collection, blocks, is_in_entry: false };
    let value = seed.deserialize(&mut items).map_err(|error| error.at(items.reader.position()));
    let finished = if collection.finishes { items.skip_rest() } else { Ok(()) };
    value.and_then(|value| finished.map(|()| value))
}

/// What `[*]` selects: a sequence, or for a map also a map.
struct Items<'a, 'de> {
    reader: &'a mut OpReader<'de, 'de>,
    collection: &'de Collection,
    blocks: BlockReader,
    /// A key has been read, and its value has not.
    is_in_entry: bool,
}

impl<'de> Items<'_, 'de> {
    /// Moves to the next item or value, and returns where it starts, with any key.
    fn advance(&mut self) -> Result<Option<Cursor<'de>>> {
        if mem::take(&mut self.is_in_entry) {
            skip(self.reader, &self.collection.skip)?;
        }
        if !self.reader.next_item(&mut self.blocks)? {
            return Ok(None);
        }
        let start = self.reader.cursor;
        if self.collection.is_map {
            self.reader.cursor.bytes().map_err(|error| self.reader.poison(error))?;
        }
        self.is_in_entry = true;
        Ok(Some(start))
    }

    fn skip_rest(&mut self) -> Result<()> {
        while self.advance()?.is_some() {}
        Ok(())
    }

    fn item<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        if !mem::take(&mut self.is_in_entry) {
            return Err(de::Error::custom("a value was asked for before its key"));
        }
        read(self.reader, &self.collection.item, seed)
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.advance()?.map(|_| self.item(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.blocks.remaining())
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.advance()?
            .map(|mut entry| seed.deserialize(Key::Borrowed(entry.string()?)))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.item(seed)
    }
}

impl<'de> de::Deserializer<'de> for &mut Items<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.collection.is_map { visitor.visit_map(self) } else { visitor.visit_seq(self) }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let value = visitor.visit_seq(&mut *self)?;
        self.skip_rest()?;
        match self.blocks.total() {
            found if found == length => Ok(value),
            found => Err(de::Error::invalid_length(found, &format!("{length} items").as_str())),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.collection.is_map {
            true => visitor.visit_map(self),
            false => self.deserialize_tuple(fields.len(), visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq enum identifier ignored_any
    }
}
