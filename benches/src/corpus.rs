use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use symtrail_git::{EntryKind, Repository};

/// Queries are drawn from about this many files.
const SAMPLED_FILES: usize = 8000;

pub(crate) struct Corpus {
    pub(crate) repos: Vec<PathBuf>,
    pub(crate) bytes: u64,
    /// Random text files, each with its path.
    pub(crate) sample: Vec<(String, String)>,
    /// The name of the repository of each.
    pub(crate) sampled_repos: Vec<String>,
}

impl Corpus {
    pub(crate) fn read(path: &Path, random: &mut fastrand::Rng) -> Result<Self> {
        let mut repos = vec![path.to_owned()];
        if !Repository::is_at(path) {
            repos = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
            repos.sort();
        }
        let (mut files, mut bytes) = (Vec::new(), 0);
        for repo in &repos {
            let git = Repository::open(repo)?;
            for entry in git.files(git.head()?.commit.context("a repository has no commit")?)? {
                if entry.kind == EntryKind::File {
                    bytes += git.blob_size(entry.id)?;
                    files.push((repo, entry));
                }
            }
        }
        let mut chosen = random.choose_multiple(files, SAMPLED_FILES);
        chosen.sort_by_key(|(repo, _)| *repo);
        let (mut sample, mut sampled_repos, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
        for group in chosen.chunk_by(|left, right| left.0 == right.0) {
            let git = Repository::open(group[0].0)?;
            for (_, entry) in group {
                if let Ok(text) = str::from_utf8(git.blob(entry.id, &mut buffer)?) {
                    sample.push((String::from_utf8_lossy(&entry.path).into_owned(), text.to_owned()));
                    sampled_repos.push(group[0].0.file_stem().unwrap_or_default().display().to_string());
                }
            }
        }
        Ok(Self { repos, bytes, sample, sampled_repos })
    }
}
