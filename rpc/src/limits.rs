//! How much the other side of a connection may ask for.

use std::time::Duration;

/// Bounds on sizes, counts and times, for a [`Server`](crate::Server) or a [`Client`](crate::Client).
///
/// ```
/// use std::time::Duration;
/// use avro_serde_rpc::Limits;
///
/// let limits = Limits { idle_timeout: Duration::from_secs(10), ..Limits::default() };
/// assert_eq!(limits.max_frame_bytes, 16 << 20);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one request or response, in either direction. The default is 16 MiB.
    pub max_frame_bytes: usize,
    /// The size of the other side's protocol, as text. The default is 1 MiB.
    pub max_protocol_bytes: usize,
    /// The size of the metadata of one call or handshake. The default is 64 KiB.
    pub max_metadata_bytes: usize,
    /// How many clients' protocols a server keeps. It drops the least recently used, whose client
    /// then sends it again. The default is 64.
    pub max_cached_protocols: usize,
    /// How many connections a server holds. It refuses further ones. The default is 4,096.
    pub max_connections: usize,
    /// How many calls a server runs at once. Further calls get an error, and one-way messages on
    /// a socket wait. The default is 4,096.
    pub max_calls_in_flight: usize,
    /// How many calls one client, or one connection to a server, has in flight. Further calls
    /// wait. The default is 256, and the most is 16,384.
    pub max_calls_per_client: usize,
    /// How long a server keeps a connection that has no call in flight. The default is 5 minutes.
    pub idle_timeout: Duration,
    /// How long a server waits for the rest of a request, or for a client to take any part of a
    /// response. The default is 30 seconds.
    pub frame_timeout: Duration,
    /// How long a client waits for a call or for its first connection. The default is 60 seconds.
    pub call_timeout: Duration,
    /// The limits on each request, response and error that is encoded or decoded, such as its depth.
    pub values: avro_serde::Limits,
    /// Keeps the struct open to new limits, while still allowing `..Limits::default()`.
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

/// A value that other crates can neither name nor make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NonExhaustive(());

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_frame_bytes: 16 << 20,
            max_protocol_bytes: 1 << 20,
            max_metadata_bytes: 64 << 10,
            max_cached_protocols: 64,
            max_connections: 4096,
            max_calls_in_flight: 4096,
            max_calls_per_client: 256,
            idle_timeout: Duration::from_secs(300),
            frame_timeout: Duration::from_secs(30),
            call_timeout: Duration::from_secs(60),
            values: avro_serde::Limits::default(),
            non_exhaustive: NonExhaustive(()),
        }
    }
}

impl Limits {
    /// Brings each limit into the range that the wire format, timers and semaphores can hold, so
    /// that `usize::MAX` and `Duration::MAX` mean "no limit".
    pub(crate) fn clamped(self) -> Self {
        let count = |limit: usize| limit.clamp(1, tokio::sync::Semaphore::MAX_PERMITS);
        Self {
            max_frame_bytes: self.max_frame_bytes.min(i32::MAX as usize),
            max_connections: count(self.max_connections),
            max_calls_in_flight: count(self.max_calls_in_flight),
            max_calls_per_client: self.max_calls_per_client.clamp(1, 16_384),
            idle_timeout: self.idle_timeout.min(LONGEST_TIMEOUT),
            frame_timeout: self.frame_timeout.min(LONGEST_TIMEOUT),
            call_timeout: self.call_timeout.min(LONGEST_TIMEOUT),
            ..self
        }
    }
}

/// About ten years. Adding much more to an `Instant` can overflow.
pub(crate) const LONGEST_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 86_400);
