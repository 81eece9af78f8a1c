use std::fs;

use serde_json::Value;
use symtrail_testing::Tree;
use symtrail_testing::scip::Index;

use crate::http::{Server, token};
use crate::program::Program;

fn repository(name: &str) -> Tree {
    Tree::committed(name, &[("go/lib.go", "func Run()")])
}

fn index() -> Index {
    Index::by("scip-go").document("lib.go", "func Run()").defines(1, "Run", "scip-go gomod lib v1 lib/Run().")
}

/// Creates a user with `level` on `acme/app`, and returns a token that allows all.
fn member(program: &Program, name: &str, level: &str) -> String {
    program.ok(&["user", "create", name]);
    program.ok(&["grant", name, "app", level]);
    program.ok(&["token", "create", "--user", name, "--scope", "user:all"]).trim_end().to_owned()
}

fn with_app(tree: &Tree) -> Program {
    let program = Program::new();
    program.ok(&["add", tree.location(), "--name", "acme/app"]);
    program
}

fn send(server: &Server, token: &str, query: &str, body: &[u8]) -> (u16, Value) {
    let post = server.client.post(format!("{}/.api/scip/upload?{query}", server.url));
    let response = post.header("Authorization", format!("token {token}")).send(body).unwrap();
    let status = response.status().as_u16();
    (status, serde_json::from_str(&response.into_body().read_to_string().unwrap()).unwrap_or_default())
}

#[test]
fn the_shell_uploads_lists_repairs_and_removes() {
    let tree = repository("app");
    let program = with_app(&tree);
    program.data.write("index.scip", index().document("../../cache/main.go", "").bytes());
    let upload = ["scip", "upload", "index.scip", "--repo", "app", "--root", "go"];
    program.assert_refused(&upload[..5], "check the root");
    program.assert_refused(&["scip", "upload", "absent.scip"], "cannot open absent.scip");
    let outcome = program.run(&upload);
    assert!(outcome.out.contains(" · go/ · scip-go · 1 file · "), "{outcome:?}");
    assert_eq!(outcome.err, "note: skipped 1 document outside the repository\n");
    assert_eq!(program.ok(&["scip", "list"]), outcome.out);
    assert!(!program.data.path.join("owned/symtrail.db").exists());

    let id = outcome.out.trim_end().rsplit(' ').next().unwrap();
    let lookup = program.data.path.join(format!("index/{id}.lookup"));
    let before = fs::read(&lookup).unwrap();
    fs::remove_dir_all(program.data.path.join("index")).unwrap();
    assert_eq!(program.grep("Run").len(), 1);
    assert_eq!(fs::read(&lookup).unwrap(), before);

    program.assert_refused(&["scip", "remove", "7"], "has no upload 7");
    assert_eq!(program.ok(&["scip", "remove", id]), "removed 1 upload\n");
    assert_eq!(program.ok(&["scip", "list"]), "");
}

#[test]
fn the_shell_obeys_grants() {
    let tree = repository("app");
    let program = with_app(&tree);
    program.data.write("index.scip", index().bytes());
    let upload = |user| ["scip", "upload", "index.scip", "--repo", "app", "--root", "go", "--user", user];
    for level in ["none", "read", "write"] {
        member(&program, level, level);
    }
    program.assert_refused(&upload("none"), "there is no repository");
    program.assert_refused(&upload("read"), "needs write access");
    let line = program.ok(&upload("write"));
    assert_eq!(["none", "read"].map(|user| program.ok(&["scip", "list", "--user", user])), ["", &line]);
    program.assert_refused(&["scip", "remove", "--repo", "app", "--user", "read"], "needs write access");
}

#[test]
fn http_needs_a_full_token_and_write_access() {
    let (tree, hidden) = (repository("app"), repository("apps"));
    let program = with_app(&tree);
    let (server, body) = (Server::start(&program, &[]), index().gzipped());
    let [reader, writer] = ["read", "write"].map(|level| member(&program, level, level));
    let query = format!("repository=acme%2Fapp&commit={}&root=go%2F", tree.git(&["rev-parse", "HEAD"]));
    for (token, query, status) in [
        ("symtrail_00", &*query, 401),
        (&token(&program, "write"), &query, 403),
        (&reader, &query, 403),
        (&writer, "root=go", 400),
        (&writer, "repository=app&root=go&commit=abcdef1", 400),
    ] {
        assert_eq!(send(&server, token, query, &body).0, status, "{query}");
    }
    assert_eq!(send(&server, &writer, &query, &vec![7; 8 << 20]).0, 400);
    let absent = send(&server, &writer, "repository=apps&root=go", &vec![7; 8 << 20]);
    program.ok(&["add", hidden.location()]);
    assert_eq!((absent.0, &absent), (404, &send(&server, &writer, "repository=apps&root=go", &body)));
    assert_eq!(program.ok(&["scip", "list"]), "");

    let (status, reply) = send(&server, &writer, &query, &body);
    assert_eq!((status, &reply["files"]), (200, &1.into()));
    let id: i64 = reply["id"].as_str().unwrap().parse().unwrap();
    assert!(program.ok(&["scip", "list"]).ends_with(&format!("upload {id}\n")));
}

#[test]
fn parts_come_in_any_order_and_only_from_their_sender() {
    let tree = repository("app");
    let program = with_app(&tree);
    let (server, body) = (Server::start(&program, &[]), index().gzipped());
    let [writer, other] = ["writer", "other"].map(|name| member(&program, name, "write"));
    let begin = |parts| {
        send(&server, &writer, &format!("repository=app&root=go&multiPart=true&numParts={parts}"), b"")
    };
    assert_eq!([begin(0).0, begin(10_001).0], [400, 400]);
    let id = begin(3).1["id"].as_str().unwrap().to_owned();
    let step =
        |token: &str, query: &str, body: &[u8]| send(&server, token, &format!("uploadId={id}&{query}"), body);
    let status = |query, body| step(&writer, query, body).0;
    assert_eq!(
        [status("index=2", &body[40..]), status("index=0", b"broken"), status("index=3", b"")],
        [204, 204, 400]
    );
    assert_eq!(step(&writer, "done=true", b"").1["error"], "the part with index 1 is missing");
    assert_eq!(step(&other, "index=1", &body[20..40]).0, 404);
    assert_eq!([status("index=1", &body[20..40]), status("index=0", &body[..20])], [204, 204]);
    for (level, expected) in [("read", 403), ("write", 200), ("write", 404)] {
        program.ok(&["grant", "writer", "app", level]);
        assert_eq!(status("done=true", b""), expected);
    }
    assert!(program.ok(&["scip", "list"]).ends_with(&format!("upload {id}\n")));
    assert_eq!((0..40).filter(|_| begin(1).0 == 429).count(), 8);
}
