//! Finds the holes of a pattern: ast-grep's `$A` and `$$$A`, and the `...` and `:[a]` of other tools.

use ast_grep_core::meta_var::MetaVariable;

/// What the names that fill holes start with. Ruby's classes need a capital, and PHP's variables a `$`.
pub(super) const STEMS: [&str; 3] = ["symtrailhole", "Symtrailhole", "$symtrailhole"];

#[derive(Default)]
pub(super) struct Holes {
    holes: Vec<Hole>,
    /// The code after the last.
    rest: String,
}

struct Hole {
    /// The code since the one before.
    before: String,
    written: String,
    meaning: MetaVariable,
}

impl Holes {
    pub(super) fn of(pattern: &str) -> Self {
        let (mut found, mut at) = (Self::default(), 0);
        while let Some(next) = pattern[at..].chars().next() {
            let (before, text) = pattern.split_at(at);
            match dollars(before, text).or_else(|| borrowed(before, text)) {
                Some((len, meaning)) => {
                    let before = std::mem::take(&mut found.rest);
                    found.holes.push(Hole { before, written: text[..len].to_owned(), meaning });
                    at += len;
                }
                None => {
                    found.rest.push(next);
                    at += next.len_utf8();
                }
            }
        }
        found
    }

    /// The pattern with a name in each hole.
    pub(super) fn filled(&self, stem: &str) -> String {
        let parts =
            self.holes.iter().enumerate().map(|(index, hole)| format!("{}{stem}{index}_", hole.before));
        parts.collect::<String>() + &self.rest
    }

    /// The hole that `code` fills.
    pub(super) fn named(&self, code: &str) -> Option<MetaVariable> {
        let index = STEMS.iter().find_map(|stem| code.trim().strip_prefix(stem))?.strip_suffix('_')?;
        Some(self.holes.get(index.parse::<usize>().ok()?)?.meaning.clone())
    }

    /// `code` with its holes as they were written.
    pub(super) fn restored(&self, code: &str) -> String {
        let mut code = code.to_owned();
        for stem in STEMS.iter().rev() {
            for (index, hole) in self.holes.iter().enumerate() {
                if code.contains(stem) {
                    code = code.replace(&format!("{stem}{index}_"), &hole.written);
                }
            }
        }
        code
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn leading_name(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_in_name).len()]
}

fn meaning(name: &str, is_list: bool, is_named: bool) -> MetaVariable {
    match (name.is_empty() || name.starts_with('_'), is_list) {
        (true, true) => MetaVariable::Multiple,
        (true, false) => MetaVariable::Dropped(is_named),
        (false, true) => MetaVariable::MultiCapture(name.to_owned()),
        (false, false) => MetaVariable::Capture(name.to_owned(), is_named),
    }
}

/// The length and the meaning of the `$A`, `$$A` or `$$$A` that starts `text`.
fn dollars(before: &str, text: &str) -> Option<(usize, MetaVariable)> {
    let signs = text.len() - text.trim_start_matches('$').len();
    let name = leading_name(&text[signs..]);
    let is_hole = (1..=3).contains(&signs)
        && !before.ends_with(|last| is_in_name(last) || last == '$')
        && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        && name.chars().next().map_or(signs == 3, |first| !first.is_numeric());
    is_hole.then(|| (signs + name.len(), meaning(name, signs == 3, signs == 1)))
}

/// The same for `...` and `:[a]`, unless they are code, as in `f(...rest)`, `[...]int` and `{key:[a]}`.
fn borrowed(before: &str, text: &str) -> Option<(usize, MetaVariable)> {
    let last = before.trim_end();
    if let Some(after) = text.strip_prefix("...").map(str::trim_start) {
        let is_length = after.strip_prefix(']').is_some_and(|ty| ty.starts_with(is_in_name));
        let is_alone =
            last.ends_with(['(', '[', '{', ',', ';']) && after.starts_with([')', ']', '}', ',', ';']);
        return (is_alone && !is_length).then_some((3, MetaVariable::Multiple));
    }
    let name = leading_name(text.strip_prefix(":[")?);
    let after = text[2 + name.len()..].strip_prefix(']')?;
    let is_list = last.ends_with(['(', '[', '{']) && after.trim_start().starts_with([')', ']', '}']);
    let follows_key = before.ends_with(|last| is_in_name(last) || last == '"' || last == '\'')
        && !after.starts_with(['"', '\'']);
    (!name.is_empty() && !follows_key).then(|| (name.len() + 3, meaning(name, is_list, true)))
}
