//! The client: typed calls over whichever transport its URL names.

mod builder;
mod endpoint;
mod http;
mod multiplex;
mod socket;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use avro_serde::{AvroSchema, Protocol, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};

pub use builder::ClientBuilder;

use crate::datum::{self, Resolution};
use crate::error::{CallError, Error, ErrorKind, Result};
use crate::limits::LONGEST_TIMEOUT;
use crate::wire::call::{Metadata, Outcome, PING, parse_response, put_request_head};
use crate::wire::framing::check_size;
use endpoint::{Answer, Endpoint, ServerProtocol};
use http::HttpClient;
use socket::SocketClient;

/// Calls the messages of one protocol on one server.
///
/// Clones are cheap and share their connections, and any number of tasks may call at once. A lost
/// connection is made again by the next call. A call that may have run is never sent again. The
/// [crate's page](crate) has an example.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    timeout: Duration,
}

struct Shared {
    endpoint: Endpoint,
    link: Link,
    calls: Semaphore,
    /// The server's protocol in the latest handshake, or else the client's own.
    server: Mutex<Arc<ServerProtocol>>,
}

enum Link {
    Http(Box<HttpClient>),
    Socket(SocketClient),
}

/// How a call ended, with the metadata that the server sent. See [`Client::call_with_metadata`].
#[non_exhaustive]
pub struct Response<R, E> {
    /// What [`Client::call`] would return.
    pub result: Result<R, CallError<E>>,
    /// The metadata of the response or error. Empty if the server sent neither.
    pub metadata: Metadata,
}

impl Client {
    fn new(endpoint: Endpoint, link: Link) -> Self {
        let timeout = endpoint.limits.call_timeout;
        let calls = Semaphore::new(endpoint.limits.max_calls_per_client);
        let server = Mutex::new(endpoint.first_guess());
        Self { shared: Arc::new(Shared { endpoint, link, calls, server }), timeout }
    }

    /// A clone whose calls have `timeout` in place of [`Limits::call_timeout`](crate::Limits).
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { shared: self.shared.clone(), timeout: timeout.min(LONGEST_TIMEOUT) }
    }

    /// The client's own protocol.
    pub fn protocol(&self) -> &Protocol {
        &self.shared.endpoint.local.protocol
    }

    /// The server's protocol, as of the latest answer. Before the first, it is the client's own.
    pub fn server_protocol(&self) -> Protocol {
        self.server().protocol.clone()
    }

    /// Calls `message` and waits for its response.
    ///
    /// `request` is a struct with a field for each parameter, a [`Value`], or `&()` if there are no
    /// parameters. `E` is the declared error, an enum with a variant for each of several, a `Value`,
    /// or [`NoError`](crate::NoError).
    ///
    /// A one-way message gives `()`: on a socket once it is written, and over HTTP once it has run.
    pub async fn call<Q, R, E>(&self, message: &str, request: &Q) -> Result<R, CallError<E>>
    where
        Q: AvroSchema + Serialize + ?Sized,
        R: AvroSchema + DeserializeOwned,
        E: AvroSchema + DeserializeOwned,
    {
        self.call_with_metadata(message, request, &Metadata::new()).await.result
    }

    /// As [`call`](Self::call), with metadata in both directions.
    pub async fn call_with_metadata<Q, R, E>(
        &self,
        message: &str,
        request: &Q,
        metadata: &Metadata,
    ) -> Response<R, E>
    where
        Q: AvroSchema + Serialize + ?Sized,
        R: AvroSchema + DeserializeOwned,
        E: AvroSchema + DeserializeOwned,
    {
        let answer = match self.encode(message, request, metadata) {
            Ok(request) => self.send(message, request).await,
            Err(error) => Err(error),
        };
        let mut metadata = Metadata::new();
        let result = answer.and_then(|answer| {
            self.decode(message, &answer, &mut metadata).map_err(Error::after_sending)
        });
        let result = match result {
            Ok(result) => result.map_err(CallError::Declared),
            Err(error) => Err(CallError::Failed(error)),
        };
        Response { result, metadata }
    }

    /// Checks that the server answers, with a call that runs no handler.
    pub async fn ping(&self) -> Result<()> {
        self.send("", PING.to_vec()).await.map(drop).map_err(Error::before_sending)
    }

    /// Makes the first connection and its handshake.
    async fn open(&self) -> Result<()> {
        let Link::Socket(socket) = &self.shared.link else { return self.ping().await };
        let endpoint = &self.shared.endpoint;
        let connected = timeout(self.timeout, socket.connect(endpoint)).await;
        *self.server() = connected.map_err(|_| endpoint.cannot_connect(self.timed_out()))??;
        Ok(())
    }

    fn encode<Q: AvroSchema + Serialize + ?Sized>(
        &self,
        name: &str,
        request: &Q,
        metadata: &Metadata,
    ) -> Result<Vec<u8>> {
        let endpoint = &self.shared.endpoint;
        let schema = endpoint.local.message(name)?.request();
        let mut output = Vec::with_capacity(256);
        put_request_head(&mut output, metadata, name);
        datum::encode(&mut output, request, schema, &endpoint.limits.values).map_err(|error| {
            Error::avro(error).context(format_args!("the request does not fit `{name}`"))
        })?;
        check_size(output.len(), endpoint.limits.max_frame_bytes)?;
        Ok(output)
    }

    async fn send(&self, name: &str, request: Vec<u8>) -> Result<Answer> {
        let Shared { endpoint, link, calls, .. } = &*self.shared;
        let deadline = Instant::now() + self.timeout;
        let mut was_sent = false;
        let call = async {
            let _permit = calls.acquire().await;
            match link {
                Link::Socket(socket) => {
                    socket.call(endpoint, name, request, deadline, &mut was_sent).await
                }
                Link::Http(http) => {
                    was_sent = true;
                    let guess = self.server().clone();
                    Box::pin(http.call(endpoint, guess, &request)).await
                }
            }
        };
        let answer = match timeout_at(deadline, call).await {
            Ok(answer) => answer?,
            Err(_) if was_sent => return Err(self.timed_out().after_sending()),
            Err(_) => return Err(self.timed_out()),
        };
        *self.server() = answer.server.clone();
        Ok(answer)
    }

    fn decode<R, E>(
        &self,
        name: &str,
        answer: &Answer,
        metadata: &mut Metadata,
    ) -> Result<Result<R, E>>
    where
        R: AvroSchema + DeserializeOwned,
        E: AvroSchema + DeserializeOwned,
    {
        let outcome;
        (*metadata, outcome) = match &answer.response {
            Some(response) => parse_response(response, &self.shared.endpoint.limits)
                .map_err(|error| error.context("invalid response"))?,
            None => (Metadata::new(), Outcome::Value(&[])),
        };
        let message = || answer.server.pair.message(name);
        match outcome {
            Outcome::Value(datum) => message()?.response.decode(datum).map(Ok).map_err(|error| {
                Error::avro(error).context(format_args!("cannot read the response of `{name}`"))
            }),
            Outcome::Declared(datum) => declared_error(&message()?.errors, datum).map(Err),
            Outcome::Undeclared(text) => Err(Error::new(ErrorKind::Remote, text)),
        }
    }

    fn server(&self) -> MutexGuard<'_, Arc<ServerProtocol>> {
        self.shared.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn timed_out(&self) -> Error {
        Error::timeout(format_args!("timed out after {:?}", self.timeout), "call_timeout")
    }
}

/// Reads an error that the server's protocol declares. One that the client's protocol or `E` has no
/// place for becomes an undeclared error, with its name and its fields as JSON.
fn declared_error<E: AvroSchema + DeserializeOwned>(
    errors: &Resolution,
    datum: &[u8],
) -> Result<E> {
    errors.decode(datum).map_err(|_| match errors.decode_unresolved(datum) {
        Ok(Value::Union(error)) => {
            Error::new(ErrorKind::Remote, format_args!("{} {}", error.label, error.value))
        }
        Ok(error) => Error::new(ErrorKind::Remote, error),
        Err(error) => Error::avro(error).context("cannot read the server's error"),
    })
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("server", &self.shared.endpoint.authority)
            .field("protocol", &self.protocol().full_name())
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// Shows the names in the metadata, and never the values, which may be credentials.
impl<R: fmt::Debug, E: fmt::Debug> fmt::Debug for Response<R, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("result", &self.result)
            .field("metadata", &self.metadata.keys())
            .finish()
    }
}
