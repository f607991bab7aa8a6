//! The client: its calls, and the caches in front of them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use avro_serde::Schema;
use avro_serde::message::{Framing, Part, SchemaId, Writer};
use uuid::Uuid;

use crate::api::{Api, Document, Submission};
use crate::background::{self, Background};
use crate::builder::{Builder, Options};
use crate::cache::Cache;
use crate::error::{Result, error};
use crate::http::Http;
use crate::limits::Limits;
use crate::model::{IdLocation, Reference, RegisteredSchema, SubjectVersion, Verdict, Version};
use crate::references::Dependencies;
use crate::rules::Direction;
use crate::subject;

/// A client of one schema registry. Clones are cheap, and share their connections and caches.
///
/// It does its I/O on one thread of its own, which ends with the last clone, so its futures work
/// under any executor. Only [`register`](Self::register) and its variant change the registry.
///
/// ```
/// use avro_serde_registry::Registry;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = avro_serde_registry::fake::FakeRegistry::start()?;
/// # let url = server.url();
/// let registry = Registry::new(url)?;
/// let id = registry.register("counts-value", &r#""long""#.parse()?).await?;
/// assert_eq!(registry.latest("counts-value").await?.id, Some(id));
/// assert_eq!(registry.latest_writer("counts-value").await?.encode(&7)?, [0, 0, 0, 0, 1, 14]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Registry(Arc<Shared>);

struct Shared {
    api: Arc<Api>,
    /// An id means something only in a context, which the subject decides, so both are the key.
    by_id: Cache<(SchemaId, Option<String>), RegisteredSchema>,
    by_subject: Cache<(String, Query), RegisteredSchema>,
    ignored_rules: Vec<String>,
    background: Background,
}

/// What is asked of a subject.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Query {
    Version(Version),
    /// The version with this JSON and these references.
    Schema(String, Vec<Reference>),
}

impl Builder<Registry> {
    /// Makes the client. It sends no request.
    ///
    /// # Errors
    ///
    /// A URL, a header, a certificate or a key is not valid.
    pub fn build(self) -> Result<Registry> {
        Registry::with_options(self.options)
    }
}

impl Registry {
    /// A client with the default options. See [`builder`](Self::builder) for `urls`.
    pub fn new(urls: impl AsRef<str>) -> Result<Self> {
        Self::builder(urls).build()
    }

    /// Starts to set up a client. `urls` is a base URL, or several of one registry, separated by
    /// commas. Each may have `user:password@` and a path, such as `/contexts/.staging`.
    pub fn builder(urls: impl AsRef<str>) -> Builder<Self> {
        Builder::new(urls.as_ref())
    }

    pub(crate) fn with_options(options: Options) -> Result<Self> {
        let Options { http, limits, normalizes, subject_lifetime, ignored_rules } = options;
        let http = Http::new(http, limits.max_response_bytes)?;
        let background = Background::start()
            .map_err(|cause| error!(Configuration, "the client's thread cannot start: {cause}"))?;
        let (capacity, runtime) = (limits.max_cached_schemas, background.handle());
        let referenced = Cache::new(capacity, subject_lifetime, runtime);
        Ok(Self(Arc::new(Shared {
            api: Arc::new(Api { http, limits, normalizes, referenced }),
            by_id: Cache::new(capacity, Duration::MAX, runtime),
            by_subject: Cache::new(capacity, subject_lifetime, runtime),
            ignored_rules,
            background,
        })))
    }

    /// The schema with an id or a GUID, even a soft-deleted one. With no `subject`, an id is sought
    /// only in the default context.
    pub async fn schema(&self, id: SchemaId, subject: Option<&str>) -> Result<RegisteredSchema> {
        let (api, subject) = (self.0.api.clone(), subject.map(str::to_owned));
        let key = (id, subject.clone());
        let fetch = async move {
            let document = api.by_id(id, subject.as_deref()).await?;
            let mut found = resolve(&api, document, subject).await.map_err(|it| it.context(id))?;
            match id {
                SchemaId::Confluent(id) => found.id = Some(id),
                SchemaId::Guid(guid) => found.guid = Some(guid),
                _ => {}
            }
            Ok(found)
        };
        self.0.by_id.get(key, fetch).await
    }

    /// A version of `subject`.
    pub async fn version(&self, subject: &str, version: Version) -> Result<RegisteredSchema> {
        let (api, subject) = (self.0.api.clone(), subject.to_owned());
        let key = (subject.clone(), Query::Version(version));
        let fetch = async move {
            let document = api.by_version(&subject, version, false).await?;
            resolve(&api, document, Some(subject)).await
        };
        self.0.by_subject.get(key, fetch).await
    }

    /// The latest version of `subject`, [cached](Builder::subject_cache_ttl) for a minute.
    pub async fn latest(&self, subject: &str) -> Result<RegisteredSchema> {
        self.version(subject, Version::Latest).await
    }

    /// The version of `subject` that is `schema`. Docs, defaults and attributes must match too.
    pub async fn look_up(&self, subject: &str, schema: &Schema) -> Result<RegisteredSchema> {
        self.look_up_with_references(subject, schema, &[]).await
    }

    /// As [`look_up`](Self::look_up), for a schema that was registered with `references`.
    pub async fn look_up_with_references(
        &self,
        subject: &str,
        schema: &Schema,
        references: &[Reference],
    ) -> Result<RegisteredSchema> {
        let key = (subject.to_owned(), Query::Schema(schema.to_string(), references.to_vec()));
        let (api, submission) = (self.0.api.clone(), self.submission(subject, schema, references));
        let (subject, schema) = (subject.to_owned(), schema.clone());
        let fetch = async move {
            let document = api.look_up(&subject, &submission.await?).await?;
            let found = resolve(&api, document, Some(subject)).await?;
            // A server that compares canonical forms overlooks logical types.
            if !found.schema.same_data_as(&schema) {
                return Err(error!(
                    Incompatible,
                    "the registry matched the schema with one whose types, logical types or field ids differ"
                ));
            }
            Ok(found)
        };
        self.0.by_subject.get(key, fetch).await
    }

    /// Adds `schema` to `subject` unless it is there already, and returns its id.
    ///
    /// # Errors
    ///
    /// [`Incompatible`](crate::ErrorKind::Incompatible), if it breaks the subject's compatibility level.
    pub async fn register(&self, subject: &str, schema: &Schema) -> Result<u32> {
        self.register_with_references(subject, schema, &[]).await
    }

    /// As [`register`](Self::register). `schema` is whole, and the types that `references` define
    /// are sent as names.
    ///
    /// # Errors
    ///
    /// A referenced type is not registered, or differs from the type of that name in `schema`.
    pub async fn register_with_references(
        &self,
        subject: &str,
        schema: &Schema,
        references: &[Reference],
    ) -> Result<u32> {
        // Others may have registered versions since a reference to the latest one was cached.
        self.0.api.referenced.clear();
        let submission = self.submission(subject, schema, references);
        let subject = subject.to_owned();
        let id =
            self.run(|api| async move { api.register(&subject, &submission.await?).await }).await;
        self.0.api.referenced.clear();
        self.0.by_subject.clear();
        id
    }

    /// Asks whether `schema` meets the compatibility level of `subject`, and changes nothing. A
    /// subject with no versions accepts any schema.
    pub async fn check_compatibility(&self, subject: &str, schema: &Schema) -> Result<Verdict> {
        self.check_compatibility_with_references(subject, schema, &[]).await
    }

    /// As [`check_compatibility`](Self::check_compatibility), for a schema with `references`.
    pub async fn check_compatibility_with_references(
        &self,
        subject: &str,
        schema: &Schema,
        references: &[Reference],
    ) -> Result<Verdict> {
        let submission = self.submission(subject, schema, references);
        let subject = subject.to_owned();
        self.run(|api| async move { api.dry_run(&subject, &submission.await?).await }).await
    }

    /// All subjects.
    pub async fn subjects(&self) -> Result<Vec<String>> {
        self.run(|api| async move { api.list(&["subjects"]).await }).await
    }

    /// The numbers of the versions of `subject`.
    pub async fn versions(&self, subject: &str) -> Result<Vec<u32>> {
        let subject = subject.to_owned();
        self.run(|api| async move { api.list(&["subjects", &subject, "versions"]).await }).await
    }

    /// Every version of every subject.
    pub async fn schemas(&self) -> Result<Vec<SubjectVersion>> {
        self.run(|api| async move { api.schemas().await }).await
    }

    /// All contexts. The default one is `.`.
    pub async fn contexts(&self) -> Result<Vec<String>> {
        self.run(|api| async move { api.list(&["contexts"]).await }).await
    }

    /// The subject that the registry associates with the keys or values of `topic`, or else
    /// `{topic}-key` or `{topic}-value`. Confluent's newest serializers choose it so by default.
    pub async fn associated_subject(&self, topic: &str, part: Part) -> Result<String> {
        let topic = topic.to_owned();
        self.run(|api| async move { api.associated_subject(&topic, part).await }).await
    }

    /// A writer of `schema`, which must be a version of `subject`. Keep it: it needs no more requests.
    ///
    /// # Errors
    ///
    /// The schema is not registered there, or has an active [rule](Builder::ignore_rule) for writing.
    pub async fn writer(&self, subject: &str, schema: &Schema) -> Result<Writer> {
        self.writer_for(&self.look_up(subject, schema).await?, IdLocation::Prefix).await
    }

    /// A writer of the [latest](Self::latest) version of `subject`. It stays with that version, and
    /// fails on a value that does not fit it.
    pub async fn latest_writer(&self, subject: &str) -> Result<Writer> {
        self.writer_for(&self.latest(subject).await?, IdLocation::Prefix).await
    }

    /// As [`latest_writer`](Self::latest_writer), but fails now unless the latest version can read
    /// data of the schema `local`. This is Java's `latest.compatibility.strict`.
    pub async fn compatible_latest_writer(&self, subject: &str, local: &Schema) -> Result<Writer> {
        let latest = self.latest(subject).await?;
        if let Some(problem) = avro_serde::compatibility(local, &latest.schema).problems().first() {
            let (path, message) = (&problem.path, &problem.message);
            return Err(error!(
                Incompatible,
                "the latest version of `{subject}` cannot read the local schema: {path}: {message}"
            ));
        }
        self.writer_for(&latest, IdLocation::Prefix).await
    }

    /// A writer of any schema that this client has returned, which puts its id at `location`.
    pub async fn writer_for(
        &self,
        schema: &RegisteredSchema,
        location: IdLocation,
    ) -> Result<Writer> {
        let ids = schema.schema_id(IdLocation::Prefix).zip(schema.schema_id(location));
        let (id, written_id) =
            ids.ok_or_else(|| error!(InvalidResponse, "the registry gave no id for the schema"))?;
        // A version can inherit rules, which only the schema that its id names is sure to show.
        let named = self.schema(id, schema.subject.as_deref()).await?;
        for found in [schema, &named] {
            self.check_rules(found, Direction::Write).map_err(|error| error.context(id))?;
        }
        let writer = Writer::new(Framing::Confluent, written_id, &schema.schema)?;
        let writer = writer.with_limits(self.limits().avro);
        Ok(match location {
            IdLocation::Prefix => writer,
            IdLocation::Header(part) => writer.with_id_in_header(part)?,
        })
    }

    pub(crate) fn check_rules(
        &self,
        schema: &RegisteredSchema,
        direction: Direction,
    ) -> Result<()> {
        schema.rules.check(direction, &self.0.ignored_rules)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.api.limits
    }

    /// Runs a call that is not cached on the client's thread.
    async fn run<T, F>(&self, call: impl FnOnce(Arc<Api>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        background::join(self.0.background.handle().spawn(call(self.0.api.clone()))).await
    }

    /// A future of what is sent for `schema`, with a number for each reference's version.
    fn submission(
        &self,
        subject: &str,
        schema: &Schema,
        references: &[Reference],
    ) -> impl Future<Output = Result<Submission>> + use<> {
        let (api, subject) = (self.0.api.clone(), subject.to_owned());
        let (schema, mut references) = (schema.clone(), references.to_vec());
        async move {
            for reference in references.iter_mut().filter(|it| it.version == Version::Latest) {
                let (_, latest) = api.referenced(reference, Some(&subject)).await?;
                reference.version = number(latest.version).map_or(Version::Latest, Version::Number);
            }
            let dependencies = Dependencies::fetch(&api, &references, Some(&subject)).await?;
            Ok(Submission { schema: dependencies.print(&schema)?, references })
        }
    }
}

/// Fetches the references of `document`, which was asked for under `subject`, and parses it.
async fn resolve(
    api: &Arc<Api>,
    document: Document,
    subject: Option<String>,
) -> Result<RegisteredSchema> {
    document.require_avro()?;
    // The server may have found an id in another context than the one that was asked.
    let stated = document.subject.clone();
    let subject = stated.clone().filter(|it| subject::context(it).is_some()).or(subject).or(stated);
    let dependencies = Dependencies::fetch(api, &document.references, subject.as_deref()).await?;
    Ok(RegisteredSchema {
        schema: dependencies.parse(&document.schema)?,
        id: number(document.id),
        guid: document.guid.and_then(|guid| Uuid::try_parse(&guid).ok()).map(Uuid::into_bytes),
        version: number(document.version).filter(|_| document.subject == subject),
        subject,
        references: document.references,
        rules: document.rule_set,
    })
}

/// An id or a version, which a server may give as -1 if there is none.
fn number(stated: Option<i64>) -> Option<u32> {
    stated?.try_into().ok()
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("urls", &self.0.api.http.urls()).finish_non_exhaustive()
    }
}
