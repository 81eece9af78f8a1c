//! SCIP uploads, from their bytes to the engine's answers.

mod answers;
mod positions;
mod storage;

use symtrail_engine::precise::{Occurrence, Precise, Symbol};
use symtrail_engine::{Budget, Catalog, Result, Scope, Setting, Tree, View};
use symtrail_testing::Data;
use symtrail_testing::scip::Index;

const RUN: &str = "scip-go gomod example.com/lib v1 lib/Run().";
const LIB: &str = "package lib\nfunc Run() {}\n";
const MAIN: &str = "package main\nvar x = lib.Run(x)\n";

fn lib_index() -> Index {
    Index::by("scip-go").document("lib.go", LIB).defines(2, "Run", RUN)
}

fn ask_within<T>(
    data: &Data,
    scope: &Scope,
    work: impl FnOnce(&View<'_>, &Precise) -> Result<T>,
) -> Result<T> {
    let (snapshot, catalog) = (data.snapshot(), Catalog::default());
    let (overlays, is_local) = (&data.overlays, data.is_local);
    let setting = Setting {
        overlays,
        parser: &symtrail_testing::NoParser,
        catalog: &catalog,
        user: "tester",
        is_local,
        folders: &[],
    };
    let view = View::new(&snapshot, scope, setting);
    work(&view, &Precise::new(&view)?)
}

/// `repo` may end with `@revision`.
fn ask<T>(data: &Data, repo: &str, work: impl FnOnce(&Precise, &Tree<'_>) -> Result<T>) -> Result<T> {
    ask_within(data, &Scope::All, |view, precise| {
        work(precise, &view.tree(Some(repo), None, "", Budget::UNLIMITED)?.0)
    })
}

/// Each with the text that it covers.
fn occurrences(data: &Data, repo: &str, path: &str) -> Result<Option<Vec<(Occurrence, String)>>> {
    ask(data, repo, |precise, tree| {
        let file = symtrail_engine::files::find(tree, path)?;
        let text = file.segment.text(file.doc.blocks())?;
        let with_text = |found: Occurrence| {
            let line = text.lines().nth(found.line as usize - 1).unwrap();
            let covered = line[found.columns.start as usize..found.columns.end as usize].to_owned();
            (found, covered)
        };
        let found = precise.occurrences(tree, &file)?;
        assert_eq!(precise.covers(tree, &file)?, found.is_some());
        Ok(found.map(|found| found.into_iter().map(with_text).collect()))
    })
}

/// The file's occurrences as `line:text`, with `=` after a definition.
fn shown(data: &Data, repo: &str, path: &str) -> String {
    let Some(found) = occurrences(data, repo, path).unwrap() else { return "not covered".to_owned() };
    let show = |(found, text): &(Occurrence, String)| {
        format!("{}:{text}{}", found.line, if found.is_definition { "=" } else { "" })
    };
    found.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn symbol(data: &Data, repo: &str, path: &str, name: &str) -> Symbol {
    let found = occurrences(data, repo, path).unwrap().unwrap();
    found.into_iter().find(|(_, text)| text == name).unwrap().0.symbol
}

fn files_with(data: &Data, repo: &str, symbol: &Symbol, only_definitions: bool) -> Vec<String> {
    let paths = ask(data, repo, |precise, tree| {
        Ok(precise
            .files_with(tree, symbol, only_definitions)?
            .iter()
            .map(|file| file.path.to_owned())
            .collect())
    });
    paths.unwrap()
}
