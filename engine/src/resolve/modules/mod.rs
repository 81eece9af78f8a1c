//! How names cross files. Each way of finding modules has a file here, and this one chooses.

mod crates;
mod folders;
mod includes;
mod namespaces;
mod node;
mod packages;
mod python;

pub(crate) use includes::is_header;
pub use packages::Link;
use symtrail_index::facts::{Class, DeclId, Modules, Space};

use super::memo::Cache;
use super::scopes::Asked;
use super::value::{Meaning, Outside, Value};
use super::{Def, Located, Resolver, Unit};

#[derive(Default)]
pub(super) struct Known<'r> {
    declaring: Cache<(Option<usize>, u16, &'r str, &'static str), &'r [Located<'r>]>,
    modules: Cache<(usize, &'r str, &'r str), Meaning<'r>>,
    paths: Cache<Def<'r>, &'r str>,
    packages: packages::Known<'r>,
    includes: includes::Known<'r>,
}

impl<'r> Resolver<'r> {
    /// The files in the language of `from` that may have `name` in one of `classes`.
    pub(crate) fn declaring(
        &self,
        tree: Option<usize>,
        classes: &[Class],
        name: &'r str,
        from: &Unit<'r>,
    ) -> &'r [Located<'r>] {
        let key =
            (tree, classes.iter().fold(0, |bits, &class| bits | 1 << class as u8), name, from.dialect.family);
        self.modules.declaring.get(key, || {
            let mut files = self.or_default(self.sources.declaring(tree, classes, name));
            files.retain(|located| {
                self.sources
                    .dialect(&located.file)
                    .is_some_and(|dialect| dialect.family == from.dialect.family)
            });
            self.keep_all(files)
        })
    }

    /// What an import's path means.
    pub(super) fn module(&self, from: &'r Unit<'r>, path: &'r str) -> Meaning<'r> {
        self.modules.modules.get((from.located.tree, folder_of(from.path()), path), || {
            match from.dialect.modules {
                Modules::Node => self.node_module(from, path),
                Modules::Folders => Meaning::Value(self.go_package(from, path)),
                Modules::Python => self.relative_python_module(from, path.len()),
                _ => Meaning::default(),
            }
        })
    }

    pub(super) fn namespace_member(
        &self,
        path: &'r str,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        let asked = Asked { name, space, from, offset: u32::MAX };
        match from.dialect.modules {
            Modules::Crates => self.extern_crate(asked).or_else(|| Meaning::Value(self.undeclared(asked))),
            Modules::Python => self.top_level_python_module(from, name),
            _ => self.in_namespace(path, asked).or_else(|| self.beyond_namespace(path, asked)),
        }
    }

    pub(super) fn folder_member(
        &self,
        tree: usize,
        path: &'r str,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        match from.dialect.modules {
            Modules::Python => self.python_module(tree, path, name),
            _ => self.in_go_package(tree, path, name, space, from),
        }
    }

    /// What takes precedence over all that a module declares.
    pub(super) fn before_exports(&self, scope: Def<'r>, name: &'r str, space: Space) -> Option<Meaning<'r>> {
        match (scope.unit.dialect.modules, name) {
            _ if scope.unit.is_prelude => None,
            (Modules::Crates, "self") => Some(self.meaning_of([scope])),
            (Modules::Crates, "super") => Some(self.meaning_of(self.parent_module(scope))),
            (Modules::Python, _) if space == Space::Module => {
                Some(self.submodule(scope.unit, name)).filter(|found| !matches!(found, Meaning::Missing))
            }
            _ => None,
        }
    }

    /// What a module offers without declaring it.
    pub(super) fn after_exports(
        &self,
        scope: Def<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        match scope.unit.dialect.modules {
            _ if scope.unit.is_prelude => Meaning::Missing,
            Modules::Python => self.submodule(scope.unit, name),
            Modules::Node if scope.id == DeclId::FILE => self.commonjs_member(scope, name, space, from),
            Modules::Crates if space == Space::Macro => self.textual_macro(scope, name),
            Modules::Crates if space == Space::Any => {
                self.textual_macro(scope, name).or_else(|| self.undeclared_module(scope, name))
            }
            Modules::Crates if space == Space::Type => self.undeclared_module(scope, name),
            _ => Meaning::Missing,
        }
    }

    /// What a file can name without declaring or importing it.
    pub(super) fn beyond_file(&self, asked: Asked<'r>) -> Meaning<'r> {
        match asked.from.dialect.modules {
            Modules::Crates if asked.space == Space::Macro => {
                let module = asked.from.enclosing(asked.offset).find(|outer| outer.kind.is_module());
                module.map_or(Meaning::Missing, |module| self.textual_macro(module, asked.name))
            }
            Modules::Crates => self.extern_crate(asked),
            Modules::Folders => self.oddly_named_import(asked),
            Modules::Node => self.ambient(asked),
            Modules::Namespaces => self.globally_imported(asked),
            Modules::Includes => self.beyond_includes("", asked),
            Modules::Python | Modules::Unknown => Meaning::Missing,
        }
    }

    /// A name that was found nowhere is the language's own or a library's, if all places are known.
    pub(super) fn undeclared(&self, Asked { name, space, from, .. }: Asked<'r>) -> Value<'r> {
        let is_package = match from.dialect.modules {
            Modules::Unknown => return Value::Unknown,
            // It was renamed, or is declared by a macro or in a file that is generated.
            Modules::Folders if !from.dialect.predeclares(name) => return Value::Unknown,
            Modules::Crates
                if matches!(space, Space::Value | Space::Method) && !from.dialect.predeclares(name) =>
            {
                return Value::Unknown;
            }
            Modules::Node if self.is_script(from) => return Value::Unknown,
            Modules::Includes
                if !self.declaring(None, &Class::SYMBOLS[..3], name, from).is_empty() && name != "std" =>
            {
                return Value::Unknown;
            }
            Modules::Crates => {
                space != Space::Value
                    && name.starts_with(char::is_lowercase)
                    && (name.len() > 5 || !name.ends_with(char::is_numeric))
                    && !matches!(name, "usize" | "isize" | "char")
            }

            _ => from.dialect.standard_packages.contains(&name),
        };
        // A variable may come from a macro or from an import of all names, and hold a type of ours.
        let may_be_variable = !matches!(space, Space::Type | Space::Tag)
            && (!name.starts_with(char::is_uppercase) || from.dialect.modules == Modules::Includes);
        match is_package {
            true => self.outside(name, name, from),
            false if may_be_variable => {
                Value::Outside(self.keep(Outside { package: "", name: "", is_path: false, is_closed: false }))
            }
            false => self.outside("", name, from),
        }
    }

    /// A declaration that can stand for a package or namespace.
    pub(super) fn module_definition(&self, module: Value<'r>, from: &'r Unit<'r>) -> Option<Def<'r>> {
        match module {
            Value::Folder(tree, path) if from.dialect.modules == Modules::Folders => {
                self.package_clause(tree, path)
            }
            Value::Namespace(path) if from.dialect.modules == Modules::Includes => {
                self.included_namespace(path, from)
            }
            Value::Namespace(path) => self.namespace_definition(path, from),
            _ => None,
        }
    }

    fn file_meaning(&self, unit: Option<&'r Unit<'r>>) -> Meaning<'r> {
        self.meaning_of(unit.map(|unit| unit.def(DeclId::FILE)))
    }
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `folder` and those that it lies in, up to the root.
fn outwards(folder: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Where `relative` leads from `folder`.
fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// How many folders two paths share.
pub(crate) fn nearness(left: &str, right: &str) -> usize {
    let (left, right) = (folder_of(left).split('/'), folder_of(right).split('/'));
    left.zip(right).take_while(|(left, right)| left == right).count()
}
