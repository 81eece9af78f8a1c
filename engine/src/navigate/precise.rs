//! What compilers' indexes say of a place.

use std::ops::Range;

use symtrail_index::facts::Span;

use super::{Evidence, Link, Navigator, Place, Subject};
use crate::error::Result;
use crate::precise::{Occurrence, Symbol};
use crate::resolve::{Located, Unit};

impl<'r> Navigator<'r> {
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

    pub(super) fn precise_definitions(
        &self,
        place: Place<'r>,
        symbols: &[Symbol],
    ) -> Result<Option<Subject<'r>>> {
        let (mut places, mut link) = (Vec::new(), None);
        for symbol in symbols {
            for (definition, own) in self.defining(symbol, place.unit)? {
                places.extend((!places.contains(&definition)).then_some(definition));
                link = link_between(symbol, &own).or(link);
            }
        }
        Ok((!places.is_empty()).then(|| Subject { link, ..Subject::of(places, Evidence::Precise) }))
    }

    /// The subject's symbols where it was asked for, and then where it is defined.
    pub(super) fn symbols_of(&self, subject: &Subject<'r>) -> Result<Vec<Symbol>> {
        let mut symbols = subject.symbols.clone();
        for &definition in subject.definitions.iter().filter(|_| subject.evidence != Evidence::SearchBased) {
            symbols.extend(self.symbols_at(definition)?.into_iter().take(1));
        }
        Ok(symbols)
    }
}

/// None if a use and its definition are of one version.
pub(super) fn link_between(used: &Symbol, defined: &Symbol) -> Option<Link> {
    (used.version() != defined.version()).then(|| {
        let [package, wanted, indexed] =
            [used.package(), used.version(), defined.version()].map(str::to_owned);
        Link { package, wanted, indexed }
    })
}
