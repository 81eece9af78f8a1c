//! The query language: text is split into words, parsed into a tree, and compiled.

mod compile;
mod field;
mod lexer;
mod parser;

use std::time::Duration;

pub use compile::parse_duration;
use symtrail_index::Language;

use crate::error::Result;
use crate::pattern::Pattern;
use crate::refuse;

const MAX_QUERY_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatternType {
    #[default]
    Keyword,
    Regexp,
    Literal,
    Standard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Files(usize),
    All,
}

pub struct Query {
    pub count: Option<Count>,
    pub timeout: Option<Duration>,
    pub(crate) expr: Expr,
    pub(crate) terms: Vec<Term>,
    pub(crate) has_repo_filter: bool,
}

/// A condition on one file.
pub(crate) enum Expr {
    /// An index into [`Query::terms`].
    Term(usize),
    Repo {
        pattern: Box<Pattern>,
        text: String,
    },
    Language(Vec<Language>),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
}

pub(crate) struct Term {
    pub(crate) pattern: Pattern,
    pub(crate) in_content: bool,
    pub(crate) in_path: bool,
    /// What was typed, if this is a literal that a user is looking for.
    pub(crate) literal: Option<String>,
}

impl PatternType {
    pub const NAMES: [&str; 4] = ["keyword", "regexp", "literal", "standard"];

    pub fn parse(name: &str) -> Result<Self> {
        let all = [Self::Keyword, Self::Regexp, Self::Literal, Self::Standard];
        let name = if name.eq_ignore_ascii_case("regex") { "regexp" } else { name };
        field::choice(
            "pattern type",
            name,
            &std::array::from_fn::<_, 4, _>(|index| (Self::NAMES[index], all[index])),
        )
    }
}

impl Query {
    /// `patterntype:` in the text outranks `pattern_type`.
    pub fn parse(text: &str, pattern_type: PatternType) -> Result<Self> {
        if text.len() > MAX_QUERY_BYTES {
            refuse!("the query is longer than the limit of {MAX_QUERY_BYTES} bytes")
        }
        let text = text.replace("\r\n", "\n");
        let pattern_type =
            lexer::stated_pattern_type(&text).map_or(Ok(pattern_type), |name| PatternType::parse(&name))?;
        compile::compile(parser::parse(&text, pattern_type)?)
    }
}

impl Expr {
    /// What this is for every file of the named repository, if the name alone decides.
    pub(crate) fn for_repo(&self, name: &str, buffer: &mut Vec<u8>) -> Option<bool> {
        let mut decided_by = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.for_repo(name, buffer) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        match self {
            Self::Term(_) | Self::Language(_) => None,
            Self::All(parts) => decided_by(parts, false),
            Self::Any(parts) => decided_by(parts, true),
            Self::Repo { pattern, .. } => Some(pattern.is_in(name, buffer)),
            Self::Not(inner) => inner.for_repo(name, buffer).map(|value| !value),
        }
    }

    /// The conditions that are not negated.
    pub(crate) fn positive_leaves(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::positive_leaves).collect(),
            Self::Not(_) => Vec::new(),
            leaf => vec![leaf],
        }
    }
}
