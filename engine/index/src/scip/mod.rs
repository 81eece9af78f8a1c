//! SCIP uploads: the list of them, which is owned, and the lookup file that is derived from each.
//!
//! | Section of a lookup file | Holds |
//! |---|---|
//! | spans | Each document's occurrences, with the lines and byte columns of the stored text |
//! | documents | For each: its path, the fingerprint of its content, and its spans |
//! | strings, string ranges | Paths, and symbols as the indexer wrote them. Both go by their number here |
//! | paths | Rows of a path's hash and a document |
//! | keys | Rows of the hash of a symbol without its version, and the symbol |
//! | postings | Rows of a symbol and a document, whose lowest bit says that it defines the symbol |
//! | implemented, implementers | Rows of a symbol, a related one, and the document that says so |
//!
//! Rows are sorted, and found by their first number.

mod list;
mod reader;
mod symbol;
mod uploads;
mod writer;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
pub use list::{Upload, UploadId, UploadList};
pub use reader::{Document, Lookup, Relation};
pub use symbol::Symbol;
pub use uploads::Uploads;
pub use writer::LookupWriter;

use crate::pages::Array;

/// In place of a document, for what an index says of other packages' symbols.
const EXTERNAL: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// Counted from 1.
    pub line: u32,
    /// Bytes of the line. Empty for what has no name there, such as a module at the top of its file.
    pub columns: Range<u32>,
    pub is_definition: bool,
    pub symbol: Symbol,
}

/// An occurrence as it is stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub line: u32,
    pub columns: [u32; 2],
    /// A symbol's number, and below it a bit for a definition.
    role: u32,
}

impl Span {
    /// `symbol` comes from [`LookupWriter::symbol`].
    pub fn new(line: u32, columns: [u32; 2], symbol: u32, is_definition: bool) -> Self {
        Self { line, columns, role: symbol << 1 | u32::from(is_definition) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredDocument {
    fingerprint: [u8; 16],
    path: u32,
    spans: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Footer {
    spans: Array<Span>,
    documents: Array<StoredDocument>,
    strings: Array<u8>,
    string_ranges: Array<[u32; 2]>,
    paths: Array<[u32; 2]>,
    keys: Array<[u32; 2]>,
    postings: Array<[u32; 2]>,
    implemented: Array<[u32; 3]>,
    implementers: Array<[u32; 3]>,
    is_stand_in: u64,
}

fn hash(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}
