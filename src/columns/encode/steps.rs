//! The steps that write one row, and what each appends.

use std::collections::HashMap;
use std::hint::select_unpredictable;

use super::convert::{Conversion, unknown_symbol};
use super::view::{Bits, Offsets, Values};
use crate::error::{Error, Result, error};
use crate::wire::{BlockWriter, Output};

/// A column that is in Avro's own type, so that writing it cannot fail.
#[derive(Clone, Copy)]
pub(super) enum Plain<'a> {
    Boolean(Bits<'a>),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    /// Values of one size, and that size.
    Fixed(&'a [u8], usize),
    /// Offsets of 32 bits, and their content.
    Bytes(&'a [i32], &'a [u8]),
    /// Byte strings in any other form.
    AnyBytes(&'a Values<'a>),
}

pub(super) enum Step<'a> {
    Plain(Plain<'a>),
    /// A union with null, and the encoded index of the value's branch.
    Nullable(Plain<'a>, Bits<'a>, u8),
    /// The index of a union's branch.
    Index(usize),
    /// An encoded default.
    Constant(&'a [u8]),
    Convert(Conversion<'a>),
    /// Text, and the index of each symbol of the enum.
    Symbol(&'a Values<'a>, Box<SymbolIndexes<'a>>),
    /// The keys of a dictionary of text, and for each entry its symbol, if it is one. The steps
    /// handle the other entries.
    DictionarySymbol(&'a [i32], Vec<Option<u32>>, Box<Steps<'a>>),
    Dictionary(&'a [i32], Box<Steps<'a>>),
    /// The steps for a null, and for a value.
    Optional(Bits<'a>, Box<[Steps<'a>; 2]>),
    /// The offsets, the steps of an item, and the most bytes that one list may take.
    List(&'a Offsets<'a>, Box<Steps<'a>>, usize),
    Union(&'a [(u8, usize)], Vec<Steps<'a>>),
    /// The struct form of a union: the validity and the steps of each member, and the steps for a
    /// row that has none.
    OneOf(Vec<(Presence<'a>, Steps<'a>)>, Box<Steps<'a>>),
    /// An error, if a row gets here.
    Fail(Error),
}

pub(super) type SymbolIndexes<'a> = HashMap<&'a [u8], u32>;

/// Says whether the value in a row is not null.
pub(super) type Presence<'a> = Box<dyn Fn(usize) -> bool + Send + Sync + 'a>;

/// The steps of a value, with nested records flattened.
#[derive(Default)]
pub(super) struct Steps<'a> {
    pub(super) list: Vec<Step<'a>>,
    /// The name of each field and the range of its steps, inner fields first. Only errors use it.
    pub(super) fields: Vec<(&'a str, std::ops::Range<usize>)>,
}

impl<'a> Steps<'a> {
    pub(super) fn list(&self) -> &[Step<'a>] {
        &self.list
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write_inline(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        for (index, step) in self.list.iter().enumerate() {
            step.write(row, out).map_err(|error| self.locate(error, index))?;
        }
        Ok(())
    }

    fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        self.write_each(row..row + 1, out, usize::MAX).map_err(|(error, _)| error)
    }

    /// Writes `rows` one after another. An error comes with its position among them.
    ///
    /// Dictionaries, views, nulls and defaults let a small column stand for any number of bytes, so
    /// this stops once the rows pass `max_bytes`.
    #[inline(never)]
    fn write_each(
        &self,
        rows: std::ops::Range<usize>,
        out: &mut Vec<u8>,
        max_bytes: usize,
    ) -> Result<(), (Error, usize)> {
        let (start, max_length) = (rows.start, out.len().saturating_add(max_bytes));
        for row in rows {
            self.write_inline(row, out).map_err(|error| (error, row - start))?;
            if out.len() > max_length {
                return Err((list_too_large(max_bytes), row - start));
            }
        }
        Ok(())
    }

    #[cold]
    fn locate(&self, error: Error, step: usize) -> Error {
        let around = self.fields.iter().filter(|(_, steps)| steps.contains(&step));
        around.fold(error, |error, (name, _)| error.in_field(name))
    }
}

#[cold]
fn list_too_large(max_bytes: usize) -> Error {
    Error::limit(format_args!("the list takes more than {max_bytes} bytes"), "max_block_bytes")
}

impl Plain<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        match *self {
            Self::Boolean(bits) => out.push(bits.get(row).into()),
            Self::Int(numbers) => out.put_long(numbers[row].into()),
            Self::Long(numbers) => out.put_any_long(numbers[row]),
            Self::Float(numbers) => out.extend_from_slice(&numbers[row].to_le_bytes()),
            Self::Double(numbers) => out.extend_from_slice(&numbers[row].to_le_bytes()),
            Self::Fixed(content, size) => out.extend_from_slice(&content[row * size..][..size]),
            Self::Bytes(offsets, content) => write_bytes(offsets, content, row, out),
            Self::AnyBytes(values) => write_any_bytes(values, row, out),
        }
    }

    /// Writes the items of a list, with the choice of type outside the loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_each(&self, rows: std::ops::Range<usize>, out: &mut Vec<u8>) {
        match *self {
            Self::Int(numbers) => numbers[rows].iter().for_each(|&n| out.put_long(n.into())),
            Self::Long(numbers) => numbers[rows].iter().for_each(|&n| out.put_any_long(n)),
            Self::Float(numbers) => out.extend(numbers[rows].iter().flat_map(|n| n.to_le_bytes())),
            Self::Double(numbers) => out.extend(numbers[rows].iter().flat_map(|n| n.to_le_bytes())),
            Self::Bytes(offsets, content) => {
                rows.for_each(|row| write_bytes(offsets, content, row, out));
            }
            _ => rows.for_each(|row| self.write(row, out)),
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_bytes(offsets: &[i32], content: &[u8], row: usize, out: &mut Vec<u8>) {
    out.put_bytes(&content[offsets[row] as usize..offsets[row + 1] as usize]);
}

#[inline(never)]
fn write_any_bytes(values: &Values<'_>, row: usize, out: &mut Vec<u8>) {
    out.put_bytes(values.bytes(row));
}

impl Step<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        match *self {
            Self::Plain(ref plain) => plain.write(row, out),
            Self::Nullable(ref plain, validity, some_byte) => {
                // Writing the value and then dropping it avoids a branch that cannot be predicted.
                let is_some = validity.get(row);
                out.push(select_unpredictable(is_some, some_byte, 2 - some_byte));
                let start = out.len();
                plain.write(row, out);
                out.truncate(select_unpredictable(is_some, out.len(), start));
            }
            Self::Index(branch) => out.put_length(branch),
            _ => return self.write_other(row, out),
        }
        Ok(())
    }

    /// The steps that [`Self::write`] does not handle itself.
    #[inline(never)]
    fn write_other(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Constant(datum) => out.extend_from_slice(datum),
            Self::Convert(conversion) => return conversion.write(row, out),
            Self::Symbol(values, symbols) => {
                let text = values.bytes(row);
                out.put_length(*symbols.get(text).ok_or_else(|| unknown_symbol(text))? as usize);
            }
            Self::DictionarySymbol(keys, symbols, others) => match symbols[keys[row] as usize] {
                Some(symbol) => out.put_length(symbol as usize),
                None => return others.write(keys[row] as usize, out),
            },
            Self::Dictionary(keys, steps) => return steps.write(keys[row] as usize, out),
            Self::Optional(validity, steps) => {
                return steps[usize::from(validity.get(row))].write(row, out);
            }
            Self::List(offsets, item, max_bytes) => {
                let items = offsets.get(row);
                let mut block = BlockWriter::begin(out, items.len());
                block.add(items.len());
                match &item.list[..] {
                    [] => {}
                    [Step::Plain(plain)] if !matches!(plain, Plain::AnyBytes(_)) => {
                        plain.write_each(items, out)
                    }
                    _ => item
                        .write_each(items, out, *max_bytes)
                        .map_err(|(error, at)| error.in_item(at))?,
                }
                block.end(out);
            }
            Self::Union(choices, branches) => {
                let (child, index) = choices[row];
                return branches[usize::from(child)].write(index, out);
            }
            Self::OneOf(members, none) => {
                let mut present = members.iter().filter(|(is_present, _)| is_present(row));
                return match (present.next(), present.next()) {
                    (None, _) => none.write(row, out),
                    (Some((_, steps)), None) => steps.write(row, out),
                    _ => Err(error!(InvalidValue, "more than one branch of the union is set")),
                };
            }
            Self::Fail(error) => return Err(error.clone()),
            Self::Plain(_) | Self::Nullable(..) | Self::Index(_) => {
                unreachable!("the caller writes these")
            }
        }
        Ok(())
    }
}
