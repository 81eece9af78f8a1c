//! From a gram to its postings: a trie three levels deep, whose nodes hold their children as a
//! bitmap. A lookup reads three records, and a class of characters is one AND at each level.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::alphabet::{SYMBOLS, SymbolSet};
use super::plan::Gram;
use super::postings;
use super::run::{Run, TAILS};
use crate::error::Result;
use crate::id_set::{IdSet, set_bits};
use crate::pages::{Array, PageWriter, Pages};

/// Postings are written as they are merged, so that they are never all in memory beside the runs.
const MERGED_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GramSections {
    root: Array<Node>,
    firsts: Array<Node>,
    pairs: Array<Node>,
    lists: Array<List>,
    postings: Array<u8>,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Node {
    symbols: [u32; 4],
    /// Where this node's children start in the next level.
    first_child: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct List {
    start: u32,
    end: u32,
    pub(super) count: u32,
}

impl Node {
    fn leading_to(children: &[impl Sized]) -> Self {
        Self { symbols: [0; 4], first_child: children.len() as u32 }
    }

    fn add(&mut self, symbol: usize) {
        self.symbols[symbol / 32] |= 1 << (symbol % 32);
    }

    fn children(&self, wanted: SymbolSet) -> impl Iterator<Item = u32> + use<> {
        let (present, first_child) = (SymbolSet(bytemuck::cast(self.symbols)), self.first_child);
        (present & wanted).iter().map(move |symbol| first_child + present.rank(symbol))
    }
}

/// The grams of a segment's blocks, or of its paths.
pub(crate) struct GramIndex<'a> {
    pub(crate) pages: &'a Pages,
    pub(crate) sections: &'a GramSections,
    /// The number of ids.
    pub(crate) universe: u32,
}

impl GramIndex<'_> {
    /// Calls `visit` with the list of each trigram that `gram` stands for, until it returns false.
    pub(super) fn lists(&self, gram: &Gram, mut visit: impl FnMut(&List) -> Result<bool>) -> Result<()> {
        let Self { pages, sections, .. } = self;
        for first in pages.get(sections.root, 0)?.children(gram.0[0]) {
            for pair in pages.get(sections.firsts, first)?.children(gram.0[1]) {
                for list in pages.get(sections.pairs, pair)?.children(gram.0[2]) {
                    if !visit(pages.get(sections.lists, list)?)? {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the ids of `gram` to `found`. It may leave out those that are not in `wanted`.
    pub(super) fn read(&self, gram: &Gram, wanted: Option<&IdSet>, found: &mut IdSet) -> Result<()> {
        self.lists(gram, |list| {
            let bytes = self.pages.slice(self.sections.postings, list.start..list.end)?;
            postings::decode(bytes, list.count, self.universe, wanted, found);
            Ok(true)
        })
    }

    /// Keeps those of `ids`, which ascend, that have `gram`. It must stand for just one trigram.
    pub(super) fn probe(&self, gram: &Gram, ids: &mut Vec<u32>) -> Result<()> {
        let (postings, mut asked) = (self.sections.postings, std::mem::take(ids));
        self.lists(gram, |list| {
            if postings::is_dense(list.count, self.universe) {
                for &id in &asked {
                    let byte = self.pages.get(postings, list.start + id / 8)?;
                    ids.extend((byte >> (id % 8) & 1 == 1).then_some(id));
                }
            } else {
                postings::retain(self.pages.slice(postings, list.start..list.end)?, list.count, &mut asked);
                std::mem::swap(ids, &mut asked);
            }
            Ok(false)
        })
    }
}

impl GramSections {
    /// Merges `runs`, which are in the order of their ids, and writes them.
    pub(crate) fn write(out: &mut PageWriter, runs: &[Run], universe: u32) -> Result<Self> {
        let merged = (0..SYMBOLS).step_by(MERGED_AT_ONCE).flat_map(|start| {
            let firsts = (start..start + MERGED_AT_ONCE).into_par_iter().with_max_len(1);
            firsts.map(|first| merge(runs, first, universe)).collect::<Vec<_>>()
        });
        let (mut root, mut firsts, mut pairs, mut lists) =
            (Node::default(), Vec::new(), Vec::new(), Vec::new());
        let mut postings = out.begin()?;
        for (symbol, merged) in merged.enumerate().filter(|(_, merged)| !merged.lists.is_empty()) {
            root.add(symbol);
            let mut first = Node::leading_to(&pairs);
            for group in merged.lists.chunk_by(|(left, _), (right, _)| left / SYMBOLS == right / SYMBOLS) {
                first.add(group[0].0 / SYMBOLS);
                let mut pair = Node::leading_to(&lists);
                for (tail, list) in group {
                    pair.add(tail % SYMBOLS);
                    lists.push(List {
                        start: list.start + postings.len(),
                        end: list.end + postings.len(),
                        ..*list
                    });
                }
                pairs.push(pair);
            }
            firsts.push(first);
            out.extend(&mut postings, &merged.bytes)?;
        }
        Ok(Self {
            postings,
            lists: out.array(&lists)?,
            pairs: out.array(&pairs)?,
            firsts: out.array(&firsts)?,
            root: out.array(&[root])?,
        })
    }
}

/// The encoded lists of the grams that share a first symbol, by their other two.
#[derive(Default)]
struct Merged {
    lists: Vec<(usize, List)>,
    bytes: Vec<u8>,
}

fn merge(runs: &[Run], first: usize, universe: u32) -> Merged {
    let (mut merged, mut ids) = (Merged::default(), Vec::new());
    for group in by_tail(runs, first).chunk_by(|left, right| left.tail == right.tail) {
        ids.clear();
        for entry in group {
            ids.extend(set_bits(entry.mask).map(|bit| entry.base + bit));
        }
        let start = merged.bytes.len() as u32;
        postings::encode(&ids, universe, &mut merged.bytes);
        let list = List { start, end: merged.bytes.len() as u32, count: ids.len() as u32 };
        merged.lists.push((group[0].tail as usize, list));
    }
    merged
}

#[derive(Clone, Copy, Default)]
struct Entry {
    tail: u32,
    base: u32,
    mask: u64,
}

/// The grams that start with `first`, sorted, with the runs of each in order.
fn by_tail(runs: &[Run], first: usize) -> Vec<Entry> {
    let entries = || {
        runs.iter().flat_map(|run| {
            run.grams(first).map(|(tail, mask)| Entry { tail: tail as u32, base: run.base, mask })
        })
    };
    // For one edited file, clearing the counters below would take longer than all else.
    if runs.len() <= 2 {
        let mut sorted: Vec<Entry> = entries().collect();
        sorted.sort_by_key(|entry| entry.tail);
        return sorted;
    }
    let mut next = vec![0u32; TAILS];
    entries().for_each(|entry| next[entry.tail as usize] += 1);
    let total = next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut sorted = vec![Entry::default(); total as usize];
    entries().for_each(|entry| {
        sorted[next[entry.tail as usize] as usize] = entry;
        next[entry.tail as usize] += 1;
    });
    sorted
}
