//! The instructions of a resolution program. Each says what the writer put on the wire and what
//! the reader gets from it.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use super::RecordLayout;
use super::primitive::Primitive;
use super::skip::{SkipOps, single_group};
use crate::error::{Error, ErrorKind};
use crate::logical::Length;
use crate::schema::LogicalType;
use crate::schema::model::NodeId;
use crate::schema::name::NameTable;
use crate::schema::shape::{CalendarForm, DecimalForm, SerdeNames, Style};
use crate::wire::ScalarGroup;

/// How to read one value. The explicit tag makes the test for one kind of op a single comparison.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Null,
    Boolean,
    /// An int that needs no conversion. Its logical type is kept for a visitor that asks for a date
    /// or a time.
    Int(Option<LogicalType>),
    /// As `Int`.
    Long(Option<LogicalType>),
    Float,
    Double,
    String,
    Bytes(Length),
    /// Bytes for a Rust type that takes them as a sequence of `u8`.
    ByteSequence(Length),
    /// A number of the first type, read as the second.
    Promote(Number, Number),
    Temporal(Box<TemporalOp>),
    Annotated(Box<AnnotatedOp>),
    Enum(Arc<EnumOp>),
    /// A string that holds a symbol of the reader's enum.
    EnumFromString(Arc<EnumOp>),
    Array(Box<ArrayOp>),
    Map(Box<MapOp>),
    /// A record, by its index in the program's records.
    Record(usize),
    /// A variant of a derived enum: the index of a record whose one field is the variant's content,
    /// and the variant's position.
    Variant(usize, u32),
    /// A writer's union of null and one other branch.
    Optional(Box<OptionalOp>),
    /// Any other writer's union, with an op for each branch.
    Union(Box<[Op]>),
    /// A branch of a reader's union that has several branches besides null, and is not derived.
    Branch(Box<BranchOp>),
    /// Skips what lies before the field of an accessor, and then reads it.
    SkipThen(Box<(SkipOps, Op)>),
    /// Moves the cursor into the reader's defaults, and then reads. The next gap moves it back.
    Default(Box<DefaultOp>),
    /// An error, which is reported if data gets here.
    Fail(Box<Incompatibility>),
    /// The tag of a tagged enum, which serde expects and the data does not hold.
    Tag(&'static str),
    /// The unknown fields that the gaps of a record have kept, with their names and signatures.
    UnknownFields(Box<[(Arc<str>, u64)]>),
    /// One raw byte of a byte sequence.
    Byte,
    /// The next number of a value that serde takes as several, such as a `SystemTime`.
    Part,
}

impl Op {
    /// Whether this op reads no value itself, but leads to another op or to an error. These
    /// variants are adjacent, so that the test is one comparison.
    #[inline]
    pub(crate) fn is_indirect(&self) -> bool {
        matches!(
            self,
            Self::Optional(_)
                | Self::Union(_)
                | Self::Branch(_)
                | Self::SkipThen(_)
                | Self::Default(_)
                | Self::Fail(_)
        )
    }

    /// What this op reads, if that is a date, a time or a timestamp.
    #[inline]
    pub(crate) fn temporal(&self) -> Option<TemporalOp> {
        let unconverted = |base, logical| TemporalOp {
            source: TimeSource::Ticks(base),
            from: logical,
            to: logical,
            form: None,
        };
        match self {
            &Self::Int(logical) => Some(unconverted(Number::Int, logical?)),
            &Self::Long(logical) => Some(unconverted(Number::Long, logical?)),
            Self::Temporal(op) => Some(**op),
            _ => None,
        }
    }

    pub(crate) fn primitive(&self) -> Primitive {
        match self {
            Self::Boolean => Primitive::BOOLEAN,
            Self::Int(_) => Primitive::INT,
            Self::Long(_) => Primitive::LONG,
            Self::Float => Primitive::FLOAT,
            Self::Double => Primitive::DOUBLE,
            Self::String => Primitive::STRING,
            Self::Optional(optional) if optional.some_byte == 2 => {
                optional.some.primitive().optional()
            }
            _ => Primitive::NONE,
        }
    }
}

/// One of Avro's number types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Int,
    Long,
    Float,
    Double,
}

/// Reads a date, a time or a timestamp of the writer's unit, `from`, as the reader's, `to`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TemporalOp {
    pub(crate) source: TimeSource,
    pub(crate) from: LogicalType,
    pub(crate) to: LogicalType,
    /// The form in which the Rust type takes it. `None` for an integer or an unknown type.
    pub(crate) form: Option<CalendarForm>,
}

/// How the writer encoded a date, a time or a timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeSource {
    /// A count of the unit.
    Ticks(Number),
    /// A count of the unit, in Spark's legacy calendar.
    JulianTicks(Number),
    /// A string in ISO 8601.
    Text,
    /// As `Text`, with the `Z` that Debezium appends although the value has no time zone.
    TextWithZ,
}

/// Reads a decimal, a UUID or a duration of the writer's type, `from`, as the reader's, `to`.
#[derive(Debug)]
pub(crate) struct AnnotatedOp {
    pub(crate) source: AnnotatedSource,
    pub(crate) from: LogicalType,
    pub(crate) to: LogicalType,
    pub(crate) to_length: Length,
    pub(crate) form: AnnotatedForm,
}

/// How the writer encoded a decimal, a UUID or a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AnnotatedSource {
    /// As the specification says.
    Bytes(Length),
    /// A decimal as a string of digits.
    DecimalText,
    /// Debezium's `VariableScaleDecimal`: a record of an int scale and unscaled bytes.
    ScaleAndValue,
}

/// The form in which the Rust type takes a decimal, a UUID or a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AnnotatedForm {
    /// The type is not known, so the visitor's request decides. The default is text.
    Unknown,
    Bytes,
    ByteSequence,
    Decimal(DecimalForm),
}

/// A field, a symbol or a variant of the reader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identifier {
    /// Its index among the fields or variants that serde deserializes, which omits skipped ones.
    pub(crate) position: usize,
    /// The index of its name in the program's names.
    pub(crate) name: usize,
}

/// A name from a Rust type, or one shared with a schema.
#[derive(Debug)]
pub(crate) enum Name {
    Static(&'static str),
    Shared(Arc<str>),
}

impl AsRef<str> for Name {
    #[inline]
    fn as_ref(&self) -> &str {
        match self {
            Self::Static(name) => name,
            Self::Shared(name) => name,
        }
    }
}

/// Caches which visitors may be given fields or variants by position, keyed by the hash of their
/// type. `specialize::read::accepts_positions` fills it.
#[derive(Debug, Default)]
pub(crate) struct VisitorCache {
    /// The latest visitor that was accepted, and the one before it: serde derives a second one for
    /// reading in place.
    pub(crate) accepted: [AtomicU64; 2],
    pub(crate) rejected: AtomicU64,
    /// The path of a type whose derived `Deserialize` impl was accepted.
    pub(crate) derived_type: OnceLock<&'static str>,
    /// The names that serde's derive passes for the reader's Rust type. `None` accepts no visitor.
    pub(crate) expected: Option<Arc<SerdeNames>>,
}

impl VisitorCache {
    pub(super) fn expecting(expected: Option<Arc<SerdeNames>>) -> Self {
        Self { expected, ..Self::default() }
    }
}

#[derive(Debug)]
pub(crate) struct EnumOp {
    /// The reader's symbol for each symbol of the writer.
    pub(crate) symbols: Box<[Result<Identifier, Box<Incompatibility>>]>,
    /// Present in place of `symbols` where the writer has a string.
    pub(crate) by_text: Option<Box<SymbolTable>>,
    pub(crate) visitors: VisitorCache,
}

/// The reader's symbols by their names and aliases.
#[derive(Debug)]
pub(crate) struct SymbolTable {
    pub(crate) symbols: NameTable<Name, Identifier>,
    pub(crate) default: Option<Identifier>,
}

#[derive(Debug)]
pub(crate) struct ArrayOp {
    pub(crate) item: Op,
    /// Which Rust type is known to match the item: see `specialize::read::small_value`.
    pub(crate) checked_type: AtomicU64,
    /// [`Op::primitive`] of the item.
    pub(crate) primitive: Primitive,
    pub(crate) items_are_empty: bool,
    /// The levels that the array takes from the depth limit.
    pub(crate) depth: usize,
    pub(crate) as_map: AsMap,
}

/// When an array of key-and-value records is read as a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AsMap {
    Never,
    OnRequest,
    Always,
}

#[derive(Debug)]
pub(crate) struct MapOp {
    /// The tag of an internally tagged variant that holds this map.
    pub(crate) tag: Option<FieldOp>,
    pub(crate) keys: KeyForm,
    pub(crate) value: Op,
    /// [`Op::primitive`] of the value.
    pub(crate) primitive: Primitive,
    /// The levels that the map takes from the depth limit.
    pub(crate) depth: usize,
}

/// What the text of a map's keys is parsed into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyForm {
    Text,
    Integer,
    Boolean,
}

#[derive(Debug)]
pub(crate) struct OptionalOp {
    /// The encoded index of the branch that is not null: 0 or 2.
    pub(crate) some_byte: u8,
    pub(crate) some: Op,
}

#[derive(Debug)]
pub(crate) struct DefaultOp {
    /// Where the default starts in the reader's encoded defaults.
    pub(crate) start: usize,
    pub(crate) op: Op,
    /// [`Op::primitive`] of the op, if the gap after it skips nothing. The default can then be read
    /// without moving the reader's cursor.
    pub(crate) primitive: Primitive,
}

#[derive(Debug)]
pub(crate) struct BranchOp {
    pub(crate) index: usize,
    pub(crate) label: Arc<str>,
    pub(crate) content: Op,
}

/// What lies between two fields that the reader wants.
#[derive(Debug, Default)]
pub(crate) struct Gap {
    /// Whether the cursor must first return from a default to the input.
    pub(crate) follows_default: bool,
    /// Skips the writer's fields that the reader lacks.
    pub(crate) skip: SkipOps,
    /// Skips such fields one by one, to keep their bytes as unknown fields.
    pub(crate) keep: Box<[SkipOps]>,
    /// The names and errors of such fields, where the reader denies unknown fields.
    pub(crate) refused: Vec<(Arc<str>, Incompatibility)>,
    /// The same as `skip`, if that is one group of scalars and nothing is kept or refused.
    pub(crate) single_group: Option<ScalarGroup>,
}

#[derive(Debug)]
pub(crate) struct RecordOp {
    /// The fields that the reader wants, in the writer's order, with defaults between them.
    pub(crate) fields: Box<[FieldOp]>,
    /// What lies before the first field.
    pub(crate) gap_before: Option<Box<Gap>>,
    /// Whether `fields` are all the reader's fields, in the reader's order.
    pub(crate) in_order: bool,
    /// Whether the record is in order, and also has no gap before its first field.
    pub(crate) is_sequential: bool,
    /// Copies of [`FieldOp::primitive`] for the first fields, which can be tested with no pointer
    /// load or bounds check.
    pub(crate) first_primitives: [Primitive; 32],
    /// How many of the last fields read a default that serde's derived visitor would supply itself.
    pub(crate) serde_defaults: usize,
    /// The levels that the record takes from the depth limit.
    pub(crate) depth: usize,
    pub(crate) visitors: VisitorCache,
    pub(crate) form: RecordForm,
    /// Present if `fields` make up a whole record of the reader's schema.
    pub(crate) layout: Option<RecordLayout>,
    pub(crate) origin: Option<Origin>,
}

impl RecordOp {
    /// Fills in the members that only summarise the fields and gaps, once those are final.
    pub(super) fn with_summaries(mut self) -> Self {
        let gaps = self.fields.iter_mut().flat_map(|field| &mut field.gap_after);
        for gap in gaps.chain(&mut self.gap_before) {
            let only_skips = gap.keep.is_empty() && gap.refused.is_empty();
            gap.single_group = single_group(&gap.skip).filter(|_| only_skips);
        }
        for field in &mut self.fields {
            match (&mut field.op, &field.gap_after) {
                (op, None) => field.primitive = op.primitive(),
                (Op::Default(default), Some(gap))
                    if gap.single_group == Some(ScalarGroup::EMPTY) =>
                {
                    default.primitive = default.op.primitive();
                }
                _ => {}
            }
        }
        for (primitive, field) in self.first_primitives.iter_mut().zip(&self.fields) {
            *primitive = field.primitive;
        }
        Self { is_sequential: self.in_order && self.gap_before.is_none(), ..self }
    }

    /// Whether the reader's record is Debezium's `VariableScaleDecimal`.
    pub(crate) fn is_decimal(&self) -> bool {
        self.layout.as_ref().is_some_and(|(names, _)| names.is_decimal)
    }

    /// [`FieldOp::primitive`] of the field at `index`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn primitive(&self, index: usize) -> Primitive {
        match self.first_primitives.get(index) {
            Some(&primitive) => primitive,
            None => self.fields.get(index).map_or(Primitive::NONE, |field| field.primitive),
        }
    }
}

/// What a record stands for in Rust, which decides how `deserialize_any` presents it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordForm {
    Fields(Style),
    Variant(Style),
    Untagged,
}

/// Reads one field of the reader.
#[derive(Debug)]
pub(crate) struct FieldOp {
    pub(crate) op: Op,
    /// What lies between this field and the next, or the end of the record.
    pub(crate) gap_after: Option<Box<Gap>>,
    /// Which Rust type is known to match the op: see `specialize::read::small_value`.
    pub(crate) checked_type: AtomicU64,
    /// [`Op::primitive`] of the op, if no gap follows.
    pub(crate) primitive: Primitive,
    pub(crate) id: Identifier,
    /// The field's index in the writer's record, unless it comes from a default.
    pub(crate) writer_index: Option<usize>,
    /// The field's index in the reader's record, unless only serde has it.
    pub(crate) reader_index: Option<usize>,
}

/// The two types that a record was compiled from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub(crate) writer: NodeRef,
    pub(crate) reader: NodeRef,
}

/// A type in either of a program's two schemas.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeRef {
    pub(crate) in_writer: bool,
    pub(crate) id: NodeId,
}

/// Why a part of the writer's schema cannot be read.
#[derive(Debug)]
pub(crate) struct Incompatibility {
    pub(crate) message: String,
    pub(crate) writer: String,
    pub(crate) reader: String,
    pub(crate) fix: String,
    /// The op that would read the value, if it is readable and only a compatibility report lists
    /// it.
    pub(crate) readable_op: Option<Op>,
    /// Only a compatibility report has warnings.
    pub(crate) is_warning: bool,
}

impl Incompatibility {
    #[cold]
    pub(crate) fn error(&self) -> Error {
        Error::new(ErrorKind::Mismatch, &self.message)
    }
}
