//! The instructions of a program for writing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::logical::{Decimal, Length, Moment, julian};
use crate::resolve::op::Name;
use crate::schema::LogicalType;
use crate::schema::model::NodeId;
use crate::schema::name::NameTable;
use crate::schema::shape::Tagging;
use crate::wire::Output;

/// How to write one value. The Rust type's schema, if it has one, is called the source, and the
/// schema on the wire is the target.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum WriteOp {
    Null,
    Boolean,
    /// Writes an integer unchanged. A date or a time is converted to the logical type's unit.
    Int(Option<LogicalType>),
    Long(Option<LogicalType>),
    Float,
    Double,
    String,
    /// A `uuid` on a `string`, whose text is checked.
    UuidString,
    Bytes(Length),
    Logical(Box<LogicalWrite>),
    Enum(Arc<EnumWrite>),
    Array(Box<ArrayWrite>),
    Map(Box<MapWrite>),
    /// A record, by its index in the program's records.
    Record(usize),
    /// A record, by its index, whose one field is a variant's content.
    Wrapped(usize),
    /// A union in which the value is null or else takes one known branch.
    Optional(Box<OptionalWrite>),
    /// The index of a branch, and then its value.
    Branch(usize, Box<WriteOp>),
    /// A union whose branch depends on the value.
    Union(Box<UnionWrite>),
    /// A mismatch, reported if a value gets here.
    Fail(Error),

    // The compiler never emits the remaining ops. The serializer uses them for parts of a value.
    /// One item of a sequence that is written as bytes or text.
    Byte {
        only_u8: bool,
    },
    /// The key of a map, which is written as text.
    MapKey,
    /// A part of a value that is buffered until its union branch is known.
    Buffer,
}

impl WriteOp {
    /// The logical type that is written.
    #[inline]
    pub(crate) fn logical_type(&self) -> Option<&LogicalType> {
        match self {
            Self::Int(logical) | Self::Long(logical) => logical.as_ref(),
            Self::Logical(op) => Some(&op.to),
            Self::UuidString => Some(&LogicalType::Uuid),
            _ => None,
        }
    }

    /// Appends `moment` as `to`, which is this op's logical type, in this op's calendar.
    #[inline]
    pub(crate) fn put_moment(
        &self,
        out: &mut Vec<u8>,
        moment: Moment,
        to: LogicalType,
    ) -> Result<()> {
        match self {
            Self::Logical(op) => op.put_moment(out, moment),
            _ => moment.to_ticks(to).map(|ticks| out.put_long(ticks)),
        }
    }

    pub(crate) fn is_temporal(&self) -> bool {
        self.logical_type().is_some_and(|logical| logical.is_temporal())
    }

    /// How serde marks the variant, if the source is an enum.
    pub(crate) fn tagging(&self) -> Option<Tagging> {
        match self {
            Self::Enum(op) => Some(op.tagging),
            Self::Union(op) => op.tagging,
            _ => None,
        }
    }

    /// The field that names the variant, if the source is an enum that serde passes as a struct.
    pub(crate) fn tag_field(&self) -> Option<&'static str> {
        match self.tagging()? {
            Tagging::Internal(tag) | Tagging::Adjacent(tag, _) => Some(tag),
            Tagging::External | Tagging::Untagged => None,
        }
    }

    fn encoding(&self) -> Encoding {
        match self {
            Self::Boolean => Encoding::Boolean,
            Self::Int(_) => Encoding::Int,
            Self::Long(_) => Encoding::Long,
            Self::Float => Encoding::Float,
            Self::Double => Encoding::Double,
            Self::String => Encoding::String,
            _ => Encoding::Other,
        }
    }
}

/// The primitive type that an op writes with no conversion or check.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Other,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
}

/// A logical type whose values need converting or checking.
#[derive(Debug)]
pub(crate) struct LogicalWrite {
    /// The logical type in which the value's plain integer, bytes or text is interpreted.
    pub(crate) from: LogicalType,
    pub(crate) to: LogicalType,
    pub(crate) length: Length,
    pub(crate) dialect: Dialect,
}

/// How a target departs from the specification's encoding of a logical type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    None,
    /// Spark's legacy calendar.
    Julian,
    /// Debezium's `VariableScaleDecimal`: a record of an int scale and unscaled bytes.
    ScaleAndValue,
}

impl LogicalWrite {
    /// Writes any decimal as Debezium's `VariableScaleDecimal`.
    pub(crate) const VARIABLE_SCALE: Self = Self {
        from: LogicalType::BigDecimal,
        to: LogicalType::BigDecimal,
        length: Length::Prefixed,
        dialect: Dialect::ScaleAndValue,
    };

    /// Appends `moment` in this op's unit and calendar.
    pub(crate) fn put_moment(&self, out: &mut Vec<u8>, moment: Moment) -> Result<()> {
        let moment = match self.dialect {
            Dialect::Julian => julian::from_gregorian(moment, self.to)?,
            _ => moment,
        };
        moment.to_ticks(self.to).map(|ticks| out.put_long(ticks))
    }

    /// Appends `decimal` as this op's decimal type. After an error, `out` is as it was.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_decimal(&self, out: &mut Vec<u8>, decimal: Decimal) -> Result<()> {
        let (start, mut to) = (out.len(), self.to);
        if self.dialect == Dialect::ScaleAndValue {
            out.put_long(decimal.scale().into());
            to = LogicalType::ConnectDecimal { scale: decimal.scale() };
        }
        let prefix = out.len();
        if self.length == Length::Prefixed {
            out.push(0);
        }
        decimal.encode(to, self.length, out).inspect_err(|_| out.truncate(start))?;
        if self.length == Length::Prefixed {
            out.splice_length(prefix..prefix + 1, out.len() - prefix - 1);
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(crate) struct EnumWrite {
    /// The source's variants in their own order, each with the index of its symbol in the target.
    pub(crate) expected: Box<[(VariantName, usize)]>,
    /// The index of each symbol, by its own name and by that of its variant.
    pub(crate) indexes: NameTable<Name, usize>,
    pub(crate) tagging: Tagging,
    /// The target, as errors describe it.
    pub(crate) target: String,
    pub(crate) target_id: NodeId,
}

/// The name of a variant. It caches the address of the static string that serde passes for it,
/// since comparing addresses is faster than comparing text.
#[derive(Debug)]
pub(crate) struct VariantName {
    name: Name,
    length: usize,
    known_address: AtomicUsize,
}

impl VariantName {
    pub(super) fn new(name: Name) -> Self {
        Self { length: name.as_ref().len(), name, known_address: AtomicUsize::new(0) }
    }

    /// Whether `name` is the very string that an earlier call to [`Self::is`] found to be equal.
    #[inline]
    pub(crate) fn has_address_of(&self, name: &'static str) -> bool {
        self.known_address.load(Relaxed) == name.as_ptr().addr() && self.length == name.len()
    }

    #[inline]
    pub(crate) fn is(&self, name: &'static str) -> bool {
        self.has_address_of(name) || self.compare(name)
    }

    #[inline(never)]
    fn compare(&self, name: &'static str) -> bool {
        let equal = self.name.as_ref() == name;
        if equal && self.known_address.load(Relaxed) == 0 {
            self.known_address.store(name.as_ptr().addr(), Relaxed);
        }
        equal
    }
}

#[derive(Debug)]
pub(crate) struct ArrayWrite {
    pub(crate) item: WriteOp,
    /// The levels that it takes from the depth limit.
    pub(crate) depth: usize,
    /// The key and the value, if this array stands for a map.
    pub(crate) pair: Option<(WriteOp, WriteOp)>,
}

#[derive(Debug)]
pub(crate) struct MapWrite {
    pub(crate) value: WriteOp,
    /// The levels that it takes from the depth limit.
    pub(crate) depth: usize,
}

#[derive(Debug)]
pub(crate) struct OptionalWrite {
    /// The encoded indexes of the two branches.
    pub(crate) null_byte: u8,
    pub(crate) some_byte: u8,
    pub(crate) some: WriteOp,
}

#[derive(Debug)]
pub(crate) struct UnionWrite {
    /// The index of the branch for `None`.
    pub(crate) null: Option<usize>,
    /// One for each branch of the source but its null.
    pub(crate) alternatives: Box<[Alternative]>,
    /// The index of each alternative, by the name of its variant.
    pub(crate) by_variant: NameTable<&'static str, usize>,
    /// The same, by the names of its branch and of its Rust struct.
    pub(crate) by_label: NameTable<Name, usize>,
    /// Absent where the source is not a derived enum.
    pub(crate) tagging: Option<Tagging>,
    /// The target, as errors describe it.
    pub(crate) target: String,
}

/// One way to write a value under a union.
#[derive(Debug)]
pub(crate) struct Alternative {
    /// Writes the whole branch, including the wrapper record if the variant has one.
    pub(crate) op: WriteOp,
    /// Present if the branch is a record that only wraps the variant's content. Writes that
    /// content.
    pub(crate) unwrapped: Option<WriteOp>,
    pub(crate) variant: Option<VariantName>,
    pub(crate) label: Arc<str>,
    /// Whether a unit may be written as this alternative. It is false for a derived record that is
    /// not a unit struct or variant, even if it has no fields.
    pub(crate) is_unit: bool,
}

impl Alternative {
    /// The op for what serde passes as the variant's content.
    #[inline]
    pub(crate) fn content(&self) -> &WriteOp {
        self.unwrapped.as_ref().unwrap_or(&self.op)
    }
}

#[derive(Debug)]
pub(crate) struct RecordWrite {
    /// In the target's order.
    pub(crate) fields: Box<[FieldWrite]>,
    /// The index of each field, by every key that a value may have for it.
    pub(crate) indexes: NameTable<Name, usize>,
    /// The keys of the source's fields in its own order, which name the values of a tuple.
    pub(crate) tuple_keys: Box<[Name]>,
    /// How many of `fields` take a tuple's values by position: all of them, or none.
    pub(super) positional_fields: usize,
    /// Predicts fields that come out of order. The first entry is the field that the source has
    /// first, and entry `i + 1` is the one that follows field `i` there.
    pub(crate) successors: Box<[usize]>,
    pub(crate) target: NodeId,
}

impl RecordWrite {
    /// The fields, if a tuple has its values in their order. Otherwise none.
    #[inline]
    pub(crate) fn fields_in_tuple_order(&self) -> &[FieldWrite] {
        self.fields.get(..self.positional_fields).unwrap_or(&[])
    }
}

/// A field with a longer key always takes the general path.
const MAX_INLINE_KEY: usize = 56;

#[derive(Debug)]
pub(crate) struct FieldWrite {
    /// The name under which the value is expected to pass this field.
    pub(crate) key: Box<str>,
    pub(crate) op: WriteOp,
    pub(crate) absent: Absent,
    /// The key's length and first byte, and the op's encoding. One comparison checks them all.
    header: u32,
    /// The start of the key, which can be compared without following a pointer.
    inline_key: [u8; MAX_INLINE_KEY],
    /// The two branch indexes of [`OptionalWrite`], if that is the op. The copies save a pointer
    /// load.
    pub(crate) null_byte: u8,
    pub(crate) some_byte: u8,
}

impl FieldWrite {
    pub(super) fn new(key: &str, op: WriteOp, absent: Absent) -> Self {
        let (header, null_byte, some_byte) = match &op {
            WriteOp::Optional(op) => {
                (Self::header(key, op.some.encoding(), true), op.null_byte, op.some_byte)
            }
            op => (Self::header(key, op.encoding(), false), 0, 0),
        };
        // A long key's length could wrap around, so it gets a header that matches no primitive.
        let header = if key.len() > MAX_INLINE_KEY { 0 } else { header };
        let inline_key = std::array::from_fn(|at| key.as_bytes().get(at).copied().unwrap_or(0));
        Self { key: key.into(), op, absent, header, inline_key, null_byte, some_byte }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn header(key: &str, encoding: Encoding, is_optional: bool) -> u32 {
        let first_byte = key.as_bytes().first().copied().unwrap_or(0);
        let encoding = encoding as u32 | u32::from(is_optional) << 4;
        (key.len() as u32) << 16 | encoding << 8 | u32::from(first_byte)
    }

    /// Whether `key` is this field's, and short enough to be compared inline.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.key.len() == key.len() && self.key_starts_with(key)
    }

    /// As [`Self::has_key`], and whether the op has this encoding.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn has_key_and_encoding(
        &self,
        key: &str,
        encoding: Encoding,
        is_optional: bool,
    ) -> bool {
        self.header == Self::header(key, encoding, is_optional)
            && (key.len() == 1 || self.key_starts_with(key))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key_starts_with(&self, key: &str) -> bool {
        self.inline_key.starts_with(key.as_bytes())
    }
}

/// What is written for a field that the value does not pass.
#[derive(Debug)]
pub(crate) enum Absent {
    /// The target has no default, so the write fails.
    Refused,
    /// The target's default, at this range of its encoded defaults.
    Default(Range<usize>),

    // The rest are for a field with `skip_serializing_if`, where the default does not count.
    /// The value was `None`.
    Null,
    /// The value was an empty string or collection.
    Empty,
    /// The value was the only one that the attribute skips, given here as JSON.
    Known(Box<serde_json::Value>),
    /// The value is not known, so the write fails.
    Unknown,
}
