//! Workers that hang or die, and what the engine offers beyond the tools.

use std::sync::Arc;
use std::time::Duration;

use symtrail_engine::navigate::{Place, Reach, Wanted};
use symtrail_engine::{Budget, Catalog, Scope, Setting, View};
use symtrail_index::facts::{Outcome, Parser};
use symtrail_indexer::Silent;
use symtrail_syntax::Workers;
use symtrail_testing::{Data, Tree};

const PROGRAM: &str = env!("CARGO_BIN_EXE_symtrail");

fn workers() -> Workers {
    Workers::new(PROGRAM.into(), vec!["parse-worker".into()])
}

/// Indexes a small file on either side of one that keeps a parser busy for many seconds.
fn outcomes(workers: Workers) -> Vec<Outcome> {
    let slow = "x = (a < b) + f<c>(d) ? e : g;\n".repeat(30_000);
    let tree = Tree::committed("app", &[("a.ts", "let a\n"), ("b.ts", &slow), ("c.ts", "let c\n")]);
    let data = Data::of(&[tree.location()]);
    data.indexer.clone().with_parser(Arc::new(workers)).parse(None, &Silent).unwrap();
    // No worker can be started for this, so the failure must have been remembered.
    let broken = Arc::new(Workers::new("/nonexistent".into(), Vec::new()));
    data.indexer.clone().with_parser(broken).parse(None, &Silent).unwrap();
    let snapshot = data.snapshot();
    let files = snapshot.files_under(&data.repo("app"), "").unwrap();
    files.iter().map(|file| file.segment.facts().unwrap().head(file.id).unwrap().unwrap().outcome).collect()
}

#[test]
fn a_file_that_hangs_its_parser_loses_only_its_facts() {
    let mut impatient = workers();
    impatient.time_limit = Duration::from_millis(200);
    assert_eq!(outcomes(impatient), [Outcome::Parsed, Outcome::TimedOut, Outcome::Parsed]);
}

#[test]
fn a_file_that_kills_its_parser_loses_only_its_facts() {
    // The system ends a process that has used up its second.
    let mortal = Workers::new(
        "sh".into(),
        ["-c", "ulimit -t 1; exec \"$0\" parse-worker", PROGRAM].map(Into::into).into(),
    );
    assert_eq!(outcomes(mortal), [Outcome::Parsed, Outcome::Crashed, Outcome::Parsed]);
}

#[test]
fn a_worker_that_cannot_start_is_an_error_and_fails_no_file() {
    let broken = Workers::new("true".into(), Vec::new());
    let grammar = broken.grammar("a.go", &String::new).unwrap();
    assert!(
        broken.parse(grammar, "package a\n").unwrap_err().to_string().contains("cannot start the parser")
    );
}

#[test]
fn the_engine_knows_callers_and_callees() {
    let code = "def leaf(): ...\ndef middle():\n    leaf()\n    print(top)\ndef top():\n    middle()\nhandler = middle\n";
    let (tree, parser, catalog) = (Tree::committed("app", &[("a.py", code)]), workers(), Catalog::default());
    let data = Data::of(&[tree.location()]);
    let (snapshot, overlays) = (data.snapshot(), &data.overlays);
    let setting = Setting {
        overlays,
        parser: &parser,
        catalog: &catalog,
        user: "tester",
        is_local: false,
        folders: &[],
    };
    let view = View::new(&snapshot, &Scope::All, setting);
    let found =
        Reach::all(&view, None, Budget::UNLIMITED).unwrap().navigate(Budget::UNLIMITED, |navigator| {
            let middle = navigator.choices("middle", "")?.subjects[0].definitions[0];
            let callers = navigator.callers(middle, Wanted::default())?.list;
            let callers: Vec<String> = callers
                .iter()
                .filter_map(|call| call.place.enclosing())
                .map(|caller| caller.full_name())
                .collect();
            let callees = navigator.callees(middle)?;
            Ok((
                callers,
                Vec::from_iter(
                    callees
                        .iter()
                        .map(|callee| (callee.name.to_owned(), callee.definitions.first().map(Place::line))),
                ),
            ))
        });
    assert_eq!(
        found.unwrap(),
        (vec!["top".to_owned()], vec![("leaf".to_owned(), Some(1)), ("print".to_owned(), None)])
    );
}
