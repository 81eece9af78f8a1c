use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{EXTERNAL, Footer, Occurrence, Span, Symbol, Upload, hash};
use crate::error::Result;
use crate::ids::ContentId;
use crate::layout::Layout;
use crate::pages::{Array, Pages, partition_point};

/// The open lookup file of one upload.
pub struct Lookup {
    upload: Upload,
    pages: Pages,
    footer: Footer,
}

/// A file as the indexer saw it.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub path: &'a str,
    fingerprint: u128,
    spans: [u32; 2],
}

#[derive(Clone, Copy)]
pub enum Relation {
    /// From a type or method to what it implements.
    Implemented,
    Implementers,
}

impl Document<'_> {
    pub fn describes(&self, content: ContentId) -> bool {
        self.fingerprint == content.fingerprint()
    }
}

impl Lookup {
    pub fn open(layout: &Layout, upload: &Upload) -> Result<Self> {
        let pages = Pages::open(layout.upload_lookup(upload.id))?;
        Ok(Self { upload: upload.clone(), footer: pages.footer()?, pages })
    }

    pub fn verify(&self) -> Result<()> {
        self.pages.verify()
    }

    /// Whether it is an empty file in place of one that could not be rebuilt.
    pub fn is_stand_in(&self) -> bool {
        self.footer.is_stand_in != 0
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.pages.is_untouched()
    }

    pub fn covers(&self, path: &str, content: ContentId) -> Result<bool> {
        Ok(self.documents_at(path)?.iter().any(|document| document.describes(content)))
    }

    /// Sorted by position.
    pub fn occurrences(&self, path: &str) -> Result<Vec<Occurrence>> {
        let mut spans = Vec::new();
        for Document { spans: [start, end], .. } in self.documents_at(path)? {
            spans.extend_from_slice(self.pages.slice(self.footer.spans, start..end)?);
        }
        spans.sort();
        spans.dedup();
        let mut symbols = HashMap::new();
        let occurrence = |Span { line, columns: [start, end], role }| {
            let symbol = match symbols.entry(role >> 1) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.symbol(role >> 1, path)?),
            };
            Ok(Occurrence { line, columns: start..end, is_definition: role & 1 == 1, symbol: symbol.clone() })
        };
        spans.into_iter().map(occurrence).collect()
    }

    /// The documents in which `symbol` occurs, at any version. One may come twice.
    pub fn documents_with(&self, symbol: &Symbol, only_definitions: bool) -> Result<Vec<Document<'_>>> {
        if let Some(path) = symbol.home() {
            let is_wanted =
                |found: &Occurrence| found.symbol == *symbol && (found.is_definition || !only_definitions);
            let occurs = self.occurrences(path)?.iter().any(is_wanted);
            return if occurs { self.documents_at(path) } else { Ok(Vec::new()) };
        }
        let mut documents = Vec::new();
        for number in self.numbers_of(symbol)? {
            for &[_, posting] in self.rows(self.footer.postings, number)? {
                if posting & 1 == 1 || !only_definitions {
                    documents.push(self.document(posting >> 1)?);
                }
            }
        }
        Ok(documents)
    }

    /// Each with the document that states the relation, unless both symbols are of other packages.
    pub fn related(
        &self,
        symbol: &Symbol,
        relation: Relation,
    ) -> Result<Vec<(Symbol, Option<Document<'_>>)>> {
        let table = match relation {
            Relation::Implemented => self.footer.implemented,
            Relation::Implementers => self.footer.implementers,
        };
        let mut related = Vec::new();
        for number in self.numbers_of(symbol)? {
            for &[_, other, document] in self.rows(table, number)? {
                let document = (document != EXTERNAL).then(|| self.document(document)).transpose()?;
                let path = document.map_or("", |document| document.path);
                if symbol.home().is_none_or(|home| home == path) {
                    related.push((self.symbol(other, path)?, document));
                }
            }
        }
        Ok(related)
    }

    /// A number for each version of `symbol`.
    fn numbers_of(&self, symbol: &Symbol) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        for &[_, number] in self.rows(self.footer.keys, symbol.hash())? {
            if self.symbol(number, symbol.home().unwrap_or_default())?.key() == symbol.key() {
                numbers.push(number);
            }
        }
        Ok(numbers)
    }

    /// An indexer writes a file once for each project that includes it.
    fn documents_at(&self, path: &str) -> Result<Vec<Document<'_>>> {
        let rows = self.rows(self.footer.paths, hash(path))?;
        let mut documents =
            rows.iter().map(|&[_, number]| self.document(number)).collect::<Result<Vec<_>>>()?;
        documents.retain(|document| document.path == path);
        Ok(documents)
    }

    fn document(&self, number: u32) -> Result<Document<'_>> {
        let stored = self.pages.get(self.footer.documents, number)?;
        let fingerprint = u128::from_le_bytes(stored.fingerprint);
        Ok(Document { path: self.string(stored.path)?, fingerprint, spans: stored.spans })
    }

    fn symbol(&self, number: u32, path: &str) -> Result<Symbol> {
        Ok(Symbol::new(self.string(number)?, &self.upload, path))
    }

    fn string(&self, number: u32) -> Result<&str> {
        let &[start, end] = self.pages.get(self.footer.string_ranges, number)?;
        let bytes = self.pages.slice(self.footer.strings, start..end)?;
        str::from_utf8(bytes).map_err(|_| self.pages.damaged("stored text is not UTF-8"))
    }

    fn rows<const N: usize>(&self, table: Array<[u32; N]>, wanted: u32) -> Result<&[[u32; N]]> {
        let first = |index| self.pages.get(table, index).map(|row| row[0]);
        let start = partition_point(0..table.len(), |index| Ok(first(index)? < wanted))?;
        let end = partition_point(start..table.len(), |index| Ok(first(index)? <= wanted))?;
        self.pages.slice(table, start..end)
    }
}
