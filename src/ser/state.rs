//! The state of one write, and the steps that every kind of value shares.

use std::cell::Cell;
use std::fmt::Display;
use std::ops::Range;

use serde::Serialize;

use super::buffer::Buffer;
use super::fields::FieldsMode;
use super::serializer::Serializer;
use crate::error::{Error, Result, error};
use crate::limits::{Budget, Limits};
use crate::logical::Length;
use crate::resolve::write::WriteProgram;
use crate::resolve::write::op::WriteOp;
use crate::specialize;
use crate::wire::{AnyRef, Cursor, Output};

/// The settings of an [`Encoder`](super::Encoder).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) limits: Limits,
    pub(crate) drops_unknown_fields: bool,
}

impl Options {
    pub(crate) const DEFAULT: Self = Self { limits: Limits::DEFAULT, drops_unknown_fields: false };
}

/// Appends one datum to `buffer`. After an error or a panic, `buffer` is as it was.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn encode<T: Serialize + ?Sized>(
    buffer: &mut Vec<u8>,
    value: &T,
    program: &WriteProgram,
    options: &Options,
) -> Result<()> {
    let mut state = State {
        length_on_drop: buffer.len(),
        out: buffer,
        program,
        budget: Budget::new(&options.limits),
        drops_unknown_fields: options.drops_unknown_fields,
        variant_name: "",
        struct_mode: None,
        scratch: None,
    };
    match state.write(&program.root, value) {
        Ok(()) if state.scratch.is_none() => {
            // There is nothing to free, and skipping the call to `drop` matters for tiny datums.
            std::mem::forget(state);
            Ok(())
        }
        result => state.finish(result),
    }
}

/// Everything that a write needs besides the value and its op.
pub(super) struct State<'p> {
    pub(super) out: &'p mut Vec<u8>,
    /// `out` is truncated to this length on drop, which undoes a write that failed or panicked.
    length_on_drop: usize,
    pub(super) program: &'p WriteProgram,
    pub(super) budget: Budget,
    pub(super) drops_unknown_fields: bool,
    /// The name of the unit variant that is being written. `serialize_unit_variant` explains why it
    /// is stored here instead of being passed as an argument.
    pub(super) variant_name: &'static str,
    /// The mode of the innermost open struct, unless it is a record whose fields have all come in
    /// order. It is kept here so that the struct's serializer is small enough for registers.
    pub(super) struct_mode: Option<FieldsMode<'p>>,
    scratch: Option<Box<Scratch>>,
}

/// Working memory for reordered fields, buffered values and temporary text. Each thread reuses one,
/// so that reordering allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each field of the records that are being reordered: its index, and where its bytes are.
    pub(super) spans: Vec<(usize, Range<usize>)>,
    pub(super) bytes: Vec<u8>,
    pub(super) text: String,
    pub(super) buffer: Buffer,
    /// Whether the datum has a `serde_json::Value` whose string [could mean two things](is_ambiguous)
    /// as bytes.
    pub(super) has_ambiguous_json: bool,
    /// The first error that a compound serializer returned to a `Serialize` impl.
    first_error: Option<Error>,
}

thread_local! {
    /// Empty while a write uses it, so a write that starts inside a `Serialize` impl gets its own.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Drop for State<'_> {
    #[inline]
    fn drop(&mut self) {
        self.out.truncate(self.length_on_drop);
        if let Some(scratch) = self.scratch.take() {
            recycle(scratch);
        }
    }
}

/// Whether `text` stands for other bytes as UTF-8 than in Avro's JSON, which has a code point for
/// each byte.
pub(super) fn is_ambiguous(text: &str) -> bool {
    !text.is_ascii() && text.chars().all(|character| character <= '\u{ff}')
}

#[inline(never)]
fn recycle(mut scratch: Box<Scratch>) {
    const LARGEST_KEPT: usize = 1 << 20;
    scratch.spans.clear();
    scratch.has_ambiguous_json = false;
    if scratch.first_error.is_none()
        && scratch.buffer.is_empty()
        && scratch.bytes.capacity().max(scratch.text.capacity()) <= LARGEST_KEPT
    {
        _ = SCRATCH.try_with(|slot| slot.set(Some(scratch)));
    }
}

impl<'p> State<'p> {
    /// Keeps the datum if the write succeeded.
    #[inline(never)]
    fn finish(&mut self, result: Result<()>) -> Result<()> {
        let result = result.and_then(|()| self.check_no_error_was_ignored());
        result.map_err(|error| error.beneath(self.program.root_name()))?;
        self.length_on_drop = usize::MAX;
        Ok(())
    }

    /// Writes `value` as `op` says. Shortcuts and exact numbers are tried first, since they need
    /// the Rust type, which the `Serializer` does not see.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write<T: Serialize + ?Sized>(
        &mut self,
        op: &'p WriteOp,
        value: &T,
    ) -> Result<()> {
        if specialize::write::value(self.out, op, value) {
            return Ok(());
        }
        if let Some(result) = self.write_exact_number(op, AnyRef::new(value)) {
            return result;
        }
        if let Some(serde_json::Value::String(text)) = AnyRef::new(value).get_through_reference()
            && !matches!(op, WriteOp::String)
            && is_ambiguous(text)
        {
            self.scratch().has_ambiguous_json = true;
        }
        value.serialize(Serializer { state: self, op })
    }

    /// Remembers an error that a compound serializer is about to return. Part of a value may have
    /// been written, so the write must fail even if the `Serialize` impl ignores the error.
    #[cold]
    #[inline(never)]
    pub(super) fn fail(&mut self, error: Error) -> Error {
        self.scratch().first_error.get_or_insert_with(|| error.clone());
        error
    }

    /// Fails after any call to [`Self::fail`].
    #[inline]
    pub(super) fn check_no_error_was_ignored(&self) -> Result<()> {
        #[cold]
        fn ignored(error: &Error) -> Error {
            Error::new(error.kind(), format_args!("a `Serialize` impl ignored this error: {error}"))
        }
        let error = self.scratch.as_ref().and_then(|scratch| scratch.first_error.as_ref());
        error.map_or(Ok(()), |error| Err(ignored(error)))
    }

    #[inline]
    pub(super) fn scratch(&mut self) -> &mut Scratch {
        self.scratch_and_out().0
    }

    #[inline]
    pub(super) fn scratch_and_out(&mut self) -> (&mut Scratch, &mut Vec<u8>) {
        #[cold]
        fn reused() -> Box<Scratch> {
            SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default()
        }
        (self.scratch.get_or_insert_with(reused), self.out)
    }

    /// Removes the string that was written at `start`, and calls `then` with it. This is how we
    /// learn the text of a map key or an enum's tag, which serde passes as any other value.
    pub(super) fn take_back_string<R>(
        &mut self,
        start: usize,
        then: impl FnOnce(&mut Self, &str) -> Result<R>,
    ) -> Result<R> {
        let mut text = std::mem::take(&mut self.scratch().text);
        text.clear();
        text.push_str(Cursor::starting_at(self.out, start).string()?);
        self.out.truncate(start);
        let result = then(self, &text);
        self.scratch().text = text;
        result
    }

    /// Writes the index of each branch that a non-null value is known to take, and returns the op
    /// inside them.
    #[inline]
    pub(super) fn enter_known_branches(&mut self, mut op: &'p WriteOp) -> Result<&'p WriteOp> {
        loop {
            op = match op {
                WriteOp::Optional(optional) => {
                    self.out.push(optional.some_byte);
                    &optional.some
                }
                WriteOp::Branch(index, content) => {
                    self.out.put_length(*index);
                    content
                }
                &WriteOp::Wrapped(index) => &self.program.records[index].fields[0].op,
                WriteOp::Fail(error) => return Err(error.clone()),
                _ => return Ok(op),
            }
        }
    }

    /// The op that [`Self::enter_known_branches`] would return, with nothing written.
    pub(super) fn peek(&self, op: &'p WriteOp) -> &'p WriteOp {
        match op {
            WriteOp::Optional(optional) => self.peek(&optional.some),
            WriteOp::Branch(_, content) => self.peek(content),
            &WriteOp::Wrapped(index) => self.peek(&self.program.records[index].fields[0].op),
            _ => op,
        }
    }

    /// The error for a value, described by `found`, that `op` does not accept.
    #[cold]
    #[inline(never)]
    pub(super) fn mismatch(&self, found: &dyn Display, op: &WriteOp) -> Error {
        let wanted = match op {
            WriteOp::Null => "null".into(),
            WriteOp::Boolean => "boolean".into(),
            WriteOp::Int(Some(logical)) | WriteOp::Long(Some(logical)) => logical.to_string(),
            WriteOp::Int(None) => "int".into(),
            WriteOp::Long(None) => "long".into(),
            WriteOp::Float => "float".into(),
            WriteOp::Double => "double".into(),
            WriteOp::String | WriteOp::UuidString => "string".into(),
            WriteOp::Bytes(Length::Prefixed) => "bytes".into(),
            WriteOp::Bytes(Length::Fixed(size)) => format!("fixed({size})"),
            WriteOp::Byte { only_u8: false } => "a byte".into(),
            WriteOp::Byte { only_u8: true } => "text or bytes, whose items must be `u8`".into(),
            WriteOp::Logical(logical) => logical.to.to_string(),
            WriteOp::Enum(op) => op.target.clone(),
            WriteOp::Array(_) => "an array".into(),
            WriteOp::Map(_) => "a map".into(),
            &WriteOp::Record(index) | &WriteOp::Wrapped(index) => {
                self.program.ty(self.program.records[index].target).to_string()
            }
            WriteOp::Union(union) => union.target.clone(),
            WriteOp::Buffer => "a union".into(),
            WriteOp::MapKey => {
                return error!(
                    Mismatch,
                    "the key of an Avro map must be a string, an integer or a unit variant"
                );
            }
            WriteOp::Optional(optional) => return self.mismatch(found, &optional.some),
            WriteOp::Branch(_, content) => return self.mismatch(found, content),
            WriteOp::Fail(error) => return error.clone(),
        };
        error!(Mismatch, "the value has {found}, the schema needs {wanted}")
    }
}
