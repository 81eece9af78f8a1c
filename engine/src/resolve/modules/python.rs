//! Python: a module is a file or a folder, under one of the folders that imports start from.

use symtrail_index::facts::Ecosystem;
use symtrail_index::file_stem;

use super::packages::Manifest;
use super::{folder_of, join, outwards};
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Resolver, Unit};

impl<'r> Resolver<'r> {
    /// The package that so many dots stand for.
    pub(super) fn relative_python_module(&self, from: &'r Unit<'r>, dots: usize) -> Meaning<'r> {
        let folder = outwards(folder_of(from.path())).nth(dots - 1);
        folder.map_or(Meaning::default(), |folder| {
            self.python_file(from.located.tree, &join(folder, "__init__"))
                .or_else(|| Meaning::Value(Value::Folder(from.located.tree, folder)))
        })
    }

    pub(super) fn top_level_python_module(&self, from: &'r Unit<'r>, name: &'r str) -> Meaning<'r> {
        self.modules.modules.get((from.located.tree, folder_of(from.path()), name), || {
            let home = from.located.tree;
            let is_package = |folder: &&str| {
                !matches!(self.python_file(home, &join(folder, "__init__")), Meaning::Missing)
            };
            let outer = outwards(folder_of(from.path())).filter(|folder| !is_package(folder));
            let mut roots: Vec<(usize, String)> = outer
                .flat_map(|folder| ["", "src", "lib"].map(|inner| (home, join(folder, inner))))
                .collect();
            let manifests: Vec<Manifest<'r>> = self.manifests_of(from);
            let wanted = manifests
                .iter()
                .flat_map(|manifest| &manifest.package.dependencies)
                .map(|(name, ..)| name.as_str());
            let own_name = name.to_lowercase();
            let providers = [own_name.as_str()]
                .into_iter()
                .chain(wanted)
                .filter_map(|name| self.package_named(from, Ecosystem::Python, name));
            for manifest in manifests.iter().cloned().chain(providers) {
                let stated = manifest.package.paths.iter().map(|(_, root)| root.as_str());
                roots.extend(
                    stated.chain(["", "src"]).map(|root| (manifest.tree, join(manifest.folder, root))),
                );
            }
            // A folder without an `__init__` counts only if nothing else does.
            let modules: Vec<_> =
                roots.iter().map(|(tree, root)| self.python_module(*tree, root, name)).collect();
            let is_standard = from.dialect.standard_packages.contains(&name);
            let file = modules.iter().find(|module| matches!(module, Meaning::Found(_)));
            let module = file
                .or(modules.iter().find(|module| matches!(module, Meaning::Value(_))))
                .filter(|_| !is_standard);
            module.copied().unwrap_or_else(|| Meaning::Value(self.outside(name, name, from)))
        })
    }

    pub(super) fn submodule(&self, package: &'r Unit<'r>, name: &'r str) -> Meaning<'r> {
        match file_stem(package.path()) {
            "__init__" => self.python_module(package.located.tree, folder_of(package.path()), name),
            _ => Meaning::Missing,
        }
    }

    pub(super) fn python_module(&self, tree: usize, folder: &str, name: &str) -> Meaning<'r> {
        let path = join(folder, name);
        self.python_file(tree, &join(&path, "__init__")).or_else(|| self.python_file(tree, &path)).or_else(
            || match self.or_default(self.sources.has_folder(tree, &path)) {
                true => Meaning::Value(Value::Folder(tree, self.keep_text(&path))),
                false => Meaning::Missing,
            },
        )
    }

    fn python_file(&self, tree: usize, stem: &str) -> Meaning<'r> {
        self.file_meaning(
            ["py", "pyi"].iter().find_map(|extension| self.unit_at(tree, &format!("{stem}.{extension}"))),
        )
    }
}
