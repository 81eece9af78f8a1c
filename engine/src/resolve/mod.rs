//! Works out what names mean, from the facts of just the files that a question leads to.
//!
//! The resolver is a lazy evaluator of the facts' expressions, in which a value stands for a type.
//! It follows scopes, imports and declared or evident types, and never guesses among namesakes:
//! what it cannot follow is unknown. All that it learns lasts for one call, so nothing can go stale.

mod calls;
mod evaluate;
mod generics;
mod lineage;
mod members;
mod memo;
mod mention;
mod modules;
mod outside;
mod overloads;
mod scopes;
mod sites;
mod sources;
mod twins;
mod unit;
mod value;

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
use foldhash::HashMap;
use memo::Memo;
pub(crate) use mention::Mention;
pub use modules::Link;
pub(crate) use modules::{folder_of, is_header, nearness};
pub(crate) use sites::Resolution;
pub(crate) use sources::{Located, Sources};
use symtrail_index::facts::{ExprId, Grammar, Space};
use symtrail_index::{DocId, SegmentId};
use typed_arena::Arena;
pub(crate) use unit::{Def, Unit};
use value::{Meaning, Value};

use crate::error::{Error, Result};

/// The memory of one call's resolver.
#[derive(Default)]
pub(crate) struct Arenas<'r> {
    units: Arena<Unit<'r>>,
    values: Bump,
}

pub(crate) struct Resolver<'r> {
    pub(crate) sources: &'r Sources<'r>,
    arenas: &'r Arenas<'r>,
    units: RefCell<HashMap<(usize, SegmentId, DocId), &'r Unit<'r>>>,
    preludes: RefCell<HashMap<Grammar, Option<&'r Unit<'r>>>>,
    /// The first error that was met. Until the call ends, what it hid counts as unknown.
    failure: RefCell<Option<Error>>,
    depth: Cell<u32>,
    fuel: Cell<u32>,
    /// How often an evaluation was cut short, by a cycle or a limit.
    cuts: Cell<u32>,
    values: Memo<(u32, ExprId), Value<'r>>,
    meanings: Memo<(u32, ExprId), Meaning<'r>>,
    declared: Memo<Def<'r>, Value<'r>>,
    in_scope: Memo<(Def<'r>, &'r str, Space, u32), Meaning<'r>>,
    lineages: Memo<(Def<'r>, usize), lineage::Lineage<'r>>,
    twins: Memo<Def<'r>, &'r [Def<'r>]>,
    modules: modules::Known<'r>,
}

impl<'r> Resolver<'r> {
    pub(crate) fn new(sources: &'r Sources<'r>, arenas: &'r Arenas<'r>) -> Self {
        let (units, preludes, failure, depth, fuel, cuts) = Default::default();
        let (values, meanings, declared, in_scope, lineages, twins, modules) = Default::default();
        Self {
            sources,
            arenas,
            units,
            preludes,
            failure,
            depth,
            fuel,
            cuts,
            values,
            meanings,
            declared,
            in_scope,
            lineages,
            twins,
            modules,
        }
    }

    /// Whether all that was read so far could be read.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub(crate) fn or_default<T: Default, E: Into<Error>>(&self, result: std::result::Result<T, E>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error.into());
            T::default()
        })
    }

    pub(crate) fn unit(&self, located: Located<'r>) -> Option<&'r Unit<'r>> {
        let key = (located.tree, located.file.segment_id, located.file.id);
        if let Some(unit) = self.units.borrow().get(&key) {
            return Some(unit);
        }
        let unit =
            self.or_default(Unit::read(self.sources, located, self.arenas.units.len() as u32).map(Some))?;
        Some(self.units.borrow_mut().entry(key).or_insert(self.arenas.units.alloc(unit)))
    }

    fn unit_at(&self, tree: usize, path: &str) -> Option<&'r Unit<'r>> {
        self.unit(self.or_default(self.sources.find(tree, path))?)
    }

    fn prelude(&self, beside: &'r Unit<'r>) -> Option<&'r Unit<'r>> {
        let grammar = beside.grammar?;
        *self.preludes.borrow_mut().entry(grammar).or_insert_with(|| {
            let (text, facts) = self.sources.parser.prelude(grammar)?;
            Some(self.arenas.units.alloc(beside.prelude(text, facts, self.arenas.units.len() as u32)))
        })
    }

    fn keep<T: Copy>(&self, item: T) -> &'r T {
        self.arenas.values.alloc(item)
    }

    fn keep_all<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &'r [T] {
        self.arenas.values.alloc_slice_copy(&Vec::from_iter(items))
    }

    pub(crate) fn keep_text(&self, text: &str) -> &'r str {
        self.arenas.values.alloc_str(text)
    }
}
