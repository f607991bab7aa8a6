//! Makes new schemas, with recursion, shared types and every logical type.

use super::Source;
use super::model::{Annotation, Body, Field, Model, PRIMITIVES, Ty};

const ANNOTATED: [(&str, &str); 11] = [
    ("int", "date"),
    ("int", "time-millis"),
    ("long", "time-micros"),
    ("long", "timestamp-millis"),
    ("long", "timestamp-micros"),
    ("long", "timestamp-nanos"),
    ("long", "local-timestamp-millis"),
    ("long", "local-timestamp-micros"),
    ("long", "local-timestamp-nanos"),
    ("string", "uuid"),
    ("bytes", "big-decimal"),
];

impl Model {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let mut model = Self { definitions: Vec::new(), root: Ty::Union(vec![]), names_used: 0 };
        model.root = match source.one_in(4) {
            true => model.any_type(source, 4),
            false => model.record(source, 3),
        };
        model
    }

    pub(super) fn any_type(&mut self, source: &mut Source<'_>, depth: usize) -> Ty {
        let inner = depth.saturating_sub(1);
        match source.below(if depth == 0 { 9 } else { 16 }) {
            0..5 => primitive(source),
            5 => annotated(source),
            6 => {
                let symbols = (0..=source.below(4)).map(|_| self.fresh_name("S")).collect();
                self.named(Body::Enum { symbols, has_default: source.one_in(2) }, source)
            }
            7 => self.named(fixed(source), source),
            8 if self.definitions.is_empty() => primitive(source),
            // This may be a record that is still open, so it needs a way out.
            8 => {
                let earlier = Ty::Named(source.below(self.definitions.len()));
                match source.below(8) {
                    0..4 => Ty::Union(vec![NULL, earlier]),
                    4..7 => Ty::Array(earlier.into()),
                    _ => earlier,
                }
            }
            9 | 10 => Ty::Array(self.any_type(source, inner).into()),
            11 => Ty::Map(self.any_type(source, inner).into()),
            12 => {
                let mut branches = vec![NULL, self.any_type(source, inner)];
                source.shuffle(&mut branches);
                Ty::Union(branches)
            }
            13 => Ty::Union((0..=source.below(5)).map(|_| self.any_type(source, inner)).collect()),
            _ => self.record(source, inner),
        }
    }

    fn record(&mut self, source: &mut Source<'_>, depth: usize) -> Ty {
        let ty = self.named(Body::Record(Vec::new()), source);
        let index = self.definitions.len() - 1;
        let fields = (0..source.below(7)).map(|_| self.field(source, depth)).collect();
        self.definitions[index].body = Body::Record(fields);
        ty
    }

    pub(super) fn field(&mut self, source: &mut Source<'_>, depth: usize) -> Field {
        let field = Field::new(self.fresh_name("f"), self.any_type(source, depth));
        let order = source.pick(&["ascending", "ascending", "descending", "ignore"]);
        Field { default: source.one_in(3).then(|| source.any()), order, ..field }
    }

    pub(super) fn named(&mut self, body: Body, source: &mut Source<'_>) -> Ty {
        let full_name = self.fresh_name(source.pick(&["T", "a.T", "a.b.T"]));
        let index = self.define(full_name);
        self.definitions[index].body = body;
        Ty::Named(index)
    }

    pub(super) fn fresh_name(&mut self, prefix: &str) -> String {
        self.names_used += 1;
        format!("{prefix}{}", self.names_used)
    }
}

pub(super) const NULL: Ty = Ty::Scalar("null", Annotation::None);

pub(super) fn primitive(source: &mut Source<'_>) -> Ty {
    Ty::Scalar(source.pick(&PRIMITIVES), Annotation::None)
}

pub(super) fn annotated(source: &mut Source<'_>) -> Ty {
    let (base, name) = source.pick(&ANNOTATED);
    match source.one_in(4) {
        true => Ty::Scalar("bytes", decimal(source)),
        false => Ty::Scalar(base, Annotation::Named(name)),
    }
}

pub(super) fn decimal(source: &mut Source<'_>) -> Annotation {
    Annotation::Decimal { precision: source.pick(&[9, 4, 38, 45]), scale: source.below(5) as u32 }
}

pub(super) fn fixed(source: &mut Source<'_>) -> Body {
    match source.below(6) {
        0..3 => Body::Fixed(source.pick(&[4, 0, 1, 16]), Annotation::None),
        3 => Body::Fixed(16, Annotation::Named("uuid")),
        4 => Body::Fixed(12, Annotation::Named("duration")),
        _ => Body::Fixed(source.pick(&[4, 16, 20]), decimal(source)),
    }
}
