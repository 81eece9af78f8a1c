//! Parses the files that a call needs and that have no facts yet: those of overlays, and all while
//! the second phase of indexing runs. The parser remembers them, so a repeated call gets further.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use symtrail_index::facts::{Mark, Parsed, Parser};
use symtrail_index::{BlockId, DocId, File, SegmentId};

use crate::error::Result;

/// For one call. It takes about three seconds.
const MAX_PARSED_BYTES: u64 = 12 << 20;

pub(crate) struct OnDemand<'a> {
    pub(crate) parser: &'a dyn Parser,
    parsed_bytes: AtomicU64,
    passed_over: Mutex<BTreeSet<(SegmentId, DocId)>>,
}

impl<'a> OnDemand<'a> {
    pub(crate) fn new(parser: &'a dyn Parser) -> Self {
        Self { parser, parsed_bytes: AtomicU64::new(0), passed_over: Mutex::default() }
    }

    /// None if the file has no grammar, or the call has parsed its share.
    pub(crate) fn parsed(&self, file: &File<'_>) -> Result<Option<Arc<Parsed>>> {
        let Some(grammar) = file.grammar(self.parser) else { return Ok(None) };
        if !self.parser.remembers(grammar, file)
            && self.parsed_bytes.fetch_add(file.doc.size, Relaxed) > MAX_PARSED_BYTES
        {
            self.passed_over
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert((file.segment_id, file.id));
            return Ok(None);
        }
        Ok(Some(self.parser.parse_file(grammar, file)?))
    }

    /// How many files were needed and not parsed.
    pub(crate) fn passed_over(&self) -> usize {
        self.passed_over.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// Replaces `marks` with the symbols of one of the file's blocks.
    pub(crate) fn marks(&self, file: &File<'_>, block: u32, marks: &mut Vec<Mark>) -> Result<()> {
        marks.clear();
        if let Some(sidecar) = file.segment.facts() {
            return Ok(sidecar.marks(BlockId(block), marks)?);
        }
        let extent = file.segment.block_extents(file.doc)?.nth((block - file.doc.blocks().start) as usize);
        if let Some((parsed, extent)) = self.parsed(file)?.zip(extent) {
            let before = |offset| parsed.marks.partition_point(|mark| mark.name.range().start < offset);
            marks.extend(
                parsed.marks[before(extent.start)..before(extent.end)]
                    .iter()
                    .map(|mark| mark.within(&extent)),
            );
        }
        Ok(())
    }
}
