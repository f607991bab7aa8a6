//! The buffers of the batch that is being filled.

use std::sync::Arc;

use crate::columns::{Column, ColumnKind};
use crate::error::{Error, Result};
use crate::schema::{LogicalType, TypeKind};
use crate::wire::{BlockReader, UsualLength, ends_in_ascii, utf8};

/// The finished buffers of a column. Its [`ColumnKind`] says which it uses, and the rest are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnData {
    /// The number of values.
    pub len: usize,
    /// A bit for each value, lowest first, which is clear for a null. `None` if there is no null.
    pub validity: Option<Vec<u8>>,
    /// Values of 8 bits, or the content of strings.
    pub bytes: Vec<u8>,
    /// Values of 32 bits, or offsets.
    pub ints: Vec<i32>,
    /// Values of 64 bits.
    pub longs: Vec<i64>,
    /// Values of 128 bits.
    pub wide: Vec<i128>,
    /// The columns inside it.
    pub children: Vec<ColumnData>,
}

/// A [`Column`] that does not borrow its schema, and refers to its children by index.
#[derive(Debug)]
pub(super) struct ColumnInfo {
    pub(super) kind: ColumnKind,
    pub(super) logical: Option<LogicalType>,
    pub(super) has_validity: bool,
    pub(super) children: Vec<usize>,
    /// For a union, the child of each branch. The struct form has no child for null.
    branch_children: Vec<Option<usize>>,
    null_branch: Option<usize>,
    /// The branch of a union that has only one besides null, for which a program names none.
    pub(super) first_value_branch: usize,
    /// The most bytes that a null takes, with the columns inside it.
    null_size: usize,
}

impl ColumnInfo {
    /// Appends `column` and then the columns inside it, and returns its index.
    fn flatten(column: &Column<'_>, all: &mut Vec<Self>) -> usize {
        use ColumnKind::*;
        let (index, kind) = (all.len(), column.kind);
        let is_value = || column.ty.branches().map(|branch| branch.kind() != TypeKind::Null);
        all.push(Self {
            kind,
            logical: column.ty.logical_type(),
            has_validity: column.is_nullable && !matches!(kind, Null | DenseUnion),
            children: Vec::new(),
            branch_children: Vec::new(),
            null_branch: column.null_branch,
            first_value_branch: is_value().position(|is_value| is_value).unwrap_or(0),
            null_size: 0,
        });
        let children: Vec<_> =
            column.children.iter().map(|child| Self::flatten(child, all)).collect();
        let child_sizes = children.iter().map(|&child| all[child].null_size);
        let size = match kind {
            Struct | StructUnion => child_sizes.fold(0, usize::saturating_add),
            DenseUnion if column.null_branch.is_some() => 4,
            DenseUnion => all[children[0]].null_size.saturating_add(4),
            _ => {
                let [bytes, ints, longs, wide] = widths(kind);
                bytes + 4 * ints + 8 * longs + 16 * wide + 4 * usize::from(has_offsets(kind))
            }
        };
        let mut unused = children.iter().copied();
        let branch_children = is_value()
            .map(|is_value| if is_value || kind == DenseUnion { unused.next() } else { None })
            .collect();
        let info = &mut all[index];
        (info.children, info.branch_children) = (children, branch_children);
        info.null_size = size.saturating_add(1);
        index
    }

    pub(super) fn is_union(&self) -> bool {
        matches!(self.kind, ColumnKind::DenseUnion | ColumnKind::StructUnion)
    }

    /// The column that holds the values of `branch`.
    pub(super) fn branch_child(&self, branch: usize) -> usize {
        self.branch_children[branch].expect("only null has no column")
    }
}

/// How many `bytes`, `ints`, `longs` and `wide` one value takes, apart from offsets and content.
fn widths(kind: ColumnKind) -> [usize; 4] {
    use ColumnKind::*;
    match kind {
        Boolean => [1, 0, 0, 0],
        Fixed(size) => [size, 0, 0, 0],
        Uuid => [16, 0, 0, 0],
        Int | Float | Dictionary => [0, 1, 0, 0],
        Long | Double => [0, 0, 1, 0],
        Duration => [0, 0, 2, 0],
        Decimal128 => [0, 0, 0, 1],
        Decimal256 => [0, 0, 0, 2],
        _ => [0; 4],
    }
}

fn has_offsets(kind: ColumnKind) -> bool {
    use ColumnKind::*;
    matches!(kind, Binary | Text | DecimalText | SymbolText | List | Map)
}

/// The growing buffers of one column. They are those of [`ColumnData`], except that booleans and
/// validity take a byte each, and that a dense union counts the values of each branch in `longs`.
#[derive(Clone, Debug, Default)]
#[repr(align(256))] // An index becomes an address by a shift.
pub(super) struct Buffers {
    pub(super) validity: Vec<u8>,
    pub(super) bytes: Vec<u8>,
    pub(super) ints: Vec<i32>,
    pub(super) longs: Vec<i64>,
    pub(super) wide: Vec<i128>,
    /// How many strings are known to be UTF-8.
    checked: usize,
    /// For a column of ints or longs.
    pub(super) usual_length: UsualLength,
    /// For such a column, how many more values are in `bytes`, still as varints. This is zero
    /// except while the fast path runs.
    pub(super) undecoded: usize,
    /// For a column of lists, the position in the one that the fast path is reading.
    pub(super) blocks: BlockReader,
}

impl Buffers {
    /// Writes what the buffers of an empty column start with.
    fn start(&mut self, info: &ColumnInfo) {
        if has_offsets(info.kind) {
            self.ints.push(0);
        } else if info.kind == ColumnKind::DenseUnion {
            self.longs.resize(info.children.len(), 0);
        }
    }

    /// Ends the string whose content was just appended. If the offset overflows, the batch is over
    /// its size limit, and so the row will be removed.
    #[inline]
    pub(super) fn end_string(&mut self) {
        self.ints.push(self.bytes.len() as i32);
    }

    #[inline]
    pub(super) fn push_string(&mut self, content: &[u8]) {
        self.bytes.extend_from_slice(content);
        self.end_string();
    }

    /// Ends a list of `count` items.
    #[inline]
    pub(super) fn end_list(&mut self, count: usize) {
        let start = self.ints.last().copied().unwrap_or(0);
        self.ints.push(start.wrapping_add(count as i32));
    }

    /// Whether the strings since the last call are each UTF-8.
    #[inline]
    fn check_text(&mut self) -> bool {
        let length = self.bytes.len() - self.ints[self.checked] as usize;
        let is_valid = ends_in_ascii(&self.bytes, length) || self.has_valid_text();
        if is_valid {
            self.checked = self.ints.len() - 1;
        }
        is_valid
    }

    #[inline(never)]
    fn has_valid_text(&self) -> bool {
        let offsets = &self.ints[self.checked..];
        let content = &self.bytes[offsets[0] as usize..];
        // A string must not start with a continuation byte.
        let is_boundary =
            |&offset: &i32| !matches!(self.bytes.get(offset as u32 as usize), Some(0x80..0xc0));
        content.is_ascii() || utf8(content).is_ok() && offsets.iter().all(is_boundary)
    }
}

/// The buffers of all columns, with the root at index 0.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) infos: Arc<[ColumnInfo]>,
    pub(super) columns: Box<[Buffers]>,
    text_columns: Arc<[usize]>,
    /// For each column, the lengths of `bytes`, `ints`, `longs` and `wide` to make room for.
    expected_lengths: Vec<[usize; 4]>,
    /// How many more bytes may be added that the input does not hold: for nulls, defaults and
    /// conversions to text.
    pub(super) allowance: usize,
}

impl Table {
    pub(super) fn new(root: &Column<'_>) -> Self {
        let mut infos = Vec::new();
        ColumnInfo::flatten(root, &mut infos);
        let mut columns: Box<[Buffers]> = vec![Buffers::default(); infos.len()].into();
        columns.iter_mut().zip(&infos).for_each(|(column, info)| column.start(info));
        let text_columns =
            (0..infos.len()).filter(|&index| infos[index].kind == ColumnKind::Text).collect();
        Self {
            infos: infos.into(),
            columns,
            text_columns,
            expected_lengths: Vec::new(),
            allowance: 0,
        }
    }

    /// Takes `bytes` from the allowance.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.allowance = self.allowance.checked_sub(bytes).ok_or_else(|| {
            let what = "nulls, defaults and conversions make the row too large";
            Error::limit(what, "max_block_bytes")
        })?;
        Ok(())
    }

    /// Appends a null, or a zero value to a column that is not nullable but lies within a null.
    pub(super) fn push_null(&mut self, column: usize) -> Result<()> {
        self.charge(self.infos[column].null_size)?;
        fill(&self.infos, &mut self.columns, column);
        Ok(())
    }

    /// Starts a value of `branch` in a union. The caller appends it to the branch's column.
    pub(super) fn push_branch(&mut self, column: usize, branch: usize) -> Result<()> {
        let info = &self.infos[column];
        if info.kind == ColumnKind::DenseUnion {
            push_dense(&mut self.columns[column], branch);
            return Ok(());
        }
        let chosen = info.branch_child(branch);
        self.charge(info.null_size.saturating_sub(self.infos[chosen].null_size))?;
        for &other in self.infos[column].children.iter().filter(|&&child| child != chosen) {
            fill(&self.infos, &mut self.columns, other);
        }
        Ok(())
    }

    /// Whether all strings that were appended unchecked are UTF-8. One pass over a column is much
    /// faster than one for each string.
    pub(super) fn check_text(&mut self) -> bool {
        self.text_columns.iter().all(|&column| self.columns[column].check_text())
    }

    /// Notes the usual length of the varints in each column, from its last values.
    pub(super) fn learn_lengths(&mut self) {
        for (column, info) in self.columns.iter_mut().zip(&*self.infos) {
            match info.kind {
                _ if info.has_validity => {}
                ColumnKind::Int => column.usual_length = UsualLength::of(&column.ints),
                ColumnKind::Long => column.usual_length = UsualLength::of(&column.longs),
                _ => {}
            }
        }
    }

    /// Keeps the first `rows` rows, and removes the rest, whole or partial.
    pub(super) fn truncate(&mut self, rows: usize) {
        truncate(&self.infos, &mut self.columns, 0, rows);
    }

    /// Takes the `rows` rows.
    pub(super) fn take(&mut self, rows: usize) -> ColumnData {
        self.expect(1);
        take(&self.infos, &mut self.columns, 0, rows)
    }

    /// Notes for [`Self::reserve`] that a batch will be `factor` times as large as this one is now.
    pub(super) fn expect(&mut self, factor: usize) {
        self.expected_lengths.clear();
        self.expected_lengths.extend(self.columns.iter().map(|column| {
            [column.bytes.len(), column.ints.len(), column.longs.len(), column.wide.len()]
                .map(|length| length * factor)
        }));
    }

    /// Makes room for the expected batch. This waits for the next row, because by then the
    /// caller has usually freed the last batch, and its memory is reused without page faults.
    #[inline]
    pub(super) fn reserve(&mut self) {
        if self.expected_lengths.is_empty() {
            return;
        }
        for (column, lengths) in self.columns.iter_mut().zip(self.expected_lengths.drain(..)) {
            let [bytes, ints, longs, wide] = lengths.map(|length| length + length / 8);
            column.bytes.reserve_exact(bytes.saturating_sub(column.bytes.len()));
            column.ints.reserve_exact(ints.saturating_sub(column.ints.len()));
            column.longs.reserve_exact(longs.saturating_sub(column.longs.len()));
            column.wide.reserve_exact(wide.saturating_sub(column.wide.len()));
        }
    }
}

#[inline]
fn push_dense(union: &mut Buffers, branch: usize) {
    union.bytes.push(branch as u8);
    union.ints.push(union.longs[branch] as i32);
    union.longs[branch] += 1;
}

fn fill(infos: &[ColumnInfo], columns: &mut [Buffers], index: usize) {
    let (info, column) = (&infos[index], &mut columns[index]);
    if info.has_validity {
        column.validity.push(0);
    }
    match info.kind {
        ColumnKind::Struct | ColumnKind::StructUnion => {
            info.children.iter().for_each(|&child| fill(infos, columns, child));
        }
        ColumnKind::DenseUnion => {
            let branch = info.null_branch.unwrap_or(0);
            push_dense(column, branch);
            fill(infos, columns, info.children[branch]);
        }
        kind if has_offsets(kind) => column.end_list(0),
        ColumnKind::Int | ColumnKind::Float | ColumnKind::Dictionary => column.ints.push(0),
        ColumnKind::Long | ColumnKind::Double => column.longs.push(0),
        ColumnKind::Decimal128 => column.wide.push(0),
        ColumnKind::Decimal256 => column.wide.extend([0; 2]),
        ColumnKind::Duration => column.longs.extend([0; 2]),
        kind => column.bytes.resize(column.bytes.len() + widths(kind)[0], 0),
    }
}

/// The number of values in the child at `position`, when `column` has `len`.
fn child_len(info: &ColumnInfo, column: &Buffers, len: usize, position: usize) -> usize {
    match info.kind {
        ColumnKind::List | ColumnKind::Map => column.ints[len] as usize,
        ColumnKind::DenseUnion => column.longs[position] as usize,
        _ => len,
    }
}

fn truncate(infos: &[ColumnInfo], columns: &mut [Buffers], index: usize, len: usize) {
    let (info, column) = (&infos[index], &mut columns[index]);
    column.validity.truncate(len);
    (column.checked, column.undecoded) = (column.checked.min(len), 0);
    if has_offsets(info.kind) {
        column.ints.truncate(len + 1);
        column.bytes.truncate(column.ints[len] as usize);
    } else if info.kind == ColumnKind::DenseUnion {
        column.bytes.drain(len..).for_each(|branch| column.longs[usize::from(branch)] -= 1);
        column.ints.truncate(len);
    } else {
        let [bytes, ints, longs, wide] = widths(info.kind);
        column.bytes.truncate(len * bytes);
        column.ints.truncate(len * ints);
        column.longs.truncate(len * longs);
        column.wide.truncate(len * wide);
    }
    for (position, &child) in info.children.iter().enumerate() {
        truncate(infos, columns, child, child_len(info, &columns[index], len, position));
    }
}

fn take(infos: &[ColumnInfo], columns: &mut [Buffers], index: usize, len: usize) -> ColumnData {
    let info = &infos[index];
    let mut children = Vec::with_capacity(info.children.len());
    for (position, &child) in info.children.iter().enumerate() {
        let len = child_len(info, &columns[index], len, position);
        children.push(take(infos, columns, child, len));
    }
    let column = &mut columns[index];
    match info.kind {
        ColumnKind::DenseUnion => column.longs = Vec::new(),
        ColumnKind::Int | ColumnKind::Long => column.bytes = Vec::new(),
        _ => {}
    }
    let mut data = ColumnData {
        len,
        validity: column.validity.contains(&0).then(|| pack(&column.validity)),
        bytes: take_buffer(&mut column.bytes),
        ints: take_buffer(&mut column.ints),
        longs: take_buffer(&mut column.longs),
        wide: take_buffer(&mut column.wide),
        children,
    };
    if info.kind == ColumnKind::Boolean {
        data.bytes = pack(&data.bytes);
    }
    column.validity.clear();
    column.checked = 0;
    column.start(info);
    data
}

/// Takes `buffer`, and frees its spare room if far more was expected.
fn take_buffer<T>(buffer: &mut Vec<T>) -> Vec<T> {
    if buffer.capacity() / 4 > buffer.len() {
        buffer.shrink_to_fit();
    }
    std::mem::take(buffer)
}

/// Turns bytes that are 0 or 1 into bits, lowest first.
fn pack(flags: &[u8]) -> Vec<u8> {
    // The product gathers the lowest bit of each byte in the top byte.
    let gather =
        |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let (whole, rest) = flags.as_chunks::<8>();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain((!rest.is_empty()).then_some(last)).map(gather).collect()
}
