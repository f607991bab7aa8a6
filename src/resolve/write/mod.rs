//! Programs for writing: from the schema of a Rust type, or from none, to the schema on the wire.
//!
//! The source is the Rust type's schema, and the target is the schema of the bytes. serde may pass
//! a value in any form, so the ops describe the target. The source adds only what serde does not
//! say: which field or branch a name means, and the units of numbers.

mod compile;
pub(crate) mod op;
mod records;
mod unions;

use std::sync::Arc;

use super::{ShapedType, cache};
use crate::error::Result;
use crate::reflect::AvroSchema;
use crate::schema::Schema;
use crate::schema::model::{Graph, NodeId};
use compile::Compiler;
use op::{RecordWrite, WriteOp};

/// The ops that write one Rust type, or any, under one schema.
pub(crate) struct WriteProgram {
    pub(crate) root: WriteOp,
    pub(crate) records: Vec<RecordWrite>,
    /// The target's graph. Holding its `Schema` would be a reference cycle, as that caches this.
    pub(crate) target: Arc<Graph>,
    root_id: NodeId,
}

impl WriteProgram {
    /// The program for any Rust type, cached in `target`. If that is a derived schema, the value
    /// is expected to have the form of the type that it was derived from.
    pub(crate) fn untyped(target: &Schema) -> &Self {
        target.cache().get_or_insert::<Self, _>(|| Self::compile(target, target))
    }

    /// The program that writes a `T` under `target`, compiled on first use and kept in `target`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn cached<T: AvroSchema + ?Sized>(target: &Schema) -> Result<&Self> {
        cache::program::<T, _>(target, Self::derived)
    }

    fn derived(target: &Schema, source: &'static Schema) -> Result<Self> {
        Ok(Self::compile(source, target))
    }

    #[inline(never)]
    fn compile(source: &Schema, target: &Schema) -> Self {
        let mut compiler = Compiler::default();
        let root = compiler.value(ShapedType::shaped(source.root()), target.root());
        Self {
            root,
            records: compiler.finish(),
            target: target.graph().clone(),
            root_id: target.root().id,
        }
    }

    pub(crate) fn ty(&self, id: NodeId) -> crate::schema::Type<'_> {
        crate::schema::Type { graph: &self.target, id }
    }

    /// Whether the record at `index` is Debezium's `VariableScaleDecimal`.
    pub(crate) fn is_decimal_record(&self, index: usize) -> bool {
        self.ty(self.records[index].target).is_variable_scale_decimal()
    }

    /// What the paths in errors start with.
    pub(crate) fn root_name(&self) -> &str {
        self.ty(self.root_id).name().unwrap_or("")
    }
}
