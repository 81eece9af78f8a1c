//! An artifact goes by `group:name`. A Gradle script does not say its own name, which is left empty.

use roxmltree::{Document, Node};
use symtrail_index::facts::{Ecosystem, Package};

use super::{child_text, dependency, package};

pub(super) fn maven(text: &str) -> Option<Package> {
    let document = Document::parse(text).ok()?;
    let project = document.root_element();
    let section = |tag: &str| project.children().find(|child| child.has_tag_name(tag));
    let inherited = |node: Node<'_, '_>, tag: &str| {
        let from_parent = || child_text(section("parent").filter(|_| node == project)?, tag);
        let value = child_text(node, tag).or_else(from_parent).unwrap_or_default();
        let property = value
            .strip_prefix("${")
            .and_then(|name| child_text(section("properties")?, name.strip_suffix('}')?));
        property.unwrap_or(value).to_owned()
    };
    let name = |node| format!("{}:{}", inherited(node, "groupId"), inherited(node, "artifactId"));
    let mut found = package(Ecosystem::Maven, Some(&name(project)), Some(&inherited(project, "version")));
    let wanted = project.descendants().filter(|node| node.has_tag_name("dependency"));
    found.dependencies = wanted.map(|node| dependency(&name(node), &inherited(node, "version"))).collect();
    Some(found)
}

/// A script can compute anything, so only what it states in plain strings is read.
pub(super) fn gradle(text: &str) -> Option<Package> {
    let strings = |line| str::split(line, ['"', '\'']).skip(1).step_by(2);
    let setting = |key: &str| {
        let is_setting = |line: &&str| {
            line.trim_start().strip_prefix(key).is_some_and(|rest| rest.starts_with([' ', '=']))
        };
        text.lines().filter(is_setting).find_map(|line| strings(line).next())
    };
    let name = setting("group").map(|group| format!("{group}:"));
    let mut found = package(Ecosystem::Maven, name.as_deref(), setting("version"));
    for coordinates in text.lines().flat_map(strings).filter(|string| string.matches(':').count() == 2) {
        found
            .dependencies
            .extend(coordinates.rsplit_once(':').map(|(name, version)| dependency(name, version)));
    }
    Some(found)
}
