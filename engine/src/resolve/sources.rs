//! Where facts come from: a segment's sidecar, or else the parser, on demand and within a budget.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use symtrail_index::facts::{Class, Dialect, Facts, Head, Key, Parsed, Parser};
use symtrail_index::{DocId, File, Segment, SegmentId, Slice, file_stem};

use super::Mention;

use crate::error::Result;
use crate::on_demand::OnDemand;
use crate::{Budget, Tree, View};

/// A file, and the index of its tree.
#[derive(Clone, Copy)]
pub(crate) struct Located<'r> {
    pub(crate) tree: usize,
    pub(crate) file: File<'r>,
}

pub(crate) struct Sources<'r> {
    pub(crate) view: &'r View<'r>,
    pub(crate) trees: &'r [Tree<'r>],
    pub(crate) parser: &'r dyn Parser,
    pub(crate) budget: Budget<'r>,
    /// The slices of each segment, in the order of their documents.
    slices: OnceLock<BTreeMap<SegmentId, Vec<(usize, &'r Slice)>>>,
    pub(crate) on_demand: OnDemand<'r>,
}

impl<'r> Sources<'r> {
    pub(crate) fn new(view: &'r View<'r>, trees: &'r [Tree<'r>], budget: Budget<'r>) -> Self {
        let parser = view.setting.parser;
        Self { view, trees, parser, budget, slices: OnceLock::new(), on_demand: OnDemand::new(parser) }
    }

    pub(crate) fn find(&self, tree: usize, path: &str) -> Result<Option<Located<'r>>> {
        let found = self.trees[tree].snapshot().find(&self.trees[tree], path)?;
        Ok(found.map(|file| Located { tree, file }))
    }

    pub(crate) fn has_folder(&self, tree: usize, path: &str) -> Result<bool> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        Ok(self.trees[tree].snapshot().has_files_under(&self.trees[tree], &prefix)?)
    }

    /// The dialect that a file's name suggests.
    pub(crate) fn dialect(&self, file: &File<'_>) -> Option<&'static Dialect> {
        file.grammar(self.parser).map(|grammar| self.parser.dialect(grammar))
    }

    /// None if the file has no grammar, or the budget is spent.
    pub(crate) fn head(&self, file: &File<'_>) -> Result<Option<Head>> {
        match file.segment.facts() {
            Some(sidecar) => Ok(sidecar.head(file.id)?),
            None => Ok(self.on_demand(file)?.map(|parsed| parsed.head.clone())),
        }
    }

    pub(crate) fn facts(&self, file: &File<'_>) -> Result<Option<(Head, Option<Facts>)>> {
        let Some(sidecar) = file.segment.facts() else {
            return Ok(self
                .on_demand(file)?
                .map(|parsed| (parsed.head.clone(), Facts::decode(&parsed.body))));
        };
        let Some(head) = sidecar.head(file.id)? else { return Ok(None) };
        Ok(Some(match sidecar.body(file.id)? {
            [] => (head, None),
            body => (head, Some(Facts::decode(body).ok_or_else(|| sidecar.undecodable())?)),
        }))
    }

    fn on_demand(&self, file: &File<'_>) -> Result<Option<Arc<Parsed>>> {
        self.budget.check()?;
        self.on_demand.parsed(file)
    }

    /// The files of one tree, or of all, that may have `name` in one of `classes`, by tree, tier and path.
    pub(crate) fn declaring(
        &self,
        tree: Option<usize>,
        classes: &[Class],
        name: &str,
    ) -> Result<Vec<Located<'r>>> {
        let (keys, mut found) =
            (Vec::from_iter(classes.iter().map(|&class| Key::new(class, name))), Vec::new());
        self.each_segment(tree, |segment, slices| {
            let Some(sidecar) = segment.facts() else {
                for located in self.spelling(segment, slices, classes, name)? {
                    let parsed = self.on_demand(&located.file)?;
                    let has_key =
                        |parsed: Arc<Parsed>| keys.iter().any(|key| parsed.keys.binary_search(key).is_ok());
                    found.extend(parsed.is_some_and(has_key).then_some(located));
                }
                return Ok(());
            };
            for &key in &keys {
                let postings = sidecar.postings(key)?;
                let first = postings.partition_point(|posting| posting.doc() < slices[0].1.docs.start);
                let docs = postings[first..].iter().map(|posting| posting.doc());
                locate(segment, slices, docs, &mut found)?;
            }
            Ok(())
        })?;
        Ok(in_order(found))
    }

    /// The files of one tree, or of all, whose paths end with `ending`.
    pub(crate) fn ending_with(&self, tree: Option<usize>, ending: &str) -> Result<Vec<Located<'r>>> {
        let mut found = Vec::new();
        self.each_segment(tree, |segment, slices| {
            locate(segment, slices, segment.docs_named(file_stem(ending))?, &mut found)
        })?;
        found.retain(|located| located.file.path.ends_with(ending));
        Ok(in_order(found))
    }

    /// The files of one tree, or of all, that may have a word.
    pub(crate) fn mentioning(&self, tree: Option<usize>, word: &Mention) -> Result<Vec<Located<'r>>> {
        let mut found = Vec::new();
        self.each_segment(tree, |segment, slices| {
            locate(segment, slices, word.docs(segment, slices[0].1.segment)?.into_iter(), &mut found)
        })?;
        Ok(in_order(found))
    }

    /// Where there are no postings, any file that spells a name may declare it.
    fn spelling(
        &self,
        segment: &'r Segment,
        slices: &[(usize, &Slice)],
        classes: &[Class],
        name: &str,
    ) -> Result<Vec<Located<'r>>> {
        let mut found = Vec::new();
        // A manifest may spell its package's name otherwise.
        if classes == [Class::Package] {
            for stem in ["go", "Cargo", "package", "pyproject"] {
                locate(segment, slices, segment.docs_named(stem)?, &mut found)?;
            }
            found.retain(|located| self.dialect(&located.file).is_some_and(|dialect| !dialect.is_code()));
            return Ok(found);
        }
        let word = Mention::of(match classes {
            _ if name.is_empty() => "global",
            [Class::Namespace] => name.rsplit('.').next().unwrap_or(name),
            _ => name,
        })?;
        locate(segment, slices, word.docs(segment, slices[0].1.segment)?.into_iter(), &mut found)?;
        found
            .into_iter()
            .filter_map(|located| word.is_in(&located.file).map(|has| has.then_some(located)).transpose())
            .collect()
    }

    fn each_segment(
        &self,
        tree: Option<usize>,
        mut visit: impl FnMut(&'r Segment, &[(usize, &'r Slice)]) -> Result<()>,
    ) -> Result<()> {
        let segment = |(tree, slice): (usize, &Slice)| self.trees[tree].snapshot().segment(slice.segment);
        if let Some(tree) = tree {
            return self.trees[tree]
                .slices
                .iter()
                .try_for_each(|slice| visit(segment((tree, slice))?, &[(tree, slice)]));
        }
        let by_segment = self.slices.get_or_init(|| {
            let mut by_segment: BTreeMap<SegmentId, Vec<_>> = BTreeMap::new();
            for (index, tree) in self.trees.iter().enumerate() {
                tree.deref()
                    .slices
                    .iter()
                    .for_each(|slice| by_segment.entry(slice.segment).or_default().push((index, slice)));
            }
            by_segment.values_mut().for_each(|slices| slices.sort_by_key(|(_, slice)| slice.docs.start));
            by_segment
        });
        by_segment.values().try_for_each(|slices| visit(segment(slices[0])?, slices))
    }
}

/// Adds those of `docs`, which ascend, that are live in one of `slices`.
fn locate<'r>(
    segment: &'r Segment,
    mut slices: &[(usize, &Slice)],
    docs: impl Iterator<Item = DocId>,
    found: &mut Vec<Located<'r>>,
) -> Result<()> {
    for doc in docs {
        slices = &slices[slices.partition_point(|(_, slice)| slice.docs.end <= doc)..];
        let Some(&(tree, slice)) = slices.first() else { break };
        if slice.is_live(doc) {
            found.push(Located { tree, file: File::new(segment, slice.segment, doc)? });
        }
    }
    Ok(())
}

fn in_order(mut found: Vec<Located<'_>>) -> Vec<Located<'_>> {
    found.sort_by_key(|located| (located.tree, located.file.order()));
    found.dedup_by_key(|located| (located.tree, located.file.path));
    found
}
