//! Holds the verdicts of `schema_diff` to what a decoder does with random datums.

use avro_serde::{
    ChangeKind, DataEffect, Decoder, RandomDatums, Schema, Value, compatibility, schema_diff,
};
use pretty_assertions::assert_eq;

use crate::checks::Outcome;
use crate::generate::{Datum, Model, Source};
use crate::{naive, run};

/// The scalars of a datum, sorted. An integer is left blank, since it may be a symbol's index.
fn scalars(bytes: &[u8], schema: &Schema) -> Vec<String> {
    let mut pending = vec![naive::decode(schema.root(), bytes).unwrap().0];
    let mut found = Vec::new();
    while let Some(datum) = pending.pop() {
        match datum {
            Datum::Array(parts) | Datum::Record(parts) => pending.extend(parts),
            Datum::Map(entries) => pending.extend(entries.into_iter().map(|(_, value)| value)),
            Datum::Branch(_, content) => pending.push(*content),
            Datum::Number(_) => found.push(String::new()),
            scalar => found.push(format!("{scalar:?}")),
        }
    }
    found.sort();
    found
}

#[test]
fn a_diff_foretells_what_reading_does() {
    run(|input| {
        let mut source = Source::new(input);
        let model = Model::generate(&mut source);
        let mut schemas = [model.schema(), model.evolved(&mut source).schema()];
        schemas.rotate_left(source.one_in(4).into());
        let [old, new] = &schemas;
        let diff = schema_diff(old, new);
        let (effect, context) = (diff.effect(), format!("old {old}\nnew {new}\n{diff}"));
        let only_docs = diff.changes().iter().all(|it| it.kind == ChangeKind::DocChanged);
        assert_eq!(only_docs, old == new, "{context}");
        if effect == DataEffect::Unreadable {
            assert!(!compatibility(old, new).is_compatible(), "{context}");
        }
        let Ok(decoder) = Decoder::new(old, new) else {
            assert_eq!(effect, DataEffect::Unreadable, "{context}");
            return Outcome::Refused;
        };
        let Ok(mut datums) = RandomDatums::new(old, source.any()) else {
            return Outcome::Abandoned;
        };
        let can_fail = diff.changes().iter().any(|change| change.can_fail);
        for _ in 0..8 {
            let mut datum = Vec::new();
            datums.append(&mut datum).unwrap();
            let before = scalars(&datum, old);
            let Ok(value) = decoder.decode::<Value>(&datum) else {
                assert!(effect == DataEffect::Unreadable || can_fail, "{context}");
                continue;
            };
            // Text under `uuid` is read as it is, and is refused only when it is written.
            let Ok(after) = avro_serde::to_vec(&value, new) else { continue };
            let after = scalars(&after, new);
            match effect {
                DataEffect::Kept => assert_eq!(after, before, "{context}"),
                DataEffect::Converted => assert_eq!(after.len(), before.len(), "{context}"),
                DataEffect::Defaulted => assert!(after.len() >= before.len(), "{context}"),
                _ => {}
            }
        }
        Outcome::Accepted
    });
}
