//! Rewrites segments, so that their number and their dead weight stay bounded.

use std::collections::{BTreeMap, BTreeSet};

use symtrail_index::{Repo, SegmentId, Snapshot, Stats};

use crate::error::Result;
use crate::update::{Item, Update};

/// This many segments of one size class become one of the next, so a byte is rewritten only a few times.
const MERGE_WIDTH: u64 = 4;
const SMALLEST_CLASS_BYTES: u64 = 256 << 10;
const LARGEST_MERGED_BYTES: u64 = 64 << 20;
const MAX_MASKED_PERCENT: u64 = 30;

/// The updates that move every live document out of the segments that are due.
pub(crate) fn plan(snapshot: &Snapshot) -> Result<Vec<Update>> {
    let due = due(snapshot)?;
    let affected = snapshot
        .manifest()
        .repos
        .iter()
        .filter(|repo| repo.slices.iter().any(|slice| due.contains(&slice.segment)));
    affected.map(|repo| moving_out(snapshot, repo, &due)).collect()
}

fn due(snapshot: &Snapshot) -> Result<BTreeSet<SegmentId>> {
    let mut counts: BTreeMap<SegmentId, (u64, u64)> = BTreeMap::new();
    for slice in snapshot.manifest().repos.iter().flat_map(|repo| &repo.slices) {
        let (live, masked) = counts.entry(slice.segment).or_default();
        *live += u64::from(slice.live_count());
        *masked += slice.masked.len() as u64;
    }
    let mut due = BTreeSet::new();
    let mut classes: BTreeMap<u32, Vec<SegmentId>> = BTreeMap::new();
    for (id, (live, masked)) in counts {
        let segment = snapshot.segment(id)?;
        let docs = u64::from(segment.doc_count());
        // Documents that no repository claims are those of a removed one, and must be erased.
        if live + masked < docs || masked * 100 > docs * MAX_MASKED_PERCENT {
            due.insert(id);
        } else if segment.file_len() < LARGEST_MERGED_BYTES {
            let class = (segment.file_len() * MERGE_WIDTH / SMALLEST_CLASS_BYTES).max(1).ilog(MERGE_WIDTH);
            classes.entry(class).or_default().push(id);
        }
    }
    due.extend(classes.into_values().filter(|class| class.len() as u64 >= MERGE_WIDTH).flatten());
    Ok(due)
}

fn moving_out(snapshot: &Snapshot, repo: &Repo, due: &BTreeSet<SegmentId>) -> Result<Update> {
    let mut update = Update::unchanged(repo);
    update.after.slices.retain(|slice| !due.contains(&slice.segment));
    update.after.stats = Stats::default();
    let mut moved = Vec::new();
    for slice in &repo.slices {
        for id in slice.live_docs() {
            let file = snapshot.file(slice.segment, id)?;
            if due.contains(&slice.segment) {
                moved.push(file);
            } else {
                update.after.stats.add(file.doc);
            }
        }
    }
    moved.sort_by_key(|file| file.order());
    update.items = moved
        .iter()
        .map(|file| Item::Stored { segment: file.segment_id, doc: file.id, size: file.doc.size })
        .collect();
    Ok(update)
}
