//! Gives the libraries' own visitors for times, decimals and UUIDs their value with no text between.
//!
//! Whatever is unusual consumes nothing here, and goes through text after all.

#![allow(dead_code, unused_imports, unused_variables, reason = "it depends on the features")]

use std::mem::ManuallyDrop;

use serde::de::Visitor;

use super::probe::is_visitor_of;
use super::scalar::temporal;
use super::state::State;
use crate::native::Noted;
use crate::resolve::op::Op;
use crate::sideband::{Note, UUID};
use crate::wire::{Cursor, Input, cast_from, foreign_types};

/// For any other `V`, this folds to `None` at compile time.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn read<'de, V: Visitor<'de>>(state: &mut State<'_, 'de>, op: &Op) -> Option<V::Value> {
    macro_rules! attempt {
        (#[$gate:meta] $type:ty) => {
            // The constant spares the compiler all the types that it rules out.
            #[$gate]
            if const { size_of::<V>() == 0 && size_of::<V::Value>() == size_of::<$type>() }
                && is_visitor_of::<V, $type>()
            {
                return cast_from(read_as::<$type>(state, op)?);
            }
        };
    }
    foreign_types!(attempt);
    None
}

#[inline]
fn read_as<T: Noted>(state: &mut State<'_, '_>, op: &Op) -> Option<T> {
    let start = state.cursor.position();
    let value = convert(state, op);
    if value.is_none() {
        state.cursor = Cursor::starting_at(state.cursor.whole(), start);
    }
    value
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn convert<T: Noted>(state: &mut State<'_, '_>, op: &Op) -> Option<T> {
    // Only a big decimal owns memory, and the drop glue of a note is a call.
    let plain = |note| T::from_note(&ManuallyDrop::new(note))?.ok();
    match (op, temporal(op)) {
        _ if T::REQUEST == UUID => plain(Note::Uuid(state.try_uuid(op)?.to_be_bytes())),
        (_, Some(op)) => plain(state.moment(op).ok()?),
        (Op::Annotated(op), _) if op.to.0.is_decimal() => match state.decimal(op).ok()? {
            small if small.small().is_some() => plain(Note::Decimal(small)),
            big => T::from_note(&Note::Decimal(big))?.ok(),
        },
        _ => None,
    }
}
