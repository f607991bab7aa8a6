//! A schema as JSON data instead of text: serde's traits, and `serde_json::Value`.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, Error as _};
use serde::ser::{Error as _, Serialize, Serializer};

use super::tree::{Json, MAX_LEVELS, unquote};
use super::{Parser, Schema};
use crate::error::{Error, Result, borrow_cached, error};

impl Schema {
    /// Parses a schema that is JSON data, and checks it as [`parse`](Self::parse) does.
    ///
    /// ```
    /// use avro_serde::Schema;
    /// use serde_json::json;
    ///
    /// let schema = Schema::from_json(&json!({"type": "array", "items": "int"}))?;
    /// let mut wider = schema.to_json()?;
    /// wider["items"] = json!("long");
    /// assert_eq!(Schema::from_json(&wider)?.to_string(), r#"{"type":"array","items":"long"}"#);
    /// # Ok::<(), avro_serde::Error>(())
    /// ```
    pub fn from_json(json: &serde_json::Value) -> Result<Self> {
        Parser::default().parse_json(json)
    }

    /// The JSON that `Display` prints, as data.
    ///
    /// # Errors
    ///
    /// An attribute has a number that `serde_json::Value` would round, or nests hundreds of levels deep.
    pub fn to_json(&self) -> Result<serde_json::Value> {
        serde_json::to_value(self.json_data()?).map_err(|cause| error!(Schema, "{cause}"))
    }

    /// The schema's JSON, parsed on first use and kept.
    fn json_data(&self) -> Result<&Data> {
        let parse = || Data::parse(&mut &*self.to_string(), MAX_LEVELS, false);
        borrow_cached(self.cache().get_or_insert::<Data, _>(parse))
    }
}

impl Parser {
    /// As [`Schema::from_json`]. The limit on the size of a text does not apply.
    pub fn parse_json(&self, json: &serde_json::Value) -> Result<Schema> {
        let tree = Json::from_data(json).map_err(|cause| error!(Schema, "{cause}"))?;
        self.parse_tree(&tree)
    }

    fn parse_tree(&self, tree: &Json<'_>) -> Result<Schema> {
        Ok(self.validate(super::parse::parse_tree(tree, self.lenient)?)?.swap_remove(0))
    }
}

impl TryFrom<&serde_json::Value> for Schema {
    type Error = Error;

    fn try_from(json: &serde_json::Value) -> Result<Self> {
        Self::from_json(json)
    }
}

impl TryFrom<serde_json::Value> for Schema {
    type Error = Error;

    fn try_from(json: serde_json::Value) -> Result<Self> {
        Self::from_json(&json)
    }
}

impl TryFrom<&Schema> for serde_json::Value {
    type Error = Error;

    fn try_from(schema: &Schema) -> Result<Self> {
        schema.to_json()
    }
}

/// The schema's JSON as nested data, or as its text in a format that is not human-readable.
impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.collect_str(self);
        }
        self.json_data().map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// Takes the schema's JSON as nested data, or as a string that holds its text, as a schema
/// registry sends it. The schema is checked as by [`Schema::parse`].
impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(D::Error::custom);
        }
        match Json::from_data(deserializer)? {
            // Only a primitive type is a bare name here, since no other is defined.
            Json::Text(text) if text.contains(['{', '[', '"']) => text.parse(),
            tree => Parser::default().parse_tree(&tree),
        }
        .map_err(D::Error::custom)
    }
}

/// JSON whose objects keep their order and whose numbers are exact, unlike `serde_json::Value`.
enum Data {
    Null,
    Boolean(bool),
    Integer(i128),
    Double(f64),
    Text(Box<str>),
    List(Vec<Data>),
    Object(Vec<(Box<str>, Data)>),
}

impl Data {
    /// Takes one value off `json`, which is valid and has no white space. A number within a default
    /// may have more digits than a double, since it stands for the nearest one.
    fn parse(json: &mut &str, levels: usize, in_default: bool) -> Result<Self> {
        let Some(rest) = json.strip_prefix(['[', '{']) else {
            return Self::scalar(json, in_default);
        };
        let too_deep = || error!(Limit, "the schema's JSON nests more than {MAX_LEVELS} deep");
        let (levels, is_list) =
            (levels.checked_sub(1).ok_or_else(too_deep)?, json.starts_with('['));
        let (mut items, mut members) = (Vec::new(), Vec::new());
        *json = rest;
        while !json.starts_with([']', '}']) {
            if is_list {
                items.push(Self::parse(json, levels, in_default)?);
            } else {
                let key: Box<str> = take_string(json)?.into();
                *json = &json[1..];
                let value = Self::parse(json, levels, in_default || &*key == "default")?;
                members.push((key, value));
            }
            *json = json.trim_start_matches(',');
        }
        *json = &json[1..];
        Ok(if is_list { Self::List(items) } else { Self::Object(members) })
    }

    fn scalar(json: &mut &str, in_default: bool) -> Result<Self> {
        if json.starts_with('"') {
            return Ok(Self::Text(take_string(json)?.into()));
        }
        let (word, rest) = json.split_at(json.find([',', ']', '}']).unwrap_or(json.len()));
        *json = rest;
        Ok(match (word, word.parse::<i128>()) {
            ("null", _) => Self::Null,
            ("true" | "false", _) => Self::Boolean(word == "true"),
            (_, Ok(integer)) if word != "-0" && (!in_default || i64::try_from(integer).is_ok()) => {
                Self::Integer(integer)
            }
            _ => {
                let nearest = word.parse().ok().filter(|n: &f64| in_default && n.is_finite());
                let inexact = || error!(Schema, "the number {word:.60} would be rounded");
                Self::Double(nearest.or_else(|| exact_double(word)).ok_or_else(inexact)?)
            }
        })
    }
}

/// Takes the string that `json` starts with.
fn take_string<'a>(json: &mut &'a str) -> Result<Cow<'a, str>> {
    let mut escaped = false;
    let length = json.bytes().skip(1).position(|byte| {
        let is_end = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        is_end
    });
    let (quoted, rest) = json.split_at(length.map_or(json.len(), |length| length + 2));
    *json = rest;
    unquote(quoted).ok_or_else(|| error!(Schema, "the string {quoted:.60} is not valid Unicode"))
}

/// The double that prints as the same number as the JSON number `text`, if there is one.
pub(crate) fn exact_double(text: &str) -> Option<f64> {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let number = text.parse().ok().filter(|number: &f64| number.is_finite())?;
    (digits(text) == digits(&format!("{number:e}"))).then_some(number)
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Boolean(flag) => serializer.serialize_bool(flag),
            Self::Integer(number) => match (i64::try_from(number), u64::try_from(number)) {
                (Ok(signed), _) => serializer.serialize_i64(signed),
                (_, Ok(unsigned)) => serializer.serialize_u64(unsigned),
                _ => serializer.serialize_i128(number),
            },
            Self::Double(number) => serializer.serialize_f64(number),
            Self::Text(ref text) => serializer.serialize_str(text),
            Self::List(ref items) => serializer.collect_seq(items),
            Self::Object(ref members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}
