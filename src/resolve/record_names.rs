//! The names of a record, in the form that a `Value` shares with the program that read it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// The names of a record and its fields, shared by all of its values.
#[derive(Clone, Debug)]
pub(crate) struct RecordNames {
    pub(crate) full_name: Arc<str>,
    pub(crate) fields: Vec<Arc<str>>,
    /// Whether this is Debezium's `VariableScaleDecimal`, which a `Value` holds as a decimal.
    pub(crate) is_decimal: bool,
    /// The index of each field by name. `value::Record` builds it on a wide record's first lookup.
    pub(crate) positions: OnceLock<HashMap<Arc<str>, usize>>,
}

/// A record's names and, if its values arrive in another order than its fields, the field index of
/// each value. Both are thin pointers, so that the pair is passed in registers.
pub(crate) type RecordLayout = (Arc<RecordNames>, Option<Arc<Vec<usize>>>);
