//! A schema's JSON as a tree that borrows from the text.
//!
//! Only the members that hold types are parsed. The rest stay raw, which keeps the numbers in
//! defaults and attributes exact.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::MAX_NESTING;

/// How deep a schema's JSON may nest. A record takes three levels: itself, its list of fields, and
/// a field.
pub(super) const MAX_LEVELS: usize = 3 * MAX_NESTING + 1;

#[derive(Clone)]
pub(super) enum Json<'a> {
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
    Raw(Cow<'a, str>),
}

impl<'a> Json<'a> {
    pub(super) fn parse(text: &'a str) -> serde_json::Result<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        deserializer.disable_recursion_limit();
        let tree = JsonVisitor { levels_left: MAX_LEVELS, keeps_raw: true }
            .deserialize(&mut deserializer)?;
        deserializer.end()?;
        Ok(tree)
    }

    /// Reads JSON from any serde format. Only numbers, booleans and null stay raw.
    pub(super) fn from_data<D: de::Deserializer<'a>>(data: D) -> Result<Self, D::Error> {
        JsonVisitor { levels_left: MAX_LEVELS, keeps_raw: false }.deserialize(data)
    }

    /// About how long the value's text is.
    pub(super) fn length(&self) -> usize {
        2 + match self {
            Self::Text(text) | Self::Raw(text) => text.len(),
            Self::List(items) => items.iter().map(Self::length).sum(),
            Self::Object(members) => {
                members.iter().map(|(key, value)| key.len() + value.length()).sum()
            }
        }
    }

    /// The value of a string.
    pub(super) fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Raw(raw) => unquote(raw),
            _ => None,
        }
    }

    /// The values of a list of strings.
    pub(super) fn texts(&self) -> Option<Vec<String>> {
        match self {
            Self::Raw(raw) => serde_json::from_str(raw).ok(),
            Self::List(items) => {
                items.iter().map(|item| item.text().map(Cow::into_owned)).collect()
            }
            _ => None,
        }
    }

    /// The value as JSON with no white space.
    pub(super) fn compact(&self) -> Cow<'_, str> {
        if let Self::Raw(raw) = self
            && !raw.starts_with(['[', '{'])
        {
            return Cow::Borrowed(raw);
        }
        let mut out = String::new();
        self.append_compact(&mut out);
        out.into()
    }

    fn append_compact(&self, out: &mut String) {
        let separator = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Text(text) => *out += &quote(text),
            Self::Raw(raw) => *out += &compact(raw),
            Self::List(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    *out += separator(index);
                    item.append_compact(out);
                }
                out.push(']');
            }
            Self::Object(members) => {
                out.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    out.extend([separator(index), &quote(key), ":"]);
                    value.append_compact(out);
                }
                out.push('}');
            }
        }
    }

    /// The address of a piece of the text within this value, from which its line is worked out.
    pub(super) fn address(&self) -> Option<usize> {
        match self {
            Self::Text(Cow::Borrowed(text)) | Self::Raw(Cow::Borrowed(text)) => {
                Some(text.as_ptr().addr())
            }
            Self::List(items) => items.first()?.address(),
            Self::Object(members) => members.first()?.1.address(),
            _ => None,
        }
    }
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The value of `json`, a valid JSON text, if it is a string.
pub(crate) fn unquote(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str::<String>(json).ok().map(Cow::Owned)
    } else {
        Some(Cow::Borrowed(inner))
    }
}

/// `json`, a valid JSON text, without the white space between its tokens.
pub(crate) fn compact(json: &str) -> String {
    let kept = characters(json)
        .filter(|(character, is_quoted)| *is_quoted || !character.is_ascii_whitespace());
    kept.map(|(character, _)| character).collect()
}

/// `text` with quotes around each bare `NaN`, `Infinity` and `-Infinity`, as Python writes them.
pub(super) fn quote_non_finite(text: &str) -> String {
    let (mut out, mut copied, mut at) = (String::with_capacity(text.len()), 0, 0);
    for (character, in_string) in characters(text) {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        if !in_string
            && at >= copied
            && let Some(word) = words.find(|word| text[at..].starts_with(word))
        {
            out.extend([&text[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
        at += character.len_utf8();
    }
    out + &text[copied..]
}

/// Whether the lists and objects of `json`, a valid JSON text, nest more than `levels` deep.
pub(super) fn nests_beyond(json: &str, levels: usize) -> bool {
    let mut depth = 0;
    json.len() > 2 * levels
        && characters(json).any(|marked| {
            depth += usize::from(matches!(marked, ('[' | '{', false)));
            depth -= usize::from(matches!(marked, (']' | '}', false)));
            depth > levels
        })
}

/// The characters of a valid JSON text, each with whether a string is open after it.
pub(super) fn characters(json: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut in_string, mut escaped) = (false, false);
    json.chars().map(move |character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        (character, in_string)
    })
}

#[derive(Clone, Copy)]
struct JsonVisitor {
    levels_left: usize,
    /// Whether members that hold no types are kept as text, which only `serde_json` can give.
    keeps_raw: bool,
}

impl JsonVisitor {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        match self.levels_left.checked_sub(1) {
            Some(levels_left) => Ok(Self { levels_left, ..self }),
            None => Err(E::custom(format_args!("types nest more than {MAX_NESTING} deep"))),
        }
    }
}

impl<'de> DeserializeSeed<'de> for JsonVisitor {
    type Value = Json<'de>;

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<Json<'de>, D::Error> {
        json.deserialize_any(self)
    }
}

macro_rules! visit_as_raw {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Json<'de>, E> {
            Ok(Json::Raw(serde_json::Value::from(value).to_string().into()))
        }
    )*};
}

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    visit_as_raw!(visit_bool(bool), visit_i64(i64), visit_u64(u64));

    fn visit_i128<E>(self, number: i128) -> Result<Json<'de>, E> {
        Ok(Json::Raw(number.to_string().into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(match serde_json::Number::from_f64(number) {
            Some(finite) => Json::Raw(finite.to_string().into()),
            None => Json::Text(number.to_string().replace("inf", "Infinity").into()),
        })
    }

    fn visit_none<E: de::Error>(self) -> Result<Json<'de>, E> {
        self.visit_unit()
    }

    fn visit_some<D: de::Deserializer<'de>>(self, json: D) -> Result<Json<'de>, D::Error> {
        self.deserialize(json)
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Raw("null".into()))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json<'de>, A::Error> {
        let deeper = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(deeper)? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Json<'de>, A::Error> {
        let deeper = self.deeper()?;
        let mut members = Vec::new();
        while let Some(key) = object.next_key_seed(deeper)? {
            let Json::Text(key) = key else {
                return Err(de::Error::custom("a key must be a string"));
            };
            let value = match &*key {
                // With serde_json's `arbitrary_precision` feature, a number comes as this object.
                "$serde_json::private::Number" => {
                    let text = object.next_value::<String>()?;
                    return match text.parse::<f64>() {
                        Ok(number) if number.is_finite() && self.keeps_raw => {
                            self.visit_f64(number)
                        }
                        Ok(_) if !self.keeps_raw && text.parse::<serde_json::Number>().is_ok() => {
                            Ok(Json::Raw(text.into()))
                        }
                        _ => Err(de::Error::custom("number out of range")),
                    };
                }
                "type" | "items" | "values" | "fields" => object.next_value_seed(deeper)?,
                _ if !self.keeps_raw => object.next_value_seed(deeper)?,
                _ => Json::Raw(object.next_value::<&RawValue>()?.get().into()),
            };
            if members.is_empty() {
                // Enough for the usual field. An empty object takes no room.
                members = Vec::with_capacity(5);
            }
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}
