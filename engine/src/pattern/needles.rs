//! Strings of which every match holds one. Often they are the matches, and no regex is needed.

use std::ops::Range;

use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::haystack::Haystack;

const MAX_NEEDLES: usize = 8;
/// A shorter needle is on most lines, and then running the regex on the whole text is quicker.
const MIN_USEFUL_LEN: usize = 3;

pub(super) struct Needles {
    /// In the regex's order of preference.
    finders: Vec<Finder<'static>>,
    ignore_case: bool,
    pub(super) are_the_matches: bool,
}

#[derive(Clone, Copy)]
struct Byte {
    value: u8,
    either_case: bool,
}

type Strings = Vec<Vec<Byte>>;

impl Needles {
    pub(super) fn of(hir: &Hir) -> Option<Self> {
        let all = exact(hir).filter(|strings| shortest(strings) > 0);
        let is_exact = all.is_some();
        let strings = all.or_else(|| required(hir).filter(|strings| shortest(strings) >= MIN_USEFUL_LEN))?;
        let ignore_case = strings.iter().flatten().any(|byte| byte.either_case);
        let is_strict = |byte: &Byte| byte.value.is_ascii_alphabetic() && !byte.either_case;
        let finder = |string: &Vec<Byte>| {
            let fold = |byte: &Byte| if ignore_case { byte.value.to_ascii_lowercase() } else { byte.value };
            Finder::new(&string.iter().map(fold).collect::<Vec<u8>>()).into_owned()
        };
        Some(Self {
            finders: strings.iter().map(finder).collect(),
            ignore_case,
            are_the_matches: is_exact && !(ignore_case && strings.iter().flatten().any(is_strict)),
        })
    }

    pub(super) fn is_single(&self) -> bool {
        self.finders.len() == 1
    }

    pub(super) fn apply_to(&self, haystack: &Haystack<'_>) -> bool {
        !self.ignore_case || haystack.folds_simply()
    }

    pub(super) fn find(&self, haystack: &Haystack<'_>, from: usize) -> Option<Range<usize>> {
        let rest = if self.ignore_case { haystack.folded() } else { haystack.text }.get(from..)?;
        let mut best: Option<Range<usize>> = None;
        for finder in &self.finders {
            let len = finder.needle().len();
            let end = best.as_ref().map_or(rest.len(), |best| rest.len().min(best.start + len - 1));
            if let Some(start) = finder.find(&rest[..end]) {
                best = Some(start..start + len);
            }
        }
        best.map(|best| from + best.start..from + best.end)
    }
}

/// Every string that `hir` matches, if they are few.
fn exact(hir: &Hir) -> Option<Strings> {
    match hir.kind() {
        HirKind::Literal(literal) => {
            Some(vec![literal.0.iter().map(|&value| Byte { value, either_case: false }).collect()])
        }
        HirKind::Class(Class::Unicode(class)) => {
            let mut members = class.iter().flat_map(|range| range.start()..=range.end());
            let members: [Option<char>; 4] = std::array::from_fn(|_| members.next());
            match members {
                [Some(upper @ 'A'..='Z'), Some(lower), None | Some('\u{212a}' | '\u{17f}'), None]
                    if lower == upper.to_ascii_lowercase()
                        && members[2].is_none_or(|third| folds_to(third) == lower) =>
                {
                    Some(vec![vec![Byte { value: lower as u8, either_case: true }]])
                }
                _ => None,
            }
        }
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![Vec::new()], |so_far, part| product(so_far, &exact(part)?))
        }
        HirKind::Alternation(arms) => union(arms.iter().map(exact)),
        _ => None,
    }
}

fn folds_to(character: char) -> char {
    if character == '\u{212a}' { 'k' } else { 's' }
}

/// The most telling strings of which every match holds one.
fn required(hir: &Hir) -> Option<Strings> {
    match hir.kind() {
        HirKind::Repetition(repeated) if repeated.min > 0 => required(&repeated.sub),
        HirKind::Alternation(arms) => union(arms.iter().map(required)),
        HirKind::Concat(parts) => {
            let (mut options, mut run) = (Vec::new(), vec![Vec::new()]);
            for part in parts {
                match exact(part) {
                    Some(strings) if run.len() * strings.len() <= MAX_NEEDLES => {
                        run = product(run, &strings)?
                    }
                    Some(strings) => options.push(std::mem::replace(&mut run, strings)),
                    None => {
                        options.push(std::mem::replace(&mut run, vec![Vec::new()]));
                        options.extend(required(part));
                    }
                }
            }
            options.into_iter().chain([run]).max_by_key(shortest)
        }
        _ => exact(hir),
    }
}

fn product(mut left: Strings, right: &Strings) -> Option<Strings> {
    if let [only] = &right[..] {
        left.iter_mut().for_each(|string| string.extend(only));
        return Some(left);
    }
    let joined = left.iter().flat_map(|start| right.iter().map(|end| [&start[..], end].concat()));
    (left.len() * right.len() <= MAX_NEEDLES).then(|| joined.collect())
}

fn union(arms: impl Iterator<Item = Option<Strings>>) -> Option<Strings> {
    Some(arms.collect::<Option<Vec<_>>>()?.concat()).filter(|strings| strings.len() <= MAX_NEEDLES)
}

fn shortest(strings: &Strings) -> usize {
    strings.iter().map(Vec::len).min().unwrap_or(0)
}
