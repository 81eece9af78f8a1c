//! What an answer has to say about what it could not see.

use symtrail_engine::Search;
use symtrail_index::{FileKind, Repo};

use crate::text::{counted, left_out};

const MAX_NAMES: usize = 2;

pub(super) fn about(search: &Search<'_>, is_empty: bool) -> Vec<String> {
    let coverage = search.coverage();
    let mut notes = Vec::new();
    for (repos, what) in [
        (&coverage.indexing, "not searched, because still being indexed"),
        (&coverage.missing, "not searched, because indexing failed"),
        (&coverage.stale, "searched at an older commit, because the last update failed"),
    ] {
        if !repos.is_empty() {
            notes.push(format!("{what}: {}", names(repos)));
        }
    }
    if is_empty && search.repos().is_empty() {
        notes.push("there is no repository to search".to_owned());
    } else if is_empty {
        let text_files =
            coverage.files.iter().find(|(kind, _)| *kind == FileKind::Text).map_or(0, |(_, count)| *count);
        let mut note = format!(
            "searched {} in {}",
            counted(text_files, "text file"),
            counted(search.repos().len() as u64, "repository")
        );
        let others = left_out(coverage.files);
        if !others.is_empty() {
            note += &format!("; only the paths of {others}");
        }
        notes.push(note);
    }
    notes
}

fn names(repos: &[&Repo]) -> String {
    let names: Vec<&str> =
        repos.iter().take(MAX_NAMES).map(|repo| crate::text::abridged(&repo.name)).collect();
    match repos.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
