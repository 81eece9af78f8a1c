//! The files of a commit, and those in which two commits differ.

use std::collections::HashMap;

use gix::objs::FindExt;
use gix::objs::tree::{EntryKind as Mode, EntryRef};

use crate::error::{Context, Result};
use crate::repository::{ObjectId, Repository};

/// Deeper than git itself will go by default.
const MAX_TREE_DEPTH: usize = 4096;
/// Trees may share subtrees, so a tiny repository can describe billions of files.
const MAX_FILES: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Symlink,
    Submodule,
}

pub struct Entry {
    pub path: Vec<u8>,
    pub kind: EntryKind,
    pub id: ObjectId,
}

pub enum Change {
    /// A file that is new or different.
    Written(Entry),
    Deleted(Vec<u8>),
}

impl Repository {
    /// Every file of a commit, in no particular order.
    pub fn files(&self, commit: ObjectId) -> Result<Vec<Entry>> {
        let written = |change| if let Change::Written(entry) = change { Some(entry) } else { None };
        Ok(self.changes(None, commit)?.into_iter().filter_map(written).collect())
    }

    /// What turns the files of `old` into those of `new`, in no particular order.
    pub fn changes(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        let old = old.map(|old| self.tree_of(old)).transpose()?;
        let mut folders = vec![(Vec::new(), old, Some(self.tree_of(new)?), 0)];
        let (mut changes, mut buffers, mut visited) = (Vec::new(), (Vec::new(), Vec::new()), 0);
        while let Some((folder, old, new, depth)) = folders.pop() {
            let (old, new) = (self.entries(old, &mut buffers.0)?, self.entries(new, &mut buffers.1)?);
            visited += old.len().max(new.len());
            if depth > MAX_TREE_DEPTH || visited > MAX_FILES {
                return Err(
                    self.unsupported("is past the limits of 10 million files and 4,096 nested folders")
                );
            }
            let mut old: HashMap<_, _> =
                old.into_iter().map(|entry| (name_and_form(&entry), entry)).collect();
            let pairs: Vec<_> =
                new.into_iter().map(|new| (old.remove(&name_and_form(&new)), Some(new))).collect();
            for (old, new) in pairs.into_iter().chain(old.into_values().map(|old| (Some(old), None))) {
                let identity = |entry: Option<EntryRef<'_>>| {
                    entry.map(|entry| (kind_of(entry.mode.kind()), entry.oid.to_owned()))
                };
                let Some(named) = new.or(old).filter(|_| identity(old) != identity(new)) else { continue };
                let mut path = [&folder[..], named.filename].concat();
                match (kind_of(named.mode.kind()), new) {
                    (None, _) => {
                        path.push(b'/');
                        let [old, new] = [old, new].map(|entry| Some(entry?.oid.to_owned()));
                        folders.push((path, old, new, depth + 1));
                    }
                    (Some(kind), Some(new)) => {
                        changes.push(Change::Written(Entry { path, kind, id: ObjectId(new.oid.to_owned()) }))
                    }
                    (Some(_), None) => changes.push(Change::Deleted(path)),
                }
            }
        }
        Ok(changes)
    }

    pub fn has_commit(&self, commit: ObjectId) -> bool {
        self.tree_of(commit).is_ok()
    }

    pub(crate) fn tree_of(&self, commit: ObjectId) -> Result<gix::ObjectId> {
        let commit = self.0.find_commit(commit.0).during("read a commit")?;
        Ok(commit.tree_id().during("read a commit")?.detach())
    }

    pub(crate) fn entries<'b>(
        &self,
        tree: Option<gix::ObjectId>,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Vec<EntryRef<'b>>> {
        let Some(tree) = tree.filter(|tree| !tree.is_empty_tree()) else { return Ok(Vec::new()) };
        let entries = self.explained(self.0.objects.find_tree_iter(&tree, buffer).during("read a tree"))?;
        entries.map(|entry| entry.during("read a tree")).collect()
    }
}

/// A file and a folder of one name have nothing to do with each other.
pub(crate) fn name_and_form<'b>(entry: &EntryRef<'b>) -> (&'b [u8], bool) {
    (entry.filename, entry.mode.is_tree())
}

/// None for a folder.
pub(crate) fn kind_of(mode: Mode) -> Option<EntryKind> {
    match mode {
        Mode::Blob | Mode::BlobExecutable => Some(EntryKind::File),
        Mode::Link => Some(EntryKind::Symlink),
        Mode::Commit => Some(EntryKind::Submodule),
        Mode::Tree => None,
    }
}
