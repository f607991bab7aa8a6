//! Seeded, valid datums of any schema.

mod scalars;
mod smallest;

use fastrand::Rng;

use crate::error::{Error, Result, error};
use crate::limits::{Budget, Limits};
use crate::resolve::collection_depth;
use crate::schema::{Schema, Type, TypeKind};
use crate::wire::{BlockWriter, Output};
use smallest::Smallest;

/// The most items of an array or a map.
const MAX_ITEMS: u32 = 4;
/// How many records may be open inside others of their own type.
const MAX_RECURSION: usize = 4;
/// How many values a datum may have beyond those that it needs: a fixed number, and more for each
/// type in the schema, so that the last fields of a wide record are filled too.
const SPARE_VALUES: u64 = 1000;
const SPARE_VALUES_PER_TYPE: u64 = 16;

/// Makes valid datums of a schema, for tests and benchmarks. The same schema, limits and seed give
/// the same bytes on every platform.
///
/// Logical types get values that any library can read: dates from 1970 to 2099, decimals within
/// their precision, and version 4 UUIDs. Floats are finite. An array or a map has up to four items,
/// and a datum's size is bounded however its types nest or recurse.
///
/// ```
/// use avro_serde::{RandomDatums, Schema};
///
/// let schema: Schema = r#"{"type": "array", "items": ["null", "string"]}"#.parse()?;
/// let mut datum = Vec::new();
/// RandomDatums::new(&schema, 7)?.append(&mut datum)?;
/// let words: Vec<Option<String>> = avro_serde::from_slice(&datum, &schema)?;
/// assert!(words.len() <= 4);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone)]
pub struct RandomDatums {
    schema: Schema,
    limits: Limits,
    rng: Rng,
    /// For each node of the schema, its smallest value, if it has a value.
    smallest: Vec<Option<Smallest>>,
    /// For each record, whether a value of it is being written.
    is_open: Vec<bool>,
}

impl RandomDatums {
    /// A generator of datums of `schema`.
    ///
    /// # Errors
    ///
    /// The schema has no finite value, as with a record that always holds itself.
    pub fn new(schema: &Schema, seed: u64) -> Result<Self> {
        let smallest = smallest::of_each_type(schema.root());
        if smallest[schema.root().id].is_none() {
            return Err(smallest::explain_absence(schema.root(), &smallest));
        }
        let (is_open, rng) = (vec![false; smallest.len()], Rng::with_seed(seed));
        Ok(Self { schema: schema.clone(), limits: Limits::DEFAULT, rng, smallest, is_open })
    }

    /// Replaces the default limits on the depth and the size of a datum.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Appends the next datum to `out`. On an error, `out` is as it was.
    ///
    /// # Errors
    ///
    /// The values that the schema requires exceed the limits.
    pub fn append(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let (root, start, max_bytes) = (self.schema.root(), out.len(), self.limits.max_block_bytes);
        if self.smallest[root.id].is_some_and(|it| it.size > max_bytes as u64) {
            return Err(too_large());
        }
        let mut writer = DatumWriter {
            rng: &mut self.rng,
            smallest: &self.smallest,
            is_open: &mut self.is_open,
            recursion: 0,
            spare: SPARE_VALUES + SPARE_VALUES_PER_TYPE * self.smallest.len() as u64,
            budget: Budget::new(&self.limits),
            max_out_len: start.saturating_add(max_bytes),
            out,
        };
        writer.value(root).inspect_err(|_| {
            out.truncate(start);
            self.is_open.fill(false);
        })
    }
}

impl std::fmt::Debug for RandomDatums {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RandomDatums").field(&self.schema.root()).finish()
    }
}

fn too_large() -> Error {
    Error::limit("a value of this schema is too large", "max_block_bytes")
}

/// Writes one datum.
struct DatumWriter<'a> {
    rng: &'a mut Rng,
    smallest: &'a [Option<Smallest>],
    is_open: &'a mut [bool],
    /// How many of the open records are inside another of their own type.
    recursion: usize,
    /// How many more optional values the datum may have.
    spare: u64,
    budget: Budget,
    max_out_len: usize,
    out: &'a mut Vec<u8>,
}

impl DatumWriter<'_> {
    fn value(&mut self, ty: Type<'_>) -> Result<()> {
        match (ty.kind(), ty.items()) {
            _ if ty.node().is_empty => Ok(()),
            (_, Some(items)) => self.collection(ty, items),
            (TypeKind::Union, _) => self.union(ty),
            (TypeKind::Record, _) if ty.implied_logical_type().is_none() => self.record(ty),
            (TypeKind::Fixed(size), _)
                if size > self.max_out_len.saturating_sub(self.out.len()) =>
            {
                Err(too_large())
            }
            _ => scalars::append(ty, self.rng, self.out),
        }
    }

    fn record(&mut self, ty: Type<'_>) -> Result<()> {
        self.budget.descend(1)?;
        let was_open = std::mem::replace(&mut self.is_open[ty.id], true);
        self.recursion += usize::from(was_open);
        for field in ty.fields() {
            self.value(field.ty())?;
        }
        self.recursion -= usize::from(was_open);
        self.is_open[ty.id] = was_open;
        self.budget.ascend(1);
        Ok(())
    }

    fn union(&mut self, ty: Type<'_>) -> Result<()> {
        let smallest = self.smallest[ty.id].ok_or_else(|| error!(Schema, "{ty} has no value"))?;
        let mut branch = self.rng.u32(..ty.branches().len() as u32) as usize;
        if !self.reserve(ty.branch_at(branch), smallest.size - 1) {
            branch = smallest.branch;
        }
        self.out.put_length(branch);
        self.value(ty.branch_at(branch))
    }

    fn collection(&mut self, ty: Type<'_>, items: Type<'_>) -> Result<()> {
        let depth = collection_depth(items);
        self.budget.descend(depth)?;
        // The keys of a map that is stored as an array of pairs must differ.
        let most = if ty.pair().is_some() { 1 } else { MAX_ITEMS };
        let wanted = self.rng.u32(..=most) as usize;
        let count = (0..wanted).take_while(|_| self.reserve(items, 0)).count();
        let mut block = BlockWriter::begin(self.out, count);
        for index in 0..count {
            if ty.kind() == TypeKind::Map {
                scalars::append_key(index, self.rng, self.out);
            }
            self.value(items)?;
        }
        block.add(count);
        block.end(self.out);
        self.budget.ascend(depth);
        Ok(())
    }

    /// Takes room for an optional value of `ty`, of whose size `reserved` is taken already. Returns
    /// false if there is no room, or if `ty` has no value.
    fn reserve(&mut self, ty: Type<'_>, reserved: u64) -> bool {
        let Some(Smallest { size, depth, .. }) = self.smallest[ty.id] else { return false };
        let size = size.saturating_sub(reserved);
        let fits = size <= self.spare
            && self.budget.has_levels(depth)
            && (depth == 0 || self.recursion < MAX_RECURSION);
        self.spare -= if fits { size } else { 0 };
        fits
    }
}
