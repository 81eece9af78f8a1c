//! Search: postings give candidates, the patterns decide, and a window of matches is ranked.
//!
//! Files are visited in an order that depends only on names, tiers and paths, and never on how
//! they are spread over segments. So the same repositories always give the same answer.

mod candidates;
mod coverage;
mod lane;
mod lines;
mod rank;
mod stream;
mod verify;
mod walk;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use candidates::Candidates;
pub use coverage::Coverage;
pub use lines::{Line, Rest};
pub use rank::Page;
pub use stream::Render;
use symtrail_index::{File, Repo, SegmentId, Snapshot};

use crate::error::Result;
use crate::query::{Expr, Query};
use crate::{Budget, View, refuse};

/// One query on one view.
pub struct Search<'a> {
    snapshot: &'a Snapshot,
    query: &'a Query,
    /// The visible repositories that the query's `repo:` filters allow.
    repos: Vec<&'a Repo>,
    candidates: BTreeMap<SegmentId, Candidates<'a>>,
    blocks_read: AtomicU64,
    files_checked: AtomicU64,
}

/// A matching file.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub repo: &'a Repo,
    pub file: File<'a>,
    quality: verify::Quality,
}

/// What a search has cost so far, in units that do not depend on the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    pub blocks_read: u64,
    pub files_checked: u64,
}

impl<'a> Search<'a> {
    pub fn new(view: &View<'a>, query: &'a Query) -> Result<Self> {
        let (snapshot, mut buffer) = (view.snapshot(), Vec::new());
        let mut repos = view.repos().to_vec();
        if query.has_repo_filter {
            repos.retain(|repo| query.expr.for_repo(&repo.name, &mut buffer) != Some(false));
        }
        if repos.is_empty() {
            for leaf in query.expr.positive_leaves() {
                if let Expr::Repo { pattern, text } = leaf
                    && !view.repos().iter().any(|repo| pattern.is_in(&repo.name, &mut buffer))
                {
                    let name = text.replace(['^', '$', '\\'], "");
                    refuse!("no repository matches repo:{text}{}", view.hint(&name))
                }
            }
        }
        let (mut candidates, mut last) = (BTreeMap::new(), None);
        for slice in repos.iter().flat_map(|repo| &repo.slices) {
            // Neighbours mostly share their segment.
            if last.replace(slice.segment) != Some(slice.segment)
                && let Entry::Vacant(slot) = candidates.entry(slice.segment)
            {
                slot.insert(Candidates::new(snapshot.segment(slice.segment)?, query));
            }
        }
        Ok(Self {
            snapshot,
            query,
            repos,
            candidates,
            blocks_read: AtomicU64::new(0),
            files_checked: AtomicU64::new(0),
        })
    }

    /// The repositories that are searched.
    pub fn repos(&self) -> &[&'a Repo] {
        &self.repos
    }

    pub fn work(&self) -> Work {
        Work { blocks_read: self.blocks_read.load(Relaxed), files_checked: self.files_checked.load(Relaxed) }
    }

    fn checker<'s>(&'s self, budget: Budget<'s>) -> verify::Checker<'s, 'a> {
        verify::Checker::new(self, budget)
    }
}
