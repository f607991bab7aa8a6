//! `Serialize` for the compatibility report. It is here because `resolve` has no serde in it.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::resolve::{Compatibility, Problem, Version};

/// An object with the members `compatible`, `problems` and `warnings`.
///
/// ```
/// let report = avro_serde::compatibility(&r#""int""#.parse()?, &r#""long""#.parse()?);
/// assert_eq!(serde_json::to_string(&report)?, r#"{"compatible":true,"problems":[],"warnings":[]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for Compatibility {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Compatibility", 3)?;
        out.serialize_field("compatible", &self.is_compatible())?;
        out.serialize_field("problems", self.problems())?;
        out.serialize_field("warnings", self.warnings())?;
        out.end()
    }
}

/// An object with the members `path`, `writer`, `reader`, `message`, `fix`, `readable` and
/// `version`, which is null unless a history was checked.
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Problem", 7)?;
        out.serialize_field("path", &self.path)?;
        out.serialize_field("writer", &self.writer)?;
        out.serialize_field("reader", &self.reader)?;
        out.serialize_field("message", &self.message)?;
        out.serialize_field("fix", &self.fix)?;
        out.serialize_field("readable", &self.is_readable)?;
        out.serialize_field("version", &self.version)?;
        out.end()
    }
}

/// An object with the members `index` and `side`, which is `"writer"` or `"reader"`.
impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (index, side) = match self {
            Self::Writer(index) => (index, "writer"),
            Self::Reader(index) => (index, "reader"),
        };
        let mut out = serializer.serialize_struct("Version", 2)?;
        out.serialize_field("index", index)?;
        out.serialize_field("side", side)?;
        out.end()
    }
}
