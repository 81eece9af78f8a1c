//! The languages. Each has a folder, and one place in [`ALL`].

mod bash;
mod c;
mod csharp;
mod go;
mod java;
mod kotlin;
mod lua;
mod outlined;
mod php;
mod protobuf;
mod python;
mod ruby;
mod rust;
mod scala;
mod swift;
mod typescript;

use std::sync::{Arc, OnceLock};

use symtrail_index::facts::{Dialect, ExprId, Facts, Grammar};
use symtrail_index::file_name;

use crate::manifests::{self, Manifest};
use crate::tree::{Names, Node};
use crate::walker::Walker;

/// A grammar's id is its place here, and those of manifests follow.
static ALL: [&Language; 18] = [
    &go::GO,
    &rust::RUST,
    &python::PYTHON,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &typescript::JAVASCRIPT,
    &java::JAVA,
    &c::C,
    &c::CPP,
    &csharp::CSHARP,
    &kotlin::KOTLIN,
    &scala::SCALA,
    &swift::SWIFT,
    &ruby::RUBY,
    &php::PHP,
    &bash::BASH,
    &lua::LUA,
    &protobuf::PROTOBUF,
];

pub(crate) type Visit = fn(&mut Walker<'_>, Node<'_>, ExprId) -> ExprId;

pub(crate) struct Language {
    pub(crate) dialect: Dialect,
    pub(crate) extensions: &'static [&'static str],
    /// The programs that its scripts name after `#!`.
    pub(crate) interpreters: &'static [&'static str],
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) read: fn(&mut Walker<'_>),
    pub(crate) visit: Visit,
    pub(crate) prelude: Option<&'static Prelude>,
    pub(crate) names: OnceLock<Names>,
}

/// The types of a standard library through which users' own types pass, declared in the language itself.
pub(crate) struct Prelude {
    pub(crate) language: &'static Language,
    pub(crate) text: &'static str,
    pub(crate) facts: OnceLock<Arc<Facts>>,
}

pub(crate) enum Reader {
    Code(&'static Language),
    Manifest(&'static Manifest),
}

impl Language {
    const fn new(
        dialect: Dialect,
        extensions: &'static [&'static str],
        grammar: fn() -> tree_sitter::Language,
        visit: Visit,
    ) -> Self {
        let read = |walker: &mut Walker<'_>| walker.read_text();
        Self {
            dialect,
            extensions,
            interpreters: &[],
            grammar,
            read,
            visit,
            prelude: None,
            names: OnceLock::new(),
        }
    }

    const fn run_by(mut self, interpreters: &'static [&'static str]) -> Self {
        self.interpreters = interpreters;
        self
    }

    const fn with_prelude(mut self, prelude: &'static Prelude) -> Self {
        self.prelude = Some(prelude);
        self
    }

    const fn read_with(mut self, read: fn(&mut Walker<'_>)) -> Self {
        self.read = read;
        self
    }
}

impl Prelude {
    const fn new(language: &'static Language, text: &'static str) -> Self {
        Self { language, text, facts: OnceLock::new() }
    }
}

pub(crate) fn code(grammar: Grammar) -> Option<&'static Language> {
    ALL.get(usize::from(grammar.0)).copied()
}

pub(crate) fn reader(grammar: Grammar) -> Reader {
    let manifest = || Reader::Manifest(&manifests::ALL[usize::from(grammar.0) - ALL.len()]);
    code(grammar).map_or_else(manifest, Reader::Code)
}

pub(crate) fn grammar_of(language: &Language) -> Grammar {
    Grammar(
        ALL.iter().position(|known| std::ptr::eq(*known, language)).expect("all languages are listed") as u8
    )
}

pub(crate) fn detect(path: &str, start: &dyn Fn() -> String) -> Option<Grammar> {
    let name = file_name(path);
    let manifest = manifests::ALL.iter().position(|manifest| (manifest.is_named)(name));
    let index = manifest.map(|index| ALL.len() + index).or_else(|| match name.rsplit_once('.') {
        Some((_, extension)) => ALL.iter().position(|language| language.extensions.contains(&extension)),
        None => {
            let start = start();
            let program =
                symtrail_index::interpreter(&start)?.trim_end_matches(|letter: char| !letter.is_alphabetic());
            ALL.iter().position(|language| language.interpreters.contains(&program))
        }
    });
    index.map(|index| Grammar(index as u8))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract;
    use crate::tree::Tree;

    #[test]
    fn preludes_parse_without_errors_and_survive_encoding() {
        for Prelude { language, text, .. } in ALL.iter().filter_map(|language| language.prelude) {
            assert!(
                !Tree::parse(language, text.as_bytes(), text, |at| at as u32).has_error,
                "{}",
                language.dialect.name
            );
            let (_, facts) = extract::facts(language, text).unwrap();
            assert!(facts.decls.len() > 10);
            assert_eq!(Facts::decode(&facts.clone().encode()), Some(facts));
        }
    }
}
