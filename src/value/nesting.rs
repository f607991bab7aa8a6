//! Keeps a long chain of records from overflowing the stack when it is dropped or debugged.
//!
//! A read stops at `Limits::max_depth`, but a program can raise that, or build a list by itself.

use std::cell::Cell;

use super::{Record, Value};
use crate::limits::Limits;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// One record that this thread is inside.
pub(super) struct Level(());

impl Level {
    /// Nothing beyond the depth that is known to be safe.
    #[inline]
    pub(super) fn enter() -> Option<Self> {
        let depth = DEPTH.get();
        (depth < Limits::DEFAULT.max_depth).then(|| {
            DEPTH.set(depth + 1);
            Self(())
        })
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

/// On `Record` and not on `Value`, so that a `match` can still move out of a value.
impl Drop for Record {
    #[inline]
    fn drop(&mut self) {
        let values = std::mem::take(&mut self.values);
        match Level::enter() {
            Some(_level) => drop(values),
            None => dismantle(values),
        }
    }
}

#[cold]
fn dismantle(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Map(entries) => pending.extend(entries.into_iter().map(|(_, value)| value)),
            Value::Record(mut record) => pending.append(&mut record.values),
            Value::Union(branch) => pending.push(branch.value),
            _ => {}
        }
    }
}
