//! What a bare name means: the scopes around it are asked from the inside out.

use symtrail_index::facts::{ClassScope, DeclId, Flags, Kind, Modules, Space, Span};

use super::members::{Receiver, best_fitting};
use super::value::{Found, Meaning, Value};
use super::{Def, Resolver, Unit};

/// How many modules one name is followed through.
const MAX_GLOBBED: usize = 512;

/// The name that is being looked for, and where.
#[derive(Clone, Copy)]
pub(super) struct Asked<'r> {
    pub(super) name: &'r str,
    pub(super) space: Space,
    pub(super) from: &'r Unit<'r>,
    pub(super) offset: u32,
}

impl<'r> Resolver<'r> {
    pub(super) fn lookup(&self, from: &'r Unit<'r>, name: Span, space: Space) -> Meaning<'r> {
        let asked = Asked { name: from.spelling(name), space, from, offset: name.start };
        // Set once a scope may hold names that are not known.
        let (mut doubt, mut is_in_function) = (None, false);
        for scope in from.enclosing(name.start) {
            let is_in_body = name.start >= scope.body;
            let sees_members = match from.dialect.class_scope {
                ClassScope::Nowhere => false,
                ClassScope::Body => is_in_body && !is_in_function,
                ClassScope::Methods => is_in_body,
            };
            let meaning = match scope.kind {
                Kind::File | Kind::Module if is_in_body => self.in_module(scope, asked),
                Kind::Extension if sees_members => self.in_extended(scope, asked, &mut doubt),
                kind if sees_members && (kind.has_members() || kind == Kind::Variant) => {
                    self.in_type(scope, asked, &mut doubt)
                }
                _ => Meaning::Missing,
            };
            let meaning = meaning.or_else(|| self.globbed(scope, asked, &mut doubt));
            if !matches!(meaning, Meaning::Missing) {
                return meaning;
            }
            // A closure with a receiver of its own has that one's members in scope.
            if scope.kind.is_callable() && scope.is(Flags::RECEIVER) {
                return Meaning::default();
            }
            is_in_function |= is_in_body && (scope.kind.is_callable() || scope.kind == Kind::Property);
            if is_in_body && scope.kind.is_module() && from.dialect.modules == Modules::Crates {
                break;
            }
        }
        let beyond = if from.is_prelude { Meaning::Missing } else { self.beyond_file(asked) };
        beyond
            .or_else(|| self.in_prelude(asked.name, space, from))
            .or_else(|| Meaning::Value(doubt.unwrap_or_else(|| self.undeclared(asked))))
    }

    /// One of the language's own types.
    pub(super) fn builtin(&self, name: &'r str, space: Space, from: &'r Unit<'r>) -> Meaning<'r> {
        self.in_prelude(name, space, from).or_else(|| Meaning::Value(self.outside("", name, from)))
    }

    pub(super) fn in_prelude(&self, name: &'r str, space: Space, from: &'r Unit<'r>) -> Meaning<'r> {
        let Some(prelude) = self.prelude(from) else { return Meaning::Missing };
        self.exported(prelude.def(DeclId::FILE), name, space, prelude)
    }

    fn in_type(&self, def: Def<'r>, asked: Asked<'r>, doubt: &mut Option<Value<'r>>) -> Meaning<'r> {
        if asked.from.dialect.class_scope == ClassScope::Body {
            let earlier = self.own_members(def, asked.name, asked.space).into_iter();
            return self.meaning_of(
                earlier.filter(|own| own.extent.end <= asked.offset && !own.is(Flags::ASSIGNED)),
            );
        }
        let lineage = self.lineage(def, asked.from);
        *doubt = doubt.or(lineage.rest.filter(|rest| !rest.is_known()));
        let receiver = Receiver { value: self.this(def), def, bindings: &[], is_instance: true };
        self.inherited(receiver, lineage.ancestors, asked.name, asked.space)
    }

    /// In `void a::B::f() {}`, the members of `B` are in scope, and those of `a`.
    fn in_extended(
        &self,
        extension: Def<'r>,
        asked: Asked<'r>,
        doubt: &mut Option<Value<'r>>,
    ) -> Meaning<'r> {
        match self.value(extension.unit, extension.ty) {
            Value::Type(&Value::Object(def, _)) => {
                let is_lexical = |outer: &Def<'r>| {
                    outer.kind.is_module()
                        && self.namespace_of(extension.parent()).starts_with(self.namespace_of(*outer))
                };
                let scopes = def.ancestry().take_while(|outer| !is_lexical(outer));
                scopes.fold(Meaning::Missing, |found, outer| {
                    found.or_else(|| match outer.kind {
                        Kind::Module => self.in_namespace(self.namespace_of(outer), asked),
                        Kind::Extension => self.step(|| self.in_extended(outer, asked, doubt)),
                        _ => self.in_type(outer, asked, doubt),
                    })
                })
            }
            Value::Namespace(path) => self.in_namespace(path, asked),
            _ => {
                *doubt = Some(Value::Unknown);
                Meaning::Missing
            }
        }
    }

    fn in_module(&self, scope: Def<'r>, asked: Asked<'r>) -> Meaning<'r> {
        let Asked { name, space, from, offset } = asked;
        let is_visible = |def: &Def<'r>| {
            !def.is(Flags::EXPORT_ONLY) && (def.kind != Kind::Import || !def.extent.contains(offset))
        };
        match from.dialect.modules {
            _ if from.is_prelude => self.declared_in(scope, name, space, is_visible),
            Modules::Includes | Modules::Namespaces => self
                .declared_in(scope, name, space, |def| def.kind == Kind::Import && is_visible(def))
                .or_else(|| {
                    if scope.is(Flags::OPEN) {
                        Meaning::Missing
                    } else {
                        self.in_namespace(self.namespace_of(scope), asked)
                    }
                }),
            Modules::Folders => self.declared_in(scope, name, space, is_visible).or_else(|| {
                self.folder_member(
                    from.located.tree,
                    super::modules::folder_of(from.path()),
                    name,
                    space,
                    from,
                )
            }),
            _ => self.declared_in(scope, name, space, is_visible),
        }
    }

    /// What `scope` itself declares or imports as `name`.
    pub(super) fn declared_in(
        &self,
        scope: Def<'r>,
        name: &str,
        space: Space,
        is_visible: impl Fn(&Def<'r>) -> bool,
    ) -> Meaning<'r> {
        let mut own = scope.unit.named(name);
        own.retain(|def| {
            def.id != scope.id
                && !def.is(Flags::LOCAL)
                && def.unit.facts.scope_of(def.id) == scope.id
                && is_visible(def)
        });
        let (imports, own): (Vec<_>, Vec<_>) = own.into_iter().partition(|def| def.kind == Kind::Import);
        let own = best_fitting(own, space);
        let imported = || {
            let mut meanings = imports
                .iter()
                .map(|&import| self.follow(import, space))
                .filter(|meaning| !matches!(meaning, Meaning::Missing));
            let first = meanings.next().unwrap_or(Meaning::Missing);
            [first]
                .into_iter()
                .chain(meanings)
                .find(|meaning| matches!(meaning, Meaning::Found(_)))
                .unwrap_or(first)
        };
        let declared =
            || self.meaning_of(own.iter().flat_map(|&def| self.follow(def, space).found().iter().copied()));
        match own.first().is_some_and(|first| space.fit(first) >= 3) {
            true => declared(),
            false => imported().or_else(declared).or_else(|| {
                // Where types and values share their names, an import that leads nowhere still hides the rest.
                if imports.is_empty()
                    || scope.unit.dialect.modules == Modules::Crates
                    || space == Space::Method
                {
                    Meaning::Missing
                } else {
                    Meaning::default()
                }
            }),
        }
    }

    /// What the imports of all names bring into `scope`.
    fn globbed(&self, scope: Def<'r>, asked: Asked<'r>, doubt: &mut Option<Value<'r>>) -> Meaning<'r> {
        let globs = asked.from.globs().filter(|glob| glob.parent == scope.id && !glob.is(Flags::EXPORT_ONLY));
        let mut found: Vec<Found<'r>> = Vec::new();
        for glob in globs.filter(|glob| !glob.extent.contains(asked.offset)) {
            match self.value(glob.unit, glob.value) {
                Value::Namespace(path) => found.extend(self.in_namespace(path, asked).found()),
                source => match self.member(source, asked.name, asked.space, asked.from) {
                    Meaning::Found(own) if !own[0].def.unit.is_prelude || asked.from.is_prelude => {
                        return Meaning::Found(own);
                    }
                    Meaning::Value(Value::Unknown) => *doubt = Some(Value::Unknown),
                    Meaning::Value(outside @ Value::Outside(_)) if matches!(source, Value::Scope(_)) => {
                        return Meaning::Value(outside);
                    }
                    Meaning::Value(other @ (Value::Scope(_) | Value::Folder(..))) => {
                        return Meaning::Value(other);
                    }
                    _ => {}
                },
            }
        }
        self.meaning_of(found)
    }

    /// What `name` is to a file that imports the module `scope`.
    pub(super) fn exported(
        &self,
        scope: Def<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        self.recall(&self.in_scope, (scope, name, space, 0), || {
            let is_exported = |def: &Def<'r>| match def.unit.dialect.modules {
                Modules::Node if def.kind == Kind::Import => def.is(Flags::EXPORT_ONLY),
                Modules::Node => !def.is(Flags::PRIVATE) || def.unit.is_prelude,
                _ => true,
            };
            let (mut scopes, mut next, mut rest) = (vec![scope], 0, Meaning::Missing);
            if let Some(early) = self.before_exports(scope, name, space) {
                return early;
            }
            while let Some(&scope) = scopes.get(next).filter(|_| next < MAX_GLOBBED) {
                match self.declared_in(scope, name, space, is_exported) {
                    Meaning::Missing => next += 1,
                    Meaning::Value(Value::Unknown) if next == 0 => (next, rest) = (1, Meaning::default()),
                    found => return found,
                }
                for glob in scope.unit.globs().filter(|glob| glob.parent == scope.id && name != "default") {
                    match self.value(glob.unit, glob.value) {
                        Value::Scope(inner) if !scopes.contains(&inner) => scopes.push(inner),
                        source @ Value::Type(_) => match self.member(source, name, space, from) {
                            Meaning::Found(found) if found[0].def.kind == Kind::Variant => {
                                return Meaning::Found(found);
                            }
                            _ => {}
                        },
                        _ => {}
                    }
                }
            }
            let globbed = scopes
                .into_iter()
                .skip(1)
                .filter(|inner| inner.unit.dialect.modules == Modules::Crates && inner.id == DeclId::FILE);
            let implied =
                |found: Meaning<'r>, scope| found.or_else(|| self.after_exports(scope, name, space, from));
            [scope].into_iter().chain(globbed).fold(Meaning::Missing, implied).or_else(|| rest)
        })
    }
}
