//! The pattern type `structural`. What patterns mean is tested beside the matcher.

use symtrail_engine::Budget;
use symtrail_syntax::Workers;
use symtrail_testing::{Data, Tree};

use crate::program::Program;

fn app() -> Tree {
    let files = [
        ("a.c", "int f(void) {\n  // retry(1, 2)\n  return retry(a,\n    b);\n}\n"),
        ("b.go", "package b\nfunc f() { retry(a, b); retry(a) }\n"),
        ("c.py", "retry(a, b or c)\n"),
        ("d.h", "template <class T> class D { void f() { std::move(a); } };\n"),
        ("notes.txt", "retry(a, b)\n"),
    ];
    Tree::committed("app", &files)
}

#[test]
fn patterns_work_with_filters_and_outputs() {
    let app = app();
    let program = Program::with(&[&app]);
    let grep = |query: &str| program.grep(&format!("patterntype:structural {query}"));
    let c = ["app:a.c:3:  return retry(a,", "app:a.c:4:    b);"];
    let (go, python) = ("app:b.go:2:func f() { retry(a, b); retry(a) }", "app:c.py:1:retry(a, b or c)");
    assert_eq!(grep("retry($A, $B)"), [c[0], c[1], go, python]);
    assert_eq!(grep("lang:c retry(...)"), c);
    assert_eq!(grep("retry($ONLY) repo:app rev:HEAD -file:py").len(), 1);
    assert_eq!(grep("$A or $B lang:python"), [python]);
    assert_eq!(grep("std::move($A)").len(), 1);
    assert!(grep("Retry($$$)").is_empty());
    let search =
        |output| program.json(&["call", "search", "query=retry($A, $B)", "pattern_type=structural", output]);
    assert_eq!(search("output=count")["total_lines"], 4);
    assert_eq!(search("output=files")["total_files"], 3);
    assert_eq!(search("output=lines")["items"].as_array().unwrap().len(), 4);
}

#[test]
fn a_pattern_that_cannot_match_is_refused() {
    let app = app();
    let program = Program::with(&[&app]);
    for (query, cause) in [
        ("retry($A", "valid in no language"),
        ("def $F(): pass lang:go", "not valid in the language of lang:"),
        ("retry($A) type:path", "matches code"),
        ("retry($A, lang:c $B)", "a filter splits"),
    ] {
        program.assert_refused(&["search", &format!("patterntype:structural {query}")], cause);
    }
}

#[test]
fn a_file_without_a_tree_is_named() {
    let app = app();
    app.write("huge.py", format!("retry(x)\n{}", "# padding\n".repeat(1 << 20)));
    let program = Program::with(&[&app]);
    for (query, option) in [
        ("retry($A)", "--all"),
        ("retry($A)", "--format=text"),
        ("retry(x)", "--format=text"),
        ("retry($A) select:repo file:py", "--format=text"),
    ] {
        let outcome = program.run(&["search", &format!("patterntype:structural {query}"), option]);
        assert!(
            (outcome.out + &outcome.err).contains("huge.py (it is too large to parse)"),
            "{query} {option}"
        );
    }
}

#[test]
fn only_files_with_the_words_of_a_pattern_are_checked() {
    let tree = Tree::folder("app");
    for file in 0..50 {
        tree.write(format!("{file}.rs"), "fn f() { common(1); }\n");
    }
    // Its words lie in different blocks.
    tree.write("rare.rs", format!("fn f() {{ unsafe {{ rare(\n{}distant) }} }}\n", "0,\n".repeat(4000)));
    let mut data = Data::of(&[tree.location()]);
    data.parser = Box::new(Workers::new(env!("CARGO_BIN_EXE_symtrail").into(), vec!["parse-worker".into()]));
    for (pattern, files, checked) in
        [("rare($$$, distant)", 1, 1), ("common($A, $B)", 0, 50), ("missing($A)", 0, 0)]
    {
        data.with_search(&format!("patterntype:structural {pattern}"), |search| {
            assert_eq!(search.tally(Budget::UNLIMITED).unwrap().files.len(), files, "{pattern}");
            assert_eq!(search.work().files_checked, checked, "{pattern}");
        });
    }
}
