//! Where a working tree may differ from HEAD, found as `git status` does, but without reading any file.

mod staged;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gix::index::{Entry, File as Index};

use crate::error::{Context, Result};
use crate::repository::{ObjectId, Repository};
use crate::shared::Stamps;

/// A checkout's HEAD, index and settings, as they were when it was opened.
pub struct Checkout {
    pub head: Option<ObjectId>,
    root: PathBuf,
    repository: gix::ThreadSafeRepository,
    index: Index,
    /// The paths at which the index differs from HEAD.
    staged: BTreeSet<Vec<u8>>,
    stamps: Stamps,
}

/// Paths that may differ from HEAD, each with whether the working tree has a file there that counts.
pub type Suspects = BTreeMap<Vec<u8>, bool>;

impl Checkout {
    pub fn open(root: &Path) -> Result<Self> {
        // What the user ignores everywhere is part of their own settings.
        let git = Repository::open_with(root, gix::open::Options::default())?;
        let ignored = git.0.config_snapshot().trusted_path("core.excludesFile").ok().flatten();
        let ignored = ignored.or_else(|| gix::path::env::xdg_config("ignore", &mut gix::path::env::var));
        let (common, index_path) = (git.0.common_dir(), git.0.git_dir().join("index"));
        let stamps = Stamps::of(
            [index_path.clone(), common.join("config"), common.join("info/exclude")]
                .into_iter()
                .chain(ignored),
        );
        let index = Index::at_or_default(index_path, git.0.object_hash(), true, Default::default())
            .during("read git's index")?;
        let head = git.head()?.commit;
        let mut checkout = Self {
            head,
            root: root.to_owned(),
            repository: git.0.clone().into_sync(),
            index,
            staged: BTreeSet::new(),
            stamps,
        };
        checkout.staged = checkout.find_staged(&git)?;
        Ok(checkout)
    }

    pub fn is_current(&self) -> Result<bool> {
        Ok(self.stamps.are_current() && Repository::shared(&self.root)?.head()?.commit == self.head)
    }

    /// The tracked paths that start with `prefix`.
    pub fn tracked(&self, prefix: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.starting(self.index.entries(), prefix).iter().map(|entry| self.path(entry))
    }

    fn path(&self, entry: &Entry) -> &[u8] {
        entry.path(&self.index)
    }

    fn starting<'e>(&self, entries: &'e [Entry], prefix: &[u8]) -> &'e [Entry] {
        let rest = &entries[entries.partition_point(|entry| self.path(entry) < prefix)..];
        &rest[..rest.partition_point(|entry| self.path(entry).starts_with(prefix))]
    }

    /// The entries of a folder whose path is `prefix_len` long, by child: its name, and whether it is a folder.
    fn children<'e>(
        &'e self,
        prefix_len: usize,
        mut entries: &'e [Entry],
    ) -> impl Iterator<Item = ((&'e [u8], bool), &'e [Entry])> {
        std::iter::from_fn(move || {
            let path = self.path(entries.first()?);
            let (child, count) = match path[prefix_len..].iter().position(|&byte| byte == b'/') {
                Some(len) => (
                    (&path[prefix_len..][..len], true),
                    self.starting(entries, &path[..=prefix_len + len]).len(),
                ),
                // A file in conflict has several entries.
                None => (
                    (&path[prefix_len..], false),
                    entries.iter().take_while(|entry| self.path(entry) == path).count(),
                ),
            };
            Some((child, entries.split_off(..count.max(1))?))
        })
    }
}
