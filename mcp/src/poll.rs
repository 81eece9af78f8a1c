//! Keeps sources fresh while a server runs, by updating them at a fixed interval.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use symtrail_engine::Scope;
use symtrail_index::{RepoId, State};
use symtrail_indexer::Check;
use tokio::sync::watch;

use crate::service::Service;

/// Turns true once the first update has ended, well or badly.
pub(crate) type Readiness = watch::Receiver<bool>;

pub(crate) fn start(service: Arc<Service>, scope: Scope, interval: Duration) -> Readiness {
    let (announce, readiness) = watch::channel(false);
    thread::spawn(move || {
        let mut known = HashMap::new();
        loop {
            if let Err(error) = update(&service, &scope, &mut known) {
                tracing::error!("the update failed: {error:#}");
            }
            crate::heap::trim();
            announce.send_replace(true);
            thread::sleep(interval);
        }
    });
    readiness
}

/// Logs only what differs from `known`.
fn update(service: &Service, scope: &Scope, known: &mut HashMap<RepoId, (State, String)>) -> Result<()> {
    let chosen: Option<Vec<RepoId>> = match scope {
        Scope::All => None,
        Scope::Only(ids) => Some(ids.iter().copied().collect()),
    };
    let report = service.indexer()?.sync_in_turn(chosen.as_deref(), Check::Footers)?;
    report.repaired.iter().for_each(|damage| tracing::warn!("{damage}; it was rebuilt"));
    service.read(scope, |view| {
        for repo in view.repos() {
            let now = (repo.state.clone(), repo.commit.clone());
            match (known.insert(repo.id, now.clone()), &repo.state) {
                (Some(before), _) if before == now => {}
                (_, State::Failed(reason)) => {
                    tracing::warn!("{}: {}", repo.name, symtrail_tools::text::harmless(reason))
                }
                (Some(_), State::Ready) => tracing::info!("{} is at {}", repo.name, repo.short_commit()),
                _ => {}
            }
        }
        Ok(())
    })
}
