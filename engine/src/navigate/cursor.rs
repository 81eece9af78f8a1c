//! From a line, and a name or a column, to the place that a caller means.

use symtrail_index::facts::Span;

use super::{Navigator, Place};
use crate::error::Result;
use crate::resolve::Unit;
use crate::{refuse, suggest};

/// How far from its line a name is looked for.
const NEARBY_LINES: u32 = 10;

/// Where in a file a name is, as a caller says it.
pub struct Cursor<'a> {
    pub line: Option<u32>,
    pub symbol: Option<&'a str>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
}

impl<'r> Navigator<'r> {
    /// The name that `cursor` means in the file of `start`.
    pub fn name_at(&self, start: Place<'r>, cursor: &Cursor<'_>) -> Result<Place<'r>> {
        let (unit, path) = (start.unit, start.path());
        let wanted = cursor.symbol.map(super::symbols::last_name);
        let lines = unit.file().doc.lines;
        let Some(number) = cursor.line else { refuse!("give a line of {path}") };
        let words_on = |number: u32| unit.line(number).into_iter().flat_map(|line| words(unit, line));
        if let Some(column) = cursor.column.filter(|_| number <= lines) {
            let line = unit.line(number).unwrap_or_default();
            let offset = unit
                .spelling(line)
                .char_indices()
                .nth(column as usize - 1)
                .map_or(line.end, |(at, _)| line.start + at as u32);
            let is_there = |word: &Span| {
                (word.start.saturating_sub(1)..=word.end).contains(&offset)
                    && wanted.is_none_or(|name| answers_to(unit.spelling(*word), name))
            };
            match words_on(number).filter(is_there).min_by_key(|word| !word.contains(offset)) {
                Some(word) => return Ok(Place::in_text(unit, word)),
                None if wanted.is_none() => refuse!(
                    "there is no name at column {column} of line {number} of {path}; give symbol instead"
                ),
                None => {}
            }
        }
        let Some(wanted) = wanted else {
            if number > lines {
                refuse!("{path} has {lines} lines, so there is no line {number}")
            }
            let declared =
                words_on(number).map(|word| Place::declaring(unit, word)).find(|place| place.def.is_some());
            return declared.map_or_else(
                || refuse!("say which name on line {number} of {path} is meant, with symbol or column"),
                Ok,
            );
        };
        let qualifier =
            cursor.symbol.and_then(|symbol| symbol.trim().strip_suffix(wanted)).unwrap_or_default();
        let nearby =
            (number.saturating_sub(NEARBY_LINES)..=number.saturating_add(NEARBY_LINES)).flat_map(words_on);
        let rank = |word: &Span| {
            let is_code = !unit.sites_in(*word).is_empty() || Place::declaring(unit, *word).def.is_some();
            let distance = unit.line_of(word.start).abs_diff(number);
            (
                distance > 0,
                !is_code,
                distance,
                unit.spelling(*word) != wanted,
                !unit.text[..word.range().start].ends_with(qualifier),
            )
        };
        match nearby.filter(|word| answers_to(unit.spelling(*word), wanted)).min_by_key(rank) {
            Some(word) => Ok(Place::in_text(unit, word)),
            None if number > lines => refuse!("{path} has {lines} lines, so there is no line {number}"),
            None => {
                let hint = suggest::hint(wanted, words_on(number).map(|word| unit.spelling(word)));
                refuse!("{wanted:?} is not on or near line {number} of {path}{hint}")
            }
        }
    }
}

/// A sign before a name may be left out, and a package's dotted name answers to any of its parts.
fn answers_to(spelling: &str, wanted: &str) -> bool {
    let is_it = |name: &str| name.trim_start_matches(['#', '$']) == wanted.trim_start_matches(['#', '$']);
    is_it(spelling) || spelling.split(['.', ':', '\\']).any(is_it)
}

/// The names on a line. The parser's own come first, since some hold more than letters.
fn words<'r>(unit: &'r Unit<'r>, line: Span) -> impl Iterator<Item = Span> {
    let text = unit.spelling(line);
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let plain =
        text.split(move |letter| !is_letter(letter)).filter(|word| !word.is_empty()).map(move |word| {
            let start = line.start + (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
            Span { start, end: start + word.len() as u32 }
        });
    let declared = unit
        .facts
        .decls
        .iter()
        .map(|decl| decl.name)
        .filter(|name| line.contains(name.start) && !name.is_empty());
    let mut parsed: Vec<Span> = unit.sites_in(line).iter().map(|(name, _)| *name).chain(declared).collect();
    parsed.sort_unstable();
    let is_covered = |word: &Span| {
        parsed
            .partition_point(|name| name.start <= word.start)
            .checked_sub(1)
            .is_some_and(|before| parsed[before].contains(word.start))
    };
    parsed.extend(Vec::from_iter(plain.filter(|word| !is_covered(word))));
    parsed.sort_unstable();
    parsed.into_iter()
}
