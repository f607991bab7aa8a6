//! Hostile and very large input, each test in a process with little memory, time and stack.
//!
//! Nothing here is timed. The sizes are such that quadratic work would run into the caps.

#![cfg(all(target_os = "linux", feature = "derive"))]

mod caps;
#[path = "../common/mod.rs"]
mod common;
mod confine;
mod counts;
mod depth;
mod files;
mod growth;
mod schemas;
mod text;
mod threads;
mod ways;
