//! The engine alone, on a generated corpus: no process, protocol or rendering.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fastrand::Rng;
use symtrail_engine::Budget;
use symtrail_testing::{Data, Tree, all_matches, generate, with_search};

const FILES: usize = 10_000;
const QUERIES: [(&str, &str); 8] = [
    ("rare name", "only_in_one_file"),
    ("common name", "RetryPolicy"),
    ("no match", "retry_user_policy"),
    ("phrase", "\"foo bar\""),
    ("regex with literals", r"/retry\w+_id/"),
    ("two names and a NOT", "barbaz user_id NOT ask"),
    ("two letters", "ab"),
    ("no literal", "/[0-9a-f]{40}/"),
];

fn benchmarks(criterion: &mut Criterion) {
    let (mut random, tree, mut bytes) = (Rng::with_seed(1), Tree::folder("corpus"), 0);
    for number in 0..FILES {
        let text = generate::text(&mut random);
        bytes += text.len() as u64;
        tree.write(format!("{}/{number}.rs", number % 100), text);
    }
    tree.write("rare.rs", "only_in_one_file");

    let mut group = criterion.benchmark_group("index");
    group.sample_size(10).throughput(Throughput::Bytes(bytes));
    group.bench_function("folder", |bencher| bencher.iter(|| Data::of(&[tree.location()])));
    group.finish();

    let data = Data::of(&[tree.location()]);
    criterion.bench_function("open a snapshot", |bencher| bencher.iter(|| data.snapshot()));
    let snapshot = data.snapshot();
    for (name, query) in QUERIES {
        criterion.bench_function(&format!("top 30/{name}"), |bencher| {
            bencher.iter(|| {
                with_search(&snapshot, black_box(query), |search| {
                    for hit in search.ranked(0, 30, Budget::UNLIMITED).unwrap().hits {
                        search.lines(&hit, 10, Budget::UNLIMITED, &mut |line| _ = black_box(line)).unwrap();
                    }
                })
                .unwrap()
            });
        });
        criterion.bench_function(&format!("every match/{name}"), |bencher| {
            bencher.iter(|| all_matches(&snapshot, black_box(query)).unwrap());
        });
    }
}

criterion_group!(engine, benchmarks);
criterion_main!(engine);
