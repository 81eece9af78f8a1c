//! The files that give a package its name, and say where its modules are.

mod cargo;
mod go;
mod jvm;
mod node;
mod nuget;
mod python;

use symtrail_index::facts::{Ecosystem, Package};

pub(crate) struct Manifest {
    pub(crate) is_named: fn(&str) -> bool,
    /// None if the file is not valid.
    pub(crate) read: fn(&str) -> Option<Package>,
}

pub(crate) static ALL: [Manifest; 9] = [
    Manifest { is_named: |name| name == "go.mod", read: go::module },
    Manifest { is_named: |name| name == "Cargo.toml", read: cargo::manifest },
    Manifest { is_named: |name| name == "package.json", read: node::package },
    Manifest {
        is_named: |name| (name.starts_with("tsconfig") || name == "jsconfig.json") && name.ends_with(".json"),
        read: node::compiler_options,
    },
    Manifest { is_named: |name| name == "pyproject.toml", read: python::project },
    Manifest { is_named: |name| name == "requirements.txt", read: python::requirements },
    Manifest { is_named: |name| name == "pom.xml", read: jvm::maven },
    Manifest { is_named: |name| matches!(name, "build.gradle" | "build.gradle.kts"), read: jvm::gradle },
    Manifest { is_named: |name| name.ends_with(".csproj"), read: nuget::project },
];

fn package(ecosystem: Ecosystem, name: Option<&str>, version: Option<&str>) -> Package {
    let [name, version] = [name, version].map(|text| text.unwrap_or_default().to_owned());
    Package { ecosystem: Some(ecosystem), name, version, ..Package::default() }
}

fn dependency(name: &str, version: &str) -> (String, String, String) {
    (name.to_owned(), name.to_owned(), version.to_owned())
}

fn child_text<'a>(node: roxmltree::Node<'a, '_>, tag: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(tag))?.text().map(str::trim)
}
