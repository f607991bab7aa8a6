//! Matches columns to the types of a schema, and compiles the steps that write a row.

use std::collections::HashMap;

use super::convert::{Conversion, Fit, fit};
use super::steps::{Plain, Presence, Step, Steps, SymbolIndexes};
use super::view::{ColumnView, Offsets, Values};
use crate::columns::layout::{null_branch, optional_content};
use crate::error::{Error, Result, error};
use crate::limits::{Budget, Limits};
use crate::resolve::collection_depth;
use crate::schema::{Type, TypeKind};

type View<'a> = &'a ColumnView<'a>;

/// The depth that is left, and the most bytes that one list may take.
#[derive(Clone, Copy)]
struct Bounds {
    budget: Budget,
    max_list_bytes: usize,
}

/// The steps that write `column`, nulls included, under `ty`.
pub(super) fn compile<'a>(column: View<'a>, ty: Type<'a>, limits: &Limits) -> Result<Steps<'a>> {
    let bounds = Bounds { budget: Budget::new(limits), max_list_bytes: limits.max_block_bytes };
    let mut steps = Steps::default();
    steps.value(column, ty, None, bounds).map(|()| steps)
}

/// The steps for a null under `ty`.
fn null<'a>(ty: Type<'_>) -> Steps<'a> {
    let list = match null_branch(ty) {
        Some(index) => vec![Step::Index(index)],
        None if ty.kind() == TypeKind::Null => Vec::new(),
        None => vec![Step::Fail(error!(InvalidValue, "the value is null, but its type is {ty}"))],
    };
    Steps { list, fields: Vec::new() }
}

fn mismatch(column: View<'_>, ty: Type<'_>) -> Error {
    error!(Mismatch, "a column of {} cannot be written as {ty}", column.type_name)
}

impl<'a> Steps<'a> {
    /// Appends the steps of `column`, nulls included. `branch` is the one to take in a union, if
    /// the column's name has decided that.
    fn value(
        &mut self,
        column: View<'a>,
        ty: Type<'a>,
        branch: Option<usize>,
        bounds: Bounds,
    ) -> Result<()> {
        if let Values::Null = column.values {
            self.list.append(&mut null(ty).list);
            return Ok(());
        }
        let Some(validity) = column.validity else {
            return self.present(column, ty, branch, bounds);
        };
        let mut some = Self::default();
        some.present(column, ty, branch, bounds)?;
        self.list.push(match some.list[..] {
            [Step::Index(index), Step::Plain(plain)] if optional_content(ty).is_some() => {
                Step::Nullable(plain, validity, 2 * index as u8)
            }
            _ => Step::Optional(validity, Box::new([null(ty), some])),
        });
        Ok(())
    }

    /// As [`Self::value`], for the rows that the column's own validity marks as present.
    fn present(
        &mut self,
        column: View<'a>,
        ty: Type<'a>,
        branch: Option<usize>,
        bounds: Bounds,
    ) -> Result<()> {
        let step = match &column.values {
            &Values::Dictionary(ref keys, ref entries, len) => {
                let mut steps = Self::default();
                steps.value(entries, ty, branch, bounds)?;
                return self.dictionary(keys, len, steps);
            }
            Values::Union(choices, children) => {
                let steps = |child| member(child, ty, named_branch(child.name, ty), bounds);
                Step::Union(choices, children.iter().map(steps).collect())
            }
            Values::Struct(members) if branch.is_none() && is_struct_form(members, ty) => {
                let steps = |child| member(child, ty, named_branch(child.name, ty), bounds);
                let members = members.iter().map(|child| (presence(child), steps(child)));
                Step::OneOf(members.collect(), Box::new(null(ty)))
            }
            _ if ty.kind() == TypeKind::Union => {
                let index = branch.or_else(|| best_branch(column, ty, bounds));
                let index = index.ok_or_else(|| mismatch(column, ty))?;
                self.list.push(Step::Index(index));
                return self.single(column, ty.branch_at(index), bounds);
            }
            _ => return self.single(column, ty, bounds),
        };
        self.list.push(step);
        Ok(())
    }

    /// Appends the step for a dictionary of `len` entries, which `entry` writes.
    fn dictionary(&mut self, keys: &'a [i32], len: usize, mut entry: Self) -> Result<()> {
        let (&[Step::Symbol(values, ref symbols)]
        | &[Step::Index(_), Step::Symbol(values, ref symbols)]) = &entry.list[..]
        else {
            self.list.push(Step::Dictionary(keys, Box::new(entry)));
            return Ok(());
        };
        let known = (0..len).map(|index| symbols.get(values.bytes(index)).copied()).collect();
        self.list.extend(entry.list.drain(..entry.list.len() - 1));
        self.list.push(Step::DictionarySymbol(keys, known, Box::new(entry)));
        Ok(())
    }

    /// As [`Self::present`], where neither the column nor the type is a union.
    fn single(&mut self, column: View<'a>, ty: Type<'a>, mut bounds: Bounds) -> Result<()> {
        let step = match (&column.values, ty.kind(), ty.items()) {
            (Values::Struct(members), TypeKind::Record, _) => {
                bounds.budget.descend(1)?;
                return self.record(members, ty, bounds);
            }
            (Values::List(offsets, items), _, Some(item_type)) => {
                bounds.budget.descend(collection_depth(item_type))?;
                let mut item = Self::default();
                match (&items.values, ty.kind(), ty.pair()) {
                    (Values::Struct(entry), TypeKind::Map, _) if is_entry(items, entry) => {
                        item.key(&entry[0])?;
                        item.value(&entry[1], item_type, None, bounds)?;
                    }
                    (_, TypeKind::Map, _) => return Err(mismatch(column, ty)),
                    (Values::Struct(entry), _, Some((key, value))) if is_entry(items, entry) => {
                        bounds.budget.descend(1)?;
                        item.field(key.name(), &entry[0], key.ty(), bounds)?;
                        item.field(value.name(), &entry[1], value.ty(), bounds)?;
                    }
                    _ => item.value(items, item_type, None, bounds)?,
                }
                Step::List(offsets, Box::new(item), bounds.max_list_bytes)
            }
            (values, ..) => scalar(values, ty).ok_or_else(|| mismatch(column, ty))?,
        };
        self.list.push(step);
        Ok(())
    }

    /// Appends the steps for the key of a map.
    fn key(&mut self, column: View<'a>) -> Result<()> {
        let mut some = Self::default();
        match &column.values {
            Values::Text(values) => some.list.push(Step::Plain(bytes(values))),
            Values::Dictionary(keys, entries, _) => {
                let mut entry = Self::default();
                entry.key(entries)?;
                some.list.push(Step::Dictionary(keys, Box::new(entry)));
            }
            _ => {
                return Err(error!(
                    Mismatch,
                    "the keys of a map must be text, and not {}", column.type_name
                ));
            }
        }
        match column.validity {
            Some(validity) => {
                let list = vec![Step::Fail(error!(InvalidValue, "the key of a map is null"))];
                let null = Self { list, fields: Vec::new() };
                self.list.push(Step::Optional(validity, Box::new([null, some])));
            }
            None => self.list.append(&mut some.list),
        }
        Ok(())
    }

    fn field(
        &mut self,
        name: &'a str,
        column: View<'a>,
        ty: Type<'a>,
        bounds: Bounds,
    ) -> Result<()> {
        let start = self.list.len();
        self.value(column, ty, None, bounds).map_err(|error| error.in_field(name))?;
        self.fields.push((name, start..self.list.len()));
        Ok(())
    }

    /// Matches `members` to the fields by name, and then by alias. Equal names pair up in order.
    fn record(
        &mut self,
        members: &'a [ColumnView<'a>],
        ty: Type<'a>,
        bounds: Bounds,
    ) -> Result<()> {
        let mut unused: HashMap<&str, Vec<View<'a>>> = HashMap::with_capacity(members.len());
        members.iter().rev().for_each(|member| unused.entry(member.name).or_default().push(member));
        let mut take = |name: &str| unused.get_mut(name)?.pop();
        let by_name: Vec<_> = ty.fields().map(|field| take(field.name())).collect();
        for (field, member) in ty.fields().zip(by_name) {
            match (member.or_else(|| field.aliases().find_map(&mut take)), field.default_datum()) {
                (Some(member), _) => self.field(field.name(), member, field.ty(), bounds)?,
                (None, Some(default)) => self.list.push(Step::Constant(default)),
                (None, None) => {
                    let error = error!(Mismatch, "the field has no column, and no default");
                    return Err(error.in_field(field.name()));
                }
            }
        }
        match members.iter().find(|member| take(member.name).is_some()) {
            Some(extra) => {
                Err(error!(Mismatch, "{ty} has no field for the column {:?}", extra.name))
            }
            None => Ok(()),
        }
    }
}

/// Whether `items` are the entries of a map.
fn is_entry(items: View<'_>, members: &[ColumnView<'_>]) -> bool {
    items.validity.is_none() && members.len() == 2 && members[0].name != "value"
}

/// The steps for one member of a union column. One that does not fit is an error only for the rows
/// that use it.
fn member<'a>(column: View<'a>, ty: Type<'a>, branch: Option<usize>, bounds: Bounds) -> Steps<'a> {
    let mut steps = Steps::default();
    match steps.value(column, ty, branch, bounds) {
        Ok(()) => steps,
        Err(error) => Steps { list: vec![Step::Fail(error)], fields: Vec::new() },
    }
}

/// The branch that a member of a union column is named after: by its label, or as Spark does, by
/// `member` and its position among the branches other than null.
fn named_branch(name: &str, union: Type<'_>) -> Option<usize> {
    union.branches().position(|branch| branch.label() == name).or_else(|| {
        let position = name.strip_prefix("member")?.parse().ok()?;
        Some(value_branches(union).nth(position)?.0)
    })
}

fn value_branches(union: Type<'_>) -> impl Iterator<Item = (usize, Type<'_>)> {
    union.branches().enumerate().filter(|(_, branch)| branch.kind() != TypeKind::Null)
}

fn is_struct_form(members: &[ColumnView<'_>], ty: Type<'_>) -> bool {
    optional_content(ty).is_none()
        && !members.is_empty()
        && members.iter().all(|member| named_branch(member.name, ty).is_some())
}

fn presence(column: View<'_>) -> Presence<'_> {
    fn is_present(column: &ColumnView<'_>, row: usize) -> bool {
        column.validity.is_none_or(|validity| validity.get(row))
            && match &column.values {
                Values::Null => false,
                Values::Dictionary(keys, entries, _) => is_present(entries, keys[row] as usize),
                _ => true,
            }
    }
    Box::new(move |row| is_present(column, row))
}

/// The branch of `union` that suits `column` best, and among equals the first.
fn best_branch<'a>(column: View<'a>, union: Type<'a>, bounds: Bounds) -> Option<usize> {
    if value_branches(union).count() == 1 {
        return value_branches(union).next().map(|(index, _)| index);
    }
    let rank = |branch| match column.values {
        Values::Struct(_) | Values::List(..) => {
            Steps::default().single(column, branch, bounds).ok().map(|()| Fit::Same)
        }
        _ => fit(&column.values, branch),
    };
    let ranked = value_branches(union).filter_map(|(index, branch)| Some((rank(branch)?, index)));
    ranked.min().map(|(_, index)| index)
}

fn bytes<'a>(values: &'a Values<'a>) -> Plain<'a> {
    match values {
        Values::Binary(Offsets::Small(offsets), content) => Plain::Bytes(offsets, content),
        _ => Plain::AnyBytes(values),
    }
}

fn scalar<'a>(column: &'a Values<'a>, ty: Type<'a>) -> Option<Step<'a>> {
    let (fit, has_logical) = (fit(column, ty)?, ty.logical_type().is_some());
    let values = match column {
        Values::Time(ticks, ..) if fit == Fit::Same && !ty.has_legacy_calendar() => ticks,
        _ => column,
    };
    Some(Step::Plain(match (values, ty.kind()) {
        (Values::Boolean(bits), _) => Plain::Boolean(*bits),
        (Values::Int(numbers), TypeKind::Int | TypeKind::Long) => Plain::Int(numbers),
        (Values::Long(numbers), TypeKind::Long) => Plain::Long(numbers),
        (Values::Float(numbers), TypeKind::Float) => Plain::Float(numbers),
        (Values::Double(numbers), TypeKind::Double) => Plain::Double(numbers),
        (Values::Text(text), TypeKind::String | TypeKind::Bytes) if !has_logical => bytes(text),
        (Values::Binary(..) | Values::Slices(_), TypeKind::Bytes) => bytes(values),
        (&Values::Binary(Offsets::Fixed(size), content), TypeKind::Fixed(_))
            if fit == Fit::Same =>
        {
            Plain::Fixed(content, size)
        }
        (Values::Text(text), TypeKind::Enum) => {
            let symbols = ty.symbols().map(str::as_bytes).zip(0..);
            return Some(Step::Symbol(text, Box::new(SymbolIndexes::from_iter(symbols))));
        }
        _ => return Some(Step::Convert(Conversion::new(column, ty))),
    }))
}
