//! Collects the texts that a schema refers to, and parses it with them.

use std::collections::HashSet;
use std::sync::Arc;

use avro_serde::Schema;
use avro_serde::schema::Parser;

use crate::api::{Api, Document};
use crate::error::{Error, Result, error};
use crate::limits::Limits;
use crate::model::{Reference, Version};
use crate::subject;

/// The documents that a schema needs, each after those that it needs itself.
pub(crate) struct Dependencies<'a> {
    api: &'a Arc<Api>,
    documents: Vec<Arc<Document>>,
    /// The names that have been met. As in Java, the first version of each name counts.
    names: HashSet<String>,
    /// The chain of references that is being followed.
    path: Vec<(String, Version)>,
    bytes: usize,
}

impl<'a> Dependencies<'a> {
    /// Fetches `references`, which a schema of the subject `parent` has, and theirs.
    pub(crate) async fn fetch(
        api: &'a Arc<Api>,
        references: &[Reference],
        parent: Option<&str>,
    ) -> Result<Self> {
        let mut all =
            Self { api, documents: Vec::new(), names: HashSet::new(), path: Vec::new(), bytes: 0 };
        all.add(references, parent).await.map(|()| all)
    }

    async fn add(&mut self, references: &[Reference], parent: Option<&str>) -> Result<()> {
        for reference @ Reference { name, subject, version } in references {
            let link = (subject::qualify(subject, parent), *version);
            if self.path.contains(&link) {
                return Err(error!(
                    InvalidSchema,
                    "the references form a cycle through version {version} of `{subject:.200}`"
                ));
            }
            if !self.names.insert(name.clone()) {
                continue;
            }
            self.check_limits()?;
            let found = self.api.referenced(reference, parent).await;
            let (subject, document) = found
                .map_err(|error| error.context(format_args!("the reference to `{name:.200}`")))?;
            self.bytes += document.schema.len();
            self.path.push(link);
            Box::pin(self.add(&document.references, Some(&subject))).await?;
            self.path.pop();
            self.documents.push(document);
        }
        Ok(())
    }

    /// Fails unless one more reference may be followed.
    fn check_limits(&self) -> Result<()> {
        let Limits { max_reference_depth: depth, max_references: count, .. } = self.api.limits;
        if self.path.len() >= depth {
            let what = format_args!("references nest more than {depth} deep");
            return Err(Error::limit(what, "max_reference_depth"));
        }
        if self.names.len() > count {
            let what = format_args!("the schema has more than {count} references");
            return Err(Error::limit(what, "max_references"));
        }
        self.check_size(0)
    }

    fn check_size(&self, more: usize) -> Result<()> {
        let max = self.api.limits.avro.max_schema_bytes;
        if self.bytes + more > max {
            let what = format_args!("the schema and its references are over {max} bytes long");
            return Err(Error::limit(what, "max_schema_bytes"));
        }
        Ok(())
    }

    /// The schema in `text`, with the types that it refers to defined.
    pub(crate) fn parse(&self, text: &str) -> Result<Schema> {
        Ok(self.parse_with(Some(text))?.swap_remove(0))
    }

    /// The JSON of `schema` with the types of these dependencies left as names.
    ///
    /// Fails if one of them differs from the type of that name in `schema`, because the registry
    /// would then describe other data than a writer of `schema` produces.
    pub(crate) fn print(&self, schema: &Schema) -> Result<String> {
        if self.documents.is_empty() {
            return Ok(schema.to_string());
        }
        let text = schema.to_string_with_references(&self.parse_with(None)?);
        if !self.parse(&text)?.same_data_as(schema) {
            return Err(error!(
                Incompatible,
                "a referenced type differs from the type of that name in the schema: register the new definition, and refer to that version"
            ));
        }
        Ok(text)
    }

    /// Parses `first`, and then each dependency.
    fn parse_with(&self, first: Option<&str>) -> Result<Vec<Schema>> {
        self.check_size(first.map_or(0, str::len))?;
        self.documents.iter().try_for_each(|document| document.require_avro())?;
        let texts = first.into_iter().chain(self.documents.iter().map(|it| it.schema.as_str()));
        let parser = Parser::default().lenient().with_limits(self.api.limits.avro);
        parser.parse_list(texts).map_err(|cause| {
            error!(InvalidSchema, "the registry's schema is not valid: {:.2000}", cause.to_string())
        })
    }
}
