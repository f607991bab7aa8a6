//! Framed messages: single-object encoding and the schema registries, and streams of datums.
