//! One literal or regex, with all that is derived from it.
//!
//! The parsed regex is the meaning. The trigram plan and the needles come from that same tree, and
//! only spare work. Compiling a regex costs more than most whole searches, so it waits until a
//! candidate needs it, and ASCII text gets a far smaller one.

mod haystack;
mod needles;
mod plan;
mod syntax;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use haystack::Haystack;
use memchr::{memchr, memrchr};
use needles::Needles;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::look;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Hir, Look};
use symtrail_index::grams::Plan;

use crate::error::Result;

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub(crate) match_case: bool,
    pub(crate) whole_words: bool,
}

pub(crate) struct Pattern {
    pub(crate) plan: Plan,
    /// Whether it has to see a whole file at once. If not, no match holds a line feed.
    pub(crate) needs_whole_file: bool,
    hir: Hir,
    whole_words: bool,
    needles: Option<Needles>,
    regex: OnceLock<meta::Regex>,
    ascii_regex: OnceLock<meta::Regex>,
}

impl Pattern {
    pub(crate) fn literal(text: &str, options: Options) -> Result<Self> {
        Self::regex(&regex_syntax::escape(text), options)
    }

    pub(crate) fn regex(text: &str, options: Options) -> Result<Self> {
        let (hir, needs_whole_file) = syntax::parse(text, options.match_case)?;
        Ok(Self {
            plan: plan::of(&hir),
            needs_whole_file,
            needles: if needs_whole_file { None } else { Needles::of(&hir) },
            whole_words: options.whole_words,
            hir,
            regex: OnceLock::new(),
            ascii_regex: OnceLock::new(),
        })
    }

    /// For text in which a match is only part of a line, whatever the pattern says of lines.
    pub(crate) fn plan_without_anchors(&self) -> Plan {
        plan::of(&syntax::without_looks(&self.hir))
    }

    pub(crate) fn is_valid_regex(text: &str) -> bool {
        regex_syntax::ast::parse::Parser::new().parse(text).is_ok()
    }

    /// The leftmost match that starts at or after `from`.
    pub(crate) fn find(&self, haystack: &Haystack<'_>, mut from: usize) -> Option<Range<usize>> {
        let text = haystack.text;
        let Some(needles) = self.needles.as_ref().filter(|needles| needles.apply_to(haystack)) else {
            return self.run_regex(text, haystack.is_ascii(), from);
        };
        while let Some(found) = needles.find(haystack, from) {
            if needles.are_the_matches && (!self.whole_words || is_whole_word(text, &found)) {
                return Some(found);
            }
            if needles.are_the_matches && needles.is_single() {
                from = found.start + 1;
                continue;
            }
            let Range { start, end } = line_around(text, found.start);
            let line = &text[start..end];
            if let Some(found) =
                self.run_regex(line, haystack.is_ascii() || line.is_ascii(), from.saturating_sub(start))
            {
                return Some(start + found.start..start + found.end);
            }
            from = end + 1;
        }
        None
    }

    pub(crate) fn is_in(&self, text: &str, buffer: &mut Vec<u8>) -> bool {
        self.find(&Haystack::new(text.as_bytes(), buffer), 0).is_some()
    }

    fn run_regex(&self, text: &[u8], is_ascii: bool, from: usize) -> Option<Range<usize>> {
        let regex = if is_ascii { &self.ascii_regex } else { &self.regex };
        let input = Input::new(text).range(from.min(text.len() + 1)..);
        regex.get_or_init(|| self.compile(is_ascii)).search(&input).map(|found| found.range())
    }

    fn compile(&self, for_ascii: bool) -> meta::Regex {
        let mut hir = self.hir.clone();
        if self.whole_words {
            hir = Hir::concat(vec![
                Hir::look(Look::WordStartHalfUnicode),
                hir,
                Hir::look(Look::WordEndHalfUnicode),
            ]);
        }
        let config = meta::Config::new()
            .which_captures(WhichCaptures::Implicit)
            .auto_prefilter(self.needles.is_none())
            .dfa(false)
            .onepass(false)
            .nfa_size_limit(None);
        meta::Builder::new()
            .configure(config)
            .build_from_hir(&if for_ascii { syntax::for_ascii(&hir) } else { hir })
            .expect("the pattern's size was checked when it was parsed")
    }
}

pub(crate) fn is_whole_word(text: &[u8], found: &Range<usize>) -> bool {
    let looks = look::LookMatcher::new();
    looks.matches(look::Look::WordStartHalfUnicode, text, found.start)
        && looks.matches(look::Look::WordEndHalfUnicode, text, found.end)
}

/// The line that holds position `at`, without its line feed.
pub(crate) fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..at]).map_or(0, |feed| feed + 1);
    start..memchr(b'\n', &text[at..]).map_or(text.len(), |feed| at + feed)
}
