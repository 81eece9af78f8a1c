use roxmltree::Document;
use symtrail_index::facts::{Ecosystem, Package};

use super::{child_text, dependency, package};

/// Without a name of its own, a project has that of its file, and the name is left empty.
pub(super) fn project(text: &str) -> Option<Package> {
    let document = Document::parse(text).ok()?;
    let property = |tag| {
        document
            .descendants()
            .filter(|node| node.has_tag_name("PropertyGroup"))
            .find_map(|group| child_text(group, tag))
    };
    let mut found = package(
        Ecosystem::NuGet,
        property("PackageId").or_else(|| property("AssemblyName")),
        property("Version").or_else(|| property("VersionPrefix")),
    );
    for node in document.descendants().filter(|node| node.has_tag_name("PackageReference")) {
        let version = node.attribute("Version").or_else(|| child_text(node, "Version"));
        found
            .dependencies
            .extend(node.attribute("Include").map(|name| dependency(name, version.unwrap_or_default())));
    }
    Some(found)
}
