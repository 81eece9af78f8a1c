use symtrail_index::facts::{Facts, Grammar, Head, Outcome, Parsed};

use crate::languages::{self, Language, Reader};
use crate::walker::Walker;

/// Larger files are generated, and their trees would take gigabytes.
pub(crate) const MAX_PARSED_BYTES: usize = 8 << 20;
/// What is only scanned, such as a header of constants, may be larger.
pub(crate) const MAX_READ_BYTES: usize = 64 << 20;

pub(crate) fn parsed(grammar: Grammar, text: &str) -> Parsed {
    match languages::reader(grammar) {
        _ if text.len() > MAX_READ_BYTES => Parsed::without_facts(grammar, Outcome::TooLarge),
        Reader::Manifest(manifest) => match (manifest.read)(text) {
            Some(package) => Parsed::of_package(grammar, package),
            None => Parsed::without_facts(grammar, Outcome::Parsed),
        },
        Reader::Code(language) => match facts(language, text) {
            Ok((head, facts)) => Parsed::new(head, text, facts),
            Err(outcome) => Parsed::without_facts(grammar, outcome),
        },
    }
}

pub(crate) fn facts(language: &'static Language, text: &str) -> Result<(Head, Facts), Outcome> {
    let mut walker = Walker::new(language, text);
    (language.read)(&mut walker);
    walker.finish()
}
