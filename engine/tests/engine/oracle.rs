//! Random queries, and what a plain scan says of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex::Regex;
use symtrail_testing::generate::{WORDS, pick};

const CLASSES: &[&str] = &[
    r"\w",
    r"\d",
    r"\s",
    r"\S",
    r"\W",
    ".",
    "[a-f0-9]",
    "[^a-z]",
    "[kK]",
    r"\p{Greek}",
    "[A-Z]",
    r"[^,]",
    r"\pL",
    "[ßs]",
    r"[ \t]",
];
const LOOKS: &[&str] = &["^", "$", r"\b", r"\B"];
const REPEATS: &[&str] = &["?", "*", "+", "{2}", "{2,}", "{1,3}", "{4}", "{8,}", "{0,5}", "+?", "{33}"];

pub(crate) struct Doc {
    pub(crate) repo: String,
    pub(crate) path: String,
    pub(crate) text: String,
}

pub(crate) enum Condition {
    Term { written: String, regex: Regex, spans_lines: bool },
    Path(&'static str),
    Repo(&'static str),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

pub(crate) struct Question {
    condition: Condition,
    options: Options,
}

#[derive(Clone, Copy)]
struct Options {
    match_case: bool,
    whole_words: bool,
    /// The value of `type:`.
    only: Option<&'static str>,
}

impl Question {
    pub(crate) fn random(random: &mut Rng, docs: &[Doc]) -> Self {
        let only = [None, None, None, None, Some("file"), Some("file"), Some("path")][random.usize(..7)];
        let options = Options { match_case: random.u8(..3) == 0, whole_words: random.u8(..6) == 0, only };
        let depth = random.usize(..5).saturating_sub(2);
        Self { condition: Condition::random(random, docs, options, depth), options }
    }

    pub(crate) fn written(&self) -> String {
        let Options { match_case, whole_words, only } = self.options;
        let only = only.map_or(String::new(), |only| format!(" type:{only}"));
        format!("{} case:{match_case} word:{whole_words}{only}", self.condition.written())
    }

    /// The numbers of the lines to show, if the file matches.
    pub(crate) fn scan(&self, doc: &Doc) -> Option<BTreeSet<u32>> {
        self.condition.scan(doc, self.options.only)
    }
}

impl Condition {
    fn random(random: &mut Rng, docs: &[Doc], options: Options, depth: usize) -> Self {
        if depth == 0 {
            return term(random, docs, options);
        }
        let part = |random: &mut Rng| {
            let depth = random.usize(..depth);
            Self::random(random, docs, options, depth)
        };
        let mut parts = vec![part(random)];
        let second = part(random);
        parts.push(if random.u8(..3) == 0 { Self::Not(Box::new(second)) } else { second });
        match random.u8(..5) {
            0 | 1 => return Self::Any(parts),
            2 => parts.push(Self::Path(pick(random, &["src/", "foo", "go"]))),
            3 => parts.push(Self::Repo(pick(random, &["one", "two"]))),
            _ => {}
        }
        Self::All(parts)
    }

    fn written(&self) -> String {
        let list = |parts: &[Self], between| {
            format!("( {} )", parts.iter().map(Self::written).collect::<Vec<_>>().join(between))
        };
        match self {
            Self::Term { written, .. } => written.clone(),
            Self::Path(text) => format!("file:{text}"),
            Self::Repo(text) => format!("repo:{text}"),
            Self::Not(inner) => format!("NOT {}", inner.written()),
            Self::All(parts) => list(parts, " "),
            Self::Any(parts) => list(parts, " OR "),
        }
    }

    fn scan(&self, doc: &Doc, only: Option<&str>) -> Option<BTreeSet<u32>> {
        match self {
            Self::Term { regex, spans_lines, .. } => {
                let lines =
                    matching_lines(regex, *spans_lines, if only == Some("path") { "" } else { &doc.text });
                (!lines.is_empty() || (only != Some("file") && regex.is_match(&doc.path))).then_some(lines)
            }
            Self::Path(text) => doc.path.contains(text).then(BTreeSet::new),
            Self::Repo(text) => doc.repo.contains(text).then(BTreeSet::new),
            Self::Not(inner) => inner.scan(doc, only).is_none().then(BTreeSet::new),
            Self::All(parts) => {
                parts.iter().try_fold(BTreeSet::new(), |all, part| Some(&all | &part.scan(doc, only)?))
            }
            Self::Any(parts) => {
                parts.iter().filter_map(|part| part.scan(doc, only)).reduce(|all, more| &all | &more)
            }
        }
    }
}

fn matching_lines(regex: &Regex, spans_lines: bool, text: &str) -> BTreeSet<u32> {
    if !spans_lines {
        let lines = (1..).zip(text.split_terminator('\n'));
        return lines.filter(|(_, line)| regex.is_match(line)).map(|(number, _)| number).collect();
    }
    let feeds: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |at: usize| feeds.partition_point(|&feed| feed < at) as u32 + 1;
    regex.find_iter(text).flat_map(|found| line_at(found.start())..=line_at(found.end() - 1)).collect()
}

fn term(random: &mut Rng, docs: &[Doc], options: Options) -> Condition {
    let excerpt = excerpt(random, docs);
    let (written, source) = match random.u8(..8) {
        0..3 => (format!("\"{}\"", excerpt.replace('\\', r"\\")), regex::escape(&excerpt)),
        kind => {
            let mut source = if kind < 6 { loosened(random, &excerpt) } else { regex(random, 2) };
            if random.u8(..8) == 0 {
                source = format!(r"(?:{source})\n{}", regex(random, 0));
            }
            (format!("/(?:{})/", source.replace('/', r"\/")), source)
        }
    };
    let (start, end) = if options.whole_words { (r"\b{start-half}", r"\b{end-half}") } else { ("", "") };
    let case = if options.match_case { "" } else { "i" };
    let regex = Regex::new(&format!("(?m{case}){start}(?:{source}){end}")).unwrap();
    Condition::Term { written, regex, spans_lines: source.replace(r"\\", "").contains(r"\n") }
}

/// A few characters of some line.
fn excerpt(random: &mut Rng, docs: &[Doc]) -> String {
    let lines: Vec<&str> =
        random.choice(docs).unwrap().text.split('\n').filter(|line| !line.is_empty()).collect();
    let line = random.choice(lines).unwrap_or("foo");
    line.chars().skip(random.usize(..line.chars().count())).take(random.usize(1..14)).collect()
}

/// A regex that mostly still matches `text`.
fn loosened(random: &mut Rng, text: &str) -> String {
    let loosen = |character: char| {
        let exact = regex::escape(&character.to_string());
        match random.u8(..14) {
            0 => ".".to_owned(),
            1 => format!("(?:{exact}|{})", regex(random, 0)),
            2 => format!("{exact}{}", pick(random, &["?", "*", "+", "{1,2}"])),
            3 => format!("{exact}{}*", pick(random, CLASSES)),
            4 => format!("(?i:{exact})"),
            5 => format!("(?-i:{exact})"),
            _ => exact,
        }
    };
    text.chars().map(loosen).collect()
}

fn regex(random: &mut Rng, depth: usize) -> String {
    let parts =
        |random: &mut Rng| (0..random.usize(2..4)).map(|_| regex(random, depth - 1)).collect::<Vec<_>>();
    match random.u8(if depth == 0 { 0..6 } else { 4..12 }) {
        0..3 => regex::escape(pick(random, WORDS)),
        3 => pick(random, LOOKS).to_owned(),
        4 => pick(random, CLASSES).to_owned(),
        5 => format!("{}{}", pick(random, CLASSES), pick(random, REPEATS)),
        6 => format!("({}){}", regex(random, depth - 1), pick(random, &REPEATS[..6])),
        7 | 8 => format!("({})", parts(random).join("|")),
        _ => parts(random).concat(),
    }
}
