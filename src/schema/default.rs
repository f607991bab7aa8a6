//! Encodes field defaults from JSON into Avro's binary form, once, when a schema is built.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, Deserialize, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::model::{Graph, Kind, NodeId};
use super::tree::unquote;
use super::{MAX_NESTING, Type, TypeKind};
use crate::error::{Error, ErrorKind, Result, error};
use crate::wire::Output;

/// Bounds the work for one schema, since an omitted field takes its own default, which can double
/// at each level, and a union tries its branches in turn. Counted in bytes of JSON looked at.
const WORK_LIMIT: usize = 64 << 20;
const WORK_FOR_EACH_VALUE: usize = 256;

/// Encodes each default of `records` that is not encoded yet. A lenient pass leaves out bad ones.
pub(super) fn encode_all(
    graph: &mut Graph,
    records: impl Iterator<Item = NodeId>,
    lenient: bool,
) -> Result<()> {
    let mut encoder = Encoder { out: std::mem::take(&mut graph.defaults), work_left: WORK_LIMIT };
    let mut encoded = Vec::new();
    for id in records {
        let record = Type { graph, id };
        for (index, field) in record.fields().enumerate() {
            let (Some(json), None) = (field.default_json(), &field.node.default_bytes) else {
                continue;
            };
            let start = encoder.out.len();
            // Only expansion is bounded: each default has enough for its own text.
            encoder.work_left += WORK_FOR_EACH_VALUE * 2 * json.len();
            match encoder.value(field.ty(), json, 0) {
                Ok(()) => encoded.push((id, index, start..encoder.out.len())),
                Err(_) if lenient => encoder.out.truncate(start),
                Err(cause) => {
                    let error = error!(Schema, "the default is not valid: {cause}");
                    return Err(error.in_field(field.name()).beneath(record.label()));
                }
            }
        }
    }
    graph.defaults = encoder.out;
    for (id, index, range) in encoded {
        if let Kind::Record(fields) = &mut graph.nodes[id].kind {
            fields[index].default_bytes = Some(range);
        }
    }
    Ok(())
}

/// The bytes of a JSON string that has one code point for each.
pub(crate) fn code_points_to_bytes(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|character| u8::try_from(character).ok()).collect()
}

struct Encoder {
    out: Vec<u8>,
    work_left: usize,
}

impl Encoder {
    fn value(&mut self, ty: Type<'_>, json: &str, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(error!(
                Limit,
                "it refers to itself, or nests more than {MAX_NESTING} deep"
            ));
        }
        let work = WORK_FOR_EACH_VALUE + json.len() + ty.fields().len() + ty.symbols().len();
        self.work_left = (self.work_left.checked_sub(work))
            .ok_or_else(|| error!(Limit, "it expands to too large a value"))?;
        let misfit = || misfit(ty, json);
        match (ty.kind(), ty.items()) {
            (TypeKind::Union, _) => self.union(ty, json, depth),
            (TypeKind::Record, _) => self.record(ty, members(json).ok_or_else(misfit)?, depth),
            (TypeKind::Array, Some(items)) => {
                let list: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| misfit())?;
                self.collection(items, list.into_iter().map(|item| (None, item)).collect(), depth)
            }
            (_, Some(values)) => {
                let entries = members(json).ok_or_else(misfit)?.into_iter();
                self.collection(values, entries.map(|(key, raw)| (Some(key), raw)).collect(), depth)
            }
            (_, None) => self.scalar(ty, json).ok_or_else(misfit),
        }
    }

    fn scalar(&mut self, ty: Type<'_>, json: &str) -> Option<()> {
        let out = &mut self.out;
        // Java also takes numbers in quotes here, which is how NaN and the infinities are written.
        let number = || unquote(json).unwrap_or(json.into());
        let integer = || json.strip_suffix(".0").unwrap_or(json);
        match ty.kind() {
            TypeKind::Null if json == "null" => {}
            TypeKind::Boolean => out.push(json.parse::<bool>().ok()?.into()),
            TypeKind::Int => out.put_long(integer().parse::<i32>().ok()?.into()),
            TypeKind::Long => out.put_long(integer().parse().ok()?),
            TypeKind::Float => out.extend(number().parse::<f32>().ok()?.to_le_bytes()),
            TypeKind::Double => out.extend(number().parse::<f64>().ok()?.to_le_bytes()),
            TypeKind::String => out.put_bytes(unquote(json)?.as_bytes()),
            TypeKind::Bytes => out.put_bytes(&code_points_to_bytes(&unquote(json)?)?),
            TypeKind::Fixed(size) => {
                out.extend(code_points_to_bytes(&unquote(json)?).filter(|b| b.len() == size)?);
            }
            TypeKind::Enum => {
                let default = unquote(json)?;
                out.put_length(ty.symbols().position(|symbol| symbol == default)?);
            }
            _ => return None,
        }
        Some(())
    }

    fn union(&mut self, ty: Type<'_>, json: &str, depth: usize) -> Result<()> {
        let start = self.out.len();
        // A string is a quoted number only if no branch takes it as a string.
        let is_float =
            |branch: Type<'_>| matches!(branch.kind(), TypeKind::Float | TypeKind::Double);
        for last_resort in [false, true] {
            for (index, branch) in ty.branches().enumerate() {
                if last_resort != (is_float(branch) && json.starts_with('"')) {
                    continue;
                }
                self.out.put_length(index);
                match self.value(branch, json, depth + 1) {
                    Err(error) if error.kind() != ErrorKind::Limit => self.out.truncate(start),
                    settled => return settled,
                }
            }
        }
        Err(misfit(ty, json))
    }

    fn record(
        &mut self,
        ty: Type<'_>,
        members: Vec<(String, &RawValue)>,
        depth: usize,
    ) -> Result<()> {
        let stated: HashMap<_, _> = members.into_iter().collect();
        for field in ty.fields() {
            let json = stated.get(field.name()).map(|raw| raw.get()).or(field.default_json());
            match (json, &field.node.default_bytes) {
                (Some(json), _) => self.value(field.ty(), json, depth + 1),
                (None, Some(unprinted)) => {
                    self.out.extend_from_within(unprinted.clone());
                    Ok(())
                }
                (None, None) => Err(error!(Schema, "this field is missing and has no default")),
            }
            .map_err(|error| error.in_field(field.name()))?;
        }
        Ok(())
    }

    fn collection(
        &mut self,
        items: Type<'_>,
        entries: Vec<(Option<String>, &RawValue)>,
        depth: usize,
    ) -> Result<()> {
        if !entries.is_empty() {
            self.out.put_length(entries.len());
        }
        for (key, raw) in entries {
            if let Some(key) = key {
                self.out.put_bytes(key.as_bytes());
            }
            self.value(items, raw.get(), depth + 1)?;
        }
        self.out.push(0);
        Ok(())
    }
}

fn misfit(ty: Type<'_>, json: &str) -> Error {
    let shown = json.char_indices().nth(60).map_or(json, |(end, _)| &json[..end]);
    error!(Schema, "{shown} does not fit {ty}")
}

/// The members of a JSON object, in order.
fn members(json: &str) -> Option<Vec<(String, &RawValue)>> {
    serde_json::from_str(json).ok().map(|Members(members)| members)
}

struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: de::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
