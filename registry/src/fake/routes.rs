//! The fake's answers to the routes of Confluent's API.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::store::{Entry, Store};
use super::{Flavor, Request};
use crate::model::{Reference, Version, null_as_default};
use crate::subject;

/// The most entries in a page of a list.
const MAX_PAGE: usize = 1000;

/// The JSON of a success, or the status and the JSON of a failure.
type Answer<T = Value> = Result<T, (u16, Value)>;

struct Call<'a> {
    store: &'a mut Store,
    request: &'a Request,
    query: HashMap<&'a str, String>,
    /// The context in the base URL, as a subject's prefix.
    context: Option<String>,
}

#[derive(Deserialize)]
struct Submission {
    schema: String,
    #[serde(default, deserialize_with = "null_as_default")]
    references: Vec<Reference>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

pub(super) fn answer(store: &mut Store, request: &Request) -> Answer {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (method, target) = request.line.split_once(' ').unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let query = pairs.map(|(name, value)| (name, decode(value))).collect();
    let path = path.strip_prefix(store.flavor.base_path()).unwrap_or_default();
    let segments: Vec<String> = path.split('/').skip(1).map(decode).collect();
    let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
    let (context, segments) = match &segments[..] {
        ["contexts", name, rest @ ..] if store.has_contexts() => (Some(format!(":{name}:")), rest),
        all => (None, all),
    };
    Call { store, request, query, context }.route(method, segments)
}

fn failure(code: u32, message: &str) -> (u16, Value) {
    let status = if code < 1000 { code } else { code / 100 };
    (status as u16, json!({"error_code": code, "message": message}))
}

impl Call<'_> {
    fn route(&mut self, method: &str, path: &[&str]) -> Answer {
        let (store, flavor) = (&*self.store, self.store.flavor);
        let live = || store.entries.iter().filter(|entry| !entry.is_deleted);
        let document = |entry: Option<&Entry>| {
            entry.map(|entry| self.document(entry)).ok_or(failure(40403, "Schema not found"))
        };
        match (method, path) {
            ("GET", ["schemas", "ids", id]) => {
                let id = id.parse::<i32>().map_err(|_| self.unknown_route())?;
                let subject = self.qualify(self.query.get("subject").map_or("", String::as_str));
                document(store.by_id(id.cast_unsigned(), &subject))
            }
            ("GET", ["schemas", "guids", guid]) if flavor == Flavor::Confluent => {
                document(store.entries.iter().find(|entry| entry.guid.to_string() == *guid))
            }
            ("GET", ["schemas"]) => {
                let listed = live().filter(|entry| self.is_in_asked_context(entry));
                Ok(self.page(listed.map(|entry| self.document(entry))))
            }
            ("GET", ["subjects"]) => {
                let listed =
                    live().filter(|it| self.context.is_none() || self.is_in_asked_context(it));
                Ok(self.page(listed.map(|entry| &entry.subject).collect::<BTreeSet<_>>()))
            }
            ("GET", ["contexts"]) if flavor != Flavor::Karapace => {
                let names = live().map(|entry| format!(".{}", store.context(&entry.subject)));
                Ok(self.page(names.chain([".".to_owned()]).collect::<BTreeSet<_>>()))
            }
            ("GET", ["subjects", subject, "versions"]) => {
                Ok(self.page(self.versions(subject)?.iter().map(|entry| entry.version)))
            }
            ("GET", ["subjects", subject, "versions", version]) => {
                document(Some(self.version(subject, version)?))
            }
            ("POST", ["subjects", subject]) => {
                let Submission { schema, references, .. } = self.submission()?;
                self.versions(subject)?;
                let mut found = document(store.find(&self.qualify(subject), &schema, &references))?;
                if let (Flavor::Karapace, Value::Object(members)) = (flavor, &mut found) {
                    members.remove("references");
                }
                Ok(found)
            }
            ("POST", ["subjects", subject, "versions"]) => self.register(&self.qualify(subject)),
            ("POST", ["compatibility", "subjects", subject, "versions", version @ ..]) => {
                let earlier = match (version, flavor) {
                    ([version], _) => Some(self.version(subject, version)?),
                    ([], Flavor::Confluent | Flavor::Apicurio) => self.version(subject, "-1").ok(),
                    _ => return Err(self.unknown_route()),
                };
                let messages = self.problems(&self.qualify(subject), earlier)?;
                Ok(json!({"is_compatible": messages.is_empty(), "messages": messages}))
            }
            _ => Err(self.unknown_route()),
        }
    }

    fn unknown_route(&self) -> (u16, Value) {
        match self.store.flavor {
            Flavor::Karapace => (404, json!("Not Found")),
            _ => failure(404, "HTTP 404 Not Found"),
        }
    }

    fn qualify(&self, subject: &str) -> String {
        subject::qualify(subject, self.context.as_deref())
    }

    /// Whether `entry` is in the context of the `subjectPrefix`, or else in that of the base URL.
    fn is_in_asked_context(&self, entry: &Entry) -> bool {
        let prefix = self.qualify(self.query.get("subjectPrefix").map_or("", String::as_str));
        self.store.context(&entry.subject) == self.store.context(&prefix)
    }

    fn includes_deleted(&self) -> bool {
        self.query.get("deleted").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn versions(&self, subject: &str) -> Answer<Vec<&Entry>> {
        let versions = self.store.versions(&self.qualify(subject), self.includes_deleted());
        if versions.is_empty() { Err(failure(40401, "Subject not found")) } else { Ok(versions) }
    }

    fn version(&self, subject: &str, version: &str) -> Answer<&Entry> {
        let version = match version {
            "latest" | "-1" => Version::Latest,
            _ => Version::Number(version.parse().map_err(|_| failure(42202, "Invalid version"))?),
        };
        self.versions(subject)?;
        let entry = self.store.version(&self.qualify(subject), version, self.includes_deleted());
        entry.ok_or(failure(40402, "Version not found"))
    }

    fn page(&self, all: impl IntoIterator<Item = impl Serialize>) -> Value {
        let number = |name| self.query.get(name).and_then(|value| value.parse().ok());
        let (offset, limit) = match self.store.flavor {
            Flavor::Karapace | Flavor::Redpanda => (0, usize::MAX),
            _ => (number("offset").unwrap_or(0), number("limit").unwrap_or(MAX_PAGE).min(MAX_PAGE)),
        };
        all.into_iter().skip(offset).take(limit).map(|item| json!(item)).collect()
    }

    fn document(&self, entry: &Entry) -> Value {
        let Entry { subject, version, id, guid, content, .. } = entry;
        let mut document =
            json!({"subject": subject, "version": version, "id": id, "schema": content.schema});
        if !content.references.is_empty() {
            document["references"] = json!(content.references);
        }
        if let Some(rules) = &content.rules {
            document["ruleSet"] = rules.clone();
        }
        let accepts_guid = self.request.header("confluent-accept-unknown-properties").is_some();
        if self.store.flavor == Flavor::Confluent && accepts_guid {
            document["guid"] = json!(guid.to_string());
        }
        document
    }

    fn submission(&self) -> Answer<Submission> {
        let submission: Submission = serde_json::from_str(&self.request.body)
            .map_err(|cause| failure(422, &cause.to_string()))?;
        let has_unknown_key = submission.others.keys().any(|key| key != "schemaType");
        if self.store.flavor == Flavor::Redpanda && has_unknown_key {
            return Err(failure(422, "parse error"));
        }
        Ok(submission)
    }

    /// Why the submitted schema cannot read the data of `earlier`.
    fn problems(&self, subject: &str, earlier: Option<&Entry>) -> Answer<Vec<String>> {
        let Submission { schema, references, .. } = self.submission()?;
        let parse = |text, references| {
            self.store.parse(subject, text, references).map_err(|why| failure(42201, &why))
        };
        let reader = parse(&schema, &references)?;
        let Some(Entry { content, .. }) = earlier else { return Ok(Vec::new()) };
        let report =
            avro_serde::compatibility(&parse(&content.schema, &content.references)?, &reader);
        Ok(report.problems().iter().map(|it| format!("{}: {}", it.path, it.message)).collect())
    }

    fn register(&mut self, subject: &str) -> Answer {
        let Submission { schema, references, .. } = self.submission()?;
        let flavor = self.store.flavor;
        let is_checked =
            flavor != Flavor::Apicurio && self.store.find(subject, &schema, &references).is_none();
        let latest = self.store.version(subject, Version::Latest, false).filter(|_| is_checked);
        if let Some(problem) = self.problems(subject, latest)?.first() {
            let code = if flavor == Flavor::Karapace { 409 } else { 40901 };
            return Err(failure(code, &format!("Incompatible with an earlier schema: {problem}")));
        }
        self.store.add(subject, &schema, &references);
        let entry = self.store.find(subject, &schema, &references).expect("it was just added");
        Ok(if flavor == Flavor::Confluent { self.document(entry) } else { json!({"id": entry.id}) })
    }
}
