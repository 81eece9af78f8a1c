use std::sync::Arc;

use symtrail_index::facts::{Dialect, Facts, Grammar, Outcome, Parsed, Parser, Shape, Span};
use symtrail_index::{File, Result};

/// Knows no language, so that tests of text need no grammars.
pub struct NoParser;

impl Parser for NoParser {
    fn grammar(&self, _: &str, _: &dyn Fn() -> String) -> Option<Grammar> {
        None
    }

    fn dialect(&self, _: Grammar) -> &'static Dialect {
        unreachable!("no file has a grammar")
    }

    fn prelude(&self, _: Grammar) -> Option<(&'static str, Arc<Facts>)> {
        None
    }

    fn parse(&self, _: Grammar, _: &str) -> Result<Parsed> {
        unreachable!("no file has a grammar")
    }

    fn parse_file(&self, _: Grammar, _: &File<'_>) -> Result<Arc<Parsed>> {
        unreachable!("no file has a grammar")
    }

    fn remembers(&self, _: Grammar, _: &File<'_>) -> bool {
        false
    }

    fn shapes(&self, _: &str) -> Result<Vec<Shape>> {
        Ok(Vec::new())
    }

    fn matches(&self, _: Grammar, _: &str, _: &str) -> Result<std::result::Result<Vec<Span>, Outcome>> {
        unreachable!("no file has a grammar")
    }
}
