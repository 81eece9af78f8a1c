//! How an answer names the revision that it comes from.

use serde::Serialize;
use symtrail_engine::Tree;

use crate::text::{abridged, harmless};

const MAX_NAMES: usize = 3;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Place<'a> {
    repo: &'a str,
    commit: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rev: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    uncommitted: bool,
}

impl<'a> Place<'a> {
    pub(crate) fn of(tree: &'a Tree<'_>) -> Self {
        let rev = tree.revisions().first().map(String::as_str);
        Self { repo: &tree.name, commit: &tree.commit, rev, uncommitted: tree.uncommitted.is_some() }
    }
}

/// `app @3f9c2ab`, and then the names that it was asked for by, or that it is a working tree.
pub(crate) fn heading(tree: &Tree<'_>) -> String {
    let mut text = tree.name.clone();
    push_revision(tree, &mut text);
    text
}

pub(crate) fn push_revision(tree: &Tree<'_>, text: &mut String) {
    if !tree.commit.is_empty() {
        text.extend([" @", tree.short_commit()]);
    }
    let names: Vec<_> = tree
        .revisions()
        .iter()
        .filter(|name| !tree.commit.starts_with(*name))
        .map(|name| harmless(abridged(name)))
        .collect();
    match names.len() {
        0 => {}
        1..=MAX_NAMES => *text += &format!(" ({})", names.join(", ")),
        count => *text += &format!(" ({} and {} more)", names[..MAX_NAMES].join(", "), count - MAX_NAMES),
    }
    if tree.uncommitted.is_some() {
        text.push_str(" + uncommitted changes");
    }
}
