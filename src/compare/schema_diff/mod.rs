//! Lists what changed between two schemas, and what each change does to old data.
//!
//! Fields, symbols and branches are paired by the functions that resolution uses, and the effect on
//! a scalar comes from the op that resolution compiles for it.

mod fields;
mod renames;
mod types;
mod walk;

use std::fmt::{self, Display};

use crate::error::printable;
use crate::resolve::DataEffect;
use crate::schema::Schema;

/// Lists the changes from `old` to `new`, each with its effect on data that was written with `old`
/// and is read with `new`. A derived schema is compared as it prints.
///
/// A change can be [compatible](crate::compatibility) and still lose data, as this one does:
///
/// ```
/// use avro_serde::{DataEffect, Schema};
///
/// let old: Schema = r#"{"type": "record", "name": "User", "fields": [
///     {"name": "mail", "type": "string"}
/// ]}"#.parse()?;
/// let new: Schema = r#"{"type": "record", "name": "User", "fields": [
///     {"name": "email", "type": "string", "default": ""}
/// ]}"#.parse()?;
/// assert!(avro_serde::compatibility(&old, &new).is_compatible());
///
/// let diff = avro_serde::schema_diff(&old, &new);
/// assert_eq!(diff.effect(), DataEffect::Lost);
/// assert_eq!(
///     diff.changes()[0].fix.as_deref(),
///     Some(r#"if it was renamed, add "mail" to the aliases of the field "email""#),
/// );
/// # Ok::<(), avro_serde::Error>(())
/// ```
pub fn schema_diff(old: &Schema, new: &Schema) -> SchemaDiff {
    let (old, new) = (old.as_printed(), new.as_printed());
    SchemaDiff { changes: walk::Differ::run(old.root(), new.root()) }
}

/// The changes that [`schema_diff`] found. `Display` lists them, and it is `Serialize`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SchemaDiff {
    changes: Vec<SchemaChange>,
}

impl SchemaDiff {
    /// The changes, outer records first. A type used in several places is reported once.
    pub fn changes(&self) -> &[SchemaChange] {
        &self.changes
    }

    /// The worst effect of any change.
    pub fn effect(&self) -> DataEffect {
        self.changes.iter().map(|change| change.effect).max().unwrap_or(DataEffect::Kept)
    }
}

/// One change of a [`SchemaDiff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchemaChange {
    /// Where it is, such as `Order.lines[].price`. Where a union has several branches besides null,
    /// a named one follows in brackets: `Event.payload(Click).x`.
    pub path: String,
    /// What changed.
    pub kind: ChangeKind,
    /// What the old schema has there, if anything.
    pub old: Option<String>,
    /// What the new schema has there, if anything.
    pub new: Option<String>,
    /// What happens to old data.
    pub effect: DataEffect,
    /// Whether an unusual value is an error, although the effect is not
    /// [`Unreadable`](DataEffect::Unreadable): bytes that are not UTF-8, or a time out of range.
    pub can_fail: bool,
    /// The change and its effect, in words.
    pub message: String,
    /// How to keep the old data, if there is a way.
    pub fix: Option<String>,
}

/// What a [`SchemaChange`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// A field that no old field is read into.
    FieldAdded,
    /// An old field that is not read.
    FieldRemoved,
    /// A field with a new name, which an alias or a field id ties to the old one.
    FieldRenamed,
    /// The order of a record's fields.
    FieldsReordered,
    /// Another type, or another size of a `fixed`.
    TypeChanged,
    /// The name or the namespace of a record, an enum or a `fixed`.
    TypeRenamed,
    /// The logical type, or its unit, precision or scale.
    LogicalTypeChanged,
    /// The default of a field or an enum.
    DefaultChanged,
    /// The aliases of a field or a type.
    AliasesChanged,
    /// A new symbol of an enum.
    SymbolAdded,
    /// A symbol that the enum no longer has.
    SymbolRemoved,
    /// The order of an enum's symbols.
    SymbolsReordered,
    /// A branch of a union that no old value is read as.
    BranchAdded,
    /// An old branch that has no counterpart.
    BranchRemoved,
    /// The order of a union's branches.
    BranchesReordered,
    /// The `order` attribute of a field.
    SortOrderChanged,
    /// The documentation of a field or a type.
    DocChanged,
    /// A custom attribute of a field or a type.
    AttributeChanged,
}

impl ChangeKind {
    /// The variant's name in snake case, such as `field_added`.
    pub fn name(self) -> &'static str {
        match self {
            Self::FieldAdded => "field_added",
            Self::FieldRemoved => "field_removed",
            Self::FieldRenamed => "field_renamed",
            Self::FieldsReordered => "fields_reordered",
            Self::TypeChanged => "type_changed",
            Self::TypeRenamed => "type_renamed",
            Self::LogicalTypeChanged => "logical_type_changed",
            Self::DefaultChanged => "default_changed",
            Self::AliasesChanged => "aliases_changed",
            Self::SymbolAdded => "symbol_added",
            Self::SymbolRemoved => "symbol_removed",
            Self::SymbolsReordered => "symbols_reordered",
            Self::BranchAdded => "branch_added",
            Self::BranchRemoved => "branch_removed",
            Self::BranchesReordered => "branches_reordered",
            Self::SortOrderChanged => "sort_order_changed",
            Self::DocChanged => "doc_changed",
            Self::AttributeChanged => "attribute_changed",
        }
    }
}

impl Display for SchemaChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", printable(&self.path))?;
        }
        f.write_str(&printable(&self.message))
    }
}

impl Display for SchemaDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.changes.is_empty() {
            return writeln!(f, "no changes");
        }
        for change in &self.changes {
            writeln!(f, "{:<10}  {change}", change.effect)?;
            if let Some(fix) = &change.fix {
                writeln!(f, "{:<10}  fix: {}", "", printable(fix))?;
            }
        }
        Ok(())
    }
}
