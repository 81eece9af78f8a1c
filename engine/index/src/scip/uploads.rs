//! The uploads of a data directory, with their lookup files kept open from one question to the next.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Lookup, Upload, UploadList};
use crate::disk::Stamp;
use crate::error::Result;
use crate::ids::RepoId;
use crate::layout::Layout;

static LATEST: Mutex<Option<Arc<Uploads>>> = Mutex::new(None);

pub struct Uploads {
    layout: Layout,
    /// The list's file. It is held open so that no later one can take its inode and its stamp.
    pinned: Option<(fs::File, Stamp)>,
    by_repo: HashMap<RepoId, Vec<Entry>>,
}

struct Entry {
    upload: Upload,
    opened: Mutex<Option<Arc<Lookup>>>,
}

impl Uploads {
    /// Costs one `stat` unless the list has changed.
    pub fn latest(layout: &Layout) -> Result<Arc<Self>> {
        let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let (path, known) = (layout.upload_list(), latest().clone());
        let is_current = |known: &Arc<Self>| {
            known.layout.root() == layout.root()
                && Stamp::at(&path) == known.pinned.as_ref().map(|(_, stamp)| *stamp)
        };
        if let Some(known) = known.filter(is_current) {
            return Ok(known);
        }
        let pinned = fs::File::open(&path).ok();
        let pinned =
            pinned.and_then(|file| file.metadata().ok().map(|metadata| (file, Stamp::of(&metadata))));
        let mut by_repo: HashMap<_, Vec<_>> = HashMap::new();
        for upload in UploadList::read(layout)?.uploads {
            by_repo.entry(upload.repo).or_default().push(Entry { upload, opened: Mutex::new(None) });
        }
        Ok(latest().insert(Arc::new(Self { layout: layout.clone(), pinned, by_repo })).clone())
    }

    pub fn has(&self, repo: RepoId) -> bool {
        self.by_repo.contains_key(&repo)
    }

    /// Newest first.
    pub fn lookups(&self, repo: RepoId) -> Result<Vec<Arc<Lookup>>> {
        let open = |entry: &Entry| {
            let mut opened = entry.opened.lock().unwrap_or_else(PoisonError::into_inner);
            match opened.clone().filter(|lookup| lookup.is_untouched()) {
                Some(lookup) => Ok(lookup),
                None => Ok(opened.insert(Arc::new(Lookup::open(&self.layout, &entry.upload)?)).clone()),
            }
        };
        self.by_repo.get(&repo).into_iter().flatten().map(open).collect()
    }
}
