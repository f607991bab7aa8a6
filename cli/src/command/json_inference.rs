//! Infers a schema from all records of JSON.
//!
//! `arrow-json` chooses the types. It sees neither the order of an object's members nor the digits of
//! a number, so those are noted here.

use std::collections::HashMap;
use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};
use avro_serde::Schema;
use avro_serde::schema::Parser;
use avro_serde_arrow::arrow_schema::{self, ArrowError, DataType, Field, Fields};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::json_input::JsonInput;
use super::numeral::{Digits, Numeral};
use super::table;

const MAX_DEPTH: usize = 32;
/// Objects whose keys are data would otherwise make a field for each key.
const MAX_FIELDS: usize = 10_000;

pub struct Inferred {
    pub schema: Schema,
    /// The same, but its fields are named as in the JSON even where Avro does not allow that.
    pub as_in_json: Schema,
}

/// `files` gives each input with its name, and `all` names them together.
pub fn infer(
    mut files: impl Iterator<Item = Result<(String, JsonInput<impl Read>)>>,
    all: String,
    parser: Parser,
) -> Result<Inferred> {
    let (mut root, mut field_count) = (Member::default(), 0);
    let mut current = files.next().transpose()?;
    let mut read_chunk = || {
        let Some((name, input)) = &mut current else { return Ok(None) };
        let mut outlines = Vec::new();
        let has_read = input.read_chunk(|text, is_last, locate| {
            let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
            let json = match values.next().context("expected a record")? {
                Err(error) if error.is_eof() && !is_last => return Ok(None),
                json => json.map_err(|error| anyhow!("{}: in this record, {error}", locate(0)))?,
            };
            ensure!(
                json.get().starts_with('{'),
                "{}: a schema is inferred only from objects: give --schema",
                locate(0)
            );
            outlines
                .push(root.add(json.get(), "", 0, &mut field_count).with_context(|| locate(0))?);
            Ok(Some(&text[values.byte_offset()..]))
        });
        if !has_read.with_context(|| name.clone())? {
            current = files.next().transpose()?;
        }
        anyhow::Ok(Some(outlines))
    };
    let mut failure = None;
    let chunks = std::iter::from_fn(|| read_chunk().map_err(|it| failure = Some(it)).ok()?);
    let outlines = chunks.flatten().map(Ok::<_, ArrowError>);
    let inferred = arrow_json::reader::infer_json_schema_from_iterator(outlines);
    failure.map_or(Ok(()), Err)?;
    inferred.map_err(Into::into).and_then(|it| schemas(&root, it.fields(), parser)).context(all)
}

fn schemas(root: &Member, inferred: &Fields, parser: Parser) -> Result<Inferred> {
    ensure!(root.kind.is_some(), "there is no record to infer a schema from: give --schema");
    let fields = root.exact_fields(inferred)?;
    let schema = avro_serde_arrow::from_arrow_schema(&arrow_schema::Schema::new(fields))?;
    let mut json = serde_json::from_str(&schema.to_string())?;
    restore_names(&mut json);
    Ok(Inferred { schema, as_in_json: parser.lenient().parse(&json.to_string())? })
}

/// Gives each renamed field its alias, which is its name in the JSON.
fn restore_names(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(restore_names),
        Value::Object(members) => {
            if let Some(mut aliases) = members.remove("aliases") {
                members.insert("name".to_owned(), aliases[0].take());
            }
            members.values_mut().for_each(restore_names);
        }
        _ => {}
    }
}

/// What has been seen at one path.
#[derive(Default)]
struct Member {
    /// The order in which it first appeared in its object.
    position: usize,
    kind: Option<&'static str>,
    digits: Digits,
    members: HashMap<String, Member>,
    items: Option<Box<Member>>,
}

impl Member {
    /// Notes `json`, and returns a value of the same type to infer from.
    fn add(&mut self, json: &str, path: &str, depth: usize, fields: &mut usize) -> Result<Value> {
        ensure!(depth <= MAX_DEPTH, "a value is over {MAX_DEPTH} levels deep: give --schema");
        let (kind, outline) = match json.as_bytes()[0] {
            b'n' => return Ok(Value::Null),
            b't' | b'f' => ("a boolean", true.into()),
            b'"' => ("a string", "".into()),
            b'[' => {
                let (member, mut items) = (self.items.get_or_insert_default(), Vec::new());
                for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                    items.push(member.add(item.get(), path, depth + 1, fields)?);
                }
                // `arrow-json` refuses a null among objects or arrays, and every item may be null.
                items.retain(|item| !item.is_null());
                ("an array", items.into())
            }
            b'{' => ("an object", self.add_members(json, path, depth + 1, fields)?),
            _ => {
                self.digits.add(&Numeral::parse(json).context("expected a number")?);
                ("a number", json.parse::<i64>().map_or(0.5.into(), Value::from))
            }
        };
        let earlier = *self.kind.get_or_insert(kind);
        ensure!(
            earlier == kind,
            "{path}: this is {kind}, but an earlier value is {earlier}: give --schema with a union"
        );
        Ok(outline)
    }

    fn add_members(
        &mut self,
        json: &str,
        path: &str,
        depth: usize,
        fields: &mut usize,
    ) -> Result<Value> {
        let mut outline = serde_json::Map::new();
        for (name, json) in table::members(json)? {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            let member = self.members.entry(name.clone()).or_insert_with(|| {
                *fields += 1;
                Member { position: *fields, ..Member::default() }
            });
            ensure!(
                *fields <= MAX_FIELDS,
                "there are over {MAX_FIELDS} fields: give --schema with a map"
            );
            outline.insert(name, member.add(json, &path, depth, fields)?);
        }
        Ok(outline.into())
    }

    fn exact_fields(&self, inferred: &Fields) -> Result<Fields> {
        let mut fields: Vec<_> = inferred.iter().map(|it| (it, &self.members[it.name()])).collect();
        fields.sort_by_key(|(_, member)| member.position);
        fields.into_iter().map(|(field, member)| member.exact_field(field)).collect()
    }

    fn exact_field(&self, inferred: &Field) -> Result<Field> {
        let data_type = match (inferred.data_type(), &self.items) {
            (DataType::Struct(fields), _) => self.exact_fields(fields).map(DataType::Struct),
            (DataType::List(item), Some(items)) => {
                items.exact_field(item).map(|item| DataType::List(item.into()))
            }
            (DataType::Float64, _) => self
                .digits
                .exact_type()
                .context("neither a double nor a decimal holds all these numbers: give --schema"),
            (other, _) => Ok(other.clone()),
        };
        Ok(Field::new(inferred.name(), data_type.with_context(|| inferred.name().clone())?, true))
    }
}
