//! The named types of some schemas: where each goes, and which need a box or a lifetime.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use avro_serde::Protocol;
use avro_serde::schema::{Type, TypeKind};
use proc_macro2::TokenStream;
use quote::ToTokens;

use super::Error;
use super::check::check;
use super::inputs::{Inputs, in_files};
use super::modules::{ModulePath, Modules, relative_path};
use super::names::{self, Scope};
use super::options::Options;
use super::overrides::{Overrides, UserType, relocated};

/// A record, enum or fixed.
pub struct Entry<'s> {
    pub ty: Type<'s>,
    pub module: ModulePath,
    pub name: String,
    pub borrows: bool,
    /// The index of the other run that generates it.
    pub run: Option<usize>,
    /// The type that stands for it, so that none is generated.
    pub user_type: Option<&'s UserType>,
}

pub struct Catalog<'s> {
    entries: Vec<Entry<'s>>,
    positions: HashMap<&'s str, usize>,
    /// Pairs of a record and one that it holds, chosen so that every cycle has one.
    boxed: HashSet<(usize, usize)>,
    has_namespaces: bool,
    protocol_modules: Vec<ModulePath>,
    overrides: &'s Overrides,
    other_runs: &'s [syn::Path],
}

impl<'s> Catalog<'s> {
    /// Also returns the modules, with these types' names reserved in them. Fails as [`check`] does,
    /// or if no type of one of `other_runs` is used.
    pub fn new(
        inputs: &'s Inputs<'_>,
        protocols: &[(&Path, Protocol)],
        options: Options,
        overrides: &'s Overrides,
        other_runs: &'s [syn::Path],
    ) -> Result<(Self, Modules), Error> {
        let roots = |run| {
            let schemas = inputs.schemas.iter().zip(&inputs.files);
            schemas.filter(move |(_, file)| file.run == run).map(|(schema, _)| schema.root())
        };
        let mut catalog = Self {
            entries: Vec::new(),
            positions: HashMap::new(),
            boxed: HashSet::new(),
            has_namespaces: protocols.iter().any(|(_, it)| it.namespace().is_some()),
            protocol_modules: Vec::new(),
            overrides,
            other_runs,
        };
        // A run that uses another one reaches more types than it, and must not claim that one's.
        let mut runs: Vec<_> =
            (0..other_runs.len()).map(|it| (Some(it), reached(roots(Some(it))))).collect();
        runs.sort_by_key(|(_, types)| types.len());
        let own = reached(roots(None));
        let mut modules = Modules::default();
        for (run, types) in runs.iter().map(|(run, types)| (*run, types)).chain([(None, &own)]) {
            let start = catalog.entries.len();
            types.iter().for_each(|&ty| catalog.add(ty, run));
            let named = catalog.entries[start..].iter().map(|entry| entry.ty);
            named.chain(roots(run)).try_for_each(check).map_err(|problem| {
                in_files(&problem, &inputs.files.iter().map(|it| it.path).collect::<Vec<_>>())
            })?;
            let protocols = if run.is_none() { protocols } else { &[] };
            modules = catalog.name_entries(start, protocols);
        }
        let used: HashSet<_> = own.iter().filter_map(|&ty| catalog.entry(ty)?.run).collect();
        if let Some(unused) = (0..other_runs.len()).find(|run| !used.contains(run)) {
            let module = other_runs[unused].to_token_stream().to_string().replace(' ', "");
            return Err(Error(format!("the schemas use no type of the module `{module}`")));
        }
        catalog.break_cycles();
        catalog.propagate_lifetimes(options);
        Ok((catalog, modules))
    }

    /// The types that this run writes, in the order in which the schemas first use them.
    pub fn generated(&self) -> impl Iterator<Item = &Entry<'s>> {
        self.entries.iter().filter(|entry| entry.run.is_none() && entry.user_type.is_none())
    }

    /// How the module `from` names the type of `entry`.
    pub fn path(&self, entry: &Entry<'_>, from: &[String]) -> TokenStream {
        let Some(run) = entry.run else { return relative_path(from, &entry.module, &entry.name) };
        let module = relocated(&self.other_runs[run], from);
        let within = relative_path(&[], &entry.module, &entry.name);
        quote::quote!(#module::#within)
    }

    /// The module for each of the protocols' namespaces.
    pub fn protocol_modules(&self) -> &[ModulePath] {
        &self.protocol_modules
    }

    pub fn has_namespaces(&self) -> bool {
        self.has_namespaces
    }

    pub fn entry(&self, ty: Type<'_>) -> Option<&Entry<'s>> {
        Some(&self.entries[self.position(ty)?])
    }

    /// Whether the record `owner` needs a box to hold `held` outside a collection.
    pub fn is_boxed(&self, owner: Type<'_>, held: Type<'_>) -> bool {
        self.position(owner).zip(self.position(held)).is_some_and(|pair| self.boxed.contains(&pair))
    }

    fn position(&self, ty: Type<'_>) -> Option<usize> {
        self.positions.get(ty.full_name()?).copied()
    }

    fn add(&mut self, ty: Type<'s>, run: Option<usize>) {
        let next = self.entries.len();
        if *self.positions.entry(ty.label()).or_insert(next) == next {
            self.has_namespaces |= ty.namespace().is_some();
            let (module, name) = (Vec::new(), String::new());
            let user_type = self.overrides.named_type(ty.label());
            self.entries.push(Entry { ty, module, name, borrows: false, run, user_type });
        }
    }

    /// Names the entries of one run, which are those from `start` on, and returns its modules.
    fn name_entries(&mut self, start: usize, protocols: &[(&Path, Protocol)]) -> Modules {
        let entries = &mut self.entries[start..];
        let namespaces = entries.iter().map(|entry| entry.ty.namespace());
        let mut paths = name_modules(
            namespaces.chain(protocols.iter().map(|(_, it)| it.namespace())).collect(),
        );
        self.protocol_modules = paths.split_off(entries.len());
        let mut by_module: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (entry, path) in entries.iter_mut().zip(paths) {
            entry.module.clone_from(&path);
            by_module.entry(path).or_default().push(entry);
        }
        let mut modules = Modules::default();
        for (path, entries) in by_module {
            let wanted = entries.iter().map(|entry| {
                let name = entry.ty.name().unwrap_or_default();
                (name, names::type_name(name, kind_name(entry.ty)))
            });
            let names = modules.scope(&path).unique_names(wanted);
            entries.into_iter().zip(names).for_each(|(entry, name)| entry.name = name);
        }
        self.protocol_modules.iter().for_each(|path| _ = modules.scope(path));
        modules
    }

    /// The types of the fields of `entry`, except where the user's types stand for them.
    fn generated_fields(&self, entry: &Entry<'s>) -> impl Iterator<Item = Type<'s>> + use<'s> {
        let (overrides, record, is_generated) =
            (self.overrides, entry.ty, entry.user_type.is_none());
        let fields = record.fields().filter(move |field| {
            is_generated && overrides.field_type(record.label(), field.name()).is_none()
        });
        fields.map(|field| field.ty())
    }

    /// Boxes the back edges of a depth-first search. It keeps its own stack, since a
    /// chain of names can be longer than a schema is deep.
    fn break_cycles(&mut self) {
        let held_inline = |record: usize| -> Vec<usize> {
            let fields = self.generated_fields(&self.entries[record]);
            let held = fields.flat_map(|ty| ty.branches().chain([ty]));
            held.filter_map(|ty| self.position(ty)).collect()
        };
        let (mut visited, mut open, mut boxed) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut stack = vec![(None, (0..self.entries.len()).collect::<Vec<_>>().into_iter())];
        while let Some((owner, rest)) = stack.last_mut() {
            match (*owner, rest.next()) {
                (Some(owner), Some(held)) if open.contains(&held) => {
                    boxed.insert((owner, held));
                }
                (_, Some(held)) if visited.insert(held) => {
                    open.insert(held);
                    stack.push((Some(held), held_inline(held).into_iter()));
                }
                (_, Some(_)) => {}
                (owner, None) => {
                    if let Some(owner) = owner {
                        open.remove(&owner);
                    }
                    stack.pop();
                }
            }
        }
        self.boxed = boxed;
    }

    /// A record has a lifetime if anything that it reaches borrows.
    fn propagate_lifetimes(&mut self, options: Options) {
        let (mut users, mut borrowing) = (vec![Vec::new(); self.entries.len()], Vec::new());
        for (record, entry) in self.entries.iter().enumerate() {
            let fields = entry.ty.fields().filter(|_| entry.user_type.is_none());
            let of_fields =
                fields.filter_map(|it| self.overrides.field_type(entry.ty.label(), it.name()));
            borrowing
                .extend(of_fields.chain(entry.user_type).filter(|it| it.borrows).map(|_| record));
            let mut pending: Vec<_> = self.generated_fields(entry).collect();
            while let Some(ty) = pending.pop() {
                match self.position(ty) {
                    Some(used) => users[used].push(record),
                    None => pending.extend(parts(ty)),
                }
                borrowing.extend(options.borrows(ty).then_some(record));
            }
        }
        while let Some(record) = borrowing.pop() {
            self.entries[record].borrows = true;
            borrowing.append(&mut users[record]);
        }
    }
}

/// The named types that `roots` reach, in the order in which they first use them.
fn reached<'s>(roots: impl DoubleEndedIterator<Item = Type<'s>>) -> Vec<Type<'s>> {
    let (mut pending, mut seen, mut named) =
        (Vec::from_iter(roots.rev()), HashSet::new(), Vec::new());
    while let Some(ty) = pending.pop() {
        match ty.full_name() {
            Some(name) if !seen.insert(name) => continue,
            Some(_) => named.push(ty),
            None => {}
        }
        let start = pending.len();
        pending.extend(parts(ty));
        pending[start..].reverse();
    }
    named
}

/// Gives each namespace a module of its own, even if two differ only in case or punctuation.
fn name_modules(mut rest: Vec<Option<&str>>) -> Vec<ModulePath> {
    let mut paths = vec![ModulePath::new(); rest.len()];
    // Each pass names one more part of every namespace.
    while rest.iter().any(Option::is_some) {
        let mut children: BTreeMap<ModulePath, BTreeMap<&str, Vec<usize>>> = BTreeMap::new();
        for (position, rest) in rest.iter_mut().enumerate() {
            let Some(namespace) = *rest else { continue };
            let mut parts = namespace.splitn(2, '.');
            let siblings = children.entry(paths[position].clone()).or_default();
            siblings.entry(parts.next().unwrap_or_default()).or_default().push(position);
            *rest = parts.next();
        }
        for siblings in children.into_values() {
            let wanted = siblings.keys().map(|&part| (part, names::snake_case(part)));
            let names = Scope::default().unique_names(wanted);
            for (name, positions) in names.iter().zip(siblings.values()) {
                positions.iter().for_each(|&at| paths[at].push(name.clone()));
            }
        }
    }
    paths
}

/// The types directly inside `ty`.
fn parts(ty: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    ty.fields().map(|field| field.ty()).chain(ty.branches()).chain(ty.items())
}

fn kind_name(ty: Type<'_>) -> &'static str {
    match ty.kind() {
        TypeKind::Record => "Record",
        TypeKind::Enum => "Enum",
        _ => "Fixed",
    }
}
