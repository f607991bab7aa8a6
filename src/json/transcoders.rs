//! The two precompiled transcoders, between binary datums and JSON text.

use std::sync::Arc;

use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::compiled::{CompiledSchema, Format};
use super::parse::{Options, parse};
use super::print::Print;
use crate::de::{Decoder, read_exact};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::read::OpReader;
use crate::resolve::Program;
use crate::schema::Schema;
use crate::ser::Encoder;

/// Turns binary datums into JSON, with no [`Value`](crate::Value) in between. Cheap to make, clone
/// and share.
///
/// ```
/// use avro_serde::json::{Format, ToJson};
///
/// let schema = r#"["null", {"type": "int", "logicalType": "date"}]"#.parse()?;
/// let mut json = Vec::new();
/// ToJson::new(&schema, Format::Avro).transcode(&[2, 4], &mut json)?;
/// ToJson::new(&schema, Format::Plain).transcode(&[2, 4], &mut json)?;
/// assert_eq!(json, br#"{"int":2}"1970-01-03""#);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ToJson {
    compiled: Arc<CompiledSchema>,
    schema: Schema,
    limits: Limits,
}

impl ToJson {
    /// Prints values of `schema` in `format`.
    pub fn new(schema: &Schema, format: Format) -> Self {
        let compiled = CompiledSchema::cached(schema, format).clone();
        Self { compiled, schema: schema.clone(), limits: Limits::DEFAULT }
    }

    /// Replaces the default limits. A [`seed`](Self::seed) uses those of its decoder or reader.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Appends the JSON of `datum`, on one line and with no line break. On an error, `json` is as
    /// it was.
    pub fn transcode(&self, datum: &[u8], json: &mut Vec<u8>) -> Result<()> {
        let schema = &self.schema;
        let program = schema.cache().get_or_insert::<Self, _>(|| Program::new(schema, schema));
        let (program, start) = (program.as_ref().map_err(Error::clone)?, json.len());
        let printed =
            read_exact(OpReader::new(program, Some(program), datum, &self.limits), self.seed(json));
        printed.inspect_err(|_| json.truncate(start))
    }

    /// A seed that appends the JSON of one datum, for a [`Decoder`] or a file whose *reader's*
    /// schema is this transcoder's. So data can be resolved or projected on the way.
    ///
    /// ```
    /// use avro_serde::Decoder;
    /// use avro_serde::json::{Format, ToJson};
    ///
    /// let (writer, reader) = (r#""int""#.parse()?, r#"["null", "double"]"#.parse()?);
    /// let (decoder, to_json) = (Decoder::new(&writer, &reader)?, ToJson::new(&reader, Format::Avro));
    /// let mut json = Vec::new();
    /// decoder.decode_seed(to_json.seed(&mut json), &[6])?;
    /// assert_eq!(json, br#"{"double":3.0}"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn seed<'a>(
        &'a self,
        json: &'a mut Vec<u8>,
    ) -> impl for<'de> DeserializeSeed<'de, Value = ()> + 'a {
        Print::datum(&self.compiled, json)
    }

    /// The JSON of any serde value, which is matched to the schema as an [`Encoder`] does it.
    ///
    /// ```
    /// use avro_serde::json::{Format, ToJson};
    ///
    /// let schema = r#"{"type": "array", "items": ["null", "long"]}"#.parse()?;
    /// let json = ToJson::new(&schema, Format::Avro).serialize(&[Some(1), None])?;
    /// assert_eq!(json, r#"[{"long":1},null]"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn serialize<T: Serialize + ?Sized>(&self, value: &T) -> Result<String> {
        self.print_encoded(&Encoder::new(&self.schema).with_limits(self.limits).encode(value)?)
    }

    /// The JSON of a temporary `datum`, which was encoded from the caller's value.
    pub(super) fn print_encoded(&self, datum: &[u8]) -> Result<String> {
        let mut json = Vec::with_capacity(4 * datum.len());
        self.transcode(datum, &mut json).map_err(Error::without_offset)?;
        String::from_utf8(json).map_err(serde::ser::Error::custom)
    }
}

/// Turns JSON into binary datums, with no [`Value`](crate::Value) in between. Cheap to make, clone
/// and share.
///
/// Fields may come in any order, and a missing one takes its default. An error has the path, and
/// its message ends with the column, and with the line if the text has several.
///
/// ```
/// use avro_serde::json::{Format, FromJson};
///
/// let schema = r#"["null", {"type": "int", "logicalType": "date"}]"#.parse()?;
/// let mut datum = Vec::new();
/// FromJson::new(&schema, Format::Plain).transcode(r#""1970-01-03""#, &mut datum)?;
/// assert_eq!(datum, [2, 4]);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FromJson {
    compiled: Arc<CompiledSchema>,
    options: Options,
}

impl FromJson {
    /// Reads JSON that was written for `schema` in `format`.
    pub fn new(schema: &Schema, format: Format) -> Self {
        let options = Options { limits: Limits::DEFAULT, drops_unknown_fields: false };
        Self { compiled: CompiledSchema::cached(schema, format).clone(), options }
    }

    /// Replaces the default limits. `max_depth` bounds the nesting, and `max_block_bytes` the size
    /// that a datum may reach through the defaults of missing fields.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { options: Options { limits, ..self.options }, ..self }
    }

    /// Drops each key that its record has no field for, at any depth, instead of failing. In plain
    /// JSON, an object takes the branch of a union that drops the fewest values.
    ///
    /// ```
    /// use avro_serde::json::{Format, FromJson};
    ///
    /// let schema = r#"{"type": "record", "name": "R", "fields": [{"name": "a", "type": "int"}]}"#;
    /// let from_json = FromJson::new(&schema.parse()?, Format::Plain).drop_unknown_fields();
    /// let mut datum = Vec::new();
    /// from_json.transcode(r#"{"a": 1, "trace": ["x"]}"#, &mut datum)?;
    /// assert_eq!(datum, [2]);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    #[must_use]
    pub fn drop_unknown_fields(self) -> Self {
        Self { options: Options { drops_unknown_fields: true, ..self.options }, ..self }
    }

    /// Appends the datum of `json`, which must be exactly one value. On an error, `datum` is as it
    /// was.
    pub fn transcode(&self, json: &str, datum: &mut Vec<u8>) -> Result<()> {
        parse(&self.compiled, &self.options, json, true, datum).map(drop)
    }

    /// As [`transcode`](Self::transcode), for the first value of `json`. Returns the text after it
    /// and any white space. An error has an [offset](Error::offset) in `json` but no line or
    /// column, and is of the kind `UnexpectedEnd` if the text stops inside the value.
    ///
    /// ```
    /// use avro_serde::json::{Format, FromJson};
    ///
    /// let from_json = FromJson::new(&r#""int""#.parse()?, Format::Plain);
    /// let (mut rest, mut datums) = ("1\n2\n", Vec::new());
    /// while !rest.is_empty() {
    ///     rest = from_json.take(rest, &mut datums)?;
    /// }
    /// assert_eq!(datums, [2, 4]);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn take<'t>(&self, json: &'t str, datum: &mut Vec<u8>) -> Result<&'t str> {
        parse(&self.compiled, &self.options, json, false, datum)
    }

    /// Reads `json` into any serde type, through a `decoder` whose *writer's* schema is this
    /// transcoder's.
    ///
    /// ```
    /// use avro_serde::Decoder;
    /// use avro_serde::json::{Format, FromJson};
    ///
    /// let (writer, reader) = (r#"["null", "int"]"#.parse()?, r#"["double", "null"]"#.parse()?);
    /// let decoder = Decoder::new(&writer, &reader)?;
    /// let from_json = FromJson::new(&writer, Format::Avro);
    /// assert_eq!(from_json.deserialize::<Option<f64>>(r#"{"int": 3}"#, &decoder)?, Some(3.0));
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn deserialize<T: DeserializeOwned>(&self, json: &str, decoder: &Decoder) -> Result<T> {
        self.decode_with(json, |datum| decoder.decode(datum))
    }

    /// Transcodes `json` to a temporary datum, and passes that to `decode`.
    pub(super) fn decode_with<T>(
        &self,
        json: &str,
        decode: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let mut datum = Vec::with_capacity(json.len());
        self.transcode(json, &mut datum)?;
        decode(&datum).map_err(Error::without_offset)
    }
}
