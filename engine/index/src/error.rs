use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An index file is missing, cut short, altered or of another version. Rebuilding cures it.
    #[error("the index file {} cannot be used: {cause}", path.display())]
    Damaged { path: PathBuf, cause: &'static str },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    /// A revision or a working tree cannot be read from its source.
    #[error("{0}")]
    Source(String),
    #[error("the work was cancelled")]
    Cancelled,
}

impl Error {
    #[cold]
    pub(crate) fn damaged(path: &Path, cause: &'static str) -> Self {
        Self::Damaged { path: path.to_owned(), cause }
    }

    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }
}

/// Adds what was being done, and to which file, to an I/O error.
pub trait IoContext<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause })
    }
}
