use crate::error::Result;
use crate::{refuse, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Repo,
    File,
    Language,
    Content,
    Type,
    Case,
    Word,
    Count,
    Timeout,
    PatternType,
    /// Part of the language that agents know, and that would mislead if it were taken for text.
    Unsupported,
}

impl Field {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "repo" | "r" => Self::Repo,
            "file" | "f" | "path" => Self::File,
            "lang" | "l" | "language" => Self::Language,
            "content" => Self::Content,
            "type" => Self::Type,
            "case" => Self::Case,
            "word" => Self::Word,
            "count" => Self::Count,
            "timeout" => Self::Timeout,
            "patterntype" => Self::PatternType,
            "rev" | "select" | "fork" | "archived" | "visibility" => Self::Unsupported,
            _ => return None,
        })
    }

    /// An option sets how the whole query runs, wherever it stands.
    pub(super) fn is_option(self) -> bool {
        !matches!(self, Self::Repo | Self::File | Self::Language | Self::Content)
    }
}

pub(super) fn choice<T: Copy>(what: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(given)) {
        Some(&(_, value)) => Ok(value),
        None => refuse!(
            "{given:?} is not a {what}{}",
            suggest::hint(given, choices.iter().map(|(name, _)| *name))
        ),
    }
}
