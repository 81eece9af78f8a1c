//! What compilers have said of files, through SCIP uploads.
//!
//! An upload covers a path with one content, whichever commit, branch or working tree has it. Of
//! several uploads that cover a file, only the newest counts. Every question is about one tree and
//! reads only its repository's uploads; a [`Symbol`] carries a question on to other trees.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use symtrail_index::scip::{Document, Lookup, Relation, Uploads};
pub use symtrail_index::scip::{Occurrence, Symbol};
use symtrail_index::{File, RepoId};

use crate::error::Result;
use crate::{Tree, View};

/// The uploads as one call sees them.
pub struct Precise {
    uploads: Arc<Uploads>,
    is_empty: bool,
    opened: Mutex<HashMap<RepoId, Lookups>>,
}

/// Those of one repository, newest first.
type Lookups = Arc<[Arc<Lookup>]>;

impl Precise {
    pub fn new(view: &View<'_>) -> Result<Self> {
        let uploads = Uploads::latest(view.snapshot().layout())?;
        let is_empty = !view.repos().iter().any(|repo| uploads.has(repo.id));
        Ok(Self { uploads, is_empty, opened: Mutex::default() })
    }

    /// Whether no visible repository has an upload.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Whether the tree's repository has an upload, however many of its files have changed since.
    pub fn has_index(&self, tree: &Tree<'_>) -> bool {
        self.uploads.has(tree.id)
    }

    /// Whether [`Self::occurrences`] has an answer, at less cost.
    pub fn covers(&self, tree: &Tree<'_>, file: &File<'_>) -> Result<bool> {
        Ok(newest_for(&self.lookups(tree)?, file)?.is_some())
    }

    /// Sorted by position. None unless an upload covers that path with that content.
    pub fn occurrences(&self, tree: &Tree<'_>, file: &File<'_>) -> Result<Option<Vec<Occurrence>>> {
        let lookups = self.lookups(tree)?;
        Ok(newest_for(&lookups, file)?.map(|lookup| lookup.occurrences(file.path)).transpose()?)
    }

    /// The covered files in which `symbol` occurs at any version, by tier and path.
    pub fn files_with<'t>(
        &self,
        tree: &'t Tree<'_>,
        symbol: &Symbol,
        only_definitions: bool,
    ) -> Result<Vec<File<'t>>> {
        let (lookups, mut files) = (self.lookups(tree)?, Vec::new());
        for (age, lookup) in lookups.iter().enumerate() {
            for document in lookup.documents_with(symbol, only_definitions)? {
                files.extend(file_of(tree, document, &lookups[..age])?);
            }
        }
        files.sort_by_key(File::order);
        files.dedup_by_key(|file| file.path);
        Ok(files)
    }

    /// What implements `symbol`, according to the tree's covered files. Sorted by key.
    pub fn implementers(&self, tree: &Tree<'_>, symbol: &Symbol) -> Result<Vec<Symbol>> {
        self.related(tree, symbol, Relation::Implementers)
    }

    /// What `symbol` implements, according to the tree's covered files. Sorted by key.
    pub fn implemented(&self, tree: &Tree<'_>, symbol: &Symbol) -> Result<Vec<Symbol>> {
        self.related(tree, symbol, Relation::Implemented)
    }

    fn related(&self, tree: &Tree<'_>, symbol: &Symbol, relation: Relation) -> Result<Vec<Symbol>> {
        let (lookups, mut symbols) = (self.lookups(tree)?, Vec::new());
        for (age, lookup) in lookups.iter().enumerate() {
            for (other, document) in lookup.related(symbol, relation)? {
                match document {
                    Some(document) if file_of(tree, document, &lookups[..age])?.is_none() => {}
                    _ => symbols.push(other),
                }
            }
        }
        symbols.sort_by(|left, right| left.key().cmp(right.key()));
        symbols.dedup_by(|left, right| left.key() == right.key());
        Ok(symbols)
    }

    fn lookups(&self, tree: &Tree<'_>) -> Result<Lookups> {
        if !self.has_index(tree) {
            return Ok(Lookups::default());
        }
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(lookups) = opened().get(&tree.id) {
            return Ok(lookups.clone());
        }
        let lookups = self.uploads.lookups(tree.id)?.into();
        Ok(opened().entry(tree.id).or_insert(lookups).clone())
    }
}

fn newest_for<'l>(lookups: &'l [Arc<Lookup>], file: &File<'_>) -> Result<Option<&'l Lookup>> {
    for lookup in lookups {
        if lookup.covers(file.path, file.segment.content_id(file.id)?)? {
            return Ok(Some(lookup));
        }
    }
    Ok(None)
}

/// The file that `document` describes, unless it has changed or a `newer` upload covers it.
fn file_of<'t>(
    tree: &'t Tree<'_>,
    document: Document<'_>,
    newer: &[Arc<Lookup>],
) -> Result<Option<File<'t>>> {
    let Some(file) = tree.snapshot().find(tree, document.path)? else { return Ok(None) };
    let counts = document.describes(file.segment.content_id(file.id)?) && newest_for(newer, &file)?.is_none();
    Ok(counts.then_some(file))
}
