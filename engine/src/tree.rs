//! A repository's files at one revision.

use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError};

use symtrail_index::{Asker, Origin, Repo, Snapshot, State};

use crate::error::{Error, Result};
use crate::{Budget, Owners, View, files, refs, refuse};

/// It reads as its [`Repo`], whose commit, slices and counts are those of this revision.
pub struct Tree<'a> {
    snapshot: &'a Snapshot,
    repo: &'a Repo,
    /// Most searches make a tree for each repository, and need none of this.
    extra: Option<Box<Extra>>,
}

#[derive(Default)]
pub(crate) struct Extra {
    overlay: Option<Arc<Snapshot>>,
    /// What the caller called this revision.
    pub(crate) revisions: Vec<String>,
    /// Why a checkout is read at its indexed commit after all.
    problem: Option<String>,
    /// Which of a query's conditions hold.
    pub(crate) holds: Vec<bool>,
    pub(crate) owners: OnceLock<Owners>,
}

impl<'a> Tree<'a> {
    /// The names by which it was asked for. The default revision has none.
    pub fn revisions(&self) -> &[String] {
        self.extra().map_or(&[], |extra| &extra.revisions)
    }

    /// What an answer has to say if the working tree could not be read.
    pub fn problem(&self) -> Option<&str> {
        self.extra()?.problem.as_deref()
    }

    #[inline]
    pub(crate) fn is_overlay(&self) -> bool {
        self.overlay().is_some()
    }

    #[inline]
    pub(crate) fn snapshot(&self) -> &Snapshot {
        self.overlay().unwrap_or(self.snapshot)
    }

    #[inline]
    pub(crate) fn extra(&self) -> Option<&Extra> {
        self.extra.as_deref()
    }

    pub(crate) fn extra_mut(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    #[inline]
    fn overlay(&self) -> Option<&Snapshot> {
        self.extra()?.overlay.as_deref()
    }
}

impl Deref for Tree<'_> {
    type Target = Repo;

    #[inline]
    fn deref(&self) -> &Repo {
        self.overlay().map_or(self.repo, |overlay| &overlay.manifest().repos[0])
    }
}

impl<'a> View<'a> {
    /// The tree that a tool's arguments mean, if it has files, and `path` within it. Only what is at
    /// or under that path may be read.
    pub fn tree<'p>(
        &self,
        repo: Option<&str>,
        revision: Option<&str>,
        path: &'p str,
        budget: Budget<'_>,
    ) -> Result<(Tree<'a>, &'p str)> {
        self.tree_within(repo, revision, path, files::extent, budget)
    }

    /// Like [`Self::tree`], but any of its files may be read.
    pub fn whole_tree<'p>(
        &self,
        repo: Option<&str>,
        revision: Option<&str>,
        path: &'p str,
        budget: Budget<'_>,
    ) -> Result<(Tree<'a>, &'p str)> {
        self.tree_within(repo, revision, path, |_| String::new(), budget)
    }

    fn tree_within<'p>(
        &self,
        repo: Option<&str>,
        revision: Option<&str>,
        mut path: &'p str,
        extent: fn(&str) -> String,
        budget: Budget<'_>,
    ) -> Result<(Tree<'a>, &'p str)> {
        let (name, revision) = self.split_revision(repo, revision)?;
        // Agents in a checkout mostly hold absolute paths.
        let inside = |repo: &Repo| match &repo.origin {
            Origin::Checkout(root) | Origin::Folder(root) if self.setting.is_local => {
                Path::new(path).strip_prefix(root).ok()?.to_str()
            }
            _ => None,
        };
        let holder = self
            .repos()
            .iter()
            .filter(|_| name.is_none())
            .filter_map(|repo| Some((inside(repo)?.len(), repo.name.as_str())))
            .min();
        let repo = self.indexed_repo(name.or(holder.map(|(_, name)| name)))?;
        path = inside(repo).unwrap_or(path);
        let tree = match revision {
            None => self.default_tree(repo, &extent(path), budget)?,
            Some(revision) if refs::is_glob(revision) => {
                refuse!("only search takes a glob of refs; name one branch, tag or commit")
            }
            Some(revision) => match refs::resolve(self, repo, revision, budget)? {
                Some(commit) => self.tree_at(repo, &commit, revision, budget)?,
                None => return Err(refs::missing(self, repo, revision)),
            },
        };
        if let State::Empty(reason) = &tree.state {
            refuse!("{} is empty: {reason}", repo.name)
        }
        Ok((tree, path))
    }

    #[inline]
    pub(crate) fn indexed_tree(&self, repo: &'a Repo) -> Tree<'a> {
        Tree { snapshot: self.snapshot(), repo, extra: None }
    }

    /// The default branch, and for the local user of a checkout its working tree.
    #[inline]
    pub(crate) fn default_tree(&self, repo: &'a Repo, within: &str, budget: Budget<'_>) -> Result<Tree<'a>> {
        let mut tree = self.indexed_tree(repo);
        if self.setting.is_local && matches!(repo.origin, Origin::Checkout(_)) && repo.is_indexed() {
            match self.working_tree(repo, within, budget) {
                Ok(overlay) => tree.extra_mut().overlay = overlay,
                Err(Error::Index(error)) if !error.is_damage() => {
                    tree.extra_mut().problem = Some(format!(
                        "{} is read at its indexed commit, without its working tree: {error}",
                        repo.name
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        self.within_folders(tree)
    }

    pub(crate) fn tree_at(
        &self,
        repo: &'a Repo,
        commit: &str,
        revision: &str,
        budget: Budget<'_>,
    ) -> Result<Tree<'a>> {
        let mut tree = self.indexed_tree(repo);
        tree.extra_mut().revisions.push(revision.to_owned());
        if commit != repo.commit {
            tree.extra_mut().overlay =
                Some(self.setting.overlays.commit(self.snapshot(), repo, commit, self.asker(budget))?);
        }
        self.within_folders(tree)
    }

    #[inline]
    fn within_folders(&self, mut tree: Tree<'a>) -> Result<Tree<'a>> {
        let id = tree.repo.id;
        let folders =
            || self.setting.folders.iter().filter(|(repo, _)| *repo == id).map(|(_, folder)| folder.as_str());
        if folders().next().is_some() {
            tree.extra_mut().overlay = Some(Arc::new(tree.snapshot().restricted(&tree, folders())?));
        }
        Ok(tree)
    }

    /// One call may ask several questions, and they all see the same state.
    fn working_tree(&self, repo: &Repo, within: &str, budget: Budget<'_>) -> Result<Option<Arc<Snapshot>>> {
        let (known, key) = (
            || self.working_trees.lock().unwrap_or_else(PoisonError::into_inner),
            (repo.id, within.to_owned()),
        );
        if let Some(overlay) = known().get(&key) {
            return Ok(overlay.clone());
        }
        budget.check()?;
        let overlay =
            self.setting.overlays.working_tree(self.snapshot(), repo, within, self.asker(budget))?;
        known().insert(key, overlay.clone());
        Ok(overlay)
    }

    /// The time limit does not stop a build, or a large overlay would never be finished.
    fn asker<'b>(&'b self, budget: Budget<'b>) -> Asker<'b> {
        Asker { user: self.setting.user, is_cancelled: budget.is_cancelled }
    }
}
