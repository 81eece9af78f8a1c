//! Files as they really are: large, oddly encoded, oddly named.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use fastrand::Rng;
use symtrail_testing::Tree;

use crate::program::Program;

fn indexed<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Program {
    let program = Program::new();
    program.ok(&["add", &Tree::committed("app", files).url()]);
    program
}

#[test]
fn large_random_and_long_lined_files_are_searched() {
    let mut random = Rng::with_seed(1);
    let noise: String =
        (1..4_000_000).map(|at| if at % 80 == 0 { '\n' } else { random.alphanumeric() }).collect();
    let tree = Tree::folder("app");
    tree.write("large.c", "static const int filler = 100;\n".repeat(1_000_000) + "needle_in_large\n");
    tree.write("noise.txt", &noise);
    tree.write("wide.js", format!("{} needle_in_wide {}", "x".repeat(199_998), "y".repeat(5000)));
    let program = Program::with(&[&tree]);
    assert_eq!(program.grep("needle_in_large"), ["app:large.c:1000001:needle_in_large"]);
    assert!(
        program
            .ok(&["call", "read_file", "path=large.c", "start_line=1000001"])
            .ends_with("1000001: needle_in_large\n")
    );
    let line = noise.lines().nth(40_000).unwrap();
    assert_eq!(program.grep(&line[20..40]), [format!("app:noise.txt:40001:{line}")]);

    let shown = program.ok(&["search", "needle_in_wide"]);
    assert!(shown.len() < 400 && shown.contains("1: …xx") && shown.contains("x needle_in_wide y"), "{shown}");
    assert_eq!(program.json(&["search", "needle_in_wide"])["items"][0]["ranges"][0][0], 199_999);
    let parts = program.all_items(&["read_file", "path=wide.js"]);
    let joined: String = parts.iter().map(|part| part["text"].as_str().unwrap()).collect();
    assert_eq!(joined.as_bytes(), std::fs::read(tree.path.join("wide.js")).unwrap());
}

#[test]
fn huge_and_binary_files_are_found_by_path_and_accounted_for() {
    let tree = Tree::folder("app");
    tree.write("logo.png", b"\x89PNG\0needle");
    tree.write("dump.sql", "needle");
    File::options().write(true).open(tree.path.join("dump.sql")).unwrap().set_len((128 << 20) + 1).unwrap();
    let program = Program::with(&[&tree]);
    assert_eq!(program.grep("logo or dump"), ["app:dump.sql", "app:logo.png"]);
    let left_out = "1 binary, 1 over 128 MiB";
    assert!(program.ok(&["status"]).contains(left_out));
    let nothing = program.run(&["search", "needle"]);
    assert!(nothing.status == 1 && nothing.out.contains(left_out), "{nothing:?}");
    assert!(program.ok(&["call", "read_file", "path=logo.png"]).contains("not a text file: binary"));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let clean = "first é\n\u{c}\nlast\n";
    let units = || "\u{feff}first é\r\n\u{c}\r\nlast\r\n".encode_utf16();
    let forms: [(&str, Vec<u8>); 6] = [
        ("clean", clean.into()),
        ("bom", format!("\u{feff}{clean}").into()),
        ("utf16le", units().flat_map(u16::to_le_bytes).collect()),
        ("utf16be", units().flat_map(u16::to_be_bytes).collect()),
        ("crlf", clean.replace('\n', "\r\n").into()),
        ("unended", clean.trim_end().into()),
    ];
    let program = indexed(&forms);
    for (name, _) in forms {
        let found = program.grep(&format!("file:{name} (/^first é$/ or /^last$/)"));
        assert_eq!(found, [format!("app:{name}:1:first é"), format!("app:{name}:3:last")]);
        let read = program.ok(&["call", "read_file", &format!("path={name}")]);
        assert!(
            read.starts_with("3 lines\napp") && read.ends_with("1: first é\n2: \u{c}\n3: last\n"),
            "{read}"
        );
    }
}

#[test]
fn a_latin1_byte_leaves_the_file_text() {
    let program = indexed(&[("a.c", b"/* caf\xe9 */\nint needle;\n")]);
    assert_eq!(program.grep("needle"), ["app:a.c:2:int needle;"]);
    assert!(program.ok(&["call", "read_file", "path=a.c"]).contains("were replaced"));
}

#[test]
fn short_queries_and_other_scripts_are_found() {
    let program = indexed(&[("1", "これは日本語の文章です"), ("2", "中文"), ("3", "q")]);
    for (query, found) in
        [("日本語", "1:1:これは日本語の文章です"), ("中文", "2:1:中文"), ("中", "2:1:中文"), ("Q", "3:1:q")]
    {
        assert_eq!(program.grep(query), [format!("app:{found}")]);
    }
}

#[test]
fn case_folds_as_in_the_regex_engine_and_ranges_refer_to_the_original() {
    let program = indexed(&[("1", "a \u{212a}ey\nma\u{17f}t\nΣΟΦΟΣ\nПРИВЕТ\n\u{130}stanbul\n")]);
    for (query, line, range) in
        [("key", 1, [2, 7]), ("MAST", 2, [0, 5]), ("σοφος", 3, [0, 10]), ("привет", 4, [0, 12])]
    {
        let item = &program.json(&["search", query])["items"][0];
        assert_eq!((&item["line"], &item["ranges"][0]), (&line.into(), &range.into()), "{query}");
    }
    assert_eq!(
        ["istanbul", "\u{130}STANBUL", "key case:yes"].map(|query| program.grep(query).len()),
        [0, 1, 0]
    );
}

#[test]
fn regexes_match_across_blocks_and_not_excludes_the_whole_file() {
    let pairs = "call(a,\n    x)\n".repeat(2000);
    let far_apart = format!("alpha\n{pairs}omega\n");
    let program = indexed(&[("1", &*far_apart), ("2", "alpha\nabab\nab\nFOO\nuser_id\nuser_ids\n")]);
    assert_eq!(program.grep(r"/,\n\s*x/").len(), 4000);
    assert_eq!(program.grep(r"/,\s*x/").len(), 0);
    assert_eq!(program.grep("/(?s)alpha.*omega/").len(), 4002);
    assert_eq!(program.grep("/(ab){2,}/"), ["app:2:2:abab"]);
    assert_eq!(program.grep("/(?i)foo|barbaz/ case:yes"), ["app:2:4:FOO"]);
    assert_eq!(program.grep(r"/\w+_id\b/"), ["app:2:5:user_id"]);
    assert_eq!(program.grep("alpha NOT omega"), ["app:2:1:alpha"]);
}

#[test]
fn odd_paths_are_listed_as_read_file_takes_them() {
    let names: [&[u8]; 8] =
        [b"a b/c d", b"a:b", "é".as_bytes(), b"line\nfeed", b"line\\nfeed", b"-rf", b"caf\xe9", b" [x].txt "];
    let files: Vec<_> =
        (0..).zip(names).map(|(at, name)| (OsStr::from_bytes(name), format!("text {at}"))).collect();
    let tree = Tree::committed("app", &files);
    let program = Program::with(&[&tree]);
    let listing = program.ok(&["call", "list_files", "recursive=true"]);
    let read =
        |path| program.json(&["call", "read_file", &format!("path={path}")])["items"][0]["text"].to_string();
    let mut texts: Vec<String> = listing.lines().skip(2).map(read).collect();
    texts.sort();
    assert_eq!(texts, files.iter().map(|(_, text)| format!("{text:?}")).collect::<Vec<_>>());
}

#[test]
fn identical_content_is_reported_in_every_place() {
    let trees = ["one", "two"].map(|name| Tree::committed(name, &[("a", "same"), ("b", "same")]));
    let found = Program::with(&trees.each_ref()).grep("same");
    assert_eq!(found, ["one:a:1:same", "one:b:1:same", "two:a:1:same", "two:b:1:same"]);
}

#[test]
fn links_submodules_and_lfs_pointers_are_shown_as_what_they_are() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    let tree = Tree::committed("app", &[("model.bin", pointer), ("target", "needle")]);
    std::os::unix::fs::symlink("target", tree.path.join("link")).unwrap();
    let commit = tree.commit();
    tree.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},module")]);
    tree.git(&["commit", "--message=Add a submodule"]);
    let program = Program::with(&[&tree]);
    let listing = program.ok(&["call", "list_files"]);
    assert!(
        listing.ends_with("link (symlink)\nmodel.bin (LFS pointer)\nmodule (submodule)\ntarget\n"),
        "{listing}"
    );
    assert!(program.ok(&["call", "read_file", "path=link"]).contains("symlink to target"));
    assert_eq!(program.grep("needle"), ["app:target:1:needle"]);
}

#[test]
fn terminal_escapes_stay_text() {
    let program = indexed(&[("a\x1b[2J", "needle \x1b[31m \u{9b}\n")]);
    for arguments in
        [&["search", "needle"][..], &["call", "list_files"], &["call", "read_file", r"path=a\x1b[2J"]]
    {
        assert!(!program.ok(arguments).contains(['\x1b', '\u{9b}']), "{arguments:?}");
    }
}
