//! Takes the segments of a working tree, whose uncommitted text must never reach the data directory.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use symtrail_index::disk::{Disk, DiskFile};

use super::lock;

#[derive(Clone, Default)]
pub(super) struct MemoryDisk(Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>);

struct MemoryFile(MemoryDisk, PathBuf);

impl MemoryDisk {
    pub(super) fn take(&self, path: &Path) -> Vec<u8> {
        lock(&self.0).remove(path).unwrap_or_default()
    }
}

impl Disk for MemoryDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        self.take(path);
        Ok(Box::new(MemoryFile(self.clone(), path.to_owned())))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let bytes = self.take(from);
        lock(&self.0).insert(to.to_owned(), bytes);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.take(path);
        Ok(())
    }

    fn sync_folder(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
}

impl Write for MemoryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0.0).entry(self.1.clone()).or_default().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl DiskFile for MemoryFile {
    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}
