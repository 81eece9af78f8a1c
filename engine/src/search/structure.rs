//! Structural patterns. A parser's worker decides, and is only asked about files that have the pattern's words.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use symtrail_index::facts::{Grammar, Parser, Shape, Span};
use symtrail_index::grams::Plan;
use symtrail_index::{DocId, File, Language, SegmentId};

use super::Search;
use super::verify::Checker;
use crate::error::Result;
use crate::pattern::{Options, Pattern};
use crate::query::{Expr, Query};
use crate::refuse;

type Key = (SegmentId, DocId);

pub(super) struct Structure<'a> {
    pattern: &'a str,
    parser: &'a dyn Parser,
    readings: Vec<Reading>,
    /// The matches of files whose lines have not been asked for yet.
    found: Mutex<HashMap<Key, Vec<Span>>>,
    failures: Mutex<BTreeMap<Key, (String, &'static str)>>,
}

struct Reading {
    grammar: Grammar,
    languages: Vec<Language>,
    /// In any case, as some languages' keywords are.
    words: Vec<Pattern>,
}

impl<'a> Structure<'a> {
    pub(super) fn of(query: &'a Query, parser: &'a dyn Parser) -> Result<Option<Self>> {
        let Some(pattern) = query.structure.as_deref() else { return Ok(None) };
        let mut readings = Vec::new();
        for Shape { grammar, words } in parser.shapes(pattern)? {
            let words =
                words.iter().map(|word| Pattern::literal(word, Options::default())).collect::<Result<_>>()?;
            readings.push(Reading {
                grammar,
                languages: Language::named(parser.dialect(grammar).name),
                words,
            });
        }
        let valid = readings.iter().map(|reading| parser.dialect(reading.grammar).name);
        let mut valid: Vec<&str> = valid.collect();
        valid.dedup();
        if valid.is_empty() {
            refuse!(
                "the structural pattern is valid in no language; write one whole expression, statement or \
                 declaration, with $A for any node and $$$A for any list, as in `foo($A, $$$REST)`"
            )
        }
        for leaf in query.expr.positive_leaves() {
            if let Expr::Language(chosen) = leaf
                && !readings.iter().flat_map(|reading| &reading.languages).any(|known| chosen.contains(known))
            {
                refuse!(
                    "the structural pattern is not valid in the language of lang:, but only in {}",
                    valid.join(", ")
                )
            }
        }
        Ok(Some(Self { pattern, parser, readings, found: Mutex::default(), failures: Mutex::default() }))
    }

    pub(super) fn plan(&self) -> Plan {
        Plan::any(
            self.readings.iter().map(|reading| Plan::all(reading.words.iter().map(|word| word.plan.clone()))),
        )
    }

    /// That of its extension, or a kindred one that its content calls for, as in a C++ header.
    fn grammar(&self, file: &File<'_>) -> Result<Option<Grammar>> {
        let Some(own) = file.grammar(self.parser) else { return Ok(None) };
        let family = |grammar| self.parser.dialect(grammar).family;
        let kin = || self.readings.iter().filter(|reading| family(reading.grammar) == family(own));
        let language = file.segment.language(file.doc)?;
        let fitting = kin()
            .filter(|reading| reading.languages.contains(&language))
            .min_by_key(|reading| reading.grammar != own);
        Ok(fitting.or_else(|| kin().find(|reading| reading.grammar == own)).map(|reading| reading.grammar))
    }
}

impl Search<'_> {
    /// The files that a structural pattern could not be tried on, each with its path and the reason.
    pub fn failures(&self) -> Vec<(String, &'static str)> {
        let failures =
            self.structure.iter().flat_map(|structure| lock(&structure.failures).clone().into_values());
        let mut failures: Vec<_> = failures.collect();
        failures.sort();
        failures
    }
}

impl Checker<'_, '_> {
    pub(super) fn has_structure(&mut self, file: &File<'_>) -> Result<bool> {
        let matches = self.take_structures(file)?;
        let Some(structure) = self.search.structure.as_ref().filter(|_| !matches.is_empty()) else {
            return Ok(false);
        };
        lock(&structure.found).insert((file.segment_id, file.id), matches);
        Ok(true)
    }

    /// The matches in `file`, which are then forgotten.
    pub(super) fn take_structures(&mut self, file: &File<'_>) -> Result<Vec<Span>> {
        let (Some(structure), key) = (&self.search.structure, (file.segment_id, file.id)) else {
            return Ok(Vec::new());
        };
        if let Some(matches) = lock(&structure.found).remove(&key) {
            return Ok(matches);
        }
        let Some(grammar) = structure.grammar(file)? else { return Ok(Vec::new()) };
        let (text, mut buffer) = (self.whole_text(file)?, Vec::new());
        let mut readings = structure.readings.iter().filter(|reading| reading.grammar == grammar);
        if !readings.any(|reading| reading.words.iter().all(|word| word.is_in(&text, &mut buffer))) {
            return Ok(Vec::new());
        }
        Ok(structure.parser.matches(grammar, structure.pattern, &text)?.unwrap_or_else(|outcome| {
            lock(&structure.failures)
                .extend(outcome.failure().map(|reason| (key, (file.path.to_owned(), reason))));
            Vec::new()
        }))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
