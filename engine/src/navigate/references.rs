//! Where a symbol is used. The text index names the files that spell it, and each occurrence there
//! is resolved: to this symbol, to another, or to nothing that is known.
//!
//! Files are taken in a fixed order. If there are many, only as many are read as a page needs.

use std::collections::BTreeMap;

use symtrail_index::facts::{DeclId, Flags, Kind, Modules, Span};

use super::spellings::Spellings;
use super::{Evidence, Link, Navigator, Place, Subject};
use crate::error::Result;
use crate::pattern::Haystack;
use crate::precise::Symbol;
use crate::resolve::{Def, Located, Resolution, Unit, whole_word};

/// Up to this much code that spells the name, all of it is read, so that the totals are exact.
const WHOLE_BYTES: u64 = 3 << 20;
/// Past this, a page ends even if it is not full.
const MAX_BYTES: u64 = 6 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tests {
    #[default]
    Include,
    Exclude,
    Only,
}

#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub stays_in_repo: bool,
    pub includes_definition: bool,
    pub tests: Tests,
}

#[derive(Clone)]
pub struct Reference<'r> {
    pub place: Place<'r>,
    pub evidence: Evidence,
    pub is_call: bool,
    pub is_definition: bool,
    pub link: Option<Link>,
}

#[derive(Default)]
pub struct References<'r> {
    /// Those that are known, and then those that merely have the name. Each by repository, tier and path.
    pub list: Vec<Reference<'r>>,
    /// What the name's other occurrences are, with how many there are of each.
    pub others: BTreeMap<String, usize>,
    /// How many were left out for being, or not being, in tests.
    pub filtered: usize,
    /// Where to go on, and how many files are left from there.
    pub rest: Option<(usize, usize)>,
}

/// One search for references.
struct Hunt<'r> {
    spellings: Spellings<'r>,
    symbols: Vec<Symbol>,
    outside: Option<String>,
    wanted: Wanted,
    provider: Option<&'r Unit<'r>>,
    found: References<'r>,
}

impl<'r> Navigator<'r> {
    /// Reads the candidate files from number `first` on, until `room` references are found.
    pub fn references(
        &self,
        subject: &Subject<'r>,
        wanted: Wanted,
        first: usize,
        room: usize,
    ) -> Result<References<'r>> {
        let anchor = subject
            .defs()
            .next()
            .map(Place::from)
            .or(subject.origin)
            .or(subject.definitions.first().copied());
        let Some(anchor) = anchor else { return Ok(References::default()) };
        // A constructor is used under its type's name. Where both were found, the type is meant.
        let has_type = subject.defs().any(|def| def.kind.is_type());
        let mut defs = subject.defs().filter(|def| !has_type || def.kind != Kind::Constructor).peekable();
        let name = defs
            .peek()
            .filter(|def| def.kind == Kind::Constructor)
            .map_or(subject.name, |def| def.parent().name());
        let mut symbols = subject.symbols.clone();
        for &definition in subject.definitions.iter().filter(|_| subject.evidence != Evidence::SearchBased) {
            symbols.extend(self.symbols_at(definition)?.into_iter().take(1));
        }
        let mut hunt = Hunt {
            spellings: self.spellings(name, defs)?,
            symbols,
            outside: subject.outside.clone(),
            wanted,
            provider: subject.definitions.first().map(|place| place.unit),
            found: References::default(),
        };
        let files = self.candidates(&hunt, anchor, subject.origin)?;
        let size = |located: &Located<'r>| located.file.doc.size.min(WHOLE_BYTES / 4);
        let (is_small, mut bytes) = (files.iter().map(size).sum::<u64>() <= WHOLE_BYTES, 0);
        for (index, located) in files.iter().enumerate().skip(first) {
            if !is_small && (hunt.found.list.len() >= room || bytes >= MAX_BYTES) {
                hunt.found.rest = Some((index, files.len() - index));
                break;
            }
            if self.spells(located, &hunt)? {
                self.examine(self.read(*located)?, &mut hunt)?;
                bytes += size(located);
            }
        }
        hunt.found.list.sort_by_key(|reference| reference.evidence == Evidence::SearchBased);
        self.resolver.check()?;
        Ok(hunt.found)
    }

    /// How often each of several symbols of one name is used, and whether those are all the uses.
    pub fn use_counts(&self, subjects: &[Subject<'r>]) -> Result<(Vec<usize>, bool)> {
        let (mut counts, mut bytes) = (vec![0; subjects.len()], 0);
        let Some(first) = subjects.first() else { return Ok((counts, true)) };
        let mut files = self.resolver.sources.mentioning(None, first.name)?;
        files.retain(|located| {
            subjects.iter().any(|subject| self.is_kin(located, subject.definitions[0].unit))
        });
        files.sort_by_key(|located| {
            subjects.iter().all(|subject| subject.definitions[0].unit.located.tree != located.tree)
        });
        for located in files {
            bytes += located.file.doc.size.min(WHOLE_BYTES / 4);
            if bytes > WHOLE_BYTES {
                return Ok((counts, false));
            }
            let unit = self.read(located)?;
            for (_, site) in unit.sites().filter(|(name, _)| unit.spelling(*name) == first.name) {
                let Resolution::Defined(defs) = self.resolver.resolve(unit, site) else { continue };
                for (count, subject) in counts.iter_mut().zip(subjects) {
                    *count += usize::from(subject.defs().any(|def| defs.contains(&def)));
                }
            }
        }
        Ok((counts, true))
    }

    /// The calls of a function. [`Place::enclosing`] gives each caller.
    pub fn callers(&self, function: Place<'r>, wanted: Wanted) -> Result<References<'r>> {
        let subject = Subject::of(vec![function], Evidence::Resolved);
        let mut found =
            self.references(&subject, Wanted { includes_definition: false, ..wanted }, 0, usize::MAX)?;
        found.list.retain(|reference| reference.is_call);
        Ok(found)
    }

    /// What a function calls, in the order of its text.
    pub fn callees(&self, function: Place<'r>) -> Result<Vec<Subject<'r>>> {
        let (unit, extent) = (function.unit, function.def.map_or(function.span, |def| def.extent));
        let calls = unit.sites_in(extent).iter().filter(|(_, site)| unit.call_of(*site).is_some());
        calls.map(|&(name, _)| self.subject(Place::in_text(unit, name))).collect()
    }

    fn candidates(
        &self,
        hunt: &Hunt<'r>,
        anchor: Place<'r>,
        origin: Option<Place<'r>>,
    ) -> Result<Vec<Located<'r>>> {
        let is_confined = |def: &Def<'r>| {
            let is_in_source =
                def.unit.dialect.modules == Modules::Includes && !crate::resolve::is_header(def.unit.path());
            // An argument may be passed by its parameter's name.
            def.is(Flags::LOCAL)
                && (def.kind != Kind::Parameter
                    || def.parent().name.is_empty()
                    || !def.unit.dialect.names_arguments)
                || is_in_source && def.is(Flags::PRIVATE | Flags::TEXTUAL)
        };
        if hunt.spellings.defs.first().is_some_and(is_confined)
            || hunt.spellings.defs.is_empty() && hunt.symbols.first().is_some_and(Symbol::is_local)
        {
            return Ok(vec![anchor.unit.located]);
        }
        let (asked, defining) = (origin.unwrap_or(anchor).unit.located.tree, anchor.unit.located.tree);
        let (tree, sources) =
            (hunt.wanted.stays_in_repo.then_some(self.home.unwrap_or(asked)), self.resolver.sources);
        let mut files = Vec::new();
        for word in hunt.spellings.names.iter().chain(&hunt.spellings.stems).filter(|word| !word.is_empty()) {
            files.extend(
                sources
                    .mentioning(tree, word)?
                    .into_iter()
                    .filter(|located| self.is_kin(located, anchor.unit)),
            );
        }
        if let Some(precise) = &self.precise {
            for (index, other) in
                self.trees().iter().enumerate().filter(|(index, other)| {
                    tree.is_none_or(|tree| tree == *index) && precise.has_index(other)
                })
            {
                for symbol in &hunt.symbols {
                    files.extend(
                        precise
                            .files_with(other, symbol, false)?
                            .into_iter()
                            .map(|file| Located { tree: index, file }),
                    );
                }
            }
        }
        let is_copy = |tree: usize| {
            let labels = sources.view.labels(&self.trees()[tree]);
            tree != asked && tree != defining && (labels.fork == Some(true) || labels.archived == Some(true))
        };
        files.retain(|located| sources.view.setting.catalog.is_empty() || !is_copy(located.tree));
        // Where the name has other meanings too, the symbol's own uses are likeliest near it.
        let is_near = |located: &Located<'r>| {
            crate::resolve::nearness(located.file.path, anchor.path())
                == anchor.path().matches('/').count().max(1)
        };
        files.sort_by_cached_key(|located| {
            let is_own = located.tree == defining;
            let is_defining = is_own && located.file.path == anchor.path();
            (
                !is_own,
                located.tree != asked,
                located.tree,
                !is_defining,
                located.file.doc.tier(),
                !(is_own && is_near(located)),
                located.file.path,
            )
        });
        files.dedup_by_key(|located| (located.tree, located.file.path));
        Ok(files)
    }

    /// The index only says that a file may spell a name, and its text is far cheaper to read than its facts.
    fn spells(&self, located: &Located<'r>, hunt: &Hunt<'r>) -> Result<bool> {
        if !hunt.symbols.is_empty() {
            return Ok(true);
        }
        let text = located.file.text()?;
        let is_letter =
            |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        Ok(hunt.spellings.names.iter().chain(&hunt.spellings.stems).any(|word| {
            let is_whole = |at: usize| {
                !is_letter(text.as_bytes().get(at.wrapping_sub(1)))
                    && !is_letter(text.as_bytes().get(at + word.len()))
            };
            memchr::memmem::find_iter(text.as_bytes(), word).any(is_whole)
        }))
    }

    fn examine(&self, unit: &'r Unit<'r>, hunt: &mut Hunt<'r>) -> Result<()> {
        let before = hunt.found.list.len();
        let mut spans = self.spelt_in(unit, &hunt.spellings)?;
        for (span, occurrence) in self
            .occurrences(unit)?
            .filter(|_| !hunt.symbols.is_empty())
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .chunk_by(|left, right| left.0 == right.0)
            .map(|same| (same[0].0, same))
        {
            let is_it = |symbol: &Symbol| hunt.symbols.iter().find(|wanted| wanted.key() == symbol.key());
            let own = occurrence.iter().find_map(|(_, one)| Some((one, is_it(&one.symbol)?)));
            let was_spelt = spans.remove(&span).is_some();
            match own {
                Some((one, _)) => {
                    let indexed = hunt.symbols.last().map_or("", Symbol::version);
                    let [package, wanted, indexed] =
                        [one.symbol.package(), one.symbol.version(), indexed].map(str::to_owned);
                    let link = (wanted != indexed).then_some(Link { package, wanted, indexed });
                    hunt.add(Reference {
                        link,
                        is_definition: one.is_definition,
                        ..reference(unit, span, Evidence::Precise)
                    });
                }
                // An index knows a constructor apart from its type, whose users want both.
                None if was_spelt
                    && hunt.spellings.defs.iter().any(|def| def.kind.is_type())
                    && reference(unit, span, Evidence::Precise).is_call =>
                {
                    _ = spans.insert(span, false)
                }
                None if was_spelt => {
                    let resolution = self.resolution(Place::in_text(unit, span));
                    hunt.count_other(if hunt.spellings.is_meant_by(&resolution) {
                        &Resolution::Unknown
                    } else {
                        &resolution
                    });
                }
                None => {}
            }
        }
        let mut link = None;
        for (span, is_declared) in spans {
            let resolution = self.resolution(Place::in_text(unit, span));
            let is_it = match &resolution {
                Resolution::Outside { package, .. } => hunt.outside.as_deref() == Some(package),
                _ => hunt.spellings.is_meant_by(&resolution),
            };
            if is_it {
                let link = link.get_or_insert_with(|| self.resolver.link(unit, hunt.provider?)).clone();
                let is_definition =
                    is_declared && hunt.spellings.defs.iter().any(|def| def.unit == unit && def.name == span);
                hunt.add(Reference { link, is_definition, ..reference(unit, span, Evidence::Resolved) });
            } else if resolution == Resolution::Unknown {
                hunt.add(reference(unit, span, Evidence::SearchBased));
            } else {
                hunt.count_other(&resolution);
            }
        }
        hunt.found.list[before..].sort_by_key(|reference| reference.place.span);
        Ok(())
    }

    /// Where the code of `unit` has one of the names, and whether it declares it there.
    fn spelt_in(&self, unit: &'r Unit<'r>, spellings: &Spellings<'r>) -> Result<BTreeMap<Span, bool>> {
        let mut spans = BTreeMap::new();
        if Place::from(unit.def(DeclId::FILE)).lack_of_facts().is_some() {
            let (pattern, mut folded) = (whole_word(spellings.names[0])?, Vec::new());
            let haystack = Haystack::new(unit.text.as_bytes(), &mut folded);
            let matches = std::iter::successors(pattern.find(&haystack, 0), |last| {
                pattern.find(&haystack, last.end.max(last.start + 1))
            });
            return Ok(matches.map(|found| (found.into(), false)).collect());
        }
        let mut names = spellings.names.clone();
        names.extend(
            self.imports_of(unit, spellings)
                .into_iter()
                .map(Def::name)
                .filter(|name| !matches!(*name, "default" | "_")),
        );
        names.sort_unstable();
        names.dedup();
        for name in names {
            let is_spelt =
                |span: &Span| span.len() as usize == name.len() && unit.text.get(span.range()) == Some(name);
            spans.extend(unit.sites().map(|(span, _)| span).filter(is_spelt).map(|span| (span, false)));
            let declared = unit
                .named(name)
                .into_iter()
                .filter(|def| is_spelt(&def.name) && def.kind != Kind::Extension && !def.is(Flags::REFINED));
            spans.extend(declared.map(|def| (def.name, true)));
        }
        Ok(spans)
    }
}

fn reference<'r>(unit: &'r Unit<'r>, span: Span, evidence: Evidence) -> Reference<'r> {
    let is_call = unit.sites_in(span).iter().any(|(_, site)| unit.call_of(*site).is_some());
    Reference { place: Place::in_text(unit, span), evidence, is_call, is_definition: false, link: None }
}

impl<'r> Hunt<'r> {
    fn add(&mut self, reference: Reference<'r>) {
        if reference.is_definition && !self.wanted.includes_definition {
            return;
        }
        match self.wanted.tests {
            Tests::Exclude | Tests::Only
                if reference.place.is_test() != (self.wanted.tests == Tests::Only) =>
            {
                self.found.filtered += 1
            }
            _ => self.found.list.push(reference),
        }
    }

    fn count_other(&mut self, resolution: &Resolution<'r>) {
        let what = match resolution {
            Resolution::Defined(defs) if defs[0].is(Flags::LOCAL) => "locals".to_owned(),
            Resolution::Defined(defs) => match Place::from(defs[0]) {
                other
                    if self
                        .spellings
                        .defs
                        .first()
                        .is_some_and(|&own| Place::from(own).full_name() == other.full_name()) =>
                {
                    format!("the {} of {}", other.full_name(), other.path())
                }
                other => other.full_name(),
            },
            Resolution::Outside { package: "", .. } => "from a library".to_owned(),
            Resolution::Outside { package, .. } => format!("from {package}"),
            Resolution::Unknown => "other symbols".to_owned(),
        };
        *self.found.others.entry(what).or_default() += 1;
    }
}
