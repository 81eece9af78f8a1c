//! Turns a parsed query into patterns and conditions, and checks every value.

use std::time::Duration;

use symtrail_index::Language;

use super::field::{Field, choice};
use super::parser::{Node, Parsed};
use super::{Count, Expr, Query, Term};
use crate::error::Result;
use crate::pattern::{Options, Pattern};
use crate::{refuse, suggest};

const MAX_CONDITIONS: usize = 256;
const YES_OR_NO: [(&str, bool); 4] = [("yes", true), ("no", false), ("true", true), ("false", false)];

#[derive(Default)]
struct Compiler {
    options: Options,
    /// What `type:` chose. If it chose nothing, both are searched.
    content_chosen: bool,
    path_chosen: bool,
    terms: Vec<Term>,
}

pub(super) fn compile(Parsed { root, options }: Parsed) -> Result<Query> {
    if root.leaves().len() > MAX_CONDITIONS {
        refuse!("the query has more than the limit of {MAX_CONDITIONS} terms and filters")
    }
    let (mut compiler, mut count, mut timeout) = (Compiler::default(), None, None);
    for (field, value) in options {
        match field {
            Field::Case if value.eq_ignore_ascii_case("auto") => {
                compiler.options.match_case = has_capital(&root)
            }
            Field::Case => {
                compiler.options.match_case =
                    choice("value of case:", &value, &[&YES_OR_NO[..], &[("auto", false)]].concat())?
            }
            Field::Word => compiler.options.whole_words = choice("value of word:", &value, &YES_OR_NO)?,
            Field::Type if choice("supported type:", &value, &[("file", true), ("path", false)])? => {
                compiler.content_chosen = true
            }
            Field::Type => compiler.path_chosen = true,
            Field::Count => count = Some(parse_count(&value)?),
            Field::Timeout => timeout = Some(parse_timeout(&value)?),
            _ => {}
        }
    }
    let has_repo_filter = root.leaves().iter().any(|leaf| matches!(leaf, Node::Filter(Field::Repo, _)));
    let expr = compiler.expr(root)?;
    Ok(Query { count, timeout, expr, terms: compiler.terms, has_repo_filter })
}

impl Compiler {
    fn expr(&mut self, node: Node) -> Result<Expr> {
        Ok(match node {
            Node::Pattern { text, is_regex, is_content } => {
                let pattern = if is_regex { Pattern::regex } else { Pattern::literal }(&text, self.options)?;
                self.term(Term {
                    pattern,
                    in_content: is_content || self.content_chosen || !self.path_chosen,
                    in_path: !is_content && (self.path_chosen || !self.content_chosen),
                    literal: (!is_regex).then_some(text),
                })
            }
            Node::Filter(Field::Repo, text) => {
                Expr::Repo { pattern: Box::new(Pattern::regex(&text, Options::default())?), text }
            }
            Node::Filter(Field::Language, name) => match Language::named(&name) {
                none if none.is_empty() => {
                    refuse!("{name:?} is not a language{}", suggest::hint(&name, Language::names()))
                }
                languages => Expr::Language(languages),
            },
            Node::Filter(_, text) => {
                let pattern = Pattern::regex(&text, Options { whole_words: false, ..self.options })?;
                self.term(Term { pattern, in_content: false, in_path: true, literal: None })
            }
            Node::Not(inner) => Expr::Not(Box::new(self.expr(*inner)?)),
            Node::All(mut parts) => {
                // Filters read no text, and an exclusion rarely rules a file out.
                parts.sort_by_key(|part| (!part.is_filter(), matches!(part, Node::Not(_))));
                Expr::All(self.each(parts)?)
            }
            Node::Any(parts) => Expr::Any(self.each(parts)?),
        })
    }

    fn each(&mut self, parts: Vec<Node>) -> Result<Vec<Expr>> {
        parts.into_iter().map(|part| self.expr(part)).collect()
    }

    fn term(&mut self, term: Term) -> Expr {
        self.terms.push(term);
        Expr::Term(self.terms.len() - 1)
    }
}

/// In a regex, a capital after a backslash is syntax.
fn has_capital(root: &Node) -> bool {
    root.leaves().into_iter().any(|leaf| match leaf {
        Node::Pattern { text, is_regex, .. } => text
            .char_indices()
            .any(|(at, letter)| letter.is_uppercase() && !(*is_regex && text[..at].ends_with('\\'))),
        _ => false,
    })
}

fn parse_count(value: &str) -> Result<Count> {
    match value.parse() {
        Ok(files @ 1..) => Ok(Count::Files(files)),
        _ if value.eq_ignore_ascii_case("all") => Ok(Count::All),
        _ => refuse!("count: takes a number of files from 1 up, or `all`, and not {value:?}"),
    }
}

fn parse_timeout(value: &str) -> Result<Duration> {
    match parse_duration(value) {
        Some(time) => Ok(time),
        None => refuse!("timeout: takes a time such as 500ms, 30s or 2m, and not {value:?}"),
    }
}

/// A positive time such as `500ms` or `2m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.trim().to_owned() };
    with_unit
        .parse::<jiff::SignedDuration>()
        .ok()
        .filter(jiff::SignedDuration::is_positive)
        .map(|time| time.unsigned_abs())
}
