//! IDL through the public API.

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/confine.rs"]
mod confine;
mod conformance;
mod imports;
mod language;
mod mistakes;
#[cfg(target_os = "linux")]
mod scale;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/text.rs"]
mod text;
