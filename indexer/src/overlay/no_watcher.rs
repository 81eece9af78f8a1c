//! Other systems report a change some time after it is made, so each question sweeps instead.

use std::path::Path;

pub(super) enum Watcher {}

impl Watcher {
    pub(super) fn new(_: &Path) -> Option<Self> {
        None
    }

    pub(super) fn watch(&self, _: &[u8]) {}

    pub(super) fn is_broken(&self) -> bool {
        true
    }

    pub(super) fn touched(&self) -> Vec<Vec<u8>> {
        vec![Vec::new()]
    }
}
