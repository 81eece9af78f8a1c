//! Where a word stands in the text, as a whole word and in its own case.

use std::cell::RefCell;

use foldhash::HashMap;
use symtrail_index::{BlockId, DocId, File, IdSet, Segment, SegmentId};

use crate::error::Result;
use crate::pattern::{Haystack, Options, Pattern};

pub(crate) struct Mention {
    pattern: Pattern,
    /// The blocks that the index leaves, for each segment that was asked about.
    blocks: RefCell<HashMap<SegmentId, IdSet>>,
}

impl Mention {
    pub(crate) fn of(word: &str) -> Result<Self> {
        let whole_words = word.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_');
        Ok(Self {
            pattern: Pattern::literal(word, Options { match_case: true, whole_words })?,
            blocks: RefCell::default(),
        })
    }

    /// The documents that may have it, ascending.
    pub(super) fn docs(&self, segment: &Segment, id: SegmentId) -> Result<Vec<DocId>> {
        self.with_blocks(segment, id, |blocks| {
            let (mut docs, mut from) = (Vec::new(), 0);
            while let Some(block) = blocks.first_in(from, segment.block_count()) {
                let doc = segment.doc_of(BlockId(block))?;
                from = segment.doc(doc)?.blocks().end;
                docs.push(doc);
            }
            Ok(docs)
        })
    }

    pub(crate) fn is_in(&self, file: &File<'_>) -> Result<bool> {
        self.with_blocks(file.segment, file.segment_id, |blocks| {
            let (mut text, mut folded) = (Vec::new(), Vec::new());
            for block in file.doc.blocks().filter(|&block| blocks.contains(block)) {
                if self
                    .pattern
                    .find(&Haystack::new(file.segment.block(BlockId(block), &mut text)?, &mut folded), 0)
                    .is_some()
                {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    pub(crate) fn all_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let mut folded = Vec::new();
        let haystack = Haystack::new(text.as_bytes(), &mut folded);
        let next = |last: &std::ops::Range<usize>| self.pattern.find(&haystack, last.end.max(last.start + 1));
        std::iter::successors(self.pattern.find(&haystack, 0), next).collect()
    }

    fn with_blocks<T>(
        &self,
        segment: &Segment,
        id: SegmentId,
        work: impl FnOnce(&IdSet) -> Result<T>,
    ) -> Result<T> {
        if !self.blocks.borrow().contains_key(&id) {
            self.blocks.borrow_mut().insert(id, segment.candidate_blocks(&self.pattern.plan)?);
        }
        work(&self.blocks.borrow()[&id])
    }
}
