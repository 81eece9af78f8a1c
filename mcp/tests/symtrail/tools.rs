//! What the tools print, and what they refuse.

use symtrail_testing::Tree;

use crate::program::Program;

const RETRY: &str = "use std::time;\n\npub struct RetryPolicy {\n    tries: u32,\n}\n\nimpl RetryPolicy {}\n";

fn project() -> (Tree, Program, String) {
    let files =
        [("src/retry.rs", RETRY), ("src/net/http.go", "// retry later\n"), ("README.md", "No policy.\n")];
    let tree = Tree::committed("app", &files);
    let (program, commit) = (Program::with(&[&tree]), tree.git(&["rev-parse", "--short=7", "HEAD"]));
    (tree, program, format!("app @{commit}"))
}

#[test]
fn answers_name_each_thing_once() {
    let (tree, program, place) = project();
    tree.git(&["branch", "topic/x"]);
    tree.git(&["tag", "--annotate", "--message=One", "v1"]);
    let at = &place[4..];
    for (call, text) in [
        (
            &["search", "query=RetryPolicy"][..],
            format!(
                "1 file\n{place}\nsrc/retry.rs\n3: pub struct RetryPolicy {{\n7: impl RetryPolicy {{}}\n"
            ),
        ),
        (
            &["search", "query=tries", "context_lines=1"],
            format!("1 file\n{place}\nsrc/retry.rs\n3- pub struct RetryPolicy {{\n4: tries: u32,\n5- }}\n"),
        ),
        (
            &["search", "query=RetryPolicy", "max_lines_per_file=1.0"],
            format!("1 file\n{place}\nsrc/retry.rs\n3: pub struct RetryPolicy {{\n+1 line\n"),
        ),
        (
            &["read_file", "path=./src/retry.rs", "start_line=4", "end_line=5"],
            format!("4-5 of 7 lines\n{place}\nsrc/retry.rs\n4:     tries: u32,\n5: }}\n"),
        ),
        (&["list_files"], format!("2 entries\n{place}\nREADME.md\nsrc/ (2)\n")),
        (&["list_files", "pattern=*.go"], format!("1 file\n{place}\nsrc/net/http.go\n")),
        (&["list_repos"], format!("1 repository\n{place} · main · 3 files\n")),
        (
            &["list_branches", "kind=all", "query=i"],
            format!("2 refs\napp\nmain {at} · 2024-01-02 · default\ntopic/x {at} · 2024-01-02\n"),
        ),
        (&["list_branches", "kind=tags"], format!("1 tag\napp\nv1 {at} · 2024-01-02\n")),
    ] {
        assert_eq!(program.ok(&[&["call"], call].concat()), text);
    }
}

#[test]
fn filters_and_pattern_types_choose_files() {
    let (_tree, program, _) = project();
    for (query, paths) in [
        ("retry", &["src/net/http.go", "src/retry.rs"][..]),
        ("retry lang:go", &["src/net/http.go"]),
        ("retry -lang:go", &["src/retry.rs"]),
        ("retry -file:net/", &["src/retry.rs"]),
        ("retry type:path", &["src/retry.rs"]),
        ("readme type:file", &[]),
        ("content:readme", &[]),
        ("policy word:yes", &["README.md"]),
        ("Policy case:auto", &["src/retry.rs"]),
        ("policy -content:struct", &["README.md"]),
        ("later or tries repo:^app$", &["src/net/http.go", "src/retry.rs"]),
        ("later retry patterntype:literal", &[]),
        ("retry later patterntype:literal", &["src/net/http.go"]),
        (r"pub Retry\w+ patterntype:regexp", &["src/retry.rs"]),
        ("pub struct /u3./ patterntype:standard", &["src/retry.rs"]),
    ] {
        let mut found: Vec<_> =
            program.grep(query).iter().map(|line| line.split(':').nth(1).unwrap().to_owned()).collect();
        found.dedup();
        assert_eq!(found, paths, "{query}");
    }
    assert!(program.ok(&["search", "retry count:1"]).starts_with("1 of 2 files · next: after="));
    let cut = program.json(&["call", "search", "query=RetryPolicy", "max_lines_per_file=1"]);
    assert!(cut["notes"][0].as_str().unwrap().starts_with("not all lines are shown of 1 file"), "{cut}");
    program.assert_refused(&["search", "retry timeout:1ns", "--all"], "ran out of time");
}

#[test]
fn mistakes_are_errors_that_name_what_would_be_right() {
    let (_tree, program, _) = project();
    let (long, deep) =
        (format!("query={}", "a ".repeat(9000)), format!("query={}a{}", "( ".repeat(99), " )".repeat(99)));
    for (call, cause) in [
        (&["serach"][..], "did you mean search?"),
        (&["search"], "search needs query"),
        (&["search", "qurey=a"], "did you mean query?"),
        (&["search", "query=a", "limit=many"], "limit takes a whole number"),
        (&["search", "query=a", "pattern_type=regepx"], "did you mean regexp?"),
        (&["search", "query=a", "repo=apq"], "did you mean app?"),
        (&["search", "query=a repo:apq"], "did you mean app?"),
        (&["search", "query=a lang:rusty"], "Rust"),
        (&["search", "query=/a(/"], "unclosed group"),
        (&["search", r"query=/(\w{900}){900}/"], "size limit"),
        (&["search", &long], "limit of 16384 bytes"),
        (&["search", &deep], "limit of 64"),
        (&["search", "query=a", "after=nonsense"], "not a cursor"),
        (&["read_file", "path=retry.rs"], "did you mean src/retry.rs?"),
        (&["read_file", "path=../data/owned/sources.json"], "has no"),
        (&["read_file", "path=src"], "is a folder"),
        (&["read_file", "path=README.md", "start_line=9"], "has 1 line"),
    ] {
        program.assert_refused(&[&["call"], call].concat(), cause);
    }
}

#[test]
fn pages_stay_under_the_reply_limit_and_join_to_the_whole() {
    let tree = Tree::folder("app");
    let name = |number| format!("{}{number}.txt", "long_name_".repeat(10));
    (0..400).for_each(|number| tree.write(name(number), format!("needle {}\n", "x".repeat(150)).repeat(3)));
    tree.write("long.txt", (1..=9000).map(|line| format!("line {line}\n")).collect::<String>());
    let program = Program::with(&[&tree]);
    for (call, items) in [
        (&["search", "query=needle", "limit=1000"][..], 1200),
        (&["list_files", "limit=1000"], 401),
        (&["read_file", "path=long.txt"], 9000),
    ] {
        let text = program.ok(&[&["call"], call].concat());
        assert!(text.len() < 32 << 10 && text.lines().next().unwrap().contains("next: after="), "{call:?}");
        let distinct: std::collections::HashSet<_> = program.all_items(call).into_iter().collect();
        assert_eq!(distinct.len(), items, "{call:?}");
    }
}
