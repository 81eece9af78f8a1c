//! A search of a working tree equals a fresh index of the files that git lists in it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use fastrand::Rng;
use symtrail_indexer::OverlayCache;
use symtrail_testing::generate::{self, pick};
use symtrail_testing::{Data, Tree};

use crate::assert_same_answers;

fn local(tree: &Tree, is_watching: bool) -> Data {
    let mut data = Data::of(&[tree.location()]);
    (data.is_local, data.overlays) = (true, OverlayCache::new(data.layout.clone(), u64::MAX, is_watching));
    data
}

fn clear(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Removes the files and links that stand where `path` needs folders, and `path` itself.
fn make_way(tree: &Tree, path: &str) {
    for (slash, _) in path.match_indices('/') {
        _ = fs::remove_file(tree.path.join(&path[..slash]));
    }
    clear(&tree.path.join(path));
    fs::create_dir_all(tree.path.join(path).parent().unwrap()).unwrap();
}

fn act(random: &mut Rng, tree: &Tree, outside: &Tree) {
    let (path, folder) = (generate::path(random, 2), pick(random, &["src", "src/foo", "tests", "dist"]));
    let listed = tree.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let old = random.choice(listed.split_terminator('\0').collect::<Vec<_>>()).unwrap_or("none");
    let write = |path: &str, text: &str| {
        make_way(tree, path);
        tree.write(path, text);
    };
    match random.u8(..20) {
        0 | 1 => make_way(tree, old),
        2 | 3 => write(old, &generate::text(random)),
        4 if tree.path.join(old).is_file() && !tree.path.join(old).is_symlink() && is_inside(tree, old) => {
            // In place, and with the same length.
            tree.write(old, fs::read(tree.path.join(old)).unwrap().to_ascii_uppercase());
        }
        5 => make_way(tree, folder),
        6 if is_inside(tree, folder) => {
            clear(&tree.path.join("vendor"));
            _ = fs::rename(tree.path.join(folder), tree.path.join("vendor"));
        }
        7 => {
            make_way(tree, folder);
            symlink(&outside.path, tree.path.join(folder)).unwrap();
        }
        8 => write(folder, "foo"),
        9 => write(
            pick(random, &[".gitignore", "src/.gitignore"]),
            pick(random, &["", "*.go", "dist/\nfoo", "*\n!*.rs\n!*/"]),
        ),
        10 => tree.write(".git/info/exclude", pick(random, &["", "*.py"])),
        11 => _ = tree.git(&["add", "--all"]),
        12 => _ = tree.git(&["rm", "--cached", "--force", "--ignore-unmatch", "-r", old]),
        13 => _ = tree.commit(),
        14 => {
            _ = tree.git(&[
                "reset",
                pick(random, &["--soft", "--mixed", "--hard"]),
                tree.git(&["rev-list", "-2", "HEAD"]).lines().last().unwrap(),
            ])
        }
        _ => write(&path, &generate::text(random)),
    }
}

/// Whether no link leads to `path`.
fn is_inside(tree: &Tree, path: &str) -> bool {
    let folder = tree.path.join(path).parent().unwrap().to_owned();
    folder.canonicalize().is_ok_and(|real| real == folder)
}

fn copy_of(tree: &Tree) -> Tree {
    let copy = Tree::checkout("app");
    let listed = tree.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    for path in listed.split_terminator('\0').filter(|path| is_inside(tree, path)) {
        if let Ok(target) = fs::read_link(tree.path.join(path)) {
            make_way(&copy, path);
            symlink(target, copy.path.join(path)).unwrap();
        } else if let Ok(bytes) = fs::read(tree.path.join(path)) {
            copy.write(path, bytes);
        }
    }
    copy.commit();
    copy
}

#[test]
fn any_working_tree_equals_a_fresh_index() {
    for seed in 0..4 {
        let (mut random, tree, outside) =
            (Rng::with_seed(seed), Tree::committed("app", &[("a", "a")]), Tree::folder("outside"));
        ["foo.rs", "ab.go", "foo/ab.rs"].iter().for_each(|path| outside.write(path, "foo from outside"));
        let both = [local(&tree, true), local(&tree, false)];
        for step in 0..40 {
            (0..random.usize(1..5)).for_each(|_| act(&mut random, &tree, &outside));
            let copy = copy_of(&tree);
            let (fresh, is_synced) = (Data::of(&[copy.location()]), random.u8(..6) == 0);
            for data in &both {
                if is_synced {
                    data.sync();
                }
                assert_same_answers(data, "", &fresh, &format!("seed {seed}, step {step}"));
            }
        }
    }
}

#[test]
fn each_edit_is_seen_by_the_next_search_and_never_stored() {
    let tree = Tree::committed("app", &[("a", "first"), ("b", "first")]);
    let data = local(&tree, true);
    for step in 100..200 {
        tree.write("a", format!("step {step}"));
        assert_eq!(data.grep("step"), [format!("app:a:1:step {step}")]);
    }
    assert_eq!(data.grep("first rev:HEAD").len(), 2);
    assert_eq!(fs::read_dir(data.layout.overlays()).unwrap().count(), 0);
    assert_eq!(fs::read_dir(data.layout.index()).unwrap().count(), 2);
}

#[test]
fn more_events_than_the_queue_holds_lose_nothing() {
    let tree = Tree::committed("app", &[("a", "first"), ("b", "first")]);
    let data = local(&tree, true);
    assert_eq!(data.grep("first").len(), 2);
    (0..12_000).for_each(|step| tree.write(["x", "y"][step % 2], ""));
    tree.write("b", "last");
    assert_eq!(data.grep("last"), ["app:b:1:last"]);
}

#[test]
fn odd_checkouts() {
    let tree = Tree::committed("app", &[("in/a", "needle"), ("out/a", "needle")]);
    let (linked, nested) = (Tree::folder("linked"), Tree::committed("nested", &[("a", "needle")]));
    tree.git(&["worktree", "add", "--detach", linked.location()]);
    linked.write("new", "needle");
    assert_eq!(local(&linked, true).grep("needle").len(), 3);

    let data = local(&tree, true);
    tree.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    tree.git(&["clone", nested.location(), "in/nested"]);
    tree.write("in/a", "needle edited");
    assert_eq!(data.grep("needle"), ["app:in/a:1:needle edited", "app:out/a:1:needle"]);

    let unborn = Tree::checkout("unborn");
    unborn.write("a", "needle");
    assert_eq!(local(&unborn, false).grep("needle"), ["unborn:a:1:needle"]);
}

#[test]
fn a_conflict_is_searched_as_it_is_on_disk() {
    let tree = Tree::committed("app", &[("a", "base\n")]);
    tree.write("a", "theirs\n");
    let (theirs, data) = (tree.commit(), local(&tree, true));
    tree.git(&["reset", "--hard", "HEAD~"]);
    tree.write("a", "ours\n");
    tree.commit();
    tree.git(&["read-tree", "-m", "HEAD~", "HEAD", &theirs]);
    tree.git(&["checkout", "--merge", "a"]);
    assert_eq!(data.grep("/^(ours|theirs|=+)$/"), ["app:a:2:ours", "app:a:3:=======", "app:a:4:theirs"]);
}
