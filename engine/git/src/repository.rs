use std::fmt;
use std::path::Path;

use gix::objs::FindExt;

use crate::error::{Context, Error, Result};

/// A local repository, which is only ever read. A handle belongs to one thread, and does not see
/// packs that arrive later, so open one for each job.
pub struct Repository(pub(crate) gix::Repository);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub(crate) gix::ObjectId);

impl Repository {
    /// Whether `path` is the top of a checkout, or a bare repository.
    pub fn is_at(path: &Path) -> bool {
        let is_bare = ["HEAD", "objects", "refs"].iter().all(|part| path.join(part).exists());
        is_bare || path.join(".git").exists()
    }

    /// Whether `path` is the top of a checkout.
    pub fn is_checkout(path: &Path) -> bool {
        let git_dir = path.join(".git");
        git_dir.is_dir()
            || (git_dir.is_file() && !Self::open(path).is_ok_and(|git| git.0.workdir().is_none()))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, gix::open::Options::isolated())
    }

    pub(crate) fn open_with(path: &Path, options: gix::open::Options) -> Result<Self> {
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
        let options = options.open_path_as_is(!path.join(".git").exists());
        Ok(Self(options.open(path).during("open the repository")?))
    }

    pub fn blob_size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.explained(self.0.find_header(id.0).during("read a file"))?.size())
    }

    pub fn blob<'b>(&self, id: ObjectId, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        Ok(self.explained(self.0.objects.find_blob(&id.0, buffer).during("read a file"))?.data)
    }

    /// A partial clone works as long as it has the objects that we ask for.
    pub(crate) fn explained<T>(&self, result: Result<T>) -> Result<T> {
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

    pub(crate) fn unsupported(&self, problem: &'static str) -> Error {
        Error::Unsupported { path: self.0.workdir().unwrap_or(self.0.git_dir()).to_owned(), problem }
    }
}

impl ObjectId {
    pub fn from_hex(hex: &str) -> Option<Self> {
        gix::ObjectId::from_hex(hex.as_bytes()).ok().map(Self)
    }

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
