//! Revisions and working trees, through every interface.

use serde_json::json;
use symtrail_testing::Tree;

use crate::http::{Server, token};
use crate::program::{Program, Running, text_of, tool_call};
use crate::stdio::initialized;

fn branched(name: &str) -> Tree {
    let tree = Tree::committed(name, &[("a", "needle on main"), (".gitignore", "*.env")]);
    tree.git(&["switch", "--create", "topic/x"]);
    tree.write("a", "needle on topic");
    tree.write("dir/b", "");
    tree.commit();
    tree.git(&["tag", "v1"]);
    tree.git(&["switch", "main"]);
    tree
}

#[test]
fn every_way_to_name_a_revision() {
    let (app, lib) = (branched("app"), Tree::committed("lib", &[("a", "needle in lib")]));
    let program = Program::with(&[&app, &lib]);
    let (main, topic) = ("app@main:a:1:needle on main", "app@topic/x:a:1:needle on topic");
    for (query, lines) in [
        ("needle rev:topic/x", &[topic][..]),
        ("needle branch:topic/x repo:app", &[topic]),
        ("needle repo:app@topic/x:main", &[topic, main]),
        ("needle repo:app@*refs/heads/*", &[main, topic]),
        ("needle repo:app@*refs/heads/*:*!refs/heads/main", &[topic]),
        ("needle rev:topic/*", &[topic]),
        ("(repo:app@topic/x or repo:lib) needle", &[topic, "lib:a:1:needle in lib"]),
        ("repo:app rev:main topic or repo:app rev:topic/x topic", &[topic]),
        ("needle repo:app@* repo:has.path(dir/b)", &[topic]),
    ] {
        assert_eq!(program.grep(query), lines, "{query}");
    }
    let at = format!("app @{}", app.git(&["rev-parse", "--short=7", "v1"]));
    for (call, text) in [
        (&["read_file", "repo=app@v1", "path=a"][..], format!("1 line\n{at} (v1)\na\n1: needle on topic\n")),
        (&["list_files", "repo=app", "rev=v1", "path=dir"], format!("1 entry\n{at} (v1)\ndir/b\n")),
        (
            &["search", "query=topic", "repo=app", "rev=*"],
            format!("1 file\n{at} (topic/x, v1)\na\n1: needle on topic\n"),
        ),
    ] {
        assert_eq!(program.ok(&[&["call"], call].concat()), text);
    }
    assert!(
        program.ok(&["search", "needle rev:v1"]).contains("for lack of the revision \"v1\": 1 repository")
    );
    program.assert_refused(&["search", "needle rev:v2"], "none of the 2 repositories has the revision");
    program.assert_refused(&["call", "read_file", "repo=app", "rev=mian", "path=a"], "did you mean main?");
}

#[test]
fn a_damaged_overlay_is_built_again() {
    let app = branched("app");
    let program = Program::with(&[&app]);
    let answer = program.grep("needle rev:v1");
    let mut folders = vec![program.data.path.join("overlays")];
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "segment") {
                let mut bytes = std::fs::read(&path).unwrap();
                bytes[3] ^= 1;
                std::fs::write(path, bytes).unwrap();
            }
        }
    }
    assert_eq!(program.grep("needle rev:v1"), answer);
}

#[test]
fn only_the_local_user_sees_uncommitted_files_and_nobody_ignored_ones() {
    let (app, home) = (branched("app"), Tree::folder("home"));
    let program = Program::with(&[&app]);
    for (path, text) in
        [("a", "needle edited"), ("new", "needle"), ("secret.env", "needle"), ("mine", "needle")]
    {
        app.write(path, text);
    }
    home.write(".config/git/ignore", "mine");
    let found =
        program.command(&["search", "needle", "--format", "grep"]).env("HOME", &home.path).output().unwrap();
    assert_eq!(String::from_utf8(found.stdout).unwrap(), "app:a:1:needle edited\napp:new:1:needle\n");
    assert!(
        program.ok(&["call", "read_file", "path=new"]).contains(" + uncommitted changes\nnew\n1: needle")
    );
    for path in ["secret.env", ".git/config", "../app/secret.env"] {
        program.assert_refused(&["call", "read_file", &format!("path={path}")], "has no");
    }

    program.ok(&["user", "create", "admin", "--admin"]);
    let committed = program.ok(&["search", "needle", "--user", "admin"]);
    assert!(committed.starts_with("1 file") && committed.ends_with("needle on main\n"), "{committed}");
    assert_eq!(
        Server::start(&program, &[]).call(&token(&program, "owner"), "search", json!({"query": "needle"})),
        committed
    );
}

#[test]
fn a_data_directory_inside_the_checkout_is_not_searched() {
    let (app, program) = (branched("app"), Program::new());
    let data = format!("{}/data", app.location());
    assert_eq!(program.run(&["--data", &data, "search", "sources", "--in", app.location()]).status, 1);
}

#[test]
fn stdio_serves_the_checkout_that_it_starts_in() {
    let (app, other) = (branched("app"), Tree::committed("other", &[("a", "needle")]));
    let program = Program::with(&[&other]);
    app.write("sub/new", "needle 0");
    let start =
        |arguments| initialized(Running::start(program.command(arguments).current_dir(app.path.join("sub"))));
    let mut server = start(&["stdio"]);
    for step in 0..3 {
        let answer = text_of(&server.ask(&tool_call("search", json!({"query": "needle"}))));
        assert!(
            answer.starts_with("2 files") && answer.ends_with(&format!("1: needle {step}\n")),
            "{answer}"
        );
        app.write("sub/new", format!("needle {}", step + 1));
    }
    let page = text_of(&server.ask(&tool_call("search", json!({"query": "needle", "limit": 1}))));
    app.write("sub/new", "needle again");
    let next = json!({"query": "needle", "after": page.split('"').nth(1).unwrap()});
    assert!(text_of(&server.ask(&tool_call("search", next))).contains("has changed since the previous page"));
    assert!(
        text_of(&start(&["stdio", "--all"]).ask(&tool_call("list_repos", json!({}))))
            .starts_with("2 repositories")
    );
}

#[test]
fn a_checkout_that_cannot_be_read_is_searched_as_it_was_indexed() {
    let app = branched("app");
    let program = Program::with(&[&app]);
    app.write(".git/index", "nonsense");
    let answer = program.ok(&["search", "needle"]);
    assert!(answer.contains("without its working tree") && answer.contains("needle on main"), "{answer}");
}

#[test]
fn a_folder_of_a_checkout_is_that_part_of_its_working_tree() {
    let app = Tree::committed("app", &[("in/a", "needle"), ("in/tests/a", "needle"), ("inner", "needle")]);
    let (program, folder) = (Program::new(), format!("{}/in", app.location()));
    let mut server = initialized(program.start(&["stdio", &folder]));
    assert!(text_of(&server.ask(&tool_call("search", json!({"query": "needle"})))).starts_with("2 files"));
    app.write("in/a", "needle edited");
    let read = |path| tool_call("read_file", json!({"path": format!("{}/{path}", app.location())}));
    assert!(text_of(&server.ask(&read("in/a"))).ends_with("in/a\n1: needle edited\n"));
    assert!(text_of(&server.ask(&read("inner"))).contains("has no \"inner\""));
    let found = program.ok(&[
        "search",
        "needle",
        "--in",
        &folder,
        "--in",
        &format!("{folder}/tests"),
        "--format",
        "grep",
    ]);
    assert_eq!(found, "app:in/a:1:needle edited\napp:in/tests/a:1:needle\n");
    assert_eq!(program.run(&["search", "edited", "--user", "owner"]).status, 1);
}

#[test]
fn a_repository_that_is_gone_does_not_fail_the_others() {
    let app = branched("app");
    let program = Program::with(&[&app, &branched("gone")]);
    let answer = program.ok(&["search", "needle rev:v1"]);
    assert!(answer.contains("could not be read: gone") && answer.contains("needle on topic"), "{answer}");
    program.assert_refused(&["call", "search", "query=a rev:v1", "repo=app@main"], "name them in one place");
}
