//! Draws queries of each class from a corpus.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use crate::corpus::Corpus;

const COMMON_NAMES: usize = 1000;

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b[A-Za-z_]\w{3,39}\b").unwrap());
static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b[A-Za-z_]\w{10,39}\(").unwrap());
static PHRASE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b[A-Za-z]{2,} [A-Za-z]{2,} [A-Za-z]{2,}\b").unwrap());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    RareName,
    CommonName,
    Phrase,
    NoMatch,
    CaseSensitive,
    Regex,
    Alternation,
    TwoNamesAndNot,
    PathFilter,
    TwoLetters,
    NoLiteral,
    Symbol,
}

pub(crate) const RANKED: [(Class, &str); 10] = [
    (Class::RareName, "rare name"),
    (Class::CommonName, "common name"),
    (Class::Phrase, "three-word phrase"),
    (Class::NoMatch, "no match"),
    (Class::CaseSensitive, "case-sensitive name"),
    (Class::Regex, "regex with literals"),
    (Class::Alternation, "alternation of four names"),
    (Class::TwoNamesAndNot, "two names and a NOT"),
    (Class::PathFilter, "name with a path filter"),
    (Class::Symbol, "symbol"),
];
pub(crate) const SCANS: [(Class, &str); 2] =
    [(Class::TwoLetters, "two letters"), (Class::NoLiteral, "regex with no literal")];

/// One question, as each program is asked it.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) symtrail: String,
    pub(crate) zoekt: String,
    /// None if ripgrep cannot ask it.
    pub(crate) ripgrep: Option<[String; 3]>,
}

pub(crate) struct Sampler<'a> {
    corpus: &'a Corpus,
    files_with: HashMap<&'a str, usize>,
    common: Vec<&'a str>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(corpus: &'a Corpus) -> Self {
        let mut files_with: HashMap<&str, usize> = HashMap::new();
        for (_, text) in &corpus.sample {
            distinct(&NAME, text).into_iter().for_each(|name| *files_with.entry(name).or_default() += 1);
        }
        let mut common: Vec<&str> = files_with.keys().copied().collect();
        common.sort_by_key(|name| (std::cmp::Reverse(files_with[name]), *name));
        common.truncate(COMMON_NAMES);
        Self { corpus, files_with, common }
    }

    pub(crate) fn draw(&self, class: Class, count: usize, seed: u64) -> Vec<Query> {
        let mut random = Rng::with_seed(seed * 100 + class as u64);
        std::iter::repeat_with(|| self.try_one(class, &mut random)).flatten().take(count).collect()
    }

    fn try_one(&self, class: Class, random: &mut Rng) -> Option<Query> {
        let (path, text) = random.choice(&self.corpus.sample)?;
        let mut pick = |pattern: &Regex| random.choice(distinct(pattern, text));
        Some(match class {
            Class::RareName => Query::literal(
                pick(&NAME).filter(|name| self.files_with[name] == 1 && name.len() >= 8)?,
                false,
            ),
            Class::CommonName => Query::literal(random.choice(&self.common)?, false),
            Class::Phrase => Query::literal(pick(&PHRASE)?, false),
            // Made of real names, so that most of its trigrams are in the index.
            Class::NoMatch => Query::literal(
                &format!("{}_{}", pick(&NAME).filter(|name| name.len() >= 8)?, self.name(random)?),
                false,
            ),
            Class::CaseSensitive => {
                Query::literal(pick(&NAME).filter(|name| name.contains(char::is_uppercase))?, true)
            }
            Class::Regex => {
                let call = pick(&CALL)?;
                Query::regex(&format!(r"{}\w+{}\(", &call[..5], &call[call.len() - 5..call.len() - 1]))
            }
            Class::Alternation => {
                Query::regex(&(0..4).map(|_| self.name(random)).collect::<Option<Vec<_>>>()?.join("|"))
            }
            Class::TwoNamesAndNot => {
                let (first, second, unwanted) = (pick(&NAME)?, pick(&NAME)?, self.name(random)?);
                Query::compound(
                    format!("{first} {second} NOT {unwanted}"),
                    format!("{first} {second} -{unwanted}"),
                )
            }
            Class::PathFilter => {
                let folder =
                    path.rsplit('/').nth(1).filter(|folder| folder.chars().all(char::is_alphanumeric))?;
                let query = format!("{} file:{folder}/", pick(&NAME)?);
                Query::compound(query.clone(), query)
            }
            Class::Symbol => {
                let name = pick(&CALL)?.trim_end_matches('(');
                Query::compound(format!("type:symbol {name}"), format!("sym:{name}"))
            }
            Class::TwoLetters => {
                Query::literal(&format!("{}{}", random.lowercase(), random.lowercase()), false)
            }
            Class::NoLiteral => Query::regex(&match random.u8(..4) {
                0 => [r"[0-9]{1,3}"; 4].join(r"\."),
                1 => [r"[0-9]+"; 4].join(r"\."),
                2 => "[0-9a-f]{40}".to_owned(),
                _ => format!("[0-9a-f]{{{}}}", random.u8(24..=64)),
            }),
        })
    }

    fn name(&self, random: &mut Rng) -> Option<&'a str> {
        let (_, text) = random.choice(&self.corpus.sample)?;
        random.choice(distinct(&NAME, text))
    }
}

impl Query {
    fn literal(text: &str, match_case: bool) -> Self {
        let (case, flag) = if match_case { ("yes", "-Fs") } else { ("no", "-Fi") };
        Self {
            symtrail: format!("\"{text}\" case:{case}"),
            zoekt: format!("case:{case} \"{text}\""),
            ripgrep: Some([flag, "-e", text].map(str::to_owned)),
        }
    }

    fn regex(text: &str) -> Self {
        Self {
            symtrail: format!("/{text}/"),
            zoekt: format!("case:no {text}"),
            ripgrep: Some(["-i", "-e", text].map(str::to_owned)),
        }
    }

    fn compound(symtrail: String, zoekt: String) -> Self {
        Self { symtrail, zoekt: format!("case:no {zoekt}"), ripgrep: None }
    }
}

fn distinct<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    pattern.find_iter(text).map(|found| found.as_str()).collect::<BTreeSet<_>>().into_iter().collect()
}
