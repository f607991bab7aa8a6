//! The client and the server, through their public API and over real sockets.

mod bad_input;
mod calls;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/confine.rs"]
mod confine;
mod connections;
mod mail;
mod peers;
mod raw;
#[cfg(target_os = "linux")]
mod scale;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/text.rs"]
mod text;
mod tls;
