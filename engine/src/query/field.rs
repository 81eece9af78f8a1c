#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Repo,
    Organization,
    Revision,
    File,
    FileName,
    Extension,
    Language,
    Content,
    Symbol,
    Type,
    Select,
    Case,
    Word,
    Count,
    Timeout,
    PatternType,
    Fork,
    Archived,
    Visibility,
    Context,
    /// Part of the language that agents know, and that would mislead if it were taken for text.
    Unsupported,
}

impl Field {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "repo" | "r" => Self::Repo,
            "org" => Self::Organization,
            "rev" | "revision" | "branch" => Self::Revision,
            "file" | "f" | "path" => Self::File,
            "filename" => Self::FileName,
            "ext" | "extension" => Self::Extension,
            "lang" | "l" | "language" => Self::Language,
            "content" => Self::Content,
            "type" => Self::Type,
            "select" => Self::Select,
            "case" => Self::Case,
            "word" => Self::Word,
            "count" => Self::Count,
            "timeout" => Self::Timeout,
            "patterntype" => Self::PatternType,
            "fork" => Self::Fork,
            "archived" => Self::Archived,
            "visibility" => Self::Visibility,
            "context" => Self::Context,
            "symbol" | "sym" => Self::Symbol,
            "author" | "committer" | "message" | "before" | "until" | "after" | "since" => Self::Unsupported,
            _ => return None,
        })
    }

    /// An option sets how the whole query runs, wherever it stands.
    pub(super) fn is_option(self) -> bool {
        use Field::{Content, Extension, File, FileName, Language, Organization, Repo, Revision, Symbol};
        !matches!(
            self,
            Repo | Organization | Revision | File | FileName | Extension | Language | Content | Symbol
        )
    }
}
