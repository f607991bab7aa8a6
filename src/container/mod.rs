//! Object container files: the `.avro` format.
