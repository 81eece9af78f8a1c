//! Which uploads there are. This is owned data: `uploads.json` must open in every later release.

use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use crate::disk::{self, Disk};
use crate::error::{IoContext, Result};
use crate::ids::RepoId;
use crate::layout::Layout;

const VERSION: u32 = 1;

/// Ids are random, so they tell nothing of others' uploads. `src` needs them to be decimal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UploadId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub id: UploadId,
    pub repo: RepoId,
    /// The commit that was indexed, or a folder's digest.
    pub commit: String,
    /// The folder to which the index's paths are relative. Empty for the repository's top.
    pub root: String,
    pub indexer: String,
    /// In seconds since 1970.
    pub uploaded_at: i64,
    /// How many of the repository's files it covers.
    pub files: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UploadList {
    version: u32,
    /// Newest first.
    pub uploads: Vec<Upload>,
}

impl UploadId {
    /// One that JavaScript can hold exactly.
    pub fn random() -> Self {
        Self(fastrand::u64(1..1 << 53))
    }
}

impl fmt::Display for UploadId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl UploadList {
    pub fn read(layout: &Layout) -> Result<Self> {
        let path = layout.upload_list();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, uploads: Vec::new() });
            }
            read => read.during("read", &path)?,
        };
        let cause = match serde_json::from_slice::<Self>(&bytes) {
            Ok(list) if list.version <= VERSION => return Ok(list),
            Ok(_) => "a later release wrote it".to_owned(),
            Err(error) => format!("{error}; restore it from a backup, or delete it and upload again"),
        };
        Err(io::Error::other(cause)).during("read", &path)
    }

    /// The caller holds the write lock, and has synced the uploads' files.
    pub fn write(&self, disk: &dyn Disk, layout: &Layout) -> Result<()> {
        let path = layout.upload_list();
        let bytes = serde_json::to_vec_pretty(self).map_err(io::Error::from).during("encode", &path)?;
        disk::replace(disk, &path, &bytes)
    }
}
