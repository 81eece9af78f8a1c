//! Small SCIP indexes, made the way that indexers make them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use protobuf::Message;
pub use scip::types::PositionEncoding;
use scip::types::{self, Document, Occurrence, Relationship, SingleLineRange, SymbolInformation, SymbolRole};
use symtrail_index::scip::UploadId;
use symtrail_indexer::{NewUpload, Receipt, Result};

use crate::Data;

/// Each call adds to the document that was begun last.
pub struct Index {
    pub message: types::Index,
    counting: PositionEncoding,
    text: String,
    /// The line, and the byte in it, at which the last occurrence ended.
    last: (usize, usize),
}

impl Index {
    /// Its columns count bytes, and it declares no encoding.
    pub fn by(indexer: &str) -> Self {
        let mut message = types::Index::new();
        indexer
            .clone_into(&mut message.metadata.mut_or_insert_default().tool_info.mut_or_insert_default().name);
        let counting = PositionEncoding::UTF8CodeUnitOffsetFromLineStart;
        Self { message, counting, text: String::new(), last: (0, 0) }
    }

    pub fn counting(self, counting: PositionEncoding) -> Self {
        Self { counting, ..self }
    }

    pub fn document(mut self, path: &str, text: &str) -> Self {
        self.message.documents.push(Document { relative_path: path.to_owned(), ..Document::new() });
        Self { text: text.to_owned(), last: (0, 0), ..self }
    }

    /// Marks the next `name` in `line`, which is counted from 1.
    pub fn defines(self, line: usize, name: &str, symbol: &str) -> Self {
        self.occurrence(line, name, symbol, SymbolRole::Definition)
    }

    pub fn uses(self, line: usize, name: &str, symbol: &str) -> Self {
        self.occurrence(line, name, symbol, SymbolRole::ReadAccess)
    }

    pub fn implements(mut self, implementer: &str, implemented: &str) -> Self {
        let relationship =
            Relationship { symbol: implemented.to_owned(), is_implementation: true, ..Relationship::new() };
        self.current().symbols.push(SymbolInformation {
            symbol: implementer.to_owned(),
            relationships: vec![relationship],
            ..SymbolInformation::new()
        });
        self
    }

    /// Writes the document so far as newer indexers do: with its encoding, and with typed ranges.
    pub fn modern(mut self) -> Self {
        self.current().position_encoding = self.counting.into();
        for occurrence in &mut self.current().occurrences {
            let [line, start_character, end_character] =
                std::mem::take(&mut occurrence.range).try_into().unwrap();
            let range = SingleLineRange { line, start_character, end_character, ..SingleLineRange::new() };
            occurrence.set_single_line_range(range);
        }
        self
    }

    pub fn current(&mut self) -> &mut Document {
        self.message.documents.last_mut().unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.message.write_to_bytes().unwrap()
    }

    pub fn gzipped(&self) -> Vec<u8> {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&self.bytes()).unwrap();
        packer.finish().unwrap()
    }

    fn occurrence(mut self, line: usize, name: &str, symbol: &str, role: SymbolRole) -> Self {
        let text = self.text.lines().nth(line - 1).unwrap();
        let from = if self.last.0 == line { self.last.1 } else { 0 };
        let start = from + text[from..].find(name).unwrap();
        let column = |end: usize| match self.counting {
            PositionEncoding::UTF16CodeUnitOffsetFromLineStart => text[..end].encode_utf16().count(),
            PositionEncoding::UTF32CodeUnitOffsetFromLineStart => text[..end].chars().count(),
            _ => end,
        };
        let range =
            [line - 1, column(start), column(start + name.len())].map(|number| number as i32).to_vec();
        self.last = (line, start + name.len());
        let (symbol, symbol_roles) = (symbol.to_owned(), role as i32);
        self.current().occurrences.push(Occurrence { range, symbol, symbol_roles, ..Occurrence::new() });
        self
    }
}

impl Data {
    /// For the indexed commit, and the repository's top.
    pub fn upload(&self, repo: &str, index: &Index) -> Receipt {
        self.try_upload(repo, None, "", &index.bytes()).unwrap()
    }

    pub fn try_upload(&self, repo: &str, commit: Option<&str>, root: &str, index: &[u8]) -> Result<Receipt> {
        let (commit, root) = (commit.map(str::to_owned), root.to_owned());
        let new = NewUpload { id: UploadId::random(), commit, root, indexer: String::new() };
        self.indexer.upload(&self.repo(repo), &new, index)
    }
}
