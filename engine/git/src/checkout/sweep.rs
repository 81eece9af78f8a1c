//! Compares the files on disk with the index, by their metadata, on all cores.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use gix::index::entry::{Flags, Mode};
use gix::index::{Entry, State};
use gix::worktree::stack::state::ignore::Source;
use rayon::prelude::*;

use super::{Checkout, Suspects};
use crate::error::{Context, Result};

struct Sweep<'a> {
    checkout: &'a Checkout,
    forbidden: &'a Path,
    enter: &'a (dyn Fn(&[u8]) + Sync),
}

#[derive(Default)]
struct Findings {
    suspects: Vec<(Vec<u8>, bool)>,
    /// Each with whether it is a folder. They may yet turn out to be ignored.
    untracked: Vec<(Vec<u8>, bool)>,
}

impl Checkout {
    /// Replaces the `suspects` at and under each of `paths`, of which the empty one is the root.
    /// Nothing untracked in `forbidden` counts. `enter` hears of each folder before it is listed.
    pub fn sweep(
        &self,
        paths: &[Vec<u8>],
        forbidden: &Path,
        enter: &(dyn Fn(&[u8]) + Sync),
        suspects: &mut Suspects,
    ) -> Result<()> {
        let (sweep, mut findings) = (Sweep { checkout: self, forbidden, enter }, Findings::default());
        for path in paths {
            let prefix = if path.is_empty() { Vec::new() } else { [path, &b"/"[..]].concat() };
            let under = suspects
                .range(prefix.clone()..)
                .map(|(other, _)| other)
                .take_while(|other| other.starts_with(&prefix));
            for other in under.chain([path]).cloned().collect::<Vec<_>>() {
                suspects.remove(&other);
            }
            let staged = self.staged.range(prefix.clone()..).take_while(|other| other.starts_with(&prefix));
            suspects.extend(staged.chain(self.staged.get(path)).map(|staged| (staged.clone(), false)));
            sweep.path(path, &prefix, &mut findings);
        }
        if !findings.untracked.is_empty() {
            sweep.untracked(&mut findings)?;
        }
        suspects.extend(findings.suspects);
        Ok(())
    }
}

impl Sweep<'_> {
    fn path(&self, path: &[u8], prefix: &[u8], findings: &mut Findings) {
        let checkout = self.checkout;
        let inside = checkout.starting(checkout.index.entries(), prefix);
        let file = checkout.starting(checkout.index.entries(), path);
        let file = &file[..file.partition_point(|entry| checkout.path(entry) == path)];
        let mut folders = (0..path.len()).filter(|&at| path[at] == b'/').map(|at| &path[..at]);
        let is_in_tree =
            path.is_empty() || (has_plain_name(path) && folders.all(|folder| self.may_enter(folder)));
        match self.location(path).symlink_metadata().ok().filter(|_| is_in_tree) {
            Some(metadata) if metadata.is_dir() => {
                self.missing(file, findings);
                if inside.is_empty() && !path.is_empty() {
                    findings.untracked.push((path.to_owned(), true));
                } else {
                    findings.absorb(self.folder(prefix, inside));
                }
            }
            Some(metadata) if metadata.is_file() || metadata.is_symlink() => {
                self.missing(inside, findings);
                match file {
                    [] => findings.untracked.push((path.to_owned(), false)),
                    _ => self.tracked(file, Ok(metadata), findings),
                }
            }
            _ => [file, inside].into_iter().for_each(|entries| self.missing(entries, findings)),
        }
    }

    fn folder(&self, prefix: &[u8], entries: &[Entry]) -> Findings {
        (self.enter)(prefix);
        let (mut findings, mut subfolders) = (Findings::default(), Vec::new());
        let mut listing: Vec<_> = match fs::read_dir(self.location(prefix)) {
            Ok(listing) => listing.flatten().map(|item| (item.file_name(), item)).collect(),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return findings,
            Err(_) => Vec::new(),
        };
        // Neighbouring inodes lie together in the kernel's memory too.
        listing.sort_unstable_by_key(|(_, item)| item.ino());
        let mut children: HashMap<_, _> = self.checkout.children(prefix.len(), entries).collect();
        for (name, item) in &listing {
            let is_stored = |kind: &fs::FileType| kind.is_file() || kind.is_dir() || kind.is_symlink();
            let Some(kind) = item.file_type().ok().filter(is_stored) else { continue };
            match children.remove(&(name.as_bytes(), kind.is_dir())) {
                Some(inside) if kind.is_dir() => {
                    subfolders.push(([prefix, name.as_bytes(), b"/"].concat(), inside))
                }
                Some(file) => self.tracked(file, item.metadata(), &mut findings),
                None if name == ".git" => {}
                None => findings.untracked.push(([prefix, name.as_bytes()].concat(), kind.is_dir())),
            }
        }
        children.into_values().for_each(|entries| self.missing(entries, &mut findings));
        drop(listing);
        let below: Vec<_> = subfolders
            .par_iter()
            .with_max_len(1)
            .map(|(prefix, inside)| self.folder(prefix, inside))
            .collect();
        below.into_iter().for_each(|more| findings.absorb(more));
        findings
    }

    fn tracked(&self, entries: &[Entry], metadata: io::Result<Metadata>, findings: &mut Findings) {
        let (checkout, path) = (self.checkout, self.checkout.path(&entries[0]));
        let is_clean = matches!((entries, metadata), ([entry], Ok(metadata)) if is_as_indexed(entry, &metadata, &checkout.index));
        if !is_clean || checkout.staged.contains(path) {
            findings.suspects.push((path.to_owned(), true));
        }
    }

    /// A submodule, and what a sparse checkout leaves out, stay as they are committed.
    fn missing(&self, entries: &[Entry], findings: &mut Findings) {
        let deleted = entries
            .iter()
            .filter(|entry| entry.mode != Mode::COMMIT && !entry.flags.contains(Flags::SKIP_WORKTREE));
        findings.suspects.extend(deleted.map(|entry| (self.checkout.path(entry).to_owned(), false)));
    }

    fn untracked(&self, findings: &mut Findings) -> Result<()> {
        let git = self.checkout.repository.to_thread_local();
        let rules =
            git.excludes(&State::new(git.object_hash()), None, Source::WorktreeThenIdMappingIfNotSkipped);
        let mut rules = rules.during("read what git ignores")?;
        while let Some((path, is_folder)) = findings.untracked.pop() {
            let place =
                rules.at_path(OsStr::from_bytes(&path), Some(if is_folder { Mode::DIR } else { Mode::FILE }));
            // If the rules cannot be read, they might ignore it.
            if place.map_or(true, |place| place.is_excluded())
                || self.location(&path).starts_with(self.forbidden)
            {
                continue;
            }
            if !is_folder {
                findings.suspects.push((path, true));
            } else if self.may_enter(&path) {
                findings.absorb(self.folder(&[&path[..], b"/"].concat(), &[]));
            } else {
                (self.enter)(&[&path[..], b"/"].concat());
            }
        }
        Ok(())
    }

    /// Not a link, and not a repository of its own.
    fn may_enter(&self, folder: &[u8]) -> bool {
        let location = self.location(folder);
        let is_tracked = || self.checkout.tracked(&[folder, b"/"].concat()).next().is_some();
        has_plain_name(folder)
            && location.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
            && (is_tracked() || !location.join(".git").exists())
    }

    fn location(&self, path: &[u8]) -> PathBuf {
        self.checkout.root.join(OsStr::from_bytes(path))
    }
}

impl Findings {
    fn absorb(&mut self, more: Self) {
        self.suspects.extend(more.suspects);
        self.untracked.extend(more.untracked);
    }
}

fn has_plain_name(path: &[u8]) -> bool {
    !matches!(path.rsplit(|&byte| byte == b'/').next(), Some(b"" | b"." | b".." | b".git"))
}

fn is_as_indexed(entry: &Entry, metadata: &Metadata, index: &State) -> bool {
    let (stat, written) = (entry.stat, index.timestamp());
    let (modified, changed) = ((stat.mtime.secs, stat.mtime.nsecs), (stat.ctime.secs, stat.ctime.nsecs));
    // A file that is as young as the index may have changed again within the same tick of the clock.
    modified < (written.unix_seconds() as u32, written.nanoseconds())
        && modified == (metadata.mtime() as u32, metadata.mtime_nsec() as u32)
        && changed == (metadata.ctime() as u32, metadata.ctime_nsec() as u32)
        && stat.size == metadata.len() as u32
        // git gives a size of 0 to an entry that it does not trust.
        && (stat.size > 0 || entry.id.is_empty_blob())
}
