//! A distribution goes by its normalised name, with `_` between its words.

use symtrail_index::facts::{Ecosystem, Package};
use toml::{Table, Value};

use super::{dependency, package};

pub(super) fn project(text: &str) -> Option<Package> {
    let root = Value::Table(text.parse::<Table>().ok()?);
    let at = |path: &str| path.split('.').try_fold(&root, |table, key| table.get(key));
    let setting = |key: &str| at(&format!("project.{key}")).or_else(|| at(&format!("tool.poetry.{key}")));
    let name = setting("name").and_then(Value::as_str).map(normalised);
    let mut found = package(Ecosystem::Python, name.as_deref(), setting("version").and_then(Value::as_str));
    match setting("dependencies") {
        Some(Value::Array(lines)) => {
            found.dependencies.extend(lines.iter().filter_map(|line| requirement(line.as_str()?)))
        }
        Some(Value::Table(wanted)) => found.dependencies.extend(
            wanted
                .iter()
                .map(|(name, version)| dependency(&normalised(name), version.as_str().unwrap_or_default())),
        ),
        _ => {}
    }
    let lists = ["tool.setuptools.packages.find.where", "tool.pytest.ini_options.pythonpath"];
    let roots = lists.iter().filter_map(|path| at(path)?.as_array()).flatten();
    let roots = roots.chain(at("tool.setuptools.package-dir.")).filter_map(Value::as_str);
    found.paths.extend(roots.map(|root| ("*".to_owned(), root.to_owned())));
    Some(found)
}

pub(super) fn requirements(text: &str) -> Option<Package> {
    Some(Package { dependencies: text.lines().filter_map(requirement).collect(), ..Package::default() })
}

fn requirement(line: &str) -> Option<(String, String, String)> {
    let line = line.split(['#', ';']).next()?.trim();
    let end =
        line.find(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter)).unwrap_or(line.len());
    let (name, rest) = line.split_at(end);
    let version = rest.rsplit(']').next()?.trim_matches([' ', '\\']);
    name.starts_with(char::is_alphanumeric).then(|| dependency(&normalised(name), version))
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}
