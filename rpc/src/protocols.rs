//! This side's protocol, and how it resolves against the other side's.

use std::collections::BTreeMap;

use avro_serde::Protocol;
use avro_serde::schema::{Message, Parser};

use crate::datum::Resolution;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::Limits;
use crate::wire::handshake::{Hash, hash};

/// This side's protocol, with what a handshake sends of it.
#[derive(Clone)]
pub(crate) struct LocalProtocol {
    pub protocol: Protocol,
    pub text: String,
    pub hash: Hash,
}

impl LocalProtocol {
    pub fn new(protocol: &Protocol) -> Self {
        let text = protocol.to_string();
        Self { protocol: protocol.clone(), hash: hash(&text), text }
    }

    pub fn message(&self, name: &str) -> Result<&Message> {
        self.protocol.message(name).ok_or_else(|| {
            let protocol = self.protocol.full_name();
            let text = format_args!("the protocol `{protocol}` has no message {}", quoted(name));
            Error::new(ErrorKind::InvalidInput, text)
        })
    }
}

/// Parses the protocol that came in a handshake.
pub(crate) fn parse_remote(text: &str, limits: &Limits) -> Result<Protocol> {
    if text.len() > limits.max_protocol_bytes {
        let what = format!("the protocol in the handshake is {} bytes long", text.len());
        return Err(Error::limit(what, "max_protocol_bytes"));
    }
    let values = avro_serde::Limits { max_schema_bytes: text.len(), ..limits.values };
    let parsed = Parser::default().lenient().with_limits(values).parse_protocol(text);
    parsed.map_err(|error| Error::invalid_data(error).context("invalid protocol in the handshake"))
}

/// A client's protocol paired with a server's. Each message is compiled on its first call, so one
/// that does not resolve leaves the others usable.
pub(crate) struct ProtocolPair {
    client: Protocol,
    common: BTreeMap<String, MessagePair>,
}

/// A message that both protocols have.
pub(crate) struct MessagePair {
    /// Whether both sides have it as one-way, or both as two-way.
    same_direction: bool,
    pub request: Resolution,
    pub response: Resolution,
    pub errors: Resolution,
}

impl ProtocolPair {
    pub fn new(client: &Protocol, server: &Protocol, limits: &Limits) -> Self {
        let pair = |client: &Message| {
            let server = server.message(client.name())?;
            let pair = MessagePair {
                same_direction: client.is_one_way() == server.is_one_way(),
                request: Resolution::new(client.request(), server.request(), limits),
                response: Resolution::new(server.response(), client.response(), limits),
                errors: Resolution::new(server.errors(), client.errors(), limits),
            };
            Some((client.name().to_owned(), pair))
        };
        Self { client: client.clone(), common: client.messages().filter_map(pair).collect() }
    }

    /// Whether the client sends this message without waiting for a response.
    pub fn is_one_way(&self, name: &str) -> bool {
        self.client.message(name).is_some_and(Message::is_one_way)
    }

    pub fn message(&self, name: &str) -> Result<&MessagePair> {
        self.common.get(name).ok_or_else(|| {
            let side = if self.client.message(name).is_some() { "server" } else { "client" };
            let text = format_args!("the {side}'s protocol has no message {}", quoted(name));
            Error::new(ErrorKind::Mismatch, text)
        })
    }

    /// As [`message`](Self::message), for a socket after its handshake. There the two sides must
    /// agree on whether a response follows.
    pub fn socket_message(&self, name: &str) -> Result<&MessagePair> {
        let message = self.message(name)?;
        if message.same_direction {
            return Ok(message);
        }
        let text = format!("{} is one-way in only one of the two protocols", quoted(name));
        Err(Error::new(ErrorKind::Mismatch, text))
    }
}
