//! Turns a stored upload into its lookup file, one document at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use protobuf::{CodedInputStream, Message};
use scip::types::occurrence::Typed_range;
use scip::types::{Metadata, Occurrence, Relationship, SymbolRole};
use symtrail_index::scip::{LookupWriter, Span, Upload};
use symtrail_index::{Content, FileKind, FilePath, IoContext, Layout};

use super::UploadLimit;
use super::files::{Files, Pins};
use super::positions::Counting;
use super::wire::{Value, each_field, each_field_of, malformed};
use crate::error::{Error, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Decoding can take 50 times a message's size, so a larger one is passed over.
const MAX_DECODED_BYTES: usize = 1 << 20;
const MAX_SHOWN_CHARS: usize = 200;

/// The numbers of fields in scip.proto.
mod field {
    pub(super) const INDEX_METADATA: u32 = 1;
    pub(super) const INDEX_DOCUMENT: u32 = 2;
    pub(super) const INDEX_EXTERNAL_SYMBOL: u32 = 3;
    pub(super) const DOCUMENT_PATH: u32 = 1;
    pub(super) const DOCUMENT_OCCURRENCE: u32 = 2;
    pub(super) const DOCUMENT_SYMBOL: u32 = 3;
    pub(super) const DOCUMENT_LANGUAGE: u32 = 4;
    pub(super) const DOCUMENT_ENCODING: u32 = 6;
    pub(super) const SYMBOL_NAME: u32 = 1;
    pub(super) const SYMBOL_RELATIONSHIP: u32 = 4;
}

/// What an import has found.
#[derive(Default)]
pub(super) struct Import {
    pub(super) indexer: String,
    pub(super) pins: Pins,
    pub(super) skipped_documents: u64,
    pub(super) skipped_occurrences: u64,
    first_skipped: Option<String>,
}

struct Importer<'a> {
    root: &'a str,
    files: &'a Files,
    lookup: LookupWriter,
    found: Import,
}

impl Import {
    pub(super) fn run(layout: &Layout, upload: &Upload, files: &Files, lookup: LookupWriter) -> Result<Self> {
        let path = layout.upload(upload.id);
        let mut stored = BufReader::new(File::open(&path).during("open", &path)?);
        let is_packed = stored.fill_buf().during("read", &path)?.starts_with(&GZIP_MAGIC);
        let mut index: Box<dyn Read> =
            if is_packed { Box::new(MultiGzDecoder::new(stored)) } else { Box::new(stored) };

        let found = Self { indexer: shortened(&upload.indexer), ..Self::default() };
        let mut importer = Importer { root: &upload.root, files, lookup, found };
        let mut entries = 0;
        each_field(CodedInputStream::new(&mut index), |number, value| {
            entries += 1;
            UploadLimit::Entries.check(entries)?;
            match (number, value) {
                (field::INDEX_METADATA, Value::Bytes(metadata)) => importer.metadata(metadata),
                (field::INDEX_DOCUMENT, Value::Bytes(document)) => importer.document(document),
                (field::INDEX_EXTERNAL_SYMBOL, Value::Bytes(symbol)) => importer.relationships(symbol, None),
                _ => Ok(()),
            }
        })?;
        importer.lookup.finish(false)?;
        Ok(importer.found)
    }

    /// Says why it covers no file.
    pub(super) fn uselessness(&self, repo: &str, upload: &Upload) -> Error {
        let place = format!("{repo} at {}", upload.commit.get(..7).unwrap_or_default());
        Error::Upload(match &self.first_skipped {
            Some(path) => format!(
                "the index covers no file of {place}, which has no {path:?} in the root {:?}; \
                 check the root and the commit",
                upload.root
            ),
            None if self.skipped_occurrences > 0 => {
                format!("no occurrence in the index fits the files of {place}; check the commit")
            }
            None => "the upload has no occurrences of symbols, or is not a SCIP index".to_owned(),
        })
    }
}

impl Importer<'_> {
    fn metadata(&mut self, message: &[u8]) -> Result<()> {
        let name = &decode::<Metadata>(message)?.tool_info.name;
        if !name.is_empty() {
            self.found.indexer = shortened(name);
        }
        Ok(())
    }

    /// Fields come in any order, so each step passes over them again.
    fn document(&mut self, message: &[u8]) -> Result<()> {
        let (mut given, mut language, mut encoding) = (String::new(), String::new(), 0);
        each_field_of(message, |number, value| {
            match (number, value) {
                (field::DOCUMENT_PATH, Value::Bytes(text)) => given = String::from_utf8_lossy(text).into(),
                (field::DOCUMENT_LANGUAGE, Value::Bytes(text)) => {
                    language = String::from_utf8_lossy(text).into()
                }
                (field::DOCUMENT_ENCODING, Value::Number(declared)) => encoding = declared,
                _ => {}
            }
            Ok(())
        })?;
        let path = inside(self.root, &given).unwrap_or_default();
        let path = FilePath::from_bytes(path.as_bytes());
        let original = self.files.read(path.as_str())?;
        let decoded = original.as_ref().map(|original| (original, Content::decode(&original.bytes)));
        let Some((original, content)) = decoded.filter(|(_, content)| content.kind == FileKind::Text) else {
            self.found.skipped_documents += 1;
            self.found.first_skipped.get_or_insert_with(|| shortened(&given));
            return Ok(());
        };

        let mut spans = self.spans(message)?;
        let given_spans = spans.len();
        Counting::new(encoding, &self.found.indexer, &language).convert(
            &mut spans,
            &original.bytes,
            &content,
        );
        // Indexers define a module at the top of its file, even an empty one.
        if !content.text.is_empty() {
            self.found.skipped_occurrences += (given_spans - spans.len()) as u64;
        }
        if spans.is_empty() {
            return Ok(());
        }
        let document = self.lookup.document(path.as_str(), original.id, &spans)?;
        self.found.pins.insert(path.to_string(), original.pin.clone());
        each_field_of(message, |number, value| match (number, value) {
            (field::DOCUMENT_SYMBOL, Value::Bytes(symbol)) => self.relationships(symbol, Some(document)),
            _ => Ok(()),
        })
    }

    /// With the indexer's own lines and columns.
    fn spans(&mut self, document: &[u8]) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        each_field_of(document, |number, value| {
            let (field::DOCUMENT_OCCURRENCE, Value::Bytes(message)) = (number, value) else { return Ok(()) };
            let occurrence: Occurrence = decode(message)?;
            match range_of(&occurrence) {
                // It only colours the syntax, or carries a diagnostic.
                _ if occurrence.symbol.is_empty() => {}
                Some((line, columns)) => {
                    let is_definition = occurrence.symbol_roles & SymbolRole::Definition as i32 != 0;
                    spans.push(Span::new(line, columns, self.symbol(&occurrence.symbol)?, is_definition));
                }
                None => self.found.skipped_occurrences += 1,
            }
            Ok(())
        })?;
        Ok(spans)
    }

    fn relationships(&mut self, information: &[u8], document: Option<u32>) -> Result<()> {
        let (mut name, mut implemented) = (String::new(), Vec::new());
        each_field_of(information, |number, value| {
            match (number, value) {
                (field::SYMBOL_NAME, Value::Bytes(text)) => name = String::from_utf8_lossy(text).into(),
                (field::SYMBOL_RELATIONSHIP, Value::Bytes(message)) => {
                    let relationship: Relationship = decode(message)?;
                    if relationship.is_implementation && !relationship.symbol.is_empty() {
                        implemented.push(self.symbol(&relationship.symbol)?);
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        if !implemented.is_empty() && !name.is_empty() {
            let implementer = self.symbol(&name)?;
            implemented.into_iter().for_each(|other| self.lookup.implements(implementer, other, document));
        }
        Ok(())
    }

    fn symbol(&mut self, text: &str) -> Result<u32> {
        UploadLimit::Tables.check(self.lookup.held_bytes() as u64)?;
        Ok(self.lookup.symbol(text))
    }
}

/// The path from the repository's top of `path` in the folder `root`, unless it leads outside.
pub(super) fn inside(root: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    // Indexers on Windows write backslashes, though the format forbids them.
    for part in root.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

/// A line and two columns. A range of several lines is no name, and is reduced to its start.
pub fn range_of(occurrence: &Occurrence) -> Option<(u32, [u32; 2])> {
    let [line, start, end_line, end] = match (&occurrence.typed_range, &occurrence.range[..]) {
        (Some(Typed_range::SingleLineRange(at)), _) => {
            [at.line, at.start_character, at.line, at.end_character]
        }
        (Some(Typed_range::MultiLineRange(at)), _) => {
            [at.start_line, at.start_character, at.end_line, at.end_character]
        }
        (_, &[line, start, end]) => [line, start, line, end],
        (_, &[line, start, end_line, end]) => [line, start, end_line, end],
        _ => return None,
    };
    let end = if end_line == line { end } else { start };
    Some((line.try_into().ok()?, [start.try_into().ok()?, end.try_into().ok()?]))
}

fn decode<M: Message>(message: &[u8]) -> Result<M> {
    if message.len() > MAX_DECODED_BYTES {
        Ok(M::new())
    } else {
        M::parse_from_bytes(message).map_err(malformed)
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MAX_SHOWN_CHARS).collect()
}
