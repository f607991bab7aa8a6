//! Reading the values at one path of a datum.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Deserialize;

use super::{Decoder, route};
use crate::error::Result;
use crate::limits::Limits;
use crate::resolve::Program;
use crate::resolve::route::Route;
use crate::schema::Schema;

/// Reads the value at one path, and nothing after it. This is what routing and filtering need.
///
/// | Step | Selects |
/// |---|---|
/// | `address.city` | A field |
/// | `lines[0]` | An item of an array |
/// | `tags["gift"]` | A value of a map, by a key in JSON's quotes |
/// | `lines[*].sku` | A sequence, with the rest of the path from every item or value |
///
/// A path passes through unions. Where the data lacks a step, as with a null, a short array or a
/// missing key, the value is null, so ask for an `Option`.
///
/// ```
/// use avro_serde::{Accessor, Schema};
///
/// let writer: Schema = r#"{"type": "record", "name": "Event", "fields": [
///     {"name": "id", "type": "long"},
///     {"name": "topic", "type": "string"},
///     {"name": "body", "type": {"type": "array", "items": "int"}}
/// ]}"#.parse()?;
/// let datum = b"\x02\x08news\x04\x0e\x10\x00";
/// assert_eq!(Accessor::new(&writer, "topic")?.get::<&str>(datum)?, "news");
/// assert_eq!(Accessor::new(&writer, "body[1]")?.get::<Option<i32>>(datum)?, Some(8));
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone)]
pub struct Accessor {
    decoder: Decoder,
    /// Present unless the decoder's own root op reads the value.
    route: Option<Arc<Route>>,
    path: Arc<str>,
}

impl Accessor {
    /// Compiles `path` for data of the schema `writer`.
    ///
    /// # Errors
    ///
    /// The path is malformed or does not exist, or passes through an array or a map without
    /// choosing from it.
    pub fn new(writer: &Schema, path: &str) -> Result<Self> {
        Self::compile(writer, None, path)
    }

    /// As [`new`](Self::new), for data that is resolved to `reader`. The path has the reader's names,
    /// and its aliases, promotions and defaults apply. So one path serves every version of a schema.
    ///
    /// ```
    /// use avro_serde::{Accessor, Schema};
    ///
    /// let writer: Schema = r#"{"type": "record", "name": "Cart", "fields": [
    ///     {"name": "ids", "type": {"type": "array", "items": "int"}}
    /// ]}"#.parse()?;
    /// let reader: Schema = r#"{"type": "record", "name": "Cart", "fields": [
    ///     {"name": "skus", "aliases": ["ids"], "type": {"type": "array", "items": "double"}}
    /// ]}"#.parse()?;
    /// assert_eq!(Accessor::resolving(&writer, &reader, "skus[0]")?.get::<f64>(&[2, 14, 0])?, 7.0);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new) and of [`Decoder::new`].
    pub fn resolving(writer: &Schema, reader: &Schema, path: &str) -> Result<Self> {
        Self::compile(writer, Some(reader), path)
    }

    fn compile(writer: &Schema, reader: Option<&Schema>, path: &str) -> Result<Self> {
        let (program, route) = Program::for_path(writer, reader, path)?;
        let decoder = Decoder::from_program(program, writer);
        Ok(Self { decoder, route: route.map(Arc::new), path: path.into() })
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { decoder: self.decoder.with_limits(limits), ..self }
    }

    /// The value within the datum at the start of `bytes`. What follows it is not even checked.
    #[inline]
    pub fn get<'de, T: Deserialize<'de>>(&'de self, bytes: &'de [u8]) -> Result<T> {
        match &self.route {
            None => super::read_next(&mut self.decoder.reader(bytes), PhantomData),
            Some(route) => self.follow(route, bytes),
        }
    }

    #[inline(never)]
    fn follow<'de, T: Deserialize<'de>>(
        &'de self,
        route: &'de Route,
        bytes: &'de [u8],
    ) -> Result<T> {
        let mut reader = self.decoder.reader(bytes);
        let value =
            route::read(&mut reader, route, PhantomData).map_err(|error| reader.locate(error))?;
        reader.finish(false).map(|()| value)
    }
}

impl std::fmt::Debug for Accessor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Accessor").field(&self.path).finish()
    }
}
