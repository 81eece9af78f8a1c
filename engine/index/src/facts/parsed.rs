//! What a parser hands over, in the form in which it is stored.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{DeclId, Dialect, Ecosystem, Facts, Flags, Kind, Span};
use crate::error::Result;
use crate::path::file_name;
use crate::snapshot::File;

/// Reads code. Only the program and the parser's own tests know the grammars behind this.
pub trait Parser: Send + Sync {
    /// `start` gives the start of the file, and is asked only if the path does not decide.
    fn grammar(&self, path: &str, start: &dyn Fn() -> String) -> Option<Grammar>;

    fn dialect(&self, grammar: Grammar) -> &'static Dialect;

    /// Declarations of the best known types of a language's library, as text and its facts.
    fn prelude(&self, grammar: Grammar) -> Option<(&'static str, Arc<Facts>)>;

    /// A file that the parser cannot cope with is no error: its [`Outcome`] says so.
    fn parse(&self, grammar: Grammar, text: &str) -> Result<Parsed>;

    /// Like [`Self::parse`], for a file that questions may well ask about again.
    fn parse_file(&self, grammar: Grammar, file: &File<'_>) -> Result<Arc<Parsed>>;

    /// Whether [`Self::parse_file`] would answer at once.
    fn remembers(&self, grammar: Grammar, file: &File<'_>) -> bool;

    /// Each way in which some grammar reads a structural pattern. There is none if it is not valid.
    fn shapes(&self, pattern: &str) -> Result<Vec<Shape>>;

    /// Where a structural pattern matches in `text`, in order, or else why that cannot be told.
    fn matches(
        &self,
        grammar: Grammar,
        pattern: &str,
        text: &str,
    ) -> Result<std::result::Result<Vec<Span>, Outcome>>;
}

/// One reading of a structural pattern.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shape {
    pub grammar: Grammar,
    /// Each match holds them all.
    pub words: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grammar(pub u8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parsed {
    pub head: Head,
    /// Encoded [`Facts`]. Empty if there are none.
    pub body: Vec<u8>,
    /// The symbols' names, in the order of the text.
    pub marks: Vec<Mark>,
    /// Sorted.
    pub keys: Vec<Key>,
}

/// What is often needed of a file without its text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub grammar: Grammar,
    pub outcome: Outcome,
    /// Paths as written, each after its opening `"` or `<`.
    pub includes: Vec<String>,
    pub package: Option<Box<Package>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Parsed,
    TooLarge,
    TooDeep,
    TimedOut,
    Crashed,
}

/// What a manifest, such as `go.mod` or `tsconfig.json`, says. Paths are relative to its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// None if it is only configuration.
    pub ecosystem: Option<Ecosystem>,
    pub name: String,
    pub version: String,
    /// The name that code uses, the package's own name, and the version that is asked for.
    pub dependencies: Vec<(String, String, String)>,
    /// Import paths, which may hold a `*`, and where they lead.
    pub paths: Vec<(String, String)>,
    /// The manifests whose settings it inherits.
    pub extends: Vec<String>,
}

/// Where a symbol's name is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub name: Span,
    pub kind: Kind,
}

/// A hash of a name in lower case, with its class. Files that share a key need not share the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(#[serde(with = "postcard::fixint::le")] pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Declared in a file or a namespace, and none of the next two.
    Global,
    /// A function or variable that a linker would see.
    Linked,
    Prototype,
    /// Any other symbol.
    Member,
    /// The name of a type that the file adds members to. Also that of an extension method, and the empty name for a global import.
    Extension,
    /// A namespace's full name.
    Namespace,
    Package,
    /// A name that the file imports under another.
    Renamed,
    /// The name of a type that the file inherits from or implements.
    Base,
    /// The name of a header that the file includes, without its folders.
    Include,
}

impl Class {
    pub const SYMBOLS: [Self; 4] = [Self::Global, Self::Linked, Self::Prototype, Self::Member];
}

impl Key {
    pub fn new(class: Class, name: &str) -> Self {
        let step =
            |hash: u32, byte: u8| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193);
        let hash = name.bytes().fold(0x811c_9dc5, step);
        Self((hash ^ hash >> 15).wrapping_mul(0x2c1b_3c6d) & !15 | class as u32)
    }
}

impl Mark {
    pub fn within(&self, block: &Range<usize>) -> Self {
        let Range { start, end } = self.name.range();
        Self { name: (start - block.start..end.min(block.end) - block.start).into(), ..*self }
    }
}

impl Outcome {
    /// Why the file has no facts.
    pub fn failure(self) -> Option<&'static str> {
        match self {
            Self::Parsed => None,
            Self::TooLarge => Some("it is too large to parse"),
            Self::TooDeep => Some("it is nested too deeply"),
            Self::TimedOut => Some("its parser ran out of time"),
            Self::Crashed => Some("its parser crashed"),
        }
    }
}

impl Parsed {
    pub fn without_facts(grammar: Grammar, outcome: Outcome) -> Self {
        let head = Head { grammar, outcome, includes: Vec::new(), package: None };
        Self { head, body: Vec::new(), marks: Vec::new(), keys: Vec::new() }
    }

    pub fn of_package(grammar: Grammar, package: Package) -> Self {
        let mut parsed = Self::without_facts(grammar, Outcome::Parsed);
        parsed.keys.push(Key::new(Class::Package, &package.name));
        parsed.head.package = Some(Box::new(package));
        parsed
    }

    /// What the sidecar of its segment holds of `file`, whose text is `text`.
    pub fn stored(file: &File<'_>, text: &str) -> Result<Option<Self>> {
        let Some(sidecar) = file.segment.facts() else { return Ok(None) };
        let Some(head) = sidecar.head(file.id)? else { return Ok(None) };
        Ok(Some(match (sidecar.body(file.id)?, head.package.clone()) {
            (_, Some(package)) => Self::of_package(head.grammar, *package),
            ([], None) => Self::without_facts(head.grammar, head.outcome),
            (body, None) => Self::new(head, text, Facts::decode(body).ok_or_else(|| sidecar.undecodable())?),
        }))
    }

    pub fn new(head: Head, text: &str, facts: Facts) -> Self {
        let mut marks = Vec::new();
        let mut keys =
            Vec::from_iter(head.includes.iter().map(|path| Key::new(Class::Include, file_name(&path[1..]))));
        for id in facts.decl_ids() {
            let decl = &facts[id];
            let name = facts.spelling(text, decl.name);
            if facts.is_symbol(id) {
                marks.push(Mark { name: decl.name, kind: decl.kind });
                keys.push(Key::new(class_of(&facts, id), name));
            }
            let last_name = |expr| facts.last_name(expr).map(|name| facts.spelling(text, name));
            if decl.kind != Kind::TypeParameter && !decl.kind.is_callable() {
                keys.extend(
                    facts[decl.bases]
                        .iter()
                        .filter_map(|&base| last_name(base))
                        .map(|base| Key::new(Class::Base, base)),
                );
            }
            if decl.kind == Kind::Import && !name.is_empty() {
                keys.extend(
                    last_name(decl.value)
                        .filter(|&old| old != name && old != "default")
                        .map(|old| Key::new(Class::Renamed, old)),
                );
            }
            match decl.kind {
                Kind::Parameter if decl.is(Flags::EXPORTED) => {
                    keys.push(Key::new(Class::Extension, facts.spelling(text, facts[decl.parent].name)));
                }
                Kind::Module => {
                    let path = facts.namespace(text, id) + ".";
                    keys.extend(
                        path.match_indices('.').map(|(end, _)| Key::new(Class::Namespace, &path[..end])),
                    );
                }
                Kind::Extension => keys.push(Key::new(Class::Extension, name)),
                Kind::Import if decl.is(Flags::GLOBAL) => keys.push(Key::new(Class::Extension, "")),
                Kind::Import if decl.is(Flags::EXPORTED) => keys.push(Key::new(Class::Global, name)),
                _ => {}
            }
        }
        marks.sort_by_key(|mark| mark.name);
        marks.dedup_by_key(|mark| mark.name);
        keys.sort_unstable();
        keys.dedup();
        Self { head, body: facts.encode(), marks, keys }
    }
}

fn class_of(facts: &Facts, id: DeclId) -> Class {
    let decl = &facts[id];
    match decl.kind {
        _ if decl.is(Flags::LOCAL) || !facts[facts.scope_of(id)].kind.is_module() => Class::Member,
        _ if decl.is(Flags::FORWARD) => Class::Prototype,
        Kind::Function | Kind::Variable | Kind::Constant if !decl.is(Flags::PRIVATE) => Class::Linked,
        _ => Class::Global,
    }
}
