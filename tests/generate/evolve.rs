//! Changes a schema as its owners might. Most changes keep its data readable, and some do not.

use super::Source;
use super::grow::{NULL, annotated, decimal, fixed, primitive};
use super::model::{Annotation, Body, Field, Model, Ty};

impl Model {
    pub fn evolved(&self, source: &mut Source<'_>) -> Self {
        let mut model = self.clone();
        for _ in 0..=source.below(5) {
            let index = source.below(model.definitions.len() + 1);
            match model.definitions.get(index) {
                Some(_) if source.one_in(8) => model.rename(index, source),
                Some(definition) => {
                    let body = model.changed_body(definition.body.clone(), source);
                    model.definitions[index].body = body;
                }
                None => model.root = model.changed_type(model.root.clone(), source),
            }
        }
        model
    }

    fn rename(&mut self, index: usize, source: &mut Source<'_>) {
        let (fresh, definition) = (self.fresh_name("moved"), &mut self.definitions[index]);
        let old = definition.full_name.clone();
        definition.full_name = match source.one_in(2) {
            true => format!("{fresh}.{}", old.rsplit('.').next().unwrap()),
            false => fresh,
        };
        if !source.one_in(3) {
            definition.aliases.push(old);
        }
    }

    fn changed_body(&mut self, mut body: Body, source: &mut Source<'_>) -> Body {
        match &mut body {
            Body::Record(fields) => self.change_fields(fields, source),
            Body::Enum { symbols, has_default } => match source.below(4) {
                0 => source.shuffle(symbols),
                1 => symbols.insert(source.below(symbols.len()), self.fresh_name("S")),
                2 if symbols.len() > 1 => _ = symbols.remove(source.below(symbols.len())),
                _ => *has_default ^= true,
            },
            Body::Fixed(_, annotation @ Annotation::Decimal { .. }) => {
                *annotation = decimal(source)
            }
            Body::Fixed(..) => return fixed(source),
        }
        body
    }

    fn change_fields(&mut self, fields: &mut Vec<Field>, source: &mut Source<'_>) {
        let at = source.below(fields.len());
        match (source.below(8), fields.get_mut(at)) {
            (0, _) => source.shuffle(fields),
            (1, Some(_)) => _ = fields.remove(at),
            (2, Some(field)) if field.aliases.is_empty() => {
                let old = std::mem::replace(&mut field.name, self.fresh_name("f"));
                field.aliases.push(old.clone());
                if source.one_in(4) {
                    let successor = self.field(source, 1);
                    fields.push(Field { name: old, default: Some(source.any()), ..successor });
                }
            }
            (3..6, Some(field)) => field.ty = self.changed_type(field.ty.clone(), source),
            _ => {
                let default = (!source.one_in(8)).then(|| source.any());
                let field = Field { default, ..self.field(source, 2) };
                fields.insert(source.below(fields.len() + 1), field);
            }
        }
    }

    fn changed_type(&mut self, ty: Ty, source: &mut Source<'_>) -> Ty {
        match (source.below(8), ty) {
            (6, _) if source.one_in(3) => self.any_type(source, 1),
            (0..6, Ty::Scalar(base, annotation)) => self.relative(base, annotation, source),
            (0..6, Ty::Array(items)) => Ty::Array(self.changed_type(*items, source).into()),
            (0..6, Ty::Map(values)) => Ty::Map(self.changed_type(*values, source).into()),
            (choice, Ty::Union(mut branches)) => {
                let at = source.below(branches.len());
                match (choice, branches.get(at).cloned()) {
                    (0 | 1, _) => source.shuffle(&mut branches),
                    (2, Some(_)) => _ = branches.remove(at),
                    (3, Some(only)) => return only,
                    (4 | 5, Some(branch)) => branches[at] = self.changed_type(branch, source),
                    _ => branches.insert(at, self.any_type(source, 1)),
                }
                Ty::Union(branches)
            }
            (_, ty) => {
                let mut branches = vec![ty, NULL, primitive(source), annotated(source)];
                branches.truncate(2 + source.below(3));
                source.shuffle(&mut branches);
                Ty::Union(branches)
            }
        }
    }

    /// A type that `base` converts to, or nearly does.
    fn relative(&mut self, base: &str, annotation: Annotation, source: &mut Source<'_>) -> Ty {
        let plain = |name| Ty::Scalar(name, Annotation::None);
        match (base, annotation) {
            (_, Annotation::Named("uuid")) if source.one_in(2) => {
                self.named(Body::Fixed(16, annotation), source)
            }
            (_, Annotation::Decimal { .. } | Annotation::Named("big-decimal")) => {
                match source.below(4) {
                    0 => Ty::Scalar("bytes", decimal(source)),
                    1 => Ty::Scalar("bytes", Annotation::Named("big-decimal")),
                    2 => self.named(Body::Fixed(20, decimal(source)), source),
                    _ => plain("bytes"),
                }
            }
            ("int" | "long", Annotation::Named(_)) if !source.one_in(4) => annotated(source),
            _ if source.one_in(8) => annotated(source),
            ("int" | "long", _) => plain(source.pick(&["long", "double", "float", "int"])),
            ("float" | "double", _) => plain(source.pick(&["double", "float", "long"])),
            ("string" | "bytes", _) => plain(source.pick(&["bytes", "string"])),
            _ => primitive(source),
        }
    }
}
