//! Rust enums, from Avro's enums and unions.

use serde::de::value::U32Deserializer;
use serde::de::{
    self, DeserializeSeed, Deserializer as _, EnumAccess, Expected, Unexpected, VariantAccess,
    Visitor,
};

use super::deserializer::Deserializer;
use super::fields;
use super::key::Key;
use super::state::{State, amend};
use crate::error::{Error, Result, error};
use crate::resolve::op::{EnumOp, Identifier, Op, RecordForm, RecordOp};
use crate::schema::name::is_variant_for;

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn enumeration<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    match op {
        Op::Enum(op) if op.trust.holds_for::<V>(Some(name), variants) => {
            by_position(state, op, visitor)
        }
        _ => any_variant(state, op, name, variants, visitor),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn by_position<'de, V: Visitor<'de>>(
    state: &mut State<'_, 'de>,
    op: &EnumOp,
    visitor: V,
) -> Result<V::Value> {
    let position = state.symbol(op)?.position;
    visit_position(position as u32, visitor).map_err(|Refused| has_no_data())
}

/// With an error that holds nothing, a unit enum is returned in a register. Only then does serde's
/// match on the variant fold away, so that no branch depends on the symbol.
#[inline]
fn visit_position<'de, V: Visitor<'de>>(position: u32, visitor: V) -> Result<V::Value, Refused> {
    visitor.visit_enum(U32Deserializer::new(position))
}

#[derive(Debug, thiserror::Error)]
#[error("refused")]
struct Refused;

impl de::Error for Refused {
    #[inline]
    fn custom<T>(_: T) -> Self {
        Self
    }

    #[inline]
    fn invalid_value(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self
    }
}

#[inline(never)]
fn any_variant<'p, 'de, V: Visitor<'de>>(
    state: &mut State<'p, 'de>,
    op: &'p Op,
    name: &'static str,
    variants: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    let (key, content, record) = match state.settle_inline(op)? {
        Op::Enum(op) if op.trust.holds_for::<V>(Some(name), variants) => {
            return by_position(state, op, visitor);
        }
        &Op::Variant(index) => {
            let record = &state.program.records[index];
            let trusted = record.trust.holds_for::<V>(Some(name), variants);
            state.enter(record)?;
            (state.key(record.steps[0].id, trusted), &record.steps[0].op, Some(record))
        }
        op => state
            .variant_by_name(op, variants, &visitor)
            .map(|(key, content)| (key, content, None))?,
    };
    let mut result =
        visitor.visit_enum(Variant { key, content: Deserializer { state, op: content } });
    if let Some(record) = record {
        state.finish_variant(&mut result, record);
    }
    result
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
        state.enter(record)?;
        let mut result = Deserializer { state, op: &record.steps[0].op }.any(visitor);
        state.finish_variant(&mut result, record);
        return result;
    }
    state.ignore(op)?;
    match record.form {
        RecordForm::Variant(_) => state.name(record.steps[0].id.name).visit(visitor),
        _ => visitor.visit_unit(),
    }
}

impl<'p, 'de> State<'p, 'de> {
    #[inline]
    fn key(&self, id: Identifier, by_position: bool) -> Key<'p, 'de> {
        if by_position { Key::Unsigned(id.position as u64) } else { self.name(id.name) }
    }

    #[inline]
    fn finish_variant<T>(&mut self, result: &mut Result<T>, record: &'p RecordOp) {
        let step = &record.steps[0];
        if result.is_err() || step.then.is_some() {
            amend(result, |error| match error {
                Some(error) => Err(self.blame(error, step)),
                None => self.pass(&step.then),
            });
        }
        self.budget.ascend(record.depth);
    }

    /// The variant and its content, for an enum whose schema was not derived from it.
    #[inline(never)]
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
    content: Deserializer<'a, 'p, 'de>,
}

impl<'a, 'p, 'de> EnumAccess<'de> for Variant<'a, 'p, 'de> {
    type Error = Error;
    type Variant = Deserializer<'a, 'p, 'de>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        Ok((seed.deserialize(self.key)?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Deserializer<'_, '_, 'de> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        self.state.ignore(self.op)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        fields::structure(self.state, self.op, None, fields, visitor)
    }
}
