//! Works out what a user means by a source.

use std::fs;
use std::path::{Path, PathBuf};

use symtrail_git::{Checkout, RemoteUrl, Repository};
use symtrail_index::{FilePath, IoContext};

use crate::error::{Error, Result};
use crate::sources::Location;

/// Deep enough for `host/owner/repo`.
const MAX_DEPTH: usize = 3;

#[derive(Default)]
pub struct Discovery {
    pub locations: Vec<Location>,
    /// What lies between the repositories of a folder, and so belongs to none of them.
    pub passed_over: Vec<PathBuf>,
}

/// `source` is a clone URL, a repository, a folder of repositories or a plain folder.
pub fn discover(source: &Path) -> Result<Discovery> {
    let single = |location| Ok(Discovery { locations: vec![location], passed_over: Vec::new() });
    if let Some(url) = source.to_str().filter(|text| RemoteUrl::is_url(text) && !source.exists()) {
        RemoteUrl::parse(url)?;
        return single(Location::Url(url.to_owned()));
    }
    let mut path = source.canonicalize().during("find", source)?;
    if !path.is_dir() {
        return Err(Error::NotAFolder(path));
    }
    if path.ends_with(".git") {
        path.pop();
    }
    if path.to_str().is_none() {
        return Err(Error::OddLocation(path));
    }
    if Repository::is_at(&path) {
        return single(Location::Repository(path));
    }
    let mut found = Discovery::default();
    collect(&path, MAX_DEPTH, &mut found)?;
    // A project with files of its own stays one folder, even if a repository lies deep inside it.
    let is_child = |location: &Location| matches!(location, Location::Repository(at) if at.parent() == Some(&path) || !at.starts_with(&path));
    let has_own_files = found.passed_over.iter().any(|other| other.parent() == Some(&path));
    if found.locations.is_empty() || (has_own_files && !found.locations.iter().any(is_child)) {
        return single(Location::Folder(path));
    }
    Ok(found)
}

/// The checkout that `folder` is in. A home folder that is one holds settings, and is no project.
pub fn enclosing_checkout<'a>(folder: &'a Path, home: Option<&Path>) -> Option<&'a Path> {
    folder.ancestors().find(|top| Repository::is_checkout(top)).filter(|&top| Some(top) != home)
}

/// The checkout that tracks files in the folder `source`, and the folder's path in it with a slash.
pub fn checkout_around(source: &Path, home: Option<&Path>) -> Option<(PathBuf, String)> {
    let folder = source.canonicalize().ok()?;
    let top = enclosing_checkout(&folder, home).filter(|&top| top != folder)?;
    let prefix = folder.strip_prefix(top).ok()?.join("");
    let prefix = prefix.as_os_str().as_encoded_bytes();
    Checkout::open(top).ok()?.tracked(prefix).next()?;
    Some((top.to_owned(), FilePath::from_bytes(prefix).to_string()))
}

fn collect(folder: &Path, depth: usize, found: &mut Discovery) -> Result<()> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.during("list", folder)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        // A link counts only at the top, where people collect their repositories.
        let may_be_repository = (is_folder || depth == MAX_DEPTH) && Repository::is_at(&path);
        if may_be_repository && let Some(target) = path.canonicalize().ok().filter(|at| at.to_str().is_some())
        {
            found.locations.push(Location::Repository(target));
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            let mut below = Discovery::default();
            if is_folder
                && depth > 1
                && collect(&path, depth - 1, &mut below).is_ok()
                && !below.locations.is_empty()
            {
                found.locations.extend(below.locations);
                found.passed_over.extend(below.passed_over);
            } else {
                found.passed_over.push(path);
            }
        }
    }
    Ok(())
}
