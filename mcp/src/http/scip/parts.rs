//! Uploads that come in parts, in any order. Until it is done, an upload lives only in this process.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use symtrail_index::scip::UploadId;
use symtrail_indexer::{NewUpload, UploadLimit};

use super::refusal::{Refusal, Result};

const MAX_PARTS: usize = 10_000;
const MAX_PER_USER: usize = 32;
const MAX_AGE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Unfinished(Mutex<HashMap<UploadId, Arc<Pending>>>);

pub(super) struct Pending {
    user: String,
    pub(super) repo: String,
    pub(super) new: NewUpload,
    /// The parts in the order of their arrival, and where each lies.
    received: Mutex<(File, Vec<Option<Range<u64>>>)>,
}

/// Reads ranges of a file, one after the other.
pub(super) struct Joined {
    file: File,
    ranges: VecDeque<Range<u64>>,
}

impl Unfinished {
    pub(super) fn begin(
        self: &Arc<Self>,
        user: &str,
        repo: String,
        new: NewUpload,
        parts: usize,
        scratch: File,
    ) -> Result<()> {
        if !(1..=MAX_PARTS).contains(&parts) {
            return Err(Refusal::bad(format!("numParts must be from 1 to {MAX_PARTS}")));
        }
        let (id, mut all) = (new.id, lock(&self.0));
        if all.values().filter(|upload| upload.user == user).count() >= MAX_PER_USER {
            let message =
                format!("you have {MAX_PER_USER} unfinished uploads; each is dropped after an hour");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        let received = Mutex::new((scratch, vec![None; parts]));
        all.insert(id, Arc::new(Pending { user: user.to_owned(), repo, new, received }));
        let unfinished = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(MAX_AGE).await;
            lock(&unfinished.0).remove(&id);
        });
        Ok(())
    }

    pub(super) fn get(&self, id: UploadId, user: &str) -> Result<Arc<Pending>> {
        lock(&self.0).get(&id).filter(|upload| upload.user == user).cloned().ok_or_else(|| unknown(id))
    }

    /// An upload that lacks a part stays open for it.
    pub(super) fn finish(&self, upload: &Pending) -> Result<Joined> {
        let (file, parts) = &*lock(&upload.received);
        if let Some(missing) = parts.iter().position(Option::is_none) {
            return Err(Refusal::bad(format!("the part with index {missing} is missing")));
        }
        let joined = Joined { file: file.try_clone()?, ranges: parts.iter().flatten().cloned().collect() };
        lock(&self.0).remove(&upload.new.id).map(|_| joined).ok_or_else(|| unknown(upload.new.id))
    }
}

impl Pending {
    /// A part that is sent again replaces the earlier one.
    pub(super) fn add(&self, index: usize, mut part: File) -> Result<()> {
        let (file, parts) = &mut *lock(&self.received);
        let count = parts.len();
        let place =
            parts.get_mut(index).ok_or_else(|| Refusal::bad(format!("index must be below {count}")))?;
        let start = file.seek(SeekFrom::End(0))?;
        UploadLimit::Sent.check(start + part.metadata()?.len())?;
        *place = Some(start..start + io::copy(&mut part, file)?);
        Ok(())
    }
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ranges.pop_front_if(|range| range.is_empty()).is_some() {}
        let Some(range) = self.ranges.front_mut() else { return Ok(0) };
        let wanted = buffer.len().min((range.end - range.start) as usize);
        let read = self.file.read_at(&mut buffer[..wanted], range.start)?;
        range.start += read as u64;
        Ok(read)
    }
}

fn unknown(id: UploadId) -> Refusal {
    let message = format!("you have no unfinished upload {id}; one lasts an hour, and not past a restart");
    Refusal::new(StatusCode::NOT_FOUND, message)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
