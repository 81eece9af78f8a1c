//! Tells which paths of a checkout were touched. inotify queues an event before the write returns,
//! so emptying its queue before a question misses no earlier edit, and needs no thread.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::lock;

/// ext, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. On a shared file system, another
/// machine's writes cause no event.
const LOCAL_FILE_SYSTEMS: [u32; 8] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e];
const EVENTS: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::ONLYDIR)
    .union(WatchFlags::EXCL_UNLINK);
/// Past this many touched paths, one sweep of everything is quicker.
const MAX_TOUCHED: usize = 2000;

pub(super) struct Watcher {
    root: PathBuf,
    queue: OwnedFd,
    /// Each watch's folder: empty for the root, and else with a slash at its end.
    folders: Mutex<HashMap<i32, Vec<u8>>>,
    is_broken: AtomicBool,
}

impl Watcher {
    pub(super) fn new(root: &Path) -> Option<Self> {
        rustix::fs::statfs(root)
            .ok()
            .filter(|system| LOCAL_FILE_SYSTEMS.contains(&(system.f_type as u32)))?;
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
        Some(Self {
            root: root.to_owned(),
            queue,
            folders: Mutex::default(),
            is_broken: AtomicBool::new(false),
        })
    }

    pub(super) fn watch(&self, folder: &[u8]) {
        match inotify::add_watch(&self.queue, self.root.join(OsStr::from_bytes(folder)), EVENTS) {
            Ok(watch) => _ = lock(&self.folders).insert(watch, folder.to_owned()),
            // Its parent's watch tells when it can be listed again.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) if !folder.is_empty() => {}
            Err(_) => self.is_broken.store(true, Relaxed),
        }
    }

    /// Whether a folder could not be watched, such as for the system's limit.
    pub(super) fn is_broken(&self) -> bool {
        self.is_broken.load(Relaxed)
    }

    /// The paths that were touched since the last call. The empty one stands for everything.
    pub(super) fn touched(&self) -> Vec<Vec<u8>> {
        let (mut buffer, mut touched) = ([MaybeUninit::uninit(); 8192], BTreeSet::new());
        let (mut events, mut folders) = (inotify::Reader::new(&self.queue, &mut buffer), lock(&self.folders));
        loop {
            let event = match events.next() {
                Ok(event)
                    if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) && touched.len() < MAX_TOUCHED =>
                {
                    event
                }
                Err(Errno::WOULDBLOCK) => break,
                Ok(_) => {
                    touched.insert(Vec::new());
                    continue;
                }
                Err(_) => return vec![Vec::new()],
            };
            let Some(folder) = folders.get(&event.wd()) else { continue };
            match event.file_name().map(|name| name.to_bytes()) {
                Some(b".git") if folder.is_empty() => {}
                // These decide what counts in the whole folder.
                None | Some(b".gitignore" | b".git") => {
                    _ = touched.insert(folder.strip_suffix(b"/").unwrap_or_default().to_owned())
                }
                Some(name) => _ = touched.insert([folder, name].concat()),
            }
            if event.events().contains(ReadFlags::IGNORED) {
                folders.remove(&event.wd());
            }
        }
        let is_covered = |path: &Vec<u8>| {
            (0..path.len()).any(|at| (at == 0 || path[at] == b'/') && touched.contains(&path[..at]))
        };
        touched.iter().filter(|path| !is_covered(path)).cloned().collect()
    }
}
