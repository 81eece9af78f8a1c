//! One search for references: what each occurrence of the name in a file turns out to be.

use std::collections::BTreeMap;

use foldhash::HashMap;
use symtrail_index::facts::{DeclId, Flags, Kind, Span};

use super::precise::link_between;
use super::spellings::Spellings;
use super::{Evidence, Navigator, Place, Reference, References, Tests, Wanted};
use crate::error::Result;
use crate::precise::{Occurrence, Symbol};
use crate::resolve::{Def, Resolution, Unit};

pub(super) struct Hunt<'r> {
    pub(super) spellings: Spellings<'r>,
    /// What compilers' indexes call the symbol. The last is of its indexed version.
    pub(super) symbols: Vec<Symbol>,
    pub(super) outside: Option<String>,
    pub(super) wanted: Wanted,
    pub(super) provider: Option<&'r Unit<'r>>,
    /// How the other declarations that were met stand to the symbol.
    pub(super) bearings: HashMap<Def<'r>, Bearing>,
    pub(super) found: References<'r>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bearing {
    Unrelated,
    /// It only passes the symbol on, as the `work` of `{ work }` does.
    Shorthand,
    /// A call of it can run the symbol.
    Overridden,
}

impl<'r> Navigator<'r> {
    pub(super) fn examine(&self, unit: &'r Unit<'r>, hunt: &mut Hunt<'r>) -> Result<()> {
        let (before, mut spans) = (hunt.found.list.len(), self.spelt_in(unit, &hunt.spellings));
        let occurrences =
            if hunt.symbols.is_empty() { Vec::new() } else { self.occurrences(unit)?.unwrap_or_default() };
        for same in occurrences.chunk_by(|left, right| left.0 == right.0) {
            let place = Place::in_text(unit, same[0].0);
            if self.settle_precisely(place, same, spans.contains_key(&place.span), hunt)? {
                spans.remove(&place.span);
            }
        }
        let mut link = None;
        for (span, is_declared) in spans {
            let resolution = self.resolution(Place::in_text(unit, span));
            let mut reference = reference(unit, span, Evidence::Resolved);
            if self.is_use(&reference, &resolution, hunt) {
                reference.link = link.get_or_insert_with(|| self.resolver.link(unit, hunt.provider?)).clone();
                reference.is_definition =
                    is_declared && hunt.spellings.defs.iter().any(|def| def.unit == unit && def.name == span);
                hunt.add(reference);
            } else if resolution == Resolution::Unknown {
                hunt.add(Reference { evidence: Evidence::SearchBased, ..reference });
            } else {
                hunt.count_other(&resolution);
            }
        }
        hunt.found.list[before..].sort_by_key(|reference| reference.place.span);
        Ok(())
    }

    /// Accounts for `place` by what an index has there. False if that is left to the resolver.
    fn settle_precisely(
        &self,
        place: Place<'r>,
        there: &[(Span, Occurrence)],
        is_spelt: bool,
        hunt: &mut Hunt<'r>,
    ) -> Result<bool> {
        let is_it = |one: &&Occurrence| hunt.symbols.iter().any(|wanted| wanted.key() == one.symbol.key());
        if let Some(one) = there.iter().map(|(_, one)| one).find(is_it) {
            let link = hunt.symbols.last().and_then(|indexed| link_between(&one.symbol, indexed));
            let precise = reference(place.unit, place.span, Evidence::Precise);
            hunt.add(Reference { link, is_definition: one.is_definition, ..precise });
            return Ok(true);
        }
        if !is_spelt {
            return Ok(true);
        }
        let (other, resolution) = (&there[0].1.symbol, self.resolution(place));
        let is_ours = other.is_local() || hunt.symbols.iter().any(|own| own.package() == other.package());
        if !hunt.spellings.is_meant_by(&resolution) && matches!(resolution, Resolution::Defined(_)) {
            return Ok(false);
        }
        // An index knows a constructor apart from its type, whose users want both.
        let constructs = hunt.spellings.defs.iter().any(|def| def.kind.is_type())
            && reference(place.unit, place.span, Evidence::Precise).is_call;
        // Indexers also name symbols of their own package that they never define.
        let is_dangling = is_ours
            && hunt.spellings.is_meant_by(&resolution)
            && self.defining(other, place.unit)?.is_empty();
        if constructs || is_dangling {
            return Ok(false);
        }
        hunt.count_other(&match is_ours {
            true => Resolution::Unknown,
            false => Resolution::Outside { package: self.resolver.keep_text(other.package()), name: "" },
        });
        Ok(true)
    }

    fn is_use(&self, reference: &Reference<'r>, resolution: &Resolution<'r>, hunt: &mut Hunt<'r>) -> bool {
        let (other, own) = match (resolution, hunt.spellings.defs.first()) {
            (Resolution::Outside { package, .. }, _) => return hunt.outside.as_deref() == Some(package),
            _ if hunt.spellings.is_meant_by(resolution) => return true,
            (Resolution::Defined(defs), Some(&own)) => (defs[0], own),
            _ => return false,
        };
        if own.is_constructor() && !own.unit.dialect.names_constructors {
            return reference.is_call && other == own.parent();
        }
        let spellings = &hunt.spellings;
        let bearing = *hunt.bearings.entry(other).or_insert_with(|| {
            if other.parent().is(Flags::LITERAL) && spellings.is_meant_by(&self.resolution(other.into())) {
                Bearing::Shorthand
            } else if spellings.defs.iter().any(|&own| self.is_dispatched_to(other, own)) {
                Bearing::Overridden
            } else {
                Bearing::Unrelated
            }
        });
        let is_dispatch = bearing == Bearing::Overridden && reference.is_call;
        if is_dispatch && !hunt.found.overridden.contains(&other.into()) {
            hunt.found.overridden.push(other.into());
        }
        bearing == Bearing::Shorthand || is_dispatch && hunt.wanted.includes_dispatch
    }

    /// Where the code of `unit` has one of the names, and whether it declares it there.
    fn spelt_in(&self, unit: &'r Unit<'r>, spellings: &Spellings<'r>) -> BTreeMap<Span, bool> {
        if Place::from(unit.def(DeclId::FILE)).lack_of_facts().is_some() {
            return spellings
                .mentions
                .iter()
                .take(spellings.names.len())
                .flat_map(|word| word.all_in(&unit.text))
                .map(|found| (found.into(), false))
                .collect();
        }
        let (mut spans, mut names) = (BTreeMap::new(), spellings.names.clone());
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
        spans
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
            Resolution::Defined(defs) => {
                let other = Place::from(defs[0]);
                let name = other.full_name();
                let is_vague = name == other.name()
                    || self.spellings.defs.first().is_some_and(|&own| Place::from(own).full_name() == name);
                if is_vague { format!("the {name} of {}", other.path()) } else { name }
            }
            Resolution::Outside { package: "", .. } => "from a library".to_owned(),
            Resolution::Outside { package, .. } => format!("from {package}"),
            Resolution::Unknown => "other symbols".to_owned(),
        };
        *self.found.others.entry(what).or_default() += 1;
    }
}
