use std::sync::Arc;

use crate::error::Result;
use crate::manifest::Repo;
use crate::snapshot::Snapshot;

/// Makes snapshots of one repository as it is elsewhere than on its indexed commit. The engine asks
/// for them and the indexer builds them, and neither knows the other.
pub trait Overlays: Sync {
    /// `repo` at `commit`, which the caller has found to be reachable.
    fn commit(&self, base: &Snapshot, repo: &Repo, commit: &str, asker: Asker<'_>) -> Result<Arc<Snapshot>>;

    /// A checkout as it is on disk now, or None if that is as it was indexed. Only what lies at or
    /// under the path `within` has to be fresh.
    fn working_tree(
        &self,
        base: &Snapshot,
        repo: &Repo,
        within: &str,
        asker: Asker<'_>,
    ) -> Result<Option<Arc<Snapshot>>>;
}

#[derive(Clone, Copy)]
pub struct Asker<'a> {
    /// Whose share of the cache an overlay takes.
    pub user: &'a str,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}
