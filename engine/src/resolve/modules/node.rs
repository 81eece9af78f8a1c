//! JavaScript and TypeScript: relative paths, `paths` of a tsconfig, and packages by name.
//!
//! A package's manifest names what it builds, which is rarely committed. Its source is looked for instead.

use symtrail_index::facts::{Class, DeclId, Ecosystem, Flags, Kind, Space};

use super::packages::Manifest;
use super::{folder_of, join};
use crate::resolve::members::best_fitting;
use crate::resolve::scopes::Asked;
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Def, Resolver, Unit};

const EXTENSIONS: [&str; 11] =
    [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts"];
const BUILT_FOLDERS: [&str; 10] =
    ["dist", "build", "lib", "out", "esm", "cjs", "es", "types", "distribution", "commonjs"];
const MAX_CONFIGURATIONS: usize = 16;

impl<'r> Resolver<'r> {
    pub(super) fn node_module(&self, from: &'r Unit<'r>, path: &'r str) -> Meaning<'r> {
        let home = from.located.tree;
        if path.starts_with('.') {
            let target = join(folder_of(from.path()), path);
            let package = || {
                self.manifest_at(home, &join(&target, "package.json"))
                    .and_then(|manifest| self.entry(&manifest, "."))
            };
            return self
                .whole_export(self.script_at(home, &target).or_else(package))
                .or_else(Meaning::default);
        }
        let manifests: Vec<Manifest<'r>> = self.manifests_around(from, "package.json").collect();
        let name_end = path
            .match_indices('/')
            .nth(usize::from(path.starts_with('@')))
            .map_or(path.len(), |(slash, _)| slash);
        let (name, subpath) = path.split_at(name_end);
        let of_package = || {
            if path.starts_with('#') {
                return self.entry(manifests.first()?, path);
            }
            let wanted = manifests
                .iter()
                .flat_map(|manifest| &manifest.package.dependencies)
                .find(|(known, ..)| known == name);
            let provider =
                self.package_named(from, Ecosystem::Npm, wanted.map_or(name, |(_, package, _)| package))?;
            // Without a dependency, `events` is Node's own and not somebody's package.
            let is_meant = wanted.is_some() || provider.tree == home || name.starts_with('@');
            is_meant.then(|| self.entry(&provider, &format!(".{subpath}"))).flatten()
        };
        self.whole_export(self.configured(from, path).or_else(of_package)).or_else(|| {
            match path.starts_with(['#', '~', '/', '$']) || path.starts_with("@/") {
                true => Meaning::default(),
                false => Meaning::Value(self.outside(name, "", from)),
            }
        })
    }

    /// A module that exports one function or class is that.
    fn whole_export(&self, unit: Option<&'r Unit<'r>>) -> Meaning<'r> {
        let whole = unit.map_or(Meaning::Missing, |unit| {
            self.declared_in(unit.def(DeclId::FILE), "=", Space::Any, |_| true)
        });
        match whole.found().first() {
            Some(first) if first.def.kind.is_callable() || matches!(self.value_of(whole), Value::Type(_)) => {
                whole
            }
            _ => self.file_meaning(unit),
        }
    }

    fn configured(&self, from: &'r Unit<'r>, path: &str) -> Option<&'r Unit<'r>> {
        let nearest = ["tsconfig.json", "jsconfig.json"]
            .iter()
            .filter_map(|name| self.manifests_around(from, name).next());
        let (mut configurations, mut next) = (Vec::from_iter(nearest), 0);
        while let Some(configuration) =
            configurations.get(next).filter(|_| next < MAX_CONFIGURATIONS).cloned()
        {
            let found =
                targets(&configuration, path).find_map(|target| self.script_at(configuration.tree, &target));
            if found.is_some() {
                return found;
            }
            for extended in
                configuration.package.extends.iter().map(|extended| join(configuration.folder, extended))
            {
                let mut paths =
                    ["", ".json", "/tsconfig.json"].iter().map(|ending| format!("{extended}{ending}"));
                configurations.extend(paths.find_map(|path| self.manifest_at(configuration.tree, &path)));
            }
            next += 1;
        }
        None
    }

    /// The source of what a package exports as `subpath`.
    fn entry(&self, manifest: &Manifest<'r>, subpath: &str) -> Option<&'r Unit<'r>> {
        let stated = targets(manifest, subpath).chain([join(manifest.folder, subpath)]);
        let mut candidates = Vec::new();
        for target in stated {
            let inner = target.strip_prefix(manifest.folder).unwrap_or(&target).trim_start_matches('/');
            let unbuilt: Vec<&str> =
                inner.split('/').skip_while(|part| BUILT_FOLDERS.contains(part)).collect();
            candidates.extend(
                ["src", "source"].map(|source| join(&join(manifest.folder, source), &unbuilt.join("/"))),
            );
            candidates.extend([target.clone(), join(manifest.folder, &unbuilt.join("/"))]);
        }
        candidates.iter().find_map(|path| self.script_at(manifest.tree, path))
    }

    fn script_at(&self, tree: usize, path: &str) -> Option<&'r Unit<'r>> {
        // An import names the file that will be built, as `a.js` for `a.ts`.
        let stem = EXTENSIONS.iter().rev().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path);
        let stems = [stem.to_owned(), join(path, "index")];
        stems.iter().find_map(|stem| {
            EXTENSIONS.iter().find_map(|extension| self.unit_at(tree, &format!("{stem}{extension}")))
        })
    }

    pub(super) fn commonjs_member(
        &self,
        file: Def<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        match self.declared_in(file, "=", Space::Any, |_| true) {
            _ if name == "default" => self.meaning_of([file]),
            Meaning::Missing if file.unit.path().contains(".d.") => {
                self.declared_in(file, name, space, |def| def.kind != Kind::Import)
            }
            Meaning::Missing => Meaning::Missing,
            whole => match self.member(self.value_of(whole), name, space, from) {
                // `module.exports = { a }` only passes `a` on.
                Meaning::Found([only]) if only.def.unit.facts[only.def.value].used_name().is_some() => {
                    self.meaning(only.def.unit, only.def.value)
                }
                other => other,
            },
        }
    }

    /// A script's names are all global, and any other script may add to them.
    pub(super) fn is_script(&self, unit: &'r Unit<'r>) -> bool {
        let is_module_syntax = |def: Def<'r>| {
            def.kind == Kind::Import
                || def.is(Flags::EXPORT_ONLY)
                || !def.is(Flags::PRIVATE | Flags::LOCAL) && def.kind != Kind::Extension
        };
        !unit.def(DeclId::FILE).children().any(is_module_syntax)
    }

    /// What declaration files and `declare global` make global.
    pub(super) fn ambient(&self, Asked { name, space, from, .. }: Asked<'r>) -> Meaning<'r> {
        if !matches!(self.in_prelude(name, space, from), Meaning::Missing) {
            return Meaning::Missing;
        }
        let files = self.declaring(Some(from.located.tree), &Class::SYMBOLS[..3], name, from).iter();
        let units = files
            .filter(|located| located.file.path.contains(".d."))
            .filter_map(|&located| self.unit(located));
        let is_global = |def: &Def<'r>| {
            def.parent().is(Flags::GLOBAL) || def.parent == DeclId::FILE && self.is_script(def.unit)
        };
        self.meaning_of(best_fitting(
            units.flat_map(|unit| unit.named(name)).filter(is_global).collect(),
            space,
        ))
    }
}

/// Where the manifest's patterns lead `path`.
fn targets<'m>(manifest: &'m Manifest<'_>, path: &'m str) -> impl Iterator<Item = String> + 'm {
    manifest.package.paths.iter().filter_map(move |(pattern, target)| {
        let matched = match pattern.split_once('*') {
            Some((start, end)) => path.strip_prefix(start)?.strip_suffix(end)?,
            None => (pattern == path).then_some("")?,
        };
        Some(join(manifest.folder, &target.replace('*', matched)))
    })
}
