use symtrail_testing::scip::Index;
use symtrail_testing::scip::PositionEncoding::{
    UTF8CodeUnitOffsetFromLineStart as BYTES, UTF16CodeUnitOffsetFromLineStart as UTF16,
    UTF32CodeUnitOffsetFromLineStart as CHARACTERS,
};
use symtrail_testing::{Data, Tree};

use super::{LIB, RUN, lib_index, shown};

#[test]
fn every_encoding_finds_the_names_on_wide_lines() {
    let text = "é = '😀'; größe = é\r\n\r\n/* 日本語 */ 名前(größe)\r\nlast";
    let tree = Tree::committed("app", &[("a", text)]);
    let data = Data::of(&[tree.location()]);
    for (indexer, counting, is_declared) in [
        ("scip-typescript", UTF16, false),
        ("scip-python", UTF16, false),
        ("scip-java", UTF16, false),
        ("scip-go", BYTES, false),
        ("scip-clang", BYTES, false),
        ("scip-typescript", BYTES, true),
        ("rust-analyzer", UTF16, true),
        ("other", CHARACTERS, true),
    ] {
        let index = Index::by(indexer).counting(counting).document("a", text);
        let index = index.uses(4, "last", "local 0").uses(3, "名前", "local 1").uses(3, "größe", "local 2");
        let index = index.defines(1, "é", "local 3").defines(1, "größe", "local 2").uses(1, "é", "local 3");
        let index = if is_declared { index.modern() } else { index };
        data.try_upload("app", None, "", &index.gzipped()).unwrap();
        assert_eq!(shown(&data, "app", "a"), "1:é= 1:größe= 1:é 3:名前 3:größe 4:last", "{indexer}");
    }
}

#[test]
fn what_decoding_changes_does_not_move_a_name() {
    let utf16: Vec<u8> = "\u{feff}é name".encode_utf16().flat_map(u16::to_le_bytes).collect();
    // The file, its text as the indexer counts it, and the name's line for the indexer and for us.
    let cases: [(&str, _, &[u8], &str, usize, usize); 7] = [
        ("scip-go", BYTES, "\u{feff}a name".as_bytes(), "\u{feff}a name", 1, 1),
        ("scip-python", UTF16, "\u{feff}a name".as_bytes(), "\u{feff}a name", 1, 1),
        ("scip-typescript", UTF16, "\u{feff}a name".as_bytes(), "a name", 1, 1),
        ("scip-typescript", UTF16, &utf16, "é name", 1, 1),
        ("scip-clang", BYTES, b"\xe9 \xef\xbf\xbd \xf0\x9f name", "? ??? ?? name", 1, 1),
        ("scip-typescript", UTF16, "a\rb\u{2028}c\nd name".as_bytes(), "a\nb\nc\nd name", 4, 2),
        ("scip-go", BYTES, b"a\rb name", "a?b name", 1, 1),
    ];
    for (indexer, counting, file, seen, their_line, line) in cases {
        let tree = Tree::committed("app", &[("a", file)]);
        let data = Data::of(&[tree.location()]);
        data.upload(
            "app",
            &Index::by(indexer).counting(counting).document("a", seen).uses(their_line, "name", RUN),
        );
        assert_eq!(shown(&data, "app", "a"), format!("{line}:name"), "{indexer}: {seen:?}");
    }
}

#[test]
fn odd_ranges_are_reduced_or_skipped() {
    let tree = Tree::committed("lib", &[("lib.go", LIB)]);
    let (data, mut index) = (Data::of(&[tree.location()]), lib_index());
    let occurrences = &mut index.current().occurrences;
    let kept: [&[i32]; 3] = [&[0, 0, 2, 0], &[0, 8, 0, 11], &[1, 11, 99]];
    for range in kept.into_iter().chain([&[0, 12, 14][..], &[9, 0, 1], &[-1, 0, 1], &[1]]) {
        occurrences.push(occurrences[0].clone());
        occurrences.last_mut().unwrap().range = range.to_vec();
    }
    assert_eq!(data.upload("lib", &index).skipped_occurrences, 4);
    assert_eq!(shown(&data, "lib", "lib.go"), "1:= 1:lib= 2:Run= 2:{}=");
}

#[test]
fn paths_start_at_the_root_and_stay_in_the_repository() {
    let tree = Tree::committed("app", &["sub/a.go", "sub/in/b.go", "c.go", "d.go"].map(|path| (path, LIB)));
    let data = Data::of(&[tree.location()]);
    let paths = ["./a.go", r"in\b.go", "../c.go", "../../d.go", "/../d.go", "generated.go"];
    let index =
        paths.iter().fold(Index::by("scip-go"), |index, path| index.document(path, LIB).uses(2, "Run", RUN));
    let index = index.document("a.go", LIB).uses(1, "lib", "local 0").uses(2, "Run", RUN);
    let receipt = data.try_upload("app", None, "./sub/", &index.bytes()).unwrap();
    assert_eq!((receipt.upload.files, receipt.skipped_documents), (3, 3));
    let found = ["sub/a.go", "sub/in/b.go", "c.go", "d.go"].map(|path| shown(&data, "app", path));
    assert_eq!(found, ["1:lib 2:Run", "2:Run", "2:Run", "not covered"]);
}
