//! A crate goes by the name that code uses, with `_` for `-`. The path of `crate` is its root file.

use symtrail_index::facts::{Ecosystem, Package};
use toml::{Table, Value};

use super::package;

const SECTIONS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub(super) fn manifest(text: &str) -> Option<Package> {
    let root = Value::Table(text.parse::<Table>().ok()?);
    let setting = |section: &str, key: &str| root.get(section)?.get(key)?.as_str();
    let shared_version = || root.get("workspace")?.get("package")?.get("version")?.as_str();
    let name = setting("package", "name").map(in_code);
    let mut found =
        package(Ecosystem::Cargo, name.as_deref(), setting("package", "version").or_else(shared_version));
    found.paths.push(("crate".to_owned(), setting("lib", "path").unwrap_or("src/lib.rs").to_owned()));
    found.paths.extend(setting("lib", "name").map(|name| (in_code(name), ".".to_owned())));
    for target in
        ["bin", "test", "example", "bench"].iter().filter_map(|kind| root.get(kind)?.as_array()).flatten()
    {
        found.paths.extend(
            target.get("path").and_then(Value::as_str).map(|path| ("main".to_owned(), path.to_owned())),
        );
    }
    let targets = root.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let holders = [&root].into_iter().chain(root.get("workspace")).chain(targets);
    let sections =
        holders.flat_map(|holder| SECTIONS.iter().filter_map(|section| holder.get(section)?.as_table()));
    for (name, wanted) in sections.flatten() {
        let detail = |key: &str| wanted.get(key)?.as_str();
        let version = wanted.as_str().or(detail("version")).unwrap_or_default();
        found.dependencies.push((
            in_code(name),
            in_code(detail("package").unwrap_or(name)),
            version.to_owned(),
        ));
        found.paths.extend(detail("path").map(|folder| (in_code(name), folder.to_owned())));
    }
    Some(found)
}

fn in_code(name: &str) -> String {
    name.replace('-', "_")
}
