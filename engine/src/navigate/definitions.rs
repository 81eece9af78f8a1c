//! From a position to the symbol that is named there.

use std::cmp::Reverse;
use std::ops::Range;

use symtrail_index::facts::{Flags, Kind, Overloads, Span};

use super::{Evidence, Link, Navigator, Place};
use crate::error::Result;
use crate::precise::{Occurrence, Symbol};
use crate::resolve::{Def, Located, Resolution, Unit, nearness};
use crate::{refuse, suggest};

/// How far from its line a name is looked for.
const NEARBY_LINES: u32 = 10;

/// Where in a file a name is, as a caller says it.
pub struct Cursor<'a> {
    pub line: Option<u32>,
    pub symbol: Option<&'a str>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
}

/// What a question is about.
#[derive(Clone)]
pub struct Subject<'r> {
    pub name: &'r str,
    pub evidence: Evidence,
    /// Best first. For search-based evidence they are mere namesakes, and for what is outside there are none.
    pub definitions: Vec<Place<'r>>,
    /// The package that it is from, if the index does not hold it. The language's own has no name.
    pub outside: Option<String>,
    /// Where it was asked for, if it was asked for by position.
    pub origin: Option<Place<'r>>,
    pub link: Option<Link>,
    pub(super) symbols: Vec<Symbol>,
}

impl<'r> Subject<'r> {
    pub(super) fn of(definitions: Vec<Place<'r>>, evidence: Evidence) -> Self {
        let name = definitions.first().map_or("", Place::name);
        Self { name, evidence, definitions, outside: None, origin: None, link: None, symbols: Vec::new() }
    }

    pub(super) fn defs(&self) -> impl Iterator<Item = Def<'r>> {
        self.definitions
            .iter()
            .filter_map(|place| place.def)
            .filter(|_| self.evidence != Evidence::SearchBased)
    }
}

impl<'r> Navigator<'r> {
    /// The name that `cursor` means in the file of `start`.
    pub fn name_at(&self, start: Place<'r>, cursor: &Cursor<'_>) -> Result<Place<'r>> {
        let (unit, path) = (start.unit, start.path());
        let wanted = cursor.symbol.map(super::symbols::last_name);
        let lines = unit.file().doc.lines;
        let Some(number) = cursor.line else { refuse!("give a line of {path}") };
        let words_on = |number: u32| unit.line(number).into_iter().flat_map(|line| words(unit, line));
        if let Some(column) = cursor.column.filter(|_| number <= lines) {
            let line = unit.line(number).unwrap_or_default();
            let offset = unit
                .spelling(line)
                .char_indices()
                .nth(column as usize - 1)
                .map_or(line.end, |(at, _)| line.start + at as u32);
            let is_there = |word: &Span| {
                (word.start.saturating_sub(1)..=word.end).contains(&offset)
                    && wanted.is_none_or(|name| unit.spelling(*word) == name)
            };
            match words_on(number).filter(is_there).min_by_key(|word| !word.contains(offset)) {
                Some(word) => return Ok(Place::in_text(unit, word)),
                None if wanted.is_none() => refuse!(
                    "there is no name at column {column} of line {number} of {path}; give symbol instead"
                ),
                None => {}
            }
        }
        let Some(wanted) = wanted else {
            if number > lines {
                refuse!("{path} has {lines} lines, so there is no line {number}")
            }
            let declared =
                words_on(number).map(|word| Place::declaring(unit, word)).find(|place| place.def.is_some());
            return declared.map_or_else(
                || refuse!("say which name on line {number} of {path} is meant, with symbol or column"),
                Ok,
            );
        };
        let qualifier =
            cursor.symbol.and_then(|symbol| symbol.trim().strip_suffix(wanted)).unwrap_or_default();
        let nearby =
            (number.saturating_sub(NEARBY_LINES)..=number.saturating_add(NEARBY_LINES)).flat_map(words_on);
        let rank = |word: &Span| {
            let is_code = !unit.sites_in(*word).is_empty() || Place::declaring(unit, *word).def.is_some();
            let distance = unit.line_of(word.start).abs_diff(number);
            (distance > 0, !is_code, distance, !unit.text[..word.range().start].ends_with(qualifier))
        };
        match nearby
            .filter(|word| {
                unit.spelling(*word).trim_start_matches(['#', '$']) == wanted.trim_start_matches(['#', '$'])
            })
            .min_by_key(rank)
        {
            Some(word) => Ok(Place::in_text(unit, word)),
            None if number > lines => refuse!("{path} has {lines} lines, so there is no line {number}"),
            None => {
                let hint = suggest::hint(wanted, words_on(number).map(|word| unit.spelling(word)));
                refuse!("{wanted:?} is not on or near line {number} of {path}{hint}")
            }
        }
    }

    /// What the name at `place` refers to, or declares.
    pub fn subject(&self, place: Place<'r>) -> Result<Subject<'r>> {
        let symbols = self.symbols_at(place)?;
        let subject = match self.precise_definitions(place, &symbols)? {
            Some(subject) => subject,
            None => match self.resolution(place) {
                Resolution::Defined(defs) => {
                    Subject::of(defs.into_iter().map(Place::from).collect(), Evidence::Resolved)
                }
                Resolution::Outside { package, .. } => Subject {
                    outside: Some(package.to_owned()),
                    ..Subject::of(Vec::new(), Evidence::Resolved)
                },
                Resolution::Unknown => {
                    match symbols.first().filter(|symbol| !symbol.is_local() && !symbol.package().is_empty())
                    {
                        Some(symbol) if self.namesakes(place)?.is_empty() => Subject {
                            outside: Some(symbol.package().to_owned()),
                            ..Subject::of(Vec::new(), Evidence::Precise)
                        },
                        _ => Subject::of(self.namesakes(place)?, Evidence::SearchBased),
                    }
                }
            },
        };
        let provider = subject.definitions.first().filter(|_| subject.evidence == Evidence::Resolved);
        let link = subject.link.clone().or_else(|| self.resolver.link(place.unit, provider?.unit));
        let is_named = subject.evidence != Evidence::SearchBased
            && !subject.name.is_empty()
            && subject.name != "constructor";
        self.resolver.check()?;
        Ok(Subject {
            name: if is_named { subject.name } else { place.name() },
            origin: Some(place),
            link,
            symbols,
            ..subject
        })
    }

    /// All the declarations that are the subject: its overloads, its prototypes, a type's constructors.
    pub fn parts_of(&self, subject: &Subject<'r>) -> Vec<Place<'r>> {
        let twins = subject.defs().flat_map(|def| self.resolver.twins(def).iter().copied());
        let with_constructors = |def: Def<'r>| {
            [def].into_iter().chain(def.children().filter(|member| member.kind == Kind::Constructor))
        };
        twins.flat_map(with_constructors).map(Place::from).collect()
    }

    /// What the resolver alone says of the name at `place`. A name may be used and declared at once.
    pub(super) fn resolution(&self, place: Place<'r>) -> Resolution<'r> {
        let Place { unit, span, .. } = place;
        let mut exprs: Vec<_> = unit
            .sites_in(span)
            .iter()
            .filter(|(name, _)| name.start == span.start)
            .map(|(_, site)| *site)
            .collect();
        let mut declared = unit.named(unit.spelling(span));
        declared.retain(|def| def.name == span && def.kind != Kind::Extension && !def.is(Flags::REFINED));
        let is_used = !exprs.is_empty();
        exprs.extend(
            declared
                .extract_if(.., |def| def.kind == Kind::Import)
                .filter(|_| !is_used)
                .map(|import| import.value),
        );
        let is_missing = exprs.iter().any(|&site| self.resolver.is_missing(unit, site));
        let (mut defs, mut rest) = (Vec::new(), Resolution::Unknown);
        for expr in exprs {
            match self.resolver.resolve(unit, expr) {
                Resolution::Defined(found) => {
                    defs.extend(Vec::from_iter(found.into_iter().filter(|def| !defs.contains(def))))
                }
                outside @ Resolution::Outside { .. } => rest = outside,
                Resolution::Unknown => {}
            }
        }
        // A key of a literal declares nothing if it may be a member of the type that its place expects.
        let is_new = |def: &Def<'r>| {
            !is_used || !def.is(Flags::ASSIGNED) && (!def.parent().is(Flags::LITERAL) || is_missing)
        };
        for def in declared.into_iter().filter(is_new) {
            let has_overloads = def.unit.dialect.overloads != Overloads::None;
            let signatures =
                if def.kind.is_callable() && !has_overloads { self.resolver.twins(def) } else { &[] };
            for part in self.resolver.definitions_of(def).into_iter().chain(signatures.iter().copied()) {
                defs.extend((!defs.contains(&part)).then_some(part));
            }
        }
        if defs.is_empty() { rest } else { Resolution::Defined(defs) }
    }

    /// The symbols that merely have the name, nearest first.
    fn namesakes(&self, place: Place<'r>) -> Result<Vec<Place<'r>>> {
        let family = Some(place.unit.dialect.family).filter(|_| place.unit.grammar.is_some());
        let distance = |located: &Located<'r>| {
            (located.tree != place.unit.located.tree, Reverse(nearness(located.file.path, place.path())))
        };
        let (mut places, _) = self.declarations(None, place.name(), |files| {
            files.retain(|located| {
                family.is_none_or(|family| {
                    self.resolver.sources.dialect(&located.file).is_some_and(|own| own.family == family)
                })
            });
            files.sort_by_key(|located| (located.file.path != place.path(), distance(located)));
        })?;
        places.retain(|other| other.unit == place.unit || !other.def.is_some_and(|def| def.is(Flags::LOCAL)));
        // What follows a dot is no variable of a file, unless modules are not told from objects.
        let is_member = place.unit.text[..place.span.range().start].ends_with(['.', '>']);
        places.sort_by_key(|other| is_member && other.def.is_some_and(|def| def.parent().kind.is_module()));
        Ok(places)
    }

    pub(super) fn occurrences(&self, unit: &Unit<'r>) -> Result<Option<Vec<(Span, Occurrence)>>> {
        let Some(precise) = &self.precise else { return Ok(None) };
        let placed = |occurrence: Occurrence| {
            let (line, Range { start, end }) =
                (unit.line(occurrence.line).unwrap_or_default(), occurrence.columns.clone());
            (Span { start: line.start + start, end: line.start + end }, occurrence)
        };
        Ok(precise.occurrences(unit.tree, unit.file())?.map(|all| all.into_iter().map(placed).collect()))
    }

    /// What a compiler's index says is at `place`.
    pub(super) fn symbols_at(&self, place: Place<'r>) -> Result<Vec<Symbol>> {
        let mut all = self.occurrences(place.unit)?.unwrap_or_default();
        all.retain(|(span, _)| {
            *span == place.span || !place.span.is_empty() && span.contains(place.span.start)
        });
        let narrowest = all.iter().map(|(span, _)| span.len()).min();
        Ok(all
            .into_iter()
            .filter(|(span, _)| Some(span.len()) == narrowest)
            .map(|(_, occurrence)| occurrence.symbol)
            .collect())
    }

    /// Where the covered files define `symbol`, with the version that they have. `near` comes first.
    pub(super) fn defining(&self, symbol: &Symbol, near: &'r Unit<'r>) -> Result<Vec<(Place<'r>, Symbol)>> {
        let (Some(precise), home) = (&self.precise, near.located.tree) else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for tree in [home]
            .into_iter()
            .chain((0..self.trees().len()).filter(|&tree| tree != home && !symbol.is_local()))
        {
            let files = if symbol.is_local() {
                vec![*near.file()]
            } else {
                precise.files_with(&self.trees()[tree], symbol, true)?
            };
            for file in files {
                let unit = self.read(Located { tree, file })?;
                let definitions = self
                    .occurrences(unit)?
                    .into_iter()
                    .flatten()
                    .filter(|(_, other)| other.is_definition && other.symbol.key() == symbol.key());
                found.extend(definitions.map(|(span, other)| (Place::declaring(unit, span), other.symbol)));
            }
            if tree == home && !found.is_empty() {
                break;
            }
        }
        if found.iter().any(|(_, own)| own.version() == symbol.version()) {
            found.retain(|(_, own)| own.version() == symbol.version());
        }
        Ok(found)
    }

    fn precise_definitions(&self, place: Place<'r>, symbols: &[Symbol]) -> Result<Option<Subject<'r>>> {
        let (mut places, mut link) = (Vec::new(), None);
        for symbol in symbols {
            for (definition, own) in self.defining(symbol, place.unit)? {
                places.extend((!places.contains(&definition)).then_some(definition));
                if own.version() != symbol.version() {
                    let [package, wanted, indexed] =
                        [symbol.package(), symbol.version(), own.version()].map(str::to_owned);
                    link = Some(Link { package, wanted, indexed });
                }
            }
        }
        Ok((!places.is_empty()).then(|| Subject { link, ..Subject::of(places, Evidence::Precise) }))
    }
}

/// The names on a line. The parser's own come first, since some hold more than letters.
pub(super) fn words<'r>(unit: &'r Unit<'r>, line: Span) -> impl Iterator<Item = Span> {
    let text = unit.spelling(line);
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let plain =
        text.split(move |letter| !is_letter(letter)).filter(|word| !word.is_empty()).map(move |word| {
            let start = line.start + (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
            Span { start, end: start + word.len() as u32 }
        });
    let declared = unit
        .facts
        .decls
        .iter()
        .map(|decl| decl.name)
        .filter(|name| line.contains(name.start) && !name.is_empty());
    let mut parsed: Vec<Span> = unit.sites_in(line).iter().map(|(name, _)| *name).chain(declared).collect();
    parsed.sort_unstable();
    let is_covered = |word: &Span| {
        parsed
            .partition_point(|name| name.start <= word.start)
            .checked_sub(1)
            .is_some_and(|before| parsed[before].contains(word.start))
    };
    parsed.extend(Vec::from_iter(plain.filter(|word| !is_covered(word))));
    parsed.sort_unstable();
    parsed.into_iter()
}
