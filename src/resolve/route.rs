//! Compiles the path of an accessor into the steps that reach its values in a datum.

use super::compile::Compiler;
use super::op::Op;
use super::path::{self, Step};
use super::project::check_path;
use super::skip::SkipOps;
use super::{Program, ShapedType};
use crate::error::{Error, Result, error};
use crate::schema::matching::{Source, has_several_non_null, match_branches, match_fields};
use crate::schema::{Schema, Type, TypeKind};

/// The most routes that one path may need. It has one for each combination of union branches.
const MAX_ROUTES: usize = 100_000;

/// How to get from the start of a value to what a path selects in it.
///
/// A route stops where it has read that, unless it lies beneath [`Route::Every`]. Then it goes on to
/// the end of its value, where the next item starts.
pub(crate) enum Route {
    /// A path through records and unions alone needs nothing else.
    Read(Op),
    /// A writer's union, with a route for each branch.
    Union(Box<[Route]>),
    /// Skips, follows the inner route, and skips again.
    Between(Box<(SkipOps, Route, SkipOps)>),
    /// Follows the inner route through the reader's encoded defaults, from this offset.
    Default(usize, Box<Route>),
    Index(usize, Box<Collection>),
    Key(Box<str>, Box<Collection>),
    Every(Box<Collection>),
    /// A mismatch, which is reported if data gets here.
    Fail(Error),
}

/// An array or a map on a route.
pub(crate) struct Collection {
    /// The route within an item, or within the value of an entry.
    pub(crate) item: Route,
    /// Skips one item or value.
    pub(crate) skip: SkipOps,
    pub(crate) is_map: bool,
    pub(crate) items_are_empty: bool,
    /// Whether the route must go on to the end of the collection.
    pub(crate) finishes: bool,
}

impl Program {
    /// Compiles `path`, which names fields as `reader` does. If that gives a route, the program only
    /// holds what the route's ops refer to. Otherwise its root reads the value.
    pub(crate) fn for_path(
        writer: &Schema,
        reader: Option<&Schema>,
        path: &str,
    ) -> Result<(Self, Option<Route>)> {
        let (resolves, reader) =
            (reader.is_some(), reader.filter(|it| !it.root().is_any()).unwrap_or(writer));
        if resolves {
            Self::new(writer, reader)?;
        }
        let steps = path::parse(path, reader.root())?;
        let separator = if path.starts_with('[') { "" } else { "." };
        if !leads_anywhere(reader.root(), &steps).map_err(|error| error.beneath(path))? {
            let error = error!(
                Schema,
                "the path does not fit the schema: `[0]` needs an array, `[\"key\"]` a map, and `[*]` either"
            );
            return Err(error.beneath(path));
        }
        let mut router = Router { compiler: Compiler::new(writer, reader), resolves, count: 0 };
        let route = router.value(writer.root(), reader.root(), &steps, false);
        let (root, route) = match route.map_err(|error| error.beneath(path))? {
            Route::Read(op) => (op, None),
            route => (Op::Null, Some(route)),
        };
        let program = router.compiler.finish(root);
        let root_name = format!("{}{separator}{path}", program.root_name);
        Ok((Self { root_name, ..program }, route))
    }
}

/// Whether some value of `root` has all of `steps`.
fn leads_anywhere(root: Type<'_>, steps: &[Step<'_>]) -> Result<bool> {
    let mut types = vec![root];
    for step in steps {
        let mut next = Vec::new();
        for ty in types.iter().flat_map(|ty| ty.alternatives()) {
            match step {
                Step::Field(name) if ty.items().is_some() && check_path(ty, name).is_ok() => {
                    return Err(error!(
                        Schema,
                        "the path passes through {ty}, so it leads to many values: choose with `[0]`, `[\"key\"]` or `[*]`"
                    ));
                }
                Step::Field(name) => next.extend(
                    ty.fields().filter(|field| field.name() == *name).map(|field| field.ty()),
                ),
                _ => next.extend(items_for(step, ty)),
            }
        }
        next.sort_unstable_by_key(|ty| ty.id);
        next.dedup_by_key(|ty| ty.id);
        types = next;
    }
    Ok(!types.is_empty())
}

/// The items or values of `ty`, if it is a collection that `step` selects from.
fn items_for<'a>(step: &Step<'_>, ty: Type<'a>) -> Option<Type<'a>> {
    match (step, ty.kind()) {
        (Step::Index(_), TypeKind::Array) | (Step::Key(_), TypeKind::Map) | (Step::Every, _) => {
            ty.items()
        }
        _ => None,
    }
}

struct Router<'a> {
    compiler: Compiler<'a>,
    /// Whether there is a reader's schema, so that types may fail to match.
    resolves: bool,
    count: usize,
}

// In each method, `finishes` says that the route must go on to the end of the value.
impl<'a> Router<'a> {
    /// The route along `steps` through any type `writer`, read as `reader`.
    fn value(
        &mut self,
        writer: Type<'a>,
        reader: Type<'a>,
        steps: &[Step<'_>],
        finishes: bool,
    ) -> Result<Route> {
        self.count += writer.alternatives().count();
        if self.count > MAX_ROUTES {
            return Err(error!(
                Limit,
                "the path can be reached in more than {MAX_ROUTES} ways; use `Schema::project`"
            ));
        }
        // A `Value` in a derived schema stands for whatever the writer has.
        let reader = if reader.is_any() { writer } else { reader };
        let Some((step, later)) = steps.split_first() else {
            return Ok(Route::Read(self.compiler.value(writer, ShapedType::plain(reader))));
        };
        let targets: Vec<_> = reader.alternatives().collect();
        let choices = match writer.kind() == TypeKind::Union || reader.kind() == TypeKind::Union {
            true => match_branches(writer, reader),
            false => vec![Some(0)],
        };
        let is_matched = has_several_non_null(writer) || has_several_non_null(reader);
        let mut routes = Vec::new();
        for (branch, choice) in writer.alternatives().zip(choices) {
            let Some(target) = choice.map(|index| targets[index]) else {
                routes.push(Route::Fail(error!(Mismatch, "{branch} cannot be read as {reader}")));
                continue;
            };
            let op = self
                .resolves
                .then(|| self.compiler.non_union(branch, ShapedType::plain(target), is_matched));
            routes.push(match (op, step) {
                (Some(Op::Fail(mismatch)), _) => Route::Fail(mismatch.error()),
                (_, Step::Field(name)) => self.field(branch, target, name, later, finishes)?,
                _ => self.collection(branch, target, step, later, finishes)?,
            });
        }
        Ok(if writer.kind() == TypeKind::Union { union(routes) } else { routes.swap_remove(0) })
    }

    fn field(
        &mut self,
        writer: Type<'a>,
        reader: Type<'a>,
        name: &str,
        later: &[Step<'_>],
        finishes: bool,
    ) -> Result<Route> {
        let several = || error!(Schema, "the writer has several fields named {name:?}");
        let mut found = reader.fields().enumerate().filter(|(_, field)| field.name() == name);
        let Some((index, field)) = found.next().filter(|_| writer.kind() == TypeKind::Record)
        else {
            return Ok(self.instead_of(writer, Route::Read(Op::Null), finishes));
        };
        if found.next().is_some() {
            return Err(several());
        }
        match (match_fields(writer, reader)[index], &field.node.default_bytes) {
            (Source::Field(source), _) => {
                let route =
                    self.value(writer.field_at(source).ty(), field.ty(), later, finishes)?;
                let types = || writer.fields().map(|field| field.ty());
                let before = self.compiler.skips.compile(types().take(source));
                let after =
                    self.compiler.skips.compile(types().skip(source + 1).filter(|_| finishes));
                Ok(between(before, route, after))
            }
            (Source::Missing, Some(default)) => {
                let route = self.value(field.ty(), field.ty(), later, false)?;
                Ok(self.instead_of(writer, Route::Default(default.start, route.into()), finishes))
            }
            (Source::Missing, None) => Ok(Route::Fail(error!(
                Mismatch,
                "{writer} has no field {name:?}, and the reader has no default for it"
            ))),
            (Source::Ambiguous, _) => Err(several()),
        }
    }

    fn collection(
        &mut self,
        writer: Type<'a>,
        reader: Type<'a>,
        step: &Step<'_>,
        later: &[Step<'_>],
        finishes: bool,
    ) -> Result<Route> {
        let Some((items, wanted)) = items_for(step, writer).zip(items_for(step, reader)) else {
            return Ok(self.instead_of(writer, Route::Read(Op::Null), finishes));
        };
        let is_map = writer.kind() == TypeKind::Map;
        let collection = Box::new(Collection {
            item: self.value(items, wanted, later, matches!(step, Step::Every))?,
            skip: self.compiler.skips.compile([items]),
            is_map,
            items_are_empty: !is_map && items.node().is_empty,
            finishes,
        });
        Ok(match step {
            Step::Index(index) => Route::Index(*index, collection),
            Step::Key(key) => Route::Key(key.as_str().into(), collection),
            _ => Route::Every(collection),
        })
    }

    /// Follows `route`, which reads no input, in place of a value of `writer`.
    fn instead_of(&mut self, writer: Type<'a>, route: Route, finishes: bool) -> Route {
        between(self.compiler.skips.compile(finishes.then_some(writer)), route, SkipOps::default())
    }
}

/// [`Route::Between`], or a single op where one will do.
fn between(before: SkipOps, route: Route, after: SkipOps) -> Route {
    match route {
        route if before.is_empty() && after.is_empty() => route,
        Route::Read(op) if after.is_empty() => Route::Read(Op::SkipThen(Box::new((before, op)))),
        route => Route::Between(Box::new((before, route, after))),
    }
}

/// [`Route::Union`], or a single op where one will do.
fn union(routes: Vec<Route>) -> Route {
    if !routes.iter().all(|route| matches!(route, Route::Read(_))) {
        return Route::Union(routes.into());
    }
    let op = |route| if let Route::Read(op) = route { Some(op) } else { None };
    Route::Read(Op::Union(routes.into_iter().filter_map(op).collect()))
}
