//! The client and the server, through their public API and over real sockets.

mod bad_input;
mod calls;
mod connections;
mod mail;
mod peers;
mod raw;
mod tls;
