//! What a handler receives and returns, and how a typed handler becomes a function on bytes.

use std::fmt::{self, Display};
use std::mem;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use avro_serde::schema::Message;
use avro_serde::{AvroSchema, Schema};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::datum::{self, Resolution};
use crate::error::{Error, ErrorKind, NoError, Result};
use crate::wire::call::{Metadata, put_response_head, put_undeclared};

/// What a handler knows of its call besides the request. See [`Server::handle_with_context`].
///
/// `Debug` shows the names in the metadata, and never the values, which may be credentials.
///
/// [`Server::handle_with_context`]: crate::Server::handle_with_context
#[derive(Clone)]
pub struct Context(Arc<CallInfo>);

struct CallInfo {
    metadata: Metadata,
    caller: Arc<Caller>,
    response_metadata: Mutex<Metadata>,
}

/// What a handshake and its connection say about the client.
pub(super) struct Caller {
    pub address: Option<SocketAddr>,
    pub metadata: Metadata,
}

impl Context {
    pub(super) fn new(metadata: Metadata, caller: Arc<Caller>) -> Self {
        Self(Arc::new(CallInfo { metadata, caller, response_metadata: Mutex::default() }))
    }

    /// The metadata that came with the request.
    pub fn metadata(&self) -> &Metadata {
        &self.0.metadata
    }

    /// The metadata that came with the client's handshake.
    pub fn handshake_metadata(&self) -> &Metadata {
        &self.0.caller.metadata
    }

    /// The client's address, if the server accepted the connection itself.
    pub fn peer_addr(&self) -> Option<SocketAddr> {
        self.0.caller.address
    }

    /// Adds an entry to the metadata of the response, or of the error.
    pub fn set_response_metadata(&self, name: impl Into<String>, value: impl Into<Vec<u8>>) {
        self.response_metadata().insert(name.into(), value.into());
    }

    fn response_metadata(&self) -> impl std::ops::DerefMut<Target = Metadata> {
        self.0.response_metadata.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("peer_addr", &self.peer_addr())
            .field("metadata", &self.metadata().keys())
            .finish_non_exhaustive()
    }
}

/// The error type of a handler that fails in both declared and undeclared ways.
///
/// `?` turns an `E` into [`Declared`](Self::Declared).
///
/// ```
/// use avro_serde_rpc::Failure;
///
/// fn port(text: &str) -> Result<u16, Failure> {
///     text.parse().map_err(Failure::undeclared)
/// }
/// assert_eq!(port(""), Err(Failure::undeclared("cannot parse integer from empty string")));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure<E = NoError> {
    /// An error that the message declares.
    #[error("{0:?}")]
    Declared(E),
    /// Any other failure. The client gets this text.
    #[error("{0}")]
    Undeclared(String),
}

impl<E> Failure<E> {
    /// An undeclared failure with the text of `reason`.
    pub fn undeclared(reason: impl Display) -> Self {
        Self::Undeclared(reason.to_string())
    }
}

impl<E> From<E> for Failure<E> {
    fn from(error: E) -> Self {
        Self::Declared(error)
    }
}

/// A type that a handler can return as its error. This trait is sealed.
///
/// | Type | The client gets |
/// |---|---|
/// | A struct, an enum of structs, or a `Value` | The declared error of that name |
/// | `String`, or a variant that holds one | An undeclared error with that text |
/// | [`Failure<E>`] | Either |
/// | `()` | An undeclared error with a fixed text |
/// | [`NoError`] | No error |
#[diagnostic::on_unimplemented(
    note = "derive `AvroSchema` and `Serialize` for it, or use `NoError`, `String` or `Failure`"
)]
pub trait HandlerError: sealed::IntoFailure {}

impl<E: AvroSchema + Serialize> HandlerError for E {}
impl<E: AvroSchema + Serialize> HandlerError for Failure<E> {}

mod sealed {
    use super::{AvroSchema, Failure, Serialize};

    pub trait IntoFailure {
        type Declared: AvroSchema + Serialize;

        fn into_failure(self) -> Failure<Self::Declared>;
    }

    impl<E: AvroSchema + Serialize> IntoFailure for E {
        type Declared = E;

        fn into_failure(self) -> Failure<E> {
            if typeid::of::<E>() == typeid::of::<()>() {
                return Failure::undeclared("the call failed");
            }
            Failure::Declared(self)
        }
    }

    impl<E: AvroSchema + Serialize> IntoFailure for Failure<E> {
        type Declared = E;

        fn into_failure(self) -> Self {
            self
        }
    }
}

/// Decodes a request and starts its handler, whose future gives the encoded response.
pub(super) type Handler = Arc<
    dyn Fn(&Resolution, &[u8], Context) -> Result<BoxFuture<'static, Result<Vec<u8>>>>
        + Send
        + Sync,
>;

pub(super) fn erase<Q, R, E, F, Fut>(message: &Message, handler: F) -> Handler
where
    Q: AvroSchema + DeserializeOwned,
    R: AvroSchema + Serialize,
    E: HandlerError,
    F: FnOnce(Q, Context) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<R, E>> + Send + 'static,
{
    let schemas = Arc::new((message.response().clone(), message.errors().clone()));
    Arc::new(move |resolution, parameters, context| {
        let request = resolution.decode(parameters);
        let request = request.map_err(|e| Error::avro(e).context("cannot read the request"))?;
        let running = handler.clone()(request, context.clone());
        let (schemas, limits) = (schemas.clone(), resolution.limits);
        Ok(Box::pin(async move {
            let result = running.await.map_err(E::into_failure);
            let metadata = mem::take(&mut *context.response_metadata());
            encode_response(&result, &metadata, &schemas.0, &schemas.1, &limits).map_err(|error| {
                Error::new(ErrorKind::Handler, error)
                    .context("what the handler returned does not fit the server's protocol")
            })
        }))
    })
}

fn encode_response<R: AvroSchema + Serialize, E: AvroSchema + Serialize>(
    result: &Result<R, Failure<E>>,
    metadata: &Metadata,
    response: &Schema,
    errors: &Schema,
    limits: &avro_serde::Limits,
) -> avro_serde::Result<Vec<u8>> {
    let mut output = Vec::with_capacity(256);
    match result {
        Ok(value) => {
            put_response_head(&mut output, metadata, false);
            datum::encode(&mut output, value, response, limits)?;
        }
        Err(Failure::Declared(error)) => {
            put_response_head(&mut output, metadata, true);
            datum::encode(&mut output, error, errors, limits)?;
        }
        Err(Failure::Undeclared(text)) => put_undeclared(&mut output, metadata, text),
    }
    Ok(output)
}
