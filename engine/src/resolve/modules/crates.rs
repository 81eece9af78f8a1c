//! Rust: a file is the module that some `mod` declares, and a crate is found by its manifest.

use symtrail_index::facts::{Class, DeclId, Ecosystem, Expr, Flags, Kind, Space};
use symtrail_index::{file_name, file_stem};

use super::packages::Manifest;
use super::{folder_of, join, nearness};
use crate::resolve::scopes::Asked;
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Def, Resolver, Unit};

const MAX_NESTING: usize = 64;
/// The files whose modules lie beside them.
const FOLDER_OWNERS: [&str; 3] = ["mod.rs", "lib.rs", "main.rs"];

impl<'r> Resolver<'r> {
    /// The file of `mod name;`.
    pub(crate) fn module_file(&self, module: Def<'r>) -> Option<&'r Unit<'r>> {
        let (unit, name) = (module.unit, module.name().trim_start_matches("r#"));
        let mut inline: Vec<&str> =
            module.ancestry().skip(1).filter(|outer| outer.kind == Kind::Module).map(Def::name).collect();
        inline.reverse();
        let (beside, stem) = (folder_of(unit.path()), file_stem(unit.path()));
        let files = match unit.facts[module.value] {
            Expr::Module(path) => vec![unit.spelling(path).to_owned()],
            _ => vec![format!("{name}.rs"), format!("{name}/mod.rs")],
        };
        // Which of the two folders it is depends on whether this file is a crate's root.
        let folders = [join(beside, stem), beside.to_owned()].map(|folder| join(&folder, &inline.join("/")));
        let folders = &folders[usize::from(FOLDER_OWNERS.contains(&file_name(unit.path())))..];
        let mut paths = folders.iter().flat_map(|folder| files.iter().map(move |file| join(folder, file)));
        paths.find_map(|path| self.unit_at(unit.located.tree, &path).filter(|&found| found != unit))
    }

    pub(super) fn parent_module(&self, module: Def<'r>) -> Option<Def<'r>> {
        let declaration =
            if module.id == DeclId::FILE { self.declaration_of(module.unit) } else { Some(module) };
        let by_folder = || {
            let (path, tree) = (module.unit.path(), module.unit.located.tree);
            let owners = FOLDER_OWNERS
                .iter()
                .filter(|_| !FOLDER_OWNERS.contains(&file_name(path)) && !path.contains("bin/"));
            owners
                .filter_map(|owner| self.unit_at(tree, &join(folder_of(path), owner)))
                .map(|owner| owner.def(DeclId::FILE))
                .next()
        };
        declaration.map_or_else(by_folder, |declaration| {
            declaration.ancestry().skip(1).find(|outer| outer.kind.is_module())
        })
    }

    /// A macro may declare a module for each file of a folder.
    pub(super) fn undeclared_module(&self, scope: Def<'r>, name: &str) -> Meaning<'r> {
        let (path, tree) = (scope.unit.path(), scope.unit.located.tree);
        let owns_folder = scope.id == DeclId::FILE
            && FOLDER_OWNERS.contains(&file_name(path))
            && name.starts_with(char::is_lowercase);
        let file =
            owns_folder.then(|| self.unit_at(tree, &join(folder_of(path), &format!("{name}.rs")))).flatten();
        self.file_meaning(file.filter(|&file| {
            !FOLDER_OWNERS.contains(&file_name(file.path())) && self.declaration_of(file).is_none()
        }))
    }

    /// The `mod` that makes `unit` a module.
    pub(crate) fn declaration_of(&self, unit: &'r Unit<'r>) -> Option<Def<'r>> {
        let path = unit.path();
        let name = file_stem(if file_name(path) == "mod.rs" { folder_of(path) } else { path });
        let files = self.declaring(Some(unit.located.tree), &[Class::Prototype], name, unit).iter();
        let mut around: Vec<_> =
            files.filter(|located| path.starts_with(folder_of(located.file.path))).collect();
        around.sort_by_key(|located| {
            (std::cmp::Reverse(folder_of(located.file.path).len()), file_name(located.file.path) != "lib.rs")
        });
        let mut modules =
            around.into_iter().filter_map(|&located| self.unit(located)).flat_map(|outer| outer.named(name));
        modules.find(|module| {
            module.kind == Kind::Module
                && module.is(Flags::FORWARD)
                && self.module_file(*module) == Some(unit)
        })
    }

    fn crate_root(&self, unit: &'r Unit<'r>) -> &'r Unit<'r> {
        let around =
            std::iter::successors(Some(unit.def(DeclId::FILE)), |&module| self.parent_module(module));
        let outermost = around.take(MAX_NESTING).last().map_or(unit, |module| module.unit);
        // A macro may declare modules, and a file of the library is then still known by its place.
        let library =
            self.manifests_around(unit, "Cargo.toml").next().and_then(|manifest| self.library(&manifest));
        let is_root = matches!(file_name(outermost.path()), "lib.rs" | "main.rs" | "build.rs")
            || outermost.path().contains("bin/");
        library
            .filter(|library| {
                !is_root && outermost.path().starts_with(&format!("{}/", folder_of(library.path())))
            })
            .unwrap_or(outermost)
    }

    fn library(&self, manifest: &Manifest<'r>) -> Option<&'r Unit<'r>> {
        let (_, root) = manifest.package.paths.iter().find(|(name, _)| name == "crate")?;
        self.unit_at(manifest.tree, &join(manifest.folder, root))
    }

    pub(super) fn extern_crate(&self, Asked { name, space, from, offset }: Asked<'r>) -> Meaning<'r> {
        if name == "crate" {
            return self.file_meaning(Some(self.crate_root(from)));
        }
        if !matches!(space, Space::Type | Space::Any) || !name.starts_with(char::is_lowercase) {
            return Meaning::Missing;
        }
        let manifests: Vec<Manifest<'r>> = self.manifests_around(from, "Cargo.toml").collect();
        let by_path = manifests.iter().find_map(|manifest| {
            let folder = manifest
                .package
                .paths
                .iter()
                .find(|(known, _)| known == name)
                .map(|(_, folder)| folder.as_str());
            let folder = folder.or((manifest.package.name == name).then_some("."))?;
            self.manifest_at(manifest.tree, &join(&join(manifest.folder, folder), "Cargo.toml"))
        });
        let by_name = || {
            let wanted = manifests
                .iter()
                .flat_map(|manifest| &manifest.package.dependencies)
                .rfind(|(known, ..)| known == name);
            let found =
                self.package_named(from, Ecosystem::Cargo, wanted.map_or(name, |(_, package, _)| package));
            found.filter(|found| wanted.is_some() || found.tree == from.located.tree)
        };
        self.file_meaning(by_path.or_else(by_name).and_then(|manifest| self.library(&manifest))).or_else(
            || {
                // In the 2015 edition, and after `extern crate`, the root's names reach every module.
                let root = self.crate_root(from);
                let is_visible = |def: &Def<'r>| {
                    matches!(def.kind, Kind::Module | Kind::Import)
                        && !(root == from && def.extent.contains(offset))
                };
                if offset == u32::MAX && root == from {
                    Meaning::Missing
                } else {
                    self.declared_in(root.def(DeclId::FILE), name, Space::Type, is_visible)
                }
            },
        )
    }

    /// `macro_rules!` is seen in its module's descendants, beyond a module with `#[macro_use]`, and
    /// all over its crate with `#[macro_export]`.
    pub(super) fn textual_macro(&self, scope: Def<'r>, name: &'r str) -> Meaning<'r> {
        let near = scope.unit;
        let files = self.declaring(Some(near.located.tree), &[Class::Global], name, near).iter();
        let macros = files.filter_map(|&located| self.unit(located)).flat_map(|unit| unit.named(name));
        let around =
            || std::iter::successors(Some(scope), |&module| self.parent_module(module)).take(MAX_NESTING);
        let spreads = |&module: &Def<'r>| {
            let declaration =
                if module.id == DeclId::FILE { self.declaration_of(module.unit)? } else { module };
            declaration.is(Flags::EXPORTED).then(|| self.parent_module(module))?
        };
        let is_seen = |def: &Def<'r>| match def.is(Flags::EXPORTED) {
            true => self.crate_root(def.unit) == self.crate_root(near) || self.uses_macros_of(near, def.unit),
            false => std::iter::successors(Some(def.parent()), spreads)
                .take(MAX_NESTING)
                .any(|holder| around().any(|outer| outer == holder)),
        };
        let seen = macros.filter(|def| def.kind == Kind::Macro && !def.is(Flags::LOCAL)).filter(is_seen);
        self.meaning_of(seen.max_by_key(|def| (def.unit == near, nearness(def.unit.path(), near.path()))))
    }

    /// Whether the root of the crate of `user` imports the crate of `provider`, as `#[macro_use]` needs.
    fn uses_macros_of(&self, user: &'r Unit<'r>, provider: &'r Unit<'r>) -> bool {
        let (root, wanted) =
            (self.crate_root(user), Value::Scope(self.crate_root(provider).def(DeclId::FILE)));
        root.defs().any(|import| {
            import.kind == Kind::Import
                && import.is(Flags::EXPORTED)
                && self.value(root, import.value) == wanted
        })
    }
}
