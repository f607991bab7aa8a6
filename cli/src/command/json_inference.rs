//! Infers a schema from all records of JSON.
//!
//! One pass notes what each path holds, with no allocation for a path that is known. `arrow-json`
//! then chooses the types from a single record that has every path. It sees neither the order of an
//! object's members nor the digits of a number, so those are applied afterwards.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use avro_serde::Schema;
use avro_serde::schema::Parser;
use avro_serde_arrow::arrow_schema::{self, DataType, Field, Fields};
use serde_json::Value;

use super::json_input::JsonInput;
use super::json_paths::{Kind, Member, Paths};
use super::rejects::BadRecords;

pub struct Inferred {
    pub schema: Schema,
    /// The same, but its fields are named as in the JSON even where Avro does not allow that.
    pub as_in_json: Schema,
}

#[derive(Default)]
pub struct JsonInference(Paths);

impl JsonInference {
    /// Examines the records of one input.
    pub fn add(&mut self, input: JsonInput<impl Read>, bad: &mut BadRecords) -> Result<()> {
        input.read_into(&mut self.0, bad)
    }

    pub fn finish(self, parser: Parser) -> Result<Inferred> {
        let root = &self.0.root;
        ensure!(
            root.seen.kind.is_some(),
            "there is no record to infer a schema from: give --schema"
        );
        let inferred =
            arrow_json::reader::infer_json_schema_from_iterator([Ok(example(root))].into_iter())?;
        let fields = exact_fields(root, inferred.fields())?;
        let schema = avro_serde_arrow::from_arrow_schema(&arrow_schema::Schema::new(fields))?;
        let mut json = serde_json::from_str(&schema.to_string())?;
        restore_names(&mut json);
        Ok(Inferred { schema, as_in_json: parser.lenient().parse(&json.to_string())? })
    }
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

/// A value with the type of all that `member` has held.
fn example(member: &Member) -> Value {
    match member.seen.kind {
        None => Value::Null,
        Some(Kind::Boolean) => true.into(),
        Some(Kind::String) => "".into(),
        Some(Kind::Number) if member.seen.exceeds_long => 0.5.into(),
        Some(Kind::Number) => 0.into(),
        // `arrow-json` refuses a null among objects or arrays, and every item may be null.
        Some(Kind::Array) => {
            member.items.as_deref().map(example).filter(|it| !it.is_null()).into_iter().collect()
        }
        Some(Kind::Object) => member.members.iter().map(|(name, it)| (name, example(it))).collect(),
    }
}

fn exact_fields(object: &Member, inferred: &Fields) -> Result<Fields> {
    let mut fields: Vec<_> = inferred.iter().map(|it| (object.indexes[it.name()], it)).collect();
    fields.sort_by_key(|&(index, _)| index);
    fields.into_iter().map(|(index, field)| exact_field(&object.members[index].1, field)).collect()
}

fn exact_field(member: &Member, inferred: &Field) -> Result<Field> {
    let data_type = match (inferred.data_type(), &member.items) {
        (DataType::Struct(fields), _) => exact_fields(member, fields).map(DataType::Struct),
        (DataType::List(item), Some(items)) => {
            exact_field(items, item).map(|item| DataType::List(item.into()))
        }
        (DataType::Float64, _) => member
            .seen
            .digits
            .exact_type()
            .context("neither a double nor a decimal holds all these numbers: give --schema"),
        (other, _) => Ok(other.clone()),
    };
    Ok(Field::new(inferred.name(), data_type.with_context(|| inferred.name().clone())?, true))
}
