//! The routes of Confluent's API, and the habits of the servers that imitate it.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use avro_serde::message::{Part, SchemaId};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::cache::Cache;
use crate::error::{Error, ErrorKind, Result, error};
use crate::http::{Http, Request};
use crate::limits::Limits;
use crate::model::{Reference, SubjectVersion, Verdict, Version, null_as_default};
use crate::rules::RuleSet;
use crate::subject;

const PAGE_SIZE: usize = 1000;
/// Bounds the requests for one list, however short its pages are.
const MAX_PAGES: usize = 10_000;

/// Its futures must run on the client's own runtime.
pub(crate) struct Api {
    pub(crate) http: Http,
    pub(crate) limits: Limits,
    pub(crate) normalizes: bool,
    /// The versions that other schemas refer to. They expire, because a subject that is deleted for
    /// good starts again at version 1.
    pub(crate) referenced: Cache<(String, Version), Arc<Document>>,
}

/// A schema as the server sends it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Document {
    pub(crate) schema: String,
    schema_type: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) references: Vec<Reference>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) rule_set: RuleSet,
    pub(crate) guid: Option<String>,
    pub(crate) subject: Option<String>,
    pub(crate) version: Option<i64>,
    pub(crate) id: Option<i64>,
}

/// The body of a request that sends a schema. Redpanda refuses unknown keys, and even null ones.
#[derive(Serialize)]
pub(crate) struct Submission {
    pub(crate) schema: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) references: Vec<Reference>,
}

impl Document {
    pub(crate) fn require_avro(&self) -> Result<()> {
        match self.schema_type.as_deref() {
            None | Some("AVRO") => Ok(()),
            Some(other) => Err(error!(InvalidSchema, "the schema is {other:.40}, not Avro")),
        }
    }
}

impl Api {
    async fn send<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.http.send(&request).await.map(|(answer, _)| answer)
    }

    fn post(&self, segments: &[&str], submission: &Submission) -> Result<Request> {
        let body = serde_json::to_string(submission).expect("it holds only strings and numbers");
        Ok(Request::new(segments)?.query("normalize", self.normalizes.then_some(true)).post(&body))
    }

    pub(crate) async fn by_id(&self, id: SchemaId, subject: Option<&str>) -> Result<Document> {
        let (request, may_lack_route) = match id {
            // The servers' ids are signed, so a larger number matches no route.
            SchemaId::Confluent(id) => (
                Request::new(&["schemas", "ids", &id.to_string()])?.query("subject", subject),
                i32::try_from(id).is_err(),
            ),
            SchemaId::Guid(guid) => {
                (Request::new(&["schemas", "guids", &Uuid::from_bytes(guid).to_string()])?, true)
            }
            _ => return Err(error!(Configuration, "Confluent's API has no schema with {id}")),
        };
        match self.send(request).await {
            // Any payload that starts with the byte 1 looks like a GUID. If the server is a registry
            // that has no GUIDs, the message is bad, and a consumer must not retry it forever.
            Err(error)
                if may_lack_route
                    && (error.is_unknown_route() || error.kind() == ErrorKind::Rejected) =>
            {
                let subjects = Request::new(&["subjects"])?.query("limit", Some(1));
                self.send::<Vec<IgnoredAny>>(subjects).await?;
                Err(error!(
                    NotFound,
                    "the registry has no schema with {id}, nor any id of that kind"
                ))
            }
            outcome => outcome,
        }
    }

    pub(crate) async fn by_version(
        &self,
        subject: &str,
        version: Version,
        includes_deleted: bool,
    ) -> Result<Document> {
        let request = Request::new(&["subjects", subject, "versions", &version.to_string()])?;
        self.send(request.query("deleted", includes_deleted.then_some(true))).await
    }

    /// What `reference` names in a schema of the subject `parent`, and the subject that it is under.
    pub(crate) async fn referenced(
        self: &Arc<Self>,
        reference: &Reference,
        parent: Option<&str>,
    ) -> Result<(String, Arc<Document>)> {
        let Reference { subject: plain, version, .. } = reference;
        let qualified = subject::qualify(plain, parent);
        match self.cached_version(&qualified, *version).await {
            // To a server without contexts, such as Karapace, `:.a:b` is an ordinary name.
            Err(error) if error.kind() == ErrorKind::NotFound && qualified != *plain => {
                match self.send::<IgnoredAny>(Request::new(&["contexts"])?).await {
                    Err(other) if other.is_unknown_route() => {
                        Ok((plain.clone(), self.cached_version(plain, *version).await?))
                    }
                    outcome => outcome.and(Err(error)),
                }
            }
            outcome => outcome.map(|document| (qualified, document)),
        }
    }

    /// A version that a schema refers to, which may have been soft-deleted since.
    async fn cached_version(
        self: &Arc<Self>,
        subject: &str,
        version: Version,
    ) -> Result<Arc<Document>> {
        let (api, subject) = (self.clone(), subject.to_owned());
        let key = (subject.clone(), version);
        let fetch = async move {
            api.by_version(&subject, version, version != Version::Latest).await.map(Arc::new)
        };
        self.referenced.get(key, fetch).await
    }

    pub(crate) async fn register(&self, subject: &str, submission: &Submission) -> Result<u32> {
        #[derive(Deserialize)]
        struct Registered {
            id: u32,
        }
        let request = self.post(&["subjects", subject, "versions"], submission)?;
        self.send(request).await.map(|Registered { id }| id)
    }

    pub(crate) async fn look_up(&self, subject: &str, submission: &Submission) -> Result<Document> {
        let mut found: Document = self.send(self.post(&["subjects", subject], submission)?).await?;
        // Karapace leaves the references out of this answer.
        if found.references.is_empty() {
            found.references.clone_from(&submission.references);
        }
        Ok(found)
    }

    pub(crate) async fn dry_run(&self, subject: &str, submission: &Submission) -> Result<Verdict> {
        let path = ["compatibility", "subjects", subject, "versions", "latest"];
        let request =
            |path| Ok::<_, Error>(self.post(path, submission)?.query("verbose", Some(true)));
        let outcome = match self.send(request(&path[..4])?).await {
            // Karapace and Redpanda need a version.
            Err(error) if error.is_unknown_route() => self.send(request(&path)?).await,
            outcome => outcome,
        };
        match outcome {
            Err(error) if matches!(error.code(), Some(40401 | 40402)) => {
                let messages = vec!["the subject has no versions yet".to_owned()];
                Ok(Verdict { is_compatible: true, messages })
            }
            outcome => outcome,
        }
    }

    pub(crate) async fn associated_subject(&self, topic: &str, part: Part) -> Result<String> {
        #[derive(Deserialize)]
        struct Association {
            subject: String,
        }
        let request = Request::new(&["associations", "resources", "-", topic])?
            .query("resourceType", Some("topic"))
            .query("associationType", Some(subject::part_name(part)));
        let mut found: Vec<Association> = match self.send(request).await {
            Err(error) if error.status() == Some(404) => Vec::new(),
            outcome => outcome?,
        };
        if found.len() > 1 {
            return Err(error!(Configuration, "several subjects are associated with `{topic}`"));
        }
        Ok(found.pop().map_or_else(|| subject::of_topic(topic, part), |only| only.subject))
    }

    /// Confluent lists the subjects of all contexts, but the schemas of only one at a time. Its
    /// wildcard for contexts would be an ordinary prefix to other servers.
    pub(crate) async fn schemas(&self) -> Result<Vec<SubjectVersion>> {
        let subjects: Vec<String> = self.list(&["subjects"]).await?;
        let contexts = subjects.iter().filter_map(|subject| subject::context(subject));
        let prefixes = contexts.map(|name| format!(":.{name}:")).collect();
        self.list_with_prefixes(&["schemas"], prefixes).await
    }

    pub(crate) async fn list<T>(&self, segments: &[&str]) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Clone + Eq + Hash,
    {
        self.list_with_prefixes(segments, BTreeSet::new()).await
    }

    /// All pages of a list, and then those for each `subjectPrefix`. Some servers cut a page short of
    /// its `limit` and others ignore paging, so a list ends only at a page with nothing new.
    async fn list_with_prefixes<T>(
        &self,
        segments: &[&str],
        mut prefixes: BTreeSet<String>,
    ) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Clone + Eq + Hash,
    {
        let (mut all, mut seen, mut offset, mut bytes) = (Vec::new(), HashSet::new(), 0, 0);
        let mut prefix = None;
        for _ in 0..MAX_PAGES {
            let request = Request::new(segments)?.query("subjectPrefix", prefix.as_ref());
            let request = request.query("offset", Some(offset));
            let (page, size): (Vec<T>, _) =
                self.http.send(&request.query("limit", Some(PAGE_SIZE))).await?;
            (offset, bytes) = (offset + page.len(), bytes + size);
            let known = all.len();
            all.extend(page.into_iter().filter(|item| seen.insert(item.clone())));
            if all.len() == known {
                (prefix, offset) = (prefixes.pop_first(), 0);
                if prefix.is_none() {
                    return Ok(all);
                }
            }
            if bytes > self.limits.max_response_bytes {
                let what = format_args!("the list is at least {bytes} bytes long");
                return Err(Error::limit(what, "max_response_bytes"));
            }
        }
        Err(error!(Limit, "the list has more than {MAX_PAGES} pages"))
    }
}
