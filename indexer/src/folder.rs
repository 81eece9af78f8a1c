//! Plain folders, which have no commits to tell what changed.
//!
//! A file's [`ContentId`] is a hash of its content and then a hash of its metadata. The second
//! spares reading an unchanged file; the first goes into the digest that stands in for a commit.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ignore::WalkBuilder;
use symtrail_git::Checkout;
use symtrail_index::{Content, ContentId, FileKind, FilePath, IoContext, MAX_FILE_BYTES};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::error::Result;

/// A file this young could change again within the same tick of the file system's clock.
const SETTLING_TIME: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct FolderFile {
    pub(crate) path: FilePath,
    pub(crate) location: PathBuf,
    pub(crate) size: u64,
    /// None if the file has to be read again next time.
    pub(crate) stamp: Option<[u8; 16]>,
}

/// Lists what git would not ignore. Links are not followed, and `data_dir` is never entered.
pub(crate) fn list(root: &Path, data_dir: &Path) -> Result<Vec<FolderFile>> {
    fs::read_dir(root).during("list", root)?;
    let data_dir = data_dir.canonicalize().during("find", data_dir)?;
    let checkout = root.ancestors().find(|folder| folder.join(".git").exists());
    let in_checkout = checkout.is_some();
    let walk = WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .require_git(in_checkout)
        .parents(in_checkout)
        .filter_entry(move |entry| entry.file_name() != ".git" && !entry.path().starts_with(&data_dir))
        .build();
    let mut files = Vec::new();
    for entry in walk {
        let location = match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) => {
                entry.into_path()
            }
            // A folder that cannot be listed is shown as one unreadable file.
            Err(ignore::Error::WithPath { path, err }) if err.is_io() => path,
            Ok(_) | Err(_) => continue,
        };
        files.extend(
            location
                .strip_prefix(root)
                .ok()
                .and_then(|path| FolderFile::at(root, path.as_os_str().as_bytes())),
        );
    }
    // What git tracks, it does not ignore.
    if let Some((top, checkout)) = checkout.and_then(|top| Some((top, Checkout::open(top).ok()?))) {
        let prefix = root.strip_prefix(top).unwrap_or(root).join("");
        let listed: HashSet<PathBuf> = files.iter().map(|file| file.location.clone()).collect();
        let tracked =
            checkout.tracked(prefix.as_os_str().as_bytes()).map(|path| &path[prefix.as_os_str().len()..]);
        let unlisted = tracked.filter(|path| !listed.contains(&root.join(OsStr::from_bytes(path))));
        let is_plain = |file: &FolderFile| {
            !file.location.is_dir()
                && file
                    .location
                    .parent()
                    .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder))
        };
        files.extend(unlisted.filter_map(|path| FolderFile::at(root, path)).filter(is_plain));
    }
    Ok(files)
}

impl FolderFile {
    pub(crate) fn at(root: &Path, path: &[u8]) -> Option<Self> {
        let location = root.join(OsStr::from_bytes(path));
        let metadata = location.symlink_metadata().ok()?;
        Some(Self {
            path: FilePath::from_bytes(path),
            size: metadata.len(),
            stamp: stamp(&metadata),
            location,
        })
    }

    pub(crate) fn is_unchanged_since(&self, indexed: ContentId) -> bool {
        self.stamp.is_some_and(|stamp| indexed.0[16..] == stamp)
    }

    pub(crate) fn read<'b>(&self, buffer: &'b mut Vec<u8>) -> (ContentId, Content<'b>) {
        buffer.clear();
        let read = self.fill(buffer);
        let stamp = self.stamp.filter(|_| read.is_ok()).unwrap_or_default();
        let content = match read {
            Ok(None) => Content::decode(buffer),
            Ok(Some(kind)) => Content::described(kind, self.size, &FilePath::from_bytes(buffer).to_string()),
            Err(error) => Content::described(FileKind::Unreadable, self.size, &error.to_string()),
        };
        let mut id = ContentId::default();
        id.0[..16].copy_from_slice(&xxh3_128_with_seed(buffer, content.kind as u64).to_le_bytes());
        id.0[16..].copy_from_slice(&stamp);
        (id, content)
    }

    /// Reads the file's bytes, or names its kind and reads the detail to show.
    fn fill(&self, buffer: &mut Vec<u8>) -> io::Result<Option<FileKind>> {
        let metadata = self.location.symlink_metadata()?;
        if metadata.is_symlink() {
            buffer.extend(fs::read_link(&self.location)?.as_os_str().as_bytes());
            return Ok(Some(FileKind::Symlink));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Ok(Some(FileKind::TooLarge));
        }
        fs::File::open(&self.location)?.take(metadata.len()).read_to_end(buffer)?;
        Ok(None)
    }
}

/// One file's share of its folder's digest. Shares are added, so their order does not matter.
pub(crate) fn digest_share(path: &str, id: ContentId) -> u128 {
    xxh3_128(&[&id.0[..16], path.as_bytes()].concat())
}

fn stamp(metadata: &Metadata) -> Option<[u8; 16]> {
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().try_into().ok()?);
    let fields = [
        metadata.ctime(),
        metadata.ctime_nsec(),
        metadata.mtime(),
        metadata.len() as i64,
        metadata.ino() as i64,
    ];
    (changed.elapsed().ok()? > SETTLING_TIME)
        .then(|| xxh3_128(fields.map(i64::to_le_bytes).as_flattened()).to_le_bytes())
}
