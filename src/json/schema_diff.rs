//! `Serialize` for a diff of two schemas.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::compare::{SchemaChange, SchemaDiff};

/// An object with the members `effect`, which is the worst of any change, and `changes`.
///
/// ```
/// let schema = r#""int""#.parse()?;
/// let diff = avro_serde::schema_diff(&schema, &schema);
/// assert_eq!(serde_json::to_string(&diff)?, r#"{"effect":"kept","changes":[]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for SchemaDiff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("SchemaDiff", 2)?;
        out.serialize_field("effect", self.effect().name())?;
        out.serialize_field("changes", self.changes())?;
        out.end()
    }
}

/// An object with a member for each field. `kind` and `effect` are their names.
impl Serialize for SchemaChange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("SchemaChange", 8)?;
        out.serialize_field("path", &self.path)?;
        out.serialize_field("kind", self.kind.name())?;
        out.serialize_field("old", &self.old)?;
        out.serialize_field("new", &self.new)?;
        out.serialize_field("effect", self.effect.name())?;
        out.serialize_field("can_fail", &self.can_fail)?;
        out.serialize_field("message", &self.message)?;
        out.serialize_field("fix", &self.fix)?;
        out.end()
    }
}
