//! The sort order of encoded data.
