use fastrand::Rng;
use symtrail_testing::{Data, Tree, generate};

#[test]
fn whole_words_and_file_names_come_first_and_then_tiers() {
    let tree = Tree::folder("app");
    for (path, text) in [
        ("a_part.rs", "NoRetryPolicyHere"),
        ("dist/bundle.js", "RetryPolicy"),
        ("made.rs", "// DO NOT EDIT\nRetryPolicy"),
        ("src/lower.rs", "retrypolicy"),
        ("src/user.rs", "use RetryPolicy;"),
        ("src/z/retry_policy.rs", "struct RetryPolicy;"),
        ("tests/user.rs", "RetryPolicy"),
        ("vendor/user.rs", "RetryPolicy"),
    ] {
        tree.write(path, text);
    }
    let best_first = [
        "src/z/retry_policy.rs",
        "src/user.rs",
        "src/lower.rs",
        "tests/user.rs",
        "vendor/user.rs",
        "made.rs",
        "dist/bundle.js",
        "a_part.rs",
    ];
    assert_eq!(
        Data::of(&[tree.location()]).ranked("RetryPolicy", 0, 30),
        best_first.map(|path| format!("app:{path}"))
    );
}

#[test]
fn no_repository_crowds_out_another() {
    let (large, small) = (Tree::folder("large"), Tree::folder("small"));
    (0..600).for_each(|number| large.write(format!("{number}.rs"), "needle"));
    small.write("vendor/z.rs", "needles");
    let page = Data::of(&[large.location(), small.location()]).ranked("needle", 0, 30);
    assert!(page.contains(&"small:vendor/z.rs".to_owned()), "{page:?}");
}

#[test]
fn pages_joined_equal_the_whole() {
    let (mut random, trees) = (Rng::with_seed(1), ["one", "two", "three"].map(Tree::folder));
    for _ in 0..700 {
        trees[random.usize(..3)].write(generate::path(&mut random, 40), generate::text(&mut random));
    }
    let data = Data::of(&trees.each_ref().map(Tree::location));
    for query in ["a", "foo", "RetryPolicy", "/b.?z/ NOT ask", "a b", "foo bar"] {
        let whole = data.ranked(query, 0, usize::MAX);
        assert!(whole.len() > 30, "{query}");
        for size in [7, 100] {
            let joined: Vec<_> =
                (0..=whole.len()).step_by(size).flat_map(|at| data.ranked(query, at, size)).collect();
            assert_eq!(joined, whole, "{query}");
        }
    }
}

#[test]
fn terms_side_by_side_come_first_wherever_they_are() {
    let (large, small) = (Tree::folder("large"), Tree::folder("small"));
    (0..200).for_each(|number| large.write(format!("a{number}.rs"), "refused\nconnection"));
    (0..100).for_each(|number| large.write(format!("tests/z{number}.rs"), "connection refused"));
    small.write("a.rs", "refused\nconnection");
    let page = Data::of(&[large.location(), small.location()]).ranked("connection refused", 0, 30);
    assert_eq!(page.iter().filter(|file| file.starts_with("large:tests/z")).count(), 29, "{page:?}");
    assert_eq!(page[1], "small:a.rs");
}
