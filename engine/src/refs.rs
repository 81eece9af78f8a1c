//! A repository's branches and tags.

pub use symtrail_git::RefKind;
use symtrail_git::Repository;
use symtrail_index::Repo;

use crate::error::Result;
use crate::{View, refuse};

pub struct Ref {
    pub kind: RefKind,
    pub name: String,
    pub commit: String,
    /// The commit's time, in seconds since 1970.
    pub time: Option<i64>,
    pub is_default: bool,
}

/// The refs that `wanted` accepts: the default branch, and then each kind with the newest first.
pub fn list(view: &View<'_>, repo: &Repo, wanted: impl Fn(RefKind, &str) -> bool) -> Result<Vec<Ref>> {
    let Some(path) = view.snapshot().layout().git_dir(repo) else {
        refuse!("{} is a plain folder, so it has no branches or tags", repo.name)
    };
    let git = Repository::open(&path)?;
    let mut refs: Vec<Ref> = git
        .refs()?
        .into_iter()
        .filter(|found| wanted(found.kind, &found.name))
        .map(|found| Ref {
            is_default: found.kind == RefKind::Branch && repo.branch.as_ref() == Some(&found.name),
            time: git.commit_time(found.target),
            commit: found.target.to_string(),
            kind: found.kind,
            name: found.name,
        })
        .collect();
    refs.sort_by_key(|found| (!found.is_default, found.kind, std::cmp::Reverse(found.time)));
    Ok(refs)
}
