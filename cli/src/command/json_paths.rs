//! Notes the kind of value that each path of JSON records holds, in one pass over their text.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json_input::{Consumer, Locate};
use super::numeral::{Digits, Numeral};

const MAX_DEPTH: usize = 32;
/// Objects whose keys are data would otherwise make a field for each key.
const MAX_FIELDS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }
}

/// The values that one path has held.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    /// `None` while every value has been null.
    pub kind: Option<Kind>,
    /// Whether a number was no integer of 64 bits.
    pub exceeds_long: bool,
    pub digits: Digits,
}

/// One path, and those that continue it.
#[derive(Default)]
pub struct Member {
    pub seen: Seen,
    /// The members of an object, in the order in which they first appeared.
    pub members: Vec<(String, Member)>,
    /// The index of each member by its name.
    pub indexes: HashMap<String, usize>,
    pub items: Option<Box<Member>>,
    /// The number of the last record that had a value here.
    record: u64,
    /// `seen` and the number of members before that record.
    before: (Seen, usize),
}

impl Member {
    /// Forgets what the current record has added.
    fn undo(&mut self, pass: &mut Pass) {
        if self.record != pass.record {
            return;
        }
        let members = self.members.iter_mut().map(|(_, member)| member);
        members.chain(self.items.as_deref_mut()).for_each(|member| member.undo(pass));
        self.seen = self.before.0;
        for (name, _) in self.members.drain(self.before.1..) {
            self.indexes.remove(&name);
            pass.field_count -= 1;
        }
    }
}

#[derive(Default)]
pub struct Paths {
    pub root: Member,
    pass: Pass,
}

/// The state that all levels of a record share.
#[derive(Default)]
struct Pass {
    field_count: usize,
    /// The number of the current record, from 1.
    record: u64,
    /// Why the current record is refused, although it is valid JSON.
    refusal: Option<String>,
    /// The keys that lead to an error, innermost first.
    path: Vec<String>,
}

impl Pass {
    fn refuse<E: Error>(&mut self, why: String) -> E {
        self.refusal = Some(why);
        E::custom("refused")
    }
}

impl Consumer for Paths {
    fn take<'t>(
        &mut self,
        text: &'t str,
        is_last: bool,
        locate: Locate<'_>,
    ) -> Result<Option<&'t str>> {
        ensure!(
            text.starts_with('{'),
            "{}: a schema is inferred only from objects: give --schema",
            locate(0)
        );
        self.pass.record += 1;
        let mut json = serde_json::Deserializer::from_str(text);
        let value = Value { member: &mut self.root, pass: &mut self.pass, depth: 0 };
        let Err(error) = json.deserialize_any(value) else {
            return Ok(Some(&text[json.into_iter::<IgnoredAny>().byte_offset()..]));
        };
        self.root.undo(&mut self.pass);
        let path = self.pass.path.drain(..).rev().collect::<Vec<_>>().join(".");
        match self.pass.refusal.take() {
            Some(why) => Err(anyhow!("{}: {path}: {why}", locate(0))),
            None if error.is_eof() && !is_last => Ok(None),
            None => Err(anyhow!("{}: in this record, {error}", locate(0))),
        }
    }

    fn end_record(&mut self) -> Result<()> {
        let has_room = self.pass.field_count <= MAX_FIELDS;
        ensure!(has_room, "there are over {MAX_FIELDS} fields: give --schema with a map");
        Ok(())
    }
}

/// Notes one value in `member`.
struct Value<'a> {
    member: &'a mut Member,
    pass: &'a mut Pass,
    depth: usize,
}

impl Value<'_> {
    fn set_kind<E: Error>(&mut self, kind: Kind) -> Result<(), E> {
        let member = &mut *self.member;
        if member.record != self.pass.record {
            (member.record, member.before) =
                (self.pass.record, (member.seen, member.members.len()));
        }
        match *member.seen.kind.get_or_insert(kind) {
            earlier if earlier == kind => Ok(()),
            earlier => Err(self.pass.refuse(format!(
                "this is {}, but an earlier value is {}: give --schema with a union",
                kind.name(),
                earlier.name()
            ))),
        }
    }

    fn add_number<E: Error>(mut self, text: &str) -> Result<(), E> {
        self.set_kind(Kind::Number)?;
        let number = Numeral::parse(text).ok_or_else(|| E::custom("expected a number"))?;
        self.member.seen.digits.add(&number);
        self.member.seen.exceeds_long |= !number.is_long();
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, json: D) -> Result<(), D::Error> {
        if self.depth > MAX_DEPTH {
            let why = format!("a value is over {MAX_DEPTH} levels deep: give --schema");
            return Err(self.pass.refuse(why));
        }
        if matches!(self.member.seen.kind, Some(Kind::Array | Kind::Object)) {
            return json.deserialize_any(self);
        }
        // Only the raw text shows a number's digits. An array or an object is then parsed twice, but
        // only the first at its path.
        let text = <&RawValue>::deserialize(json)?.get();
        match text.as_bytes()[0] {
            b'n' => Ok(()),
            b't' | b'f' => self.set_kind(Kind::Boolean),
            b'"' => self.set_kind(Kind::String),
            b'[' | b'{' => serde_json::Deserializer::from_str(text)
                .deserialize_any(self)
                .map_err(Error::custom),
            _ => self.add_number(text),
        }
    }
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<(), A::Error> {
        self.set_kind(Kind::Array)?;
        let (member, depth) = (self.member.items.get_or_insert_default(), self.depth + 1);
        while array.next_element_seed(Value { member, pass: self.pass, depth })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        self.set_kind(Kind::Object)?;
        let Self { member: parent, pass, depth } = self;
        let mut likely = 0;
        while let Some(index) = object.next_key_seed(Key { parent, pass, likely })? {
            let (name, member) = &mut parent.members[index];
            let noted = object.next_value_seed(Value { member, pass, depth: depth + 1 });
            noted.inspect_err(|_| pass.path.push(name.clone()))?;
            likely = index + 1;
        }
        Ok(())
    }

    // The rest are reached only where an array or an object has been seen.

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: Error>(mut self, _: bool) -> Result<(), E> {
        self.set_kind(Kind::Boolean)
    }

    fn visit_str<E: Error>(mut self, _: &str) -> Result<(), E> {
        self.set_kind(Kind::String)
    }

    fn visit_i64<E: Error>(mut self, _: i64) -> Result<(), E> {
        self.set_kind(Kind::Number)
    }

    fn visit_u64<E: Error>(mut self, _: u64) -> Result<(), E> {
        self.set_kind(Kind::Number)
    }

    fn visit_f64<E: Error>(mut self, _: f64) -> Result<(), E> {
        self.set_kind(Kind::Number)
    }
}

/// Reads a key as the index of its member in `parent`, which it adds if it is new.
struct Key<'a> {
    parent: &'a mut Member,
    pass: &'a mut Pass,
    /// The index that is tried first. Most objects have their keys in the same order.
    likely: usize,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<usize, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<usize, E> {
        let Member { members, indexes, .. } = self.parent;
        if members.get(self.likely).is_some_and(|(name, _)| name == key) {
            return Ok(self.likely);
        }
        if let Some(&index) = indexes.get(key) {
            return Ok(index);
        }
        self.pass.field_count += 1;
        indexes.insert(key.to_owned(), members.len());
        members.push((key.to_owned(), Member::default()));
        Ok(members.len() - 1)
    }
}
