//! Go: a package is a folder, and its import path is that of its module and then its own.

use symtrail_index::facts::{Class, DeclId, Ecosystem, Flags, Kind, Space};

use super::{folder_of, join, outwards};
use crate::resolve::scopes::Asked;
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Def, Resolver, Unit};

impl<'r> Resolver<'r> {
    pub(super) fn go_package(&self, from: &'r Unit<'r>, path: &'r str) -> Value<'r> {
        let home = from.located.tree;
        let mut places: Vec<(usize, String)> = Vec::new();
        let mut add = |tree, folder: &str, module: &str| {
            let rest = path
                .strip_prefix(module)
                .filter(|rest| rest.is_empty() || rest.starts_with('/') || module.is_empty());
            places.extend(rest.map(|rest| (tree, join(folder, rest))));
        };
        for manifest in self.manifests_around(from, "go.mod").take(1) {
            manifest
                .package
                .paths
                .iter()
                .for_each(|(module, folder)| add(home, &join(manifest.folder, folder), module));
            add(home, &join(manifest.folder, "vendor"), "");
        }
        let is_standard = !path.split('/').next().is_some_and(|host| host.contains('.'));
        for module in outwards(path).filter(|module| !module.is_empty() || is_standard) {
            if let Some(manifest) =
                self.package_named(from, Ecosystem::Go, if module.is_empty() { "std" } else { module })
            {
                add(manifest.tree, manifest.folder, module);
            }
        }
        // Before modules, a repository's address was its import path.
        for (index, tree) in self.sources.trees.iter().enumerate().filter(|_| !is_standard) {
            add(index, "", &tree.name);
        }
        let found =
            places.into_iter().find(|(tree, folder)| self.or_default(self.sources.has_folder(*tree, folder)));
        found.map_or_else(
            || self.outside(path, "", from),
            |(tree, folder)| Value::Folder(tree, self.keep_text(&folder)),
        )
    }

    pub(super) fn in_go_package(
        &self,
        tree: usize,
        folder: &'r str,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        let is_own = tree == from.located.tree && folder == folder_of(from.path());
        let own_name = clause(from).map_or("", Def::name);
        // A test of the package from outside shares its folder, and sees its own names first.
        let is_seen = |package: &str| {
            if is_own {
                package == own_name || own_name.strip_suffix("_test") == Some(package)
            } else {
                !package.ends_with("_test")
            }
        };
        let files = self.declaring(Some(tree), &Class::SYMBOLS[..3], name, from).iter();
        let units = files
            .filter(|located| folder_of(located.file.path) == folder)
            .filter_map(|&located| self.unit(located));
        let units = units.filter(|unit| clause(unit).is_some_and(|clause| is_seen(clause.name())));
        let mut defs: Vec<Def<'r>> =
            units.flat_map(|unit| self.own_members(unit.def(DeclId::FILE), name, space)).collect();
        defs.retain(|def| def.kind != Kind::Import);
        self.meaning_of(defs)
    }

    pub(in crate::resolve) fn package_clause(&self, tree: usize, folder: &str) -> Option<Def<'r>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let snapshot = self.sources.trees[tree].snapshot();
        let mut files = self.or_default(snapshot.files_under(&self.sources.trees[tree], &prefix));
        files.retain(|file| folder_of(file.path) == folder && file.path.ends_with(".go"));
        let file = files.into_iter().min_by_key(|file| (file.doc.tier(), !file.path.ends_with("doc.go")))?;
        clause(self.unit(super::Located { tree, file })?)
    }

    /// A package whose name is not the end of its path.
    pub(super) fn oddly_named_import(&self, Asked { name, from, .. }: Asked<'r>) -> Meaning<'r> {
        let is_builtin = name.starts_with(char::is_uppercase) || from.dialect.predeclares(name);
        let mut packages = from
            .defs()
            .filter(|def| def.kind == Kind::Import && !is_builtin)
            .map(|import| self.value(from, import.value));
        let is_it = |package: &Value<'r>| {
            self.module_definition(*package, from).is_some_and(|clause| clause.name() == name)
        };
        packages.find(is_it).map_or(Meaning::Missing, Meaning::Value)
    }
}

fn clause<'r>(unit: &'r Unit<'r>) -> Option<Def<'r>> {
    unit.defs().find(|def| def.kind == Kind::Module && def.is(Flags::UNLISTED))
}
