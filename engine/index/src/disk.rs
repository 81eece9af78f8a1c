//! Every write that must survive a crash goes through [`Disk`], so that tests can fail each one.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::error::{IoContext, Result};

pub trait Disk: Send + Sync {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Makes the creations, renames and removals in `folder` durable.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
}

pub trait DiskFile: Write + Send {
    fn sync(&mut self) -> io::Result<()>;
}

pub struct RealDisk;

impl Disk for RealDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(fs::File::create(path)?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        fs::File::open(folder)?.sync_all()
    }
}

impl DiskFile for fs::File {
    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

/// Tells one state of a file from another without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp([i64; 4]);

impl Stamp {
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&path.metadata().ok()?))
    }

    pub(crate) fn of(file: &fs::Metadata) -> Self {
        Self([file.ino() as i64, file.len() as i64, file.mtime(), file.mtime_nsec()])
    }
}

/// Replaces the file at `path`. After a failure or crash it is wholly old or wholly new, and if it
/// is new, so are the files that were synced in its folder before. The caller holds the write lock.
pub fn replace(disk: &dyn Disk, path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_extension("draft");
    let folder = path.parent().unwrap_or(path);
    let write = || {
        let mut file = disk.create(&draft)?;
        file.write_all(bytes)?;
        file.sync()?;
        disk.sync_folder(folder)?;
        disk.rename(&draft, path)?;
        disk.sync_folder(folder)
    };
    write().inspect_err(|_| _ = disk.remove(&draft)).during("write", path)
}
