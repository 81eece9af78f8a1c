//! Where a symbol is used. The text index names the files that spell it, and each occurrence there
//! is resolved: to this symbol, to another, or to nothing that is known.
//!
//! Files are taken in a fixed order. If there are many, only as many are read as a page needs.

use std::collections::BTreeMap;

use symtrail_index::facts::{DeclId, Flags, Kind, Span};

use super::spellings::Spellings;
use super::{Evidence, Link, Navigator, Place, Subject};
use crate::error::Result;

use crate::precise::Symbol;
use crate::resolve::{Def, Located, Mention, Resolution, Unit};

/// Up to this much code that spells the name, all of it is read, so that the totals are exact.
const WHOLE_BYTES: u64 = 3 << 20;
/// Past this, a page ends even if it is not full.
const MAX_BYTES: u64 = 4 << 20;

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
        let asked = self.home.unwrap_or(subject.origin.unwrap_or(anchor).unit.located.tree);
        let files = self.candidates(
            &hunt.spellings,
            &hunt.symbols,
            anchor,
            asked,
            wanted.stays_in_repo.then_some(asked),
        )?;
        let size = |located: &Located<'r>| located.file.doc.size.min(WHOLE_BYTES / 4);
        let (is_small, mut bytes) = (files.iter().map(size).sum::<u64>() <= WHOLE_BYTES, 0);
        for (index, located) in files.iter().enumerate().skip(first) {
            if !is_small && (hunt.found.list.len() >= room || bytes >= MAX_BYTES) {
                hunt.found.rest = Some((index, files.len() - index));
                break;
            }
            if !hunt.symbols.is_empty() || hunt.spellings.are_in(&located.file)? {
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
        let name = Mention::of(first.name)?;
        let mut files = self.resolver.sources.mentioning(None, &name)?;
        files.retain(|located| {
            subjects.iter().any(|subject| self.is_kin(located, subject.definitions[0].unit))
        });
        files.sort_by_key(|located| {
            subjects.iter().all(|subject| subject.definitions[0].unit.located.tree != located.tree)
        });
        for located in files {
            if !name.is_in(&located.file)? {
                continue;
            }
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
                    let resolution = match self.resolution(Place::in_text(unit, span)) {
                        known @ Resolution::Defined(_) if !hunt.spellings.is_meant_by(&known) => known,
                        _ => Resolution::Outside {
                            package: self.resolver.keep_text(occurrence[0].1.symbol.package()),
                            name: "",
                        },
                    };
                    hunt.count_other(&resolution);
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
            return Ok(spellings
                .mentions
                .iter()
                .take(1)
                .flat_map(|word| word.all_in(&unit.text))
                .map(|found| (found.into(), false))
                .collect());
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
