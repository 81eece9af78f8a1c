use std::fmt;
use std::path::Path;

use gix::objs::FindExt;
use gix::objs::tree::EntryKind as Mode;

use crate::error::{Context, Error, Result};

/// Deeper than git itself will go by default.
const MAX_TREE_DEPTH: usize = 4096;
/// Trees may share subtrees, so a tiny repository can describe billions of files.
const MAX_FILES: usize = 10_000_000;

/// A local repository, which is only ever read. A handle belongs to one thread, and does not see
/// packs that arrive later, so open one for each job.
pub struct Repository(pub(crate) gix::Repository);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(pub(crate) gix::ObjectId);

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

impl Repository {
    /// Whether `path` is the top of a checkout, or a bare repository.
    pub fn is_at(path: &Path) -> bool {
        let is_bare = ["HEAD", "objects", "refs"].iter().all(|part| path.join(part).exists());
        is_bare || path.join(".git").exists()
    }

    pub fn open(path: &Path) -> Result<Self> {
        let unsupported = |problem| Err(Error::Unsupported { path: path.to_owned(), problem });
        if !Self::is_at(path) {
            return unsupported("is not a git repository, or no longer exists");
        }
        if [path.join("reftable"), path.join(".git/reftable")].iter().any(|tables| tables.is_dir()) {
            return unsupported(
                "keeps its refs in a reftable, which cannot be read; run `git refs migrate \
                 --ref-format=files` in it, or add it by a file:// URL",
            );
        }
        let options = gix::open::Options::isolated().open_path_as_is(!path.join(".git").exists());
        Ok(Self(options.open(path).during("open the repository")?))
    }

    /// Every file of a commit, in no particular order.
    pub fn files(&self, commit: ObjectId) -> Result<Vec<Entry>> {
        let commit = self.0.find_commit(commit.0).during("read a commit")?;
        let mut folders = vec![(Vec::new(), commit.tree_id().during("read a commit")?.detach(), 0)];
        let (mut files, mut buffer, mut visited) = (Vec::new(), Vec::new(), 0);
        while let Some((folder, id, depth)) = folders.pop() {
            if id.is_empty_tree() {
                continue;
            }
            for entry in
                self.explained(self.0.objects.find_tree_iter(&id, &mut buffer).during("read a tree"))?
            {
                let entry = entry.during("read a tree")?;
                visited += 1;
                if depth > MAX_TREE_DEPTH || visited > MAX_FILES {
                    return Err(
                        self.unsupported("is past the limits of 10 million files and 4,096 nested folders")
                    );
                }
                let mut path = [&folder[..], entry.filename].concat();
                let kind = match entry.mode.kind() {
                    Mode::Blob | Mode::BlobExecutable => EntryKind::File,
                    Mode::Link => EntryKind::Symlink,
                    Mode::Commit => EntryKind::Submodule,
                    Mode::Tree => {
                        path.push(b'/');
                        folders.push((path, entry.oid.to_owned(), depth + 1));
                        continue;
                    }
                };
                files.push(Entry { path, kind, id: ObjectId(entry.oid.to_owned()) });
            }
        }
        Ok(files)
    }

    pub fn blob_size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.explained(self.0.find_header(id.0).during("read a file"))?.size())
    }

    pub fn blob<'b>(&self, id: ObjectId, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        Ok(self.explained(self.0.objects.find_blob(&id.0, buffer).during("read a file"))?.data)
    }

    /// A partial clone works as long as it has the objects that we ask for.
    fn explained<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            let config = self.0.config_snapshot();
            let is_promisor = |name| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true);
            if self.0.remote_names().into_iter().any(is_promisor) {
                self.unsupported("is a partial clone that lacks some files; add it by its URL, or clone it without --filter")
            } else {
                error
            }
        })
    }

    fn unsupported(&self, problem: &'static str) -> Error {
        Error::Unsupported { path: self.0.workdir().unwrap_or(self.0.git_dir()).to_owned(), problem }
    }
}

impl ObjectId {
    /// 20 bytes for SHA-1, and 32 for SHA-256.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
