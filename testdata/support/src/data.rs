use std::ops::ControlFlow;
use std::path::Path;

use symtrail_engine::{Budget, Line, PatternType, Query, Render, Scope, Search, View};
use symtrail_index::{File, Layout, Repo, RepoId, Snapshot};
use symtrail_indexer::{Check, Indexer, NewSource, Report, Silent, discover};
use tempfile::TempDir;

/// A temporary data directory.
pub struct Data {
    pub layout: Layout,
    pub indexer: Indexer,
    _folder: TempDir,
}

/// A matching line, or with line 0 a file that matches without any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    pub repo: String,
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl Data {
    /// A data directory in which `sources` are indexed.
    pub fn of(sources: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let layout = Layout::new(folder.path());
        let data = Self { indexer: Indexer::new(layout.clone()).unwrap(), layout, _folder: folder };
        sources.iter().for_each(|source| _ = data.register(source));
        data.sync();
        data
    }

    pub fn register(&self, source: &str) -> RepoId {
        let locations = discover(Path::new(source)).unwrap().locations;
        let sources: Vec<_> =
            locations.into_iter().map(|location| NewSource { location, name: None }).collect();
        self.indexer.register(&sources).unwrap()[0]
    }

    pub fn sync(&self) -> Report {
        self.indexer.sync(None, Check::Footers, &Silent).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::open(&self.layout).unwrap()
    }

    pub fn repo(&self, name: &str) -> Repo {
        self.snapshot().manifest().repos.iter().find(|repo| repo.name == name).unwrap().clone()
    }

    /// Every match of a keyword query, as `repo:path:line:text`.
    pub fn grep(&self, query: &str) -> Vec<String> {
        let shown = |Match { repo, path, line, text }| format!("{repo}:{path}:{line}:{text}");
        all_matches(&self.snapshot(), query).unwrap().into_iter().map(shown).collect()
    }

    /// The best `limit` files after `offset`, as `repo:path`.
    pub fn ranked(&self, query: &str, offset: usize, limit: usize) -> Vec<String> {
        self.with_search(query, |search| {
            let hits = search.ranked(offset, limit, Budget::UNLIMITED).unwrap().hits;
            hits.iter().map(|hit| format!("{}:{}", hit.repo.name, hit.file.path)).collect()
        })
    }

    pub fn with_search<T>(&self, query: &str, work: impl FnOnce(&Search<'_>) -> T) -> T {
        let (snapshot, query) = (self.snapshot(), Query::parse(query, PatternType::Keyword).unwrap());
        work(&Search::new(&View::new(&snapshot, &Scope::All), &query).unwrap())
    }
}

pub fn all_matches(snapshot: &Snapshot, query: &str) -> symtrail_engine::Result<Vec<Match>> {
    let (query, mut all) = (Query::parse(query, PatternType::Keyword)?, Vec::new());
    Search::new(&View::new(snapshot, &Scope::All), &query)?.stream(
        Budget::UNLIMITED,
        Matches::default,
        |found| {
            all.extend(found.0);
            ControlFlow::Continue(())
        },
    )?;
    Ok(all)
}

#[derive(Default)]
struct Matches(Vec<Match>);

impl Render for Matches {
    fn line(&mut self, repo: &Repo, file: &File<'_>, line: Line<'_>, _: bool) {
        let (repo, path) = (repo.name.clone(), file.path.to_owned());
        self.0.push(Match { repo, path, line: line.number, text: line.text.to_owned() });
    }

    fn path(&mut self, repo: &Repo, file: &File<'_>) {
        self.line(repo, file, Line { number: 0, text: "", matches: &[] }, true);
    }
}
