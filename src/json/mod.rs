//! Avro's JSON encoding, and plain JSON.
