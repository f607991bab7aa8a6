//! Writes the libraries' own times, decimals and UUIDs with no text between.

#![allow(dead_code, unused_imports, unused_variables, reason = "it depends on the features")]

use super::serializer::Serializer;
use super::state::State;
use crate::error::Result;
use crate::native::Noted;
use crate::resolve::write::op::WriteOp;
use crate::schema::LogicalType;
use crate::sideband::Note;
use crate::wire::{Erased, foreign_types};

impl<'p> State<'p> {
    /// Writes `value` if it is of such a type and `op` is for its like. For any other type, this
    /// folds to `None` at compile time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn native(&mut self, op: &'p WriteOp, value: Erased<'_>) -> Option<Result<()>> {
        macro_rules! attempt {
            (#[$gate:meta] $type:ty) => {
                #[$gate]
                if let Some(value) = value.get_through_reference::<$type>() {
                    return self.noted(op, value);
                }
            };
        }
        foreign_types!(attempt);
        None
    }

    /// Where the schema has text or a union, the type's own text decides what is written.
    #[inline]
    fn noted(&mut self, op: &'p WriteOp, value: &impl Noted) -> Option<Result<()>> {
        let target = match op {
            &WriteOp::Int(logical) | &WriteOp::Long(logical) => logical?,
            WriteOp::Logical(op) => op.to,
            WriteOp::String { is_uuid: true } => LogicalType::Uuid,
            _ => return None,
        };
        let note = value.to_note()?;
        let is_alike = match note {
            Note::Moment(kind, _) => kind.is_related_to(target),
            Note::Uuid(_) => target == LogicalType::Uuid,
            _ => target.is_decimal(),
        };
        is_alike.then(|| Serializer { state: self, op }.note(note))
    }
}
