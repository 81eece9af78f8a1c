//! A disk that fails on cue, and knows what a power loss would leave of its files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use symtrail_index::disk::{Disk, DiskFile, RealDisk};

#[derive(Clone)]
pub(crate) struct FailingDisk(Arc<Mutex<State>>);

struct State {
    operations: usize,
    failing: std::ops::Range<usize>,
    /// What has been synced of each file that there ever was.
    synced: Vec<Vec<u8>>,
    durable: BTreeMap<PathBuf, usize>,
    visible: BTreeMap<PathBuf, usize>,
    /// Changes to folders that were not synced since. Each gives some names another file, or none.
    pending: Vec<Vec<(PathBuf, Option<usize>)>>,
}

struct OpenFile {
    disk: FailingDisk,
    file: fs::File,
    inode: usize,
    written: Vec<u8>,
}

impl FailingDisk {
    /// Fails the operations with the numbers in `failing`. What is in `folders` now is durable.
    pub(crate) fn new(folders: &[PathBuf], failing: std::ops::Range<usize>) -> Self {
        let paths = files_in(folders);
        let synced = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        let durable: BTreeMap<_, _> = paths.into_iter().zip(0..).collect();
        let visible = durable.clone();
        Self(Arc::new(Mutex::new(State {
            operations: 0,
            failing,
            synced,
            durable,
            visible,
            pending: Vec::new(),
        })))
    }

    pub(crate) fn has_failed(&self) -> bool {
        let state = self.0.lock().unwrap();
        state.operations > state.failing.start
    }

    /// Drops the unsynced content of files, and any of the unsynced changes to `folders`.
    pub(crate) fn lose_power(&self, folders: &[PathBuf], random: &mut Rng) {
        let state = self.0.lock().unwrap();
        let mut names = state.durable.clone();
        state.pending.iter().filter(|_| random.bool()).for_each(|change| apply(change, &mut names));
        files_in(folders).iter().for_each(|path| fs::remove_file(path).unwrap());
        names.iter().for_each(|(path, &inode)| fs::write(path, &state.synced[inode]).unwrap());
    }

    fn operate(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.0.lock().unwrap();
        state.operations += 1;
        if state.failing.contains(&(state.operations - 1)) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(state)
        }
    }
}

impl State {
    fn change(&mut self, change: Vec<(PathBuf, Option<usize>)>) {
        apply(&change, &mut self.visible);
        self.pending.push(change);
    }
}

impl Disk for FailingDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        let mut state = self.operate()?;
        let inode = state.synced.len();
        state.synced.push(Vec::new());
        state.change(vec![(path.to_owned(), Some(inode))]);
        Ok(Box::new(OpenFile {
            disk: self.clone(),
            file: fs::File::create(path)?,
            inode,
            written: Vec::new(),
        }))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        let inode = state.visible[from];
        state.change(vec![(from.to_owned(), None), (to.to_owned(), Some(inode))]);
        RealDisk.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.operate()?.change(vec![(path.to_owned(), None)]);
        RealDisk.remove(path)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let State { pending, durable, .. } = &mut *self.operate()?;
        pending
            .extract_if(.., |change| change[0].0.starts_with(folder))
            .for_each(|change| apply(&change, durable));
        Ok(())
    }
}

impl Write for OpenFile {
    /// Writes a part only, so that a failure can leave half a file.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _state = self.disk.operate()?;
        let part = &bytes[..bytes.len().min(bytes.len() / 2 + 200)];
        self.written.extend(part);
        self.file.write_all(part).map(|()| part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl DiskFile for OpenFile {
    fn sync(&mut self) -> io::Result<()> {
        self.disk.operate()?.synced[self.inode].clone_from(&self.written);
        Ok(())
    }
}

fn apply(change: &[(PathBuf, Option<usize>)], names: &mut BTreeMap<PathBuf, usize>) {
    for (path, inode) in change {
        match inode {
            Some(inode) => names.insert(path.clone(), *inode),
            None => names.remove(path),
        };
    }
}

fn files_in(folders: &[PathBuf]) -> Vec<PathBuf> {
    folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect()
}
