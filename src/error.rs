//! What can go wrong, and where.

use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its [kind](Self::kind), its [path](Self::path) and its [offset](Self::offset).
///
/// ```
/// use avro_serde::{ErrorKind, Schema};
///
/// let schema: Schema = r#"{"type": "array", "items": "boolean"}"#.parse()?;
/// let error = avro_serde::from_slice::<Vec<bool>>(&[4, 1, 7, 0], &schema).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidData);
/// assert_eq!(error.to_string(), "[1]: a boolean is 0 or 1, not 7 (at byte 2)");
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Detail>);

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A schema is invalid, or a Rust type has no Avro schema.
    Schema,
    /// The writer's schema, the reader's schema and the Rust type do not fit together.
    Mismatch,
    /// The input ends in the middle of a value.
    UnexpectedEnd,
    /// The input is not what its schema or framing says.
    InvalidData,
    /// Bytes follow the datum.
    TrailingBytes,
    /// A value is out of range, or cannot be converted exactly.
    InvalidValue,
    /// The input asks for more than the [`Limits`](crate::Limits) allow.
    Limit,
    /// A reader or writer failed.
    Io,
    /// A `Serialize` or `Deserialize` implementation gave its own error.
    Custom,
    /// A message names a writer's schema that the store lacks. See [`Error::unknown_schema`].
    UnknownSchema,
    /// A codec is unknown or compiled out, or a reader or writer cannot do what was asked of it.
    Unsupported,
}

#[derive(Clone, Debug)]
struct Detail {
    kind: ErrorKind,
    message: String,
    path: String,
    offset: Option<u64>,
    /// What a caller may want to act on: an I/O error, or the id of a schema.
    attachment: Option<Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>>,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the value or schema it happened, such as `Order.lines[2].price`. Empty at the root.
    pub fn path(&self) -> &str {
        self.0.path()
    }

    /// How many bytes into the input it happened, if input was being read.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// What happened, without the path and offset.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The failure behind an error of kind [`ErrorKind::Io`]. It is also the error's `source`.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.attachment()
    }

    pub(crate) fn attachment<T: Any>(&self) -> Option<&T> {
        self.0.attachment.as_ref()?.0.downcast_ref()
    }

    pub(crate) fn attach(mut self, attachment: impl Any + Send + Sync) -> Self {
        self.0.attachment = Some(Arc::new(AssertUnwindSafe(Box::new(attachment))));
        self
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Detail {
            kind,
            message: printable(message),
            path: String::new(),
            offset: None,
            attachment: None,
        }))
    }

    /// A refusal that names the [`Limits`](crate::Limits) field to raise.
    #[cold]
    pub(crate) fn limit(what: impl Display, field: &str) -> Self {
        error!(Limit, "{what}; to allow more, raise `Limits::{field}`")
    }

    /// Sets the offset, unless a more exact one is known.
    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset as u64);
        self
    }

    /// Removes an offset in a temporary datum, which the caller never sees.
    #[cold]
    pub(crate) fn without_offset(mut self) -> Self {
        self.0.offset = None;
        self
    }

    /// Makes the offset count from `start` bytes earlier: from the start of a file or message.
    #[cold]
    pub(crate) fn after(mut self, start: u64) -> Self {
        self.0.offset = Some(start.saturating_add(self.0.offset.unwrap_or(0)));
        self
    }

    /// Points at the compressed bytes at `start`, and moves the offset within them to the message.
    #[cold]
    pub(crate) fn in_compressed(mut self, start: u64) -> Self {
        if let Some(inner) = self.0.offset.replace(start) {
            self.0.message += &format!(", {inner} bytes into the decompressed data");
        }
        self
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn in_field(self, name: &str) -> Self {
        self.beneath(format_args!(".{}", clipped(name)))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn in_item(self, index: usize) -> Self {
        self.beneath(format_args!("[{index}]"))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn in_entry(self, key: &str) -> Self {
        self.beneath(format_args!("[{:?}]", clipped(key)))
    }

    /// Puts `step` at the front of the path.
    #[cold]
    pub(crate) fn beneath(mut self, step: impl Display) -> Self {
        self.0.path.insert_str(0, &printable(step));
        self
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)*))
    };
}
pub(crate) use error;

/// As `is_err`, but without borrowing the result.
///
/// The compiler builds a result directly in its return slot only if nothing borrows it. Otherwise it
/// copies the record inside, which stalls the processor because that was only just written.
macro_rules! failed {
    ($result:ident) => {
        match $result {
            Ok(_) => false,
            Err(_) => true,
        }
    };
}
pub(crate) use failed;

/// Borrows the value of a cached result, or clones its error.
#[inline]
pub(crate) fn borrow_cached<T>(kept: &Result<T>) -> Result<&T> {
    #[cold]
    #[inline(never)]
    fn copy(error: &Error) -> Error {
        error.clone()
    }
    kept.as_ref().map_err(copy)
}

/// The start of a name or a key, for a path. Input decides their length, and a path has one for each
/// level.
pub(crate) fn clipped(text: &str) -> &str {
    const MOST_CHARACTERS: usize = 200;
    text.char_indices().nth(MOST_CHARACTERS).map_or(text, |(end, _)| &text[..end])
}

/// Escapes control characters, since messages quote untrusted input and end up on terminals.
pub(crate) fn printable(text: impl Display) -> String {
    let text = text.to_string();
    if !text.contains(char::is_control) {
        return text;
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

impl Detail {
    fn path(&self) -> &str {
        self.path.strip_prefix('.').unwrap_or(&self.path)
    }
}

impl Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_AT_EACH_END: usize = 80;
        let path = self.path();
        let head = path.char_indices().nth(SHOWN_AT_EACH_END);
        let tail = path.char_indices().nth_back(SHOWN_AT_EACH_END);
        match (head, tail) {
            (Some((head, _)), Some((tail, _))) if head < tail => {
                write!(f, "{} ... {}: ", &path[..head], &path[tail..])?;
            }
            _ if path.is_empty() => {}
            _ => write!(f, "{path}: ")?,
        }
        f.write_str(&self.message)?;
        match self.offset {
            Some(offset) => write!(f, " (at byte {offset})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Detail {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let attachment = &self.attachment.as_ref()?.0;
        attachment.downcast_ref::<io::Error>().map(|source| source as _)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.kind())
    }
}

impl From<io::Error> for Error {
    #[cold]
    fn from(source: io::Error) -> Self {
        Self::new(ErrorKind::Io, &source).attach(source)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match (error.io_error(), error.kind()) {
            (Some(source), _) => source.kind(),
            (None, ErrorKind::UnexpectedEnd) => io::ErrorKind::UnexpectedEof,
            (None, _) => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}

impl serde::de::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self::new(ErrorKind::Custom, message)
    }

    #[cold]
    fn invalid_type(found: serde::de::Unexpected<'_>, wanted: &dyn serde::de::Expected) -> Self {
        use serde::de::Unexpected::*;
        let fitting = match found {
            Bool(_) => "`bool`",
            Signed(_) => "`i64`",
            Unsigned(_) => "`u64`",
            Float(_) => "`f64`",
            Str(_) => "`String`",
            Bytes(_) => "`serde_bytes::ByteBuf`",
            Unit => "an `Option`",
            Seq => "a `Vec`",
            Map => "a struct or a map",
            _ => "`avro_serde::Value`",
        };
        error!(Mismatch, "the data has {found}, the Rust type needs {wanted}; read it as {fitting}")
    }

    #[cold]
    fn invalid_value(found: serde::de::Unexpected<'_>, wanted: &dyn serde::de::Expected) -> Self {
        error!(InvalidValue, "{found} does not fit {wanted}")
    }

    #[cold]
    fn missing_field(field: &'static str) -> Self {
        error!(Mismatch, "the data has no field `{field}`")
    }
}

impl serde::ser::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self::new(ErrorKind::Custom, message)
    }
}
