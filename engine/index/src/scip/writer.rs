use std::collections::HashMap;
use std::path::Path;

use super::{EXTERNAL, Footer, Span, StoredDocument, hash, symbol};
use crate::disk::Disk;
use crate::error::Result;
use crate::ids::ContentId;
use crate::pages::{Array, PageWriter};

/// What a string costs besides its bytes: an allocation, a slot in a map, and its rows.
const STRING_OVERHEAD: usize = 80;

/// Writes a lookup file. Spans go straight to disk; the tables wait until the end.
pub struct LookupWriter {
    out: PageWriter,
    spans: Array<Span>,
    documents: Vec<StoredDocument>,
    numbers: HashMap<Box<str>, u32>,
    /// For each string, whether it is a local symbol. Those need no postings.
    is_local: Vec<bool>,
    string_bytes: usize,
    paths: Vec<[u32; 2]>,
    postings: Vec<[u32; 2]>,
    implemented: Vec<[u32; 3]>,
}

impl LookupWriter {
    pub fn create(disk: &dyn Disk, path: &Path) -> Result<Self> {
        let mut out = PageWriter::create(disk, path)?;
        let (documents, numbers, is_local, string_bytes, paths, postings, implemented) = Default::default();
        let spans = out.begin()?;
        Ok(Self { out, spans, documents, numbers, is_local, string_bytes, paths, postings, implemented })
    }

    /// The number by which spans and relationships name a symbol.
    pub fn symbol(&mut self, text: &str) -> u32 {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.numbers.len() as u32;
        self.numbers.insert(text.into(), number);
        self.is_local.push(symbol::is_local(text));
        self.string_bytes += text.len() + STRING_OVERHEAD;
        number
    }

    /// Returns the document's number. A path may be added again, with more of its spans.
    pub fn document(&mut self, path: &str, content: ContentId, spans: &[Span]) -> Result<u32> {
        let (number, start) = (self.documents.len() as u32, self.spans.len());
        self.out.extend(&mut self.spans, spans)?;
        let document = StoredDocument {
            fingerprint: content.fingerprint().to_le_bytes(),
            path: self.symbol(path),
            spans: [start, self.spans.len()],
        };
        self.documents.push(document);
        self.paths.push([hash(path), number]);

        let mut roles: Vec<u32> = spans.iter().map(|span| span.role).collect();
        roles.retain(|role| !self.is_local[(role >> 1) as usize]);
        // A definition comes before the references that it makes needless.
        roles.sort_unstable_by(|left, right| right.cmp(left));
        roles.dedup_by_key(|role| *role >> 1);
        self.postings.extend(roles.iter().map(|role| [role >> 1, number << 1 | role & 1]));
        Ok(number)
    }

    pub fn implements(&mut self, implementer: u32, implemented: u32, document: Option<u32>) {
        self.implemented.push([implementer, implemented, document.unwrap_or(EXTERNAL)]);
    }

    /// The memory that the tables take so far.
    pub fn held_bytes(&self) -> usize {
        let rows = size_of_val(&*self.paths) + size_of_val(&*self.postings) + size_of_val(&*self.implemented);
        self.string_bytes + size_of_val(&*self.documents) + rows
    }

    /// Writes the rest of the file and syncs it. See [`super::Lookup::is_stand_in`].
    pub fn finish(mut self, is_stand_in: bool) -> Result<()> {
        let mut texts: Vec<(u32, Box<str>)> = self.numbers.into_iter().map(|(text, at)| (at, text)).collect();
        texts.sort_unstable_by_key(|(number, _)| *number);
        let out = &mut self.out;
        let (mut strings, mut string_ranges, mut keys) = (out.begin()?, Vec::new(), Vec::new());
        for (number, text) in texts {
            let start = strings.len();
            out.extend(&mut strings, text.as_bytes())?;
            string_ranges.push([start, strings.len()]);
            keys.push([symbol::hash_of(&text), number]);
        }
        let implementers =
            self.implemented.iter().map(|&[from, to, document]| [to, from, document]).collect();
        let footer = Footer {
            spans: self.spans,
            strings,
            documents: out.array(&self.documents)?,
            string_ranges: out.array(&string_ranges)?,
            paths: out.array(&sorted(self.paths))?,
            keys: out.array(&sorted(keys))?,
            postings: out.array(&sorted(self.postings))?,
            implemented: out.array(&sorted(self.implemented))?,
            implementers: out.array(&sorted(implementers))?,
            is_stand_in: is_stand_in.into(),
        };
        self.out.finish(footer)
    }
}

fn sorted<T: Ord>(mut rows: Vec<T>) -> Vec<T> {
    rows.sort_unstable();
    rows.dedup();
    rows
}
