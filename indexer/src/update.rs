use symtrail_git::{Entry, EntryKind, ObjectId, Repository};
use symtrail_index::{DocId, FilePath, Repo, SegmentId, Slice, State, Stats, Tier};

use crate::error::Result;
use crate::folder::FolderFile;

/// How one repository is to change.
pub(crate) struct Update {
    /// The repository as the update found it. If it has moved since, the update is void.
    pub(crate) before: Repo,
    /// The repository without `items`, until they are built.
    pub(crate) after: Repo,
    /// The files to write, sorted by tier and path.
    pub(crate) items: Vec<Item>,
    /// For a plain folder, the digest of the files that `after` has so far.
    pub(crate) digest: Option<u128>,
}

/// A file to write into a segment, and where to read it.
pub(crate) enum Item {
    Git { path: FilePath, kind: EntryKind, id: ObjectId, size: u64 },
    Folder(FolderFile),
    Stored { segment: SegmentId, doc: DocId, size: u64 },
}

impl Update {
    pub(crate) fn unchanged(repo: &Repo) -> Self {
        Self { before: repo.clone(), after: repo.clone(), items: Vec::new(), digest: None }
    }

    /// Serves what was served before, if `is_intact`, or else nothing.
    pub(crate) fn failed(repo: &Repo, reason: String, is_intact: bool) -> Self {
        let mut update = Self::unchanged(repo);
        update.after.state = State::Failed(reason);
        if !is_intact {
            update.clear();
        }
        update
    }

    pub(crate) fn clear(&mut self) {
        (self.after.slices, self.after.stats, self.after.commit) =
            (Vec::new(), Stats::default(), String::new());
    }

    /// Adds newly written documents. Those that continue the last slice extend it.
    pub(crate) fn extend(&mut self, segment: SegmentId, docs: std::ops::Range<DocId>) {
        match self.after.slices.last_mut() {
            Some(last) if last.segment == segment => last.docs.end = docs.end,
            _ => self.after.slices.push(Slice { segment, docs, masked: Vec::new() }),
        }
    }
}

pub(crate) fn in_segment_order<T>(files: impl IntoIterator<Item = (FilePath, T)>) -> Vec<(FilePath, T)> {
    let mut files: Vec<_> =
        files.into_iter().map(|(path, file)| ((Tier::of(path.as_str()), path), file)).collect();
    files.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    files.into_iter().map(|((_, path), file)| (path, file)).collect()
}

impl Item {
    pub(crate) fn of_git(git: &Repository, path: FilePath, &Entry { kind, id, .. }: &Entry) -> Result<Self> {
        let size = if kind == EntryKind::Submodule { 0 } else { git.blob_size(id)? };
        Ok(Self::Git { path, kind, id, size })
    }

    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Git { size, .. } | Self::Stored { size, .. } => *size,
            Self::Folder(file) => file.size,
        }
    }
}
