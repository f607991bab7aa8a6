//! Turns a cell of CSV into plain JSON, as the type of its field asks.

use anyhow::{Result, bail, ensure};
use avro_serde::schema::{Field, LogicalType, Type, TypeKind};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::csv_output::unescaped;
use super::numeral::Numeral;

/// Plain JSON prints a timestamp beyond the calendar as a number, of at least this many digits.
/// Shorter numbers are refused, since a spreadsheet's day count would become another date.
const RAW_TIMESTAMP_DIGITS: usize = 18;

/// What the field of a column accepts. It is worked out once, and not for each cell.
pub struct Column {
    /// The field's name and a colon, as JSON. It is empty if the cell is the whole datum.
    key: String,
    has_default: bool,
    accepts_null: bool,
    accepts_booleans: bool,
    accepts_numbers: bool,
    accepts_floats: bool,
    accepts_timestamps: bool,
    accepts_strings: bool,
    /// A string or bytes.
    accepts_text: bool,
    /// An array or an object.
    accepts_nested: bool,
    /// Whether spaces around a cell are part of its value.
    is_verbatim: bool,
}

impl Column {
    pub fn new(ty: Type<'_>, field: Option<Field<'_>>) -> Self {
        use {LogicalType::*, TypeKind::*};
        let types = || ty.branches().chain([ty]);
        let plain = || types().filter(|ty| ty.logical_type().is_none()).map(Type::kind);
        let logical = || types().filter_map(Type::logical_type);
        let accepts = |kinds: &[TypeKind]| plain().any(|kind| kinds.contains(&kind));
        Self {
            key: field.map(|field| format!("{}:", Value::from(field.name()))).unwrap_or_default(),
            has_default: field.is_some_and(|field| field.default_json().is_some()),
            accepts_null: accepts(&[Null]),
            accepts_booleans: accepts(&[Boolean]),
            accepts_numbers: accepts(&[Int, Long, Float, Double]) || types().any(Type::is_decimal),
            accepts_floats: accepts(&[Float, Double]),
            accepts_timestamps: logical().any(|it| matches!(it, Timestamp(_) | LocalTimestamp(_))),
            accepts_strings: accepts(&[String]),
            accepts_text: accepts(&[String, Bytes]),
            accepts_nested: accepts(&[Record, Array, Map]) || logical().any(|it| it == Duration),
            is_verbatim: plain().any(|kind| matches!(kind, String | Bytes | Fixed(_))),
        }
    }

    /// Whether an empty cell could be either null or empty text.
    pub fn is_nullable_text(&self) -> bool {
        self.accepts_null && self.accepts_text
    }

    pub fn append_empty_text(&self, json: &mut Vec<u8>) {
        self.append_key(json);
        json.extend_from_slice(b"\"\"");
    }

    /// Appends the member for `cell` to the object in `json`, unless the field takes its default.
    pub fn append(&self, cell: &str, decimal_mark: Option<char>, json: &mut Vec<u8>) -> Result<()> {
        let text = unescaped(if self.is_verbatim { cell } else { cell.trim() });
        if text.is_empty() && !self.accepts_null && !self.is_verbatim {
            ensure!(
                self.has_default,
                "the cell is empty, and the field has no null and no default"
            );
            return Ok(());
        }
        self.append_key(json);
        if let Some(number) = self.number(cell, text, decimal_mark)? {
            number.append_json(json);
        } else if let Some(literal) = self.literal(text) {
            json.extend_from_slice(literal.as_bytes());
        } else {
            serde_json::to_writer(json, text)?;
        }
        Ok(())
    }

    fn append_key(&self, json: &mut Vec<u8>) {
        json.extend((json.len() > 1).then_some(b','));
        json.extend_from_slice(self.key.as_bytes());
    }

    /// The number in `text`, if the field is to get it as one.
    fn number<'t>(
        &self,
        cell: &str,
        text: &'t str,
        mark: Option<char>,
    ) -> Result<Option<Numeral<'t>>> {
        let is_wanted =
            self.accepts_numbers || self.accepts_timestamps && text.len() >= RAW_TIMESTAMP_DIGITS;
        let Some(number) = is_wanted.then(|| Numeral::parse(text)).flatten() else {
            return Ok(None);
        };
        match (number.mark, mark) {
            // In a union with text, an apostrophe or a leading zero marks text.
            _ if self.accepts_text && (text != cell || number.is_code()) => Ok(None),
            (Some(used), Some(mark)) if used != mark && self.accepts_strings => Ok(None),
            (Some(used), Some(mark)) if used != mark => bail!(
                "{text:?} is no number, since the decimal mark is {mark:?}: remove any thousands \
                 separators, or give --decimal-mark"
            ),
            (Some(used), None) if number.is_ambiguous() => bail!(
                "the {used:?} in {text:?} could be a decimal mark or a thousands separator: give \
                 --decimal-mark"
            ),
            _ => Ok(Some(number)),
        }
    }

    /// The JSON of a null, a boolean, a float that is not finite, or a nested value.
    fn literal<'t>(&self, text: &'t str) -> Option<&'t str> {
        const BOOLEANS: [(&str, &str); 2] = [("true", "true"), ("false", "false")];
        const FLOATS: [(&str, &str); 5] = [
            ("nan", "NaN"),
            ("inf", "Infinity"),
            ("infinity", "Infinity"),
            ("-inf", "-Infinity"),
            ("-infinity", "-Infinity"),
        ];
        if text.is_empty() {
            return self.accepts_null.then_some("null");
        }
        if text.starts_with(['[', '{']) {
            let is_json = self.accepts_nested && serde_json::from_str::<IgnoredAny>(text).is_ok();
            return is_json.then_some(text);
        }
        let booleans = if self.accepts_booleans { &BOOLEANS[..] } else { &[] };
        let floats = if self.accepts_floats && !self.accepts_strings { &FLOATS[..] } else { &[] };
        let mut words = booleans.iter().chain(floats);
        words.find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|&(_, json)| json)
    }
}
