//! From an indexer's lines and columns to those of the text as it is stored.

use symtrail_index::Content;
use symtrail_index::scip::Span;

/// A longer range is no name, and measuring many of them would take quadratic time.
const MAX_NAME_UNITS: u32 = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Parts of the names of the indexers, and of the languages, whose strings are UTF-16.
const UTF16_NAMES: [&str; 10] =
    ["typescript", "java", "python", "kotlin", "scala", "semanticdb", "dotnet", "csharp", "c#", "dart"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Byte,
    Utf16,
    Character,
}

/// How an indexer counts.
#[derive(Clone, Copy)]
pub(super) struct Counting {
    unit: Unit,
    /// What ends a line besides LF.
    breaks: &'static [char],
    counts_byte_order_mark: bool,
}

/// Walks once through a text, and counts both ways.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    counting: Counting,
    rest: &'a str,
    /// For each U+FFFD that is still to come, how many bytes the file has in its place.
    replaced: &'a [u8],
    /// A line, counted from 0, and a column.
    theirs: (u32, u32),
    ours: (u32, u32),
}

impl Counting {
    /// `declared` is a document's `position_encoding`, which most indexers leave out.
    pub(super) fn new(declared: u64, indexer: &str, language: &str) -> Self {
        let names = format!("{indexer} {language}").to_lowercase();
        let is_utf16 = UTF16_NAMES.iter().any(|name| names.contains(name));
        let unit = match declared {
            1 => Unit::Byte,
            2 => Unit::Utf16,
            3 => Unit::Character,
            _ if is_utf16 => Unit::Utf16,
            _ => Unit::Byte,
        };
        let breaks: &[char] = match indexer {
            "scip-typescript" => &['\r', '\u{2028}', '\u{2029}'],
            "scip-python" => &['\r'],
            _ => &[],
        };
        Self { unit, breaks, counts_byte_order_mark: unit == Unit::Byte || indexer == "scip-python" }
    }

    /// Converts `spans` of the file that has `bytes`, and drops those that start outside its text.
    pub(super) fn convert(self, spans: &mut Vec<Span>, bytes: &[u8], content: &Content<'_>) {
        let replaced = if content.traits.has_replaced_bytes() { replaced_widths(bytes) } else { Vec::new() };
        let (theirs, ours) = ((0, 0), (0, 0));
        let mut cursor = Cursor { counting: self, rest: &content.text, replaced: &replaced, theirs, ours };
        if self.counts_byte_order_mark && bytes.starts_with(BYTE_ORDER_MARK) {
            cursor.theirs.1 = cursor.width('\u{feff}');
        }
        spans.sort_unstable();
        spans.retain_mut(|span| {
            let [start, end] = span.columns;
            let is_inside = cursor.seek((span.line, start));
            let mut after = cursor;
            if end.saturating_sub(start) <= MAX_NAME_UNITS {
                after.seek((span.line, end));
            }
            (span.line, span.columns) = (cursor.ours.0 + 1, [cursor.ours.1, after.ours.1]);
            is_inside
        });
    }
}

impl Cursor<'_> {
    /// Goes forward to `wanted`, but not past the end of its line. Returns whether it got there.
    fn seek(&mut self, wanted: (u32, u32)) -> bool {
        while let Some(character) = self.rest.chars().next() {
            if self.theirs >= wanted {
                return true;
            }
            let is_break = character == '\n' || self.counting.breaks.contains(&character);
            if is_break && self.theirs.0 == wanted.0 {
                break;
            }
            let (width, bytes) = (self.width(character), character.len_utf8());
            self.theirs = moved(self.theirs, is_break, width);
            self.ours = moved(self.ours, character == '\n', bytes as u32);
            self.rest = &self.rest[bytes..];
        }
        false
    }

    fn width(&mut self, character: char) -> u32 {
        match self.counting.unit {
            Unit::Byte if character == char::REPLACEMENT_CHARACTER => {
                self.replaced.split_off_first().map_or(3, |&width| width.into())
            }
            Unit::Byte => character.len_utf8() as u32,
            Unit::Utf16 => character.len_utf16() as u32,
            Unit::Character => 1,
        }
    }
}

fn moved((line, column): (u32, u32), is_break: bool, width: u32) -> (u32, u32) {
    if is_break { (line + 1, 0) } else { (line, column + width) }
}

fn replaced_widths(bytes: &[u8]) -> Vec<u8> {
    let mut widths = Vec::new();
    for chunk in bytes.utf8_chunks() {
        widths.extend(chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(|real| real.len() as u8));
        widths.extend(Some(chunk.invalid().len() as u8).filter(|&width| width > 0));
    }
    widths
}
