//! The best files first, without finding them all.
//!
//! Matches are taken a window at a time, and each window is ranked alone. The first also holds the
//! files that are named after a term, wherever they are. A window counts matches, never time, so
//! pages always fit together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use symtrail_index::{DocId, File, Repo, SegmentId, Tier};

use super::walk::Walk;
use super::{Hit, Search};
use crate::Budget;
use crate::error::{Error, Result};
use crate::query::Expr;

const WINDOW: usize = 64;
const MAX_NAMED: usize = 30;

pub struct Page<'a> {
    pub hits: Vec<Hit<'a>>,
    /// How many matching files were found, on this page or off it.
    pub found: usize,
    /// Whether `found` is all there are.
    pub is_complete: bool,
    pub timed_out: bool,
}

type Key = (SegmentId, DocId);

fn key(file: &File<'_>) -> Key {
    (file.segment_id, file.id)
}

impl<'a> Search<'a> {
    /// Up to `limit` files, after the best `offset`. Running out of time ends the page early.
    pub fn ranked(&self, offset: usize, limit: usize, budget: Budget<'_>) -> Result<Page<'a>> {
        let mut page = Page { hits: Vec::new(), found: 0, is_complete: false, timed_out: false };
        let named = self.named_files()?;
        let named_keys: HashSet<Key> = named.iter().map(|(_, file)| key(file)).collect();
        let is_named = |hit: &Hit<'_>| !named_keys.is_empty() && named_keys.contains(&key(&hit.file));
        let (mut named, mut walk) = (named.into_iter(), Walk::new(self, budget));
        let mut next = || loop {
            match named.next() {
                Some((repo, file)) => match walk.checker.check(repo, file)? {
                    None => {}
                    hit => return Result::Ok(hit),
                },
                None => match walk.next()? {
                    Some(hit) if is_named(&hit) => {}
                    hit => return Ok(hit),
                },
            }
        };
        let end = offset.saturating_add(limit);
        // One more than the page holds tells whether there is a next page.
        while page.found <= end && !page.is_complete && !page.timed_out {
            let mut window = Vec::with_capacity(WINDOW);
            while window.len() < WINDOW && !page.is_complete && !page.timed_out {
                match next() {
                    Ok(Some(hit)) => window.push(hit),
                    Ok(None) => page.is_complete = true,
                    Err(Error::TimedOut) => page.timed_out = true,
                    Err(error) => return Err(error),
                }
            }
            sort(&mut window, is_named);
            let first = page.found;
            page.found += window.len();
            page.hits.extend(
                (first..).zip(window).filter(|(rank, _)| (offset..end).contains(rank)).map(|(_, hit)| hit),
            );
        }
        Ok(page)
    }

    /// Files named after a term, such as `retry_policy.rs` for `RetryPolicy`. They may not match.
    fn named_files(&self) -> Result<Vec<(&'a Repo, File<'a>)>> {
        let mut docs: BTreeMap<SegmentId, Vec<DocId>> = BTreeMap::new();
        for leaf in self.query.expr.positive_leaves() {
            if let Expr::Term(index) = leaf
                && let Some(literal) = &self.query.terms[*index].literal
            {
                for &id in self.candidates.keys() {
                    let named = self.snapshot.segment(id)?.docs_named(symtrail_index::file_stem(literal))?;
                    named.for_each(|doc| docs.entry(id).or_default().push(doc));
                }
            }
        }
        if docs.is_empty() {
            return Ok(Vec::new());
        }
        for docs in docs.values_mut() {
            docs.sort_unstable();
            docs.dedup();
        }
        let mut files = Vec::new();
        for (index, &repo) in self.repos.iter().enumerate() {
            for slice in &repo.slices {
                let docs = docs.get(&slice.segment).map_or(&[][..], Vec::as_slice);
                let inside = docs[docs.partition_point(|&doc| doc < slice.docs.start)..]
                    .iter()
                    .take_while(|&&doc| doc < slice.docs.end);
                for &doc in inside.filter(|&&doc| slice.is_live(doc)) {
                    files.push((index, repo, self.snapshot.file(slice.segment, doc)?));
                }
            }
        }
        files.sort_by_key(|(index, _, file)| (file.doc.tier(), *index, file.path));
        Ok(files.into_iter().take(MAX_NAMED).map(|(_, repo, file)| (repo, file)).collect())
    }
}

/// Whole words before parts, then file names, then tiers; and each repository's best before the rest.
fn sort(window: &mut [Hit<'_>], is_named: impl Fn(&Hit<'_>) -> bool) {
    use super::verify::Quality;
    window.sort_by_cached_key(|hit| {
        let tier = if hit.file.doc.traits.is_generated() { Tier::Generated } else { hit.file.doc.tier() };
        let is_named = is_named(hit);
        let is_whole = is_named || hit.quality >= Quality::WholeWord;
        (!is_whole, !is_named, tier, Reverse(hit.quality))
    });
    let mut seen = Vec::new();
    window.sort_by_cached_key(|hit| {
        let is_repeat = seen.contains(&hit.repo.id);
        if !is_repeat {
            seen.push(hit.repo.id);
        }
        is_repeat
    });
}
