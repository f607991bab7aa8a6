//! What this crate assumes about serde's derive and its impls for the standard library, beyond what
//! serde documents. Each test states one assumption, and names the code that rests on it.
//!
//! A failure after an update of serde means that this code now gives wrong results, or that its
//! shortcut is no longer taken. No Avro is involved here.

mod reading;
mod recording_deserializer;
mod recording_serializer;
mod writing;
