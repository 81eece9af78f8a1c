//! Guards speed by counting the blocks that a search reads.

use symtrail_engine::Budget;
use symtrail_testing::{Data, Tree};

#[test]
fn searches_read_few_blocks() {
    let tree = Tree::folder("app");
    for file in 0..400 {
        let line = |line: usize| match (file, line) {
            (123, 300) => "rare_name(qz, 10.20.30.40);\n".to_owned(),
            (321, 10) => format!("id = {}\n", "0123456789abcdef".repeat(3)),
            _ => format!("    let common_name = step({}, {}.5);\n", file % 7, line % 9),
        };
        tree.write(format!("src/{file}.rs"), (0..400).map(line).collect::<String>());
    }
    let data = Data::of(&[tree.location()]);
    for (query, files, most_blocks) in [
        ("rare_name", 1, 1),
        ("rare_step", 0, 0),
        (r"/rare\w+ame\(/", 1, 1),
        ("/rare_name|missing_name/", 1, 1),
        ("qz", 1, 1),
        ("Common case:yes", 0, 0),
        ("STEP case:yes", 0, 0),
        (r"/[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+/", 1, 1),
        ("/[0-9a-f]{40}/", 1, 1),
        ("common_name rare_name", 1, 2),
        ("common_name file:src/77", 1, 1),
        ("type:path src/77", 1, 0),
        ("common_name", 30, 100),
    ] {
        data.with_search(query, |search| {
            assert_eq!(search.ranked(0, 30, Budget::UNLIMITED).unwrap().hits.len(), files, "{query}");
            assert!(search.work().blocks_read <= most_blocks, "{query}: {:?}", search.work());
        });
    }
}
