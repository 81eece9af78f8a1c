//! The index only narrows: every answer equals a plain scan's.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use symtrail_testing::{Data, Match, Tree, all_matches, generate};

use crate::oracle::{Doc, Question};

fn check(seed: u64, files: usize, questions: usize) {
    let mut random = Rng::with_seed(seed);
    let (mut docs, mut trees) = (Vec::new(), Vec::new());
    for repo in ["one", "two"] {
        let tree = Tree::folder(repo);
        let texts: BTreeMap<_, _> =
            (0..files).map(|_| (generate::path(&mut random, 40), generate::text(&mut random))).collect();
        for (path, text) in texts {
            tree.write(&path, &text);
            docs.push(Doc { repo: repo.to_owned(), path, text });
        }
        trees.push(tree);
    }
    let data = Data::of(&[trees[0].location(), trees[1].location()]);
    let (snapshot, mut with_matches) = (data.snapshot(), 0);
    for _ in 0..questions {
        let question = Question::random(&mut random, &docs);
        let (query, mut scanned) = (question.written(), BTreeSet::new());
        for doc in &docs {
            let Some(numbers) = question.scan(doc) else { continue };
            let lines: Vec<&str> = [""].into_iter().chain(doc.text.split('\n')).collect();
            for line in if numbers.is_empty() { [0].into() } else { numbers } {
                let (repo, path) = (doc.repo.clone(), doc.path.clone());
                scanned.insert(Match { repo, path, line, text: lines[line as usize].to_owned() });
            }
        }
        let found = all_matches(&snapshot, &query).unwrap_or_else(|error| panic!("{query}: {error}"));
        let distinct: BTreeSet<Match> = found.iter().cloned().collect();
        assert_eq!(distinct.difference(&scanned).next(), None, "seed {seed}: {query} finds too much");
        assert_eq!(scanned.difference(&distinct).next(), None, "seed {seed}: {query} misses");
        assert_eq!(found.len(), distinct.len(), "seed {seed}: {query} repeats a line");

        let files: BTreeSet<String> =
            scanned.iter().map(|found| format!("{}:{}", found.repo, found.path)).collect();
        let mut ranked = data.ranked(&query, 0, usize::MAX);
        ranked.sort();
        assert!(ranked.iter().eq(&files), "seed {seed}: {query} ranks other files");
        with_matches += usize::from(!files.is_empty());
    }
    assert!(with_matches > questions / 3, "the questions are too hard to prove anything");
}

#[test]
fn small_corpora() {
    (0..12).for_each(|seed| check(seed, 8, 100));
}

/// Large enough for packed and dense postings, and for searching on several threads.
#[test]
fn a_larger_corpus() {
    check(100, 250, 200);
}
