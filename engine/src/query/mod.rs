//! The query language: text is split into words, parsed into a tree, and compiled.

mod compile;
mod field;
mod filters;
mod glob;
mod lexer;
mod options;
mod parser;
mod readings;
mod symbols;

use std::time::Duration;

pub(crate) use filters::{revision_list, split_at_revision};
pub use options::parse_duration;
pub use readings::Reading;
pub use symbols::SymbolQuery;
use symtrail_index::Language;
use symtrail_index::facts::Kind;

use crate::error::Result;
use crate::pattern::Pattern;
use crate::{Tree, Visibility, refuse, suggest};

const MAX_QUERY_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatternType {
    #[default]
    Keyword,
    Regexp,
    Literal,
    Standard,
    Structural,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Files(usize),
    All,
}

/// What an answer lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Select {
    #[default]
    Lines,
    Files,
    Folders,
    Owners,
    Repos,
}

/// Whether repositories with some label are searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inclusion {
    No,
    Yes,
    Only,
}

#[derive(Default)]
pub struct Query {
    pub count: Option<Count>,
    pub timeout: Option<Duration>,
    pub select: Select,
    pub(crate) forks: Option<Inclusion>,
    pub(crate) archived: Option<Inclusion>,
    pub(crate) visibility: Option<Visibility>,
    pub(crate) expr: Expr,
    pub(crate) terms: Vec<Term>,
    /// The structural pattern.
    pub(crate) structure: Option<String>,
    pub(crate) conditions: Vec<Condition>,
    /// The term that is the query's words side by side. It only ranks.
    pub(crate) side_by_side: Option<usize>,
    pub(crate) asks_for_owners: bool,
    /// Which symbols count. Empty means all.
    pub(crate) kinds: Vec<Kind>,
    text: String,
    pattern_type: PatternType,
}

/// A condition on one file.
#[derive(Clone)]
pub(crate) enum Expr {
    /// An index into [`Query::terms`].
    Term(usize),
    /// An index into [`Query::conditions`].
    Tree(usize),
    /// [`Query::structure`] matches.
    Structure,
    Language(Vec<Language>),
    /// In lower case, and without `@`. Any owner is an empty one.
    Owner(String),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
}

/// A condition that is the same for all files of a tree.
pub(crate) enum Condition {
    /// `filter` is what was typed, if a filter made this.
    Name {
        pattern: Box<Pattern>,
        filter: Option<String>,
    },
    /// The default revision is an empty list.
    Revisions(Vec<String>),
    HasFile(Box<Query>),
}

pub(crate) struct Term {
    pub(crate) pattern: Pattern,
    pub(crate) in_content: bool,
    pub(crate) in_path: bool,
    /// Whether, of the content, it sees only the names of symbols, each as a line.
    pub(crate) in_symbols: bool,
    /// Whether its lines are shown. Those of a filter are not.
    pub(crate) is_shown: bool,
    /// What was typed, if this is a literal that a user is looking for.
    pub(crate) literal: Option<String>,
}

impl PatternType {
    pub const NAMES: [&str; 5] = ["keyword", "regexp", "literal", "standard", "structural"];

    pub fn parse(name: &str) -> Result<Self> {
        let all = [Self::Keyword, Self::Regexp, Self::Literal, Self::Standard, Self::Structural];
        let name = if name.eq_ignore_ascii_case("regex") { "regexp" } else { name };
        suggest::choice(
            "pattern type",
            name,
            &std::array::from_fn::<_, 5, _>(|index| (Self::NAMES[index], all[index])),
        )
    }

    /// Whether all but the filters is one pattern, without operators or groups.
    fn is_verbatim(self) -> bool {
        matches!(self, Self::Literal | Self::Structural)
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
        Self::parse_as(text, pattern_type)
    }

    fn parse_as(text: String, pattern_type: PatternType) -> Result<Self> {
        let compiled = compile::compile(parser::parse(&text, pattern_type)?)?;
        Ok(Self { text, pattern_type, ..compiled })
    }

    /// What the query is for every file of `tree`, if the tree alone decides.
    pub(crate) fn outcome(&self, tree: &Tree<'_>) -> Option<bool> {
        self.expr.outcome(&|index| Some(tree.extra()?.holds[index]))
    }

    pub(crate) fn has_revisions(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::Revisions(_)))
    }
}

impl Inclusion {
    pub(crate) fn admits(self, has_label: bool) -> bool {
        self == Self::Yes || has_label == (self == Self::Only)
    }
}

impl Default for Expr {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Expr {
    /// What this is for every file of a tree, if what `known` says of the conditions decides.
    pub(crate) fn outcome(&self, known: &dyn Fn(usize) -> Option<bool>) -> Option<bool> {
        let decided_by = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.outcome(known) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        match self {
            Self::Term(_) | Self::Structure | Self::Language(_) | Self::Owner(_) => None,
            Self::All(parts) => decided_by(parts, false),
            Self::Any(parts) => decided_by(parts, true),
            Self::Tree(index) => known(*index),
            Self::Not(inner) => inner.outcome(known).map(|value| !value),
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
