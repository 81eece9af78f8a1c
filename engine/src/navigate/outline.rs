use symtrail_index::facts::{Flags, Kind};

use super::Place;
use crate::resolve::Def;

pub struct Entry<'r> {
    pub place: Place<'r>,
    /// How many entries it lies in.
    pub depth: usize,
}

impl<'r> Place<'r> {
    /// The symbols of its file, in the order of the text, without what lies inside functions.
    pub fn outline(&self) -> Vec<Entry<'r>> {
        let unit = self.unit;
        // Where each method has an extension of its own, as in Go, the method says all.
        let is_block = |def: Def<'r>| {
            def.kind == Kind::Extension && def.children().all(|member| member.extent != def.extent)
        };
        let is_listed = |def: Def<'r>| unit.facts.is_symbol(def.id) || is_block(def);
        let is_hidden = |def: Def<'r>| {
            def.ancestry().any(|outer| outer.is(Flags::LOCAL) && outer.kind != Kind::TypeParameter)
        };
        let defs = unit.defs().filter(|&def| is_listed(def) && !is_hidden(def));
        let entry = |def: Def<'r>| Entry {
            place: def.into(),
            depth: def.ancestry().skip(1).filter(|&outer| is_listed(outer)).count(),
        };
        let mut entries: Vec<Entry<'r>> = defs.map(entry).collect();
        entries.sort_by_key(|entry| entry.place.span);
        entries.dedup_by_key(|entry| entry.place.span);
        entries
    }

    /// The symbol of its file whose name starts at that byte of that line.
    pub fn symbol_at(&self, line: u32, name: std::ops::Range<usize>) -> Self {
        let start = self.unit.line(line).unwrap_or_default().range().start;
        Self::declaring(self.unit, (start + name.start..start + name.end).into())
    }
}
