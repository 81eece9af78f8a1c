//! Scores the resolver against a compiler's SCIP index, which it never sees.
//!
//! It asks for the definition of each use of a symbol that is not local. Only a resolved answer is a
//! claim, and a claim is right if it names a line on which the compiler has the definition.

mod oracle;
mod score;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use oracle::{Oracle, Use};
use score::{Score, Verdict};
use symtrail_engine::navigate::{Cursor, Evidence, Navigator, Place, Reach, Wanted};
use symtrail_engine::{Budget, Catalog, Scope, Setting, View, files};
use symtrail_index::{Layout, Snapshot};
use symtrail_indexer::{Check, Indexer, NewSource, OverlayCache, Silent, discover};
use symtrail_syntax::Workers;

const WORKER: &str = "parse-worker";

/// Grades navigation without a build
#[derive(Parser)]
struct Arguments {
    /// Checkouts, each with its index beside it as NAME.scip
    #[arg(required = true)]
    repos: Vec<PathBuf>,
    /// For how many symbols of each to check the references too
    #[arg(long, default_value_t = 300)]
    symbols: usize,
    /// Write each wrong or missing answer to this file
    #[arg(long)]
    misses: Option<PathBuf>,
}

#[derive(Default)]
struct Grades {
    calls: Score,
    all: Score,
    references: Score,
    misses: String,
}

#[allow(clippy::print_stdout)]
fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some(WORKER) {
        return Ok(symtrail_syntax::serve()?);
    }
    let (arguments, mut all) = (Arguments::parse(), Vec::new());
    println!(
        "| Repository | Calls | Precision, recall | All uses | Precision, recall | Right at the first line | `find_references` |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for repo in &arguments.repos {
        let grades =
            grade(repo, arguments.symbols).with_context(|| format!("cannot grade {}", repo.display()))?;
        let Grades { calls, all: uses, references, .. } = &grades;
        let name = repo.file_name().unwrap_or_default().display();
        println!(
            "| {name} | {} | {calls} | {} | {uses} | {:.3} | {references} |",
            calls.defined,
            uses.defined,
            uses.first_share()
        );
        all.push(grades);
    }
    let mean = |score: fn(&Grades) -> &Score| Score::mean(all.iter().map(score));
    println!(
        "| Mean | | {} | | {} | | {} |",
        mean(|one| &one.calls),
        mean(|one| &one.all),
        mean(|one| &one.references)
    );
    arguments.misses.map_or(Ok(()), |path| {
        Ok(fs::write(path, all.iter().map(|one| one.misses.as_str()).collect::<String>())?)
    })
}

fn grade(repo: &Path, symbols: usize) -> Result<Grades> {
    let (folder, parser) =
        (tempfile::tempdir()?, Arc::new(Workers::new(std::env::current_exe()?, vec![WORKER.into()])));
    let layout = Layout::new(folder.path());
    let indexer = Indexer::new(layout.clone())?.with_parser(parser.clone());
    indexer.register(&Vec::from_iter(
        discover(repo)?.locations.into_iter().map(|location| NewSource { location, name: None }),
    ))?;
    indexer.sync(None, Check::Footers, &Silent)?;
    indexer.parse(None, &Silent)?;

    let (snapshot, overlays, catalog) =
        (Snapshot::open(&layout)?, OverlayCache::new(layout.clone(), 0, false), Catalog::default());
    let setting = Setting {
        overlays: &overlays,
        parser: &*parser,
        catalog: &catalog,
        user: "grader",
        is_local: false,
        folders: &[],
    };
    let view = View::new(&snapshot, &Scope::All, setting);
    let reach =
        Reach::all(&view, Some(view.whole_tree(None, None, "", Budget::UNLIMITED)?.0), Budget::UNLIMITED)?;
    let oracle = Oracle::read(&PathBuf::from(format!("{}.scip", repo.display())), &reach.trees()[0])?;
    let mut grades = Grades::default();
    for uses in oracle.uses.chunk_by(|left, right| left.path == right.path) {
        reach.navigate(Budget::UNLIMITED, |navigator| {
            uses.iter().try_for_each(|one| grade_use(navigator, &oracle, one, &mut grades))
        })?;
    }
    for symbol in oracle.sample(symbols) {
        reach.navigate(Budget::UNLIMITED, |navigator| {
            grade_references(navigator, &oracle, symbol, &mut grades)
        })?;
    }
    Ok(grades)
}

fn place<'r>(navigator: &Navigator<'r>, at: &Use) -> symtrail_engine::Result<Place<'r>> {
    let tree = &navigator.trees()[0];
    let start = navigator.open(tree, files::find(tree, &at.path)?)?;
    navigator.name_at(start, &Cursor { line: Some(at.line), symbol: None, column: Some(at.column) })
}

fn grade_use(
    navigator: &Navigator<'_>,
    oracle: &Oracle,
    one: &Use,
    grades: &mut Grades,
) -> symtrail_engine::Result<()> {
    let asked = place(navigator, one)?;
    let subject = navigator.subject(asked)?;
    let claimed = if subject.evidence == Evidence::Resolved { &subject.definitions[..] } else { &[] };
    let is_right = |place: &Place<'_>| {
        oracle.definitions_of(one).any(|right| right.path == place.path() && right.line == place.line())
    };
    let truth = oracle.definitions_of(one).next();
    let verdict = Verdict {
        is_defined: truth.is_some(),
        is_claimed: !claimed.is_empty(),
        rank: claimed.iter().position(is_right),
    };
    grades.all.add(verdict);
    if one.is_call {
        grades.calls.add(verdict);
    }
    if verdict.rank.is_none() && (verdict.is_defined || verdict.is_claimed) {
        let (fault, form) = (
            if verdict.is_claimed {
                "wrong"
            } else if subject.outside.is_some() {
                "outside"
            } else {
                "missed"
            },
            if one.is_call { "call" } else { "use" },
        );
        let claim =
            claimed.first().map(|place| format!("{}:{}", place.path(), place.line())).unwrap_or_default();
        let truth = truth.map(|right| format!("{}:{}", right.path, right.line)).unwrap_or_default();
        let (repo, text) = (&asked.tree().name, asked.in_line().0.trim());
        grades.misses += &format!(
            "{repo}\t{fault}\t{form}\t{}\t{}:{}\t{claim}\t{truth}\t{text:.160}\n",
            asked.name(),
            one.path,
            one.line
        );
    }
    Ok(())
}

/// A listed place counts only if the compiler says what is there.
fn grade_references(
    navigator: &Navigator<'_>,
    oracle: &Oracle,
    definition: &Use,
    grades: &mut Grades,
) -> symtrail_engine::Result<()> {
    let subject = navigator.subject(place(navigator, definition)?)?;
    let (mut first, mut listed) = (Some(0), Vec::new());
    while let Some(from) = first {
        let found = navigator.references(&subject, Wanted::default(), from, usize::MAX)?;
        let claims = found.list.iter().filter(|one| one.evidence == Evidence::Resolved);
        listed.extend(
            claims.filter_map(|one| oracle.use_at(one.place.path(), one.place.line(), one.place.column())),
        );
        first = found.rest.map(|(next, _)| next);
    }
    // Overloads are one symbol to Symtrail, and a type's uses include the calls of its constructors.
    let parts = navigator.parts_of(&subject);
    let is_part = |own: &Use| {
        own == definition || parts.iter().any(|part| own.path == part.path() && own.line == part.line())
    };
    let (repo, defined) = (&navigator.trees()[0].name, format!("{}:{}", definition.path, definition.line));
    let miss = |fault: &str, one: &Use, [claim, truth]: [&str; 2]| {
        format!("{repo}\t{fault}\tuse\t{}\t{}:{}\t{claim}\t{truth}\t\n", subject.name, one.path, one.line)
    };
    for one in &listed {
        let is_right = oracle.definitions_of(one).any(is_part);
        if !is_right {
            grades.misses += &miss("listed", one, [&defined, ""]);
        }
        grades.references.add(Verdict {
            is_defined: is_right,
            is_claimed: true,
            rank: is_right.then_some(0),
        });
    }
    for one in oracle.uses_of(definition).filter(|one| !listed.contains(one)) {
        grades.misses += &miss("unlisted", one, ["", &defined]);
        grades.references.add(Verdict { is_defined: true, is_claimed: false, rank: None });
    }
    Ok(())
}
