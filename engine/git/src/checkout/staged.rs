//! Compares the index with HEAD. The index remembers which folders still equal a tree, and those are skipped.

use std::collections::{BTreeSet, HashMap};

use super::Checkout;
use crate::error::Result;
use crate::repository::Repository;
use crate::tree::{kind_of, name_and_form};

impl Checkout {
    pub(super) fn find_staged(&self, git: &Repository) -> Result<BTreeSet<Vec<u8>>> {
        let root = self.head.map(|head| git.tree_of(head)).transpose()?;
        let mut folders = vec![(Vec::new(), root, self.index.tree(), self.index.entries())];
        let (mut staged, mut buffer) = (BTreeSet::new(), Vec::new());
        while let Some((prefix, tree, remembered, entries)) = folders.pop() {
            let is_unchanged =
                remembered.is_some_and(|known| known.num_entries.is_some() && Some(known.id) == tree);
            // A sparse index has one entry for a folder that is not checked out.
            if is_unchanged || matches!(entries, [only] if self.path(only) == prefix) {
                continue;
            }
            let mut committed: HashMap<_, _> = git
                .entries(tree, &mut buffer)?
                .into_iter()
                .map(|entry| (name_and_form(&entry), entry))
                .collect();
            let pairs: Vec<_> = self
                .children(prefix.len(), entries)
                .map(|(child, entries)| (child, committed.remove(&child), entries))
                .collect();
            let removed = committed.into_iter().map(|(child, entry)| (child, Some(entry), &[][..]));
            for ((name, is_folder), committed, entries) in pairs.into_iter().chain(removed) {
                let is_same = matches!((committed, entries), (Some(committed), [entry]) if committed.oid == entry.id
                    && entry.mode.to_tree_entry_mode().map(|mode| kind_of(mode.kind())) == Some(kind_of(committed.mode.kind())));
                if is_folder {
                    let remembered = remembered
                        .and_then(|known| known.children.iter().find(|child| child.name[..] == *name));
                    folders.push((
                        [&prefix, name, b"/"].concat(),
                        committed.map(|entry| entry.oid.to_owned()),
                        remembered,
                        entries,
                    ));
                } else if !is_same {
                    staged.insert([&prefix, name].concat());
                }
            }
        }
        Ok(staged)
    }
}
