use std::collections::BTreeSet;

use symtrail_index::{DocId, Repo, RepoId, Slice, Snapshot, State};

use crate::error::Result;
use crate::{refuse, suggest};

const MAX_CHOICES: usize = 10;

/// The repositories that a caller may see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Only(BTreeSet<RepoId>),
}

/// A snapshot as one caller sees it. Nothing outside the scope affects any answer.
#[derive(Clone)]
pub struct View<'a> {
    snapshot: &'a Snapshot,
    repos: Vec<&'a Repo>,
}

impl<'a> View<'a> {
    pub fn new(snapshot: &'a Snapshot, scope: &Scope) -> Self {
        let all = snapshot.manifest().repos.iter();
        let repos = match scope {
            Scope::All => all.collect(),
            Scope::Only(ids) => all.filter(|repo| ids.contains(&repo.id)).collect(),
        };
        Self { snapshot, repos }
    }

    /// The visible repositories, sorted by name.
    pub fn repos(&self) -> &[&'a Repo] {
        &self.repos
    }

    /// The view of just the repository that `name` means.
    pub fn narrowed_to(&self, name: &str) -> Result<Self> {
        Ok(Self { snapshot: self.snapshot, repos: vec![self.repo(Some(name))?] })
    }

    /// Finds a repository by its full name or a unique suffix. With only one, the name may be left out.
    pub fn repo(&self, name: Option<&str>) -> Result<&'a Repo> {
        let Some(name) = name.map(|name| name.trim().trim_matches('/')) else {
            return match self.repos[..] {
                [] => refuse!("there are no repositories to read"),
                [only] => Ok(only),
                _ => refuse!("say which repository, with repo: {}", choices(&self.repos)),
            };
        };
        let readings: [&dyn Fn(&str) -> bool; 3] = [
            &|full| full == name,
            &|full| full.strip_suffix(name).is_some_and(|rest| rest.ends_with('/')),
            &|full| format!("/{}", full.to_lowercase()).ends_with(&format!("/{}", name.to_lowercase())),
        ];
        for reading in readings {
            let found: Vec<&Repo> = self.repos.iter().copied().filter(|repo| reading(&repo.name)).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => refuse!("{name:?} could mean several repositories: {}", choices(&found)),
            }
        }
        refuse!("there is no repository {name:?}{}", self.hint(name))
    }

    /// Like [`Self::repo`], but an error if none of its files are indexed.
    pub fn indexed_repo(&self, name: Option<&str>) -> Result<&'a Repo> {
        let repo = self.indexed_or_empty_repo(name)?;
        if let State::Empty(reason) = &repo.state {
            refuse!("{} is empty: {reason}", repo.name)
        }
        Ok(repo)
    }

    pub fn indexed_or_empty_repo(&self, name: Option<&str>) -> Result<&'a Repo> {
        let repo = self.repo(name)?;
        match &repo.state {
            State::Pending => refuse!("{} is still being indexed; try again shortly", repo.name),
            State::Failed(_) if repo.commit.is_empty() => {
                refuse!("{} could not be indexed; `symtrail status` says why", repo.name)
            }
            State::Ready | State::Empty(_) | State::Failed(_) => Ok(repo),
        }
    }

    /// A repository's share of the index files, by its share of their blocks and documents.
    pub fn index_bytes(&self, repo: &Repo) -> Result<u64> {
        let share = |slice: &Slice| {
            let segment = self.snapshot.segment(slice.segment)?;
            let (first, last) = (segment.doc(slice.docs.start)?, segment.doc(DocId(slice.docs.end.0 - 1))?);
            let parts = last.blocks().end - first.blocks().start + slice.docs.end.0 - slice.docs.start.0;
            Ok(segment.file_len() * u64::from(parts) / u64::from(segment.block_count() + segment.doc_count()))
        };
        repo.slices.iter().map(share).sum()
    }

    /// The visible names that are nearest to `name`, worded to end a sentence.
    pub fn hint(&self, name: &str) -> String {
        suggest::hint(name, self.repos.iter().map(|repo| repo.name.as_str()))
    }

    pub(crate) fn snapshot(&self) -> &'a Snapshot {
        self.snapshot
    }
}

fn choices(repos: &[&Repo]) -> String {
    let names: Vec<&str> = repos.iter().take(MAX_CHOICES).map(|repo| repo.name.as_str()).collect();
    match repos.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
