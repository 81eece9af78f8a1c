//! The latest snapshot of one data directory, repaired when it turns out to be damaged.

use std::sync::{Arc, Mutex, PoisonError};

use symtrail_engine::{Scope, View};
use symtrail_index::{Layout, Snapshot};
use symtrail_indexer::{Check, Indexer};

use crate::output;

pub(crate) struct Service {
    pub(crate) layout: Layout,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

impl Service {
    pub(crate) fn new(layout: Layout) -> Self {
        Self { layout, latest: Mutex::new(None) }
    }

    pub(crate) fn indexer(&self) -> symtrail_indexer::Result<Indexer> {
        Indexer::new(self.layout.clone())
    }

    /// Runs `ask` on what `scope` allows. If that meets damage, it runs again after a repair.
    pub(crate) fn read<T>(
        &self,
        scope: &Scope,
        mut ask: impl FnMut(&View<'_>) -> symtrail_engine::Result<T>,
    ) -> anyhow::Result<T> {
        let mut attempt = || ask(&View::new(&*self.snapshot()?, scope));
        match attempt() {
            Err(error) if error.is_damage() => {
                output::remark(format_args!("{error}; rebuilding it"));
                self.indexer()?.sync_in_turn(Some(&[]), Check::EveryPage)?;
                Ok(attempt()?)
            }
            answer => Ok(answer?),
        }
    }

    pub(crate) fn snapshot(&self) -> symtrail_index::Result<Arc<Snapshot>> {
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().clone();
        let opened = match known {
            Some(snapshot) if snapshot.is_current() => return Ok(snapshot),
            Some(snapshot) => snapshot.reopen()?,
            None => Snapshot::open(&self.layout)?,
        };
        Ok(latest().insert(Arc::new(opened)).clone())
    }
}
