//! Answers that sum up all matches: repositories, folders, owners and counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ptr;

use serde::Serialize;
use serde_json::json;
use symtrail_engine::{Error, Owners, Result, Select, Tally, Tree};

use super::answer::{Answer, Frame};
use super::printer::{Layout, Printer};
use super::{Attempt, Output};
use crate::cursor::{Cursors, Position};
use crate::place::{self, Place};
use crate::text::{abridged, counted, harmless};

const NO_OWNER: &str = "(no owner)";

#[derive(Default, Serialize)]
struct Row<'a> {
    #[serde(skip)]
    tree: Option<&'a Tree<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    /// Null stands for the files that have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<u64>,
}

#[derive(Serialize)]
struct Item<'a> {
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(flatten)]
    row: &'a Row<'a>,
}

impl Attempt<'_> {
    pub(super) fn list(mut self, limit: usize, max_bytes: usize) -> Result<Option<Answer>> {
        let mut notes = std::mem::take(&mut self.notes);
        let cursors = Cursors { question: &self.question(), trees: self.search.trees() };
        let start = cursors.start(self.args, &mut notes)?.item;
        let mut tally = if self.output == Output::Of(Select::Repos) {
            Tally::default()
        } else {
            self.search.tally(self.budget)?
        };
        let (noun, rows) = match self.output {
            Output::Of(Select::Repos) => {
                let in_time = |found| match found {
                    Err(Error::TimedOut) => {
                        tally.timed_out = true;
                        Ok(false)
                    }
                    found => found,
                };
                let found = self
                    .search
                    .trees_with_a_match(self.budget)
                    .into_iter()
                    .map(in_time)
                    .collect::<Result<Vec<_>>>()?;
                let trees = self.search.trees().iter().zip(found);
                let has_revisions = self.search.trees().iter().any(|tree| !tree.revisions().is_empty());
                let rows = trees
                    .filter(|(_, matches)| *matches)
                    .map(|(tree, _)| Row { tree: Some(tree), ..Row::default() });
                (if has_revisions { "revision" } else { "repository" }, rows.collect())
            }
            Output::Of(Select::Folders) => ("folder", folders(&tally)),
            Output::Of(Select::Owners) => ("owner", owners(&tally)?),
            _ => ("file", counts(&tally)),
        };
        notes.extend(super::notes::failures(self.search));
        if rows.is_empty() && !tally.timed_out {
            return Ok(None);
        }
        let (mut items, mut shown, mut named) = (String::new(), 0, None);
        for row in rows.iter().skip(start).take(limit) {
            let text = self.print_row(row, &mut named);
            if shown > 0 && items.len() + text.len() > max_bytes {
                break;
            }
            (items, shown) = (items + &text, shown + 1);
        }
        let at_least = if tally.timed_out { "at least " } else { "" };
        let total = format!("{at_least}{}", counted(rows.len() as u64, noun));
        let mut summary = if shown == rows.len() { total } else { format!("{shown} of {total}") };
        let mut totals = json!({"total": rows.len(), "total_is_exact": !tally.timed_out});
        if self.output == Output::Counts {
            let lines: u64 = tally.files.iter().map(|(.., lines)| lines).sum();
            summary = format!("{at_least}{} · {summary}", counted(lines, "line"));
            totals =
                json!({"total_lines": lines, "total_files": rows.len(), "total_is_exact": !tally.timed_out});
        }
        let next_cursor = (start + shown < rows.len() && !tally.timed_out)
            .then(|| cursors.at(Position { item: start + shown, within: 0 }));
        Ok(Some(
            Frame { summary, totals, next_cursor, notes, timed_out: tally.timed_out }
                .around(items, self.style),
        ))
    }

    /// `named` is the tree whose heading was printed last.
    fn print_row<'t>(&self, row: &Row<'t>, named: &mut Option<&'t Tree<'t>>) -> String {
        let owner = row.owner.as_ref().map(|owner| harmless(abridged(owner.as_deref().unwrap_or(NO_OWNER))));
        let (name, count) = (row.path.or(owner.as_deref()), row.files.or(row.lines).unwrap_or_default());
        match (self.style.layout, row.tree, name) {
            (Layout::Json, tree, _) => {
                format!(
                    ",{}",
                    serde_json::to_string(&Item { place: tree.map(Place::of), row })
                        .expect("items are plain data")
                )
            }
            (Layout::Text, Some(tree), None) => place::heading(tree) + "\n",
            (Layout::Text, tree, name) => {
                let mut text = String::new();
                if let Some(tree) =
                    tree.filter(|&tree| !named.replace(tree).is_some_and(|last| ptr::eq(last, tree)))
                {
                    Printer::heading(self.style, tree, &mut text);
                }
                text + &format!("{} ({count})\n", name.unwrap_or_default())
            }
            (Layout::Grep, tree, name) => {
                let mut parts = Vec::from_iter(tree.map(|tree| Printer::grep_name(tree).into_owned()));
                parts.extend(name.into_iter().flat_map(|name| [name.to_owned(), count.to_string()]));
                parts.join(":") + "\n"
            }
        }
    }
}

/// In each tree, the files with the most lines come first.
fn counts<'a>(tally: &Tally<'a>) -> Vec<Row<'a>> {
    let rows = tally.by_tree().flat_map(|files| {
        let mut files = files.to_vec();
        files.sort_by_key(|&(.., lines)| Reverse(lines));
        files.into_iter().map(|(tree, file, lines)| Row {
            tree: Some(tree),
            path: Some(file.path),
            lines: Some(lines),
            ..Row::default()
        })
    });
    rows.collect()
}

fn folders<'a>(tally: &Tally<'a>) -> Vec<Row<'a>> {
    let rows = tally.by_tree().flat_map(|files| {
        let paths =
            files.iter().map(|(_, file, _)| file.path.rfind('/').map_or("./", |slash| &file.path[..=slash]));
        most_first(paths).map(|(path, count)| Row {
            tree: Some(files[0].0),
            path: Some(path),
            files: Some(count),
            ..Row::default()
        })
    });
    rows.collect()
}

fn owners<'a>(tally: &Tally<'a>) -> Result<Vec<Row<'a>>> {
    let mut names = Vec::new();
    for files in tally.by_tree() {
        let owners = Owners::of(files[0].0)?;
        for (_, file, _) in files {
            let own = owners.of_path(file.path);
            names.extend(own.is_empty().then_some(None));
            names.extend(own.into_iter().map(|name| Some(name.to_owned())));
        }
    }
    Ok(most_first(names.into_iter())
        .map(|(owner, count)| Row { owner: Some(owner), files: Some(count), ..Row::default() })
        .collect())
}

fn most_first<T: Ord>(all: impl Iterator<Item = T>) -> std::vec::IntoIter<(T, u64)> {
    let mut counts = BTreeMap::new();
    all.for_each(|one| *counts.entry(one).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter()
}
