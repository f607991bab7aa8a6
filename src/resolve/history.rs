//! Checks a schema against its earlier versions, in the modes of a schema registry.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::compatibility::{Compatibility, Version};
use crate::error::{Error, Result, clipped, error};
use crate::schema::Schema;

/// Which earlier versions a new schema is checked against, and in which direction. These are the
/// compatibility types of Confluent's Schema Registry.
///
/// A mode parses from its [name](Self::name) in any case, with `-` or `_`.
///
/// ```
/// use avro_serde::CompatibilityMode;
///
/// assert_eq!("FULL_TRANSITIVE".parse::<CompatibilityMode>()?, CompatibilityMode::FullTransitive);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CompatibilityMode {
    /// The new schema reads the data of the latest version. This is a registry's default.
    #[default]
    Backward,
    /// The new schema reads the data of every version.
    BackwardTransitive,
    /// The latest version reads the data of the new schema.
    Forward,
    /// Every version reads the data of the new schema.
    ForwardTransitive,
    /// Both directions, with the latest version.
    Full,
    /// Both directions, with every version.
    FullTransitive,
    /// Nothing is checked.
    None,
}

impl CompatibilityMode {
    /// Every mode.
    pub const ALL: &[Self] = &[
        Self::Backward,
        Self::BackwardTransitive,
        Self::Forward,
        Self::ForwardTransitive,
        Self::Full,
        Self::FullTransitive,
        Self::None,
    ];

    /// The mode's name, such as `backward-transitive`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Backward => "backward",
            Self::BackwardTransitive => "backward-transitive",
            Self::Forward => "forward",
            Self::ForwardTransitive => "forward-transitive",
            Self::Full => "full",
            Self::FullTransitive => "full-transitive",
            Self::None => "none",
        }
    }
}

impl Display for CompatibilityMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for CompatibilityMode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, mut modes) = (text.replace('_', "-"), Self::ALL.iter().copied());
        modes.find(|mode| mode.name().eq_ignore_ascii_case(&name)).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|mode| mode.name()).collect();
            error!(InvalidValue, "{:?} is not a mode: use {}", clipped(text), names.join(", "))
        })
    }
}

impl Compatibility {
    /// Checks `schema` as a registry in this `mode` checks a new version. `history` has the earlier
    /// versions, oldest first, and each finding's [`Version`] is an index into it.
    ///
    /// ```
    /// use avro_serde::{Compatibility, CompatibilityMode, Schema, Version};
    ///
    /// let history = Schema::parse_list([r#""string""#, r#""int""#])?;
    /// let new: Schema = r#""long""#.parse()?;
    /// assert!(Compatibility::in_mode(CompatibilityMode::Backward, &new, &history).is_compatible());
    ///
    /// let report = Compatibility::in_mode(CompatibilityMode::BackwardTransitive, &new, &history);
    /// assert_eq!(report.problems()[0].version, Some(Version::Writer(0)));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn in_mode<'a>(
        mode: CompatibilityMode,
        schema: &Schema,
        history: impl IntoIterator<Item = &'a Schema>,
    ) -> Self {
        use CompatibilityMode::*;
        let history: Vec<_> = history.into_iter().collect();
        let first = match mode {
            Backward | Forward | Full => history.len().saturating_sub(1),
            _ => 0,
        };
        let checked = history[first..].iter().copied();
        let mut report = match mode {
            Backward | BackwardTransitive => Self::backward(schema, checked),
            Forward | ForwardTransitive => Self::forward(schema, checked),
            Full | FullTransitive => Self::full(schema, checked),
            None => Self::default(),
        };
        for finding in report.problems.iter_mut().chain(&mut report.warnings) {
            if let Some(Version::Writer(index) | Version::Reader(index)) = &mut finding.version {
                *index += first;
            }
        }
        report
    }
}
