//! What the user added. This is owned data: `sources.json` must open in every later release.

use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use symtrail_git::{RemoteUrl, Repository};
use symtrail_index::disk::{self, Disk};
use symtrail_index::{IoContext, Layout, Origin, RepoId};

use crate::error::{Error, Result};

const VERSION: u32 = 1;
const MAX_NAME_CHARS: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    /// A clone URL as it was given, with any credentials.
    Url(String),
    Repository(PathBuf),
    Folder(PathBuf),
}

pub struct NewSource {
    pub location: Location,
    /// If none is given, one is made from the location.
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) id: RepoId,
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) location: Location,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sources {
    version: u32,
    pub(crate) sources: Vec<Source>,
}

impl Location {
    pub(crate) fn origin(&self) -> Result<Origin> {
        Ok(match self {
            Self::Url(url) => Origin::Remote(RemoteUrl::parse(url)?.to_string()),
            Self::Repository(path) if Repository::is_checkout(path) => Origin::Checkout(path.clone()),
            Self::Repository(path) => Origin::Repository(path.clone()),
            Self::Folder(path) => Origin::Folder(path.clone()),
        })
    }

    /// The same for two spellings of one source, and safe to show.
    fn identity(&self) -> Result<String> {
        Ok(match self.origin()? {
            Origin::Remote(url) => url.trim_end_matches('/').trim_end_matches(".git").to_owned(),
            local => local.shown(),
        })
    }

    /// Names to try in order: a folder's own, and then with more and more of its parents.
    fn default_names(&self) -> Result<Vec<String>> {
        if let Self::Url(url) = self {
            return Ok(vec![RemoteUrl::parse(url)?.default_name()]);
        }
        let path = self.identity()?;
        let path = path.strip_suffix(".git").unwrap_or(&path).trim_end_matches('/');
        Ok(path.rmatch_indices('/').map(|(slash, _)| path[slash + 1..].to_owned()).collect())
    }
}

impl Sources {
    pub(crate) fn read(layout: &Layout) -> Result<Self> {
        let path = layout.sources();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, sources: Vec::new() });
            }
            read => read.during("read", &path)?,
        };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(sources) if sources.version <= VERSION => Ok(sources),
            Ok(_) => Err(Error::Sources { path, cause: "a later release wrote it".to_owned() }),
            Err(error) => Err(Error::Sources { path, cause: error.to_string() }),
        }
    }

    pub(crate) fn write(&self, disk: &dyn Disk, layout: &Layout) -> Result<()> {
        let path = layout.sources();
        let bytes = serde_json::to_vec_pretty(self).map_err(io::Error::from).during("encode", &path)?;
        Ok(disk::replace(disk, &path, &bytes)?)
    }

    /// Adds sources. One that is known already keeps its id, and takes the new name and credentials.
    pub(crate) fn add(&mut self, additions: &[NewSource]) -> Result<Vec<RepoId>> {
        let mut identities: Vec<String> =
            self.sources.iter().map(|source| source.location.identity()).collect::<Result<_>>()?;
        let mut ids = Vec::new();
        for NewSource { location, name } in additions {
            let identity = location.identity()?;
            let known = identities.iter().position(|other| *other == identity);
            let names = match (name, known) {
                (Some(name), _) => vec![name.clone()],
                (None, Some(index)) => vec![self.sources[index].name.clone()],
                (None, None) => location.default_names()?,
            };
            let holder = |name: &str| {
                self.sources
                    .iter()
                    .position(|source| source.name == name)
                    .filter(|&index| Some(index) != known)
            };
            let name = names
                .iter()
                .find(|name| holder(name).is_none())
                .or(names.first())
                .cloned()
                .unwrap_or_default();
            if let Some(index) = holder(&name) {
                return Err(Error::NameTaken { name, location: identities[index].clone() });
            }
            check_name(&name)?;
            let id = known.map_or_else(RepoId::random, |index| self.sources[index].id);
            let source = Source { id, name, location: location.clone() };
            match known {
                Some(index) => self.sources[index] = source,
                None => {
                    self.sources.push(source);
                    identities.push(identity);
                }
            }
            ids.push(id);
        }
        Ok(ids)
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.split('/').all(|part| !["", ".", ".."].contains(&part.trim()));
    if is_plain && name.chars().count() <= MAX_NAME_CHARS && !name.contains(char::is_control) {
        Ok(())
    } else {
        Err(Error::BadName(name.to_owned()))
    }
}
