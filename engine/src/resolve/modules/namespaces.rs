//! Java, C# and C++: a name is found by its namespace, whichever file declares it.

use symtrail_index::facts::{Class, DeclId, Flags, Kind, Modules, Space};

use super::nearness;
use crate::resolve::members::best_fitting;
use crate::resolve::scopes::Asked;
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Def, Located, Resolver, Unit};

/// Files that only share a namespace's key are rare.
const MAX_TRIED: usize = 8;

impl<'r> Resolver<'r> {
    /// The dotted path of `def` itself.
    pub(crate) fn namespace_of(&self, def: Def<'r>) -> &'r str {
        self.modules.paths.get(def, || self.keep_text(&def.unit.facts.namespace(&def.unit.text, def.id)))
    }

    pub(in crate::resolve) fn in_namespace(&self, path: &'r str, asked: Asked<'r>) -> Meaning<'r> {
        let Asked { name, space, from, .. } = asked;
        let key = (from.def(DeclId::FILE), self.joined(path, name), space, 1);
        self.recall(&self.in_scope, key, || {
            let declared = match from.dialect.modules {
                Modules::Includes => self.included(path, asked),
                _ => self.nearest_type(path, asked),
            };
            let inner =
                || self.namespace_definition(key.1, from).map(|_| Meaning::Value(Value::Namespace(key.1)));
            let may_be_namespace = !from.dialect.has_one_namespace() && space != Space::Method;
            self.followed(declared, asked)
                .or_else(|| may_be_namespace.then(inner).flatten().unwrap_or(Meaning::Missing))
        })
    }

    pub(super) fn followed(&self, defs: Vec<Def<'r>>, asked: Asked<'r>) -> Meaning<'r> {
        match defs[..] {
            [only] => self.follow(only, asked.space),
            _ => self.meaning_of(
                defs.into_iter().flat_map(|def| self.follow(def, asked.space).found().iter().copied()),
            ),
        }
    }

    fn joined(&self, path: &str, name: &'r str) -> &'r str {
        if path.is_empty() { name } else { self.keep_text(&format!("{path}.{name}")) }
    }

    /// What `files` declare directly in the namespace `path`.
    pub(super) fn declared_at(
        &self,
        files: impl IntoIterator<Item = Located<'r>>,
        path: &str,
        name: &str,
    ) -> Vec<Def<'r>> {
        let is_there = |def: &Def<'r>| {
            let scope = def.unit.def(def.unit.facts.scope_of(def.id));
            let is_named = def.kind != Kind::Module && (def.kind != Kind::Import || def.is(Flags::EXPORTED));
            is_named && !def.is(Flags::LOCAL) && scope.kind.is_module() && self.namespace_of(scope) == path
        };
        files
            .into_iter()
            .filter_map(|located| self.unit(located))
            .flat_map(|unit| unit.named(name))
            .filter(is_there)
            .collect()
    }

    /// The asking tree's own, or else that of the one other tree that it can mean.
    fn nearest_type(&self, path: &str, Asked { name, space, from, .. }: Asked<'r>) -> Vec<Def<'r>> {
        let among = |tree| {
            best_fitting(
                self.declared_at(
                    self.declaring(tree, &[Class::Global], name, from).iter().copied(),
                    path,
                    name,
                ),
                space,
            )
        };
        let mut defs = among(Some(from.located.tree));
        if defs.is_empty() && !path.is_empty() {
            defs = among(None);
            if defs.iter().any(|def| def.unit.located.tree != defs[0].unit.located.tree) {
                defs.retain(|def| self.dependency(from, def.unit).is_some());
            }
        }
        let distance = |def: &Def<'r>| {
            (
                def.unit != from,
                def.unit.located.tree,
                std::cmp::Reverse(nearness(def.unit.path(), from.path())),
            )
        };
        let all = defs.clone();
        let nearest =
            |def: &Def<'r>| all.iter().filter(|other| other.arity() == def.arity()).map(distance).min();
        defs.retain(|def| Some(distance(def)) == nearest(def) || def.is(Flags::PARTIAL));
        defs
    }

    /// A declaration of the namespace `path`, or of one inside it.
    pub(super) fn namespace_definition(&self, path: &'r str, from: &'r Unit<'r>) -> Option<Def<'r>> {
        let is_it = |def: &Def<'r>| {
            let inner = || self.namespace_of(*def).strip_prefix(path);
            def.kind == Kind::Module && inner().is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        // C++ code may add to `std`, which is still the library's.
        let trees = [Some(from.located.tree), None].into_iter().filter(|_| !path.is_empty() && path != "std");
        let files = trees
            .flat_map(|tree| self.declaring(tree, &[Class::Namespace], path, from).iter().take(MAX_TRIED));
        files.filter_map(|&located| self.unit(located)).find_map(|unit| unit.defs().find(is_it))
    }

    /// A name that its namespace does not declare in the index.
    pub(super) fn beyond_namespace(&self, path: &'r str, asked: Asked<'r>) -> Meaning<'r> {
        if asked.from.dialect.modules == Modules::Includes {
            return self.beyond_includes(path, asked).or_else(|| {
                Meaning::Value(if path.is_empty() { self.undeclared(asked) } else { Value::Unknown })
            });
        }
        match path {
            "" => Meaning::Value(self.outside(asked.name, asked.name, asked.from)),
            _ => self.member(self.outside(path, "", asked.from), asked.name, asked.space, asked.from),
        }
    }

    /// The namespaces that `global using` brings into every file.
    fn global_imports(&self, from: &'r Unit<'r>) -> impl Iterator<Item = Def<'r>> {
        let files = self.declaring(Some(from.located.tree), &[Class::Extension], "", from).iter();
        files
            .filter_map(|&located| self.unit(located))
            .flat_map(Unit::defs)
            .filter(|def| def.kind == Kind::Import && def.is(Flags::GLOBAL))
    }

    pub(super) fn globally_imported(&self, asked: Asked<'r>) -> Meaning<'r> {
        let Asked { name, space, from, offset } = asked;
        let imports =
            self.global_imports(from).filter(|import| import.unit != from || !import.extent.contains(offset));
        imports.fold(Meaning::Missing, |found, import| {
            found.or_else(|| match import.name() {
                "" => self.meaning_of(
                    self.member(self.value(import.unit, import.value), name, space, from)
                        .found()
                        .iter()
                        .copied(),
                ),
                own if own == name => self.follow(import, space),
                _ => Meaning::Missing,
            })
        })
    }

    /// Whether `from` lies in the namespace of `def`, or imports it.
    pub(in crate::resolve) fn sees_namespace_of(&self, def: Def<'r>, from: &'r Unit<'r>) -> bool {
        let path =
            def.ancestry().find(|outer| outer.kind.is_module()).map_or("", |outer| self.namespace_of(outer));
        let is_inside = from.defs().any(|own| own.kind.is_module() && self.namespace_of(own) == path);
        is_inside
            || from
                .globs()
                .chain(self.global_imports(from))
                .any(|import| self.value(import.unit, import.value) == Value::Namespace(path))
    }
}
