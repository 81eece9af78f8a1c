mod crashes;
mod failing_disk;
mod repositories;
mod updates;

use std::collections::BTreeSet;
use std::fs;

use symtrail_testing::Data;

/// Every line of every file, and then what the manifest says of each repository.
fn contents(data: &Data) -> Vec<String> {
    let snapshot = data.snapshot();
    let repos = snapshot.manifest().repos.iter();
    let facts = repos.map(|repo| format!("{} {} {:?} {:?}", repo.name, repo.commit, repo.state, repo.stats));
    data.grep("/^/").into_iter().chain(facts).collect()
}

fn assert_no_debris(data: &Data) {
    let files = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found: BTreeSet<_> = files(data.layout.index()).chain(files(data.layout.owned())).collect();
    let segments = data.snapshot().manifest().segments().into_iter().map(|id| data.layout.segment(id));
    assert_eq!(found, segments.chain([data.layout.manifest(), data.layout.sources()]).collect());
}
