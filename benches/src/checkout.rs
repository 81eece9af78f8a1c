//! The rows that need a checkout: its working tree, and a branch.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::corpus::Corpus;
use crate::measure::{geometric_mean, median_ms, print_row};
use crate::process;
use crate::queries::{Class, Query, RANKED};
use crate::rows::{Ask, Bench, running};
use crate::symtrail::{Symtrail, search_call};

const BRANCH_FILES: usize = 100;
const EDITS: usize = 100;

impl Bench<'_> {
    pub(crate) fn checkout(&self, corpus: &Corpus) -> Result<()> {
        ensure!(corpus.repos.len() == 1, "these rows need a corpus of one repository");
        let (work, mut random) = (&self.options.work, fastrand::Rng::with_seed(self.options.seed));
        let mut paths: Vec<&str> = corpus.sample.iter().map(|(path, _)| path.as_str()).collect();
        random.shuffle(&mut paths);
        let tree = std::path::absolute(work.join("checkout"))?;
        process::empty_folder(&tree)?;
        process::cost(Command::new("git").args(["clone", "--shared"]).arg(&corpus.repos[0]).arg(&tree))?;
        git(&tree, &["switch", "--create", "topic"])?;
        paths
            .iter()
            .take(BRANCH_FILES)
            .try_for_each(|path| append(&tree.join(path), "changed on a branch"))?;
        git(
            &tree,
            &[
                "-c",
                "user.name=Author",
                "-c",
                "user.email=author@example.com",
                "commit",
                "--all",
                "--message=Change",
            ],
        )?;
        git(&tree, &["switch", "-"])?;
        let symtrail =
            Symtrail { program: self.options.symtrail.clone(), data: work.join("symtrail-checkout") };
        symtrail.index(&tree, true)?;
        // The clone is still being written to disk.
        process::cost(&mut Command::new("sync"))?;

        self.one_process(&symtrail, &tree)?;
        self.branch(&symtrail)?;
        edits(&symtrail, &tree, paths.iter().take(EDITS))
    }

    fn one_process(&self, symtrail: &Symtrail, tree: &Path) -> Result<()> {
        let ripgrep = self.options.ripgrep.as_ref().map(|program| {
            running(move |query: &Query| {
                let mut command = Command::new(program);
                command.current_dir(tree).args(["--no-ignore", "-n"]).args(query.ripgrep.iter().flatten());
                command
            })
        });
        let (time, peer) = self.race(
            &self.queries(Class::RareName),
            1,
            running(|query| symtrail.top(query)),
            Vec::from_iter(ripgrep),
        )?;
        print_row("One process on a checkout: rare name", "ms", time, peer.map(|time| ("ripgrep", time)));
        Ok(())
    }

    fn branch(&self, symtrail: &Symtrail) -> Result<()> {
        let (served, mut times) = (symtrail.serve()?, Vec::new());
        let at = |rev: Value| -> Ask<'_> {
            let served = &served;
            Box::new(move |query| served.search(&self.client, json!({"query": query.symtrail, "rev": rev})))
        };
        let queries = self.queries(Class::RareName);
        let first = median_ms(1, false, || at("topic".into())(&queries[0]))?;
        print_row("A branch of 100 files: the first search", "ms", first, None);
        for (class, name) in RANKED {
            let (branch, default) =
                self.race(&self.queries(class), 1, at("topic".into()), vec![at(Value::Null)])?;
            times.push((name, branch, default.context("the default branch was not timed")?));
        }
        let (branch, default): (Vec<f64>, Vec<f64>) =
            times.iter().map(|&(_, branch, default)| (branch, default)).unzip();
        print_row(
            "A branch of 100 files: the ten classes",
            "ms",
            geometric_mean(&branch),
            Some(("default branch", geometric_mean(&default))),
        );
        let (name, branch, default) = times
            .into_iter()
            .max_by(|left, right| (left.1 / left.2).total_cmp(&(right.1 / right.2)))
            .context("there is no class")?;
        print_row(
            &format!("A branch of 100 files: the worst class, {name}"),
            "ms",
            branch,
            Some(("default branch", default)),
        );
        Ok(())
    }
}

/// Edits one file after another under `stdio`, and searches for each edit twice.
fn edits<'a>(symtrail: &Symtrail, tree: &Path, paths: impl Iterator<Item = &'a &'a str>) -> Result<()> {
    let mut server =
        symtrail.command().arg("stdio").arg(tree).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) = (
        server.stdin.take().context("no input")?,
        BufReader::new(server.stdout.take().context("no output")?),
    );
    let mut ask = |message: Value| {
        let (started, mut reply) = (Instant::now(), String::new());
        input.write_all(format!("{message}\n").as_bytes())?;
        output.read_line(&mut reply)?;
        anyhow::Ok((started.elapsed().as_secs_f64() * 1e3, reply))
    };
    let opening = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}});
    let (opened, _) = ask(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening}))?;
    print_row("stdio: from its start to the answer to `initialize`", "ms", opened, None);
    let (first, _) = ask(search_call(&json!({"query": "edit_number_"})))?;
    print_row("stdio: the first search, which starts watching", "ms", first, None);
    let mut extras = Vec::new();
    for (number, path) in paths.enumerate() {
        let word = format!("edit_number_{number}_");
        append(&tree.join(path), &word)?;
        let (after_edit, reply) = ask(search_call(&json!({"query": word})))?;
        ensure!(reply.contains(path), "the edit of {path} was not seen: {reply}");
        extras.push(after_edit - ask(search_call(&json!({"query": word})))?.0);
    }
    extras.sort_by(f64::total_cmp);
    for (name, percent) in [("median", 50), ("90th percentile", 90)] {
        print_row(
            &format!("stdio: extra time after an edit, {name}"),
            "ms",
            extras[extras.len() * percent / 100],
            None,
        );
    }
    drop(input);
    Ok(server.wait().map(drop)?)
}

fn append(path: &Path, line: &str) -> Result<()> {
    Ok(File::options().append(true).open(path)?.write_all(format!("\n{line}\n").as_bytes())?)
}

fn git(tree: &Path, arguments: &[&str]) -> Result<()> {
    process::cost(Command::new("git").current_dir(tree).args(arguments)).map(drop)
}
