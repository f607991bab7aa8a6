//! Matches the fields, symbols and union branches of a reader with those of a writer.

use super::name::{self, NameTable};
use super::shape::{Shape, Style};
use super::{Field, Type, TypeKind};

/// Where a reader's field comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Missing,
    Field(usize),
    /// The writer has several fields of this name.
    Ambiguous,
}

impl Source {
    pub(crate) fn index(self) -> Option<usize> {
        match self {
            Self::Field(index) => Some(index),
            _ => None,
        }
    }
}

/// Iceberg accepts an id as a number or as a string.
fn field_id(field: Field<'_>) -> Option<&str> {
    field.attribute("field-id").map(|json| json.trim_matches('"'))
}

/// The source of each field of `reader`: by Iceberg's `field-id`, by name, or by alias.
pub(crate) fn match_fields(writer: Type<'_>, reader: Type<'_>) -> Vec<Source> {
    let ids_agree = |w, r| field_id(w).zip(field_id(r)).is_none_or(|(w, r)| w == r);
    // Identical field lists match by position, since some real files repeat a field name.
    if writer.fields().len() == reader.fields().len()
        && writer
            .fields()
            .zip(reader.fields())
            .all(|(w, r)| w.name() == r.name() && ids_agree(w, r))
    {
        return (0..reader.fields().len()).map(Source::Field).collect();
    }
    let numbered = || writer.fields().zip(0..);
    let by_id: NameTable<_, usize> =
        numbered().filter_map(|(w, i)| Some((field_id(w)?, i))).collect();
    let by_name: NameTable<_, usize> = numbered().map(|(w, index)| (w.name(), index)).collect();
    let find = |name: &str, wanted| {
        let mut found =
            by_name.all(name).filter(|&index| ids_agree(writer.field_at(index), wanted));
        match (found.next(), found.next()) {
            (Some(index), None) => Source::Field(index),
            (Some(_), Some(_)) => Source::Ambiguous,
            (None, _) => Source::Missing,
        }
    };

    let mut sources = vec![Source::Missing; reader.fields().len()];
    // For each writer field: the reader field that has it, and whether an alias may take it away.
    let mut holders = vec![None; writer.fields().len()];
    for (index, field) in reader.fields().enumerate() {
        if let Some(found) = field_id(field).and_then(|id| by_id.get(id))
            && holders[found].is_none()
        {
            (sources[index], holders[found]) = (Source::Field(found), Some((index, false)));
        }
    }
    let mut unmatched = Vec::new();
    for (index, field) in reader
        .fields()
        .enumerate()
        .filter(|(_, field)| field_id(*field).and_then(|id| by_id.get(id)).is_none())
    {
        match find(field.name(), field) {
            Source::Field(found) if holders[found].is_none() => {
                (sources[index], holders[found]) = (Source::Field(found), Some((index, true)));
            }
            Source::Ambiguous => sources[index] = Source::Ambiguous,
            _ => unmatched.push(index),
        }
    }
    // An alias says that the writer's field was renamed, so it beats a newer field of the old name.
    unmatched.reverse();
    while let Some(index) = unmatched.pop() {
        let field = reader.field_at(index);
        let from_rust =
            reader.node().shape.record().map_or(&[][..], |shape| shape.fields[index].aliases);
        for alias in field.aliases().chain(from_rust.iter().copied()) {
            match find(alias, field) {
                Source::Field(found)
                    if holders[found].is_none_or(|(_, is_replaceable)| is_replaceable) =>
                {
                    if let Some((displaced, _)) = holders[found].replace((index, false)) {
                        sources[displaced] = Source::Missing;
                        unmatched.push(displaced);
                    }
                    sources[index] = Source::Field(found);
                    break;
                }
                Source::Ambiguous => sources[index] = Source::Ambiguous,
                _ => {}
            }
        }
    }
    sources
}

/// For each symbol of `writer`, the index of the same symbol, or of its alias, in `reader`.
pub(crate) fn match_symbols(writer: Type<'_>, reader: Type<'_>) -> Vec<Option<usize>> {
    if writer.symbols().eq(reader.symbols()) {
        return (0..reader.symbols().len()).map(Some).collect();
    }
    let aliases = (0..reader.symbols().len()).flat_map(|index| {
        let variant = reader.node().shape.variant(index);
        variant.into_iter().flat_map(|variant| variant.aliases).map(move |alias| (*alias, index))
    });
    let table: NameTable<_, _> = reader.symbols().zip(0..).chain(aliases).collect();
    writer.symbols().map(|symbol| table.get(symbol)).collect()
}

/// Whether `reader` has the name of `writer`, namespaces aside, or has it as an alias.
pub(crate) fn names_match(writer: Type<'_>, reader: Type<'_>) -> bool {
    writer.name() == reader.name()
        || reader.aliases().any(|alias| Some(name::split(alias).1) == writer.name())
}

/// Whether two named types of different names have enough in common to be the same thing.
pub(crate) fn overlap(writer: Type<'_>, reader: Type<'_>) -> bool {
    match reader.kind() {
        TypeKind::Record => {
            reader.fields().len() == 0
                || match_fields(writer, reader).iter().any(|source| *source != Source::Missing)
        }
        TypeKind::Enum => match_symbols(writer, reader).iter().any(Option::is_some),
        _ => true,
    }
}

/// Whether the specification lets `writer` be read as the different type `reader`.
pub(crate) fn promotes(writer: TypeKind, reader: TypeKind) -> bool {
    use TypeKind::{Bytes, Double, Float, Int, Long, String};
    matches!(
        (writer, reader),
        (Int, Long | Float | Double)
            | (Long, Float | Double)
            | (Float, Double)
            | (String, Bytes)
            | (Bytes, String)
    )
}

/// Whether a union has a second branch besides a null.
pub(crate) fn has_several_non_null(ty: Type<'_>) -> bool {
    let count = ty.branches().len();
    count > 2 || (count == 2 && !ty.branches().any(Type::is_null))
}

/// For each alternative of `writer`, the alternative of `reader` that stands for it.
pub(crate) fn match_branches(writer: Type<'_>, reader: Type<'_>) -> Vec<Option<usize>> {
    let identity = |ty: Type<'_>| (ty.kind(), ty.logical_type());
    let same = |(w, r): (Type<'_>, Type<'_>)| identity(w) == identity(r) && w.label() == r.label();
    // Identical unions match by position, since some real files repeat a branch type.
    if writer.alternatives().count() == reader.alternatives().count()
        && writer.alternatives().zip(reader.alternatives()).all(same)
    {
        return (0..reader.alternatives().count()).map(Some).collect();
    }
    let candidates = Candidates::of(reader);
    let needs_choice = has_several_non_null(writer) || has_several_non_null(reader);
    let only = reader.alternatives().position(|branch| !branch.is_null()).filter(|_| !needs_choice);
    let choose =
        |branch: Type<'_>| candidates.choose(branch).or(only.filter(|_| !branch.is_null()));
    writer.alternatives().map(choose).collect()
}

/// The alternatives of a reader, indexed so that wide unions match in near-linear time.
struct Candidates<'a> {
    branches: Vec<Type<'a>>,
    /// The branches that match by type: unnamed ones, and those with a logical type.
    by_type: Vec<usize>,
    /// In order of preference: full names, aliases, short names, short aliases, Rust variants.
    names: [NameTable<&'a str, usize>; 5],
    /// The unit variant `Null` of a Rust enum, which stands for null where no branch is null.
    null_variant: Option<usize>,
}

impl<'a> Candidates<'a> {
    fn of(reader: Type<'a>) -> Self {
        let branches: Vec<_> = reader.alternatives().collect();
        let numbered = || branches.iter().copied().zip(0..);
        let aliases = || numbered().flat_map(|(ty, index)| ty.aliases().map(move |a| (a, index)));
        let variants = (0..reader.branches().len())
            .filter_map(|index| Some((reader.node().shape.variant(index)?.name, index)));
        let names = [
            numbered().filter_map(|(ty, index)| Some((ty.full_name()?, index))).collect(),
            aliases().collect(),
            numbered().filter_map(|(ty, index)| Some((ty.name()?, index))).collect(),
            aliases().map(|(alias, index)| (name::split(alias).1, index)).collect(),
            variants.collect(),
        ];
        let by_type =
            numbered().filter(|(ty, _)| ty.name().is_none() || ty.logical_type().is_some());
        let is_null_variant = |&index: &usize| {
            reader.node().shape.variant(index).is_some_and(|variant| {
                variant.style == Style::Unit && name::is_variant_for(variant.name, "null")
            })
        };
        let has_null = branches.iter().any(|branch| branch.is_null());
        let null_variant = (0..reader.branches().len()).find(is_null_variant).filter(|_| !has_null);
        Self { null_variant, by_type: by_type.map(|(_, index)| index).collect(), names, branches }
    }

    fn choose(&self, writer: Type<'_>) -> Option<usize> {
        let related =
            |reader: Type<'_>| Some(writer.logical_type()?.is_related_to(reader.logical_type()?));
        let same_kind = |reader: Type<'_>| {
            writer.kind() == reader.kind()
                || (writer.pair().is_some() && matches!(reader.node().shape, Shape::Map { .. }))
        };
        if let Some(full_name) = writer.full_name() {
            for (tier, names) in self.names.iter().enumerate() {
                let name = if tier < 2 { full_name } else { name::split(full_name).1 };
                let mut found = names.all(name).filter(|&index| same_kind(self.branches[index]));
                match (found.next(), found.next()) {
                    (Some(first), Some(second)) if tier >= 2 && first != second => return None,
                    (Some(first), _) => return Some(first),
                    (None, _) => {}
                }
            }
        }
        if writer.is_null() && self.null_variant.is_some() {
            return self.null_variant;
        }
        let same_unnamed = |reader: Type<'_>| writer.name().is_none() && same_kind(reader);
        let agrees =
            |reader: Type<'_>| related(reader).unwrap_or(!reader.node().shape.needs_annotation());
        let first = |fits: &dyn Fn(Type<'_>) -> bool| {
            self.by_type.iter().copied().find(|&index| fits(self.branches[index]))
        };
        first(&|reader| same_unnamed(reader) && related(reader) == Some(true))
            .or_else(|| first(&|reader| related(reader) == Some(true)))
            .or_else(|| first(&|reader| same_unnamed(reader) && agrees(reader)))
            .or_else(|| first(&|reader| promotes(writer.kind(), reader.kind()) && agrees(reader)))
            // This one cannot be read, but it gives the clearest message.
            .or_else(|| first(&same_unnamed))
    }
}
