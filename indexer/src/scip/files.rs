//! The files that an upload describes.

use std::collections::{BTreeMap, HashMap};

use symtrail_git::{EntryKind, ObjectId, Repository};
use symtrail_index::{ContentId, FileKind, FilePath, Layout, MAX_FILE_BYTES, Origin, Repo};

use crate::error::Result;
use crate::folder::{self, FolderFile};
use crate::reader::content_id;

/// For each path its blob's id, or in a plain folder its fingerprint. A blob outlives a force push
/// as long as any commit has it, which the upload's commit may not.
pub(super) type Pins = BTreeMap<String, String>;

pub(super) enum Files {
    Git { git: Box<Repository>, blobs: HashMap<String, ObjectId> },
    Folder { files: HashMap<String, FolderFile>, pins: Option<Pins> },
}

/// A file's bytes, before decoding.
pub(super) struct Original {
    pub(super) id: ContentId,
    pub(super) pin: String,
    pub(super) bytes: Vec<u8>,
}

impl Files {
    pub(super) fn of_commit(git: Repository, commit: ObjectId) -> Result<Self> {
        let entries = git.files(commit)?.into_iter().filter(|entry| entry.kind == EntryKind::File);
        let blobs = entries.map(|entry| (FilePath::from_bytes(&entry.path).to_string(), entry.id)).collect();
        Ok(Self::Git { git: git.into(), blobs })
    }

    /// With `pins`, only the files that still match them.
    pub(super) fn of_folder(layout: &Layout, repo: &Repo, pins: Option<Pins>) -> Result<Self> {
        let listed = match &repo.origin {
            Origin::Folder(root) => folder::list(root, layout.root())?,
            _ => Vec::new(),
        };
        Ok(Self::Folder {
            files: listed.into_iter().map(|file| (file.path.to_string(), file)).collect(),
            pins,
        })
    }

    /// Those of an earlier import that can still be had.
    pub(super) fn pinned(layout: &Layout, repo: &Repo, pins: Pins) -> Result<Self> {
        let Some(git_dir) = layout.git_dir(repo) else { return Self::of_folder(layout, repo, Some(pins)) };
        let git = Repository::open(&git_dir)?;
        let blob = |pin: &str| ObjectId::from_hex(pin).filter(|&id| git.blob_size(id).is_ok());
        let blobs = pins.into_iter().filter_map(|(path, pin)| Some((path, blob(&pin)?))).collect();
        Ok(Self::Git { git: git.into(), blobs })
    }

    pub(super) fn read(&self, path: &str) -> Result<Option<Original>> {
        let mut buffer = Vec::new();
        match self {
            Self::Git { git, blobs } => match blobs.get(path) {
                Some(&blob) if git.blob_size(blob)? <= MAX_FILE_BYTES => {
                    let bytes = git.blob(blob, &mut buffer)?.to_vec();
                    Ok(Some(Original { id: content_id(blob, EntryKind::File), pin: blob.to_string(), bytes }))
                }
                _ => Ok(None),
            },
            Self::Folder { files, pins } => Ok(files.get(path).and_then(|file| {
                let (id, content) = file.read(&mut buffer);
                let pin = format!("{:032x}", id.fingerprint());
                let is_same = pins.as_ref().is_none_or(|pins| pins.get(path) == Some(&pin));
                (content.kind == FileKind::Text && is_same).then_some(Original { id, pin, bytes: buffer })
            })),
        }
    }
}
