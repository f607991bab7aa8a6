//! How a message names its writer's schema.

use std::fmt::{self, Display};

use crate::error::{Error, error};

/// The name of a writer's schema in a message, and its key in a [`SchemaStore`](super::SchemaStore).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemaId {
    /// The [Rabin fingerprint](crate::Schema::rabin_fingerprint) of single-object encoding.
    Fingerprint(u64),
    /// A Confluent schema id.
    Confluent(u32),
    /// A Confluent schema GUID, or a Glue schema version id.
    Guid([u8; 16]),
    /// An Apicurio global id.
    GlobalId(u64),
    /// An Apicurio content id.
    ContentId(u64),
}

impl SchemaId {
    #[cold]
    pub(super) fn unknown(self) -> Error {
        error!(UnknownSchema, "the store has no schema with {self}").attach(self)
    }
}

/// The kind of id, and then the id as its registry spells it.
impl Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fingerprint(fingerprint) => write!(f, "fingerprint {fingerprint:016x}"),
            Self::Confluent(id) => write!(f, "id {id}"),
            Self::Guid(bytes) => {
                let hex = format!("{:032x}", u128::from_be_bytes(*bytes));
                let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
                write!(f, "GUID {}", groups.join("-"))
            }
            Self::GlobalId(id) => write!(f, "global id {id}"),
            Self::ContentId(id) => write!(f, "content id {id}"),
        }
    }
}

impl Error {
    /// The id to fetch, for an error of kind [`UnknownSchema`](crate::ErrorKind::UnknownSchema).
    pub fn unknown_schema(&self) -> Option<SchemaId> {
        self.attachment().copied()
    }
}
