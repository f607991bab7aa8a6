//! Rust enums, from Avro's enums and unions.

use serde::de::{
    self, DeserializeSeed, Deserializer as _, EnumAccess, Expected, Unexpected, VariantAccess,
    Visitor,
};

use super::deserializer::Deserializer;
use super::key::{self, Key, Refused};
use super::state::State;
use super::structs;
use crate::error::{Error, Result, error};
use crate::resolve::op::{Op, RecordForm, RecordOp};
use crate::resolve::trust::Claim;
use crate::schema::name::is_variant_for;
use crate::wire::{Input, TypeMap};

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn enumeration<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    if let Op::Enum(op) = op
        && op.trust.remembers(TypeMap::hash_of::<V>())
        && let Some(position) = state
            .cursor
            .attempt(|cursor| Some(op.symbols.get(cursor.try_index()?)?.as_ref().ok()?.position))
    {
        return visitor.visit_enum(key::position(position)).map_err(|Refused| has_no_data());
    }
    any_variant(state, op, name, variants, visitor)
}

#[inline(never)]
fn any_variant<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    let op = if let Op::Union(branches) = op {
        state.cursor.choose(branches, "union branch")?
    } else {
        op
    };
    let (key, op, record) = if let &Op::Variant(index, position) = op
        && let Some(record) = state.program.records.get(index)
        && record.trust.remembers(TypeMap::hash_of::<V>())
    {
        (Key::Unsigned(position.into()), &record.steps[0].op, Some(record))
    } else {
        state.find_variant(op, &Claim::of::<V>(Some(name), variants), &visitor)?
    };
    visitor.visit_enum(Variant { key, content: Content { state, op, record } })
}

/// Shows what needs no map around it: a unit, a unit variant, or an untagged variant's content.
#[inline(never)]
pub(super) fn bare<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    record: &'p RecordOp,
    visitor: V,
) -> Result<V::Value> {
    if record.form == RecordForm::Untagged {
        return Content { state, op: &record.steps[0].op, record: Some(record) }
            .read(|content| content.any(visitor));
    }
    state.ignore(op)?;
    match record.form {
        RecordForm::Variant(_) => state.name(record.steps[0].id.name).visit(visitor),
        _ => visitor.visit_unit(),
    }
}

impl<'p, 'de> State<'p, 'de> {
    /// The variant, the op of its content, and the record whose one step that is, if any.
    #[cold]
    #[inline(never)]
    fn find_variant(
        &mut self,
        op: &'p Op,
        claim: &Claim,
        wanted: &dyn Expected,
    ) -> Result<(Key<'p, 'de>, &'p Op, Option<&'p RecordOp>)> {
        match self.settle(op)? {
            Op::Enum(op) if op.trust.holds_for(claim) => {
                Ok((Key::Unsigned(self.symbol(op)?.position as u64), &Op::Null, None))
            }
            &Op::Variant(index, position) => {
                let record = &self.program.records[index];
                let (step, is_trusted) = (&record.steps[0], record.trust.holds_for(claim));
                let key = if is_trusted {
                    Key::Unsigned(position.into())
                } else {
                    self.name(step.id.name)
                };
                Ok((key, &step.op, Some(record)))
            }
            op => self.variant_by_name(op, claim.names, wanted).map(|(key, op)| (key, op, None)),
        }
    }

    /// The variant and its content, for an enum whose schema was not derived from it.
    fn variant_by_name(
        &mut self,
        op: &'p Op,
        variants: &'static [&'static str],
        wanted: &dyn Expected,
    ) -> Result<(Key<'p, 'de>, &'p Op)> {
        let (label, content) = match op {
            Op::Branch(branch) => (Some(&*branch.label), self.settle(&branch.content)?),
            Op::Enum(_) | Op::Constant(_) => (None, op),
            _ => (self.label(op), op),
        };
        let exact = variants.iter().find(|variant| Some(**variant) == label);
        let similar = || {
            variants
                .iter()
                .find(|variant| label.is_some_and(|label| is_variant_for(variant, label)))
        };
        if let Some(variant) = exact.or_else(similar) {
            return Ok((Key::Borrowed(variant), content));
        }
        let key = match (content, label) {
            (Op::Enum(op), _) => self.symbol(op).map(|symbol| self.name(symbol.name))?,
            (Op::String, _) => Key::Borrowed(self.cursor.string()?),
            (Op::Constant(text), _) => Key::Borrowed(text),
            (_, None) => return Err(self.unexpected(content, wanted)),
            (_, Some(label)) => {
                return Err(self.lose(error!(
                    Mismatch,
                    "{wanted} has no variant named after the branch {label:?}; \
                     derive AvroSchema for it to match variants by type"
                )));
            }
        };
        Ok((key, &Op::Null))
    }

    /// What a union would call the value that `op` reads.
    fn label(&self, op: &Op) -> Option<&'p str> {
        Some(match op {
            Op::Null => "null",
            Op::Boolean => "boolean",
            Op::Int(_) => "int",
            Op::Long(_) => "long",
            Op::Float => "float",
            Op::Double => "double",
            Op::String => "string",
            Op::Bytes(_) => "bytes",
            Op::Array(_) => "array",
            Op::Map(_) => "map",
            &Op::Record(index) => &self.program.records[index].whole.as_ref()?.0.full_name,
            _ => return None,
        })
    }
}

#[cold]
fn has_no_data() -> Error {
    de::Error::invalid_type(Unexpected::UnitVariant, &"a variant with data")
}

struct Variant<'a, 'p, 'de> {
    key: Key<'p, 'de>,
    content: Content<'a, 'p, 'de>,
}

struct Content<'a, 'p, 'de> {
    state: &'a mut State<'p, 'de>,
    op: &'p Op,
    /// The record whose one step is `op`, for a derived enum.
    record: Option<&'p RecordOp>,
}

impl<'p, 'de> Content<'_, 'p, 'de> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<T>(self, read: impl FnOnce(Deserializer<'_, 'p, 'de>) -> Result<T>) -> Result<T> {
        let Self { state, op, record } = self;
        record.map_or(Ok(()), |record| state.enter(record))?;
        match (read(Deserializer { state, op }), record) {
            (Ok(value), Some(record)) => {
                state.budget.ascend(record.depth);
                state.pass(&record.steps[0].then).map(|()| value)
            }
            (Err(error), Some(record)) => Err(state.blame(error, &record.steps[0])),
            (result, None) => result,
        }
    }
}

impl<'a, 'p, 'de> EnumAccess<'de> for Variant<'a, 'p, 'de> {
    type Error = Error;
    type Variant = Content<'a, 'p, 'de>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        let variant = match self.key {
            Key::Unsigned(position) => {
                seed.deserialize(key::position(position as usize)).map_err(Error::from)
            }
            key => seed.deserialize(key),
        };
        match variant {
            Ok(variant) => Ok((variant, self.content)),
            Err(error) => Err(self.content.state.lose(error)),
        }
    }
}

impl<'de> VariantAccess<'de> for Content<'_, '_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.read(|content| content.state.ignore(content.op))
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read(|content| seed.deserialize(content))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.read(|content| content.deserialize_tuple(length, visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.read(|content| structs::read(content.state, content.op, None, fields, visitor))
    }
}
