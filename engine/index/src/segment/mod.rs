//! A segment: one immutable file with the documents of any number of repositories.
//!
//! | Section | Holds |
//! |---|---|
//! | content | Each block of whole lines, about 4 KiB, compressed alone with LZ4 |
//! | blocks | For each block: where it is, its length, its document and its first line |
//! | docs, content ids, paths | For each document: a [`Doc`], its [`ContentId`] and its path |
//! | stems | Documents sorted by a hash of their file's stem |
//! | text grams, path grams | Postings of block ids, and of document ids |
//!
//! The documents that a repository has in a segment are contiguous, and sorted by tier and path.

mod batch;
mod reader;
mod writer;

pub use batch::{Batch, NewDoc};
use bytemuck::{Pod, Zeroable};
pub(crate) use reader::BLOCK_MATCH_COST;
pub use reader::Segment;
pub use writer::SegmentWriter;

use crate::grams::GramSections;
use crate::ids::ContentId;
use crate::language::Language;
use crate::pages::Array;
use crate::text::{FileKind, Traits};
use crate::tier::Tier;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Footer {
    content: Array<u8>,
    blocks: Array<Block>,
    docs: Array<Doc>,
    content_ids: Array<ContentId>,
    paths: Array<u8>,
    stems: Array<Stem>,
    text_grams: GramSections,
    path_grams: GramSections,
}

/// A file of one repository.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Doc {
    /// The size of the original file, in bytes.
    pub size: u64,
    path: [u32; 2],
    blocks: [u32; 2],
    pub lines: u32,
    language: Language,
    tier: u8,
    kind: u8,
    pub traits: Traits,
    padding: [u8; 5],
}

impl Doc {
    pub fn tier(&self) -> Tier {
        Tier::ALL[usize::from(self.tier)]
    }

    pub fn kind(&self) -> FileKind {
        FileKind::ALL[usize::from(self.kind)]
    }

    /// The ids of the document's blocks.
    pub fn blocks(&self) -> std::ops::Range<u32> {
        self.blocks[0]..self.blocks[1]
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Block {
    content: [u32; 2],
    text_len: u32,
    doc: u32,
    first_line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Stem {
    hash: u32,
    doc: u32,
}

/// Ignores case and separators, so that `RetryPolicy` finds `retry_policy.rs`.
fn stem_hash(stem: &str) -> u32 {
    let letters = stem.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    crc32fast::hash(&letters.collect::<Vec<_>>())
}
